/* Layouts to and from their notation. */
#include "layout/layout.h"

#include <inttypes.h>
#include <string.h>

#include "layout/ambiguity.h"
#include "support/arithmetic.h"
#include "support/text.h"

typedef struct notation_parser {
    const char *text;
    const char *at;
    const char *open_group; /* the "(" that is not closed yet, or NULL */
    uint32_t letter_bits;
    int64_t block_product;
    const char *tokens[AXM_MAX_FACTORS];
    const char *step_tokens[AXM_MAX_FACTORS]; /* each factor's "@", or NULL */
    axm_layout *layout;
    axm_error *error;
} notation_parser;

/* Puts the layout and the place before the cause, which the caller has just set. */
static axm_status point_at(const notation_parser *p, const char *where, axm_status status) {
    char shown[5] = {*where};
    for (size_t i = 1; i < 4 && ((unsigned char)where[i] & 0xC0) == 0x80; i++) {
        shown[i] = where[i];
    }
    const int length = (int)strlen(p->text);
    axm_error_prefix(p->error, "layout \"%.*s%s\", at character %d (\"%s\"): ",
                     (int)axm_min(length, AXM_QUOTED_LAYOUT_LENGTH), p->text,
                     length > AXM_QUOTED_LAYOUT_LENGTH ? "..." : "", (int)(where - p->text) + 1,
                     shown);
    return status;
}

#define SYNTAX_ERROR(p, where, ...)                                                                \
    point_at(p, where, AXM_FAIL((p)->error, AXM_INVALID, __VA_ARGS__))
#define LIMIT_ERROR(p, where, ...) point_at(p, where, AXM_FAIL((p)->error, AXM_LIMIT, __VA_ARGS__))

axm_status axm_layout_point_at(const axm_layout *layout, char token, axm_status status,
                               axm_error *error) {
    char text[AXM_LAYOUT_TEXT_SIZE];
    const notation_parser p = {.text = axm_layout_print(layout, text), .error = error};
    return point_at(&p, strchr(text, token), status);
}

axm_status axm_layout_refuse_tokens(const axm_layout *layout, const char *tokens, const char *who,
                                    axm_error *error) {
    const char token = axm_layout_find_token(layout, tokens);
    if (token == '\0') {
        return AXM_OK;
    }
    const char *other = token == '%' ? "a pitch" : "a block's step";
    axm_error_set(error, "%s cannot take %s", who, token == '^' ? "a swizzle" : other);
    return axm_layout_point_at(layout, token, AXM_UNSUPPORTED, error);
}

static void skip_spaces(notation_parser *p) {
    p->at = axm_after_spaces(p->at);
}

static axm_status add_factor(notation_parser *p, const char *token, axm_factor factor) {
    axm_layout *layout = p->layout;
    if (layout->factor_count == AXM_MAX_FACTORS) {
        return LIMIT_ERROR(p, token, "past the limit of %d factors", AXM_MAX_FACTORS);
    }
    if (layout->rank == AXM_MAX_RANK) {
        return LIMIT_ERROR(p, token, "past the limit of rank %d", AXM_MAX_RANK);
    }
    factor.dimension = layout->rank;
    p->tokens[layout->factor_count] = token;
    layout->factors[layout->factor_count++] = factor;
    layout->rank += p->open_group == NULL ? 1 : 0;
    return AXM_OK;
}

static axm_status parse_axis(notation_parser *p) {
    const char *token = p->at;
    const bool reversed = *token == '-';
    if (reversed) {
        p->at++;
        skip_spaces(p);
        if (!axm_is_letter(*p->at)) {
            return SYNTAX_ERROR(p, token, "a minus sign must stand before an axis's letter");
        }
    }
    const char axis = axm_to_upper(*p->at);
    if ((p->letter_bits >> (axis - 'A') & 1) != 0) {
        return SYNTAX_ERROR(p, p->at,
                            "axis %c appears twice; each letter is an axis, even in a word, and a "
                            "block of it is written as in 8%c",
                            axis, axm_to_lower(axis));
    }
    p->letter_bits |= 1U << (axis - 'A');
    p->at++;
    return add_factor(p, token, (axm_factor){.axis = axis, .reversed = reversed});
}

