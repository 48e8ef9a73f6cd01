/* Whether a cast would do more to a file's tensor than round it. */
#ifndef AXM_TOOLS_FORMATS_CAST_CHECK_H
#define AXM_TOOLS_FORMATS_CAST_CHECK_H

#include "tools/formats/format.h"

/*
 * Reads the tensor, and fails with AXM_INVALID if an integer type would change any value, or a
 * floating type would make a finite one infinite, or all of them zero. The message ends in
 * `remedy`.
 */
axm_status axm_check_cast(axm_reader *reader, const axm_entry *entry, axm_dtype to,
                          const char *remedy, axm_error *error);

#endif
