#include "tools/cli/printing/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double quiet_seconds = 0.5;
static const double seconds_between_lines = 0.1;

/* A tensor that goes whole writes nothing for a while, so from this size the line shows at once. */
static const double surely_long_size = 5e8;

static double now(void) {
    struct timespec time = {0, 0};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

axm_progress axm_progress_start(double total) {
    const double wait = total < surely_long_size ? quiet_seconds : 0;
    axm_progress progress = {isatty(STDERR_FILENO) == 1, total, now() + wait, 0};
    axm_progress_update(&progress, 0);
    return progress;
}

bool axm_progress_update(void *observer, int64_t size) {
    axm_progress *progress = observer;
    if (!progress->is_terminal || now() < progress->due) {
        return true;
    }
    const double done = (double)size;
    const int percent = done < progress->total ? (int)(100 * done / progress->total) : 99;
    progress->width = fprintf(stderr, "\raxismap: %2d%%, %.0f MB written", percent, done / 1e6) - 1;
    progress->due = now() + seconds_between_lines;
    return true;
}

void axm_progress_end(axm_progress *progress) {
    if (progress->width > 0) {
        fprintf(stderr, "\r%*s\r", progress->width, "");
    }
    progress->width = 0;
}
