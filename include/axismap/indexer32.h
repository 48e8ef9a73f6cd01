/*
 * An indexer in 256 bytes and 32-bit arithmetic, to pass to a GPU kernel by value. Make it on the
 * host, from any indexer that fits. Its calls keep their arrays in
 * registers when `axis_count` is a constant.
 *
 * Like indexer.h, this header links with nothing, and its calls check nothing.
 */
#ifndef AXISMAP_INDEXER32_H
#define AXISMAP_INDEXER32_H

#include <axismap/indexer.h>

#define AXM_INDEXER32_MAX_AXES 6
#define AXM_INDEXER32_MAX_DIGITS 8

/* Private: one digit of an axis. Each of its two divisors is a multiplier and a shift. */
typedef struct axm_private_digit32 {
    uint32_t step;
    uint32_t stride;
    uint32_t jump; /* what a step adds to the offset beyond the digits below it, modulo 2^32 */
    uint32_t step_multiplier;
    uint32_t stride_multiplier;
    uint8_t step_shift;
    uint8_t stride_shift;
    uint8_t axis;
} axm_private_digit32;

/* Read `size` and `extents`, and leave the rest to the calls. */
typedef struct axm_indexer32 {
    int32_t size;
    int32_t extents[AXM_INDEXER32_MAX_AXES];
    uint32_t first;                           /* the least offset of an element */
    uint32_t strides[AXM_INDEXER32_MAX_AXES]; /* of each axis's lowest digit */
    uint32_t swizzle_mask;
    uint8_t swizzle_shift;
    uint8_t reversed_bits;
    uint8_t digit_count;
    bool blocked;
    axm_private_digit32 digits[AXM_INDEXER32_MAX_DIGITS]; /* by falling stride */
} axm_indexer32;

/* Exact for dividends below 2^31. */
AXM_INLINE uint32_t axm_private_divide32(uint32_t dividend, uint32_t multiplier, int shift) {
    return (uint32_t)((uint64_t)(2 * dividend) * multiplier >> 32) >> shift;
}

AXM_INLINE uint32_t axm_private_divisor32(int64_t divisor, uint8_t *shift) {
    *shift = (uint8_t)axm_divisor_make(divisor).shift;
    return (uint32_t)((((uint64_t)1 << (31 + *shift)) - 1) / (uint64_t)divisor + 1);
}

/* Adds the digit that starts at the position `step`, unless there is no room. */
AXM_INLINE bool axm_private_add_digit32(axm_indexer32 *compact, int axis, int64_t step,
                                        int64_t stride, int64_t jump) {
    if (compact->digit_count == AXM_INDEXER32_MAX_DIGITS) {
        return false;
    }
    axm_private_digit32 digit = {(uint32_t)step, (uint32_t)stride, (uint32_t)jump, 0, 0, 0, 0,
                                 (uint8_t)axis};
    digit.step_multiplier = axm_private_divisor32(step, &digit.step_shift);
    digit.stride_multiplier = axm_private_divisor32(stride, &digit.stride_shift);
    int place = compact->digit_count++;
    for (; place > 0 && compact->digits[place - 1].stride < digit.stride; place--) {
        compact->digits[place] = compact->digits[place - 1];
    }
    compact->digits[place] = digit;
    compact->blocked = compact->blocked || step > 1;
    return true;
}

/*
 * False, with `compact` unspecified, if the size or an extent is above
 * INT32_MAX, or if there are more than 6 axes or 8 digits. Blocks that are contiguous, as in
 * "(C8c)", make one digit, and an axis of extent 1 has none.
 */
