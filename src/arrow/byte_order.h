/* Numbers in files, whose byte order need not be the machine's. */
#ifndef AXM_ARROW_BYTE_ORDER_H
#define AXM_ARROW_BYTE_ORDER_H

#include <axismap/dtype.h>

/* An unsigned little-endian number of up to 8 bytes. */
static inline uint64_t axm_load_little(const unsigned char *bytes, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)bytes[i] << (8 * i);
    }
    return value;
}

static inline void axm_store_little(uint64_t value, unsigned char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (unsigned char)(value >> (8 * i));
    }
}

static inline bool axm_machine_is_big_endian(void) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one == 0;
}

/* Between a file's byte order and the machine's. The parts of a complex number swap apart. */
static inline void axm_swap_if_foreign(bool big_endian, axm_dtype dtype, unsigned char *bytes,
                                       size_t size) {
    const size_t width = axm_dtype_size(dtype) / (dtype == AXM_C64 || dtype == AXM_C128 ? 2 : 1);
    if (big_endian == axm_machine_is_big_endian() || width < 2) {
        return;
    }
    for (size_t start = 0; start < size; start += width) {
        for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
            const unsigned char byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
    }
}

#endif
