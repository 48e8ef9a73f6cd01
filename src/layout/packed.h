/*
 * 4-bit elements lie two to a byte, the first in the low half. Outside a tensor, one is held in the
 * low half of a byte of its own.
 */
#ifndef AXM_LAYOUT_PACKED_H
#define AXM_LAYOUT_PACKED_H

#include <axismap/dtype.h>

static inline bool axm_dtype_is_packed(axm_dtype dtype) {
    return dtype >= AXM_INT4 && dtype <= AXM_F4E2M1;
}

/* The stride of adjacent elements, in bytes or in halves; and the bytes of a lone element. */
static inline size_t axm_dtype_stride(axm_dtype dtype) {
    return axm_dtype_is_packed(dtype) ? 1 : axm_dtype_size(dtype);
}

/* The type of whole bytes that holds each value of a 4-bit type exactly; else the type itself. */
static inline axm_dtype axm_dtype_widened(axm_dtype dtype) {
    switch (dtype) {
    case AXM_INT4:
        return AXM_I8;
    case AXM_UINT4:
        return AXM_U8;
    case AXM_F4E2M1:
        return AXM_F8E4M3;
    default:
        return dtype;
    }
}

/* `at` counts halves, and is not negative. */
static inline uint8_t axm_load_half(const uint8_t *bytes, int64_t at) {
    return (uint8_t)(bytes[at >> 1] >> (at & 1) * 4 & 0x0F);
}

/* Rewrites the whole byte, so no other thread may touch its other half. */
static inline void axm_store_half(uint8_t *bytes, int64_t at, uint8_t value) {
    const int shift = (int)(at & 1) * 4;
    bytes[at >> 1] = (uint8_t)((bytes[at >> 1] & 0xF0 >> shift) | (value & 0x0F) << shift);
}

#endif
