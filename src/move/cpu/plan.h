/*
 * Runs a plan's nests on the CPU.
 *
 * Planning. Each *strategy* (strategies/) looks at a nest and *proposes* a tile for it, with the
 * help of the tiler (tiler.c). A few rules (rules.c) give each tile its *route* through the caches
 * of this *machine*, and scratch_map.c works out the scratch that it needs. The scheduler
 * (scheduler.c) keeps the proposal of fewest instructions, which is bound to its kernel and its
 * tables of offsets, as a *schedule* (schedule.c).
 *
 * Running. Each thread gets a range of tiles (run.c), and takes each through four steps: load,
 * rearrange (runner.c), convert and store (writer.c). Only the second is the strategy's own. In a
 * plain move of a small tensor, its kernel goes straight from the source to the target.
 *
 * Take f32 "HW" -> "WH" of [512,256], cast to f16. Its one nest is 256 (4 -> 1024) x 512 (1024 ->
 * 2). Copy finds no run that both sides share. Transpose and gather both propose tiles whose
 * *columns* run along the target's inner loop and whose *rows* run along the source's, so that both
 * sides use whole cache lines: up to 256 rows of 128 columns. Transpose needs far fewer
 * instructions, and wins. Each tile is transposed into scratch, a *strip* of a few rows at a time,
 * and the rows are converted from there into the target. To see the choice, run
 * `axismap explain HW WH --shape 512,256 --dtype f32 --cast f16`.
 *
 * Some strategies have no tiles. They cut a nest into *units* of their own, count their
 * instructions, and run any range of them. docs/architecture.md lists the strategies, and says how
 * to add one.
 */
#ifndef AXM_MOVE_CPU_PLAN_H
#define AXM_MOVE_CPU_PLAN_H

#include "move/cpu/scheduler.h"

/* A small build has no passes (small.c), and the linker drops all that would make or run them. */
#if defined(AXM_SMALL)
enum { AXM_HAS_TILES = false };
#else
enum { AXM_HAS_TILES = true };
#endif

/* One of the plan's nests; or its rows or its row padding, where no kernel writes both. */
typedef struct axm_pass {
    axm_nest nest; /* without loops if the plan has no nests */
    const axm_schedule *on_stack;
    const axm_schedule *with_scratch; /* NULL unless more scratch would make it faster */
} axm_pass;

enum { AXM_PAD_BYTES = 128, AXM_MOST_FOLDED_SETS = AXM_HAS_TILES ? 16 : 1 };

/* Every axm_plan is the start of one of these. All that it points to follows it. */
typedef struct axm_cpu_plan {
    axm_plan plan;
    axm_kernels kernels;
    axm_conversion conversion; /* what the converter does: int4 is i8 to it, and see folding.h */
    axm_converter converter;
    const float *parameters; /* the plan's, or `folded` */
    float folded[AXM_MOST_FOLDED_SETS * AXM_PARAMETER_COUNT];
    const float *parameter_lists; /* see axm_lists_parameters() */
    uint8_t pads[AXM_PAD_BYTES];  /* the pad value, over and over */
    ptrdiff_t scratch_bytes;      /* what one thread can use, if a caller lends it */
    int64_t least_task_bytes;     /* the planner's */
    int pass_count;
    axm_pass *passes;
} axm_cpu_plan;

/* What a plan is made for. Tests and benchmarks change it, to force any strategy and route. */
typedef struct axm_planner {
    axm_machine machine;
    const axm_strategy *forced; /* NULL, or it wins wherever it applies */
    ptrdiff_t table_bytes;      /* for each schedule */
    int64_t least_task_bytes;   /* that are worth a thread's time; at least one element's */
    bool may_borrow;            /* whether to plan for lent scratch too */
} axm_planner;

/* The planner of axm_plan_create(). */
void axm_planner_init(axm_planner *planner, axm_isa max_isa);

/* Checks a spec. */
axm_status axm_cpu_plan_draft(axm_plan_draft *draft, const axm_plan_spec *spec, axm_error *error);

/* The bytes that axm_cpu_plan_build() needs, aligned for any type. */
size_t axm_cpu_plan_size(const axm_plan_draft *draft, const axm_planner *planner);
axm_plan *axm_cpu_plan_build(void *memory, const axm_plan_draft *draft, const axm_planner *planner);

/* axm_plan_create(), with a planner of the caller's, or else the usual one. */
axm_status axm_plan_create_with(axm_plan **plan, const axm_plan_spec *spec,
                                const axm_planner *planner, axm_error *error);

static inline const axm_cpu_plan *axm_cpu_plan_of(const axm_plan *plan) {
    return (const axm_cpu_plan *)plan;
}

#endif
