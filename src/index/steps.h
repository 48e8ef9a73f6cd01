/* What the printers of a conversion's steps read. */
#ifndef AXM_INDEX_STEPS_H
#define AXM_INDEX_STEPS_H

#include <axismap/steps.h>

#include "index/extent_formulas.h"

/* The same digits, in two orders and groupings: a reshape, a transpose and a reshape. */
typedef struct axm_rearrangement {
    axm_map from;
    axm_map to;
    int position; /* how many steps stand before it */
} axm_rearrangement;

/* Two rearrangements, a slice and a pad for pitches, and a slice, a flip and a pad for axes. */
enum { AXM_MAX_STEPS = 2 * 3 + 2 + 3 };

struct axm_steps {
    axm_arena arena;
    axm_symbols symbols;
    axm_layout from;
    axm_layout to;
    axm_extents extents;
    axm_formula_list source_shape;
    int count;
    axm_step items[AXM_MAX_STEPS];
    int rearrangement_count;
    axm_rearrangement rearrangements[2];
    char first_token[32]; /* the first that asks for a flip or a pad, such as "-C" or "8c" */
};

/* axm_steps_create(), for layouts that have been read. */
axm_status axm_steps_between(axm_steps **steps, const axm_layout *from, const axm_layout *to,
                             const axm_extents *extents, axm_error *error);

/*
 * Writes Python statements that move `x`, a line each, for "numpy", "torch" or "einops". `pad` is
 * a Python literal, or NULL for 0.
 */
axm_status axm_steps_print(const axm_steps *steps, const char *language, const char *pad,
                           axm_text *text, axm_error *error);

#endif
