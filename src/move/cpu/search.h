/* Collects the strategies' candidates for one nest, and keeps the cheapest. */
#ifndef AXM_MOVE_CPU_SEARCH_H
#define AXM_MOVE_CPU_SEARCH_H

#include "move/cpu/footprint.h"
#include "move/cpu/machine.h"
#include "move/cpu/schedule.h"

/* Searching must not take longer than it saves. */
typedef enum axm_breadth {
    AXM_FIRST_FIT, /* the first candidate wins */
    AXM_ONE_SHAPE, /* each strategy offers one tile */
    AXM_ALL_SHAPES
} axm_breadth;

/* A nest may be one of two steps, which pass a block through scratch. */
typedef enum axm_block_step { AXM_ALL_STEPS, AXM_CONVERTING_STEP, AXM_MOVING_STEP } axm_block_step;

/* A candidate, with the memory that one of its tiles touches. */
typedef struct axm_offer {
    const axm_candidate *candidate;
    axm_footprint source;
    axm_footprint target;
} axm_offer;

typedef double axm_cost_function(const axm_offer *offer, const axm_search *search);

struct axm_search {
    const axm_plan *plan;
    const axm_nest *nest; /* NULL if the plan has none */
    bool has_halves;      /* the nest moves 4-bit elements one by one, on either side */
    axm_block_step step;
    const axm_machine *machine;
    const axm_strategy *const *strategies; /* ends with NULL */
    axm_cost_function *cost;
    ptrdiff_t table_room;   /* the bytes that a winner's tables may take */
    ptrdiff_t scratch_room; /* and its scratch, if none is lent */

    /* Set by axm_search_run(). Sizes are those of one scalar. */
    ptrdiff_t source_size;
    ptrdiff_t target_size;
    bool converts;
    int64_t working_set; /* the bytes of both tensors */
    axm_breadth breadth;
    double least_instructions; /* for each byte, of any candidate so far */

    /* The winners: of those whose scratch fits the stack, and, unless NULL, of all. */
    axm_schedule *on_stack;
    axm_schedule *with_scratch;
};

/* Asks every strategy. False if none had a candidate, which only row padding can cause. */
bool axm_search_run(axm_search *search);

/* Tries a tiling with each way to load and store it. False if none fits the stack. */
bool axm_offer_tiling(axm_search *search, axm_candidate *candidate);

/* For a strategy without tiles: its run() takes ranges of `units`, and this is their cost. */
void axm_offer_units(axm_search *search, const axm_strategy *strategy, int64_t units, double cost);

/* The same, for one that needs scratch, or keeps its own plan in the candidate. */
void axm_offer_candidate(axm_search *search, const axm_candidate *candidate);

/* The cost function: an estimate of a candidate's cycles. */
axm_cost_function axm_cost;

#endif
