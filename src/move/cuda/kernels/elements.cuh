/* How a kernel treats one element: it moves it, or it converts it. */
#ifndef AXM_MOVE_CUDA_KERNELS_ELEMENTS_CUH
#define AXM_MOVE_CUDA_KERNELS_ELEMENTS_CUH

#include <math.h>

#if defined(__CUDACC__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include "move/cuda/kernels/common.cuh"

namespace axm_cuda {

/* One of a word's bytes. Under the exponent of 2^23, a float's last bits count ones. */
AXM_KERNEL_CODE float byte_as_float(uint32_t word, uint32_t which) {
    return axm_f32_value(pick_bytes(word, 0x4B000000, 0x7650 + which)) - 8388608.0F;
}

/* Two f16 or two bf16, rounded half to even. A device would give a NaN other bits. */
AXM_KERNEL_CODE uint32_t round_pair(axm_dtype to, float low, float high) {
#if defined(__CUDA_ARCH__)
    uint32_t word;
    if (to == AXM_F16) {
        const __half2 pair = __floats2half2_rn(low, high);
        memcpy(&word, &pair, sizeof word);
    } else {
        const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
        memcpy(&word, &pair, sizeof word);
    }
    return word;
#else
    const auto round = to == AXM_F16 ? axm_f32_to_f16 : axm_f32_to_bf16;
    return isnan(low) || isnan(high)
               ? 0x7FFF7FFF
               : uint32_t(round(axm_f32_bits(high))) << 16 | round(axm_f32_bits(low));
#endif
}

/*
 * The next three give the bits of layout/cast.h, which is the definition. It takes integers through
 * doubles, and rounds to f16 in software; a device has single instructions for the common types.
 */
AXM_KERNEL_CODE uint32_t to_f32(axm_dtype from, uint64_t bits) {
    switch (from) {
    case AXM_I8:
        return axm_f32_bits(float(int8_t(bits)));
    case AXM_U8:
        return axm_f32_bits(float(uint8_t(bits)));
    default:
        return uint32_t(axm_cast(from, AXM_F32, bits));
    }
}

AXM_KERNEL_CODE uint64_t from_f32(axm_dtype to, uint32_t bits) {
    if (to == AXM_I8 || to == AXM_U8) {
        const float low = to == AXM_I8 ? -128.0F : 0.0F;
        const float value = axm_f32_is_nan(bits) ? 0.0F : axm_f32_value(bits);
        return uint8_t(int32_t(rintf(fminf(fmaxf(value, low), low + 255.0F))));
    }
    if (to == AXM_F16 && !axm_f32_is_nan(bits)) {
        return round_pair(AXM_F16, axm_f32_value(bits), 0.0F);
    }
    return axm_cast_from_f32(to, bits);
}

AXM_KERNEL_CODE uint64_t convert_bits(const axm_conversion &steps, const float *parameters,
                                      uint64_t bits) {
    const bool has_steps = axm_conversion_has_steps(&steps);
    if (!has_steps && steps.from != AXM_F32 && axm_castable_width(steps.from) > 16) {
        return axm_cast(steps.from, steps.to, bits); /* an f32 would round these twice */
    }
    const uint32_t x = to_f32(steps.from, bits);
    return from_f32(steps.to,
                    has_steps ? axm_apply_steps(&steps, parameters, axm_f32_value(x)) : x);
}

/* Elements that are aligned to their width, and stay as they are. */
template <uint32_t Width> struct Move {
    static constexpr uint32_t size = Width;
    using Value = Bytes<size>;

    explicit Move(const axm_cuda_launch &) {}

    template <class Memory> AXM_KERNEL_CODE Value load(Memory &memory, uint64_t address) const {
        return memory.template load<Width>(address);
    }

    AXM_KERNEL_CODE Value convert(Value value, uint32_t) const {
        return value;
    }

    template <class Memory>
    AXM_KERNEL_CODE void store(Memory &memory, uint64_t address, Value value) const {
        memory.store(address, value);
    }
};

/* Elements of up to 8 bytes, of any types and at any alignment. All threads branch alike. */
struct Convert {
    static constexpr uint32_t size = 8;
    using Value = Bytes<size>;

    axm_cuda_conversion conversion;

    explicit Convert(const axm_cuda_launch &launch) : conversion(launch.conversion) {}

    template <class Memory> AXM_KERNEL_CODE Value load(Memory &memory, uint64_t address) const {
        switch (conversion.aligned ? conversion.source_size : 0) {
        case 1:
            return {{memory.template load<1>(address).words[0], 0}};
        case 2:
            return {{memory.template load<2>(address).words[0], 0}};
        case 4:
            return {{memory.template load<4>(address).words[0], 0}};
        case 8:
            return memory.template load<8>(address);
        default:
            uint64_t bits = 0;
            AXM_NO_UNROLL
            for (int i = 0; i < conversion.source_size; i++) {
                bits |= uint64_t(memory.template load<1>(address + uint64_t(i)).words[0]) << 8 * i;
            }
            return value_of(bits);
        }
    }

    AXM_KERNEL_CODE Value convert(Value value, uint32_t set) const {
        if (axm_conversion_is_move(&conversion.steps)) {
            return value;
        }
        return value_of(convert_bits(
            conversion.steps, conversion.parameters + set * AXM_PARAMETER_COUNT, bits_of(value)));
    }

    template <class Memory>
    AXM_KERNEL_CODE void store(Memory &memory, uint64_t address, Value value) const {
        switch (conversion.aligned ? conversion.target_size : 0) {
        case 1:
            return memory.store(address, Bytes<1>{{value.words[0]}});
        case 2:
            return memory.store(address, Bytes<2>{{value.words[0]}});
        case 4:
            return memory.store(address, Bytes<4>{{value.words[0]}});
        case 8:
            return memory.store(address, value);
        default:
            AXM_NO_UNROLL
            for (int i = 0; i < conversion.target_size; i++) {
                memory.store(address + uint64_t(i), Bytes<1>{{uint32_t(bits_of(value) >> 8 * i)}});
            }
        }
    }

  private:
    static AXM_KERNEL_CODE uint64_t bits_of(Value value) {
        return uint64_t(value.words[1]) << 32 | value.words[0];
    }

    static AXM_KERNEL_CODE Value value_of(uint64_t bits) {
        return {{uint32_t(bits), uint32_t(bits >> 32)}};
    }
};

} // namespace axm_cuda

#endif
