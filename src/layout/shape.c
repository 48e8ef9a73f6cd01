#include <axismap/shape.h>

#include <inttypes.h>

#include "layout/checks.h"
#include "support/arithmetic.h"
#include "support/text.h"

axm_status axm_rank_check(int rank, axm_error *error) {
    if (rank < 0) {
        return AXM_FAIL(error, AXM_INVALID, "rank %d is negative", rank);
    }
    if (rank > AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT, "rank %d is past the limit of %d", rank, AXM_MAX_RANK);
    }
    return AXM_OK;
}

bool axm_shape_equal(const axm_shape *a, const axm_shape *b) {
    bool equal = a->rank == b->rank;
    for (int i = 0; equal && i < a->rank && i < AXM_MAX_RANK; i++) {
        equal = a->extents[i] == b->extents[i];
    }
    return equal;
}

axm_status axm_partial_shape_check(const axm_shape *shape, axm_error *error) {
    AXM_TRY(axm_rank_check(shape->rank, error));
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] < AXM_UNKNOWN) {
            return AXM_FAIL(error, AXM_INVALID,
                            "dimension %d has the extent %" PRId64
                            "; give 0 or more, or -1 for unknown",
                            i, shape->extents[i]);
        }
    }
    return AXM_OK;
}

static axm_status count_elements(const axm_shape *shape, bool skip_unknown, int64_t *count,
                                 axm_error *error) {
    AXM_TRY(axm_rank_check(shape->rank, error));
    /* Zeros are left out, so that the product of any few extents of a valid shape fits too. */
    int64_t product = 1;
    bool empty = false;
    for (int i = 0; i < shape->rank; i++) {
        const int64_t extent = shape->extents[i];
        if (extent < (skip_unknown ? AXM_UNKNOWN : 0)) {
            return AXM_FAIL(error, AXM_INVALID, "dimension %d of the shape %s is %s", i,
                            axm_list_print(shape->extents, shape->rank).text,
                            extent == AXM_UNKNOWN ? "unknown; give its extent" : "negative");
        }
        if (!axm_checked_multiply(product, axm_max(extent, 1), &product)) {
            return AXM_FAIL(error, AXM_LIMIT, "the shape %s is past the limit of 2^63-1 elements",
                            axm_list_print(shape->extents, shape->rank).text);
        }
        empty = empty || extent == 0;
    }
    *count = empty ? 0 : product;
    return AXM_OK;
}

axm_status axm_shape_count(const axm_shape *shape, int64_t *count, axm_error *error) {
    return count_elements(shape, false, count, error);
}

axm_status axm_partial_shape_count(const axm_shape *shape, int64_t *count, axm_error *error) {
    return count_elements(shape, true, count, error);
}
