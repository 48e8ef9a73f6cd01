/*
 * Notes are advice on standard error about a run that may not do what was meant. They are held
 * until it ends, so that each is printed once, and so that an error stays one line.
 */
#ifndef AXM_TOOLS_CLI_PRINTING_NOTES_H
#define AXM_TOOLS_CLI_PRINTING_NOTES_H

#include "layout/notes.h"

/* Holds a note, unless one of these words is held already. `place` is "", or "rules.txt: ". */
void axm_hold_note(const char *place, const char *words);
void axm_hold_notes(const char *place, const axm_notes *notes);

/* Holds the notes of axm_note_layout(). `text` may be NULL. */
void axm_hold_layout_notes(const char *text, axm_dtype dtype, const axm_extents *extents);

/* Each prints what is held, and forgets it: a line for each note, or one line with an error. */
void axm_print_notes(void);
void axm_print_failure(const axm_error *error);

#endif
