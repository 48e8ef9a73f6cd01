/* Which bytes a strided tensor touches. Shapes here have passed axm_shape_count(). */
#ifndef AXM_LAYOUT_STRIDES_H
#define AXM_LAYOUT_STRIDES_H

#include <axismap/shape.h>

/* Bytes [begin, end), counted from element zero. Both are 0 for an empty tensor. */
typedef struct axm_span {
    int64_t begin;
    int64_t end;
} axm_span;

/* Fails if the span does not fit in 63 bits. */
axm_status axm_strides_span(const axm_shape *shape, const int64_t *strides, size_t element_size,
                            axm_span *span, axm_error *error);

/*
 * Whether two elements may share a byte: true unless each stride clears all the smaller ones. The
 * span must fit.
 */
bool axm_strides_overlap(const axm_shape *shape, const int64_t *strides, size_t element_size);

#endif
