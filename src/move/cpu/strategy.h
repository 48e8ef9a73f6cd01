/*
 * A strategy is one file in strategies/, and one row of the table in strategies/table.c. One with
 * tiles needs propose(), assess() and rearrange(), and takes axm_run_tiles as its run(): see
 * repeat.c. One without needs only propose() and run(): see general.c.
 */
#ifndef AXM_MOVE_CPU_STRATEGY_H
#define AXM_MOVE_CPU_STRATEGY_H

#include "move/cpu/rules.h"
#include "move/cpu/runner.h"
#include "move/cpu/scheduler.h"
#include "support/text.h"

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

    /* The next three serve the tiler and axm_run_tiles(). */

    /* Fills in the proposal's `kernel`. False if the tiling does not suit it. */
    bool (*assess)(axm_proposal *proposal, const axm_scheduler *scheduler);

    /* Optional. The winner's kernel, where the table has several. */
    axm_kernel (*bind)(const axm_proposal *proposal, const axm_kernels *kernels);

    /* Moves a tile, or a strip of one. */
    void (*rearrange)(const axm_runner *runner, const axm_tile *tile);

    /* Optional. Fills the winner's own tables: `table_bytes`, or without tiles all the room. */
    void (*prepare)(axm_schedule *schedule, const axm_scheduler *scheduler, void *tables);

    /* Optional. Appends what else it has decided. */
    void (*describe)(axm_text *text, const axm_proposal *proposal);
};

/* For strategies without kernels. `set` is the element's set of parameters, or -1 for padding. */
void axm_run_element(const axm_plan *plan, const uint8_t *source, int64_t from, uint8_t *target,
                     int64_t to, int64_t set);

/* Ends with NULL. */
extern const axm_strategy *const axm_strategies[];

extern const axm_strategy axm_cells_strategy;
extern const axm_strategy axm_convert_first_strategy;
extern const axm_strategy axm_copy_strategy;
extern const axm_strategy axm_gather_strategy;
extern const axm_strategy axm_general_strategy;
extern const axm_strategy axm_lines_strategy;
extern const axm_strategy axm_loops_strategy;
extern const axm_strategy axm_planes_strategy;
extern const axm_strategy axm_repeat_strategy;
extern const axm_strategy axm_rotate_strategy;
extern const axm_strategy axm_shuffle_strategy;
extern const axm_strategy axm_staged_strategy;
extern const axm_strategy axm_strided_strategy;
extern const axm_strategy axm_transpose_strategy;

#endif
