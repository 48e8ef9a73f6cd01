/* One thread's run over some of a schedule's tiles: load, rearrange, convert, store. */
#ifndef AXM_MOVE_CPU_RUNNER_H
#define AXM_MOVE_CPU_RUNNER_H

#include "move/cpu/plan.h"

/* A schedule, with the buffers that it runs on. */
typedef struct axm_cpu_job {
    const axm_cpu_plan *cpu;
    const axm_schedule *schedule;
    const uint8_t *source; /* element zero, or the pad value */
    const uint8_t *source_end;
    uint8_t *target;
    int64_t first_set; /* of parameters, at element zero */
    uint8_t *scratch;  /* this thread's, on a cache line */
} axm_cpu_job;

/* Which parameters are spread out in scratch. */
typedef struct axm_spread_key {
    int64_t first_set;
    ptrdiff_t first_row;
    ptrdiff_t rows;
    ptrdiff_t length; /* the scalars of each row */
} axm_spread_key;

/* A step of some loops, and where each operand is there. */
typedef struct axm_position {
    int64_t indices[AXM_MAX_LOOPS + 1];
    int64_t origins[AXM_OPERAND_COUNT];
} axm_position;

/* Goes to the `step`th step from `origins`. */
void axm_seek(axm_position *at, const int64_t *origins, const axm_loop *loops, int count,
              int64_t step);

/* Goes on to the next step. False if that is the first again. */
static inline bool axm_advance(axm_position *at, const axm_loop *loops, int count) {
    for (int i = 0; i < count; i++) {
        const bool wraps = ++at->indices[i] == loops[i].extent;
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            at->origins[operand] += loops[i].strides[operand] * (wraps ? 1 - loops[i].extent : 1);
        }
        if (!wraps) {
            return true;
        }
        at->indices[i] = 0;
    }
    return false;
}

typedef struct axm_runner {
    axm_cpu_job job;
    const axm_kernels *kernels;
    const axm_proposal *winner;
    axm_position next; /* tile */

    /* This tile. If it streams, it moves a few columns beyond its own: see stream_row_parts(). */
    axm_tile tile;
    int64_t first_column;
    ptrdiff_t own_columns;
    int64_t first_set; /* of parameters */

    ptrdiff_t strip_pitch;
    axm_spread_key spread;
} axm_runner;

/* Prefetches each line of a run, into the L2 cache. */
static inline void axm_fetch_run(const uint8_t *start, ptrdiff_t bytes) {
    for (ptrdiff_t at = 0; at < bytes; at += AXM_LINE) {
        AXM_PREFETCH(start + at);
    }
    AXM_PREFETCH(start + bytes - 1);
#if defined(__GNUC__)
    __asm__ volatile(""); /* or GCC drops every call of a function that only prefetches */
#endif
}

void axm_run_tiles(const axm_cpu_job *job, int64_t first, int64_t end);

/* Converts and stores `count` of the tile's rows, from `first`, which lie `pitch` apart. */
void axm_write_rows(axm_runner *runner, const uint8_t *rows, ptrdiff_t pitch, ptrdiff_t first,
                    ptrdiff_t count);

/* How many of a tile's first batches end at least `margin` bytes before the source does. */
ptrdiff_t axm_batches_with_margin(const axm_runner *runner, const axm_tile *tile, ptrdiff_t margin);

#endif
