/* Trees of struct ArrowSchema. Calls other than the checks take a tree that has passed one. */
#ifndef AXM_ARROW_C_SCHEMA_H
#define AXM_ARROW_C_SCHEMA_H

#include <axismap/arrow_abi.h>

#define AXM_ARROW_MAX_DEPTH 64

#define AXM_EXTENSION_NAME_KEY "ARROW:extension:name"
#define AXM_EXTENSION_METADATA_KEY "ARROW:extension:metadata"

/* Bytes that need not end in a NUL. */
typedef struct axm_c_bytes {
    const char *data;
    size_t size;
} axm_c_bytes;

/* Checks formats, children and metadata. `release` is not looked at: a borrowed tree needs none. */
axm_status axm_c_schema_check(const struct ArrowSchema *schema, axm_error *error);

/* The same for a caller's field, which must not be released. */
axm_status axm_c_field_check(const struct ArrowSchema *field, axm_error *error);

/* A deep copy, for the caller to release. On failure `copy` is marked released. */
axm_status axm_c_schema_copy(const struct ArrowSchema *schema, struct ArrowSchema *copy,
                             axm_error *error);

/* Compares types. Of a field's name, nullability and metadata, only what is part of one counts. */
bool axm_c_schema_same_type(const struct ArrowSchema *a, const struct ArrowSchema *b);

/* The value of a key in the field's metadata; its `data` is NULL if there is none. */
axm_c_bytes axm_c_schema_find(const struct ArrowSchema *schema, const char *key);

/* Encodes keys and values, which alternate in `texts`. Free the result; NULL if out of memory. */
char *axm_c_schema_encode_metadata(const char *const *texts, int pair_count);

#endif
