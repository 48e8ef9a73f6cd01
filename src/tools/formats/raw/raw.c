/* Raw files: row-major, little-endian elements and nothing else. */
#include <inttypes.h>

#include "support/arithmetic.h"
#include "support/text.h"
#include "tools/formats/dense.h"

/* Without a shape, the file is one row of elements. */
static axm_status open_raw(axm_reader *reader, axm_error *error) {
    const int64_t file_size = reader->input.size;
    const int bits = axm_dtype_bits(reader->raw_dtype);
    if (bits == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a raw file does not describe itself; give --dtype and --shape, as in "
                        "--dtype f32 --shape 1,3,224,224");
    }
    AXM_TRY(axm_dense_entries(reader, 1, error));
    axm_entry *entry = reader->entries;
    entry->name = "";
    entry->dtype = reader->raw_dtype;
    entry->shape =
        reader->raw_shape != NULL
            ? *reader->raw_shape
            : (axm_shape){
                  1, {bits < 8 ? axm_min(file_size, INT64_MAX / 2) * 2 : file_size / (bits / 8)}};
    AXM_TRY(axm_dense_size(entry->dtype, &entry->shape, &entry->size, error));
    if (entry->size != file_size) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the file has %" PRId64 " bytes, but %s %s takes %" PRId64
                        "; check --shape and --dtype",
                        file_size, axm_dtype_name(entry->dtype),
                        axm_list_print(entry->shape.extents, entry->shape.rank).text, entry->size);
    }
    return AXM_OK;
}

static axm_status write_raw(const axm_format *format, const axm_job *job, axm_output *output,
                            axm_error *error) {
    (void)format;
    return axm_dense_write(job, job->target, output, error);
}

const axm_format axm_raw_format = {
    .name = "raw",
    .extensions = {".bin", ".raw"},
    .is_nameless = true,
    .is_dense = true,
    .open = open_raw,
    .read = axm_dense_read,
    .write = write_raw,
};
