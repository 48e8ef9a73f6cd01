/*
 * Every strategy, in every tier and with every way to load and store, against the naive reference,
 * on seeded random cases between guard pages. Give a seed and a multiplier for a longer run.
 */
#include <stdio.h>
#include <stdlib.h>

#include "move/cpu/kernels/cell.h"
#include "move/cpu/strategy.h"
#include "support/check.h"
#include "support/guarded.h"
#include "support/layout_case.h"

static uint64_t seed = 1;
static long multiplier = 1;

enum { MOST_STRATEGIES = 16 };

/* Which paths the cases have taken, so that a planner that avoids one cannot pass unnoticed. */
static struct {
    int strategies[MOST_STRATEGIES];
    int buffered_loads;
    int stores[AXM_STORE_STREAMED + 1];
    int parameters[AXM_SPREAD_SETS + 1];
    int prefetched;
    int lines[2][2]; /* by whether its rows are in line, and whether it streams */
    int rotations_streamed;
    int lent;
    int converted_with_padding;
    int converted_in_blocks;
    int checked_apart;
    int half_steps[AXM_UNPACK_HALVES + 1];
    int rounds[5];
    int regrouped;
    int swizzled_cells;
} seen;

static int row_of(const axm_strategy *strategy) {
    int row = 0;
    while (axm_strategies[row] != strategy) {
        row++;
    }
    return row;
}

static const axm_strategy *forced;
static random_state lottery;

/* Tasks may run at once, so no two may write one byte, even with the same value. */
static void check_tasks_apart(const guarded_buffer *target, axm_task task, void *context,
                              size_t count) {
    uint8_t *saved = malloc(target->size + 1);
    uint8_t *written = calloc(target->size + 1, 1);
    assert_non_null(saved);
    assert_non_null(written);
    memcpy(saved, target->bytes, target->size);
    uint8_t shared = 0;
    for (size_t index = 0; index < count; index++) {
        memset(target->bytes, 0x5A, target->size);
        task(context, index);
        const uint8_t *bytes = target->bytes;
        for (size_t i = 0, size = target->size; i < size; i++) {
            shared |= written[i] & (bytes[i] != 0x5A);
            written[i] |= bytes[i] != 0x5A;
        }
    }
    memcpy(target->bytes, saved, target->size);
    free(saved);
    free(written);
    if (shared != 0) {
        fail_msg("two tasks write the same byte, with %s forced", forced->name);
    }
    seen.checked_apart++;
}

/* Backwards, so that a task that writes into a later one's elements is not covered up. */
static void run_backwards(void *pool, axm_task task, void *context, size_t count) {
    if (pool != NULL) {
        check_tasks_apart(pool, task, context, count);
    }
    while (count > 0) {
        task(context, --count);
    }
}

static void note_cell(const axm_cell *cell, const axm_problem *problem) {
    if (cell->halves.count > 0) {
        seen.half_steps[cell->half_step]++;
        seen.regrouped += cell->regroups;
    }
    seen.rounds[cell->bytes.count > 0 ? cell->rounds : 0]++;
    seen.swizzled_cells += axm_has_swizzle(problem);
}

static void note_paths(const axm_plan *plan) {
    const axm_cpu_plan *cpu = axm_cpu_plan_of(plan);
    for (int i = 0; i < cpu->pass_count; i++) {
        const axm_pass *pass = &cpu->passes[i];
        const axm_schedule *schedule =
            pass->with_scratch != NULL ? pass->with_scratch : pass->on_stack;
        const axm_proposal *winner = &schedule->winner;
        seen.strategies[row_of(winner->strategy)]++;
        seen.buffered_loads += winner->kernel.buffers_load;
        seen.stores[winner->store]++;
        seen.parameters[winner->map.parameters]++;
        seen.prefetched += winner->prefetches;
        const bool streams = winner->store == AXM_STORE_STREAMED;
        seen.lines[winner->kernel.can_stream][streams] += winner->strategy == &axm_lines_strategy;
        seen.rotations_streamed +=
            winner->strategy == &axm_rotate_strategy && winner->kernel.can_stream && streams;
        seen.lent += pass->with_scratch != NULL;
        seen.converted_in_blocks +=
            winner->strategy == &axm_convert_first_strategy && winner->tiling.tile_count > 1;
        if (winner->strategy == &axm_cells_strategy) {
            note_cell(schedule->own_tables, &plan->problem);
        }
        seen.converted_with_padding += schedule->converts && winner->tiling.row_padding > 0;
    }
}

