/*
 * A placement says where a layout puts the golden elements in a dump. It is a trimmed map, so all
 * spellings that place the elements alike have the same one. Its origin is its start in the dump.
 */
#ifndef AXM_TOOLS_COMPARE_PLACEMENT_H
#define AXM_TOOLS_COMPARE_PLACEMENT_H

#include "layout/map.h"
#include "tools/compare/elements.h"

/* The layout has just these axes, and has passed axm_layout_shape(). */
void axm_placement_init(axm_map *placement, const axm_layout *layout, const axm_axes *axes,
                        int64_t start);

/* From a golden position to an offset in the dump, and back. Padding gives -1. */
int64_t axm_placement_offset(const axm_map *placement, const axm_axes *axes, int64_t position);
int64_t axm_placement_position(const axm_map *placement, const axm_axes *axes, int64_t offset);

/* The largest offset of any element, without regard to a swizzle. */
int64_t axm_placement_last(const axm_map *placement);

#endif
