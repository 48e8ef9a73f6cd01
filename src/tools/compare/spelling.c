/*
 * Writing digits in the notation. Strides of 1 for W, 5 for H and 28 for C, with extents of 5, 5
 * and 3, leave a gap of three elements after each plane. That is "C(HW%4)".
 */

#include <inttypes.h>
#include <string.h>

#include "layout/ambiguity.h"
#include "support/text.h"
#include "tools/compare/matches.h"

#define NO_AXIS (-1)

/* An axis's letter, a block, or a letter and the block that pads it, as in (C8c). */
typedef struct token {
    int axis; /* or NO_AXIS, for a dimension of size one */
    bool has_letter;
    int64_t block; /* or 0 */
    int64_t step;
    int64_t extent;
    int64_t stride;
    bool joins_previous; /* it shares a dimension with the token inside it */
    int64_t pitch;       /* of the dimension that starts here, from the inside */
} token;

typedef struct draft {
    const axm_axes *axes;
    uint32_t reversed_axes;
    int count;
    token tokens[2 * AXM_MAX_FACTORS]; /* innermost first */
} draft;

/* How to spell an axis that is padded at its end: "H(W32w)8c", or "HW32w8c". */
typedef enum style { PAD_IN_PLACE, PAD_AS_BLOCK } style;

static void insert(draft *layout, int place, token added) {
    memmove(&layout->tokens[place + 1], &layout->tokens[place],
            (size_t)(layout->count++ - place) * sizeof added);
    layout->tokens[place] = added;
}

/* What `size` was rounded up to a multiple of: the power of two nearest to 64 that explains it. */
static int64_t alignment(int64_t size, int64_t padded) {
    int64_t power = 2;
    while (power <= padded - size || (power < 64 && padded % (2 * power) == 0)) {
        power *= 2;
    }
    return padded % power == 0 ? power : padded;
}

/* Pads the tokens up to `last` so that the next one has this stride. */
static bool close_gap(draft *layout, int last, int64_t stride, style padding) {
    token *outer = &layout->tokens[last];
    const int64_t size = outer->extent * outer->stride;
    if (stride <= size) {
        return stride == size;
    }
    if (stride % outer->stride == 0 && outer->has_letter && outer->axis != NO_AXIS) {
        const int64_t padded = stride / outer->stride;
        if (padding == PAD_AS_BLOCK && padded <= AXM_DETECT_MAX_BLOCK) {
            outer->block = padded;
            outer->has_letter = false;
            return true;
        }
        /* Prefer a block to a pitch: both pad an axis, but other libraries know only blocks. */
        const int64_t block = alignment(outer->extent, padded);
        if (outer->step == 1 && block <= AXM_DETECT_MAX_BLOCK && (block & (block - 1)) == 0) {
            outer->block = block;
            return true;
        }
    }
    int first = last;
    for (; stride % layout->tokens[first].stride != 0 || layout->tokens[first].joins_previous;
         first--) {
        layout->tokens[first].joins_previous = true;
    }
    for (int i = first; i <= last; i++) {
        if (layout->tokens[i].pitch != 0) {
            return false;
        }
    }
    const int64_t unit = layout->tokens[first].stride;
    layout->tokens[first].pitch = alignment(size / unit, stride / unit);
    return true;
}

/* The place of an axis's letter, or -1. */
static int find_letter(const draft *layout, int axis) {
    int place = layout->count - 1;
    while (place >= 0 &&
           !(layout->tokens[place].axis == axis && layout->tokens[place].has_letter)) {
        place--;
    }
    return place;
}

/* A letter that takes one value can stand anywhere, so it keeps its golden layout's neighbour. */
static void add_missing_letters(draft *layout) {
    for (int axis = 0; axis < layout->axes->count; axis++) {
        if (find_letter(layout, axis) >= 0) {
            continue;
        }
        int place = axis > 0 ? find_letter(layout, axis - 1) : layout->count;
        while (place < layout->count && layout->tokens[place].joins_previous) {
            place--;
        }
        insert(layout, place, (token){.axis = axis, .has_letter = true});
    }
}

