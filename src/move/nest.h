/* An affine loop nest: what every plan is reduced to before any kernel is chosen. */
#ifndef AXM_MOVE_NEST_H
#define AXM_MOVE_NEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define AXM_MAX_LOOPS 24

/* What a loop steps through: bytes of the source and of the target, and a conversion's numbers. */
typedef enum axm_operand { AXM_SOURCE, AXM_TARGET, AXM_PARAMETERS, AXM_OPERAND_COUNT } axm_operand;

typedef struct axm_loop {
    int64_t extent;
    int64_t strides[AXM_OPERAND_COUNT];
} axm_loop;

/*
 * For every combination of loop indices, one element goes from the source to the target. For each
 * operand it is at origin + the sum of index * stride, counted from element zero.
 */
typedef struct axm_nest {
    bool fills; /* it writes the pad value, and reads nothing */
    int loop_count;
    int64_t origins[AXM_OPERAND_COUNT];
    /* So many pad values follow each pass of loops[0], which is then contiguous in the target. */
    int64_t row_padding;
    axm_loop loops[AXM_MAX_LOOPS];
} axm_nest;

/*
 * Leaves at least one loop. Target strides end up positive and ascending, loops of extent 1 are
 * dropped, and neighbours that are contiguous for every operand are fused.
 */
void axm_nest_simplify(axm_nest *nest);

/* Moves a nest's row padding into a nest of its own. */
void axm_nest_split_padding(axm_nest *nest, axm_nest *padding);

/* For 4-bit elements: whether each pair in a byte stays a pair, and every byte is whole. */
bool axm_nest_keeps_pairs(const axm_nest *nest);

/* Turns such a nest into one that moves bytes. */
void axm_nest_pair_halves(axm_nest *nest);

/* Makes a loop run the other way over the same elements. */
void axm_loop_reverse(axm_loop *loop, int64_t origins[AXM_OPERAND_COUNT]);

/* The offsets, of one operand, of the first `count` steps of some loops. The last has no bound. */
void axm_list_offsets(ptrdiff_t *offsets, ptrdiff_t count, const axm_loop *loops, int loop_count,
                      axm_operand operand);

/* The product of the extents. */
int64_t axm_loops_size(const axm_loop *loops, int count);

#endif
