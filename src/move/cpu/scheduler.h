/* Collects the strategies' proposals for one nest, and keeps the one of fewest instructions. */
#ifndef AXM_MOVE_CPU_SCHEDULER_H
#define AXM_MOVE_CPU_SCHEDULER_H

#include "move/cpu/machine.h"
#include "move/cpu/schedule.h"

/* A nest may be one step of a block (strategies/blocks.h), with a side in scratch. */
typedef enum axm_block_step {
    AXM_ALL_STEPS,
    AXM_CONVERTING_STEP, /* into scratch */
    AXM_MOVING_STEP,     /* out of scratch, where the elements are converted already */
    AXM_DECODED_STEP     /* out of scratch, where they are not */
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
    axm_schedule *schedule;                /* gets the winner */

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

/* For a strategy without tiles, which counts its own instructions and scratch. */
void axm_offer(axm_scheduler *scheduler, const axm_proposal *proposal);

#endif
