/* The kernels' own code, run on the host. */
#include <algorithm>
#include <cstring>

#include "move/cuda/emulator.hpp"

namespace {

/* Two threads that wrote one byte would race on a device. */
struct HostTensors : Tensors {
    std::vector<uint32_t> last_writer;
    uint32_t launch = 0;

    void start_launch() override {
        launch++;
    }

    void read(size_t offset, uint8_t *bytes, size_t size) override {
        std::memcpy(bytes, static_cast<const uint8_t *>(source) + offset, size);
    }

    void write(size_t offset, const uint8_t *bytes, size_t size) override {
        for (size_t i = offset; i < offset + size; i++) {
            REQUIRE(last_writer[i] != launch);
            last_writer[i] = launch;
        }
        std::memcpy(static_cast<uint8_t *>(target) + offset, bytes, size);
    }
};

/* Takes no memory: the source is a formula, and each write is checked as it comes. */
struct ImaginaryTensors : Tensors {
    const LargeCase *formula;
    size_t end_written = 0;

    explicit ImaginaryTensors(const LargeCase *large) : formula(large) {
        source = reinterpret_cast<void *>(uintptr_t(1) << 40);
        target = reinterpret_cast<void *>(uintptr_t(2) << 40);
    }

    void read(size_t offset, uint8_t *bytes, size_t size) override {
        for (size_t i = 0; i < size; i++) {
            bytes[i] = LargeCase::source_byte(int64_t(offset + i));
        }
    }

    void write(size_t offset, const uint8_t *bytes, size_t size) override {
        for (size_t i = 0; formula != nullptr && i < size; i++) {
            REQUIRE(bytes[i] == formula->expected(int64_t(offset + i)));
        }
        end_written = std::max(end_written, offset + size);
    }
};

void test_against_the_reference() {
    Emulator emulator;
    int runs = 0;
    const Runner run = [&](const axm_plan *plan, const uint8_t *source, uint8_t *target) {
        HostTensors tensors;
        tensors.source = source;
        tensors.target = target;
        tensors.last_writer.resize(target_size(plan));
        /* A low limit cuts these plans as the real one cuts those of over 2^30 elements. */
        emulator.most_elements = runs++ % 5 == 0 ? 3000 : AXM_CUDA_MOST_ELEMENTS;
        emulator.run(plan, tensors);
    };
    const int count = check_random_layouts(run);
    for (const std::string &kernel : Emulator::all_kernels()) {
        current_case = kernel;
        REQUIRE(emulator.kernels_reached.count(kernel) == 1);
    }
    check_casts(run);
    std::printf("%d random layouts reached all %zu kernels\n", count,
                emulator.kernels_reached.size());
}

void test_past_2_to_the_31() {
    for (const LargeCase &large : large_cases) {
        const Plan plan = large.plan();
        ImaginaryTensors tensors(&large);
        Emulator emulator;
        emulator.samples = true;
        emulator.run(plan.get(), tensors);
        REQUIRE(tensors.end_written == target_size(plan.get()));
        REQUIRE(tensors.end_written > size_t(1) << 31);
    }
}

Traffic traffic_of(const BenchmarkCase &benchmark) {
    ImaginaryTensors tensors(nullptr);
    Emulator emulator;
    emulator.samples = true;
    emulator.run(benchmark.plan().get(), tensors);
    return emulator.traffic;
}

void test_the_benchmarks_traffic() {
    for (const BenchmarkCase &benchmark : benchmark_cases) {
        const Traffic traffic = traffic_of(benchmark);
        REQUIRE(traffic.bytes > 0);
        REQUIRE(traffic.vector_bytes == traffic.bytes);
        REQUIRE(traffic.sector_bytes == traffic.bytes);
        REQUIRE(traffic.bank_conflicts == 0);
    }
}

/* Tiles of every shape, and every count of channels, in both directions. */
void test_no_kernel_has_bank_conflicts() {
    for (const axm_dtype dtype : {AXM_U8, AXM_F16, AXM_F32, AXM_F64, AXM_C128}) {
        for (const int64_t channels : {2, 3, 4, 8, 16, 32, 64, 128}) {
            for (const int64_t pixels : {4096, 4097}) {
                const BenchmarkCase split = {"", "HC", "CH", dtype, {2, {pixels, channels}}};
                const BenchmarkCase merge = {"", "CH", "HC", dtype, {2, {channels, pixels}}};
                REQUIRE(traffic_of(split).bank_conflicts == 0);
                REQUIRE(traffic_of(merge).bank_conflicts == 0);
            }
        }
    }
}

void test_an_empty_tensor_launches_nothing() {
    const BenchmarkCase empty = {"", "HC", "CH", AXM_U8, {2, {0, 3}}};
    HostTensors tensors;
    Emulator().run(empty.plan().get(), tensors);
    REQUIRE(tensors.launch == 0);
}

} // namespace

int main() {
    test_against_the_reference();
    test_past_2_to_the_31();
    test_the_benchmarks_traffic();
    test_no_kernel_has_bank_conflicts();
    test_an_empty_tensor_launches_nothing();
}
