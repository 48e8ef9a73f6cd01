/*
 * Index translation inside kernels. An indexer is a layout bound to extents.
 *
 * This header stands alone: it links with nothing, allocates nothing, and compiles as C, C++, CUDA
 * device code and freestanding C. An indexer is a plain value without pointers, so it can be copied
 * to a device or passed to a kernel. Make one with axm_layout_indexer(), axm_indexer_init() or
 * axm_indexer_init_strided(). For inner loops take a view of it (view.h), and for a GPU its compact
 * form (indexer32.h). Names that start with axm_private_ serve these headers, and may change.
 *
 * Offsets count elements, and include any swizzle. After its indexers, a call takes the number of
 * axes, which must be their `axis_count`: write it as a constant, and its loops unroll. Nothing is
 * checked on the way, so coordinates must be within `extents`, and offsets below `size`.
 */
#ifndef AXISMAP_INDEXER_H
#define AXISMAP_INDEXER_H

#include <stdbool.h>
#include <stdint.h>

#define AXM_MAX_AXES 26
#define AXM_MAX_FACTORS 32

#if defined(__CUDACC__)
#define AXM_INLINE static inline __host__ __device__
#else
#define AXM_INLINE static inline
#endif

/* Division by a number that is known ahead, as a multiplication (Granlund and Montgomery, 1994). */
typedef struct axm_divisor {
    uint64_t multiplier;
    int shift;
} axm_divisor;

/* One digit of an axis's position: (position / weight) % extent. It adds digit * stride. */
typedef struct axm_indexer_factor {
    int axis;
    int64_t extent;
    int64_t weight;
    int64_t stride;
    axm_divisor by_extent;
} axm_indexer_factor;

/* The notation's "^bits,base,shift", which is CuTe's Swizzle<B, M, S>. All zeros mean none. */
typedef struct axm_swizzle {
    int bits;
    int base;
    int shift;
} axm_swizzle;

/* A swizzle is its own inverse, so this also undoes it. */
AXM_INLINE int64_t axm_private_swizzle(axm_swizzle swizzle, int64_t offset) {
    return offset ^ (offset >> swizzle.shift & (((int64_t)1 << swizzle.bits) - 1) << swizzle.base);
}

typedef struct axm_indexer {
    int axis_count;
    int factor_count;
    int64_t size; /* stored elements, padding included */
    int64_t extents[AXM_MAX_AXES];
    uint32_t reversed_bits; /* on these axes, position = extent - 1 - coordinate */
    bool is_permutation;    /* each factor is a whole axis, forwards, and there are no gaps */

    /* Unless this is set, offset = origin + the sum of coordinate * stride. */
    bool blocked;
    int64_t origin;
    int64_t strides[AXM_MAX_AXES];

    /* In any indexer, offset = `first` + the sum over the factors, and then the swizzle. */
    int64_t first;
    axm_swizzle swizzle;
    axm_indexer_factor factors[AXM_MAX_FACTORS]; /* outermost first */
} axm_indexer;

/* `length` coordinates in a row along one axis, whose offsets are `stride` apart. */
typedef struct axm_run {
    int64_t length;
    int64_t stride;
} axm_run;

/* Walks the stored elements in order. Its steps divide only under a swizzle. */
typedef struct axm_cursor {
    int64_t offset;
    int64_t coordinates[AXM_MAX_AXES]; /* on padding, at least one is outside its extent */
    int64_t digits[AXM_MAX_FACTORS];
} axm_cursor;

/* `divisor` is at least 1. */
AXM_INLINE axm_divisor axm_divisor_make(int64_t divisor) {
    const uint64_t d = (uint64_t)divisor;
    axm_divisor result = {0, 0};
    while (((uint64_t)1 << result.shift) < d) {
        result.shift++;
    }
    /* ceil(2^(63 + shift) / d), by long division, since C has no wider integer. */
    uint64_t remainder = ((uint64_t)1 << result.shift) - d;
    result.multiplier = 1;
    for (int bit = 0; bit < 63; bit++) {
        const bool fits = 2 * remainder >= d;
        result.multiplier = 2 * result.multiplier + (fits ? 1 : 0);
        remainder = 2 * remainder - (fits ? d : 0);
    }
    result.multiplier += remainder != 0 ? 1 : 0;
    return result;
}

