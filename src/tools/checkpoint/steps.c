/* Planning: every tensor finds its step, every step its results, and all of them are checked. */
#include <stdlib.h>
#include <string.h>

#include "layout/cast.h"
#include "support/context.h"
#include "support/json/utf8.h"
#include "tools/checkpoint/checkpoint.h"
#include "tools/formats/safetensors/safetensors.h"

typedef axm_checkpoint_step step;

typedef struct planner {
    axm_checkpoint *checkpoint;
    axm_arena *arena;    /* the checkpoint's */
    axm_arena passing;   /* for one tensor at a time */
    step **steps;        /* for each of the input's tensors */
    axm_table spellings; /* of layouts, which many tensors share */
    axm_move move;       /* of the step at hand */
} planner;

static axm_status out_of_memory(axm_error *error) {
    return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the plan");
}

static int source_count(const step *next) {
    return next->rule != NULL && next->rule->joins && !next->is_made ? next->rule->pieces->count
                                                                     : 1;
}

static bool is_floating(axm_dtype dtype) {
    return axm_dtype_is_castable(dtype) && !axm_dtype_is_integer(dtype);
}

static axm_dtype result_dtype(const planner *work, const axm_rule *rule, const axm_entry *entry) {
    const axm_dtype all = work->checkpoint->spec.cast;
    if (rule != NULL && rule->cast != AXM_NO_DTYPE) {
        return rule->cast;
    }
    return all != AXM_NO_DTYPE && is_floating(entry->dtype) ? all : entry->dtype;
}

static axm_status capture(const axm_pattern *pattern, const char *name, axm_captures *captures,
                          axm_error *error) {
    const size_t mark = pattern->rule->joins ? pattern->rule->pieces->start : 0;
    if (!axm_glob_capture(pattern->glob, mark, name, captures)) {
        axm_error_set(error, "what its stars take of \"%.160s\" is unclear; write its sets plainly",
                      name);
        return axm_rule_add_context(pattern->rule, AXM_INVALID, error);
    }
    return AXM_OK;
}

static const char *fill_name(const axm_rule *rule, const char *source, const axm_captures *captures,
                             int piece, axm_arena *arena) {
    return axm_name_fill(rule->name, source, captures,
                         axm_rule_splits(rule) ? rule->pieces->names[piece] : "", arena);
}

/* Finds the rule that would make this very tensor from the source on its record, if any does. */
static axm_status find_maker(planner *work, const axm_stored *tensor, const axm_pattern **maker,
                             axm_error *error) {
    const char *source = tensor->records[AXM_SOURCE_RECORD];
    const axm_pattern *pattern = NULL;
    if (source != NULL) {
        AXM_TRY(axm_rules_probe(&work->checkpoint->rules, source, &pattern, error));
    }
    if (pattern == NULL || pattern->rule->name == NULL) {
        return AXM_OK;
    }
    const axm_rule *rule = pattern->rule;
    axm_captures captures;
    AXM_TRY(capture(pattern, source, &captures, error));
    bool has_name = false;
    for (int i = 0; !has_name && i < (axm_rule_splits(rule) ? rule->pieces->count : 1); i++) {
        axm_arena_reset(&work->passing);
        const char *name = fill_name(rule, source, &captures, i, &work->passing);
        if (name == NULL) {
            return out_of_memory(error);
        }
        has_name = strcmp(name, tensor->entry->name) == 0;
    }
    const axm_operands operands = {rule, &tensor, result_dtype(work, rule, tensor->entry),
                                   &work->checkpoint->defaults};
    if (has_name && (rule->from == NULL || axm_move_is_done(&work->move, &operands))) {
        *maker = axm_rules_match(&work->checkpoint->rules, source);
    }
    return AXM_OK;
}

static step **step_of(const planner *work, const axm_stored *tensor) {
    return &work->steps[tensor - work->checkpoint->shards.tensors];
}

/* The other pieces have the same name as this one, but for what the braces matched. */
static axm_status find_pieces(planner *work, step *join, const axm_pattern *pattern,
                              const char *found, axm_error *error) {
    const axm_pieces *pieces = join->rule->pieces;
    axm_captures captures;
    AXM_TRY(capture(pattern, found, &captures, error));
    const char *ending = found + captures.mark + strlen(pieces->names[pattern->piece]);
    for (int i = 0; i < pieces->count; i++) {
        axm_arena_reset(&work->passing);
        const char *name = axm_arena_print(&work->passing, "%.*s%s%s", (int)captures.mark, found,
                                           pieces->names[i], ending);
        if (name == NULL) {
            return out_of_memory(error);
        }
        const axm_stored *piece = axm_shards_find(&work->checkpoint->shards, name);
        const axm_pattern *its = piece ? axm_rules_match(&work->checkpoint->rules, name) : NULL;
        if (its == NULL || its->rule != join->rule || *step_of(work, piece) != NULL) {
            axm_error_set(error, "the piece \"%.160s\", to join with \"%.160s\", %s", name, found,
                          piece == NULL ? "is missing; give all of the shards"
                                        : "is taken by an earlier rule or join");
            return axm_rule_add_context(join->rule, AXM_INVALID, error);
        }
        join->sources[i] = piece;
        *step_of(work, piece) = join;
    }
    return AXM_OK;
}

