/* The pictures of `explain`, in text. */
#ifndef AXM_TOOLS_CLI_PRINTING_PICTURE_H
#define AXM_TOOLS_CLI_PRINTING_PICTURE_H

#include "move/plan.h"

/* One side of a plan. The indexers of both sides list their coordinates in the source's order. */
typedef struct axm_explained_side {
    const axm_plan_side *side;
    axm_indexer indexer;
} axm_explained_side;

/* Draws the corners of `drawn`, where each cell holds the offset of its element in `source`. */
void axm_explain_picture(const axm_explained_side *drawn, const axm_explained_side *source);

#endif
