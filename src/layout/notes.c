/* The list of notes, and those on notation and on element types. */
#include "layout/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "layout/cast.h"
#include "layout/layout.h"
#include "support/text.h"

void axm_note(axm_notes *notes, const char *format, ...) {
    if (notes->count == AXM_MAX_NOTES) {
        return;
    }
    char *line = notes->lines[notes->count].message;
    va_list arguments;
    va_start(arguments, format);
    (void)axm_vsnprintf(line, sizeof notes->lines[0].message, format, arguments);
    va_end(arguments);
    for (int i = 0; i < notes->count; i++) {
        if (strcmp(notes->lines[i].message, line) == 0) {
            return;
        }
    }
    notes->count++;
}

/* "H, W and C", by value, so that it can be made inside a call's arguments. */
typedef struct letter_list {
    char text[3 * AXM_MAX_AXES + 4];
} letter_list;

static letter_list list_letters(const char *letters) {
    letter_list list = {""};
    axm_text text = {list.text, sizeof list.text, 0};
    for (const char *letter = letters; *letter != '\0'; letter++) {
        const char *separator = letter[1] == '\0' ? " and " : ", ";
        axm_text_append(&text, "%s%c", letter == letters ? "" : separator, *letter);
    }
    return list;
}

/*
 * "N-H-W-C" or "1-C-H-W": a minus sign before every axis that does not stand first. With only one
 * sign, "H-W" and "N-C" are an ordinary mirror and BGR. "N -H -W -C" is spaced as signs are.
 */
static bool hyphens_look_like_separators(const char *text, const axm_layout *layout) {
    int signs = 0;
    char last = '\0';
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        if (factor->axis != AXM_UNIT_AXIS && factor->block == 0) {
            if (factor->reversed != (i > 0)) {
                return false;
            }
            signs += factor->reversed ? 1 : 0;
            last = factor->axis;
        }
    }
    if (signs == 0 || (signs == 1 && strchr("HWC", last) != NULL)) {
        return false;
    }
    const char *minus = strchr(text, '-'); /* never the first character */
    return !axm_is_space(minus[-1]) || axm_is_space(minus[1]);
}

static void note_hyphens(axm_notes *notes, const char *text, const axm_layout *layout) {
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(layout, letters);
    const char *reversed = letters + (layout->factors[0].axis == AXM_UNIT_AXIS ? 0 : 1);
    axm_layout forwards = *layout;
    for (int i = 0; i < forwards.factor_count; i++) {
        forwards.factors[i].reversed = false;
    }
    axm_note(notes,
             "layout \"%.100s\" is read with %s reversed, because a minus sign makes the next axis "
             "run backwards; write %s, or put a space before each sign if that is meant",
             text, list_letters(reversed).text, axm_layout_spelling(&forwards).text);
}

/* What the runs of letters in a layout look like to someone who thinks in einops' words. */
typedef struct words {
    int count;
    int lower_case;       /* of two letters or more, unless one fills its parentheses: "seq" */
    int long_upper_case;  /* of three letters or more: "SEQ", but not the "HW" of "N HW C" */
    const char *numbered; /* the first "p1" outside parentheses, or NULL */
    bool spaced;
} words;

static void add_word(words *found, const char *word, size_t length, char before, bool in_group) {
    const char *end = word + length;
    const bool fills_group = before == '(' && *end == ')';
    const bool stands_alone = before == ' ' || before == '\t' || before == ')';
    found->count++;
    if (length >= 2 && !fills_group) {
        found->lower_case += axm_is_lower(word[1]) ? 1 : 0;
        found->long_upper_case += length >= 3 && axm_is_upper(word[1]) ? 1 : 0;
    }
    if (length == 1 && stands_alone && !in_group && found->numbered == NULL && *end == '1' &&
        (end[1] == '\0' || axm_is_space(end[1]))) {
        found->numbered = word;
    }
}

static words find_words(const char *text) {
    words found = {0};
    bool in_group = false;
    char before = ' ';
    text += strspn(text, " \t");
    for (const char *at = text; *at != '\0'; before = at[-1]) {
        size_t length = 0;
        while (axm_is_letter(at[length])) {
            length++;
        }
        /* The letter of a block or of a reversed axis belongs to the token before it. */
        if (length > 0 && !axm_is_digit(before) && before != '-') {
            add_word(&found, at, length, before, in_group);
        }
        found.spaced |= at > text && axm_is_space(before) && !axm_is_space(*at);
        in_group = *at == '(' || (in_group && *at != ')');
        at += length > 0 ? length : 1;
    }
    return found;
}

void axm_note_notation(axm_notes *notes, const char *text) {
    axm_layout layout;
    if (axm_layout_parse(&layout, text, NULL) != AXM_OK) {
        return;
    }
    if (hyphens_look_like_separators(text, &layout)) {
        note_hyphens(notes, text, &layout);
    }
    const words found = find_words(text);
    if (found.spaced && found.count >= 2 && (found.lower_case > 0 || found.long_upper_case >= 2)) {
        char letters[AXM_MAX_AXES + 1];
        const int count = axm_layout_axes(&layout, letters);
        axm_note(notes,
                 "layout \"%.100s\" is read as the %d axes %s, because each letter is an axis; "
                 "name an axis by one letter, or write %s if that is meant",
                 text, count, list_letters(letters).text, axm_layout_spelling(&layout).text);
    } else if (found.spaced && found.numbered != NULL) {
        axm_note(
            notes,
            "layout \"%.100s\" is read with %d dimensions, because \"%.2s\" is the axis %c and "
            "then a dimension of size one; name an axis by one letter, or write %s if that is "
            "meant",
            text, layout.rank, found.numbered, axm_to_upper(*found.numbered),
            axm_layout_spelling(&layout).text);
    }
}

void axm_note_normalising(axm_notes *notes, axm_dtype dtype, axm_dtype cast, bool has_zero_point,
                          const char *remedy) {
    if (axm_dtype_is_integer(dtype) && cast == AXM_NO_DTYPE && !has_zero_point) {
        axm_note(notes,
                 "the normalised values are rounded and clamped to %s, the source's type; to keep "
                 "them, give %s",
                 axm_dtype_name(dtype), remedy);
    }
}
