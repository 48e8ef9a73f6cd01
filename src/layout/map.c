#include "layout/map.h"

#include <string.h>

/* Only an empty tensor's strides can overflow, and those never reach memory. */
static int64_t times(const axm_map *map, int64_t a, int64_t b) {
    int64_t product = 0;
    return axm_extent_multiply(map->symbols, a, b, &product) ? product : INT64_MAX;
}

static void start(axm_map *map, axm_symbols *symbols, int rank) {
    memset(map, 0, offsetof(axm_map, digits));
    map->symbols = symbols;
    map->size = 1;
    map->rank = rank;
}

void axm_map_bind(axm_map *map, const axm_layout *layout, const axm_extents *extents,
                  axm_symbols *symbols, const int64_t *strides) {
    start(map, symbols, layout->rank);
    map->swizzle = layout->swizzle;
    bool is_empty = false;
    for (const axm_factor *f = layout->factors; f < layout->factors + layout->factor_count; f++) {
        if (f->axis == AXM_UNIT_AXIS) {
            continue;
        }
        const int axis = f->axis - 'A';
        axm_digit *digit = &map->digits[map->count++];
        *digit = (axm_digit){axis, f->dimension, axm_factor_step(layout, f), f->block, 0};
        if (f->block == 0) {
            const int64_t extent = map->extents[axis] = extents->values[axis];
            const bool is_padded = axm_extent_blocks(symbols, extent, digit->step, &digit->extent);
            map->padded_bits |= (uint32_t)is_padded << axis;
            map->reversed_bits |= (uint32_t)f->reversed << axis;
            is_empty = is_empty || extent == 0;
        }
    }
    axm_digit *digit = map->digits + map->count;
    for (int dimension = layout->rank - 1; dimension >= 0; dimension--) {
        int64_t length = 1;
        while (digit > map->digits && digit[-1].dimension == dimension) {
            digit--;
            digit->stride = times(map, strides != NULL ? strides[dimension] : map->size, length);
            length = digit->extent != 0 ? times(map, length, digit->extent) : length;
        }
        const int64_t pitch = layout->pitches[dimension];
        int64_t pitches = 0;
        if (pitch != 0 && axm_extent_blocks(symbols, length, pitch, &pitches)) {
            length = times(map, pitches, pitch);
            map->has_gaps = true;
        }
        map->size = times(map, map->size, length);
    }
    map->size = is_empty ? 0 : map->size;
}

void axm_map_transposed(axm_map *map, axm_symbols *symbols, const int64_t *shape,
                        const int8_t *transpose, int rank) {
    int64_t steps[AXM_MAX_FACTORS];
    start(map, symbols, rank);
    for (int dimension = rank - 1; dimension >= 0; dimension--) {
        steps[dimension] = map->size;
        map->size = times(map, map->size, shape[dimension]);
        map->count += shape[dimension] != 1 ? 1 : 0;
    }
    map->extents[0] = map->size;
    axm_digit *digit = map->digits + map->count;
    int64_t stride = 1;
    for (int place = rank - 1; place >= 0; place--) {
        const int dimension = transpose != NULL ? (unsigned char)transpose[place] : place;
        if (shape[dimension] != 1) {
            *--digit = (axm_digit){0, dimension, steps[dimension], shape[dimension], stride};
            stride = times(map, stride, shape[dimension]);
        }
    }
}

int64_t axm_map_dimension(const axm_map *map, int dimension) {
    int64_t extent = 1;
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        extent = d->dimension == dimension ? times(map, extent, d->extent) : extent;
    }
    return extent;
}

const axm_digit *axm_map_find(const axm_map *map, int axis, int64_t step) {
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        if (d->axis == axis && d->step == step) {
            return d;
        }
    }
    return NULL;
}

const axm_digit *axm_map_above(const axm_map *map, int axis, int64_t step) {
    const axm_digit *found = NULL;
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        if (d->axis == axis && d->step > step && (found == NULL || d->step < found->step)) {
            found = d;
        }
    }
    return found;
}

