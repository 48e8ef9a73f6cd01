#include "tools/checkpoint/fused.h"

#include <string.h>

#include "tools/formats/dense.h"
#include "tools/formats/packed.h"

/* The plain tensor, or one piece of it. */
typedef struct plain_tensor {
    char letters[AXM_MAX_AXES + 1];
    axm_extents extents;
    axm_shape shape;
    int64_t offset; /* in bytes */
    int64_t size;
} plain_tensor;

static axm_dtype plain_dtype(const axm_move *move) {
    return axm_dtype_widened(axm_step_element_dtype(move->step));
}

/* The other axes keep the source's order, so that reading it mostly moves nothing. */
static axm_status describe(const axm_move *move, const axm_extents *extents,
                           plain_tensor *described, axm_error *error) {
    const char first = move->axis;
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(&move->from, letters);
    *described = (plain_tensor){.extents = *extents};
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
    return axm_dense_size(plain_dtype(move), &described->shape, &described->size, error);
}

/* The whole, or with `is_piece` that piece of it. */
static axm_status find_plain(const axm_move *move, bool is_piece, int piece, plain_tensor *found,
                             axm_error *error) {
    AXM_TRY(describe(move, &move->extents, found, error));
    if (!is_piece) {
        return AXM_OK;
    }
    const int64_t stride = found->size > 0 ? found->size / found->shape.extents[0] : 0;
    const axm_extents extents = axm_move_piece_extents(move, piece);
    AXM_TRY(describe(move, &extents, found, error));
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

static axm_status read_source(axm_fused *fused, const axm_parallel *parallel,
                              const axm_stored *source, const axm_plan *plan,
                              const plain_tensor *place, axm_error *error) {
    const axm_entry *entry = source->entry;
    const size_t size = (size_t)entry->size;
    unsigned char *target = (unsigned char *)fused->plain.bytes + place->offset;
    unsigned char *bytes = target;
    if (!moves_nothing(plan)) {
        AXM_TRY(axm_scratch_reserve(&fused->spare, entry->size, error));
        bytes = fused->spare.bytes;
    }
    AXM_TRY(axm_input_read(&source->shard->reader.input, entry->offset, bytes, size, error));
    axm_swap_if_foreign(false, axm_plan_source(plan)->dtype, bytes, size);
    return bytes == target
               ? AXM_OK
               : axm_plan_run(plan, bytes, size, target, (size_t)place->size, parallel, error);
}

static axm_status load_source(axm_fused *fused, const axm_move *move, int number,
                              axm_error *error) {
    const axm_stored *source = move->step->sources[number];
    const axm_dtype dtype = plain_dtype(move);
    const axm_layout_text from = axm_layout_spelling(&move->from);
    plain_tensor place;
    AXM_TRY(find_plain(move, move->step->rule->joins, number, &place, error));
    axm_entry entry;
    AXM_TRY(axm_step_source(move->step, number, &entry, error));
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = from.text,
                                .to = place.letters,
                                .dtype = entry.dtype,
                                .shape = entry.shape,
                                .extents = &place.extents,
                                .cast = dtype != entry.dtype ? dtype : AXM_NO_DTYPE};
    axm_plan *plan = NULL;
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status = fused != NULL ? read_source(fused, move->step->settings->parallel,
                                                          source, plan, &place, error)
                                            : AXM_OK;
    axm_plan_destroy(plan);
    return status;
}

/* The tensor is a run of slices, each of which has one row for every coordinate of the axis. */
static axm_status reorder(axm_fused *fused, const plain_tensor *whole, const axm_axis_list *order,
                          axm_error *error) {
    int64_t slice_size = whole->size;
    for (int i = 0; whole->letters[i] != order->axis; i++) {
        slice_size /= whole->shape.extents[i];
    }
    const size_t row_size = (size_t)(slice_size / order->count);
    AXM_TRY(axm_scratch_reserve(&fused->spare, slice_size, error));
    const unsigned char *copy = fused->spare.bytes;
    for (int64_t offset = 0; offset < whole->size; offset += slice_size) {
        unsigned char *slice = (unsigned char *)fused->plain.bytes + offset;
        memcpy(fused->spare.bytes, slice, (size_t)slice_size);
        for (size_t i = 0; i < (size_t)order->count; i++) {
            memcpy(slice + i * row_size, copy + (size_t)order->values[i] * row_size, row_size);
        }
    }
    return AXM_OK;
}

axm_status axm_fused_load(axm_fused *fused, const axm_move *move, axm_error *error) {
    const axm_weight_rule *rule = move->step->rule;
    plain_tensor whole;
    AXM_TRY(find_plain(move, false, 0, &whole, error));
    if (fused != NULL) {
        axm_fused_release(fused);
        AXM_TRY(axm_scratch_reserve(&fused->plain, whole.size, error));
    }
    for (int i = 0; i < (rule->joins ? rule->pieces->count : 1); i++) {
        AXM_TRY(axm_entry_add_context(move->step->sources[i]->entry,
                                      load_source(fused, move, i, error), error));
    }
    for (const axm_axis_list *order = rule->orders; fused && order; order = order->next) {
        AXM_TRY(whole.size > 0 ? reorder(fused, &whole, order, error) : AXM_OK);
    }
    return AXM_OK;
}

static axm_status make_target(axm_fused *fused, const axm_parallel *parallel, const axm_plan *plan,
                              const plain_tensor *place, axm_tensor *target, axm_error *error) {
    const axm_plan_side *side = axm_plan_target(plan);
    if (fused == NULL) {
        *target = (axm_tensor){.dtype = side->dtype, .shape = side->shape};
        return AXM_OK;
    }
    unsigned char *bytes = (unsigned char *)fused->plain.bytes + place->offset;
    if (moves_nothing(plan)) {
        return axm_tensor_init(target, side->dtype, &side->shape, NULL, bytes, (size_t)place->size,
                               error);
    }
    AXM_TRY(axm_scratch_tensor(&fused->spare, side->dtype, &side->shape, target, error));
    return axm_plan_run(plan, bytes, (size_t)place->size, target->buffer, target->buffer_size,
                        parallel, error);
}

axm_status axm_fused_take(axm_fused *fused, const axm_move *move, int piece, axm_tensor *target,
                          axm_error *error) {
    const axm_dtype dtype = axm_step_element_dtype(move->step);
    const axm_layout_text to = axm_layout_spelling(&move->to);
    unsigned char pad[AXM_MAX_ELEMENT_SIZE] = {0};
    plain_tensor place;
    AXM_TRY(find_plain(move, axm_rule_splits(move->step->rule), piece, &place, error));
    const axm_transfer_settings *settings = move->step->settings;
    if (settings->make_pad != NULL) {
        AXM_TRY(settings->make_pad(settings->pad_context, dtype, pad, error));
    }
    const axm_plan_spec spec = {.size = sizeof spec,
                                .from = place.letters,
                                .to = to.text,
                                .dtype = plain_dtype(move),
                                .cast = axm_dtype_is_packed(dtype) ? dtype : AXM_NO_DTYPE,
                                .shape = place.shape,
                                .pad = pad};
    axm_plan *plan = NULL;
    AXM_TRY(axm_plan_create(&plan, &spec, error));
    const axm_status status =
        make_target(fused, move->step->settings->parallel, plan, &place, target, error);
    axm_plan_destroy(plan);
    return status == AXM_OK && fused != NULL ? axm_view_as_carrier(target, move->step->dtype, error)
                                             : status;
}

void axm_fused_release(axm_fused *fused) {
    axm_scratch_release(&fused->plain);
    axm_scratch_release(&fused->spare);
}
