#include "move/cpu/machine.h"

#include "support/arithmetic.h"

#if defined(AXM_X86_KERNELS)
#include "move/cpu/kernels/x86/cpu.h"
#endif

void axm_machine_set_caches(axm_machine *machine, axm_caches caches) {
    machine->caches = caches;
    /* Other cores and other data leave a move only a part of the L3 cache. */
    machine->prefetch_above = caches.l3.bytes / 4;
    /*
     * Streaming what would have stayed in the cache halves the speed, and virtual machines claim
     * less than they have. So no L3 cache is taken to be smaller than 32 MB.
     */
    machine->stream_above = axm_max(caches.l3.bytes, 32 << 20) / 8 * 3;
}

void axm_machine_detect(axm_machine *machine, axm_isa max_isa) {
    axm_caches caches = {{32 << 10, 8}, {512 << 10, 8}, {16 << 20, 16}};
#if defined(AXM_X86_KERNELS)
    axm_x86_read_caches(&caches);
#endif
    axm_machine_set_caches(machine, caches);
    axm_kernels_select(&machine->kernels, max_isa);
}
