/*
 * Between two to four interleaved channels and their planes. A piece of work is a group of pixels
 * that makes one vector of each channel, and a thread turns it in its registers. The interleaved
 * side goes through shared memory, so that neighbouring threads access neighbouring vectors.
 */
#ifndef AXM_MOVE_CUDA_KERNELS_CHANNELS_CUH
#define AXM_MOVE_CUDA_KERNELS_CHANNELS_CUH

#include "move/cuda/kernels/elements.cuh"

namespace axm_cuda {

/* A block's interleaved vectors, in shared memory. */
template <uint32_t Channels> struct Interleaved {
    static constexpr uint32_t shared_size = threads * Channels * vector_size;

    axm_cuda_nest nest;

    explicit Interleaved(const axm_cuda_launch &launch) : nest(launch.nest) {}

    /* Threads that are three vectors apart share no bank; at two or four, they need a swizzle. */
    static AXM_KERNEL_CODE uint32_t offset_of(uint32_t vector) {
        return (Channels == 3 ? vector : vector ^ vector / 8 % Channels) * vector_size;
    }

    /* Finds the groups of a thread's share of the vectors, `thread + k * threads`. */
    AXM_KERNEL_CODE void locate_share(uint32_t block, uint32_t thread, uint32_t (&groups)[Channels],
                                      Place (&places)[Channels]) const {
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            groups[k] = block * threads + (k * threads + thread) / Channels;
        }
        locate(nest, groups, places);
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            const uint32_t within = (k * threads + thread) % Channels * vector_size;
            places[k].source += within;
            places[k].target += within;
        }
    }
};

template <uint32_t Channels> struct ReadInterleaved : Interleaved<Channels> {
    using Interleaved<Channels>::Interleaved;

    template <class Memory>
    AXM_KERNEL_CODE void read(Memory &memory, uint32_t block, uint32_t thread) const {
        uint32_t groups[Channels];
        Place places[Channels];
        Vector vectors[Channels];
        this->locate_share(block, thread, groups, places);
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            vectors[k] = groups[k] < this->nest.count
                             ? memory.template load<vector_size>(places[k].source)
                             : Vector{};
        }
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            memory.store_shared(this->offset_of(k * threads + thread), vectors[k]);
        }
    }
};

/* The channels are x. */
template <uint32_t Width, uint32_t Channels> struct SplitChannels : ReadInterleaved<Channels> {
    using ReadInterleaved<Channels>::ReadInterleaved;

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        const axm_cuda_nest &loops = this->nest;
        if (block * threads + thread >= loops.count) {
            return;
        }
        Vector pixels[Channels];
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            pixels[k] =
                memory.template load_shared<vector_size>(this->offset_of(thread * Channels + k));
        }
        const Place place = locate(loops, block * threads + thread);
        AXM_UNROLL
        for (uint32_t c = 0; c < Channels; c++) {
            memory.store(place.after(c, loops.x).target,
                         transposed<vector_size, Width, vector_size / Width, Channels>(pixels, c));
        }
    }
};

/* Three channels of u8 become planes of floats. A thread takes pixels for one vector of those. */
template <axm_dtype To> struct ConvertFrames : ReadInterleaved<3> {
    static constexpr uint32_t channels = 3;
    static constexpr uint32_t width = To == AXM_F32 ? 4 : 2;
    static constexpr uint32_t pixels = vector_size / width;

    axm_cuda_conversion conversion;

    explicit ConvertFrames(const axm_cuda_launch &launch)
        : ReadInterleaved(launch), conversion(launch.conversion) {}

    /*
     * axm_apply_steps(), pared down, since arithmetic would otherwise take longer than memory. A
     * step that the plan lacks has numbers that change no bit. No NaN can arise: the planner takes
     * only finite numbers, and no std of zero.
     */
    AXM_KERNEL_CODE Vector convert(const Bytes<pixels> (&bytes)[channels], uint32_t channel,
                                   uint32_t set) const {
        const float *numbers = conversion.parameters + set * AXM_PARAMETER_COUNT;
        float values[pixels];
        AXM_UNROLL
        for (uint32_t i = 0; i < pixels; i++) {
            const uint32_t at = i * channels + channel;
            const float x = byte_as_float(bytes[at / pixels].words[at % pixels / 4], at % 4);
            const float real = (x - numbers[AXM_ZERO_POINT]) * numbers[AXM_SCALE];
            values[i] = (real - numbers[AXM_MEAN]) * numbers[AXM_INVERSE_STD];
        }
        Vector plane;
        AXM_UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            if constexpr (To == AXM_F32) {
                plane.words[i] = axm_f32_bits(values[i]);
            } else {
                plane.words[i] = round_pair(To, values[2 * i], values[2 * i + 1]);
            }
        }
        return plane;
    }

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        AXM_NO_UNROLL
        for (uint32_t part = thread; part < threads * width; part += threads) {
            const uint32_t group = block * threads + part / width;
            if (group >= nest.count) {
                return;
            }
            Bytes<pixels> bytes[channels];
            AXM_UNROLL
            for (uint32_t k = 0; k < channels; k++) {
                bytes[k] = memory.template load_shared<pixels>((part * channels + k) * pixels);
            }
            const Place first = locate(nest, group);
            AXM_UNROLL
            for (uint32_t c = 0; c < channels; c++) {
                const Place place = first.after(c, nest.x);
                memory.store(place.target + part % width * vector_size,
                             convert(bytes, c, place.set));
            }
        }
    }
};

/* The channels are y, and the last of them may be padding. */
template <uint32_t Width, uint32_t Channels> struct MergeChannels : Interleaved<Channels> {
    using Interleaved<Channels>::Interleaved;

    template <class Memory>
    AXM_KERNEL_CODE void read(Memory &memory, uint32_t block, uint32_t thread) const {
        const axm_cuda_nest &loops = this->nest;
        if (block * threads + thread >= loops.count) {
            return;
        }
        const Place place = locate(loops, block * threads + thread);
        Vector planes[Channels];
        AXM_UNROLL
        for (uint32_t c = 0; c < Channels; c++) {
            planes[c] = c < loops.padding_start
                            ? memory.template load<vector_size>(place.after(c, loops.y).source)
                            : pad_of<vector_size>(loops);
        }
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            memory.store_shared(
                this->offset_of(thread * Channels + k),
                transposed<vector_size, Width, Channels, vector_size / Width>(planes, k));
        }
    }

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        uint32_t groups[Channels];
        Place places[Channels];
        this->locate_share(block, thread, groups, places);
        AXM_UNROLL
        for (uint32_t k = 0; k < Channels; k++) {
            if (groups[k] < this->nest.count) {
                const uint32_t offset = this->offset_of(k * threads + thread);
                memory.store(places[k].target, memory.template load_shared<vector_size>(offset));
            }
        }
    }
};

} // namespace axm_cuda

#endif
