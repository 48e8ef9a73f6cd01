/* axismap emit: a layout's index code. */
#include "layout/ambiguity.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/code.h"

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    const axm_emit_spec spec = {.size = sizeof spec,
                                .layout = options->operands[0],
                                .dtype = axm_options_dtype(options, options->operands[0], NULL),
                                .index_bits = options->index_bits,
                                .extents = &options->extents,
                                .axes = options->axes,
                                .name = options->name};
    AXM_TRY(axm_check_preset(spec.layout, spec.extents, error));
    axm_emitter *emitter = NULL;
    AXM_TRY(axm_emitter_create(&emitter, &spec, error));
    const axm_status status = axm_print_index_code(emitter, options->language, error);
    axm_emitter_destroy(emitter);
    return status;
}

const axm_command axm_emit_command = {
    .name = "emit",
    .usage = "LAYOUT --lang L [--axes NCHW] [--axis C=20]...",
    .summary = "Write a layout's index code, for a kernel or a compiler",
    .details = "An axis without --axis becomes a parameter. --lang is one of:\n"
               "  c       a header for C, C++ and CUDA: x_offset, x_size and x_coordinates\n"
               "  python  x_offset, for integers, and NumPy's and PyTorch's arrays\n"
               "  triton  x_offset, as a Triton function that keeps loads wide\n"
               "  mlir    an affine_map from coordinates to the stored index\n"
               "  tvm     the same, for IndexMap.from_func\n"
               "  cute    CuTe's shape and stride, and the swizzle\n"
               "  json    the digits\n"
               "--dtype, f32 by default, matters only to a preset that counts bytes.\n",
    .examples = "  axismap emit NHWC --lang c --axes NCHW --name input\n"
                "  axismap emit NCHW8c --lang python --axis C=20\n"
                "  axismap emit 'HW^3,3,3' --lang cute --axis H=16 --axis W=64\n",
    .options = AXM_OPTION_LANG | AXM_OPTION_AXES | AXM_OPTION_AXIS | AXM_OPTION_NAME |
               AXM_OPTION_INDEX | AXM_OPTION_DTYPE,
    .required = AXM_OPTION_LANG,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
