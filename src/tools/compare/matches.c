#include "tools/compare/matches.h"

#include <stdlib.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "support/arithmetic.h"
#include "tools/compare/samples.h"

enum {
    QUICK_SAMPLES = 16, /* of each tensor, to reject a layout */
    MORE_SAMPLES = 128, /* of each tensor, to sort the layouts that are left */
    CLOSEST = 5,        /* layouts to report when none matches in full */
};

/* What counts against a spelling, among those that place elements alike. The first counts most. */
enum {
    BYTES_LEFT,  /* how far its end is from the dump's */
    OTHER_SHAPE, /* its shape is not the dump's */
    ODDITY,      /* the sum of the weights below */
    ODD_BLOCK,   /* blocks that are no power of two */
    NO_PRESET,   /* it has no name */
    SWAPS,       /* pairs of axes in another order than in the golden tensor */
    SMALL_BLOCK, /* how far its blocks' sizes are from 64 */
};

enum {
    REVERSAL = 1,    /* for each reversed axis */
    USUAL_BLOCK = 2, /* it has a pitch, an innermost block, or one that pads as in (C8c) */
    OTHER_BLOCK = 4, /* it has a block anywhere else */
};

static bool is_preset(const axm_spelling *spelling) {
    return strchr(spelling->text, ':') != NULL;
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

static void set_penalties(axm_spelling *spelling, const axm_layout *layout, const axm_shape *shape,
                          const axm_search *search) {
    int *penalties = spelling->penalties;
    int blocks = axm_layout_find_token(layout, "%") != '\0' ? USUAL_BLOCK : 0;
    bool is_innermost = true;
    for (int i = layout->factor_count - 1; i >= 0; i--) {
        const axm_factor *factor = &layout->factors[i];
        penalties[ODDITY] += factor->reversed ? REVERSAL : 0;
        is_innermost = is_innermost && factor->block != 0;
        if (factor->block != 0) {
            const bool pads = i > 0 && factor[-1].dimension == factor->dimension;
            blocks |= is_innermost || pads ? USUAL_BLOCK : OTHER_BLOCK;
            penalties[ODD_BLOCK] += (factor->block & (factor->block - 1)) != 0 ? 1 : 0;
            /* Several blocks may pad an axis to the same size: prefer the one nearest to 64. */
            penalties[SMALL_BLOCK] += (int)axm_min(axm_abs(64 - factor->block), 64);
        }
    }
    penalties[BYTES_LEFT] =
        (int)axm_min(axm_abs(search->dump.count - spelling->start - spelling->size), INT32_MAX);
    penalties[OTHER_SHAPE] = axm_shape_equal(shape, &search->operands->spec.b->shape) ? 0 : 1;
    penalties[ODDITY] += blocks;
    penalties[NO_PRESET] = is_preset(spelling) ? 0 : 1;
    penalties[SWAPS] = count_swaps(layout, search->axes->letters);
}

/* The match of a placement, which is made when it is first met. NULL when out of memory. */
static axm_match *find_match(axm_search *search, const axm_map *placement) {
    const size_t size = offsetof(axm_map, digits) - offsetof(axm_map, origin) +
                        (size_t)placement->count * sizeof(axm_digit);
    axm_match *match = axm_table_value(&search->matches_by_placement, &search->arena,
                                       &placement->origin, size, sizeof *match);
    if (match != NULL && match->placement == NULL) {
        match->placement = axm_arena_copy(&search->arena, placement, sizeof *placement);
        match->mismatch_count = -1;
        match->sampled_mismatches =
            axm_sampled_mismatches(search, placement, MORE_SAMPLES, INT32_MAX);
    }
    return search->arena.failed ? NULL : match;
}

/* 4-bit elements are compared in a wider type, which their presets would refuse. */
axm_status axm_search_resolve(const axm_search *search, axm_layout *layout, const char *text,
                              axm_error *error) {
    const axm_dtype own = axm_preset_dtype(text);
    return axm_layout_resolve(layout, text, own != AXM_NO_DTYPE ? own : search->dump.dtype, error);
}

void axm_matches_try(axm_search *search, const axm_layout *layout, const char *preset,
                     int64_t start, int64_t size) {
    axm_shape shape;
    axm_spelling spelling = {.start = start};
    if (axm_layout_shape(layout, &search->axes->by_letter, &shape, NULL) != AXM_OK ||
        axm_shape_count(&shape, &spelling.size, NULL) != AXM_OK ||
        (size != AXM_ANY_SIZE && spelling.size != size)) {
        return;
    }
    axm_map placement;
    axm_placement_init(&placement, layout, search->axes, start);
    if (start + spelling.size > search->dump.count &&
        (layout->swizzle.bits != 0 || axm_placement_last(&placement) >= search->dump.count)) {
        return;
    }
    /* Allow two mismatches at least: one bad value can be sampled in both tensors. */
    const int64_t sampled = axm_min(search->golden_samples.count, QUICK_SAMPLES) +
                            axm_min(search->dump_samples.count, QUICK_SAMPLES);
    const int allowed = (int)axm_max(sampled > 4 ? 2 : 0, sampled * 5 / 16);
    if (size != AXM_ANY_SIZE &&
        axm_sampled_mismatches(search, &placement, QUICK_SAMPLES, allowed) > allowed) {
        return;
    }
    axm_match *match = find_match(search, &placement);
    spelling.text = preset != NULL
                        ? preset
                        : axm_arena_copy_text(&search->arena, axm_layout_spelling(layout).text);
    if (match == NULL || spelling.text == NULL) {
        return;
    }
    set_penalties(&spelling, layout, &shape, search);
    if (AXM_APPEND(&search->arena, match->spellings, spelling) && !match->is_listed) {
        match->is_listed = AXM_APPEND(&search->arena, search->matches, match);
    }
}

/* Unpacks element by element: the dump ends before its last padding, which a plan would read. */
static axm_status gather(axm_search *search, const axm_map *placement, axm_elements *plain,
                         axm_error *error) {
    const size_t size = search->dump.element_size;
    const int64_t count = search->golden->count;
    AXM_TRY(axm_scratch_reserve(&search->unpacked, count * (int64_t)size, error));
    unsigned char *bytes = search->unpacked.bytes;
    for (int64_t i = 0; i < count; i++) {
        const size_t offset = (size_t)axm_placement_offset(placement, search->axes, i);
        memcpy(bytes + (size_t)i * size, search->dump.bytes + offset * size, size);
    }
    *plain = (axm_elements){search->dump.dtype, size, bytes, count};
    return AXM_OK;
}

axm_status axm_match_unpack(axm_search *search, const axm_match *match, axm_elements *plain,
                            axm_error *error) {
    const axm_spelling *spelling = match->spellings.items;
    axm_elements stored = search->dump;
    if (spelling->start + spelling->size > stored.count) {
        return gather(search, match->placement, plain, error);
    }
    stored.bytes += (size_t)spelling->start * stored.element_size;
    stored.count = spelling->size;
    axm_layout layout;
    AXM_TRY(axm_search_resolve(search, &layout, spelling->text, error));
    return axm_elements_unpack(&stored, &layout, search->axes, &search->unpacked, plain, error);
}

/* Counts a match's mismatches, and keeps the count unless it is more than `limit`. */
static axm_status count_mismatches(axm_search *search, axm_match *match, int64_t limit,
                                   axm_error *error) {
    const int all = (int)AXM_COUNT_OF(search->dump_samples.items);
    if (match->mismatch_count >= 0 ||
        (limit == 0 && axm_sampled_mismatches(search, match->placement, all, 0) > 0)) {
        return AXM_OK;
    }
    int64_t count = 0;
    if (limit > 0 || !search->golden_samples.is_complete || !search->dump_samples.is_complete) {
        axm_elements plain;
        AXM_TRY(axm_match_unpack(search, match, &plain, error));
        count = axm_count_mismatches(&search->tolerance, search->golden, &plain, limit);
    }
    match->mismatch_count = count <= limit ? count : -1;
    return AXM_OK;
}

/* Where all else is equal the text decides, so that the order is the same on every machine. */
static int by_penalties(const void *first, const void *second) {
    const axm_spelling *a = first;
    const axm_spelling *b = second;
    for (int i = 0; i < AXM_PENALTY_COUNT; i++) {
        if (a->penalties[i] != b->penalties[i]) {
            return a->penalties[i] < b->penalties[i] ? -1 : 1;
        }
    }
    return strcmp(a->text, b->text);
}

/* By fewest mismatches. As unsigned, the -1 of a match that was never counted comes last. */
static int by_closeness(const void *first, const void *second) {
    const axm_match *a = *(const axm_match *const *)first;
    const axm_match *b = *(const axm_match *const *)second;
    if (a->mismatch_count != b->mismatch_count) {
        return (uint64_t)a->mismatch_count < (uint64_t)b->mismatch_count ? -1 : 1;
    }
    if (a->sampled_mismatches != b->sampled_mismatches) {
        return a->sampled_mismatches - b->sampled_mismatches;
    }
    return by_penalties(a->spellings.items, b->spellings.items);
}

static void sort_matches(axm_search *search) {
    if (search->matches.count > 0) {
        qsort(search->matches.items, (size_t)search->matches.count, sizeof(axm_match *),
              by_closeness);
    }
}

axm_status axm_matches_rank(axm_search *search, axm_error *error) {
    if (search->arena.failed) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %d layouts",
                        search->matches.count);
    }
    axm_match **matches = search->matches.items;
    const int count = search->matches.count;
    int full_count = 0;
    for (int i = 0; i < count; i++) {
        axm_match *match = matches[i];
        qsort(match->spellings.items, (size_t)match->spellings.count, sizeof(axm_spelling),
              by_penalties);
        if (match->sampled_mismatches == 0) {
            AXM_TRY(count_mismatches(search, match, 0, error));
        }
        full_count += match->mismatch_count == 0 ? 1 : 0;
        match->is_listed = false;
    }
    sort_matches(search);
    search->matches.count = full_count;
    for (int i = 0; full_count == 0 && i < count && i < 4 * CLOSEST; i++) {
        if (axm_beats_chance(search, matches[i]->placement)) {
            AXM_TRY(count_mismatches(search, matches[i], INT64_MAX, error));
            matches[search->matches.count++] = matches[i];
        }
    }
    sort_matches(search);
    search->matches.count =
        full_count > 0 ? full_count : (int)axm_min(search->matches.count, CLOSEST);
    for (int i = 0; i < search->matches.count; i++) {
        matches[i]->is_listed = true;
    }
    if (search->matches.count > 0) {
        search->fewest_mismatches = matches[0]->mismatch_count;
    }
    return AXM_OK;
}