/* Skips a sign or a comma, and reads a number. An error points at `sign`, and says `usage`. */
static axm_status parse_argument(notation_parser *p, const char *sign, int64_t least,
                                 const char *usage, int64_t *number) {
    p->at++;
    skip_spaces(p);
    const bool has_digits = axm_is_digit(*p->at);
    if (has_digits && !axm_scan_count(&p->at, number)) {
        return LIMIT_ERROR(p, sign, "this number is past the limit of 2^63-1");
    }
    return has_digits && *number >= least ? AXM_OK : SYNTAX_ERROR(p, sign, "%s", usage);
}

/* The "@s" that may follow the block just read. */
static axm_status parse_step(notation_parser *p) {
    skip_spaces(p);
    if (*p->at != '@') {
        return AXM_OK;
    }
    const int last = p->layout->factor_count - 1;
    p->step_tokens[last] = p->at;
    AXM_TRY(parse_argument(p, p->at, 1, "a step is a number of 1 or more, as in 4c@2",
                           &p->layout->factors[last].step));
    if (axm_is_lower(*p->at)) {
        return SYNTAX_ERROR(p, p->step_tokens[last],
                            "put a space between a step and what follows it, as in 2c@1 4c@2");
    }
    return AXM_OK;
}

/* A number is a block if it is 2 or more and touches a lower-case letter; else it is ones. */
static axm_status parse_number(notation_parser *p) {
    const char *token = p->at;
    const char *end = token + strspn(token, "0123456789");
    if (axm_is_lower(*end) && !(end == token + 1 && *token == '1')) {
        int64_t block = 0;
        if (*token == '0') {
            return SYNTAX_ERROR(p, token,
                                "a block is a number of 2 or more, without leading zeros");
        }
        if (!axm_scan_count(&p->at, &block) ||
            !axm_checked_multiply(p->block_product, block, &p->block_product)) {
            return LIMIT_ERROR(p, token, "the blocks are past the limit of 2^63-1 elements");
        }
        p->at++;
        AXM_TRY(add_factor(p, token, (axm_factor){.axis = axm_to_upper(*end), .block = block}));
        return parse_step(p);
    }
    if (token + strspn(token, "1") != end) {
        return SYNTAX_ERROR(p, token, "a block's number needs a lower-case letter, as in 16c");
    }
    for (; p->at < end; p->at++) {
        AXM_TRY(add_factor(p, p->at, (axm_factor){.axis = AXM_UNIT_AXIS}));
    }
    return AXM_OK;
}

static bool group_is_empty(const axm_layout *layout) {
    return layout->factor_count == 0 ||
           layout->factors[layout->factor_count - 1].dimension != layout->rank;
}

static axm_status parse_pitch(notation_parser *p) {
    const char *token = p->at;
    int64_t pitch = 0;
    AXM_TRY(
        parse_argument(p, token, 1, "a pitch is a number of 1 or more, as in H(WC%64)", &pitch));
    skip_spaces(p);
    if (p->open_group == NULL || group_is_empty(p->layout) || (*p->at != ')' && *p->at != '\0')) {
        return SYNTAX_ERROR(p, token,
                            "a pitch stands last in the parentheses of the dimension that it pads, "
                            "as in H(WC%%64)");
    }
    p->layout->pitches[p->layout->rank] = pitch > 1 ? pitch : 0;
    return AXM_OK;
}

