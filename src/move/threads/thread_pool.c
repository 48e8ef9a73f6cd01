#include <axismap/thread_pool.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/arithmetic.h"
#include "support/error.h"

/* Waking a sleeping thread costs as much as moving a megabyte, so both sides spin first. */
enum { SPINS_BEFORE_SLEEP = 100000 };

struct axm_thread_pool {
    axm_parallel parallel;
    pid_t process; /* a forked child has this struct, but none of its threads */
    atomic_flag busy;

    axm_task task;
    void *context;
    size_t count;
    atomic_size_t next_index;

    /* Workers join a loop only while it is open, so a late one never holds up the caller. */
    pthread_mutex_t mutex;
    pthread_cond_t loop_opened;
    pthread_cond_t workers_left;
    atomic_uint generation;
    atomic_uint joined;
    bool open;
    bool stopping;

    int worker_count;
    pthread_t workers[];
};

static void take_tasks(axm_thread_pool *pool) {
    for (size_t index = pool->next_index++; index < pool->count; index = pool->next_index++) {
        pool->task(pool->context, index);
    }
}

static void *work(void *argument) {
    axm_thread_pool *pool = argument;
    for (unsigned seen = 0;;) {
        for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->generation == seen; spin++) {
        }
        pthread_mutex_lock(&pool->mutex);
        while (pool->generation == seen) {
            pthread_cond_wait(&pool->loop_opened, &pool->mutex);
        }
        seen = pool->generation;
        const bool stopping = pool->stopping;
        const bool joining = pool->open;
        pool->joined += joining ? 1 : 0;
        pthread_mutex_unlock(&pool->mutex);
        if (stopping) {
            return NULL;
        }
        if (joining) {
            take_tasks(pool);
            pthread_mutex_lock(&pool->mutex);
            pool->joined--;
            pthread_cond_signal(&pool->workers_left);
            pthread_mutex_unlock(&pool->mutex);
        }
    }
}

static void wake_workers(axm_thread_pool *pool, bool *reason) {
    pthread_mutex_lock(&pool->mutex);
    *reason = true;
    pool->generation++;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->loop_opened);
}

static void close_loop(axm_thread_pool *pool) {
    for (int spin = 0; spin < SPINS_BEFORE_SLEEP && pool->joined != 0; spin++) {
    }
    pthread_mutex_lock(&pool->mutex);
    pool->open = false;
    while (pool->joined != 0) {
        pthread_cond_wait(&pool->workers_left, &pool->mutex);
    }
    pthread_mutex_unlock(&pool->mutex);
}

static void run_loop(void *argument, axm_task task, void *context, size_t count) {
    axm_thread_pool *pool = argument;
    if (pool->process != getpid() || atomic_flag_test_and_set(&pool->busy)) {
        for (size_t index = 0; index < count; index++) {
            task(context, index);
        }
        return;
    }
    pool->task = task;
    pool->context = context;
    pool->count = count;
    pool->next_index = 0;
    wake_workers(pool, &pool->open);
    take_tasks(pool);
    close_loop(pool);
    atomic_flag_clear(&pool->busy);
}

static bool start_workers(axm_thread_pool *pool, int count) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->worker_count < count &&
           pthread_create(&pool->workers[pool->worker_count], NULL, work, pool) == 0) {
        pool->worker_count++;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool->worker_count == count;
}

axm_status axm_thread_pool_create(axm_thread_pool **pool, int threads, axm_error *error) {
    *pool = NULL;
    if (threads < 0 || threads > AXM_MAX_THREADS) {
        return AXM_FAIL(error, threads < 0 ? AXM_INVALID : AXM_LIMIT,
                        "cannot use %d threads; give 1 to %d, or 0 for one for each processor",
                        threads, AXM_MAX_THREADS);
    }
    if (threads == 0) {
        threads = (int)axm_min(axm_max(sysconf(_SC_NPROCESSORS_ONLN), 1), AXM_MAX_THREADS);
    }
    axm_thread_pool *made = calloc(1, sizeof *made + (size_t)threads * sizeof(pthread_t));
    if (made == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a pool of %d threads", threads);
    }
    made->parallel = (axm_parallel){run_loop, made, threads};
    made->process = getpid();
    made->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    made->loop_opened = made->workers_left = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    atomic_flag_clear(&made->busy);
    if (!start_workers(made, threads - 1)) {
        axm_thread_pool_destroy(made);
        return AXM_FAIL(error, AXM_SYSTEM, "the system refused to start %d threads; ask for fewer",
                        threads);
    }
    *pool = made;
    return AXM_OK;
}

void axm_thread_pool_destroy(axm_thread_pool *pool) {
    if (pool != NULL && pool->process == getpid()) {
        wake_workers(pool, &pool->stopping);
        for (int i = 0; i < pool->worker_count; i++) {
            pthread_join(pool->workers[i], NULL);
        }
        pthread_cond_destroy(&pool->workers_left);
        pthread_cond_destroy(&pool->loop_opened);
        pthread_mutex_destroy(&pool->mutex);
    }
    free(pool);
}

const axm_parallel *axm_thread_pool_parallel(const axm_thread_pool *pool) {
    return pool != NULL ? &pool->parallel : NULL;
}
