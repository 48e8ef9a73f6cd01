/* More than 2^31 elements. It needs 4.3 GB, so it runs only on request. */
#include <axismap/plan.h>

#include <stdio.h>
#include <stdlib.h>

#include "support/check.h"

enum { A = 5800, B = 5800, C = 64 };

static uint8_t value_at(uint64_t a, uint64_t b, uint64_t c) {
    return (uint8_t)(((a * B + b) * C + c) * 0x9E3779B97F4A7C15U >> 56);
}

static void reverses_three_axes(void **state) {
    (void)state;
    const size_t size = (size_t)A * B * C;
    uint8_t *source = test_malloc(size);
    uint8_t *target = test_malloc(size);
    for (size_t i = 0; i < size; i++) {
        source[i] = value_at(0, 0, i);
    }
    const axm_plan_spec spec = {
        .size = sizeof spec, .from = "ABC", .to = "CBA", .dtype = AXM_U8, .shape = {3, {A, B, C}}};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_ok(axm_plan_run(plan, source, size, target, size, NULL, &error));
    size_t wrong = 0;
    for (size_t row = 0; row < (size_t)C * B; row++) {
        for (size_t a = 0; a < A; a++) {
            wrong += target[row * A + a] != value_at(a, row % B, row / B);
        }
    }
    assert_int_equal(wrong, 0);
    axm_plan_destroy(plan);
    test_free(source);
    test_free(target);
}

int main(void) {
    if (getenv("AXISMAP_LARGE_TESTS") == NULL) {
        puts("skipped: needs 4.3 GB; run ./dev test --large");
        return 77;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(reverses_three_axes)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
