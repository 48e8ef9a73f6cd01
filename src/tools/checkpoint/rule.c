#include "tools/checkpoint/rule.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "layout/ambiguity.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/context.h"
#include "support/text.h"

/* A join has a glob for each piece, so this bounds what a short file can ask for. */
enum { MAX_JOINED_GLOB = 1024 };

typedef enum keyword { NO_KEYWORD, AFRESH, AS, CAST, DROP, LOSSY, ORDER, WITH } keyword;

axm_status axm_rule_add_place(const axm_weight_rule *rule, axm_status status, axm_error *error) {
    if (status != AXM_OK && rule->path != NULL) {
        axm_error_prefix(error, "line %zu: ", rule->line);
        axm_add_context(rule->path, status, error);
    }
    return status;
}

axm_status axm_rule_add_context(const axm_weight_rule *rule, axm_status status, axm_error *error) {
    if (status != AXM_OK) {
        axm_error_prefix(error, "rule \"%.100s\": ", rule->glob);
    }
    return axm_rule_add_place(rule, status, error);
}

axm_dtype axm_rule_dtype(const axm_weight_rule *rule, axm_dtype source, axm_dtype cast) {
    if (rule != NULL && rule->cast != AXM_NO_DTYPE) {
        return rule->cast;
    }
    if (rule != NULL && rule->from_packed != AXM_NO_DTYPE && rule->to_packed == AXM_NO_DTYPE) {
        return axm_dtype_widened(rule->from_packed);
    }
    const bool is_floating = axm_dtype_is_castable(source) && !axm_dtype_is_integer(source);
    return cast != AXM_NO_DTYPE && is_floating ? cast : source;
}

char axm_uneven_axis(const axm_layout *fused, char piece_axis) {
    for (int i = 0; i + 1 < fused->factor_count; i++) {
        const axm_factor *outer = &fused->factors[i];
        const axm_factor *inner = outer + 1;
        if (outer->axis == piece_axis && outer->dimension == inner->dimension &&
            inner->axis != AXM_UNIT_AXIS && !outer->reversed && !inner->reversed &&
            axm_layout_block_product(fused, outer->axis) == 1 &&
            axm_layout_block_product(fused, inner->axis) == 1) {
            return inner->axis;
        }
    }
    return '\0';
}

static bool has_axis(const axm_layout *layout, char axis) {
    return (axm_layout_axis_bits(layout) >> (axis - 'A') & 1) != 0;
}

static axm_status check_axes(const axm_weight_rule *rule, const axm_layout *from,
                             const axm_layout *to, axm_error *error) {
    if (rule->pieces == NULL) {
        return axm_layout_check_same_axes(from, to, error);
    }
    const char axis = rule->pieces->axis;
    const axm_layout *fused = rule->joins ? to : from;
    const axm_layout *piece = rule->joins ? from : to;
    if (has_axis(piece, axis) ||
        axm_layout_axis_bits(fused) != (axm_layout_axis_bits(piece) | 1U << (axis - 'A'))) {
        return AXM_FAIL(error, AXM_INVALID,
                        rule->joins ? "to join along %c, TO must have the axes of FROM and %c as "
                                      "well, as in OI -> (%cO)I"
                                    : "to split along %c, FROM must have the axes of TO and %c as "
                                      "well, as in (%cO)I -> OI",
                        axis, axis, axis);
    }
    const axm_axis_list *sizes = rule->sizes;
    if (sizes != NULL && sizes->axis != axm_uneven_axis(fused, axis)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "pieces may differ only in the axis that follows %c in its dimension, "
                        "without blocks or reversal; write (%c%c)",
                        axis, axis, sizes->axis);
    }
    return AXM_OK;
}

static axm_status imply_extent(axm_extents *extents, char axis, int count, const char *cause,
                               axm_error *error) {
    const int64_t given = axm_extents_get(extents, axis);
    if (given != AXM_UNKNOWN && given != count) {
        return AXM_FAIL(error, AXM_INVALID, "%c=%" PRId64 " contradicts the %d %s", axis, given,
                        count, cause);
    }
    return axm_extents_set(extents, axis, count, error);
}

