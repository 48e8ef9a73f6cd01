#include "tools/checkpoint/record.h"

#include <stdio.h>
#include <string.h>

#include <axismap/preset.h>

#include "layout/layout.h"
#include "support/text.h"

/* Where the extents start: at the word before the first "=", or else at the end. */
static char *find_extents(char *text) {
    char *start = strchr(text, '=');
    if (start == NULL) {
        return text + strlen(text);
    }
    while (start > text && axm_is_space(start[-1])) {
        start--;
    }
    while (start > text && strchr(" \t,[", start[-1]) == NULL) {
        start--;
    }
    return start;
}

/* Reads the extents, and leaves the layout's text in `layout`. */
static axm_status split(const char *text, axm_record_text *layout, axm_extents *extents,
                        axm_error *error) {
    if (strlen(text) >= sizeof layout->text) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a layout and its extents are past the limit of %zu bytes",
                        sizeof layout->text - 1);
    }
    snprintf(layout->text, sizeof layout->text, "%s", text + strspn(text, " \t"));
    char *list = find_extents(layout->text);
    char *opener = strchr(layout->text, '[');
    char *closer = strchr(list, ']');
    if (opener != NULL && opener < list && closer != NULL) {
        *opener = *closer = ' ';
    }
    AXM_TRY(axm_extents_parse(extents, list, error));
    while (list > layout->text && strchr(" \t,", list[-1]) != NULL) {
        list--;
    }
    *list = '\0';
    return AXM_OK;
}

axm_status axm_record_parse(axm_record *record, const char *text, axm_dtype dtype,
                            axm_error *error) {
    axm_record_text layout;
    AXM_TRY(split(text, &layout, &record->extents, error));
    return axm_layout_resolve(&record->layout, layout.text, dtype, error);
}

void axm_note_record(axm_notes *notes, const char *text, axm_dtype dtype,
                     const axm_extents *extents) {
    axm_record_text layout;
    axm_extents own;
    if (split(text, &layout, &own, NULL) == AXM_OK) {
        axm_note_layout(notes, layout.text, dtype, extents);
    }
}

axm_status axm_record_anonymous(axm_record *record, const axm_shape *shape, axm_error *error) {
    char letters[AXM_MAX_RANK + 1] = "ABCDEFGHIJKLMNOP";
    letters[shape->rank] = '\0';
    AXM_TRY(axm_layout_parse(&record->layout, letters, error));
    return axm_layout_extents(&record->layout, shape, NULL, &record->extents, error);
}

axm_record_text axm_record_print(const axm_layout *layout, const axm_extents *extents) {
    const axm_extents_text list = axm_extents_print(layout, extents);
    axm_record_text record;
    snprintf(record.text, sizeof record.text, "%s%s%s", axm_layout_spelling(layout).text,
             list.text[0] != '\0' ? " " : "", list.text);
    return record;
}
