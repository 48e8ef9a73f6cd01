/* The commands. Each has a file of its own, and a line in dispatch.c's table. */
#ifndef AXM_TOOLS_CLI_COMMANDS_COMMAND_H
#define AXM_TOOLS_CLI_COMMANDS_COMMAND_H

#include "tools/cli/options/options.h"

enum { AXM_EXIT_SUCCESS = 0, AXM_EXIT_MISMATCH = 1, AXM_EXIT_ERROR = 2 };

typedef struct axm_command {
    const char *name;
    const char *usage;    /* what follows the name: "IN OUT [--from L] [--to L]" */
    const char *summary;  /* one short line, for the list of commands */
    const char *details;  /* whole lines of at most 80 columns, for its own help */
    const char *examples; /* likewise, each indented by two spaces */
    uint64_t options;     /* the AXM_OPTION_ bits that it takes */
    uint64_t required;    /* those that it cannot do without */
    int min_operands;
    int max_operands;

    /*
     * Prints results to stdout, unchecked: the caller checks the stream, and prints any error.
     * `*exit_status` starts as AXM_EXIT_SUCCESS, and counts only if this succeeds.
     */
    axm_status (*run)(const axm_options *options, int *exit_status, axm_error *error);
} axm_command;

extern const axm_command axm_access_command;
extern const axm_command axm_convert_command;
extern const axm_command axm_detect_command;
extern const axm_command axm_diff_command;
extern const axm_command axm_emit_command;
extern const axm_command axm_explain_command;
extern const axm_command axm_index_command;
extern const axm_command axm_info_command;
extern const axm_command axm_presets_command;
extern const axm_command axm_weights_command;

#endif
