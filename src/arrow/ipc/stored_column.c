/* The nodes and buffers of one column in one batch: numbers, in one or more levels of lists. */
#include "arrow/ipc/reader.h"

#include <stdlib.h>
#include <string.h>

#include "arrow/c_array.h"
#include "arrow/ipc/compression.h"
#include "arrow/ipc/failure.h"
#include "layout/element.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"

/* Writers may count a buffer's padding in its size. */
enum { MAX_PADDING = 64 };

typedef struct buffer_place {
    axm_ipc_range range;  /* without a prefix */
    int64_t needed;       /* by the lengths */
    int64_t decompressed; /* 0 if the range holds the bytes as they are */
} buffer_place;

/* One level of lists, or the numbers. */
typedef struct node_place {
    axm_ipc_node node;
    axm_dtype dtype; /* of its offsets or numbers; AXM_NO_DTYPE for a fixed-size list */
    buffer_place bits;
    buffer_place data;
} node_place;

/* Outermost first, so the numbers are last. */
typedef struct column_place {
    size_t node_count;
    node_place nodes[AXM_MAX_RANK];
} column_place;

/* What one array in the result points to. They all lie in one block, which the outermost frees. */
typedef struct held_node {
    axm_ipc_bytes bits;
    axm_ipc_bytes data;
    const void *buffers[2];
    struct ArrowArray child;
    struct ArrowArray *children[1]; /* NULL in the last */
} held_node;

static axm_status read_prefix(const axm_ipc_reader *reader, buffer_place *place, axm_error *error) {
    unsigned char prefix[AXM_IPC_PREFIX_SIZE];
    if (place->range.size < AXM_IPC_PREFIX_SIZE) {
        return AXM_FAIL(error, AXM_INVALID, "a compressed buffer has no size" AXM_IPC_DAMAGED);
    }
    AXM_TRY(axm_ipc_source_read(&reader->source, (axm_ipc_range){place->range.at, sizeof prefix},
                                prefix, error));
    place->range.at += AXM_IPC_PREFIX_SIZE;
    place->range.size -= AXM_IPC_PREFIX_SIZE;
    const int64_t claimed = axm_flat_load(prefix, sizeof prefix);
    if (claimed == AXM_IPC_NOT_COMPRESSED) {
        return AXM_OK;
    }
    if (claimed < place->needed || claimed - place->needed > MAX_PADDING) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a buffer claims to decompress to %" PRId64 " bytes (the limit is %" PRId64
                        "), but its lengths call for %" PRId64 AXM_IPC_DAMAGED,
                        claimed, reader->max_decompressed, place->needed);
    }
    place->decompressed = claimed;
    return AXM_OK;
}

static axm_status place_buffer(const axm_ipc_reader *reader, size_t index, buffer_place *place,
                               axm_error *error) {
    place->range = axm_ipc_message_buffer(&reader->message, index);
    if (place->needed > 0 && reader->message.header.codec != AXM_IPC_UNCOMPRESSED) {
        AXM_TRY(read_prefix(reader, place, error));
    }
    if (place->decompressed == 0 && place->range.size < place->needed) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a buffer has %" PRId64
                        " bytes, but its lengths call for %" PRId64 AXM_IPC_DAMAGED,
                        place->range.size, place->needed);
    }
    return AXM_OK;
}

static bool counts_fit(axm_ipc_node node) {
    return node.null_count >= 0 && node.null_count <= node.length;
}

static int64_t bitmap_size(axm_ipc_node node) {
    return node.null_count > 0 ? axm_divide_up(node.length, 8) : 0;
}

/* The field has `reach` items or more. A fixed-size list sets that for its child. */
static axm_status place_node(const axm_ipc_reader *reader, const axm_ipc_field *field,
                             size_t first_node, size_t index, int64_t *reach, node_place *place,
                             axm_error *error) {
    const int64_t rows = reader->message.header.rows;
    const axm_ipc_node node = axm_ipc_message_node(&reader->message, first_node + index);
    const bool is_fixed = field->type.id == AXM_IPC_FIXED_SIZE_LIST;
    const int64_t list_size = is_fixed ? field->type.numbers[0] : 0;
    *place = (node_place){.node = node, .dtype = axm_ipc_type_buffer_dtype(&field->type)};
    /* Lists have one offset more than their number, but an empty array may have none. */
    const int64_t last_offset = field->children.count > 0 && node.length > 0 ? 1 : 0;
    int64_t items = 0;
    if ((index == 0 && node.length != rows) || node.length < *reach || !counts_fit(node) ||
        list_size < 0 || !axm_checked_multiply(node.length, list_size, reach) ||
        !axm_checked_add(node.length, last_offset, &items) ||
        !axm_checked_multiply(items, (int64_t)axm_dtype_size(place->dtype), &place->data.needed)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%" PRId64 " %s (%" PRId64 " null) do not make a batch of %" PRId64
                        " rows" AXM_IPC_DAMAGED,
                        node.length, field->children.count > 0 ? "lists" : "values",
                        node.null_count, rows);
    }
    place->bits.needed = bitmap_size(node);
    return AXM_OK;
}

