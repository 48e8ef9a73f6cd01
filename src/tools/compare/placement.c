#include "tools/compare/placement.h"

#include <string.h>

#include "support/arithmetic.h"

void axm_placement_add(axm_placement *placement, axm_placed_digit digit) {
    int place = placement->count++;
    for (; place > 0 && placement->digits[place - 1].stride > digit.stride; place--) {
        placement->digits[place] = placement->digits[place - 1];
    }
    placement->digits[place] = digit;
}

void axm_placement_init(axm_placement *placement, const axm_layout *layout, const axm_axes *axes,
                        int64_t start) {
    axm_digits all;
    axm_layout_digits(layout, &axes->by_letter, NULL, &all);
    memset(placement, 0, offsetof(axm_placement, digits));
    placement->start = start;
    placement->swizzle = all.swizzle;
    for (int axis = 0; axis < axes->count; axis++) {
        axm_digits used;
        axm_digits_of_axis(&all, axes->letters[axis], axes->extents[axis], &used);
        for (const axm_digit *digit = used.items; digit < used.items + used.count; digit++) {
            axm_placement_add(placement, (axm_placed_digit){axis, digit->reversed, digit->step,
                                                            digit->extent, digit->stride});
        }
    }
}

size_t axm_placement_size(const axm_placement *placement) {
    return offsetof(axm_placement, digits) + (size_t)placement->count * sizeof(axm_placed_digit);
}

int64_t axm_placement_offset(const axm_placement *placement, const axm_axes *axes,
                             int64_t position) {
    int64_t offset = 0;
    for (int i = 0; i < placement->count; i++) {
        const axm_placed_digit *digit = &placement->digits[i];
        const int64_t coordinate = axm_coordinate(axes, digit->axis, position);
        const int64_t along =
            digit->reversed ? axes->extents[digit->axis] - 1 - coordinate : coordinate;
        offset += along / digit->step % digit->extent * digit->stride;
    }
    return placement->start + axm_private_swizzle(placement->swizzle, offset);
}

int64_t axm_placement_position(const axm_placement *placement, const axm_axes *axes,
                               int64_t offset) {
    if (offset < placement->start) {
        return -1;
    }
    int64_t rest = axm_private_swizzle(placement->swizzle, offset - placement->start);
    int64_t along[AXM_MAX_AXES] = {0};
    bool reversed[AXM_MAX_AXES] = {false};
    for (int i = placement->count - 1; i >= 0; i--) {
        const axm_placed_digit *digit = &placement->digits[i];
        if (rest / digit->stride >= digit->extent) {
            return -1;
        }
        along[digit->axis] += rest / digit->stride * digit->step;
        reversed[digit->axis] = digit->reversed;
        rest %= digit->stride;
    }
    int64_t position = 0;
    for (int axis = 0; axis < axes->count; axis++) {
        const int64_t left = axes->extents[axis] - 1 - along[axis];
        if (left < 0) {
            return -1;
        }
        position += (reversed[axis] ? left : along[axis]) * axes->strides[axis];
    }
    return rest == 0 ? position : -1;
}

/* From the largest stride down, each digit goes as far as its axis has room for. */
int64_t axm_placement_last(const axm_placement *placement, const axm_axes *axes) {
    int64_t along[AXM_MAX_AXES] = {0};
    int64_t last = placement->start;
    for (int i = placement->count - 1; i >= 0; i--) {
        const axm_placed_digit *digit = &placement->digits[i];
        const int64_t room = axes->extents[digit->axis] - 1 - along[digit->axis];
        const int64_t value = axm_min(digit->extent - 1, room / digit->step);
        along[digit->axis] += value * digit->step;
        last += value * digit->stride;
    }
    return last;
}
