/*
 * Times each case beside a device-to-device copy that moves as many bytes, after checking its
 * result against the processor's. With --list, prints the cases for the peers' script instead.
 */
#include <algorithm>
#include <cmath>
#include <cstring>

#include "move/cuda/gpu.hpp"

namespace {

/* The median of 15 rounds. Each queues 10 calls, so that the device never waits for the host. */
double seconds_for(const std::function<void()> &call, cudaStream_t stream) {
    const int calls = 10;
    std::vector<float> milliseconds(15);
    cudaEvent_t start = nullptr;
    cudaEvent_t end = nullptr;
    REQUIRE_CUDA(cudaEventCreate(&start));
    REQUIRE_CUDA(cudaEventCreate(&end));
    for (float &round : milliseconds) {
        call();
        REQUIRE_CUDA(cudaEventRecord(start, stream));
        for (int i = 0; i < calls; i++) {
            call();
        }
        REQUIRE_CUDA(cudaEventRecord(end, stream));
        REQUIRE_CUDA(cudaEventSynchronize(end));
        REQUIRE_CUDA(cudaEventElapsedTime(&round, start, end));
    }
    REQUIRE_CUDA(cudaEventDestroy(start));
    REQUIRE_CUDA(cudaEventDestroy(end));
    std::sort(milliseconds.begin(), milliseconds.end());
    return milliseconds[milliseconds.size() / 2] / 1e3 / calls;
}

/* Returns the share of the copy's speed. */
double measure(const BenchmarkCase &benchmark, cudaStream_t stream) {
    const Plan plan = benchmark.plan();
    Sample sample(plan.get());
    std::vector<uint8_t> result(sample.expected.size());
    const size_t copied = (sample.source.size() + result.size()) / 2;
    REQUIRE(copied <= result.size());
    sample.source.resize(std::max(sample.source.size(), copied));
    const DeviceBuffer from(sample.source.data(), sample.source.size(), stream);
    const DeviceBuffer to(result.data(), result.size(), stream);

    const double ours = seconds_for([&] { queue_plan(plan.get(), from, to, stream); }, stream);
    to.read(result.data());
    REQUIRE(result == sample.expected);
    const double copy = seconds_for(
        [&] {
            REQUIRE_CUDA(
                cudaMemcpyAsync(to.data(), from.data(), copied, cudaMemcpyDeviceToDevice, stream));
        },
        stream);
    const double gigabytes = 2e-9 * double(copied);
    std::printf("%-28s %10.0f %10.0f %8.2f\n", benchmark.name, gigabytes / copy, gigabytes / ours,
                copy / ours);
    return copy / ours;
}

void list_cases() {
    for (const BenchmarkCase &c : benchmark_cases) {
        std::printf("%s,%s,%s,%s,%d", c.name, c.from, c.to, axm_dtype_name(c.dtype), c.normalises);
        for (int i = 0; i < c.shape.rank; i++) {
            std::printf(",%lld", static_cast<long long>(c.shape.extents[i]));
        }
        std::printf("\n");
    }
}

} // namespace

int main(int count, char **arguments) {
    if (count == 2 && std::strcmp(arguments[1], "--list") == 0) {
        list_cases();
        return 0;
    }
    if (count > 1) {
        std::fprintf(stderr, "usage: %s [--list]\n", arguments[0]);
        return 2;
    }
    const cudaStream_t stream = open_gpu();
    std::printf("%-28s %10s %10s %8s\n", "", "copy GB/s", "plan GB/s", "of copy");
    double log_sum = 0;
    double least = INFINITY;
    for (const BenchmarkCase &benchmark : benchmark_cases) {
        const double share = measure(benchmark, stream);
        log_sum += std::log(share);
        least = std::min(least, share);
    }
    std::printf("geometric mean %.2f (target 0.90), least %.2f (target 0.75)\n",
                std::exp(log_sum / double(benchmark_cases.size())), least);
}
