/*
 * Plans, then runs. The input is lines of text: two layouts, the true extents, and then numbers for
 * the types, the options and the strides. Whatever is small enough is run on the best tier and on
 * the portable one, in buffers of the exact size, and compared with the indexers.
 */
#include <stdlib.h>
#include <string.h>

#include "move/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_BYTES = 1 << 18, LINES = 4 };

static int64_t next_number(char **numbers) {
    return strtoll(*numbers, numbers, 10);
}

static uint8_t *run(axm_plan_spec spec, axm_isa isa, const uint8_t *source) {
    axm_plan *plan = NULL;
    spec.max_isa = isa;
    if (axm_plan_create(&plan, &spec, NULL) != AXM_OK) {
        abort();
    }
    const size_t size = axm_plan_target(plan)->buffer_size;
    uint8_t *target = calloc(size, 1);
    if (axm_plan_run(plan, source, axm_plan_source(plan)->buffer_size, target, size, NULL, NULL) !=
        AXM_OK) {
        abort();
    }
    axm_plan_destroy(plan);
    return target;
}

static void compare_with_indexers(const axm_plan *plan, const uint8_t *source,
                                  const uint8_t *target) {
    static const uint8_t zeros[16];
    const int64_t size = (int64_t)axm_dtype_size(axm_plan_source(plan)->dtype);
    char axes[AXM_MAX_AXES + 1];
    const int count = axm_layout_axes(&plan->problem.source.layout, axes);
    axm_indexer from;
    axm_indexer to;
    const axm_problem *problem = &plan->problem;
    axm_layout_indexer(&problem->source.layout, &problem->extents, axes, &from, NULL);
    axm_layout_indexer(&problem->target.layout, &problem->extents, axes, &to, NULL);
    for (int64_t at = 0; at < to.size; at += 1 + to.size / 1000) {
        const int64_t origin = axm_indexer_translate(&to, &from, count, at);
        if (size == 0
                ? axm_load_half(target, at) != (origin < 0 ? 0 : axm_load_half(source, origin))
                : memcmp(target + at * size, origin < 0 ? zeros : source + origin * size,
                         (size_t)size) != 0) {
            abort();
        }
    }
}

static void check_runs(const axm_plan *plan, const axm_plan_spec *spec, bool plain_move) {
    const size_t source_size = axm_plan_source(plan)->buffer_size;
    const size_t target_size = axm_plan_target(plan)->buffer_size;
    if (source_size > MOST_BYTES || target_size > MOST_BYTES || target_size == 0) {
        return;
    }
    uint8_t *source = malloc(source_size);
    if (source == NULL) {
        abort();
    }
    for (size_t i = 0; i < source_size; i++) {
        source[i] = (uint8_t)(i * 2654435761U >> 13);
    }
    uint8_t *best = run(*spec, AXM_ISA_BEST, source);
    uint8_t *portable = run(*spec, AXM_ISA_PORTABLE, source);
    if (memcmp(best, portable, target_size) != 0) {
        abort();
    }
    if (plain_move) {
        compare_with_indexers(plan, source, best);
    }
    free(source);
    free(best);
    free(portable);
}

static void check_lines(char **lines) {
    static const float numbers[] = {0.5F, 3, -7, 11, 0.1F, 2, 9, 4};
    axm_layout from;
    axm_extents extents;
    axm_plan_spec spec = {
        .size = sizeof spec, .from = lines[0], .to = lines[1], .extents = &extents};
    if (axm_layout_parse(&from, lines[0], NULL) != AXM_OK ||
        axm_extents_parse(&extents, lines[2], NULL) != AXM_OK ||
        axm_layout_shape(&from, &extents, &spec.shape, NULL) != AXM_OK) {
        return;
    }
    spec.dtype = (axm_dtype)(next_number(&lines[3]) & 31);
    spec.cast = (axm_dtype)(next_number(&lines[3]) & 31);
    spec.mean = (axm_floats){numbers, (size_t)next_number(&lines[3]) % 9};
    spec.scale = (axm_floats){numbers, (size_t)next_number(&lines[3]) % 9};
    spec.source_offset = (size_t)next_number(&lines[3]);
    spec.target_offset = (size_t)next_number(&lines[3]);
    const int64_t strided = next_number(&lines[3]);
    int64_t strides[2][AXM_MAX_RANK];
    for (int i = 0; i < 2 * AXM_MAX_RANK; i++) {
        strides[i % 2][i / 2] = next_number(&lines[3]);
    }
    spec.along_axes = lines[3][0] != '\0' && (strided & 4) != 0 ? lines[3] : NULL;
    spec.source_strides = (strided & 1) != 0 ? strides[0] : NULL;
    spec.target_strides = (strided & 2) != 0 ? strides[1] : NULL;

    axm_error error;
    axm_plan *plan = NULL;
    if (axm_plan_create(&plan, &spec, &error) == AXM_OK) {
        char text[256];
        axm_plan_print(plan, text, sizeof text);
        check_runs(plan, &spec,
                   spec.cast == AXM_NO_DTYPE && strided == 0 &&
                       (spec.mean.count | spec.source_offset | spec.target_offset) == 0);
    }
    axm_plan_destroy(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + LINES, 1);
    if (text == NULL) {
        return 0;
    }
    memcpy(text, data, size);
    char *lines[LINES] = {text};
    for (int i = 1; i < LINES; i++) {
        lines[i] = lines[i - 1] + strcspn(lines[i - 1], "\n");
        *lines[i]++ = '\0';
    }
    check_lines(lines);
    free(text);
    return 0;
}
