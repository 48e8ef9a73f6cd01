#include <axismap/permutation.h>

#include "layout/checks.h"
#include "support/text.h"

static void map(axm_permutation *permutation, int axis, int dimension) {
    permutation->mapped_bits |= 1U << axis;
    permutation->dimensions[axis] = dimension;
}

axm_status axm_permutation_set(axm_permutation *permutation, int axis, int dimension,
                               axm_error *error) {
    if (axis < 0 || axis >= AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_INVALID, "there is no axis %d; axes run from 0 to %d", axis,
                        AXM_MAX_RANK - 1);
    }
    map(permutation, axis, dimension);
    return AXM_OK;
}

bool axm_permutation_is_mapped(const axm_permutation *permutation, int axis) {
    return axis >= 0 && axis < AXM_MAX_RANK && (permutation->mapped_bits >> axis & 1) != 0;
}

int axm_permutation_get(const axm_permutation *permutation, int axis) {
    return axm_permutation_is_mapped(permutation, axis) ? permutation->dimensions[axis] : -1;
}

int axm_permutation_rank(const axm_permutation *permutation) {
    int rank = AXM_MAX_RANK;
    while (rank > 0 && !axm_permutation_is_mapped(permutation, rank - 1)) {
        rank--;
    }
    return rank;
}

axm_status axm_permutation_from_list(axm_permutation *permutation, const int *list, int rank,
                                     axm_error *error) {
    AXM_TRY(axm_rank_check(rank, error));
    *permutation = (axm_permutation){0};
    for (int axis = 0; axis < rank; axis++) {
        map(permutation, axis, list != NULL ? list[axis] : axis);
    }
    return AXM_OK;
}

typedef struct axis_label {
    char text[96];
} axis_label;

static axis_label label(const axm_axis *axes, int axis) {
    axis_label result;
    axm_text text = {result.text, sizeof result.text, 0};
    if (axes != NULL) {
        axm_text_append(&text, "axis %.64s (%c)", axes[axis].name, axes[axis].letter);
    } else {
        axm_text_append(&text, "axis %d", axis);
    }
    return result;
}

axm_status axm_permutation_check_axes(const axm_permutation *permutation, int rank,
                                      const axm_axis *axes, axm_error *error) {
    AXM_TRY(axm_rank_check(rank, error));
    if (axm_permutation_rank(permutation) > rank) {
        return AXM_FAIL(error, AXM_INVALID, "axis %d is mapped, but there are only %d axes",
                        axm_permutation_rank(permutation) - 1, rank);
    }
    for (int axis = 0; axis < rank; axis++) {
        if (!axm_permutation_is_mapped(permutation, axis)) {
            return AXM_FAIL(error, AXM_INVALID, "%s is not mapped to a dimension",
                            label(axes, axis).text);
        }
        const int dimension = permutation->dimensions[axis];
        if (dimension < 0 || dimension >= rank) {
            return AXM_FAIL(error, AXM_INVALID, "%s is mapped to dimension %d, outside 0 to %d",
                            label(axes, axis).text, dimension, rank - 1);
        }
        for (int earlier = 0; earlier < axis; earlier++) {
            if (permutation->dimensions[earlier] == dimension) {
                return AXM_FAIL(error, AXM_INVALID, "%s and %s are both mapped to dimension %d",
                                label(axes, earlier).text, label(axes, axis).text, dimension);
            }
        }
    }
    return AXM_OK;
}

axm_status axm_permutation_check(const axm_permutation *permutation, int rank, axm_error *error) {
    return axm_permutation_check_axes(permutation, rank, NULL, error);
}

bool axm_permutation_equal(const axm_permutation *a, const axm_permutation *b) {
    bool equal = a->mapped_bits == b->mapped_bits;
    for (int axis = 0; equal && axis < AXM_MAX_RANK; axis++) {
        equal = axm_permutation_get(a, axis) == axm_permutation_get(b, axis);
    }
    return equal;
}

bool axm_permutation_is_identity(const axm_permutation *permutation) {
    for (int axis = axm_permutation_rank(permutation) - 1; axis >= 0; axis--) {
        if (axm_permutation_get(permutation, axis) != axis) {
            return false;
        }
    }
    return true;
}

axm_status axm_permutation_invert(const axm_permutation *permutation, axm_permutation *inverse,
                                  axm_error *error) {
    const int rank = axm_permutation_rank(permutation);
    AXM_TRY(axm_permutation_check(permutation, rank, error));
    axm_permutation result = {0};
    for (int axis = 0; axis < rank; axis++) {
        map(&result, permutation->dimensions[axis], axis);
    }
    *inverse = result;
    return AXM_OK;
}

axm_status axm_permutation_compose(const axm_permutation *first, const axm_permutation *second,
                                   axm_permutation *composed, axm_error *error) {
    const int rank = axm_permutation_rank(first);
    if (axm_permutation_rank(second) != rank) {
        return AXM_FAIL(error, AXM_INVALID, "the permutations differ in rank: %d and %d", rank,
                        axm_permutation_rank(second));
    }
    AXM_TRY(axm_permutation_check(first, rank, error));
    AXM_TRY(axm_permutation_check(second, rank, error));
    axm_permutation result = {0};
    for (int axis = 0; axis < rank; axis++) {
        map(&result, axis, first->dimensions[second->dimensions[axis]]);
    }
    *composed = result;
    return AXM_OK;
}

axm_status axm_permutation_between(const axm_permutation *from, const axm_permutation *to,
                                   axm_permutation *transpose, axm_error *error) {
    /* `from` puts the axes in order, and the inverse of `to` takes them on from there. */
    axm_permutation onward;
    AXM_TRY(axm_permutation_invert(to, &onward, error));
    return axm_permutation_compose(from, &onward, transpose, error);
}
