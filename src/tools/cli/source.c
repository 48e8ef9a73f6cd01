#include "tools/cli/source.h"

#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "support/text.h"
#include "tools/checkpoint/record.h"
#include "tools/cli/printing/print.h"
#include "tools/formats/packed.h"
#include "tools/formats/registry.h"

/* Counts the entries in a range that have this name, or all for NULL. `*entry` is the last. */
static size_t match_entries(const axm_reader *reader, size_t first, size_t count, const char *name,
                            const axm_entry **entry) {
    size_t found = 0;
    for (size_t i = first; i < first + count; i++) {
        if (name == NULL || strcmp(reader->entries[i].name, name) == 0) {
            *entry = &reader->entries[i];
            found++;
        }
    }
    return found;
}

axm_status axm_source_find(const axm_reader *reader, const char *name, const axm_entry **entry,
                           axm_error *error) {
    const bool takes_any = name == NULL || reader->format->is_nameless;
    const char *wanted = takes_any ? NULL : name;
    size_t found = match_entries(reader, 0, reader->entry_count, wanted, entry);
    if (found == 0) {
        found = match_entries(reader, reader->entry_count, reader->list_count, wanted, entry);
    }
    if (found == 1) {
        return AXM_OK;
    }
    const char *kind = reader->is_table ? "tensor column" : "tensor";
    const char *remedy = "choose one with --tensor";
    if (reader->entry_count + reader->list_count == 0) {
        axm_error_set(error, "there is no %s", kind);
        remedy = reader->is_table ? "store tensors, or lists of integers or floats"
                                  : "name another file";
    } else if (takes_any) {
        axm_error_set(error, "there are %zu %ss", found, kind);
    } else {
        axm_error_set(error, "%s %s is named \"%.80s\"", found ? "more than one" : "no", kind,
                      name);
        remedy = found > 0 ? "rename one" : remedy;
    }
    if (reader->entry_count + reader->column_count > 0) {
        const axm_error cause = *error;
        axm_error_set(error, "%s (the %s: %s)", cause.message,
                      reader->is_table ? "columns" : "names", axm_reader_names(reader, NULL).text);
    }
    return axm_add_remedy(AXM_INVALID, remedy, error);
}

axm_status axm_source_unpack(axm_source *source, axm_dtype packed, axm_error *error) {
    const axm_entry *stored =
        source->entry->carrier != NULL ? source->entry->carrier : source->entry;
    if (!axm_dtype_is_packed(packed) || packed == stored->dtype) {
        return AXM_OK;
    }
    AXM_TRY(axm_entry_carried(&source->carried, stored, packed, error));
    source->entry = &source->carried;
    /* A record that names no such type counts the integers. An Arrow column's names still hold. */
    axm_record record;
    if (source->reader.format->has_records &&
        (axm_record_read(&record, stored, NULL) != AXM_OK || record.packed == AXM_NO_DTYPE)) {
        source->carried.layout = NULL;
    }
    return AXM_OK;
}

axm_status axm_source_select(axm_source *source, const axm_entry *entry, const char *layout,
                             axm_error *error) {
    source->entry = entry;
    AXM_TRY(axm_entry_check(entry, error));
    axm_record record;
    const axm_dtype packed =
        axm_dtype_is_packed(entry->dtype) ? entry->dtype : axm_preset_dtype(layout);
    if (!source->reader.format->has_records || (source->is_afresh && layout != NULL) ||
        axm_record_read(&record, entry, NULL) != AXM_OK) {
        return axm_source_unpack(source, packed, error);
    }
    if (record.packed == AXM_NO_DTYPE && packed != AXM_NO_DTYPE && packed != entry->dtype) {
        return axm_fail_mispacked(entry, "--afresh", error);
    }
    return axm_source_unpack(source, record.packed, error);
}

/* A 4-bit type tells what a file's integers carry. Otherwise the description must be the file's. */
static axm_status apply_description(axm_source *source, axm_description described,
                                    axm_error *error) {
    AXM_TRY(axm_source_unpack(source, described.dtype, error));
    const axm_entry *carrier = source->entry->carrier;
    if (carrier != NULL && described.dtype == carrier->dtype) {
        described.dtype = AXM_NO_DTYPE;
    }
    if (carrier != NULL && described.shape != NULL &&
        axm_shape_equal(described.shape, &carrier->shape)) {
        described.shape = NULL;
    }
    const axm_entry *entry = source->entry;
    if (described.dtype != AXM_NO_DTYPE && described.dtype != entry->dtype) {
        return AXM_FAIL(error, AXM_INVALID,
                        "it holds %s, not %s; leave out --dtype, which describes a raw file "
                        "(convert has --cast to change a type)",
                        axm_dtype_name(entry->dtype), axm_dtype_name(described.dtype));
    }
    if (described.shape != NULL && !axm_shape_equal(described.shape, &entry->shape)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "its shape is %s, not %s; leave out --shape, which describes a raw file",
                        axm_shape_print(&entry->shape).text, axm_shape_print(described.shape).text);
    }
    return AXM_OK;
}

