/*
 * Splits, joins and orders, which no single plan can do. The sources are read into one plain
 * tensor, whose first axis is the one that the pieces lie along, so that each piece is a run of its
 * bytes. That tensor is reordered in place, and each target is made from it.
 *
 * For "I(TO) -> OI" with three pieces, the plain tensor is "TIO", and each third of it goes through
 * a plan "IO -> OI".
 */
#ifndef AXM_TOOLS_CHECKPOINT_FUSED_H
#define AXM_TOOLS_CHECKPOINT_FUSED_H

#include "tools/checkpoint/move.h"

/* Zero-initialised, it is empty. */
typedef struct axm_fused {
    axm_scratch plain; /* in the target's type, with a byte for each 4-bit element */
    axm_scratch spare; /* a source, or a target */
} axm_fused;

static inline bool axm_step_is_fused(const axm_rule_step *step) {
    return step->moves && (step->rule->pieces != NULL || step->rule->orders != NULL);
}

/* Reads the sources. With NULL for `fused`, it only checks that they can be converted. */
axm_status axm_fused_load(axm_fused *fused, const axm_move *move, axm_error *error);

/*
 * Makes a split's piece, or else the one target, valid until the next call. With NULL for `fused`,
 * it only checks, and gives the target's type and shape.
 */
axm_status axm_fused_take(axm_fused *fused, const axm_move *move, int piece, axm_tensor *target,
                          axm_error *error);

void axm_fused_release(axm_fused *fused);

#endif
