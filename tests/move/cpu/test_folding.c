/* Whether or not its steps are folded, a plan must give the bytes of the definition. */
#include "move/cpu/plan.h"

#include "support/check.h"
#include "support/random.h"

enum { WIDTH = 23, PIXELS = 179 * WIDTH, CHANNELS = 3 };

static float random_float(random_state *random, int least, int most) {
    return (float)random_between(random, 1000 * least, 1000 * most) / 1000;
}

/* Planes take one set at a time, pixels a list that repeats, and short rows a list of any sets. */
static const struct {
    const char *to;
    int run;
} targets[] = {{"CHW", PIXELS}, {"HWC", 1}, {"HCW", WIDTH}};

/* Returns whether it was folded. */
static bool check_plan(axm_plan_spec spec, int run) {
    static uint8_t source[PIXELS * CHANNELS];
    static uint8_t target[PIXELS * CHANNELS];
    for (int i = 0; i < PIXELS * CHANNELS; i++) {
        source[i] = (uint8_t)i;
    }
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_ok(axm_plan_run(plan, source, sizeof source, target, sizeof target, NULL, &error));
    for (ptrdiff_t c = 0; c < CHANNELS; c++) {
        const float *set = plan->parameters + c * AXM_PARAMETER_COUNT;
        for (ptrdiff_t p = 0; p < PIXELS; p++) {
            assert_int_equal(target[(p / run * CHANNELS + c) * run + p % run],
                             (uint8_t)axm_convert_bits(&plan->problem.conversion, set,
                                                       source[p * CHANNELS + c]));
        }
    }
    const bool folded = axm_cpu_plan_of(plan)->parameters != plan->parameters;
    axm_plan_destroy(plan);
    return folded;
}

/* In each tier, to one of the targets in turn. Returns whether the best tier folded it. */
static bool check_image(axm_plan_spec spec) {
    static size_t turn;
    const size_t which = turn++ / 2 % AXM_COUNT_OF(targets);
    spec.size = sizeof spec;
    spec.from = "HWC";
    spec.to = targets[which].to;
    spec.shape = (axm_shape){3, {PIXELS / WIDTH, WIDTH, CHANNELS}};
    bool folded = false;
    for (spec.max_isa = AXM_ISA_PORTABLE; spec.max_isa <= AXM_ISA_NEON; spec.max_isa++) {
        folded = axm_isa_select(spec.max_isa) == spec.max_isa ? check_plan(spec, targets[which].run)
                                                              : folded;
    }
    return folded;
}

static void most_images_are_folded(void **state) {
    (void)state;
    random_state random = {1};
    int folded = 0;
    for (int i = 0; i < 100; i++) {
        float means[CHANNELS];
        float stds[CHANNELS];
        for (int c = 0; c < CHANNELS; c++) {
            means[c] = random_float(&random, -50, 150);
            stds[c] = random_float(&random, 1, 70) * (i % 7 == 0 ? -1.0F : 1.0F);
        }
        const float scale = random_float(&random, 1, 40) / 500;
        const int32_t zero_point = random_between(&random, 0, 100);
        folded += check_image((axm_plan_spec){.dtype = i % 2 != 0 ? AXM_I8 : AXM_U8,
                                              .cast = i % 5 > 1 ? AXM_I8 : AXM_U8,
                                              .mean = {means, CHANNELS},
                                              .std = {stds, CHANNELS},
                                              .scale = {&scale, 1},
                                              .zero_point = {&zero_point, 1}});
    }
    assert_true(folded > 90);
}

/* Halves round to even before the zero point is added, and would round the other way after it. */
static void ties_under_an_odd_zero_point_are_not(void **state) {
    (void)state;
    static const float means[] = {0, 2, 4};
    static const float scale = 2;
    static const int32_t zero_point = 3;
    assert_false(check_image((axm_plan_spec){.dtype = AXM_U8,
                                             .cast = AXM_I8,
                                             .mean = {means, CHANNELS},
                                             .scale = {&scale, 1},
                                             .zero_point = {&zero_point, 1}}));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(most_images_are_folded),
                                       cmocka_unit_test(ties_under_an_odd_zero_point_are_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
