/*
 * Turning a trace into digits. If C = 0 to 11 lie at
 *
 *     0  1  2  3  140  141  ?  143  280  281  282  283
 *
 * then blocks of 4 are the largest within which the stride stays 1. The blocks start at 0, 140 and
 * 280, and the same reasoning makes of those one more digit, with a step of 4 and a stride of 140.
 */
#include "tools/compare/trace.h"

enum { MAX_AXIS_DIGITS = 4 };

/* Until a place is found for it, a digit whose stride the trace does not show is the outermost. */
#define UNKNOWN_STRIDE INT64_MAX

/* The coordinates of an axis that were found, ascending, and their offsets. */
typedef struct points {
    int count;
    int64_t at[AXM_TRACED_COORDINATES];
    int64_t moves[AXM_TRACED_COORDINATES];
} points;

typedef struct block_fit {
    int64_t size;
    int64_t stride;
    int agreeing; /* pairs of neighbours within a block */
    int violations;
} block_fit;

typedef struct axis_fit {
    int count;
    int violations;
    axm_digit digits[MAX_AXIS_DIGITS];
} axis_fit;

/* Fits blocks of this size, with the stride that most neighbours show (by a majority vote). */
static block_fit try_block(const points *found, int64_t size) {
    block_fit fit = {.size = size};
    int lead = 0;
    for (int i = 1; i < found->count; i++) {
        if (found->at[i] / size == found->at[i - 1] / size) {
            const int64_t stride =
                (found->moves[i] - found->moves[i - 1]) / (found->at[i] - found->at[i - 1]);
            fit.stride = lead == 0 ? stride : fit.stride;
            lead += stride == fit.stride ? 1 : -1;
        }
    }
    for (int i = 1; i < found->count; i++) {
        if (found->at[i] / size == found->at[i - 1] / size) {
            const bool agrees = found->moves[i] - found->moves[i - 1] ==
                                fit.stride * (found->at[i] - found->at[i - 1]);
            fit.agreeing += agrees ? 1 : 0;
            fit.violations += agrees ? 0 : 1;
        }
    }
    return fit;
}

static bool is_power_of_two(int64_t value) {
    return (value & (value - 1)) == 0;
}

/* The block with the fewest violations. Ties go to no block, a power of two, then the largest. */
static block_fit best_block(const points *found, int64_t extent) {
    block_fit best = try_block(found, extent);
    for (int64_t size = axm_min(extent - 1, AXM_DETECT_MAX_BLOCK);
         size >= 2 && (best.violations > 0 || best.size < extent); size--) {
        const block_fit fit = try_block(found, size);
        const bool is_rounder =
            best.size < extent && is_power_of_two(size) && !is_power_of_two(best.size);
        if (fit.agreeing > 0 && (fit.violations < best.violations ||
                                 (fit.violations == best.violations && is_rounder))) {
            best = fit;
        }
    }
    return best;
}

/* Leaves one point for each block, at the offset where most of its points put its start. */
static void reduce_to_blocks(points *found, const block_fit *block) {
    int count = 0;
    int lead = 0;
    for (int i = 0; i < found->count; i++) {
        const int64_t number = found->at[i] / block->size;
        const int64_t start = found->moves[i] - found->at[i] % block->size * block->stride;
        if (count == 0 || found->at[count - 1] != number) {
            found->at[count++] = number;
            lead = 0;
        }
        found->moves[count - 1] = lead == 0 ? start : found->moves[count - 1];
        lead += found->moves[count - 1] == start ? 1 : -1;
    }
    found->count = count;
}

static bool fit_axis(const axm_axis_trace *line, int axis, int64_t extent, bool reversed,
                     axis_fit *fit) {
    points found = {0};
    for (int k = 0; k < line->count; k++) {
        const int i = reversed ? line->count - 1 - k : k;
        if (line->moves[i] != AXM_NOT_FOUND) {
            found.at[found.count] = reversed ? extent - 1 - line->first - i : line->first + i;
            found.moves[found.count++] = line->moves[i];
        }
    }
    *fit = (axis_fit){0};
    for (int64_t step = 1; step < extent;) {
        const block_fit block = best_block(&found, axm_divide_up(extent, step));
        const int64_t stride = found.count > 1 ? block.stride : UNKNOWN_STRIDE;
        axm_digit *below = fit->count > 0 ? &fit->digits[fit->count - 1] : NULL;
        if (below != NULL && below->stride * below->extent == stride) {
            below->extent *= block.size;
        } else if (stride > 0 && fit->count < MAX_AXIS_DIGITS) {
            fit->digits[fit->count++] = (axm_digit){axis, 0, step, block.size, stride};
        } else {
            return false;
        }
        fit->violations += block.violations;
        reduce_to_blocks(&found, &block);
        step *= block.size;
    }
    return true;
}

