/* The printers of a conversion's steps, as Python statements that move `x`. */
#ifndef AXM_INDEX_LANGUAGES_ARRAYS_H
#define AXM_INDEX_LANGUAGES_ARRAYS_H

#include "index/steps.h"

/* `pad` is a Python literal, or NULL for 0. */
void axm_print_numpy(const axm_steps *steps, const char *pad, axm_text *text);
void axm_print_torch(const axm_steps *steps, const char *pad, axm_text *text);

axm_status axm_print_einops(const axm_steps *steps, axm_text *text, axm_error *error);

/* Prints "x = x[:1, :2]", which every array library takes. */
void axm_print_slice(axm_text *text, const axm_step *step);

#endif
