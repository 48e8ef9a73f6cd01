/*
 * The conversion kernel, included once for each tier: elements widen to f32, go through the steps
 * and narrow, without leaving registers. It gives the bits of layout/cast.h.
 *
 * The tier defines CASTS; widen_8(), widen_16() and load_f16(); narrow_8() of four vectors, or of a
 * chunk, and narrow_integers() of two, which saturate; store_f16(); round_half_even(),
 * round_to_integers(), which gives INT32_MIN for what is below it, and number_mask(); and
 * at_least() and at_most(), for values that are not NaN.
 */

/* A chunk is a few vectors, so that one test of the types serves many elements. */
enum { WIDTH = sizeof(f32s) / sizeof(float), CHUNK = AXM_CHUNK / WIDTH };

#define FOR_CHUNK(i)                                                                               \
    AXM_UNROLLED                                                                                   \
    for (ptrdiff_t i = 0; (i) < CHUNK; (i)++)

AXM_SPECIALISED f32s repeated(float value) {
    return value - (f32s){0}; /* adding would turn -0.0 into 0.0 */
}

AXM_SPECIALISED f32s zero_for_nan(f32s x) {
    return (f32s)((u32s)x & number_mask(x));
}

AXM_SPECIALISED f32s load_as_f32(axm_dtype from, const uint8_t *source, ptrdiff_t i) {
    const ptrdiff_t first = i * WIDTH;
    switch (from) {
    case AXM_I8:
    case AXM_U8:
        return __builtin_convertvector(widen_8(source + first, from == AXM_I8), f32s);
    case AXM_I16:
    case AXM_U16:
        return __builtin_convertvector(widen_16(source + 2 * first, from == AXM_I16), f32s);
    case AXM_I32:
        return __builtin_convertvector((i32s)load_vector(source + 4 * first), f32s);
    case AXM_F16:
        return load_f16(source + 2 * first);
    case AXM_BF16:
        return (f32s)((u32s)widen_16(source + 2 * first, false) << 16);
    default:
        return (f32s)load_vector(source + 4 * first);
    }
}

AXM_SPECIALISED f32s parameter(const float *parameters, ptrdiff_t pitch, ptrdiff_t which,
                               ptrdiff_t i) {
    return pitch == 0 ? repeated(parameters[which])
                      : (f32s)load_vector(parameters + which * pitch + i * WIDTH);
}

AXM_SPECIALISED void apply_steps(const axm_conversion *steps, const float *parameters,
                                 ptrdiff_t pitch, f32s *x) {
    if (steps->dequantise) {
        FOR_CHUNK(i) {
            x[i] = (x[i] - parameter(parameters, pitch, AXM_ZERO_POINT, i)) *
                   parameter(parameters, pitch, AXM_SCALE, i);
        }
    }
    if (steps->normalise) {
        FOR_CHUNK(i) {
            x[i] = (x[i] - parameter(parameters, pitch, AXM_MEAN, i)) *
                   parameter(parameters, pitch, AXM_INVERSE_STD, i);
        }
    }
    /* The parameters are finite and no divisor is 0, so only a NaN can give a NaN. */
    const bool may_be_nan = !axm_dtype_is_integer(steps->from);
    if (may_be_nan && (axm_dtype_is_integer(steps->to) || steps->quantise)) {
        FOR_CHUNK(i) {
            x[i] = zero_for_nan(x[i]);
        }
    } else if (may_be_nan && steps->normalise) {
        FOR_CHUNK(i) {
            x[i] = (f32s)((u32s)zero_for_nan(x[i]) | (~number_mask(x[i]) & AXM_F32_QUIET_NAN));
        }
    }
    if (steps->quantise) {
        FOR_CHUNK(i) {
            x[i] = round_half_even(x[i] / parameter(parameters, pitch, AXM_SCALE, i)) +
                   parameter(parameters, pitch, AXM_ZERO_POINT, i);
        }
    }
}

