#include "tools/checkpoint/move.h"

#include <inttypes.h>
#include <string.h>

#include "layout/ambiguity.h"
#include "support/arithmetic.h"
#include "support/context.h"
#include "tools/formats/packed.h"

static void set_extent(axm_extents *extents, char axis, int64_t extent) {
    (void)axm_extents_set(extents, axis, extent, NULL);
}

/* The axis shares its dimension, and has no blocks. */
static void remove_axis(axm_layout *layout, char axis) {
    int kept = 0;
    for (int i = 0; i < layout->factor_count; i++) {
        if (layout->factors[i].axis != axis) {
            layout->factors[kept++] = layout->factors[i];
        }
    }
    layout->factor_count = kept;
}

/* A default serves every rule that has the axis, and gives no extent for it. */
static axm_status expand(axm_move *move, const axm_rule_step *step, axm_error *error) {
    const axm_weight_rule *rule = step->rule;
    axm_record from;
    axm_record to;
    AXM_TRY(axm_rule_expand(rule, step->sources[0]->entry->dtype, step->dtype, &from, &to, error));
    char letters[AXM_MAX_AXES + 1];
    axm_layout_axes(&from.layout, letters);
    for (const char *axis = letters; *axis != '\0'; axis++) {
        if (axm_extents_get(&from.extents, *axis) == AXM_UNKNOWN &&
            (rule->sizes == NULL || rule->sizes->axis != *axis)) {
            set_extent(&from.extents, *axis, axm_extents_get(step->defaults, *axis));
        }
    }
    move->step = step;
    move->from = from.layout;
    move->to = to.layout;
    move->extents = from.extents;
    move->axis = (char)(rule->pieces != NULL ? rule->pieces->axis : '\0');
    move->is_uneven = false;
    return AXM_OK;
}

/* Whether the tensor's record agrees with a layout and its extents. If so, it adds to them. */
static bool follows_record(const axm_entry *entry, axm_dtype packed, const axm_layout *layout,
                           axm_extents *extents) {
    axm_record record;
    if (axm_record_read(&record, entry, NULL) != AXM_OK || record.packed != packed ||
        !axm_layout_equal(&record.layout, layout) ||
        axm_extents_merge(&record.extents, extents, NULL) != AXM_OK) {
        return false;
    }
    *extents = record.extents;
    return true;
}

bool axm_move_is_done(axm_move *move, const axm_rule_step *step) {
    const axm_weight_rule *rule = step->rule;
    const axm_stored *tensor = step->sources[0];
    const char *order = tensor->records[AXM_ORDER_RECORD];
    if (tensor->entry->layout == NULL || expand(move, step, NULL) != AXM_OK ||
        (rule->order_text != NULL && (order == NULL || strcmp(order, rule->order_text) != 0))) {
        return false;
    }
    if (rule->pieces != NULL) {
        set_extent(&move->extents, move->axis, AXM_UNKNOWN);
    }
    if (follows_record(tensor->entry, rule->to_packed, &move->to, &move->extents)) {
        return true;
    }
    const char uneven = (char)(rule->joins ? axm_uneven_axis(&move->to, move->axis) : '\0');
    if (uneven == '\0') {
        return false;
    }
    remove_axis(&move->to, move->axis);
    return follows_record(tensor->entry, rule->to_packed, &move->to, &move->extents);
}

static axm_status fail_record(const axm_move *move, const axm_entry *entry, axm_error *error) {
    axm_record record;
    const axm_status status = axm_record_read(&record, entry, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "its layout on record is damaged: ");
        return axm_add_remedy(status, "add afresh to the rule to ignore it", error);
    }
    const axm_weight_rule *rule = move->step->rule;
    if (record.packed == AXM_NO_DTYPE &&
        (rule->from_packed != AXM_NO_DTYPE ||
         (rule->to_packed != AXM_NO_DTYPE && axm_layout_equal(&record.layout, &move->to)))) {
        return axm_fail_mispacked(entry, "afresh", error);
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "the rule contradicts its layout on record, \"%.200s\"; start the rule from "
                    "that, or add afresh to the rule to ignore the record",
                    entry->layout);
}

axm_status axm_step_source(const axm_rule_step *step, int number, axm_entry *entry,
                           axm_error *error) {
    const axm_entry *stored = step->sources[number]->entry;
    *entry = *stored;
    return step->moves && step->rule->from_packed != AXM_NO_DTYPE
               ? axm_entry_carried(entry, stored, step->rule->from_packed, error)
               : AXM_OK;
}

