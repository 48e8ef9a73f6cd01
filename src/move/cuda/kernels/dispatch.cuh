/* From a launch to the instance of the kernel that it names. */
#ifndef AXM_MOVE_CUDA_KERNELS_DISPATCH_CUH
#define AXM_MOVE_CUDA_KERNELS_DISPATCH_CUH

#include "move/cuda/kernels/channels.cuh"
#include "move/cuda/kernels/general.cuh"
#include "move/cuda/kernels/runs.cuh"
#include "move/cuda/kernels/tiles.cuh"

namespace axm_cuda {

template <template <class> class Kernel, class Runner>
auto run_by_element(const axm_cuda_launch &launch, Runner &run) {
    switch (launch.width) {
    case 0:
        return run(Kernel<Convert>(launch));
    case 1:
        return run(Kernel<Move<1>>(launch));
    case 2:
        return run(Kernel<Move<2>>(launch));
    case 4:
        return run(Kernel<Move<4>>(launch));
    case 8:
        return run(Kernel<Move<8>>(launch));
    default:
        return run(Kernel<Move<16>>(launch));
    }
}

template <class Runner> auto run_vector_tiles(const axm_cuda_launch &launch, Runner &run) {
    return launch.width == 1   ? run(VectorTiles<1>(launch))
           : launch.width == 2 ? run(VectorTiles<2>(launch))
           : launch.width == 4 ? run(VectorTiles<4>(launch))
                               : run(VectorTiles<8>(launch));
}

template <template <uint32_t, uint32_t> class Kernel, uint32_t Width, class Runner>
auto run_by_count(const axm_cuda_launch &launch, uint32_t channels, Runner &run) {
    return channels == 2   ? run(Kernel<Width, 2>(launch))
           : channels == 3 ? run(Kernel<Width, 3>(launch))
                           : run(Kernel<Width, 4>(launch));
}

template <template <uint32_t, uint32_t> class Kernel, class Runner>
auto run_channels(const axm_cuda_launch &launch, uint32_t channels, Runner &run) {
    return launch.width == 1   ? run_by_count<Kernel, 1>(launch, channels, run)
           : launch.width == 2 ? run_by_count<Kernel, 2>(launch, channels, run)
                               : run_by_count<Kernel, 4>(launch, channels, run);
}

template <class Runner> auto run_frames(const axm_cuda_launch &launch, Runner &run) {
    const axm_dtype to = launch.conversion.steps.to;
    return to == AXM_F16    ? run(ConvertFrames<AXM_F16>(launch))
           : to == AXM_BF16 ? run(ConvertFrames<AXM_BF16>(launch))
                            : run(ConvertFrames<AXM_F32>(launch));
}

/* Returns run(kernel). */
template <class Runner> auto dispatch(const axm_cuda_launch &launch, Runner run) {
    switch (launch.kernel) {
    case AXM_CUDA_RUNS:
        return run_by_element<Runs>(launch, run);
    case AXM_CUDA_VECTOR_TILES:
        return run_vector_tiles(launch, run);
    case AXM_CUDA_ELEMENT_TILES:
        return run_by_element<ElementTiles>(launch, run);
    case AXM_CUDA_SPLIT_CHANNELS:
        return launch.width == 0 ? run_frames(launch, run)
                                 : run_channels<SplitChannels>(launch, launch.nest.x.extent, run);
    case AXM_CUDA_MERGE_CHANNELS:
        return run_channels<MergeChannels>(launch, launch.nest.y.extent, run);
    default:
        return run(General(launch));
    }
}

} // namespace axm_cuda

#endif
