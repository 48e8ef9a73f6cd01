/* What a file says of one of its tensors. */
#ifndef AXM_TOOLS_FORMATS_ENTRY_H
#define AXM_TOOLS_FORMATS_ENTRY_H

#include <axismap/layout.h>
#include <axismap/tensor.h>

#include "support/error.h"

/* One tensor in a file. Its strings belong to the format, and live as long as the reader. */
typedef struct axm_entry {
    const char *name;      /* "" in a format without names */
    axm_dtype dtype;       /* AXM_NO_DTYPE if it can be listed and kept, but not read */
    const char *type_name; /* what the file calls its type, if not NULL */
    const char *refusal;   /* why it cannot be read, if not for its type */
    bool is_untyped;       /* the file gives only the elements' width, so `dtype` is the caller's */
    axm_shape shape;       /* logical, rows first */
    const char *layout;    /* what the file says of it, or NULL: "NHWC", "HW(CM) C=8 M=2 H=3 W=3" */

    /* If not NULL, the reader's own entry, whose integers carry these 4-bit elements: packed.h. */
    const struct axm_entry *carrier;

    /* Where the elements lie in one piece: see dense.h. */
    int64_t offset;
    int64_t size;
    axm_order order;
    bool big_endian;
} axm_entry;

static inline int64_t axm_row_count(const axm_shape *shape) {
    return shape->rank == 0 ? 1 : shape->extents[0];
}

/* Puts the tensor's name before the message of a failure. Returns `status`. */
static inline axm_status axm_entry_add_context(const axm_entry *entry, axm_status status,
                                               axm_error *error) {
    if (status != AXM_OK && entry->name[0] != '\0') {
        axm_error_prefix(error, "tensor \"%.160s\": ", entry->name);
    }
    return status;
}

/* Fails, saying why, if the entry's elements cannot be read. */
axm_status axm_entry_check(const axm_entry *entry, axm_error *error);

#endif
