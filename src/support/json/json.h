/*
 * The one way into cJSON's parser, which on its own is lax, inexact and unsafe on many threads.
 *
 * Walk a large array or object with cJSON_ArrayForEach: every lookup by index or key is linear.
 */
#ifndef AXM_SUPPORT_JSON_JSON_H
#define AXM_SUPPORT_JSON_JSON_H

#include <cjson/cJSON.h>

#include <axismap/base.h>

#define AXM_JSON_MAX_DEPTH 64

/*
 * Parses `length` bytes, which need no NUL, and must be one value of strict JSON in UTF-8, without
 * \u0000. Free `*root` with cJSON_Delete(); on failure it is NULL. The status is AXM_LIMIT past
 * `max_length` or the depth, and the message gives the cause alone: "unexpected text at byte 9".
 */
axm_status axm_json_parse(cJSON **root, const char *text, size_t length, size_t max_length,
                          axm_error *error);

/* Finds a key, in its exact case; `*member` is NULL if it is absent. Fails if it appears twice. */
axm_status axm_json_member(const cJSON *object, const char *key, const cJSON **member,
                           axm_error *error);

/* Reads a parsed whole number from 0 to INT64_MAX, exactly. The message quotes any other. */
axm_status axm_json_count(const cJSON *item, int64_t *count, axm_error *error);

/* Out of memory, or given a NULL, the calls below delete their arguments and give NULL. */

/* An item that prints as exactly this number, or this list. */
cJSON *axm_json_create_integer(int64_t value);
cJSON *axm_json_create_integers(const int64_t *values, int count);

cJSON *axm_json_append(cJSON *list, cJSON *item);

typedef struct axm_json_pair {
    const char *key; /* NULL ends a list of pairs */
    cJSON *item;
} axm_json_pair;

cJSON *axm_json_extend(cJSON *object, const axm_json_pair *pairs);
#define AXM_JSON_WITH(object, ...) axm_json_extend(object, (axm_json_pair[]){__VA_ARGS__, {0}})
#define AXM_JSON_OBJECT(...) AXM_JSON_WITH(cJSON_CreateObject(), __VA_ARGS__)

/* In place of `item`, one that prints the same but takes a fraction of the memory. */
cJSON *axm_json_freeze(cJSON *item);

/* Gives `item` to `object`. False, with `item` deleted, if either is NULL or memory runs out. */
bool axm_json_add(cJSON *object, const char *key, cJSON *item);

#endif
