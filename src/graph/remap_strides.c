/* Which orders of dimensions a tensor's strides fit. */
#include <axismap/remap.h>

#include "support/error.h"

/* What strides say of the order: only dimensions with an extent above 1 have a fixed place. */
typedef struct stride_order {
    int rank;
    bool is_dense;
    int fixed_count;
    int places[AXM_MAX_RANK]; /* by dimension: 0 for the innermost fixed one, or -1 if it is free */
} stride_order;

static int find_stride(const axm_shape *shape, const int64_t *strides, int64_t stride) {
    for (int i = 0; i < shape->rank; i++) {
        if (shape->extents[i] > 1 && strides[i] == stride) {
            return i;
        }
    }
    return -1;
}

static axm_status read_order(axm_dtype dtype, const axm_shape *shape, const int64_t *strides,
                             stride_order *order, axm_error *error) {
    /* This also checks that the size in bytes fits, so the products below do. */
    int64_t row_major[AXM_MAX_RANK];
    int64_t count = 0;
    AXM_TRY(axm_contiguous_strides(dtype, shape, AXM_ROW_MAJOR, row_major, error));
    AXM_TRY(axm_shape_count(shape, &count, error));
    *order = (stride_order){.rank = shape->rank, .is_dense = true};
    for (int i = 0; i < shape->rank; i++) {
        order->places[i] = -1;
    }
    const int64_t element_size = (int64_t)axm_dtype_size(dtype);
    for (int64_t covered = 1; covered < count;) {
        const int next = find_stride(shape, strides, covered * element_size);
        if (next < 0) {
            order->is_dense = false;
            break;
        }
        order->places[next] = order->fixed_count++;
        covered *= shape->extents[next];
    }
    return AXM_OK;
}

/* How many orders there are of `dimensions`, when `fixed` of them must keep theirs. */
static uint64_t count_orders(int dimensions, int fixed) {
    uint64_t count = 1;
    for (int i = fixed + 1; i <= dimensions; i++) {
        count *= (uint64_t)i;
    }
    return count;
}

/* Writes the order at `position` in the dictionary of those that fit. */
static void write_order(const stride_order *order, uint64_t position, int *list) {
    uint32_t used = 0;
    int fixed_left = order->fixed_count;
    for (int at = 0; at < order->rank; at++) {
        for (int i = 0; i < order->rank; i++) {
            const bool is_fixed = order->places[i] >= 0;
            if ((used >> i & 1) != 0 || (is_fixed && order->places[i] != fixed_left - 1)) {
                continue;
            }
            const int fixed_after = fixed_left - (is_fixed ? 1 : 0);
            const uint64_t endings = count_orders(order->rank - at - 1, fixed_after);
            if (position < endings) {
                list[at] = i;
                used |= (uint32_t)1 << i;
                fixed_left = fixed_after;
                break;
            }
            position -= endings;
        }
    }
}

axm_status axm_strides_fit(axm_dtype dtype, const axm_shape *shape, const int64_t *strides,
                           const axm_permutation *order, bool *fits, axm_error *error) {
    stride_order found;
    AXM_TRY(read_order(dtype, shape, strides, &found, error));
    AXM_TRY(axm_permutation_check(order, found.rank, error));
    *fits = found.is_dense;
    int fixed_left = found.fixed_count;
    for (int at = 0; at < found.rank; at++) {
        const int place = found.places[axm_permutation_get(order, at)];
        if (place >= 0 && place != --fixed_left) {
            *fits = false;
        }
    }
    return AXM_OK;
}

axm_status axm_strides_orders(axm_dtype dtype, const axm_shape *shape, const int64_t *strides,
                              axm_permutation *orders, size_t capacity, uint64_t *count,
                              axm_error *error) {
    stride_order found;
    AXM_TRY(read_order(dtype, shape, strides, &found, error));
    *count = found.is_dense ? count_orders(found.rank, found.fixed_count) : 0;
    for (size_t i = 0; i < capacity && i < *count; i++) {
        int list[AXM_MAX_RANK] = {0};
        write_order(&found, i, list);
        AXM_TRY(axm_permutation_from_list(&orders[i], list, found.rank, error));
    }
    return AXM_OK;
}
