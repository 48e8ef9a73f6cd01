/*
 * Any nest with 4-bit elements on a side. It takes a chunk of elements at a time, in the target's
 * order, through three steps: give each element whole bytes, convert, and store.
 *
 * Two elements that share a byte of the target are neighbours in that order, so threads stay apart
 * if no range starts at a high half.
 */
#include "move/cpu/strategy.h"

enum { CHUNK = AXM_STACK_SCRATCH / 64, WIDEST = 8, WORTH_A_CALL = 32 };

typedef struct workspace {
    uint8_t loaded[CHUNK * WIDEST];
    uint8_t converted[CHUNK * WIDEST];
    float spread[AXM_PARAMETER_COUNT * CHUNK];
    ptrdiff_t offsets[AXM_OPERAND_COUNT][CHUNK]; /* from the start of a chunk */
} workspace;

_Static_assert(sizeof(workspace) <= AXM_STACK_SCRATCH, "a run must need no lent scratch");

/* One operand's part of a chunk: element i is at origin + offsets[i]. */
typedef struct places {
    int64_t origin;
    const ptrdiff_t *offsets;
    ptrdiff_t step; /* between all neighbours, or -1 if they are uneven */
} places;

static ptrdiff_t common_step(const ptrdiff_t *offsets, ptrdiff_t count) {
    const ptrdiff_t step = count > 1 ? offsets[1] : 0;
    for (ptrdiff_t i = 2; i < count; i++) {
        if (offsets[i] - offsets[i - 1] != step) {
            return -1;
        }
    }
    return step;
}

static void unpack(uint8_t *restrict out, const uint8_t *restrict source, places at,
                   ptrdiff_t count) {
    ptrdiff_t done = 0;
    if (at.step == 1 && (at.origin + at.offsets[0]) % 2 == 0) {
        const uint8_t *bytes = source + (at.origin + at.offsets[0]) / 2;
        for (ptrdiff_t i = 0; i < count / 2; i++) {
            out[2 * i] = bytes[i] & 0x0F;
            out[2 * i + 1] = bytes[i] >> 4;
        }
        done = count / 2 * 2;
    }
    for (; done < count; done++) {
        out[done] = axm_load_half(source, at.origin + at.offsets[done]);
    }
}

static void pack(uint8_t *restrict target, const uint8_t *restrict in, places at, ptrdiff_t count) {
    ptrdiff_t done = 0;
    if (at.step == 1) {
        const int64_t first = at.origin + at.offsets[0];
        const ptrdiff_t lone = (ptrdiff_t)(first % 2);
        if (lone != 0) {
            axm_store_half(target, first, in[0]);
        }
        uint8_t *bytes = target + (first + 1) / 2;
        for (ptrdiff_t i = 0; i < (count - lone) / 2; i++) {
            bytes[i] = (uint8_t)((in[lone + 2 * i] & 0x0F) | in[lone + 2 * i + 1] << 4);
        }
        done = count - (count - lone) % 2;
    }
    for (; done < count; done++) {
        axm_store_half(target, at.origin + at.offsets[done], in[done]);
    }
}

/* Returns where the elements lie end to end, with int4 and uint4 as i8 and u8. */
static const uint8_t *load(workspace *w, const axm_cpu_job *job, places at, ptrdiff_t count) {
    const axm_dtype dtype = job->cpu->plan.problem.source.dtype;
    const ptrdiff_t size = (ptrdiff_t)axm_dtype_size(dtype);
    if (size == 0) {
        unpack(w->loaded, job->source, at, count);
        for (ptrdiff_t i = 0; dtype == AXM_INT4 && i < count; i++) {
            w->loaded[i] = (uint8_t)((w->loaded[i] ^ 8) - 8);
        }
        return w->loaded;
    }
    if (at.step == size) {
        return job->source + at.origin + at.offsets[0];
    }
    static const ptrdiff_t at_start = 0;
    job->cpu->kernels.gather(size, false)
        .move(&(axm_tile){.source = job->source + at.origin,
                          .target = w->loaded,
                          .element_size = size,
                          .batches = 1,
                          .rows = 1,
                          .columns = count,
                          .source_batches = &at_start,
                          .source_columns = at.offsets,
                          .target_rows = &at_start,
                          .target_column_step = size});
    return w->loaded;
}

static void store(const axm_cpu_job *job, const uint8_t *elements, places at, ptrdiff_t count) {
    const ptrdiff_t size = (ptrdiff_t)axm_dtype_size(job->cpu->plan.problem.target.dtype);
    if (size == 0) {
        pack(job->target, elements, at, count);
    } else if (at.step == size) {
        memcpy(job->target + at.origin + at.offsets[0], elements, (size_t)(count * size));
    } else {
        job->cpu->kernels.copy(&(axm_rows){.source = elements,
                                           .source_pitch = size,
                                           .target = job->target + at.origin,
                                           .target_rows = at.offsets,
                                           .count = count,
                                           .size = size});
    }
}

