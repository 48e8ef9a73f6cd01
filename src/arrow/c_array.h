/* Trees of struct ArrowArray: their structure, their bitmaps, and sharing them. */
#ifndef AXM_ARROW_C_ARRAY_H
#define AXM_ARROW_C_ARRAY_H

#include <axismap/arrow_abi.h>

/* Checks, without reading a buffer, that `array` has the structure of `schema`, which is valid. */
axm_status axm_c_array_check(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             axm_error *error);

static inline bool axm_bit_is_set(const void *bits, int64_t at) {
    return (((const uint8_t *)bits)[at / 8] >> at % 8 & 1) != 0;
}

/* The zeros among `count` bits of a bitmap, which may be NULL for all ones. */
int64_t axm_count_clear_bits(const void *bits, int64_t first, int64_t count);

/* Copies `count` bits, from bit `first` of `bits`, to the start of `copy`. */
void axm_copy_bits(uint8_t *copy, const void *bits, int64_t first, int64_t count);

/* The nulls among `count` values of an array whose buffer 0 is its bitmap. */
static inline int64_t axm_c_array_nulls(const struct ArrowArray *array, int64_t first,
                                        int64_t count) {
    return array->null_count == 0
               ? 0
               : axm_count_clear_bits(array->buffers[0], array->offset + first, count);
}

/* An array with a count of its users, on any threads. The last to drop it releases it. */
typedef struct axm_shared_array axm_shared_array;

/* Moves `array` in, for one user. NULL, with `array` untouched, if out of memory. */
axm_shared_array *axm_shared_array_create(struct ArrowArray *array);
axm_shared_array *axm_shared_array_retain(axm_shared_array *shared);
void axm_shared_array_drop(axm_shared_array *shared);

/* Copies the structs of `array`, which points into `shared`. Each copy becomes a user. */
axm_status axm_shared_array_export(axm_shared_array *shared, const struct ArrowArray *array,
                                   struct ArrowArray *copy, axm_error *error);

#endif
