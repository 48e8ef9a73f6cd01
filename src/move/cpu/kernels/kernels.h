/* The kernels, as a table. Portable C fills it, and each tier overwrites what it does better. */
#ifndef AXM_MOVE_CPU_KERNELS_KERNELS_H
#define AXM_MOVE_CPU_KERNELS_KERNELS_H

#include <axismap/isa.h>

#include "layout/cast.h"
#include "move/cpu/kernels/compiler.h"

enum {
    AXM_LINE = 64, /* bytes in a cache line */
    AXM_LANE = 16, /* bytes that one shuffle can reach; wider vectors are several lanes */
    AXM_GATHER_SLACK = 32,
    AXM_MAX_SHUFFLE_VECTORS = 8
};

/*
 * A small piece of a move: batches of rows of columns, where each row is contiguous in the target.
 * Tables let one row or column stand for several loops. The element (batch, row, column) goes
 *
 *     from  source + source_batches[batch] + row * source_row_step + source_columns[column]
 *     to    target + target_rows[batch * rows + row] + column * element_size
 */
typedef struct axm_tile {
    const uint8_t *source;
    uint8_t *target;
    ptrdiff_t element_size;
    ptrdiff_t batches;
    ptrdiff_t rows;
    ptrdiff_t columns;
    ptrdiff_t source_row_step;
    const ptrdiff_t *source_batches;
    const ptrdiff_t *source_columns;
    const ptrdiff_t *target_rows;
    /* The first steps of the last two tables, for kernels that are told that all are alike. */
    ptrdiff_t source_column_step;
    ptrdiff_t target_row_step;
    ptrdiff_t target_column_step; /* kernels take it to be the element size */
    ptrdiff_t row_block;
    const struct axm_shuffle *shuffle;
} axm_tile;

/*
 * A byte shuffle that repeats: each step loads `vectors` lanes and stores as many. Byte i of output
 * n is byte selectors[n][i] of the inputs laid end to end, or fill[n][i] if the selector is 0xFF.
 */
typedef struct axm_shuffle {
    int vectors;
    /*
     * If not 0, a faster way: selectors[n] rearranges input n alone, and then the inputs are
     * interleaved in pieces of this many bytes. For 4 vectors (1, 2 or 4) and for 8 (1 or 2).
     */
    int piece;
    ptrdiff_t items; /* how many items one step moves */
    ptrdiff_t source_item_step;
    ptrdiff_t target_item_step;
    ptrdiff_t inputs[AXM_MAX_SHUFFLE_VECTORS]; /* offsets from a step's first item */
    ptrdiff_t outputs[AXM_MAX_SHUFFLE_VECTORS];
    int rows[AXM_MAX_SHUFFLE_VECTORS]; /* the row that each output is counted from */
    uint8_t selectors[AXM_MAX_SHUFFLE_VECTORS][AXM_LANE];
    uint8_t fill[AXM_MAX_SHUFFLE_VECTORS][AXM_LANE];
} axm_shuffle;

/*
 * Each step loads a vector for each element of a short side, and rotates, shuffles and rotates
 * them. Round r of a rotation takes some bytes from the vector 2^r further on: where the vectors
 * hold items, those whose mask is 0xFF, and where they hold planes, the others.
 */
enum { AXM_LONGEST_SIDE = 21, AXM_MOST_ROUNDS = 5 };
typedef struct axm_rotations {
    uint8_t item_masks[AXM_MOST_ROUNDS][AXM_LINE];
    uint8_t plane_masks[AXM_MOST_ROUNDS][AXM_LINE];
    uint8_t selectors[AXM_LONGEST_SIDE][AXM_LINE];
    ptrdiff_t inputs[AXM_LONGEST_SIDE]; /* offsets from a step's first item */
} axm_rotations;

/* So many steps, each of a vector of every plane. */
typedef struct axm_rotating {
    const axm_rotations *rotations;
    const uint8_t *source;
    uint8_t *target;
    const ptrdiff_t *outputs;
    ptrdiff_t steps;
    ptrdiff_t ahead; /* bytes from a step to the source that it prefetches, or 0 */
    bool streams;    /* only if axm_rotation_streams(), and each output starts on a line */
} axm_rotating;

typedef void axm_rotate_function(const axm_rotating *run);

/* How many rounds move a byte by any distance below `limit`. */
static inline int axm_rounds_below(int limit) {
    return (limit > 1) + (limit > 2) + (limit > 4) + (limit > 8) + (limit > 16);
}

