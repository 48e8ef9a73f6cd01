/* Writing a file, whatever its format. */
#ifndef AXM_TOOLS_FORMATS_WRITER_H
#define AXM_TOOLS_FORMATS_WRITER_H

#include "tools/formats/format.h"

/* Whether writing `to` keeps all else that a file in `from` holds. */
static inline bool axm_format_rewrites(const axm_format *from, const axm_format *to) {
    return to->rewrite != NULL && to->rewrite == from->rewrite;
}

/* Writes the job's file, and finishes the output. It is the caller's to commit. */
axm_status axm_write(const axm_format *format, const axm_job *job, axm_output *output,
                     axm_error *error);

/* About how many bytes axm_write() will write. */
double axm_expected_size(const axm_format *format, const axm_job *job);

/* What the reader's file holds that a file in `format` with `entry` converted will not, or "". */
axm_error axm_write_losses(const axm_format *format, const axm_reader *reader,
                           const axm_entry *entry);

#endif
