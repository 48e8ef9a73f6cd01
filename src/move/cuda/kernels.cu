/* The only code that a device runs and the emulator does not: the accesses and the barrier. */
#include "move/cuda/kernels.cuh"

#include "move/cuda/kernels/dispatch.cuh"

namespace axm_cuda {
namespace {

template <uint32_t Size> struct Native;
template <> struct Native<1> { using Type = uint8_t; };
template <> struct Native<2> { using Type = uint16_t; };
template <> struct Native<4> { using Type = uint32_t; };
template <> struct Native<8> { using Type = uint2; };
template <> struct Native<16> { using Type = uint4; };

template <uint32_t Size> __device__ Bytes<Size> from_native(typename Native<Size>::Type value) {
    if constexpr (Size == 16) {
        return {{value.x, value.y, value.z, value.w}};
    } else if constexpr (Size == 8) {
        return {{value.x, value.y}};
    } else {
        return {{value}};
    }
}

template <uint32_t Size> __device__ typename Native<Size>::Type to_native(Bytes<Size> value) {
    if constexpr (Size == 16) {
        return {value.words[0], value.words[1], value.words[2], value.words[3]};
    } else if constexpr (Size == 8) {
        return {value.words[0], value.words[1]};
    } else {
        return typename Native<Size>::Type(value.words[0]);
    }
}

struct DeviceMemory {
    char *shared;

    /* The source never overlaps the target, so it may go through the read-only cache. */
    template <uint32_t Size> __device__ Bytes<Size> load(uint64_t address) const {
        using Type = typename Native<Size>::Type;
        return from_native<Size>(__ldg(reinterpret_cast<const Type *>(address)));
    }

    /* The intrinsic says that the address is global, and stops the compiler splitting a vector. */
    template <uint32_t Size> __device__ void store(uint64_t address, Bytes<Size> value) const {
        __stwb(reinterpret_cast<typename Native<Size>::Type *>(address), to_native(value));
    }

    template <uint32_t Size> __device__ Bytes<Size> load_shared(uint32_t offset) const {
        return from_native<Size>(*reinterpret_cast<typename Native<Size>::Type *>(shared + offset));
    }

    template <uint32_t Size>
    __device__ void store_shared(uint32_t offset, Bytes<Size> value) const {
        *reinterpret_cast<typename Native<Size>::Type *>(shared + offset) = to_native(value);
    }
};

/* __grid_constant__ lets threads index the arguments where they lie, without a copy each. */
template <class Kernel>
__global__ void __launch_bounds__(threads) run_block(const __grid_constant__ Kernel kernel) {
    DeviceMemory memory = {nullptr};
    if constexpr (Kernel::shared_size > 0) {
        __shared__ uint4 shared[Kernel::shared_size / sizeof(uint4)];
        memory.shared = reinterpret_cast<char *>(shared);
        kernel.read(memory, blockIdx.x, threadIdx.x);
        __syncthreads();
    }
    kernel.write(memory, blockIdx.x, threadIdx.x);
}

} // namespace
} // namespace axm_cuda

cudaError_t axm_cuda_queue(const axm_cuda_launch *launch, cudaStream_t stream) {
    return axm_cuda::dispatch(*launch, [&](auto kernel) {
        void *arguments[] = {&kernel};
        return cudaLaunchKernel(axm_cuda::run_block<decltype(kernel)>, launch->blocks,
                                axm_cuda::threads, arguments, 0, stream);
    });
}