/* Exact for every dividend from 0 to INT64_MAX. */
AXM_INLINE int64_t axm_divide(int64_t dividend, axm_divisor divisor) {
    const uint64_t a = 2 * (uint64_t)dividend;
    const uint64_t b = divisor.multiplier;
#if defined(__CUDA_ARCH__)
    const uint64_t high = __umul64hi(a, b);
#elif defined(__SIZEOF_INT128__)
    const uint64_t high = (uint64_t)(__extension__((unsigned __int128)a * b >> 64));
#else
    const uint64_t half = 0xFFFFFFFF;
    const uint64_t middle = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
    const uint64_t carry = ((middle & half) + (a & half) * (b >> 32)) >> 32;
    const uint64_t high = (a >> 32) * (b >> 32) + (middle >> 32) + carry;
#endif
    return (int64_t)(high >> divisor.shift);
}

/* The digit of an axis that has this weight and more than one value, or NULL. */
AXM_INLINE const axm_indexer_factor *axm_private_factor_at(const axm_indexer *indexer, int axis,
                                                           int64_t weight) {
    for (int i = 0; i < indexer->factor_count; i++) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        if (factor->axis == axis && factor->weight == weight && factor->extent > 1) {
            return factor;
        }
    }
    return 0;
}

/* The positions that an axis's lowest digit counts, with the digits that continue it in memory. */
AXM_INLINE axm_run axm_private_period(const axm_indexer *indexer, int axis) {
    const axm_indexer_factor *factor = axm_private_factor_at(indexer, axis, 1);
    axm_run period = {1, factor ? factor->stride : 0};
    while (factor && factor->stride % period.length == 0 &&
           factor->stride / period.length == period.stride) {
        period.length *= factor->extent;
        factor = axm_private_factor_at(indexer, axis, period.length);
    }
    return period;
}

/* Whether a pitch, or a stride, leaves stored elements that no digits reach. */
AXM_INLINE bool axm_private_has_gaps(const axm_indexer *indexer) {
    int64_t reached = 1;
    for (int i = 0; indexer->size > 0 && i < indexer->factor_count; i++) {
        reached *= indexer->factors[i].extent;
    }
    return reached < indexer->size;
}

/* Clears `blocked` and sets the strides, if no axis is longer than its period. */
AXM_INLINE void axm_private_find_strides(axm_indexer *indexer) {
    const bool has_blocks = indexer->factor_count > indexer->axis_count;
    for (int axis = 0; has_blocks && axis < indexer->axis_count; axis++) {
        if (indexer->size == 0 ||
            axm_private_period(indexer, axis).length < indexer->extents[axis]) {
            return;
        }
    }
    indexer->is_permutation =
        !has_blocks && indexer->reversed_bits == 0 && !axm_private_has_gaps(indexer);
    indexer->blocked = false;
    indexer->origin = 0;
    for (int i = 0; i < indexer->factor_count; i++) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        const bool reversed = (indexer->reversed_bits >> factor->axis & 1) != 0;
        if (factor->weight == 1) {
            indexer->strides[factor->axis] = reversed ? -factor->stride : factor->stride;
            const int64_t last = indexer->size > 0 ? indexer->extents[factor->axis] - 1 : 0;
            indexer->origin += reversed ? last * factor->stride : 0;
        }
    }
}

/* What axm_indexer_init() needs of one token of the notation. */
typedef struct axm_indexer_token {
    int axis;      /* its place among the coordinates */
    int64_t block; /* the size of a block, or 0 for the axis's letter */
    bool reversed;
} axm_indexer_token;

/*
 * Makes an indexer without the library, from the tokens of a layout, outermost first and without
 * its parentheses and ones. Each axis has one letter, and the stored size must fit in 63 bits.
 * NCHW8c is {{0}, {1}, {2}, {3}, {1, 8}}.
 */
AXM_INLINE void axm_indexer_init(axm_indexer *indexer, int axis_count, const int64_t *extents,
                                 int token_count, const axm_indexer_token *tokens) {
    int64_t block_products[AXM_MAX_AXES] = {0};
    indexer->axis_count = axis_count;
    indexer->factor_count = token_count;
    indexer->size = 1;
    indexer->reversed_bits = 0;
    indexer->blocked = true;
    indexer->is_permutation = false;
    indexer->origin = indexer->first = 0;
    indexer->swizzle.bits = indexer->swizzle.base = indexer->swizzle.shift = 0;
    for (int axis = 0; axis < axis_count; axis++) {
        indexer->extents[axis] = extents[axis];
        indexer->strides[axis] = 0;
        block_products[axis] = 1;
    }
    for (int i = token_count - 1; i >= 0; i--) {
        indexer->factors[i].weight = block_products[tokens[i].axis];
        block_products[tokens[i].axis] *= tokens[i].block != 0 ? tokens[i].block : 1;
    }
    for (int i = token_count - 1; i >= 0; i--) {
        axm_indexer_factor *factor = &indexer->factors[i];
        const int axis = tokens[i].axis;
        factor->axis = axis;
        factor->extent = tokens[i].block;
        factor->stride = indexer->size;
        if (tokens[i].block == 0) {
            factor->weight = block_products[axis];
            factor->extent = extents[axis] == 0 ? 0 : (extents[axis] - 1) / factor->weight + 1;
        }
        indexer->reversed_bits |= tokens[i].reversed ? (uint32_t)1 << axis : 0;
        factor->by_extent = axm_divisor_make(factor->extent > 0 ? factor->extent : 1);
        indexer->size *= factor->extent;
    }
    axm_private_find_strides(indexer);
}

