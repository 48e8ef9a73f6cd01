/* The naive reference for the random cases. */
#include <string.h>

#include "layout/cast.h"
#include "support/layout_case.h"

/* The product of the blocks that are less significant than a token. */
static int64_t token_weight(const case_side *side, int token) {
    if (side->tokens[token].step != 0) {
        return side->tokens[token].step;
    }
    int64_t weight = 1;
    for (int i = side->tokens[token].block == 0 ? 0 : token + 1; i < side->token_count; i++) {
        if (side->tokens[i].axis == side->tokens[token].axis && side->tokens[i].block != 0) {
            weight *= side->tokens[i].block;
        }
    }
    return weight;
}

int64_t case_token_extent(const layout_case *c, const case_side *side, int token) {
    const case_token *t = &side->tokens[token];
    if (t->axis < 0 || t->block != 0) {
        return t->axis < 0 ? 1 : t->block;
    }
    return (c->extents[t->axis] + token_weight(side, token) - 1) / token_weight(side, token);
}

int64_t case_stored_count(const case_side *side) {
    int64_t count = 1;
    for (int i = 0; i < side->shape.rank; i++) {
        count *= side->shape.extents[i];
    }
    return count;
}

/* Each token's weight and extent, worked out once. */
typedef struct measures {
    int64_t weights[AXM_MAX_FACTORS];
    int64_t extents[AXM_MAX_FACTORS];
} measures;

static void measure(measures *m, const layout_case *c, const case_side *side) {
    for (int i = 0; i < side->token_count; i++) {
        m->weights[i] = token_weight(side, i);
        m->extents[i] = case_token_extent(c, side, i);
    }
}

static int64_t swizzled(const case_side *side, int64_t place) {
    for (int bit = side->swizzle.base; bit < side->swizzle.base + side->swizzle.bits; bit++) {
        place ^= (place >> (bit + side->swizzle.shift) & 1) << bit;
    }
    return place;
}

static bool find_coordinates(const layout_case *c, const case_side *side, const measures *m,
                             int64_t place, int64_t *coordinates) {
    memset(coordinates, 0, CASE_MAX_AXES * sizeof *coordinates);
    bool inside = true;
    place = swizzled(side, place);
    for (int dimension = side->shape.rank - 1, i = side->token_count - 1; dimension >= 0;
         dimension--) {
        int64_t index = place % side->shape.extents[dimension];
        place /= side->shape.extents[dimension];
        for (; i >= 0 && side->tokens[i].dimension == dimension; i--) {
            if (side->tokens[i].axis >= 0) {
                coordinates[side->tokens[i].axis] += index % m->extents[i] * m->weights[i];
                index /= m->extents[i];
            }
        }
        inside = inside && index == 0;
    }
    for (int axis = 0; axis < c->axis_count; axis++) {
        inside = inside && coordinates[axis] < c->extents[axis];
        if (side->reversed[axis]) {
            coordinates[axis] = c->extents[axis] - 1 - coordinates[axis];
        }
    }
    return inside;
}

bool case_coordinates(const layout_case *c, const case_side *side, int64_t place,
                      int64_t *coordinates) {
    measures m;
    measure(&m, c, side);
    return find_coordinates(c, side, &m, place, coordinates);
}

static int64_t find_place(const layout_case *c, const case_side *side, const measures *m,
                          const int64_t *coordinates) {
    int64_t place = 0;
    for (int dimension = 0, i = 0; dimension < side->shape.rank; dimension++) {
        int64_t index = 0;
        for (; i < side->token_count && side->tokens[i].dimension == dimension; i++) {
            const int axis = side->tokens[i].axis;
            if (axis >= 0) {
                const int64_t position = side->reversed[axis]
                                             ? c->extents[axis] - 1 - coordinates[axis]
                                             : coordinates[axis];
                index = index * m->extents[i] + position / m->weights[i] % m->extents[i];
            }
        }
        place = place * side->shape.extents[dimension] + index;
    }
    return swizzled(side, place);
}

