/* A header of three inline functions, for C, C++ and CUDA device code. */
#include <inttypes.h>
#include <string.h>

#include "index/languages/index_code.h"

static const char preamble[] = "#include <stdbool.h>\n"
                               "#include <stdint.h>\n"
                               "\n"
                               "#ifndef AXISMAP_INDEX_FUNCTION\n"
                               "#if defined(__CUDACC__) || defined(__HIPCC__)\n"
                               "#define AXISMAP_INDEX_FUNCTION static inline __host__ __device__\n"
                               "#else\n"
                               "#define AXISMAP_INDEX_FUNCTION static inline\n"
                               "#endif\n"
                               "#endif\n";

static const char *integer_type(const axm_emitter *e) {
    return e->index_bits == 32 ? "int32_t " : "int64_t ";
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
static size_t print_head(const axm_emitter *e, axm_text *text, const char *comment,
                         const char *result, const char *function) {
    axm_text_append(text, "\n/* %s */\nAXISMAP_INDEX_FUNCTION\n", comment);
    const size_t start = text->length;
    axm_text_append(text, "%s%s_%s(", result, e->name, function);
    return text->length - start;
}

static bool any_uses(const axm_formula_list *body, const char *symbol) {
    bool used = false;
    for (int i = 0; i < body->count; i++) {
        used = used || axm_formula_uses(body->items[i], symbol);
    }
    return used;
}

static void print_unused(axm_text *text, const char *letters, const axm_formula_list *body) {
    for (; *letters != '\0'; letters++) {
        if (!any_uses(body, (const char[]){*letters, '\0'})) {
            axm_text_append(text, "    (void)%c;\n", *letters);
        }
    }
}

static void print_offset(const axm_emitter *e, axm_text *text) {
    const axm_formula_list body = {1, {e->formulas.offset}};
    const size_t column = print_head(e, text, "Where an element lies, counted in elements.",
                                     integer_type(e), "offset");
    axm_print_letters(text, integer_type(e), e->coordinate_letters);
    print_extents(e, text, column, e->axes[0] == '\0');
    print_unused(text, e->coordinate_letters, &body);
    print_unused(text, e->unknown_axes, &body);
    if (e->layout.swizzle.bits == 0) {
        axm_text_append(text, "    return ");
        axm_formula_print(text, &axm_c_syntax, e->formulas.offset);
    } else {
        axm_text_append(text, "    const %soffset = ", integer_type(e));
        axm_formula_print(text, &axm_c_syntax, e->formulas.offset);
        axm_text_append(text, ";\n    return ");
        axm_print_swizzle(e, text);
    }
    axm_text_append(text, ";\n}\n");
}

static void print_size(const axm_emitter *e, axm_text *text) {
    print_head(e, text, "The stored elements, padding included.", integer_type(e), "size");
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
        e, text, "The coordinates at an offset below the size, in that order. False for padding.",
        "bool ", "coordinates");
    axm_text_append(text, "%soffset, %s*out", integer_type(e), integer_type(e));
    print_extents(e, text, column, false);
    axm_text_append(text, "%s%s", any_uses(&body, "offset") ? "" : "    (void)offset;\n",
                    count > 0 ? "" : "    (void)out;\n");
    print_unused(text, e->unknown_axes, &body);
    if (e->layout.swizzle.bits != 0) {
        axm_text_append(text, "    offset = ");
        axm_print_swizzle(e, text);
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

/* With this in the guard, two different headers of one name clash, and neither is skipped. */
static uint32_t fingerprint(const axm_emitter *e) {
    char description[AXM_LAYOUT_TEXT_SIZE + 1024];
    axm_text text = {description, sizeof description, 0};
    axm_text_append(&text, "%s %s %d", e->spelling.text, e->axes, e->index_bits);
    for (const char *axis = e->axes; *axis != '\0'; axis++) {
        axm_text_append(&text, " %" PRId64, axm_extents_get(&e->known, *axis));
    }
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const char *at = description; *at != '\0'; at++) {
        hash = (hash ^ (unsigned char)*at) * 16777619U;
    }
    return hash;
}

axm_status axm_print_c(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    (void)error;
    const uint32_t hash = fingerprint(emitter);
    const bool has_i = strchr(emitter->unknown_axes, 'I') != NULL;
    axm_text_append(text, "/* ");
    axm_print_description(emitter, text);
    axm_text_append(text,
                    ". From axismap emit. */\n"
                    "#ifndef AXISMAP_INDEX_%s_%08" PRIX32 "\n"
                    "#define AXISMAP_INDEX_%s_%08" PRIX32 "\n\n%s",
                    emitter->name, hash, emitter->name, hash, preamble);
    if (has_i) {
        axm_text_append(text, "\n#pragma push_macro(\"I\") /* complex.h has one */\n#undef I\n");
    }
    print_offset(emitter, text);
    print_size(emitter, text);
    print_coordinates(emitter, text);
    axm_text_append(text, "\n%s#endif\n", has_i ? "#pragma pop_macro(\"I\")\n" : "");
    return AXM_OK;
}
