#include "move/nest.h"

#include "support/arithmetic.h"

void axm_loop_reverse(axm_loop *loop, int64_t origins[AXM_OPERAND_COUNT]) {
    for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
        origins[operand] += (loop->extent - 1) * loop->strides[operand];
        loop->strides[operand] = -loop->strides[operand];
    }
}

int64_t axm_loops_size(const axm_loop *loops, int count) {
    int64_t size = 1;
    for (int i = 0; i < count; i++) {
        size *= loops[i].extent;
    }
    return size;
}

static void sort_by_target(axm_nest *nest) {
    int kept = 0;
    for (int i = 0; i < nest->loop_count; i++) {
        axm_loop loop = nest->loops[i];
        if (loop.extent == 1 && !(i == 0 && nest->row_padding > 0)) {
            continue;
        }
        if (loop.strides[AXM_TARGET] < 0) {
            axm_loop_reverse(&loop, nest->origins);
        }
        int place = kept++;
        for (; place > 0 && nest->loops[place - 1].strides[AXM_TARGET] > loop.strides[AXM_TARGET];
             place--) {
            nest->loops[place] = nest->loops[place - 1];
        }
        nest->loops[place] = loop;
    }
    nest->loop_count = kept;
}

static bool continues(const axm_loop *inner, const axm_loop *outer) {
    for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
        int64_t reach = 0;
        if (!axm_checked_multiply(inner->extent, inner->strides[operand], &reach) ||
            reach != outer->strides[operand]) {
            return false;
        }
    }
    return true;
}

void axm_nest_simplify(axm_nest *nest) {
    sort_by_target(nest);
    if (nest->loop_count == 0) {
        nest->loops[0] = (axm_loop){1, {0}};
    }
    int last = 0;
    for (int i = 1; i < nest->loop_count; i++) {
        /* A padded row never fuses: the next loop's stride clears the padding too. */
        if (continues(&nest->loops[last], &nest->loops[i])) {
            nest->loops[last].extent *= nest->loops[i].extent;
        } else {
            nest->loops[++last] = nest->loops[i];
        }
    }
    nest->loop_count = last + 1;
}

void axm_nest_split_padding(axm_nest *nest, axm_nest *padding) {
    const axm_loop *row = &nest->loops[0];
    padding->fills = true;
    padding->loop_count = nest->loop_count;
    padding->row_padding = 0;
    padding->origins[AXM_SOURCE] = 0;
    padding->origins[AXM_TARGET] =
        nest->origins[AXM_TARGET] + row->extent * row->strides[AXM_TARGET];
    padding->origins[AXM_PARAMETERS] = 0;
    for (int i = 0; i < nest->loop_count; i++) {
        padding->loops[i] =
            (axm_loop){nest->loops[i].extent, {[AXM_TARGET] = nest->loops[i].strides[AXM_TARGET]}};
    }
    padding->loops[0].extent = nest->row_padding;
    nest->row_padding = 0;
    axm_nest_simplify(nest);
    axm_nest_simplify(padding);
}

bool axm_nest_keeps_pairs(const axm_nest *nest) {
    const axm_loop *row = &nest->loops[0];
    int64_t odd =
        row->extent | nest->row_padding | nest->origins[AXM_SOURCE] | nest->origins[AXM_TARGET];
    for (int i = 1; i < nest->loop_count; i++) {
        odd |= nest->loops[i].strides[AXM_SOURCE] | nest->loops[i].strides[AXM_TARGET];
    }
    return odd % 2 == 0 && row->strides[AXM_TARGET] == 1 &&
           (nest->fills || row->strides[AXM_SOURCE] == 1);
}

void axm_nest_pair_halves(axm_nest *nest) {
    nest->loops[0].extent /= 2;
    nest->row_padding /= 2;
    for (axm_operand side = AXM_SOURCE; side <= AXM_TARGET; side++) {
        nest->origins[side] /= 2;
        for (int i = 1; i < nest->loop_count; i++) {
            nest->loops[i].strides[side] /= 2;
        }
    }
    axm_nest_simplify(nest);
}

void axm_list_offsets(ptrdiff_t *offsets, ptrdiff_t count, const axm_loop *loops, int loop_count,
                      axm_operand operand) {
    offsets[0] = 0;
    ptrdiff_t listed = 1;
    for (int i = 0; i < loop_count && listed < count; i++) {
        const ptrdiff_t end = i + 1 < loop_count ? axm_min(listed * loops[i].extent, count) : count;
        const ptrdiff_t stride = loops[i].strides[operand];
        if (listed == 1) {
            for (ptrdiff_t at = 1; at < end; at++) {
                offsets[at] = at * stride;
            }
        } else {
            for (ptrdiff_t at = listed; at < end; at++) {
                offsets[at] = offsets[at - listed] + stride;
            }
        }
        listed = end;
    }
}
