/* Binds a rule to shapes: finds each axis's extent, and checks that the two agree. */
#include "graph/rule.h"

#include <string.h>

#include "graph/rule_text.h"

/*
 * An operand that lines up from the right with the first result is broadcast, as in NumPy: in
 * "NCHW, C11" the ones stand for H and W, and N is left out. A list along a whole axis is not. The
 * ones of a result stand for the first operand's axes in the same way.
 */
static void line_up(const axm_op_rule *rule, axm_term *term, bool is_operand) {
    const axm_term *full = &rule->terms[is_operand ? rule->operand_count : 0];
    const int missing = full->count - term->count;
    bool lined_up = missing >= 0 && (is_operand || missing == 0) &&
                    term->count == term->shape->rank && full->count == full->shape->rank &&
                    !(term->count == 1 && (rule->whole_bits & axm_axis_bit(term->axes[0])) != 0);
    for (int i = 0; lined_up && i < term->count; i++) {
        lined_up = term->axes[i] == AXM_NO_AXIS || term->axes[i] == full->axes[missing + i];
    }
    if (lined_up && !term->opaque) {
        memcpy(term->axes, full->axes + missing, (size_t)term->count);
        for (int i = 0; i < missing; i++) {
            term->broadcast_bits |= axm_axis_bit(full->axes[i]);
        }
        for (int i = 0; i < term->count; i++) {
            term->axis_bits |= axm_axis_bit(term->axes[i]);
        }
    }
}

typedef struct binder {
    axm_op_rule *rule;
    axm_symbols *symbols;
    uint32_t known_bits; /* of rule->extents */
    bool proved; /* false once two extents had to be equal, and their symbols do not show it */
    axm_error *error;
} binder;

static axm_status two_extents(const binder *b, int axis, int64_t first, int64_t second) {
    return AXM_FAIL(b->error, AXM_INVALID, "%c has two extents, %s", axm_axis_letter(axis),
                    axm_extent_print_shape(b->symbols, &(axm_shape){2, {first, second}}).text);
}

/* Extents may differ along a whole axis, where one is a broadcast 1, and under listed layouts. */
static axm_status record(binder *b, int axis, int64_t extent) {
    if (axis == AXM_NO_AXIS) {
        return extent == 1 ? AXM_OK : two_extents(b, axis, 1, extent);
    }
    axm_op_rule *rule = b->rule;
    const uint32_t bit = axm_axis_bit(axis);
    const int64_t known = (b->known_bits & bit) != 0 ? rule->extents[axis] : extent;
    b->known_bits |= bit;
    rule->extents[axis] = known == 1 ? extent : known;
    if (known == extent) {
        return AXM_OK;
    }
    const bool broadcasts = known == 1 || extent == 1;
    const bool may_differ =
        rule->kind != AXM_RULE_VIEW &&
        (broadcasts || rule->kind == AXM_RULE_LISTED || (rule->whole_bits & bit) != 0);
    b->proved = b->proved && may_differ;
    rule->whole_bits |= broadcasts ? 0 : bit;
    return may_differ || known < 0 || extent < 0 ? AXM_OK : two_extents(b, axis, known, extent);
}

/* Finds the extents of one dimension's factors, [first, end), unless two or more are unknown. */
static axm_status settle_dimension(binder *b, axm_term *term, int first, int end, bool *settled) {
    int64_t rest = term->shape->extents[term->dimensions[first]];
    int open = -1;
    for (int i = first; i < end; i++) {
        const bool known =
            term->axes[i] == AXM_NO_AXIS || (b->known_bits & axm_axis_bit(term->axes[i])) != 0;
        if (!known && open >= 0) {
            *settled = false;
            return AXM_OK;
        }
        open = known ? open : i;
    }
    open = open >= 0 ? open : first;
    for (int i = first; i < end; i++) {
        term->extents[i] = term->axes[i] == AXM_NO_AXIS ? 1 : b->rule->extents[term->axes[i]];
        if (i != open && term->extents[i] == 0 && rest == 0) {
            rest = (b->known_bits & axm_axis_bit(term->axes[open])) != 0
                       ? b->rule->extents[term->axes[open]]
                       : 1;
        } else if (i != open && !axm_extent_divide(b->symbols, rest, term->extents[i], &rest)) {
            return AXM_FAIL(b->error, AXM_INVALID, "%c does not divide dimension %d",
                            axm_axis_letter(term->axes[i]), term->dimensions[first]);
        }
    }
    term->extents[open] = rest;
    return record(b, term->axes[open], rest);
}

static axm_status settle_term(binder *b, axm_term *term, bool merged, bool *settled) {
    for (int first = 0, end = 0; first < term->count; first = end) {
        while (end < term->count && term->dimensions[end] == term->dimensions[first]) {
            end++;
        }
        const axm_status status =
            (end - first > 1) == merged ? settle_dimension(b, term, first, end, settled) : AXM_OK;
        if (status != AXM_OK) {
            axm_error_prefix(b->error, "in \"%s\" of shape %s, ", axm_term_spelling(term).text,
                             axm_extent_print_shape(b->symbols, term->shape).text);
            return status;
        }
    }
    return AXM_OK;
}

