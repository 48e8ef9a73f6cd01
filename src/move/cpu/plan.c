/* Makes plans with their schedules, each in one block of memory. */
#include "move/cpu/plan.h"

#include "move/cpu/folding.h"
#include "move/cpu/strategy.h"
#include "move/problem.h"
#include "support/error.h"

enum { ALIGNMENT = _Alignof(max_align_t) };

/* Less than this is moved before another thread would have started. */
enum { LEAST_TASK_BYTES = 128 << 10 };

void axm_planner_init(axm_planner *planner, axm_isa max_isa) {
    if (AXM_HAS_TILES) {
        axm_machine_detect(&planner->machine, max_isa);
    }
    planner->forced = NULL;
    planner->table_bytes = AXM_TABLE_BYTES;
    planner->least_task_bytes = LEAST_TASK_BYTES;
    planner->may_borrow = true;
}

axm_status axm_cpu_plan_draft(axm_plan_draft *draft, const axm_plan_spec *spec, axm_error *error) {
    AXM_TRY(axm_spec_read(&draft->spec, spec, error));
    if (axm_isa_name(draft->spec.max_isa) == NULL) {
        return AXM_FAIL(error, AXM_UNSUPPORTED, "the spec sets a value of a later release");
    }
    return axm_plan_draft_finish(draft, error);
}

/* What a plan may need, before any strategy is asked. */
typedef struct sizes {
    size_t passes;
    size_t schedules; /* for each pass */
    size_t table_bytes;
    size_t list_bytes;
} sizes;