axm_description axm_description_of(const axm_options *options) {
    const bool has_shape = axm_option_given(options, AXM_OPTION_SHAPE);
    return (axm_description){options->dtype, has_shape ? &options->shape : NULL};
}

bool axm_source_is_raw(const axm_source *source) {
    return source->reader.format == &axm_raw_format;
}

axm_status axm_source_open_file(axm_source *source, const char *path, const axm_options *options,
                                axm_description described, axm_error *error) {
    *source = (axm_source){.path = path, .is_afresh = axm_option_given(options, AXM_OPTION_AFRESH)};
    const axm_status status = axm_reader_open(&source->reader, path, described.dtype,
                                              described.shape, options->max_batch, error);
    return axm_add_context(path, status, error);
}

axm_status axm_source_add_context(const axm_source *source, axm_status status, axm_error *error) {
    if (source->entry != NULL) {
        axm_entry_add_context(source->entry, status, error);
    }
    return axm_add_context(source->path, status, error);
}

static axm_status open_tensor(axm_source *source, const char *path, const axm_options *options,
                              axm_description described, axm_error *error) {
    AXM_TRY(axm_source_open_file(source, path, options, described, error));
    const axm_entry *entry = source->reader.entries;
    AXM_TRY(axm_add_context(path, axm_source_find(&source->reader, options->tensor, &entry, error),
                            error));
    AXM_TRY(axm_add_context(path, axm_reader_measure(&source->reader, entry, error), error));
    return axm_source_add_context(source, axm_source_select(source, entry, options->from, error),
                                  error);
}

axm_status axm_source_open(axm_source *source, const char *path, const axm_options *options,
                           axm_description described, axm_error *error) {
    AXM_TRY(open_tensor(source, path, options, described, error));
    return axm_source_add_context(source, apply_description(source, described, error), error);
}

/* A dump may have bytes around its elements, so its size need not be a multiple of theirs. */
static axm_status open_second(axm_source *source, const axm_options *options,
                              axm_description described, bool may_have_more, axm_error *error) {
    const char *path = options->operands[1];
    axm_options own = *options;
    own.from = options->to;
    own.tensor = options->second_tensor != NULL ? options->second_tensor : options->tensor;
    const axm_status status = open_tensor(source, path, &own, described, error);
    if (status != AXM_INVALID || !may_have_more || !axm_source_is_raw(source) ||
        described.dtype == AXM_NO_DTYPE || described.shape != NULL) {
        return status;
    }
    axm_source_close(source);
    AXM_TRY(open_tensor(source, path, &own, (axm_description){AXM_U8, NULL}, error));
    source->dtype_of_bytes = described.dtype;
    return AXM_OK;
}

axm_status axm_source_open_pair(axm_source *first, axm_source *second, const axm_options *options,
                                bool may_have_more, axm_error *error) {
    axm_description described = axm_description_of(options);
    AXM_TRY(open_tensor(first, options->operands[0], options, described, error));
    described.shape = axm_source_is_raw(first) ? NULL : described.shape;
    AXM_TRY(open_second(second, options, described, may_have_more, error));
    if (axm_source_is_raw(first) || first->entry->is_untyped || axm_source_is_raw(second)) {
        described.dtype = AXM_NO_DTYPE;
    }
    return axm_source_add_context(second, apply_description(second, described, error), error);
}

void axm_source_close(axm_source *source) {
    axm_reader_close(&source->reader);
}

axm_status axm_source_load(axm_source *source, axm_tensor *tensor, axm_error *error) {
    const axm_status status = axm_reader_load_rows(
        &source->reader, source->entry, 0, axm_row_count(&source->entry->shape), tensor, error);
    return axm_source_add_context(source, status, error);
}

/* Drops the reversals, and turns the axes that `other` lacks into 1s. */
static axm_layout shared_part(axm_layout layout, const axm_layout *other) {
    const uint32_t other_bits = axm_layout_axis_bits(other);
    for (axm_factor *f = layout.factors; f < layout.factors + layout.factor_count; f++) {
        f->reversed = false;
        if (f->axis != AXM_UNIT_AXIS && (other_bits >> (f->axis - 'A') & 1) == 0) {
            f->axis = AXM_UNIT_AXIS;
        }
    }
    return layout;
}

