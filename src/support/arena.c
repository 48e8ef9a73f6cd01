#include "support/arena.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 1 << 22 };

typedef struct axm_arena_block {
    struct axm_arena_block *next;
    size_t size;
    int64_t bytes[];
} block;

static bool add_block(axm_arena *arena, size_t needed) {
    size_t size = arena->blocks != NULL ? 2 * arena->blocks->size : FIRST_BLOCK;
    size = size < LARGEST_BLOCK ? size : LARGEST_BLOCK;
    size = size > needed ? size : needed;
    block *added = malloc(sizeof(block) + size);
    if (added != NULL) {
        *added = (block){arena->blocks, size};
        arena->blocks = added;
        arena->used = 0;
    }
    return added != NULL;
}

void *axm_arena_allocate(axm_arena *arena, size_t count, size_t size) {
    const size_t total = axm_arena_align(count * size);
    const bool fits = arena->blocks != NULL && total <= arena->blocks->size - arena->used;
    arena->failed = arena->failed || (count > 1 && size > SIZE_MAX / 4 / count) ||
                    size > SIZE_MAX / 4 || (!fits && !add_block(arena, total));
    if (arena->failed) {
        return NULL;
    }
    void *bytes = (char *)arena->blocks->bytes + arena->used;
    arena->used += total;
    return memset(bytes, 0, total);
}

void *axm_arena_copy(axm_arena *arena, const void *bytes, size_t size) {
    void *copy = axm_arena_allocate(arena, 1, size);
    return copy != NULL && size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *axm_arena_copy_text(axm_arena *arena, const char *text) {
    return axm_arena_copy(arena, text, strlen(text) + 1);
}

char *axm_arena_text(axm_arena *arena, const char *text, size_t length) {
    char *copy = axm_arena_allocate(arena, 1, length + 1);
    return copy != NULL ? memcpy(copy, text, length) : NULL;
}

char *axm_arena_print(axm_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = axm_vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = axm_arena_allocate(arena, 1, length >= 0 ? (size_t)length + 1 : SIZE_MAX);
    if (text != NULL) {
        va_start(arguments, format);
        (void)axm_vsnprintf(text, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return text;
}

void *axm_arena_grow(axm_arena *arena, void *items, int *capacity, size_t size) {
    arena->failed = arena->failed || *capacity > INT_MAX / 2;
    const int larger = arena->failed || *capacity == 0 ? 2 : 2 * *capacity;
    void *moved = axm_arena_allocate(arena, (size_t)larger, size);
    if (moved == NULL) {
        return items;
    }
    if (*capacity > 0) {
        memcpy(moved, items, (size_t)*capacity * size);
    }
    *capacity = larger;
    return moved;
}

static void free_blocks(block *first) {
    while (first != NULL) {
        block *next = first->next;
        free(first);
        first = next;
    }
}

void axm_arena_reset(axm_arena *arena) {
    if (arena->blocks != NULL) {
        free_blocks(arena->blocks->next);
        arena->blocks->next = NULL;
    }
    arena->used = 0;
}

void axm_arena_free(axm_arena *arena) {
    free_blocks(arena->blocks);
    *arena = (axm_arena){0};
}
