/* The tier in standard C, which runs anywhere and defines what the others must give. */
#define TIER AXM_ISA_PORTABLE

#include "move/cpu/kernels/gather.h"

void axm_convert_portable(const axm_conversion *conversion, const float *parameters,
                          ptrdiff_t pitch, const uint8_t *source, uint8_t *target,
                          ptrdiff_t count) {
    const axm_conversion steps = *conversion;
    const ptrdiff_t source_size = axm_castable_width(steps.from) / 8;
    const ptrdiff_t target_size = axm_castable_width(steps.to) / 8;
    for (ptrdiff_t i = 0; i < count; i++) {
        float own[AXM_PARAMETER_COUNT];
        for (ptrdiff_t p = 0; p < AXM_PARAMETER_COUNT; p++) {
            own[p] =
                axm_conversion_uses(&steps, p) ? parameters[pitch == 0 ? p : p * pitch + i] : 0;
        }
        axm_convert_element(&steps, own, source + i * source_size, target + i * target_size);
    }
}

static axm_converter choose_converter(const axm_conversion *conversion) {
    (void)conversion;
    return (axm_converter){axm_convert_portable, .isa = TIER};
}

void axm_kernels_use_portable(axm_kernels *kernels) {
    *kernels = (axm_kernels){.isa = TIER,
                             .lanes = 1,
                             .gather = choose_gather,
                             .converter = choose_converter,
                             .copy = copy,
                             .repeat = repeat};
}
