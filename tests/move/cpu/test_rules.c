/* What the rules decide. Nothing is run, so the shapes can be many and large. */
#include "move/cpu/strategy.h"

#include "support/check.h"
#include "support/layout_case.h"

static int64_t with_padding(const axm_nest *nest, int64_t scalars) {
    return scalars + scalars / nest->loops[0].extent * nest->row_padding;
}

static void check_plan(const axm_plan *plan) {
    const axm_cpu_plan *cpu = axm_cpu_plan_of(plan);
    int64_t unscheduled = 0;
    for (int i = 0; i < plan->nest_count; i++) {
        const axm_nest *nest = &plan->nests[i];
        unscheduled += with_padding(nest, axm_loops_size(nest->loops, nest->loop_count));
    }
    for (int i = 0; i < cpu->pass_count; i++) {
        const axm_pass *pass = &cpu->passes[i];
        const axm_schedule *schedule = pass->on_stack;
        unscheduled -=
            pass->nest.loop_count > 0 ? with_padding(&pass->nest, schedule->scalar_count) : 0;
        assert_true(schedule->winner.scratch_bytes <= AXM_STACK_SCRATCH);
    }
    assert_int_equal(unscheduled, 0);
    assert_true(axm_plan_scratch_size(plan, 1) < AXM_MOST_SCRATCH + AXM_LINE);
}

static void every_nest_has_a_schedule_that_fits(void **state) {
    (void)state;
    random_state random = {1};
    for (unsigned i = 0; i < 20000; i++) {
        layout_case c;
        axm_plan *plan = NULL;
        axm_planner planner;
        case_make(&c, &random, i % 8, INT64_C(1) << (12 + i % 11));
        axm_planner_init(&planner, i % 5 == 0 ? AXM_ISA_PORTABLE : AXM_ISA_BEST);
        planner.table_bytes /= 1 + i % 3 / 2;
        assert_ok(axm_plan_create_with(&plan, &c.spec, &planner, &error));
        check_plan(plan);
        axm_plan_destroy(plan);
    }
}

static axm_store store_of(const axm_planner *planner, int64_t rows) {
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = "HW",
                                .to = "HW",
                                .dtype = AXM_F64,
                                .shape = {2, {rows, 1000}},
                                .cast = AXM_F32};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create_with(&plan, &spec, planner, &error));
    const axm_store store = axm_cpu_plan_of(plan)->passes[0].on_stack->winner.store;
    axm_plan_destroy(plan);
    return store;
}

static void streaming_follows_the_cache(void **state) {
    (void)state;
    axm_planner planner;
    axm_planner_init(&planner, AXM_ISA_BEST);
    const bool can_stream = planner.machine.kernels.stream != NULL;
    axm_machine_set_caches(&planner.machine,
                           (axm_caches){{32 << 10, 8}, {512 << 10, 8}, {96 << 20, 16}});
    assert_int_not_equal(store_of(&planner, 5000), AXM_STORE_STREAMED);
    assert_int_equal(store_of(&planner, 7000) == AXM_STORE_STREAMED, can_stream);

    /* A small claim is not believed. */
    axm_machine_set_caches(&planner.machine,
                           (axm_caches){{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}});
    assert_int_not_equal(store_of(&planner, 950), AXM_STORE_STREAMED);
    assert_int_equal(store_of(&planner, 2500) == AXM_STORE_STREAMED, can_stream);

    /* Nor is a whole server's. */
    axm_machine_set_caches(&planner.machine,
                           (axm_caches){{48 << 10, 12}, {2 << 20, 16}, {480 << 20, 16}});
    assert_int_equal(store_of(&planner, 7000) == AXM_STORE_STREAMED, can_stream);
}

/* The portable tier splits this nest's padding off, and the CUDA library must not see that. */
static void scheduling_leaves_the_nests_alone(void **state) {
    (void)state;
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = "CW",
                                .to = "CW8c",
                                .dtype = AXM_F32,
                                .shape = {2, {5, 7}},
                                .max_isa = AXM_ISA_PORTABLE};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_int_equal(axm_cpu_plan_of(plan)->pass_count, 2);
    assert_int_equal(plan->nest_count, 1);
    assert_int_equal(plan->nests[0].row_padding, 3);
    axm_plan_destroy(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_nest_has_a_schedule_that_fits),
                                       cmocka_unit_test(streaming_follows_the_cache),
                                       cmocka_unit_test(scheduling_leaves_the_nests_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
