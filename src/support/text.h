/* Building and scanning ASCII text, whatever the locale. */
#ifndef AXM_SUPPORT_TEXT_H
#define AXM_SUPPORT_TEXT_H

#include "support/error.h"

/* Text that grows in a fixed buffer. `length` counts what did not fit, too. */
typedef struct axm_text {
    char *buffer;
    size_t size;
    size_t length;
} axm_text;

void axm_text_append(axm_text *text, const char *format, ...) AXM_PRINTF(2, 3);

/* A list such as "[1,3,224,224]", by value, so that it can be made inside a call's arguments. */
typedef struct axm_list_text {
    char text[AXM_MAX_RANK * 21 + 3];
} axm_list_text;

axm_list_text axm_list_print(const int64_t *values, int count);

/* Reads decimal digits and moves `*cursor` past them. False if there are none, or too many. */
bool axm_scan_count(const char **cursor, int64_t *count);

/* Whether `typed` is this lower-case word, in any letter case. */
bool axm_same_word(const char *typed, const char *word);

static inline bool axm_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool axm_is_lower(char c) {
    return c >= 'a' && c <= 'z';
}

static inline bool axm_is_upper(char c) {
    return c >= 'A' && c <= 'Z';
}

static inline bool axm_is_letter(char c) {
    return axm_is_lower(c) || axm_is_upper(c);
}

static inline bool axm_is_space(char c) {
    return c == ' ' || c == '\t';
}

static inline const char *axm_after_spaces(const char *text) {
    while (axm_is_space(*text)) {
        text++;
    }
    return text;
}

static inline char axm_to_upper(char c) {
    return (char)(axm_is_lower(c) ? c - 'a' + 'A' : c);
}

static inline char axm_to_lower(char c) {
    return (char)(axm_is_upper(c) ? c - 'A' + 'a' : c);
}

#endif
