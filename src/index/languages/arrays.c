/* What the printers of a conversion's steps share. */
#include "index/languages/arrays.h"

void axm_print_call(axm_text *text, const char *opening, const axm_step *step) {
    axm_text_append(text, "x = %s[", opening);
    axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count, ",");
    axm_text_append(text, "])\n");
}

void axm_print_slice(axm_text *text, const axm_step *step) {
    axm_text_append(text, "x = x[:");
    axm_formulas_print(text, &axm_python_syntax, step->arguments, step->argument_count, ", :");
    axm_text_append(text, "]\n");
}
