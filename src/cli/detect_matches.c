#include "cli/detect_matches.h"

#include <stdlib.h>
#include <string.h>

#include "cli/print.h"
#include "core/layout.h"

#define LISTED_SPELLINGS 7

/* What an axis adds to an offset, in a form that is the same for every spelling. */
typedef struct axis_steps {
    int64_t inner; /* from one position to the next; negative if the axis is reversed */
    int64_t block; /* 0 if that is all; -1 for several blocks, which no other spelling has */
    int64_t outer; /* from one block to the next */
} axis_steps;

/* Reasons to doubt a spelling, weightiest first. The least doubtful one stands for the others. */
enum { OTHER_SHAPE, ODDITY, ODD_BLOCK, NO_PRESET, SWAPS, SMALL_BLOCK, DOUBT_COUNT };

/* These add up to ODDITY. A usual block is the innermost factor, or pads its own letter. */
enum { REVERSAL = 1, USUAL_BLOCK = 2, OTHER_BLOCK = 4 };

typedef struct axm_match {
    axis_steps steps[AXM_DETECT_MAX_AXES];
    int8_t doubts[DOUBT_COUNT];
    char short_text[AXM_CANDIDATE_TEXT_SIZE];
    const char *long_text; /* or NULL */
} axm_match;

/* Matches that put every element in the same place, the least doubtful first. */
typedef struct match_group {
    const axm_match *first;
    size_t count;
} match_group;

static const char *text_of(const axm_match *match) {
    return match->long_text != NULL ? match->long_text : match->short_text;
}

static bool is_preset(const axm_match *match) {
    return strchr(text_of(match), ':') != NULL;
}

/* The factor that counts an axis in steps of `weight`. */
static const axm_indexer_factor *find_factor(const axm_indexer *indexer, int axis, int64_t weight) {
    const axm_indexer_factor *factor = indexer->factors;
    while (factor->axis != axis || factor->weight != weight) {
        factor++;
    }
    return factor;
}

/* Factors that outweigh the axis stay at 0, and those that carry on from the last fuse with it. */
static axis_steps steps_of(const axm_indexer *indexer, int axis) {
    axis_steps steps = {0, 0, 0};
    int64_t carried_stride = 0;
    for (int64_t weight = 1; weight < indexer->extents[axis];) {
        const axm_indexer_factor *factor = find_factor(indexer, axis, weight);
        if (weight == 1) {
            steps.inner = factor->stride;
        } else if (factor->stride != carried_stride) {
            steps.block = steps.block == 0 ? weight : -1;
            steps.outer = factor->stride;
        }
        carried_stride = factor->stride * factor->extent;
        weight *= factor->extent;
    }
    steps.inner *= (indexer->reversed_bits >> axis & 1) != 0 ? -1 : 1;
    return steps;
}

/* How many pairs of axes stand in another order than in the golden tensor. */
static int count_swaps(const axm_layout *layout, const char *golden_letters) {
    char letters[AXM_MAX_AXES + 1];
    int swaps = 0;
    for (int i = axm_layout_axes(layout, letters) - 1; i > 0; i--) {
        for (int j = 0; j < i; j++) {
            swaps +=
                strchr(golden_letters, letters[j]) > strchr(golden_letters, letters[i]) ? 1 : 0;
        }
    }
    return swaps;
}

static void weigh(axm_match *match, const axm_layout *layout, const axm_mystery *mystery) {
    axm_shape shape = {0};
    int oddity = 0;
    axm_layout_shape(layout, &mystery->extents, &shape, NULL);
    for (int i = 0; i < layout->factor_count; i++) {
        const axm_factor *factor = &layout->factors[i];
        oddity += factor->reversed ? REVERSAL : 0;
        if (factor->block != 0) {
            const bool is_usual = i + 1 == layout->factor_count ||
                                  (i > 0 && factor[-1].dimension == factor->dimension);
            oddity |= is_usual ? USUAL_BLOCK : OTHER_BLOCK;
            match->doubts[ODD_BLOCK] = (factor->block & (factor->block - 1)) != 0 ? 1 : 0;
            match->doubts[SMALL_BLOCK] =
                (int8_t)(factor->block < AXM_DETECT_MAX_BLOCK ? AXM_DETECT_MAX_BLOCK - factor->block
                                                              : 0);
        }
    }
    match->doubts[OTHER_SHAPE] = axm_shape_equal(&shape, &mystery->dump_shape) ? 0 : 1;
    match->doubts[ODDITY] = (int8_t)oddity;
    match->doubts[NO_PRESET] = is_preset(match) ? 0 : 1;
    match->doubts[SWAPS] = (int8_t)count_swaps(layout, mystery->letters);
}

static axm_status make_room(axm_matches *matches, axm_error *error) {
    if (matches->count == matches->capacity) {
        const size_t capacity = 2 * matches->capacity + 64;
        axm_match *items = realloc(matches->items, capacity * sizeof *items);
        if (items == NULL) {
            return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %zu layouts", capacity);
        }
        matches->items = items;
        matches->capacity = capacity;
    }
    return AXM_OK;
}

