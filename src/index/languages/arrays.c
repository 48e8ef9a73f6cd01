/* A conversion's steps in NumPy and in PyTorch. */
#include "index/languages/arrays.h"

void axm_print_slice(axm_text *text, const axm_step *step) {
    axm_text_append(text, "x = x[:");
    axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count, ", :");
    axm_text_append(text, "]\n");
}

static void print_numpy_pad(const axm_step *step, const char *pad, axm_text *text) {
    axm_text_append(text, "x = np.pad(x, [(0,");
    axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count, "),(0,");
    axm_text_append(text, ")]%s%s)\n", pad != NULL ? ", constant_values=" : "",
                    pad != NULL ? pad : "");
}

/* PyTorch's list starts at the last dimension, and may stop early. */
static void print_torch_pad(const axm_step *step, const char *pad, axm_text *text) {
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

/* `calls` has the text before the list of arguments, for a reshape, a transpose and a flip. */
static void print_steps(const axm_steps *steps, const char *const calls[3], const char *pad,
                        void (*print_pad)(const axm_step *, const char *, axm_text *),
                        axm_text *text) {
    for (const axm_step *step = steps->items; step < steps->items + steps->count; step++) {
        if (step->kind == AXM_STEP_SLICE) {
            axm_print_slice(text, step);
        } else if (step->kind == AXM_STEP_PAD) {
            print_pad(step, pad, text);
        } else {
            axm_text_append(text, "x = %s[", calls[step->kind]);
            axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count,
                               ",");
            axm_text_append(text, "])\n");
        }
    }
}

void axm_print_numpy(const axm_steps *steps, const char *pad, axm_text *text) {
    static const char *const calls[] = {"x.reshape(", "x.transpose(", "np.flip(x, "};
    print_steps(steps, calls, pad, print_numpy_pad, text);
    axm_text_append(text, "%s", steps->count == 0 ? "x = x.copy()\n" : "");
}

void axm_print_torch(const axm_steps *steps, const char *pad, axm_text *text) {
    static const char *const calls[] = {"x.reshape(", "x.permute(", "x.flip("};
    print_steps(steps, calls, pad, print_torch_pad, text);
    axm_text_append(text, "x = x.contiguous()\n");
}
