/* A dump's offsets in order of value, for finding where a golden value may have landed. */
#ifndef AXM_TOOLS_COMPARE_VALUE_INDEX_H
#define AXM_TOOLS_COMPARE_VALUE_INDEX_H

#include "tools/compare/tolerance.h"

/* An entry has 32 bits for an offset. */
#define AXM_MAX_INDEXED UINT32_MAX

/*
 * A key is an element's real part as an f32, in bits that sort as the numbers do. Wider values may
 * share one, so a key only suggests a match.
 */
typedef struct axm_value_index {
    int64_t count;
    uint32_t *keys;    /* by offset */
    uint64_t *entries; /* ascending: a key in the high half, and its offset in the low one */
} axm_value_index;

/* Call axm_value_index_release() even if this fails. */
axm_status axm_value_index_init(axm_value_index *index, const axm_elements *elements,
                                axm_error *error);
void axm_value_index_release(axm_value_index *index);

/* The elements whose values lie in an interval. */
typedef struct axm_value_range {
    uint32_t lowest_key;
    uint32_t highest_key;
    uint32_t first_entry;
    uint32_t count;
} axm_value_range;

axm_value_range axm_value_index_find(const axm_value_index *index, axm_value_bounds values);

/* False for an offset outside the dump. */
static inline bool axm_value_is_at(const axm_value_index *index, const axm_value_range *range,
                                   int64_t offset) {
    return (uint64_t)offset < (uint64_t)index->count &&
           index->keys[offset] - range->lowest_key <= range->highest_key - range->lowest_key;
}

/* The offset of the range's ith element. */
static inline int64_t axm_value_offset(const axm_value_index *index, const axm_value_range *range,
                                       int64_t i) {
    return (int64_t)(index->entries[range->first_entry + i] & UINT32_MAX);
}

#endif
