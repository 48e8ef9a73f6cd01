/* A conversion's steps in NumPy. */
#include "index/languages/arrays.h"

static void print_pad(const axm_step *step, const char *pad, axm_text *text) {
    axm_text_append(text, "x = np.pad(x, [(0,");
    axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count, "),(0,");
    axm_text_append(text, ")]%s%s)\n", pad != NULL ? ", constant_values=" : "",
                    pad != NULL ? pad : "");
}

axm_status axm_print_numpy(const axm_steps *steps, const char *pad, axm_text *text,
                           axm_error *error) {
    (void)error;
    static const char *const calls[] = {[AXM_STEP_RESHAPE] = "x.reshape(",
                                        [AXM_STEP_TRANSPOSE] = "x.transpose(",
                                        [AXM_STEP_FLIP] = "np.flip(x, "};
    for (const axm_step *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->kind == AXM_STEP_SLICE) {
            axm_print_slice(text, step);
        } else if (step->kind == AXM_STEP_PAD) {
            print_pad(step, pad, text);
        } else {
            axm_print_call(text, calls[step->kind], step);
        }
    }
    axm_text_append(text, "%s", steps->count == 0 ? "x = x.copy()\n" : "");
    return AXM_OK;
}
