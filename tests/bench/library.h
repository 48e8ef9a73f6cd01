/*
 * One build of the library, behind calls that name none of its structs. library.c is compiled into
 * the benchmark, and again, with another build's own headers, into the module that --against loads.
 */
#ifndef AXM_TESTS_BENCH_LIBRARY_H
#define AXM_TESTS_BENCH_LIBRARY_H

#include <stddef.h>
#include <stdint.h>

enum { BENCH_MOST_RANK = 16 };

/* The part of a plan's spec that the benchmark uses. Types and tiers go by their names. */
typedef struct bench_job {
    const char *from;
    const char *to;
    const char *dtype;
    const char *cast; /* or NULL */
    const char *max_isa;
    int rank;
    int64_t shape[BENCH_MOST_RANK];
    const char *axes; /* NULL, or the letters of `extents` */
    const int64_t *extents;
    size_t channels; /* of `mean` and `std` */
    const float *mean;
    const float *std;
    const float *scale; /* NULL, or one number, with one `zero_point` */
    const int32_t *zero_point;
} bench_job;

typedef struct bench_buffers {
    uint8_t *source;
    size_t source_size;
    uint8_t *target;
    size_t target_size;
    void *scratch;
    size_t scratch_size;
} bench_buffers;

/* A failure ends the process. `parallel` is an axm_parallel, which every release lays out alike. */
typedef struct bench_library {
    void *(*create)(const bench_job *job);
    void (*run)(const void *plan, const bench_buffers *buffers, const void *parallel);
    void (*print)(const void *plan);
    void (*destroy)(void *plan);
} bench_library;

extern const bench_library bench_calls;

#endif
