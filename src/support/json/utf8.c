#include "support/json/utf8.h"

#include <stdbool.h>
#include <stdint.h>

/* The size of the character that starts with a byte above ASCII, or 0 if it is ill-formed. */
static size_t character_size(const unsigned char *bytes, size_t available) {
    static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t size = 0;
    while (((bytes[0] << size) & 0x80) != 0) {
        size++;
    }
    if (size < 2 || size > 4 || size > available) {
        return 0;
    }
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code < least_of_size[size] || code > 0x10FFFF || surrogate ? 0 : size;
}

size_t axm_utf8_valid_length(const char *text, size_t length) {
    const unsigned char *bytes = (const unsigned char *)text;
    size_t at = 0;
    while (at < length) {
        const size_t size = bytes[at] < 0x80 ? 1 : character_size(bytes + at, length - at);
        if (size == 0) {
            break;
        }
        at += size;
    }
    return at;
}
