/* Every step is bound to its tensors and gives its results, and all of them are checked. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "layout/cast.h"
#include "support/context.h"
#include "support/json/utf8.h"
#include "support/table.h"
#include "tools/checkpoint/checkpoint.h"
#include "tools/formats/packed.h"
#include "tools/formats/reader.h"
#include "tools/formats/registry.h"

typedef struct step_planner {
    axm_checkpoint *checkpoint;
    axm_arena *arena;      /* the checkpoint's */
    axm_table spellings;   /* texts that many tensors share */
    axm_move move;         /* of the step at hand */
    uint64_t noted_dtypes; /* a bit for each */
} step_planner;

static const char *keep_text(step_planner *work, const char *text) {
    const size_t size = text != NULL ? strlen(text) + 1 : 0;
    return size > 0 ? axm_table_intern(&work->spellings, work->arena, text, size, size) : NULL;
}

static axm_status check_type(step_planner *work, const axm_rule_step *next, const axm_entry *entry,
                             axm_error *error) {
    const axm_weight_rule *rule = next->rule;
    if (axm_dtype_size(entry->dtype) == 0 && rule != NULL &&
        (rule->from != NULL || rule->cast != AXM_NO_DTYPE)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "its type %.100s can only be copied; make the glob leave it out",
                        entry->type_name);
    }
    if (next->dtype != entry->dtype && axm_dtype_is_packed(next->dtype)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "a checkpoint cannot be cast to %s; use convert",
                        axm_dtype_name(next->dtype));
    }
    if (rule != NULL && rule->to_packed != AXM_NO_DTYPE && !axm_dtype_is_integer(next->dtype)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "%s cannot carry 4-bit elements; add cast i32 to the rule",
                        axm_dtype_name(next->dtype));
    }
    if (axm_rule_dtype(rule, entry->dtype, work->checkpoint->spec.cast) != next->dtype) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "it is %s, but the first piece gives %s; add a cast to the rule",
                        axm_dtype_name(entry->dtype), axm_dtype_name(next->dtype));
    }
    if (work->checkpoint->spec.cast != AXM_NO_DTYPE && entry->type_name[0] == 'F' &&
        !axm_dtype_is_castable(entry->dtype) && (work->noted_dtypes >> entry->dtype & 1) == 0) {
        work->noted_dtypes |= UINT64_C(1) << entry->dtype;
        axm_error note;
        axm_error_set(&note, "tensors of type %.100s cannot be cast, and keep it",
                      entry->type_name);
        axm_checkpoint_note(work->checkpoint, &note);
    }
    return AXM_OK;
}

/*
 * The from record: all that decides which element of the source goes where, apart from TO. It is
 * FROM, then a split's piece or a join's list, then any order. NULL when out of memory.
 */
static const char *print_origin(step_planner *work, const axm_weight_rule *rule, int piece) {
    axm_arena *arena = &work->checkpoint->passing;
    axm_arena_reset(arena);
    /* A preset that counts bytes keeps its name, since a cast may change the tensor's type. */
    axm_record from;
    const bool is_expanded = axm_record_parse(&from, rule->from, AXM_NO_DTYPE, NULL) == AXM_OK;
    from.extents = (axm_extents){0};
    const axm_record_text layout =
        is_expanded ? axm_record_print(&from) : axm_record_layout_text(rule->from);
    const char *text = layout.text;
    if (axm_rule_splits(rule)) {
        text = axm_arena_print(arena, "%s %c=%d", text, rule->pieces->axis, piece);
    }
    if (text != NULL && axm_rule_splits(rule) && rule->sizes != NULL) {
        text = axm_arena_print(arena, "%s %c=%" PRId64, text, rule->sizes->axis,
                               rule->sizes->values[piece]);
    }
    for (int i = 0; text != NULL && rule->joins && i < rule->pieces->count; i++) {
        text = axm_arena_print(arena, "%s%s%s", text, i > 0 ? "," : " of ", rule->pieces->names[i]);
    }
    if (text != NULL && rule->order_text != NULL) {
        text = axm_arena_print(arena, "%s order %s", text, rule->order_text);
    }
    work->arena->failed |= text == NULL;
    return keep_text(work, text);
}

