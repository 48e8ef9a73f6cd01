#include <inttypes.h>

#include "cli/command.h"
#include "cli/detect_matches.h"
#include "cli/print.h"
#include "core/layout.h"

typedef struct detection {
    axm_source golden;
    axm_source dump;
    axm_layout_text golden_layout;
    axm_scratch unpacked_golden;
    axm_mystery mystery;
    axm_matches matches;
} detection;

static axm_status load_golden(detection *job, const axm_options *options, axm_error *error) {
    axm_mystery *mystery = &job->mystery;
    axm_layout layout;
    axm_elements stored;
    AXM_TRY(axm_source_open(&job->golden, options->operands[0], options, false, error));
    AXM_TRY(axm_source_layout(&job->golden, options->from, "--from", &options->extents, &layout,
                              &mystery->extents, error));
    job->golden_layout = axm_layout_spelling(&layout);
    const int axis_count = axm_layout_axes(&layout, mystery->letters);
    if (axis_count > AXM_DETECT_MAX_AXES) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "layout \"%s\" has %d axes, and detect takes rank %d at most; to test one "
                        "guess, use diff",
                        job->golden_layout.text, axis_count, AXM_DETECT_MAX_AXES);
    }
    AXM_TRY(axm_elements_load(&job->golden, &stored, error));
    if (stored.count == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s: an empty tensor fits every layout; give one that has elements",
                        job->golden.path);
    }
    axm_plain_indexer(&mystery->extents, mystery->letters, &mystery->golden_indexer);
    return axm_elements_unpack(&stored, &layout, &mystery->extents, mystery->letters,
                               &job->unpacked_golden, &mystery->golden, error);
}

static axm_status try_candidate(void *matches, const char *notation, axm_error *error) {
    return axm_matches_try(matches, notation, error);
}

static axm_status search(detection *job, axm_error *error) {
    const axm_preset *preset = NULL;
    axm_gather_clues(&job->mystery);
    AXM_TRY(axm_matches_try(&job->matches, job->golden_layout.text, error));
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        AXM_TRY(axm_matches_try(&job->matches, preset->name, error));
    }
    return axm_visit_candidates(&job->mystery, try_candidate, &job->matches, error);
}

static void print_verdict(const detection *job, size_t layout_count) {
    if (layout_count == 1) {
        printf("one layout fits\n");
    } else if (layout_count > 1) {
        printf("several layouts fit (%zu, the likeliest first): these values cannot tell them "
               "apart\n",
               layout_count);
    } else if (job->matches.tried > 0) {
        printf("no layout fits: if the values may be rounded differently, give --atol or --rtol\n");
    } else {
        printf("no layout fits: the dump has %" PRId64 " elements and the golden tensor %" PRId64
               ", which no block's padding makes up for\n",
               job->mystery.dump.count, job->mystery.golden.count);
    }
}

static axm_status detect(detection *job, const axm_options *options, int *exit_status,
                         axm_error *error) {
    size_t layout_count = 0;
    AXM_TRY(load_golden(job, options, error));
    AXM_TRY(axm_source_open(&job->dump, options->operands[1], options, true, error));
    AXM_TRY(axm_elements_load(&job->dump, &job->mystery.dump, error));
    job->mystery.dump_shape = job->dump.entry->shape;
    AXM_TRY(search(job, error));
    AXM_TRY(axm_matches_report(&job->matches, &layout_count, error));
    print_verdict(job, layout_count);
    *exit_status = layout_count > 0 ? AXM_EXIT_SUCCESS : AXM_EXIT_MISMATCH;
    return AXM_OK;
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    detection job = {.mystery.tolerance = {options->atol, options->rtol}};
    job.matches.mystery = &job.mystery;
    const axm_status status = detect(&job, options, exit_status, error);
    axm_matches_release(&job.matches);
    axm_scratch_release(&job.mystery.unpacked_dump);
    axm_scratch_release(&job.unpacked_golden);
    axm_source_close(&job.golden);
    axm_source_close(&job.dump);
    return status;
}

const axm_command axm_detect_command = {
    .name = "detect",
    .usage = "GOLDEN DUMP --from L",
    .summary = "Find the layout of a dump from its golden tensor",
    .details = "--from is the layout of GOLDEN, of rank 6 at most. Tries the presets, and every\n"
               "order of the axes, also with a block of 2 to 64 on one axis and with one axis\n"
               "reversed. Values match as in `diff`. --dtype and --shape describe DUMP, whose\n"
               "shape may be wrong or missing. The exit status is 1 if no layout fits.\n",
    .examples = "  axismap detect golden.npy dump.npy --from NCHW\n"
                "  axismap detect golden.npy dump.bin --from NCHW --dtype f16 --atol 1e-2\n",
    .options = AXM_OPTION_FROM | AXM_OPTIONS_COMPARE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
