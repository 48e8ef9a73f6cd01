#include "tools/compare/search.h"

#include <stdlib.h>

#include <axismap/preset.h>

#include "tools/compare/matches.h"
#include "tools/compare/samples.h"
#include "tools/compare/trace.h"

/* A trace fails if it starts at a bad value, and may go astray among many of them. */
enum { TRACES = 24, ENOUGH_PLACEMENTS = 3 };

/* Tries the layouts that have names or are common, for a stretch of the dump. */
static void try_usual_layouts(axm_search *search, int64_t start, int64_t size) {
    const axm_preset *preset = NULL;
    axm_matches_try(search, axm_layout_spelling(&search->operands->golden_layout).text, start,
                    size);
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        axm_matches_try(search, preset->name, start, size);
    }
    axm_try_common_layouts(search, start, size);
}

static axm_status infer_layouts(axm_search *search, axm_error *error) {
    axm_tracer *tracer = NULL;
    const axm_status status = axm_tracer_create(&tracer, search, error);
    int found = 0;
    for (int i = 0; tracer != NULL && i < TRACES && found < ENOUGH_PLACEMENTS; i++) {
        const axm_trace *trace = axm_tracer_next(tracer);
        axm_map placement;
        if (trace != NULL && axm_fit_digits(trace, search->axes, &placement) &&
            placement.origin >= 0 && axm_placement_last(&placement) < search->dump.count &&
            axm_tracer_supports(tracer, &placement)) {
            axm_visit_spellings(search, &placement);
            found +=
                axm_sampled_mismatches(search, &placement, 256, 0) == 0 ? ENOUGH_PLACEMENTS : 1;
        }
    }
    axm_tracer_destroy(tracer);
    return status;
}

static axm_status find_matches(axm_search *search, axm_error *error) {
    axm_take_samples(search);
    try_usual_layouts(search, 0, search->dump.count);
    AXM_TRY(axm_matches_rank(search, error));
    if (search->fewest_mismatches == 0) {
        return AXM_OK;
    }
    AXM_TRY(infer_layouts(search, error));
    AXM_TRY(axm_matches_rank(search, error));
    if (search->matches.count > 0) {
        /* With bytes around it, the best one has yet to meet its presets and other spellings. */
        const axm_spelling *best = search->matches.items[0]->spellings.items;
        if (best->start != 0 || best->size != search->dump.count) {
            try_usual_layouts(search, best->start, best->size);
        }
    }
    return axm_matches_rank(search, error);
}

axm_status axm_search_dump(axm_search **search, const axm_operands *operands, axm_reading reading,
                           const axm_tolerance *tolerance, axm_error *error) {
    axm_search *made = *search = calloc(1, sizeof *made);
    if (made == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the search");
    }
    made->operands = operands;
    made->axes = &operands->axes;
    made->golden = &operands->golden;
    made->reading = reading;
    made->tolerance = *tolerance;
    made->fewest_mismatches = made->golden->count;
    AXM_TRY(axm_operands_read(operands, reading, &made->swapped, &made->dump, error));
    return made->dump.count >= made->golden->count ? find_matches(made, error) : AXM_OK;
}

void axm_search_destroy(axm_search *search) {
    if (search != NULL) {
        axm_arena_free(&search->arena);
        axm_scratch_release(&search->swapped);
        axm_scratch_release(&search->unpacked);
        free(search);
    }
}
