/* Writing a planned checkpoint: each shard, one step at a time, and then the index. */
#include <stdlib.h>
#include <string.h>

#include "support/arithmetic.h"
#include "support/context.h"
#include "tools/checkpoint/checkpoint.h"
#include "tools/formats/dense.h"
#include "tools/formats/safetensors/safetensors.h"

typedef struct saver {
    axm_checkpoint *checkpoint;
    axm_checkpoint_progress progress;
    void *context;
    int64_t written; /* in the files before the present one */
    int64_t total;

    /* There may be too many tensors to keep their layouts and plans, so those are made again. */
    const axm_rule_step *step;
    axm_move move;
    axm_transfer transfer;
    axm_entry source;
    axm_fused fused;

    axm_index_contents index;
} saver;

static axm_shard *shard_of(const axm_result *result) {
    return result->step->sources[0]->shard;
}

/* Only one step's buffers are held at a time. */
static axm_status start_step(saver *work, const axm_rule_step *step, axm_error *error) {
    work->step = step;
    if (step->moves) {
        AXM_TRY(axm_move_bind(&work->move, step, error));
    }
    if (axm_step_is_fused(step)) {
        axm_transfer_close(&work->transfer);
        axm_scratch_release(&step->sources[0]->shard->reader.slab);
        return axm_fused_load(&work->fused, &work->move, error);
    }
    axm_target target;
    axm_fused_release(&work->fused);
    return axm_step_start_transfer(step, &work->move, &work->transfer, &work->source, &target,
                                   error);
}

static axm_status read_slab(void *context, const axm_target *target, int64_t first_row,
                            axm_tensor *slab, axm_error *error) {
    saver *work = context;
    const axm_result *result = (const axm_result *)target;
    if (work->step != result->step) {
        AXM_TRY(start_step(work, result->step, error));
    }
    return axm_step_is_fused(result->step)
               ? axm_fused_take(&work->fused, &work->move, result->piece, slab, error)
               : axm_transfer_read(&work->transfer, target, first_row, slab, error);
}

static bool report_progress(void *observer, int64_t size) {
    const saver *work = observer;
    return work->progress(work->context, work->written + size, work->total);
}

/* The shard's results are the checkpoint's from `first` up to `end`. */
static axm_status write_shard(saver *work, axm_shard *shard, int first, int end, axm_error *error) {
    axm_checkpoint *checkpoint = work->checkpoint;
    const size_t count = (size_t)(end - first);
    axm_safetensors_tensor *tensors = calloc(count + 1, sizeof *tensors);
    if (tensors == NULL) {
        return axm_out_of_memory(error);
    }
    for (int i = first; i < end; i++) {
        const axm_result *result = checkpoint->results.items[i];
        tensors[i - first] =
            (axm_safetensors_tensor){.name = result->target.name,
                                     .entry = result->target.source,
                                     .target = result->is_copied ? NULL : &result->target};
    }
    const axm_job job = {.reader = &shard->reader, .read = read_slab, .context = work};
    checkpoint->output.on_write = work->progress != NULL ? report_progress : NULL;
    checkpoint->output.observer = work;
    const axm_status status = axm_safetensors_write_tensors(&job, shard->new_metadata, tensors,
                                                            count, &checkpoint->output, error);
    shard->new_metadata = NULL;
    free(tensors);
    axm_scratch_release(&shard->reader.slab);
    return status == AXM_OK ? axm_output_finish(&checkpoint->output, error) : status;
}

static axm_status add_file_context(const saver *work, const axm_shard *shard, axm_status status,
                                   axm_error *error) {
    const axm_checkpoint *checkpoint = work->checkpoint;
    return axm_add_context(checkpoint->output.has_failed ? checkpoint->spec.output : shard->path,
                           status, error);
}

static axm_status save_file(saver *work, axm_error *error) {
    axm_checkpoint *checkpoint = work->checkpoint;
    axm_shard *only = checkpoint->shards.list;
    axm_status status =
        axm_output_open(&checkpoint->output, checkpoint->spec.output, checkpoint->host, error);
    if (status == AXM_OK) {
        status = write_shard(work, only, 0, checkpoint->results.count, error);
    }
    return add_file_context(work, only, status, error);
}

