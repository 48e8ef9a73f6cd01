#include "arrow/ipc/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "arrow/ipc/failure.h"

axm_status axm_ipc_source_init(axm_ipc_source *source, const axm_ipc_input *input,
                               axm_error *error) {
    *source = (axm_ipc_source){input->file, input->bytes, (int64_t)input->byte_count};
    if ((input->file == NULL) == (input->bytes == NULL)) {
        return AXM_FAIL(error, AXM_INVALID, "an Arrow input needs either `file` or `bytes`");
    }
    if (input->file != NULL) {
        source->size = fseeko(input->file, 0, SEEK_END) == 0 ? ftello(input->file) : -1;
    }
    if (source->size < 0) {
        return AXM_FAIL(error, AXM_SYSTEM,
                        "cannot seek in the input; read a pipe into memory first");
    }
    return AXM_OK;
}

axm_status axm_ipc_source_check(const axm_ipc_source *source, axm_ipc_range range, const char *what,
                                axm_error *error) {
    if (range.at < 0 || range.size < 0 || range.size > source->size - range.at) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s claims %" PRId64 " bytes at offset %" PRId64 ", but there are %" PRId64
                        " in all; the data is truncated or damaged, so copy or write it again",
                        what, range.size, range.at, source->size);
    }
    return AXM_OK;
}

axm_status axm_ipc_source_read(const axm_ipc_source *source, axm_ipc_range range, void *bytes,
                               axm_error *error) {
    if (source->file == NULL) {
        memcpy(bytes, source->bytes + range.at, (size_t)range.size);
        return AXM_OK;
    }
    errno = 0;
    if (fseeko(source->file, range.at, SEEK_SET) != 0 ||
        fread(bytes, 1, (size_t)range.size, source->file) != (size_t)range.size) {
        return AXM_FAIL(error, AXM_SYSTEM, "cannot read at offset %" PRId64 ": %s", range.at,
                        errno != 0 ? strerror(errno) : "the file has shrunk");
    }
    return AXM_OK;
}

axm_status axm_ipc_source_fetch(const axm_ipc_source *source, axm_ipc_range range,
                                axm_ipc_bytes *bytes, axm_error *error) {
    if (source->file == NULL) {
        bytes->data = source->bytes + range.at;
        bytes->size = (size_t)range.size;
        return AXM_OK;
    }
    AXM_TRY(axm_ipc_bytes_resize(bytes, range.size, error));
    return axm_ipc_source_read(source, range, bytes->room, error);
}

static axm_status reserve(axm_ipc_bytes *bytes, int64_t capacity, axm_error *error) {
    unsigned char *room =
        (uint64_t)capacity < SIZE_MAX / 2 ? realloc(bytes->room, (size_t)capacity + 1) : NULL;
    if (room == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %" PRId64 " bytes of Arrow data",
                        capacity);
    }
    bytes->room = room;
    bytes->capacity = (size_t)capacity;
    return AXM_OK;
}

axm_status axm_ipc_bytes_resize(axm_ipc_bytes *bytes, int64_t size, axm_error *error) {
    if (bytes->room == NULL || (uint64_t)size > bytes->capacity) {
        AXM_TRY(reserve(bytes, size, error));
    }
    bytes->data = bytes->room;
    bytes->size = (size_t)size;
    return AXM_OK;
}

axm_status axm_ipc_bytes_append(axm_ipc_bytes *bytes, const void *item, size_t size,
                                axm_error *error) {
    const size_t at = bytes->size;
    if (at + size > bytes->capacity) {
        AXM_TRY(reserve(bytes, 2 * (int64_t)(at + size), error));
    }
    AXM_TRY(axm_ipc_bytes_resize(bytes, (int64_t)(at + size), error));
    memcpy(bytes->room + at, item, size);
    return AXM_OK;
}
