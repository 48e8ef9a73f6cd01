#include "move/cpu/schedule.h"

#include "move/cpu/strategy.h"

/* How many entries each table has. */
typedef struct lengths {
    ptrdiff_t batches;
    ptrdiff_t rows;
    ptrdiff_t columns;
    ptrdiff_t sets_by_row;
    ptrdiff_t sets_by_scalar;
} lengths;

static lengths lengths_of(const axm_proposal *c) {
    const axm_tiling *t = &c->tiling;
    lengths n = {axm_most_of(&t->batches), axm_most_of(&t->batches) * axm_most_of(&t->rows), 0, 0,
                 0};
    n.columns =
        c->kernel.lists_columns ? axm_max(c->map.columns + c->kernel.spare_columns, AXM_LANE) : 0;
    n.sets_by_row = axm_parameters_vary(t, &t->rows, &t->batches) ? n.rows : 0;
    if (c->map.parameters >= AXM_REPEATED_SETS &&
        axm_parameters_vary(t, &t->element, &t->columns)) {
        n.sets_by_scalar = (c->map.parameters == AXM_SPREAD_SETS ? c->map.columns : 1) * t->scalars;
    }
    return n;
}

ptrdiff_t axm_tables_size(const axm_proposal *proposal) {
    const lengths n = lengths_of(proposal);
    return (n.batches + n.rows + n.columns + n.sets_by_row + n.sets_by_scalar) *
               (ptrdiff_t)sizeof(ptrdiff_t) +
           proposal->kernel.table_bytes;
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

static void list_tables(axm_schedule *s, ptrdiff_t *next) {
    const axm_tiling *t = &s->winner.tiling;
    const lengths n = lengths_of(&s->winner);
    s->source_batches = list(&next, n.batches, t, &t->batches, &t->batches, AXM_SOURCE);
    s->target_rows = list(&next, n.rows, t, &t->rows, &t->batches, AXM_TARGET);
    s->sets_by_row = list(&next, n.sets_by_row, t, &t->rows, &t->batches, AXM_PARAMETERS);

    /* Spare columns repeat the first, for a kernel that reads a whole lane of them. */
    const ptrdiff_t filled = axm_min(n.columns, axm_filled_columns(t));
    s->source_columns = list(&next, filled, t, &t->columns, &t->columns, AXM_SOURCE);
    for (ptrdiff_t i = filled; i < n.columns; i++) {
        *next++ = 0;
    }
    s->furthest_column = 0;
    for (ptrdiff_t i = 0; i < filled; i++) {
        s->furthest_column = axm_max(s->furthest_column, s->source_columns[i]);
    }
    s->sets_by_scalar = list(&next, n.sets_by_scalar, t, &t->element, &t->columns, AXM_PARAMETERS);
}

void axm_schedule_bind(const axm_scheduler *scheduler, void *tables) {
    axm_schedule *schedule = scheduler->schedule;
    const axm_nest *nest = scheduler->nest;
    const axm_proposal *winner = &schedule->winner;
    const axm_strategy *strategy = winner->strategy;
    schedule->fills = nest != NULL && nest->fills;
    schedule->converts = scheduler->converts;
    schedule->scalar_count = nest != NULL ? axm_loops_size(nest->loops, nest->loop_count)
                                          : scheduler->plan->problem.target_count;
    schedule->kernel = (axm_kernel){0};
    schedule->step_count = 0;
    schedule->own_tables = tables;
    if (strategy->prepare != NULL) {
        strategy->prepare(schedule, scheduler);
    }
    if (strategy->rearrange != NULL) {
        list_tables(schedule, (void *)((char *)tables + winner->kernel.table_bytes));
    }
}
