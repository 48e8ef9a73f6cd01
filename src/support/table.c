#include "support/table.h"

#include <string.h>

typedef struct axm_table_slot {
    void *item;
    size_t key_size;
    size_t hash;
} slot;

static size_t hash_of(const unsigned char *key, size_t size) {
    uint64_t hash = size;
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        if (size - i >= sizeof word) {
            memcpy(&word, key + i, sizeof word);
        } else {
            memcpy(&word, key + i, size - i);
        }
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
        hash ^= hash >> 29;
    }
    return (size_t)(hash * 0xBF58476D1CE4E5B9U >> 32);
}

static bool grow(axm_table *table, axm_arena *arena) {
    const size_t capacity = table->capacity > 0 ? 2 * table->capacity : 16;
    slot *slots = AXM_NEW(arena, slot, capacity);
    if (slots == NULL) {
        return false;
    }
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].item != NULL) {
            size_t at = table->slots[i].hash & (capacity - 1);
            while (slots[at].item != NULL) {
                at = (at + 1) & (capacity - 1);
            }
            slots[at] = table->slots[i];
        }
    }
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

void *axm_table_intern(axm_table *table, axm_arena *arena, const void *key, size_t key_size,
                       size_t size) {
    if (arena->failed || (2 * table->count >= table->capacity && !grow(table, arena))) {
        return NULL;
    }
    const size_t hash = hash_of(key, key_size);
    size_t at = hash & (table->capacity - 1);
    for (; table->slots[at].item != NULL; at = (at + 1) & (table->capacity - 1)) {
        const slot *found = &table->slots[at];
        if (found->hash == hash && found->key_size == key_size &&
            memcmp(found->item, key, key_size) == 0) {
            return found->item;
        }
    }
    void *item = axm_arena_allocate(arena, 1, size);
    if (item != NULL) {
        table->slots[at] = (slot){memcpy(item, key, key_size), key_size, hash};
        table->count++;
    }
    return item;
}
