#include "tools/cli/save.h"

#include "tools/cli/printing/print.h"
#include "tools/cli/printing/progress.h"
#include "tools/cli/signals.h"
#include "tools/formats/writer.h"

static axm_status write_output(axm_output *output, const axm_format *format, const axm_job *job,
                               axm_error *error) {
    axm_progress progress = axm_progress_start(axm_expected_size(format, job));
    output->on_write = axm_progress_update;
    output->observer = &progress;
    const axm_status status = axm_write(format, job, output, error);
    output->on_write = NULL;
    output->observer = NULL;
    axm_progress_end(&progress);
    return status;
}

axm_status axm_save(const char *path, const axm_format *format, const axm_source *source,
                    const axm_job *job, axm_error *error) {
    const axm_output_host host = axm_signals_output_host();
    axm_output output;
    axm_status status = axm_output_open(&output, path, &host, error);
    if (status == AXM_OK) {
        status = write_output(&output, format, job, error);
    }
    if (status == AXM_OK) {
        status = axm_output_commit(&output, error);
    }
    axm_add_context(output.has_failed ? path : source->path, status, error);
    axm_output_close(&output);
    return status;
}
