/* What is not affine: a cursor walks the target, and an indexer finds the source. */
#include "move/cpu/strategy.h"

/* Offsets are sums of one share for each axis, and most coordinates recur, so shares are kept. */
enum { REMEMBERED = AXM_HAS_TILES ? 64 : 4 };

typedef struct shares {
    int64_t coordinates[REMEMBERED];
    int64_t source_offsets[REMEMBERED];
} shares;

static int64_t source_share(shares *memory, const axm_indexer *source, int axis,
                            int64_t coordinate) {
    const size_t slot = (size_t)coordinate % REMEMBERED;
    if (memory->coordinates[slot] != coordinate) {
        memory->coordinates[slot] = coordinate;
        memory->source_offsets[slot] = axm_indexer_axis_offset(source, axis, coordinate);
    }
    return memory->source_offsets[slot];
}

static void move_element(uint8_t *target, const uint8_t *source, size_t size) {
    if (size <= 8) {
        axm_store_bits(target, (int)size * 8, axm_load_bits(source, (int)size * 8));
    } else {
        memcpy(target, source, AXM_MAX_ELEMENT_SIZE);
    }
}

void axm_run_element(const axm_plan *plan, const uint8_t *source, int64_t from, uint8_t *target,
                     int64_t to, int64_t set) {
    const axm_problem *problem = &plan->problem;
    const axm_conversion *conversion = &problem->conversion;
    uint8_t halves[2];
    const uint8_t *read = problem->pad;
    if (set >= 0) {
        const bool is_packed = axm_dtype_is_packed(conversion->from);
        halves[0] = is_packed ? axm_load_half(source, from) : 0;
        read = is_packed ? &halves[0] : source + from;
    }
    const bool packs = axm_dtype_is_packed(conversion->to);
    uint8_t *written = packs ? &halves[1] : target + to;
    if (set < 0 || axm_conversion_is_move(conversion)) {
        move_element(written, read, axm_dtype_stride(conversion->to));
    } else {
        axm_convert_element(conversion, plan->parameters + set * AXM_PARAMETER_COUNT, read,
                            written);
    }
    if (packs) {
        axm_store_half(target, to, halves[1]);
    }
}

/* The same, with the indexers' offsets. */
static void run_element(const axm_plan *plan, const uint8_t *source, int64_t from, uint8_t *target,
                        int64_t to, int64_t set) {
    const axm_problem *problem = &plan->problem;
    from = set >= 0 ? axm_general_offset(&problem->source.layout, &problem->source, from) : 0;
    to = axm_general_offset(&problem->target.layout, &problem->target, to);
    axm_run_element(plan, source, from, target, to, set);
}

/* Runs `count` elements from the cursor, which differ only in the target's last factor. */
static void run_row(const axm_plan *plan, shares *memory, const axm_cursor *at,
                    const uint8_t *source, uint8_t *target, int64_t count) {
    const axm_general *general = plan->general;
    const axm_problem *problem = &plan->problem;
    const axm_indexer *to = &general->target;
    const axm_indexer_factor *last = &to->factors[to->factor_count - 1];
    const size_t size = axm_dtype_size(problem->target.dtype);
    const bool copies =
        axm_conversion_is_move(&problem->conversion) && size > 0 && !axm_has_swizzle(problem);
    int64_t origins[AXM_OPERAND_COUNT] = {0};
    bool inside = true;
    for (int axis = 0; inside && axis < to->axis_count; axis++) {
        const int64_t coordinate = at->coordinates[axis];
        inside = axis == last->axis || (uint64_t)coordinate < (uint64_t)to->extents[axis];
        if (inside && axis != last->axis) {
            origins[AXM_SOURCE] += source_share(&memory[axis], &general->source, axis, coordinate);
            origins[AXM_PARAMETERS] += coordinate * general->parameter_strides[axis];
        }
    }
    for (int i = 0; i < to->factor_count; i++) {
        origins[AXM_TARGET] += at->digits[i] * to->factors[i].stride;
    }
    const int64_t step = axm_axis_step(to, last);
    const uint64_t extent = inside ? (uint64_t)to->extents[last->axis] : 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t coordinate = at->coordinates[last->axis] + i * step;
        const int64_t place = origins[AXM_TARGET] + i * last->stride;
        if ((uint64_t)coordinate >= extent) {
            run_element(plan, source, 0, target, place, -1);
            continue;
        }
        const int64_t from =
            origins[AXM_SOURCE] +
            source_share(&memory[last->axis], &general->source, last->axis, coordinate);
        if (copies) {
            move_element(target + place, source + from, size);
        } else {
            run_element(plan, source, from, target, place,
                        origins[AXM_PARAMETERS] +
                            coordinate * general->parameter_strides[last->axis]);
        }
    }
}

void axm_run_general(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_plan *plan = &job->cpu->plan;
    const axm_indexer *to = &plan->general->target;
    end = axm_dtype_is_packed(plan->problem.target.dtype) ? to->size : end;
    const int last = to->factor_count - 1;
    const axm_indexer_factor *factor = &to->factors[last];
    const int64_t step = axm_axis_step(to, factor);
    shares memory[AXM_MAX_AXES];
    for (int axis = 0; axis < to->axis_count; axis++) {
        memset(memory[axis].coordinates, 0xFF, sizeof memory[axis].coordinates);
    }
    axm_cursor at = axm_private_cursor_at(to, first);
    for (int64_t place = first, count = 0; place < end;
         place += count, axm_private_cursor_count(&at, to)) {
        count = axm_min(factor->extent - at.digits[last], end - place);
        run_row(plan, memory, &at, job->source, job->target, count);
        at.digits[last] += count - 1;
        at.coordinates[factor->axis] += (count - 1) * step;
    }
}

static void propose(axm_scheduler *scheduler) {
    enum { INSTRUCTIONS_PER_ELEMENT = 45 };
    if (scheduler->nest == NULL) {
        const int64_t count = scheduler->plan->general->target.size;
        /* In this order, two elements of one byte may lie far apart, so one thread takes all. */
        const bool packs = axm_dtype_is_packed(scheduler->plan->problem.target.dtype);
        axm_offer(scheduler, &(axm_proposal){&axm_general_strategy,
                                             (double)count * (int)INSTRUCTIONS_PER_ELEMENT,
                                             .tiling.tile_count = packs ? 1 : count});
    }
}

const axm_strategy axm_general_strategy = {
    .name = "general", .decodes = true, .propose = propose, .run = axm_run_general};
