/* A hash table that keeps one copy of each item, so that equal items are equal pointers. */
#ifndef AXM_SUPPORT_TABLE_H
#define AXM_SUPPORT_TABLE_H

#include "support/arena.h"

/* Empty when zero-initialised. Always give it the same arena. */
typedef struct axm_table {
    struct axm_table_slot *slots;
    size_t capacity;
    size_t count;
} axm_table;

/*
 * The item of `size` bytes that starts with the bytes of `key`, padding included. A new item is
 * zero after its key. Items never move. NULL if the arena has failed.
 */
void *axm_table_intern(axm_table *table, axm_arena *arena, const void *key, size_t key_size,
                       size_t size);

/* The table as a map: the `size` bytes that belong to a key, which are zero at first; or NULL. */
static inline void *axm_table_value(axm_table *table, axm_arena *arena, const void *key,
                                    size_t key_size, size_t size) {
    const size_t start = axm_arena_align(key_size);
    char *item = axm_table_intern(table, arena, key, key_size, start + size);
    return item != NULL ? item + start : NULL;
}

#endif
