/*
 * A strategy is one file in strategies/, and one row of the table in strategies/table.c. One with
 * tiles needs propose(), assess() and rearrange(), and takes axm_run_tiles as its run(): see
 * repeat.c. One without needs only propose() and run(): see general.c.
 */
#ifndef AXM_MOVE_CPU_STRATEGY_H
#define AXM_MOVE_CPU_STRATEGY_H

#include "move/cpu/rules.h"
#include "move/cpu/runner.h"

struct axm_strategy {
    const char *name;
    bool is_preferred; /* where it applies, memory sets the pace, and instructions do not count */
    bool decodes; /* only these are asked about a nest with an encoded side: see axm_is_encoded() */

    /*
     * Offers its proposals for the scheduler's nest, if it has any: see tiler.h. If the plan has
     * no nests, only a strategy without rearrange() is asked.
     */
    void (*propose)(axm_scheduler *scheduler);

    /* Runs a range of a schedule's tiles or units. Two ranges must never write the same byte. */
    void (*run)(const axm_cpu_job *job, int64_t first, int64_t end);

    /* The next two serve the tiler and axm_run_tiles(). */

    /* Fills in the proposal's `kernel`. False if the tiling does not suit it. */
    bool (*assess)(axm_proposal *proposal, const axm_scheduler *scheduler);

    /* Moves a tile, or a strip of one. */
    void (*rearrange)(const axm_runner *runner, const axm_tile *tile);

    /* Optional. Sets the winner's `kernel`, and fills its `own_tables`. */
    void (*prepare)(axm_schedule *schedule, const axm_scheduler *scheduler);
};

/* For strategies without kernels. `set` is the element's set of parameters, or -1 for padding. */
void axm_run_element(const axm_plan *plan, const uint8_t *source, int64_t from, uint8_t *target,
                     int64_t to, int64_t set);

/* For a plan without nests: runs the elements of the target from `first` up to `end`. */
void axm_run_general(const axm_cpu_job *job, int64_t first, int64_t end);

/* How far a factor's axis moves from one of its digits to the next. */
static inline int64_t axm_axis_step(const axm_indexer *indexer, const axm_indexer_factor *factor) {
    return (indexer->reversed_bits >> factor->axis & 1) != 0 ? -factor->weight : factor->weight;
}

/* Runs a whole plan of a small build. */
void axm_run_small(const axm_cpu_job *job);

/* Ends with NULL. */
extern const axm_strategy *const axm_strategies[];

extern const axm_strategy axm_cells_strategy;
extern const axm_strategy axm_convert_first_strategy;
extern const axm_strategy axm_copy_strategy;
extern const axm_strategy axm_gather_strategy;
extern const axm_strategy axm_general_strategy;
extern const axm_strategy axm_lines_strategy;
extern const axm_strategy axm_planes_strategy;
extern const axm_strategy axm_repeat_strategy;
extern const axm_strategy axm_rotate_strategy;
extern const axm_strategy axm_shuffle_strategy;
extern const axm_strategy axm_staged_strategy;
extern const axm_strategy axm_strided_strategy;
extern const axm_strategy axm_transpose_strategy;

#endif
