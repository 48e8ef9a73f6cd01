#include "move/cpu/search.h"

#include "move/cpu/staging.h"
#include "move/cpu/strategy.h"
#include "support/arithmetic.h"

enum { TINY_BYTES = 2048, LEAST_STREAMED_BYTES = 4 * AXM_LINE };

/* The runners-up are each strategy's best, and the winning strategy's second best. */
static void add_runner_up(axm_schedule *schedule, axm_choice choice) {
    for (int i = 0; i < AXM_RUNNERS_UP; i++) {
        const axm_choice held = schedule->runners_up[i];
        const axm_strategy *strategy = choice.strategy;
        if (held.strategy == NULL || choice.cost < held.cost) {
            schedule->runners_up[i] = choice;
            choice = held;
        }
        if (held.strategy == NULL || held.strategy == strategy) {
            return;
        }
    }
}

static void consider(axm_schedule *schedule, const axm_candidate *candidate) {
    const axm_choice *best = &schedule->winner.choice;
    if (best->strategy != NULL && best->cost <= candidate->choice.cost) {
        add_runner_up(schedule, candidate->choice);
        return;
    }
    if (best->strategy != NULL) {
        add_runner_up(schedule, *best);
    }
    schedule->winner = *candidate;
}

static bool is_settled(const axm_search *search) {
    return search->breadth == AXM_FIRST_FIT && search->on_stack->winner.choice.strategy != NULL;
}

/* Whether a way could work, and could be of any use. */
static bool is_sensible(const axm_candidate *c, const axm_search *search) {
    const axm_choice *way = &c->choice;
    const axm_tiling *t = &c->tiling;
    const axm_caches *caches = &search->machine->caches;
    const bool beyond_l2 = search->working_set > caches->l2.bytes;
    const bool has_gaps = t->target_column_step != t->target_element_size;
    const axm_operand in_scratch = search->step == AXM_MOVING_STEP ? AXM_SOURCE : AXM_TARGET;
    const bool load_suits =
        way->load == AXM_LOAD_DIRECT
            ? !c->kernel.must_buffer_load
            : c->kernel.must_buffer_load ||
                  (c->kernel.may_buffer_load && search->working_set > caches->l1.bytes);
    if (!load_suits || (axm_prefetches(way) && (!beyond_l2 || c->kernel.only_writes)) ||
        (way->prefetches[AXM_SOURCE] && search->nest->fills) ||
        (way->prefetches[in_scratch] && search->step != AXM_ALL_STEPS)) {
        return false;
    }
    switch (way->store) {
    case AXM_STORE_DIRECT:
        return search->converts ? !has_gaps : !c->kernel.must_buffer_store;
    case AXM_STORE_BUFFERED:
        return search->converts || c->kernel.must_buffer_store || c->kernel.target_conflicts ||
               (beyond_l2 && !c->kernel.only_copies);
    default:
        return search->machine->kernels.stream != NULL && search->step != AXM_CONVERTING_STEP &&
               search->working_set > caches->l3.bytes / 4 && !has_gaps &&
               !way->prefetches[AXM_TARGET] &&
               t->adjacent_rows * t->columns.total * t->target_element_size >= LEAST_STREAMED_BYTES;
    }
}

/* Tries every way to load and store, in the tiles' present order. */
static bool try_ways(axm_search *search, axm_candidate *candidate, const axm_offer *offer) {
    enum { LOADS = 2, STORES = 3, PREFETCHES = 4 };
    axm_choice *way = &candidate->choice;
    const int count = LOADS * STORES * (search->breadth == AXM_ALL_SHAPES ? PREFETCHES : 1);
    bool fitted = false;
    for (int i = 0; i < count && !is_settled(search); i++) {
        way->store = (axm_store)(i % STORES);
        way->load = (axm_load)(i / STORES % LOADS);
        way->prefetches[AXM_SOURCE] = i / (STORES * LOADS) % 2 != 0;
        way->prefetches[AXM_TARGET] = i / (STORES * LOADS) / 2 != 0;
        if (!is_sensible(candidate, search)) {
            continue;
        }
        axm_stage(candidate, search);
        const bool on_stack = way->scratch_bytes <= search->scratch_room;
        const bool lent = search->with_scratch != NULL && way->scratch_bytes <= AXM_MOST_SCRATCH;
        if ((!on_stack && !lent) ||
            axm_tables_size(candidate, search->converts) > search->table_room) {
            continue;
        }
        way->cost = search->cost(offer, search);
        if (on_stack) {
            consider(search->on_stack, candidate);
            fitted = true;
        }
        if (lent) {
            consider(search->with_scratch, candidate);
        }
    }
    return fitted;
}

