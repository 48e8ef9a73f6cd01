/* axismap presets: the names that stand for layouts. */
#include <axismap/preset.h>

#include "tools/cli/commands/command.h"

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    (void)options;
    (void)exit_status;
    (void)error;
    const axm_preset *preset = NULL;
    for (size_t i = 0; (preset = axm_preset_at(i)) != NULL; i++) {
        printf("%-23s %-17s  %s", preset->name, preset->layout,
               preset->was_run ? "run" : "from documentation");
        if (preset->block_bytes != 0) {
            printf("; ? is a block of %d bytes", preset->block_bytes);
        }
        printf("\n");
    }
    return AXM_OK;
}

const axm_command axm_presets_command = {
    .name = "presets",
    .usage = "",
    .summary = "List the names that stand for layouts",
    .details = "A preset is accepted wherever a layout is. Those marked \"run\" were compared\n"
               "with the real framework, and the others come from its documentation.\n",
    .examples = "  axismap presets\n"
                "  axismap convert w.npy out.npy --from torch:conv --to tflite:conv\n",
    .run = run,
};
