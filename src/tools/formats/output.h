/*
 * A file that appears complete or not at all: it is written under a temporary name, and then
 * renamed. Errors do not name it.
 */
#ifndef AXM_TOOLS_FORMATS_OUTPUT_H
#define AXM_TOOLS_FORMATS_OUTPUT_H

#include <stdio.h>
#include <sys/stat.h>

#include <axismap/base.h>

/* Not made from the output's name, which may be as long as a name can be. */
#define AXM_TEMPORARY_NAME ".axismap-XXXXXX"

/* What an output needs of the program, which alone may touch the process's signals. */
typedef struct axm_output_host {
    /* While they are held, signals that would end the program wait. */
    void (*hold_signals)(bool hold);

    /* Until the next call, such a signal removes these paths in order. NULL ends the list, or is
     * none. */
    void (*remove_on_signal)(const char *const *paths);
} axm_output_host;

/* For a library, which leaves the signals alone. */
extern const axm_output_host axm_no_output_host;

typedef struct axm_output {
    const axm_output_host *host;
    FILE *file;
    int64_t size;       /* written so far */
    bool has_failed;    /* tells a fault of the output from one of the input that feeds it */
    bool replaces;      /* an earlier file has this name */
    char *path;         /* with links followed; NULL for a pipe or a device, written in place */
    char *temporary[2]; /* one path or none, as a list for the host */

    /* If set after opening, this hears of the new size after each write. False stops it. */
    bool (*on_write)(void *observer, int64_t size);
    void *observer;
} axm_output;

/* The failure to write, as errno explains it. */
axm_status axm_cannot_write(axm_error *error);

/* The host is borrowed. Whether it succeeds or not, call axm_output_close(). */
axm_status axm_output_open(axm_output *output, const char *path, const axm_output_host *host,
                           axm_error *error);

/* Opens a new file in a temporary folder, with the owner and mode of `earlier`, if given. */
axm_status axm_output_create(axm_output *output, const char *path, const struct stat *earlier,
                             axm_error *error);

axm_status axm_output_write(axm_output *output, const void *bytes, size_t size, axm_error *error);

/* Hands the last bytes to the system. After this, only the renaming is left to fail. */
axm_status axm_output_finish(axm_output *output, axm_error *error);

/* Gives a finished file its name. */
axm_status axm_output_commit(axm_output *output, axm_error *error);

/* Removes what was not committed. */
void axm_output_close(axm_output *output);

#endif
