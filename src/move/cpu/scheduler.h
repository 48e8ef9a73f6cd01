/* Collects the strategies' proposals for one nest, and keeps the one of fewest instructions. */
#ifndef AXM_MOVE_CPU_SCHEDULER_H
#define AXM_MOVE_CPU_SCHEDULER_H

#include "move/cpu/machine.h"
#include "move/cpu/schedule.h"

/* A nest may be a step that a block takes: into scratch, or out of it converted or only decoded. */
typedef enum axm_block_step {
    AXM_ALL_STEPS,
    AXM_CONVERTING_STEP,
    AXM_MOVING_STEP,
    AXM_DECODED_STEP
} axm_block_step;

struct axm_scheduler {
    const axm_plan *plan;
    const axm_nest *nest; /* NULL if the plan has none */
    bool is_encoded;      /* a side of the nest is swizzled, or has 4-bit elements one by one */
    axm_block_step step;
    const axm_machine *machine;
    const axm_strategy *const *strategies; /* ends with NULL */
    const axm_strategy *forced;            /* NULL, or it wins if it has any proposal */
    ptrdiff_t table_room;                  /* the bytes that a winner's tables may take */
    ptrdiff_t scratch_room;                /* and its scratch */
    axm_schedule *schedule;                /* gets the winner and the runners-up */

    /* Set by axm_scheduler_run(). Sizes are those of one scalar. */
    ptrdiff_t source_size;
    ptrdiff_t target_size;
    bool converts;
    int64_t working_set; /* the bytes of both tensors */
    bool is_tiny;        /* comparing would take longer than moving, so the first proposal wins */
};

/* Asks every strategy. False if none had a proposal, which only row padding can cause. */
bool axm_scheduler_run(axm_scheduler *scheduler);

/* Gives a tiling its route through the caches, and offers it. False if it needs too much room. */
bool axm_offer_tiling(axm_scheduler *scheduler, axm_proposal *proposal);

/* For a strategy without tiles: its run() takes ranges of `units`, of so many instructions in all.
 */
void axm_offer_units(axm_scheduler *scheduler, const axm_strategy *strategy, int64_t units,
                     double instructions);

/* The same, for one that needs scratch, or keeps its own plan in the proposal. */
void axm_offer(axm_scheduler *scheduler, const axm_proposal *proposal);

#endif
