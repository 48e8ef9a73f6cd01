/* axismap explain: what a conversion does, and how. */
#include <inttypes.h>
#include <stdlib.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/element.h"
#include "layout/layout.h"
#include "move/problem.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/code.h"
#include "tools/cli/printing/picture.h"
#include "tools/cli/printing/print.h"

static void print_side(const char *label, const axm_explained_side *explained) {
    const axm_plan_side *side = explained->side;
    const axm_indexer *indexer = &explained->indexer;
    printf("%-8s%s: %s %s, %s strides %s, %zu bytes", label,
           axm_layout_spelling(&explained->side->layout).text, axm_dtype_name(side->dtype),
           axm_shape_print(&side->shape).text,
           axm_dtype_is_packed(side->dtype) ? "element" : "byte",
           axm_list_print(side->strides, side->shape.rank).text, side->buffer_size);
    int64_t elements = indexer->size > 0 ? 1 : 0;
    for (int axis = 0; axis < indexer->axis_count; axis++) {
        elements *= indexer->extents[axis];
    }
    if (elements < indexer->size) {
        printf("\n%-8s%" PRId64 " of its %" PRId64 " elements are padding", "",
               indexer->size - elements, indexer->size);
    }
    printf("\n");
}

static axm_status print_kernels(const axm_plan *plan, axm_error *error) {
    const size_t size = axm_plan_print(plan, NULL, 0) + 1;
    char *text = malloc(size);
    if (text == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the plan's description");
    }
    axm_plan_print(plan, text, size);
    axm_print_labelled("plan", text);
    free(text);
    return AXM_OK;
}

static axm_status print_numpy(const axm_plan *plan, const char *pad, axm_error *error) {
    const axm_problem *problem = &plan->problem;
    if (problem->source.layout.swizzle.bits != 0 || problem->target.layout.swizzle.bits != 0) {
        axm_print_labelled("numpy", "# no reshape or transpose makes a swizzle");
        return AXM_OK;
    }
    axm_steps *steps = NULL;
    AXM_TRY(axm_steps_between(&steps, &problem->source.layout, &problem->target.layout,
                              &problem->extents, error));
    const axm_status status =
        axm_print_steps(steps, "numpy", pad, problem->target.dtype, "numpy", error);
    axm_steps_destroy(steps);
    return status;
}

static axm_status explain(const axm_plan *plan, const axm_options *options, axm_error *error) {
    const axm_extents *extents = axm_plan_extents(plan);
    axm_explained_side source = {.side = axm_plan_source(plan)};
    axm_explained_side target = {.side = axm_plan_target(plan)};
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(&source.side->layout, letters);
    AXM_TRY(axm_layout_indexer(&source.side->layout, extents, letters, &source.indexer, error));
    AXM_TRY(axm_layout_indexer(&target.side->layout, extents, letters, &target.indexer, error));

    print_side("from", &source);
    print_side("to", &target);
    printf("%-8s%s\n", "axes", axm_extents_print(&source.side->layout, extents).text);
    printf("%-8s%s\n", "kind", axm_plan_kind_name(axm_plan_get_kind(plan)));
    AXM_TRY(print_numpy(plan, options->pad, error));
    if (axm_option_given(options, AXM_OPTIONS_ARITHMETIC)) {
        printf("%-8s# the move alone, without the conversion\n", "");
    }
    AXM_TRY(print_kernels(plan, error));
    if (source.indexer.size > 0) {
        printf("\nThe source, with each element's offset:\n");
        axm_explain_picture(&source, &source);
        printf("The target, with the offset that each element came from:\n");
        axm_explain_picture(&target, &source);
    }
    return AXM_OK;
}

/* With --lang there is no plan, so extents may be unknown. */
static axm_status explain_as_code(const axm_plan_spec *spec, const axm_options *options,
                                  axm_error *error) {
    if (axm_option_given(options, AXM_OPTIONS_ARITHMETIC)) {
        return AXM_FAIL(error, AXM_INVALID, "--lang writes the move alone; leave out --%s",
                        axm_option_name(options->given & AXM_OPTIONS_ARITHMETIC));
    }
    /* Such code could run on the packed words too, and would shuffle them whole. */
    if (options->dtype != AXM_NO_DTYPE &&
        (spec->dtype != options->dtype || spec->cast != AXM_NO_DTYPE)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "--lang moves whole elements, and cannot pack or unpack 4-bit ones; give "
                        "--dtype uint4, and a --shape that counts those");
    }
    axm_layout from;
    axm_layout to;
    axm_extents extents;
    AXM_TRY(axm_layout_resolve(&from, spec->from, spec->dtype, error));
    AXM_TRY(axm_layout_resolve(&to, spec->to, axm_spec_target_dtype(spec), error));
    AXM_TRY(axm_layout_check_same_axes(&from, &to, error));
    AXM_TRY(axm_layout_partial_extents(&from, &spec->shape, spec->extents, &extents, error));
    AXM_TRY(axm_check_layouts(spec->from, spec->to, &extents, error));
    AXM_TRY(axm_check_reversals(&from, &to, spec->extents, error));
    axm_steps *steps = NULL;
    AXM_TRY(axm_steps_between(&steps, &from, &to, &extents, error));
    const axm_status status =
        axm_print_steps(steps, options->language, options->pad, spec->dtype, NULL, error);
    axm_steps_destroy(steps);
    return status;
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    unsigned char pad[AXM_MAX_ELEMENT_SIZE];
    axm_plan_spec spec = axm_options_spec(options);
    spec.from = options->operands[0];
    spec.to = options->operands[1];
    AXM_TRY(axm_options_source(options, spec.from, spec.to, &spec.dtype, &spec.shape, error));
    spec.cast = axm_options_cast(options, spec.dtype, spec.to);
    if (options->pad != NULL) {
        spec.pad = pad;
        AXM_TRY(axm_options_pad(options, axm_spec_target_dtype(&spec), pad, error));
    }
    if (options->language != NULL) {
        return explain_as_code(&spec, options, error);
    }
    for (int i = 0; i < spec.shape.rank; i++) {
        if (options->shape.extents[i] == AXM_UNKNOWN) {
            return AXM_FAIL(error, AXM_INVALID,
                            "--shape: dimension %d is unknown; give a whole number, or give --lang",
                            i);
        }
    }
    axm_plan *plan = NULL;
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status = explain(plan, options, error);
    axm_plan_destroy(plan);
    return status;
}

const axm_command axm_explain_command = {
    .name = "explain",
    .usage = "FROM TO --shape SHAPE [--lang L]",
    .summary = "Show what a conversion does, and how",
    .details = "Prints both shapes and their strides, the same move in NumPy, the kernels that\n"
               "`convert` runs on this processor, and a picture of where the elements go.\n"
               "--shape is the source's, as stored, and --dtype is f32 by default.\n"
               "With --lang numpy, torch, einops or json, prints only the move, as slices,\n"
               "reshapes, transposes, flips and pads. An extent may then be unknown: ?, -1 or N.\n",
    .examples = "  axismap explain NHWC NCHW --shape 1,720,1280,3 --dtype u8\n"
                "  axismap explain NCHW NCHW2c --shape 1,3,1,2\n"
                "  axismap explain torch:depthwise tflite:depthwise --shape 8,1,3,3 --axis M=2\n"
                "  axismap explain NCHW NCHW8c --shape N,20,H,W --lang torch\n",
    .options = AXM_OPTIONS_RAW | AXM_OPTION_AXIS | AXM_OPTION_PAD | AXM_OPTIONS_ARITHMETIC |
               AXM_OPTION_LANG,
    .required = AXM_OPTION_SHAPE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
