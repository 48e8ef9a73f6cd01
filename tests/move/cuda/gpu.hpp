/* What the device test and the benchmark need of CUDA's runtime. */
#ifndef AXM_TESTS_CUDA_GPU_HPP
#define AXM_TESTS_CUDA_GPU_HPP

#include <cuda_runtime_api.h>

#include <axismap/cuda.h>

#include "move/cuda/cases.hpp"

#define REQUIRE_CUDA(call) require_cuda(call, __FILE__, __LINE__)

inline void require_cuda(cudaError_t result, const char *file, int line) {
    if (result != cudaSuccess) {
        fail(file, line, cudaGetErrorString(result));
    }
}

/* Names the GPU and gives a stream on it. Without one, exits with the status for "skipped". */
inline cudaStream_t open_gpu() {
    cudaDeviceProp device;
    const cudaError_t result = cudaGetDeviceProperties(&device, 0);
    if (result != cudaSuccess) {
        std::fprintf(stderr, "there is no GPU to run on: %s\n", cudaGetErrorString(result));
        std::exit(77);
    }
    std::printf("%s, compute capability %d.%d\n", device.name, device.major, device.minor);
    cudaStream_t stream = nullptr;
    REQUIRE_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

/* A copy of host memory at the same alignment, between margins that must stay as they are. */
class DeviceBuffer {
  public:
    DeviceBuffer(const uint8_t *host, size_t size, cudaStream_t stream)
        : size_(size), stream_(stream) {
        REQUIRE_CUDA(cudaMalloc(&memory_, size + 3 * margin));
        data_ = static_cast<uint8_t *>(memory_) + margin + uintptr_t(host) % 16;
        REQUIRE_CUDA(cudaMemsetAsync(memory_, mark, size + 3 * margin, stream));
        copy(data_, host, size);
    }

    DeviceBuffer(const DeviceBuffer &) = delete;

    ~DeviceBuffer() {
        cudaFree(memory_);
    }

    uint8_t *data() const {
        return data_;
    }

    void read(uint8_t *host) const {
        std::vector<uint8_t> margins(2 * margin);
        copy(host, data_, size_);
        copy(margins.data(), data_ - margin, margin);
        copy(margins.data() + margin, data_ + size_, margin);
        REQUIRE(margins == std::vector<uint8_t>(2 * margin, mark));
    }

  private:
    static constexpr size_t margin = 4096;
    static constexpr uint8_t mark = 0xA5;

    void copy(void *to, const void *from, size_t size) const {
        REQUIRE_CUDA(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_));
        REQUIRE_CUDA(cudaStreamSynchronize(stream_));
    }

    void *memory_ = nullptr;
    uint8_t *data_ = nullptr;
    size_t size_;
    cudaStream_t stream_;
};

inline void queue_plan(const axm_plan *plan, const DeviceBuffer &source, const DeviceBuffer &target,
                       cudaStream_t stream) {
    axm_error error;
    if (axm_cuda_run(plan, source.data(), source_size(plan), target.data(), target_size(plan),
                     stream, &error) != AXM_OK) {
        fail(__FILE__, __LINE__, error.message);
    }
}

/* Bytes for a plan's source, and what the processor makes of them. */
struct Sample {
    std::vector<uint8_t> source;
    std::vector<uint8_t> expected;

    explicit Sample(const axm_plan *plan) : source(source_size(plan)), expected(target_size(plan)) {
        for (size_t i = 0; i < source.size(); i++) {
            source[i] = LargeCase::source_byte(int64_t(i));
        }
        REQUIRE(axm_plan_run(plan, source.data(), source.size(), expected.data(), expected.size(),
                             nullptr, nullptr) == AXM_OK);
    }
};

#endif
