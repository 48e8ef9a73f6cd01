/* Picks the kernel for a nest, and numbers that kernel's pieces of work. */
#include "move/cuda/launch.h"
#include "support/arithmetic.h"

enum { VECTOR = AXM_CUDA_VECTOR, MOST_CHANNELS = 4, EMPTIEST_TILE = 8 };

/* A nest, with the two loops that decide the kernel taken out of it. */
typedef struct split_nest {
    axm_nest rest;
    axm_loop y; /* the target's innermost loop, with its padding */
    axm_loop x; /* the source's, where that is another; else of extent 1 */
    int64_t padding_start;
    int64_t source_size;
    int64_t target_size;
} split_nest;

static uint32_t log2_up(int64_t value) {
    uint32_t bits = 0;
    while (INT64_C(1) << bits < value) {
        bits++;
    }
    return bits;
}

static axm_loop take_loop(axm_nest *nest, int which) {
    const axm_loop taken = nest->loops[which];
    nest->loop_count--;
    memmove(&nest->loops[which], &nest->loops[which + 1],
            (size_t)(nest->loop_count - which) * sizeof taken);
    return taken;
}

/* A power of two divides this if it divides the origin and every stride. */
static int64_t offset_bits(const axm_nest *nest, axm_operand operand) {
    int64_t bits = nest->origins[operand];
    for (int i = 0; i < nest->loop_count; i++) {
        bits |= nest->loops[i].strides[operand];
    }
    return bits;
}

/* The same for both sides of the loops other than x and y. */
static int64_t outer_bits(const split_nest *v) {
    return offset_bits(&v->rest, AXM_SOURCE) | offset_bits(&v->rest, AXM_TARGET);
}

/* Makes wider elements of a run that both sides keep. They may swallow it whole. */
static void widen_elements(split_nest *v) {
    const int64_t size = v->target_size;
    if (v->y.strides[AXM_TARGET] != size ||
        (v->y.strides[AXM_SOURCE] != size && v->padding_start > 0)) {
        return;
    }
    const int64_t bits = outer_bits(v) | v->y.extent * size | v->padding_start * size | VECTOR;
    const int64_t width = bits & -bits;
    v->y = (axm_loop){v->y.extent * size / width, {width, width}};
    v->padding_start = v->padding_start * size / width;
    v->source_size = v->target_size = width;
    if (v->y.extent == 1 && v->rest.loop_count > 0) {
        v->y = take_loop(&v->rest, 0);
        v->padding_start *= v->y.extent;
    }
}

/* Takes out the loop that the source is densest along, if y is not, and makes it run forwards. */
static bool find_x(split_nest *v) {
    int found = -1;
    int64_t least = v->padding_start == 1 ? INT64_MAX : axm_abs(v->y.strides[AXM_SOURCE]);
    for (int i = 0; i < v->rest.loop_count; i++) {
        const int64_t stride = axm_abs(v->rest.loops[i].strides[AXM_SOURCE]);
        if (stride != 0 && stride < least) {
            found = i;
            least = stride;
        }
    }
    if (found < 0) {
        return false;
    }
    v->x = take_loop(&v->rest, found);
    if (v->x.strides[AXM_SOURCE] < 0) {
        axm_loop_reverse(&v->x, v->rest.origins);
    }
    return true;
}

/* With 2^(31 + shift) / extent, rounded up, as in axm_divisor_make(). */
static axm_cuda_loop device_loop(const axm_loop *loop, int64_t step) {
    const int64_t extent = (loop->extent - 1) / step + 1;
    const uint32_t shift = log2_up(extent);
    const uint64_t scale = (uint64_t)step;
    return (axm_cuda_loop){(uint32_t)extent,
                           (uint32_t)axm_divide_up(INT64_C(1) << (31 + shift), extent),
                           shift,
                           (uint32_t)((uint64_t)loop->strides[AXM_PARAMETERS] * scale),
                           (uint64_t)loop->strides[AXM_SOURCE] * scale,
                           (uint64_t)loop->strides[AXM_TARGET] * scale};
}

static void add_loop(axm_cuda_nest *nest, const axm_loop *loop, int64_t step) {
    nest->loops[nest->loop_count] = device_loop(loop, step);
    nest->count *= nest->loops[nest->loop_count++].extent;
}

/* A piece of work is so many steps of y and of x; 0 leaves all of that loop to the kernel. */
static void lay_out(axm_cuda_launch *launch, axm_cuda_kernel kernel, const split_nest *v,
                    int64_t y_steps, int64_t x_steps, int64_t pieces_per_block) {
    axm_cuda_nest *nest = &launch->nest;
    nest->source = (uint64_t)v->rest.origins[AXM_SOURCE];
    nest->target = (uint64_t)v->rest.origins[AXM_TARGET];
    nest->set = (uint32_t)v->rest.origins[AXM_PARAMETERS];
    nest->x = device_loop(&v->x, 1);
    nest->y = device_loop(&v->y, 1);
    nest->padding_start = (uint32_t)v->padding_start;
    nest->count = 1;
    nest->loop_count = 0;
    if (y_steps > 0) {
        add_loop(nest, &v->y, y_steps);
    }
    if (x_steps > 0) {
        add_loop(nest, &v->x, x_steps);
    }
    for (int i = 0; i < v->rest.loop_count; i++) {
        add_loop(nest, &v->rest.loops[i], 1);
    }
    launch->kernel = kernel;
    launch->blocks = (uint32_t)axm_divide_up(nest->count, pieces_per_block);
}

