/* The arrangements that a rule names itself: its listed layouts, or the order as written. */
#include "graph/seeds.h"

static axm_form as_written(axm_catalog *catalog, const axm_term *term) {
    if (term->opaque) {
        return (axm_form){term->shape, "_"};
    }
    axm_layout layout;
    axm_term_layout(term, &layout);
    return (axm_form){term->shape, axm_catalog_text(catalog, axm_layout_spelling(&layout).text)};
}

/*
 * A term's order in a listed layout, and its stored shape. NULL unless each block divides its axis.
 */
static axm_order *lay_out(axm_catalog *catalog, const axm_term *term, const axm_layout *layout,
                          axm_shape *shape) {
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
    int64_t extents[AXM_MAX_PIECES];
    int keys[AXM_MAX_PIECES];
    for (int i = 0; i < map.count; i++) {
        const axm_digit *digit = &map.digits[i];
        extents[i] = digit->extent;
        keys[i] = axm_term_position(term, digit->axis) * AXM_MAX_PIECES;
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

static axm_status check_listed(const axm_rule *rule, const axm_listed *listed, axm_error *error) {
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

/* The clause `number`, or for -1 every term as written. `*made` stays NULL if it does not fit. */
static axm_status arrange_listed(axm_catalog *catalog, axm_rule *rule, int number,
                                 axm_arrangement **made, axm_error *error) {
    axm_arena *arena = catalog->orders.symbols.arena;
    const axm_listed listed = number >= 0 ? rule->listed.items[number] : (axm_listed){0};
    AXM_TRY(check_listed(rule, &listed, error));
    axm_arrangement a = {.rule = rule, .listed = number, .cost = {listed.cost, 0}};
    a.orders = AXM_NEW(arena, axm_order *, rule->term_count);
    a.forms = AXM_NEW(arena, axm_form, rule->term_count);
    if (a.orders == NULL || a.forms == NULL) {
        return AXM_NO_MEMORY;
    }
    for (int t = 0; t < rule->term_count; t++) {
        const axm_form written = rule->terms[t].written;
        a.orders[t] = &catalog->orders.row_major;
        a.forms[t] = written;
        for (const axm_layout *l = listed.layouts; l != NULL && l < listed.layouts + listed.count;
             l++) {
            if (serves(l, &rule->terms[t])) {
                axm_shape shape;
                a.orders[t] = lay_out(catalog, &rule->terms[t], l, &shape);
                a.forms[t].shape = axm_catalog_shape(catalog, &shape);
                a.forms[t].layout = axm_catalog_text(catalog, axm_layout_spelling(l).text);
            }
        }
        if (a.orders[t] == NULL) {
            return AXM_OK;
        }
        a.cost.changes |= a.forms[t].layout != written.layout ? 1 : 0;
    }
    *made = axm_arena_copy(arena, &a, sizeof a);
    return *made != NULL ? AXM_OK : AXM_NO_MEMORY;
}

/* Merges the terms' orders of their axes, with the innermost ones last. False if terms disagree. */
static bool find_sequence(axm_rule *rule) {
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
        left &= ~axm_axis_bit(best);
    }
    return agree;
}

static bool may_run_as_written(const axm_rule *rule) {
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

static axm_status add_seed(axm_catalog *catalog, axm_rule *rule, axm_arrangement *seed) {
    return seed != NULL && AXM_APPEND(catalog->orders.symbols.arena, rule->seeds, seed)
               ? AXM_OK
               : AXM_NO_MEMORY;
}

axm_status axm_rule_seed(axm_catalog *catalog, axm_rule *rule, axm_error *error) {
    for (int t = 0; t < rule->term_count; t++) {
        rule->terms[t].written = as_written(catalog, &rule->terms[t]);
    }
    const bool terms_agree = find_sequence(rule);
    const axm_parts parts = axm_rule_parts(rule);
    if (rule->kind == AXM_RULE_FREE && (terms_agree || !may_run_as_written(rule))) {
        axm_arrangement *seed = axm_arrange(catalog, rule, &parts);
        if (seed != NULL) {
            seed->cost.changes = 0;
        }
        return add_seed(catalog, rule, seed);
    }
    /* No one order of the axes gives "AB, BA -> AB" as written, so that is listed too. */
    for (int listed = rule->listed.count > 0 ? 0 : -1; listed < rule->listed.count; listed++) {
        axm_arrangement *seed = NULL;
        AXM_TRY(arrange_listed(catalog, rule, listed, &seed, error));
        if (seed != NULL) {
            seed->parts = parts;
            AXM_TRY(add_seed(catalog, rule, seed));
        }
    }
    return rule->seeds.count > 0
               ? AXM_OK
               : AXM_FAIL(error, AXM_INVALID,
                          "no listed layout fits, since a block must divide its axis");
}
