#include "tools/cli/printing/notes.h"

#include "tools/cli/printing/print.h"

/* More than these would bury the first. */
enum { MAX_HELD = 20, MAX_IN_AN_ERROR = 3 };

static axm_error held[MAX_HELD];
static int held_count;
static bool has_overflowed;

void axm_hold_note(const char *words) {
    if (held_count == MAX_HELD) {
        has_overflowed = true;
        return;
    }
    axm_error_set(&held[held_count++], "%s", words);
}

static void forget_notes(void) {
    held_count = 0;
    has_overflowed = false;
}

void axm_print_notes(void) {
    for (int i = 0; i < held_count; i++) {
        axm_print_message("note: %s", held[i].message);
    }
    if (has_overflowed) {
        axm_print_message("note: there are more notes than these %d", MAX_HELD);
    }
    forget_notes();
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
    forget_notes();
}