bool axm_digit_merge(axm_symbols *symbols, axm_digit *upper, const axm_digit *lower) {
    int64_t product = 0;
    if (upper == lower || upper->axis != lower->axis ||
        !axm_extent_multiply(symbols, lower->step, lower->extent, &product) ||
        product != upper->step ||
        !axm_extent_multiply(symbols, lower->stride, lower->extent, &product) ||
        product != upper->stride ||
        !axm_extent_multiply(symbols, lower->extent, upper->extent, &product)) {
        return false;
    }
    *upper = (axm_digit){upper->axis, upper->dimension, lower->step, product, lower->stride};
    return true;
}

/* Drops digits of fewer than two values, and the reversal of an axis that is left without any. */
static void drop_idle_digits(axm_map *map) {
    axm_digit *kept = map->digits;
    uint32_t axis_bits = 0;
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        if (d->extent != 0 && d->extent != 1) {
            axis_bits |= 1U << d->axis;
            *kept++ = *d;
        }
    }
    map->count = kept - map->digits;
    map->reversed_bits &= axis_bits;
}

void axm_map_coalesce(axm_map *map) {
    /* With strides of the caller's, the digit below may stand anywhere in the list. */
    axm_digit *end = map->digits + map->count;
    for (axm_digit *upper = map->digits; upper < end; upper++) {
        for (axm_digit *lower = map->digits; lower < end && upper->step != 1;) {
            if (upper->extent != 0 && upper->extent != 1 && lower->extent != 1 &&
                axm_digit_merge(map->symbols, upper, lower)) {
                lower->extent = 1;
                lower = map->digits;
            } else {
                lower++;
            }
        }
    }
    drop_idle_digits(map);
}

void axm_map_trim(axm_map *map) {
    for (axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        if ((map->padded_bits >> d->axis & 1) != 0 && map->extents[d->axis] >= 0) {
            d->extent = axm_min(d->extent, axm_divide_up(map->extents[d->axis], d->step));
        }
        d->dimension = 0;
    }
    drop_idle_digits(map);
}

bool axm_map_equal(const axm_map *a, const axm_map *b) {
    bool equal = a->count == b->count && a->origin == b->origin &&
                 a->reversed_bits == b->reversed_bits &&
                 memcmp(&a->swizzle, &b->swizzle, sizeof a->swizzle) == 0;
    for (int i = 0; equal && i < a->count; i++) {
        axm_digit digit = a->digits[i];
        digit.dimension = b->digits[i].dimension;
        equal = memcmp(&digit, &b->digits[i], sizeof digit) == 0;
    }
    return equal;
}

static bool divides(const axm_map *map, int64_t divisor, int64_t dividend) {
    int64_t quotient = 0;
    return divisor == 1 || axm_extent_divide(map->symbols, dividend, divisor, &quotient);
}

/* Splits the digit that a step falls within, unless the step is there already. */
static void cut_at(axm_map *map, int axis, int64_t step) {
    axm_digit *below = NULL;
    for (axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        if (d->axis == axis && divides(map, d->step, step) &&
            (below == NULL || divides(map, below->step, d->step))) {
            below = d;
        }
    }
    if (below == NULL || below->step == step) {
        return;
    }
    axm_digit *lower = below + 1;
    memmove(lower, below, (size_t)(map->digits + map->count++ - below) * sizeof *below);
    axm_extent_divide(map->symbols, step, lower->step, &lower->extent);
    if (axm_extent_blocks(map->symbols, below->extent, lower->extent, &below->extent)) {
        map->padded_bits |= 1U << axis;
    }
    below->step = step;
    below->stride = times(map, lower->stride, lower->extent);
}

