#include <math.h>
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

/* Gives each call its best time. The last two are the baseline and ours. */
static void take_turns(const timed_call *calls, double *best, int count, void *context,
                       bool quick) {
    calls[count - 2](context);
    const double estimate = time_calls(calls[count - 2], context, 1);
    const long batch = 1 + (long)(100e-6 / estimate);
    const int in_a_row = estimate > 5e-3 ? 1 : 4;
    const int rounds = (estimate > 1e-3 ? 4 : 12) / (quick ? 2 : 1);
    for (int which = 0; which < count; which++) {
        best[which] = INFINITY;
    }
    for (int turn = 0; turn < count * rounds; turn++) {
        for (int i = 0; i < in_a_row; i++) {
            const int which = turn % count;
            best[which] = fmin(best[which], time_calls(calls[which], context, batch));
        }
    }
}

timing time_against(timed_call baseline, timed_call ours, void *context) {
    double best[2];
    take_turns((const timed_call[]){baseline, ours}, best, 2, context, false);
    return (timing){best[0], best[1]};
}

typedef struct plan_run {
    const bench_options *options;
    axm_plan *plan;
    void *rival_plan;
    bench_buffers buffers;
} plan_run;

static size_t larger_size(const bench_buffers *b) {
    return b->source_size > b->target_size ? b->source_size : b->target_size;
}

static void copy_bytes(void *context) {
    const plan_run *run = context;
    memcpy(run->buffers.target, run->buffers.source, larger_size(&run->buffers));
}

static void run_rival(void *context) {
    const plan_run *run = context;
    run->options->rival->run(run->rival_plan, &run->buffers, run->options->parallel);
}

