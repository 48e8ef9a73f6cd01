/* axismap emit: a layout's index code, or a whole conversion. */
#include <stdlib.h>

#include "index/json/json.h"
#include "layout/element.h"
#include "tools/cli/commands/command.h"

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    const char *layout = options->operands[0];
    const bool converts = options->to != NULL;
    unsigned char pad[AXM_MAX_ELEMENT_SIZE] = {0};
    /* Emitted code cannot check its element type, so that is never guessed. */
    const axm_emit_spec spec = {.size = sizeof spec,
                                .layout = layout,
                                .dtype = options->dtype,
                                .index_bits = options->index_bits,
                                .extents = &options->extents,
                                .axes = options->axes,
                                .name = options->name,
                                .to = options->to,
                                .pad = pad};
    if (options->pad != NULL && !converts) {
        return AXM_FAIL(error, AXM_INVALID, "--pad is for a conversion; give --to too");
    }
    if (options->pad != NULL && spec.dtype != AXM_NO_DTYPE) {
        AXM_TRY(axm_options_pad(options, spec.dtype, pad, error));
    }
    axm_emitter *emitter = NULL;
    AXM_TRY(axm_emitter_create(&emitter, &spec, error));
    axm_text text = {0};
    const axm_status status = axm_emitter_text(emitter, options->language, &text, error);
    printf("%s", status == AXM_OK ? text.buffer : "");
    free(text.buffer);
    axm_emitter_destroy(emitter);
    return status;
}

const axm_command axm_emit_command = {
    .name = "emit",
    .usage = "LAYOUT --lang L [--to L --dtype T] [--axis C=20]...",
    .summary = "Write a layout's index code, or a whole conversion",
    .details = "An axis without --axis becomes a parameter. --lang is one of:\n"
               "  c       a header for C, C++ and CUDA: x_offset, x_size and x_coordinates\n"
               "  python  x_offset, for integers, and NumPy's and PyTorch's arrays\n"
               "  triton  x_offset, as a Triton function that keeps loads wide\n"
               "  mlir    an affine_map from coordinates to the stored index\n"
               "  tvm     the same, for IndexMap.from_func\n"
               "  cute    CuTe's shape and stride, and the swizzle\n"
               "  json    the digits\n"
               "With --to and --dtype, it writes x_convert(source, target, extents) in c: loops\n"
               "that need no library. Elsewhere only a preset that counts bytes needs --dtype.\n",
    .examples = "  axismap emit NHWC --lang c --axes NCHW --name input\n"
                "  axismap emit NCHW8c --lang python --axis C=20\n"
                "  axismap emit HWC --to CHW --lang c --dtype u8 --axis C=3\n"
                "  axismap emit 'HW^3,3,3' --lang cute --axis H=16 --axis W=64\n",
    .options = AXM_OPTION_LANG | AXM_OPTION_AXES | AXM_OPTION_AXIS | AXM_OPTION_NAME |
               AXM_OPTION_INDEX | AXM_OPTION_DTYPE | AXM_OPTION_TO | AXM_OPTION_PAD,
    .required = AXM_OPTION_LANG,
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
