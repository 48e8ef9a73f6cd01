/*
 * Memory that is freed all at once, and lists that grow in it.
 *
 * A failure sticks: once `failed` is set, every request gives NULL. So code may carry on with a
 * harmless stand-in, and its caller checks once.
 */
#ifndef AXM_SUPPORT_ARENA_H
#define AXM_SUPPORT_ARENA_H

#include "support/error.h"

/* Empty when zero-initialised. */
typedef struct axm_arena {
    struct axm_arena_block *blocks; /* the newest first */
    size_t used;                    /* of the newest */
    bool failed;
} axm_arena;

/* Rounds a size up, so that pointers and 64-bit numbers can follow it. */
static inline size_t axm_arena_align(size_t size) {
    return (size + 7) / 8 * 8;
}

/* Zeroed, and aligned so. */
void *axm_arena_allocate(axm_arena *arena, size_t count, size_t size);
#define AXM_NEW(arena, type, count)                                                                \
    ((type *)axm_arena_allocate(arena, (size_t)(count), sizeof(type)))

void *axm_arena_copy(axm_arena *arena, const void *bytes, size_t size);
char *axm_arena_copy_text(axm_arena *arena, const char *text);

/* The first `length` bytes of a text, with a NUL; and a text as sprintf() makes it. */
char *axm_arena_text(axm_arena *arena, const char *text, size_t length);
char *axm_arena_print(axm_arena *arena, const char *format, ...) AXM_PRINTF(2, 3);

/* Forgets all allocations, and keeps the newest block for the next ones. */
void axm_arena_reset(axm_arena *arena);
void axm_arena_free(axm_arena *arena);

/* A list of `type`, empty when zero-initialised. Its items move as it grows. */
#define AXM_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        int count;                                                                                 \
        int capacity;                                                                              \
    }

/* Appends an item, and yields false if there is no memory. */
/* NOLINTBEGIN(bugprone-sizeof-expression): a list may hold pointers */
#define AXM_APPEND(arena, list, item)                                                              \
    (((list).count < (list).capacity ||                                                            \
      ((list).items = axm_arena_grow(arena, (list).items, &(list).capacity, sizeof *(list).items), \
       (list).count < (list).capacity)) &&                                                         \
     ((list).items[(list).count++] = (item), true))
/* NOLINTEND(bugprone-sizeof-expression) */

/* For AXM_APPEND. On failure it returns `items`, and leaves `*capacity` alone. */
void *axm_arena_grow(axm_arena *arena, void *items, int *capacity, size_t size);

#endif