static void run_plan(void *context) {
    const plan_run *run = context;
    bench_calls.run(run->plan, &run->buffers, run->options->parallel);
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
            (size == 0 ? axm_load_half(run->buffers.target, at) !=
                             axm_load_half(run->buffers.source, origin)
                       : memcmp(run->buffers.target + at * size,
                                run->buffers.source + origin * size, (size_t)size) != 0)) {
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

static uint64_t hash_of_target(const bench_buffers *b) {
    uint64_t hash = 0;
    for (size_t at = 0; at + sizeof hash <= b->target_size; at += sizeof hash) {
        hash = (hash ^ hash >> 32) * 31 + axm_load_bits(b->target + at, 64);
    }
    return hash;
}

static void *create_rival(const axm_plan_spec *spec, const axm_plan *ours,
                          const bench_options *options) {
    char axes[AXM_MAX_AXES + 1];
    int64_t extents[AXM_MAX_AXES];
    for (int i = axm_layout_axes(&axm_plan_source(ours)->layout, axes) - 1; i >= 0; i--) {
        extents[i] = axm_extents_get(axm_plan_extents(ours), axes[i]);
    }
    bench_job job = {.from = spec->from,
                     .to = spec->to,
                     .dtype = axm_dtype_name(spec->dtype),
                     .cast = spec->cast != AXM_NO_DTYPE ? axm_dtype_name(spec->cast) : NULL,
                     .max_isa = axm_isa_name(options->max_isa),
                     .rank = spec->shape.rank,
                     .axes = axes,
                     .extents = extents,
                     .channels = spec->mean.count,
                     .mean = spec->mean.values,
                     .std = spec->std.values,
                     .scale = spec->scale.values,
                     .zero_point = spec->zero_point.values};
    memcpy(job.shape, spec->shape.extents, (size_t)job.rank * sizeof *job.shape);
    return options->rival->create(&job);
}

static axm_plan *create_ours(const axm_plan_spec *spec, const bench_options *options) {
    axm_plan *plan = NULL;
    axm_planner planner;
    axm_planner_init(&planner, options->max_isa);
    for (int i = 0; options->strategy != NULL && planner.forced == NULL; i++) {
        if (axm_strategies[i] == NULL) {
            give_up("no strategy has that name");
        }
        if (strcmp(axm_strategies[i]->name, options->strategy) == 0) {
            planner.forced = axm_strategies[i];
        }
    }
    REQUIRE(axm_plan_create_with(&plan, spec, &planner, &error));
    return plan;
}

static bench_buffers make_buffers(const axm_plan *plan, const bench_options *options,
                                  random_state *random) {
    enum { PERIOD = 65521 };
    bench_buffers b = {.source_size = axm_plan_source(plan)->buffer_size,
                       .target_size = axm_plan_target(plan)->buffer_size};
    const size_t size = larger_size(&b);
    b.source = buffer(0, size + PERIOD + AXM_LINE, options->huge_pages);
    b.target = buffer(1, size + AXM_LINE, options->huge_pages);
    b.source += options->aligned ? axm_bytes_to_line(b.source, 0) : 0;
    b.target += options->aligned ? axm_bytes_to_line(b.target, 0) : 0;
    /* The most that any plan asks for, and so enough for a rival's too. */
    b.scratch_size =
        options->on_stack ? 0 : (size_t)options->parallel->threads * AXM_MOST_SCRATCH + AXM_LINE;
    b.scratch = allocate(b.scratch_size);

    /* Bytes of 32 to 63 make ordinary numbers in every type. */
    for (size_t i = 0; i < PERIOD; i++) {
        b.source[i] = (uint8_t)random_between(random, 32, 63);
    }
    for (size_t at = PERIOD; at < size; at += PERIOD) {
        memcpy(b.source + at, b.source, PERIOD);
    }
    return b;
}

static void compare_with_rival(plan_run *run) {
    const timed_call calls[] = {run_plan, run_rival};
    uint64_t hashes[2];
    for (int i = 0; i < 2; i++) {
        memset(run->buffers.target, 0, run->buffers.target_size);
        calls[i](run);
        hashes[i] = hash_of_target(&run->buffers);
    }
    if (hashes[0] != hashes[1]) {
        give_up("the two builds give different bytes");
    }
}

plan_timing time_plan(const axm_plan_spec *spec, const bench_options *options) {
    clock_in_use = options->parallel->threads > 1 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
    random_state random = {options->seed};
    plan_run run = {.options = options, .plan = create_ours(spec, options)};
    run.rival_plan = options->rival != NULL ? create_rival(spec, run.plan, options) : NULL;
    run.buffers = make_buffers(run.plan, options, &random);
    if (options->explain) {
        bench_calls.print(run.plan);
    }
    if (options->explain && options->rival != NULL) {
        fputs("the rival's ", stdout);
        options->rival->print(run.rival_plan);
    }

    if (options->rival != NULL && !options->quick) {
        compare_with_rival(&run);
    }

    /* Ours has the last turn, so its result is the one that is checked. */
    const timed_call calls[] = {run_rival, copy_bytes, run_plan};
    const int first = options->rival != NULL ? 0 : 1;
    double best[3] = {0};
    take_turns(calls + first, best + first, 3 - first, &run, options->quick);
    if (options->rival != NULL) {
        options->rival->destroy(run.rival_plan);
    }
    if (spec->cast == AXM_NO_DTYPE) {
        check_sample(&run, &random);
    }
    free(run.buffers.scratch);
    axm_plan_destroy(run.plan);
    return (plan_timing){larger_size(&run.buffers), best[1], best[2], best[0]};
}

void print_timing(const plan_timing *time) {
    printf(" %6.1f MB  memcpy %5.1f GB/s  share %.2f", (double)time->bytes / 1e6,
           (double)time->bytes / time->memcpy / 1e9, time->memcpy / time->ours);
    if (time->rival > 0) {
        printf("  rival's %.2f  ratio %.2f", time->memcpy / time->rival, time->rival / time->ours);
    }
    putchar('\n');
    fflush(stdout);
}