axm_status axm_matches_try(axm_matches *matches, const char *text, axm_error *error) {
    const axm_mystery *mystery = matches->mystery;
    axm_layout layout;
    axm_indexer indexer;
    if (axm_layout_resolve(&layout, text, mystery->dump.dtype, NULL) != AXM_OK ||
        axm_layout_indexer(&layout, &mystery->extents, mystery->letters, &indexer, NULL) !=
            AXM_OK ||
        indexer.size != mystery->dump.count) {
        return AXM_OK;
    }
    matches->tried++;
    if (!axm_may_explain(mystery, &indexer)) {
        return AXM_OK;
    }
    AXM_TRY(make_room(matches, error));
    axm_match *match = &matches->items[matches->count++];
    const size_t size = strlen(text) + 1;
    *match = (axm_match){.long_text = size > sizeof match->short_text ? text : NULL};
    if (match->long_text == NULL) {
        memcpy(match->short_text, text, size);
    }
    for (int axis = 0; axis < indexer.axis_count; axis++) {
        match->steps[axis] = steps_of(&indexer, axis);
    }
    weigh(match, &layout, mystery);
    return AXM_OK;
}

static int compare_steps(const axm_match *a, const axm_match *b) {
    return memcmp(a->steps, b->steps, sizeof a->steps);
}

/* Among presets of one layout the text decides, so that the order is the same on every machine. */
static int compare_doubts(const axm_match *a, const axm_match *b) {
    const int order = memcmp(a->doubts, b->doubts, sizeof a->doubts);
    return order != 0 ? order : strcmp(text_of(a), text_of(b));
}

static int by_steps_then_doubts(const void *a, const void *b) {
    const int order = compare_steps(a, b);
    return order != 0 ? order : compare_doubts(a, b);
}

static int by_first_match(const void *a, const void *b) {
    return compare_doubts(((const match_group *)a)->first, ((const match_group *)b)->first);
}

/* With the dump's shape accounted for, stranger spellings than the first are of no interest. */
static bool is_worth_listing(const axm_match *match, const axm_match *first) {
    const int slack = first->doubts[OTHER_SHAPE] != 0 ? USUAL_BLOCK : 0;
    return !is_preset(match) && match->doubts[ODDITY] <= (first->doubts[ODDITY] | slack);
}

static void print_other_spellings(const match_group *group, const char *first_text) {
    const char *last_text = first_text;
    size_t count = 0;
    for (const axm_match *match = group->first; match < group->first + group->count; match++) {
        const char *text = text_of(match);
        if (is_worth_listing(match, group->first) && strcmp(text, first_text) != 0 &&
            strcmp(text, last_text) != 0 && count++ < LISTED_SPELLINGS) {
            printf("%s%s", count == 1 ? "  at these extents, the same as " : ", ", text);
        }
        last_text = text;
    }
    if (count > LISTED_SPELLINGS) {
        printf(" and %zu more", count - LISTED_SPELLINGS);
    }
    printf("%s", count > 0 ? "\n" : "");
}

static axm_status print_group(const match_group *group, const axm_mystery *mystery,
                              axm_error *error) {
    axm_layout layout;
    axm_shape shape;
    AXM_TRY(axm_layout_resolve(&layout, text_of(group->first), mystery->dump.dtype, error));
    AXM_TRY(axm_layout_shape(&layout, &mystery->extents, &shape, error));
    const axm_layout_text notation = axm_layout_spelling(&layout);
    printf("%s  %s", layout.rank > 0 ? notation.text : "\"\"", axm_shape_print(&shape).text);
    const char *separator = "  ";
    for (size_t i = 0; i < group->count; i++) {
        if (is_preset(&group->first[i])) {
            printf("%s%s", separator, text_of(&group->first[i]));
            separator = ", ";
        }
    }
    printf("\n");
    print_other_spellings(group, notation.text);
    return AXM_OK;
}

static axm_status report_groups(axm_matches *matches, match_group *groups, size_t *group_count,
                                axm_error *error) {
    qsort(matches->items, matches->count, sizeof matches->items[0], by_steps_then_doubts);
    for (size_t start = 0, end = 0; start < matches->count; start = end) {
        const axm_match *first = &matches->items[start];
        while (end < matches->count && compare_steps(first, &matches->items[end]) == 0) {
            end++;
        }
        axm_layout layout;
        bool explains = false;
        AXM_TRY(axm_layout_resolve(&layout, text_of(first), matches->mystery->dump.dtype, error));
        AXM_TRY(axm_explains(matches->mystery, &layout, &explains, error));
        if (explains) {
            groups[(*group_count)++] = (match_group){first, end - start};
        }
    }
    qsort(groups, *group_count, sizeof groups[0], by_first_match);
    for (size_t i = 0; i < *group_count; i++) {
        AXM_TRY(print_group(&groups[i], matches->mystery, error));
    }
    return AXM_OK;
}

axm_status axm_matches_report(axm_matches *matches, size_t *layout_count, axm_error *error) {
    *layout_count = 0;
    if (matches->count == 0) {
        return AXM_OK;
    }
    match_group *groups = malloc(matches->count * sizeof *groups);
    if (groups == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %zu layouts", matches->count);
    }
    const axm_status status = report_groups(matches, groups, layout_count, error);
    free(groups);
    return status;
}

void axm_matches_release(axm_matches *matches) {
    free(matches->items);
}