static axm_status parse_swizzle(notation_parser *p) {
    static const char usage[] =
        "a swizzle is three numbers of 0 or more at the end, as in HW^3,3,3";
    const char *token = p->at;
    int64_t numbers[3] = {0};
    for (int i = 0; i < 3; i++) {
        AXM_TRY(parse_argument(p, token, 0, usage, &numbers[i]));
        skip_spaces(p);
        if (*p->at != (i < 2 ? ',' : '\0')) {
            return SYNTAX_ERROR(p, token, "%s", usage);
        }
    }
    const int64_t bits = numbers[0];
    const int64_t base = numbers[1];
    const int64_t shift = numbers[2];
    if (shift < bits) {
        return SYNTAX_ERROR(p, token,
                            "in ^b,m,s the bits that are read must lie above those that change, "
                            "so s must be at least b");
    }
    if (base > 62 || shift > 62 || bits + base + shift > 62) {
        return LIMIT_ERROR(p, token, "in ^b,m,s the sum b+m+s is past the limit of 62 bits");
    }
    if (bits > 0) {
        p->layout->swizzle = (axm_swizzle){(int)bits, (int)base, (int)shift};
    }
    return AXM_OK;
}

static axm_status parse_parenthesis(notation_parser *p) {
    const char *token = p->at++;
    if (*token == '(') {
        if (p->open_group != NULL) {
            return SYNTAX_ERROR(p, token, "parentheses cannot nest");
        }
        p->open_group = token;
        return AXM_OK;
    }
    if (p->open_group == NULL) {
        return SYNTAX_ERROR(p, token, "this parenthesis was never opened");
    }
    if (group_is_empty(p->layout)) {
        return SYNTAX_ERROR(p, token, "parentheses cannot be empty");
    }
    p->open_group = NULL;
    p->layout->rank++;
    return AXM_OK;
}

static axm_status parse_token(notation_parser *p) {
    const char c = *p->at;
    if (axm_is_letter(c) || c == '-') {
        return parse_axis(p);
    }
    if (axm_is_digit(c)) {
        return parse_number(p);
    }
    if (c == '(' || c == ')') {
        return parse_parenthesis(p);
    }
    if (c == '%') {
        return parse_pitch(p);
    }
    if (c == '^') {
        return parse_swizzle(p);
    }
    if (c == '@') {
        return SYNTAX_ERROR(p, p->at, "a step stands after a block, as in 4c@2");
    }
    return SYNTAX_ERROR(p, p->at, "expected an axis's letter, a block such as 16c, 1, ( or -");
}

/* The block of `axis` with the least step, other than those in `used_bits`; or -1. */
static int least_step(const axm_layout *layout, char axis, uint32_t used_bits) {
    int found = -1;
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->axis == axis && factor->block != 0 && (used_bits >> i & 1) == 0 &&
            (found < 0 || factor->step < layout->factors[found].step)) {
            found = i;
        }
    }
    return found;
}

/* Checks that the steps of an axis tile it, and drops them if they only state the usual order. */
static axm_status settle_steps(const notation_parser *p, char axis) {
    axm_factor *factors = p->layout->factors;
    uint32_t used_bits = 0;
    int64_t reach = 1;
    bool is_usual = true;
    for (int i = 0, below = AXM_MAX_FACTORS; (i = least_step(p->layout, axis, used_bits)) >= 0;
         below = i) {
        if (factors[i].step == 0) {
            return SYNTAX_ERROR(p, p->tokens[i],
                                "another block of %c has a step, so this one needs one too", axis);
        }
        if (factors[i].step != reach) {
            return SYNTAX_ERROR(p, p->step_tokens[i],
                                "the steps of %c do not tile it: this one must be %" PRId64
                                ", the product of the blocks with smaller steps",
                                axis, reach);
        }
        reach *= factors[i].block;
        used_bits |= 1U << i;
        is_usual = is_usual && i < below;
    }
    for (int i = 0; is_usual && i < p->layout->factor_count; i++) {
        factors[i].step = factors[i].axis == axis ? 0 : factors[i].step;
    }
    return AXM_OK;
}

