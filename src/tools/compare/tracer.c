/* A tracer's memory and effort, and what each golden value is worth as evidence. */
#include "tools/compare/tracer.h"

#include <stdlib.h>

#include "support/arithmetic.h"

/* A tracer's budget of reads from the dump: this many, and some more for each of its elements. */
#define BASE_EFFORT 10000000
#define EFFORT_PER_ELEMENT 4
#define EFFORT_OF_LOOKUP 40 /* a search of the index, which mostly misses the cache */

const axm_sought_element *axm_tracer_look_up(axm_tracer *tracer, int64_t position) {
    axm_sought_element *cached =
        &tracer->cache[(uint64_t)position * 0x9E3779B1U / 65536 % AXM_COUNT_OF(tracer->cache)];
    tracer->effort_left--;
    if (cached->position == position) {
        return cached;
    }
    const axm_value_bounds values = axm_matching_values(
        &tracer->search->tolerance, position, axm_number_at(tracer->search->golden, position));
    axm_sought_element *last = &tracer->last_element;
    if (values.low != tracer->last_values.low || values.high != tracer->last_values.high) {
        tracer->last_values = values;
        last->range = axm_value_index_find(&tracer->index, values);
        last->bits = last->range.count > 0
                         ? log2f((float)tracer->index.count / (float)last->range.count)
                         : 0;
        tracer->effort_left -= EFFORT_OF_LOOKUP;
    }
    last->position = position;
    *cached = *last;
    return cached;
}

bool axm_tracer_supports(axm_tracer *tracer, const axm_map *placement) {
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

axm_status axm_tracer_create(axm_tracer **tracer, const axm_search *search, axm_error *error) {
    *tracer = NULL;
    if (search->golden_samples.count == 0 || search->dump.count > AXM_MAX_INDEXED) {
        return AXM_OK;
    }
    axm_tracer *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the search");
    }
    made->search = search;
    made->axes = search->axes;
    made->enough_bits = log2f((float)search->dump.count);
    made->effort_left = BASE_EFFORT + EFFORT_PER_ELEMENT * search->dump.count;
    made->last_values.low = NAN;
    for (size_t i = 0; i < AXM_COUNT_OF(made->cache); i++) {
        made->cache[i].position = -1;
    }
    const axm_status status = axm_value_index_init(&made->index, &search->dump, error);
    if (status != AXM_OK) {
        axm_tracer_destroy(made);
        return status;
    }
    *tracer = made;
    return AXM_OK;
}

void axm_tracer_destroy(axm_tracer *tracer) {
    if (tracer != NULL) {
        axm_value_index_release(&tracer->index);
        free(tracer);
    }
}
