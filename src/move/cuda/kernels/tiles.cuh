/*
 * Transposes through shared memory. A block reads its tile along x, stores it in the target's
 * order, and writes it along y.
 */
#ifndef AXM_MOVE_CUDA_KERNELS_TILES_CUH
#define AXM_MOVE_CUDA_KERNELS_TILES_CUH

#include "move/cuda/kernels/elements.cuh"

namespace axm_cuda {

/* A block's tile: its corner, and how many elements of each loop lie at or past that. */
struct Tile {
    Place corner;
    uint32_t x_left;
    uint32_t y_left;
    uint32_t before_padding; /* of y_left */

    AXM_KERNEL_CODE Tile(const axm_cuda_nest &nest, uint32_t block, uint32_t unit)
        : corner(locate(nest, block)) {
        const uint32_t y = take_digit(nest.loops[0], block) * unit << nest.y_bits;
        const uint32_t x = take_digit(nest.loops[1], block) * unit << nest.x_bits;
        x_left = nest.x.extent - x;
        y_left = nest.y.extent - y;
        before_padding = nest.padding_start > y ? nest.padding_start - y : 0;
    }
};

/*
 * Threads that read along x would all store to one bank. So the low bits of a slot's number, which
 * pick among 2^bank_bits groups of banks, are mixed with x, which starts at bit `x_shift`. In a
 * narrow tile those threads span some of y too, which has the lowest bits, so x takes the others.
 */
AXM_KERNEL_CODE uint32_t swizzle(uint32_t slot, uint32_t bank_bits, uint32_t x_shift,
                                 uint32_t x_bits) {
    const uint32_t x = slot >> (x_shift > bank_bits ? x_shift : bank_bits);
    return slot ^ low_bits(x << (x_bits < bank_bits ? bank_bits - x_bits : 0), bank_bits);
}

/*
 * Whole vectors on both sides. Shared memory is slow for less than a word, so a thread reads
 * enough rows to fill one, and turns them in its registers.
 */
template <uint32_t Width> struct VectorTiles {
    static constexpr uint32_t shared_size = vector_size << AXM_CUDA_VECTOR_TILE_BITS;
    static constexpr uint32_t unit = vector_size / Width;
    static constexpr uint32_t word_size = Width < 4 ? 4 : Width;
    static constexpr uint32_t words_per_vector = vector_size / word_size;
    static constexpr uint32_t rows = word_size / Width;
    static constexpr uint32_t bank_bits = 3; /* eight vectors cover the banks */
    static_assert(shared_size == threads * batch * vector_size, "one batch fills a tile");

    axm_cuda_nest nest;

    explicit VectorTiles(const axm_cuda_launch &launch) : nest(launch.nest) {}

    AXM_KERNEL_CODE uint32_t offset_of(uint32_t slot) const {
        constexpr uint32_t unit_bits = log2_of(unit);
        return swizzle(slot, bank_bits, nest.y_bits + unit_bits, nest.x_bits) * vector_size;
    }

    /* A vector along x, and a word along y. */
    struct Task {
        uint32_t vector;
        uint32_t word;
    };

    /* Neighbouring threads take up to eight vectors along x, which make one line of the cache. */
    AXM_KERNEL_CODE Task task_of(uint32_t index) const {
        constexpr uint32_t vector_bits = log2_of(words_per_vector);
        const uint32_t near_bits = nest.x_bits < bank_bits ? nest.x_bits : bank_bits;
        const uint32_t word_bits = nest.y_bits + vector_bits;
        return {index >> (near_bits + word_bits) << near_bits | low_bits(index, near_bits),
                low_bits(index >> near_bits, word_bits)};
    }

    template <class Memory>
    AXM_KERNEL_CODE void read(Memory &memory, uint32_t block, uint32_t thread) const {
        const Tile tile(nest, block, unit);
        Vector vectors[batch];
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k += rows) {
            const Task task = task_of(k / rows * threads + thread);
            const uint32_t y = task.word * rows;
            const uint32_t y_end = task.vector * unit < tile.x_left ? tile.before_padding : 0;
            uint64_t address = tile.corner.after(y, nest.y).source + task.vector * vector_size;
            AXM_UNROLL
            for (uint32_t row = 0; row < rows; row++, address += nest.y.source_stride) {
                vectors[k + row] = y + row < y_end ? memory.template load<vector_size>(address)
                                                   : pad_of<vector_size>(nest);
            }
        }
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k += rows) {
            const Task task = task_of(k / rows * threads + thread);
            const uint32_t slot = task.vector * unit << nest.y_bits | task.word / words_per_vector;
            const uint32_t offset = offset_of(slot) + task.word % words_per_vector * word_size;
            /* All elements of one vector have the same swizzle. */
            AXM_UNROLL
            for (uint32_t i = 0; i < unit; i++) {
                memory.store_shared(offset ^ i * vector_size << nest.y_bits,
                                    transposed<word_size, Width, rows, unit>(vectors + k, i));
            }
        }
    }

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        const Tile tile(nest, block, unit);
        AXM_UNROLL
        for (uint32_t k = 0; k < batch; k++) {
            const uint32_t slot = k * threads + thread;
            const uint32_t x = slot >> nest.y_bits;
            const uint32_t vector = low_bits(slot, nest.y_bits);
            const Vector value = memory.template load_shared<vector_size>(offset_of(slot));
            if (x < tile.x_left && vector * unit < tile.y_left) {
                memory.store(tile.corner.after(x, nest.x).target + vector * vector_size, value);
            }
        }
    }
};

