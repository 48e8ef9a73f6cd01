#include "arrow/c_array.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "arrow/value_format.h"
#include "support/arithmetic.h"
#include "support/context.h"

struct axm_shared_array {
    atomic_size_t users;
    struct ArrowArray array;
};

/* Each exported node owns one of these, so that a consumer may move a child out of its parent. */
typedef struct exported_node {
    axm_shared_array *shared;
    struct ArrowArray nodes[]; /* the children, the dictionary, then pointers to the children */
} exported_node;

/* What is wrong with one node, or NULL. Sets `reach` to how long its children must be. */
static const char *node_fault(const struct ArrowSchema *schema, const axm_value_format *format,
                              const struct ArrowArray *array, int64_t *reach) {
    int64_t end = 0;
    int64_t scaled = 0;
    if (array == NULL || array->release == NULL) {
        return "is missing or already released";
    }
    if (array->length < 0 || array->offset < 0 ||
        !axm_checked_add(array->offset, array->length, &end) ||
        !axm_checked_multiply(end, format->width, &scaled) ||
        (format->kind != AXM_VALUES_FIXED_LIST && (uint64_t)scaled > (uint64_t)PTRDIFF_MAX)) {
        return "has a length or an offset out of range";
    }
    if (array->n_buffers < format->buffer_count || (array->n_buffers > 0 && !array->buffers)) {
        return "has too few buffers";
    }
    if (array->n_children != schema->n_children || (array->n_children > 0 && !array->children) ||
        (array->dictionary == NULL) != (schema->dictionary == NULL)) {
        return "has other children than its type";
    }
    if (array->null_count < -1 || array->null_count > array->length ||
        (array->null_count > 0 && format->has_validity && array->buffers[0] == NULL)) {
        return "has a null count that its length or its bitmap rules out";
    }
    const bool has_data =
        format->kind == AXM_VALUES_BITS || (format->buffer_count > 1 && format->width > 0);
    if (has_data && array->length > 0 && array->buffers[1] == NULL) {
        return "has no data buffer";
    }
    *reach = format->kind == AXM_VALUES_STRUCT ? end : 0;
    *reach = format->kind == AXM_VALUES_FIXED_LIST ? scaled : *reach;
    return NULL;
}

axm_status axm_c_array_check(const struct ArrowSchema *schema, const struct ArrowArray *array,
                             axm_error *error) {
    const axm_value_format format = axm_value_format_of(schema);
    int64_t reach = 0;
    const char *fault = node_fault(schema, &format, array, &reach);
    if (fault != NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the ArrowArray of %s %s", format.name, fault);
    }
    for (int64_t i = 0; i < array->n_children; i++) {
        AXM_TRY(axm_c_array_check(schema->children[i], array->children[i], error));
        if (array->children[i]->length < reach) {
            return AXM_FAIL(error, AXM_INVALID,
                            "the ArrowArray of %s needs %" PRId64 " values, but has %" PRId64,
                            format.name, reach, array->children[i]->length);
        }
    }
    return array->dictionary != NULL
               ? axm_c_array_check(schema->dictionary, array->dictionary, error)
               : AXM_OK;
}

int64_t axm_count_clear_bits(const void *bits, int64_t first, int64_t count) {
    const int64_t end = bits != NULL ? first + count : first;
    int64_t clear = 0;
    for (int64_t at = first; at < end;) {
        uint64_t word = 0;
        if (at % 8 == 0 && end - at >= 64) {
            memcpy(&word, (const uint8_t *)bits + at / 8, sizeof word);
            for (word = ~word; word != 0; word &= word - 1) {
                clear++;
            }
            at += 64;
        } else {
            clear += axm_bit_is_set(bits, at++) ? 0 : 1;
        }
    }
    return clear;
}

void axm_copy_bits(uint8_t *copy, const void *bits, int64_t first, int64_t count) {
    memset(copy, 0, (size_t)axm_divide_up(count, 8));
    for (int64_t i = 0; i < count; i++) {
        if (axm_bit_is_set(bits, first + i)) {
            copy[i / 8] |= (uint8_t)(1U << i % 8);
        }
    }
}

axm_shared_array *axm_shared_array_create(struct ArrowArray *array) {
    axm_shared_array *shared = malloc(sizeof *shared);
    if (shared != NULL) {
        atomic_init(&shared->users, 1);
        shared->array = *array;
        array->release = NULL;
    }
    return shared;
}

axm_shared_array *axm_shared_array_retain(axm_shared_array *shared) {
    shared->users++;
    return shared;
}

void axm_shared_array_drop(axm_shared_array *shared) {
    if (--shared->users == 0) {
        shared->array.release(&shared->array);
        free(shared);
    }
}

static void release_exported(struct ArrowArray *array) {
    exported_node *node = array->private_data;
    for (int64_t i = 0; i <= array->n_children; i++) {
        if (node->nodes[i].release != NULL) {
            node->nodes[i].release(&node->nodes[i]);
        }
    }
    axm_shared_array_drop(node->shared);
    free(node);
    array->release = NULL;
}

axm_status axm_shared_array_export(axm_shared_array *shared, const struct ArrowArray *array,
                                   struct ArrowArray *copy, axm_error *error) {
    const size_t count = (size_t)array->n_children;
    exported_node *node =
        calloc(1, sizeof *node + (count + 1) * sizeof node->nodes[0] + count * sizeof(void *));
    copy->release = NULL;
    if (node == NULL) {
        return axm_out_of_memory(error);
    }
    node->shared = axm_shared_array_retain(shared);
    *copy = *array;
    copy->children = (struct ArrowArray **)(node->nodes + count + 1);
    copy->dictionary = array->dictionary != NULL ? &node->nodes[count] : NULL;
    copy->release = release_exported;
    copy->private_data = node;
    axm_status status =
        array->dictionary != NULL
            ? axm_shared_array_export(shared, array->dictionary, copy->dictionary, error)
            : AXM_OK;
    for (size_t i = 0; status == AXM_OK && i < count; i++) {
        copy->children[i] = &node->nodes[i];
        status = axm_shared_array_export(shared, array->children[i], copy->children[i], error);
    }
    if (status != AXM_OK) {
        release_exported(copy);
    }
    return status;
}
