/*
 * Nested lists of numbers, read as tensors. The C Data Interface (column.c) and IPC files share it.
 *
 * An axm_lists describes a column's levels, outermost first. Take list<fixed_size_list<u8, 3>>:
 *
 *   1. Its field gives two levels, of lengths [?,3]. An extension's metadata may give more
 *      (declared.c).
 *   2. The first row that is not null gives the rest. With offsets 0 2 4, that makes [2,3].
 *   3. Each chunk is then followed down, a run of rows at a time (rows.c): rows 0 to 2 are lists
 *      0 to 4, which are values 0 to 12. Those are the storage of a fixed-shape tensor array.
 *
 * The arrays here have a valid structure, as axm_c_array_check() finds it. Their offsets are not
 * trusted.
 */
#ifndef AXM_ARROW_LISTS_LISTS_H
#define AXM_ARROW_LISTS_LISTS_H

#include <axismap/tensor_array.h>

#include "arrow/c_schema.h"

typedef struct axm_list_level {
    int offset_size; /* in bytes; 0 for a fixed-size list */
    int64_t length;  /* of each list, or AXM_UNKNOWN */
} axm_list_level;

/* Start from zeros, set `dtype`, and add the levels. */
typedef struct axm_lists {
    axm_dtype dtype;
    int depth;
    axm_list_level levels[AXM_MAX_RANK];
    bool is_reshaped; /* one level holds cells of `shape` */
    axm_shape shape;
} axm_lists;

/* Adds an inner level. `length` counts only for a fixed-size list. */
axm_status axm_lists_add_level(axm_lists *lists, int offset_size, int64_t length, axm_error *error);

/* Takes what an extension type says of the shape. Unknown names and metadata say nothing. */
axm_status axm_lists_declare(axm_lists *lists, axm_c_bytes name, axm_c_bytes metadata,
                             axm_error *error);

/* Sets the lengths to those of cells of this shape, in which AXM_UNKNOWN leaves a length open. */
axm_status axm_lists_set_shape(axm_lists *lists, const axm_shape *shape, axm_error *error);

/* The type of the cells. A length that is still unknown counts as 0. */
axm_status axm_lists_type(axm_tensor_type **type, const axm_lists *lists, axm_error *error);

/* Takes the unknown lengths from the first row that is not null. False if there is no such row. */
bool axm_lists_learn(axm_lists *lists, const struct ArrowArray *rows);

/* Fails at the first row that has other lengths, or a null inside. It reads no values. */
axm_status axm_lists_check(const axm_lists *lists, const struct ArrowArray *rows, int64_t first_row,
                           axm_error *error);

/* axm_column_import() for lists with the lengths of `type`. A copy may take `max_copy` bytes. */
axm_status axm_lists_import(axm_tensor_array **array, const axm_tensor_type *type,
                            const axm_lists *lists, struct ArrowArray *rows, int64_t first_row,
                            int64_t max_copy, axm_error *error);

#endif