/*
 * Whether the two differ only in reversals, as for BGR, and in letters that just one of them has,
 * as "1CHW" and "NCHW" do.
 */
static bool places_axes_alike(const axm_layout *a, const axm_layout *b) {
    const axm_layout of_a = shared_part(*a, b);
    const axm_layout of_b = shared_part(*b, a);
    return axm_layout_equal(&of_a, &of_b);
}

/* With other letters, two shared ones must keep their places and blocks. One may be chance. */
static bool contradicts(const axm_layout *given, const axm_layout *recorded) {
    if (axm_layout_axis_bits(given) == axm_layout_axis_bits(recorded)) {
        return !places_axes_alike(given, recorded);
    }
    int shared = 0;
    int previous = 0;
    bool has_moved = false;
    for (const axm_factor *a = given->factors; a < given->factors + given->factor_count; a++) {
        for (int i = 0; a->axis != AXM_UNIT_AXIS && i < recorded->factor_count; i++) {
            const axm_factor *b = &recorded->factors[i];
            if (a->axis == b->axis && a->block == 0 && b->block == 0) {
                shared++;
                has_moved |= a->dimension != b->dimension || i < previous ||
                             axm_layout_block_product(given, a->axis) !=
                                 axm_layout_block_product(recorded, a->axis);
                previous = i;
            }
        }
    }
    return shared >= 2 && has_moved;
}

axm_extents axm_source_recorded_extents(const axm_source *source, const axm_layout *layout) {
    axm_extents extents = {0};
    axm_record record;
    if (axm_record_read(&record, source->entry, NULL) != AXM_OK ||
        !places_axes_alike(layout, &record.layout)) {
        return extents;
    }
    /* Blocks are padded under any name, but other letters may split a dimension otherwise. */
    for (int i = 0; i < layout->factor_count; i++) {
        const char given = layout->factors[i].axis;
        const char axis = record.layout.factors[i].axis;
        const int64_t block = axm_layout_block_product(layout, given);
        if (layout->factors[i].block == 0 &&
            (given == axis ||
             (block > 1 && block == axm_layout_block_product(&record.layout, axis)))) {
            (void)axm_extents_set(&extents, given, axm_extents_get(&record.extents, axis), NULL);
        }
    }
    return extents;
}

static axm_status find_layout(const axm_source *source, const char *text, const char *option,
                              axm_layout *layout, axm_error *error) {
    const axm_entry *entry = source->entry;
    if (text == NULL && entry->layout == NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the layout of its shape %s is unknown; name its dimensions with %s",
                        axm_shape_print(&entry->shape).text, option);
    }
    axm_record record;
    const axm_status recorded = axm_record_read(&record, entry, error);
    if (text == NULL && recorded != AXM_OK) {
        axm_error_prefix(error, "give %s, as the layout on record is damaged: ", option);
        return recorded;
    }
    if (text == NULL) {
        *layout = record.layout;
        return AXM_OK;
    }
    AXM_TRY(axm_add_context(option, axm_layout_resolve(layout, text, entry->dtype, error), error));
    if (recorded == AXM_OK && !source->is_afresh && contradicts(layout, &record.layout)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%s says %s, but the file says %s; leave out %s, or add --afresh if the "
                        "file is wrong",
                        option, axm_layout_quote(layout).text,
                        axm_layout_quote(&record.layout).text, option);
    }
    return AXM_OK;
}

axm_status axm_source_layout(const axm_source *source, const char *text, const char *option,
                             const axm_extents *given, axm_layout *layout, axm_extents *extents,
                             axm_error *error) {
    const axm_shape *shape = &source->entry->shape;
    axm_extents known = {0};
    axm_status status = find_layout(source, text, option, layout, error);
    if (status == AXM_OK && !(source->is_afresh && text != NULL)) {
        known = axm_source_recorded_extents(source, layout);
    }
    if (status == AXM_OK && given != NULL) {
        status = axm_add_remedy(axm_extents_merge(&known, given, error),
                                "leave out --axis, as the file has that extent on record, or give "
                                "the layout and --afresh",
                                error);
    }
    if (status == AXM_OK) {
        status = axm_layout_extents(layout, shape, &known, extents, error);
        if (layout->rank != shape->rank && axm_source_is_raw(source)) {
            axm_add_remedy(status, "give the stored shape with --shape", error);
        }
    }
    if (status == AXM_OK) {
        status = axm_check_preset(text, extents, error);
    }
    return axm_source_add_context(source, status, error);
}
