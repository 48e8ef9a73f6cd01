/* Says how two layouts differ, once their extents are known. */
#include "layout/digits.h"
#include "move/problem.h"
#include "support/arithmetic.h"

/* Whether each axis is in one piece, and runs forwards. */
static bool has_whole_axes(const axm_digits *digits, const axm_extents *extents) {
    for (int i = 0; i < digits->count; i++) {
        const axm_digit *digit = &digits->items[i];
        if (digit->reversed || digit->extent != extents->values[digit->axis - 'A']) {
            return false;
        }
    }
    return digits->swizzle.bits == 0;
}

axm_plan_kind axm_problem_kind(const axm_problem *problem) {
    const axm_extents *extents = &problem->extents;
    axm_digits from;
    axm_digits to;
    axm_layout_digits(&problem->source.layout, extents, NULL, &from);
    axm_layout_digits(&problem->target.layout, extents, NULL, &to);
    if (from.padded || to.padded) {
        return AXM_PLAN_REPACK;
    }
    if (axm_layout_equal(&problem->source.layout, &problem->target.layout)) {
        return AXM_PLAN_IDENTITY;
    }
    if (axm_digits_equal(&from, &to)) {
        return AXM_PLAN_RESHAPE;
    }
    return has_whole_axes(&from, extents) && has_whole_axes(&to, extents) ? AXM_PLAN_TRANSPOSE
                                                                          : AXM_PLAN_REPACK;
}

const char *axm_plan_kind_name(axm_plan_kind kind) {
    static const char *const names[] = {"identity", "reshape", "transpose", "repack"};
    return (size_t)kind < AXM_COUNT_OF(names) ? names[kind] : NULL;
}
