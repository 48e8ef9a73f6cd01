/* A conversion's steps, on stdout. */
#ifndef AXM_TOOLS_CLI_PRINTING_CODE_H
#define AXM_TOOLS_CLI_PRINTING_CODE_H

#include "index/steps.h"

/*
 * In one of the library's languages, or in "json". `pad` is --pad as typed, for elements of
 * `dtype`, or NULL. With a `label`, the lines stand behind a margin that holds it.
 */
axm_status axm_print_steps(const axm_steps *steps, const char *language, const char *pad,
                           axm_dtype dtype, const char *label, axm_error *error);

/* Prints whole lines behind a margin of 8 columns, which holds the label once. */
void axm_print_labelled(const char *label, const char *lines);

#endif