/* For a tensor that is in the rule's TO already: a corrected rule must not pass as done. */
static axm_status check_origin(step_planner *work, axm_rule_step *next, axm_error *error) {
    const char *recorded = next->sources[0]->records[AXM_FROM_RECORD];
    const axm_weight_rule *rule = next->rule;
    if (recorded == NULL || (!next->is_made && axm_layout_equal(&work->move.from, &work->move.to) &&
                             rule->from_packed == rule->to_packed)) {
        return AXM_OK;
    }
    const char *origin = print_origin(work, rule, next->made_piece);
    if (origin == NULL || strcmp(origin, recorded) == 0) {
        return origin != NULL ? AXM_OK : axm_out_of_memory(error);
    }
    next->moves = rule->starts_afresh && !next->is_made;
    return next->moves ? AXM_OK
                       : AXM_FAIL(error, AXM_INVALID,
                                  "it was converted from \"%.100s\", not from \"%.100s\"; run the "
                                  "corrected rule on the original file",
                                  recorded, origin);
}

/* Settles the step's type, and whether it moves. For a rule with layouts, that sets the move. */
static axm_status bind(step_planner *work, axm_rule_step *next, axm_error *error) {
    const axm_weight_rule *rule = next->rule;
    const axm_entry *first = next->sources[0]->entry;
    next->dtype = axm_rule_dtype(rule, first->dtype, work->checkpoint->spec.cast);
    for (int i = 0; i < axm_step_source_count(next); i++) {
        const axm_entry *entry = next->sources[i]->entry;
        AXM_TRY(axm_entry_add_context(entry, check_type(work, next, entry, error), error));
    }
    if (rule == NULL || rule->from == NULL) {
        return AXM_OK;
    }
    axm_move *move = &work->move;
    next->moves = (rule->pieces != NULL && !next->is_made) || !axm_move_is_done(move, next);
    if (!next->moves) {
        AXM_TRY(axm_entry_add_context(first, check_origin(work, next, error), error));
    }
    if (next->moves) {
        return axm_move_bind(move, next, error);
    }
    axm_entry done = *first;
    const axm_extents given = move->extents;
    axm_status status = rule->to_packed != AXM_NO_DTYPE
                            ? axm_entry_carried(&done, first, rule->to_packed, error)
                            : AXM_OK;
    if (status == AXM_OK) {
        status = axm_layout_extents(&move->to, &done.shape, &given, &move->extents, error);
    }
    return axm_entry_add_context(first, status, error);
}

/* The same, and the axes that it shares with the rule's partner must have the same extents. */
static axm_status bind_with_partner(step_planner *work, axm_rule_step *next, axm_error *error) {
    const axm_weight_rule *rule = next->rule;
    const axm_entry *entry = next->sources[0]->entry;
    const axm_stored *partner =
        rule != NULL && rule->partner != NULL && rule->from != NULL && !next->is_made
            ? axm_rules_partner(&work->checkpoint->rules, next->glob, entry->name,
                                &work->checkpoint->shards)
            : NULL;
    axm_rule_step *its = partner != NULL
                             ? work->checkpoint->steps[partner - work->checkpoint->shards.tensors]
                             : NULL;
    if (its == NULL || its->rule == NULL || its->rule->from == NULL) {
        return bind(work, next, error);
    }
    AXM_TRY(bind(work, its, error));
    axm_extents extents = work->move.extents;
    AXM_TRY(bind(work, next, error));
    const axm_status status = axm_extents_merge(&extents, &work->move.extents, error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "it does not go with \"%.100s\": ", partner->entry->name);
        axm_add_remedy(status, "one of the two is not in the layout that its rule says", error);
    }
    return axm_entry_add_context(entry, status, error);
}

static axm_status check_cast(const axm_rule_step *next, int number, axm_error *error) {
    axm_entry source;
    axm_record record;
    AXM_TRY(axm_step_source(next, number, &source, error));
    const axm_dtype dtype = axm_step_element_dtype(next);
    if (dtype != source.dtype && !next->moves &&
        axm_record_read(&record, &source, NULL) == AXM_OK && record.packed != AXM_NO_DTYPE) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "its integers carry %s, which a cast would scramble; cast it in the rule "
                        "that repacks it",
                        axm_dtype_name(record.packed));
    }
    if (next->rule != NULL && next->rule->is_lossy) {
        return AXM_OK;
    }
    axm_reader *reader = &next->sources[number]->shard->reader;
    const axm_status status = axm_check_cast(
        reader, &source, dtype,
        "give it a rule with another cast, or with the word lossy to cast it all the same", error);
    axm_scratch_release(&reader->slab);
    return status;
}

