/*
 * A layout with everything that the notation can say. All of the library's own code uses this type.
 * The public axm_layout has no room for pitches, steps or a swizzle, so its calls only wrap these
 * (public_layout.c), and notation.h passes a layout as its text.
 *
 * "K(N 2n@1 4n@2%32)^1,0,3" has rank 2, a pitch of 32 on dimension 1, that swizzle, and the factors
 *
 *     axis  dimension  block  step
 *      K        0
 *      N        1
 *      N        1        2      1
 *      N        1        4      2
 *
 * Bound to extents, a layout gives a shape (layout_shape.c) and digits (digits.h).
 */
#ifndef AXM_LAYOUT_LAYOUT_H
#define AXM_LAYOUT_LAYOUT_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

#include "support/error.h"

#define AXM_UNIT_AXIS '1'
#define AXM_FULL_LAYOUT_TEXT_SIZE 1280

typedef struct axm_full_factor {
    char axis;     /* 'A' to 'Z', or AXM_UNIT_AXIS */
    bool reversed; /* on the axis's letter, never on its blocks */
    int dimension;
    int64_t block; /* or 0 for the axis's letter */
    int64_t step;  /* "@s", or 0 if the axis's blocks stand in the usual order: see below */
} axm_full_factor;

/* Parsing drops a token that changes nothing, such as "%1", so equal layouts have equal fields. */
typedef struct axm_full_layout {
    int rank;
    int factor_count;
    axm_swizzle swizzle;                      /* all zero if there is none */
    int64_t pitches[AXM_MAX_RANK];            /* each dimension's "%n", or 0 */
    axm_full_factor factors[AXM_MAX_FACTORS]; /* outermost first */
} axm_full_layout;

/* Each does what the public call without "full_" does. */
axm_status axm_full_layout_parse(axm_full_layout *layout, const char *text, axm_error *error);
axm_status axm_full_layout_resolve(axm_full_layout *layout, const char *text, axm_dtype dtype,
                                   axm_error *error); /* in domains/ */
const char *axm_full_layout_print(const axm_full_layout *layout,
                                  char text[AXM_FULL_LAYOUT_TEXT_SIZE]);
bool axm_full_layout_equal(const axm_full_layout *a, const axm_full_layout *b);
int axm_full_layout_axes(const axm_full_layout *layout, char letters[AXM_MAX_AXES + 1]);
bool axm_full_layout_is_plain(const axm_full_layout *layout);
axm_status axm_full_layout_transpose(const axm_full_layout *from, const axm_full_layout *to,
                                     axm_permutation *transpose, axm_error *error);
axm_status axm_full_layout_extents(const axm_full_layout *layout, const axm_shape *shape,
                                   const axm_extents *given, axm_extents *extents,
                                   axm_error *error);
axm_status axm_full_layout_shape(const axm_full_layout *layout, const axm_extents *extents,
                                 axm_shape *shape, axm_error *error);
axm_status axm_full_layout_partial_extents(const axm_full_layout *layout, const axm_shape *shape,
                                           const axm_extents *given, axm_extents *extents,
                                           axm_error *error);
axm_status axm_full_layout_partial_shape(const axm_full_layout *layout, const axm_extents *extents,
                                         axm_shape *shape, axm_error *error);

/* As axm_notation_indexer(). */
axm_status axm_full_layout_indexer(const axm_full_layout *layout, const axm_extents *extents,
                                   const char *axes, axm_indexer *indexer, axm_swizzle *swizzle,
                                   axm_error *error);

void axm_layout_from_public(axm_full_layout *full, const axm_layout *layout);

/* Fails, leaving `layout` empty, if there is a pitch, a step or a swizzle. */
axm_status axm_layout_to_public(const axm_full_layout *full, axm_layout *layout, axm_error *error);

/* A printed layout, by value, so that it can be made inside a call's arguments. */
typedef struct axm_layout_text {
    char text[AXM_FULL_LAYOUT_TEXT_SIZE];
} axm_layout_text;

axm_layout_text axm_layout_spelling(const axm_full_layout *layout);

/* The same for a message, on less stack. A longer layout than this is cut, and ends in "...". */
#define AXM_QUOTED_LAYOUT_LENGTH 200

typedef struct axm_quoted_layout {
    char text[AXM_QUOTED_LAYOUT_LENGTH + sizeof "..."];
} axm_quoted_layout;

axm_quoted_layout axm_layout_quote(const axm_full_layout *layout);

/* The first of `tokens`, which are some of "%@^", that the layout has; or '\0'. */
char axm_layout_find_token(const axm_full_layout *layout, const char *tokens);

/*
 * Fails with AXM_UNSUPPORTED, pointing at the token, if the layout has one of `tokens`. With `who`
 * as "CUDA", the message ends in "CUDA cannot take a swizzle".
 */
axm_status axm_layout_refuse_tokens(const axm_full_layout *layout, const char *tokens,
                                    const char *who, axm_error *error);

/* Before the error's message, says where the layout's first `token` stands. Returns `status`. */
axm_status axm_layout_point_at(const axm_full_layout *layout, char token, axm_status status,
                               axm_error *error);

/* Bit 0 is set if the layout has the axis A, and so on. */
uint32_t axm_layout_axis_bits(const axm_full_layout *layout);

/* Fails, naming an axis that only one of them has, unless both layouts have the same axes. */
axm_status axm_layout_check_same_axes(const axm_full_layout *a, const axm_full_layout *b,
                                      axm_error *error);

/* Fails unless `axes` names each of the layout's axes once, in any order and letter case. */
axm_status axm_layout_check_order(const axm_full_layout *layout, const char *axes,
                                  axm_error *error);

/* The product of an axis's blocks; 1 if it has none. Parsing has checked that it fits. */
int64_t axm_layout_block_product(const axm_full_layout *layout, char axis);

/*
 * How far along its axis one step of a factor goes. A letter's is the product of the axis's blocks.
 * A block's is its "@s", or else the product of the axis's blocks to its right.
 */
int64_t axm_factor_step(const axm_full_layout *layout, const axm_full_factor *factor);

/* Whether this is the letter of an axis whose extent is unknown. */
bool axm_factor_is_open(const axm_full_factor *factor, const axm_extents *extents);

/* How many values a factor takes. Its axis must be in `extents`. */
int64_t axm_factor_extent(const axm_full_layout *layout, const axm_full_factor *factor,
                          const axm_extents *extents);

#endif
