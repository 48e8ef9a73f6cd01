#ifndef AXM_SUPPORT_JSON_UTF8_H
#define AXM_SUPPORT_JSON_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* Reads the first character of a text that is not empty, and returns its size: 0 if ill-formed. */
size_t axm_utf8_decode(const char *text, size_t length, uint32_t *code);

/* How many of the first bytes are well-formed UTF-8: `length`, if all of them are. */
size_t axm_utf8_valid_length(const char *text, size_t length);

#endif
