/* axismap detect: a dump's layout, from its golden tensor. */
#include "tools/cli/commands/command.h"
#include "tools/cli/pair.h"
#include "tools/cli/printing/difference.h"
#include "tools/compare/operands.h"

typedef struct detect_request {
    axm_source golden;
    axm_source dump;
    axm_detection *found;
} detect_request;

static axm_status detect(detect_request *work, const axm_options *options, int *exit_status,
                         axm_error *error) {
    axm_layout layout;
    axm_extents extents;
    AXM_TRY(axm_source_open_pair(&work->golden, &work->dump, options, true, error));
    AXM_TRY(axm_source_layout(&work->golden, options->from, "--from", &options->extents, &layout,
                              &extents, error));
    AXM_TRY(axm_add_context(work->golden.path, axm_detect_check(&layout, &extents, error), error));
    axm_pair pair;
    AXM_TRY(axm_pair_load(&pair, &work->golden, &work->dump, &layout, &extents, options, error));
    AXM_TRY(axm_detect(&work->found, &pair.spec, error));
    const axm_detection *found = work->found;
    const bool fits = found->fit_count > 0 && found->fits[0]->mismatch_count == 0;
    *exit_status = fits ? AXM_EXIT_SUCCESS : AXM_EXIT_MISMATCH;
    const axm_difference_style style = axm_pair_style(&pair, true);
    if (axm_option_given(options, AXM_OPTION_JSON)) {
        return axm_print_json_value(axm_detection_json(found, &style), error);
    }
    axm_print_detection(found, &style);
    return AXM_OK;
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    detect_request work = {0};
    const axm_status status = detect(&work, options, exit_status, error);
    axm_detection_destroy(work.found);
    axm_source_close(&work.golden);
    axm_source_close(&work.dump);
    return status;
}

const axm_command axm_detect_command = {
    .name = "detect",
    .usage = "GOLDEN DUMP --from L",
    .summary = "Find the layout of a dump from its golden tensor",
    .details = "--from is the layout of GOLDEN, of rank 6 at most. Finds presets, any order of\n"
               "the axes, reversals, blocks of up to 256, pitches, and bytes before and after.\n"
               "If no layout matches in full, it ranks the closest, says where they differ, and\n"
               "exits with status 1. Values match as in `diff`. --dtype and --shape describe a\n"
               "raw GOLDEN, and else DUMP, whose shape may be wrong or missing. --dtype serves\n"
               "both if both are raw.\n",
    .examples = "  axismap detect golden.npy dump.npy --from NCHW\n"
                "  axismap detect golden.npy dump.bin --from NCHW --dtype f16 --rounding\n"
                "  axismap detect golden.npy dump.bin --from NCHW --dtype i8 --scale 0.05\n",
    .options = AXM_OPTION_FROM | AXM_OPTIONS_COMPARE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
