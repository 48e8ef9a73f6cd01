#include "move/cpu/folding.h"

enum { VALUES = 256, WORTH_TRYING = 16 * VALUES /* elements for each set */ };

static void fold_set(float *folded, const axm_conversion *steps, const float *set) {
    const double mean = steps->normalise ? (double)set[AXM_MEAN] : 0;
    const double slope =
        (steps->normalise ? (double)set[AXM_INVERSE_STD] : 1) / (double)set[AXM_SCALE];
    folded[AXM_ZERO_POINT] = folded[AXM_SCALE] = 0;
    folded[AXM_MEAN] = (float)(mean - (double)set[AXM_ZERO_POINT] / slope);
    folded[AXM_INVERSE_STD] = (float)slope;
}

void axm_fold_steps(axm_cpu_plan *cpu) {
    const axm_problem *problem = &cpu->plan.problem;
    const axm_conversion *steps = &problem->conversion;
    if (!steps->quantise || axm_dtype_size(steps->from) != 1 || axm_dtype_size(steps->to) != 1 ||
        problem->parameter_count > AXM_MOST_FOLDED_SETS ||
        problem->target_count < problem->parameter_count * WORTH_TRYING) {
        return;
    }
    const axm_conversion folded = {steps->from, steps->to, .normalise = true};
    const axm_converter converter = cpu->kernels.converter(&folded);
    uint8_t values[VALUES];
    for (int i = 0; i < VALUES; i++) {
        values[i] = (uint8_t)i;
    }
    for (int64_t at = 0; at < problem->parameter_count * AXM_PARAMETER_COUNT;
         at += AXM_PARAMETER_COUNT) {
        uint8_t wanted[VALUES];
        uint8_t given[VALUES];
        fold_set(cpu->folded + at, steps, cpu->parameters + at);
        cpu->converter.convert(steps, cpu->parameters + at, 0, values, wanted, VALUES);
        converter.convert(&folded, cpu->folded + at, 0, values, given, VALUES);
        if (memcmp(wanted, given, VALUES) != 0) {
            return;
        }
    }
    cpu->conversion = folded;
    cpu->converter = converter;
    cpu->parameters = cpu->folded;
}
