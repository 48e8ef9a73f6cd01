#include "tools/compare/placement.h"

void axm_placement_init(axm_map *placement, const axm_layout *layout, const axm_axes *axes,
                        int64_t start) {
    axm_map_bind(placement, layout, &axes->by_letter, NULL, NULL);
    axm_map_coalesce(placement);
    axm_map_trim(placement);
    placement->origin = start;
}

int64_t axm_placement_offset(const axm_map *placement, const axm_axes *axes, int64_t position) {
    int64_t coordinates[AXM_MAX_AXES];
    for (int axis = axes->count - 1; axis >= 0; axis--) {
        coordinates[axes->letters[axis] - 'A'] = position % axes->extents[axis];
        position /= axes->extents[axis];
    }
    return axm_map_offset(placement, coordinates);
}

int64_t axm_placement_position(const axm_map *placement, const axm_axes *axes, int64_t offset) {
    int64_t coordinates[AXM_MAX_AXES];
    if (!axm_map_invert(placement, offset, coordinates)) {
        return -1;
    }
    int64_t position = 0;
    for (int axis = 0; axis < axes->count; axis++) {
        position += coordinates[axes->letters[axis] - 'A'] * axes->strides[axis];
    }
    return position;
}

/* From the largest stride down, each digit goes as far as its axis has room for. */
int64_t axm_placement_last(const axm_map *placement) {
    int64_t along[AXM_MAX_AXES] = {0};
    int64_t last = placement->origin;
    for (const axm_digit *d = placement->digits; d < placement->digits + placement->count; d++) {
        const int64_t room = placement->extents[d->axis] - 1 - along[d->axis];
        const int64_t value = axm_min(d->extent - 1, room / d->step);
        along[d->axis] += value * d->step;
        last += value * d->stride;
    }
    return last;
}
