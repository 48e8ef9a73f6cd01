/*
 * Runs the kernels on the host, thread by thread, with the launches that a device would get.
 *
 * It fails on an access that is misaligned or out of bounds, and on any whose result could depend
 * on the order of threads: shared memory is written once before the barrier and read only after
 * it, and the target is never read.
 */
#ifndef AXM_TESTS_CUDA_EMULATOR_HPP
#define AXM_TESTS_CUDA_EMULATOR_HPP

#include <set>

#include "move/cuda/cases.hpp"
#include "move/cuda/launch.h"

/* The tensors that kernels see. Offsets count from the start of each buffer, and are in bounds. */
struct Tensors {
    const void *source = nullptr;
    void *target = nullptr;

    virtual void start_launch() {}
    virtual void read(size_t offset, uint8_t *bytes, size_t size) = 0;
    virtual void write(size_t offset, const uint8_t *bytes, size_t size) = 0;
    virtual ~Tensors() = default;
};

/* Summed over the accesses of warps, by the rules of NVIDIA's GPUs. */
struct Traffic {
    uint64_t bytes = 0;          /* of global memory */
    uint64_t vector_bytes = 0;   /* those in 16-byte accesses */
    uint64_t sector_bytes = 0;   /* those of the 32-byte sectors that they touch */
    uint64_t bank_conflicts = 0; /* extra passes through shared memory */
};

struct Emulator {
    int64_t most_elements = AXM_CUDA_MOST_ELEMENTS;
    bool samples = false; /* runs a few blocks of each launch, and counts their traffic */

    Traffic traffic;
    std::set<std::string> kernels_reached;

    void run(const axm_plan *plan, Tensors &tensors);

    static std::set<std::string> all_kernels();
};

#endif
