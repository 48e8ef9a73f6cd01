/* The list of notes, and those on notation and on element types. */
#include "layout/notes.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "layout/cast.h"
#include "support/text.h"

void axm_note(axm_notes *notes, const char *format, ...) {
    if (notes->count == AXM_MAX_NOTES) {
        return;
    }
    char *line = notes->lines[notes->count].message;
    va_list arguments;
    va_start(arguments, format);
    (void)axm_vsnprintf(line, sizeof notes->lines[0].message, format, arguments);
    va_end(arguments);
    for (int i = 0; i < notes->count; i++) {
        if (strcmp(notes->lines[i].message, line) == 0) {
            return;
        }
    }
    notes->count++;
}

void axm_note_normalising(axm_notes *notes, axm_dtype dtype, axm_dtype cast, bool has_zero_point,
                          const char *remedy) {
    if (axm_dtype_is_integer(dtype) && cast == AXM_NO_DTYPE && !has_zero_point) {
        axm_note(notes,
                 "the normalised values are rounded and clamped to %s, the source's type; to keep "
                 "them, give %s",
                 axm_dtype_name(dtype), remedy);
    }
}
