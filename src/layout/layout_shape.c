/* Layouts bound to extents: stored shapes both ways, and indexers. */
#include "layout/layout.h"

#include <inttypes.h>
#include <string.h>

#include "layout/checks.h"
#include "layout/map.h"
#include "support/arithmetic.h"
#include "support/text.h"

int64_t axm_factor_extent(const axm_layout *layout, const axm_factor *factor,
                          const axm_extents *extents) {
    if (factor->axis == AXM_UNIT_AXIS) {
        return 1;
    }
    if (factor->block != 0) {
        return factor->block;
    }
    const int64_t extent = extents->values[factor->axis - 'A'];
    const int64_t blocks = axm_layout_block_product(layout, factor->axis);
    return blocks == 1 ? extent : axm_divide_up(extent, blocks);
}

bool axm_factor_is_open(const axm_factor *factor, const axm_extents *extents) {
    return factor->axis != AXM_UNIT_AXIS && factor->block == 0 &&
           (extents->known_bits >> (factor->axis - 'A') & 1) == 0;
}

/* One dimension of a layout: the axes whose extents are open, and the product of the rest. */
typedef struct dimension_parts {
    char open_axes[AXM_MAX_AXES + 1];
    int open_count;
    int64_t known_product; /* with the padding of a pitch, once no axis is open */
} dimension_parts;

static axm_status fail_too_long(const axm_layout *layout, int dimension, axm_error *error) {
    return AXM_FAIL(error, AXM_LIMIT,
                    "dimension %d of layout \"%s\" is past the limit of 2^63-1 elements", dimension,
                    axm_layout_quote(layout).text);
}

static axm_status find_parts(const axm_layout *layout, int dimension, const axm_extents *extents,
                             dimension_parts *parts, axm_error *error) {
    *parts = (dimension_parts){.known_product = 1};
    int64_t product = 1;
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->dimension != dimension) {
            continue;
        }
        if (axm_factor_is_open(factor, extents)) {
            parts->open_axes[parts->open_count++] = factor->axis;
            continue;
        }
        const int64_t extent = axm_factor_extent(layout, factor, extents);
        if (!axm_checked_multiply(product, axm_max(extent, 1), &product)) {
            return fail_too_long(layout, dimension, error);
        }
        parts->known_product *= extent;
    }
    const int64_t pitch = layout->pitches[dimension];
    if (pitch != 0 && parts->open_count == 0 &&
        !axm_checked_multiply(axm_divide_up(parts->known_product, pitch), pitch,
                              &parts->known_product)) {
        return fail_too_long(layout, dimension, error);
    }
    return AXM_OK;
}

static axm_status fail_open(const axm_layout *layout, int dimension, const dimension_parts *parts,
                            int64_t size, axm_error *error) {
    char axes[4 * AXM_MAX_AXES];
    axm_text text = {axes, sizeof axes, 0};
    for (int i = 0; i < parts->open_count; i++) {
        const char *separator = i + 1 == parts->open_count ? " and " : ", ";
        axm_text_append(&text, "%s%c", i > 0 ? separator : "", parts->open_axes[i]);
    }
    if (layout->pitches[dimension] != 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "layout \"%s\" pads dimension %d with \"%%%" PRId64
                        "\", so its size does not tell the extent of %s; give %s, as in %c=1",
                        axm_layout_quote(layout).text, dimension, layout->pitches[dimension], axes,
                        parts->open_count > 1 ? "each" : "it", parts->open_axes[0]);
    }
    const char *remedy = parts->open_count == 2 ? "one of them" : "all but one of them";
    return AXM_FAIL(error, AXM_INVALID,
                    "layout \"%s\" merges %s into one dimension of %" PRId64
                    "; give %s, as in %c=1",
                    axm_layout_quote(layout).text, axes, size,
                    parts->known_product == 0 ? "every extent in it" : remedy,
                    parts->open_axes[parts->open_count - 1]);
}

