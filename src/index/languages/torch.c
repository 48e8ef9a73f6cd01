/* A conversion's steps in PyTorch. */
#include "index/languages/arrays.h"

/* Its list starts at the last dimension, and may stop early. */
static void print_pad(const axm_step *step, const char *pad, axm_text *text) {
    int first = 0;
    while (axm_equals_number(step->arguments[first], 0)) {
        first++;
    }
    axm_text_append(text, "x = torch.nn.functional.pad(x, [");
    for (int i = step->argument_count - 1; i >= first; i--) {
        axm_text_append(text, "0,");
        axm_formula_print(text, &axm_python_syntax, step->arguments[i]);
        axm_text_append(text, "%s", i > first ? ", " : "");
    }
    axm_text_append(text, "]%s%s)\n", pad != NULL ? ", value=" : "", pad != NULL ? pad : "");
}

axm_status axm_print_torch(const axm_steps *steps, const char *pad, axm_text *text,
                           axm_error *error) {
    (void)error;
    static const char *const calls[] = {[AXM_STEP_RESHAPE] = "x.reshape(",
                                        [AXM_STEP_TRANSPOSE] = "x.permute(",
                                        [AXM_STEP_FLIP] = "x.flip("};
    for (const axm_step *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->kind == AXM_STEP_SLICE) {
            axm_print_slice(text, step);
        } else if (step->kind == AXM_STEP_PAD) {
            print_pad(step, pad, text);
        } else {
            axm_print_call(text, calls[step->kind], step);
        }
    }
    axm_text_append(text, "x = x.contiguous()\n");
    return AXM_OK;
}
