/* axismap diff: finds the layouts of two tensors, and compares them. */
#include <inttypes.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/cast.h"
#include "tools/cli/commands/command.h"
#include "tools/cli/commands/diff_files.h"
#include "tools/cli/pair.h"
#include "tools/cli/printing/print.h"
#include "tools/compare/operands.h"

typedef struct diff_side {
    axm_source source;
    const char *option;      /* "--from" or "--to" */
    const char *layout_text; /* NULL leaves it to the file */
    bool has_shape;          /* else it is raw, and read as one row so far */
    axm_layout layout;
    axm_extents extents;
    axm_status status; /* of finding those two */
    axm_error error;
} diff_side;

typedef struct comparison {
    diff_side a;
    diff_side b;
    axm_difference *found;
    bool has_named_axes;           /* else they are dimensions, by position */
    axm_layout_text shared_layout; /* for a file that has no layout of its own */
} comparison;

static void find_layout(diff_side *side, const axm_options *options) {
    side->status =
        axm_source_layout(&side->source, side->layout_text, side->option, &options->extents,
                          &side->layout, &side->extents, &side->error);
}

/* What one file's shape leaves open (a merged or padded axis), the other's may settle. */
static void settle_by_other(diff_side *side, const diff_side *other, const axm_options *options) {
    if (other->status != AXM_OK) {
        return;
    }
    axm_extents given = options->extents;
    axm_share_extents(&other->layout, &other->extents, &given);
    axm_layout layout;
    axm_extents extents;
    if (axm_source_layout(&side->source, side->layout_text, side->option, &given, &layout, &extents,
                          NULL) == AXM_OK) {
        side->layout = layout;
        side->extents = extents;
        side->status = AXM_OK;
    }
}

/* A raw file without a shape is taken to hold the other file's extents. */
static axm_status take_shape(diff_side *side, const diff_side *other, const axm_options *options,
                             axm_error *error) {
    const char *path = side->source.path;
    axm_shape shape;
    /* A raw file is little-endian, so its 4-bit elements are the same in any integers. */
    const axm_dtype dtype =
        side->source.entry->carrier != NULL ? side->source.entry->dtype : options->dtype;
    AXM_TRY(axm_layout_resolve(&side->layout, side->layout_text, dtype, error));
    AXM_TRY(axm_layout_check_same_axes(&other->layout, &side->layout, error));
    AXM_TRY(axm_layout_shape(&side->layout, &other->extents, &shape, error));
    axm_source_close(&side->source);
    axm_options own = *options;
    own.from = side->layout_text;
    const axm_status status =
        axm_source_open(&side->source, path, &own, (axm_description){dtype, &shape}, error);
    if (status != AXM_INVALID) {
        return status;
    }
    return axm_add_remedy(
        status, "that shape follows from the other file, so check the layouts and --axis too",
        error);
}

static axm_status check_same_extents(const comparison *both, axm_error *error) {
    const diff_side *a = &both->a;
    const diff_side *b = &both->b;
    AXM_TRY(axm_layout_check_same_axes(&a->layout, &b->layout, error));
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(&a->layout, letters);
    for (const char *axis = letters; *axis != '\0'; axis++) {
        const int64_t in_a = axm_extents_get(&a->extents, *axis);
        const int64_t in_b = axm_extents_get(&b->extents, *axis);
        if (in_a != in_b) {
            return AXM_FAIL(error, AXM_INVALID,
                            "axis %c is %" PRId64 " long in %s and %" PRId64 " in %s; check --from "
                            "and --to, or give the true extent of a padded axis with --axis",
                            *axis, in_a, a->source.path, in_b, b->source.path);
        }
    }
    return AXM_OK;
}

/* Without layouts, the dimensions go by the letters A, B, C and so on. */
static axm_status name_dimensions(comparison *both, axm_error *error) {
    const axm_shape *a = &both->a.source.entry->shape;
    const axm_shape *b = &both->b.source.entry->shape;
    if (both->a.has_shape && both->b.has_shape && !axm_shape_equal(a, b)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "%s has the shape %s and %s has %s; give their layouts with --from and --to",
            both->a.source.path, axm_shape_print(a).text, both->b.source.path,
            axm_shape_print(b).text);
    }
    const int rank = both->a.has_shape ? a->rank : b->rank;
    for (int i = 0; i < rank; i++) {
        both->shared_layout.text[i] = (char)('A' + i);
    }
    both->a.layout_text = both->b.layout_text = both->shared_layout.text;
    return AXM_OK;
}