static bool uses(const axm_plan *plan, const axm_strategy *strategy) {
    const axm_cpu_plan *cpu = axm_cpu_plan_of(plan);
    bool found = false;
    for (int i = 0; i < cpu->pass_count; i++) {
        found = found || cpu->passes[i].on_stack->winner.strategy == strategy;
    }
    return found;
}

typedef struct buffers {
    guarded_buffer source;
    guarded_buffer target;
    uint8_t *expected;
} buffers;

static void check_run(const axm_plan *plan, const layout_case *c, const buffers *b, size_t skew,
                      const guarded_buffer *scratch) {
    guarded_buffer target = b->target;
    const bool is_forced = axm_cpu_plan_of(plan)->least_task_bytes == AXM_MAX_ELEMENT_SIZE;
    const bool looks_closer = is_forced && random_one_in(&lottery, 8);
    const axm_parallel backwards = {run_backwards, looks_closer ? &target : NULL, 3};
    memset(b->target.bytes, 0xA5, b->target.size);
    assert_ok(axm_plan_run_with_scratch(plan, b->source.bytes, b->source.size,
                                        b->target.bytes + skew, c->target.size, &backwards,
                                        scratch->bytes, scratch->size, &error));
    if (memcmp(b->target.bytes, b->expected, b->target.size) != 0) {
        char text[8192];
        axm_plan_print(plan, text, sizeof text);
        fail_msg("%s, with %zu bytes of scratch, differs from the reference in\n%s",
                 axm_isa_name(axm_cpu_plan_of(plan)->kernels.isa), scratch->size, text);
    }
}

static void check_plan(const axm_planner *planner, const layout_case *c, const buffers *b,
                       size_t skew) {
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create_with(&plan, &c->spec, planner, &error));
    assert_true(axm_shape_equal(&axm_plan_target(plan)->shape, &c->target.shape));
    assert_int_equal(axm_plan_source(plan)->buffer_size, c->source.size);
    if (planner->forced != NULL && !uses(plan, planner->forced)) {
        axm_plan_destroy(plan);
        return;
    }
    note_paths(plan);
    check_run(plan, c, b, skew, &(guarded_buffer){0});
    if (axm_plan_scratch_size(plan, 3) > 0) {
        guarded_buffer scratch = guarded_create(axm_plan_scratch_size(plan, 3), true);
        check_run(plan, c, b, skew, &scratch);
        guarded_destroy(&scratch);
    }
    axm_plan_destroy(plan);
}

/* Each limit is one that every case exceeds, or none does, so that the rules take every route. */
static void draw_machine(axm_machine *machine) {
    static const axm_cache caches[] = {{128, 2}, {2048, 2}, {1 << 30, 16}};
    machine->caches.l1 = caches[random_between(&lottery, 0, 2)];
    machine->caches.l2 = caches[random_between(&lottery, 0, 2)];
    machine->scatters_slowly = random_one_in(&lottery, 2);
    machine->large_above = random_one_in(&lottery, 2) ? 0 : INT64_MAX;
}

static axm_planner planner_for(axm_isa isa) {
    axm_planner planner;
    axm_planner_init(&planner, isa);
#if defined(AXM_EMULATED_AVX512)
    axm_kernels_use_avx512(&planner.machine.kernels);
#endif
    return planner;
}

/* First as a user would get it. Then each strategy, on a made-up machine and in many tasks. */
static void check_tier(axm_isa isa, const layout_case *c, const buffers *b, size_t skew) {
    axm_planner planner = planner_for(isa);
    check_plan(&planner, c, b, skew);
    planner.least_task_bytes = AXM_MAX_ELEMENT_SIZE;
    for (int row = 0; axm_strategies[row] != NULL; row++) {
        planner.forced = forced = axm_strategies[row];
        draw_machine(&planner.machine);
        check_plan(&planner, c, b, skew);
    }
}

static bool can_test(axm_isa isa) {
#if defined(AXM_EMULATED_AVX512)
    return isa == AXM_ISA_AVX2 && axm_isa_select(isa) == isa;
#else
    return axm_isa_select(isa) == isa;
#endif
}

static void check_case(layout_case *c, random_state *random) {
    /* One end of each buffer touches its guard; the other then has any alignment. */
    const size_t skew = random_one_in(random, 2) ? 0 : (size_t)random_between(random, 1, 63);
    buffers b = {guarded_create(c->source.size, !random_one_in(random, 4)),
                 guarded_create(c->target.size + skew, random_one_in(random, 2)),
                 malloc(c->target.size + skew)};
    assert_non_null(b.expected);
    case_fill_source(c, random, b.source.bytes);
    memset(b.expected, 0xA5, b.target.size);
    case_reference(c, b.source.bytes, b.expected + skew);

    for (axm_isa isa = AXM_ISA_PORTABLE; isa <= AXM_ISA_NEON; isa++) {
        if (can_test(isa)) {
            check_tier(isa, c, &b, skew);
        }
    }
    free(b.expected);
    guarded_destroy(&b.source);
    guarded_destroy(&b.target);
}

