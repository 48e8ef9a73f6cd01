#include "support/json/json.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "support/json/utf8.h"
#include "support/text.h"

/* A double holds any number of this many digits. */
enum { EXACT_DIGITS = 15 };

/* cJSON writes a global on every parse. */
static pthread_mutex_t parser_mutex = PTHREAD_MUTEX_INITIALIZER;

typedef struct scanner {
    const char *text;
    size_t length;
    size_t at;
} scanner;

static bool is_one_of(char c, const char *set) {
    return c != '\0' && strchr(set, c) != NULL;
}

static char peek(const scanner *in) {
    return (char)(in->at < in->length ? in->text[in->at] : '\0');
}

static bool skip_one(scanner *in, const char *set) {
    const bool found = is_one_of(peek(in), set);
    in->at += found ? 1 : 0;
    return found;
}

static bool skip_digits(scanner *in) {
    const size_t start = in->at;
    while (axm_is_digit(peek(in))) {
        in->at++;
    }
    return in->at > start;
}

static bool at_number(const scanner *in) {
    return peek(in) == '-' || axm_is_digit(peek(in));
}

static bool skip_number(scanner *in) {
    skip_one(in, "-");
    if ((!skip_one(in, "0") && !skip_digits(in)) || (skip_one(in, ".") && !skip_digits(in))) {
        return false;
    }
    if (skip_one(in, "eE")) {
        skip_one(in, "+-");
        return skip_digits(in);
    }
    return !axm_is_digit(peek(in));
}

/* cJSON takes a bad \u escape for \u0000, which would end the string early. */
static bool skip_escape(scanner *in) {
    if (!skip_one(in, "u")) {
        return skip_one(in, "\"\\/bfnrt");
    }
    for (int i = 0; i < 4; i++) {
        if (!skip_one(in, "0123456789abcdefABCDEF")) {
            return false;
        }
    }
    return memcmp(in->text + in->at - 4, "0000", 4) != 0;
}

static bool skip_string(scanner *in) {
    in->at++;
    for (char c = peek(in); (unsigned char)c >= ' '; c = peek(in)) {
        in->at++;
        if (c == '"') {
            return true;
        }
        if (c == '\\' && !skip_escape(in)) {
            return false;
        }
    }
    return false;
}

/* Checks the spelling of tokens. Their order, and the three literals, are left to cJSON. */
static bool skip_token(scanner *in) {
    if (peek(in) == '"') {
        return skip_string(in);
    }
    return at_number(in) ? skip_number(in) : skip_one(in, "{}[],: \t\r\ntruefalsn");
}

static axm_status unexpected(const scanner *in, axm_error *error) {
    if (in->at >= 6 && memcmp(in->text + in->at - 6, "\\u0000", 6) == 0) {
        return AXM_FAIL(error, AXM_INVALID, "\\u0000 is not allowed, at byte %zu", in->at - 6);
    }
    if (in->at >= in->length) {
        return AXM_FAIL(error, AXM_INVALID, "the text ends too soon, at byte %zu", in->length);
    }
    return AXM_FAIL(error, AXM_INVALID, "unexpected text at byte %zu", in->at);
}

static axm_status check_text(scanner in, axm_error *error) {
    const size_t valid = axm_utf8_valid_length(in.text, in.length);
    if (valid < in.length) {
        return AXM_FAIL(error, AXM_INVALID, "byte %zu is not UTF-8", valid);
    }
    int depth = 0;
    while (in.at < in.length) {
        const char c = peek(&in);
        depth += (c == '[' || c == '{' ? 1 : 0) - (c == ']' || c == '}' ? 1 : 0);
        if (depth > AXM_JSON_MAX_DEPTH) {
            return AXM_FAIL(error, AXM_LIMIT, "the JSON nests deeper than the limit of %d",
                            AXM_JSON_MAX_DEPTH);
        }
        if (depth < 0 || !skip_token(&in)) {
            return unexpected(&in, error);
        }
    }
    return depth == 0 && in.length > 0 ? AXM_OK : unexpected(&in, error);
}

/* Gives a number its own text, as `valuestring`, unless it is a few digits and nothing else. */
static bool keep_spelling(cJSON *number, scanner *in) {
    while (!at_number(in)) {
        skip_token(in);
    }
    scanner digits = *in;
    const size_t start = in->at;
    skip_digits(&digits);
    skip_number(in);
    const size_t length = in->at - start;
    if (digits.at == in->at && length <= EXACT_DIGITS) {
        return true;
    }
    number->valuestring = cJSON_malloc(length + 1);
    if (number->valuestring != NULL) {
        memcpy(number->valuestring, in->text + start, length);
        number->valuestring[length] = '\0';
    }
    return number->valuestring != NULL;
}

