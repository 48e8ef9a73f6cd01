/* A file that is being read, at any offset. Errors do not name it. */
#ifndef AXM_TOOLS_FORMATS_INPUT_H
#define AXM_TOOLS_FORMATS_INPUT_H

#include <stdio.h>

#include <axismap/base.h>

typedef struct axm_input {
    FILE *file;
    int64_t size;
} axm_input;

/* The failure to open a file, as errno explains it. */
axm_status axm_cannot_open(axm_error *error);

/* Opens a regular file. */
axm_status axm_input_open(axm_input *input, const char *path, axm_error *error);

/* Does nothing to an input that is zero-initialised, or closed already. */
void axm_input_close(axm_input *input);

/* Reads exactly `size` bytes, and fails if the file ends before them. */
axm_status axm_input_read(const axm_input *input, int64_t offset, void *bytes, size_t size,
                          axm_error *error);

#endif
