#include "move/cpu/folding.h"

enum { VALUES = 256, WORTH_TRYING = 16 * VALUES /* elements for each set */ };

/* Slopes and offsets count in 1 / ONE. These two limits keep x * factor + term within 16 bits. */
enum { ONE = 1 << 16, MOST_FACTOR = 224, MOST_SHIFT = 4000 };

typedef struct offset_range {
    int64_t low;
    int64_t high;
} offset_range;

/*
 * The offsets, at the middle of the source's values, with which a slope gives the wanted ones. One
 * that is saturated bounds only one side.
 */
static offset_range find_offsets(const uint8_t *wanted, int least, int64_t slope) {
    offset_range offsets = {-(INT64_C(1) << 29), INT64_C(1) << 29};
    for (int x = 0; x < VALUES; x++) {
        const int above_least = (uint8_t)(wanted[x] - least);
        const int64_t low = (int64_t)(least + above_least) * ONE - slope * (x - VALUES / 2);
        offsets.low = above_least > 0 ? axm_max(offsets.low, low) : offsets.low;
        offsets.high = above_least < VALUES - 1 ? axm_min(offsets.high, low + ONE) : offsets.high;
    }
    return offsets;
}

static float as_line(int64_t factor, int64_t term) {
    return axm_f32_value((uint32_t)factor << 16 | (uint16_t)term);
}

/* Writes the slope as a product, and an offset as shift * the outer factor + a whole number. */
static bool find_terms(float *folded, int64_t slope, offset_range offsets, int middle) {
    int64_t factor = axm_abs(slope) / INT16_MAX + 1;
    while (factor <= MOST_FACTOR && slope % factor != 0) {
        factor++;
    }
    const int64_t outer = slope / factor;
    for (int64_t shift = -MOST_SHIFT; factor <= MOST_FACTOR && shift <= MOST_SHIFT; shift++) {
        const int64_t whole = (offsets.low - shift * outer + ONE - 1) >> 16;
        if (shift * outer + whole * ONE < offsets.high) {
            const int64_t rounded = (offsets.low + offsets.high - ONE) / 2;
            folded[AXM_MEAN] = (float)(middle - (double)rounded / (double)slope);
            folded[AXM_INVERSE_STD] = (float)slope / (int)ONE;
            folded[AXM_INNER_LINE] = as_line(factor, shift - factor * middle);
            folded[AXM_OUTER_LINE] = as_line(outer, whole);
            return true;
        }
    }
    return false;
}

/* Tries the slopes nearest to the true one. The converters themselves have the last word. */
static bool fold_set(float *folded, const axm_cpu_plan *cpu, const axm_conversion *line,
                     const float *set) {
    enum { TRIES = 12 };
    const axm_conversion *steps = &cpu->conversion;
    double slope = steps->normalise ? (double)set[AXM_INVERSE_STD] : 1;
    slope *= steps->dequantise ? (double)set[AXM_SCALE] : 1;
    slope /= steps->quantise ? (double)set[AXM_SCALE] : 1;
    uint8_t values[VALUES];
    uint8_t wanted[VALUES];
    for (int i = 0; i < VALUES; i++) {
        values[i] = (uint8_t)(steps->from == AXM_I8 ? i ^ 0x80 : i);
    }
    cpu->converter.convert(steps, set, 0, values, wanted, VALUES);
    for (int i = 0; i < TRIES && slope > -100 && slope < 100; i++) {
        const int64_t near = (int64_t)(slope * (int)ONE) + (i % 2 != 0 ? i / 2 + 1 : -i / 2);
        const offset_range offsets = find_offsets(wanted, steps->to == AXM_I8 ? INT8_MIN : 0, near);
        if (near != 0 && offsets.low < offsets.high &&
            find_terms(folded, near, offsets, steps->from == AXM_I8 ? 0 : VALUES / 2)) {
            uint8_t given[VALUES];
            cpu->kernels.converter(line).convert(line, folded, 0, values, given, VALUES);
            const bool fits = memcmp(wanted, given, VALUES) == 0;
            if (cpu->kernels.convert_folded != NULL) {
                cpu->kernels.convert_folded(line, folded, 0, 1, values, given, VALUES);
            }
            return fits && memcmp(wanted, given, VALUES) == 0;
        }
    }
    return false;
}

void axm_fold_steps(axm_cpu_plan *cpu) {
    const axm_problem *problem = &cpu->plan.problem;
    const axm_conversion *steps = &problem->conversion;
    if (!axm_conversion_has_steps(steps) || axm_dtype_size(steps->from) != 1 ||
        axm_dtype_size(steps->to) != 1 || !axm_dtype_is_integer(steps->from) ||
        !axm_dtype_is_integer(steps->to) || problem->parameter_count > AXM_MOST_FOLDED_SETS ||
        problem->target_count < problem->parameter_count * WORTH_TRYING) {
        return;
    }
    const axm_conversion line = {steps->from, steps->to, .normalise = true};
    for (int64_t at = 0; at < problem->parameter_count * AXM_PARAMETER_COUNT;
         at += AXM_PARAMETER_COUNT) {
        if (!fold_set(cpu->folded + at, cpu, &line, cpu->parameters + at)) {
            return;
        }
    }
    cpu->conversion = line;
    cpu->converter = cpu->kernels.converter(&line);
    cpu->parameters = cpu->folded;
}
