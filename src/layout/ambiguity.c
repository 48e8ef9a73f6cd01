#include "layout/ambiguity.h"

#include <string.h>

#include "layout/layout.h"
#include "support/text.h"

/* The first minus sign, unless it is spaced as a sign is, as in "O -I" or "-HW"; or NULL. */
static const char *find_hyphen(const char *text) {
    const char *minus = strchr(text, '-');
    if (minus == NULL || minus == text || minus[-1] == '(') {
        return NULL;
    }
    const bool is_sign = axm_is_space(minus[-1]) && !axm_is_space(minus[1]);
    return is_sign ? NULL : minus;
}

/* A lone sign before one of these is an ordinary mirror, or BGR. */
static bool is_often_reversed(char letter) {
    return strchr("HWChwc", letter) != NULL;
}

static bool has_hyphens(const char *text, const axm_layout *layout) {
    const char *at = find_hyphen(text);
    if (at == NULL || !axm_signs_look_like_hyphens(layout)) {
        return false;
    }
    while (!axm_is_letter(*at)) {
        at++;
    }
    return strchr(at, '-') != NULL || !is_often_reversed(*at);
}

/*
 * Whether spaces part words, as in einops: "seq dim", "SEQ DIM" or "b h p1 w". The "HW" of "N HW C"
 * and the "hw" of "n (hw) c" are no words. A space before a number or a sign is the notation's own,
 * and so are those around a step.
 */
static bool has_words(const char *text) {
    int evidence = 0; /* 2 is enough */
    bool is_spaced = false;
    bool in_group = false;
    char before = '\0';
    for (const char *at = axm_after_spaces(text); *at != '\0'; before = at[-1]) {
        const char *end = at;
        while (axm_is_letter(*end)) {
            end++;
        }
        is_spaced |= axm_is_space(before) && (end > at || *at == '(');
        in_group = *at == '(' || (in_group && *at != ')');
        /* The letter of a block or of a reversed axis belongs to the token before it. */
        const bool is_word =
            !axm_is_digit(before) && before != '-' && (before != '(' || *end != ')');
        if (is_word && end - at >= 2) {
            evidence += axm_is_lower(at[1]) ? 2 : end - at >= 3 ? 1 : 0;
        } else if (is_word && end > at && !in_group && *end == '1') {
            evidence += end[1] == '\0' || axm_is_space(end[1]) ? 2 : 0;
        }
        at = end > at ? end : at + 1;
    }
    return is_spaced && evidence >= 2 && strchr(text, '@') == NULL;
}

axm_status axm_layout_parse(axm_layout *layout, const char *text, axm_error *error) {
    AXM_TRY(axm_layout_parse_literally(layout, text, error));
    const bool is_hyphenated = has_hyphens(text, layout);
    if (!is_hyphenated && !has_words(text)) {
        return AXM_OK;
    }
    return AXM_FAIL(error, AXM_INVALID, "layout \"%.100s\": %s, or write \"%s\" if that is meant",
                    text,
                    is_hyphenated ? "a minus sign reverses the next axis; leave the signs out"
                                  : "each letter is an axis, and each 1 a dimension; name an axis "
                                    "by one letter",
                    axm_layout_quote(layout).text);
}

/* The first axis of a layout such as "H-W", which has two and a hyphen; or '\0'. */
static char first_of_two(const char *text) {
    text = axm_after_spaces(text != NULL ? text : "");
    if (!axm_is_letter(*text) || strchr(text, ':') != NULL || find_hyphen(text) == NULL) {
        return '\0';
    }
    const char first = axm_to_upper(*text);
    char second = '\0';
    for (; *text != '\0'; text++) {
        const char axis = axm_to_upper(*text);
        if (axm_is_letter(axis) && axis != first && axis != second) {
            if (second != '\0') {
                return '\0';
            }
            second = axis;
        }
    }
    return first;
}

axm_status axm_check_hyphens(const char *from, const char *to, axm_error *error) {
    const char a = first_of_two(from);
    const char b = first_of_two(to);
    if (a == '\0' || b == '\0' || a == b) {
        return AXM_OK;
    }
    return AXM_FAIL(
        error, AXM_INVALID,
        "\"%.100s\" to \"%.100s\": a minus sign reverses the next axis; leave the signs "
        "out, or write \"%c -%c\" if that is meant",
        from, to, a, b);
}

static uint32_t reversed_bits(const axm_layout *layout) {
    uint32_t bits = 0;
    for (int i = 0; i < layout->factor_count; i++) {
        bits |= layout->factors[i].reversed ? 1U << (layout->factors[i].axis - 'A') : 0;
    }
    return bits;
}

axm_status axm_check_reversals(const axm_layout *from, const axm_layout *to,
                               const axm_extents *given, axm_error *error) {
    const uint32_t open_bits =
        (reversed_bits(from) ^ reversed_bits(to)) & ~(given != NULL ? given->known_bits : 0);
    for (int i = 0; i < from->factor_count; i++) {
        const char axis = from->factors[i].axis;
        if (from->factors[i].block != 0 && (open_bits >> (axis - 'A') & 1) != 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "reversing %c would put any padding of \"%s\" first; give its extent, "
                            "as in %c=3",
                            axis, axm_layout_quote(from).text, axis);
        }
    }
    return AXM_OK;
}