static void check_cases(unsigned features) {
    static const int64_t sizes[] = {300, 3000, 3000, 3000, 12000, 12000, 12000, 50000};
    random_state random = {seed * 8 + features};
    lottery = random;
    long count = (features & (CASE_TOKENS | CASE_PACKED | CASE_UNLIKE_BLOCKS)) != 0 ? 100 : 200;
    const bool is_tiled = (features & CASE_TILES) != 0;
    count = is_tiled ? 60 : count;
    for (long i = 0; i < count * multiplier; i++) {
        layout_case c;
        case_make(&c, &random, features, i % 50 == 0 || is_tiled ? 400000 : sizes[i % 8]);
        check_case(&c, &random);
    }
}

static void permutations(void **state) {
    (void)state;
    check_cases(0);
    check_cases(CASE_STRIDES);
}

static void blocks_merges_and_reversals(void **state) {
    (void)state;
    check_cases(CASE_BLOCKS);
    check_cases(CASE_BLOCKS | CASE_STRIDES);
    check_cases(CASE_UNLIKE_BLOCKS);
    check_cases(CASE_UNLIKE_BLOCKS | CASE_STRIDES);
}

static void conversions(void **state) {
    (void)state;
    check_cases(CASE_CONVERSION);
    check_cases(CASE_CONVERSION | CASE_BLOCKS | CASE_STRIDES);
}

/* Whether both sides end in the axis of the lists, and then in a short row. */
static bool has_a_set_for_each_row(const layout_case *c) {
    const int last = c->axis_count - 1;
    if (last < 1 || c->spec.mean.count + c->spec.std.count + c->spec.scale.count <= 3) {
        return false;
    }
    const case_token *from = c->source.tokens + last;
    const case_token *to = c->target.tokens + last;
    return from[0].axis == to[0].axis && from[-1].axis == to[-1].axis &&
           c->along[0] == 'A' + to[-1].axis && c->extents[to->axis] >= AXM_SHORTEST_ROW &&
           c->extents[to->axis] < 128;
}

static void sets_for_short_rows(void **state) {
    (void)state;
    random_state random = {seed};
    lottery = random;
    for (long found = 0; found < 30 * multiplier;) {
        layout_case c;
        case_make(&c, &random, CASE_CONVERSION, 12000);
        if (has_a_set_for_each_row(&c)) {
            check_case(&c, &random);
            found++;
        }
    }
}

static void pitches_steps_and_swizzles(void **state) {
    (void)state;
    check_cases(CASE_BLOCKS | CASE_TOKENS | CASE_STRIDES | CASE_CONVERSION);
    check_cases(CASE_BLOCKS | CASE_TOKENS);
    check_cases(CASE_BLOCKS | CASE_TOKENS | CASE_STRIDES | CASE_SWIZZLE);
    check_cases(CASE_BLOCKS | CASE_TOKENS | CASE_CONVERSION | CASE_SWIZZLE);
    check_cases(CASE_TILES | CASE_BLOCKS | CASE_SWIZZLE);
}

static void four_bit_elements(void **state) {
    (void)state;
    check_cases(CASE_PACKED | CASE_BLOCKS | CASE_TOKENS);
    check_cases(CASE_PACKED | CASE_BLOCKS | CASE_TOKENS | CASE_STRIDES | CASE_CONVERSION);
    check_cases(CASE_PACKED);
    check_cases(CASE_PACKED | CASE_TILES | CASE_TOKENS);
    check_cases(CASE_PACKED | CASE_TILES | CASE_BLOCKS | CASE_SWIZZLE);
}

/* A plain move between two orders of up to four axes, whose extents suit one kernel. */
typedef struct shaped_case {
    const axm_strategy *strategy;
    axm_dtype dtype;
    const char *from; /* A to D in order; one of them may be reversed, as in "A-B" */
    const char *to;
    int64_t extents[4];
} shaped_case;

