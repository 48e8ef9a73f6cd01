/* axismap diff of two whole safetensors files: each tensor against its namesake. */
#ifndef AXM_TOOLS_CLI_COMMANDS_DIFF_FILES_H
#define AXM_TOOLS_CLI_COMMANDS_DIFF_FILES_H

#include "tools/cli/options/options.h"

/*
 * Does nothing, and leaves `*is_done` false, unless both files are safetensors, no --tensor is
 * given, and one of them has other than one tensor.
 */
axm_status axm_diff_whole_files(const axm_options *options, bool *is_done, int *exit_status,
                                axm_error *error);

#endif
