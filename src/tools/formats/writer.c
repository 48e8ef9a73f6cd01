#include "tools/formats/writer.h"

#include "support/error.h"
#include "tools/formats/reader.h"

static double size_of(axm_dtype dtype, const axm_shape *shape) {
    double size = (double)axm_dtype_bits(dtype) / 8;
    for (int i = 0; i < shape->rank; i++) {
        size *= (double)shape->extents[i];
    }
    return size;
}

double axm_expected_size(const axm_format *format, const axm_job *job) {
    const bool rewrites = axm_format_rewrites(job->reader->format, format);
    const axm_target *target = job->target;
    const double converted = size_of(target->dtype, &target->shape);
    const double kept =
        (double)job->reader->input.size - size_of(target->source->dtype, &target->source->shape);
    return converted + (rewrites && kept > 0 ? kept : 0);
}

axm_error axm_write_losses(const axm_format *format, const axm_reader *reader,
                           const axm_entry *entry) {
    axm_error losses = {""};
    if (!axm_format_rewrites(reader->format, format)) {
        const axm_names_text names = axm_reader_names(reader, entry);
        const bool has_both = names.text[0] != '\0' && reader->extras[0] != '\0';
        axm_error_set(&losses, "%s%s%s", names.text, has_both ? ", and " : "", reader->extras);
    } else if (format->drops != NULL) {
        axm_error_set(&losses, "%s", format->drops(reader));
    }
    return losses;
}

axm_status axm_write(const axm_format *format, const axm_job *job, axm_output *output,
                     axm_error *error) {
    const bool rewrites = axm_format_rewrites(job->reader->format, format);
    AXM_TRY((rewrites ? format->rewrite : format->write)(format, job, output, error));
    return axm_output_finish(output, error);
}