static axm_status find_step(planner *work, const axm_stored *tensor, axm_error *error) {
    const axm_pattern *pattern = NULL;
    AXM_TRY(find_maker(work, tensor, &pattern, error));
    step found = {.is_made = pattern != NULL};
    if (pattern == NULL) {
        pattern = axm_rules_match(&work->checkpoint->rules, tensor->entry->name);
    }
    found.rule = pattern != NULL ? pattern->rule : NULL;
    found.sources = AXM_NEW(work->arena, const axm_stored *, source_count(&found));
    step *next = axm_arena_copy(work->arena, &found, sizeof found);
    if (next == NULL) {
        return out_of_memory(error);
    }
    if (pattern != NULL && pattern->rule->joins && !next->is_made) {
        return find_pieces(work, next, pattern, tensor->entry->name, error);
    }
    next->sources[0] = tensor;
    *step_of(work, tensor) = next;
    return AXM_OK;
}

static axm_status check_rules(axm_checkpoint *checkpoint, axm_error *error) {
    axm_rules *rules = &checkpoint->rules;
    size_t cursor = 0;
    for (axm_rule *rule; (rule = axm_rules_next_unmatched(rules, &cursor)) != NULL;) {
        axm_error note = {"it matches no tensor"};
        if (!rule->drops && !checkpoint->spec.allow_unmatched) {
            axm_error_set(error,
                          "%s; a glob must match a whole name, as axismap info lists them (for a "
                          "lone shard, give its folder, or --allow-unmatched)",
                          note.message);
            return axm_rule_add_context(rule, AXM_INVALID, error);
        }
        axm_rule_add_context(rule, AXM_INVALID, &note);
        axm_checkpoint_note(checkpoint, NULL, note.message);
        rule->has_won = true; /* one note is enough */
    }
    return AXM_OK;
}

static axm_status check_type(planner *work, const step *next, const axm_entry *entry,
                             axm_error *error) {
    const axm_rule *rule = next->rule;
    if (axm_dtype_size(entry->dtype) == 0 && rule != NULL &&
        (rule->from != NULL || rule->cast != AXM_NO_DTYPE)) {
        axm_error_set(error, "its type %.100s can only be copied", entry->type_name);
        const axm_status status =
            entry->refusal != NULL ? axm_entry_check(entry, error) : AXM_WRONG_TYPE;
        return axm_add_remedy(status, "make the glob leave it out", error);
    }
    if (next->dtype != entry->dtype && axm_dtype_is_packed(next->dtype)) {
        return AXM_FAIL(error, AXM_WRONG_TYPE, "a checkpoint cannot be cast to %s; use convert",
                        axm_dtype_name(next->dtype));
    }
    if (result_dtype(work, rule, entry) != next->dtype) {
        return AXM_FAIL(error, AXM_WRONG_TYPE,
                        "it is %s, but the first piece gives %s; add a cast to the rule",
                        axm_dtype_name(entry->dtype), axm_dtype_name(next->dtype));
    }
    if (work->checkpoint->spec.cast != AXM_NO_DTYPE && entry->type_name[0] == 'F' &&
        !is_floating(entry->dtype)) {
        axm_error note;
        axm_error_set(&note, "tensors of type %.100s cannot be cast, and keep it",
                      entry->type_name);
        axm_checkpoint_note(work->checkpoint, NULL, note.message);
    }
    return AXM_OK;
}

static void note_presets(planner *work, const step *next) {
    const axm_rule *rule = next->rule;
    if (strchr(rule->from, ':') != NULL || strchr(rule->to, ':') != NULL) {
        axm_notes notes;
        notes.count = 0;
        axm_note_rule(&notes, rule, next->dtype, &work->move.extents);
        for (int i = 0; i < notes.count; i++) {
            axm_checkpoint_note(work->checkpoint, NULL, notes.lines[i].message);
        }
    }
}

