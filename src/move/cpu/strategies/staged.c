/*
 * Any nest with an encoded side: one that has 4-bit elements, or a swizzle. Such a side passes
 * through scratch a block at a time, where each element has whole bytes and lies in plain order.
 * What is left between the two sides is an ordinary nest, for any strategy to move and convert.
 */
#include "move/cpu/strategies/blocks.h"

enum { INSTRUCTIONS_PER_BYTE = 2, PIECES_AT_ONCE = 64 };

/* Both take the offset of a half. */

static void unpack(uint8_t *restrict out, const uint8_t *restrict source, int64_t at,
                   ptrdiff_t count) {
    if (at % 2 != 0) {
        *out++ = axm_load_half(source, at++);
        count--;
    }
    for (ptrdiff_t i = 0; i < count / 2; i++) {
        out[2 * i] = source[at / 2 + i] & 0x0F;
        out[2 * i + 1] = source[at / 2 + i] >> 4;
    }
    if (count % 2 != 0) {
        out[count - 1] = axm_load_half(source, at + count - 1);
    }
}

static void pack(uint8_t *restrict target, const uint8_t *restrict in, int64_t at,
                 ptrdiff_t count) {
    if (at % 2 != 0) {
        axm_store_half(target, at++, *in++);
        count--;
    }
    for (ptrdiff_t i = 0; i < count / 2; i++) {
        target[at / 2 + i] = (uint8_t)((in[2 * i] & 0x0F) | in[2 * i + 1] << 4);
    }
    if (count % 2 != 0) {
        axm_store_half(target, at + count - 1, in[count - 1]);
    }
}

/* To saturate into i8 or u8, and then again into 4 bits, is to saturate into 4 bits. */
static void saturate(uint8_t *values, axm_dtype dtype, ptrdiff_t count) {
    for (ptrdiff_t i = 0; dtype == AXM_UINT4 && i < count; i++) {
        values[i] = values[i] < 15 ? values[i] : 15;
    }
    for (ptrdiff_t i = 0; dtype == AXM_INT4 && i < count; i++) {
        const uint8_t biased = values[i] ^ 0x80;
        const uint8_t floored = biased > 0x78 ? biased : 0x78;
        values[i] = floored < 0x87 ? floored : 0x87;
    }
}

/* Moves pieces of `size` between these offsets on a side and the scratch at `held`. */
static void move_pieces(const axm_cpu_job *job, axm_operand side, uint8_t *held,
                        const ptrdiff_t *offsets, ptrdiff_t count, ptrdiff_t size) {
    const axm_conversion *types = &job->cpu->plan.problem.conversion;
    axm_rows rows = {job->source, offsets, size, held, NULL, size, count, size};
    if (side == AXM_TARGET) {
        rows = (axm_rows){held, NULL, size, job->target, offsets, size, count, size};
    }
    if (!axm_dtype_is_packed(side == AXM_SOURCE ? types->from : types->to)) {
        job->cpu->kernels.copy(&rows);
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        if (side == AXM_SOURCE) {
            unpack(held + i * size, job->source, offsets[i], size);
        } else {
            pack(job->target, held + i * size, offsets[i], size);
        }
    }
}

/* Decodes a block of the source into `held`, or encodes one of the target from there. */
static AXM_NEVER_INLINE void move_side(const axm_cpu_job *job, axm_operand side, uint8_t *held,
                                       int64_t origin) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    const axm_swizzle swizzle = axm_byte_swizzle(&job->cpu->plan, side);
    const ptrdiff_t size = side == AXM_SOURCE ? t->source_size : t->target_size;
    axm_nest nest; /* from that side to the scratch */
    axm_block_nest(&nest, t);
    for (int i = 0; i < nest.loop_count; i++) {
        nest.loops[i] = (axm_loop){t->loops[i].extent, {t->loops[i].strides[side]}};
    }
    axm_block_in_scratch(&nest, t, AXM_TARGET, side, size);
    axm_nest_simplify(&nest);
    origin += nest.origins[AXM_SOURCE];

    /* A piece is a row, or under a swizzle the longest power of two that always stays whole. */
    const axm_loop *row = &nest.loops[0];
    const bool is_contiguous = row->strides[AXM_SOURCE] == size;
    int64_t piece = is_contiguous ? row->extent * size : size;
    if (swizzle.bits > 0) {
        piece |= origin | INT64_C(1) << swizzle.base;
        for (int i = 1; i < nest.loop_count; i++) {
            piece |= nest.loops[i].strides[AXM_SOURCE];
        }
        piece &= -piece;
    }
    const int64_t step = is_contiguous ? piece : row->strides[AXM_SOURCE];
    const int64_t row_pieces = row->extent * size / piece;
    ptrdiff_t offsets[PIECES_AT_ONCE];
    ptrdiff_t count = 0;
    axm_position at;
    axm_seek(&at, (int64_t[AXM_OPERAND_COUNT]){origin}, row + 1, nest.loop_count - 1, 0);
    do {
        for (int64_t i = 0; i < row_pieces; i++) {
            if (count == PIECES_AT_ONCE) {
                move_pieces(job, side, held, offsets, count, (ptrdiff_t)piece);
                held += count * piece;
                count = 0;
            }
            offsets[count++] =
                (ptrdiff_t)axm_private_swizzle(swizzle, at.origins[AXM_SOURCE] + i * step);
        }
    } while (axm_advance(&at, row + 1, nest.loop_count - 1));
    move_pieces(job, side, held, offsets, count, (ptrdiff_t)piece);
}

