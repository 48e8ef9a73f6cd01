#include "layout/digits.h"

#include <string.h>

#include "support/arithmetic.h"

/* Only an empty tensor's strides can overflow, and those never reach memory. */
static int64_t saturating_multiply(int64_t a, int64_t b) {
    int64_t product = 0;
    return axm_checked_multiply(a, b, &product) ? product : INT64_MAX;
}

/* Extends `below` by `digit`, if that is the next one up on its axis and their strides are
 * contiguous. */
static bool merge(axm_digit *below, const axm_digit *digit) {
    int64_t stride = 0;
    int64_t extent = 0;
    if (below->axis != digit->axis || below->step >= digit->step ||
        below->step * below->extent != digit->step ||
        !axm_checked_multiply(below->stride, below->extent, &stride) || stride != digit->stride ||
        !axm_checked_multiply(below->extent, digit->extent, &extent)) {
        return false;
    }
    below->extent = extent;
    return true;
}

/* With strides of the caller's, the digit below may stand anywhere in the list. */
static void merge_contiguous(axm_digits *digits) {
    for (int i = digits->count - 1; i >= 0; i--) {
        axm_digit *digit = &digits->items[i];
        for (int below = 0; digit->step > 1 && below < digits->count; below++) {
            if (merge(&digits->items[below], digit)) {
                memmove(digit, digit + 1, (size_t)(--digits->count - i) * sizeof *digit);
                break;
            }
        }
    }
}

/* Adds the digits of the factors up to `last` that share its dimension. Returns their product. */
static int64_t add_dimension(axm_digits *digits, const axm_layout *layout,
                             const axm_extents *extents, int *last, int64_t stride) {
    const int dimension = layout->factors[*last].dimension;
    int64_t product = 1;
    for (; *last >= 0 && layout->factors[*last].dimension == dimension; --*last) {
        const axm_factor *factor = &layout->factors[*last];
        if (factor->axis == AXM_UNIT_AXIS) {
            continue;
        }
        axm_digit digit = {factor->axis, false, factor->block, axm_factor_step(layout, factor),
                           saturating_multiply(stride, product)};
        if (factor->block == 0) {
            const int64_t extent = extents->values[factor->axis - 'A'];
            digit.extent = digit.step == 1 ? extent : axm_divide_up(extent, digit.step);
            digits->padded = digits->padded || (digit.step > 1 && extent % digit.step != 0);
        }
        if (digit.extent > 1) {
            digits->items[digits->count++] = digit;
            product = saturating_multiply(product, digit.extent);
        }
    }
    return product;
}

static void mark_reversed(axm_digits *digits, char axis) {
    for (int i = 0; i < digits->count; i++) {
        digits->items[i].reversed = digits->items[i].reversed || digits->items[i].axis == axis;
    }
}

void axm_layout_digits(const axm_layout *layout, const axm_extents *extents, const int64_t *strides,
                       axm_digits *digits) {
    digits->count = 0;
    digits->padded = digits->has_gaps = false;
    digits->swizzle = layout->swizzle;
    int64_t row_major = 1;
    for (int last = layout->factor_count - 1; last >= 0;) {
        const int dimension = layout->factors[last].dimension;
        const int64_t pitch = layout->pitches[dimension];
        int64_t size = add_dimension(digits, layout, extents, &last,
                                     strides != NULL ? strides[dimension] : row_major);
        if (pitch != 0 && size % pitch != 0) {
            size = saturating_multiply(axm_divide_up(size, pitch), pitch);
            digits->padded = digits->has_gaps = true;
        }
        row_major = saturating_multiply(row_major, size);
    }
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].reversed) {
            mark_reversed(digits, layout->factors[i].axis);
        }
    }
    merge_contiguous(digits);
}

int64_t axm_digits_offset(const axm_digits *digits, const axm_extents *extents,
                          const axm_extents *at) {
    int64_t offset = 0;
    for (int i = 0; i < digits->count; i++) {
        const axm_digit *digit = &digits->items[i];
        const int64_t coordinate = at->values[digit->axis - 'A'];
        const int64_t position =
            digit->reversed ? extents->values[digit->axis - 'A'] - 1 - coordinate : coordinate;
        offset += position / digit->step % digit->extent * digit->stride;
    }
    return axm_private_swizzle(digits->swizzle, offset);
}

bool axm_digits_equal(const axm_digits *a, const axm_digits *b) {
    bool equal = a->count == b->count && memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle) == 0;
    for (int i = 0; equal && i < a->count; i++) {
        const axm_digit *x = &a->items[i];
        const axm_digit *y = &b->items[i];
        equal = x->axis == y->axis && x->reversed == y->reversed && x->extent == y->extent &&
                x->step == y->step && x->stride == y->stride;
    }
    return equal;
}

void axm_digits_of_axis(const axm_digits *digits, char axis, int64_t limit, axm_digits *selected) {
    selected->count = 0;
    selected->padded = selected->has_gaps = false;
    selected->swizzle = (axm_swizzle){0};
    for (int i = 0; i < digits->count; i++) {
        const axm_digit *digit = &digits->items[i];
        if (digit->axis != axis || digit->step >= limit) {
            continue;
        }
        int place = selected->count++;
        for (; place > 0 && selected->items[place - 1].step > digit->step; place--) {
            selected->items[place] = selected->items[place - 1];
        }
        selected->items[place] = *digit;
    }
    if (selected->count > 0) {
        axm_digit *last = &selected->items[selected->count - 1];
        last->extent = axm_min(last->extent, axm_divide_up(limit, last->step));
        selected->padded = last->step > 1 && limit % last->step != 0;
    }
}