/* Settles the step's type, and whether it moves. For a rule with layouts, that sets the move. */
static axm_status bind(planner *work, step *next, axm_error *error) {
    const axm_rule *rule = next->rule;
    const axm_entry *first = next->sources[0]->entry;
    next->dtype = result_dtype(work, rule, first);
    for (int i = 0; i < source_count(next); i++) {
        const axm_entry *entry = next->sources[i]->entry;
        AXM_TRY(axm_entry_add_context(entry, check_type(work, next, entry, error), error));
    }
    if (rule == NULL || rule->from == NULL) {
        return AXM_OK;
    }
    axm_move *move = &work->move;
    const axm_operands operands = axm_step_operands(work->checkpoint, next);
    next->moves = (rule->pieces != NULL && !next->is_made) || !axm_move_is_done(move, &operands);
    if (next->moves) {
        AXM_TRY(axm_move_bind(move, &operands, error));
    } else {
        const axm_extents given = move->extents;
        const axm_status status =
            axm_layout_extents(&move->to, &first->shape, &given, &move->extents, error);
        AXM_TRY(axm_entry_add_context(first, status, error));
    }
    note_presets(work, next);
    return AXM_OK;
}

axm_status axm_step_start_transfer(const axm_checkpoint *checkpoint, const step *next,
                                   const axm_move *move, axm_transfer *transfer, axm_target *target,
                                   axm_error *error) {
    const axm_stored *source = next->sources[0];
    axm_transfer_settings *settings = &transfer->settings;
    *settings = checkpoint->settings;
    settings->arithmetic.cast = next->dtype != source->entry->dtype ? next->dtype : AXM_NO_DTYPE;
    settings->make_pad = next->moves ? settings->make_pad : NULL;
    transfer->reader = &source->shard->reader;
    transfer->is_flat = true;
    if (next->moves) {
        return axm_transfer_start(transfer, source->entry, &move->from, &move->to, &move->extents,
                                  target, error);
    }
    axm_record plain;
    AXM_TRY(axm_record_anonymous(&plain, &source->entry->shape, error));
    return axm_transfer_start(transfer, source->entry, &plain.layout, &plain.layout, &plain.extents,
                              target, error);
}

/* Gives a result its shape, and checks that it can be made. */
static axm_status shape_result(planner *work, axm_result *result, axm_error *error) {
    const step *next = result->step;
    if (next->moves && axm_rule_needs_staging(next->rule)) {
        const axm_operands operands = axm_step_operands(work->checkpoint, next);
        const axm_staged_move staged = {&operands, &work->move, &work->checkpoint->settings};
        axm_tensor tensor;
        if (result->piece == 0) {
            AXM_TRY(axm_staging_load(NULL, &staged, error));
        }
        AXM_TRY(axm_entry_add_context(
            result->target.source, axm_staging_take(NULL, &staged, result->piece, &tensor, error),
            error));
        result->target.shape = tensor.shape;
        return AXM_OK;
    }
    result->is_copied = !next->moves && next->dtype == result->target.source->dtype;
    if (result->is_copied) {
        return AXM_OK;
    }
    axm_transfer transfer = {0};
    const axm_status status = axm_step_start_transfer(work->checkpoint, next, &work->move,
                                                      &transfer, &result->target, error);
    axm_transfer_close(&transfer);
    return axm_entry_add_context(result->target.source, status, error);
}

static axm_status name_result(planner *work, axm_result *result, axm_error *error) {
    const axm_rule *rule = result->step->rule;
    const char *source = result->target.source->name;
    const axm_pattern *pattern = axm_rules_match(&work->checkpoint->rules, source);
    axm_captures captures;
    AXM_TRY(capture(pattern, source, &captures, error));
    const char *name = fill_name(rule, source, &captures, result->piece, work->arena);
    if (name == NULL) {
        return out_of_memory(error);
    }
    if (name[0] == '\0' || strcmp(name, AXM_SAFETENSORS_METADATA) == 0 ||
        axm_utf8_valid_length(name, strlen(name)) != strlen(name)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "\"%.160s\" would become \"%.160s\", which no tensor may be named", source,
                        name);
    }
    result->target.name = name;
    if (rule->pieces != NULL || strcmp(name, source) != 0) {
        result->records[AXM_SOURCE_RECORD] = source;
    }
    return AXM_OK;
}

static void record_move(planner *work, axm_result *result) {
    const axm_rule *rule = result->step->rule;
    const axm_move *move = &work->move;
    const axm_extents extents =
        axm_rule_splits(rule) ? axm_move_piece_extents(move, result->piece) : move->extents;
    const axm_record_text record = axm_record_print(&move->to, &extents);
    result->records[AXM_LAYOUT_RECORD] =
        axm_arena_text(work->arena, record.text, strlen(record.text));
    /* An earlier order stays on record for as long as its axes keep their meaning. */
    if (rule->orders != NULL || rule->pieces != NULL || rule->starts_afresh) {
        result->records[AXM_ORDER_RECORD] = rule->order_text;
    }
}