axm_status axm_rule_expand(const axm_weight_rule *rule, axm_dtype source, axm_dtype target,
                           axm_record *from, axm_record *to, axm_error *error) {
    AXM_TRY(axm_record_parse(from, rule->from, source, error));
    AXM_TRY(axm_record_parse(to, rule->to, target, error));
    AXM_TRY(check_axes(rule, &from->layout, &to->layout, error));
    AXM_TRY(axm_extents_merge(&from->extents, &to->extents, error));
    for (const axm_axis_list *order = rule->orders; order != NULL; order = order->next) {
        if (!has_axis(&from->layout, order->axis) || !has_axis(&to->layout, order->axis)) {
            return AXM_FAIL(error, AXM_INVALID, "order %c needs that axis in both layouts%s",
                            order->axis,
                            rule->pieces ? "; pieces go in the order of their names" : "");
        }
        AXM_TRY(
            imply_extent(&from->extents, order->axis, order->count, "numbers of its order", error));
    }
    if (rule->sizes != NULL && axm_extents_get(&from->extents, rule->sizes->axis) != AXM_UNKNOWN) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%c has an extent for each piece, so it can have no other, and no order",
                        rule->sizes->axis);
    }
    return rule->pieces == NULL ? AXM_OK
                                : imply_extent(&from->extents, rule->pieces->axis,
                                               rule->pieces->count, "pieces in braces", error);
}

static char *copy_trimmed(axm_arena *arena, const char *start, const char *end) {
    while (start < end && axm_is_space(*start)) {
        start++;
    }
    while (start < end && axm_is_space(end[-1])) {
        end--;
    }
    return axm_arena_text(arena, start, (size_t)(end - start));
}

/* A space in braces, or after a backslash, ends no word. */
static const char *word_end(const char *at) {
    for (bool in_braces = false; *at != '\0' && (in_braces || !axm_is_space(*at)); at++) {
        in_braces = *at == '{' || (in_braces && *at != '}');
        at += at[0] == '\\' && at[1] != '\0' ? 1 : 0;
    }
    return at;
}

static keyword keyword_at(const char *word) {
    static const char *const names[] = {
        [AFRESH] = "afresh", [AS] = "as",       [CAST] = "cast", [DROP] = "drop",
        [LOSSY] = "lossy",   [ORDER] = "order", [WITH] = "with"};
    const size_t length = strcspn(word, " \t");
    for (size_t i = AFRESH; i < AXM_COUNT_OF(names); i++) {
        if (strlen(names[i]) == length && strncasecmp(word, names[i], length) == 0) {
            return (keyword)i;
        }
    }
    return NO_KEYWORD;
}

/* Reads "G=1,0,2" into `values`, which may be NULL. Returns the count, or 0 if it is no list. */
static int scan_list(const char **cursor, int64_t *values) {
    const char *at = *cursor;
    if (!axm_is_letter(*at) || *(at = axm_after_spaces(at + 1)) != '=') {
        return 0;
    }
    int count = 0;
    do {
        int64_t ignored = 0;
        at = axm_after_spaces(at + 1);
        if (!axm_scan_count(&at, values != NULL ? &values[count] : &ignored)) {
            break;
        }
        count++;
        *cursor = at;
        at = axm_after_spaces(at);
    } while (*at == ',');
    return count;
}

/* The cursor stands at a list of `count` numbers. NULL if the arena fails. */
static axm_axis_list *read_list(const char **cursor, int count, axm_arena *arena) {
    int64_t *values = AXM_NEW(arena, int64_t, count + 1);
    axm_axis_list *list = AXM_NEW(arena, axm_axis_list, 1);
    if (list != NULL) {
        *list = (axm_axis_list){axm_to_upper(**cursor), count, values, NULL};
        scan_list(cursor, values);
    }
    return list;
}

static int count_list(const char *text) {
    return scan_list(&text, NULL);
}

static axm_status parse_order(axm_weight_rule *rule, const char **cursor, axm_arena *arena,
                              axm_error *error) {
    const int count = count_list(*cursor);
    if (count == 0) {
        return AXM_FAIL(error, AXM_INVALID, "order needs an axis and a list, as in order G=1,0,2");
    }
    axm_axis_list *order = read_list(cursor, count, arena);
    bool *is_listed = AXM_NEW(arena, bool, count);
    if (is_listed == NULL) {
        return axm_out_of_memory(error);
    }
    for (int i = 0; i < count; i++) {
        if (order->values[i] >= count || is_listed[order->values[i]]) {
            return AXM_FAIL(error, AXM_INVALID, "order %c must list each of 0 to %d once",
                            order->axis, count - 1);
        }
        is_listed[order->values[i]] = true;
    }
    axm_axis_list **place = &rule->orders;
    while (*place != NULL && (*place)->axis < order->axis) {
        place = &(*place)->next;
    }
    if (*place != NULL && (*place)->axis == order->axis) {
        return AXM_FAIL(error, AXM_INVALID, "order %c is given twice", order->axis);
    }
    order->next = *place;
    *place = order;
    return AXM_OK;
}

static const char *print_orders(const axm_axis_list *orders, axm_arena *arena) {
    axm_text text = {0};
    for (const axm_axis_list *order = orders; order != NULL; order = order->next) {
        text.size += (size_t)order->count * sizeof "2147483647" + sizeof " G=";
    }
    text.buffer = AXM_NEW(arena, char, text.size);
    for (const axm_axis_list *order = orders; text.buffer && order != NULL; order = order->next) {
        axm_text_append(&text, "%s%c", order != orders ? " " : "", order->axis);
        for (int i = 0; i < order->count; i++) {
            axm_text_append(&text, "%c%" PRId64, i > 0 ? ',' : '=', order->values[i]);
        }
    }
    return text.buffer;
}

