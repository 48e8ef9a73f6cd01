/*
 * What the kernels share. They compile for a device, and as plain C++ for the tests' emulator.
 *
 * A kernel is a struct that holds its arguments. Each thread of a block calls read(), and then,
 * after a barrier, write(); a kernel without shared memory has only write(). Every access goes
 * through a `Memory`, which is the device's own or the emulator's checked one:
 *
 *     load<Size>(address)         store(address, value)
 *     load_shared<Size>(offset)   store_shared(offset, value)
 */
#ifndef AXM_MOVE_CUDA_KERNELS_COMMON_CUH
#define AXM_MOVE_CUDA_KERNELS_COMMON_CUH

#include "move/cuda/launch.h"

#if defined(__CUDACC__)
#define AXM_KERNEL_CODE __host__ __device__ __forceinline__
#else
#define AXM_KERNEL_CODE inline
#endif

/* An array stays in registers only if every loop over it is unrolled. */
#if defined(__CUDA_ARCH__)
#define AXM_UNROLL _Pragma("unroll")
#define AXM_NO_UNROLL _Pragma("unroll 1")
#else
#define AXM_UNROLL
#define AXM_NO_UNROLL
#endif

namespace axm_cuda {

constexpr uint32_t threads = AXM_CUDA_THREADS;
constexpr uint32_t vector_size = AXM_CUDA_VECTOR;
constexpr uint32_t batch = AXM_CUDA_BATCH;

/* What one access moves. Fewer than four bytes are the low ones of the word. */
template <uint32_t Size> struct Bytes { uint32_t words[(Size + 3) / 4]; };
using Vector = Bytes<vector_size>;

AXM_KERNEL_CODE constexpr uint32_t log2_of(uint32_t power) {
    return power > 1 ? 1 + log2_of(power / 2) : 0;
}

AXM_KERNEL_CODE constexpr uint32_t low_bits(uint32_t value, uint32_t count) {
    return value & ((1U << count) - 1);
}

template <uint32_t Size> AXM_KERNEL_CODE Bytes<Size> pad_of(const axm_cuda_nest &nest) {
    Bytes<Size> pad;
    AXM_UNROLL
    for (uint32_t i = 0; i < (Size + 3) / 4; i++) {
        pad.words[i] = nest.pad[i];
    }
    return pad;
}

/* Returns the loop's digit of `index`, which keeps the higher digits. */
AXM_KERNEL_CODE uint32_t take_digit(const axm_cuda_loop &loop, uint32_t &index) {
    const uint32_t above = uint32_t(uint64_t(2 * index) * loop.multiplier >> 32) >> loop.shift;
    const uint32_t digit = index - above * loop.extent;
    index = above;
    return digit;
}

struct Place {
    uint64_t source;
    uint64_t target;
    uint32_t set;

    AXM_KERNEL_CODE Place after(uint32_t steps, const axm_cuda_loop &loop) const {
        return {source + steps * loop.source_stride, target + steps * loop.target_stride,
                set + steps * loop.set_stride};
    }
};

/* Finds several pieces of work at once, so that each loop's constants are fetched once. */
template <uint32_t Count>
AXM_KERNEL_CODE void locate(const axm_cuda_nest &nest, const uint32_t (&pieces)[Count],
                            Place (&places)[Count]) {
    uint32_t rest[Count];
    AXM_UNROLL
    for (uint32_t k = 0; k < Count; k++) {
        rest[k] = pieces[k];
        places[k] = {nest.source, nest.target, nest.set};
    }
    const int last = nest.loop_count - 1;
    AXM_NO_UNROLL
    for (int i = 0; i < last; i++) {
        AXM_UNROLL
        for (uint32_t k = 0; k < Count; k++) {
            places[k] = places[k].after(take_digit(nest.loops[i], rest[k]), nest.loops[i]);
        }
    }
    AXM_UNROLL
    for (uint32_t k = 0; k < Count; k++) {
        places[k] = places[k].after(rest[k], nest.loops[last]);
    }
}

AXM_KERNEL_CODE Place locate(const axm_cuda_nest &nest, uint32_t piece) {
    const uint32_t pieces[] = {piece};
    Place places[1];
    locate(nest, pieces, places);
    return places[0];
}

/* Each hex digit of `choice` picks one of the eight bytes of `low` and `high`. */
AXM_KERNEL_CODE uint32_t pick_bytes(uint32_t low, uint32_t high, uint32_t choice) {
#if defined(__CUDA_ARCH__)
    return __byte_perm(low, high, choice);
#else
    const uint64_t both = uint64_t(high) << 32 | low;
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4; i++) {
        word |= uint32_t(both >> 8 * (choice >> 4 * i & 7) & 0xFF) << 8 * i;
    }
    return word;
#endif
}

/*
 * Transposes in registers: `from` is a matrix of Width-byte elements with so many rows, and this
 * is one word of its transpose. Once loops are unrolled, every index here is a constant.
 */
template <uint32_t Width, uint32_t Rows, uint32_t Columns>
AXM_KERNEL_CODE uint32_t transposed_word(const Vector *from, uint32_t word) {
    static_assert(Rows * Columns * Width % vector_size == 0, "the matrix is whole vectors");
    uint32_t words[4];
    uint32_t bytes[4];
    AXM_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t element = (4 * word + i) / Width;
        const uint32_t at =
            (element % Rows * Columns + element / Rows) * Width + (4 * word + i) % Width;
        words[i] = from[at / vector_size].words[at / 4 % 4];
        bytes[i] = at % 4;
    }
    if constexpr (Width >= 4) {
        return words[0];
    } else if constexpr (Width == 2) {
        return pick_bytes(words[0], words[2], 0x5410 + bytes[0] * 0x11 + bytes[2] * 0x1100);
    } else {
        return pick_bytes(pick_bytes(words[0], words[1], 0x40 + bytes[0] + bytes[1] * 0x10),
                          pick_bytes(words[2], words[3], 0x40 + bytes[2] + bytes[3] * 0x10),
                          0x5410);
    }
}

/* The same, for Size bytes of the transpose: the first such piece, the second, and so on. */
template <uint32_t Size, uint32_t Width, uint32_t Rows, uint32_t Columns>
AXM_KERNEL_CODE Bytes<Size> transposed(const Vector *from, uint32_t piece) {
    Bytes<Size> result;
    AXM_UNROLL
    for (uint32_t i = 0; i < Size / 4; i++) {
        result.words[i] = transposed_word<Width, Rows, Columns>(from, piece * (Size / 4) + i);
    }
    return result;
}

} // namespace axm_cuda

#endif