axm_status axm_step_start_transfer(const axm_rule_step *next, const axm_move *move,
                                   axm_transfer *transfer, axm_entry *source, axm_target *target,
                                   axm_error *error) {
    AXM_TRY(axm_step_source(next, 0, source, error));
    const axm_dtype dtype = axm_step_element_dtype(next);
    axm_transfer_settings *settings = &transfer->settings;
    *settings = *next->settings;
    settings->arithmetic.cast = dtype != source->dtype ? dtype : AXM_NO_DTYPE;
    settings->make_pad = next->moves ? settings->make_pad : NULL;
    transfer->reader = &next->sources[0]->shard->reader;
    transfer->format = &axm_safetensors_format;
    transfer->carrier = next->dtype;
    transfer->is_dense = true;
    if (next->moves) {
        return axm_transfer_start(transfer, source, &move->from, &move->to, &move->extents, target,
                                  error);
    }
    axm_record plain;
    AXM_TRY(axm_record_anonymous(&plain, &source->shape, error));
    return axm_transfer_start(transfer, source, &plain.layout, &plain.layout, &plain.extents,
                              target, error);
}

/* Gives a result its shape, and checks that it can be made. */
static axm_status shape_result(step_planner *work, axm_result *result, axm_error *error) {
    const axm_rule_step *next = result->step;
    axm_target *target = &result->target;
    const axm_entry *stored = target->source;
    axm_status status = AXM_OK;
    result->is_copied = !next->moves && next->dtype == stored->dtype;
    if (axm_step_is_fused(next)) {
        axm_tensor tensor = {0};
        AXM_TRY(result->piece == 0 ? axm_fused_load(NULL, &work->move, error) : AXM_OK);
        status = axm_fused_take(NULL, &work->move, result->piece, &tensor, error);
        target->dtype = tensor.dtype;
        target->shape = tensor.shape;
        status = status == AXM_OK
                     ? axm_target_fit(target, &axm_safetensors_format, next->dtype, error)
                     : status;
    } else if (!result->is_copied) {
        axm_transfer transfer = {0};
        axm_entry source;
        status = axm_step_start_transfer(next, &work->move, &transfer, &source, target, error);
        axm_transfer_close(&transfer);
        target->source = stored;
    }
    return axm_entry_add_context(stored, status, error);
}

static axm_status name_result(step_planner *work, axm_result *result, axm_error *error) {
    const axm_weight_rule *rule = result->step->rule;
    const char *source = result->target.source->name;
    const char *name = axm_rule_name(result->step->glob, source, result->piece, work->arena);
    if (name == NULL) {
        return axm_out_of_memory(error);
    }
    if (name[0] == '\0' || strcmp(name, AXM_SAFETENSORS_METADATA) == 0 ||
        axm_utf8_valid_length(name, strlen(name)) != strlen(name)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.160s\" would become \"%.160s\", which no tensor may be named", source,
                        name);
    }
    result->target.name = name;
    if (rule->pieces == NULL && strcmp(name, source) != 0) {
        axm_shards_find(&work->checkpoint->shards, source)->new_name = name;
    }
    if (rule->pieces != NULL || strcmp(name, source) != 0) {
        result->records[AXM_SOURCE_RECORD] = source;
    }
    return AXM_OK;
}

static void record_move(step_planner *work, axm_result *result) {
    const axm_weight_rule *rule = result->step->rule;
    const axm_move *move = &work->move;
    const axm_extents extents =
        axm_rule_splits(rule) ? axm_move_piece_extents(move, result->piece) : move->extents;
    const axm_record record = {move->to, extents, rule->to_packed};
    result->records[AXM_LAYOUT_RECORD] = keep_text(work, axm_record_print(&record).text);
    result->records[AXM_FROM_RECORD] = print_origin(work, rule, result->piece);
    /* An earlier order stays on record for as long as its axes keep their meaning. */
    if (rule->orders != NULL || rule->pieces != NULL || rule->starts_afresh) {
        result->records[AXM_ORDER_RECORD] = rule->order_text;
    }
}

