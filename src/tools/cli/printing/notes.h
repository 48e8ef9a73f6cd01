/*
 * Notes say what a run left out. They are held until it ends, so that an error stays one line.
 */
#ifndef AXM_TOOLS_CLI_PRINTING_NOTES_H
#define AXM_TOOLS_CLI_PRINTING_NOTES_H

#include "support/error.h"

void axm_hold_note(const char *words);

/* Each prints what is held, and forgets it: a line for each note, or one line with an error. */
void axm_print_notes(void);
void axm_print_failure(const axm_error *error);

#endif