/* Reads the word after "as", "with" or "cast". */
static axm_status parse_argument(axm_weight_rule *rule, keyword word, const char **cursor,
                                 axm_arena *arena, axm_error *error) {
    const char *start = *cursor;
    const char **name = word == AS ? &rule->name : &rule->partner;
    *cursor = word_end(start);
    if (*cursor == start || (word == CAST ? rule->cast != AXM_NO_DTYPE : *name != NULL)) {
        return AXM_FAIL(error, AXM_INVALID, "%s",
                        word == CAST ? "give one type after cast, as in cast f16"
                        : word == AS ? "give one name after as, as in as *.kernel"
                                     : "give one name after with, as in with *.qweight");
    }
    const char *argument = axm_arena_text(arena, start, (size_t)(*cursor - start));
    if (argument == NULL) {
        return axm_out_of_memory(error);
    }
    if (word == CAST) {
        return axm_dtype_parse(&rule->cast, argument, error);
    }
    *name = argument;
    return AXM_OK;
}

/* Extents may stand between the clauses too, and are then moved to the end of `*to`. */
static axm_status parse_clauses(axm_weight_rule *rule, const char *text, char **to,
                                axm_arena *arena, axm_error *error) {
    for (const char *at = axm_after_spaces(text); *at != '\0'; at = axm_after_spaces(at)) {
        const keyword word = keyword_at(at);
        const char *start = at;
        if (word == NO_KEYWORD && *to != NULL && scan_list(&at, NULL) > 0) {
            if (strlen(*to) < sizeof(axm_record_text)) { /* a longer text is refused as it is */
                *to = axm_arena_print(arena, "%s %.*s", *to, (int)(at - start), start);
            }
            continue;
        }
        if (word == NO_KEYWORD) {
            return AXM_FAIL(
                error, AXM_INVALID,
                "cannot read \"%.100s\"; expected order, cast, lossy, afresh, with or as", at);
        }
        at = axm_after_spaces(word_end(at));
        rule->starts_afresh |= word == AFRESH;
        rule->is_lossy |= word == LOSSY;
        rule->drops |= word == DROP;
        if (word == ORDER) {
            AXM_TRY(parse_order(rule, &at, arena, error));
        } else if (word == AS || word == WITH || word == CAST) {
            AXM_TRY(parse_argument(rule, word, &at, arena, error));
        }
    }
    return AXM_OK;
}

/* Takes "O=576,192,192" out of a layout's text, which can then be read as any other. */
static axm_status take_sizes(axm_weight_rule *rule, char *text, axm_arena *arena,
                             axm_error *error) {
    for (char *at = text; *at != '\0'; at++) {
        const int count = at == text || strchr(" \t,[", at[-1]) != NULL ? count_list(at) : 0;
        if (count < 2) {
            continue;
        }
        if (rule->sizes != NULL || count != rule->pieces->count) {
            return AXM_FAIL(error, AXM_INVALID,
                            "one axis may list its extents, one for each of the %d pieces",
                            rule->pieces->count);
        }
        const char *end = at;
        rule->sizes = read_list(&end, count, arena);
        memmove(at, end, strlen(end) + 1);
        at--;
        if (rule->sizes == NULL) {
            return axm_out_of_memory(error);
        }
    }
    char *opener = strchr(text, '[');
    if (rule->sizes != NULL && opener != NULL && opener[1 + strspn(opener + 1, " \t,")] == ']') {
        memset(opener, ' ', strcspn(opener, "]") + 1);
    }
    return AXM_OK;
}

static axm_status parse_names(axm_weight_rule *rule, axm_arena *arena, axm_error *error) {
    const axm_pieces *split = NULL;
    AXM_TRY(axm_pieces_parse(&rule->pieces, rule->glob, arena, error));
    rule->joins = rule->pieces != NULL;
    if (rule->name != NULL) {
        AXM_TRY(axm_pieces_parse(&split, rule->name, arena, error));
        AXM_TRY(axm_name_check(rule->name, split, rule->glob, error));
    }
    if (rule->partner != NULL) {
        AXM_TRY(axm_name_check(rule->partner, NULL, rule->glob, error));
    }
    if (rule->joins && (split != NULL || rule->name == NULL)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "braces in the glob join, which needs one name without braces, as in "
                        "*.{T=q,k,v}.weight: OI -> (TO)I as *.qkv.weight");
    }
    if (rule->joins &&
        strlen(rule->glob) - (rule->pieces->end - rule->pieces->start) > MAX_JOINED_GLOB) {
        return AXM_FAIL(error, AXM_LIMIT, "a join's glob is past the limit of %d bytes",
                        MAX_JOINED_GLOB);
    }
    rule->pieces = rule->joins ? rule->pieces : split;
    return AXM_OK;
}

