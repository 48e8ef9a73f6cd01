#include "cli/save.h"

#include "cli/print.h"
#include "cli/progress.h"

static double size_of(axm_dtype dtype, const axm_shape *shape) {
    double size = (double)axm_dtype_size(dtype);
    for (int i = 0; i < shape->rank; i++) {
        size *= (double)shape->extents[i];
    }
    return size;
}

static double foresee_size(const axm_job *job, bool rewrites) {
    double converted = 0;
    double kept = (double)job->reader->input.size;
    for (const axm_target *target = job->targets; target < job->targets + job->target_count;
         target++) {
        converted += size_of(target->dtype, &target->shape);
        kept -= size_of(target->source->dtype, &target->source->shape);
    }
    return converted + (rewrites && kept > 0 ? kept : 0);
}

static axm_status write_output(axm_output *output, const axm_format *format, const axm_job *job,
                               axm_error *error) {
    const bool rewrites = axm_format_rewrites(job->reader->format, format);
    axm_progress progress = axm_progress_start(foresee_size(job, rewrites));
    output->on_write = axm_progress_update;
    output->observer = &progress;
    axm_status status = (rewrites ? format->rewrite : format->write)(format, job, output, error);
    if (status == AXM_OK) {
        status = axm_output_finish(output, error);
    }
    output->on_write = NULL;
    output->observer = NULL;
    axm_progress_end(&progress);
    return status;
}

static axm_status save_to(axm_output *output, const char *path, const axm_format *format,
                          const axm_source *source, const axm_job *job,
                          void (*report)(const void *context), axm_error *error) {
    AXM_TRY(axm_blame(path, axm_output_open(output, path, error), error));
    const axm_status status = write_output(output, format, job, error);
    AXM_TRY(axm_blame(output->has_failed ? path : source->path, status, error));
    if (report != NULL) {
        report(job->context);
        AXM_TRY(axm_print_flush(error));
    }
    return axm_blame(path, axm_output_commit(output, error), error);
}

axm_status axm_save(const char *path, const axm_format *format, const axm_source *source,
                    const axm_job *job, void (*report)(const void *context), axm_error *error) {
    axm_output output;
    const axm_status status = save_to(&output, path, format, source, job, report, error);
    axm_output_close(&output);
    return status;
}
