/* What the shared library says when it cannot run. CTest hides any GPU from this test. */
#include <stdio.h>
#include <string.h>

#include <axismap/cuda.h>

#include "move/plan.h"

static int failures;

static void expect(const axm_plan *plan, size_t source_size, size_t target_at, axm_status wanted,
                   const char *words) {
    uint8_t memory[12] = {1, 2, 3, 4, 5, 6};
    const uint8_t before[12] = {1, 2, 3, 4, 5, 6};
    axm_error error = {""};
    const axm_status status =
        axm_cuda_run(plan, memory, source_size, memory + target_at, 6, NULL, &error);
    printf("%s\n", error.message);
    if (status != wanted || strstr(error.message, words) == NULL ||
        axm_cuda_run(plan, memory, source_size, memory + target_at, 6, NULL, NULL) != wanted ||
        memcmp(memory, before, sizeof before) != 0) {
        printf("FAILED: wanted status %d and \"%s\", got %d\n", (int)wanted, words, (int)status);
        failures++;
    }
}

/* What only the CPU can do is refused before the buffers or the device are looked at. */
static void expect_unsupported(axm_plan_spec spec, const char *words) {
    axm_plan *plan = NULL;
    spec.size = sizeof spec;
    spec.from = "HW";
    spec.shape = (axm_shape){2, {2, 6}};
    if (axm_plan_create(&plan, &spec, NULL) == AXM_OK) {
        expect(plan, 6, 6, AXM_UNSUPPORTED, words);
    } else {
        failures++;
    }
    axm_plan_destroy(plan);
}

int main(void) {
    static const float means[12];
    expect_unsupported((axm_plan_spec){.to = "WH", .dtype = AXM_UINT4}, "CUDA cannot take uint4");
    expect_unsupported((axm_plan_spec){.to = "WH", .dtype = AXM_F64, .mean = {means, 1}}, "in f64");
    expect_unsupported((axm_plan_spec){.to = "WH^1,1,1", .dtype = AXM_U8}, "the swizzle");
    expect_unsupported((axm_plan_spec){.to = "WH 2w@1 2w@2 2w@4 2w@8 2w@16 2w@32 2w@64",
                                       .dtype = AXM_F32,
                                       .mean = {means, 12},
                                       .along_axes = "HW"},
                       "several axes (HW)");

    const axm_plan_spec spec = {
        .size = sizeof spec, .from = "HW", .to = "WH", .dtype = AXM_U8, .shape = {2, {2, 3}}};
    axm_plan *plan = NULL;
    if (axm_plan_create(&plan, &spec, NULL) != AXM_OK) {
        return 1;
    }
    expect(plan, 6, 6, AXM_UNSUPPORTED, "cannot run on a GPU: there is no");
    expect(plan, 5, 6, AXM_INVALID, "the source buffer has 5 bytes");
    expect(plan, 6, 5, AXM_INVALID, "overlap");
    plan->release = 2013004;
    expect(plan, 6, 6, AXM_UNSUPPORTED, "made by axismap 2.13.4");
    axm_plan_destroy(plan);
    return failures != 0;
}