static axm_status place_column(const axm_ipc_reader *reader, size_t column, column_place *place,
                               axm_error *error) {
    const axm_ipc_column_state *state = &reader->columns[column];
    const axm_ipc_field *field = &reader->schema.fields.items[column];
    int64_t reach = 0;
    place->node_count = 0;
    for (; field != NULL; field = field->children.items) {
        const size_t index = place->node_count++;
        AXM_TRY(place_node(reader, field, state->first_node, index, &reach, &place->nodes[index],
                           error));
    }
    int64_t total = 0;
    for (size_t i = 0, buffer = state->first_buffer; i < place->node_count; i++) {
        node_place *node = &place->nodes[i];
        AXM_TRY(place_buffer(reader, buffer++, &node->bits, error));
        if (node->dtype != AXM_NO_DTYPE) {
            AXM_TRY(place_buffer(reader, buffer++, &node->data, error));
        }
        if (!axm_checked_add(total, node->bits.decompressed, &total) ||
            !axm_checked_add(total, node->data.decompressed, &total)) {
            total = INT64_MAX;
        }
    }
    if (total > reader->max_decompressed) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a batch would decompress to %" PRId64 " bytes, over the limit of %" PRId64
                        " (2 GiB by default); write smaller batches, or raise max_decompressed "
                        "(the command's --max-batch)",
                        total, reader->max_decompressed);
    }
    return AXM_OK;
}

axm_status axm_ipc_stored_column_check(const axm_ipc_reader *reader, size_t column,
                                       axm_error *error) {
    column_place place;
    return place_column(reader, column, &place, error);
}

static axm_status read_buffer(const axm_ipc_reader *reader, const buffer_place *place,
                              axm_ipc_bytes *plain, axm_error *error) {
    if (place->decompressed == 0) {
        const axm_ipc_range range = {place->range.at, place->needed};
        return axm_ipc_source_fetch(&reader->source, range, plain, error);
    }
    axm_ipc_bytes frames = {0};
    axm_status status = axm_ipc_source_fetch(&reader->source, place->range, &frames, error);
    if (status == AXM_OK) {
        status = axm_ipc_decompress(reader->message.header.codec, &frames, place->decompressed,
                                    plain, error);
    }
    free(frames.room);
    plain->size = (size_t)place->needed;
    return status;
}

static axm_status check_nulls(const axm_ipc_bytes *bits, axm_ipc_node node, axm_error *error) {
    const int64_t count = axm_count_clear_bits(bits->data, 0, node.length);
    if (count != node.null_count) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a bitmap has %" PRId64
                        " nulls, but its batch says %" PRId64 AXM_IPC_DAMAGED,
                        count, node.null_count);
    }
    return AXM_OK;
}

static axm_status make_native(axm_ipc_bytes *values, axm_dtype dtype, bool big_endian,
                              axm_error *error) {
    const unsigned char *lying = values->data;
    const bool usable =
        big_endian == axm_machine_is_big_endian() && (uintptr_t)lying % axm_dtype_size(dtype) == 0;
    if (usable) {
        return AXM_OK;
    }
    if (lying != values->room) {
        AXM_TRY(axm_ipc_bytes_resize(values, (int64_t)values->size, error));
        memcpy(values->room, lying, values->size);
    }
    axm_swap_if_foreign(big_endian, dtype, values->room, values->size);
    return AXM_OK;
}

static axm_status read_node(const axm_ipc_reader *reader, const node_place *place, bool with_data,
                            held_node *held, axm_error *error) {
    if (place->bits.needed > 0) {
        AXM_TRY(read_buffer(reader, &place->bits, &held->bits, error));
        AXM_TRY(check_nulls(&held->bits, place->node, error));
    }
    if (with_data && place->dtype != AXM_NO_DTYPE) {
        AXM_TRY(read_buffer(reader, &place->data, &held->data, error));
        AXM_TRY(make_native(&held->data, place->dtype, reader->schema.big_endian, error));
    }
    held->buffers[0] = held->bits.data;
    held->buffers[1] = held->data.data;
    return AXM_OK;
}

static void release_nodes(struct ArrowArray *array) {
    held_node *block = array->private_data;
    for (held_node *held = block; held != NULL; held = held->children[0] ? held + 1 : NULL) {
        free(held->bits.room);
        free(held->data.room);
    }
    free(block);
    array->release = NULL;
}

axm_status axm_ipc_stored_column_read(const axm_ipc_reader *reader, size_t column, bool with_values,
                                      struct ArrowArray *rows, axm_error *error) {
    column_place place;
    AXM_TRY(place_column(reader, column, &place, error));
    held_node *block = calloc(place.node_count, sizeof *block);
    if (block == NULL) {
        return axm_out_of_memory(error);
    }
    axm_status status = AXM_OK;
    struct ArrowArray *array = rows;
    for (size_t i = 0; i < place.node_count && status == AXM_OK; i++) {
        const bool is_list = i + 1 < place.node_count;
        held_node *held = &block[i];
        held->children[0] = is_list ? &held->child : NULL;
        *array = (struct ArrowArray){.length = place.nodes[i].node.length,
                                     .null_count = place.nodes[i].node.null_count,
                                     .n_buffers = place.nodes[i].dtype != AXM_NO_DTYPE ? 2 : 1,
                                     .n_children = is_list ? 1 : 0,
                                     .buffers = held->buffers,
                                     .children = held->children,
                                     .release = release_nodes};
        status = read_node(reader, &place.nodes[i], is_list || with_values, held, error);
        array = &held->child;
    }
    rows->private_data = block;
    if (status != AXM_OK) {
        release_nodes(rows);
    }
    return status;
}
