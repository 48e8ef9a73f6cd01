/* An operator's attributes, rewritten for a transposed input. */
#include "graph/remap.h"

#include <inttypes.h>

#include "layout/checks.h"
#include "support/error.h"

axm_status axm_axis_moves_read(const axm_permutation *transpose, axm_axis_moves *moves,
                               axm_error *error) {
    *moves = (axm_axis_moves){.rank = axm_permutation_rank(transpose)};
    AXM_TRY(axm_permutation_check(transpose, moves->rank, error));
    for (int axis = 0; axis < moves->rank; axis++) {
        moves->old_axes[axis] = axm_permutation_get(transpose, axis);
        moves->new_axes[moves->old_axes[axis]] = axis;
    }
    return AXM_OK;
}

axm_status axm_transpose_by_places(const int *places, int rank, axm_permutation *transpose,
                                   axm_error *error) {
    int list[AXM_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        int at = axis;
        for (; at > 0 && places[list[at - 1]] > places[axis]; at--) {
            list[at] = list[at - 1];
        }
        list[at] = axis;
    }
    return axm_permutation_from_list(transpose, list, rank, error);
}

static axm_status check_axis(int64_t axis, int rank, axm_error *error) {
    if (rank == 0) {
        return AXM_FAIL(error, AXM_INVALID, "axis %" PRId64 " is out of range: rank 0 has no axes",
                        axis);
    }
    if (axis < -rank || axis >= rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "axis %" PRId64 " is out of range: rank %d has the axes %d to %d", axis,
                        rank, -rank, rank - 1);
    }
    return AXM_OK;
}

static int counted_from_start(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

static axm_status axes_as_mask(const int64_t *axes, size_t count, int rank, uint32_t *mask,
                               axm_error *error) {
    *mask = 0;
    for (size_t i = 0; i < count; i++) {
        AXM_TRY(check_axis(axes[i], rank, error));
        const int axis = counted_from_start(axes[i], rank);
        if ((*mask >> axis & 1) != 0) {
            return AXM_FAIL(error, AXM_INVALID, "axis %d is in the list twice; give each axis once",
                            axis);
        }
        *mask |= (uint32_t)1 << axis;
    }
    return AXM_OK;
}

/* Reorders one value for each axis. A byte of each at a time, so that any size works in place. */
static void move_values(const axm_axis_moves *moves, const void *values, size_t size, size_t stride,
                        void *remapped) {
    for (size_t byte = 0; byte < size; byte++) {
        unsigned char moved[AXM_MAX_RANK];
        for (size_t axis = 0; axis < (size_t)moves->rank; axis++) {
            moved[moves->new_axes[axis]] = ((const unsigned char *)values)[axis * stride + byte];
        }
        for (size_t axis = 0; axis < (size_t)moves->rank; axis++) {
            ((unsigned char *)remapped)[axis * stride + byte] = moved[axis];
        }
    }
}

/* The transpose among the axes that are not `dropped`, renumbered from 0. */
static axm_status keep_other_axes(const axm_axis_moves *moves, uint32_t dropped,
                                  axm_permutation *remaining, axm_error *error) {
    int places[AXM_MAX_RANK];
    int kept = 0;
    for (int axis = 0; axis < moves->rank; axis++) {
        if ((dropped >> axis & 1) == 0) {
            places[kept++] = moves->new_axes[axis];
        }
    }
    return axm_transpose_by_places(places, kept, remaining, error);
}

static axm_status check_result_rank(int rank, size_t added, axm_error *error) {
    if (added > (size_t)(AXM_MAX_RANK - rank)) {
        return AXM_FAIL(error, AXM_LIMIT, "%zu axes beside %d are past the limit of rank %d", added,
                        rank, AXM_MAX_RANK);
    }
    return AXM_OK;
}

static axm_status check_operand_rank(int rank, const axm_axis_moves *moves, axm_error *error) {
    if (rank < 0 || rank > moves->rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "an operand of rank %d for a transpose of rank %d; give the transpose of "
                        "the operator's result",
                        rank, moves->rank);
    }
    return AXM_OK;
}

axm_status axm_remap_axis(const axm_permutation *transpose, int64_t axis, int64_t *remapped,
                          axm_error *error) {
    return axm_remap_axes(transpose, &axis, 1, remapped, error);
}

axm_status axm_remap_axes(const axm_permutation *transpose, const int64_t *axes, size_t count,
                          int64_t *remapped, axm_error *error) {
    axm_axis_moves moves;
    uint32_t mask = 0;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(axes_as_mask(axes, count, moves.rank, &mask, error));
    for (size_t i = 0; i < count; i++) {
        remapped[i] = moves.new_axes[counted_from_start(axes[i], moves.rank)];
    }
    return AXM_OK;
}

axm_status axm_remap_values(const axm_permutation *transpose, const int64_t *values, size_t count,
                            int64_t *remapped, axm_error *error) {
    return axm_remap_array(transpose, values, count, sizeof *values, remapped, error);
}