static axm_status find_layouts(comparison *both, const axm_options *options, axm_error *error) {
    diff_side *a = &both->a;
    diff_side *b = &both->b;
    const bool is_given = axm_option_given(options, AXM_OPTION_SHAPE);
    a->has_shape = !axm_source_is_raw(&a->source) || is_given;
    b->has_shape = !axm_source_is_raw(&b->source) || (is_given && !axm_source_is_raw(&a->source));
    const bool has_offset = axm_option_given(options, AXM_OPTION_OFFSET);
    b->has_shape = b->has_shape && !has_offset;
    both->has_named_axes =
        options->from != NULL || options->to != NULL || a->source.entry->layout != NULL;
    if (!both->has_named_axes) {
        AXM_TRY(name_dimensions(both, error));
    }
    find_layout(a, options);
    if (b->layout_text == NULL && b->source.entry->layout == NULL) {
        both->shared_layout = axm_layout_spelling(&a->layout);
        b->layout_text = a->status == AXM_OK ? both->shared_layout.text : a->layout_text;
        /* A 4-bit preset packs the second file's integers as it does the first's. */
        const axm_entry *entry = b->source.entry;
        if (entry->carrier == NULL && axm_dtype_is_integer(entry->dtype)) {
            AXM_TRY(axm_source_add_context(
                &b->source, axm_source_select(&b->source, entry, options->from, error), error));
        }
    }
    if (has_offset) {
        /* 4-bit elements are compared as a byte each, which their preset would refuse. */
        if (axm_preset_dtype(b->layout_text) != AXM_NO_DTYPE) {
            AXM_TRY(axm_layout_resolve(&b->layout, b->layout_text, b->source.entry->dtype, error));
            both->shared_layout = axm_layout_spelling(&b->layout);
            b->layout_text = both->shared_layout.text;
        }
        /* The second file is only bytes then, so the first must give every extent. */
        *error = a->error;
        return a->status;
    }
    if (!b->has_shape && a->status == AXM_OK) {
        AXM_TRY(take_shape(b, a, options, error));
    }
    find_layout(b, options);
    if (!a->has_shape && b->has_shape && b->status == AXM_OK && a->layout_text != NULL) {
        AXM_TRY(take_shape(a, b, options, error));
        find_layout(a, options);
    }
    settle_by_other(a, b, options);
    settle_by_other(b, a, options);
    if (a->status != AXM_OK || b->status != AXM_OK) {
        const diff_side *failed = a->status != AXM_OK ? a : b;
        *error = failed->error;
        return failed->status;
    }
    return check_same_extents(both, error);
}

static axm_status compare(comparison *both, const axm_options *options, int *exit_status,
                          axm_error *error) {
    diff_side *a = &both->a;
    diff_side *b = &both->b;
    const bool has_offset = axm_option_given(options, AXM_OPTION_OFFSET);
    AXM_TRY(axm_source_open_pair(&a->source, &b->source, options, has_offset, error));
    AXM_TRY(find_layouts(both, options, error));
    AXM_TRY(axm_check_layouts(options->from, options->to, &a->extents, error));
    axm_pair pair;
    AXM_TRY(axm_pair_load(&pair, &a->source, &b->source, &a->layout, &a->extents, options, error));
    const axm_layout_text b_layout = axm_layout_spelling(&b->layout);
    pair.spec.b_layout = has_offset ? b->layout_text : b_layout.text;
    AXM_TRY(axm_diff(&both->found, &pair.spec, error));
    *exit_status = both->found->mismatch_count == 0 ? AXM_EXIT_SUCCESS : AXM_EXIT_MISMATCH;
    const axm_difference_style style = axm_pair_style(&pair, both->has_named_axes);
    if (axm_option_given(options, AXM_OPTION_JSON)) {
        return axm_print_json_value(axm_difference_json(both->found, &style), error);
    }
    axm_print_difference(both->found, &style);
    return AXM_OK;
}

static axm_status run(const axm_options *options, int *exit_status, axm_error *error) {
    bool is_done = false;
    AXM_TRY(axm_diff_whole_files(options, &is_done, exit_status, error));
    if (is_done) {
        return AXM_OK;
    }
    comparison both = {
        .a = {.option = "--from", .layout_text = options->from},
        .b = {.option = "--to", .layout_text = options->to},
    };
    const axm_status status = compare(&both, options, exit_status, error);
    axm_difference_destroy(both.found);
    axm_source_close(&both.a.source);
    axm_source_close(&both.b.source);
    return status;
}

const axm_command axm_diff_command = {
    .name = "diff",
    .usage = "A B [--from L] [--to L]",
    .summary = "Compare two tensors that are held in different layouts",
    .details = "--from is the layout of A, and --to that of B, which is the same by default.\n"
               "Padding is ignored, and the element types may differ. Two values match when\n"
               "|a - b| <= atol + rtol * |a|, or both are NaN. --scale and --zero-point describe\n"
               "B, and allow half a step more. --dtype describes each raw file, and --shape the\n"
               "first. A raw file without a shape has the other's extents. --offset counts the\n"
               "bytes before B's elements. A second --tensor names the tensor in B; without any,\n"
               "two safetensors files are compared whole, by their records. The exit status\n"
               "is 1 if any element differs.\n",
    .examples = "  axismap diff golden.npy output.npy --from NCHW --to NHWC --atol 1e-5\n"
                "  axismap diff golden.npy dump.bin --from NCHW --to NCHW16c --dtype f16\n"
                "  axismap diff a.bin b.bin --dtype f32 --shape 1,3,8,8 --from NCHW --to NHWC\n"
                "  axismap diff torch.safetensors ported.safetensors --rounding\n",
    .options = AXM_OPTION_FROM | AXM_OPTION_TO | AXM_OPTION_OFFSET | AXM_OPTIONS_COMPARE,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
