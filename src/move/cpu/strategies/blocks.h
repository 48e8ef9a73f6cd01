/*
 * For strategies that take a nest through scratch a block at a time, in steps that are nests with
 * schedules of their own. In the tiling, `element` is a block's loops and `outer` the rest. Blocks
 * cut at most two loops, which `columns` and `rows` describe.
 */
#ifndef AXM_MOVE_CPU_STRATEGIES_BLOCKS_H
#define AXM_MOVE_CPU_STRATEGIES_BLOCKS_H

#include "move/cpu/strategy.h"

/* Cuts blocks of at most so many elements, and counts them. 0 if a padded row is more. */
int64_t axm_cut_blocks(axm_tiling *tiling, const axm_nest *nest, int64_t most);

/* The scratch that holds a block, with room for kernels that read past an element. */
static inline ptrdiff_t axm_block_bytes(const axm_tiling *tiling, ptrdiff_t element_size) {
    return (ptrdiff_t)(axm_divide_up(tiling->element.total * element_size, AXM_LINE) + 1) *
           AXM_LINE;
}

/* A block's nest, not yet simplified. */
void axm_block_nest(axm_nest *nest, const axm_tiling *tiling);

/* Puts an operand of such a nest in scratch: dense, with the order and signs of `like`. */
void axm_block_in_scratch(axm_nest *nest, const axm_tiling *tiling, axm_operand operand,
                          axm_operand like, ptrdiff_t element_size);

/*
 * Schedules such a nest, with what `room` has of tables and scratch. Binds the winner too, unless
 * `tables` is NULL. False if no strategy takes it.
 */
bool axm_schedule_step(axm_schedule *schedule, axm_scheduler room, axm_nest *nest,
                       axm_block_step step, void *tables);

static inline void axm_run_step(const axm_cpu_job *job) {
    const axm_proposal *winner = &job->schedule->winner;
    winner->strategy->run(job, 0, winner->tiling.tile_count);
}

/* Blocks that overlap are one unit, so that no two threads write the same bytes. */
void axm_run_blocks(const axm_cpu_job *job, int64_t first, int64_t end,
                    void (*run_block)(const axm_cpu_job *job, const int64_t *origins));

#endif
