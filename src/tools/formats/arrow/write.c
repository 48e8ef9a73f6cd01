/* Writes a tensor as an Arrow column: in a new table, or in place of its source. */
#include "support/arithmetic.h"
#include "support/error.h"
#include "tools/formats/arrow/arrow.h"

/* Readers hold a batch at a time, so a larger slab is split between rows. */
enum { BATCH_SIZE = 16 << 20 };

/* The type of one row. If `kept` is not NULL, its storage order and names stay. */
static axm_status make_type(axm_tensor_type **type, const axm_target *target,
                            const axm_tensor_type *kept, axm_error *error) {
    if (target->shape.rank == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "a tensor of rank 0 has no rows for an Arrow column; give it a dimension, "
                        "as with --from '' --to 1");
    }
    const int rank = target->shape.rank - 1;
    char letters[AXM_MAX_RANK][2] = {""};
    const char *names[AXM_MAX_RANK] = {NULL};
    axm_tensor_type_spec spec = {.size = sizeof spec,
                                 .dtype = target->dtype,
                                 .shape = {.rank = rank},
                                 .permutation = kept ? axm_tensor_type_permutation(kept) : NULL,
                                 .names = kept ? axm_tensor_type_stored_names(kept) : NULL};
    for (int axis = 0; axis < rank; axis++) {
        const int stored = kept != NULL ? axm_permutation_get(spec.permutation, axis) : axis;
        spec.shape.extents[stored] = target->shape.extents[axis + 1];
        letters[stored][0] = target->letters[axis + 1];
        names[stored] = letters[stored];
    }
    if (spec.names == NULL && target->letters[0] != '\0' && rank > 0) {
        spec.names = names;
    }
    spec.name_count = spec.names != NULL ? (size_t)rank : 0;
    return axm_tensor_type_create(type, &spec, error);
}

axm_status axm_arrow_accepts(const axm_target *target, axm_error *error) {
    axm_tensor_type *type = NULL;
    const axm_status status = make_type(&type, target, NULL, error);
    axm_tensor_type_destroy(type);
    /* The library's message suggests a cast, which some of these types do not allow. */
    return status == AXM_WRONG_TYPE ? AXM_FAIL(error, status, "Arrow has no tensors of %s",
                                               axm_dtype_name(target->dtype))
                                    : status;
}

static axm_status write_bytes(void *output, const void *bytes, size_t count, axm_error *error) {
    return axm_output_write(output, bytes, count, error);
}

static axm_ipc_output output_for(const axm_format *format, axm_output *output) {
    return (axm_ipc_output){.size = sizeof(axm_ipc_output),
                            .write = write_bytes,
                            .context = output,
                            .format = format->is_stream ? AXM_IPC_STREAM : AXM_IPC_FILE};
}

static axm_status write_slab(axm_ipc_writer *writer, const axm_tensor_type *type,
                             const axm_tensor *slab, axm_error *error) {
    const int64_t row_size = axm_tensor_type_list_size(type) * (int64_t)axm_dtype_size(slab->dtype);
    const int64_t rows = slab->shape.extents[0];
    const int64_t step = row_size > 0 ? axm_max(BATCH_SIZE / row_size, 1) : rows;
    for (int64_t done = 0; done < rows; done += step) {
        const int64_t count = axm_min(step, rows - done);
        const char *values =
            row_size > 0 ? (const char *)slab->buffer + slab->offset + done * row_size : NULL;
        axm_tensor_array *batch = NULL;
        AXM_TRY(axm_tensor_array_from_values(&batch, type, count, values,
                                             (size_t)(count * row_size), NULL, NULL, error));
        const axm_status status =
            axm_ipc_writer_write(writer, &(const axm_tensor_array *){batch}, error);
        axm_tensor_array_destroy(batch);
        AXM_TRY(status);
    }
    return AXM_OK;
}

static axm_status write_rows(axm_ipc_writer *writer, const axm_tensor_type *type,
                             const axm_job *job, axm_error *error) {
    axm_tensor slab;
    for (int64_t row = 0; row < job->target->shape.extents[0]; row += slab.shape.extents[0]) {
        AXM_TRY(job->read(job->context, job->target, row, &slab, error));
        AXM_TRY(write_slab(writer, type, &slab, error));
    }
    return axm_ipc_writer_finish(writer, error);
}

axm_status axm_arrow_write(const axm_format *format, const axm_job *job, axm_output *output,
                           axm_error *error) {
    const axm_ipc_output to = output_for(format, output);
    axm_tensor_type *type = NULL;
    axm_ipc_writer *writer = NULL;
    AXM_TRY(make_type(&type, job->target, NULL, error));
    axm_status status = axm_ipc_writer_create(&writer, &to, &job->target->name,
                                              &(const axm_tensor_type *){type}, 1, error);
    if (status == AXM_OK) {
        status = write_rows(writer, type, job, error);
    }
    axm_ipc_writer_destroy(writer);
    axm_tensor_type_destroy(type);
    return status;
}

axm_status axm_arrow_rewrite(const axm_format *format, const axm_job *job, axm_output *output,
                             axm_error *error) {
    const axm_ipc_output to = output_for(format, output);
    const axm_arrow_state *state = job->reader->state;
    const axm_target *target = job->target;
    const axm_arrow_tensor *source = axm_arrow_tensor_of(job->reader, target->source);
    axm_tensor_type *type = NULL;
    AXM_TRY(make_type(&type, target, target->keeps_layout ? source->type : NULL, error));
    const axm_status status =
        axm_ipc_rewrite(state->table, &to, source->column, type, job->convert, job->context, error);
    axm_tensor_type_destroy(type);
    return status;
}