static void move_naively(const shaped_case *s, const uint8_t *source, uint8_t *target,
                         size_t bytes) {
    const size_t size = axm_dtype_size(s->dtype);
    const char *minus = strchr(s->from, '-');
    const int rank = (int)strlen(s->to);
    for (size_t at = 0; at < bytes; at += size) {
        int64_t coordinates[4] = {0};
        int64_t rest = (int64_t)(at / size);
        for (int i = rank - 1; i >= 0; i--) {
            coordinates[s->to[i] - 'A'] = rest % s->extents[s->to[i] - 'A'];
            rest /= s->extents[s->to[i] - 'A'];
        }
        int64_t from = 0;
        for (int axis = 0; axis < rank; axis++) {
            const bool reversed = minus != NULL && minus[1] == 'A' + axis;
            from = from * s->extents[axis] +
                   (reversed ? s->extents[axis] - 1 - coordinates[axis] : coordinates[axis]);
        }
        memcpy(target + at, source + (size_t)from * size, size);
    }
}

/* In each tier, streamed and not. The source ends at a guard page, or starts at one. */
static void check_shaped(const shaped_case *s) {
    static const size_t skews[] = {0, 16, 48, 8, 4, 2, 1};
    layout_case c = {.spec = {sizeof c.spec, s->from, s->to, .dtype = s->dtype}};
    c.source.size = axm_dtype_size(s->dtype);
    c.spec.shape.rank = c.target.shape.rank = (int)strlen(s->to);
    for (int i = 0; i < c.spec.shape.rank; i++) {
        c.spec.shape.extents[i] = s->extents[i];
        c.target.shape.extents[i] = s->extents[s->to[i] - 'A'];
        c.source.size *= (size_t)s->extents[i];
    }
    c.target.size = c.source.size;
    const size_t skew = skews[random_between(&lottery, 0, random_one_in(&lottery, 2) ? 2 : 6)];
    buffers b = {guarded_create(c.source.size, !random_one_in(&lottery, 4)),
                 guarded_create(c.target.size + skew, random_one_in(&lottery, 4)),
                 malloc(c.target.size + skew)};
    assert_non_null(b.expected);
    for (size_t i = 0; i < b.source.size; i++) {
        b.source.bytes[i] = (uint8_t)random_bits(&lottery);
    }
    memset(b.expected, 0xA5, skew);
    move_naively(s, b.source.bytes, b.expected + skew, c.target.size);
    for (axm_isa isa = AXM_ISA_SSSE3; isa <= AXM_ISA_NEON; isa++) {
        for (int streams = 0; can_test(isa) && streams < 2; streams++) {
            axm_planner planner = planner_for(isa);
            planner.least_task_bytes = AXM_MAX_ELEMENT_SIZE;
            planner.forced = forced = s->strategy;
            planner.machine.caches.l2.bytes = 1024 << random_between(&lottery, 0, 4);
            planner.machine.scatters_slowly = random_one_in(&lottery, 2);
            planner.machine.large_above = streams ? 0 : INT64_MAX;
            check_plan(&planner, &c, &b, skew);
        }
    }
    free(b.expected);
    guarded_destroy(&b.source);
    guarded_destroy(&b.target);
}

static const axm_dtype sized_types[] = {AXM_U8, AXM_F16, AXM_F32, AXM_F64, AXM_C128};

/* Extents are whole lines more often than not, so that rows are in line, and wrap. */
static void whole_lines(void **state) {
    (void)state;
    static const char *const orders[] = {"ABDC", "ADBC", "DABC", "DCBA", "BDAC",
                                         "DBAC", "CADB", "ACBD", "CBAD", "BDCA"};
    static const char *const sources[] = {"A-BCD", "AB-CD", "ABC-D", "ABCD"};
    lottery = (random_state){seed};
    for (long i = 0; i < 300 * multiplier; i++) {
        shaped_case s = {&axm_lines_strategy,
                         sized_types[i % 5],
                         sources[axm_min(random_between(&lottery, 0, 15), 3)],
                         orders[i / 5 % 10],
                         {0}};
        const int size = (int)axm_dtype_size(s.dtype);
        const int side = AXM_LINE / size;
        for (int axis = 0; axis < 4; axis++) {
            s.extents[axis] = random_between(&lottery, 1, 3);
        }
        /* The innermost axis of each side is long; if they share it, so are the two before. */
        const int across = s.to[s.to[3] == 'D' ? 2 : 3] - 'A';
        const int down = s.to[3] == 'D' ? 2 : 3;
        const int longest = random_one_in(&lottery, 2) ? across : down;
        for (int n = 0; n < 2; n++) {
            const int axis = n == 0 ? across : down;
            const int lines = random_between(&lottery, 1, axis == longest ? 12 + 4 * size : 2);
            s.extents[axis] = s.to[3] == 'D' ? 3 + lines : lines * side;
            s.extents[axis] += random_one_in(&lottery, 4) ? random_between(&lottery, 1, side) : 0;
        }
        if (s.to[3] == 'D') {
            s.extents[3] = AXM_LANE / size * random_between(&lottery, 1, 9);
        }
        check_shaped(&s);
    }
}

