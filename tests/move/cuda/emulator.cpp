#include "move/cuda/emulator.hpp"

#include <algorithm>
#include <cstring>
#include <typeinfo>

#include "move/cuda/kernels/dispatch.cuh"

namespace {

using axm_cuda::Bytes;
using axm_cuda::threads;

struct Access {
    uint64_t address;
    uint32_t size;
};

/* One kind of access, by thread. A warp's threads make their first together, then their second. */
struct Trace {
    std::vector<Access> of_thread[threads];

    /* Calls `count` with the accesses that `lanes(size)` neighbouring threads make at once. */
    template <class Lanes, class Count> void drain(Lanes lanes, Count count) {
        const uint32_t width = of_thread[0].empty() ? 32 : lanes(of_thread[0][0].size);
        for (uint32_t first = 0; first < threads; first += width) {
            for (size_t step = 0;; step++) {
                std::vector<Access> together;
                for (uint32_t thread = first; thread < first + width; thread++) {
                    if (step < of_thread[thread].size()) {
                        together.push_back(of_thread[thread][step]);
                    }
                }
                if (together.empty()) {
                    break;
                }
                count(together);
            }
        }
        *this = {};
    }
};

void count_global(Trace &trace, Traffic &traffic) {
    trace.drain([](uint32_t) { return 32U; },
                [&](const std::vector<Access> &together) {
                    std::set<uint64_t> sectors;
                    for (const Access &access : together) {
                        sectors.insert(access.address / 32);
                        traffic.bytes += access.size;
                        traffic.vector_bytes += access.size == 16 ? 16 : 0;
                    }
                    traffic.sector_bytes += 32 * sectors.size();
                });
}

/* A pass serves 128 bytes, one word from each of 32 banks. */
void count_shared(Trace &trace, Traffic &traffic) {
    trace.drain([](uint32_t size) { return 128 / std::max(size, 4U); },
                [&](const std::vector<Access> &together) {
                    std::set<uint64_t> words[32];
                    size_t passes = 0;
                    for (const Access &access : together) {
                        for (uint64_t at = 0; at < access.size; at += 4) {
                            const uint64_t word = (access.address + at) / 4;
                            words[word % 32].insert(word);
                            passes = std::max(passes, words[word % 32].size());
                        }
                    }
                    traffic.bank_conflicts += passes - 1;
                });
}

class CheckedMemory {
  public:
    uint32_t thread = 0;

    CheckedMemory(Emulator &emulator, const axm_plan *plan, Tensors &tensors)
        : emulator_(emulator), plan_(plan), tensors_(tensors) {}

    void start_block(uint32_t shared_size) {
        shared_.resize(shared_size);
        written_.assign(shared_size, 0);
        past_barrier_ = false;
    }

    void barrier() {
        past_barrier_ = true;
        if (emulator_.samples) {
            count_global(loads_, emulator_.traffic);
            count_global(stores_, emulator_.traffic);
            count_shared(shared_accesses_, emulator_.traffic);
        }
    }

    template <uint32_t Size> Bytes<Size> load(uint64_t address) {
        Bytes<Size> value = {};
        tensors_.read(check(loads_, {address, Size}, tensors_.source, source_size(plan_)),
                      reinterpret_cast<uint8_t *>(&value), Size);
        return value;
    }

    template <uint32_t Size> void store(uint64_t address, Bytes<Size> value) {
        tensors_.write(check(stores_, {address, Size}, tensors_.target, target_size(plan_)),
                       reinterpret_cast<const uint8_t *>(&value), Size);
    }

    template <uint32_t Size> Bytes<Size> load_shared(uint32_t offset) {
        Bytes<Size> value = {};
        std::memcpy(&value, check_shared({offset, Size}, true), Size);
        return value;
    }

    template <uint32_t Size> void store_shared(uint32_t offset, Bytes<Size> value) {
        std::memcpy(check_shared({offset, Size}, false), &value, Size);
    }

