/* Headers of inline functions, for C, C++ and CUDA device code. */
#include <inttypes.h>
#include <string.h>

#include "index/languages/index_code.h"
#include "layout/extents.h"
#include "support/byte_order.h"

static const char preamble[] = "#include <stdint.h>\n"
                               "\n"
                               "#ifndef AXISMAP_INDEX_FUNCTION\n"
                               "#if defined(__CUDACC__) || defined(__HIPCC__)\n"
                               "#define AXISMAP_INDEX_FUNCTION static inline __host__ __device__\n"
                               "#else\n"
                               "#define AXISMAP_INDEX_FUNCTION static inline\n"
                               "#endif\n"
                               "#endif\n";

static const char *integer_type(const axm_emitter *e) {
    return e->index_bits == 0 ? "ptrdiff_t " : e->index_bits == 32 ? "int32_t " : "int64_t ";
}

/* Closes a list of parameters with the unknown extents, which get a line of their own. */
static void print_extents(const axm_emitter *e, axm_text *text, size_t column, bool is_first) {
    if (!is_first && e->unknown_axes[0] != '\0') {
        axm_text_append(text, ",\n%*s", (int)column, "");
    }
    axm_print_letters(text, integer_type(e), e->unknown_axes);
    axm_text_append(text, "%s) {\n", is_first && e->unknown_axes[0] == '\0' ? "void" : "");
}

/* Returns the column of the first parameter. */
static size_t print_head(axm_text *text, const char *comment, const char *result, const char *name,
                         const char *function) {
    axm_text_append(text, "\n/* %s */\nAXISMAP_INDEX_FUNCTION\n", comment);
    const size_t start = text->length;
    axm_text_append(text, "%s%s_%s(", result, name, function);
    return text->length - start;
}

static void print_unused(axm_text *text, const char *letters, const axm_formula_list *body) {
    for (; *letters != '\0'; letters++) {
        if (!axm_any_uses(body, (const char[]){*letters, '\0'})) {
            axm_text_append(text, "    (void)%c;\n", *letters);
        }
    }
}

static void print_offset(const axm_emitter *e, const axm_offset_function *function,
                         axm_text *text) {
    const axm_formula *parameters = function->parameters.items;
    const size_t column =
        print_head(text, function->comment, integer_type(e), function->name, "offset");
    for (int i = 0; i < function->coordinate_count; i++) {
        axm_text_append(text, "%s%s%s", i > 0 ? ", " : "", integer_type(e), parameters[i]->symbol);
    }
    print_extents(e, text, column, function->coordinate_count == 0);
    for (int i = 0; i < function->parameters.count; i++) {
        if (!axm_formula_uses(function->offset, parameters[i]->symbol)) {
            axm_text_append(text, "    (void)%s;\n", parameters[i]->symbol);
        }
    }
    if (e->layout.swizzle.bits == 0) {
        axm_text_append(text, "    return ");
        axm_formula_print(text, &axm_c_syntax, function->offset);
    } else {
        axm_text_append(text, "    const %soffset = ", integer_type(e));
        axm_formula_print(text, &axm_c_syntax, function->offset);
        axm_text_append(text, ";\n    return ");
        axm_print_swizzle(e->layout.swizzle, e->index_bits, text);
    }
    axm_text_append(text, ";\n}\n");
}

static void print_size(const axm_emitter *e, axm_text *text) {
    print_head(text, "The stored elements, padding included.", integer_type(e), e->name, "size");
    print_extents(e, text, 0, true);
    print_unused(text, e->unknown_axes, &(axm_formula_list){1, {e->formulas.size}});
    axm_text_append(text, "    return ");
    axm_formula_print(text, &axm_c_syntax, e->formulas.size);
    axm_text_append(text, ";\n}\n");
}