static int64_t byte_offset(const case_side *side, int64_t place) {
    int64_t offset = (int64_t)side->offset;
    for (int i = side->shape.rank - 1; i >= 0; i--) {
        offset += place % side->shape.extents[i] * side->strides[i];
        place /= side->shape.extents[i];
    }
    return offset;
}

static float number_at(axm_floats list, int64_t i, float absent) {
    return list.count == 0 ? absent : list.values[list.count > 1 ? i : 0];
}

static bool is_wide(axm_dtype dtype, bool normalises) {
    return dtype == AXM_F64 ||
           (normalises && axm_dtype_is_integer(dtype) && axm_dtype_bits(dtype) >= 32);
}

/* The arithmetic itself is the library's definition, which has tests of its own. */
static void convert(const layout_case *c, const int64_t *coordinates, const uint8_t *source,
                    uint8_t *target) {
    const axm_plan_spec *spec = &c->spec;
    const bool scales = spec->scale.count > 0;
    axm_conversion steps = {spec->dtype, spec->cast, scales && !axm_dtype_is_integer(spec->cast),
                            spec->mean.count + spec->std.count > 0,
                            .quantise = scales && axm_dtype_is_integer(spec->cast)};
    steps.in_f64 = is_wide(steps.from, steps.normalise) || is_wide(steps.to, steps.normalise);
    if (axm_conversion_is_move(&steps)) {
        memcpy(target, source, (size_t)(axm_dtype_bits(spec->dtype) + 7) / 8);
        return;
    }
    int64_t i = 0;
    for (const char *axis = c->along; *axis != '\0'; axis++) {
        i = i * c->extents[*axis - 'A'] + coordinates[*axis - 'A'];
    }
    const size_t zero_points = spec->zero_point.count;
    const float parameters[] = {
        [AXM_ZERO_POINT] =
            zero_points == 0 ? 0 : (float)spec->zero_point.values[zero_points > 1 ? i : 0],
        [AXM_SCALE] = number_at(spec->scale, i, 1),
        [AXM_MEAN] = steps.in_f64 ? 0 : number_at(spec->mean, i, 0),
        [AXM_INVERSE_STD] = 1.0F / number_at(spec->std, i, 1)};
    const double statistics[] = {(double)number_at(spec->mean, i, 0),
                                 (double)number_at(spec->std, i, 1)};
    steps.statistics = statistics;
    axm_convert_element(&steps, parameters, source, target);
}

void case_reference(const layout_case *c, const uint8_t *source, uint8_t *target) {
    const size_t size = (size_t)(axm_dtype_bits(c->target.dtype) + 7) / 8;
    uint8_t pad[16] = {0};
    if (c->spec.pad != NULL) {
        memcpy(pad, c->spec.pad, size);
    } else if (c->spec.zero_point.count == 1 && axm_dtype_is_integer(c->target.dtype)) {
        axm_store_bits(pad, (int)size * 8, (uint64_t)c->zero_points[0]);
    }
    measures from = {0};
    measures to = {0};
    measure(&from, c, &c->source);
    measure(&to, c, &c->target);
    const int64_t count = case_stored_count(&c->target);
    for (int64_t place = 0; place < count; place++) {
        int64_t coordinates[CASE_MAX_AXES];
        uint8_t element[16] = {0};
        memcpy(element, pad, size);
        if (find_coordinates(c, &c->target, &to, place, coordinates)) {
            const int64_t at = find_place(c, &c->source, &from, coordinates);
            if (axm_dtype_bits(c->source.dtype) == 4) {
                const uint8_t half =
                    (uint8_t)(at % 2 == 0 ? source[at / 2] % 16 : source[at / 2] / 16);
                convert(c, coordinates, &half, element);
            } else {
                convert(c, coordinates, source + byte_offset(&c->source, at), element);
            }
        }
        if (axm_dtype_bits(c->target.dtype) == 4) {
            target[place / 2] =
                (uint8_t)(place % 2 == 0 ? element[0] % 16 : target[place / 2] + element[0] * 16);
        } else {
            memcpy(target + byte_offset(&c->target, place), element, size);
        }
    }
}
