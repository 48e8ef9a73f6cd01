#include <axismap/thread_pool.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/check.h"
#include "support/failing_allocator.h"

/* Large enough for several tasks; with BATCH, large enough to stream. */
enum { DEPTH = 67, PIXELS = 3001, BATCH = 23, USERS = 4 };

typedef struct user {
    const axm_plan *plan;
    const axm_parallel *parallel;
    int32_t batch;
    bool right;
} user;

static axm_plan *make_plan(int32_t batch) {
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = "NCW",
                                .to = "NWC",
                                .dtype = AXM_I32,
                                .shape = {3, {batch, DEPTH, PIXELS}}};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    return plan;
}

static void *use_plan(void *argument) {
    user *u = argument;
    const int32_t count = u->batch * DEPTH * PIXELS;
    const size_t size = (size_t)count * sizeof(int32_t);
    int32_t *source = malloc(size);
    int32_t *target = calloc(1, size);
    u->right = source != NULL && target != NULL;
    for (int32_t i = 0; u->right && i < count; i++) {
        source[i] = i;
    }
    for (int round = 0; u->right && round < 3; round++) {
        u->right = axm_plan_run(u->plan, source, size, target, size, u->parallel, NULL) == AXM_OK;
    }
    for (int32_t i = 0; u->right && i < count; i++) {
        u->right =
            target[i] == (i / DEPTH / PIXELS * DEPTH + i % DEPTH) * PIXELS + i / DEPTH % PIXELS;
    }
    free(source);
    free(target);
    return NULL;
}

static void threads_share_a_plan_and_a_pool(void **state) {
    (void)state;
    axm_thread_pool *pool = NULL;
    assert_ok(axm_thread_pool_create(&pool, 3, &error));
    axm_plan *plan = make_plan(2);
    pthread_t threads[USERS];
    user users[USERS];
    for (int i = 0; i < USERS; i++) {
        users[i] = (user){plan, i == 0 ? NULL : axm_thread_pool_parallel(pool), 2, false};
        assert_int_equal(pthread_create(&threads[i], NULL, use_plan, &users[i]), 0);
    }
    for (int i = 0; i < USERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(users[i].right);
    }
    axm_plan_destroy(plan);
    axm_thread_pool_destroy(pool);
}

static void a_large_run_and_then_a_forked_child(void **state) {
    (void)state;
    axm_thread_pool *pool = NULL;
    assert_ok(axm_thread_pool_create(&pool, 2, &error));
    axm_plan *plan = make_plan(BATCH);
    user u = {plan, axm_thread_pool_parallel(pool), BATCH, false};
    use_plan(&u);
    assert_true(u.right);
    const pid_t child = fork();
    if (child == 0) {
        alarm(120);
        use_plan(&u);
        axm_thread_pool_destroy(pool);
        _exit(u.right ? 0 : 1);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    axm_plan_destroy(plan);
    axm_thread_pool_destroy(pool);
}

static void count_tasks(void *total, axm_task task, void *context, size_t count) {
    *(size_t *)total += count;
    for (size_t i = 0; i < count; i++) {
        task(context, i);
    }
}

static void only_large_work_is_shared_out(void **state) {
    (void)state;
    size_t tasks = 0;
    const axm_parallel counting = {count_tasks, &tasks, 8};
    static uint8_t small[2][100 * 100];
    const axm_plan_spec spec = {
        .size = sizeof spec, .from = "HW", .to = "WH", .dtype = AXM_U8, .shape = {2, {100, 100}}};
    axm_plan *plan = NULL;
    assert_ok(axm_plan_create(&plan, &spec, &error));
    assert_ok(axm_plan_run(plan, small[0], sizeof small[0], small[1], sizeof small[1], &counting,
                           &error));
    assert_int_equal(tasks, 0);
    axm_plan_destroy(plan);

    plan = make_plan(2);
    user u = {plan, &counting, 2, false};
    use_plan(&u);
    assert_true(u.right);
    assert_true(tasks > 0);
    axm_plan_destroy(plan);
}

static axm_status make_pool(void *threads, axm_error *error) {
    axm_thread_pool *pool = NULL;
    const axm_status status = axm_thread_pool_create(&pool, *(int *)threads, error);
    axm_thread_pool_destroy(pool);
    return status;
}

static void creation_fails_cleanly(void **state) {
    (void)state;
    assert_int_equal(fail_each_allocation(make_pool, &(int){4}), 4);
    assert_ok(make_pool(&(int){0}, &error));
    assert_fails(make_pool(&(int){-1}, &error), "-1 threads");
    assert_fails(make_pool(&(int){1025}, &error), "1024");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_a_plan_and_a_pool),
        cmocka_unit_test(a_large_run_and_then_a_forked_child),
        cmocka_unit_test(only_large_work_is_shared_out),
        cmocka_unit_test(creation_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
