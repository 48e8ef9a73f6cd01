/* One convolution kernel, written over named axes, gives the same result in three layouts. */
#include <stdio.h>
#include <stdlib.h>

#include <axismap/plan.h>

/* The kernel needs only <axismap/indexer.h>. It lists coordinates in this order. */
enum { N, C, H, W, AXES };

typedef struct view {
    float *values;
    axm_indexer indexer;
} view;

static float *at(const view *x, int64_t n, int64_t c, int64_t h, int64_t w) {
    const int64_t coordinates[AXES] = {n, c, h, w};
    return x->values + axm_indexer_offset(&x->indexer, AXES, coordinates);
}

static float window_sum(const view *input, const view *filter, const int64_t *out) {
    const int64_t *extents = filter->indexer.extents;
    float sum = 0;
    for (int64_t c = 0; c < extents[C]; c++) {
        for (int64_t h = 0; h < extents[H]; h++) {
            for (int64_t w = 0; w < extents[W]; w++) {
                sum += *at(input, out[N], c, out[H] + h, out[W] + w) * *at(filter, out[C], c, h, w);
            }
        }
    }
    return sum;
}

/* Writes the output in the order that it is stored, padding included. */
static void convolve(const view *input, const view *filter, const view *output) {
    const axm_indexer *indexer = &output->indexer;
    for (axm_cursor out = axm_cursor_at(indexer, 0); out.offset < indexer->size;
         axm_cursor_next(&out, indexer)) {
        const bool is_element = axm_indexer_contains(indexer, AXES, out.coordinates);
        output->values[out.offset] = is_element ? window_sum(input, filter, out.coordinates) : 0;
    }
}

/* The rest sets up tensors, and uses plans to move them between layouts. */

enum { CAPACITY = 4096 };

typedef struct tensor {
    const char *layout;
    axm_extents extents;
    axm_shape shape;
    view view;
    float storage[CAPACITY];
} tensor;

static axm_error error;

static void check(axm_status status) {
    if (status != AXM_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

static void describe(tensor *made, const char *text, const char *axes, const char *extents) {
    axm_layout layout;
    *made = (tensor){.layout = text, .view.values = made->storage};
    check(axm_layout_parse(&layout, text, &error));
    check(axm_extents_parse(&made->extents, extents, &error));
    check(axm_layout_shape(&layout, &made->extents, &made->shape, &error));
    check(axm_layout_indexer(&layout, &made->extents, axes, &made->view.indexer, &error));
}

static void move(const tensor *from, tensor *to) {
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = from->layout,
                                .to = to->layout,
                                .dtype = AXM_F32,
                                .shape = from->shape,
                                .extents = &from->extents};
    axm_plan *plan = NULL;
    check(axm_plan_create(&plan, &spec, &error));
    check(axm_plan_run(plan, from->storage, sizeof from->storage, to->storage, sizeof to->storage,
                       NULL, &error));
    axm_plan_destroy(plan);
}

/* Convolves the same values in the given layouts, and leaves the result as NCHW. */
static void convolve_in(const char *features, const char *filters, tensor *result) {
    static tensor plain_input;
    static tensor plain_filter;
    static tensor input;
    static tensor filter;
    static tensor output;
    describe(&plain_input, "NCHW", "NCHW", "N=2 C=11 H=5 W=7");
    describe(&plain_filter, "OIHW", "OIHW", "O=13 I=11 H=3 W=2");
    for (int i = 0; i < CAPACITY; i++) {
        plain_input.storage[i] = (float)(i * i % 29 - 14);
        plain_filter.storage[i] = (float)(i * 7 % 17 - 8);
    }
    describe(&input, features, "NCHW", "N=2 C=11 H=5 W=7");
    describe(&filter, filters, "OIHW", "O=13 I=11 H=3 W=2");
    describe(&output, features, "NCHW", "N=2 C=13 H=3 W=6");
    describe(result, "NCHW", "NCHW", "N=2 C=13 H=3 W=6");
    move(&plain_input, &input);
    move(&plain_filter, &filter);
    convolve(&input.view, &filter.view, &output.view);
    move(&output, result);
}

int main(void) {
    static const char *const layouts[][2] = {{"NHWC", "HWIO"}, {"NCHW8c", "OIHW8i8o"}};
    static tensor expected;
    static tensor result;
    convolve_in("NCHW", "OIHW", &expected);
    for (size_t i = 0; i < sizeof layouts / sizeof layouts[0]; i++) {
        convolve_in(layouts[i][0], layouts[i][1], &result);
        for (int64_t offset = 0; offset < expected.view.indexer.size; offset++) {
            if (result.storage[offset] != expected.storage[offset]) {
                printf("%s differs from NCHW\n", layouts[i][0]);
                return EXIT_FAILURE;
            }
        }
        printf("%s gives what NCHW gives\n", layouts[i][0]);
    }
    return EXIT_SUCCESS;
}
