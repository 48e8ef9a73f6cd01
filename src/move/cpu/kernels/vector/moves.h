/* The vector kernels that rearrange, for a tier that takes them all. Each lists what it needs. */
#include "move/cpu/kernels/vector/cells.h"
#include "move/cpu/kernels/vector/lines.h"
#include "move/cpu/kernels/vector/rotate.h"
#include "move/cpu/kernels/vector/shuffle.h"
#include "move/cpu/kernels/vector/transpose.h"

static void use_moves(axm_kernels *kernels) {
    kernels->vector_bytes = sizeof(vector);
    kernels->reach = REACH;
    kernels->transpose = choose_transpose;
    kernels->shuffle = choose_shuffle;
    kernels->rotate = choose_rotate;
    kernels->sweep = choose_sweep;
    kernels->move_cell = move_cell;
    kernels->cell_lanes = LANES;
}
