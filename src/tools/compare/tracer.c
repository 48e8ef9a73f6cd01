/* Runs the traces of a search, and passes on the placements that chance does not explain. */
#include <stdlib.h>

#include "tools/compare/matches.h"
#include "tools/compare/samples.h"
#include "tools/compare/trace.h"

/* A trace fails if it starts at a bad value, and may go astray among many of them. */
enum { TRACES = 24, ENOUGH_PLACEMENTS = 3 };

/* A tracer's budget of reads from the dump: this many, and some more for each of its elements. */
#define BASE_EFFORT 10000000
#define EFFORT_PER_ELEMENT 4

/* Whether a placement matches more than chance explains, given that it was fitted to the dump. */
static bool is_supported(axm_tracer *tracer, const axm_map *placement) {
    const axm_search *search = tracer->search;
    const bool takes_all =
        search->golden->count <= (int64_t)AXM_COUNT_OF(search->golden_samples.items);
    const float needed = (float)(placement->count + 1) * tracer->enough_bits;
    float bits = 0;
    for (int i = 0; i < (takes_all ? search->golden->count : search->golden_samples.count); i++) {
        const axm_sought_element *golden =
            axm_tracer_look_up(tracer, takes_all ? i : search->golden_samples.items[i]);
        const int64_t offset = axm_placement_offset(placement, tracer->axes, golden->position);
        /* A mismatch costs little, so that a dump that is mostly wrong may still pass. */
        bits += axm_value_is_at(&tracer->index, &golden->range, offset) ? golden->bits : -0.5F;
    }
    return bits >= needed - 0.01F;
}

static void run_traces(axm_tracer *tracer, axm_search *search) {
    for (int i = 0, found = 0; i < TRACES && found < ENOUGH_PLACEMENTS; i++) {
        if (!axm_find_anchor(tracer)) {
            continue;
        }
        axm_trace_axes(tracer);
        axm_map placement;
        if (axm_fit_digits(&tracer->trace, search->axes, &placement) && placement.origin >= 0 &&
            axm_placement_last(&placement) < search->dump.count &&
            is_supported(tracer, &placement)) {
            axm_visit_spellings(search, &placement);
            found +=
                axm_sampled_mismatches(search, &placement, 256, 0) == 0 ? ENOUGH_PLACEMENTS : 1;
        }
    }
}

axm_status axm_trace_layouts(axm_search *search, axm_error *error) {
    if (search->golden_samples.count == 0 || search->dump.count > AXM_MAX_INDEXED) {
        return AXM_OK;
    }
    axm_tracer *tracer = calloc(1, sizeof *tracer);
    if (tracer == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the search");
    }
    tracer->search = search;
    tracer->axes = search->axes;
    tracer->enough_bits = log2f((float)search->dump.count);
    tracer->effort_left = BASE_EFFORT + EFFORT_PER_ELEMENT * search->dump.count;
    tracer->last_values.low = NAN;
    for (size_t i = 0; i < AXM_COUNT_OF(tracer->cache); i++) {
        tracer->cache[i].position = -1;
    }
    const axm_status status = axm_value_index_init(&tracer->index, &search->dump, error);
    if (status == AXM_OK) {
        run_traces(tracer, search);
    }
    axm_value_index_release(&tracer->index);
    free(tracer);
    return status;
}
