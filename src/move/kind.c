/* Says how two layouts differ, once their extents are known. */
#include "layout/map.h"
#include "move/problem.h"
#include "support/arithmetic.h"

/* Whether each axis is in one piece, and runs forwards. */
static bool has_whole_axes(const axm_map *map) {
    bool whole = map->reversed_bits == 0 && map->swizzle.bits == 0;
    for (int i = 0; whole && i < map->count; i++) {
        whole = map->digits[i].extent == map->extents[map->digits[i].axis];
    }
    return whole;
}

axm_plan_kind axm_problem_kind(const axm_problem *problem) {
    const axm_layout *layouts[] = {&problem->source.layout, &problem->target.layout};
    axm_map maps[2];
    for (int i = 0; i < 2; i++) {
        axm_map_bind(&maps[i], layouts[i], &problem->extents, NULL, NULL);
        if (maps[i].padded_bits != 0 || maps[i].has_gaps) {
            return AXM_PLAN_REPACK;
        }
        axm_map_coalesce(&maps[i]);
    }
    if (axm_map_equal(&maps[0], &maps[1])) {
        return axm_layout_equal(layouts[0], layouts[1]) ? AXM_PLAN_IDENTITY : AXM_PLAN_RESHAPE;
    }
    return has_whole_axes(&maps[0]) && has_whole_axes(&maps[1]) ? AXM_PLAN_TRANSPOSE
                                                                : AXM_PLAN_REPACK;
}

const char *axm_plan_kind_name(axm_plan_kind kind) {
    static const char *const names[] = {"identity", "reshape", "transpose", "repack"};
    return (size_t)kind < AXM_COUNT_OF(names) ? names[kind] : NULL;
}
