/*
 * Writes FlatBuffers front to back: parents first, each leaving links that its children fill in.
 *
 * A link is the position of an offset; the root's is 0. After a failure, which `status` keeps,
 * every call does nothing, so a writer can build a whole message and ask once.
 */
#ifndef AXM_ARROW_IPC_FLAT_BUILDER_H
#define AXM_ARROW_IPC_FLAT_BUILDER_H

#include <axismap/base.h>

#include "arrow/ipc/flat_reader.h"

#define AXM_FLAT_ROOT 0

typedef struct axm_flat_builder {
    unsigned char *bytes; /* for the owner to free */
    size_t size;
    size_t capacity;
    size_t limit;
    axm_status status; /* AXM_LIMIT or AXM_NO_MEMORY, once failed */
} axm_flat_builder;

/* One member of a table. A link has the width AXM_FLAT_OFFSET; an absent member has none. */
typedef struct axm_flat_slot {
    size_t width;
    int64_t number;
    size_t at; /* set by axm_flat_add_table() */
} axm_flat_slot;

static inline axm_flat_slot axm_flat_number(size_t width, int64_t number) {
    return (axm_flat_slot){.width = width, .number = number};
}

static inline axm_flat_slot axm_flat_link(bool present) {
    return (axm_flat_slot){.width = present ? AXM_FLAT_OFFSET : 0};
}

/* Starts a buffer of at most `limit` bytes, in a builder that is zeroed or was used before. */
void axm_flat_begin(axm_flat_builder *builder, size_t limit);

/* Pads the buffer to a multiple of eight bytes. */
void axm_flat_end(axm_flat_builder *builder);

void axm_flat_add_table(axm_flat_builder *builder, size_t link, axm_flat_slot *slots, size_t count);

/* Returns where the items lie. They are zeros if `items` is NULL. */
size_t axm_flat_add_vector(axm_flat_builder *builder, size_t link, const void *items, size_t count,
                           size_t item_size);

/* Does nothing for an absent string. */
void axm_flat_add_string(axm_flat_builder *builder, size_t link, axm_flat_string string);

#endif
