#include "index/parts.h"

#include "support/arithmetic.h"

axm_status axm_least_size(const axm_layout *layout, const axm_extents *extents, int64_t *size,
                          axm_error *error) {
    axm_shape shape;
    AXM_TRY(axm_layout_partial_shape(layout, extents, &shape, error));
    axm_extents least = {0};
    const uint32_t axis_bits = axm_layout_axis_bits(layout);
    for (int i = 0; i < AXM_MAX_AXES; i++) {
        const char axis = (char)('A' + i);
        const int64_t extent = axm_extents_get(extents, axis);
        if (extent != AXM_UNKNOWN && (axis_bits >> i & 1) == 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "an extent is given for %c, but layout \"%s\" has no such axis", axis,
                            axm_layout_spelling(layout).text);
        }
        AXM_TRY(axm_extents_set(&least, axis, axm_max(extent, 1), error));
    }
    /* The swizzle has been checked against the true extents, and need not fit these. */
    axm_layout unswizzled = *layout;
    unswizzled.swizzle = (axm_swizzle){0};
    AXM_TRY(axm_layout_shape(&unswizzled, &least, &shape, error));
    return axm_shape_count(&shape, size, error);
}

axm_formula axm_axis_extent(axm_arena *arena, const axm_extents *extents, char axis) {
    const int64_t extent = axm_extents_get(extents, axis);
    return extent != AXM_UNKNOWN ? axm_constant(arena, extent) : axm_letter(arena, axis);
}

static bool is_reversed(const axm_layout *layout, char axis) {
    bool reversed = false;
    for (int i = 0; i < layout->factor_count; i++) {
        reversed = reversed || (layout->factors[i].axis == axis && layout->factors[i].reversed);
    }
    return reversed;
}

void axm_layout_parts(axm_arena *arena, const axm_layout *layout, const axm_extents *extents,
                      axm_parts *parts) {
    parts->rank = layout->rank;
    parts->count = 0;
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->axis == AXM_UNIT_AXIS) {
            continue;
        }
        const int64_t step = axm_factor_step(layout, factor);
        parts->items[parts->count++] = (axm_part){
            .axis = factor->axis,
            .reversed = is_reversed(layout, factor->axis),
            .is_top = factor->block == 0,
            .dimension = factor->dimension,
            .step = step,
            .extent =
                factor->block != 0
                    ? axm_constant(arena, factor->block)
                    : axm_block_count(arena, axm_axis_extent(arena, extents, factor->axis), step),
        };
    }
}

void axm_parts_shape(axm_arena *arena, const axm_parts *parts, const int64_t *pitches,
                     axm_formula_list *shape) {
    shape->count = parts->rank;
    for (int dimension = 0, i = 0; dimension < parts->rank; dimension++) {
        axm_formula size = axm_constant(arena, 1);
        for (; i < parts->count && parts->items[i].dimension == dimension; i++) {
            size = axm_product(arena, size, parts->items[i].extent);
        }
        const bool has_pitch = pitches != NULL && pitches[dimension] != 0;
        shape->items[dimension] = has_pitch ? axm_round_up(arena, size, pitches[dimension]) : size;
    }
}

bool axm_part_continues(const axm_part *upper, const axm_part *lower) {
    return upper->axis == lower->axis && !lower->is_top &&
           upper->step == lower->step * lower->extent->number;
}