/* The whole number that a type holds, or that saturates to it as it is narrowed. */
AXM_SPECIALISED i32s whole_number(axm_dtype to, f32s x) {
    const u32s bits = (u32s)x;
    switch (to) {
    case AXM_BF16:
        return (i32s)(((bits + 0x7FFF + (bits >> 16 & 1)) & number_mask(x)) |
                      ((bits | 0x400000) & ~number_mask(x))) >>
               16;
    case AXM_U16: /* as the i16 of the same bits */
        return (i32s)((u32s)round_to_integers(
                          at_most(at_least(x, repeated(0)), repeated(UINT16_MAX)))
                      << 16) >>
               16;
    case AXM_I32: /* the largest f32 that fits is 127 short of INT32_MAX */
        return round_to_integers(at_most(x, repeated(2147483520.0F))) |
               ((i32s)(x >= 2147483648.0F) & 127);
    default:
        return round_to_integers(at_most(x, repeated(INT16_MAX)));
    }
}

AXM_SPECIALISED void store_from_f32(axm_dtype to, uint8_t *target, const f32s *x) {
    i32s whole[CHUNK];
    FOR_CHUNK(i) {
        whole[i] = whole_number(to, x[i]);
    }
    FOR_CHUNK(i) {
        const ptrdiff_t first = i * WIDTH;
        if (to == AXM_F16) {
            store_f16(target + 2 * first, x[i]);
        } else if (axm_castable_width(to) == 32) {
            store_vector(target + 4 * first, to == AXM_F32 ? (vector)x[i] : (vector)whole[i]);
        } else if (axm_castable_width(to) == 16 && i % 2 == 0) {
            store_vector(target + 2 * first, narrow_integers(whole[i], whole[i + 1]));
        } else if (axm_castable_width(to) == 8 && i % 4 == 0) {
            narrow_8(target + first, whole + i, to == AXM_I8);
        }
    }
}

/* Each case is compiled for its own type, which is chosen once for the whole chunk. */
#define LOAD_CASE(dtype)                                                                           \
    case dtype:                                                                                    \
        FOR_CHUNK(i) {                                                                             \
            x[i] = load_as_f32(dtype, source, i);                                                  \
        }                                                                                          \
        break
#define STORE_CASE(dtype)                                                                          \
    case dtype:                                                                                    \
        store_from_f32(dtype, target, x);                                                          \
        break

AXM_SPECIALISED void convert_chunk(const axm_conversion *steps, const float *parameters,
                                   ptrdiff_t pitch, const uint8_t *source, uint8_t *target) {
    f32s x[CHUNK];
    switch (steps->from) {
        LOAD_CASE(AXM_I8);
        LOAD_CASE(AXM_U8);
        LOAD_CASE(AXM_I16);
        LOAD_CASE(AXM_U16);
        LOAD_CASE(AXM_I32);
        LOAD_CASE(AXM_F16);
        LOAD_CASE(AXM_BF16);
    default:
        LOAD_CASE(AXM_F32);
    }
    apply_steps(steps, parameters, pitch, x);
    switch (steps->to) {
        STORE_CASE(AXM_I8);
        STORE_CASE(AXM_U8);
        STORE_CASE(AXM_I16);
        STORE_CASE(AXM_U16);
        STORE_CASE(AXM_I32);
        STORE_CASE(AXM_F16);
        STORE_CASE(AXM_BF16);
    default:
        STORE_CASE(AXM_F32);
    }
}

/* The elements from `first` up to `end`, fewer than a chunk, are converted as one on the stack. */
static void convert_few(axm_convert_function *function, const axm_conversion *conversion,
                        const float *parameters, ptrdiff_t pitch, const uint8_t *source,
                        uint8_t *target, ptrdiff_t first, ptrdiff_t end) {
    const ptrdiff_t source_size = axm_castable_width(conversion->from) / 8;
    const ptrdiff_t target_size = axm_castable_width(conversion->to) / 8;
    uint8_t from[AXM_CHUNK * sizeof(double)] = {0};
    uint8_t to[AXM_CHUNK * sizeof(double)];
    float own[AXM_PARAMETER_COUNT][AXM_CHUNK];
    for (ptrdiff_t p = 0; pitch > 0 && p < AXM_PARAMETER_COUNT; p++) {
        for (ptrdiff_t i = 0; axm_conversion_uses(conversion, p) && i < AXM_CHUNK; i++) {
            own[p][i] = parameters[p * pitch + axm_min(i, end - 1)];
        }
    }
    parameters += pitch < 0 ? first / -pitch * AXM_PARAMETER_COUNT : 0;
    memcpy(from, source + first * source_size, (size_t)((end - first) * source_size));
    function(conversion, pitch > 0 ? (const float *)own : parameters, pitch > 0 ? AXM_CHUNK : 0,
             from, to, AXM_CHUNK);
    memcpy(target + first * target_size, to, (size_t)((end - first) * target_size));
}

