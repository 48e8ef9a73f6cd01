#include "move/plan.h"

#include "layout/map.h"
#include "move/find_nests.h"
#include "move/problem.h"
#include "support/arithmetic.h"
#include "support/error.h"

static size_t work_size(const axm_plan_draft *draft) {
    const int unswizzled = AXM_MAX_NESTS > 0 ? draft->unswizzled_count : 0;
    return (size_t)(draft->nest_count + unswizzled) * sizeof(axm_nest) +
           (draft->general ? sizeof(axm_general) : 0);
}

/* Two permutations always make one nest, which needs no search. */
static bool is_plain(const axm_problem *problem) {
    return axm_layout_is_plain(&problem->source.layout) &&
           axm_layout_is_plain(&problem->target.layout);
}

/* A swizzle acts on an element's row-major place, which only then follows from its offset. */
static bool swizzles_offsets(const axm_plan_side *side) {
    int64_t dense = (int64_t)axm_dtype_stride(side->dtype);
    for (int i = side->shape.rank - 1; side->layout.swizzle.bits > 0 && i >= 0; i--) {
        if (side->shape.extents[i] > 1 && side->strides[i] != dense) {
            return false;
        }
        dense *= side->shape.extents[i];
    }
    return true;
}

axm_status axm_plan_draft_finish(axm_plan_draft *draft, axm_error *error) {
    const axm_problem *problem = &draft->problem;
    AXM_TRY(axm_problem_init(&draft->problem, &draft->spec, error));
    draft->nest_count = problem->target_count > 0 ? 1 : 0;
    draft->padded_count = 0;
    draft->unswizzled_count = 0;
    draft->general = !is_plain(problem) && problem->target_count > 0 &&
                     !axm_find_nests(problem, NULL, &draft->nest_count, &draft->padded_count);
    if (draft->general) {
        draft->nest_count = axm_find_background(problem, NULL);
        draft->padded_count = 0;
    } else if (AXM_MAX_NESTS > 0 && axm_has_swizzle(problem) && problem->target_count > 0) {
        if (swizzles_offsets(&problem->source) && swizzles_offsets(&problem->target)) {
            draft->unswizzled_count = draft->nest_count;
        }
        draft->general = true;
        draft->nest_count = axm_find_background(problem, NULL);
    }
    const size_t set_size = AXM_PARAMETER_COUNT * sizeof(float);
    if ((uint64_t)problem->parameter_count > SIZE_MAX / 2 / set_size) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "the conversion has too many numbers for memory");
    }
    draft->arrays_size = work_size(draft) + (size_t)problem->parameter_count * set_size;
    return AXM_OK;
}

/* One of the indexers that axm_general describes. */
static void bind_side(axm_indexer *indexer, const axm_plan_side *side, const axm_extents *extents,
                      const char *axes) {
    axm_map map;
    axm_map_bind(&map, &side->layout, extents, NULL,
                 side->layout.swizzle.bits == 0 ? side->strides : NULL);
    axm_map_coalesce(&map);
    if (map.count == 0) { /* a lone element still needs a factor, and that an axis */
        axes = axes[0] != '\0' ? axes : "A";
        map.digits[map.count++] = (axm_digit){axes[0] - 'A', 0, 1, 1, 0};
        map.extents[axes[0] - 'A'] = 1;
    }
    map.swizzle = (axm_swizzle){0};
    map.size = 1;
    for (int i = 0; i < map.count; i++) {
        map.size *= map.digits[i].extent;
    }
    axm_map_indexer(&map, axes, indexer);
}

static void build_general(axm_general *general, const axm_problem *problem) {
    char axes[AXM_MAX_AXES + 1];
    axm_layout_axes(&problem->target.layout, axes);
    bind_side(&general->source, &problem->source, &problem->extents, axes);
    bind_side(&general->target, &problem->target, &problem->extents, axes);
    memset(general->parameter_strides, 0, sizeof general->parameter_strides);
    for (int axis = 0; axes[axis] != '\0'; axis++) {
        general->parameter_strides[axis] = axm_parameter_stride(problem, axes[axis]);
    }
}

