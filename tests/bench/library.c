#include "library.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <axismap/plan.h>

static void require(axm_status status, const axm_error *error) {
    if (status != AXM_OK) {
        fprintf(stderr, "axismap_bench: %s\n", error->message);
        exit(2);
    }
}

static void *create(const bench_job *job) {
    axm_error error;
    axm_extents extents = {0};
    const size_t scales = job->scale != NULL ? 1 : 0;
    axm_plan_spec spec = {.size = sizeof spec,
                          .from = job->from,
                          .to = job->to,
                          .shape = {.rank = job->rank},
                          .extents = job->axes != NULL ? &extents : NULL,
                          .mean = {job->mean, job->channels},
                          .std = {job->std, job->channels},
                          .scale = {job->scale, scales},
                          .zero_point = {job->zero_point, scales}};
    memcpy(spec.shape.extents, job->shape, (size_t)job->rank * sizeof *job->shape);
    for (int i = 0; job->axes != NULL && job->axes[i] != '\0'; i++) {
        require(axm_extents_set(&extents, job->axes[i], job->extents[i], &error), &error);
    }
    require(axm_dtype_parse(&spec.dtype, job->dtype, &error), &error);
    if (job->cast != NULL) {
        require(axm_dtype_parse(&spec.cast, job->cast, &error), &error);
    }
    while (strcmp(axm_isa_name(spec.max_isa), job->max_isa) != 0) {
        spec.max_isa++;
    }
    axm_plan *plan = NULL;
    require(axm_plan_create(&plan, &spec, &error), &error);
    return plan;
}

static void run(const void *plan, const bench_buffers *b, const void *parallel) {
    axm_error error;
    require(axm_plan_run_with_scratch(plan, b->source, b->source_size, b->target, b->target_size,
                                      parallel, b->scratch, b->scratch_size, &error),
            &error);
}

static void print(const void *plan) {
    char text[4096];
    axm_plan_print(plan, text, sizeof text);
    fputs(text, stdout);
}

static void destroy(void *plan) {
    axm_plan_destroy(plan);
}

const bench_library bench_calls = {create, run, print, destroy};
