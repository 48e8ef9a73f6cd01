#include "tools/checkpoint/staging.h"

#include <string.h>

#include "support/arithmetic.h"
#include "tools/formats/flat.h"

/* The plain tensor, or one piece of it. */
typedef struct part {
    char letters[AXM_MAX_AXES + 1];
    axm_extents extents;
    axm_shape shape;
    int64_t offset; /* in bytes */
    int64_t size;
} part;

/* The other axes keep the source's order, so that reading it mostly moves nothing. */
static axm_status describe(const axm_staged_move *work, const axm_extents *extents, part *described,
                           axm_error *error) {
    const char first = work->move->axis;
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(&work->move->from, letters);
    *described = (part){.extents = *extents};
    char *end = described->letters;
    if (axm_extents_get(extents, first) != AXM_UNKNOWN) {
        *end++ = first;
    }
    for (const char *axis = letters; *axis != '\0'; axis++) {
        if (*axis != first) {
            *end++ = *axis;
        }
    }
    if (end - described->letters > AXM_MAX_RANK) {
        return AXM_FAIL(error, AXM_LIMIT,
                        "a split, a join or an order is past the limit of %d axes", AXM_MAX_RANK);
    }
    for (const char *axis = described->letters; axis < end; axis++) {
        described->shape.extents[described->shape.rank++] = axm_extents_get(extents, *axis);
    }
    return axm_flat_size(work->operands->dtype, &described->shape, &described->size, error);
}

/* The whole, or with `is_piece` that piece of it. */
static axm_status find_part(const axm_staged_move *work, bool is_piece, int piece, part *found,
                            axm_error *error) {
    const axm_move *move = work->move;
    AXM_TRY(describe(work, &move->extents, found, error));
    if (!is_piece) {
        return AXM_OK;
    }
    const int64_t stride = found->size > 0 ? found->size / found->shape.extents[0] : 0;
    const axm_extents extents = axm_move_piece_extents(move, piece);
    AXM_TRY(describe(work, &extents, found, error));
    for (int i = 0; i < piece; i++) {
        found->offset += move->sizes[i] * stride;
    }
    return AXM_OK;
}

static bool moves_nothing(const axm_plan *plan) {
    const axm_plan_kind kind = axm_plan_get_kind(plan);
    return (kind == AXM_PLAN_IDENTITY || kind == AXM_PLAN_RESHAPE) &&
           axm_plan_source(plan)->dtype == axm_plan_target(plan)->dtype;
}

static axm_status read_source(axm_staging *staging, const axm_staged_move *work,
                              const axm_stored *source, const axm_plan *plan, const part *place,
                              axm_error *error) {
    const axm_entry *entry = source->entry;
    const size_t size = (size_t)entry->size;
    unsigned char *target = (unsigned char *)staging->plain.bytes + place->offset;
    unsigned char *bytes = target;
    if (!moves_nothing(plan)) {
        AXM_TRY(axm_scratch_reserve(&staging->spare, entry->size, error));
        bytes = staging->spare.bytes;
    }
    AXM_TRY(axm_input_read(&source->shard->reader.input, entry->offset, bytes, size, error));
    axm_swap_if_foreign(entry->big_endian, entry->dtype, bytes, size);
    return bytes == target ? AXM_OK
                           : axm_plan_run(plan, bytes, size, target, (size_t)place->size,
                                          work->settings->parallel, error);
}

