#include "arrow/ipc/sink.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "arrow/ipc/compression.h"
#include "support/arithmetic.h"
#include "support/byte_order.h"
#include "support/sized.h"

enum { COPY_SIZE = 1 << 20 };

/* A buffer of a body: in memory, or else in the source. */
typedef struct body_buffer {
    const unsigned char *data;
    axm_ipc_range range;
} body_buffer;

static axm_status write_failure(axm_error *error) {
    return AXM_FAIL(error, AXM_SYSTEM, "cannot write the Arrow data: %s", strerror(errno));
}

static axm_status put(axm_ipc_sink *sink, const void *bytes, size_t size, axm_error *error) {
    const axm_ipc_output *output = &sink->output;
    sink->position += (int64_t)size;
    if (size == 0) {
        return AXM_OK;
    }
    if (output->file == NULL) {
        return output->write(output->context, bytes, size, error);
    }
    return fwrite(bytes, 1, size, output->file) == size ? AXM_OK : write_failure(error);
}

static axm_status put_word(axm_ipc_sink *sink, int64_t word, axm_error *error) {
    unsigned char bytes[AXM_IPC_WORD];
    axm_store_little((uint64_t)word, bytes, sizeof bytes);
    return put(sink, bytes, sizeof bytes, error);
}

static int64_t padding_after(int64_t size) {
    return (AXM_IPC_ALIGNMENT - size % AXM_IPC_ALIGNMENT) % AXM_IPC_ALIGNMENT;
}

static axm_status put_padding(axm_ipc_sink *sink, axm_error *error) {
    static const unsigned char zeros[AXM_IPC_ALIGNMENT];
    return put(sink, zeros, (size_t)padding_after(sink->position), error);
}

/* Writes what the builder holds. */
static axm_status put_metadata(axm_ipc_sink *sink, axm_error *error) {
    AXM_TRY(put_word(sink, AXM_IPC_CONTINUATION, error));
    AXM_TRY(put_word(sink, (int64_t)sink->builder.size, error));
    return put(sink, sink->builder.bytes, sink->builder.size, error);
}

static axm_status put_piece(axm_ipc_sink *sink, const body_buffer *part, axm_error *error) {
    if (part->data != NULL) {
        AXM_TRY(put(sink, part->data, (size_t)part->range.size, error));
    }
    for (int64_t done = 0; part->data == NULL && done < part->range.size; done += COPY_SIZE) {
        const axm_ipc_range range = {part->range.at + done,
                                     axm_min(part->range.size - done, COPY_SIZE)};
        AXM_TRY(axm_ipc_source_fetch(sink->source, range, &sink->in_transit, error));
        AXM_TRY(put(sink, sink->in_transit.data, sink->in_transit.size, error));
    }
    return put_padding(sink, error);
}

static axm_status append_numbers(axm_ipc_bytes *list, const int64_t *numbers, size_t count,
                                 axm_error *error) {
    unsigned char bytes[AXM_IPC_BLOCK_SIZE];
    for (size_t i = 0; i < count; i++) {
        axm_store_little((uint64_t)numbers[i], bytes + 8 * i, 8);
    }
    return axm_ipc_bytes_append(list, bytes, 8 * count, error);
}

static axm_flat_vector as_vector(const axm_ipc_bytes *list, size_t item_size) {
    return (axm_flat_vector){list->data, list->size / item_size};
}

static axm_status check_open(const axm_ipc_sink *sink, axm_error *error) {
    if (sink->is_closed) {
        return AXM_FAIL(error, AXM_INVALID, "the Arrow writer is finished, or its output failed");
    }
    return AXM_OK;
}

axm_status axm_ipc_sink_init(axm_ipc_sink *sink, const axm_ipc_output *given, axm_error *error) {
    AXM_TRY(AXM_SIZED_READ(axm_ipc_output, codec, &sink->output, given, error));
    const axm_ipc_output *output = &sink->output;
    if ((output->file == NULL) == (output->write == NULL)) {
        return AXM_FAIL(error, AXM_INVALID, "an Arrow output needs either `file` or `write`");
    }
    if (output->format != AXM_IPC_FILE && output->format != AXM_IPC_STREAM) {
        return AXM_FAIL(error, AXM_INVALID, "%d is no Arrow IPC format", (int)output->format);
    }
    return axm_ipc_codec_check(output->codec, error);
}

void axm_ipc_sink_release(axm_ipc_sink *sink) {
    free(sink->builder.bytes);
    free(sink->dictionary_blocks.room);
    free(sink->batch_blocks.room);
    free(sink->nodes.room);
    free(sink->buffers.room);
    free(sink->pieces.room);
    free(sink->in_transit.room);
}

axm_status axm_ipc_sink_start(axm_ipc_sink *sink, const axm_ipc_header *header,
                              const axm_ipc_schema *schema, axm_error *error) {
    const axm_ipc_header first = {
        .kind = AXM_IPC_SCHEMA, .version = header->version, .metadata = header->metadata};
    sink->schema = schema;
    sink->version = header->version;
    AXM_TRY(axm_ipc_message_build(&sink->builder, &first, schema, error));
    if (sink->output.format == AXM_IPC_FILE) {
        AXM_TRY(put(sink, AXM_IPC_MAGIC, AXM_IPC_MAGIC_SIZE, error));
        AXM_TRY(put_padding(sink, error));
    }
    return put_metadata(sink, error);
}

