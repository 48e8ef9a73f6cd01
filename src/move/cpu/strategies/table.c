#include "move/cpu/strategy.h"

/* A tiny tensor takes the first that applies. */
const axm_strategy *const axm_strategies[] = {
    &axm_general_strategy,       /* what is not affine */
    &axm_copy_strategy,          /* rows that are contiguous on both sides */
    &axm_repeat_strategy,        /* rows of one value: padding, or a broadcast */
    &axm_lines_strategy,         /* whole cache lines, of tensors past the L2 cache */
    &axm_transpose_strategy,     /* squares, in registers */
    &axm_rotate_strategy,        /* a short side, split into planes or merged from them */
    &axm_shuffle_strategy,       /* a few channels, or small blocks, as a pattern of bytes */
    &axm_strided_strategy,       /* one long loop, with any strides */
    &axm_convert_first_strategy, /* conversions that narrow or pad */
    &axm_planes_strategy,        /* what is not affine, but for one axis */
    &axm_cells_strategy,         /* 4-bit or swizzled elements, in vectors */
    &axm_staged_strategy,        /* any nest with those */
    &axm_gather_strategy,        /* any nest, an element at a time */
    NULL,
};