/* The elements that chunks can convert in place: all, or none, or all but a short last row. */
AXM_SPECIALISED ptrdiff_t count_whole(ptrdiff_t pitch, ptrdiff_t count) {
    _Static_assert(2 * AXM_SHORTEST_ROW >= AXM_CHUNK, "a chunk reaches into one more row at most");
    const ptrdiff_t row = pitch < 0 ? -pitch : count;
    return row < AXM_CHUNK ? count - row : count;
}

/* A row's last chunk overlaps the one before; that of a row shorter than a chunk, the next row. */
AXM_SPECIALISED void convert_row(const axm_conversion *steps, const float *parameters,
                                 ptrdiff_t pitch, const uint8_t *source, uint8_t *target,
                                 ptrdiff_t start, ptrdiff_t end) {
    const ptrdiff_t source_size = axm_castable_width(steps->from) / 8;
    const ptrdiff_t target_size = axm_castable_width(steps->to) / 8;
    const ptrdiff_t last = axm_max(end - AXM_CHUNK, start);
    float shared[AXM_PARAMETER_COUNT]; /* a copy, which stays in registers */
    if (pitch == 0) {
        memcpy(shared, parameters, sizeof shared);
    }
    for (ptrdiff_t next = start; next < end; next += AXM_CHUNK) {
        const ptrdiff_t at = axm_min(next, last);
        convert_chunk(steps, pitch == 0 ? shared : parameters + at, pitch,
                      source + at * source_size, target + at * target_size);
    }
}

AXM_SPECIALISED void convert_chunks(axm_conversion steps, const float *parameters, ptrdiff_t pitch,
                                    const uint8_t *source, uint8_t *target, ptrdiff_t count) {
    if (pitch == 0) {
        convert_row(&steps, parameters, 0, source, target, 0, count);
    } else if (pitch > 0) {
        convert_row(&steps, parameters, pitch, source, target, 0, count);
    }
    for (ptrdiff_t start = 0; pitch < 0 && start < count; start -= pitch) {
        convert_row(&steps, parameters, 0, source, target, start, start - pitch);
        parameters += AXM_PARAMETER_COUNT;
    }
}

/* Common pairs of types get a function of their own, which is spared the tests of the types. */
#define DEFINE_CONVERT(name, from, to)                                                             \
    static void name(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,            \
                     const uint8_t *source, uint8_t *target, ptrdiff_t count) {                    \
        const ptrdiff_t whole = count_whole(pitch, count);                                         \
        if (whole > 0) {                                                                           \
            convert_chunks(                                                                        \
                (axm_conversion){from, to, c->dequantise, c->normalise, .quantise = c->quantise},  \
                parameters, pitch, source, target, whole);                                         \
        }                                                                                          \
        if (whole < count) {                                                                       \
            convert_few(name, c, parameters, pitch, source, target, whole, count);                 \
        }                                                                                          \
    }

DEFINE_CONVERT(convert_any, c->from, c->to)
DEFINE_CONVERT(convert_i8_to_f32, AXM_I8, AXM_F32)
DEFINE_CONVERT(convert_u8_to_f32, AXM_U8, AXM_F32)
DEFINE_CONVERT(convert_u8_to_f16, AXM_U8, AXM_F16)
DEFINE_CONVERT(convert_u8_to_i8, AXM_U8, AXM_I8)
DEFINE_CONVERT(convert_f16_to_f32, AXM_F16, AXM_F32)
DEFINE_CONVERT(convert_bf16_to_f32, AXM_BF16, AXM_F32)
DEFINE_CONVERT(convert_f32_to_i8, AXM_F32, AXM_I8)
DEFINE_CONVERT(convert_f32_to_u8, AXM_F32, AXM_U8)
DEFINE_CONVERT(convert_f32_to_i32, AXM_F32, AXM_I32)
DEFINE_CONVERT(convert_f32_to_f16, AXM_F32, AXM_F16)
DEFINE_CONVERT(convert_f32_to_bf16, AXM_F32, AXM_BF16)
DEFINE_CONVERT(convert_f32_to_f32, AXM_F32, AXM_F32)