/*
 * Makes an indexer from any strides, counted in elements, as for a pitch, a halo or a crop.
 * `origin` is the offset of the element whose coordinates are all 0. No offset may be negative, or
 * 2^63-1. `size` is one past the greatest, and what lies between the elements counts as gaps.
 *
 * To find coordinates, or to walk with a cursor, the strides must nest: each must exceed the
 * distance that all smaller ones span. An axis with a stride of 0 is then always at coordinate 0.
 */
AXM_INLINE void axm_indexer_init_strided(axm_indexer *indexer, int axis_count,
                                         const int64_t *extents, const int64_t *strides,
                                         int64_t origin) {
    bool is_empty = false;
    indexer->axis_count = indexer->factor_count = axis_count;
    indexer->size = origin + 1;
    indexer->reversed_bits = 0;
    indexer->blocked = indexer->is_permutation = false;
    indexer->origin = indexer->first = origin;
    indexer->swizzle.bits = indexer->swizzle.base = indexer->swizzle.shift = 0;
    for (int axis = 0; axis < axis_count; axis++) {
        const int64_t stride = indexer->strides[axis] = strides[axis];
        const int64_t extent = indexer->extents[axis] = extents[axis];
        axm_indexer_factor factor = {axis, 1, 1, 1, {0, 0}};
        if (extent > 1 && stride != 0) {
            factor.extent = extent;
            factor.stride = stride < 0 ? -stride : stride;
            indexer->reversed_bits |= stride < 0 ? (uint32_t)1 << axis : 0;
            *(stride < 0 ? &indexer->first : &indexer->size) += (extent - 1) * stride;
        }
        factor.by_extent = axm_divisor_make(factor.extent);
        int place = axis;
        for (; place > 0 && indexer->factors[place - 1].stride < factor.stride; place--) {
            indexer->factors[place] = indexer->factors[place - 1];
        }
        indexer->factors[place] = factor;
        is_empty = is_empty || extent == 0;
    }
    indexer->size = is_empty ? 0 : indexer->size;
}

/* Turns a coordinate into its position along the stored axis, and a position into a coordinate. */
AXM_INLINE int64_t axm_indexer_mirror(const axm_indexer *indexer, int axis, int64_t value) {
    return (indexer->reversed_bits >> axis & 1) != 0 ? indexer->extents[axis] - 1 - value : value;
}

/* Whether `coordinates` name an element, and not padding. */
AXM_INLINE bool axm_indexer_contains(const axm_indexer *indexer, int axis_count,
                                     const int64_t *coordinates) {
    bool inside = true;
    for (int axis = 0; axis < axis_count; axis++) {
        inside = inside && (uint64_t)coordinates[axis] < (uint64_t)indexer->extents[axis];
    }
    return inside;
}

/* The length of the aligned runs within an axis's period that a swizzle keeps in line. */
AXM_INLINE int64_t axm_private_unswizzled_length(const axm_indexer *indexer, int axis,
                                                 axm_run period) {
    const int64_t kept = (int64_t)1 << indexer->swizzle.base;
    bool aligned = period.stride == 1 &&
                   (period.length % kept == 0 || period.length >= indexer->extents[axis]);
    for (int i = 0; i < indexer->factor_count; i++) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        const bool in_period = factor->axis == axis && factor->weight < period.length;
        aligned = aligned && (in_period || factor->extent == 1 || factor->stride % kept == 0);
    }
    return aligned ? kept : 1;
}

/*
 * The longest run that starts at `coordinate`, whatever the other coordinates are. It ends with a
 * block, with the axis, or where a swizzle may break it.
 */
