/*
 * A layout is a permutation that may also block, merge and reverse axes. Its notation lists the
 * dimensions of a row-major tensor, outermost first:
 *
 *     NHWC              a letter, in either case, is an axis
 *     NCHW16c           a number and a lower-case letter make a block; a partial one is padded
 *     O(CHW)            factors in parentheses share one dimension
 *     1HW(CM)           1 is a dimension of size one
 *     NHW-C             a minus sign makes an axis run backwards
 *     H(WC%64)          "%" is a pitch: it pads a dimension to a multiple of so many elements
 *     K(N 2n@1 4n@2)    "@" gives a block's step along its axis, so blocks can stand in any order
 *     HW^3,3,3          "^" swizzles the offset, as CuTe's Swizzle<3,3,3> does
 *
 * Nothing here allocates.
 */
#ifndef AXISMAP_LAYOUT_H
#define AXISMAP_LAYOUT_H

#include <axismap/domain.h>
#include <axismap/indexer.h>
#include <axismap/shape.h>

AXM_BEGIN_DECLARATIONS

/* Room for any printed layout and its NUL. */
#define AXM_LAYOUT_TEXT_SIZE 1280

/* One token of the notation. */
typedef struct axm_factor {
    char axis;     /* 'A' to 'Z', or '1' for a dimension of size one */
    bool reversed; /* on the axis's letter, never on its blocks */
    int dimension; /* the tensor dimension that this factor is, or is a part of */
    int64_t block; /* the size of a block, or 0 for the axis's letter */
    int64_t step;  /* a block's "@s", or 0 if the axis's blocks stand in the usual order */
} axm_factor;

/*
 * A plain value. Read its fields freely, but let the calls below write them. Parsing drops a token
 * that changes nothing, such as "%1", so equal layouts have equal fields.
 */
typedef struct axm_layout {
    int rank;
    int factor_count;
    axm_swizzle swizzle;                 /* all zero if there is none */
    int64_t pitches[AXM_MAX_RANK];       /* each dimension's "%n", or 0 */
    axm_factor factors[AXM_MAX_FACTORS]; /* outermost first */
} axm_layout;

/*
 * True extents by axis letter: before blocking, and without padding. A plain value, which knows no
 * axis when zero-initialised. Use the calls below, not the fields.
 */
typedef struct axm_extents {
    uint32_t known_bits;
    int64_t values[AXM_MAX_AXES];
} axm_extents;

/* Sets the extent of an axis, named in either case. AXM_UNKNOWN forgets it. */
AXM_API axm_status axm_extents_set(axm_extents *extents, char axis, int64_t extent,
                                   axm_error *error);

/* The extent of an axis, or AXM_UNKNOWN. */
AXM_API int64_t axm_extents_get(const axm_extents *extents, char axis);

/* Reads a list such as "C=20 M=2", parted by spaces or commas. An axis may appear once. */
AXM_API axm_status axm_extents_parse(axm_extents *extents, const char *text, axm_error *error);

/* Reads the notation; an error points at its character. For presets too, see preset.h. */
AXM_API axm_status axm_layout_parse(axm_layout *layout, const char *text, axm_error *error);

/* Writes the notation with upper-case axes, and returns `text`. */
AXM_API const char *axm_layout_print(const axm_layout *layout, char text[AXM_LAYOUT_TEXT_SIZE]);

AXM_API bool axm_layout_equal(const axm_layout *a, const axm_layout *b);

/* Writes the letters of the axes in the order that they stand, and a NUL. Returns their count. */
AXM_API int axm_layout_axes(const axm_layout *layout, char letters[AXM_MAX_AXES + 1]);

/* Whether each dimension is one whole axis, running forwards: whether this is a permutation. */
AXM_API bool axm_layout_is_plain(const axm_layout *layout);

AXM_API axm_status axm_layout_from_permutation(axm_layout *layout, const axm_domain *domain,
                                               const axm_permutation *permutation,
                                               axm_error *error);

/* Fails unless the layout is plain and has exactly the domain's axes. */
AXM_API axm_status axm_layout_to_permutation(const axm_layout *layout, const axm_domain *domain,
                                             axm_permutation *permutation, axm_error *error);

/*
 * The NumPy transpose that takes one layout to another with the same dimensions in any order: NCHW
 * to NHWC, NCHW8c to NHWC8c, or N1HW to NHW1. Dimensions of size one keep their order.
 */
AXM_API axm_status axm_layout_transpose(const axm_layout *from, const axm_layout *to,
                                        axm_permutation *transpose, axm_error *error);

/*
 * Finds every axis's extent from the shape of a stored tensor. `given`, which may be NULL, settles
 * what the shape leaves open: how a merged dimension splits, and how much of a last block is
 * padding (none, unless given). It must agree with the shape, name only the layout's axes, and name
 * every axis in a dimension with a pitch.
 */
AXM_API axm_status axm_layout_extents(const axm_layout *layout, const axm_shape *shape,
                                      const axm_extents *given, axm_extents *extents,
                                      axm_error *error);

/* The reverse: the stored shape, padding included. Extents of other axes are ignored. */
AXM_API axm_status axm_layout_shape(const axm_layout *layout, const axm_extents *extents,
                                    axm_shape *shape, axm_error *error);

/*
 * The two calls above refuse an unknown extent. These, for shape inference, pass it through: what
 * depends on it is AXM_UNKNOWN too. In NCHW8c, C=20 alone gives the shape [-1,3,-1,-1,8].
 */
AXM_API axm_status axm_layout_partial_extents(const axm_layout *layout, const axm_shape *shape,
                                              const axm_extents *given, axm_extents *extents,
                                              axm_error *error);
AXM_API axm_status axm_layout_partial_shape(const axm_layout *layout, const axm_extents *extents,
                                            axm_shape *shape, axm_error *error);

/*
 * Binds a layout to extents, for use inside a kernel. `axes` gives the order in which the kernel
 * lists coordinates, whatever the layout: with "NCHW", they are {n, c, h, w}.
 */
AXM_API axm_status axm_layout_indexer(const axm_layout *layout, const axm_extents *extents,
                                      const char *axes, axm_indexer *indexer, axm_error *error);

AXM_END_DECLARATIONS

#endif