/* One element an access, for conversions and for whatever is not aligned to vectors. */
template <class Element> struct ElementTiles {
    static constexpr uint32_t slot_count = 1U << AXM_CUDA_ELEMENT_TILE_BITS;
    static constexpr uint32_t slot_size = Element::size < 4 ? 4 : Element::size;
    static constexpr uint32_t shared_size = slot_count * slot_size;
    static constexpr uint32_t per_thread = slot_count / threads;

    axm_cuda_nest nest;
    Element element;

    explicit ElementTiles(const axm_cuda_launch &launch) : nest(launch.nest), element(launch) {}

    AXM_KERNEL_CODE uint32_t offset_of(uint32_t slot) const {
        constexpr uint32_t bank_bits = log2_of(128 / slot_size);
        return swizzle(slot, bank_bits, nest.y_bits, nest.x_bits) * slot_size;
    }

    template <class Memory>
    AXM_KERNEL_CODE void read(Memory &memory, uint32_t block, uint32_t thread) const {
        const Tile tile(nest, block, 1);
        typename Element::Value values[per_thread];
        AXM_UNROLL
        for (uint32_t k = 0; k < per_thread; k++) {
            const uint32_t x = low_bits(k * threads + thread, nest.x_bits);
            const uint32_t y = (k * threads + thread) >> nest.x_bits;
            values[k] =
                x < tile.x_left && y < tile.before_padding
                    ? element.load(memory, tile.corner.after(x, nest.x).after(y, nest.y).source)
                    : pad_of<Element::size>(nest);
        }
        AXM_UNROLL
        for (uint32_t k = 0; k < per_thread; k++) {
            const uint32_t x = low_bits(k * threads + thread, nest.x_bits);
            const uint32_t y = (k * threads + thread) >> nest.x_bits;
            memory.store_shared(offset_of(x << nest.y_bits | y), values[k]);
        }
    }

    template <class Memory>
    AXM_KERNEL_CODE void write(Memory &memory, uint32_t block, uint32_t thread) const {
        const Tile tile(nest, block, 1);
        AXM_NO_UNROLL
        for (uint32_t slot = thread; slot < slot_count; slot += threads) {
            const uint32_t x = slot >> nest.y_bits;
            const uint32_t y = low_bits(slot, nest.y_bits);
            const auto value = memory.template load_shared<Element::size>(offset_of(slot));
            if (x < tile.x_left && y < tile.y_left) {
                const Place place = tile.corner.after(x, nest.x).after(y, nest.y);
                element.store(memory, place.target,
                              y < tile.before_padding ? element.convert(value, place.set) : value);
            }
        }
    }
};

} // namespace axm_cuda

#endif
