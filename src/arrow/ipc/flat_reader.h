/*
 * Reads FlatBuffers, in which Arrow encodes its metadata, checking every offset.
 *
 * A bad offset marks the buffer as damaged and reads as absent, so a parser can read a whole table
 * and ask once. Absent tables and vectors are empty, and safe to read from.
 */
#ifndef AXM_ARROW_IPC_FLAT_READER_H
#define AXM_ARROW_IPC_FLAT_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes in an offset, and in the count before a vector. */
#define AXM_FLAT_OFFSET 4

typedef struct axm_flat_buffer {
    const unsigned char *bytes;
    size_t size;
    bool damaged;
} axm_flat_buffer;

typedef struct axm_flat_table {
    axm_flat_buffer *buffer;
    size_t at; /* 0 if absent */
    size_t vtable_at;
    size_t vtable_size;
} axm_flat_table;

typedef struct axm_flat_vector {
    const unsigned char *items; /* NULL if absent */
    size_t count;
} axm_flat_vector;

/* A NUL follows the text, which may hold more of them. */
typedef struct axm_flat_string {
    const char *text; /* NULL if absent */
    size_t length;
} axm_flat_string;

/* A signed little-endian number of 1 to 8 bytes. */
int64_t axm_flat_load(const unsigned char *bytes, size_t width);

axm_flat_table axm_flat_root(axm_flat_buffer *buffer);

/* A table's members, by slot: their place in its declaration, where a union takes two. */
int64_t axm_flat_number_at(axm_flat_table table, int slot, size_t width, int64_t fallback);
axm_flat_table axm_flat_table_at(axm_flat_table table, int slot);
axm_flat_vector axm_flat_vector_at(axm_flat_table table, int slot, size_t item_size);
axm_flat_string axm_flat_string_at(axm_flat_table table, int slot);

/* One table of a vector whose items have the size AXM_FLAT_OFFSET. */
axm_flat_table axm_flat_item(axm_flat_buffer *buffer, axm_flat_vector tables, size_t index);

#endif