/* A processor can gather only a few streamed lines from their parts at once. */
static inline bool axm_rotation_streams(int vector_bytes, int count, bool splits) {
    return vector_bytes == AXM_LINE || (splits && count <= 4);
}

/*
 * A sweep: at least a line of the target in each of a few rows. There are as many rows as a line
 * has columns. The element (row, column) goes
 *
 *     from  source + row * row_step + source_columns[column]
 *     to    target + target_rows[row] + column * the size of a column
 *
 * A row whose offset is negative is read but not written. A ragged last line overlaps the one
 * before.
 */
typedef struct axm_sweep {
    const uint8_t *source;
    const ptrdiff_t *source_columns;
    ptrdiff_t row_step;
    ptrdiff_t columns;
    uint8_t *target;
    const ptrdiff_t *target_rows;
    const ptrdiff_t *last_columns; /* in place of those tables, for each row's last line */
    const ptrdiff_t *last_rows;
    const uint8_t *ahead; /* the source of a later sweep, to prefetch */
} axm_sweep;

typedef void axm_sweep_function(const axm_sweep *sweep);

/* The bytes from an address, plus an offset, to the start of a cache line. */
static inline ptrdiff_t axm_bytes_to_line(const uint8_t *address, ptrdiff_t offset) {
    return (ptrdiff_t)(-((uintptr_t)address + (uintptr_t)offset) % AXM_LINE);
}

/* Rows of `size` bytes. On each side a table says where they are, or if that is NULL, a pitch. */
typedef struct axm_rows {
    const uint8_t *source;
    const ptrdiff_t *source_rows;
    ptrdiff_t source_pitch;
    uint8_t *target;
    const ptrdiff_t *target_rows;
    ptrdiff_t target_pitch;
    ptrdiff_t count;
    ptrdiff_t size;
} axm_rows;

/* A function that moves tiles of one kind, and the tier that it is from. */
typedef struct axm_kernel {
    void (*move)(const axm_tile *tile);
    axm_isa isa;
} axm_kernel;

/*
 * Converts `count` adjacent elements. If `pitch` is 0 they share one set of parameters; else
 * element i has parameters[p * pitch + i] for each parameter p. A converter that `takes_rows` also
 * takes minus the length of a row, at least AXM_SHORTEST_ROW: each row then has the next set.
 */
enum { AXM_SHORTEST_ROW = 16 };
typedef void axm_convert_function(const axm_conversion *conversion, const float *parameters,
                                  ptrdiff_t pitch, const uint8_t *source, uint8_t *target,
                                  ptrdiff_t count);

/*
 * Casts whole chunks of elements. False if it met a rare one that it cannot do. Where the target
 * is f16 or bf16, a table's function gives an f32 that is ready to be rounded to it.
 */
enum { AXM_CHUNK = 32 };
typedef bool axm_cast_function(const uint8_t *source, uint8_t *target, ptrdiff_t chunks);
typedef axm_cast_function *axm_cast_table[AXM_F64 + 1][AXM_F64 + 1];
extern const axm_cast_table axm_baseline_casts;
extern const axm_cast_table axm_avx2_casts;
extern const axm_cast_table axm_avx512_casts;

/* A convert function reads no other parameters. */
static inline bool axm_conversion_uses(const axm_conversion *conversion, ptrdiff_t parameter) {
    return parameter == AXM_MEAN || parameter == AXM_INVERSE_STD
               ? conversion->normalise
               : conversion->dequantise || conversion->quantise;
}

/* Folded steps keep two lines in spare parameters, each with a factor above a term of 16 bits. */
enum { AXM_INNER_LINE = AXM_SCALE, AXM_OUTER_LINE = AXM_ZERO_POINT };

typedef struct axm_cell axm_cell;

typedef struct axm_converter {
    axm_convert_function *convert;
    axm_isa isa;
    bool takes_rows;
} axm_converter;

