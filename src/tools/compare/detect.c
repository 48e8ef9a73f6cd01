/*
 * Finding the layout of a dump, given the golden tensor that it should hold.
 *
 * A search (search.c) gets layouts from two sources. The presets and the common layouts that have
 * the dump's size are tried one by one (common_layouts.c). Unless one of them matches in full, rare
 * golden values are followed into the dump (trace.h), their offsets are turned into digits
 * (fit_digits.c), and those are written in the notation (spelling.c). Layouts from both sources are
 * checked on samples (samples.h), grouped by where they put the elements, and ranked (matches.h).
 * If none matches in full, further searches look for a cause, such as the byte order (hints.c).
 *
 * Take a golden CHW of [3,5,5], and a dump of 100 f32 with one bad value. No common layout has that
 * size. The value at C=1 H=2 W=3 turns up at offset 57 alone; a step along W moves it by 1, along H
 * by 5, and along C by 28. So the layout is C(HW%4), after 16 elements, and 74 of 75 values match.
 */

#include <inttypes.h>
#include <stdlib.h>

#include "layout/ambiguity.h"
#include "tools/compare/matches.h"
#include "tools/compare/readings.h"
#include "tools/compare/value_index.h"

/* The result, and what it points to. */
typedef struct detection_report {
    axm_detection detection;
    axm_difference *difference;
    char hint[512];
    char searched[512];
    axm_arena arena;
} detection_report;

axm_status axm_detect_check(const axm_layout *layout, const axm_extents *extents,
                            axm_error *error) {
    char letters[AXM_MAX_AXES + 1];
    const int axis_count = axm_layout_axes(layout, letters);
    if (axis_count > AXM_DETECT_MAX_AXES) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "layout \"%s\" has %d axes, and detect takes rank %d at most; to test one "
                        "guess, use diff",
                        axm_layout_spelling(layout).text, axis_count, AXM_DETECT_MAX_AXES);
    }
    for (int axis = 0; axis < axis_count; axis++) {
        if (axm_extents_get(extents, letters[axis]) == 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "an empty tensor fits every layout; give one that has elements");
        }
    }
    return AXM_OK;
}

/* Searches from the first byte, and then from any other that the elements seem to start at. */
static axm_status search_alignments(const axm_operands *operands, axm_search **best,
                                    axm_error *error) {
    const axm_reading own = {operands->b_dtype, operands->spec.swap_bytes, 0};
    AXM_TRY(axm_search_dump(best, operands, own, &operands->tolerance, error));
    if ((*best)->matches.count > 0) {
        return AXM_OK;
    }
    const axm_readings likely = axm_likely_alignments(operands);
    for (int i = 0; i < likely.count && (*best)->matches.count == 0; i++) {
        if (likely.items[i].first_byte == 0) {
            continue;
        }
        axm_search *other = NULL;
        const axm_status status =
            axm_search_dump(&other, operands, likely.items[i], &operands->tolerance, error);
        /* Even without a match, the likeliest alignment is the one to look for hints in. */
        const bool is_better = status == AXM_OK && (i == 0 || other->matches.count > 0);
        axm_search_destroy(is_better ? *best : other);
        *best = is_better ? other : *best;
        AXM_TRY(status);
    }
    return AXM_OK;
}

static void describe_search(const axm_search *search, axm_text *text) {
    const int64_t count = search->operands->b_size / (int64_t)search->dump.element_size;
    if (count < search->golden->count) {
        axm_text_append(text,
                        "nothing, as the dump has %" PRId64 " elements of %s and the golden tensor "
                        "%" PRId64,
                        count, axm_dtype_name(search->dump.dtype), search->golden->count);
        return;
    }
    axm_text_append(text,
                    "%" PRId64 " elements of %s for the golden %" PRId64 ": the presets, and every "
                    "order of the axes with up to one block and one reversed axis",
                    count, axm_dtype_name(search->dump.dtype), search->golden->count);
    if (search->golden_samples.count == 0 || count > AXM_MAX_INDEXED) {
        axm_text_append(text, "; no others, as %s",
                        count > AXM_MAX_INDEXED ? "the dump is too large to index"
                                                : "the golden values are all alike");
    } else {
        axm_text_append(text,
                        "; then, by following rare values, blocks of up to %d on any axes, "
                        "pitches, and bytes before and after; not swizzles",
                        AXM_DETECT_MAX_BLOCK);
    }
}

static axm_status make_report(axm_search *search, detection_report *made, axm_error *error) {
    axm_detection *detection = &made->detection;
    const axm_fit **fits = AXM_NEW(&made->arena, const axm_fit *, search->matches.count + 1);
    for (int i = 0; fits != NULL && i < search->matches.count; i++) {
        fits[i] = axm_match_describe(search, search->matches.items[i], &made->arena);
    }
    if (made->arena.failed) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %d layouts",
                        search->matches.count);
    }
    detection->fits = fits;
    detection->fit_count = (size_t)search->matches.count;
    if (search->matches.count > 0) {
        axm_elements plain;
        AXM_TRY(axm_match_unpack(search, search->matches.items[0], &plain, error));
        AXM_TRY(axm_measure_difference(search->operands, &plain, &made->difference, error));
        detection->difference = made->difference;
    }
    if (search->fewest_mismatches > 0) {
        AXM_TRY(axm_find_hint(search, &(axm_text){made->hint, sizeof made->hint, 0}, error));
        detection->hint = made->hint[0] != '\0' ? made->hint : NULL;
    }
    describe_search(search, &(axm_text){made->searched, sizeof made->searched, 0});
    detection->searched = made->searched;
    return AXM_OK;
}

static axm_status detect(axm_operands *operands, axm_search **search, detection_report *made,
                         axm_error *error) {
    const axm_compare_spec *spec = &operands->spec;
    const axm_layout *layout = &operands->golden_layout;
    axm_extents extents;
    AXM_TRY(axm_layout_extents(layout, &spec->a->shape, spec->extents, &extents, error));
    AXM_TRY(axm_check_preset(operands->spec.a_layout, &extents, error));
    AXM_TRY(axm_detect_check(layout, &extents, error));
    AXM_TRY(axm_operands_load(operands, &extents, error));
    AXM_TRY(search_alignments(operands, search, error));
    return make_report(*search, made, error);
}

axm_status axm_detect(axm_detection **detection, const axm_compare_spec *spec, axm_error *error) {
    axm_operands operands = {0};
    axm_search *search = NULL;
    detection_report *made = calloc(1, sizeof *made);
    *detection = NULL;
    if (made == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the search");
    }
    axm_status status = axm_operands_open(&operands, spec, error);
    if (status == AXM_OK) {
        status = detect(&operands, &search, made, error);
    }
    axm_search_destroy(search);
    axm_operands_release(&operands);
    if (status != AXM_OK) {
        axm_detection_destroy(&made->detection);
        return status;
    }
    *detection = &made->detection;
    return AXM_OK;
}

void axm_detection_destroy(axm_detection *detection) {
    detection_report *made = (detection_report *)detection;
    if (made != NULL) {
        axm_difference_destroy(made->difference);
        axm_arena_free(&made->arena);
        free(made);
    }
}
