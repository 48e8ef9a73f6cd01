/* All the vector kernels, for a tier that has defined what each of them lists. */
#include "move/cpu/kernels/vector/common.h"

#include "move/cpu/kernels/vector/cells.h"
#include "move/cpu/kernels/vector/lines.h"
#if defined(REACH)
#include "move/cpu/kernels/vector/rotate.h"
#endif
#include "move/cpu/kernels/vector/shuffle.h"
#include "move/cpu/kernels/vector/transpose.h"
#if defined(CASTS)
#include "move/cpu/kernels/vector/convert.h"
#include "move/cpu/kernels/vector/folded.h"
#endif

static void use_vectors(axm_kernels *kernels) {
    kernels->vector_bytes = sizeof(vector);
    kernels->transpose = choose_transpose;
    kernels->shuffle = choose_shuffle;
    kernels->sweep = choose_sweep;
    kernels->move_cell = move_cell;
#if defined(REACH)
    kernels->reach = REACH;
    kernels->rotate = choose_rotate;
#endif
#if defined(CASTS)
    kernels->converter = choose_converter;
    kernels->convert_folded = convert_folded;
#endif
#if defined(X86)
    kernels->stream = stream;
    kernels->end_streams = end_streams;
#endif
}