/* The first few choose a function. An optional entry may be NULL. */
typedef struct axm_kernels {
    axm_isa isa;
    int lanes;        /* in a vector of the shuffle kernel */
    int vector_bytes; /* of the other kernels, */
    int reach;        /* and how many of them one shuffle can reach */

    /* For any tile. With `slack`, it may read AXM_GATHER_SLACK bytes past an element. */
    axm_kernel (*gather)(ptrdiff_t element_size, bool slack);

    /*
     * Optional. For tiles of at least so many columns, whose source_row_step is the element size:
     * 1, 2, 4, 8 or 16. With less than a lane of rows, it reads a whole lane. With less than a lane
     * of columns, it uses a lane's worth of source_columns, and writes whole lanes, row after row.
     * It finishes `row_block` rows, a multiple of a lane, before it starts on the next. If
     * `uniform`, the columns and the rows are evenly spaced.
     */
    axm_kernel (*transpose)(ptrdiff_t element_size, ptrdiff_t columns, bool uniform);

    /* Optional. For tiles whose columns are a shuffle's items, and at least one step of them. Most
     * tiles have about `columns`. */
    axm_kernel (*shuffle)(const axm_shuffle *shuffle, ptrdiff_t columns);

    /* Optional. NULL for a side that the tier has no kernel for. */
    axm_rotate_function *(*rotate)(ptrdiff_t count, ptrdiff_t element_size, bool splits);

    /*
     * Optional. For columns of 1, 2, 4, 8 or 16 bytes. One that `streams` needs stream() in the
     * table, and rows of whole lines.
     */
    axm_sweep_function *(*sweep)(ptrdiff_t column_size, bool streams);

    axm_converter (*converter)(const axm_conversion *conversion);

    /* Optional. See folding.h. Its lists repeat after `period`, a lane at most, and fill a line. */
    void (*convert_folded)(const axm_conversion *conversion, const float *parameters,
                           ptrdiff_t pitch, ptrdiff_t period, const uint8_t *source,
                           uint8_t *target, ptrdiff_t count);

    /* Optional. See cell.h. `scratch` holds two cells, and `ahead` is both sides of the next. */
    void (*move_cell)(const axm_cell *cell, const uint8_t *source, uint8_t *target, void *scratch,
                      const uint8_t *const ahead[2]);

    void (*copy)(const axm_rows *rows);

    /* Fills each row with copies of its source's first element. Both sides have tables. */
    void (*repeat)(const axm_rows *rows, ptrdiff_t element_size);

    /* Optional. Copies past the cache, from a pitch to a table. */
    void (*stream)(const axm_rows *rows);

    /* Orders earlier streams before whatever this thread does next. */
    void (*end_streams)(void);
} axm_kernels;

/* Writes `count` copies of an element, end to end. */
static inline void axm_repeat(const axm_kernels *kernels, void *target, const void *element,
                              ptrdiff_t size, ptrdiff_t count) {
    static const ptrdiff_t at_start = 0;
    kernels->repeat(&(axm_rows){.source = element,
                                .source_rows = &at_start,
                                .target = target,
                                .target_rows = &at_start,
                                .count = 1,
                                .size = size * count},
                    size);
}

/* Writes the elements at `count` offsets, end to end. */
static inline void axm_gather(const axm_kernels *kernels, void *target, const void *source,
                              const ptrdiff_t *offsets, ptrdiff_t size, ptrdiff_t count) {
    static const ptrdiff_t at_start = 0;
    kernels->gather(size, false)
        .move(&(axm_tile){.source = source,
                          .target = target,
                          .element_size = size,
                          .batches = 1,
                          .rows = 1,
                          .columns = count,
                          .source_batches = &at_start,
                          .source_columns = offsets,
                          .target_rows = &at_start});
}

/* The loads and stores that move one element. With slack, its size is rounded up. */
static inline double axm_move_instructions(ptrdiff_t size, bool slack) {
    const ptrdiff_t vectors = (size + AXM_GATHER_SLACK - 1) / AXM_GATHER_SLACK;
    return vectors > 1 || slack || (size & (size - 1)) == 0 ? 2 * (double)vectors : 4;
}

/* How much to take of what is `left`: `wanted`, or all if less than `least` would remain. */
static inline ptrdiff_t axm_next_part(ptrdiff_t left, ptrdiff_t wanted, ptrdiff_t least) {
    return left < wanted + least ? left : wanted;
}

/* The table of the best tier that this processor runs under a cap. */
void axm_kernels_select(axm_kernels *kernels, axm_isa max_isa);

void axm_kernels_use_portable(axm_kernels *kernels);
void axm_kernels_use_ssse3(axm_kernels *kernels);
void axm_kernels_use_avx2(axm_kernels *kernels);
void axm_kernels_use_avx512(axm_kernels *kernels);
void axm_kernels_use_neon(axm_kernels *kernels);

/* What the higher tiers hand on, when a job does not suit them. */
axm_convert_function axm_convert_portable;
axm_kernel axm_shuffle_avx2(const axm_shuffle *shuffle, ptrdiff_t columns);
void axm_copy_avx2(const axm_rows *rows);
axm_kernel axm_transpose_avx2(ptrdiff_t element_size, ptrdiff_t columns, bool uniform);

#endif