/* The parameters as a converter takes them: one set, or lists that lie `*pitch` apart. */
static const float *find_parameters(workspace *w, const axm_cpu_plan *cpu, places at,
                                    ptrdiff_t count, ptrdiff_t *pitch) {
    const axm_plan *plan = &cpu->plan;
    if (at.step == 0) {
        *pitch = 0;
        return plan->parameters + at.origin * AXM_PARAMETER_COUNT;
    }
    if (at.step == 1 && axm_lists_parameters(&plan->problem)) {
        *pitch = (ptrdiff_t)plan->problem.parameter_count;
        return cpu->parameter_lists + at.origin + at.offsets[0];
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        const float *set = plan->parameters + (at.origin + at.offsets[i]) * AXM_PARAMETER_COUNT;
        for (ptrdiff_t p = 0; p < AXM_PARAMETER_COUNT; p++) {
            w->spread[p * CHUNK + i] = set[p];
        }
    }
    *pitch = CHUNK;
    return w->spread;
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

static void run_chunk(workspace *w, const axm_cpu_job *job, const places *at, ptrdiff_t count) {
    const axm_cpu_plan *cpu = job->cpu;
    const uint8_t *elements = w->loaded;
    if (job->schedule->fills) {
        axm_repeat(&cpu->kernels, w->loaded, cpu->plan.problem.pad, 1, count);
    } else {
        elements = load(w, job, at[AXM_SOURCE], count);
    }
    if (job->schedule->converts) {
        ptrdiff_t pitch = 0;
        const float *parameters = find_parameters(w, cpu, at[AXM_PARAMETERS], count, &pitch);
        cpu->converter.convert(&cpu->conversion, parameters, pitch, elements, w->converted, count);
        saturate(w->converted, cpu->plan.problem.target.dtype, count);
        elements = w->converted;
    }
    store(job, elements, at[AXM_TARGET], count);
}

/* Adds up the offsets at one step of the loops from `first` on. */
static void locate(int64_t *offsets, const axm_tiling *t, int first, int64_t step) {
    memcpy(offsets, t->origins, sizeof t->origins);
    for (int i = first; step > 0; step /= t->loops[i++].extent) {
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            offsets[operand] += step % t->loops[i].extent * t->loops[i].strides[operand];
        }
    }
}

/* A high half goes with the element before it. */
static int64_t boundary_at(const axm_cpu_job *job, int64_t element) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    if (element == 0 || element == t->tile_count) {
        return element;
    }
    int64_t offsets[AXM_OPERAND_COUNT];
    locate(offsets, t, 0, element);
    return element + (offsets[AXM_TARGET] % 2 != 0 ? 1 : 0);
}

/* A chunk is the loops of `columns` whole, and up to rows.per_tile steps of the next. */
static void run(const axm_cpu_job *job, int64_t first, int64_t end) {
    const axm_tiling *t = &job->schedule->winner.tiling;
    workspace *w = (workspace *)(void *)job->scratch;
    const int64_t inner = t->columns.total;
    const ptrdiff_t most = (ptrdiff_t)(inner * t->rows.per_tile);
    places at[AXM_OPERAND_COUNT];
    for (axm_operand operand = AXM_SOURCE; operand < AXM_OPERAND_COUNT; operand++) {
        axm_list_offsets(w->offsets[operand], most, t->loops, t->columns.count + 1, operand);
        at[operand].step = common_step(w->offsets[operand], most);
    }
    end = boundary_at(job, end);
    for (int64_t next = boundary_at(job, first), count = 0; next < end; next += count) {
        const int64_t rows =
            axm_min(t->rows.per_tile, t->rows.total - next / inner % t->rows.total);
        int64_t origins[AXM_OPERAND_COUNT];
        locate(origins, t, t->columns.count, next / inner);
        for (int operand = 0; operand < AXM_OPERAND_COUNT; operand++) {
            at[operand].origin = origins[operand];
            at[operand].offsets = w->offsets[operand] + next % inner;
        }
        count = axm_min(rows * inner - next % inner, end - next);
        run_chunk(w, job, at, (ptrdiff_t)count);
    }
}

/* A chunk that is long enough takes in no loop that would change its parameters. */
static bool may_grow(int64_t inner, const axm_loop *next) {
    return inner < WORTH_A_CALL || next->strides[AXM_PARAMETERS] == 0;
}

static void propose(axm_scheduler *scheduler) {
    enum { INSTRUCTIONS_PER_ELEMENT = 12 };
    const axm_nest *nest = scheduler->nest;
    if (nest == NULL || !scheduler->has_halves || nest->row_padding > 0) {
        return;
    }
    axm_proposal c = {
        .choice = {.strategy = &axm_halves_strategy, .scratch_bytes = sizeof(workspace)}};
    axm_tiling *t = &c.tiling;
    memcpy(t->origins, nest->origins, sizeof t->origins);
    memcpy(t->loops, nest->loops, (size_t)nest->loop_count * sizeof(axm_loop));
    t->tile_count = axm_loops_size(nest->loops, nest->loop_count);
    t->columns.total = 1;
    const axm_loop *next = t->loops;
    for (; t->columns.count + 1 < nest->loop_count && next->extent <= CHUNK / t->columns.total &&
           may_grow(t->columns.total, next);
         next++, t->columns.count++) {
        t->columns.total *= next->extent;
    }
    t->rows.total = next->extent;
    t->rows.per_tile =
        may_grow(t->columns.total, next) ? axm_min(CHUNK / t->columns.total, next->extent) : 1;
    c.choice.instructions = (double)t->tile_count * INSTRUCTIONS_PER_ELEMENT;
    axm_offer(scheduler, &c);
}

const axm_strategy axm_halves_strategy = {
    .name = "halves", .takes_halves = true, .propose = propose, .run = run};