static axm_status fail_mismatch(const axm_layout *layout, const axm_shape *shape, int dimension,
                                const axm_extents *given, const dimension_parts *parts,
                                axm_error *error) {
    char causes[256] = "";
    axm_text text = {causes, sizeof causes, 0};
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        const int64_t extent = axm_extents_get(given, factor->axis);
        if (factor->dimension == dimension && factor->block == 0 && extent != AXM_UNKNOWN) {
            axm_text_append(&text, "%s %c=%" PRId64, text.length == 0 ? " with" : "", factor->axis,
                            extent);
        }
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "layout \"%s\"%s needs dimension %d to be %s%" PRId64 ", but the shape is %s",
                    axm_layout_quote(layout).text, causes, dimension,
                    parts->open_count > 0 ? "a multiple of " : "", parts->known_product,
                    axm_list_print(shape->extents, shape->rank).text);
}

static axm_status settle_dimension(const axm_layout *layout, const axm_shape *shape, int dimension,
                                   axm_extents *extents, axm_error *error) {
    const int64_t size = shape->extents[dimension];
    dimension_parts parts;
    AXM_TRY(find_parts(layout, dimension, extents, &parts, error));
    if (layout->pitches[dimension] != 0 && parts.open_count > 0) {
        return fail_open(layout, dimension, &parts, size, error);
    }
    const bool must_equal = parts.open_count == 0 || parts.known_product == 0;
    if (must_equal ? size != parts.known_product : size % parts.known_product != 0) {
        return fail_mismatch(layout, shape, dimension, extents, &parts, error);
    }
    /* What is left belongs to the one open axis. Only 1 can be shared out in just one way. */
    const int64_t left = must_equal ? 0 : size / parts.known_product;
    if (parts.open_count > (must_equal ? 0 : 1) && left != 1) {
        return fail_open(layout, dimension, &parts, size, error);
    }
    for (int i = 0; i < parts.open_count; i++) {
        const char axis = parts.open_axes[i];
        int64_t extent = 0;
        if (!axm_checked_multiply(left, axm_layout_block_product(layout, axis), &extent)) {
            return AXM_FAIL(error, AXM_LIMIT, "axis %c is past the limit of 2^63-1 elements", axis);
        }
        AXM_TRY(axm_extents_set(extents, axis, extent, error));
    }
    return AXM_OK;
}

/* A swizzle moves an element within an aligned run, so the tensor must be whole runs. */
static axm_status check_swizzle(const axm_layout *layout, const axm_shape *shape,
                                axm_error *error) {
    const int64_t run = (int64_t)1 << (layout->swizzle.bits + layout->swizzle.base);
    int64_t count = 0;
    /* This cannot fail but for an unknown extent, which may yet make the runs whole. */
    if (run == 1 || axm_shape_count(shape, &count, NULL) != AXM_OK || count % run == 0) {
        return AXM_OK;
    }
    axm_error_set(error,
                  "the swizzle would leave the tensor: it needs a multiple of %" PRId64
                  " elements, but the shape %s has %" PRId64,
                  run, axm_list_print(shape->extents, shape->rank).text, count);
    return axm_layout_point_at(layout, '^', AXM_INVALID, error);
}

/* The shape has been checked. */
static axm_status find_extents(const axm_layout *layout, const axm_shape *shape,
                               const axm_extents *given, axm_extents *extents, axm_error *error) {
    if (shape->rank != layout->rank) {
        return AXM_FAIL(error, AXM_INVALID,
                        "layout \"%s\" has rank %d, but the shape %s has rank %d",
                        axm_layout_quote(layout).text, layout->rank,
                        axm_list_print(shape->extents, shape->rank).text, shape->rank);
    }
    *extents = given != NULL ? *given : (axm_extents){0};
    const uint32_t foreign_bits = extents->known_bits & ~axm_layout_axis_bits(layout);
    for (int axis = 0; foreign_bits >> axis != 0; axis++) {
        if ((foreign_bits >> axis & 1) != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "an extent is given for %c, but layout \"%s\" has no such axis",
                            'A' + axis, axm_layout_quote(layout).text);
        }
    }
    for (int dimension = 0; dimension < shape->rank; dimension++) {
        if (shape->extents[dimension] != AXM_UNKNOWN) {
            AXM_TRY(settle_dimension(layout, shape, dimension, extents, error));
        }
    }
    return AXM_OK;
}

