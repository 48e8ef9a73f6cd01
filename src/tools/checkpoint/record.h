/*
 * A layout and extents as one text, as rules and files hold them: "1HW(CM) C=32 M=2". Where the
 * tensor's integers carry 4-bit elements, their type comes first: "uint4 K(N8k) K=128 N=64".
 */
#ifndef AXM_TOOLS_CHECKPOINT_RECORD_H
#define AXM_TOOLS_CHECKPOINT_RECORD_H

#include <axismap/dtype.h>

#include "layout/extents.h"
#include "tools/formats/entry.h"

typedef struct axm_record {
    axm_layout layout;
    axm_extents extents;
    axm_dtype packed; /* or AXM_NO_DTYPE */
} axm_record;

/* The layout may be a preset, for elements of `dtype`. The extents may stand in brackets. */
axm_status axm_record_parse(axm_record *record, const char *text, axm_dtype dtype,
                            axm_error *error);

/* The same for what a file says of its tensor, which is never refused as ambiguous. */
axm_status axm_record_read(axm_record *record, const axm_entry *entry, axm_error *error);

/* Refuses to take 4-bit elements from a tensor whose record counts whole integers. */
axm_status axm_fail_mispacked(const axm_entry *entry, const char *afresh, axm_error *error);

/* Stands in where no axis needs its name: ABC for rank 3. */
axm_status axm_record_anonymous(axm_record *record, const axm_shape *shape, axm_error *error);

typedef struct axm_record_text {
    char text[sizeof "f4e2m1 " + AXM_LAYOUT_TEXT_SIZE + sizeof(axm_extents_text)];
} axm_record_text;

axm_record_text axm_record_print(const axm_record *record);

/* The layout or preset alone, as such a text spells it. */
axm_record_text axm_record_layout_text(const char *text);

#endif
