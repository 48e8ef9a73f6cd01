/* Cuts a plan into launches, each with few enough elements and sets of numbers. */
#include "move/cuda/launch.h"

#include "move/plan.h"
#include "support/arithmetic.h"
#include "support/error.h"

typedef struct launch_cutter {
    const axm_plan *plan;
    int64_t addresses[2]; /* of element zero, in the source and in the target */
    int64_t most_elements;
    axm_cuda_launcher launcher;
    void *context;
    axm_cuda_launch launch;
} launch_cutter;

static void load_sets(launch_cutter *j, int64_t first) {
    const int64_t count = axm_min(j->plan->problem.parameter_count - first, AXM_CUDA_SETS);
    if (count > 0) {
        memcpy(j->launch.conversion.parameters, j->plan->parameters + first * AXM_PARAMETER_COUNT,
               (size_t)count * AXM_PARAMETER_COUNT * sizeof(float));
    }
}

/* The sets between a loop's first step and its last. */
static int64_t set_reach(const axm_loop *loop) {
    return (loop->extent - 1) * axm_abs(loop->strides[AXM_PARAMETERS]);
}

static axm_status launch_nest(launch_cutter *j, axm_nest *nest) {
    int64_t first_set = nest->origins[AXM_PARAMETERS];
    for (int i = 0; i < nest->loop_count; i++) {
        first_set -= nest->loops[i].strides[AXM_PARAMETERS] < 0 ? set_reach(&nest->loops[i]) : 0;
    }
    load_sets(j, first_set);
    nest->origins[AXM_SOURCE] += j->addresses[AXM_SOURCE];
    nest->origins[AXM_TARGET] += j->addresses[AXM_TARGET];
    nest->origins[AXM_PARAMETERS] -= first_set;
    axm_cuda_choose(&j->launch, nest);
    return j->launcher(&j->launch, j->context);
}

/* So many steps of one loop at a time. No steps: the nest fits as it is. */
typedef struct cut {
    int loop;
    int64_t steps;
} cut;

static cut find_cut(const axm_nest *nest, int64_t most_elements) {
    int64_t reach = 0;
    int farthest = 0;
    int longest = 0;
    int64_t most_steps = 1;
    int64_t elements = 1;
    for (int i = 0; i < nest->loop_count; i++) {
        const int64_t extent = nest->loops[i].extent + (i == 0 ? nest->row_padding : 0);
        elements *= extent;
        reach += set_reach(&nest->loops[i]);
        farthest = set_reach(&nest->loops[i]) > set_reach(&nest->loops[farthest]) ? i : farthest;
        longest = extent > most_steps ? i : longest;
        most_steps = axm_max(most_steps, extent);
    }
    if (reach >= AXM_CUDA_SETS) {
        const axm_loop *loop = &nest->loops[farthest];
        const int64_t room = axm_max(AXM_CUDA_SETS - 1 - (reach - set_reach(loop)), 0);
        return (cut){farthest, room / axm_abs(loop->strides[AXM_PARAMETERS]) + 1};
    }
    if (elements > most_elements) {
        /* A power of two, so that each piece is aligned as the whole is. */
        int64_t steps = 1;
        while (2 * steps * (elements / most_steps) <= most_elements) {
            steps *= 2;
        }
        return (cut){longest, steps};
    }
    return (cut){0, 0};
}

/* Changes the nest. A piece may need another cut, along another loop. */
static axm_status cut_nest(launch_cutter *j, axm_nest *nest) {
    const cut c = find_cut(nest, j->most_elements);
    if (c.steps == 0) {
        return launch_nest(j, nest);
    }
    axm_nest piece;
    if (c.loop == 0 && nest->row_padding > 0) {
        axm_nest_split_padding(nest, &piece);
        AXM_TRY(cut_nest(j, nest));
        return cut_nest(j, &piece);
    }
    const axm_loop *loop = &nest->loops[c.loop];
    for (int64_t start = 0; start < loop->extent; start += c.steps) {
        piece = *nest;
        piece.loops[c.loop].extent = axm_min(c.steps, loop->extent - start);
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            piece.origins[operand] += start * loop->strides[operand];
        }
        axm_nest_simplify(&piece);
        AXM_TRY(cut_nest(j, &piece));
    }
    return AXM_OK;
}

