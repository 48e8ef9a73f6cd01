/* axismap convert: one tensor into another layout, element type or file format. */
#include <string.h>
#include <sys/stat.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "move/problem.h"
#include "support/json/utf8.h"
#include "tools/checkpoint/record.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/printing/print.h"
#include "tools/cli/printing/progress.h"
#include "tools/cli/signals.h"
#include "tools/cli/source.h"
#include "tools/formats/registry.h"
#include "tools/formats/transfer.h"
#include "tools/formats/writer.h"

typedef struct convert_request {
    const axm_options *options;
    const char *path;
    const axm_format *format;
    axm_source source;
    axm_thread_pool *pool;
    axm_transfer transfer;
    axm_target target;
    axm_record_text record;
} convert_request;

static bool has_lists(const axm_options *options) {
    return options->mean.count > 1 || options->std.count > 1 || options->scale.count > 1 ||
           options->zero_point.count > 1;
}

/* A 4-bit result lies in the source's integers, or in those that --cast names. */
static axm_status imply_cast(convert_request *work, axm_error *error) {
    const axm_options *options = work->options;
    const axm_entry *entry = work->source.entry;
    const axm_dtype cast = axm_options_cast(options, entry->dtype, options->to);
    const bool packs = cast != options->cast && axm_dtype_is_packed(cast) &&
                       !axm_option_given(options, AXM_OPTION_SCALE);
    work->transfer.settings.arithmetic.cast = cast;
    if (options->cast != AXM_NO_DTYPE && cast != options->cast) {
        work->transfer.carrier = options->cast;
    } else if (packs) {
        work->transfer.carrier = axm_dtype_bits(entry->dtype) == 64 ? AXM_I32 : entry->dtype;
    } else if (entry->carrier != NULL && !axm_dtype_is_packed(options->dtype)) {
        work->transfer.carrier = entry->carrier->dtype;
    }
    return packs ? axm_check_cast(&work->source.reader, entry, cast,
                                  "give --dtype uint4 if it is packed already, or --cast uint4 to "
                                  "saturate it",
                                  error)
                 : AXM_OK;
}

static axm_status find_target_layout(convert_request *work, const axm_record *from, axm_dtype dtype,
                                     axm_layout *to, axm_error *error) {
    const axm_options *options = work->options;
    AXM_TRY(axm_layout_resolve(to, options->to, dtype, error));
    AXM_TRY(axm_check_preset(options->to, &from->extents, error));
    axm_extents given = axm_source_recorded_extents(&work->source, &from->layout);
    (void)axm_extents_merge(&given, &options->extents, NULL);
    return axm_check_reversals(&from->layout, to, &given, error);
}

static axm_status start_transfer(convert_request *work, axm_error *error) {
    const axm_options *options = work->options;
    const axm_entry *entry = work->source.entry;
    axm_record from = {0};
    const axm_status found =
        axm_source_layout(&work->source, options->from, "--from", &options->extents, &from.layout,
                          &from.extents, error);
    if (has_lists(options) || axm_option_given(options, AXM_OPTION_FROM | AXM_OPTION_TO |
                                                            AXM_OPTION_AXIS | AXM_OPTION_ALONG)) {
        AXM_TRY(found);
    }
    AXM_TRY(axm_source_add_context(&work->source, imply_cast(work, error), error));
    axm_plan_spec spec = work->transfer.settings.arithmetic;
    spec.dtype = entry->dtype;
    const axm_dtype dtype = axm_spec_target_dtype(&spec);
    axm_record to = from;
    if (options->to != NULL) {
        AXM_TRY(axm_add_context("--to", find_target_layout(work, &from, dtype, &to.layout, error),
                                error));
    }
    if (found == AXM_OK && axm_layout_is_plain(&to.layout)) {
        char letters[AXM_MAX_AXES + 1];
        memcpy(work->target.letters, letters, (size_t)axm_layout_axes(&to.layout, letters));
    }
    /* When only the container changes, even the padding stays as it is. */
    const bool is_copy =
        found != AXM_OK ||
        !axm_option_given(options, AXM_OPTION_TO | AXM_OPTION_PAD | AXM_OPTIONS_ARITHMETIC);
    if (is_copy) {
        AXM_TRY(axm_record_anonymous(&from, &entry->shape, error));
    }
    work->target.keeps_layout = options->to == NULL && !work->source.is_afresh;
    const axm_status status = axm_transfer_start(&work->transfer, entry, &from.layout,
                                                 is_copy ? &from.layout : &to.layout, &from.extents,
                                                 &work->target, error);
    const bool is_carried = axm_dtype_is_packed(dtype) && work->target.dtype != dtype;
    if (found == AXM_OK) {
        to.packed = is_carried ? dtype : AXM_NO_DTYPE;
        work->record = axm_record_print(&to);
        work->target.record = work->record.text;
    } else if (is_carried || entry->carrier != NULL) {
        work->target.record = "";
    }
    return axm_source_add_context(&work->source, status, error);
}