/* The tree holds its numbers in the order of the text. */
static bool keep_spellings(cJSON *item, scanner *in) {
    for (; item != NULL; item = item->next) {
        if (!(cJSON_IsNumber(item) ? keep_spelling(item, in) : keep_spellings(item->child, in))) {
            return false;
        }
    }
    return true;
}

axm_status axm_json_parse(cJSON **root, const char *text, size_t length, size_t max_length,
                          axm_error *error) {
    *root = NULL;
    if (length > max_length) {
        return AXM_FAIL(error, AXM_LIMIT, "%zu bytes of JSON are more than the limit of %zu",
                        length, max_length);
    }
    scanner start = {text, length, 0};
    AXM_TRY(check_text(start, error));

    const char *end = text;
    pthread_mutex_lock(&parser_mutex);
    errno = 0;
    cJSON *parsed = cJSON_ParseWithLengthOpts(text, length, &end, false);
    const bool out_of_memory = parsed == NULL && errno == ENOMEM;
    pthread_mutex_unlock(&parser_mutex);

    scanner rest = {text, length, (size_t)(end - text)};
    while (skip_one(&rest, " \t\r\n")) {
    }
    const bool whole = parsed != NULL && rest.at == length;
    if (whole && keep_spellings(parsed, &start)) {
        *root = parsed;
        return AXM_OK;
    }
    cJSON_Delete(parsed);
    if (whole || out_of_memory) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %zu bytes of JSON", length);
    }
    return unexpected(&rest, error);
}

axm_status axm_json_member(const cJSON *object, const char *key, const cJSON **member,
                           axm_error *error) {
    *member = NULL;
    if (!cJSON_IsObject(object)) {
        return AXM_FAIL(error, AXM_INVALID, "expected an object, with the key \"%s\"", key);
    }
    for (const cJSON *item = object->child; item != NULL; item = item->next) {
        if (strcmp(item->string, key) != 0) {
            continue;
        }
        if (*member != NULL) {
            return AXM_FAIL(error, AXM_INVALID, "the key \"%s\" appears twice", key);
        }
        *member = item;
    }
    return AXM_OK;
}

axm_status axm_json_count(const cJSON *item, int64_t *count, axm_error *error) {
    if (!cJSON_IsNumber(item)) {
        return AXM_FAIL(error, AXM_INVALID, "expected a whole number");
    }
    const char *cursor = item->valuestring;
    if (cursor == NULL) {
        *count = (int64_t)item->valuedouble;
    } else if (!axm_scan_count(&cursor, count) || *cursor != '\0') {
        return AXM_FAIL(error, AXM_INVALID, "%s is not a whole number from 0 to 2^63 - 1",
                        item->valuestring);
    }
    return AXM_OK;
}

cJSON *axm_json_create_integer(int64_t value) {
    char text[sizeof "-9223372036854775808"];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    return cJSON_CreateRaw(text);
}

cJSON *axm_json_create_integers(const int64_t *values, int count) {
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        list = axm_json_append(list, axm_json_create_integer(values[i]));
    }
    return list;
}

cJSON *axm_json_append(cJSON *list, cJSON *item) {
    if (!cJSON_AddItemToArray(list, item)) {
        cJSON_Delete(list);
        cJSON_Delete(item);
        return NULL;
    }
    return list;
}

cJSON *axm_json_extend(cJSON *object, const axm_json_pair *pairs) {
    for (; pairs->key != NULL; pairs++) {
        if (!axm_json_add(object, pairs->key, pairs->item)) {
            cJSON_Delete(object);
            object = NULL;
        }
    }
    return object;
}

cJSON *axm_json_freeze(cJSON *item) {
    char *text = cJSON_PrintUnformatted(item);
    cJSON_Delete(item);
    cJSON *frozen = cJSON_CreateRaw(text);
    cJSON_free(text);
    return frozen;
}

bool axm_json_add(cJSON *object, const char *key, cJSON *item) {
    if (!cJSON_AddItemToObject(object, key, item)) {
        cJSON_Delete(item);
        return false;
    }
    return true;
}
