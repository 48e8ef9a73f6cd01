/* One way to run a nest: a strategy, its tile, and the tile's way through the caches. */
#ifndef AXM_MOVE_CPU_PROPOSAL_H
#define AXM_MOVE_CPU_PROPOSAL_H

#include "move/cpu/kernels/kernels.h"
#include "move/nest.h"

typedef struct axm_strategy axm_strategy;

typedef enum axm_store {
    AXM_STORE_DIRECT,
    AXM_STORE_BUFFERED, /* rows are made in scratch, and then copied out */
    AXM_STORE_STREAMED  /* the same, past the cache */
} axm_store;

/* Some of a tiling's loops, counted as one, innermost first. Tiles cut only the last of them. */
typedef struct axm_loop_range {
    int first;
    int count;
    int64_t total;
    int64_t per_tile;
    int64_t last_tile; /* a small remainder joins it, so it may be up to 1.5 * per_tile */
    int64_t tile_count;
    int outer; /* which outer loop counts its tiles, or -1 if it has just one */
} axm_loop_range;

/*
 * A nest cut into tiles: batches of rows of columns of elements. A row runs along the target.
 * A strategy without tiles needs only `tile_count`, for its units, and may keep its own plan here.
 */
typedef struct axm_tiling {
    /* The scalars of the element's loops move as one, and are adjacent in the target. */
    ptrdiff_t scalars;
    ptrdiff_t source_size; /* of one scalar */
    ptrdiff_t target_size;
    ptrdiff_t source_element_size;
    ptrdiff_t target_element_size;
    ptrdiff_t target_column_step; /* more than an element, if the target has gaps */
    int64_t row_padding;          /* as in the nest; the sizes and the ranges count it */
    int64_t adjacent_rows;        /* so many rows at a time follow one another in the target */
    int64_t tile_count;

    axm_loop_range element;
    axm_loop_range columns;
    axm_loop_range rows;
    axm_loop_range batches;
    axm_loop_range outer; /* the loops from tile to tile */
    int64_t origins[AXM_OPERAND_COUNT];
    axm_loop loops[AXM_MAX_LOOPS + 3];
} axm_tiling;

/* Where a conversion finds each scalar's parameters. */
typedef enum axm_parameter_source {
    AXM_ONE_SET,       /* all that one call converts share a set */
    AXM_SETS_BY_ROW,   /* each row has the next set, which the converter takes by itself */
    AXM_LISTED_SETS,   /* a row takes its sets in order, from the plan's lists */
    AXM_REPEATED_SETS, /* every element has the same few, which a list in scratch repeats */
    AXM_SPREAD_SETS    /* they are copied into scratch, and kept while the same ones recur */
} axm_parameter_source;

enum { AXM_SPREAD_STEP = 16 }; /* floats that are spread at once */

/* How a tile passes through scratch memory, a strip of rows at a time. */
typedef struct axm_scratch_map {
    ptrdiff_t columns;      /* the most at once: a tile may reach on to the next line */
    ptrdiff_t column_pitch; /* in a buffered load */
    ptrdiff_t strip_rows;
    bool has_strip;         /* the kernel writes to scratch, not to the target */
    bool keeps_lines_whole; /* streamed tiles meet at the target's lines: see stream_row_parts() */

    ptrdiff_t converted_rows; /* so many are converted before they are stored */
    bool converts_by_row;     /* else one call converts them all */
    axm_parameter_source parameters;

    /* Offsets in the scratch. */
    ptrdiff_t load_at;
    ptrdiff_t load_tables_at;
    ptrdiff_t strip_at;
    ptrdiff_t strip_table_at;
    ptrdiff_t converted_at;
    ptrdiff_t spread_at;
    ptrdiff_t spread_pitch; /* floats, from one parameter's list to the next */
    ptrdiff_t period;       /* the scalars, or rows, after which the sets start again */
} axm_scratch_map;

/* What a strategy says of its kernel on a tiling. */
typedef struct axm_assessment {
    double instructions;     /* for one tile */
    ptrdiff_t least_rows;    /* that it can take at once, or 0 for whole batches */
    ptrdiff_t spare_columns; /* that its table lists beyond the tile's own */
    ptrdiff_t row_block;
    ptrdiff_t table_bytes; /* of its own, which the strategy's prepare() fills */
    bool lists_columns;    /* it reads a table of the columns, which may then be several loops */
    bool only_copies;      /* its rows lie whole in the source, so scratch would add nothing */
    bool only_writes;      /* it reads next to nothing, so prefetching cannot help */
    bool fetches_itself;   /* it prefetches what it is about to move */
    bool fetches_next;     /* and whole columns of the next tile too */
    bool can_stream;       /* by itself, without a strip */
    bool leaves_gaps;      /* it stores single elements, so the target may have gaps between them */
    bool buffers_load;  /* its columns crowd the L1 cache or need padding, so scratch holds them */
    bool buffers_store; /* its rows crowd the L1 cache, or it writes past them */
} axm_assessment;

typedef struct axm_proposal {
    const axm_strategy *strategy;
    double instructions; /* for the whole nest */
    ptrdiff_t scratch_bytes;
    axm_store store;
    axm_operand order; /* the side along which one tile follows another */
    bool prefetches;   /* the next tile's source, while this one moves */
    axm_tiling tiling;
    axm_assessment kernel;
    axm_scratch_map map;
    axm_shuffle shuffle;
} axm_proposal;

static inline const axm_loop *axm_loops_of(const axm_tiling *tiling, const axm_loop_range *range) {
    return tiling->loops + range->first;
}

/* The stride of a range's innermost loop, or 0 if it has none. */
static inline ptrdiff_t axm_step_of(const axm_tiling *tiling, const axm_loop_range *range,
                                    axm_operand operand) {
    return range->count > 0 ? (ptrdiff_t)tiling->loops[range->first].strides[operand] : 0;
}

/* Whether each step of a range keeps its place within a cache line. */
static inline bool axm_steps_by_lines(const axm_tiling *t, const axm_loop_range *range,
                                      axm_operand side) {
    bool whole = true;
    for (int i = range->first; i < range->first + range->count; i++) {
        whole = whole && t->loops[i].strides[side] % AXM_LINE == 0;
    }
    return whole;
}

/* The most, and the least, that any tile takes of a range. */
static inline ptrdiff_t axm_most_of(const axm_loop_range *range) {
    return (ptrdiff_t)(range->last_tile > range->per_tile ? range->last_tile : range->per_tile);
}

static inline ptrdiff_t axm_least_of(const axm_loop_range *range) {
    return (ptrdiff_t)(range->last_tile < range->per_tile ? range->last_tile : range->per_tile);
}

/* The columns that come from the source. Padding follows them, unless it is in the element. */
static inline int64_t axm_filled_columns(const axm_tiling *tiling) {
    return tiling->columns.total - (tiling->element.count == 0 ? tiling->row_padding : 0);
}

/* Whether the conversion's parameters change within the ranges from `first` to `last`. */
static inline bool axm_parameters_vary(const axm_tiling *tiling, const axm_loop_range *first,
                                       const axm_loop_range *last) {
    bool vary = false;
    for (int i = first->first; i < last->first + last->count; i++) {
        vary = vary || tiling->loops[i].strides[AXM_PARAMETERS] != 0;
    }
    return vary;
}

#endif
