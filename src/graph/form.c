#include "graph/form.h"

#include <string.h>

static int find_axis(const axm_subaxes *subaxes, int axis) {
    int at = 0;
    while (subaxes->items[at].axis != axis) {
        at++;
    }
    return at;
}

axm_subaxes axm_dimensions_of(axm_catalog *catalog, const axm_arrangement *arrangement) {
    const axm_op_rule *rule = arrangement->rule;
    axm_subaxes dimensions = {0};
    for (int i = 0; i < arrangement->subaxes.count; i++) {
        const axm_subaxis *subaxis = &arrangement->subaxes.items[i];
        if (i > 0 && subaxis[-1].axis == subaxis->axis) {
            int64_t *extent = &dimensions.items[dimensions.count - 1].extent;
            axm_extent_multiply(&catalog->orders.symbols, *extent, subaxis->extent, extent);
        } else {
            dimensions.items[dimensions.count++] = *subaxis;
        }
    }
    const uint32_t long_axes = rule->long_bits;
    int first = 0; /* of the sequence: the axes above extent 1 lie in [first, end) */
    int end = 0;
    for (int i = rule->axis_count - 1; i >= 0; i--) {
        const bool is_long = (long_axes & axm_axis_bit(rule->sequence[i])) != 0;
        end = is_long && end == 0 ? i + 1 : end;
        first = is_long ? i : first;
    }
    for (int i = end - 1; i >= 0; i--) {
        if ((long_axes & axm_axis_bit(rule->sequence[i])) == 0) {
            const int at = i < first ? 0 : find_axis(&dimensions, rule->sequence[i + 1]);
            axm_subaxes_insert(&dimensions, at, (axm_subaxis){1, rule->sequence[i], 0});
        }
    }
    for (int i = end; i < rule->axis_count; i++) {
        const int at = i == 0 ? 0 : find_axis(&dimensions, rule->sequence[i - 1]) + 1;
        axm_subaxes_insert(&dimensions, at, (axm_subaxis){1, rule->sequence[i], 0});
    }
    axm_subaxes_sort(rule, &dimensions);
    return dimensions;
}

/* A term as stored, before the catalog keeps it. */
typedef struct form_draft {
    axm_shape shape;
    char letters[AXM_MAX_RANK + 1];
    int transpose[AXM_MAX_RANK];
    bool as_written;
} form_draft;

static form_draft describe(const axm_op_rule *rule, const axm_term *term,
                           const axm_subaxes *dimensions) {
    form_draft form = {.as_written = true};
    int rank = 0;
    int last = -1;
    for (const axm_subaxis *d = dimensions->items; d < dimensions->items + dimensions->count; d++) {
        const bool has_axis = (term->axis_bits & axm_axis_bit(d->axis)) != 0;
        if (has_axis || (rank > 0 && (term->broadcast_bits & axm_axis_bit(d->axis)) != 0)) {
            const int position = has_axis ? axm_term_position(term, d->axis) : -1;
            form.as_written = form.as_written && position > last;
            last = position;
            form.letters[rank] = axm_axis_letter(d->axis);
            form.transpose[rank] = has_axis ? term->dimensions[position] : -1;
            form.shape.extents[rank++] = has_axis ? axm_subaxis_extent(rule, term, d) : 1;
        }
    }
    form.shape.rank = rank;
    return form;
}

/* One element that is broadcast over leading dimensions needs no reshape, in any order. */
static bool is_lone_element(const axm_op_rule *rule, const axm_term *term) {
    return term < rule->terms + rule->operand_count && term->broadcast_bits != 0 &&
           term->long_bits == 0;
}

axm_form axm_form_of(axm_catalog *catalog, const axm_op_rule *rule, const axm_term *term,
                     const axm_subaxes *dimensions, bool is_squeezed) {
    const form_draft form = describe(rule, term, dimensions);
    if (term->count == 0 || (!is_squeezed && (form.as_written || is_lone_element(rule, term)))) {
        return term->written;
    }
    return (axm_form){axm_catalog_shape(catalog, &form.shape),
                      axm_catalog_text(catalog, form.letters),
                      axm_catalog_permutation(catalog, form.transpose, form.shape.rank)};
}

static bool is_within(const axm_op_rule *rule, const axm_subaxes *dimensions, int limit) {
    for (int t = 0; dimensions->count > limit && t < rule->term_count; t++) {
        if (describe(rule, &rule->terms[t], dimensions).shape.rank > limit) {
            return false;
        }
    }
    return true;
}

/* Takes one dimension away, if any can go. */
static bool squeeze_one(axm_catalog *catalog, const axm_op_rule *rule, axm_subaxes *dimensions) {
    const uint32_t needed = rule->whole_bits | rule->named_bits | rule->innermost_bits;
    axm_subaxis *const end = dimensions->items + dimensions->count;
    axm_subaxis *gone = dimensions->items;
    while (gone < end && (gone->extent != 1 || (needed & axm_axis_bit(gone->axis)) != 0)) {
        gone++;
    }
    for (axm_subaxis *d = dimensions->items; gone == end && d + 1 < end; d++) {
        if (d->extent != 1 && (rule->alike[d->axis] & axm_axis_bit(d[1].axis)) != 0) {
            axm_extent_multiply(&catalog->orders.symbols, d->extent, d[1].extent, &d->extent);
            gone = d + 1;
        }
    }
    if (gone < end) {
        memmove(gone, gone + 1, (size_t)(end - gone - 1) * sizeof *gone);
        dimensions->count--;
    }
    return gone < end;
}

bool axm_dimensions_squeeze(axm_catalog *catalog, const axm_op_rule *rule, int limit,
                            axm_subaxes *dimensions) {
    while (!is_within(rule, dimensions, limit)) {
        if (!squeeze_one(catalog, rule, dimensions)) {
            return false;
        }
    }
    return true;
}

bool axm_dimensions_fit(axm_catalog *catalog, const axm_op_rule *rule, const axm_term *term,
                        const axm_shape *shape, axm_subaxes *dimensions) {
    if (shape->rank != dimensions->count || term->long_bits != rule->long_bits) {
        return false;
    }
    axm_subaxes fitted = {.count = dimensions->count};
    int next[2] = {0, 0}; /* where to look for the next axis of extent 1, and the next other one */
    for (int d = 0; d < shape->rank; d++) {
        const bool is_long = shape->extents[d] != 1;
        int *at = &next[is_long];
        while (*at < dimensions->count && (dimensions->items[*at].extent != 1) != is_long) {
            ++*at;
        }
        if (*at == dimensions->count) {
            return false;
        }
        fitted.items[d] = dimensions->items[(*at)++];
    }
    axm_subaxes_sort(rule, &fitted);
    const bool fits = axm_form_of(catalog, rule, term, &fitted, false).shape == shape;
    *dimensions = fits ? fitted : *dimensions;
    return fits;
}