/* The table's function for two types. The definition does what that cannot. */
static void cast(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,
                 const uint8_t *source, uint8_t *target, ptrdiff_t count) {
    axm_cast_function *function = CASTS[c->from][c->to];
    const ptrdiff_t last = count - AXM_CHUNK;
    if (last < 0) {
        convert_few(cast, c, parameters, 0, source, target, 0, count);
    } else if (!function(source, target, count / AXM_CHUNK) ||
               (count % AXM_CHUNK != 0 &&
                !function(source + last * axm_castable_width(c->from) / 8,
                          target + last * axm_castable_width(c->to) / 8, 1))) {
        axm_convert_portable(c, parameters, pitch, source, target, count);
    }
}

/* The types that only the table of casts reads and writes. */
static bool is_wide(axm_dtype dtype) {
    return (dtype >= AXM_U32 && dtype <= AXM_U64) || dtype == AXM_F64;
}

static bool is_short_float(axm_dtype dtype) {
    return dtype == AXM_F16 || dtype == AXM_BF16;
}

/* Whether a plain cast would round twice, were its source simply rounded to f32. */
static bool rounds_twice(const axm_conversion *c) {
    return !axm_conversion_has_steps(c) && is_short_float(c->to) &&
           (c->from == AXM_F64 || (c->to == AXM_BF16 && c->from >= AXM_I32 && c->from <= AXM_U64));
}

/* For what the vectors cannot load or store: a cast to f32 first, or one from f32 last. */
static void convert_in_passes(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,
                              const uint8_t *source, uint8_t *target, ptrdiff_t count) {
    enum { AT_ONCE = 4 * AXM_CHUNK };
    if (count < AXM_CHUNK) {
        convert_few(convert_in_passes, c, parameters, pitch, source, target, 0, count);
        return;
    }
    const bool casts_first = is_wide(c->from) || rounds_twice(c);
    const bool casts_last = is_wide(c->to);
    axm_conversion middle = *c;
    middle.from = casts_first ? AXM_F32 : c->from;
    middle.to = casts_last ? AXM_F32 : c->to;
    uint8_t before[AT_ONCE * sizeof(float)];
    uint8_t after[AT_ONCE * sizeof(float)];
    for (ptrdiff_t next = 0, size = 0; next < count; next += size) {
        const ptrdiff_t at = axm_min(next, count - AXM_CHUNK);
        size = axm_min((count - at) / AXM_CHUNK * AXM_CHUNK, AT_ONCE);
        const uint8_t *from = source + at * axm_castable_width(c->from) / 8;
        uint8_t *to = target + at * axm_castable_width(c->to) / 8;
        const float *own = parameters + (pitch != 0 ? at : 0);
        bool done = !casts_first || CASTS[c->from][rounds_twice(c) ? c->to : AXM_F32](
                                        from, before, size / AXM_CHUNK);
        convert_any(&middle, own, pitch, casts_first ? before : from, casts_last ? after : to,
                    size);
        done = done && (!casts_last || CASTS[AXM_F32][c->to](after, to, size / AXM_CHUNK));
        if (!done) {
            axm_convert_portable(c, own, pitch, from, to, size);
        }
    }
}

static axm_converter choose_converter(const axm_conversion *c);

static void cast_or_copy(axm_dtype from, axm_dtype to, const void *source, void *target,
                         ptrdiff_t count) {
    static const float unused[AXM_PARAMETER_COUNT];
    const axm_conversion plain = {.from = from, .to = to};
    if (from == to) {
        memcpy(target, source, (size_t)(count * axm_castable_width(to) / 8));
    } else {
        choose_converter(&plain).convert(&plain, unused, 0, source, target, count);
    }
}

