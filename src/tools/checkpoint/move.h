/*
 * A rule's layouts, bound to the tensors that it takes and checked against their records.
 *
 * The fused side of a split or a join is its pieces laid end to end along one axis. For equal
 * pieces that is the axis in braces. For "(TO)I O=576,192,192" it is O: the fused layout loses its
 * T, and becomes "OI" with O=960.
 */
#ifndef AXM_TOOLS_CHECKPOINT_MOVE_H
#define AXM_TOOLS_CHECKPOINT_MOVE_H

#include "tools/checkpoint/rules.h"
#include "tools/formats/transfer.h"

/* One use of a rule, or one tensor that has none. */
typedef struct axm_rule_step {
    const axm_rule_glob *glob; /* the one that matched; this and the rule may be NULL */
    const axm_weight_rule *rule;
    const axm_stored **sources;            /* one, or a join's pieces */
    const axm_extents *defaults;           /* for the axes that the rule leaves open */
    const axm_transfer_settings *settings; /* their `arithmetic` does not count */
    axm_dtype dtype;                       /* the results', as they are stored */
    bool is_made;   /* the source is a result of an earlier run of this rule, so it stays */
    int made_piece; /* which piece the source then is, if the rule splits */
    bool moves;     /* the rule's layouts are still to be applied */
} axm_rule_step;

static inline int axm_step_source_count(const axm_rule_step *step) {
    return step->rule != NULL && step->rule->joins && !step->is_made ? step->rule->pieces->count
                                                                     : 1;
}

typedef struct axm_move {
    const axm_rule_step *step;
    axm_layout from;
    axm_layout to;
    axm_extents extents; /* of the fused side, if there is one */

    char axis;                     /* that the pieces lie along; '\0' without pieces */
    bool is_uneven;                /* the pieces have that axis too */
    int64_t sizes[AXM_MAX_PIECES]; /* how much of it each piece takes */
} axm_move;

/* The rule has layouts. Errors name the tensor. */
axm_status axm_move_bind(axm_move *move, const axm_rule_step *step, axm_error *error);

/*
 * Whether the records of the first source show the layout and the order that the rule gives. If so,
 * the move has its `from`, `to` and `extents`.
 */
bool axm_move_is_done(axm_move *move, const axm_rule_step *step);

/* Sets `*entry` to a source as the rule reads it, perhaps as the 4-bit elements that it carries. */
axm_status axm_step_source(const axm_rule_step *step, int number, axm_entry *entry,
                           axm_error *error);

/* The type of the results' elements, which may be 4-bit. */
static inline axm_dtype axm_step_element_dtype(const axm_rule_step *step) {
    return step->rule != NULL && step->moves && step->rule->to_packed != AXM_NO_DTYPE
               ? step->rule->to_packed
               : step->dtype;
}

axm_extents axm_move_piece_extents(const axm_move *move, int piece);

#endif
