/* Chooses a tier at run time. The build defines which architecture's tiers it has compiled. */
#include "move/cpu/kernels/kernels.h"
#include "support/arithmetic.h"

#if defined(AXM_X86_KERNELS)
#include "move/cpu/kernels/x86/cpu.h"
#endif

axm_isa axm_isa_select(axm_isa max_isa) {
#if defined(AXM_X86_KERNELS)
    const axm_isa best = axm_x86_best_isa();
    if (max_isa >= AXM_ISA_SSSE3 && max_isa <= AXM_ISA_AVX512) {
        return max_isa < best ? max_isa : best;
    }
#elif defined(AXM_NEON_KERNELS)
    const axm_isa best = AXM_ISA_NEON;
#else
    const axm_isa best = AXM_ISA_PORTABLE;
#endif
    return max_isa == AXM_ISA_BEST || max_isa == best ? best : AXM_ISA_PORTABLE;
}

const char *axm_isa_name(axm_isa isa) {
    static const char *const names[] = {"best", "portable", "ssse3", "avx2", "avx512", "neon"};
    return (size_t)isa < AXM_COUNT_OF(names) ? names[isa] : NULL;
}

void axm_kernels_select(axm_kernels *kernels, axm_isa max_isa) {
    const axm_isa isa = axm_isa_select(max_isa);
    axm_kernels_use_portable(kernels);
#if defined(AXM_X86_KERNELS)
    if (isa >= AXM_ISA_SSSE3) {
        axm_kernels_use_ssse3(kernels);
    }
    if (isa >= AXM_ISA_AVX2) {
        axm_kernels_use_avx2(kernels);
    }
    if (isa >= AXM_ISA_AVX512) {
        axm_kernels_use_avx512(kernels);
    }
#elif defined(AXM_NEON_KERNELS)
    if (isa == AXM_ISA_NEON) {
        axm_kernels_use_neon(kernels);
    }
#endif
    kernels->isa = isa;
}
