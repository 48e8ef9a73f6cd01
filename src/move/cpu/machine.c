#include "move/cpu/machine.h"

#include "support/arithmetic.h"

#if defined(AXM_X86_KERNELS)
#include "move/cpu/kernels/x86/cpu.h"
#endif

/*
 * Other cores and other data leave a move about three eighths of the L3 cache. To stream or
 * prefetch what would have stayed there costs a third of the speed, and virtual machines claim less
 * than they have, so none is taken to be smaller than 32 MB. One above 96 MB is a server's, which
 * dozens of cores share, so none is taken to be larger.
 */
void axm_machine_set_caches(axm_machine *machine, axm_caches caches) {
    machine->caches = caches;
    machine->large_above = axm_min(axm_max(caches.l3.bytes, 32 << 20), 96 << 20) / 8 * 3;
}

void axm_machine_detect(axm_machine *machine, axm_isa max_isa) {
    axm_caches caches = {{32 << 10, 8}, {512 << 10, 8}, {16 << 20, 16}};
#if defined(AXM_X86_KERNELS)
    axm_x86_read_caches(&caches);
#endif
    axm_machine_set_caches(machine, caches);
    /* No processor reports this. It held on a Zen 3, and not on a Zen 5, so AVX-512 dates them. */
    machine->scatters_slowly = axm_isa_select(AXM_ISA_BEST) != AXM_ISA_AVX512;
    axm_kernels_select(&machine->kernels, max_isa);
}
