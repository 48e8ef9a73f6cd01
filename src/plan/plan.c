/* Makes plans, each in one block of memory. */
#include "plan/plan.h"

#include <stdlib.h>

#include "core/layout.h"
#include "plan/nests.h"
#include "plan/problem.h"

enum { ALIGNMENT = _Alignof(max_align_t) };

/* What is known of a plan before it has memory. */
typedef struct draft {
    axm_plan_spec spec;
    axm_problem problem;
    bool general;
    size_t parameters_at;
    size_t size;
} draft;

static axm_status make_draft(draft *d, const axm_plan_spec *spec, axm_error *error) {
    AXM_TRY(axm_spec_read(&d->spec, spec, error));
    AXM_TRY(axm_problem_init(&d->problem, &d->spec, error));
    /* Two permutations always make one nest, which spares finding it twice. */
    const bool plain = axm_layout_is_plain(&d->problem.source.layout) &&
                       axm_layout_is_plain(&d->problem.target.layout);
    int nests = 1;
    int padded = 0;
    d->general = !plain && d->problem.target_count > 0 &&
                 !axm_find_nests(&d->problem, NULL, &nests, &padded);

    /* Row padding may yet need a pass of its own. */
    const size_t work_size =
        d->general ? sizeof(axm_general) : (size_t)(nests + padded) * sizeof(axm_pass);
    const size_t set_size = AXM_PARAMETER_COUNT * sizeof(float);
    d->parameters_at = sizeof(axm_plan) + work_size;
    if ((uint64_t)d->problem.parameter_count > SIZE_MAX / 2 / set_size) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "the conversion has too many numbers for memory");
    }
    d->size = d->parameters_at + (size_t)d->problem.parameter_count * set_size;
    return AXM_OK;
}

static void build_passes(axm_plan *plan, axm_pass *passes) {
    const axm_problem *problem = &plan->problem;
    const axm_setting setting = {&plan->kernels, &problem->conversion, problem->pad,
                                 problem->target_count *
                                     (int64_t)axm_dtype_size(problem->target.dtype)};
    int padded = 0;
    axm_find_nests(problem, passes, &plan->pass_count, &padded);
    for (int i = 0; i < plan->pass_count; i++) {
        if (!axm_schedule_init(&passes[i].schedule, &passes[i].nest, &setting)) {
            axm_nest_split_padding(&passes[i].nest, &passes[plan->pass_count++].nest);
            axm_schedule_init(&passes[i].schedule, &passes[i].nest, &setting);
        }
    }
    plan->passes = passes;
}

static void bind_side(axm_indexer *indexer, const axm_plan_side *side, const axm_extents *extents,
                      const char *axes) {
    int64_t strides[AXM_MAX_FACTORS];
    axm_layout_indexer(&side->layout, extents, axes, indexer, NULL);
    axm_side_factor_strides(side, extents, strides);
    for (int i = 0, kept = 0; i < side->layout.factor_count; i++) {
        if (side->layout.factors[i].axis != AXM_UNIT_AXIS) {
            indexer->factors[kept++].stride = strides[i];
        }
    }
    indexer->blocked = true; /* so that only the factors' strides are read */
}

static void build_general(axm_plan *plan, axm_general *general) {
    const axm_problem *problem = &plan->problem;
    char axes[AXM_MAX_AXES + 1];
    axm_layout_axes(&problem->target.layout, axes);
    bind_side(&general->source, &problem->source, &problem->extents, axes);
    bind_side(&general->target, &problem->target, &problem->extents, axes);
    general->along = problem->along != 0 ? (int)(strchr(axes, problem->along) - axes) : -1;
    plan->general = general;
}

static axm_plan *build(void *memory, const draft *d) {
    axm_plan *plan = memory;
    void *work = plan + 1;
    void *parameters = (char *)memory + d->parameters_at;
    plan->release = AXM_RELEASE;
    plan->problem = d->problem;
    plan->kind = axm_problem_kind(&plan->problem);
    axm_kernels_select(&plan->kernels, d->spec.max_isa);
    plan->pass_count = 0;
    plan->passes = NULL;
    plan->general = NULL;
    plan->parameters = parameters;
    axm_problem_parameters(&plan->problem, &d->spec, parameters);
    if (d->general) {
        build_general(plan, work);
    } else if (plan->problem.target_count > 0) {
        build_passes(plan, work);
    }
    return plan;
}

axm_status axm_plan_create(axm_plan **plan, const axm_plan_spec *spec, axm_error *error) {
    draft d;
    *plan = NULL;
    AXM_TRY(make_draft(&d, spec, error));
    void *memory = malloc(d.size);
    if (memory == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a plan of %zu bytes", d.size);
    }
    *plan = build(memory, &d);
    return AXM_OK;
}

void axm_plan_destroy(axm_plan *plan) {
    free(plan);
}

axm_status axm_plan_size(const axm_plan_spec *spec, size_t *size, axm_error *error) {
    draft d;
    AXM_TRY(make_draft(&d, spec, error));
    *size = d.size + ALIGNMENT - 1;
    return AXM_OK;
}

axm_status axm_plan_init(axm_plan **plan, void *memory, size_t size, const axm_plan_spec *spec,
                         axm_error *error) {
    draft d;
    *plan = NULL;
    AXM_TRY(make_draft(&d, spec, error));
    if (memory == NULL || size < d.size + ALIGNMENT - 1) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "the plan needs %zu bytes, but was given %zu",
                        d.size + ALIGNMENT - 1, memory != NULL ? size : 0);
    }
    *plan = build((char *)memory + -(uintptr_t)memory % ALIGNMENT, &d);
    return AXM_OK;
}

const axm_plan_side *axm_plan_source(const axm_plan *plan) {
    return &plan->problem.source;
}

const axm_plan_side *axm_plan_target(const axm_plan *plan) {
    return &plan->problem.target;
}

const axm_extents *axm_plan_extents(const axm_plan *plan) {
    return &plan->problem.extents;
}

axm_plan_kind axm_plan_get_kind(const axm_plan *plan) {
    return plan->kind;
}
