/* What the vector kernels share. The tier defines `vector`, interleave_low() and interleave_high().
 */
#ifndef AXM_MOVE_CPU_KERNELS_VECTOR_COMMON_H
#define AXM_MOVE_CPU_KERNELS_VECTOR_COMMON_H

#include "move/cpu/kernels/kernels.h"
#include "support/arithmetic.h"

/*
 * Interleaves `count` vectors, lane by lane, in pieces of `size` bytes: log2(count) times, the
 * first half is zipped with the second. When a lane holds `count` pieces, that is a transpose.
 */
AXM_SPECIALISED void interleave(vector *vectors, ptrdiff_t count, int size) {
    const ptrdiff_t half = count / 2;
    const int rounds = (count >= 2) + (count >= 4) + (count >= 8); /* there are never more */
    AXM_UNROLLED
    for (int round = 0; round < rounds; round++) {
        vector mixed[AXM_LANE];
        AXM_UNROLLED
        for (ptrdiff_t i = 0; i < half; i++) {
            mixed[2 * i] = interleave_low(vectors[i], vectors[i + half], size);
            mixed[2 * i + 1] = interleave_high(vectors[i], vectors[i + half], size);
        }
        AXM_UNROLLED
        for (ptrdiff_t i = 0; i < count; i++) {
            vectors[i] = mixed[i];
        }
    }
}

/* For small steps: adds up their bytes, until they are worth a call of axm_fetch_ahead(). */
AXM_SPECIALISED void pace(axm_lookahead *ahead, ptrdiff_t *unfetched, ptrdiff_t bytes) {
    if (ahead != NULL && (*unfetched += bytes) >= AXM_FETCH_STEP) {
        axm_fetch_ahead(ahead, *unfetched);
        *unfetched = 0;
    }
}

/* Changes nothing, but makes GCC add a table's entry in the address, not in an instruction. */
AXM_SPECIALISED ptrdiff_t as_index(ptrdiff_t offset) {
    __asm__("" : "+r"(offset));
    return offset;
}

#endif