static axm_status add_result(step_planner *work, const axm_rule_step *next, int piece,
                             axm_error *error) {
    const axm_stored *source = next->sources[0];
    axm_result *result = AXM_NEW(work->arena, axm_result, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (result == NULL || !AXM_APPEND(work->arena, work->checkpoint->results, result)) {
        return axm_out_of_memory(error);
    }
    *result = (axm_result){.target = {.source = source->entry,
                                      .name = source->entry->name,
                                      .dtype = next->dtype,
                                      .shape = source->entry->shape},
                           .step = next,
                           .piece = piece};
    memcpy((void *)result->records, (const void *)source->records, sizeof result->records);
    if (next->rule != NULL && next->rule->name != NULL && !next->is_made) {
        AXM_TRY(name_result(work, result, error));
    }
    if (next->rule != NULL && next->moves) {
        record_move(work, result);
    }
    return shape_result(work, result, error);
}

static axm_checkpoint_action action_of(const axm_rule_step *next, const axm_result *result) {
    if (result == NULL) {
        return AXM_CHECKPOINT_DROPPED;
    }
    if (!result->is_copied || strcmp(result->target.name, result->target.source->name) != 0) {
        return AXM_CHECKPOINT_CONVERTED;
    }
    return next->rule != NULL ? AXM_CHECKPOINT_SKIPPED : AXM_CHECKPOINT_COPIED;
}

/* `result` is NULL for a tensor that is dropped. */
static void add_change(step_planner *work, const axm_rule_step *next, const axm_entry *source,
                       const axm_result *result) {
    axm_checkpoint_change change = {
        .source = source->name, .source_shape = &source->shape, .action = action_of(next, result)};
    if (result != NULL) {
        change.target = result->target.name;
        change.target_shape = &result->target.shape;
        change.cast = next->dtype != source->dtype ? next->dtype : AXM_NO_DTYPE;
    }
    if (next->rule != NULL && next->rule->from != NULL) {
        change.to = keep_text(work, axm_layout_spelling(&work->move.to).text);
        change.from =
            next->moves ? keep_text(work, axm_layout_spelling(&work->move.from).text) : change.to;
        change.order = next->moves ? next->rule->order_text : NULL;
    }
    work->checkpoint->counts[change.action] += result == NULL || result->piece == 0 ? 1 : 0;
    axm_checkpoint_change *kept = axm_arena_copy(work->arena, &change, sizeof change);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    (void)AXM_APPEND(work->arena, work->checkpoint->changes, kept);
}

static axm_status plan_step(step_planner *work, axm_rule_step *next, axm_error *error) {
    const axm_weight_rule *rule = next->rule;
    if (rule != NULL && rule->drops) {
        add_change(work, next, next->sources[0]->entry, NULL);
        return AXM_OK;
    }
    AXM_TRY(bind_with_partner(work, next, error));
    for (int i = 0; i < (next->moves && axm_rule_splits(rule) ? rule->pieces->count : 1); i++) {
        AXM_TRY(add_result(work, next, i, error));
        for (int source = 0; source < axm_step_source_count(next); source++) {
            add_change(work, next, next->sources[source]->entry,
                       work->checkpoint->results.items[work->checkpoint->results.count - 1]);
        }
    }
    return AXM_OK;
}

int axm_results_by_name(const void *a, const void *b) {
    return strcmp((*(axm_result *const *)a)->target.name, (*(axm_result *const *)b)->target.name);
}

static axm_status check_names(axm_checkpoint *checkpoint, axm_error *error) {
    const size_t count = (size_t)checkpoint->results.count;
    axm_result **sorted = (axm_result **)axm_arena_copy(
        &checkpoint->arena, (void *)checkpoint->results.items, count * sizeof(axm_result *));
    if (sorted == NULL) {
        return axm_out_of_memory(error);
    }
    qsort((void *)sorted, count, sizeof(axm_result *), axm_results_by_name);
    checkpoint->results_by_name = sorted;
    for (size_t i = 1; i < count; i++) {
        const axm_target *first = &sorted[i - 1]->target;
        const axm_target *second = &sorted[i]->target;
        if (strcmp(first->name, second->name) == 0) {
            return AXM_FAIL(error, AXM_INVALID,
                            "two tensors would be named \"%.120s\": those from \"%.100s\" and "
                            "\"%.100s\"; rename or drop one",
                            first->name, first->source->name, second->source->name);
        }
    }
    return AXM_OK;
}

axm_status axm_checkpoint_plan_steps(axm_checkpoint *checkpoint, axm_error *error) {
    step_planner work = {.checkpoint = checkpoint, .arena = &checkpoint->arena};
    const axm_shards *shards = &checkpoint->shards;
    for (size_t i = 0; i < shards->tensor_count; i++) {
        axm_rule_step *next = checkpoint->steps[i];
        if (next->sources[0] == &shards->tensors[i]) {
            const axm_status status = plan_step(&work, next, error);
            AXM_TRY(next->rule != NULL ? axm_rule_add_context(next->rule, status, error) : status);
        }
    }
    AXM_TRY(check_names(checkpoint, error));
    /* Values come last, as only they take long to read. */
    for (int i = 0; i < checkpoint->results.count; i++) {
        const axm_result *result = checkpoint->results.items[i];
        const axm_rule_step *next = result->step;
        for (int n = 0; result->piece == 0 && n < axm_step_source_count(next); n++) {
            AXM_TRY(
                axm_entry_add_context(next->sources[n]->entry, check_cast(next, n, error), error));
        }
    }
    return AXM_OK;
}
