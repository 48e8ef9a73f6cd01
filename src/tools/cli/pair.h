/* Two tensors from files, as the spec that `diff` and `detect` give the library. */
#ifndef AXM_TOOLS_CLI_PAIR_H
#define AXM_TOOLS_CLI_PAIR_H

#include "tools/cli/printing/difference.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/source.h"

/* The spec points into it, so it must stay where it was loaded. */
typedef struct axm_pair {
    axm_compare_spec spec;
    axm_tensor a;
    axm_tensor b;
    axm_layout_text a_layout;
    bool b_was_packed; /* so each of the file's bytes has become two */
} axm_pair;

/* Reads both tensors, and fills in all of the spec but `b_layout`. It borrows `extents`. */
axm_status axm_pair_load(axm_pair *pair, axm_source *a, axm_source *b, const axm_layout *a_layout,
                         const axm_extents *extents, const axm_options *options, axm_error *error);

axm_difference_style axm_pair_style(const axm_pair *pair, bool names_axes);

#endif
