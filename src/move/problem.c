/* Checks a spec's layouts, shapes and strides. */
#include "move/problem.h"

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/checks.h"
#include "layout/layout.h"
#include "support/arithmetic.h"
#include "support/sized.h"
#include "support/text.h"

axm_status axm_spec_read(axm_plan_spec *spec, const axm_plan_spec *given, axm_error *error) {
    return AXM_SIZED_READ(axm_plan_spec, along_axes, spec, given, error);
}

static axm_status read_layout(axm_layout *layout, axm_dtype dtype, const char *field,
                              const char *text, const axm_permutation *permutation,
                              axm_error *error) {
    if ((text == NULL) == (permutation == NULL)) {
        return AXM_FAIL(error, AXM_INVALID, "give either %s or %s_permutation", field, field);
    }
    if (text != NULL) {
        return axm_layout_resolve(layout, text, dtype, error);
    }
    const int rank = axm_permutation_rank(permutation);
    const axm_status status = axm_permutation_check(permutation, rank, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "%s_permutation: ", field);
        return status;
    }
    char letters[AXM_MAX_RANK + 1] = "";
    for (int axis = 0; axis < rank; axis++) {
        letters[axm_permutation_get(permutation, axis)] = (char)('A' + axis);
    }
    return axm_layout_parse(layout, letters, error);
}

static axm_status place_side(axm_plan_side *side, axm_span *span, const char *name,
                             const int64_t *strides, size_t offset, axm_error *error) {
    const axm_shape *shape = &side->shape;
    const bool is_packed = axm_dtype_is_packed(side->dtype);
    if (is_packed && strides != NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the %s holds %s, two to a byte, so it takes no strides; write a pitch in "
                        "its layout, as in H(W%%64)",
                        name, axm_dtype_name(side->dtype));
    }
    if (strides != NULL) {
        memcpy(side->strides, strides, (size_t)shape->rank * sizeof *strides);
    } else {
        AXM_TRY(axm_contiguous_strides(is_packed ? AXM_U8 : side->dtype, shape, AXM_ROW_MAJOR,
                                       side->strides, error));
    }
    AXM_TRY(axm_strides_span(shape, side->strides, axm_dtype_stride(side->dtype), span, error));
    if ((uint64_t)-span->begin > offset) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the %s's strides %s reach before its buffer; give the offset of element "
                        "zero",
                        name, axm_list_print(side->strides, shape->rank).text);
    }
    /* The margin lets the planner step past either end of a loop without overflow. */
    const uint64_t limit = sizeof(size_t) < 8 ? PTRDIFF_MAX : (uint64_t)INT64_MAX / 4;
    if (offset > limit || (uint64_t)span->end > limit - offset) {
        return AXM_FAIL(error, AXM_LIMIT, "the %s is past the limit of 2^%d-1 bytes for a plan",
                        name, sizeof(size_t) < 8 ? 31 : 61);
    }
    span->end = is_packed ? axm_divide_up(span->end, 2) : span->end;
    side->offset = offset;
    side->buffer_size = span->end == 0 ? 0 : offset + (size_t)span->end;
    return AXM_OK;
}

axm_status axm_problem_init(axm_problem *problem, const axm_plan_spec *spec, axm_error *error) {
    axm_plan_side *source = &problem->source;
    axm_plan_side *target = &problem->target;
    *problem = (axm_problem){0};
    source->dtype = spec->dtype;
    target->dtype = axm_spec_target_dtype(spec);
    AXM_TRY(axm_any_dtype_check(source->dtype, error));
    AXM_TRY(axm_any_dtype_check(target->dtype, error));

    AXM_TRY(read_layout(&source->layout, source->dtype, "from", spec->from, spec->from_permutation,
                        error));
    AXM_TRY(
        read_layout(&target->layout, target->dtype, "to", spec->to, spec->to_permutation, error));
    AXM_TRY(axm_layout_check_same_axes(&source->layout, &target->layout, error));

    source->shape = spec->shape;
    AXM_TRY(axm_layout_extents(&source->layout, &source->shape, spec->extents, &problem->extents,
                               error));
    AXM_TRY(axm_check_layouts(spec->from, spec->to, &problem->extents, error));
    AXM_TRY(axm_check_reversals(&source->layout, &target->layout, spec->extents, error));
    AXM_TRY(axm_layout_shape(&target->layout, &problem->extents, &target->shape, error));
    AXM_TRY(axm_shape_count(&target->shape, &problem->target_count, error));

    AXM_TRY(place_side(source, &problem->source_span, "source", spec->source_strides,
                       spec->source_offset, error));
    AXM_TRY(place_side(target, &problem->target_span, "target", spec->target_strides,
                       spec->target_offset, error));
    if (spec->target_strides != NULL &&
        axm_strides_overlap(&target->shape, target->strides, axm_dtype_size(target->dtype))) {
        return AXM_FAIL(error, AXM_INVALID, "the target %s overlaps itself, with strides %s",
                        axm_list_print(target->shape.extents, target->shape.rank).text,
                        axm_list_print(target->strides, target->shape.rank).text);
    }
    return axm_problem_init_conversion(problem, spec, error);
}
