/* Extents by axis letter. */
#include "layout/extents.h"

#include <inttypes.h>
#include <string.h>

#include "support/text.h"

axm_status axm_extents_set(axm_extents *extents, char axis, int64_t extent, axm_error *error) {
    if (!axm_is_letter(axis)) {
        return AXM_FAIL(error, AXM_INVALID, "an axis is named by one letter, from A to Z");
    }
    if (extent < AXM_UNKNOWN) {
        return AXM_FAIL(error, AXM_INVALID, "the extent %c=%" PRId64 " is negative",
                        axm_to_upper(axis), extent);
    }
    const int place = axm_to_upper(axis) - 'A';
    extents->values[place] = extent;
    extents->known_bits &= ~(1U << place);
    extents->known_bits |= extent != AXM_UNKNOWN ? 1U << place : 0;
    return AXM_OK;
}

int64_t axm_extents_get(const axm_extents *extents, char axis) {
    const int place = axm_to_upper(axis) - 'A';
    const bool known = axm_is_letter(axis) && (extents->known_bits >> place & 1) != 0;
    return known ? extents->values[place] : AXM_UNKNOWN;
}

static bool scan_extent(const char **at, int64_t *extent) {
    *at += strspn(*at, " \t");
    if (**at != '=') {
        return false;
    }
    *at += 1 + strspn(*at + 1, " \t");
    return axm_scan_count(at, extent) && strchr(" \t,", **at) != NULL;
}

axm_status axm_extents_parse(axm_extents *extents, const char *text, axm_error *error) {
    *extents = (axm_extents){0};
    for (const char *at = text + strspn(text, " \t,"); *at != '\0'; at += strspn(at, " \t,")) {
        const char *item = at;
        const char axis = axm_to_upper(*at++);
        int64_t extent = 0;
        if (!axm_is_letter(axis) || !scan_extent(&at, &extent)) {
            return AXM_FAIL(error, AXM_INVALID,
                            "\"%.64s\" is not an extent; give a letter and a whole number, as in "
                            "C=20",
                            item);
        }
        if (axm_extents_get(extents, axis) != AXM_UNKNOWN) {
            return AXM_FAIL(error, AXM_INVALID, "the extent of %c is given twice", axis);
        }
        AXM_TRY(axm_extents_set(extents, axis, extent, error));
    }
    return AXM_OK;
}

axm_status axm_extents_merge(axm_extents *extents, const axm_extents *more, axm_error *error) {
    for (int letter = 'A'; letter <= 'Z'; letter++) {
        const int64_t earlier = axm_extents_get(extents, (char)letter);
        const int64_t later = axm_extents_get(more, (char)letter);
        if (later == AXM_UNKNOWN) {
            continue;
        }
        if (earlier != AXM_UNKNOWN && earlier != later) {
            return AXM_FAIL(error, AXM_INVALID, "%c=%" PRId64 " contradicts %c=%" PRId64, letter,
                            later, letter, earlier);
        }
        AXM_TRY(axm_extents_set(extents, (char)letter, later, error));
    }
    return AXM_OK;
}

axm_status axm_axes_parse(char letters[AXM_MAX_AXES + 1], const char *name, const char *text,
                          axm_error *error) {
    size_t count = 0;
    const char *at = text + strspn(text, " \t,");
    for (; axm_is_letter(*at) && memchr(letters, axm_to_upper(*at), count) == NULL;
         at += 1 + strspn(at + 1, " \t,")) {
        letters[count++] = axm_to_upper(*at);
    }
    letters[count] = '\0';
    if (count == 0 || *at != '\0') {
        return AXM_FAIL(
            error, AXM_INVALID,
            "%s cannot be \"%.64s\"; give one letter for each axis, once, as in C or CM", name,
            text);
    }
    return AXM_OK;
}

axm_extents_text axm_extents_print(const axm_layout *layout, const axm_extents *extents) {
    axm_extents_text list = {""};
    axm_text text = {list.text, sizeof list.text, 0};
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(layout, letters);
    for (const char *axis = letters; *axis != '\0'; axis++) {
        const int64_t extent = axm_extents_get(extents, *axis);
        if (extent != AXM_UNKNOWN) {
            axm_text_append(&text, "%s%c=%" PRId64, text.length > 0 ? " " : "", *axis, extent);
        }
    }
    return list;
}
