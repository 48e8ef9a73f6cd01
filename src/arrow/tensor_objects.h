/* The insides of the tensor type and of its arrays. */
#ifndef AXM_ARROW_TENSOR_OBJECTS_H
#define AXM_ARROW_TENSOR_OBJECTS_H

#include <stdatomic.h>

#include <axismap/tensor_array.h>

#include "arrow/c_array.h"

/* As much as an IPC message can hold. */
#define AXM_MAX_TENSOR_METADATA ((size_t)64 << 20)

struct axm_tensor_type {
    atomic_size_t users; /* its maker, and every array of it */
    struct ArrowSchema storage;
    axm_dtype dtype;
    int64_t list_size;
    axm_permutation permutation;
    axm_shape stored_shape;
    axm_shape logical_shape;
    const char *stored_names[AXM_MAX_RANK]; /* all NULL, or none within the rank */
    const char *logical_names[AXM_MAX_RANK];
    char *metadata; /* from cJSON's allocator */
    char name_texts[];
};

struct axm_tensor_array {
    axm_tensor_type *type;
    axm_shared_array *shared;
    struct ArrowArray rows; /* the top of `shared`, narrowed to this slice; never released */
};

/* One more user, who calls axm_tensor_type_destroy() in turn. */
axm_tensor_type *axm_tensor_type_retain(const axm_tensor_type *type);

/* Fails, with AXM_WRONG_TYPE, unless the values are numbers. */
axm_status axm_tensor_type_need_numbers(const axm_tensor_type *type, axm_error *error);

/* As axm_tensor_array_view(), but a null row shows whatever its memory holds. */
axm_status axm_tensor_array_view_all_rows(const axm_tensor_array *array, axm_tensor *tensor,
                                          axm_error *error);

#endif
