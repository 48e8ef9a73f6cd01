/*
 * A file that appears complete or not at all: it is written under a temporary name, which the
 * signals that end a program remove. One may be open at a time. Errors do not name it.
 */
#ifndef AXM_FORMATS_OUTPUT_H
#define AXM_FORMATS_OUTPUT_H

#include <stdio.h>

#include <axismap/base.h>

typedef struct axm_output {
    FILE *file;
    int64_t size;    /* written so far */
    bool has_failed; /* tells a fault of the output from one of the input that feeds it */
    bool replaces;   /* an earlier file has this name */
    char *path;      /* with links followed; NULL for a pipe or a device, written in place */
    char *temporary;

    /* If set after opening, this hears of the new size after each write. */
    void (*on_write)(void *observer, int64_t size);
    void *observer;
} axm_output;

/* Whether it succeeds or not, call axm_output_close() in the end. */
axm_status axm_output_open(axm_output *output, const char *path, axm_error *error);

axm_status axm_output_write(axm_output *output, const void *bytes, size_t size, axm_error *error);

/* Hands the last bytes to the system. After this, only the renaming is left to fail. */
axm_status axm_output_finish(axm_output *output, axm_error *error);

/* Gives a finished file its name. */
axm_status axm_output_commit(axm_output *output, axm_error *error);

/* Removes what was not committed. */
void axm_output_close(axm_output *output);

#endif
