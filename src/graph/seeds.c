/* The *seeds* are the arrangements that a rule names: its listed layouts, or the written order. */
#include "graph/arrangement.h"

static axm_form as_written(axm_catalog *catalog, const axm_term *term) {
    return (axm_form){term->shape,
                      term->opaque ? "_" : axm_catalog_text(catalog, axm_term_spelling(term).text),
                      axm_catalog_permutation(catalog, NULL, term->shape->rank)};
}

/* For each dimension of a layout, the term's dimension that holds its first factor. */
static const axm_permutation *transpose_to(axm_catalog *catalog, const axm_term *term,
                                           const axm_layout *layout) {
    int list[AXM_MAX_RANK];
    for (int i = 0, unit = 0, d = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->dimension != d) {
            continue;
        }
        while (unit < term->count && term->axes[unit] != AXM_NO_AXIS) {
            unit++;
        }
        const int position =
            factor->axis == AXM_UNIT_AXIS ? unit++ : axm_term_position(term, factor->axis - 'A');
        list[d++] = position < term->count ? term->dimensions[position] : -1;
    }
    return axm_catalog_permutation(catalog, list, layout->rank);
}

/* A pinned term's order and form. One that the rule gives no letters gets A, B, C and so on. */
static axm_element_order *follow_pin(axm_catalog *catalog, const axm_term *term, axm_form *form) {
    axm_shape shape = {.rank = term->shape->rank};
    char letters[AXM_MAX_RANK + 1] = {0};
    int list[AXM_MAX_RANK];
    bool moves = false;
    for (int d = 0; d < shape.rank; d++) {
        list[d] = (unsigned char)term->pin[d];
        letters[d] = axm_axis_letter(term->opaque ? list[d] : term->axes[list[d]]);
        shape.extents[d] = term->shape->extents[list[d]];
        moves = moves || list[d] != d;
    }
    if (moves) {
        *form = (axm_form){axm_catalog_shape(catalog, &shape), axm_catalog_text(catalog, letters),
                           axm_catalog_permutation(catalog, list, shape.rank)};
    }
    return axm_order_make(&catalog->orders, shape.extents, list, shape.rank);
}

/* A term's order in a listed layout, and its stored shape. NULL if a block would pad its axis. */
static axm_element_order *lay_out(axm_catalog *catalog, const axm_term *term,
                                  const axm_layout *layout, axm_shape *shape) {
    axm_extents by_letter = {0};
    for (int i = 0; i < term->count; i++) {
        if (term->axes[i] != AXM_NO_AXIS) {
            by_letter.values[term->axes[i]] = term->extents[i];
        }
    }
    axm_map map;
    axm_map_bind(&map, layout, &by_letter, &catalog->orders.symbols, NULL);
    *shape = (axm_shape){.rank = layout->rank};
    for (int d = 0; map.padded_bits == 0 && d < shape->rank; d++) {
        shape->extents[d] = axm_map_dimension(&map, d);
    }
    int64_t extents[AXM_MAX_SUBAXES];
    int keys[AXM_MAX_SUBAXES];
    for (int i = 0; i < map.count; i++) {
        const axm_digit *digit = &map.digits[i];
        extents[i] = digit->extent;
        keys[i] = axm_term_position(term, digit->axis) * AXM_MAX_SUBAXES;
        while ((digit = axm_map_above(&map, digit->axis, digit->step)) != NULL) {
            keys[i]++;
        }
    }
    return map.padded_bits == 0 ? axm_order_make(&catalog->orders, extents, keys, (int)map.count)
                                : NULL;
}

static bool serves(const axm_layout *layout, const axm_term *term) {
    return !term->opaque && axm_layout_axis_bits(layout) == term->axis_bits;
}

