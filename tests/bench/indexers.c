/* Indexers beside the expressions that a kernel's author would write, on random elements. */
#include <stdio.h>
#include <string.h>

#include "bench.h"
#include "support/random.h"

enum { COUNT = 4096, N = 0, C = 1, H = 2, W = 3 };

typedef struct sample {
    axm_indexer indexer;
    int64_t extents[4];
    int64_t coordinates[COUNT][4];
    int64_t offsets[COUNT];
} sample;

/* Both ways take their constants by value, as a kernel would. */

static void offsets_by_hand(void *context) {
    sample *s = context;
    const int64_t channels = s->extents[C];
    const int64_t height = s->extents[H];
    const int64_t width = s->extents[W];
    for (int i = 0; i < COUNT; i++) {
        const int64_t *at = s->coordinates[i];
        s->offsets[i] = ((at[N] * height + at[H]) * width + at[W]) * channels + at[C];
    }
}

static void offsets_by_indexer(void *context) {
    sample *s = context;
    const axm_indexer indexer = s->indexer;
    for (int i = 0; i < COUNT; i++) {
        s->offsets[i] = axm_indexer_offset(&indexer, 4, s->coordinates[i]);
    }
}

static void coordinates_by_hand(void *context) {
    sample *s = context;
    const int64_t channels = s->extents[C];
    const int64_t height = s->extents[H];
    const int64_t width = s->extents[W];
    for (int i = 0; i < COUNT; i++) {
        const int64_t offset = s->offsets[i];
        s->coordinates[i][C] = offset % channels;
        s->coordinates[i][W] = offset / channels % width;
        s->coordinates[i][H] = offset / channels / width % height;
        s->coordinates[i][N] = offset / channels / width / height;
    }
}

static void coordinates_by_indexer(void *context) {
    sample *s = context;
    const axm_indexer indexer = s->indexer;
    for (int i = 0; i < COUNT; i++) {
        axm_indexer_coordinates(&indexer, 4, s->offsets[i], s->coordinates[i]);
    }
}

void run_indexers(const bench_options *options) {
    static sample s = {.extents = {7, 19, 53, 61}};
    axm_layout layout;
    axm_extents extents;
    REQUIRE(axm_layout_parse(&layout, "NHWC", &error));
    REQUIRE(axm_extents_parse(&extents, "N=7 C=19 H=53 W=61", &error));
    REQUIRE(axm_layout_indexer(&layout, &extents, "NCHW", &s.indexer, &error));
    random_state random = {options->seed};
    for (int i = 0; i < COUNT; i++) {
        s.offsets[i] = random_between(&random, 0, (int)s.indexer.size - 1);
    }
    coordinates_by_hand(&s);
    static sample expected;
    expected = s;

    const timing offsets = time_against(offsets_by_hand, offsets_by_indexer, &s);
    const timing coordinates = time_against(coordinates_by_hand, coordinates_by_indexer, &s);
    if (memcmp(s.offsets, expected.offsets, sizeof s.offsets) != 0 ||
        memcmp(s.coordinates, expected.coordinates, sizeof s.coordinates) != 0) {
        give_up("an indexer gave a wrong result");
    }
    printf("NHWC coordinates to offset: %.2f ns, %.2f times the hand-written expression's time\n",
           offsets.ours * 1e9 / COUNT, offsets.ours / offsets.baseline);
    printf("NHWC offset to coordinates: %.2f ns, %.2f times as fast as / and %%\n",
           coordinates.ours * 1e9 / COUNT, coordinates.baseline / coordinates.ours);
}
