#include "tools/compare/search.h"

#include <stdlib.h>

#include "tools/compare/matches.h"
#include "tools/compare/samples.h"
#include "tools/compare/trace.h"

static axm_status find_matches(axm_search *search, axm_error *error) {
    axm_take_samples(search);
    axm_try_common_layouts(search, 0, search->dump.count);
    AXM_TRY(axm_matches_rank(search, error));
    if (search->fewest_mismatches == 0) {
        return AXM_OK;
    }
    AXM_TRY(axm_trace_layouts(search, error));
    AXM_TRY(axm_matches_rank(search, error));
    if (search->matches.count > 0) {
        /* If the best match has bytes around it, find the presets and spellings of that stretch. */
        const axm_spelling *best = search->matches.items[0]->spellings.items;
        if (best->start != 0 || best->size != search->dump.count) {
            axm_try_common_layouts(search, best->start, best->size);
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
