/* Other tests trust the failing allocator to notice leaks, so show that it does. */
#include <stdlib.h>

#include <axismap/thread_pool.h>

#include "support/check.h"
#include "support/failing_allocator.h"

/* Volatile, or the compiler would drop allocations that nothing reads. */
static void *volatile blocks[3];

static void fails_the_chosen_request_and_counts_what_is_left(void **state) {
    (void)state;
    blocks[0] = malloc(1);
    allocator_watch(2);
    free(blocks[0]);
    blocks[0] = malloc(10);
    blocks[1] = calloc(10, 30);
    blocks[2] = calloc(1, 20);
    blocks[2] = realloc(blocks[2], 200);
    free(blocks[0]);
    const allocator_report report = allocator_stop();
    assert_null(blocks[1]);
    assert_int_equal(report.requests, 4);
    assert_int_equal(report.live_blocks, 1);
    assert_int_equal(report.largest, 300);
    assert_int_equal(report.failure, AXM_NO_MEMORY);
    free(blocks[2]);
}

static axm_status make_pool(void *context, axm_error *error) {
    (void)context;
    axm_thread_pool *pool = NULL;
    const axm_status status = axm_thread_pool_create(&pool, 4, error);
    axm_thread_pool_destroy(pool);
    return status;
}

static void reaches_allocations_and_threads_inside_the_library(void **state) {
    (void)state;
    assert_int_equal(fail_each_allocation(make_pool, NULL), 1 + 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fails_the_chosen_request_and_counts_what_is_left),
        cmocka_unit_test(reaches_allocations_and_threads_inside_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
