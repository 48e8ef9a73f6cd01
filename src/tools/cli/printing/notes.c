#include "tools/cli/printing/notes.h"

#include <string.h>

#include "tools/cli/printing/print.h"

/* More than these would bury the first. */
enum { MAX_HELD = 20, MAX_IN_AN_ERROR = 3 };

typedef struct held_note {
    axm_error words;
    axm_error line; /* the words after their place */
} held_note;

static held_note held[MAX_HELD];
static int held_count;
static bool has_overflowed;

void axm_hold_note(const char *place, const char *words) {
    held_note note;
    axm_error_set(&note.words, "%s", words);
    for (int i = 0; i < held_count; i++) {
        if (strcmp(held[i].words.message, note.words.message) == 0) {
            return;
        }
    }
    if (held_count == MAX_HELD) {
        has_overflowed = true;
        return;
    }
    axm_error_set(&note.line, "%s%s", place, words);
    held[held_count++] = note;
}

void axm_hold_notes(const char *place, const axm_notes *notes) {
    for (int i = 0; i < notes->count; i++) {
        axm_hold_note(place, notes->lines[i].message);
    }
}

void axm_hold_layout_notes(const char *text, axm_dtype dtype, const axm_extents *extents) {
    if (text != NULL) {
        axm_notes notes = {0};
        axm_note_layout(&notes, text, dtype, extents);
        axm_hold_notes("", &notes);
    }
}

static void forget_notes(void) {
    held_count = 0;
    has_overflowed = false;
}

void axm_print_notes(void) {
    for (int i = 0; i < held_count; i++) {
        axm_print_message("note: %s", held[i].line.message);
    }
    if (has_overflowed) {
        axm_print_message("note: there are more notes than these %d", MAX_HELD);
    }
    forget_notes();
}

/* A note often explains the failure: "seq dim" has six axes, and so fits no matrix. */
void axm_print_failure(const axm_error *error) {
    fputs("axismap: ", stderr);
    axm_print_safely(stderr, error->message);
    for (int i = 0; i < held_count && i < MAX_IN_AN_ERROR; i++) {
        fputs(" (note: ", stderr);
        axm_print_safely(stderr, held[i].line.message);
        fputc(')', stderr);
    }
    fputc('\n', stderr);
    forget_notes();
}