/* Every side and size, both ways. Some planes are long and in line, so that they can stream. */
static void short_sides(void **state) {
    (void)state;
    lottery = (random_state){seed};
    for (long i = 0; i < (AXM_LONGEST_SIDE - 1) * 4 * 4 * multiplier; i++) {
        const axm_dtype dtype = sized_types[i % 4];
        const int size = (int)axm_dtype_size(dtype);
        const bool splits = i / 4 % 2 == 0;
        const int64_t side = 2 + i / 16 % (AXM_LONGEST_SIDE - 1);
        const int64_t items = i / 8 % 2 == 0 ? random_between(&lottery, 64, 700) / size
                                             : 4096 / size + 64 * random_between(&lottery, 0, 1);
        const char *reversed = splits ? "AB-C" : "A-BC";
        check_shaped(&(shaped_case){
            &axm_rotate_strategy,
            dtype,
            random_one_in(&lottery, 4) ? reversed : "ABC",
            "ACB",
            {items < 1024 / size ? 3 : 1, splits ? items : side, splits ? side : items}});
    }
}

static void every_path_was_taken(void **state) {
    (void)state;
    axm_kernels best;
    axm_kernels_select(&best, AXM_ISA_BEST);
    for (int row = 0; axm_strategies[row] != NULL; row++) {
        const axm_strategy *strategy = axm_strategies[row];
        const bool needs_vectors =
            strategy == &axm_transpose_strategy || strategy == &axm_shuffle_strategy ||
            strategy == &axm_lines_strategy || strategy == &axm_cells_strategy;
        if (seen.strategies[row] <= 3 && !(needs_vectors && best.transpose == NULL) &&
            !(strategy == &axm_rotate_strategy && best.rotate == NULL)) {
            fail_msg("%s was hardly run", strategy->name);
        }
    }
    assert_true(seen.stores[AXM_STORE_BUFFERED] > 5);
    assert_true(seen.stores[AXM_STORE_STREAMED] > 5 || best.stream == NULL);
    assert_true(seen.parameters[AXM_SPREAD_SETS] > 5);
    assert_true(seen.parameters[AXM_REPEATED_SETS] > 0);
    assert_true(seen.prefetched > 5);
    assert_true(seen.converted_in_blocks > 5);
    assert_true(seen.checked_apart > 50);
    if (best.stream != NULL) {
        assert_true(seen.lines[true][true] > 50 && seen.lines[false][true] > 10);
        assert_true(seen.rotations_streamed > 5 || best.rotate == NULL);
    }
    if (best.transpose != NULL) {
        assert_true(seen.buffered_loads > 5);
        assert_true(seen.parameters[AXM_LISTED_SETS] > 0);
        assert_true(seen.parameters[AXM_SETS_BY_ROW] > 5);
        assert_true(seen.lent > 5);
        assert_true(seen.regrouped > 5 && seen.swizzled_cells > 5);
        for (size_t i = 0; i < AXM_COUNT_OF(seen.rounds); i++) {
            assert_true(seen.rounds[i] > 0 &&
                        seen.half_steps[i % AXM_COUNT_OF(seen.half_steps)] > 0);
        }
        assert_true(seen.lines[true][false] > 20);
        assert_true(seen.converted_with_padding > 5);
    }
}

int main(int argc, char **argv) {
    seed = argc > 1 ? strtoull(argv[1], NULL, 10) : seed;
    multiplier = argc > 2 ? strtol(argv[2], NULL, 10) : multiplier;
#if defined(AXM_EMULATED_AVX512)
    if (!can_test(AXM_ISA_AVX2)) {
        puts("skipped: the AVX-512 tier rests on AVX2, which this processor lacks");
        return 77;
    }
#endif
    printf("best tier: %s\n", axm_isa_name(axm_isa_select(AXM_ISA_BEST)));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(permutations),        cmocka_unit_test(blocks_merges_and_reversals),
        cmocka_unit_test(conversions),         cmocka_unit_test(pitches_steps_and_swizzles),
        cmocka_unit_test(four_bit_elements),   cmocka_unit_test(whole_lines),
        cmocka_unit_test(short_sides),         cmocka_unit_test(sets_for_short_rows),
        cmocka_unit_test(every_path_was_taken)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