static axm_status check_listed(const axm_op_rule *rule, const axm_listed *listed,
                               axm_error *error) {
    for (int i = 0; i < listed->count; i++) {
        const axm_layout *l = &listed->layouts[i];
        bool used = false;
        for (int t = 0; t < rule->term_count; t++) {
            used = used || serves(l, &rule->terms[t]);
        }
        for (const axm_layout *earlier = listed->layouts; earlier < l; earlier++) {
            if (axm_layout_axis_bits(earlier) == axm_layout_axis_bits(l)) {
                return AXM_FAIL(error, AXM_INVALID,
                                "\"%s\" and \"%s\" have the same axes; give each its own \"in\", "
                                "or give the terms different letters",
                                axm_layout_spelling(earlier).text, axm_layout_spelling(l).text);
            }
        }
        if (!used) {
            return AXM_FAIL(error, AXM_INVALID, "no operand or result has the axes of \"%s\"",
                            axm_layout_spelling(l).text);
        }
    }
    return AXM_OK;
}

/* The subaxes of a clause's first layout, which are all that a priced clause looks at. */
static axm_subaxes subaxes_in(const axm_op_rule *rule, const axm_layout *layout) {
    axm_subaxes subaxes = {0};
    for (const axm_factor *f = layout->factors; f < layout->factors + layout->factor_count; f++) {
        if (f->axis != AXM_UNIT_AXIS && rule->extents[f->axis - 'A'] != 1) {
            subaxes.items[subaxes.count++] =
                (axm_subaxis){.axis = f->axis - 'A', .place = f->block != 0};
        }
    }
    return subaxes;
}

/* The clause `number`, or for -1 every term as written. `*made` stays NULL if it does not fit. */
static axm_status arrange_listed(axm_catalog *catalog, axm_op_rule *rule, int number,
                                 axm_arrangement **made, axm_error *error) {
    axm_arena *arena = &catalog->arena;
    const axm_listed listed = number >= 0 ? rule->listed.items[number] : (axm_listed){0};
    AXM_TRY(check_listed(rule, &listed, error));
    axm_arrangement a = {.rule = rule, .listed = number, .moves_nothing = true};
    a.cost.changes = rule->alternative > 0 ? 1 : 0;
    a.subaxes = listed.layouts != NULL ? subaxes_in(rule, listed.layouts) : axm_rule_subaxes(rule);
    a.orders = AXM_NEW(arena, axm_element_order *, rule->term_count);
    a.forms = AXM_NEW(arena, axm_form, rule->term_count);
    if (a.orders == NULL || a.forms == NULL) {
        return AXM_NO_MEMORY;
    }
    for (int t = 0; t < rule->term_count; t++) {
        const axm_term *term = &rule->terms[t];
        a.forms[t] = term->written;
        a.orders[t] =
            term->pin != NULL ? follow_pin(catalog, term, &a.forms[t]) : &catalog->orders.row_major;
        for (int i = 0; term->pin == NULL && i < listed.count; i++) {
            const axm_layout *layout = &listed.layouts[i];
            if (serves(layout, term)) {
                axm_shape shape;
                a.orders[t] = lay_out(catalog, term, layout, &shape);
                a.forms[t] = (axm_form){axm_catalog_shape(catalog, &shape),
                                        axm_catalog_text(catalog, axm_layout_spelling(layout).text),
                                        transpose_to(catalog, term, layout)};
            }
        }
        if (a.orders[t] == NULL) {
            return AXM_OK;
        }
        a.moves_nothing = a.moves_nothing && a.orders[t]->count == 0;
        a.cost.changes |= a.forms[t].layout != term->written.layout ? 1 : 0;
    }
    *made = axm_arena_copy(arena, &a, sizeof a);
    return *made != NULL ? AXM_OK : AXM_NO_MEMORY;
}

