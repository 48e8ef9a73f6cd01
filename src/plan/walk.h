/* One thread's walk over some of the tiles of a pass. All of its memory is on the stack. */
#ifndef AXM_PLAN_WALK_H
#define AXM_PLAN_WALK_H

#include "plan/plan.h"

typedef struct axm_walk {
    const axm_plan *plan;
    const axm_schedule *schedule;
    const uint8_t *source; /* element zero, or the pad values */
    uint8_t *target;
    const uint8_t *source_end;

    int64_t indices[AXM_MAX_LOOPS];
    int64_t origins[AXM_TRACK_COUNT];

    /* The same for every tile, as they count from its start. */
    ptrdiff_t source_layers[AXM_TABLE_SIZE];
    ptrdiff_t source_columns[AXM_TABLE_SIZE];
    ptrdiff_t target_rows[AXM_TABLE_SIZE];
} axm_walk;

/* A tile, and where it stands. */
typedef struct axm_place {
    axm_tile tile;
    int64_t first_column;
    int64_t parameters;
} axm_place;

/* Runs the tiles from `first` up to `end`. */
void axm_run_tiles(const axm_plan *plan, const axm_pass *pass, const uint8_t *source,
                   uint8_t *target, int64_t first, int64_t end);

/* Gives the tile that the walk is at, and moves on to the next. */
void axm_walk_next(axm_walk *walk, axm_place *place);

/* Moves a tile, or part of one, with the schedule's kernel. */
void axm_move_tile(const axm_walk *walk, const axm_tile *tile);

/* Fills a buffer, of a multiple of 16 bytes, with the pad value. */
void axm_repeat_pad(uint8_t *buffer, size_t size, const axm_plan *plan);

/* Runs `count` tiles by way of a buffer. */
void axm_run_staged(axm_walk *walk, int64_t count);

/* Runs the elements of the target from `first` up to `end`, on the general kernel. */
void axm_run_general(const axm_plan *plan, const uint8_t *source, uint8_t *target, int64_t first,
                     int64_t end);

/* The bytes from one column to the next in the source, where the columns are a single loop. */
static inline ptrdiff_t axm_column_step(const axm_schedule *schedule) {
    return (ptrdiff_t)schedule->loops[schedule->columns.first].strides[AXM_SOURCE];
}

static inline ptrdiff_t axm_row_step(const axm_schedule *schedule) {
    const axm_group *rows = &schedule->rows;
    return rows->count > 0 ? (ptrdiff_t)schedule->loops[rows->first].strides[AXM_SOURCE] : 0;
}

static inline bool axm_lists_columns(const axm_schedule *schedule) {
    return schedule->method == AXM_TRANSPOSE || schedule->method == AXM_GATHER;
}

#endif
