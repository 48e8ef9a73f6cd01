#include "tools/formats/transfer.h"

#include <string.h>

#include "layout/extents.h"
#include "move/problem.h"
#include "support/arithmetic.h"
#include "tools/formats/dense.h"
#include "tools/formats/packed.h"
#include "tools/formats/reader.h"

/* Small enough to stay in a cache between reading, converting and writing. */
enum { SLAB_SIZE = 2 << 20, LEAST_RUN_SIZE = 512 };

/* A slice of the tensor: these coordinates of the first axis, and the whole of the others. */
typedef struct axis_slice {
    int64_t first;
    int64_t count;
} axis_slice;

void axm_transfer_open(axm_transfer *transfer, axm_reader *reader, const axm_format *format,
                       const axm_transfer_settings *settings) {
    *transfer = (axm_transfer){.reader = reader,
                               .settings = *settings,
                               .is_dense = reader->format->is_dense && format->is_dense,
                               .format = format,
                               .carrier = AXM_U8};
}

static void drop_plan(axm_transfer *transfer) {
    axm_plan_destroy(transfer->whole);
    transfer->whole = NULL;
}

void axm_transfer_close(axm_transfer *transfer) {
    drop_plan(transfer);
    axm_scratch_release(&transfer->converted);
    axm_scratch_release(&transfer->lent);
    axm_scratch_release(&transfer->lists);
}

static char first_axis(const axm_transfer *transfer) {
    return transfer->from.factors[0].axis;
}

static axm_dtype target_dtype(const axm_transfer *transfer) {
    return axm_spec_target_dtype(&transfer->spec);
}

static bool has_packed_side(const axm_transfer *transfer) {
    return axm_dtype_is_packed(transfer->spec.dtype) || axm_dtype_is_packed(target_dtype(transfer));
}

/* Whether the layout can be cut along `axis`, which a pitch there or a swizzle would prevent. */
static bool starts_with(const axm_layout *layout, char axis) {
    return layout->rank > 0 && axis != AXM_UNIT_AXIS && layout->factors[0].axis == axis &&
           layout->factors[0].block == 0 && layout->pitches[0] == 0 && layout->swizzle.bits == 0;
}

static bool starts_with_rows(const axm_layout *layout, char axis) {
    return starts_with(layout, axis) && !layout->factors[0].reversed &&
           axm_layout_block_product(layout, axis) == 1 &&
           (layout->factor_count == 1 || layout->factors[1].dimension == 1);
}

static bool has_rows_of_whole_bytes(const axm_transfer *transfer) {
    return (!axm_dtype_is_packed(transfer->spec.dtype) ||
            axm_rows_are_whole_bytes(&transfer->source->shape)) &&
           (!axm_dtype_is_packed(target_dtype(transfer)) ||
            axm_rows_are_whole_bytes(&transfer->shape));
}

bool axm_transfer_keeps_rows(const axm_transfer *transfer) {
    return has_rows_of_whole_bytes(transfer) &&
           starts_with_rows(&transfer->from, first_axis(transfer)) &&
           starts_with_rows(&transfer->to, first_axis(transfer));
}

