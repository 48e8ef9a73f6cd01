
#include "tools/cli/printing/print.h"

/* More than these would bury the first. */
enum { MAX_HELD = 20, MAX_IN_AN_ERROR = 3 };

static axm_error held[MAX_HELD];
static int held_count; /* one more than MAX_HELD if some were lost */

void axm_hold_note(const char *words) {
    if (held_count < MAX_HELD) {
        axm_error_set(&held[held_count], "%s", words);
    }
    held_count += held_count <= MAX_HELD ? 1 : 0;
}

void axm_print_notes(void) {
    for (int i = 0; i < held_count && i < MAX_HELD; i++) {
        axm_print_message("note: %s", held[i].message);
    }
    if (held_count > MAX_HELD) {
        axm_print_message("note: there are more notes than these %d", MAX_HELD);
    }
    held_count = 0;
}

/* A note may explain the failure. */
void axm_print_failure(const axm_error *error) {
    fputs("axismap: ", stderr);
    axm_print_safely(stderr, error->message);
    for (int i = 0; i < held_count && i < MAX_IN_AN_ERROR; i++) {
        fputs(" (note: ", stderr);
        axm_print_safely(stderr, held[i].message);
        fputc(')', stderr);
    }
    fputc('\n', stderr);
    held_count = 0;
}
