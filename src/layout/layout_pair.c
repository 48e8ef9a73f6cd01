/* How two layouts relate: whether they have the same axes, and the transpose between them. */
#include "layout/layout.h"

/* Puts a 1 in place of each of these axes. False if one has a block, which no 1 can stand for. */
static bool replace_by_ones(axm_layout *layout, uint32_t axis_bits) {
    for (int i = 0; i < layout->factor_count; i++) {
        axm_factor *factor = &layout->factors[i];
        if (factor->axis != AXM_UNIT_AXIS && (axis_bits >> (factor->axis - 'A') & 1) != 0) {
            if (factor->block != 0) {
                return false;
            }
            *factor = (axm_factor){.axis = AXM_UNIT_AXIS, .dimension = factor->dimension};
        }
    }
    return true;
}

axm_status axm_layout_check_same_axes(const axm_layout *a, const axm_layout *b, axm_error *error) {
    const uint32_t in_a = axm_layout_axis_bits(a);
    const uint32_t in_one = in_a ^ axm_layout_axis_bits(b);
    if (in_one == 0) {
        return AXM_OK;
    }
    int axis = 0;
    while ((in_one >> axis & 1) == 0) {
        axis++;
    }
    const axm_layout *has = (in_a >> axis & 1) != 0 ? a : b;
    const axm_layout *lacks = has == a ? b : a;
    /* Where each has an axis of its own, one is misnamed, and a 1 is no remedy. */
    axm_layout ones = *has;
    const bool ones_help =
        (axm_layout_axis_bits(lacks) & in_one) == 0 && replace_by_ones(&ones, in_one);
    return AXM_FAIL(
        error, AXM_INVALID,
        "layout \"%s\" has the axis %c, but \"%s\" does not; both must name the same axes%s%s",
        axm_layout_quote(has).text, 'A' + axis, axm_layout_quote(lacks).text,
        ones_help ? ", so write a dimension of size one as 1: " : "",
        ones_help ? axm_layout_quote(&ones).text : "");
}

/* The first factor of a dimension, from `factor` on, that is not a 1; or -1. */
static int next_factor(const axm_layout *layout, int dimension, int factor) {
    for (; factor < layout->factor_count; factor++) {
        if (layout->factors[factor].dimension == dimension &&
            layout->factors[factor].axis != AXM_UNIT_AXIS) {
            return factor;
        }
    }
    return -1;
}

static bool same_dimension(const axm_layout *a, int in_a, const axm_layout *b, int in_b) {
    int i = next_factor(a, in_a, 0);
    int j = next_factor(b, in_b, 0);
    for (; i >= 0 && j >= 0; i = next_factor(a, in_a, i + 1), j = next_factor(b, in_b, j + 1)) {
        const axm_factor *x = &a->factors[i];
        const axm_factor *y = &b->factors[j];
        if (x->axis != y->axis || x->reversed != y->reversed || x->block != y->block ||
            (x->block != 0 && axm_factor_step(a, x) != axm_factor_step(b, y))) {
            return false;
        }
    }
    return i == j && a->pitches[in_a] == b->pitches[in_b];
}

/* Finds each dimension of `to` in `from`. Dimensions of size one keep their order. */
static bool match_dimensions(const axm_layout *from, const axm_layout *to, int *list) {
    uint32_t used = 0;
    for (int i = 0; i < to->rank; i++) {
        int found = 0;
        while (found < from->rank &&
               ((used >> found & 1) != 0 || !same_dimension(from, found, to, i))) {
            found++;
        }
        if (found == from->rank) {
            return false;
        }
        list[i] = found;
        used |= (uint32_t)1 << found;
    }
    return from->rank == to->rank;
}

axm_status axm_layout_transpose(const axm_layout *from, const axm_layout *to,
                                axm_permutation *transpose, axm_error *error) {
    int list[AXM_MAX_RANK];
    if (!axm_layout_equal(from, to)) {
        AXM_TRY(axm_layout_refuse_tokens(from, "^", "a transpose", error));
        AXM_TRY(axm_layout_refuse_tokens(to, "^", "a transpose", error));
    }
    if (match_dimensions(from, to, list)) {
        return axm_permutation_from_list(transpose, list, to->rank, error);
    }
    if (axm_layout_is_plain(from) != axm_layout_is_plain(to)) {
        return AXM_FAIL(
            error, AXM_INVALID, "layout \"%s\" is more than an order of axes: it has %s",
            axm_layout_quote(axm_layout_is_plain(from) ? to : from).text,
            axm_layout_find_token(from, "%") != '\0' || axm_layout_find_token(to, "%") != '\0'
                ? "a pitch"
                : "a block, a merge, a reversal or a 1");
    }
    AXM_TRY(axm_layout_check_same_axes(from, to, error));
    return AXM_FAIL(error, AXM_INVALID,
                    "layouts \"%s\" and \"%s\" differ in more than the order of their dimensions",
                    axm_layout_quote(from).text, axm_layout_quote(to).text);
}
