#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "bench.h"
#include "move/cpu/strategy.h"
#include "support/random.h"

/* On one thread, its own clock leaves out the turns of other processes. */
static clockid_t clock_in_use = CLOCK_THREAD_CPUTIME_ID;

static double now(void) {
    struct timespec time;
    clock_gettime(clock_in_use, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double time_calls(timed_call call, void *context, long calls) {
    const double start = now();
    for (long i = 0; i < calls; i++) {
        call(context);
    }
    return (now() - start) / (double)calls;
}

timing time_against(timed_call baseline, timed_call ours, void *context) {
    const timed_call calls[] = {baseline, ours};
    double best[] = {1e9, 1e9};
    baseline(context);
    const double estimate = time_calls(baseline, context, 1);
    const long batch = 1 + (long)(100e-6 / estimate);
    const int in_a_row = estimate > 10e-3 ? 1 : 4;
    const int rounds = estimate > 1e-3 ? 4 : 12;
    for (int turn = 0; turn < 2 * rounds; turn++) {
        for (int i = 0; i < in_a_row; i++) {
            const double time = time_calls(calls[turn % 2], context, batch);
            best[turn % 2] = time < best[turn % 2] ? time : best[turn % 2];
        }
    }
    return (timing){best[0], best[1]};
}

typedef struct plan_run {
    axm_plan *plan;
    const axm_parallel *parallel;
    uint8_t *source;
    uint8_t *target;
    size_t source_size;
    size_t target_size;
    void *scratch;
    size_t scratch_size;

    axm_plan *rival_plan;
    axm_status (*rival_run)(const axm_plan *, const void *, size_t, void *, size_t,
                            const axm_parallel *, axm_error *);
} plan_run;

static size_t larger_size(const plan_run *run) {
    return run->source_size > run->target_size ? run->source_size : run->target_size;
}

static void copy_bytes(void *context) {
    const plan_run *run = context;
    memcpy(run->target, run->source, larger_size(run));
}

static void run_rival(void *context) {
    const plan_run *run = context;
    REQUIRE(run->rival_run(run->rival_plan, run->source, run->source_size, run->target,
                           run->target_size, run->parallel, &error));
}

static void run_plan(void *context) {
    const plan_run *run = context;
    REQUIRE(axm_plan_run_with_scratch(run->plan, run->source, run->source_size, run->target,
                                      run->target_size, run->parallel, run->scratch,
                                      run->scratch_size, &error));
}

static void check_sample(const plan_run *run, random_state *random) {
    const axm_plan_side *source = axm_plan_source(run->plan);
    const axm_extents *extents = axm_plan_extents(run->plan);
    const int64_t size = (int64_t)axm_dtype_size(source->dtype);
    char axes[AXM_MAX_AXES + 1];
    const int axis_count = axm_layout_axes(&run->plan->problem.source.layout, axes);
    axm_indexer from;
    axm_indexer to;
    REQUIRE(axm_layout_indexer(&run->plan->problem.source.layout, extents, axes, &from, &error));
    REQUIRE(axm_layout_indexer(&run->plan->problem.target.layout, extents, axes, &to, &error));
    for (int i = 0; i < 2000; i++) {
        const int64_t at = (int64_t)(random_bits(random) % (uint64_t)to.size);
        const int64_t origin = axm_indexer_translate(&to, &from, axis_count, at);
        if (origin >= 0 &&
            (size == 0 ? axm_load_half(run->target, at) != axm_load_half(run->source, origin)
                       : memcmp(run->target + at * size, run->source + origin * size,
                                (size_t)size) != 0)) {
            give_up("a plan gave a wrong result");
        }
    }
}

/* Cases share their buffers, since fresh pages take longer to get than to move. */
static uint8_t *buffer(int which, size_t size, bool huge_pages) {
    static uint8_t *buffers[2];
    static size_t sizes[2];
    if (size > sizes[which]) {
        free(buffers[which]);
        sizes[which] = size + size / 4 + (64 << 20);
        buffers[which] = allocate(sizes[which]);
#if defined(MADV_HUGEPAGE)
        const uintptr_t page = 4096;
        if (huge_pages && madvise(buffers[which] + -(uintptr_t)buffers[which] % page,
                                  sizes[which] - page, MADV_HUGEPAGE) != 0) {
            give_up("this system has no huge pages");
        }
#endif
    }
    return buffers[which];
}

static const char *forced;

static double favour_forced(const axm_offer *offer, const axm_search *search) {
    const axm_strategy *strategy = search->step == AXM_ALL_STEPS ? offer->candidate->choice.strategy
                                                                 : &axm_convert_first_strategy;
    const bool favoured = strcmp(strategy->name, forced) == 0;
    return axm_cost(offer, search) * (favoured ? 1 : 1e6);
}

/* The rival's plans are left to the end of the process. */
static timing time_against_rival(plan_run *run, const axm_plan_spec *spec, void *library) {
    axm_status (*create)(axm_plan **, const axm_plan_spec *, axm_error *) = NULL;
    *(void **)&create = dlsym(library, "axm_plan_create");
    *(void **)&run->rival_run = dlsym(library, "axm_plan_run");
    if (create == NULL || run->rival_run == NULL) {
        give_up("that library is not axismap");
    }
    REQUIRE(create(&run->rival_plan, spec, &error));
    return time_against(run_rival, run_plan, run);
}

timing time_plan(const axm_plan_spec *spec, const bench_options *options, size_t *larger) {
    enum { LINE = 64, PATTERN = 65521 };
    plan_run run = {.parallel = options->parallel};
    clock_in_use = run.parallel->threads > 1 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    axm_plan_spec capped = *spec;
    capped.max_isa = options->max_isa;
    axm_planner planner;
    axm_planner_init(&planner, options->max_isa);
    forced = options->strategy;
    planner.cost = forced != NULL ? favour_forced : planner.cost;
    REQUIRE(axm_plan_create_with(&run.plan, &capped, &planner, &error));
    run.scratch_size =
        options->on_stack ? 0 : axm_plan_scratch_size(run.plan, run.parallel->threads);
    run.scratch = allocate(run.scratch_size);
    if (options->explain) {
        char text[4096];
        axm_plan_print(run.plan, text, sizeof text);
        fputs(text, stdout);
    }
    run.source_size = axm_plan_source(run.plan)->buffer_size;
    run.target_size = axm_plan_target(run.plan)->buffer_size;
    const size_t size = *larger = larger_size(&run);
    uint8_t *source = buffer(0, size + PATTERN + LINE, options->huge_pages);
    uint8_t *target = buffer(1, size + LINE, options->huge_pages);
    run.source = source + (options->aligned ? -(uintptr_t)source % LINE : 0);
    run.target = target + (options->aligned ? -(uintptr_t)target % LINE : 0);

    /* Bytes of 32 to 63 make ordinary numbers in every type. */
    random_state random = {options->seed};
    for (size_t i = 0; i < PATTERN; i++) {
        run.source[i] = (uint8_t)random_between(&random, 32, 63);
    }
    for (size_t at = PATTERN; at < size; at += PATTERN) {
        memcpy(run.source + at, run.source, PATTERN);
    }

    const timing result = options->rival != NULL ? time_against_rival(&run, &capped, options->rival)
                                                 : time_against(copy_bytes, run_plan, &run);
    if (spec->cast == AXM_NO_DTYPE && spec->source_strides == NULL) {
        check_sample(&run, &random);
    }
    free(run.scratch);
    axm_plan_destroy(run.plan);
    return result;
}
