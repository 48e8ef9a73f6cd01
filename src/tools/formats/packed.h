/*
 * 4-bit elements in files. A raw file holds them as they are, and so does safetensors for f4e2m1.
 * Elsewhere integers carry them, and the last dimension counts: i32 [3,5] carries uint4 [3,40].
 */
#ifndef AXM_TOOLS_FORMATS_PACKED_H
#define AXM_TOOLS_FORMATS_PACKED_H

#include "layout/packed.h"
#include "tools/formats/format.h"

/* Describes the elements of `dtype` that an entry of integers carries. It points to `carrier`. */
axm_status axm_entry_carried(axm_entry *packed, const axm_entry *carrier, axm_dtype dtype,
                             axm_error *error);

/* Where the format has no place for a target's 4-bit type, makes it the integers that carry it. */
axm_status axm_target_fit(axm_target *target, const axm_format *format, axm_dtype carrier,
                          axm_error *error);

/* Views a tensor of 4-bit elements as the type that axm_target_fit() chose. Others stay. */
axm_status axm_view_as_carrier(axm_tensor *tensor, axm_dtype stored, axm_error *error);

/* Whether every row of such a shape starts at a byte, in a file and in its carrier alike. */
static inline bool axm_rows_are_whole_bytes(const axm_shape *shape) {
    return shape->rank > 1 && shape->extents[shape->rank - 1] % 2 == 0;
}

/*
 * Copies a view of integers into scratch memory. A view of a 4-bit type is row-major, and only its
 * type, shape and buffer count.
 */
axm_status axm_view_carried(const axm_tensor *carrier, axm_dtype dtype, axm_scratch *scratch,
                            axm_tensor *view, axm_error *error);

#endif
