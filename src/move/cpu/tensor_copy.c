#include "move/cpu/plan.h"
#include "support/text.h"

/* The plan is on the stack too, so its tables are shorter than others'. */
enum { TABLE_BYTES = AXM_TABLE_BYTES / 2 };

/* Apart, so that the draft has left the stack before the run. */
static AXM_NEVER_INLINE axm_status make_plan(axm_plan **plan, void *memory,
                                             const axm_plan_spec *spec, axm_error *error) {
    axm_plan_draft draft;
    axm_planner planner;
    AXM_TRY(axm_cpu_plan_draft(&draft, spec, error));
    axm_planner_init(&planner, AXM_ISA_BEST);
    planner.table_bytes = TABLE_BYTES;
    planner.may_borrow = false;
    *plan = axm_cpu_plan_build(memory, &draft, &planner);
    return AXM_OK;
}

axm_status axm_tensor_copy(const axm_tensor *source, const axm_tensor *target, axm_error *error) {
    AXM_TRY(axm_tensor_check(source, error));
    AXM_TRY(axm_tensor_check(target, error));
    if (source->dtype != target->dtype || !axm_shape_equal(&source->shape, &target->shape)) {
        return AXM_FAIL(error, source->dtype != target->dtype ? AXM_WRONG_TYPE : AXM_INVALID,
                        "cannot copy %s %s into %s %s", axm_dtype_name(source->dtype),
                        axm_list_print(source->shape.extents, source->shape.rank).text,
                        axm_dtype_name(target->dtype),
                        axm_list_print(target->shape.extents, target->shape.rank).text);
    }
    axm_permutation identity;
    AXM_TRY(axm_permutation_from_list(&identity, NULL, source->shape.rank, error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from_permutation = &identity,
                                .to_permutation = &identity,
                                .dtype = source->dtype,
                                .shape = source->shape,
                                .source_strides = source->strides,
                                .target_strides = target->strides,
                                .source_offset = source->offset,
                                .target_offset = target->offset};

    /* Plain layouts always make one nest. The rest is for its parameters and alignment. */
    enum { PASS_BYTES = AXM_HAS_TILES ? sizeof(axm_pass) + sizeof(axm_schedule) + TABLE_BYTES : 0 };
    _Alignas(max_align_t) char memory[sizeof(axm_cpu_plan) + sizeof(axm_nest) + PASS_BYTES + 128];
    axm_plan *plan = NULL;
    AXM_TRY(make_plan(&plan, memory, &spec, error));
    return axm_plan_run(plan, source->buffer, source->buffer_size, target->buffer,
                        target->buffer_size, NULL, error);
}
