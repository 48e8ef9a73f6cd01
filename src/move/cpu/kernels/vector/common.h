/* What the vector kernels share. The tier defines zip(), which interleaves half of two lanes. */

enum { LINE_LANES = AXM_LINE / AXM_LANE };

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
            mixed[2 * i] = zip(vectors[i], vectors[i + half], size, false);
            mixed[2 * i + 1] = zip(vectors[i], vectors[i + half], size, true);
        }
        AXM_UNROLLED
        for (ptrdiff_t i = 0; i < count; i++) {
            vectors[i] = mixed[i];
        }
    }
}

/*
 * A square is transposed as two halves, which then meet in pairs. Rows are stored as they are
 * finished, so that sixteen registers are nearly enough for bytes.
 */
AXM_SPECIALISED vector finish_row(const vector *halves, int row, int size) {
    const int half = AXM_LANE / size / 2;
    return half == 0 ? halves[0]
                     : zip(halves[row / 2], halves[half + row / 2], AXM_LANE / 2, row % 2 != 0);
}

/* Each lane lies `pitch` bytes after the one before. */
AXM_SPECIALISED vector load_spaced(const uint8_t *first, ptrdiff_t pitch) {
    const uint8_t *lanes[LANES];
    AXM_UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        lanes[lane] = first + lane * pitch;
    }
    return load_lanes(lanes);
}

/* Changes nothing, but makes GCC add a table's entry in the address, not in an instruction. */
AXM_SPECIALISED ptrdiff_t as_index(ptrdiff_t offset) {
    __asm__("" : "+r"(offset));
    return offset;
}