/* Expands the layouts for u8, so that a rule's own faults show before a checkpoint is opened. */
static axm_status check_layouts(axm_weight_rule *rule, axm_error *error) {
    axm_record from;
    axm_record to;
    AXM_TRY(axm_rule_expand(rule, AXM_U8, AXM_U8, &from, &to, error));
    rule->from_packed = from.packed;
    rule->to_packed = to.packed;
    return axm_check_hyphens(axm_record_layout_text(rule->from).text,
                             axm_record_layout_text(rule->to).text, error);
}

/* `body` follows the glob's colon. `rest` follows its arrow, or is all of it if `arrow` is NULL. */
static axm_status parse_body(axm_weight_rule *rule, const char *body, const char *arrow,
                             const char *rest, axm_arena *arena, axm_error *error) {
    const char *clauses = axm_after_spaces(rest);
    while (*clauses != '\0' && keyword_at(clauses) == NO_KEYWORD) {
        clauses = axm_after_spaces(clauses + strcspn(clauses, " \t"));
    }
    char *from = arrow != NULL ? copy_trimmed(arena, body, arrow) : NULL;
    char *to = arrow != NULL ? copy_trimmed(arena, rest, clauses) : NULL;
    AXM_TRY(parse_clauses(rule, clauses, &to, arena, error));
    rule->order_text = rule->orders != NULL ? print_orders(rule->orders, arena) : NULL;
    if (arena->failed) {
        return axm_out_of_memory(error);
    }
    rule->from = from;
    rule->to = to;
    if (rule->drops &&
        (from != NULL || *axm_after_spaces(word_end(axm_after_spaces(clauses))) != '\0')) {
        return AXM_FAIL(error, AXM_INVALID, "drop stands alone, as in *.attn.bias: drop");
    }
    AXM_TRY(parse_names(rule, arena, error));
    if (from == NULL || to == NULL) {
        return rule->pieces != NULL || rule->orders != NULL || rule->starts_afresh
                   ? AXM_FAIL(error, AXM_INVALID,
                              "order, afresh and braces need layouts, as in (GH)I -> (GH)I")
                   : AXM_OK;
    }
    if (rule->pieces != NULL) {
        AXM_TRY(take_sizes(rule, from, arena, error));
        AXM_TRY(take_sizes(rule, to, arena, error));
    }
    return check_layouts(rule, error);
}

/* Ends the text at its comment. False if no space comes first, as the # may belong to a name. */
static bool cut_comment(char *text) {
    char *at = text;
    while (*at != '\0' && *at != '#') {
        at += at[0] == '\\' && at[1] != '\0' ? 2 : 1;
    }
    const bool touches = *at == '#' && !axm_is_space(at[-1]);
    *at = '\0';
    return !touches;
}

axm_status axm_rule_parse(axm_weight_rule *rule, const char *text, size_t length, axm_arena *arena,
                          axm_error *error) {
    char *copy = axm_arena_text(arena, text, length);
    if (copy == NULL) {
        return axm_out_of_memory(error);
    }
    /* A preset's colon has no space after it. */
    char *colon = strchr(copy, ':');
    while (colon != NULL && !axm_is_space(colon[1])) {
        colon = strchr(colon + 1, ':');
    }
    const bool is_apart = colon == NULL || cut_comment(colon + 1);
    const char *body = colon != NULL ? axm_after_spaces(colon + 1) : "";
    const char *symbol = strstr(body, "->") != NULL ? "->" : "\xE2\x86\x92";
    const char *arrow = strstr(body, symbol);
    if (colon == NULL || (arrow == NULL && keyword_at(body) == NO_KEYWORD)) {
        axm_error_set(error,
                      "\"%.200s\" is not a rule; write GLOB: FROM -> TO, with a space after the "
                      "colon, as in \"*.weight: OIHW -> HWIO\", or GLOB: as NAME, cast T or drop",
                      copy);
        return axm_rule_add_place(rule, AXM_INVALID, error);
    }
    while (colon > copy && axm_is_space(colon[-1])) {
        colon--;
    }
    *colon = '\0';
    rule->glob = copy;
    axm_status status =
        parse_body(rule, body, arrow, arrow != NULL ? arrow + strlen(symbol) : body, arena, error);
    if (status == AXM_OK && (rule->name != NULL || rule->partner != NULL) && !is_apart) {
        status = AXM_FAIL(error, AXM_INVALID,
                          "put a space before the comment, or write \\# for a # in the name");
    }
    return axm_rule_add_context(rule, status, error);
}