static bool is_aligned(const axm_indexer *indexer, int64_t address, int size) {
    for (int i = 0; i < indexer->factor_count; i++) {
        address |= indexer->factors[i].stride;
    }
    return address % size == 0;
}

static axm_status launch_places(launch_cutter *j) {
    axm_cuda_general *general = &j->launch.general;
    int64_t places = 1;
    for (int i = general->target.factor_count - 1; i >= 0; i--) {
        general->by_inner_extents[i] = axm_divisor_make(places);
        places *= general->target.factors[i].extent;
    }
    for (int64_t first = 0; first < places; first += j->most_elements) {
        const int64_t count = axm_min(places - first, j->most_elements);
        general->first_place = first;
        j->launch.nest.count = (uint32_t)count;
        j->launch.blocks = (uint32_t)axm_divide_up(count, AXM_CUDA_THREADS);
        AXM_TRY(j->launcher(&j->launch, j->context));
    }
    return AXM_OK;
}

/* The most significant digit of an axis. */
static int find_top_factor(const axm_indexer *indexer, int axis) {
    int top = 0;
    int64_t reach = 0;
    for (int i = 0; i < indexer->factor_count; i++) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        if (factor->axis == axis && factor->weight * factor->extent > reach) {
            top = i;
            reach = factor->weight * factor->extent;
        }
    }
    return top;
}

/* Takes the axis that the numbers follow in windows of AXM_CUDA_SETS positions. */
static axm_status launch_windows(launch_cutter *j) {
    axm_cuda_general *general = &j->launch.general;
    const axm_indexer *to = &general->target;
    general->top_factor = find_top_factor(to, general->along);
    axm_indexer_factor *top = &general->target.factors[general->top_factor];
    const int64_t positions = top->weight * top->extent;
    for (int64_t first = 0; first < positions; first += AXM_CUDA_SETS) {
        const int64_t last = axm_min(first + AXM_CUDA_SETS, positions) - 1;
        general->first_position = first;
        general->first_digit = first / top->weight;
        top->extent = last / top->weight - general->first_digit + 1;
        top->by_extent = axm_divisor_make(top->extent);
        general->first_set = axm_max(0, axm_min(axm_indexer_mirror(to, general->along, first),
                                                axm_indexer_mirror(to, general->along, last)));
        load_sets(j, general->first_set);
        AXM_TRY(launch_places(j));
    }
    return AXM_OK;
}

/* The first coordinate that the parameters follow, from `first` on; or -1. */
static int find_along(const axm_general *general, int first) {
    while (first < AXM_MAX_AXES && general->parameter_strides[first] == 0) {
        first++;
    }
    return first < AXM_MAX_AXES ? first : -1;
}

static axm_status launch_general(launch_cutter *j) {
    const axm_general *given = j->plan->general;
    axm_cuda_launch *launch = &j->launch;
    axm_cuda_conversion *conversion = &launch->conversion;
    launch->kernel = AXM_CUDA_GENERAL;
    launch->nest.source = (uint64_t)j->addresses[AXM_SOURCE];
    launch->nest.target = (uint64_t)j->addresses[AXM_TARGET];
    launch->general = (axm_cuda_general){.source = given->source,
                                         .target = given->target,
                                         .along = find_along(given, 0),
                                         .top_factor = -1};
    conversion->aligned =
        is_aligned(&given->source, j->addresses[AXM_SOURCE], conversion->source_size) &&
        is_aligned(&given->target, j->addresses[AXM_TARGET], conversion->target_size);
    load_sets(j, 0);
    return launch->general.along >= 0 ? launch_windows(j) : launch_places(j);
}

/* Launches the whole plan for the `size` bytes of each target element that start at `start`. */
static axm_status launch_part(launch_cutter *j, int start, int size) {
    const axm_plan *plan = j->plan;
    for (int at = 0; at < AXM_CUDA_VECTOR; at += size) {
        memcpy((uint8_t *)j->launch.nest.pad + at, plan->problem.pad + start, (size_t)size);
    }
    for (int i = 0; i < plan->nest_count; i++) {
        axm_nest nest = plan->nests[i];
        AXM_TRY(cut_nest(j, &nest));
    }
    return plan->general != NULL ? launch_general(j) : AXM_OK;
}