/* Axes that stand alone come first. Each round after that settles more merged dimensions. */
static axm_status settle_extents(binder *b) {
    for (int round = 0;; round++) {
        const uint32_t known_before = b->known_bits;
        const axm_term *unsettled = NULL;
        for (int t = 0; t < b->rule->term_count; t++) {
            bool settled = true;
            AXM_TRY(settle_term(b, &b->rule->terms[t], round > 0, &settled));
            unsettled = settled ? unsettled : &b->rule->terms[t];
        }
        if (round > 0 && unsettled == NULL) {
            return AXM_OK;
        }
        if (round > 0 && b->known_bits == known_before) {
            return AXM_FAIL(b->error, AXM_INVALID,
                            "the shapes leave open how \"%s\" splits; give an extent, as in \"; "
                            "G=32\"",
                            axm_term_spelling(unsettled).text);
        }
    }
}

/* One operand and one result, with the same axes in other places. */
static bool only_renames(const axm_op_rule *rule) {
    const axm_term *a = &rule->terms[0];
    const axm_term *b = &rule->terms[1];
    const bool constrained = rule->whole_bits != 0 || rule->kind != AXM_RULE_FREE ||
                             axm_innermost_bits(rule->innermost) != 0;
    return !constrained && rule->operand_count == 1 && rule->term_count == 2 && !a->opaque &&
           !b->opaque && a->axis_bits == b->axis_bits &&
           strcmp(axm_term_spelling(a).text, axm_term_spelling(b).text) != 0;
}

/* A view whose two sides cannot be shown to match stays an operator, as written. */
static axm_status bind_view(binder *b, axm_orders *orders) {
    axm_op_rule *rule = b->rule;
    const axm_term *from = &rule->terms[0];
    const axm_term *to = &rule->terms[1];
    int64_t counts[2];
    axm_extent_count(b->symbols, from->shape, &counts[0]);
    axm_extent_count(b->symbols, to->shape, &counts[1]);
    if (counts[0] != counts[1] && counts[0] >= 0 && counts[1] >= 0) {
        return AXM_FAIL(b->error, AXM_INVALID, "the shapes %s and %s differ in size",
                        axm_extent_print_shape(b->symbols, from->shape).text,
                        axm_extent_print_shape(b->symbols, to->shape).text);
    }
    int keys[AXM_MAX_RANK] = {0};
    for (int i = 0; i < to->count; i++) {
        while (to->axes[i] != AXM_NO_AXIS && from->axes[keys[i]] != to->axes[i]) {
            keys[i]++;
        }
    }
    if (counts[0] == counts[1] && b->proved) {
        rule->view = axm_order_make(orders, to->extents, keys, to->count);
    } else {
        rule->kind = AXM_RULE_LISTED;
    }
    return AXM_OK;
}

/* A rule that runs in any order meets a pin by demanding the term's axes innermost, and whole. */
static axm_status demand_pin(axm_op_rule *rule, const axm_term *term, axm_error *error) {
    const bool is_first = axm_innermost_bits(rule->innermost) == 0;
    bool agrees = rule->kind == AXM_RULE_FREE && !term->opaque;
    for (int i = 0, last = 0; agrees && i < term->count; i++) {
        const int8_t axis = term->axes[term->pin[i]];
        agrees = axis != AXM_NO_AXIS && (is_first || rule->innermost[axis] > last);
        if (agrees) {
            rule->innermost[axis] = (int8_t)(is_first ? i + 1 : rule->innermost[axis]);
            rule->whole_bits |= axm_axis_bit(axis);
            last = (unsigned char)rule->innermost[axis];
        }
    }
    return agrees ? AXM_OK
                  : AXM_FAIL(error, AXM_INVALID,
                             "port %d cannot be pinned so under this rule; give the operator the "
                             "rule \"fixed\", and pin each port",
                             (int)(term - rule->terms));
}

/* Finds what the notation leaves unsaid: that a rule is a view, or that a term is broadcast. */
static void interpret_terms(axm_op_rule *rule) {
    if (only_renames(rule)) {
        rule->kind = AXM_RULE_VIEW;
    }
    const bool has_both = rule->operand_count > 0 && rule->operand_count < rule->term_count;
    for (int t = 0; has_both && rule->kind == AXM_RULE_FREE && t < rule->term_count; t++) {
        line_up(rule, &rule->terms[t], t < rule->operand_count);
    }
}

axm_status axm_rule_bind(axm_op_rule *rule, axm_orders *orders, axm_error *error) {
    axm_extents given = {0};
    AXM_TRY(axm_rule_read(rule, orders->symbols.arena, &given, error));
    if (!rule->is_named) {
        interpret_terms(rule);
    }
    for (int t = 0; rule->kind != AXM_RULE_LISTED && t < rule->term_count; t++) {
        AXM_TRY(rule->terms[t].pin != NULL ? demand_pin(rule, &rule->terms[t], error) : AXM_OK);
    }
    binder b = {rule, &orders->symbols, given.known_bits, true, error};
    memcpy(rule->extents, given.values, sizeof rule->extents);
    AXM_TRY(settle_extents(&b));
    for (int t = 0; t < rule->term_count; t++) {
        axm_term *term = &rule->terms[t];
        for (int i = 0; i < term->count; i++) {
            term->long_bits |= term->extents[i] != 1 ? axm_axis_bit(term->axes[i]) : 0;
        }
    }
    return rule->kind == AXM_RULE_VIEW ? bind_view(&b, orders) : AXM_OK;
}