static size_t aligned(size_t size) {
    return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static sizes sizes_for(const axm_plan_draft *draft, const axm_planner *planner) {
    const axm_problem *problem = &draft->problem;
    /* No table is longer than the tensor, but for a lane of spare columns. */
    const int64_t entries = 4 * axm_min(problem->target_count, INT32_MAX) + 4 * AXM_LANE;
    const bool borrows =
        planner->may_borrow && axm_working_set(problem) > planner->machine.caches.l2.bytes;
    const int nests = draft->unswizzled_count;
    /* A block of an encoded side needs a schedule in the tables too. */
    const bool stages = axm_is_encoded(problem, AXM_SOURCE) || axm_is_encoded(problem, AXM_TARGET);
    const int64_t tables =
        entries * (int64_t)sizeof(ptrdiff_t) + (stages ? (int64_t)sizeof(axm_schedule) : 0);
    return (sizes){(size_t)(nests > 0 ? nests : draft->general + draft->nest_count) +
                       (size_t)draft->padded_count,
                   borrows ? 2 : 1, aligned((size_t)axm_min(tables, planner->table_bytes)),
                   axm_lists_parameters(problem)
                       ? (size_t)problem->parameter_count * AXM_PARAMETER_COUNT * sizeof(float)
                       : 0};
}

size_t axm_cpu_plan_size(const axm_plan_draft *draft, const axm_planner *planner) {
    const sizes r = AXM_HAS_TILES ? sizes_for(draft, planner) : (sizes){0};
    return aligned(sizeof(axm_cpu_plan)) + axm_statistics_size(&draft->problem) +
           aligned(draft->arrays_size) + aligned(r.list_bytes) +
           aligned(r.passes * sizeof(axm_pass)) +
           r.passes * r.schedules * (aligned(sizeof(axm_schedule)) + r.table_bytes);
}

static void *take(char **next, size_t size) {
    void *taken = *next;
    *next += aligned(size);
    return taken;
}

/* Takes the schedule and its tables from `*next`. NULL if nothing can run the nest. */
static const axm_schedule *make_schedule(axm_scheduler *scheduler, char **next) {
    scheduler->schedule = take(next, sizeof(axm_schedule));
    if (!axm_scheduler_run(scheduler)) {
        return NULL;
    }
    axm_schedule_bind(scheduler, take(next, (size_t)scheduler->table_room));
    return scheduler->schedule;
}

/* Adds a pass, with its schedules at `*next`. False if nothing can run it. */
static bool add_pass(axm_cpu_plan *cpu, const axm_nest *nest, const axm_planner *planner,
                     const sizes *r, char **next) {
    const axm_problem *problem = &cpu->plan.problem;
    axm_pass *pass = &cpu->passes[cpu->pass_count];
    char *memory = *next;
    axm_scheduler scheduler = {.plan = &cpu->plan,
                               .machine = &planner->machine,
                               .strategies = axm_strategies,
                               .forced = planner->forced,
                               .table_room = (ptrdiff_t)r->table_bytes,
                               .scratch_room = AXM_STACK_SCRATCH};
    pass->nest.loop_count = 0;
    if (nest != NULL) {
        memcpy(&pass->nest, nest,
               offsetof(axm_nest, loops) + (size_t)nest->loop_count * sizeof(axm_loop));
        scheduler.nest = &pass->nest;
        scheduler.is_encoded = axm_is_encoded(problem, AXM_TARGET) ||
                               (axm_is_encoded(problem, AXM_SOURCE) && !nest->fills);
    }
    /* 4-bit elements that stay in their pairs move as bytes. */
    if (scheduler.is_encoded && !axm_has_swizzle(problem) &&
        axm_conversion_is_move(&problem->conversion) && axm_nest_keeps_pairs(nest)) {
        axm_nest_pair_halves(&pass->nest);
        scheduler.is_encoded = false;
    }
    pass->with_scratch = NULL;
    pass->on_stack = make_schedule(&scheduler, &memory);
    if (pass->on_stack == NULL) {
        return false;
    }
    if (r->schedules > 1) {
        scheduler.scratch_room = AXM_MOST_SCRATCH;
        const axm_schedule *roomy = make_schedule(&scheduler, &memory);
        if (roomy != NULL && roomy->winner.scratch_bytes > AXM_STACK_SCRATCH) {
            pass->with_scratch = roomy;
            cpu->scratch_bytes = axm_max(cpu->scratch_bytes, roomy->winner.scratch_bytes);
        }
    }
    cpu->pass_count++;
    *next = memory;
    return true;
}

static void prepare_conversion(axm_cpu_plan *cpu, float *lists) {
    const axm_problem *problem = &cpu->plan.problem;
    cpu->conversion = problem->conversion;
    cpu->conversion.from = axm_dtype_widened(cpu->conversion.from);
    cpu->conversion.to = axm_dtype_widened(cpu->conversion.to);
    cpu->converter = cpu->kernels.converter(&cpu->conversion);
    cpu->parameters = cpu->plan.parameters;
    cpu->parameter_lists = lists;
    const size_t count = axm_lists_parameters(problem) ? (size_t)problem->parameter_count : 0;
    for (size_t i = 0; i < count * AXM_PARAMETER_COUNT; i++) {
        lists[i % AXM_PARAMETER_COUNT * count + i / AXM_PARAMETER_COUNT] = cpu->parameters[i];
    }
    axm_fold_steps(cpu);
}

axm_plan *axm_cpu_plan_build(void *memory, const axm_plan_draft *draft,
                             const axm_planner *planner) {
    char *next = memory;
    axm_cpu_plan *cpu = take(&next, sizeof *cpu);
    axm_problem *problem = &cpu->plan.problem;
    axm_plan_build(&cpu->plan, take(&next, draft->arrays_size), draft);
    axm_problem_keep_statistics(problem, &draft->spec, take(&next, axm_statistics_size(problem)));
    cpu->pass_count = 0;
    cpu->scratch_bytes = 0;
    if (!AXM_HAS_TILES) {
        return &cpu->plan;
    }
    const sizes r = sizes_for(draft, planner);
    const ptrdiff_t size = (ptrdiff_t)axm_dtype_stride(problem->target.dtype);
    cpu->kernels = planner->machine.kernels;
    cpu->least_task_bytes = planner->least_task_bytes;
    axm_repeat(&cpu->kernels, cpu->pads, problem->pad, size, AXM_PAD_BYTES / size);
    prepare_conversion(cpu, take(&next, r.list_bytes));
    cpu->passes = take(&next, r.passes * sizeof(axm_pass));
    const axm_general *general = cpu->plan.general;
    const bool swizzles = draft->unswizzled_count > 0;
    for (int i = 0; i < (swizzles ? general->nest_count : cpu->plan.nest_count); i++) {
        const axm_nest *nest = swizzles ? &general->nests[i] : &cpu->plan.nests[i];
        if (!add_pass(cpu, nest, planner, &r, &next)) {
            axm_nest rows = *nest;
            axm_nest padding;
            axm_nest_split_padding(&rows, &padding);
            add_pass(cpu, &rows, planner, &r, &next);
            add_pass(cpu, &padding, planner, &r, &next);
        }
    }
    if (general != NULL && !swizzles) {
        add_pass(cpu, NULL, planner, &r, &next);
    }
    return &cpu->plan;
}

static axm_status prepare(axm_plan_draft *draft, axm_planner *planner, size_t *size,
                          const axm_plan_spec *spec, axm_error *error) {
    AXM_TRY(axm_cpu_plan_draft(draft, spec, error));
    axm_planner_init(planner, draft->spec.max_isa);
    *size = axm_cpu_plan_size(draft, planner) + ALIGNMENT - 1;
    return AXM_OK;
}

axm_status axm_plan_size(const axm_plan_spec *spec, size_t *size, axm_error *error) {
    axm_plan_draft draft;
    axm_planner planner;
    return prepare(&draft, &planner, size, spec, error);
}

axm_status axm_plan_init(axm_plan **plan, void *memory, size_t size, const axm_plan_spec *spec,
                         axm_error *error) {
    axm_plan_draft draft;
    axm_planner planner;
    size_t needed = 0;
    *plan = NULL;
    AXM_TRY(prepare(&draft, &planner, &needed, spec, error));
    if (memory == NULL || size < needed) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "the plan needs %zu bytes, but was given %zu", needed,
                        memory != NULL ? size : 0);
    }
    *plan = axm_cpu_plan_build((char *)memory + -(uintptr_t)memory % ALIGNMENT, &draft, &planner);
    return AXM_OK;
}
