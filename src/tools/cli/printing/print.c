#include "tools/cli/printing/print.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "support/json/utf8.h"

/* A longer cell sticks out, so that it does not push every other line apart. */
enum { MAX_COLUMN_WIDTH = 80 };

typedef struct character {
    size_t length;
    bool is_valid; /* else it is one byte of broken UTF-8, and `code` is that byte */
    uint32_t code;
} character;

static character next_character(const char *text) {
    uint32_t code = 0;
    const size_t length = axm_utf8_decode(text, strnlen(text, 4), &code);
    return length > 0 ? (character){length, true, code}
                      : (character){1, false, (unsigned char)*text};
}

/* Not a control, a line separator, or a mark that reorders the text around it. */
static bool is_safe(character c) {
    return c.is_valid && c.code >= ' ' && !(c.code >= 0x7F && c.code <= 0x9F) && c.code != 0x61C &&
           c.code != 0x200E && c.code != 0x200F && !(c.code >= 0x2028 && c.code <= 0x202E) &&
           !(c.code >= 0x2066 && c.code <= 0x2069);
}

static void print_escaped(FILE *stream, const char *text, bool is_json) {
    const char *unprinted = text;
    while (*text != '\0') {
        const character c = next_character(text);
        if (!is_safe(c)) {
            fwrite(unprinted, 1, (size_t)(text - unprinted), stream);
            unprinted = text + c.length;
            if (is_json || c.length > 1) {
                fprintf(stream, "\\u%04" PRIx32, c.is_valid ? c.code : 0xFFFD);
            } else {
                fprintf(stream, "\\x%02" PRIx32, c.code);
            }
        }
        text += c.length;
    }
    fputs(unprinted, stream);
}

void axm_print_safely(FILE *stream, const char *text) {
    print_escaped(stream, text, false);
}

axm_status axm_print_json_value(cJSON *value, axm_error *error) {
    char *text = cJSON_PrintUnformatted(value);
    cJSON_Delete(value);
    if (text == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the JSON");
    }
    print_escaped(stdout, text, true);
    putchar('\n');
    cJSON_free(text);
    return AXM_OK;
}

/* The columns that axm_print_safely() takes. */
static size_t printed_width(const char *text) {
    size_t width = 0;
    while (*text != '\0') {
        const character c = next_character(text);
        const int columns = is_safe(c) ? wcwidth((wchar_t)c.code) : c.length > 1 ? 6 : 4;
        width += columns >= 0 ? (size_t)columns : 1;
        text += c.length;
    }
    return width;
}

size_t axm_widen(size_t width, const char *text) {
    const size_t needed = printed_width(text);
    return needed > width && needed <= MAX_COLUMN_WIDTH ? needed : width;
}

void axm_print_padded(const char *text, size_t width) {
    const size_t used = printed_width(text);
    axm_print_safely(stdout, text);
    printf("%*s", 2 + (int)(used < width ? width - used : 0), "");
}

void axm_print_message(const char *format, ...) {
    char message[2 * sizeof(axm_error)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs("axismap: ", stderr);
    axm_print_safely(stderr, message);
    fputc('\n', stderr);
}

axm_status axm_print_flush(axm_error *error) {
    const bool flushed = fflush(stdout) == 0;
    if (flushed && !ferror(stdout)) {
        return AXM_OK;
    }
    return AXM_FAIL(error, AXM_SYSTEM,
                    "standard output: cannot write: %s; send it where all of it is taken",
                    flushed ? "some of it was refused" : strerror(errno));
}

axm_extents_text axm_coordinates_print(const char *letters, const int64_t *coordinates) {
    axm_extents_text printed = {""};
    axm_text text = {printed.text, sizeof printed.text, 0};
    for (int i = 0; letters[i] != '\0'; i++) {
        axm_text_append(&text, "%s%c=%" PRId64, i > 0 ? " " : "", letters[i], coordinates[i]);
    }
    return printed;
}

axm_index axm_stored_index(const axm_shape *shape, int64_t offset) {
    axm_index index = {shape->rank, {0}};
    for (int i = shape->rank - 1; i >= 0; i--) {
        index.coordinates[i] = offset % shape->extents[i];
        offset /= shape->extents[i];
    }
    return index;
}
