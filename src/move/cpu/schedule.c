#include "move/cpu/schedule.h"

#include "move/cpu/footprint.h"
#include "move/cpu/strategy.h"

/* How many entries each table has. */
typedef struct lengths {
    ptrdiff_t batches;
    ptrdiff_t rows;
    ptrdiff_t columns;
    ptrdiff_t sets_by_row;
    ptrdiff_t sets_by_scalar;
} lengths;

static lengths lengths_of(const axm_proposal *c, bool converts) {
    const axm_tiling *t = &c->tiling;
    lengths n = {axm_most_of(&t->batches), axm_most_of(&t->batches) * axm_most_of(&t->rows), 0, 0,
                 0};
    n.columns = c->kernel.lists_columns ? axm_max(c->map.columns, AXM_LANE) : 0;
    n.sets_by_row = converts && axm_parameters_vary(t, &t->rows, &t->batches) ? n.rows : 0;
    if (c->map.parameters >= AXM_REPEATED_SETS &&
        axm_parameters_vary(t, &t->element, &t->columns)) {
        n.sets_by_scalar = (c->map.parameters == AXM_SPREAD_SETS ? c->map.columns : 1) * t->scalars;
    }
    return n;
}

ptrdiff_t axm_tables_size(const axm_proposal *proposal, bool converts) {
    const lengths n = lengths_of(proposal, converts);
    return (n.batches + n.rows + n.columns + n.sets_by_row + n.sets_by_scalar) *
           (ptrdiff_t)sizeof(ptrdiff_t);
}

/* Lists the first steps of the ranges from `first` to `last` at `*next`, and moves that on. */
static ptrdiff_t *list(ptrdiff_t **next, ptrdiff_t count, const axm_tiling *t,
                       const axm_loop_range *first, const axm_loop_range *last,
                       axm_operand operand) {
    if (count == 0) {
        return NULL;
    }
    ptrdiff_t *table = *next;
    axm_list_offsets(table, count, axm_loops_of(t, first), last->first + last->count - first->first,
                     operand);
    *next += count;
    return table;
}

static ptrdiff_t *list_tables(axm_schedule *s, ptrdiff_t *next) {
    const axm_tiling *t = &s->winner.tiling;
    const lengths n = lengths_of(&s->winner, s->converts);
    s->source_batches = list(&next, n.batches, t, &t->batches, &t->batches, AXM_SOURCE);
    s->target_rows = list(&next, n.rows, t, &t->rows, &t->batches, AXM_TARGET);
    s->sets_by_row = list(&next, n.sets_by_row, t, &t->rows, &t->batches, AXM_PARAMETERS);

    /* Spare columns repeat the first, for a kernel that reads a whole lane of them. */
    const ptrdiff_t filled = axm_min(n.columns, axm_filled_columns(t));
    s->source_columns = list(&next, filled, t, &t->columns, &t->columns, AXM_SOURCE);
    for (ptrdiff_t i = filled; i < n.columns; i++) {
        *next++ = 0;
    }
    s->sets_by_scalar = list(&next, n.sets_by_scalar, t, &t->element, &t->columns, AXM_PARAMETERS);
    return next;
}

/* The bytes that the steps of a tile report, each of them for its own output. */
static int64_t bytes_handled(const axm_schedule *s) {
    const axm_proposal *c = &s->winner;
    const bool stores = c->choice.store != AXM_STORE_DIRECT;
    const int source_steps =
        (c->choice.load == AXM_LOAD_BUFFERED) + (c->map.has_strip || !(stores || s->converts));
    return c->choice.batches * c->choice.rows * c->choice.columns *
           (source_steps * c->tiling.source_element_size +
            (stores + s->converts) * c->tiling.target_element_size);
}

static void list_lines(axm_schedule *s, int32_t *next, ptrdiff_t room) {
    const axm_proposal *c = &s->winner;
    const axm_tiling *t = &c->tiling;
    const bool *wanted = c->choice.prefetches;
    room = axm_min(room, 2 * AXM_MOST_LINES) / (wanted[AXM_SOURCE] && wanted[AXM_TARGET] ? 2 : 1);
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        axm_lines *lines = &s->lines[side];
        const int64_t columns =
            c->map.keeps_lines_whole && side == AXM_SOURCE ? c->map.columns : t->columns.per_tile;
        *lines = (axm_lines){.offsets = next};
        if (wanted[side] && room > 0) {
            lines->count = axm_list_lines(next, room, t, columns, side);
            lines->rate = axm_divide_up((int64_t)lines->count << AXM_RATE_BITS, bytes_handled(s));
            next += lines->count;
        }
    }
}

void axm_schedule_bind(const axm_scheduler *scheduler, void *tables) {
    axm_schedule *schedule = scheduler->schedule;
    const axm_nest *nest = scheduler->nest;
    const axm_proposal *winner = &schedule->winner;
    const axm_strategy *strategy = winner->choice.strategy;
    schedule->fills = nest != NULL && nest->fills;
    schedule->converts = scheduler->converts;
    schedule->scalar_count = nest != NULL ? axm_loops_size(nest->loops, nest->loop_count)
                                          : scheduler->plan->problem.target_count;
    schedule->kernel = strategy->bind != NULL ? strategy->bind(winner, &scheduler->machine->kernels)
                                              : (axm_kernel){0};
    schedule->steps = NULL;
    schedule->own_tables = tables;
    if (strategy->prepare != NULL) {
        strategy->prepare(schedule, scheduler, tables);
    }
    if (AXM_HAS_TILES && strategy->rearrange != NULL) {
        schedule->source_reach = axm_source_reach(&winner->tiling, winner->map.columns);
        void *lines = list_tables(schedule, tables);
        const ptrdiff_t room = scheduler->table_room - ((char *)lines - (char *)tables);
        list_lines(schedule, lines, AXM_MOST_LINES > 0 ? room / (ptrdiff_t)sizeof(int32_t) : 0);
    }
}
