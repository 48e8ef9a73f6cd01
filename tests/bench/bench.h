/* The benchmark. Every figure is a ratio of two times taken turn about, in one run. */
#ifndef AXM_TESTS_BENCH_H
#define AXM_TESTS_BENCH_H

#include <axismap/plan.h>

#include "library.h"

typedef struct bench_options {
    const char *only; /* parts of the names to run, with commas between; or NULL */
    int every;        /* of the cases that are left, the first of each so many is run */
    bool quick;       /* fewer turns */
    bool aligned;     /* buffers start on a cache line, rather than where malloc puts them */
    bool explain;
    uint64_t seed;
    axm_isa max_isa;
    const axm_parallel *parallel;
    bool huge_pages;
    bool on_stack;              /* no scratch is lent */
    const char *strategy;       /* to force wherever it applies, or NULL */
    const bench_library *rival; /* another build, to time as well; or NULL */
} bench_options;

/* A move between two layouts. Extents follow the letters of `from`. */
typedef struct bench_case {
    char name[64];
    char from[64];
    char to[64];
    axm_dtype dtype;
    axm_shape extents;
} bench_case;

typedef void (*timed_call)(void *context);

typedef struct timing {
    double baseline; /* seconds for one call */
    double ours;
} timing;

/* The best time of each, where each has had a few calls in a row to warm the cache its own way. */
timing time_against(timed_call baseline, timed_call ours, void *context);

/* Seconds for one call. */
typedef struct plan_timing {
    size_t bytes; /* of the larger side, which is what memcpy copies */
    double memcpy;
    double ours;
    double rival; /* 0 without one */
} plan_timing;

/* Times a plan, and checks a sample of a plain move. A rival must give the same bytes. */
plan_timing time_plan(const axm_plan_spec *spec, const bench_options *options);

/* Ends a line with the size, and the speed as a share of memcpy's and of any rival's. */
void print_timing(const plan_timing *time);

bool is_wanted(const char *name, const bench_options *options);

/* Prints each case and the geometric mean, and then the ten worst if there are many. */
void run_cases(const bench_case *cases, size_t count, const bench_options *options);

void run_table(const char *path, const bench_options *options);
void run_random(const bench_options *options);
void run_sides(const bench_options *options);
void run_conversions(const bench_options *options);
void run_small(const bench_options *options);
void run_indexers(const bench_options *options);

_Noreturn void give_up(const char *message);
void *allocate(size_t size);

#define REQUIRE(call)                                                                              \
    do {                                                                                           \
        axm_error error;                                                                           \
        if ((call) != AXM_OK) {                                                                    \
            give_up(error.message);                                                                \
        }                                                                                          \
    } while (0)

#endif
