/*
 * What the library asks of a layout, beyond the public calls.
 *
 * "K(N 2n@1 4n@2%32)^1,0,3" has rank 2, a pitch of 32 on dimension 1, that swizzle, and the factors
 *
 *     axis  dimension  block  step
 *      K        0
 *      N        1
 *      N        1        2      1
 *      N        1        4      2
 *
 * Bound to extents, a layout gives a shape (layout_shape.c) and a map (map.h).
 */
#ifndef AXM_LAYOUT_LAYOUT_H
#define AXM_LAYOUT_LAYOUT_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

#include "support/error.h"

#define AXM_UNIT_AXIS '1'

/* A printed layout, by value, so that it can be made inside a call's arguments. */
typedef struct axm_layout_text {
    char text[AXM_LAYOUT_TEXT_SIZE];
} axm_layout_text;

axm_layout_text axm_layout_spelling(const axm_layout *layout);

/* The same for a message, on less stack. A longer layout than this is cut, and ends in "...". */
#define AXM_QUOTED_LAYOUT_LENGTH 200

typedef struct axm_quoted_layout {
    char text[AXM_QUOTED_LAYOUT_LENGTH + sizeof "..."];
} axm_quoted_layout;

axm_quoted_layout axm_layout_quote(const axm_layout *layout);

/* The first of `tokens`, which are some of "%@^", that the layout has; or '\0'. */
char axm_layout_find_token(const axm_layout *layout, const char *tokens);

/*
 * Fails with AXM_UNSUPPORTED, pointing at the token, if the layout has one of `tokens`. With `who`
 * as "CUDA", the message ends in "CUDA cannot take a swizzle".
 */
axm_status axm_layout_refuse_tokens(const axm_layout *layout, const char *tokens, const char *who,
                                    axm_error *error);

/* Before the error's message, says where the layout's first `token` stands. Returns `status`. */
axm_status axm_layout_point_at(const axm_layout *layout, char token, axm_status status,
                               axm_error *error);

/* Bit 0 is set if the layout has the axis A, and so on. */
uint32_t axm_layout_axis_bits(const axm_layout *layout);

/* Fails, naming an axis that only one of them has, unless both layouts have the same axes. */
axm_status axm_layout_check_same_axes(const axm_layout *a, const axm_layout *b, axm_error *error);

/* Fails unless `axes` names each of the layout's axes once, in any order and letter case. */
axm_status axm_layout_check_order(const axm_layout *layout, const char *axes, axm_error *error);

/* The product of an axis's blocks; 1 if it has none. Parsing has checked that it fits. */
int64_t axm_layout_block_product(const axm_layout *layout, char axis);

/*
 * How far along its axis one step of a factor goes. A letter's is the product of the axis's blocks.
 * A block's is its "@s", or else the product of the axis's blocks to its right.
 */
int64_t axm_factor_step(const axm_layout *layout, const axm_factor *factor);

/* Whether this is the letter of an axis whose extent is unknown. */
bool axm_factor_is_open(const axm_factor *factor, const axm_extents *extents);

/* How many values a factor takes. Its axis must be in `extents`. */
int64_t axm_factor_extent(const axm_layout *layout, const axm_factor *factor,
                          const axm_extents *extents);

#endif
