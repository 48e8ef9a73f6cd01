/* Writing a job's file. */
#ifndef AXM_TOOLS_CLI_SAVE_H
#define AXM_TOOLS_CLI_SAVE_H

#include "tools/cli/source.h"

/* Writes the job, which reads `source`, to `path`. Errors name the file at fault. */
axm_status axm_save(const char *path, const axm_format *format, const axm_source *source,
                    const axm_job *job, axm_error *error);

#endif