axm_status axm_ipc_sink_begin_batch(axm_ipc_sink *sink, axm_error *error) {
    sink->nodes.size = 0;
    sink->buffers.size = 0;
    sink->pieces.size = 0;
    sink->body_size = 0;
    return check_open(sink, error);
}

axm_status axm_ipc_sink_add_node(axm_ipc_sink *sink, axm_ipc_node node, axm_error *error) {
    return append_numbers(&sink->nodes, (int64_t[]){node.length, node.null_count}, 2, error);
}

static axm_status add_piece(axm_ipc_sink *sink, body_buffer part, axm_error *error) {
    AXM_TRY(
        append_numbers(&sink->buffers, (int64_t[]){sink->body_size, part.range.size}, 2, error));
    sink->body_size += part.range.size + padding_after(part.range.size);
    return axm_ipc_bytes_append(&sink->pieces, &part, sizeof part, error);
}

axm_status axm_ipc_sink_add_copy(axm_ipc_sink *sink, axm_ipc_range range, axm_error *error) {
    return add_piece(sink, (body_buffer){NULL, range}, error);
}

axm_status axm_ipc_sink_add_cells(axm_ipc_sink *sink, axm_ipc_cells *cells, axm_ipc_codec codec,
                                  axm_error *error) {
    AXM_TRY(axm_ipc_sink_add_node(sink, (axm_ipc_node){cells->row_count, cells->null_rows}, error));
    AXM_TRY(
        axm_ipc_sink_add_node(sink, (axm_ipc_node){cells->value_count, cells->null_values}, error));
    for (size_t i = 0; i < AXM_IPC_CELL_BUFFERS; i++) {
        const axm_ipc_bytes *buffer = &cells->buffers[i];
        /* Some readers look for a prefix even before no values. */
        if (codec != AXM_IPC_UNCOMPRESSED && (buffer->size > 0 || i == AXM_IPC_VALUES)) {
            const void *plain = buffer->size > 0 ? (const void *)buffer->data : "";
            AXM_TRY(axm_ipc_compress(codec, plain, buffer->size, &cells->frames[i], error));
            buffer = &cells->frames[i];
        }
        AXM_TRY(add_piece(sink, (body_buffer){buffer->data, {0, (int64_t)buffer->size}}, error));
    }
    return AXM_OK;
}

void axm_ipc_cells_release(axm_ipc_cells *cells) {
    for (size_t i = 0; i < AXM_IPC_CELL_BUFFERS; i++) {
        free(cells->buffers[i].room);
        free(cells->frames[i].room);
    }
}

axm_status axm_ipc_sink_end_batch(axm_ipc_sink *sink, const axm_ipc_header *header,
                                  axm_error *error) {
    axm_ipc_header whole = *header;
    whole.nodes = as_vector(&sink->nodes, AXM_IPC_PAIR_SIZE);
    whole.buffers = as_vector(&sink->buffers, AXM_IPC_PAIR_SIZE);
    whole.body_size = sink->body_size;
    AXM_TRY(axm_ipc_message_build(&sink->builder, &whole, NULL, error));
    if (sink->output.format == AXM_IPC_FILE) {
        const int64_t framed = 2 * AXM_IPC_WORD + (int64_t)sink->builder.size;
        axm_ipc_bytes *blocks =
            header->kind == AXM_IPC_BATCH ? &sink->batch_blocks : &sink->dictionary_blocks;
        AXM_TRY(
            append_numbers(blocks, (int64_t[]){sink->position, framed, sink->body_size}, 3, error));
    }
    sink->is_closed = true;
    AXM_TRY(put_metadata(sink, error));
    const body_buffer *pieces = (const void *)sink->pieces.room;
    for (size_t i = 0; i < whole.buffers.count; i++) {
        AXM_TRY(put_piece(sink, &pieces[i], error));
    }
    sink->is_closed = false;
    return AXM_OK;
}

static axm_status put_footer(axm_ipc_sink *sink, const axm_ipc_pairs *metadata, axm_error *error) {
    const axm_ipc_footer footer = {sink->version,
                                   as_vector(&sink->dictionary_blocks, AXM_IPC_BLOCK_SIZE),
                                   as_vector(&sink->batch_blocks, AXM_IPC_BLOCK_SIZE), *metadata};
    AXM_TRY(axm_ipc_footer_build(&sink->builder, &footer, sink->schema, error));
    AXM_TRY(put(sink, sink->builder.bytes, sink->builder.size, error));
    AXM_TRY(put_word(sink, (int64_t)sink->builder.size, error));
    return put(sink, AXM_IPC_MAGIC, AXM_IPC_MAGIC_SIZE, error);
}

axm_status axm_ipc_sink_finish(axm_ipc_sink *sink, const axm_ipc_pairs *metadata,
                               axm_error *error) {
    AXM_TRY(check_open(sink, error));
    sink->is_closed = true;
    AXM_TRY(put_word(sink, AXM_IPC_CONTINUATION, error));
    AXM_TRY(put_word(sink, 0, error));
    if (sink->output.format == AXM_IPC_FILE) {
        AXM_TRY(put_footer(sink, metadata, error));
    }
    if (sink->output.file != NULL && fflush(sink->output.file) != 0) {
        return write_failure(error);
    }
    return AXM_OK;
}
