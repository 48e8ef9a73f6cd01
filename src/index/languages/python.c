/* One function of operators alone, so that it takes integers, NumPy arrays and Triton's tensors. */
#include "index/languages/index_code.h"

static const axm_syntax syntax = {" // ", " % ", true};

axm_status axm_print_python(const axm_emitter *emitter, axm_text *text, axm_error *error) {
    (void)error;
    const bool swizzles = emitter->layout.swizzle.bits != 0;
    axm_text_append(text, "# ");
    axm_print_description(emitter, text);
    axm_text_append(text, ". From axismap emit.\ndef %s_offset(", emitter->name);
    axm_print_letters(text, "", emitter->coordinate_letters);
    axm_text_append(text, "%s", emitter->unknown_axes[0] != '\0' ? ", " : "");
    axm_print_letters(text, "", emitter->unknown_axes);
    axm_text_append(text, "):\n    %s", swizzles ? "offset = " : "return ");
    axm_formula_print(text, &syntax, emitter->formulas.offset);
    if (swizzles) {
        axm_text_append(text, "\n    return ");
        axm_print_swizzle(emitter, text);
    }
    axm_text_append(text, "\n");
    return AXM_OK;
}