axm_status axm_layout_parse_literally(axm_layout *layout, const char *text, axm_error *error) {
    notation_parser p = {
        .text = text, .at = text, .block_product = 1, .layout = layout, .error = error};
    layout->rank = 0;
    layout->factor_count = 0;
    layout->swizzle = (axm_swizzle){0};
    memset(layout->pitches, 0, sizeof layout->pitches);
    for (skip_spaces(&p); *p.at != '\0'; skip_spaces(&p)) {
        AXM_TRY(parse_token(&p));
    }
    if (p.open_group != NULL) {
        return SYNTAX_ERROR(&p, p.open_group, "this parenthesis is never closed");
    }
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->block != 0 && (p.letter_bits >> (factor->axis - 'A') & 1) == 0) {
            return SYNTAX_ERROR(&p, p.tokens[i], "this is a block of %c, so add the axis %c itself",
                                factor->axis, factor->axis);
        }
        if (factor->step != 0) {
            AXM_TRY(settle_steps(&p, factor->axis));
        }
    }
    return AXM_OK;
}

bool axm_signs_look_like_hyphens(const axm_layout *layout) {
    bool has_sign = false;
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->axis != AXM_UNIT_AXIS && factor->block == 0 && factor->reversed != (i > 0)) {
            return false;
        }
        has_sign |= factor->reversed;
    }
    return has_sign;
}

static void print_factor(axm_text *out, const axm_factor *factor, bool is_spaced) {
    axm_text_append(out, "%s%s", is_spaced ? " " : "", factor->reversed ? "-" : "");
    if (factor->block == 0) {
        axm_text_append(out, "%c", factor->axis);
        return;
    }
    axm_text_append(out, "%" PRId64 "%c", factor->block, axm_to_lower(factor->axis));
    if (factor->step != 0) {
        axm_text_append(out, "@%" PRId64, factor->step);
    }
}

/* Spaces set off a block with a step. And without one, a 1 before 6c would read back as 16c. */
static bool needs_space(const axm_factor *last, const axm_factor *next) {
    return last->step != 0 || next->step != 0 || (last->axis == AXM_UNIT_AXIS && next->block != 0);
}

/* Returns the length of the whole text, which may not have fitted. */
static size_t print_layout(const axm_layout *layout, char *text, size_t size) {
    axm_text out = {text, size, 0};
    text[0] = '\0';
    bool after_group = false;
    const bool spaces_signs = axm_signs_look_like_hyphens(layout);
    for (int first = 0, end = 0; first < layout->factor_count; first = end) {
        const int dimension = layout->factors[first].dimension;
        while (end < layout->factor_count && layout->factors[end].dimension == dimension) {
            end++;
        }
        const int64_t pitch = layout->pitches[dimension];
        const bool is_group = end - first > 1 || pitch != 0;
        axm_text_append(&out, "%s", is_group ? "(" : "");
        for (int i = first; i < end; i++) {
            const bool touches_last = i > first || (i > 0 && !is_group && !after_group);
            const axm_factor *factor = &layout->factors[i];
            print_factor(&out, factor,
                         (spaces_signs && factor->reversed && (i > first || !is_group)) ||
                             (touches_last && needs_space(factor - 1, factor)));
        }
        if (pitch != 0) {
            axm_text_append(&out, "%%%" PRId64, pitch);
        }
        axm_text_append(&out, "%s", is_group ? ")" : "");
        after_group = is_group;
    }
    const axm_swizzle swizzle = layout->swizzle;
    if (swizzle.bits != 0) {
        axm_text_append(&out, "^%d,%d,%d", swizzle.bits, swizzle.base, swizzle.shift);
    }
    return out.length;
}

const char *axm_layout_print(const axm_layout *layout, char text[AXM_LAYOUT_TEXT_SIZE]) {
    print_layout(layout, text, AXM_LAYOUT_TEXT_SIZE);
    return text;
}

axm_quoted_layout axm_layout_quote(const axm_layout *layout) {
    axm_quoted_layout quoted;
    if (print_layout(layout, quoted.text, sizeof quoted.text) > AXM_QUOTED_LAYOUT_LENGTH) {
        memcpy(quoted.text + AXM_QUOTED_LAYOUT_LENGTH, "...", sizeof "...");
    }
    return quoted;
}

axm_layout_text axm_layout_spelling(const axm_layout *layout) {
    axm_layout_text spelling;
    axm_layout_print(layout, spelling.text);
    return spelling;
}