static void print_is_element(const axm_emitter *e, axm_text *text) {
    const char *joint = "";
    for (int place = 0; e->axes[place] != '\0'; place++) {
        if ((e->padded_bits >> place & 1) == 0) {
            continue;
        }
        /* Padding follows the last position, which on a reversed axis is coordinate 0. */
        if (e->coordinates[place]->kind == AXM_EXPRESSION_SUBTRACT) {
            axm_text_append(text, "%sout[%d] >= 0", joint, place);
        } else {
            axm_text_append(text, "%sout[%d] < ", joint, place); /* a number or a letter */
            axm_formula_print(text, &axm_c_syntax, e->extents[place]);
        }
        joint = " && ";
    }
    for (const axm_bound *gap = e->gaps; gap < e->gaps + e->gap_count; gap++) {
        axm_text_append(text, "%s", joint);
        axm_less_print(text, &axm_c_syntax, gap->left, gap->right);
        joint = " && ";
    }
    axm_text_append(text, "%s", joint[0] == '\0' ? "true" : "");
}

static void print_coordinates(const axm_emitter *e, axm_text *text) {
    const int count = (int)strlen(e->axes);
    axm_formula_list body = {0};
    for (int place = 0; place < count; place++) {
        body.items[body.count++] = e->coordinates[place];
        if ((e->padded_bits >> place & 1) != 0) {
            body.items[body.count++] = e->extents[place];
        }
    }
    for (int i = 0; i < e->gap_count; i++) {
        body.items[body.count++] = e->gaps[i].left;
        body.items[body.count++] = e->gaps[i].right;
    }
    const size_t column = print_head(
        text, "The coordinates at an offset below the size, in that order. False for padding.",
        "bool ", e->name, "coordinates");
    axm_text_append(text, "%soffset, %s*out", integer_type(e), integer_type(e));
    print_extents(e, text, column, false);
    axm_text_append(text, "%s%s", axm_any_uses(&body, "offset") ? "" : "    (void)offset;\n",
                    count > 0 ? "" : "    (void)out;\n");
    print_unused(text, e->unknown_axes, &body);
    if (e->layout.swizzle.bits != 0) {
        axm_text_append(text, "    offset = ");
        axm_print_swizzle(e->layout.swizzle, e->index_bits, text);
        axm_text_append(text, ";\n");
    }
    for (int place = 0; place < count; place++) {
        axm_text_append(text, "    out[%d] = ", place);
        axm_formula_print(text, &axm_c_syntax, e->coordinates[place]);
        axm_text_append(text, ";\n");
    }
    axm_text_append(text, "    return ");
    print_is_element(e, text);
    axm_text_append(text, ";\n}\n");
}

/* The bits of `size` bytes, as a literal. */
static void print_bits(const unsigned char *bytes, size_t size, axm_text *text) {
    axm_text_append(text, "0x");
    for (size_t i = 0; i < size; i++) {
        axm_text_append(text, "%02X", bytes[axm_machine_is_big_endian() ? i : size - 1 - i]);
    }
}

static void print_swizzle(const axm_emitter *e, axm_swizzle swizzle, const char *function,
                          axm_text *text) {
    if (swizzle.bits != 0 && e->map.size != 0) {
        print_head(text, "Where the swizzle takes an offset.", integer_type(e), e->name, function);
        axm_text_append(text, "%soffset) {\n    return ", integer_type(e));
        axm_print_swizzle(swizzle, e->index_bits, text);
        axm_text_append(text, ";\n}\n");
    }
}