AXM_INLINE axm_run axm_indexer_run(const axm_indexer *indexer, int axis, int64_t coordinate) {
    axm_run run = {indexer->extents[axis] - coordinate, 0};
    if (!indexer->blocked) {
        run.stride = indexer->strides[axis];
        return run;
    }
    axm_run period = axm_private_period(indexer, axis);
    if (indexer->swizzle.bits != 0) {
        period.length = axm_private_unswizzled_length(indexer, axis, period);
    }
    const bool reversed = (indexer->reversed_bits >> axis & 1) != 0;
    const int64_t place = axm_indexer_mirror(indexer, axis, coordinate) % period.length;
    const int64_t left = reversed ? place + 1 : period.length - place;
    run.length = left < run.length ? left : run.length;
    run.stride = reversed ? -period.stride : period.stride;
    return run;
}

/* One axis's share of an offset, before any swizzle. */
AXM_INLINE int64_t axm_private_axis_offset(const axm_indexer *indexer, int axis,
                                           int64_t coordinate) {
    int64_t rest = axm_indexer_mirror(indexer, axis, coordinate);
    if (!indexer->blocked) {
        const int64_t stride = indexer->strides[axis];
        return rest * (stride < 0 ? -stride : stride) + (axis == 0 ? indexer->first : 0);
    }
    int64_t offset = 0;
    int64_t weight = 1;
    bool passed_one = false;
    for (int i = indexer->factor_count - 1; i >= 0; i--) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        if (factor->axis != axis || factor->extent <= 1 || factor->weight < weight) {
            continue;
        }
        /* Digits may stand in any order. One that comes too early waits for another round. */
        if (factor->weight > weight) {
            passed_one = true;
            continue;
        }
        const int64_t above = axm_divide(rest, factor->by_extent);
        offset += (rest - above * factor->extent) * factor->stride;
        weight *= factor->extent;
        rest = above;
        i = passed_one ? indexer->factor_count : i;
        passed_one = false;
    }
    return offset;
}

/*
 * One axis's share of an offset. The shares add up, so a kernel can hoist those of outer loops. A
 * swizzled offset is no such sum: there the shares are scattered far below 0, so that neither
 * their sum nor the difference of two can pass for an offset or a stride.
 */
AXM_INLINE int64_t axm_indexer_axis_offset(const axm_indexer *indexer, int axis,
                                           int64_t coordinate) {
    return indexer->blocked && indexer->swizzle.bits != 0
               ? -1 - (int64_t)(((uint64_t)coordinate + 1) * 0x9E3779B97F4A7C15 >> 7)
               : axm_private_axis_offset(indexer, axis, coordinate);
}

/*
 * The digits of the last element at or before `offset`, in an indexer with gaps. Returns how far
 * `offset` lies past that element, which is negative before the first.
 */
AXM_INLINE int64_t axm_private_digits_before(const axm_indexer *indexer, int64_t offset,
                                             int64_t *digits) {
    offset -= indexer->first;
    for (int i = 0; i < indexer->factor_count; i++) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        const int64_t digit = offset > 0 ? offset / factor->stride : 0;
        digits[i] = digit < factor->extent ? digit : factor->extent - 1;
        offset -= digits[i] * factor->stride;
    }
    return offset;
}

/* Coordinates to offset. */
AXM_INLINE int64_t axm_indexer_offset(const axm_indexer *indexer, int axis_count,
                                      const int64_t *coordinates) {
    int64_t offset = 0;
    if (indexer->blocked) {
        for (int axis = 0; axis < axis_count; axis++) {
            offset += axm_private_axis_offset(indexer, axis, coordinates[axis]);
        }
        return axm_private_swizzle(indexer->swizzle, offset);
    }
    for (int axis = 0; axis < axis_count; axis++) {
        offset += coordinates[axis] * indexer->strides[axis];
    }
    return indexer->origin + offset;
}

/* Offset to coordinates. Returns false for padding, where a coordinate is outside its extent. */
AXM_INLINE bool axm_indexer_coordinates(const axm_indexer *indexer, int axis_count, int64_t offset,
                                        int64_t *coordinates) {
    if (indexer->is_permutation && axis_count > 0) {
        for (int i = axis_count - 1; i > 0; i--) {
            const axm_indexer_factor *factor = &indexer->factors[i];
            const int64_t above = axm_divide(offset, factor->by_extent);
            coordinates[factor->axis] = offset - above * factor->extent;
            offset = above;
        }
        coordinates[indexer->factors[0].axis] = offset;
        return true;
    }
    for (int axis = 0; axis < axis_count; axis++) {
        coordinates[axis] = 0;
    }
    offset = axm_private_swizzle(indexer->swizzle, offset);
    if (axm_private_has_gaps(indexer)) {
        int64_t digits[AXM_MAX_FACTORS];
        if (axm_private_digits_before(indexer, offset, digits) != 0) {
            for (int axis = 0; axis < axis_count; axis++) {
                coordinates[axis] = indexer->extents[axis];
            }
            return false;
        }
        offset = 0;
        for (int i = 0; i < indexer->factor_count; i++) {
            offset = offset * indexer->factors[i].extent + digits[i];
        }
    }
    for (int i = indexer->factor_count - 1; i >= 0; i--) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        const int64_t above = axm_divide(offset, factor->by_extent);
        coordinates[factor->axis] += (offset - above * factor->extent) * factor->weight;
        offset = above;
    }
    for (int axis = 0; axis < axis_count; axis++) {
        coordinates[axis] = axm_indexer_mirror(indexer, axis, coordinates[axis]);
    }
    return axm_indexer_contains(indexer, axis_count, coordinates);
}

