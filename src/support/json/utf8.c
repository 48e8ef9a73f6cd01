#include "support/json/utf8.h"

#include <stdbool.h>

size_t axm_utf8_decode(const char *text, size_t length, uint32_t *code) {
    static const uint32_t least_of_size[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t size = 0;
    while (((bytes[0] << size) & 0x80) != 0) {
        size++;
    }
    *code = bytes[0] & (0x7FU >> size);
    if (size < 2 || size > 4 || size > length) {
        return size == 0 ? 1 : 0;
    }
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    const bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least_of_size[size] || *code > 0x10FFFF || surrogate ? 0 : size;
}

size_t axm_utf8_valid_length(const char *text, size_t length) {
    uint32_t code = 0;
    size_t at = 0;
    for (size_t size = 1; size > 0 && at < length; at += size) {
        size = axm_utf8_decode(text + at, length - at, &code);
    }
    return at;
}
