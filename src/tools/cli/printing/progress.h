/* A line on the terminal that shows how far a long run is. Anywhere else it prints nothing. */
#ifndef AXM_TOOLS_CLI_PRINTING_PROGRESS_H
#define AXM_TOOLS_CLI_PRINTING_PROGRESS_H

#include <axismap/base.h>

typedef struct axm_progress {
    bool is_terminal;
    double total; /* bytes, as far as they can be foreseen */
    double due;   /* when to print next, in seconds */
    int width;    /* of the line that is showing */
} axm_progress;

axm_progress axm_progress_start(double total);

/* An axm_output's `on_write`, which never stops it. */
bool axm_progress_update(void *observer, int64_t size);

/* Erases the line. */
void axm_progress_end(axm_progress *progress);

#endif
