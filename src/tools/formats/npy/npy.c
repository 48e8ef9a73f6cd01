/* NumPy's format: a magic string, a version, the header's length, the header, the elements. */
#include <inttypes.h>
#include <string.h>

#include "tools/formats/dense.h"
#include "tools/formats/npy/header.h"

enum { MAGIC_SIZE = 6, LENGTH_AT = 8, HEADER_AT = 10, ALIGNMENT = 64, MAX_HEADER_SIZE = 1 << 20 };

static const char magic[] = "\x93NUMPY";

static bool recognises_npy(const unsigned char *head, size_t head_size, int64_t file_size) {
    (void)file_size;
    return head_size >= MAGIC_SIZE && memcmp(head, magic, MAGIC_SIZE) == 0;
}

static axm_status find_header(const axm_input *input, int64_t *start, int64_t *length,
                              axm_error *error) {
    unsigned char bytes[4];
    AXM_TRY(axm_input_read(input, MAGIC_SIZE, bytes, 2, error));
    if (bytes[0] < 1 || bytes[0] > 3 || bytes[1] != 0) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "npy version %d.%d is unknown; save the array as version 1, 2 or 3",
                        bytes[0], bytes[1]);
    }
    const size_t width = bytes[0] == 1 ? 2 : 4;
    AXM_TRY(axm_input_read(input, LENGTH_AT, bytes, width, error));
    *start = LENGTH_AT + (int64_t)width;
    *length = (int64_t)axm_load_little(bytes, width);
    if (*length > MAX_HEADER_SIZE) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "an npy header of %" PRId64
                        " bytes is past the limit of 1 MB; save the array again",
                        *length);
    }
    return AXM_OK;
}

static axm_status open_npy(axm_reader *reader, axm_error *error) {
    int64_t start = 0;
    int64_t length = 0;
    const char *text = NULL;
    AXM_TRY(find_header(&reader->input, &start, &length, error));
    AXM_TRY(axm_dense_header(reader, start, length, &text, error));
    AXM_TRY(axm_dense_entries(reader, 1, error));
    axm_entry *entry = reader->entries;
    entry->name = "";
    entry->offset = start + length;
    AXM_TRY(axm_npy_header_parse(entry, text, (size_t)length, reader->raw_dtype, error));
    AXM_TRY(axm_dense_size(entry->dtype, &entry->shape, &entry->size, error));

    const int64_t present = reader->input.size - entry->offset;
    if (present < entry->size) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the file is cut short: %s %s takes %" PRId64 " bytes, but only %" PRId64
                        " follow the header; copy it again",
                        axm_dtype_name(entry->dtype),
                        axm_list_print(entry->shape.extents, entry->shape.rank).text, entry->size,
                        present);
    }
    /* Saving twice to one open file appends a second array. Like NumPy, we read the first. */
    if (present > entry->size) {
        snprintf(reader->extras, sizeof reader->extras, "%" PRId64 " bytes after the array",
                 present - entry->size);
    }
    return AXM_OK;
}

static axm_status npy_accepts(const axm_target *target, axm_error *error) {
    /* Elements that came untyped may leave so. Others would lose their type in silence. */
    const bool stays_untyped = target->source->is_untyped && target->source->dtype == target->dtype;
    if (axm_npy_kind(target->dtype) == 'V' && !stays_untyped) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "npy has no type %s", axm_dtype_name(target->dtype));
    }
    return AXM_OK;
}

static axm_status write_npy(const axm_format *format, const axm_job *job, axm_output *output,
                            axm_error *error) {
    (void)format;
    char header[AXM_MAX_RANK * 21 + 4 * ALIGNMENT] = "";
    axm_text text = {header, sizeof header, HEADER_AT};
    axm_npy_header_print(&text, job->target->dtype, &job->target->shape);
    axm_text_append(&text, "%*s\n", (int)(ALIGNMENT - (text.length + 1) % ALIGNMENT), "");
    memcpy(header, magic, sizeof magic);
    header[MAGIC_SIZE] = 1;
    axm_store_little(text.length - HEADER_AT, (unsigned char *)header + LENGTH_AT, 2);
    AXM_TRY(axm_output_write(output, header, text.length, error));
    return axm_dense_write(job, job->target, output, error);
}

const axm_format axm_npy_format = {
    .name = "npy",
    .extensions = {".npy"},
    .is_nameless = true,
    .is_dense = true,
    .recognises = recognises_npy,
    .open = open_npy,
    .read = axm_dense_read,
    .accepts = npy_accepts,
    .write = write_npy,
};