uint32_t axm_map_refine(axm_map *a, axm_map *b, uint32_t axis_bits) {
    uint32_t failed_bits = 0;
    for (const axm_digit *x = a->digits; x < a->digits + a->count; x++) {
        for (const axm_digit *y = b->digits; x->step != 1 && y < b->digits + b->count; y++) {
            if (x->axis == y->axis && !divides(a, y->step, x->step) &&
                !divides(a, x->step, y->step)) {
                failed_bits |= 1U << x->axis;
            }
        }
    }
    failed_bits = a->count + b->count > AXM_MAX_DIGITS ? axis_bits : failed_bits & axis_bits;
    axm_map *const maps[] = {a, b};
    for (int side = 0; side < 2; side++) {
        const axm_map *other = maps[1 - side];
        for (const axm_digit *d = other->digits; d < other->digits + other->count; d++) {
            if (d->step != 1 && ((axis_bits & ~failed_bits) >> d->axis & 1) != 0) {
                cut_at(maps[side], d->axis, d->step);
            }
        }
    }
    return failed_bits;
}

bool axm_map_compose(axm_map *result, axm_map *from, axm_map *to) {
    if (from->padded_bits != 0 || from->has_gaps || from->swizzle.bits != 0 ||
        from->reversed_bits != to->reversed_bits) {
        return false;
    }
    axm_map_trim(to);
    if (axm_map_refine(from, to, AXM_ALL_AXES) != 0 || from->padded_bits != 0) {
        return false;
    }
    start(result, to->symbols, (int)from->count);
    result->extents[0] = from->size;
    result->size = to->size;
    result->has_gaps = to->size != from->size;
    result->origin = to->origin;
    result->swizzle = to->swizzle;
    for (const axm_digit *d = to->digits; d < to->digits + to->count; d++) {
        const axm_digit *read = axm_map_find(from, d->axis, d->step);
        if (read == NULL) {
            return false;
        }
        result->digits[result->count++] =
            (axm_digit){0, (int)(read - from->digits), read->stride, read->extent, d->stride};
    }
    axm_map_coalesce(result);
    return true;
}

/* Turns a coordinate into its position along the stored axis, and a position into a coordinate. */
static int64_t mirror(const axm_map *map, int axis, int64_t value) {
    return axm_map_reverses(map, axis) ? map->extents[axis] - 1 - value : value;
}

int64_t axm_map_offset(const axm_map *map, const int64_t coordinates[AXM_MAX_AXES]) {
    int64_t offset = 0;
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        offset += mirror(map, d->axis, coordinates[d->axis]) / d->step % d->extent * d->stride;
    }
    return map->origin + axm_private_swizzle(map->swizzle, offset);
}

bool axm_map_invert(const axm_map *map, int64_t offset, int64_t coordinates[AXM_MAX_AXES]) {
    memset(coordinates, 0, AXM_MAX_AXES * sizeof *coordinates);
    if (offset < map->origin) {
        return false;
    }
    int64_t rest = axm_private_swizzle(map->swizzle, offset - map->origin);
    for (const axm_digit *d = map->digits; d < map->digits + map->count; d++) {
        const int64_t value = rest / d->stride;
        if (value >= d->extent ||
            (coordinates[d->axis] += value * d->step) >= map->extents[d->axis]) {
            return false;
        }
        rest -= value * d->stride;
    }
    for (int axis = 0; map->reversed_bits >> axis != 0; axis++) {
        coordinates[axis] = mirror(map, axis, coordinates[axis]);
    }
    return rest == 0;
}

void axm_map_indexer(const axm_map *map, const char *axes, axm_indexer *indexer) {
    int places[AXM_MAX_AXES] = {0};
    *indexer = (axm_indexer){.factor_count = (int)map->count,
                             .size = map->size,
                             .blocked = true,
                             .swizzle = map->swizzle};
    for (int place = 0; axes[place] != '\0'; place++) {
        const int axis = axm_to_upper(axes[place]) - 'A';
        places[axis] = indexer->axis_count++;
        indexer->extents[place] = map->extents[axis];
        indexer->reversed_bits |= (uint32_t)axm_map_reverses(map, axis) << place;
    }
    for (int i = 0; i < map->count; i++) {
        const axm_digit *d = &map->digits[i];
        indexer->factors[i] = (axm_indexer_factor){places[d->axis], d->extent, d->step, d->stride,
                                                   axm_divisor_make(axm_max(d->extent, 1))};
    }
}