/* With its steps known, the compiler turns this loop into vectors. `pairs` are means and stds. */
AXM_SPECIALISED void normalise_f64(double *restrict x, const double *restrict pairs, ptrdiff_t step,
                                   ptrdiff_t count) {
    const float first_set[AXM_PARAMETER_COUNT] = {0};
    for (ptrdiff_t i = 0; i < count; i++) {
        const axm_conversion steps = {.normalise = true, .statistics = pairs + i * step};
        x[i] = axm_apply_steps_in_f64(&steps, first_set, 1, x[i]);
    }
}

/* A cast to f64, the steps, and a cast from it. */
static void convert_in_f64(const axm_conversion *c, const float *parameters, ptrdiff_t pitch,
                           const uint8_t *source, uint8_t *target, ptrdiff_t count) {
    enum { AT_ONCE = 8 * AXM_CHUNK };
    const axm_conversion steps = *c;
    double x[AT_ONCE];
    for (ptrdiff_t at = 0; at < count; at += AT_ONCE) {
        const ptrdiff_t size = axm_min(count - at, AT_ONCE);
        cast_or_copy(c->from, AXM_F64, source + at * axm_castable_width(c->from) / 8, x, size);
        if (c->dequantise || c->quantise) {
            for (ptrdiff_t i = 0; i < size; i++) {
                x[i] = axm_apply_steps_in_f64(&steps, parameters + (pitch != 0 ? at + i : 0),
                                              axm_max(pitch, 1), x[i]);
            }
        } else if (pitch == 0) {
            const double *pair = c->statistics + 2 * (size_t)axm_f32_bits(parameters[AXM_MEAN]);
            normalise_f64(x, (const double[]){pair[0], pair[1]}, 0, size);
        } else {
            double pairs[2 * AT_ONCE];
            for (ptrdiff_t i = 0; i < size; i++) {
                const size_t set = axm_f32_bits(parameters[AXM_MEAN * pitch + at + i]);
                memcpy(pairs + 2 * i, steps.statistics + 2 * set, 2 * sizeof *pairs);
            }
            normalise_f64(x, pairs, 2, size);
        }
        cast_or_copy(AXM_F64, c->to, x, target + at * axm_castable_width(c->to) / 8, size);
    }
}

static axm_converter choose_converter(const axm_conversion *c) {
    static axm_convert_function *const common[AXM_F64 + 1][AXM_F64 + 1] = {
        [AXM_I8] = {[AXM_F32] = convert_i8_to_f32},
        [AXM_U8] = {[AXM_I8] = convert_u8_to_i8,
                    [AXM_F16] = convert_u8_to_f16,
                    [AXM_F32] = convert_u8_to_f32},
        [AXM_F16] = {[AXM_F32] = convert_f16_to_f32},
        [AXM_BF16] = {[AXM_F32] = convert_bf16_to_f32},
        [AXM_F32] = {[AXM_I8] = convert_f32_to_i8,
                     [AXM_U8] = convert_f32_to_u8,
                     [AXM_I32] = convert_f32_to_i32,
                     [AXM_F16] = convert_f32_to_f16,
                     [AXM_BF16] = convert_f32_to_bf16,
                     [AXM_F32] = convert_f32_to_f32}};
    if (!axm_dtype_is_castable(c->from) || !axm_dtype_is_castable(c->to)) {
        return (axm_converter){axm_convert_portable, .isa = AXM_ISA_PORTABLE};
    }
    if (c->in_f64) {
        return (axm_converter){convert_in_f64, .isa = TIER};
    }
    const bool from_f32 = c->from == AXM_F32 &&
                          (c->to <= AXM_U8 || c->to == AXM_I32); /* where vectors round better */
    if (!axm_conversion_has_steps(c) && !is_short_float(c->from) && !is_short_float(c->to) &&
        !from_f32) {
        return (axm_converter){cast, .isa = TIER};
    }
    if (is_wide(c->from) || is_wide(c->to) || rounds_twice(c)) {
        return (axm_converter){convert_in_passes, .isa = TIER};
    }
    return (axm_converter){common[c->from][c->to] != NULL ? common[c->from][c->to] : convert_any,
                           TIER, .takes_rows = true};
}
