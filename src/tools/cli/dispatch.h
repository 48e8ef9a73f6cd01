/*
 * The command line. A run goes from here through the options (options/) to one command (commands/),
 * which opens its files (source.h), has a library do the work, and prints the result (printing/).
 *
 * For "diff a.npy b.npy --from NCHW --to NHWC", the word "diff" finds axm_diff_command, whose bits
 * say that --from and --to are allowed. It loads both files, calls axm_diff(), and prints the
 * mismatches that it is given.
 */
#ifndef AXM_TOOLS_CLI_DISPATCH_H
#define AXM_TOOLS_CLI_DISPATCH_H

#include <axismap/base.h>

/* Runs the words after the program's name. The caller prints any error, and the notes. */
axm_status axm_command_run(int word_count, char *const *words, int *exit_status, axm_error *error);

#endif
