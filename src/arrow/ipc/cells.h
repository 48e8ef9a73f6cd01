/* The buffers of one tensor column in one batch. */
#ifndef AXM_ARROW_IPC_CELLS_H
#define AXM_ARROW_IPC_CELLS_H

#include "arrow/ipc/source.h"

/* In the order of a batch: the list's bitmap, then its child's bitmap and values. */
enum { AXM_IPC_ROW_BITS, AXM_IPC_VALUE_BITS, AXM_IPC_VALUES, AXM_IPC_CELL_BUFFERS };

/* Zero-initialise it, and use it for batch after batch. A bitmap is empty if nothing is null. */
typedef struct axm_ipc_cells {
    int64_t row_count;
    int64_t null_rows;
    int64_t value_count;
    int64_t null_values;
    axm_ipc_bytes buffers[AXM_IPC_CELL_BUFFERS];
    axm_ipc_bytes frames[AXM_IPC_CELL_BUFFERS]; /* the same, compressed */
} axm_ipc_cells;

/* For a tensor column of numbers, checks the sizes that the reader's loaded batch claims. */
axm_status axm_ipc_cells_check(const axm_ipc_reader *reader, size_t column, axm_error *error);

/* Checks and reads them. The values are then aligned, and in the machine's byte order. */
axm_status axm_ipc_cells_read(axm_ipc_cells *cells, const axm_ipc_reader *reader, size_t column,
                              axm_error *error);

void axm_ipc_cells_release(axm_ipc_cells *cells);

#endif
