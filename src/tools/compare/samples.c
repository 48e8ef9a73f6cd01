#include "tools/compare/samples.h"

#include <stdlib.h>

#include "support/arithmetic.h"

enum { MEDIAN_OF = 255, CHANCE_DRAWS = 4096 };

/* A search tries up to about 2^20 layouts, so chance alone gives the best one 20 bits. */
#define CONVINCING_BITS 28

typedef struct sample {
    axm_number value;
    int64_t position;
} sample;

static int by_real_part(const void *first, const void *second) {
    const double a = ((const sample *)first)->value.real;
    const double b = ((const sample *)second)->value.real;
    if (isnan(a) || isnan(b)) {
        return (isnan(a) ? 1 : 0) - (isnan(b) ? 1 : 0);
    }
    return (a > b ? 1 : 0) - (a < b ? 1 : 0);
}

/* The median of a few elements, which is the value that fills most of the tensor if one does. */
static sample typical_element(const axm_elements *elements) {
    sample samples[MEDIAN_OF];
    for (int i = 0; i < MEDIAN_OF; i++) {
        samples[i].position = axm_scatter(i, elements->count);
        samples[i].value = axm_number_at(elements, samples[i].position);
    }
    qsort(samples, MEDIAN_OF, sizeof samples[0], by_real_part);
    return samples[MEDIAN_OF / 2];
}

/* Once the list is full, it is kept an even selection (reservoir sampling). */
static void add_sample(axm_samples *samples, int64_t item, int64_t *seen) {
    const int capacity = (int)AXM_COUNT_OF(samples->items);
    const int64_t place = *seen < capacity ? samples->count++ : axm_scatter(*seen, *seen + 1);
    if (place < capacity) {
        samples->items[place] = item;
    }
    samples->is_complete = ++*seen <= capacity;
}

/* The dump's background is what matches the typical golden value. This finds its two ends. */
static void sample_dump(axm_search *search, sample typical, axm_number ends[2]) {
    const axm_value_bounds usual =
        axm_matching_values(&search->tolerance, typical.position, typical.value);
    const bool is_plain = axm_is_plain_real(typical.value);
    axm_value_bounds met = {INFINITY, -INFINITY};
    int64_t seen = 0;
    for (int64_t start = 0; start < search->dump.count; start += AXM_RUN_LENGTH) {
        double reals[AXM_RUN_LENGTH];
        const int count = axm_read_reals(&search->dump, start, reals);
        for (int i = 0; i < count; i++) {
            if (is_plain && reals[i] >= usual.low && reals[i] <= usual.high) {
                met.low = reals[i] < met.low ? reals[i] : met.low;
                met.high = reals[i] > met.high ? reals[i] : met.high;
            } else if (is_plain ||
                       axm_distance(typical.value, axm_number_at(&search->dump, start + i)) != 0) {
                add_sample(&search->dump_samples, start + i, &seen);
            }
        }
    }
    ends[0] = met.low <= met.high ? (axm_number){met.low, 0, 0} : typical.value;
    ends[1] = met.low <= met.high ? (axm_number){met.high, 0, 0} : typical.value;
}

void axm_take_samples(axm_search *search) {
    const axm_tolerance *tolerance = &search->tolerance;
    axm_number ends[2];
    search->golden_samples.is_complete = search->dump_samples.is_complete = true;
    sample_dump(search, typical_element(search->golden), ends);
    int64_t seen = 0;
    for (int64_t i = 0; i < search->golden->count; i++) {
        const axm_number value = axm_number_at(search->golden, i);
        if (!axm_numbers_match(tolerance, i, value, ends[0]) ||
            (ends[1].real > ends[0].real && !axm_numbers_match(tolerance, i, value, ends[1]))) {
            add_sample(&search->golden_samples, i, &seen);
        }
    }
}

static bool pair_matches(const axm_search *search, int64_t position, int64_t offset) {
    return axm_numbers_match(&search->tolerance, position, axm_number_at(search->golden, position),
                             axm_number_at(&search->dump, offset));
}

/* The ith of `count` samples from all over a tensor. */
static int64_t spread_sample(const axm_samples *samples, int i, int count) {
    return samples->items[samples->count > count ? (int64_t)i * samples->count / count : i];
}

int axm_sampled_mismatches(const axm_search *search, const axm_map *placement, int count,
                           int limit) {
    int mismatches = 0;
    for (int i = 0; i < count && i < search->golden_samples.count && mismatches <= limit; i++) {
        const int64_t position = spread_sample(&search->golden_samples, i, count);
        const int64_t offset = axm_placement_offset(placement, search->axes, position);
        mismatches += pair_matches(search, position, offset) ? 0 : 1;
    }
    for (int i = 0; i < count && i < search->dump_samples.count && mismatches <= limit; i++) {
        const int64_t offset = spread_sample(&search->dump_samples, i, count);
        const int64_t position = axm_placement_position(placement, search->axes, offset);
        mismatches += position < 0 || pair_matches(search, position, offset) ? 0 : 1;
    }
    return mismatches;
}

/* The surprise, in bits a trial, of seeing a share of `seen` where `expected` is due. */
static double surprise(double seen, double expected) {
    return seen > 0 ? seen * log2(seen / expected) : 0;
}

bool axm_beats_chance(const axm_search *search, const axm_map *placement) {
    const axm_samples *samples = &search->golden_samples;
    if (samples->count == 0) {
        return false;
    }
    int hits = 0;
    for (int i = 0; i < samples->count; i++) {
        const int64_t position = samples->items[i];
        hits +=
            pair_matches(search, position, axm_placement_offset(placement, search->axes, position));
    }
    int lucky_hits = 0;
    for (int i = 0; i < CHANCE_DRAWS; i++) {
        const int64_t other = axm_scatter(i, search->golden->count);
        lucky_hits += pair_matches(search, samples->items[i % samples->count],
                                   axm_placement_offset(placement, search->axes, other));
    }
    const double share = (double)hits / samples->count;
    const double chance = (lucky_hits + 1.0) / (double)(CHANCE_DRAWS + 2);
    const double bits =
        samples->count * (surprise(share, chance) + surprise(1 - share, 1 - chance));
    /* Two smooth images agree more often than chance has it, so a slight lead does not count. */
    const bool leads = share - chance >= (1 - chance) / 2 || (share >= 0.2 && share >= 20 * chance);
    return leads && bits >= CONVINCING_BITS;
}