/* Whether each loop is contiguous on its side, and every line along `loop` starts on a vector. */
static bool has_aligned_lines(const split_nest *v, const axm_loop *loop, int64_t line_stride) {
    return v->x.strides[AXM_SOURCE] == v->source_size &&
           v->y.strides[AXM_TARGET] == v->target_size &&
           (outer_bits(v) | line_stride | loop->extent * v->source_size) % VECTOR == 0;
}

static bool source_rows_are_vectors(const split_nest *v) {
    return has_aligned_lines(v, &v->x, v->padding_start > 1 ? v->y.strides[AXM_SOURCE] : 0);
}

static bool target_rows_are_vectors(const split_nest *v) {
    return has_aligned_lines(v, &v->y, v->x.strides[AXM_TARGET]);
}

/* Three channels of bytes become floats, with numbers that do not follow the pixels. */
static bool converts_frames(const axm_conversion *steps, const split_nest *v) {
    return steps->from == AXM_U8 && v->x.extent == 3 && v->y.strides[AXM_PARAMETERS] == 0 &&
           (steps->to == AXM_F16 || steps->to == AXM_BF16 || steps->to == AXM_F32);
}

static bool try_channels(axm_cuda_launch *launch, const split_nest *v) {
    const int64_t size = v->source_size;
    const bool moves = launch->width > 0 && launch->width <= 4;
    if ((moves || converts_frames(&launch->conversion.steps, v)) && v->x.extent <= MOST_CHANNELS &&
        v->y.strides[AXM_SOURCE] == v->x.extent * size && v->padding_start == v->y.extent &&
        target_rows_are_vectors(v)) {
        lay_out(launch, AXM_CUDA_SPLIT_CHANNELS, v, VECTOR / size, 0, AXM_CUDA_THREADS);
        return true;
    }
    if (moves && v->y.extent > 1 && v->y.extent <= MOST_CHANNELS &&
        v->x.strides[AXM_TARGET] == v->y.extent * size && source_rows_are_vectors(v)) {
        lay_out(launch, AXM_CUDA_MERGE_CHANNELS, v, 0, VECTOR / size, AXM_CUDA_THREADS);
        return true;
    }
    return false;
}

/* Tiles of 2^bits units, each `unit` elements square. They are square unless one loop is short. */
static bool try_tiles(axm_cuda_launch *launch, axm_cuda_kernel kernel, const split_nest *v,
                      uint32_t bits, int64_t unit) {
    const int64_t x_needs = log2_up(axm_divide_up(v->x.extent, unit));
    const int64_t y_needs = log2_up(axm_divide_up(v->y.extent, unit));
    launch->nest.y_bits =
        (uint32_t)axm_min(axm_min(y_needs, bits), axm_max((bits + 1) / 2, (int64_t)bits - x_needs));
    launch->nest.x_bits = bits - launch->nest.y_bits;
    const int64_t x_steps = unit << launch->nest.x_bits;
    const int64_t y_steps = unit << launch->nest.y_bits;
    if (axm_min(v->x.extent, x_steps) * axm_min(v->y.extent, y_steps) * EMPTIEST_TILE <
        x_steps * y_steps) {
        return false;
    }
    lay_out(launch, kernel, v, y_steps, x_steps, 1);
    return true;
}

static bool try_vector_tiles(axm_cuda_launch *launch, const split_nest *v) {
    if (launch->width == 0 || launch->width == VECTOR || !source_rows_are_vectors(v) ||
        !target_rows_are_vectors(v)) {
        return false;
    }
    const int64_t unit = VECTOR / launch->width;
    return try_tiles(launch, AXM_CUDA_VECTOR_TILES, v, AXM_CUDA_VECTOR_TILE_BITS - log2_up(unit),
                     unit);
}

void axm_cuda_choose(axm_cuda_launch *launch, const axm_nest *nest) {
    axm_cuda_conversion *conversion = &launch->conversion;
    split_nest v = {.rest = *nest,
                    .x = {1, {0}},
                    .padding_start = nest->fills ? 0 : nest->loops[0].extent,
                    .source_size = nest->fills ? 1 : conversion->source_size,
                    .target_size = conversion->target_size};
    v.y = take_loop(&v.rest, 0);
    v.y.extent += nest->row_padding;
    conversion->aligned = offset_bits(nest, AXM_SOURCE) % v.source_size == 0 &&
                          offset_bits(nest, AXM_TARGET) % v.target_size == 0;
    launch->width = 0;
    if (conversion->aligned && (nest->fills || axm_conversion_is_move(&conversion->steps))) {
        v.rest.origins[AXM_SOURCE] = nest->fills ? 0 : v.rest.origins[AXM_SOURCE];
        widen_elements(&v);
        launch->width = (int)v.target_size;
    }
    split_nest crossed = v;
    if (find_x(&crossed) &&
        (try_channels(launch, &crossed) || try_vector_tiles(launch, &crossed) ||
         try_tiles(launch, AXM_CUDA_ELEMENT_TILES, &crossed, AXM_CUDA_ELEMENT_TILE_BITS, 1))) {
        return;
    }
    lay_out(launch, AXM_CUDA_RUNS, &v, 1, 0, AXM_CUDA_THREADS * AXM_CUDA_BATCH);
}
