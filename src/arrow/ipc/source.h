/* The bytes that a reader reads, from a file or from memory. */
#ifndef AXM_ARROW_IPC_SOURCE_H
#define AXM_ARROW_IPC_SOURCE_H

#include <axismap/ipc.h>

typedef struct axm_ipc_source {
    FILE *file; /* NULL for memory */
    const unsigned char *bytes;
    int64_t size;
} axm_ipc_source;

typedef struct axm_ipc_range {
    int64_t at;
    int64_t size;
} axm_ipc_range;

/* Bytes that lie in a source's memory or in `room`, which is used again until it is freed. */
typedef struct axm_ipc_bytes {
    const unsigned char *data;
    size_t size;
    unsigned char *room;
    size_t capacity;
} axm_ipc_bytes;

axm_status axm_ipc_source_init(axm_ipc_source *source, const axm_ipc_input *input,
                               axm_error *error);

/* Fails unless the range lies inside the source. `what` is there, as in "a message". */
axm_status axm_ipc_source_check(const axm_ipc_source *source, axm_ipc_range range, const char *what,
                                axm_error *error);

/* These two take a range that was checked. The second copies only from a file. */
axm_status axm_ipc_source_read(const axm_ipc_source *source, axm_ipc_range range, void *bytes,
                               axm_error *error);
axm_status axm_ipc_source_fetch(const axm_ipc_source *source, axm_ipc_range range,
                                axm_ipc_bytes *bytes, axm_error *error);

/* Makes `data` the first `size` bytes of the room, which keeps what it held and is never NULL. */
axm_status axm_ipc_bytes_resize(axm_ipc_bytes *bytes, int64_t size, axm_error *error);

/* Adds to the end of bytes that lie in their room, or that are empty. */
axm_status axm_ipc_bytes_append(axm_ipc_bytes *bytes, const void *item, size_t size,
                                axm_error *error);

#endif
