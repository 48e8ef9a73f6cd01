/* The work of the parallel examples: a 1080p frame from HWC to CHW, on a borrowed loop. */
#ifndef EXAMPLES_PARALLEL_FRAME_H
#define EXAMPLES_PARALLEL_FRAME_H

#include <stdio.h>
#include <stdlib.h>

#include <axismap/plan.h>

enum { HEIGHT = 1080, WIDTH = 1920, CHANNELS = 3, PIXELS = HEIGHT * WIDTH };

static int convert_frame(const axm_parallel *parallel) {
    static float frame[PIXELS][CHANNELS];
    static float planes[CHANNELS][PIXELS];
    for (int i = 0; i < PIXELS * CHANNELS; i++) {
        frame[i / CHANNELS][i % CHANNELS] = (float)(i + 1);
    }

    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = "HWC",
                                .to = "CHW",
                                .dtype = AXM_F32,
                                .shape = {3, {HEIGHT, WIDTH, CHANNELS}}};
    axm_plan *plan = NULL;
    axm_error error;
    axm_status status = axm_plan_create(&plan, &spec, &error);
    if (status == AXM_OK) {
        status = axm_plan_run(plan, frame, sizeof frame, planes, sizeof planes, parallel, &error);
    }
    axm_plan_destroy(plan);
    if (status != AXM_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }

    int wrong = 0;
    for (int i = 0; i < PIXELS * CHANNELS; i++) {
        wrong += planes[i % CHANNELS][i / CHANNELS] != (float)(i + 1) ? 1 : 0;
    }
    printf("%d wrong elements on %d threads\n", wrong, parallel->threads);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
