#include "move/cpu/scheduler.h"

#include "move/cpu/rules.h"
#include "move/cpu/strategy.h"

enum { TINY_BYTES = 2048 };

static void add_runner_up(axm_schedule *schedule, axm_choice choice) {
    for (int i = 0; AXM_HAS_TILES && i < AXM_RUNNERS_UP && choice.strategy != NULL; i++) {
        const axm_choice held = schedule->runners_up[i];
        if (held.strategy == NULL || choice.instructions < held.instructions) {
            schedule->runners_up[i] = choice;
            choice = held;
        }
    }
}

static int rank_of(const axm_choice *choice, const axm_strategy *forced) {
    return choice->strategy == forced ? 2 : choice->strategy->is_preferred;
}

static bool beats(const axm_choice *offered, const axm_choice *best, const axm_strategy *forced) {
    const int lead = rank_of(offered, forced) - rank_of(best, forced);
    return lead != 0 ? lead > 0 : offered->instructions < best->instructions;
}

void axm_offer(axm_scheduler *scheduler, const axm_proposal *proposal) {
    axm_schedule *schedule = scheduler->schedule;
    const axm_choice *best = &schedule->winner.choice;
    /* Without tiles, a nest has one proposal. */
    if (!AXM_HAS_TILES || best->strategy == NULL ||
        beats(&proposal->choice, best, scheduler->forced)) {
        add_runner_up(schedule, *best);
        schedule->winner = *proposal;
    } else {
        add_runner_up(schedule, proposal->choice);
    }
}

void axm_offer_units(axm_scheduler *scheduler, const axm_strategy *strategy, int64_t units,
                     double instructions) {
    axm_offer(scheduler, &(axm_proposal){.choice = {strategy, .instructions = instructions},
                                         .tiling = {.tile_count = units}});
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
    axm_tiling *t = &proposal->tiling;
    axm_choice *choice = &proposal->choice;
    choice->batches = t->batches.per_tile;
    choice->rows = t->rows.per_tile;
    choice->columns = t->columns.per_tile;
    choice->element_size = t->source_element_size;
    axm_choose_route(proposal, scheduler);
    order_tiles(t, choice->order);
    axm_map_scratch(proposal, scheduler);
    if (choice->scratch_bytes > scheduler->scratch_room ||
        axm_tables_size(proposal) > scheduler->table_room) {
        return false;
    }
    choice->instructions = axm_count_instructions(proposal, scheduler);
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
    scheduler->working_set = AXM_HAS_TILES ? axm_working_set(problem) : 0;
    scheduler->is_tiny = scheduler->working_set < TINY_BYTES && scheduler->forced == NULL;
    axm_choice *best = &scheduler->schedule->winner.choice;
    best->strategy = NULL;
    for (int i = 0; i < AXM_RUNNERS_UP; i++) {
        scheduler->schedule->runners_up[i].strategy = NULL;
    }
    for (const axm_strategy *const *each = scheduler->strategies;
         *each != NULL && !(scheduler->is_tiny && best->strategy != NULL); each++) {
        if ((scheduler->nest != NULL || (*each)->rearrange == NULL) &&
            (!scheduler->is_encoded || (*each)->decodes)) {
            (*each)->propose(scheduler);
        }
    }
    return best->strategy != NULL;
}
