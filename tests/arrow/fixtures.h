/* What the tests of the tensor type and its arrays share. Values are i64, and count up from 0. */
#ifndef AXM_TESTS_ARROW_FIXTURES_H
#define AXM_TESTS_ARROW_FIXTURES_H

#include <axismap/arrow_abi.h>
#include <axismap/axismap.h>

#include "support/check.h"

/* A type to make: the permutation and the names count only if their first entries are given. */
typedef struct cell {
    axm_shape shape;
    const int *permutation;
    const char *names[4];
} cell;

#define ORDER(...) ((const int[]){__VA_ARGS__})

static inline axm_tensor_type *make_type(cell described) {
    axm_permutation permutation;
    const int rank = described.shape.rank;
    assert_ok(axm_permutation_from_list(&permutation, described.permutation, rank, &error));
    const axm_tensor_type_spec spec = {.size = sizeof spec,
                                       .dtype = AXM_I64,
                                       .shape = described.shape,
                                       .permutation = described.permutation ? &permutation : NULL,
                                       .names = described.names[0] ? described.names : NULL,
                                       .name_count = (size_t)rank};
    axm_tensor_type *type = NULL;
    assert_ok(axm_tensor_type_create(&type, &spec, &error));
    return type;
}

static inline axm_tensor_type *make_type_of(const struct ArrowSchema *values, int64_t size) {
    const axm_tensor_type_spec spec = {
        .size = sizeof spec, .value_type = values, .shape = {1, {size}}};
    axm_tensor_type *type = NULL;
    assert_ok(axm_tensor_type_create(&type, &spec, &error));
    return type;
}

enum { COUNTING_LENGTH = 128, COUNTING_SIZE = COUNTING_LENGTH * 8 };

static inline int64_t *counting(void) {
    static int64_t values[COUNTING_LENGTH];
    for (int i = 0; i < COUNTING_LENGTH; i++) {
        values[i] = i;
    }
    return values;
}

static inline axm_tensor_array *make_array(const axm_tensor_type *type, int64_t length,
                                           const uint8_t *validity) {
    axm_tensor_array *array = NULL;
    const size_t size = (size_t)(8 * length * axm_tensor_type_list_size(type));
    assert_ok(axm_tensor_array_from_values(&array, type, length, counting(), size, validity, NULL,
                                           &error));
    return array;
}

static inline int64_t value_at(const axm_tensor *tensor, axm_index index) {
    int64_t value = 0;
    memcpy(&value, axm_tensor_at(tensor, &index), sizeof value);
    return value;
}

/* For an axm_owner whose context is an int. */
static inline void count_release(void *count) {
    ++*(int *)count;
}

/* For an ArrowArray on the stack. Its private data, if any, is an int that counts. */
static inline void release_borrowed(struct ArrowArray *array) {
    if (array->private_data != NULL) {
        count_release(array->private_data);
    }
    array->release = NULL;
}

/* These last as long as the block that they stand in. */
#define SCHEMA(text, ...) (&(struct ArrowSchema){.format = (text), __VA_ARGS__})
#define LEAF(text) SCHEMA(text, .flags = ARROW_FLAG_NULLABLE)
#define LIST_OF(text, child)                                                                       \
    SCHEMA(text, .n_children = 1, .children = (struct ArrowSchema *[]){child})

#define ARRAY(count, ...)                                                                          \
    (&(struct ArrowArray){.length = (count), .release = release_borrowed, __VA_ARGS__})
#define BUFFERS(...)                                                                               \
    .n_buffers = AXM_COUNT_OF(((const void *[]){__VA_ARGS__})),                                    \
    .buffers = ((const void *[]){__VA_ARGS__})
#define CHILD(child) .n_children = 1, .children = ((struct ArrowArray *[]){child})

#endif
