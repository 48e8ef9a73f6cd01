#include "move/cpu/machine.h"

#if defined(AXM_X86_KERNELS)
#include "move/cpu/kernels/x86/cpu.h"
#endif

void axm_machine_detect(axm_machine *machine, axm_isa max_isa) {
    machine->caches = (axm_caches){{32 << 10, 8}, {512 << 10, 8}, {16 << 20, 16}, false};
#if defined(AXM_X86_KERNELS)
    axm_x86_read_caches(&machine->caches);
#endif
    axm_kernels_select(&machine->kernels, max_isa);
}