/* Completes the extents of one source, from its record and its shape. */
static axm_status settle(const axm_move *move, int number, axm_extents *extents, axm_error *error) {
    const axm_weight_rule *rule = move->step->rule;
    const axm_stored *tensor = move->step->sources[number];
    const axm_entry *entry = tensor->entry;
    if (entry->layout != NULL && !follows_record(entry, rule->from_packed, &move->from, extents) &&
        !rule->starts_afresh) {
        return fail_record(move, entry, error);
    }
    /* Where the layout stays, a second order is most likely a correction of the first. */
    const char *order = tensor->records[AXM_ORDER_RECORD];
    if (order != NULL && rule->orders != NULL && !rule->starts_afresh &&
        axm_layout_equal(&move->from, &move->to)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the rule contradicts its order on record, \"%.200s\"; convert the "
                        "original file, or add afresh to the rule to reorder it again",
                        order);
    }
    const axm_extents given = *extents;
    axm_entry source;
    AXM_TRY(axm_step_source(move->step, number, &source, error));
    const axm_status status =
        axm_layout_extents(&move->from, &source.shape, &given, extents, error);
    if (move->from.rank != entry->shape.rank) {
        axm_add_remedy(status, "narrow the glob, or put a rule for this tensor first", error);
    }
    AXM_TRY(status);
    AXM_TRY(axm_check_reversals(&move->from, &move->to, &given, error));
    AXM_TRY(axm_check_preset(axm_record_layout_text(rule->from).text, extents, error));
    return axm_check_preset(axm_record_layout_text(rule->to).text, extents, error);
}

/* Makes the pieces lie along `uneven` if their sizes along it differ, and else along their axis. */
static axm_status lay_pieces(axm_move *move, axm_layout *fused, char uneven, int count,
                             axm_error *error) {
    int64_t total = 0;
    for (int i = 0; uneven != '\0' && i < count; i++) {
        move->is_uneven |= move->sizes[i] != move->sizes[0];
        if (!axm_checked_add(total, move->sizes[i], &total)) {
            return AXM_FAIL(error, AXM_LIMIT, "axis %c is past the limit of 2^63-1 elements",
                            uneven);
        }
    }
    if (uneven != '\0') {
        set_extent(&move->extents, uneven, move->is_uneven ? total : move->sizes[0]);
    }
    set_extent(&move->extents, move->axis, move->is_uneven ? AXM_UNKNOWN : count);
    if (move->is_uneven) {
        remove_axis(fused, move->axis);
        move->axis = uneven;
    }
    for (int i = 0; !move->is_uneven && i < count; i++) {
        move->sizes[i] = 1;
    }
    return AXM_OK;
}

static axm_status check_piece(const axm_move *move, const axm_extents *extents, char uneven,
                              const axm_entry *first, axm_error *error) {
    for (int letter = 'A'; letter <= 'Z'; letter++) {
        const char axis = (char)letter;
        const int64_t extent = axm_extents_get(extents, axis);
        const int64_t wanted = axm_extents_get(&move->extents, axis);
        if (axis != uneven && extent != wanted) {
            return AXM_FAIL(error, AXM_INVALID,
                            "it has %c=%" PRId64 ", but \"%.100s\" has %c=%" PRId64
                            "; pieces may differ only in the axis that follows %c in its dimension",
                            axis, extent, first->name, axis, wanted, move->axis);
        }
    }
    return AXM_OK;
}

static axm_status bind_join(axm_move *move, const axm_rule_step *step, axm_error *error) {
    const axm_weight_rule *rule = step->rule;
    const char uneven = axm_uneven_axis(&move->to, move->axis);
    axm_extents given = move->extents;
    set_extent(&given, move->axis, AXM_UNKNOWN);
    for (int i = 0; i < rule->pieces->count; i++) {
        const axm_stored *piece = step->sources[i];
        axm_extents extents = given;
        if (rule->sizes != NULL) {
            set_extent(&extents, uneven, rule->sizes->values[i]);
        }
        axm_status status = settle(move, i, &extents, error);
        if (i == 0) {
            move->extents = extents;
        } else if (status == AXM_OK) {
            status = check_piece(move, &extents, uneven, step->sources[0]->entry, error);
        }
        AXM_TRY(axm_entry_add_context(piece->entry, status, error));
        move->sizes[i] = axm_extents_get(&extents, uneven);
    }
    return lay_pieces(move, &move->to, uneven, rule->pieces->count, error);
}

static axm_status bind_one(axm_move *move, const axm_rule_step *step, axm_error *error) {
    const axm_weight_rule *rule = step->rule;
    const axm_axis_list *sizes = rule->sizes;
    if (sizes != NULL) {
        memcpy(move->sizes, sizes->values, (size_t)sizes->count * sizeof *sizes->values);
    }
    if (rule->pieces != NULL) {
        AXM_TRY(lay_pieces(move, &move->from, (char)(sizes != NULL ? sizes->axis : '\0'),
                           rule->pieces->count, error));
    }
    return settle(move, 0, &move->extents, error);
}

axm_status axm_move_bind(axm_move *move, const axm_rule_step *step, axm_error *error) {
    const axm_entry *first = step->sources[0]->entry;
    AXM_TRY(axm_entry_add_context(first, expand(move, step, error), error));
    return step->rule->joins ? bind_join(move, step, error)
                             : axm_entry_add_context(first, bind_one(move, step, error), error);
}

axm_extents axm_move_piece_extents(const axm_move *move, int piece) {
    axm_extents extents = move->extents;
    if (move->axis != '\0') {
        set_extent(&extents, move->axis, move->is_uneven ? move->sizes[piece] : AXM_UNKNOWN);
    }
    return extents;
}
