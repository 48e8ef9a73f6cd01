/* Each tier's conversions against the scalar definition, on every 16-bit pattern and on edges. */
#include "move/cpu/kernels/kernels.h"

#include "support/check.h"
#include "support/random.h"

enum { COUNT = 1 << 16 };

static uint8_t source[COUNT * 8];
static uint8_t expected[COUNT * 8];
static uint8_t found[COUNT * 8];

/* A wide element has each pattern in its top bits, over ties, near-ties or noise. */
static void fill_source(int width, bool is_integer, random_state *random) {
    static const uint64_t tails[] = {0, 0, 1, 0x1000, 0x0FFF, 0x8000, 0x8001, 0xFFFF};
    for (uint64_t i = 0; i < COUNT; i++) {
        const uint64_t tail = random_one_in(random, 4)
                                  ? random_bits(random) & 0xFFFF
                                  : tails[random_bits(random) % AXM_COUNT_OF(tails)];
        uint64_t bits = width <= 16 ? i : (i << 16 | tail) << (width - 32);
        bits |= width == 64 && random_one_in(random, 4) ? 1 : 0;
        /* Runs of each size, some with no negatives: one outlier sends its chunk another way. */
        if (is_integer && width > 16 && i / 1024 % 2 == 0) {
            const uint64_t sign = i / 512 % 2 == 0 || random_one_in(random, 2) ? 0 : UINT64_MAX;
            bits = ((random_bits(random) << (random_bits(random) % 64) >>
                     ((uint64_t)(64 - width) + i / 2048 * (uint64_t)width / 32)) ^
                    sign) -
                   sign;
            bits += random_bits(random) % 2;
        }
        /* Floats too, so that whole chunks need no clamping. */
        if (!is_integer && width > 16 && i / 1024 % 4 == 0) {
            const double value =
                (double)random_between(random, i / 1024 % 8 == 0 ? 0 : -1000, 1020) / 8 *
                (double)(UINT64_C(1) << (i / 8192 * 7));
            bits = width == 32 ? axm_f32_bits((float)value) : axm_f64_bits(value);
        }
        axm_store_bits(source + i * (size_t)width / 8, width, bits);
    }
}

static void check_tiers(const axm_conversion *conversion) {
    const float mean = conversion->in_f64 ? 0 : -1.25F;
    const float numbers[] = {
        [AXM_ZERO_POINT] = 7, [AXM_SCALE] = 0.4F, [AXM_MEAN] = mean, [AXM_INVERSE_STD] = 3.3F};
    axm_convert_portable(conversion, numbers, 0, source, expected, COUNT);
    for (axm_isa isa = AXM_ISA_SSSE3; isa <= AXM_ISA_NEON; isa++) {
        axm_kernels kernels;
        axm_kernels_select(&kernels, isa);
        if (kernels.isa != isa) {
            continue;
        }
        for (size_t at = 0, count = 1; at < COUNT; at += count, count = count % 300 + 7) {
            kernels.converter(conversion)
                .convert(conversion, numbers, 0, source + at * axm_dtype_size(conversion->from),
                         found + at * axm_dtype_size(conversion->to),
                         axm_min((int64_t)count, COUNT - (int64_t)at));
        }
        if (memcmp(found, expected, COUNT * axm_dtype_size(conversion->to)) != 0) {
            fail_msg("%s differs from %s to %s", axm_isa_name(isa),
                     axm_dtype_name(conversion->from), axm_dtype_name(conversion->to));
        }
    }
}

static void every_pair_of_types(void **state) {
    (void)state;
    if (axm_isa_select(AXM_ISA_BEST) == AXM_ISA_PORTABLE) {
        skip();
    }
    random_state random = {1};
    for (axm_dtype from = AXM_I8; from <= AXM_F64; from++) {
        fill_source(axm_castable_width(from), axm_dtype_is_integer(from), &random);
        for (axm_dtype to = AXM_I8; to <= AXM_F64; to++) {
            const bool quantises = axm_dtype_is_integer(to);
            const bool dequantises = axm_dtype_is_integer(from) && !quantises;
            static const double statistics[] = {-1.25, 0.3};
            const axm_conversion conversions[] = {
                {from, to, .normalise = false},
                {from, to, dequantises, .quantise = quantises},
                {from, to, .normalise = true},
                {from, to, dequantises, true, quantises, true, statistics}};
            for (size_t i = 0; i < AXM_COUNT_OF(conversions); i++) {
                if (!axm_conversion_is_move(&conversions[i])) {
                    check_tiers(&conversions[i]);
                }
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
