/* Rules in the notation: terms, and clauses. */
#include <string.h>

#include "graph/rule_text.h"
#include "layout/extents.h"

/* Ends `*rest` at the first `separator`, and moves it past that, or to NULL. */
static char *cut(char **rest, const char *separator) {
    char *start = *rest;
    char *end = strstr(start, separator);
    *rest = end != NULL ? end + strlen(separator) : NULL;
    if (end != NULL) {
        *end = '\0';
    }
    return start + strspn(start, " ");
}

static bool is_blank(const char *text) {
    return text[strspn(text, " ")] == '\0';
}

static axm_status read_layout(axm_layout *layout, const char *text, axm_error *error) {
    AXM_TRY(axm_layout_parse(layout, text, error));
    AXM_TRY(axm_layout_refuse_tokens(layout, "%@^", "a graph's rule", error));
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].reversed) {
            return AXM_FAIL(error, AXM_INVALID, "\"%s\" reverses an axis, which no transpose does",
                            axm_layout_spelling(layout).text);
        }
    }
    if (layout->factor_count > AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT, "\"%.200s\" is past the limit of %d factors", text,
                        AXM_MAX_RANK);
    }
    return AXM_OK;
}

static axm_status read_term(axm_term *term, const char *text, axm_error *error) {
    if (text[0] == '_' && is_blank(text + 1)) {
        term->opaque = true;
        return AXM_OK;
    }
    axm_layout layout;
    AXM_TRY(read_layout(&layout, text, error));
    if (layout.rank != term->shape->rank) {
        return AXM_FAIL(error, AXM_INVALID, "\"%s\" has rank %d, but its value has rank %d",
                        axm_layout_spelling(&layout).text, layout.rank, term->shape->rank);
    }
    term->count = layout.factor_count;
    for (int i = 0; i < term->count; i++) {
        const axm_factor *factor = &layout.factors[i];
        if (factor->block != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "\"%s\" has a block, which only an \"in\" clause may; give it a letter "
                            "of its own, as in \"N(CB)HW -> NCHWB\"",
                            axm_layout_spelling(&layout).text);
        }
        term->axes[i] = (int8_t)(factor->axis == AXM_UNIT_AXIS ? AXM_NO_AXIS : factor->axis - 'A');
        term->dimensions[i] = (int8_t)factor->dimension;
    }
    term->axis_bits = axm_layout_axis_bits(&layout);
    return AXM_OK;
}

axm_layout_text axm_term_spelling(const axm_term *term) {
    axm_layout layout = {.rank = term->shape->rank, .factor_count = term->count};
    for (int i = 0; i < term->count; i++) {
        layout.factors[i] =
            (axm_factor){.axis = axm_axis_letter(term->axes[i]), .dimension = term->dimensions[i]};
    }
    return axm_layout_spelling(&layout);
}

static axm_status read_side(axm_term *terms, int count, char *text, const char *what,
                            axm_error *error) {
    /* A scalar's term is empty, so a blank side is one scalar if there is a value for it. */
    int written = is_blank(text) && count == 0 ? 0 : 1;
    for (const char *c = text; *c != '\0'; c++) {
        written += *c == ',' ? 1 : 0;
    }
    if (written != count) {
        return AXM_FAIL(error, AXM_INVALID, "the number of %s is %d, but the rule has %d", what,
                        count, written);
    }
    for (int i = 0; i < count && text != NULL; i++) {
        AXM_TRY(read_term(&terms[i], cut(&text, ","), error));
    }
    return AXM_OK;
}

/* If `*text` starts with this word, in any letter case, moves it past the word. */
static bool take_word(char **text, const char *word) {
    size_t length = 0;
    while (word[length] != '\0' && axm_to_lower((*text)[length]) == word[length]) {
        length++;
    }
    const bool found = word[length] == '\0' && !axm_is_letter((*text)[length]);
    *text += found ? length : 0;
    return found;
}

static uint32_t axes_of(const axm_op_rule *rule) {
    uint32_t bits = 0;
    for (int t = 0; t < rule->term_count; t++) {
        bits |= rule->terms[t].axis_bits;
    }
    return bits;
}

/* The axes of "whole" or "innermost". They are demanded of the rule, unless `priced` has a cost. */
static axm_status read_axes(axm_op_rule *rule, const char *text, bool is_whole,
                            axm_priced_clause *priced, axm_error *error) {
    uint32_t *whole_bits = priced->cost < 0 ? &rule->whole_bits : &priced->whole_bits;
    int8_t *innermost = priced->cost < 0 ? rule->innermost : priced->innermost;
    int8_t place = 0;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        place = (int8_t)(place + (innermost[axis] != 0 ? 1 : 0));
    }
    const uint32_t known = axes_of(rule);
    if (is_blank(text)) {
        return AXM_FAIL(error, AXM_INVALID, "\"whole\" and \"innermost\" need an axis's letter");
    }
    for (text += strspn(text, " ,"); *text != '\0'; text += 1 + strspn(text + 1, " ,")) {
        const int axis = axm_is_letter(*text) ? axm_to_upper(*text) - 'A' : AXM_NO_AXIS;
        if ((known & axm_axis_bit(axis)) == 0) {
            return AXM_FAIL(error, AXM_INVALID, "\"%.20s\" does not start with an axis of the rule",
                            text);
        }
        if (is_whole) {
            *whole_bits |= axm_axis_bit(axis);
        } else if (innermost[axis] == 0) {
            innermost[axis] = ++place;
        }
    }
    return AXM_OK;
}