axm_status axm_layout_extents(const axm_layout *layout, const axm_shape *shape,
                              const axm_extents *given, axm_extents *extents, axm_error *error) {
    int64_t count = 0;
    AXM_TRY(axm_shape_count(shape, &count, error));
    AXM_TRY(find_extents(layout, shape, given, extents, error));
    return check_swizzle(layout, shape, error);
}

axm_status axm_layout_partial_extents(const axm_layout *layout, const axm_shape *shape,
                                      const axm_extents *given, axm_extents *extents,
                                      axm_error *error) {
    int64_t count = 0;
    AXM_TRY(axm_partial_shape_count(shape, &count, error));
    AXM_TRY(find_extents(layout, shape, given, extents, error));
    return check_swizzle(layout, shape, error);
}

static axm_status find_shape(const axm_layout *layout, const axm_extents *extents, bool is_partial,
                             axm_shape *shape, axm_error *error) {
    shape->rank = layout->rank;
    for (int dimension = 0; dimension < layout->rank; dimension++) {
        dimension_parts parts;
        AXM_TRY(find_parts(layout, dimension, extents, &parts, error));
        if (parts.open_count > 0 && !is_partial) {
            return AXM_FAIL(error, AXM_INVALID,
                            "layout \"%s\" needs the extent of %c, which is unknown",
                            axm_layout_quote(layout).text, parts.open_axes[0]);
        }
        shape->extents[dimension] = parts.open_count > 0 ? AXM_UNKNOWN : parts.known_product;
    }
    int64_t count = 0;
    AXM_TRY(axm_partial_shape_count(shape, &count, error));
    return check_swizzle(layout, shape, error);
}

axm_status axm_layout_shape(const axm_layout *layout, const axm_extents *extents, axm_shape *shape,
                            axm_error *error) {
    return find_shape(layout, extents, false, shape, error);
}

axm_status axm_layout_partial_shape(const axm_layout *layout, const axm_extents *extents,
                                    axm_shape *shape, axm_error *error) {
    return find_shape(layout, extents, true, shape, error);
}

axm_status axm_layout_check_order(const axm_layout *layout, const char *axes, axm_error *error) {
    char letters[AXM_MAX_AXES + 1];
    const bool right_length = strlen(axes) == (size_t)axm_layout_axes(layout, letters);
    uint32_t seen_bits = 0;
    for (int i = 0; right_length && axm_is_letter(axes[i]); i++) {
        seen_bits |= 1U << (axm_to_upper(axes[i]) - 'A');
    }
    if (!right_length || seen_bits != axm_layout_axis_bits(layout)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the order of coordinates \"%.64s\" must name each of \"%s\" once", axes,
                        letters);
    }
    return AXM_OK;
}

axm_status axm_layout_indexer(const axm_layout *layout, const axm_extents *extents,
                              const char *axes, axm_indexer *indexer, axm_error *error) {
    axm_shape shape;
    AXM_TRY(axm_layout_shape(layout, extents, &shape, error));
    AXM_TRY(axm_layout_check_order(layout, axes, error));
    int64_t bound = 1; /* an empty dimension can hide a product that the shape's check missed */
    for (int i = 0; i < layout->factor_count; i++) {
        const int64_t extent = axm_factor_extent(layout, &layout->factors[i], extents);
        if (!axm_checked_multiply(bound, axm_max(extent, 1), &bound)) {
            return AXM_FAIL(error, AXM_LIMIT, "the extents are past the limit of 2^63-1 elements");
        }
    }
    axm_map map;
    axm_map_bind(&map, layout, extents, NULL, NULL);
    axm_map_indexer(&map, axes, indexer);
    if (layout->swizzle.bits == 0) {
        axm_private_find_strides(indexer);
    }
    return AXM_OK;
}