/*
 * An offset in `from` to the same element's offset in `to`, or -1 for padding. Both must have the
 * same extents, and list their coordinates in the same order.
 */
AXM_INLINE int64_t axm_indexer_translate(const axm_indexer *from, const axm_indexer *to,
                                         int axis_count, int64_t offset) {
    int64_t coordinates[AXM_MAX_AXES] = {0};
    if (!axm_indexer_coordinates(from, axis_count, offset, coordinates)) {
        return -1;
    }
    return axm_indexer_offset(to, axis_count, coordinates);
}

/* Counts the digits up by one, without regard to a swizzle. */
AXM_INLINE void axm_private_cursor_count(axm_cursor *cursor, const axm_indexer *indexer) {
    for (int i = indexer->factor_count - 1; i >= 0; i--) {
        const axm_indexer_factor *factor = &indexer->factors[i];
        const bool reversed = (indexer->reversed_bits >> factor->axis & 1) != 0;
        const int64_t step = reversed ? -factor->weight : factor->weight;
        if (++cursor->digits[i] < factor->extent) {
            cursor->coordinates[factor->axis] += step;
            cursor->offset += factor->stride;
            return;
        }
        cursor->digits[i] = 0;
        cursor->coordinates[factor->axis] -= step * (factor->extent - 1);
        cursor->offset -= factor->stride * (factor->extent - 1);
    }
    cursor->offset = indexer->size;
}

/* axm_cursor_at(), without regard to a swizzle. */
AXM_INLINE axm_cursor axm_private_cursor_at(const axm_indexer *indexer, int64_t offset) {
    axm_cursor cursor = {offset, {0}, {0}};
    int64_t into_gap = 0;
    if (axm_private_has_gaps(indexer)) {
        into_gap = axm_private_digits_before(indexer, offset, cursor.digits);
    } else {
        for (int i = indexer->factor_count - 1; i >= 0; i--) {
            const int64_t above = axm_divide(offset, indexer->factors[i].by_extent);
            cursor.digits[i] = offset - above * indexer->factors[i].extent;
            offset = above;
        }
    }
    for (int i = 0; i < indexer->factor_count; i++) {
        cursor.coordinates[indexer->factors[i].axis] +=
            cursor.digits[i] * indexer->factors[i].weight;
    }
    for (int axis = 0; axis < indexer->axis_count; axis++) {
        cursor.coordinates[axis] = axm_indexer_mirror(indexer, axis, cursor.coordinates[axis]);
    }
    cursor.offset -= into_gap;
    if (into_gap > 0) {
        axm_private_cursor_count(&cursor, indexer);
    }
    return cursor;
}

/*
 * A cursor at `offset`, or just past the gap that holds it. To visit everything:
 *
 *     for (axm_cursor at = axm_cursor_at(&x, 0); at.offset < x.size; axm_cursor_next(&at, &x))
 */
AXM_INLINE axm_cursor axm_cursor_at(const axm_indexer *indexer, int64_t offset) {
    for (;; offset++) {
        const int64_t unswizzled = axm_private_swizzle(indexer->swizzle, offset);
        axm_cursor cursor = axm_private_cursor_at(indexer, unswizzled);
        if (indexer->swizzle.bits == 0) {
            return cursor;
        }
        if (cursor.offset == unswizzled || offset >= indexer->size) {
            cursor.offset = offset;
            return cursor;
        }
    }
}

/*
 * Steps to the next stored element, which may be a block's padding: see axm_indexer_contains(). It
 * passes over the gaps of a pitch.
 */
AXM_INLINE void axm_cursor_next(axm_cursor *cursor, const axm_indexer *indexer) {
    if (indexer->swizzle.bits != 0) {
        *cursor = axm_cursor_at(indexer, cursor->offset + 1);
    } else {
        axm_private_cursor_count(cursor, indexer);
    }
}

#endif