/* Lists the spellings that are as plain as the best. Without a shape to go by, usual blocks too. */
static bool is_worth_listing(const axm_spelling *spelling, const axm_spelling *first) {
    const int slack = first->penalties[OTHER_SHAPE] != 0 ? USUAL_BLOCK : 0;
    return spelling->penalties[ODDITY] <= (first->penalties[ODDITY] | slack);
}

static const char *const *list_names(const axm_match *match, const char *layout, bool presets,
                                     axm_arena *arena) {
    const axm_spelling *first = match->spellings.items;
    const char **names = AXM_NEW(arena, const char *, match->spellings.count + 1);
    int count = 0;
    for (int i = 0; names != NULL && i < match->spellings.count; i++) {
        const axm_spelling *other = &first[i];
        const bool repeats =
            strcmp(other->text, layout) == 0 || (i > 0 && strcmp(other->text, other[-1].text) == 0);
        if (is_preset(other) == presets && other->size == first->size && !repeats &&
            (presets || is_worth_listing(other, first))) {
            names[count++] = axm_arena_copy_text(arena, other->text);
        }
    }
    return names;
}

const axm_fit *axm_match_describe(const axm_search *search, const axm_match *match,
                                  axm_arena *arena) {
    const axm_spelling *first = match->spellings.items;
    const int64_t element_size = (int64_t)search->dump.element_size;
    const int64_t count = search->golden->count;
    axm_layout layout;
    axm_search_resolve(search, &layout, first->text, NULL);
    const axm_layout_text notation = axm_layout_spelling(&layout);
    axm_fit fit = {
        .layout = axm_arena_copy_text(arena, notation.text),
        .offset = search->reading.first_byte + first->start * element_size,
        .mismatch_count = match->mismatch_count,
        .matched = (double)(count - match->mismatch_count) / (double)count,
        .presets = list_names(match, notation.text, true, arena),
        .spellings = list_names(match, notation.text, false, arena),
    };
    fit.bytes_after = search->operands->b_size - fit.offset - first->size * element_size;
    axm_layout_shape(&layout, &search->axes->by_letter, &fit.shape, NULL);
    return axm_arena_copy(arena, &fit, sizeof fit);
}