static bool turns_around(const axm_transfer *transfer) {
    return transfer->from.factors[0].reversed != transfer->to.factors[0].reversed;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* A slab must start where blocks start on both sides. `size` is the larger side's, in bytes. */
static int64_t choose_step(const axm_transfer *transfer, int64_t size) {
    const char axis = first_axis(transfer);
    if (!starts_with(&transfer->from, axis) || !starts_with(&transfer->to, axis) ||
        !has_rows_of_whole_bytes(transfer)) {
        return 0;
    }
    const int64_t extent = axm_extents_get(&transfer->extents, axis);
    const int64_t source_block = axm_layout_block_product(&transfer->from, axis);
    const int64_t target_block = axm_layout_block_product(&transfer->to, axis);
    int64_t unit = source_block / greatest_common_divisor(source_block, target_block);
    if (!axm_checked_multiply(unit, target_block, &unit) || unit >= extent) {
        return 0;
    }
    const axm_parallel *parallel = transfer->settings.parallel;
    const int64_t wanted = SLAB_SIZE * (parallel != NULL ? axm_min(parallel->threads, 32) : 1);
    /* A column-major source has its first axis innermost, and a thin slab would waste its lines. */
    const int64_t least =
        transfer->entry->order == AXM_COLUMN_MAJOR
            ? axm_divide_up(LEAST_RUN_SIZE /
                                axm_max((int64_t)axm_dtype_size(transfer->entry->dtype), 1),
                            unit)
            : 1;
    return unit * axm_max(wanted / (axm_max(size / extent, 1) * unit), least);
}

static void drop_unknown_axes(axm_layout *layout, const axm_extents *extents) {
    const axm_layout whole = *layout;
    layout->rank = layout->factor_count = 0;
    for (int i = 0, last_dimension = -1; i < whole.factor_count; i++) {
        axm_factor factor = whole.factors[i];
        const int64_t pitch = whole.pitches[factor.dimension];
        const bool is_known = axm_extents_get(extents, factor.axis) != AXM_UNKNOWN;
        if (is_known || pitch != 0) {
            layout->rank += factor.dimension != last_dimension ? 1 : 0;
            last_dimension = factor.dimension;
            factor = is_known ? factor : (axm_factor){.axis = AXM_UNIT_AXIS};
            factor.dimension = layout->rank - 1;
            layout->pitches[factor.dimension] = pitch;
            layout->factors[layout->factor_count++] = factor;
        }
    }
}

/* Drops dimensions of size one, so that "1NHW" to "NWH" can still go in slabs along N. */
static axm_status drop_ones(axm_transfer *transfer, axm_error *error) {
    char axes[AXM_MAX_AXES + 1];
    axm_layout_axes(&transfer->from, axes);
    for (const char *axis = axes; *axis != '\0'; axis++) {
        if (axm_extents_get(&transfer->extents, *axis) == 1 &&
            axm_layout_block_product(&transfer->from, *axis) == 1 &&
            axm_layout_block_product(&transfer->to, *axis) == 1) {
            AXM_TRY(axm_extents_set(&transfer->extents, *axis, AXM_UNKNOWN, error));
        }
    }
    char *kept = transfer->along;
    for (const char *axis = transfer->along; *axis != '\0'; axis++) {
        if (axm_extents_get(&transfer->extents, *axis) != AXM_UNKNOWN) {
            *kept++ = *axis;
        }
    }
    *kept = '\0';
    transfer->spec.along_axes = kept > transfer->along ? transfer->along : NULL;
    drop_unknown_axes(&transfer->from, &transfer->extents);
    drop_unknown_axes(&transfer->to, &transfer->extents);
    transfer->reshaped = *transfer->entry;
    transfer->source = &transfer->reshaped;
    AXM_TRY(
        axm_layout_shape(&transfer->from, &transfer->extents, &transfer->reshaped.shape, error));
    return axm_layout_shape(&transfer->to, &transfer->extents, &transfer->shape, error);
}

/* A list of numbers, seen as [outer, extent, inner] around the first axis. */
typedef struct list_cut {
    size_t outer;
    size_t extent;
    size_t inner;
    axis_slice part;
    char *room;
} list_cut;

static const void *cut_list(list_cut *cut, const void *values, size_t *count, size_t size) {
    if (*count <= 1) {
        return values;
    }
    const size_t run = (size_t)cut->part.count * cut->inner;
    const char *start = cut->room;
    for (size_t i = 0; i < cut->outer; i++, cut->room += run * size) {
        const size_t first = (i * cut->extent + (size_t)cut->part.first) * cut->inner;
        memcpy(cut->room, (const char *)values + first * size, run * size);
    }
    *count = cut->outer * run;
    return start;
}

/* Lists that follow the first axis are cut with it. */
static axm_status cut_lists(axm_transfer *transfer, axm_plan_spec *spec, axis_slice part,
                            axm_error *error) {
    const char *found = strchr(transfer->along, first_axis(transfer));
    if (found == NULL || (spec->mean_f64.count | spec->std_f64.count | spec->scale.count |
                          spec->zero_point.count) <= 1) {
        return AXM_OK;
    }
    list_cut cut = {1, (size_t)axm_extents_get(&transfer->extents, *found), 1, part, NULL};
    for (const char *axis = transfer->along; *axis != '\0'; axis++) {
        const size_t extent = (size_t)axm_extents_get(&transfer->extents, *axis);
        cut.outer *= axis < found ? extent : 1;
        cut.inner *= axis > found ? extent : 1;
    }
    const int64_t size = (int64_t)(cut.outer * cut.inner * sizeof(double)) * part.count;
    AXM_TRY(axm_scratch_reserve(&transfer->lists, 4 * size, error));
    cut.room = transfer->lists.bytes;
    spec->mean_f64.values =
        cut_list(&cut, spec->mean_f64.values, &spec->mean_f64.count, sizeof(double));
    spec->std_f64.values =
        cut_list(&cut, spec->std_f64.values, &spec->std_f64.count, sizeof(double));
    spec->scale.values = cut_list(&cut, spec->scale.values, &spec->scale.count, sizeof(float));
    spec->zero_point.values =
        cut_list(&cut, spec->zero_point.values, &spec->zero_point.count, sizeof(int32_t));
    return AXM_OK;
}

/* `part` is NULL for the whole tensor, and a view is NULL where it is row-major. */
static axm_status make_plan(axm_transfer *transfer, const axis_slice *part,
                            const axm_tensor *source, const axm_tensor *target, axm_plan **plan,
                            axm_error *error) {
    const axm_layout_text from = axm_layout_spelling(&transfer->from);
    const axm_layout_text to = axm_layout_spelling(&transfer->to);
    axm_extents extents = transfer->extents;
    axm_plan_spec spec = transfer->spec;
    spec.from = from.text;
    spec.to = to.text;
    spec.extents = &extents;
    spec.shape = source != NULL ? source->shape : transfer->entry->shape;
    if (source != NULL && !axm_dtype_is_packed(source->dtype)) {
        spec.source_strides = source->strides;
        spec.source_offset = source->offset;
    }
    if (target != NULL) {
        spec.target_strides = target->strides;
        spec.target_offset = target->offset;
    }
    if (part != NULL) {
        AXM_TRY(axm_extents_set(&extents, first_axis(transfer), part->count, error));
        AXM_TRY(cut_lists(transfer, &spec, *part, error));
    }
    return axm_plan_create(plan, &spec, error);
}

static axm_status start_spec(axm_transfer *transfer, axm_error *error) {
    const axm_transfer_settings *settings = &transfer->settings;
    axm_plan_spec *spec = &transfer->spec;
    *spec = settings->arithmetic;
    spec->size = sizeof *spec;
    spec->dtype = transfer->entry->dtype;
    AXM_TRY(axm_axes_parse(transfer->along, "along",
                           spec->along_axes != NULL ? spec->along_axes : "C", error));
    memset(transfer->pad, 0, sizeof transfer->pad);
    if (settings->make_pad == NULL) {
        return AXM_OK;
    }
    spec->pad = transfer->pad;
    return settings->make_pad(settings->pad_context, target_dtype(transfer), transfer->pad, error);
}

axm_status axm_transfer_start(axm_transfer *transfer, const axm_entry *entry,
                              const axm_layout *from, const axm_layout *to,
                              const axm_extents *extents, axm_target *target, axm_error *error) {
    transfer->entry = transfer->source = entry;
    transfer->from = *from;
    transfer->to = *to;
    transfer->extents = *extents;
    AXM_TRY(start_spec(transfer, error));

    drop_plan(transfer);
    AXM_TRY(make_plan(transfer, NULL, NULL, NULL, &transfer->whole, error));
    const axm_plan *plan = transfer->whole;
    /* A slab that cuts a list of zero points short must still pad as the whole does. */
    transfer->spec.pad = memcpy(transfer->pad, plan->problem.pad, sizeof transfer->pad);
    const axm_plan_side *side = axm_plan_target(plan);
    const int64_t size =
        axm_max((int64_t)axm_plan_source(plan)->buffer_size, (int64_t)side->buffer_size);
    target->source = entry->carrier != NULL ? entry->carrier : entry;
    target->dtype = side->dtype;
    target->shape = transfer->shape = side->shape;
    AXM_TRY(axm_target_fit(target, transfer->format, transfer->carrier, error));
    transfer->step = 0;
    if (size <= SLAB_SIZE) {
        return AXM_OK;
    }
    drop_plan(transfer);
    if (transfer->is_dense && !has_packed_side(transfer)) {
        AXM_TRY(drop_ones(transfer, error));
    }
    transfer->step = choose_step(transfer, size);
    return AXM_OK;
}

static axm_status run_plan(axm_transfer *transfer, const axm_plan *plan, const axm_tensor *source,
                           const axm_tensor *target, axm_error *error) {
    const axm_parallel *parallel = transfer->settings.parallel;
    const size_t size = axm_plan_scratch_size(plan, parallel != NULL ? parallel->threads : 1);
    if (size > 0) {
        AXM_TRY(axm_scratch_reserve(&transfer->lent, (int64_t)size, error));
    }
    return axm_plan_run_with_scratch(plan, source->buffer, source->buffer_size, target->buffer,
                                     target->buffer_size, parallel, transfer->lent.bytes, size,
                                     error);
}

static bool has_arithmetic(const axm_plan_spec *spec) {
    return spec->cast != AXM_NO_DTYPE ||
           spec->mean_f64.count + spec->std_f64.count + spec->scale.count + spec->zero_point.count >
               0;
}

/* Bytes that are right as they lie are handed on without a copy. */
static axm_status make_slab(axm_transfer *transfer, const axm_plan *plan, const axm_tensor *source,
                            axm_tensor *slab, axm_error *error) {
    const axm_plan_side *side = axm_plan_target(plan);
    const axm_plan_kind kind = axm_plan_get_kind(plan);
    if ((kind == AXM_PLAN_IDENTITY || kind == AXM_PLAN_RESHAPE) &&
        !has_arithmetic(&transfer->spec) && !has_packed_side(transfer) &&
        axm_tensor_has_order(source, AXM_ROW_MAJOR)) {
        return axm_tensor_init(slab, side->dtype, &side->shape, NULL,
                               (char *)source->buffer + source->offset, side->buffer_size, error);
    }
    AXM_TRY(axm_scratch_tensor(&transfer->converted, side->dtype, &side->shape, slab, error));
    return run_plan(transfer, plan, source, slab, error);
}

/* How many rows a side has for each value of the first axis's letter. */
static int64_t rows_per_digit(const axm_transfer *transfer, const axm_layout *layout,
                              const axm_shape *shape) {
    return shape->extents[0] / axm_factor_extent(layout, layout->factors, &transfer->extents);
}

/* What it takes to make one slab of the target. */
typedef struct slab_place {
    axis_slice part;
    axis_slice source_rows;
    int64_t target_rows;
} slab_place;

/*
 * A position is a place along the stored axis, which may run against the coordinates. Then a slab
 * may start inside one of the source's blocks, whose spare positions come out last and are cut off.
 */
static slab_place locate(const axm_transfer *transfer, int64_t first_row) {
    const char axis = first_axis(transfer);
    const int64_t extent = axm_extents_get(&transfer->extents, axis);
    const int64_t source_block = axm_layout_block_product(&transfer->from, axis);
    const int64_t target_block = axm_layout_block_product(&transfer->to, axis);
    const int64_t source_rows = rows_per_digit(transfer, &transfer->from, &transfer->source->shape);
    const int64_t target_rows = rows_per_digit(transfer, &transfer->to, &transfer->shape);

    const int64_t position = first_row / target_rows * target_block;
    const int64_t wanted = axm_min(transfer->step, extent - position);
    const int64_t start = turns_around(transfer) ? extent - position - wanted : position;
    const int64_t count = wanted + start % source_block;
    return (slab_place){
        {transfer->to.factors[0].reversed ? extent - position - count : position, count},
        {start / source_block * source_rows, axm_divide_up(count, source_block) * source_rows},
        axm_divide_up(wanted, target_block) * target_rows};
}

axm_status axm_transfer_read(void *context, const axm_target *target, int64_t first_row,
                             axm_tensor *slab, axm_error *error) {
    axm_transfer *transfer = context;
    slab_place place = {.source_rows = {0, axm_row_count(&transfer->source->shape)},
                        .target_rows = axm_row_count(&transfer->shape)};
    if (transfer->step != 0) {
        place = locate(transfer, first_row);
    }
    axm_tensor source;
    axm_plan *plan = NULL;
    const bool reads_packed = axm_dtype_is_packed(transfer->source->dtype);
    AXM_TRY((reads_packed ? axm_read_packed : axm_reader_read)(
        transfer->reader, transfer->source, place.source_rows.first, place.source_rows.count,
        &source, error));
    if (transfer->whole == NULL || source.offset != 0 ||
        !axm_tensor_has_order(&source, AXM_ROW_MAJOR)) {
        const axis_slice *part = transfer->step != 0 ? &place.part : NULL;
        AXM_TRY(make_plan(transfer, part, &source, NULL, &plan, error));
    }
    const axm_status status =
        make_slab(transfer, plan != NULL ? plan : transfer->whole, &source, slab, error);
    axm_plan_destroy(plan);
    slab->shape.extents[0] = place.target_rows;
    return status == AXM_OK ? axm_view_as_carrier(slab, target->dtype, error) : status;
}

axm_status axm_transfer_convert(void *context, int64_t first_row, const axm_tensor *source,
                                const axm_tensor *target, axm_error *error) {
    axm_transfer *transfer = context;
    const axis_slice part = {first_row, axm_row_count(&source->shape)};
    if (part.count == 0) {
        return AXM_OK;
    }
    axm_tensor from = *source;
    if (axm_dtype_is_packed(transfer->spec.dtype)) {
        AXM_TRY(axm_view_carried(source, transfer->spec.dtype, &transfer->reader->packed, &from,
                                 error));
    }
    /* 4-bit elements take no strides, so they reach the target by way of a slab. */
    const bool packs = axm_dtype_is_packed(target_dtype(transfer));
    axm_tensor slab;
    axm_plan *plan = NULL;
    AXM_TRY(make_plan(transfer, &part, &from, packs ? NULL : target, &plan, error));
    const axm_status status = packs ? make_slab(transfer, plan, &from, &slab, error)
                                    : run_plan(transfer, plan, &from, target, error);
    axm_plan_destroy(plan);
    if (status != AXM_OK || !packs) {
        return status;
    }
    AXM_TRY(axm_view_as_carrier(&slab, target->dtype, error));
    return axm_tensor_copy(&slab, target, error);
}
