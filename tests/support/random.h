/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef AXM_TESTS_RANDOM_H
#define AXM_TESTS_RANDOM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct random_state {
    uint64_t counter;
} random_state;

static inline uint64_t random_bits(random_state *random) {
    random->counter += 0x9E3779B97F4A7C15U;
    uint64_t bits = random->counter;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

/* From `low` to `high`, both included. */
static inline int random_between(random_state *random, int low, int high) {
    return low + (int)(random_bits(random) % (uint64_t)(high - low + 1));
}

static inline bool random_one_in(random_state *random, int chances) {
    return random_between(random, 1, chances) == 1;
}

static inline void random_fill(random_state *random, void *buffer, size_t size) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits = i % 8 == 0 ? random_bits(random) : bits >> 8;
        ((unsigned char *)buffer)[i] = (unsigned char)bits;
    }
}

/* A random order of the numbers below `count`. */
static inline void random_order(random_state *random, int *order, int count) {
    for (int i = 0; i < count; i++) {
        const int j = random_between(random, 0, i);
        order[i] = i;
        order[i] = order[j];
        order[j] = i;
    }
}

#endif
