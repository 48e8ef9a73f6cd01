/* The printers of a conversion's steps, as Python statements that move `x`. */
#ifndef AXM_INDEX_LANGUAGES_ARRAYS_H
#define AXM_INDEX_LANGUAGES_ARRAYS_H

#include "index/steps.h"

/* `pad` is a Python literal, or NULL for 0. */
typedef axm_status axm_steps_printer(const axm_steps *steps, const char *pad, axm_text *text,
                                     axm_error *error);

axm_steps_printer axm_print_einops;
axm_steps_printer axm_print_numpy;
axm_steps_printer axm_print_torch;

/* Prints "x = function([1,2,3])", where `opening` is "function(". */
void axm_print_call(axm_text *text, const char *opening, const axm_step *step);

/* Prints "x = x[:1, :2]", which every array library takes. */
void axm_print_slice(axm_text *text, const axm_step *step);

#endif
