#include "move/cpu/rules.h"

#include "move/cpu/footprint.h"

/* Tensors that outgrow their share of the L3 cache push themselves out of it. */
bool axm_streams(const axm_scheduler *scheduler) {
    return scheduler->machine->kernels.stream != NULL && scheduler->step != AXM_CONVERTING_STEP &&
           scheduler->working_set > scheduler->machine->stream_above;
}

static axm_store choose_store(const axm_proposal *p, const axm_scheduler *scheduler) {
    const axm_tiling *t = &p->tiling;
    if (t->target_column_step != t->target_element_size) {
        /* Only a kernel that moves single elements can leave the target's gaps alone. */
        return scheduler->converts || p->kernel.must_buffer_store ? AXM_STORE_BUFFERED
                                                                  : AXM_STORE_DIRECT;
    }
    /* The lines at a run's two ends cannot stream, so it needs a few more between them. */
    if (axm_streams(scheduler) &&
        t->adjacent_rows * t->columns.total * t->target_element_size >= 4 * AXM_LINE) {
        return AXM_STORE_STREAMED;
    }
    /* A conversion reads its rows from scratch already, and writes each in one go. */
    return !scheduler->converts && (p->kernel.must_buffer_store || p->kernel.target_conflicts)
               ? AXM_STORE_BUFFERED
               : AXM_STORE_DIRECT;
}

/*
 * The processor follows a few long runs by itself. Otherwise, lines that are likely to come from
 * memory are asked for a tile ahead. A block in scratch is in the cache already.
 */
static bool should_prefetch(const axm_proposal *p, const axm_scheduler *scheduler,
                            axm_operand side) {
    const bool in_scratch =
        scheduler->step == (side == AXM_SOURCE ? AXM_MOVING_STEP : AXM_CONVERTING_STEP);
    const bool is_read = side == AXM_SOURCE || p->choice.store != AXM_STORE_STREAMED;
    return scheduler->working_set > scheduler->machine->prefetch_above && is_read && !in_scratch &&
           !p->kernel.only_writes && !scheduler->nest->fills &&
           (p->choice.store == AXM_STORE_STREAMED || !axm_has_few_long_runs(&p->tiling, side));
}

void axm_choose_route(axm_proposal *p, const axm_scheduler *scheduler) {
    axm_choice *choice = &p->choice;
    /* A load stalls the core and a store need not, so it is the source that is read in order. */
    const bool beyond_l2 = scheduler->working_set > scheduler->machine->caches.l2.bytes;
    choice->order = beyond_l2 ? AXM_SOURCE : AXM_TARGET;
    /* Columns that crowd one set of the L1 cache would evict each other between two visits. */
    choice->load = p->kernel.must_buffer_load || p->kernel.source_conflicts ? AXM_LOAD_BUFFERED
                                                                            : AXM_LOAD_DIRECT;
    choice->store = choose_store(p, scheduler);
    choice->prefetches[AXM_SOURCE] = should_prefetch(p, scheduler, AXM_SOURCE);
    choice->prefetches[AXM_TARGET] = should_prefetch(p, scheduler, AXM_TARGET);
}

/* The instructions of the steps around a kernel. */
enum {
    TILE = 400,             /* finding a tile, and entering its kernel */
    COPIED_LINE = 8,        /* into scratch or out of it */
    COPIED_ROW = 8,         /* besides its lines */
    CONVERSION_CALL = 60,   /* besides its elements, which are the same for every proposal */
    SHORT_CONVERSION = 400, /* less than a chunk goes to the stack and back */
    SPREAD_SCALAR = 12,     /* listing one scalar's parameters */
    SPREAD_ROW = 30         /* or those that a whole row shares */
};

static int64_t count_conversion(const axm_proposal *p) {
    const axm_tiling *t = &p->tiling;
    const axm_scratch_map *map = &p->map;
    const int64_t rows = p->choice.batches * p->choice.rows;
    const int64_t row_scalars = p->choice.columns * t->scalars;
    int64_t together = map->converts_by_row ? 1 : map->converted_rows;
    together = p->choice.store == AXM_STORE_DIRECT ? axm_min(together, t->adjacent_rows) : together;
    const int64_t calls = axm_divide_up(rows, together) *
                          (together * row_scalars < AXM_CHUNK ? SHORT_CONVERSION : CONVERSION_CALL);
    const bool tiles_differ = axm_step_of(t, &t->outer, AXM_PARAMETERS) != 0;
    if (map->parameters != AXM_SPREAD_SETS) {
        return calls +
               (map->parameters == AXM_REPEATED_SETS && tiles_differ ? map->spread_pitch : 0);
    }
    if (!axm_parameters_vary(t, &t->element, &t->columns)) {
        return calls + SPREAD_ROW * rows;
    }
    if (axm_parameters_vary(t, &t->rows, &t->batches)) {
        return calls + SPREAD_SCALAR * rows * row_scalars;
    }
    return calls + (tiles_differ || t->tile_count == 1 ? SPREAD_SCALAR * map->spread_pitch : 0);
}

double axm_count_instructions(const axm_proposal *p, const axm_scheduler *scheduler) {
    const axm_choice *choice = &p->choice;
    const axm_tiling *t = &p->tiling;
    const int64_t rows = choice->batches * choice->rows;
    const int64_t lines = rows * choice->columns * choice->element_size / AXM_LINE;
    int64_t steps = TILE + (scheduler->converts ? count_conversion(p) : 0);
    if (choice->load == AXM_LOAD_BUFFERED) {
        steps += COPIED_LINE * lines + COPIED_ROW * choice->batches * choice->columns;
    }
    if (p->map.has_strip) {
        steps += COPIED_LINE * lines + COPIED_ROW * axm_divide_up(rows, t->adjacent_rows);
    }
    if (choice->store == AXM_STORE_BUFFERED && t->target_column_step != t->target_element_size) {
        steps += 3 * rows * choice->columns; /* each element is loaded and stored by itself */
    }
    /* Tiles at the edges count for as much as they hold. */
    const double tiles =
        (double)axm_loops_size(t->loops + t->outer.first, t->outer.count) /
        (double)(t->columns.tile_count * t->rows.tile_count * t->batches.tile_count);
    const double elements = tiles * (double)(t->columns.total * t->rows.total * t->batches.total);
    return ((double)steps + p->kernel.instructions) * elements / (double)(rows * choice->columns);
}
