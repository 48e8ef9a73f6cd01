/*
 * How a GPU's lanes reach a tile in shared memory: who holds which element, how wide the loads are,
 * and with what bank conflicts.
 *
 * A *pattern* says which lane holds which element. It is a layout of two dimensions, lane and
 * register, and the extents that it covers, as in "(KM)8k M=16 K=16"; or a preset, such as
 * "ldmatrix:x4.a". It is repeated over the *tile*, and each repetition is a *place*.
 *
 * The counts come from a model of NVIDIA's shared memory, with 32 banks of 4 bytes. The lanes of a
 * warp are served in *phases*: 32, 16 or 8 in a row, for vectors of up to 4, of 8 and of 16 bytes.
 */
#ifndef AXISMAP_ACCESS_H
#define AXISMAP_ACCESS_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

AXM_BEGIN_DECLARATIONS

/* Start from zeros, which are the defaults, and set `size`. An access keeps no pointer of it. */
typedef struct axm_access_spec {
    size_t size;
    const char *const *patterns;
    size_t pattern_count;
    const char *tile;           /* a layout, or a preset */
    const axm_extents *extents; /* of all the tile's axes; multiples of the patterns' */
    axm_dtype dtype;

    /*
     * Gives the tile the swizzle or pitch, in place of its own, with the fewest wavefronts over all
     * the patterns, then the fewest instructions, then the fewest bytes. Only tiles on which
     * each ldmatrix can run count, and it is an error if there is none.
     */
    bool solve;

    const char *axes; /* the order of a place's indices; by default the tile's own */
    const char *name; /* these two are for code, as in axm_emit_spec */
    int index_bits;
} axm_access_spec;

/* What one pattern does to the tile. Constant, and valid as long as its access. */
typedef struct axm_pattern_access {
    const char *pattern;
    int64_t vector;       /* elements that a lane moves at once: a power of two, within 16 bytes */
    int64_t ways;         /* the most different words that one bank serves in a phase */
    int64_t wavefronts;   /* that, summed over all phases; both are AXM_UNKNOWN for AMD */
    int64_t instructions; /* each moves one vector for each lane of a warp */

    /* Offsets in elements, row-major: by the place along each axis, by lane and by register. */
    int rank;
    const int64_t *shape;
    const int32_t *offsets;

    /* NULL, unless ldmatrix gets under 16 bytes. It then says so, and there is no code. */
    const char *note;
} axm_pattern_access;

/* Patterns composed with a tile. An access never changes, so threads may share it. */
typedef struct axm_access axm_access;

/*
 * AXM_WRONG_TYPE if a preset's instruction lacks the type. AXM_LIMIT past 2^22 elements in the
 * tile, or in the registers of all a pattern's places. On failure `*access` is NULL.
 */
AXM_API axm_status axm_access_create(axm_access **access, const axm_access_spec *spec,
                                     axm_error *error);

/* NULL is allowed. */
AXM_API void axm_access_destroy(axm_access *access);

/* The tile's notation, after any solving, and its size with padding. */
AXM_API const char *axm_access_tile(const axm_access *access);
AXM_API int64_t axm_access_bytes(const axm_access *access);

/* The patterns in order, and then NULL. */
AXM_API const axm_pattern_access *axm_access_at(const axm_access *access, size_t index);

/*
 * Writes x_offset(lane, reg, places...) in "c" or "triton"; for several patterns x0_offset,
 * x1_offset and so on. Like snprintf, it writes at most `size` bytes, and gives the whole length.
 */
AXM_API axm_status axm_access_print(const axm_access *access, const char *language, char *text,
                                    size_t size, size_t *length, axm_error *error);

/*
 * Writes an SVG in the same way: the tile for each pattern, with each element's lane and register.
 * `colour` is "lane" or "bank", or NULL for both. Past `max_cells` elements in all, it shows the
 * tile's first rows and columns.
 */
AXM_API axm_status axm_access_draw(const axm_access *access, const char *colour, int64_t max_cells,
                                   char *text, size_t size, size_t *length, axm_error *error);

AXM_END_DECLARATIONS

#endif