static axm_status open_in_folder(axm_checkpoint *checkpoint, size_t number, axm_error *error) {
    axm_output_close(&checkpoint->output);
    return axm_add_context(
        checkpoint->spec.output,
        axm_folder_open_file(&checkpoint->folder, number, &checkpoint->output, error), error);
}

static axm_status write_index(saver *work, size_t number, axm_error *error) {
    axm_checkpoint *checkpoint = work->checkpoint;
    for (int i = 0; i < checkpoint->results.count; i++) {
        const axm_result *result = checkpoint->results_by_name[i];
        if (!axm_json_add(work->index.weight_map, result->target.name,
                          cJSON_CreateStringReference(shard_of(result)->name))) {
            return axm_out_of_memory(error);
        }
    }
    AXM_TRY(open_in_folder(checkpoint, number, error));
    char *text = axm_shard_index_print(&checkpoint->shards.index, work->index);
    work->index = (axm_index_contents){0};
    if (text == NULL) {
        return axm_out_of_memory(error);
    }
    const size_t length = strlen(text);
    text[length] = '\n';
    axm_status status = axm_output_write(&checkpoint->output, text, length + 1, error);
    cJSON_free(text);
    if (status == AXM_OK) {
        status = axm_output_finish(&checkpoint->output, error);
    }
    return axm_add_context(checkpoint->spec.output, status, error);
}

static axm_status save_folder(saver *work, axm_error *error) {
    axm_checkpoint *checkpoint = work->checkpoint;
    work->index.weight_map = cJSON_CreateObject();
    work->index.own_files = cJSON_CreateObject();
    AXM_TRY(axm_add_context(checkpoint->spec.output, axm_folder_create(&checkpoint->folder, error),
                            error));
    size_t number = 0;
    for (int first = 0, end = 0; first < checkpoint->results.count; first = end) {
        axm_shard *shard = shard_of(checkpoint->results.items[first]);
        while (end < checkpoint->results.count &&
               shard_of(checkpoint->results.items[end]) == shard) {
            end++;
        }
        AXM_TRY(open_in_folder(checkpoint, number++, error));
        AXM_TRY(add_file_context(work, shard, write_shard(work, shard, first, end, error), error));
        work->written += checkpoint->output.size;
        if (!axm_json_add(work->index.own_files, shard->name,
                          axm_json_create_integer(checkpoint->output.size))) {
            return axm_out_of_memory(error);
        }
    }
    return write_index(work, number, error);
}

static axm_status add_up(saver *work, axm_error *error) {
    axm_index_contents *index = &work->index;
    for (int i = 0; i < work->checkpoint->results.count; i++) {
        const axm_result *result = work->checkpoint->results.items[i];
        const axm_target *target = &result->target;
        int64_t size = target->source->size;
        int64_t count = 0;
        AXM_TRY(axm_shape_count(&target->shape, &count, error));
        if (!result->is_copied) {
            AXM_TRY(axm_dense_size(target->dtype, &target->shape, &size, error));
        }
        if (!axm_checked_add(index->total_size, size, &index->total_size) ||
            !axm_checked_add(index->total_parameters, count, &index->total_parameters)) {
            return AXM_FAIL(error, AXM_LIMIT, "the output is past the limit of 2^63 - 1 bytes");
        }
    }
    work->total = index->total_size;
    return AXM_OK;
}

axm_status axm_checkpoint_write(axm_checkpoint *checkpoint, axm_checkpoint_progress progress,
                                void *context, axm_error *error) {
    if (checkpoint->stage != AXM_CHECKPOINT_PLANNED) {
        return AXM_FAIL(error, AXM_INVALID, "a checkpoint is written once; plan it again");
    }
    saver work = {.checkpoint = checkpoint, .progress = progress, .context = context};
    axm_status status = add_up(&work, error);
    if (status == AXM_OK) {
        status = (checkpoint->shards.index_name != NULL ? save_folder : save_file)(&work, error);
    }
    checkpoint->stage = status == AXM_OK ? AXM_CHECKPOINT_WRITTEN : AXM_CHECKPOINT_FINISHED;
    checkpoint->output.on_write = NULL;
    checkpoint->output.observer = NULL;
    cJSON_Delete(work.index.weight_map);
    cJSON_Delete(work.index.own_files);
    axm_transfer_close(&work.transfer);
    axm_fused_release(&work.fused);
    return status;
}
