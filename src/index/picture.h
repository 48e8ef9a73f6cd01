/* Pictures, as SVG. An access's is axm_access_draw(). */
#ifndef AXM_INDEX_PICTURE_H
#define AXM_INDEX_PICTURE_H

#include "layout/layout.h"
#include "support/text.h"

/*
 * Draws one layout, or a conversion's two, as memory: each cell has its element's coordinates, and
 * that element's offset in the first layout. If `extents` is NULL or large, small ones stand in.
 */
axm_status axm_draw_layouts(const axm_layout *layouts, int count, const axm_extents *extents,
                            int64_t max_cells, axm_text *text, axm_error *error);

#endif
