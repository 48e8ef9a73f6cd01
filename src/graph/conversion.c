#include "graph/conversion.h"

/* The step as a transpose of `source` itself, if it splits no dimension of that. */
static bool transpose_whole(axm_symbols *symbols, const axm_element_order *step,
                            const axm_shape *source, const axm_shape *target, int *list) {
    axm_map whole;
    axm_map moved;
    axm_map_transposed(&whole, symbols, source->extents, NULL, source->rank);
    axm_order_map(symbols, step, &moved);
    const int64_t count = whole.count;
    if (axm_map_refine(&whole, &moved, AXM_ALL_AXES) != 0 || whole.count != count ||
        moved.count != count || symbols->arena->failed) {
        return false;
    }
    /* Dimensions of 1 go where the target has them. */
    for (int d = 0, next = 0, one = 0; d < source->rank; d++) {
        while (one < source->rank && source->extents[one] != 1) {
            one++;
        }
        const bool wanted = next == count || (d < target->rank && target->extents[d] == 1);
        list[d] = wanted && one < source->rank
                      ? one++
                      : axm_map_find(&whole, 0, moved.digits[next++].step)->dimension;
    }
    return true;
}

void axm_write_step(axm_symbols *symbols, const axm_element_order *step, const axm_shape *source,
                    const axm_shape *target, int max_rank, axm_shape *shape,
                    axm_permutation *transpose) {
    const axm_element_order undo = axm_order_inverse(step);
    int list[AXM_MAX_RANK] = {0};
    int back[AXM_MAX_RANK] = {0};
    if (source->rank <= max_rank && transpose_whole(symbols, step, source, target, list)) {
        *shape = *source;
    } else if (target->rank <= max_rank && transpose_whole(symbols, &undo, target, source, back)) {
        shape->rank = target->rank;
        for (int d = 0; d < target->rank; d++) {
            shape->extents[d] = target->extents[back[d]];
            list[back[d]] = d;
        }
    } else {
        shape->rank = (int)step->count;
        for (int d = 0; d < shape->rank; d++) {
            shape->extents[d] = step->extents[d];
            list[d] = (unsigned char)step->transpose[d];
        }
    }
    axm_permutation_from_list(transpose, list, shape->rank, NULL);
}
