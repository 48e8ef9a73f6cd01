/* Where an interval of one axis lies in a stored tensor. */
#include <axismap/remap.h>

#include <inttypes.h>

#include "layout/layout.h"
#include "support/arithmetic.h"
#include "support/text.h"

/* An axis's letter within its dimension: in "N(GC4cM)H2c", C has G outside it and 4cM inside. */
typedef struct axis_place {
    const axm_factor *letter;
    int64_t outside; /* the product of the factors outside the letter, or AXM_UNKNOWN */
    int64_t inside;
    int64_t joined; /* of the axis's largest blocks, where they follow the letter directly */
} axis_place;

/* The layout's partial shape has been checked, so the product fits. */
static int64_t product_of(const axm_layout *layout, const axm_extents *extents, int dimension,
                          int first, int end) {
    int64_t product = 1;
    for (int i = first; i < end; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->dimension == dimension) {
            if (axm_factor_is_open(factor, extents)) {
                return AXM_UNKNOWN;
            }
            product *= axm_factor_extent(layout, factor, extents);
        }
    }
    return product;
}

static axm_status find_place(const axm_layout *layout, const axm_extents *extents, char axis,
                             axis_place *place, axm_error *error) {
    if (!axm_is_letter(axis)) {
        return AXM_FAIL(error, AXM_INVALID, "an axis is named by one letter, from A to Z");
    }
    const axm_factor *factors = layout->factors;
    const int count = layout->factor_count;
    int at = 0;
    bool blocks_before = false;
    for (; at < count && (factors[at].axis != axis || factors[at].block != 0); at++) {
        blocks_before = blocks_before || factors[at].axis == axis;
    }
    if (at == count) {
        return AXM_FAIL(error, AXM_INVALID, "layout \"%s\" has no axis %c",
                        axm_layout_spelling(layout).text, axis);
    }
    const int dimension = factors[at].dimension;
    *place = (axis_place){&factors[at], product_of(layout, extents, dimension, 0, at),
                          product_of(layout, extents, dimension, at + 1, count), 1};
    for (int i = at + 1; !blocks_before && i < count && factors[i].dimension == dimension; i++) {
        if (factors[i].axis == axis) {
            place->joined *= factors[i].block;
        } else if (product_of(layout, extents, dimension, i, i + 1) != 1) {
            break;
        }
    }
    return AXM_OK;
}

static axm_status check_interval(char axis, int64_t start, int64_t stop, int64_t extent,
                                 axm_error *error) {
    if (start < 0 || stop < start) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%" PRId64 ":%" PRId64 " is no interval; give 0 <= start <= stop", start,
                        stop);
    }
    if (extent != AXM_UNKNOWN && stop > extent) {
        return AXM_FAIL(error, AXM_INVALID, "%" PRId64 ":%" PRId64 " ends past %c=%" PRId64, start,
                        stop, axis, extent);
    }
    return AXM_OK;
}

axm_status axm_remap_interval(const axm_layout *layout, const axm_extents *extents, char axis,
                              int64_t start, int64_t stop, bool *crosses, axm_interval *stored,
                              axm_error *error) {
    AXM_TRY(axm_layout_refuse_tokens(layout, "%@^", "remapping an interval", error));
    axis = axm_to_upper(axis);
    axm_extents known = extents != NULL ? *extents : (axm_extents){0};
    const int64_t extent = axm_extents_get(&known, axis);
    AXM_TRY(check_interval(axis, start, stop, extent, error));
    /* An unknown extent is at least `stop`. With that, the shape bounds all the numbers below. */
    axm_shape shape;
    axis_place place;
    AXM_TRY(axm_extents_set(&known, axis, axm_max(extent, stop), error));
    AXM_TRY(axm_layout_partial_shape(layout, &known, &shape, error));
    AXM_TRY(find_place(layout, &known, axis, &place, error));
    if (place.inside == AXM_UNKNOWN || (place.letter->reversed && extent == AXM_UNKNOWN)) {
        return AXM_FAIL(error, AXM_INVALID, "layout \"%s\" needs the extent of %s%c",
                        axm_layout_spelling(layout).text,
                        place.inside == AXM_UNKNOWN ? "each axis merged after " : "", axis);
    }

    const int64_t block = axm_layout_block_product(layout, axis);
    const int64_t length = stop - start;
    const int64_t first = place.letter->reversed ? extent - stop : start;
    const int64_t blocks = axm_divide_up(length, block);
    /* A partial block is taken whole, so all the rest of it must be padding, and must exist. */
    const bool ends_well = length % block == 0 ||
                           (first + length == extent &&
                            axm_divide_up(first, block) + blocks <= axm_divide_up(extent, block));
    const bool is_whole = length == extent && place.outside != AXM_UNKNOWN;
    const int64_t step = block / place.joined;
    *crosses = (place.outside == 1 || is_whole) && first % step == 0 && ends_well;
    if (*crosses) {
        stored->dimension = place.letter->dimension;
        stored->start = first / step * (place.inside / place.joined);
        stored->stop = stored->start + place.outside * blocks * place.inside;
    }
    return AXM_OK;
}