static axm_status load_source(axm_staging *staging, const axm_staged_move *work, int number,
                              axm_error *error) {
    const axm_stored *source = work->operands->sources[number];
    const axm_dtype dtype = work->operands->dtype;
    const axm_layout_text from = axm_layout_spelling(&work->move->from);
    part place;
    AXM_TRY(find_part(work, work->operands->rule->joins, number, &place, error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = from.text,
                                .to = place.letters,
                                .dtype = source->entry->dtype,
                                .shape = source->entry->shape,
                                .extents = &place.extents,
                                .cast = dtype != source->entry->dtype ? dtype : AXM_NO_DTYPE};
    axm_plan *plan = NULL;
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status =
        staging != NULL ? read_source(staging, work, source, plan, &place, error) : AXM_OK;
    axm_plan_destroy(plan);
    return status;
}

/* The tensor is a run of slices, each of which has one row for every coordinate of the axis. */
static axm_status reorder(axm_staging *staging, const part *whole, const axm_axis_list *order,
                          axm_error *error) {
    int64_t slice_size = whole->size;
    for (int i = 0; whole->letters[i] != order->axis; i++) {
        slice_size /= whole->shape.extents[i];
    }
    const size_t row_size = (size_t)(slice_size / order->count);
    AXM_TRY(axm_scratch_reserve(&staging->spare, slice_size, error));
    const unsigned char *copy = staging->spare.bytes;
    for (int64_t offset = 0; offset < whole->size; offset += slice_size) {
        unsigned char *slice = (unsigned char *)staging->plain.bytes + offset;
        memcpy(staging->spare.bytes, slice, (size_t)slice_size);
        for (size_t i = 0; i < (size_t)order->count; i++) {
            memcpy(slice + i * row_size, copy + (size_t)order->values[i] * row_size, row_size);
        }
    }
    return AXM_OK;
}

axm_status axm_staging_load(axm_staging *staging, const axm_staged_move *work, axm_error *error) {
    const axm_rule *rule = work->operands->rule;
    part whole;
    AXM_TRY(find_part(work, false, 0, &whole, error));
    if (staging != NULL) {
        axm_staging_release(staging);
        AXM_TRY(axm_scratch_reserve(&staging->plain, whole.size, error));
    }
    for (int i = 0; i < (rule->joins ? rule->pieces->count : 1); i++) {
        AXM_TRY(axm_entry_add_context(work->operands->sources[i]->entry,
                                      load_source(staging, work, i, error), error));
    }
    for (const axm_axis_list *order = rule->orders; staging && order; order = order->next) {
        AXM_TRY(whole.size > 0 ? reorder(staging, &whole, order, error) : AXM_OK);
    }
    return AXM_OK;
}

static axm_status make_target(axm_staging *staging, const axm_staged_move *work,
                              const axm_plan *plan, const part *place, axm_tensor *target,
                              axm_error *error) {
    const axm_plan_side *side = axm_plan_target(plan);
    if (staging == NULL) {
        *target = (axm_tensor){.dtype = side->dtype, .shape = side->shape};
        return AXM_OK;
    }
    unsigned char *bytes = (unsigned char *)staging->plain.bytes + place->offset;
    if (moves_nothing(plan)) {
        return axm_tensor_init(target, side->dtype, &side->shape, NULL, bytes, (size_t)place->size,
                               error);
    }
    AXM_TRY(axm_scratch_tensor(&staging->spare, side->dtype, &side->shape, target, error));
    return axm_plan_run(plan, bytes, (size_t)place->size, target->buffer, target->buffer_size,
                        work->settings->parallel, error);
}

axm_status axm_staging_take(axm_staging *staging, const axm_staged_move *work, int piece,
                            axm_tensor *target, axm_error *error) {
    const axm_transfer_settings *settings = work->settings;
    const axm_dtype dtype = work->operands->dtype;
    const axm_layout_text to = axm_layout_spelling(&work->move->to);
    unsigned char pad[AXM_MAX_ELEMENT_SIZE] = {0};
    part place;
    AXM_TRY(find_part(work, axm_rule_splits(work->operands->rule), piece, &place, error));
    if (settings->make_pad != NULL) {
        AXM_TRY(settings->make_pad(settings->pad_context, dtype, pad, error));
    }
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = place.letters,
                                .to = to.text,
                                .dtype = dtype,
                                .shape = place.shape,
                                .pad = pad};
    axm_plan *plan = NULL;
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status = make_target(staging, work, plan, &place, target, error);
    axm_plan_destroy(plan);
    return status;
}

void axm_staging_release(axm_staging *staging) {
    axm_scratch_release(&staging->plain);
    axm_scratch_release(&staging->spare);
}