axm_status axm_remap_array(const axm_permutation *transpose, const void *values, size_t count,
                           size_t value_size, void *remapped, axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    if (count != (size_t)moves.rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%zu values for a transpose of rank %d; give one for each axis", count,
                        moves.rank);
    }
    move_values(&moves, values, value_size, value_size, remapped);
    return AXM_OK;
}

axm_status axm_remap_pads(const axm_permutation *transpose, axm_pads_order order,
                          const int64_t *pads, size_t count, int64_t *remapped, axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    if (order != AXM_PADS_BEGINS_THEN_ENDS && order != AXM_PADS_PAIRS) {
        return AXM_FAIL(error, AXM_INVALID, "%d is no axm_pads_order", (int)order);
    }
    if (count != 2 * (size_t)moves.rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%zu pads for a transpose of rank %d; give two for each axis", count,
                        moves.rank);
    }
    if (count > 0) {
        const size_t stride = (order == AXM_PADS_PAIRS ? 2 : 1) * sizeof *pads;
        const int first_end = order == AXM_PADS_PAIRS ? 1 : moves.rank;
        move_values(&moves, pads, sizeof *pads, stride, remapped);
        move_values(&moves, pads + first_end, sizeof *pads, stride, remapped + first_end);
    }
    return AXM_OK;
}

axm_status axm_remap_mask(const axm_permutation *transpose, uint32_t mask, uint32_t *remapped,
                          axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    if (mask >> moves.rank != 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "mask 0x%" PRIx32 " has bits past rank %d; clear them first", mask,
                        moves.rank);
    }
    *remapped = 0;
    for (int axis = 0; axis < moves.rank; axis++) {
        *remapped |= (mask >> axis & 1) << moves.new_axes[axis];
    }
    return AXM_OK;
}

axm_status axm_remap_reduction(const axm_permutation *transpose, const int64_t *axes, size_t count,
                               axm_permutation *remaining, axm_error *error) {
    axm_axis_moves moves;
    uint32_t dropped = 0;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(axes_as_mask(axes, count, moves.rank, &dropped, error));
    return keep_other_axes(&moves, dropped, remaining, error);
}

axm_status axm_remap_unsqueeze(const axm_permutation *transpose, const int64_t *axes, size_t count,
                               axm_permutation *remaining, axm_error *error) {
    axm_axis_moves moves;
    uint32_t added = 0;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(check_result_rank(moves.rank, count, error));
    const int rank = moves.rank + (int)count;
    AXM_TRY(axes_as_mask(axes, count, rank, &added, error));
    int list[AXM_MAX_RANK];
    int others[AXM_MAX_RANK] = {0}; /* where the operand's axes stand in the result */
    for (int axis = 0, found = 0; axis < rank; axis++) {
        list[axis] = axis;
        if ((added >> axis & 1) == 0) {
            others[found++] = axis;
        }
    }
    for (int axis = 0; axis < moves.rank; axis++) {
        list[others[axis]] = others[moves.old_axes[axis]];
    }
    return axm_permutation_from_list(remaining, list, rank, error);
}

axm_status axm_remap_gather(const axm_permutation *transpose, int64_t axis, int indices_rank,
                            axm_permutation *remaining, axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(check_axis(axis, moves.rank, error));
    AXM_TRY(axm_rank_check(indices_rank, error));
    AXM_TRY(check_result_rank(moves.rank - 1, (size_t)indices_rank, error));
    int places[AXM_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < moves.rank; i++) {
        const int copies = i == counted_from_start(axis, moves.rank) ? indices_rank : 1;
        for (int copy = 0; copy < copies; copy++) {
            places[rank++] = moves.new_axes[i];
        }
    }
    return axm_transpose_by_places(places, rank, remaining, error);
}

axm_status axm_remap_broadcast(const axm_permutation *transpose, const axm_shape *operand,
                               axm_permutation *operand_transpose, axm_shape *remapped,
                               axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(check_operand_rank(operand->rank, &moves, error));
    AXM_TRY(axm_partial_shape_check(operand, error));
    const int missing = moves.rank - operand->rank;
    axm_shape widened = {moves.rank, {0}};
    for (int axis = 0; axis < moves.rank; axis++) {
        widened.extents[axis] = axis < missing ? 1 : operand->extents[axis - missing];
    }
    move_values(&moves, widened.extents, sizeof(int64_t), sizeof(int64_t), widened.extents);
    *remapped = widened;
    return keep_other_axes(&moves, ((uint32_t)1 << missing) - 1, operand_transpose, error);
}

axm_status axm_remap_broadcast_axes(const axm_permutation *transpose, int operand_rank,
                                    int64_t *axes, axm_error *error) {
    axm_axis_moves moves;
    AXM_TRY(axm_axis_moves_read(transpose, &moves, error));
    AXM_TRY(check_operand_rank(operand_rank, &moves, error));
    for (int axis = 0, count = 0; axis < moves.rank; axis++) {
        if (moves.old_axes[axis] < moves.rank - operand_rank) {
            axes[count++] = axis;
        }
    }
    return AXM_OK;
}
