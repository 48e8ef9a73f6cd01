/* The kernels that rearrange, which every vector tier takes. Each lists what it needs. */
#include "move/cpu/kernels/vector/cells.h"
#include "move/cpu/kernels/vector/lines.h"
#include "move/cpu/kernels/vector/rotate.h"
#include "move/cpu/kernels/vector/transpose.h"

static void use_moves(axm_kernels *kernels) {
    kernels->vector_bytes = sizeof(vector);
    kernels->reach = REACH;
    kernels->transpose = choose_transpose;
    kernels->rotate = choose_rotate;
    kernels->sweep = choose_sweep;
    kernels->move_cell = move_cell;
    kernels->cell_lanes = LANES;
}