static axm_status check_target(convert_request *work, axm_error *error) {
    const axm_reader *reader = &work->source.reader;
    axm_target *target = &work->target;
    target->name = work->options->tensor != NULL ? work->options->tensor : target->source->name;
    target->name = target->name[0] != '\0' ? target->name : "tensor";
    const size_t length = strlen(target->name);
    if (!work->format->is_nameless && axm_utf8_valid_length(target->name, length) != length) {
        return AXM_FAIL(error, AXM_INVALID, "the name \"%.100s\" is not UTF-8; choose another",
                        target->name);
    }
    if (reader->is_table && axm_format_rewrites(reader->format, work->format) &&
        !axm_transfer_keeps_rows(&work->transfer)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the row axis must stay first, whole and forwards, so that rows keep their "
                        "labels; start both layouts with it, or write an .npy file");
    }
    const axm_status status = work->format->accepts ? work->format->accepts(target, error) : AXM_OK;
    if (status != AXM_WRONG_TYPE) {
        return status;
    }
    const bool is_castable = target->dtype != AXM_BOOL && target->dtype < AXM_C64;
    return axm_add_remedy(status,
                          is_castable
                              ? "give --cast f32, or write another format"
                              : "write another format, as --cast takes no bool, complex, f4 or f8",
                          error);
}

static bool is_same_file(const axm_input *input, const char *path) {
    struct stat in;
    struct stat out;
    return fstat(fileno(input->file), &in) == 0 && stat(path, &out) == 0 &&
           in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

/* Errors name the file at fault. */
static axm_status save(convert_request *work, axm_error *error) {
    const axm_job job = {&work->source.reader, &work->target, axm_transfer_read,
                         axm_transfer_convert, &work->transfer};
    axm_progress progress = axm_progress_start(axm_expected_size(work->format, &job));
    axm_output output;
    axm_status status = axm_output_open(&output, work->path, &axm_signals_output_host, error);
    output.on_write = axm_progress_update;
    output.observer = &progress;
    status = status == AXM_OK ? axm_write(work->format, &job, &output, error) : status;
    axm_progress_end(&progress);
    status = status == AXM_OK ? axm_output_commit(&output, error) : status;
    axm_add_context(output.has_failed ? work->path : work->source.path, status, error);
    axm_output_close(&output);
    return status;
}

static axm_status convert(convert_request *work, axm_error *error) {
    const axm_options *options = work->options;
    axm_reader *reader = &work->source.reader;
    AXM_TRY(axm_add_context(work->path, axm_format_for_output(work->path, &work->format, error),
                            error));
    AXM_TRY(axm_source_open(&work->source, options->operands[0], options,
                            axm_description_of(options), error));
    axm_transfer_settings settings;
    AXM_TRY(axm_options_settings(options, &work->pool, &settings, error));
    axm_transfer_open(&work->transfer, reader, work->format, &settings);
    AXM_TRY(start_transfer(work, error));
    AXM_TRY(axm_add_context(work->path, check_target(work, error), error));

    const axm_error losses = axm_write_losses(work->format, reader, work->source.entry);
    if (losses.message[0] != '\0' && is_same_file(&reader->input, work->path)) {
        axm_error_set(error, "writing over the input would lose %s; name another output",
                      losses.message);
        return axm_add_context(work->path, AXM_INVALID, error);
    }
    AXM_TRY(save(work, error));
    if (losses.message[0] != '\0') {
        axm_print_message("note: %.400s: left out %s", work->path, losses.message);
    }
    return AXM_OK;
}

static axm_status run_convert(const axm_options *options, int *exit_status, axm_error *error) {
    (void)exit_status;
    convert_request work = {.options = options, .path = options->operands[1]};
    const axm_status status = convert(&work, error);
    axm_transfer_close(&work.transfer);
    axm_thread_pool_destroy(work.pool);
    axm_source_close(&work.source);
    return status;
}

const axm_command axm_convert_command = {
    .name = "convert",
    .usage = "IN OUT [--from L] [--to L] [options]",
    .summary = "Change a tensor's layout, element type or file format",
    .details = "Converts one tensor. IN is recognised by its content, or is raw (.bin, .raw).\n"
               "OUT's extension gives its format: .npy, .safetensors, .arrow, .feather, .arrows,\n"
               ".bin or .raw. Into the same format, other tensors, columns and metadata are\n"
               "kept. Without --to the layout stays. OUT appears complete or not at all, and\n"
               "may be IN.\n",
    .examples = "  axismap convert photo.npy planes.npy --from HWC --to CHW\n"
                "  axismap convert dump.bin x.npy --dtype i8 --shape 1,2,7,7,16 \\\n"
                "      --from NCHW16c --axis C=20 --to NCHW --scale 0.05 --cast f32\n"
                "  axismap convert frame.npy input.npy --from HW-C --to 1CHW --cast f32 \\\n"
                "      --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375\n"
                "  axismap convert model.safetensors conv1.npy --tensor conv1.weight\n",
    .options = AXM_OPTION_FROM | AXM_OPTION_TO | AXM_OPTION_AXIS | AXM_OPTION_PAD |
               AXM_OPTIONS_RAW | AXM_OPTION_TENSOR | AXM_OPTIONS_ARITHMETIC | AXM_OPTION_THREADS |
               AXM_OPTION_MAX_BATCH | AXM_OPTION_AFRESH,
    .min_operands = 2,
    .max_operands = 2,
    .run = run_convert,
};