/* Whether an axis has blocks that do not stand in order of step, and so need their "@s". */
static bool needs_steps(const draft *layout, int axis) {
    int64_t step = 0;
    for (const token *at = layout->tokens; at < layout->tokens + layout->count; at++) {
        if (at->axis == axis && at->block != 0) {
            if (at->step < step) {
                return true;
            }
            step = at->step;
        }
    }
    return false;
}

static void write_token(const draft *layout, const token *at, axm_text *text) {
    if (at->axis == NO_AXIS) {
        axm_text_append(text, " 1 ");
        return;
    }
    const char letter = layout->axes->letters[at->axis];
    if (at->has_letter) {
        axm_text_append(text, "%s%c", (layout->reversed_axes >> at->axis & 1) != 0 ? "-" : "",
                        letter);
    }
    if (at->block != 0) {
        axm_text_append(text, "%" PRId64 "%c", at->block, axm_to_lower(letter));
        if (needs_steps(layout, at->axis)) {
            axm_text_append(text, "@%" PRId64 " ", at->step);
        }
    }
}

static void write_draft(const draft *layout, axm_text *text) {
    for (int i = layout->count - 1; i >= 0; i--) {
        const token *at = &layout->tokens[i];
        const bool is_joined = i + 1 < layout->count && at[1].joins_previous;
        const bool is_merged =
            is_joined || at->joins_previous || at->pitch != 0 || (at->has_letter && at->block != 0);
        axm_text_append(text, "%s", is_merged && !is_joined ? "(" : "");
        write_token(layout, at, text);
        if (at->pitch != 0) {
            axm_text_append(text, "%%%" PRId64, at->pitch);
        }
        axm_text_append(text, "%s", is_merged && !at->joins_previous ? ")" : "");
    }
}

/* An innermost stride above 1 is padding of an axis of extent 1, if there is one. */
static int padded_unit_axis(const axm_axes *axes) {
    int axis = axes->count - 1;
    while (axis >= 0 && axes->extents[axis] != 1) {
        axis--;
    }
    return axis;
}

static void visit_spelling(axm_search *search, const axm_map *placement, style padding) {
    draft layout = {.axes = search->axes};
    if (placement->count > 0 && placement->digits[placement->count - 1].stride > 1) {
        layout.tokens[layout.count++] =
            (token){padded_unit_axis(layout.axes), true, .step = 1, .extent = 1, .stride = 1};
    }
    for (int64_t i = placement->count - 1; i >= 0; i--) {
        const axm_digit *digit = &placement->digits[i];
        const char *letters = layout.axes->letters;
        const int axis = (int)(strchr(letters, 'A' + digit->axis) - letters);
        const bool is_letter = digit->step * digit->extent >= placement->extents[digit->axis];
        if (layout.count > 0 && !close_gap(&layout, layout.count - 1, digit->stride, padding)) {
            return;
        }
        layout.reversed_axes |= (uint32_t)axm_map_reverses(placement, digit->axis) << axis;
        layout.tokens[layout.count++] =
            (token){axis,        is_letter,     is_letter ? 0 : digit->extent,
                    digit->step, digit->extent, .stride = digit->stride};
    }
    add_missing_letters(&layout);
    char notation[AXM_LAYOUT_TEXT_SIZE] = "";
    write_draft(&layout, &(axm_text){notation, sizeof notation, 0});
    axm_layout parsed;
    if (axm_layout_parse_literally(&parsed, notation, NULL) == AXM_OK) {
        axm_matches_try(search, &parsed, NULL, placement->origin, AXM_ANY_SIZE);
    }
}

void axm_visit_spellings(axm_search *search, const axm_map *placement) {
    visit_spelling(search, placement, PAD_IN_PLACE);
    visit_spelling(search, placement, PAD_AS_BLOCK);
}
