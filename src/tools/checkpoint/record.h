/* A layout and extents as one text, as rules and files hold them: "1HW(CM) C=32 M=2". */
#ifndef AXM_TOOLS_CHECKPOINT_RECORD_H
#define AXM_TOOLS_CHECKPOINT_RECORD_H

#include <axismap/dtype.h>

#include "layout/extents.h"
#include "layout/notes.h"

typedef struct axm_record {
    axm_layout layout;
    axm_extents extents;
} axm_record;

/* The layout may be a preset, for elements of `dtype`. The extents may stand in brackets. */
axm_status axm_record_parse(axm_record *record, const char *text, axm_dtype dtype,
                            axm_error *error);

/* As axm_note_layout(), for the layout in such a text. */
void axm_note_record(axm_notes *notes, const char *text, axm_dtype dtype,
                     const axm_extents *extents);

/* Stands in where no axis needs its name: ABC for rank 3. */
axm_status axm_record_anonymous(axm_record *record, const axm_shape *shape, axm_error *error);

typedef struct axm_record_text {
    char text[AXM_LAYOUT_TEXT_SIZE + sizeof(axm_extents_text)];
} axm_record_text;

axm_record_text axm_record_print(const axm_layout *layout, const axm_extents *extents);

#endif