/* Cuts "costs 100" off a clause's end, if it is there. */
static axm_status read_cost(char *text, int64_t *cost, axm_error *error) {
    for (char *at = text; *at != '\0'; at++) {
        char *end = at;
        if (take_word(&end, "costs")) {
            const char *number = end + strspn(end, " ");
            *at = '\0';
            return axm_scan_count(&number, cost) && is_blank(number)
                       ? AXM_OK
                       : AXM_FAIL(error, AXM_INVALID, "\"costs\" needs a whole number of bytes");
        }
    }
    return AXM_OK;
}

static axm_status read_listed(axm_op_rule *rule, axm_arena *arena, char *text, int64_t cost,
                              axm_error *error) {
    axm_listed listed = {.count = 1, .cost = cost};
    for (const char *c = text; *c != '\0'; c++) {
        listed.count += *c == ',' ? 1 : 0;
    }
    listed.layouts = AXM_NEW(arena, axm_layout, listed.count);
    if (listed.layouts == NULL || !AXM_APPEND(arena, rule->listed, listed)) {
        return AXM_NO_MEMORY;
    }
    for (int i = 0; text != NULL; i++) {
        AXM_TRY(read_layout(&listed.layouts[i], cut(&text, ","), error));
    }
    rule->kind = AXM_RULE_LISTED;
    return AXM_OK;
}

static axm_status read_extents(const axm_op_rule *rule, const char *text, axm_extents *given,
                               axm_error *error) {
    axm_extents read;
    AXM_TRY(axm_extents_parse(&read, text, error));
    if ((read.known_bits & ~axes_of(rule)) != 0) {
        return AXM_FAIL(error, AXM_INVALID, "\"%.100s\" names an axis that the rule lacks", text);
    }
    return axm_extents_merge(given, &read, error);
}

/* With a cost, a pin prices the orders that have the term's axes whole, and innermost as listed. */
static axm_status price_pin(const axm_term *term, const int8_t *transpose,
                            axm_priced_clause *priced, axm_error *error) {
    if (term->opaque) {
        return AXM_FAIL(error, AXM_INVALID, "a pin with a cost needs a port that has letters");
    }
    for (int i = 0; i < term->count; i++) {
        const int8_t axis = term->axes[transpose[i]];
        if (axis != AXM_NO_AXIS) {
            priced->innermost[axis] = (int8_t)(i + 1);
            priced->whole_bits |= axm_axis_bit(axis);
        }
    }
    return AXM_OK;
}

/* "0: 0,2,3,1", as axm_graph_pin() writes it. */
static axm_status read_pin(axm_op_rule *rule, axm_arena *arena, const char *text,
                           axm_priced_clause *priced, axm_error *error) {
    int64_t port = 0;
    text += strspn(text, " ");
    if (!axm_scan_count(&text, &port) || port >= rule->term_count) {
        return AXM_FAIL(error, AXM_INVALID, "a pin starts with the number of one of the %d ports",
                        rule->term_count);
    }
    axm_term *term = &rule->terms[port];
    int8_t transpose[AXM_MAX_RANK] = {0};
    int count = 0;
    AXM_TRY(axm_rule_read_dimensions(text + strspn(text, " :"), term->shape->rank, transpose,
                                     &count, error));
    if (count != term->shape->rank || (!term->opaque && term->count != count)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a pin lists each of its value's %d dimensions, and none may be merged",
                        term->shape->rank);
    }
    if (priced->cost >= 0) {
        return price_pin(term, transpose, priced, error);
    }
    term->pin = axm_arena_copy(arena, transpose, (size_t)count);
    return term->pin != NULL ? AXM_OK : AXM_NO_MEMORY;
}

static axm_status read_clause(axm_op_rule *rule, axm_arena *arena, char *clause, axm_extents *given,
                              axm_error *error) {
    axm_priced_clause priced = {.cost = -1};
    AXM_TRY(read_cost(clause, &priced.cost, error));
    const bool is_demand = priced.cost < 0;
    if (take_word(&clause, "in")) {
        return read_listed(rule, arena, clause, is_demand ? 0 : priced.cost, error);
    }
    const bool is_whole = take_word(&clause, "whole");
    if (is_whole || take_word(&clause, "innermost")) {
        AXM_TRY(read_axes(rule, clause, is_whole, &priced, error));
    } else if (take_word(&clause, "pin")) {
        AXM_TRY(read_pin(rule, arena, clause, &priced, error));
    } else if (strchr(clause, '=') != NULL) {
        AXM_TRY(read_extents(rule, clause, given, error));
    } else if (!is_blank(clause)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.100s\" is no clause; write \"whole C\", \"innermost C\", \"in "
                        "NHWC\" or \"C=8\"",
                        clause);
    }
    return is_demand || AXM_APPEND(arena, rule->priced, priced) ? AXM_OK : AXM_NO_MEMORY;
}

axm_status axm_rule_read(axm_op_rule *rule, axm_arena *arena, axm_extents *given,
                         axm_error *error) {
    char *clauses = axm_arena_copy_text(arena, rule->text);
    if (clauses == NULL) {
        return AXM_NO_MEMORY;
    }
    for (char *c = strpbrk(clauses, "\t\r\n"); c != NULL; c = strpbrk(c, "\t\r\n")) {
        *c = ' ';
    }
    char *results = cut(&clauses, ";");
    char *first = cut(&results, "->");
    const int count = rule->operand_count;
    rule->is_named = results == NULL;
    if (results == NULL) {
        AXM_TRY(axm_rule_read_name(rule, arena, first, error));
    } else {
        AXM_TRY(read_side(rule->terms, count, first, "operands", error));
        AXM_TRY(
            read_side(rule->terms + count, rule->term_count - count, results, "results", error));
    }
    while (clauses != NULL) {
        AXM_TRY(read_clause(rule, arena, cut(&clauses, ";"), given, error));
    }
    return AXM_OK;
}
