/*
 * A note is advice about input that is valid, but more often a slip than meant. It never changes a
 * result. The command prints notes on standard error, and Python raises them as warnings.
 *
 *     axm_notes notes = {0};
 *     axm_note_layout(&notes, "N-H-W-C", AXM_U8, NULL);
 *     for (int i = 0; i < notes.count; i++) {
 *         puts(notes.lines[i].message); // ... is read with H, W and C reversed, because ...
 *     }
 */
#ifndef AXM_LAYOUT_NOTES_H
#define AXM_LAYOUT_NOTES_H

#include <axismap/dtype.h>
#include <axismap/layout.h>

#include "support/error.h"

#define AXM_MAX_NOTES 8

/* Empty when zero-initialised. */
typedef struct axm_notes {
    int count;
    axm_error lines[AXM_MAX_NOTES];
} axm_notes;

/* Adds one line, unless the list has it already or is full. */
void axm_note(axm_notes *notes, const char *format, ...) AXM_PRINTF(2, 3);

/*
 * Notes on a layout as it was typed, in the notation or as a preset's name; none if it is invalid.
 * `dtype` and `extents` describe the tensor in this layout, and may be AXM_NO_DTYPE and NULL. Ask
 * even if planning fails: that "seq dim" has six axes is what explains a wrong rank.
 */
void axm_note_layout(axm_notes *notes, const char *text, axm_dtype dtype,
                     const axm_extents *extents);

/* Its two halves. The presets' half, and the choice between them, are in domains/. */
void axm_note_preset(axm_notes *notes, const char *name, axm_dtype dtype,
                     const axm_extents *extents);

/*
 * For a conversion with a mean or std: notes that it rounds to the source's integer type, if
 * neither a cast nor a zero point says so. A scale does not, since 1/255 is often meant to come
 * first. `remedy` is the caller's way to say "--cast f32".
 */
void axm_note_normalising(axm_notes *notes, axm_dtype dtype, axm_dtype cast, bool has_zero_point,
                          const char *remedy);

#endif
