#include "move/cpu/scheduler.h"

#include "move/cpu/strategy.h"

enum { TINY_BYTES = 2048 };

static int rank_of(const axm_proposal *proposal, const axm_strategy *forced) {
    return proposal->strategy == forced ? 2 : proposal->strategy->is_preferred;
}

void axm_offer(axm_scheduler *scheduler, const axm_proposal *proposal) {
    axm_proposal *best = &scheduler->schedule->winner;
    const int lead = best->strategy == NULL
                         ? 1
                         : rank_of(proposal, scheduler->forced) - rank_of(best, scheduler->forced);
    if (lead != 0 ? lead > 0 : proposal->instructions < best->instructions) {
        *best = *proposal;
    }
}

/*
 * Sorts the loops from tile to tile by the target's strides, to come back to its pages while they
 * are mapped, but the innermost by those of `innermost`.
 */
static void order_tiles(axm_tiling *tiling, axm_operand innermost) {
    axm_loop *outer = tiling->loops + tiling->outer.first;
    axm_loop_range *const ranges[] = {&tiling->columns, &tiling->rows, &tiling->batches};
    for (int place = 0; place + 1 < tiling->outer.count; place++) {
        const axm_operand operand = place == 0 ? innermost : AXM_TARGET;
        int least = place;
        for (int i = place + 1; i < tiling->outer.count; i++) {
            if (axm_abs(outer[i].strides[operand]) < axm_abs(outer[least].strides[operand])) {
                least = i;
            }
        }
        const axm_loop chosen = outer[least];
        outer[least] = outer[place];
        outer[place] = chosen;
        for (size_t i = 0; i < AXM_COUNT_OF(ranges); i++) {
            const int was = ranges[i]->outer;
            ranges[i]->outer = was == least ? place : was;
            ranges[i]->outer = was == place ? least : ranges[i]->outer;
        }
    }
}

bool axm_offer_tiling(axm_scheduler *scheduler, axm_proposal *proposal) {
    axm_choose_route(proposal, scheduler);
    order_tiles(&proposal->tiling, proposal->order);
    axm_map_scratch(proposal, scheduler);
    if (proposal->scratch_bytes > scheduler->scratch_room ||
        axm_tables_size(proposal) > scheduler->table_room) {
        return false;
    }
    proposal->instructions = axm_count_instructions(proposal, scheduler);
    axm_offer(scheduler, proposal);
    return true;
}

bool axm_scheduler_run(axm_scheduler *scheduler) {
    const axm_problem *problem = &scheduler->plan->problem;
    const bool is_converted =
        scheduler->step == AXM_MOVING_STEP || (scheduler->nest != NULL && scheduler->nest->fills);
    scheduler->target_size = (ptrdiff_t)axm_dtype_stride(problem->conversion.to);
    scheduler->source_size = is_converted ? scheduler->target_size
                                          : (ptrdiff_t)axm_dtype_stride(problem->conversion.from);
    scheduler->converts = !is_converted && !axm_conversion_is_move(&problem->conversion);
    scheduler->working_set = axm_working_set(problem);
    scheduler->is_tiny = scheduler->working_set < TINY_BYTES && scheduler->forced == NULL;
    axm_proposal *best = &scheduler->schedule->winner;
    best->strategy = NULL;
    for (const axm_strategy *const *each = scheduler->strategies;
         *each != NULL && !(scheduler->is_tiny && best->strategy != NULL); each++) {
        if ((scheduler->nest != NULL || (*each)->rearrange == NULL) &&
            (!scheduler->is_encoded || (*each)->decodes)) {
            (*each)->propose(scheduler);
        }
    }
    return best->strategy != NULL;
}