  private:
    [[gnu::noinline]] size_t check(Trace &trace, Access access, const void *buffer, size_t size) {
        const uint64_t offset = access.address - uintptr_t(buffer);
        REQUIRE((access.address & (access.size - 1)) == 0);
        REQUIRE(offset < size && access.size <= size - offset);
        if (emulator_.samples) {
            trace.of_thread[thread].push_back(access);
        }
        return offset;
    }

    [[gnu::noinline]] uint8_t *check_shared(Access access, bool loads) {
        const size_t offset = check(shared_accesses_, access, nullptr, shared_.size());
        REQUIRE(past_barrier_ == loads);
        REQUIRE(std::memchr(&written_[offset], loads ? 0 : 1, access.size) == nullptr);
        std::memset(&written_[offset], 1, access.size);
        return &shared_[offset];
    }

    Emulator &emulator_;
    const axm_plan *plan_;
    Tensors &tensors_;
    std::vector<uint8_t> shared_;
    std::vector<uint8_t> written_;
    bool past_barrier_ = false;
    Trace loads_;
    Trace stores_;
    Trace shared_accesses_;
};

/* What run_block() does on a device. */
template <class Kernel>
void run_block(const Kernel &kernel, CheckedMemory &memory, uint32_t block) {
    static_assert(sizeof kernel <= 32764, "CUDA's limit on a kernel's arguments");
    static_assert(Kernel::shared_size <= 48 << 10, "CUDA's limit on static shared memory");
    memory.start_block(Kernel::shared_size);
    if constexpr (Kernel::shared_size > 0) {
        for (memory.thread = 0; memory.thread < threads; memory.thread++) {
            kernel.read(memory, block, memory.thread);
        }
    }
    memory.barrier();
    for (memory.thread = 0; memory.thread < threads; memory.thread++) {
        kernel.write(memory, block, memory.thread);
    }
    memory.barrier();
}

struct Run {
    Emulator &emulator;
    Tensors &tensors;
    CheckedMemory memory;
};

axm_status run_launch(const axm_cuda_launch *launch, void *context) {
    Run &run = *static_cast<Run *>(context);
    REQUIRE(launch->blocks > 0 && launch->blocks <= INT32_MAX);
    REQUIRE(launch->nest.count <= run.emulator.most_elements);
    run.tensors.start_launch();
    const uint64_t last = launch->blocks - 1;
    const uint64_t steps = run.emulator.samples ? std::min<uint64_t>(last, 37) : last;
    return axm_cuda::dispatch(*launch, [&](const auto &kernel) {
        run.emulator.kernels_reached.insert(typeid(kernel).name());
        for (uint64_t step = 0; step <= steps; step++) {
            run_block(kernel, run.memory, uint32_t(step == 0 ? 0 : step * last / steps));
        }
        return AXM_OK;
    });
}

} // namespace

void Emulator::run(const axm_plan *plan, Tensors &tensors) {
    Run run = {*this, tensors, {*this, plan, tensors}};
    REQUIRE(axm_cuda_for_each_launch(plan, tensors.source, tensors.target, most_elements,
                                     run_launch, &run) == AXM_OK);
}

std::set<std::string> Emulator::all_kernels() {
    std::set<std::string> names;
    axm_cuda_launch launch = {};
    for (int kernel = AXM_CUDA_RUNS; kernel <= AXM_CUDA_GENERAL; kernel++) {
        for (launch.width = 0; launch.width <= AXM_CUDA_VECTOR; launch.width++) {
            for (uint32_t variant = AXM_I8; variant <= AXM_F64; variant++) {
                launch.kernel = axm_cuda_kernel(kernel);
                launch.nest.x.extent = launch.nest.y.extent = variant;
                launch.conversion.steps.to = axm_dtype(variant);
                names.insert(
                    axm_cuda::dispatch(launch, [](const auto &k) { return typeid(k).name(); }));
            }
        }
    }
    return names;
}
