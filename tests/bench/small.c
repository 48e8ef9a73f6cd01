/* What a plan costs when the tensor is tiny. */
#include <stdio.h>

#include "bench.h"

enum { COUNT = 8 * 4 * 4 };

typedef struct small {
    axm_plan_spec spec;
    axm_plan *plan;
    bench_job job;
    const bench_library *rival;
    float source[COUNT];
    float target[COUNT];
} small;

static void naive_loop(void *context) {
    small *s = context;
    const int64_t *extents = s->spec.shape.extents;
    for (int64_t n = 0; n < extents[0]; n++) {
        for (int64_t h = 0; h < extents[2]; h++) {
            for (int64_t w = 0; w < extents[3]; w++) {
                for (int64_t c = 0; c < extents[1]; c++) {
                    s->target[((n * extents[2] + h) * extents[3] + w) * extents[1] + c] =
                        s->source[((n * extents[1] + c) * extents[2] + h) * extents[3] + w];
                }
            }
        }
    }
}

static void run_plan(void *context) {
    small *s = context;
    REQUIRE(axm_plan_run(s->plan, s->source, sizeof s->source, s->target, sizeof s->target, NULL,
                         &error));
}

static void make_plan(void *context) {
    const small *s = context;
    axm_plan *plan = NULL;
    REQUIRE(axm_plan_create(&plan, &s->spec, &error));
    axm_plan_destroy(plan);
}

static void make_our_plan(void *context) {
    const small *s = context;
    bench_calls.destroy(bench_calls.create(&s->job));
}

static void make_rivals_plan(void *context) {
    const small *s = context;
    s->rival->destroy(s->rival->create(&s->job));
}

void run_small(const bench_options *options) {
    small s = {.spec = {.size = sizeof s.spec,
                        .from = "NCHW",
                        .to = "NHWC",
                        .dtype = AXM_F32,
                        .shape = {4, {1, 8, 4, 4}},
                        .max_isa = options->max_isa}};
    REQUIRE(axm_plan_create(&s.plan, &s.spec, &error));
    const timing run = time_against(naive_loop, run_plan, &s);
    const timing make = time_against(naive_loop, make_plan, &s);
    printf("1x8x4x4 f32, NCHW to NHWC: making and freeing the plan %.2f us; running it %.0f ns, "
           "%.2f times as fast as the naive loop\n",
           make.ours * 1e6, run.ours * 1e9, run.baseline / run.ours);
    axm_plan_destroy(s.plan);
    if (options->rival != NULL) {
        s.rival = options->rival;
        s.job = (bench_job){"NCHW",
                            "NHWC",
                            "f32",
                            NULL,
                            axm_isa_name(options->max_isa),
                            .rank = 4,
                            .shape = {1, 8, 4, 4}};
        const timing both = time_against(make_rivals_plan, make_our_plan, &s);
        printf("making it is %.2f times as fast as the rival\n", both.baseline / both.ours);
    }
}
