/*
 * The converter of folded steps (folding.h), included once for each tier. The tier defines, for
 * vectors of 16-bit integers, load_shorts() of bytes, multiply_high(), and narrow_shorts() of two
 * vectors, which saturates.
 */

enum { VECTOR_BYTES = sizeof(vector), SHORTS = VECTOR_BYTES / 2 };

/* Of the inner and the outer line, for each byte of a vector. */
typedef struct folded_terms {
    u16s factors[2][2];
    u16s terms[2][2];
} folded_terms;

AXM_SPECIALISED void load_terms(folded_terms *terms, const float *parameters, ptrdiff_t pitch) {
    uint16_t listed[2][2][VECTOR_BYTES];
    for (ptrdiff_t line = 0; line < 2; line++) {
        const ptrdiff_t which = line == 0 ? AXM_INNER_LINE : AXM_OUTER_LINE;
        for (ptrdiff_t i = 0; i < VECTOR_BYTES; i++) {
            const uint32_t bits = axm_f32_bits(parameters[pitch == 0 ? which : which * pitch + i]);
            listed[0][line][i] = (uint16_t)(bits >> 16);
            listed[1][line][i] = (uint16_t)bits;
        }
    }
    memcpy(terms, listed, sizeof listed);
}

AXM_SPECIALISED void convert_vector(axm_dtype from, axm_dtype to, const folded_terms *terms,
                                    const uint8_t *source, uint8_t *target) {
    vector y[2];
    AXM_UNROLLED
    for (ptrdiff_t i = 0; i < 2; i++) {
        const u16s x = (u16s)load_shorts(source + i * SHORTS, from == AXM_I8);
        const u16s inner = x * terms->factors[0][i] + terms->terms[0][i];
        const vector outer = multiply_high((vector)inner, (vector)terms->factors[1][i]);
        y[i] = (vector)((u16s)outer + terms->terms[1][i]);
    }
    store_vector(target, narrow_shorts(y[0], y[1], to == AXM_I8));
}

/*
 * Each vector starts at a whole period, over the end of the one before, so the terms never change.
 * What is left at the end is converted on the stack.
 */
static void convert_folded(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,
                           ptrdiff_t period, const uint8_t *source, uint8_t *target,
                           ptrdiff_t count) {
    const axm_dtype from = c->from;
    const axm_dtype to = c->to;
    const ptrdiff_t step = VECTOR_BYTES / (int)period * period;
    folded_terms terms;
    load_terms(&terms, parameters, pitch);
    ptrdiff_t at = 0;
    for (; at + VECTOR_BYTES <= count; at += step) {
        convert_vector(from, to, &terms, source + at, target + at);
    }
    if (at < count) {
        uint8_t rest[VECTOR_BYTES] = {0};
        memcpy(rest, source + at, (size_t)(count - at));
        convert_vector(from, to, &terms, rest, rest);
        memcpy(target + at, rest, (size_t)(count - at));
    }
}
