/* Chooses the printer of a language's index code. */
#include "index/languages/index_code.h"
#include "support/arithmetic.h"

static const struct {
    const char *name;
    axm_printer *print;
} languages[] = {
    {"c", axm_print_c},     {"python", axm_print_python}, {"mlir", axm_print_mlir},
    {"tvm", axm_print_tvm}, {"cute", axm_print_cute},     {"triton", axm_print_triton},
};

axm_status axm_emitter_print(const axm_emitter *emitter, const char *language, char *text,
                             size_t size, size_t *length, axm_error *error) {
    if (emitter->converts && !axm_same_word(language, "c")) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "a whole conversion is emitted only in c, not \"%.64s\"; its steps can be "
                        "had for numpy, torch and einops, as from axismap explain --lang",
                        language);
    }
    for (size_t i = 0; i < AXM_COUNT_OF(languages); i++) {
        if (axm_same_word(language, languages[i].name)) {
            axm_text out = {text, size, 0};
            AXM_TRY(languages[i].print(emitter, &out, error));
            *length = out.length;
            return AXM_OK;
        }
    }
    if (axm_same_word(language, "json")) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "this library prints no JSON; axm_emitter_formulas() gives the digits");
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "\"%.64s\" is not a language for index code; use c, python, mlir, tvm, cute, "
                    "triton or json, where c serves C++ and CUDA too",
                    language);
}
