/* What the files of remapping share. */
#ifndef AXM_GRAPH_REMAP_H
#define AXM_GRAPH_REMAP_H

#include <axismap/remap.h>

/* A checked transpose, both ways. */
typedef struct axm_axis_moves {
    int rank;
    int old_axes[AXM_MAX_RANK]; /* by new axis: the transpose as a list */
    int new_axes[AXM_MAX_RANK]; /* by old axis: its inverse */
} axm_axis_moves;

axm_status axm_axis_moves_read(const axm_permutation *transpose, axm_axis_moves *moves,
                               axm_error *error);

/* The transpose that sorts axes by their `places`. Those with the same place keep their order. */
axm_status axm_transpose_by_places(const int *places, int rank, axm_permutation *transpose,
                                   axm_error *error);

#endif
