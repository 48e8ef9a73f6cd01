/* An offset function in Python, for integers and arrays, and the same as a Triton function. */
#include <inttypes.h>

#include "index/languages/index_code.h"

static void print_head(const axm_offset_function *function, axm_text *text) {
    axm_text_append(text, "def %s_offset(", function->name);
    axm_formulas_print(text, &axm_python_syntax, function->parameters.items,
                       function->parameters.count, ", ");
    axm_text_append(text, "):\n");
}

static void print_comment(const axm_emitter *e, axm_text *text) {
    axm_text_append(text, "# ");
    axm_print_description(e, text);
    axm_text_append(text, ". From axismap %s.\n", e->command);
}

/* Arrays compute in their own type, so int32 ones would wrap. No one operator widens them all. */
static void print_array_casts(const axm_emitter *e, axm_text *text) {
    const axm_formula_list *parameters = &e->function.parameters;
    char names[6 * AXM_MAX_AXES + 1];
    axm_text list = {names, sizeof names, 0};
    axm_formulas_print(&list, &axm_python_syntax, parameters->items, parameters->count, ", ");
    axm_text_append(&list, "%s", parameters->count == 1 ? "," : "");
    axm_text_append(
        text,
        "    %s = [\n"
        "        arg.astype(\"int%d\") if hasattr(arg, \"astype\")  # NumPy\n"
        "        else arg.%s() if hasattr(arg, \"long\")  # PyTorch\n"
        "        else arg.cast(arg.dtype.__class__(\"int%d\")) if hasattr(arg, \"cast\")"
        "  # Triton\n"
        "        else arg for arg in (%s)]\n",
        names, e->index_bits, e->index_bits == 64 ? "long" : "int", e->index_bits, names);
}

axm_status axm_print_python(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    (void)error;
    const bool swizzles = emitter->layout.swizzle.bits != 0;
    print_comment(emitter, text);
    print_head(&emitter->function, text);
    if (!axm_is_number(emitter->function.offset)) {
        print_array_casts(emitter, text);
    }
    axm_text_append(text, "    %s", swizzles ? "offset = " : "return ");
    axm_formula_print(text, &axm_python_bit_syntax, emitter->function.offset);
    if (swizzles) {
        axm_text_append(text, "\n    return ");
        axm_print_swizzle(emitter->layout.swizzle, emitter->index_bits, text);
    }
    axm_text_append(text, "\n");
    return AXM_OK;
}

/*
 * Triton loads vectors only where it can prove that offsets are consecutive. It follows // and %,
 * but not >>, & or ^, so a swizzle's XOR must leave out the low bits that it never changes.
 */
static void print_triton_result(const axm_emitter *e, axm_formula offset, axm_text *text) {
    const axm_swizzle swizzle = e->layout.swizzle;
    const bool swizzles = swizzle.bits != 0 && swizzle.base + swizzle.shift < e->index_bits - 1;
    axm_text_append(text, "    %s", swizzles ? "offset = " : "return ");
    axm_formula_print(text, &axm_python_syntax, offset);
    if (swizzles) {
        const int64_t run = (int64_t)1 << swizzle.base;
        axm_text_append(text,
                        "\n    return ((offset // %" PRId64 ") ^ (offset // %" PRId64 " %% %" PRId64
                        "))*%" PRId64 " + offset %% %" PRId64,
                        run, run << swizzle.shift, (int64_t)1 << swizzle.bits, run, run);
    }
    axm_text_append(text, "\n");
}

void axm_print_triton_offsets(const axm_emitter *emitter, const axm_offset_function *functions,
                              size_t count, axm_text *text) {
    print_comment(emitter, text);
    axm_text_append(text, "import triton\nimport triton.language as tl\n");
    for (const axm_offset_function *f = functions; f < functions + count; f++) {
        axm_text_append(text, "\n\n# %s\n@triton.jit\n", f->comment);
        print_head(f, text);
        for (int i = 0; i < f->parameters.count; i++) {
            const char *name = f->parameters.items[i]->symbol;
            if (axm_formula_uses(f->offset, name)) {
                axm_text_append(text, "    %s = tl.cast(%s, tl.int%d)\n", name, name,
                                emitter->index_bits);
            }
        }
        print_triton_result(emitter, f->offset, text);
    }
}

axm_status axm_print_triton(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    (void)error;
    axm_print_triton_offsets(emitter, &emitter->function, 1, text);
    return AXM_OK;
}