int64_t axm_swizzled_offset(axm_swizzle swizzle, const axm_plan_side *side, int64_t offset) {
    int64_t rest = axm_private_swizzle(swizzle, offset);
    int64_t bytes = 0;
    int last = side->shape.rank - 1;
    int64_t inner = 1; /* of the dimensions that are contiguous with the one at `last` */
    for (int i = last; i > 0; i--) {
        inner *= side->shape.extents[i];
        if (side->strides[i - 1] != side->strides[i] * side->shape.extents[i]) {
            bytes += rest % inner * side->strides[last];
            rest /= inner;
            inner = 1;
            last = i - 1;
        }
    }
    return bytes + rest * side->strides[last];
}

void axm_plan_build(axm_plan *plan, void *arrays, const axm_plan_draft *draft) {
    void *parameters = (char *)arrays + work_size(draft);
    plan->release = AXM_RELEASE;
    plan->problem = draft->problem;
    plan->kind = axm_problem_kind(&plan->problem);
    plan->nest_count = draft->nest_count;
    plan->nests = arrays;
    plan->general = NULL;
    plan->parameters = parameters;
    axm_problem_parameters(&plan->problem, &draft->spec, parameters);
    if (draft->general) {
        axm_general *general = (axm_general *)((axm_nest *)arrays + draft->nest_count);
        build_general(general, &plan->problem);
        plan->general = general;
        axm_find_background(&plan->problem, arrays);
        general->nest_count = 0;
        if (AXM_MAX_NESTS > 0 && draft->unswizzled_count > 0) {
            axm_nest *nests = (axm_nest *)(general + 1);
            int padded_count = 0;
            axm_find_nests(&plan->problem, nests, &general->nest_count, &padded_count);
            general->nests = nests;
        }
    } else if (draft->nest_count > 0 && is_plain(&plan->problem)) {
        axm_find_plain_nest(&plan->problem, arrays);
    } else if (draft->nest_count > 0) {
        int padded_count = 0;
        axm_find_nests(&plan->problem, arrays, &plan->nest_count, &padded_count);
    }
}

static axm_status check_buffer(const char *name, const axm_plan_side *side, const void *buffer,
                               size_t size, axm_error *error) {
    if (buffer == NULL || size < side->buffer_size) {
        return AXM_FAIL(error, AXM_INVALID, "the %s buffer has %zu bytes, but the plan needs %zu",
                        name, buffer != NULL ? size : 0, side->buffer_size);
    }
    return AXM_OK;
}

axm_status axm_plan_check_buffers(const axm_plan *plan, const void *source, size_t source_size,
                                  const void *target, size_t target_size, axm_error *error) {
    const axm_problem *problem = &plan->problem;
    if (problem->target_count == 0) {
        return AXM_OK;
    }
    AXM_TRY(check_buffer("source", &problem->source, source, source_size, error));
    AXM_TRY(check_buffer("target", &problem->target, target, target_size, error));
    const uintptr_t from = (uintptr_t)source + problem->source.offset;
    const uintptr_t to = (uintptr_t)target + problem->target.offset;
    if (from + (uintptr_t)problem->source_span.begin < to + (uintptr_t)problem->target_span.end &&
        to + (uintptr_t)problem->target_span.begin < from + (uintptr_t)problem->source_span.end) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the source and the target overlap; give the target memory of its own");
    }
    return AXM_OK;
}

const axm_plan_side *axm_plan_source(const axm_plan *plan) {
    return &plan->problem.source;
}

const axm_plan_side *axm_plan_target(const axm_plan *plan) {
    return &plan->problem.target;
}

const axm_extents *axm_plan_extents(const axm_plan *plan) {
    return &plan->problem.extents;
}

axm_plan_kind axm_plan_get_kind(const axm_plan *plan) {
    return plan->kind;
}