/* The tiling's element sizes are those in scratch, and 0 for a side that is not encoded. */
static void run_block(const axm_cpu_job *job, const int64_t *origins) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    const axm_conversion *types = &job->cpu->plan.problem.conversion;
    const ptrdiff_t count = (ptrdiff_t)t->element.total;
    uint8_t *decoded = job->scratch;
    uint8_t *made = decoded + axm_block_bytes(t, t->source_element_size);
    axm_cpu_job step = *job;
    step.schedule = job->schedule->steps;
    step.target = t->target_element_size > 0 ? made : job->target + origins[AXM_TARGET];
    step.first_set = origins[AXM_PARAMETERS];
    step.scratch = made + axm_block_bytes(t, t->target_element_size);
    step.source = t->source_element_size > 0 ? decoded : job->source + origins[AXM_SOURCE];
    if (t->source_element_size > 0) {
        step.source_end = made;
        move_side(job, AXM_SOURCE, decoded, origins[AXM_SOURCE]);
        for (ptrdiff_t i = 0, end = types->from == AXM_INT4 ? count : 0; i < end; i++) {
            decoded[i] = (uint8_t)((decoded[i] ^ 8) - 8);
        }
    }
    axm_run_step(&step);
    if (t->target_element_size > 0) {
        saturate(made, types->to, job->schedule->converts ? count : 0);
        move_side(job, AXM_TARGET, made, origins[AXM_TARGET]);
    }
}

/* Where blocks may share a byte, they are all one unit. */
static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    const int64_t all = axm_loops_size(axm_loops_of(t, &t->outer), t->outer.count);
    axm_run_blocks(job, first, t->tile_count == 1 ? all : end, run_block);
}

static bool blocks_share_bytes(const axm_tiling *t) {
    int64_t odd = t->origins[AXM_TARGET];
    for (int i = 0; i < t->outer.first + t->outer.count; i++) {
        const int64_t stride = t->loops[i].strides[AXM_TARGET];
        odd |= i < t->outer.first && stride == 1 ? 0 : stride;
    }
    return odd % 2 != 0;
}

/* The step's schedule comes first in the tables. */
static void prepare(axm_schedule *schedule, const axm_scheduler *whole) {
    axm_schedule *step = schedule->own_tables;
    const axm_proposal *c = &schedule->winner;
    const axm_tiling *t = &c->tiling;
    axm_nest nest;
    axm_block_nest(&nest, t);
    nest.fills = whole->nest->fills;
    if (t->source_element_size > 0) {
        axm_block_in_scratch(&nest, t, AXM_SOURCE, AXM_SOURCE, t->source_size);
    }
    if (t->target_element_size > 0) {
        axm_block_in_scratch(&nest, t, AXM_TARGET, AXM_TARGET, t->target_size);
    }
    axm_scheduler room = *whole;
    room.table_room -= (ptrdiff_t)sizeof *schedule;
    room.scratch_room = c->scratch_bytes - axm_block_bytes(t, t->source_element_size) -
                        axm_block_bytes(t, t->target_element_size);
    /* This cannot fail: gather takes any nest without row padding. */
    axm_schedule_step(step, room, &nest,
                      t->target_element_size > 0 ? AXM_CONVERTING_STEP : AXM_DECODED_STEP,
                      step + 1);
    schedule->steps = step;
    schedule->step_count = 1;
}

static void propose(axm_scheduler *scheduler) {
    const axm_problem *problem = &scheduler->plan->problem;
    const axm_nest *nest = scheduler->nest;
    if (!scheduler->is_encoded || nest == NULL || nest->row_padding > 0) {
        return;
    }
    axm_proposal c = {
        .strategy = &axm_staged_strategy,
        .scratch_bytes = axm_min(scheduler->scratch_room, AXM_MOST_SCRATCH / 2),
        .tiling = {.source_size = scheduler->source_size, .target_size = scheduler->target_size}};
    axm_tiling *t = &c.tiling;
    t->source_element_size =
        axm_is_encoded(problem, AXM_SOURCE) && !nest->fills ? t->source_size : 0;
    t->target_element_size = axm_is_encoded(problem, AXM_TARGET) ? t->target_size : 0;
    const ptrdiff_t held = t->source_element_size + t->target_element_size;
    const int64_t blocks = axm_cut_blocks(t, nest, c.scratch_bytes / 3 / held);
    if (axm_dtype_is_packed(problem->target.dtype) && blocks_share_bytes(t)) {
        t->tile_count = 1;
    }
    c.instructions = (double)blocks * (double)(t->element.total * held * INSTRUCTIONS_PER_BYTE);
    axm_offer(scheduler, &c);
}

const axm_strategy axm_staged_strategy = {
    .name = "staged", .decodes = true, .propose = propose, .prepare = prepare, .run = run};
