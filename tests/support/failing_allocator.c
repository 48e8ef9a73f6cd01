#include "support/failing_allocator.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/check.h"

/* With --wrap=f, the linker sends calls of f to __wrap_f, and calls of __real_f to f. */
#define WRAPPED(type, name, parameters)                                                            \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters

WRAPPED(void *, malloc, (size_t size));
WRAPPED(void *, calloc, (size_t count, size_t size));
WRAPPED(void *, realloc, (void *block, size_t size));
WRAPPED(void *, aligned_alloc, (size_t alignment, size_t size));
WRAPPED(int, posix_memalign, (void **block, size_t alignment, size_t size));
WRAPPED(char *, strdup, (const char *text));
WRAPPED(char *, strndup, (const char *text, size_t size));
WRAPPED(void, free, (void *block));
WRAPPED(int, pthread_create,
        (pthread_t * thread, const pthread_attr_t *attributes, void *(*start)(void *),
         void *argument));

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool watching;
static size_t failing_request;
static allocator_report report;

/* Addresses and not just a count, since free() also gets blocks that were made unwatched. */
static uintptr_t *live;
static size_t live_capacity;

static bool refuse(size_t size, axm_status failure) {
    pthread_mutex_lock(&mutex);
    const bool refused = watching && ++report.requests == failing_request;
    report.largest = size > report.largest ? size : report.largest;
    if (refused) {
        report.failure = failure;
        errno = ENOMEM;
    }
    pthread_mutex_unlock(&mutex);
    return refused;
}

static void *remember(void *block) {
    pthread_mutex_lock(&mutex);
    if (watching && block != NULL) {
        if (report.live_blocks == live_capacity) {
            live_capacity = 2 * live_capacity + 64;
            live = __real_realloc(live, live_capacity * sizeof *live);
        }
        if (live == NULL) {
            abort();
        }
        live[report.live_blocks++] = (uintptr_t)block;
    }
    pthread_mutex_unlock(&mutex);
    return block;
}

static void forget(uintptr_t address) {
    pthread_mutex_lock(&mutex);
    for (size_t i = report.live_blocks; i-- > 0;) {
        if (live[i] == address) {
            live[i] = live[--report.live_blocks];
            break;
        }
    }
    pthread_mutex_unlock(&mutex);
}

void *__wrap_malloc(size_t size) {
    return refuse(size, AXM_NO_MEMORY) ? NULL : remember(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return refuse(count * size, AXM_NO_MEMORY) ? NULL : remember(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    const uintptr_t address = (uintptr_t)block;
    void *moved = refuse(size, AXM_NO_MEMORY) ? NULL : __real_realloc(block, size);
    if (moved != NULL) {
        forget(address);
    }
    return remember(moved);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return refuse(size, AXM_NO_MEMORY) ? NULL : remember(__real_aligned_alloc(alignment, size));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    if (refuse(size, AXM_NO_MEMORY) || __real_posix_memalign(block, alignment, size) != 0) {
        return ENOMEM;
    }
    remember(*block);
    return 0;
}

char *__wrap_strdup(const char *text) {
    return refuse(strlen(text) + 1, AXM_NO_MEMORY) ? NULL : remember(__real_strdup(text));
}

char *__wrap_strndup(const char *text, size_t size) {
    return refuse(strnlen(text, size) + 1, AXM_NO_MEMORY) ? NULL
                                                          : remember(__real_strndup(text, size));
}

void __wrap_free(void *block) {
    forget((uintptr_t)block);
    __real_free(block);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    return refuse(0, AXM_SYSTEM) ? EAGAIN
                                 : __real_pthread_create(thread, attributes, start, argument);
}

void allocator_watch(size_t failing) {
    pthread_mutex_lock(&mutex);
    watching = true;
    failing_request = failing;
    report = (allocator_report){0};
    pthread_mutex_unlock(&mutex);
}

allocator_report allocator_stop(void) {
    pthread_mutex_lock(&mutex);
    const allocator_report result = report;
    watching = false;
    report = (allocator_report){0};
    pthread_mutex_unlock(&mutex);
    return result;
}

size_t fail_each_allocation(allocating_call call, void *context) {
    for (size_t failing = 1;; failing++) {
        axm_error error = {""};
        allocator_watch(failing);
        const axm_status status = call(context, &error);
        const allocator_report seen = allocator_stop();
        if (status != seen.failure || seen.live_blocks != 0 ||
            (status != AXM_OK && error.message[0] == '\0')) {
            fail_msg("failing request %zu of %zu: wanted status %d, got %d (\"%s\"), %zu leaked",
                     failing, seen.requests, (int)seen.failure, (int)status, error.message,
                     seen.live_blocks);
        }
        if (seen.failure == AXM_OK) {
            assert_true(seen.requests > 0);
            return seen.requests;
        }
    }
}
