/* For what is not affine: a thread takes one element of the target, and an indexer finds it. */
#ifndef AXM_MOVE_CUDA_KERNELS_GENERAL_CUH
#define AXM_MOVE_CUDA_KERNELS_GENERAL_CUH

#include "move/cuda/kernels/elements.cuh"

namespace axm_cuda {

struct General {
    static constexpr uint32_t shared_size = 0;

    axm_cuda_nest nest; /* for its addresses, its count and its pad */
    axm_cuda_general general;
    Convert element;

    explicit General(const axm_cuda_launch &launch)
        : nest(launch.nest), general(launch.general), element(launch) {}

    /* Adds the axis's share to `target`. One axis at a time needs no array, so no local memory. */
    AXM_KERNEL_CODE int64_t position_along(int axis, int64_t place, uint64_t &target) const {
        int64_t position = 0;
        AXM_NO_UNROLL
        for (int i = 0; i < general.target.factor_count; i++) {
            const axm_indexer_factor &factor = general.target.factors[i];
            if (factor.axis == axis) {
                const int64_t rest = axm_divide(place, general.by_inner_extents[i]);
                const int64_t digit = rest - axm_divide(rest, factor.by_extent) * factor.extent +
                                      (i == general.top_factor ? general.first_digit : 0);
                position += digit * factor.weight;
                target += uint64_t(digit * factor.stride);
            }
        }
        return position;
    }

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        const uint32_t index = block * threads + thread;
        if (index >= nest.count) {
            return;
        }
        Place place = {nest.source, nest.target, 0};
        bool inside = true;
        AXM_NO_UNROLL
        for (int axis = 0; axis < general.target.axis_count; axis++) {
            const int64_t position =
                position_along(axis, general.first_place + index, place.target);
            const int64_t coordinate = axm_indexer_mirror(&general.target, axis, position);
            if (axis == general.along) {
                if (uint64_t(position - general.first_position) >= AXM_CUDA_SETS) {
                    return; /* another launch has it */
                }
                place.set = uint32_t(coordinate - general.first_set);
            }
            inside = inside && position < general.target.extents[axis];
            if (inside) {
                place.source +=
                    uint64_t(axm_indexer_axis_offset(&general.source, axis, coordinate));
            }
        }
        element.store(memory, place.target,
                      inside ? element.convert(element.load(memory, place.source), place.set)
                             : pad_of<Convert::size>(nest));
    }
};

} // namespace axm_cuda

#endif
