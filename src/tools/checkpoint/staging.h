/*
 * Splits, joins and orders, which no single plan can do. The sources are read into one plain
 * tensor, whose first axis is the one that the pieces lie along, so that each piece is a run of its
 * bytes. That tensor is reordered in place, and each target is made from it.
 *
 * For "I(TO) -> OI" with three pieces, the plain tensor is "TIO", and each third of it goes through
 * a plan "IO -> OI".
 */
#ifndef AXM_TOOLS_CHECKPOINT_STAGING_H
#define AXM_TOOLS_CHECKPOINT_STAGING_H

#include "tools/checkpoint/move.h"
#include "tools/formats/transfer.h"

/* Zero-initialised, it is empty. */
typedef struct axm_staging {
    axm_scratch plain; /* in the target's type */
    axm_scratch spare; /* a source, or a target */
} axm_staging;

/* What every call here takes. Of the settings, `arithmetic` does not count. */
typedef struct axm_staged_move {
    const axm_operands *operands;
    const axm_move *move;
    const axm_transfer_settings *settings;
} axm_staged_move;

static inline bool axm_rule_needs_staging(const axm_rule *rule) {
    return rule->pieces != NULL || rule->orders != NULL;
}

/* Reads the sources. With NULL for `staging`, it only checks that they can be converted. */
axm_status axm_staging_load(axm_staging *staging, const axm_staged_move *work, axm_error *error);

/*
 * Makes a split's piece, or else the one target, valid until the next call. With NULL for
 * `staging`, it only checks, and gives the target's type and shape.
 */
axm_status axm_staging_take(axm_staging *staging, const axm_staged_move *work, int piece,
                            axm_tensor *target, axm_error *error);

void axm_staging_release(axm_staging *staging);

#endif
