/* Runs a plan on a pthreadpool, such as the one that XNNPACK uses. Link it with -lpthreadpool. */
#include <pthreadpool.h>

#include "parallel_frame.h"

static void run_on_pthreadpool(void *pool, axm_task task, void *context, size_t count) {
    pthreadpool_parallelize_1d(pool, task, context, count, 0);
}

int main(void) {
    pthreadpool_t pool = pthreadpool_create(2);
    if (pool == NULL) {
        fprintf(stderr, "cannot start the threads\n");
        return EXIT_FAILURE;
    }
    const axm_parallel parallel = {run_on_pthreadpool, pool,
                                   (int)pthreadpool_get_threads_count(pool)};
    const int status = convert_frame(&parallel);
    pthreadpool_destroy(pool);
    return status;
}
