/*
 * Threads take elements in the target's order. Where both sides keep an inner run, the elements
 * have been widened, to whole vectors if it is aligned. This kernel can run any nest.
 */
#ifndef AXM_MOVE_CUDA_KERNELS_RUNS_CUH
#define AXM_MOVE_CUDA_KERNELS_RUNS_CUH

#include "move/cuda/kernels/elements.cuh"

namespace axm_cuda {

template <class Element> struct Runs {
    static constexpr uint32_t shared_size = 0;

    axm_cuda_nest nest;
    Element element;

    explicit Runs(const axm_cuda_launch &launch) : nest(launch.nest), element(launch) {}

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        uint32_t indices[batch];
        Place places[batch];
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k++) {
            indices[k] = (block * batch + k) * threads + thread;
        }
        locate(nest, indices, places);

        bool reads[batch];
        typename Element::Value values[batch];
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k++) {
            uint32_t rest = indices[k];
            reads[k] = indices[k] < nest.count && take_digit(nest.y, rest) < nest.padding_start;
            values[k] =
                reads[k] ? element.load(memory, places[k].source) : pad_of<Element::size>(nest);
        }
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k++) {
            if (indices[k] < nest.count) {
                element.store(memory, places[k].target,
                              reads[k] ? element.convert(values[k], places[k].set) : values[k]);
            }
        }
    }
};

} // namespace axm_cuda

#endif