/* Elements move as unsigned integers, which keep every bit, and may alias the caller's own type. */
static axm_status print_conversion(const axm_emitter *e, axm_text *text, axm_error *error) {
    const bool is_complex = e->dtype == AXM_C64 || e->dtype == AXM_C128;
    const size_t size = axm_dtype_size(e->dtype) / (is_complex ? 2 : 1);
    axm_text_append(text,
                    "\n#ifndef AXISMAP_MAY_ALIAS\n#ifdef __GNUC__\n"
                    "#define AXISMAP_MAY_ALIAS __attribute__((__may_alias__))\n"
                    "#else\n#define AXISMAP_MAY_ALIAS\n#endif\n#endif\n\n"
                    "typedef %suint%d_t %s %s_element; /* the bits of one %s */\n",
                    is_complex ? "struct AXISMAP_MAY_ALIAS { " : "", (int)size * 8,
                    is_complex ? "real, imaginary; }" : "AXISMAP_MAY_ALIAS", e->name,
                    axm_dtype_name(e->dtype));
    print_swizzle(e, e->layout.swizzle, "source_swizzle", text);
    print_swizzle(e, e->target.swizzle, "target_swizzle", text);
    const size_t column =
        print_head(text, "Writes the whole target, with its padding. The two must not overlap.",
                   "void ", e->name, "convert");
    axm_text_append(text, "const void *__restrict source, void *__restrict target");
    print_extents(e, text, column, false);
    axm_text_append(text,
                    "    const %s_element *from = (const %s_element *)source;\n"
                    "    %s_element *to = (%s_element *)target;\n"
                    "    const %s_element pad = %s",
                    e->name, e->name, e->name, e->name, e->name, is_complex ? "{" : "");
    print_bits(e->pad, size, text);
    if (is_complex) {
        axm_text_append(text, ", ");
        print_bits(e->pad + size, size, text);
    }
    axm_text_append(text, "%s;\n", is_complex ? "}" : "");
    if (e->map.size == 0) {
        print_unused(text, e->unknown_axes, &(axm_formula_list){0});
    }
    AXM_TRY(axm_print_c_loops(e, integer_type(e), text, error));
    axm_text_append(text, "}\n");
    return AXM_OK;
}

/* FNV-1a */
static uint32_t mix(uint32_t hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    }
    return hash;
}

/* With this in the guard, two different headers of one name clash, and neither is skipped. */
static uint32_t fingerprint(const axm_emitter *e, const axm_offset_function *functions,
                            size_t count) {
    char description[2 * AXM_LAYOUT_TEXT_SIZE + 1024];
    axm_text text = {description, sizeof description, 0};
    axm_text_append(&text, "%s %s %d %s %s %d", e->spelling.text, e->axes, e->index_bits,
                    axm_extents_print(&e->layout, &e->known).text,
                    axm_layout_spelling(&e->target).text, (int)e->dtype);
    uint32_t hash = mix(mix(2166136261U, description, strlen(description)), e->pad, sizeof e->pad);
    for (size_t i = 0; i < count; i++) {
        hash = mix(hash, functions[i].comment, strlen(functions[i].comment));
    }
    return hash;
}

static void open_header(const axm_emitter *e, const axm_offset_function *functions, size_t count,
                        axm_text *text) {
    const uint32_t hash = fingerprint(e, functions, count);
    axm_text_append(text, "/* ");
    axm_print_description(e, text);
    if (e->converts) {
        axm_text_append(text, ", to \"%s\"", axm_layout_spelling(&e->target).text);
    }
    axm_text_append(text,
                    ". From axismap %s. */\n"
                    "#ifndef AXISMAP_INDEX_%s_%08" PRIX32 "\n"
                    "#define AXISMAP_INDEX_%s_%08" PRIX32 "\n\n#include <%s.h>\n%s",
                    e->command, e->name, hash, e->name, hash, e->converts ? "stddef" : "stdbool",
                    preamble);
    if (strchr(e->unknown_axes, 'I') != NULL) {
        axm_text_append(text, "\n#pragma push_macro(\"I\") /* complex.h has one */\n#undef I\n");
    }
}

static void close_header(const axm_emitter *e, axm_text *text) {
    axm_text_append(text, "\n%s#endif\n",
                    strchr(e->unknown_axes, 'I') != NULL ? "#pragma pop_macro(\"I\")\n" : "");
}

void axm_print_c_offsets(const axm_emitter *emitter, const axm_offset_function *functions,
                         size_t count, axm_text *text) {
    open_header(emitter, functions, count, text);
    for (size_t i = 0; i < count; i++) {
        print_offset(emitter, &functions[i], text);
    }
    close_header(emitter, text);
}

axm_status axm_print_c(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    open_header(emitter, NULL, 0, text);
    if (emitter->converts) {
        AXM_TRY(print_conversion(emitter, text, error));
    } else {
        print_offset(emitter, &emitter->function, text);
        print_size(emitter, text);
        print_coordinates(emitter, text);
    }
    close_header(emitter, text);
    return AXM_OK;
}