/*
 * Sorts the loops from tile to tile by the target's strides, to come back to its pages while they
 * are mapped, but the innermost by those of `innermost`. True if that changed the innermost.
 */
static bool order_tiles(axm_tiling *tiling, axm_operand innermost) {
    axm_loop *outer = tiling->loops + tiling->outer.first;
    axm_group *const groups[] = {&tiling->columns, &tiling->rows, &tiling->batches};
    bool changed = false;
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
        changed = changed || (place == 0 && least != 0);
        for (size_t i = 0; i < AXM_COUNT_OF(groups); i++) {
            const int was = groups[i]->outer;
            groups[i]->outer = was == least ? place : was;
            groups[i]->outer = was == place ? least : groups[i]->outer;
        }
    }
    return changed;
}

bool axm_offer_tiling(axm_search *search, axm_candidate *candidate) {
    axm_tiling *t = &candidate->tiling;
    axm_choice *choice = &candidate->choice;
    choice->batches = t->batches.per_tile;
    choice->rows = t->rows.per_tile;
    choice->columns = t->columns.per_tile;
    choice->element_size = t->source_element_size;
    choice->order = AXM_TARGET;
    order_tiles(t, AXM_TARGET);
    const axm_caches *caches = &search->machine->caches;
    const axm_offer offer = {candidate, axm_footprint_of(t, AXM_SOURCE, caches),
                             axm_footprint_of(t, AXM_TARGET, caches)};
    const bool fitted = try_ways(search, candidate, &offer);
    if (search->working_set > caches->l2.bytes && order_tiles(t, AXM_SOURCE)) {
        choice->order = AXM_SOURCE;
        try_ways(search, candidate, &offer);
    }
    const double instructions =
        candidate->kernel.instructions /
        (double)(choice->batches * choice->rows * choice->columns * choice->element_size);
    if (fitted && instructions < search->least_instructions) {
        search->least_instructions = instructions;
    }
    return fitted;
}

void axm_offer_units(axm_search *search, const axm_strategy *strategy, int64_t units, double cost) {
    const axm_candidate candidate = {.choice = {.strategy = strategy, .cost = cost},
                                     .tiling = {.tile_count = units}};
    axm_offer_candidate(search, &candidate);
}

void axm_offer_candidate(axm_search *search, const axm_candidate *candidate) {
    if (candidate->choice.scratch_bytes <= search->scratch_room) {
        consider(search->on_stack, candidate);
    }
    if (search->with_scratch != NULL) {
        consider(search->with_scratch, candidate);
    }
}

static void clear(axm_schedule *schedule) {
    schedule->winner.choice.strategy = NULL;
    for (int i = 0; i < AXM_RUNNERS_UP; i++) {
        schedule->runners_up[i].strategy = NULL;
    }
}

bool axm_search_run(axm_search *search) {
    const axm_problem *problem = &search->plan->problem;
    const bool is_converted =
        search->step == AXM_MOVING_STEP || (search->nest != NULL && search->nest->fills);
    search->target_size = (ptrdiff_t)axm_dtype_stride(problem->conversion.to);
    search->source_size =
        is_converted ? search->target_size : (ptrdiff_t)axm_dtype_stride(problem->conversion.from);
    search->converts = !is_converted && !axm_conversion_is_move(&problem->conversion);
    search->working_set = AXM_HAS_TILES ? axm_working_set(problem) : 0;
    search->breadth = AXM_ALL_SHAPES;
    if (search->working_set <= search->machine->caches.l2.bytes / 4) {
        search->breadth = search->working_set < TINY_BYTES ? AXM_FIRST_FIT : AXM_ONE_SHAPE;
    }
    search->least_instructions = 1e9;
    clear(search->on_stack);
    if (search->with_scratch != NULL) {
        clear(search->with_scratch);
    }
    for (const axm_strategy *const *each = search->strategies; *each != NULL; each++) {
        if (!is_settled(search) && (search->nest != NULL || (*each)->rearrange == NULL) &&
            (!search->has_halves || (*each)->takes_halves)) {
            (*each)->propose(search);
        }
    }
    return search->on_stack->winner.choice.strategy != NULL;
}
