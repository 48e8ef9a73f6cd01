/*
 * Fails one allocation or thread creation, and counts the blocks that are left.
 *
 * Add axismap_failing_allocator to a test's LIBRARIES, beside a static axismap. The linker then
 * sends its calls of malloc, calloc, realloc, aligned_alloc, posix_memalign, strdup, strndup, free
 * and pthread_create here. Shared libraries are out of its reach; to take in cJSON, call
 * cJSON_InitHooks(&(cJSON_Hooks){malloc, free}) from the test.
 */
#ifndef AXM_TESTS_FAILING_ALLOCATOR_H
#define AXM_TESTS_FAILING_ALLOCATOR_H

#include <axismap/base.h>

/* Makes the calls under test, releases whatever they made, and returns the first failure. */
typedef axm_status (*allocating_call)(void *context, axm_error *error);

/*
 * Runs `call` with its first request failing, then its second, and so on until it needs no more.
 * Asserts that each failure gives AXM_NO_MEMORY (AXM_SYSTEM for a thread) with a message, that the
 * last run succeeds, and that no run leaks. Returns the number of requests, which is at least 1.
 */
size_t fail_each_allocation(allocating_call call, void *context);

/* For any other question, the two steps that it is made of. */
typedef struct allocator_report {
    size_t requests;    /* allocations and thread creations, the failed one included */
    size_t live_blocks; /* allocated since allocator_watch(), and not freed */
    size_t largest;     /* the largest request, in bytes */
    axm_status failure; /* what the failed request calls for; AXM_OK if none failed */
} allocator_report;

/* Starts counting. Request number `failing` will fail; they count from 1, so 0 fails none. */
void allocator_watch(size_t failing);
allocator_report allocator_stop(void);

#endif
