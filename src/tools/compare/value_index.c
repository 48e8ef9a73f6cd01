#include "tools/compare/value_index.h"

#include <stdlib.h>

#include "layout/cast.h"
#include "support/arithmetic.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

static uint32_t key_of(double value) {
    if (isnan(value)) {
        return UINT32_MAX;
    }
    const uint32_t bits = value == 0 ? 0 : axm_f32_bits((float)value);
    return bits >> 31 != 0 ? ~bits : bits | UINT32_C(1) << 31;
}

/* One pass of a radix sort, which keeps the time linear. */
static void sort_by_bits(const uint64_t *from, uint64_t *to, int64_t count, int shift) {
    uint32_t starts[RADIX + 1] = {0};
    for (int64_t i = 0; i < count; i++) {
        starts[(from[i] >> shift) % RADIX + 1]++;
    }
    for (int i = 1; i < RADIX; i++) {
        starts[i] += starts[i - 1];
    }
    for (int64_t i = 0; i < count; i++) {
        to[starts[(from[i] >> shift) % RADIX]++] = from[i];
    }
}

axm_status axm_value_index_init(axm_value_index *index, const axm_elements *elements,
                                axm_error *error) {
    const int64_t count = elements->count;
    *index = (axm_value_index){count, calloc((size_t)count, sizeof *index->keys),
                               calloc((size_t)count, sizeof *index->entries)};
    uint64_t *unsorted = calloc((size_t)count, sizeof *unsorted);
    if (index->keys == NULL || index->entries == NULL || unsorted == NULL) {
        free(unsorted);
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for an index of the dump's values");
    }
    for (int64_t start = 0; start < count; start += AXM_RUN_LENGTH) {
        double reals[AXM_RUN_LENGTH];
        const int length = axm_read_reals(elements, start, reals);
        for (int64_t at = start; at < start + length; at++) {
            const double real = reals[at - start];
            index->keys[at] = key_of(isnan(real) ? axm_number_at(elements, at).real : real);
            unsorted[at] = (uint64_t)index->keys[at] << 32 | (uint64_t)at;
        }
    }
    sort_by_bits(unsorted, index->entries, count, 32);
    sort_by_bits(index->entries, unsorted, count, 32 + RADIX_BITS);
    sort_by_bits(unsorted, index->entries, count, 32 + 2 * RADIX_BITS);
    free(unsorted);
    return AXM_OK;
}

void axm_value_index_release(axm_value_index *index) {
    free(index->keys);
    free(index->entries);
}

/* The first entry between `low` and `high` that has this key or a larger one, or else `high`. */
static uint32_t first_from(const axm_value_index *index, uint64_t key, int64_t low, int64_t high) {
    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        if (index->entries[middle] >> 32 < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (uint32_t)low;
}

axm_value_range axm_value_index_find(const axm_value_index *index, axm_value_bounds values) {
    axm_value_range range = {key_of(values.low), key_of(values.high), 0, 0};
    range.first_entry = first_from(index, range.lowest_key, 0, index->count);
    /* Most ranges are short, so the end is sought nearby first. */
    int64_t end = range.first_entry;
    for (int64_t step = 1; end < index->count && index->entries[end] >> 32 <= range.highest_key;
         step *= 4) {
        end = axm_min(end + step, index->count);
    }
    range.count = first_from(index, (uint64_t)range.highest_key + 1, range.first_entry, end) -
                  range.first_entry;
    return range;
}