/* Until the fit is finished, digits stand by ascending stride. */
static void add_digit(axm_map *placement, axm_digit digit) {
    int64_t place = placement->count++;
    for (; place > 0 && placement->digits[place - 1].stride > digit.stride; place--) {
        placement->digits[place] = placement->digits[place - 1];
    }
    placement->digits[place] = digit;
}

/* A digit that runs into the next one's stride is a block, whose other blocks were not found. */
static bool split_overlaps(axm_map *placement) {
    for (int i = 0; i + 1 < placement->count && placement->digits[i + 1].stride != UNKNOWN_STRIDE;
         i++) {
        axm_digit *digit = &placement->digits[i];
        const int64_t room = digit[1].stride / digit->stride;
        const int64_t extent = placement->extents[digit->axis];
        if (room >= digit->extent) {
            continue;
        }
        if (room < 2 || digit->step * digit->extent < extent) {
            return false;
        }
        axm_digit rest = *digit;
        digit->extent = room;
        rest.step *= room;
        rest.extent = axm_divide_up(extent, rest.step);
        rest.stride = UNKNOWN_STRIDE;
        add_digit(placement, rest);
    }
    return true;
}

/* A digit of unknown stride goes into the first gap that has room for it, and else outermost. */
static void place_unknown_digits(axm_map *placement) {
    while (placement->count > 0 &&
           placement->digits[placement->count - 1].stride == UNKNOWN_STRIDE) {
        axm_digit digit = placement->digits[--placement->count];
        digit.stride = 1;
        for (int i = 0; i < placement->count && placement->digits[i].stride != UNKNOWN_STRIDE &&
                        placement->digits[i].stride / digit.extent < digit.stride;
             i++) {
            digit.stride = placement->digits[i].stride * placement->digits[i].extent;
        }
        add_digit(placement, digit);
    }
}

bool axm_fit_digits(const axm_trace *trace, const axm_axes *axes, axm_map *placement) {
    *placement = (axm_map){0};
    for (int axis = 0; axis < axes->count; axis++) {
        axis_fit forwards;
        axis_fit backwards;
        const int letter = axes->letters[axis] - 'A';
        const int64_t extent = placement->extents[letter] = axes->extents[axis];
        const bool goes_forwards = fit_axis(&trace->axes[axis], letter, extent, false, &forwards);
        const bool goes_backwards =
            fit_axis(&trace->axes[axis], letter, extent, true, &backwards) &&
            (!goes_forwards || backwards.violations < forwards.violations);
        if (!goes_forwards && !goes_backwards) {
            return false;
        }
        const axis_fit *fit = goes_backwards ? &backwards : &forwards;
        placement->reversed_bits |= (uint32_t)goes_backwards << letter;
        for (int i = 0; i < fit->count; i++) {
            add_digit(placement, fit->digits[i]);
        }
    }
    /* Strides that nest, and start within the dump, keep every product below from overflowing. */
    for (int i = 0; i < placement->count; i++) {
        const axm_digit *digit = &placement->digits[i];
        if (digit->stride != UNKNOWN_STRIDE && digit->stride > (INT64_C(1) << 34) / digit->extent) {
            return false;
        }
    }
    if (!split_overlaps(placement)) {
        return false;
    }
    place_unknown_digits(placement);
    for (axm_digit *a = placement->digits, *b = a + placement->count; b - a > 1; a++) {
        const axm_digit outer = *--b;
        *b = *a;
        *a = outer;
    }
    placement->origin = trace->offset - axm_placement_offset(placement, axes, trace->position);
    return true;
}
