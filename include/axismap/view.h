/*
 * Strided views, for kernels that learn their layout at run time. Inside a view an offset is a sum
 * of coordinates times strides, so a compiler can hoist it and vectorise the inner loop.
 *
 * Any layout is covered by views. One is enough for "NHWC", "NHW(C8c)" or "C(HW%4)", and "NCHW8c"
 * has one for each block of channels. No strides cross a swizzle, so "HW^3,3,3" has one for each
 * run of 8 elements that it keeps together. To visit them all:
 *
 *     int64_t corner[4] = {0};
 *     axm_view view;
 *     do {
 *         view = axm_view_at(&indexer, 4, corner);
 *         ...
 *     } while (axm_view_next(&view, &indexer, 4, corner));
 *
 * Like indexer.h, this header links with nothing, checks nothing and compiles as device code.
 * `axis_count` is the indexer's, and at most AXM_VIEW_MAX_AXES. Write it as a constant.
 */
#ifndef AXISMAP_VIEW_H
#define AXISMAP_VIEW_H

#include <axismap/indexer.h>

#define AXM_VIEW_MAX_AXES 8

/* A box of elements, without padding. Its coordinates count from its corner. */
typedef struct axm_view {
    int64_t origin; /* the corner's offset */
    int64_t extents[AXM_VIEW_MAX_AXES];
    int64_t strides[AXM_VIEW_MAX_AXES];
} axm_view;

/* The largest view that starts at `corner`. It reaches the tensor's end unless that is blocked. */
AXM_INLINE axm_view axm_view_at(const axm_indexer *indexer, int axis_count, const int64_t *corner) {
    /* An empty tensor's views are empty, and their corners are no elements. */
    axm_view view = {
        indexer->size > 0 ? axm_indexer_offset(indexer, axis_count, corner) : 0, {0}, {0}};
    for (int axis = 0; axis < axis_count; axis++) {
        const axm_run run = axm_indexer_run(indexer, axis, corner[axis]);
        view.extents[axis] = run.length;
        view.strides[axis] = run.stride;
    }
    return view;
}

/* Moves `corner` past the view that starts there. False after the tensor's last view. */
AXM_INLINE bool axm_view_next(const axm_view *view, const axm_indexer *indexer, int axis_count,
                              int64_t *corner) {
    for (int axis = axis_count - 1; axis >= 0; axis--) {
        corner[axis] += view->extents[axis];
        if (corner[axis] < indexer->extents[axis]) {
            return true;
        }
        corner[axis] = 0;
    }
    return false;
}

AXM_INLINE int64_t axm_view_offset(const axm_view *view, int axis_count,
                                   const int64_t *coordinates) {
    int64_t offset = view->origin;
    for (int axis = 0; axis < axis_count; axis++) {
        offset += coordinates[axis] * view->strides[axis];
    }
    return offset;
}

/*
 * The axes in the order of loops that walk the view as it is stored, outermost first. The last has
 * the least stride, so it is the one to vectorise. Axes of extent 1 come first.
 */
AXM_INLINE void axm_view_order(const axm_view *view, int axis_count, int *order) {
    int64_t keys[AXM_VIEW_MAX_AXES] = {0};
    for (int axis = 0; axis < axis_count; axis++) {
        const int64_t stride = view->strides[axis];
        keys[axis] = view->extents[axis] <= 1 ? INT64_MAX : stride < 0 ? -stride : stride;
        int place = axis;
        for (; place > 0 && keys[order[place - 1]] < keys[axis]; place--) {
            order[place] = order[place - 1];
        }
        order[place] = axis;
    }
}

/* The same view, whose axis i is the axis order[i]. */
AXM_INLINE axm_view axm_view_permute(const axm_view *view, int axis_count, const int *order) {
    axm_view permuted = {view->origin, {0}, {0}};
    for (int i = 0; i < axis_count; i++) {
        permuted.extents[i] = view->extents[order[i]];
        permuted.strides[i] = view->strides[order[i]];
    }
    return permuted;
}

#endif
