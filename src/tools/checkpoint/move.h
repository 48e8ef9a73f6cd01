/*
 * A rule's layouts, bound to the tensors that it takes and checked against their records.
 *
 * The fused side of a split or a join is its pieces laid end to end along one axis. For equal
 * pieces that is the axis in braces. For "(TO)I O=576,192,192" it is O: the fused layout loses its
 * T, and becomes "OI" with O=960.
 */
#ifndef AXM_TOOLS_CHECKPOINT_MOVE_H
#define AXM_TOOLS_CHECKPOINT_MOVE_H

#include "tools/checkpoint/rule.h"
#include "tools/checkpoint/shards.h"

typedef struct axm_move {
    axm_layout from;
    axm_layout to;
    axm_extents extents; /* of the fused side, if there is one */

    char axis;                     /* that the pieces lie along; '\0' without pieces */
    bool is_uneven;                /* the pieces have that axis too */
    int64_t sizes[AXM_MAX_PIECES]; /* how much of it each piece takes */
} axm_move;

/* What a rule works on. `defaults` are extents for the axes that it leaves open. */
typedef struct axm_operands {
    const axm_rule *rule;
    const axm_stored *const *sources; /* one, or a join's pieces */
    axm_dtype dtype;                  /* the target's */
    const axm_extents *defaults;
} axm_operands;

/* The rule has layouts. Errors name the tensor. */
axm_status axm_move_bind(axm_move *move, const axm_operands *operands, axm_error *error);

/*
 * Whether the records of the first source show the layout and the order that the rule gives. If so,
 * the move has its `from`, `to` and `extents`.
 */
bool axm_move_is_done(axm_move *move, const axm_operands *operands);

axm_extents axm_move_piece_extents(const axm_move *move, int piece);

#endif
