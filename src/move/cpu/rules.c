#include "move/cpu/rules.h"

enum { PAGE = 4096 };

/* Tensors that outgrow their share of the L3 cache push themselves out of it. */
bool axm_streams(const axm_scheduler *scheduler) {
    return scheduler->machine->kernels.stream != NULL && scheduler->step != AXM_CONVERTING_STEP &&
           scheduler->working_set > scheduler->machine->large_above;
}

/* A second pass over each line pays only once most lines come from memory. */
static bool is_far_beyond_cache(const axm_scheduler *scheduler) {
    return scheduler->working_set / 2 > scheduler->machine->large_above;
}

bool axm_streams_from_strips(const axm_scheduler *scheduler) {
    return axm_streams(scheduler) && is_far_beyond_cache(scheduler);
}

/* Memory idles while a tile is converted into scratch, which should also stay in the L1 cache. */
int64_t axm_long_tile_bytes(const axm_scheduler *scheduler, int64_t usual) {
    return scheduler->converts && axm_streams_from_strips(scheduler)
               ? axm_min(6 * PAGE * scheduler->source_size / scheduler->target_size, usual)
               : usual;
}

int64_t axm_steps_before_conflict(const axm_tiling *tiling, const axm_loop_range *range,
                                  axm_operand operand, const axm_cache *cache) {
    enum { MOST_SETS = 128, MOST_STEPS = 256 };
    ptrdiff_t offsets[MOST_STEPS];
    uint8_t lines_in_set[MOST_SETS] = {0};
    const size_t sets =
        (size_t)axm_max(axm_min(cache->bytes / cache->ways / AXM_LINE, MOST_SETS), 1);
    const ptrdiff_t count = axm_min(range->per_tile, MOST_STEPS);
    axm_list_offsets(offsets, count, axm_loops_of(tiling, range), range->count, operand);
    for (ptrdiff_t i = 0; i < count; i++) {
        const size_t line = (size_t)offsets[i] / AXM_LINE;
        const bool is_new = i == 0 || line != (size_t)offsets[i - 1] / AXM_LINE;
        /* Sets come in powers of two. */
        if (is_new && ++lines_in_set[line & (sets - 1)] > cache->ways) {
            return i;
        }
    }
    return INT64_MAX;
}

/* The bytes that lie together in the target. */
static int64_t target_run(const axm_tiling *t) {
    return t->adjacent_rows * t->columns.total * t->target_element_size;
}

static axm_store choose_store(const axm_proposal *p, const axm_scheduler *scheduler) {
    const axm_tiling *t = &p->tiling;
    if (t->target_column_step != t->target_element_size) {
        return p->kernel.leaves_gaps && !scheduler->converts ? AXM_STORE_DIRECT
                                                             : AXM_STORE_BUFFERED;
    }
    if (p->kernel.can_stream && axm_streams(scheduler)) {
        return AXM_STORE_STREAMED;
    }
    /*
     * Other kernels' rows are streamed by a copy: from where they lie, or from scratch. There they
     * must come in strips, since memory would idle while a whole tile was made. The lines at a
     * run's two ends cannot stream, so it needs a few more between them.
     */
    const bool in_place = p->kernel.only_copies && !scheduler->converts;
    const bool in_strips = p->kernel.least_rows > 0 || p->kernel.only_writes || scheduler->converts;
    if (target_run(t) >= 4 * AXM_LINE &&
        (in_place ? axm_streams(scheduler) : in_strips && axm_streams_from_strips(scheduler))) {
        return AXM_STORE_STREAMED;
    }
    /* A conversion reads its rows from scratch already, and writes each in one go. */
    return !scheduler->converts && p->kernel.buffers_store ? AXM_STORE_BUFFERED : AXM_STORE_DIRECT;
}

/*
 * Lines that come from memory are asked for a tile ahead, unless they lie in runs of a page, which
 * the processor follows by itself. A block in scratch is in the cache already.
 */
static bool wants_prefetch(const axm_proposal *p, const axm_scheduler *scheduler) {
    const axm_tiling *t = &p->tiling;
    const bool wanted = (p->store == AXM_STORE_STREAMED || is_far_beyond_cache(scheduler)) &&
                        !p->kernel.only_writes && !p->kernel.fetches_itself;
    const bool reads_scratch =
        scheduler->step == AXM_MOVING_STEP ||
        (scheduler->step != AXM_ALL_STEPS && axm_is_encoded(&scheduler->plan->problem, AXM_SOURCE));
    const axm_loop_range *along = p->kernel.lists_columns ? &t->rows : &t->columns;
    const int64_t step = axm_step_of(t, along, AXM_SOURCE);
    return wanted && !reads_scratch && step > 0 &&
           step <= axm_max(t->source_element_size, AXM_LINE) && along->per_tile * step <= PAGE;
}

void axm_choose_route(axm_proposal *p, const axm_scheduler *scheduler) {
    /*
     * A load from memory stalls the core and a store need not, so there tiles follow the source, as
     * tiles of whole lines do anywhere. But narrow tiles of long rows share the same pages of the
     * target, and go side by side while those are in the TLB.
     */
    const bool in_lines = p->kernel.spare_columns > 0;
    const bool is_narrow = p->tiling.columns.count == 1 && p->tiling.rows.tile_count > 1 &&
                           target_run(&p->tiling) >= PAGE;
    p->order = (in_lines ? !is_narrow : is_far_beyond_cache(scheduler)) ? AXM_SOURCE : AXM_TARGET;
    p->store = choose_store(p, scheduler);
    p->prefetches = wants_prefetch(p, scheduler);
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
    const int64_t rows = t->batches.per_tile * t->rows.per_tile;
    const int64_t row_scalars = t->columns.per_tile * t->scalars;
    int64_t together = map->converts_by_row ? 1 : map->converted_rows;
    together = p->store == AXM_STORE_DIRECT ? axm_min(together, t->adjacent_rows) : together;
    if (!map->has_strip && t->batches.count > 1) {
        /* Rows that are read where they lie go together only while they are evenly spaced. */
        together = axm_min(together, t->loops[t->batches.first].extent);
    }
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
    const axm_tiling *t = &p->tiling;
    const int64_t rows = t->batches.per_tile * t->rows.per_tile;
    const int64_t lines = rows * t->columns.per_tile * t->source_element_size / AXM_LINE;
    int64_t steps = TILE + (scheduler->converts ? count_conversion(p) : 0);
    if (p->kernel.buffers_load) {
        steps += COPIED_LINE * lines + COPIED_ROW * t->batches.per_tile * t->columns.per_tile;
    }
    if (axm_streams(scheduler) && !p->kernel.can_stream) {
        steps += 2 * COPIED_LINE * lines; /* each line of the target is first read from memory */
    }
    if (p->map.has_strip) {
        steps += COPIED_LINE * lines + COPIED_ROW * axm_divide_up(rows, t->adjacent_rows);
    }
    if (p->store == AXM_STORE_BUFFERED && t->target_column_step != t->target_element_size) {
        steps += 3 * rows * t->columns.per_tile; /* each element is loaded and stored by itself */
    }
    /* Tiles at the edges count for as much as they hold. */
    const double tiles =
        (double)axm_loops_size(t->loops + t->outer.first, t->outer.count) /
        (double)(t->columns.tile_count * t->rows.tile_count * t->batches.tile_count);
    const double elements = tiles * (double)(t->columns.total * t->rows.total * t->batches.total);
    return ((double)steps + p->kernel.instructions) * elements /
           (double)(rows * t->columns.per_tile);
}
