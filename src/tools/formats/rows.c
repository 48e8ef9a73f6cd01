#include "tools/formats/rows.h"

#include <axismap/plan.h>

#include "support/error.h"
#include "tools/formats/flat.h"

axm_status axm_read_rows(axm_reader *reader, const axm_entry *entry, int64_t first_row,
                         int64_t row_count, axm_tensor *slab, axm_error *error) {
    axm_tensor piece = {.shape = {1, {0}}};
    if (row_count > 0) {
        AXM_TRY(reader->format->read(reader, entry, first_row, row_count, &piece, error));
        if (axm_row_count(&piece.shape) == row_count) {
            *slab = piece;
            return AXM_OK;
        }
    }
    axm_shape shape = entry->shape;
    shape.extents[0] = row_count;
    AXM_TRY(axm_scratch_tensor(&reader->gathered, entry->dtype, &shape, slab, error));
    for (int64_t done = 0; done < row_count; done += piece.shape.extents[0]) {
        if (done > 0) {
            AXM_TRY(reader->format->read(reader, entry, first_row + done, row_count - done, &piece,
                                         error));
        }
        axm_tensor place = *slab;
        place.shape = piece.shape;
        place.offset = slab->buffer_size > 0 ? (size_t)(done * slab->strides[0]) : 0;
        AXM_TRY(axm_tensor_copy(&piece, &place, error));
    }
    return AXM_OK;
}
