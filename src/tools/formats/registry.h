/* The list of formats, and how a file's is found. */
#ifndef AXM_TOOLS_FORMATS_REGISTRY_H
#define AXM_TOOLS_FORMATS_REGISTRY_H

#include "tools/formats/format.h"

extern const axm_format axm_arrow_file_format;
extern const axm_format axm_arrow_stream_format;
extern const axm_format axm_npy_format;
extern const axm_format axm_raw_format;
extern const axm_format axm_safetensors_format;

/* The format that a path's extension stands for, in either case, or NULL. */
const axm_format *axm_format_by_extension(const char *path);

/* The same for a file to write, with an error that lists the extensions. */
axm_status axm_format_for_output(const char *path, const axm_format **format, axm_error *error);

/* The format that an input's content shows; else an error that says what the file is, if known. */
axm_status axm_format_by_content(const axm_input *input, const axm_format **format,
                                 axm_error *error);

#endif