static axm_status add_result(planner *work, const step *next, int piece, axm_error *error) {
    const axm_stored *source = next->sources[0];
    axm_result *result = AXM_NEW(work->arena, axm_result, 1);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (result == NULL || !AXM_APPEND(work->arena, work->checkpoint->results, result)) {
        return out_of_memory(error);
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

static const char *spell(planner *work, const axm_layout *layout) {
    const axm_layout_text spelling = axm_layout_spelling(layout);
    const size_t size = strlen(spelling.text) + 1;
    return axm_table_intern(&work->spellings, work->arena, spelling.text, size, size);
}

static axm_checkpoint_action action_of(const step *next, const axm_result *result) {
    if (result == NULL) {
        return AXM_CHECKPOINT_DROPPED;
    }
    if (!result->is_copied || strcmp(result->target.name, result->target.source->name) != 0) {
        return AXM_CHECKPOINT_CONVERTED;
    }
    return next->rule != NULL ? AXM_CHECKPOINT_SKIPPED : AXM_CHECKPOINT_COPIED;
}

/* `result` is NULL for a tensor that is dropped. */
static void add_change(planner *work, const step *next, const axm_entry *source,
                       const axm_result *result) {
    axm_checkpoint_change change = {
        .source = source->name, .source_shape = &source->shape, .action = action_of(next, result)};
    if (result != NULL) {
        change.target = result->target.name;
        change.target_shape = &result->target.shape;
        change.cast = next->dtype != source->dtype ? next->dtype : AXM_NO_DTYPE;
    }
    if (next->rule != NULL && next->rule->from != NULL) {
        change.to = spell(work, &work->move.to);
        change.from = next->moves ? spell(work, &work->move.from) : change.to;
        change.order = next->moves ? next->rule->order_text : NULL;
    }
    work->checkpoint->counts[change.action] += result == NULL || result->piece == 0 ? 1 : 0;
    axm_checkpoint_change *kept = axm_arena_copy(work->arena, &change, sizeof change);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    (void)AXM_APPEND(work->arena, work->checkpoint->changes, kept);
}

static axm_status plan_step(planner *work, step *next, axm_error *error) {
    const axm_rule *rule = next->rule;
    if (rule != NULL && rule->drops) {
        add_change(work, next, next->sources[0]->entry, NULL);
        return AXM_OK;
    }
    AXM_TRY(bind(work, next, error));
    for (int i = 0; i < (next->moves && axm_rule_splits(rule) ? rule->pieces->count : 1); i++) {
        AXM_TRY(add_result(work, next, i, error));
        for (int source = 0; source < source_count(next); source++) {
            add_change(work, next, next->sources[source]->entry,
                       work->checkpoint->results.items[work->checkpoint->results.count - 1]);
        }
    }
    return AXM_OK;
}

int axm_results_by_name(const void *a, const void *b) {
    return strcmp((*(axm_result *const *)a)->target.name, (*(axm_result *const *)b)->target.name);
}

const axm_result *axm_checkpoint_find_result(const axm_checkpoint *checkpoint, const char *name) {
    const axm_result *key = &(axm_result){.target.name = name};
    axm_result **found = (axm_result **)bsearch(
        (const void *)&key, (void *)checkpoint->results_by_name, (size_t)checkpoint->results.count,
        sizeof(axm_result *), axm_results_by_name);
    return found != NULL ? *found : NULL;
}

static axm_status check_names(axm_checkpoint *checkpoint, axm_error *error) {
    const size_t count = (size_t)checkpoint->results.count;
    axm_result **sorted = (axm_result **)axm_arena_copy(
        &checkpoint->arena, (void *)checkpoint->results.items, count * sizeof(axm_result *));
    if (sorted == NULL) {
        return out_of_memory(error);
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

static axm_status plan_steps(planner *work, axm_error *error) {
    axm_checkpoint *checkpoint = work->checkpoint;
    const axm_shards *shards = &checkpoint->shards;
    for (size_t i = 0; i < shards->tensor_count; i++) {
        AXM_TRY(work->steps[i] == NULL ? find_step(work, &shards->tensors[i], error) : AXM_OK);
    }
    AXM_TRY(check_rules(checkpoint, error));
    for (size_t i = 0; i < shards->tensor_count; i++) {
        step *next = work->steps[i];
        if (next->sources[0] == &shards->tensors[i]) {
            const axm_status status = plan_step(work, next, error);
            AXM_TRY(next->rule != NULL ? axm_rule_add_context(next->rule, status, error) : status);
        }
    }
    AXM_TRY(check_names(checkpoint, error));
    axm_checkpoint_note_idle_rules(checkpoint);
    return AXM_OK;
}

axm_status axm_checkpoint_plan_steps(axm_checkpoint *checkpoint, axm_error *error) {
    planner work = {.checkpoint = checkpoint, .arena = &checkpoint->arena};
    work.steps = AXM_NEW(work.arena, step *, checkpoint->shards.tensor_count);
    const axm_status status = work.steps != NULL ? plan_steps(&work, error) : out_of_memory(error);
    axm_arena_free(&work.passing);
    return status;
}