static bool moves_as_vectors(const launch_cutter *j) {
    const axm_problem *problem = &j->plan->problem;
    const axm_plan_side *sides[] = {&problem->source, &problem->target};
    int64_t bits = j->addresses[AXM_SOURCE] | j->addresses[AXM_TARGET];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < sides[side]->shape.rank; i++) {
            bits |= sides[side]->shape.extents[i] > 1 ? sides[side]->strides[i] : 0;
        }
    }
    return j->plan->general == NULL && bits % AXM_CUDA_VECTOR == 0;
}

axm_status axm_cuda_for_each_launch(const axm_plan *plan, const void *source, void *target,
                                    int64_t most_elements, axm_cuda_launcher launcher,
                                    void *context) {
    const axm_problem *problem = &plan->problem;
    launch_cutter j = {.plan = plan,
                       .addresses = {(int64_t)((uintptr_t)source + problem->source.offset),
                                     (int64_t)((uintptr_t)target + problem->target.offset)},
                       .most_elements = most_elements,
                       .launcher = launcher,
                       .context = context};
    axm_cuda_conversion *conversion = &j.launch.conversion;
    conversion->steps = problem->conversion;
    conversion->source_size = (int)axm_dtype_size(problem->source.dtype);
    conversion->target_size = (int)axm_dtype_size(problem->target.dtype);
    if (conversion->target_size < AXM_CUDA_VECTOR || moves_as_vectors(&j)) {
        return launch_part(&j, 0, conversion->target_size);
    }
    /* The kernels that take any alignment hold 8 bytes at most, so these go in two halves. */
    const int half = AXM_CUDA_VECTOR / 2;
    conversion->source_size = conversion->target_size = half;
    AXM_TRY(launch_part(&j, 0, half));
    j.addresses[AXM_SOURCE] += half;
    j.addresses[AXM_TARGET] += half;
    return launch_part(&j, half, half);
}

static axm_status check_abilities(const axm_plan *plan, axm_error *error) {
    const axm_problem *problem = &plan->problem;
    const axm_dtype dtype =
        axm_dtype_is_packed(problem->source.dtype) ? problem->source.dtype : problem->target.dtype;
    if (axm_dtype_is_packed(dtype)) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "CUDA cannot take %s, or any 4-bit type; run this plan on the CPU",
                        axm_dtype_name(dtype));
    }
    if (problem->source.layout.swizzle.bits != 0 || problem->target.layout.swizzle.bits != 0) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "CUDA cannot take the swizzle (\"^\") of the %s; run this plan on the CPU",
                        problem->source.layout.swizzle.bits != 0 ? "source" : "target");
    }
    if (problem->conversion.in_f64) {
        return AXM_FAIL(
            error, AXM_UNSUPPORTED,
            "CUDA cannot take arithmetic in f64, which %s to %s needs; run this plan on the CPU",
            axm_dtype_name(problem->source.dtype), axm_dtype_name(problem->target.dtype));
    }
    if (plan->general != NULL && find_along(plan->general, find_along(plan->general, 0) + 1) >= 0) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "CUDA cannot take lists along several axes (%s) between layouts whose "
                        "blocks do not nest; run this plan on the CPU",
                        problem->along);
    }
    return AXM_OK;
}

axm_status axm_cuda_check(const axm_plan *plan, const void *source, size_t source_size,
                          const void *target, size_t target_size, axm_error *error) {
    if (plan->release != AXM_RELEASE) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "the plan was made by axismap %d.%d.%d, but its CUDA library is "
                        "release " AXM_VERSION_STRING "; link both from one release",
                        plan->release / 1000000, plan->release / 1000 % 1000, plan->release % 1000);
    }
    AXM_TRY(check_abilities(plan, error));
    return axm_plan_check_buffers(plan, source, source_size, target, target_size, error);
}
