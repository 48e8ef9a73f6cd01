/*
 * When a transpose and a reshape can change places, and when one is the other.
 *
 * A transpose cuts a tensor's axes into runs, which it moves whole: [0,2,3,1] cuts [2,6,5,7] into
 * 2 | 6 | 5,7. It crosses a reshape whose result can be cut in the same places, and then moves the
 * same runs: 2 | 3,2 | 35 can be, and 2 | 210 cannot.
 */
#include "graph/remap.h"

#include "layout/checks.h"
#include "layout/map.h"
#include "support/error.h"
#include "support/text.h"

static axm_status read_with_shape(const axm_permutation *transpose, const axm_shape *shape,
                                  axm_axis_moves *moves, axm_error *error) {
    AXM_TRY(axm_axis_moves_read(transpose, moves, error));
    if (shape->rank != moves->rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a shape of rank %d for a transpose of rank %d; they must be the same",
                        shape->rank, moves->rank);
    }
    return axm_partial_shape_check(shape, error);
}

static int count_of(const axm_shape *shape, int64_t extent) {
    int count = 0;
    for (int i = 0; i < shape->rank; i++) {
        count += shape->extents[i] == extent ? 1 : 0;
    }
    return count;
}

/* Bit i is set if a run starts at axis i, unless it is the first. Extents of 1 cut nothing. */
static uint32_t find_cuts(const axm_axis_moves *moves, const axm_shape *shape) {
    /* Only the extents of 1 matter here, so 2 stands for any other, known or not. */
    int64_t extents[AXM_MAX_RANK];
    int8_t transpose[AXM_MAX_RANK];
    for (int axis = 0; axis < moves->rank; axis++) {
        extents[axis] = shape->extents[axis] == 1 ? 1 : 2;
        transpose[axis] = (int8_t)moves->old_axes[axis];
    }
    axm_map runs;
    axm_map_transposed(&runs, NULL, extents, transpose, moves->rank);
    axm_map_coalesce(&runs);
    uint32_t cuts = 0;
    for (int i = 0; i < runs.count; i++) {
        cuts |= (uint32_t)1 << runs.digits[i].dimension;
    }
    return cuts & (cuts - 1);
}

axm_status axm_transpose_is_reshape(const axm_permutation *transpose, const axm_shape *shape,
                                    bool *is_reshape, axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(read_with_shape(transpose, shape, &moves, error));
    *is_reshape = count_of(shape, 0) > 0 || find_cuts(&moves, shape) == 0;
    return AXM_OK;
}

/* The product of the extents from `first` up to `end`, or AXM_UNKNOWN. */
static int64_t product_of(const axm_shape *shape, int first, int end) {
    int64_t product = 1;
    for (int i = first; i < end; i++) {
        if (shape->extents[i] == AXM_UNKNOWN) {
            return AXM_UNKNOWN;
        }
        product *= shape->extents[i];
    }
    return product;
}

/* Whether `shape` can hold `count` elements. If that settles an unknown extent, it is filled in. */
static bool fit_count(axm_shape *shape, int64_t known_product, int64_t count) {
    const int unknowns = count_of(shape, AXM_UNKNOWN);
    if (count == AXM_UNKNOWN) {
        return true;
    }
    if (unknowns == 0 || known_product == 0) {
        return known_product == count;
    }
    for (int i = 0; unknowns == 1 && i < shape->rank; i++) {
        if (shape->extents[i] == AXM_UNKNOWN) {
            shape->extents[i] = count / known_product;
        }
    }
    return count % known_product == 0;
}

/* Checks that one shape can be a reshape of the other, and fills in the extents that follow. */
static axm_status match_counts(const axm_shape *given_from, const axm_shape *given_to,
                               axm_shape *from, axm_shape *to, axm_error *error) {
    int64_t from_product = 0;
    int64_t to_product = 0;
    AXM_TRY(axm_partial_shape_count(given_from, &from_product, error));
    AXM_TRY(axm_partial_shape_count(given_to, &to_product, error));
    *from = *given_from;
    *to = *given_to;
    /* Refused even where an unknown extent could be 0, since ONNX's 0 means "as in the operand". */
    const bool becomes_empty = to_product == 0 && from_product != 0;
    if (becomes_empty || !fit_count(to, to_product, product_of(given_from, 0, from->rank)) ||
        !fit_count(from, from_product, product_of(given_to, 0, to->rank))) {
        return AXM_FAIL(error, AXM_INVALID, "the shape %s cannot be reshaped to %s%s",
                        axm_list_print(given_from->extents, from->rank).text,
                        axm_list_print(given_to->extents, to->rank).text,
                        becomes_empty ? "; give the extent that a 0 stands for" : "");
    }
    return AXM_OK;
}

static bool surely_equal(int64_t a, int64_t b) {
    return a == b && a != AXM_UNKNOWN;
}

/*
 * The first axis of `to`, from `first` on, that starts where `axis` of `from` does; or -1. Refining
 * cannot tell: unknown extents have no names here, and the other cuts need not divide each other.
 */
static int find_same_cut(const axm_shape *from, int axis, const axm_shape *to, int first) {
    const int64_t before = product_of(from, 0, axis);
    const int64_t after = product_of(from, axis, from->rank);
    for (int i = first; i <= to->rank; i++) {
        if (surely_equal(before, product_of(to, 0, i)) ||
            surely_equal(after, product_of(to, i, to->rank))) {
            return i;
        }
    }
    return -1;
}

/* Gives each axis of `to` the place of the axis of `from` that it moves with, if there is one. */
static bool place_axes(const axm_axis_moves *moves, const axm_shape *from, const axm_shape *to,
                       int *places) {
    const uint32_t cuts = find_cuts(moves, from);
    for (int axis = 0, next = 0; axis < from->rank; axis++) {
        const int same = find_same_cut(from, axis, to, next);
        if (same < 0 && (cuts >> axis & 1) != 0) {
            return false;
        }
        /* An extent of 1 takes along only its like, so that a batch of 1 stays in front. */
        const bool is_one = from->extents[axis] == 1;
        if (same < 0 || (is_one && (same == to->rank || to->extents[same] != 1))) {
            continue;
        }
        for (int i = same; i < to->rank; i++) {
            places[i] = moves->new_axes[axis];
        }
        next = is_one ? same + 1 : same;
    }
    return true;
}

axm_status axm_remap_reshape(const axm_permutation *transpose, const axm_shape *from,
                             const axm_shape *to, bool *crosses, axm_permutation *remaining,
                             axm_error *error) {
    axm_axis_moves moves;
    axm_shape operand;
    axm_shape result;
    int places[AXM_MAX_RANK] = {0};
    AXM_TRY(read_with_shape(transpose, from, &moves, error));
    AXM_TRY(match_counts(from, to, &operand, &result, error));
    *crosses = count_of(&operand, 0) > 0 || place_axes(&moves, &operand, &result, places);
    return *crosses ? axm_transpose_by_places(places, result.rank, remaining, error) : AXM_OK;
}