/* Merges the terms' orders of their axes, with the innermost ones last. False if terms disagree. */
static bool find_sequence(axm_op_rule *rule) {
    uint32_t earlier[AXM_MAX_AXES] = {0};
    uint32_t left = 0;
    for (const axm_term *term = rule->terms; term < rule->terms + rule->term_count; term++) {
        uint32_t seen = 0;
        for (int i = 0; i < term->count; i++) {
            if (term->axes[i] != AXM_NO_AXIS) {
                earlier[term->axes[i]] |= seen;
                seen |= axm_axis_bit(term->axes[i]);
            }
        }
        left |= seen;
    }
    bool agree = true;
    for (rule->axis_count = 0; left != 0; rule->axis_count++) {
        int best = 0;
        int best_score = INT32_MAX;
        for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
            const int score = 2 * rule->innermost[axis] + ((earlier[axis] & left) != 0 ? 1 : 0);
            if ((left & axm_axis_bit(axis)) != 0 && score < best_score) {
                best = axis;
                best_score = score;
            }
        }
        agree = agree && best_score % 2 == 0;
        rule->sequence[rule->axis_count] = (int8_t)best;
        rule->long_bits |= rule->extents[best] != 1 ? axm_axis_bit(best) : 0;
        left &= ~axm_axis_bit(best);
    }
    return agree;
}

/* Two axes are alike if the rule says the same of both, and they are long in the same terms. */
static void find_alike(axm_op_rule *rule) {
    const uint32_t plain = ~(rule->whole_bits | rule->innermost_bits);
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        const uint32_t bit = 1U << axis;
        const uint32_t named = (rule->named_bits & bit) != 0 ? rule->named_bits : ~rule->named_bits;
        rule->alike[axis] = (plain & bit) != 0 ? plain & named : 0;
    }
    for (int t = 0; t < rule->term_count; t++) {
        const uint32_t long_axes = rule->terms[t].long_bits;
        for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
            rule->alike[axis] &= (long_axes >> axis & 1) != 0 ? long_axes : ~long_axes;
        }
    }
}

static bool may_run_as_written(const axm_op_rule *rule) {
    bool allowed = true;
    for (const axm_term *term = rule->terms; term < rule->terms + rule->term_count; term++) {
        for (int i = 0, last = 0; i < term->count; i++) {
            const int place = term->axes[i] != AXM_NO_AXIS ? rule->innermost[term->axes[i]] : last;
            allowed = allowed && place >= last;
            last = place;
        }
    }
    return allowed;
}

static axm_status add_seed(axm_catalog *catalog, axm_op_rule *rule, axm_arrangement *seed) {
    return seed != NULL && AXM_APPEND(&catalog->arena, rule->seeds, seed) ? AXM_OK : AXM_NO_MEMORY;
}

axm_status axm_rule_seed(axm_catalog *catalog, axm_op_rule *rule, axm_error *error) {
    for (int t = 0; t < rule->term_count; t++) {
        rule->terms[t].written = as_written(catalog, &rule->terms[t]);
        rule->rank = (int)axm_max(rule->rank, rule->terms[t].shape->rank);
    }
    rule->innermost_bits = axm_innermost_bits(rule->innermost);
    const bool terms_agree = find_sequence(rule);
    find_alike(rule);
    const axm_subaxes subaxes = axm_rule_subaxes(rule);
    if (rule->kind == AXM_RULE_FREE && (terms_agree || !may_run_as_written(rule))) {
        axm_arrangement *seed = axm_arrange(catalog, rule, &subaxes);
        if (seed != NULL) {
            seed->cost.changes = rule->alternative > 0 ? 1 : 0;
        }
        return add_seed(catalog, rule, seed);
    }
    /* No one order of the axes gives "AB, BA -> AB" as written, so that is listed too. */
    for (int listed = rule->listed.count > 0 ? 0 : -1; listed < rule->listed.count; listed++) {
        axm_arrangement *seed = NULL;
        AXM_TRY(arrange_listed(catalog, rule, listed, &seed, error));
        if (seed != NULL) {
            AXM_TRY(add_seed(catalog, rule, seed));
        }
    }
    return rule->seeds.count > 0
               ? AXM_OK
               : AXM_FAIL(error, AXM_INVALID,
                          "no listed layout fits, since a block must divide its axis");
}