AXM_INLINE bool axm_indexer32_init(axm_indexer32 *compact, const axm_indexer *indexer) {
    const axm_swizzle *swizzle = &indexer->swizzle;
    const axm_indexer32 empty = {0, {0}, 0, {0}, 0, 0, 0, 0, false, {{0, 0, 0, 0, 0, 0, 0, 0}}};
    bool fits = indexer->size <= INT32_MAX && indexer->axis_count <= AXM_INDEXER32_MAX_AXES;
    *compact = empty;
    compact->size = (int32_t)indexer->size;
    compact->first = (uint32_t)indexer->first;
    compact->reversed_bits = (uint8_t)indexer->reversed_bits;
    if (swizzle->shift < 31) {
        compact->swizzle_mask = (uint32_t)((((uint64_t)1 << swizzle->bits) - 1) << swizzle->base);
        compact->swizzle_shift = (uint8_t)swizzle->shift;
    }
    for (int axis = 0; fits && axis < indexer->axis_count; axis++) {
        fits = indexer->extents[axis] <= INT32_MAX;
        compact->extents[axis] = (int32_t)indexer->extents[axis];
        int64_t step = 1;
        int64_t reach = 0; /* the stride that would continue the digits below */
        while (fits && indexer->size > 0 && step < indexer->extents[axis]) {
            const axm_indexer_factor *factor = axm_private_factor_at(indexer, axis, step);
            if (!factor) {
                break;
            }
            if (step == 1) {
                compact->strides[axis] = (uint32_t)factor->stride;
            }
            if (factor->stride != reach) {
                fits = axm_private_add_digit32(compact, axis, step, factor->stride,
                                               step > 1 ? factor->stride - reach : 0);
            }
            reach = factor->stride * factor->extent;
            step *= factor->extent;
        }
    }
    return fits;
}

/* Turns a coordinate into its position along the stored axis, and a position into a coordinate. */
AXM_INLINE uint32_t axm_private_mirror32(const axm_indexer32 *indexer, int axis, uint32_t value) {
    const bool reversed = (indexer->reversed_bits >> axis & 1) != 0;
    return reversed ? (uint32_t)indexer->extents[axis] - 1 - value : value;
}

AXM_INLINE uint32_t axm_private_swizzle32(const axm_indexer32 *indexer, uint32_t offset) {
    return offset ^ (offset >> indexer->swizzle_shift & indexer->swizzle_mask);
}

/* Coordinates to offset. */
AXM_INLINE int32_t axm_indexer32_offset(const axm_indexer32 *indexer, int axis_count,
                                        const int32_t *coordinates) {
    uint32_t positions[AXM_INDEXER32_MAX_AXES] = {0};
    uint32_t offset = indexer->first;
    for (int axis = 0; axis < axis_count; axis++) {
        positions[axis] = axm_private_mirror32(indexer, axis, (uint32_t)coordinates[axis]);
        offset += positions[axis] * indexer->strides[axis];
    }
    for (int i = 0; indexer->blocked && i < indexer->digit_count; i++) {
        const axm_private_digit32 *digit = &indexer->digits[i];
        /* A GPU cannot index its registers, so this selects. */
        uint32_t position = 0;
        for (int axis = 0; axis < axis_count; axis++) {
            position |= axis == digit->axis ? positions[axis] : 0;
        }
        offset +=
            axm_private_divide32(position, digit->step_multiplier, digit->step_shift) * digit->jump;
    }
    return (int32_t)axm_private_swizzle32(indexer, offset);
}

/* An offset below `size` to coordinates. False for padding and gaps, which have none. */
AXM_INLINE bool axm_indexer32_coordinates(const axm_indexer32 *indexer, int axis_count,
                                          int32_t offset, int32_t *coordinates) {
    uint32_t positions[AXM_INDEXER32_MAX_AXES] = {0};
    uint32_t rest = axm_private_swizzle32(indexer, (uint32_t)offset);
    bool inside = rest >= indexer->first;
    rest -= indexer->first;
    for (int i = 0; i < indexer->digit_count; i++) {
        const axm_private_digit32 *digit = &indexer->digits[i];
        const uint32_t value =
            axm_private_divide32(rest, digit->stride_multiplier, digit->stride_shift);
        rest -= value * digit->stride;
        for (int axis = 0; axis < axis_count; axis++) {
            positions[axis] += axis == digit->axis ? value * digit->step : 0;
        }
    }
    for (int axis = 0; axis < axis_count; axis++) {
        inside = inside && positions[axis] < (uint32_t)indexer->extents[axis];
        coordinates[axis] = (int32_t)axm_private_mirror32(indexer, axis, positions[axis]);
    }
    /* In a gap, a block's digit can overflow into another element's position. */
    return inside && rest == 0 &&
           (!indexer->blocked || axm_indexer32_offset(indexer, axis_count, coordinates) == offset);
}

#endif
