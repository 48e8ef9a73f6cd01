#include "tools/checkpoint/record.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/packed.h"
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

/* Reads the type and the extents, and leaves the layout's text in `layout`. */
static axm_status split(const char *text, axm_record_text *layout, axm_record *record,
                        axm_error *error) {
    if (strlen(text) >= sizeof layout->text) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a layout and its extents are past the limit of %zu bytes",
                        sizeof layout->text - 1);
    }
    text = axm_after_spaces(text);
    record->packed = AXM_NO_DTYPE;
    for (axm_dtype dtype = AXM_INT4; axm_dtype_is_packed(dtype); dtype++) {
        const size_t length = strlen(axm_dtype_name(dtype));
        if (strncasecmp(text, axm_dtype_name(dtype), length) == 0 && axm_is_space(text[length])) {
            record->packed = dtype;
            text += length;
        }
    }
    memcpy(layout->text, text, strlen(text) + 1);
    char *list = find_extents(layout->text);
    char *opener = strchr(layout->text, '[');
    char *closer = strchr(list, ']');
    if (opener != NULL && opener < list && closer != NULL) {
        *opener = *closer = ' ';
    }
    AXM_TRY(axm_extents_parse(&record->extents, list, error));
    while (list > layout->text && strchr(" \t,", list[-1]) != NULL) {
        list--;
    }
    *list = '\0';
    return AXM_OK;
}

axm_status axm_record_parse(axm_record *record, const char *text, axm_dtype dtype,
                            axm_error *error) {
    axm_record_text layout;
    AXM_TRY(split(text, &layout, record, error));
    if (record->packed == AXM_NO_DTYPE) {
        record->packed = axm_preset_dtype(layout.text);
    }
    return axm_layout_resolve(&record->layout, layout.text,
                              record->packed != AXM_NO_DTYPE ? record->packed : dtype, error);
}

axm_status axm_record_read(axm_record *record, const axm_entry *entry, axm_error *error) {
    if (entry->layout == NULL) {
        return AXM_FAIL(error, AXM_INVALID, "it has no layout on record");
    }
    axm_record_text layout;
    AXM_TRY(split(entry->layout, &layout, record, error));
    return axm_layout_parse_literally(&record->layout, layout.text, error);
}

axm_status axm_fail_mispacked(const axm_entry *entry, const char *afresh, axm_error *error) {
    return AXM_FAIL(error, AXM_INVALID,
                    "it is mis-packed: its record, \"%.120s\", counts whole integers, not 4-bit "
                    "elements; convert the original file, or add %s if the record is wrong",
                    entry->layout, afresh);
}

axm_record_text axm_record_layout_text(const char *text) {
    axm_record_text layout = {""};
    axm_record ignored;
    (void)split(text, &layout, &ignored, NULL);
    return layout;
}

axm_status axm_record_anonymous(axm_record *record, const axm_shape *shape, axm_error *error) {
    char letters[AXM_MAX_RANK + 1] = "ABCDEFGHIJKLMNOP";
    letters[shape->rank] = '\0';
    record->packed = AXM_NO_DTYPE;
    AXM_TRY(axm_layout_parse(&record->layout, letters, error));
    return axm_layout_extents(&record->layout, shape, NULL, &record->extents, error);
}

axm_record_text axm_record_print(const axm_record *record) {
    const axm_extents_text list = axm_extents_print(&record->layout, &record->extents);
    const bool is_packed = record->packed != AXM_NO_DTYPE;
    axm_record_text printed;
    snprintf(printed.text, sizeof printed.text, "%s%s%s%s%s",
             is_packed ? axm_dtype_name(record->packed) : "", is_packed ? " " : "",
             axm_layout_spelling(&record->layout).text, list.text[0] != '\0' ? " " : "", list.text);
    return printed;
}
