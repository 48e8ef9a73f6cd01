/* Every tensor finds its rule and its step, and every rule must have found a tensor. */
#include <string.h>

#include "support/context.h"
#include "tools/checkpoint/checkpoint.h"

/* Sets `found` to the rule that makes this very tensor from its recorded source, if any does. */
static void find_maker(axm_checkpoint *checkpoint, const axm_stored *tensor,
                       const axm_shards *shards, axm_rule_step *found) {
    axm_rules *rules = &checkpoint->rules;
    const char *source = tensor->records[AXM_SOURCE_RECORD];
    const axm_rule_glob *glob =
        source != NULL ? axm_rules_match(rules, source, shards, false) : NULL;
    if (glob == NULL || glob->rule->name == NULL) {
        return;
    }
    const axm_weight_rule *rule = glob->rule;
    axm_move move;
    axm_rule_step made = *found;
    made.glob = glob;
    made.rule = rule;
    made.sources = &tensor;
    made.dtype = axm_rule_dtype(rule, tensor->entry->dtype, checkpoint->spec.cast);
    made.is_made = true;
    for (; made.made_piece < (axm_rule_splits(rule) ? rule->pieces->count : 1); made.made_piece++) {
        axm_arena_reset(&checkpoint->passing);
        const char *name = axm_rule_name(glob, source, made.made_piece, &checkpoint->passing);
        checkpoint->arena.failed |= name == NULL;
        if (name != NULL && strcmp(name, tensor->entry->name) == 0 &&
            (rule->from == NULL || axm_move_is_done(&move, &made))) {
            axm_rules_match(rules, source, shards, true);
            *found = made;
            return;
        }
    }
}

static const axm_rule_glob *match(axm_checkpoint *checkpoint, const char *name) {
    return axm_rules_match(&checkpoint->rules, name, &checkpoint->shards, true);
}

/* The other pieces have the same name as this one, but for what the braces matched. */
static axm_status find_pieces(axm_checkpoint *checkpoint, axm_rule_step *join, const char *found,
                              axm_error *error) {
    const axm_pieces *pieces = join->rule->pieces;
    axm_captures captures;
    axm_glob_capture(join->glob->text, pieces->start, found, &captures);
    const char *ending = found + captures.mark + strlen(pieces->names[join->glob->piece]);
    for (int i = 0; i < pieces->count; i++) {
        axm_arena_reset(&checkpoint->passing);
        const char *name = axm_arena_print(&checkpoint->passing, "%.*s%s%s", (int)captures.mark,
                                           found, pieces->names[i], ending);
        if (name == NULL) {
            return axm_out_of_memory(error);
        }
        const axm_stored *piece = axm_shards_find(&checkpoint->shards, name);
        const axm_rule_glob *its = piece ? match(checkpoint, name) : NULL;
        if (its == NULL || its->rule != join->rule ||
            checkpoint->steps[piece - checkpoint->shards.tensors] != NULL) {
            axm_error_set(error, "the piece \"%.160s\", to join with \"%.160s\", %s", name, found,
                          piece == NULL ? "is missing; give all of the shards"
                                        : "is taken by an earlier rule or join");
            return axm_rule_add_context(join->rule, AXM_INVALID, error);
        }
        join->glob = i == 0 ? its : join->glob;
        join->sources[i] = piece;
        checkpoint->steps[piece - checkpoint->shards.tensors] = join;
    }
    return AXM_OK;
}

static axm_status find_step(axm_checkpoint *checkpoint, const axm_stored *tensor,
                            axm_error *error) {
    axm_rule_step found = {.defaults = &checkpoint->defaults, .settings = &checkpoint->settings};
    /* The partner that a rule asks for may have been renamed too, or may never have been there. */
    find_maker(checkpoint, tensor, NULL, &found);
    if (!found.is_made) {
        find_maker(checkpoint, tensor, &checkpoint->shards, &found);
    }
    if (!found.is_made) {
        found.glob = match(checkpoint, tensor->entry->name);
        found.rule = found.glob != NULL ? found.glob->rule : NULL;
    }
    found.sources = AXM_NEW(&checkpoint->arena, const axm_stored *, axm_step_source_count(&found));
    axm_rule_step *next = axm_arena_copy(&checkpoint->arena, &found, sizeof found);
    if (next == NULL) {
        return axm_out_of_memory(error);
    }
    if (next->rule != NULL && next->rule->joins && !next->is_made) {
        return find_pieces(checkpoint, next, tensor->entry->name, error);
    }
    next->sources[0] = tensor;
    checkpoint->steps[tensor - checkpoint->shards.tensors] = next;
    return AXM_OK;
}

/* A rule that took no tensor is an error, or a note where it may be meant for other checkpoints. */
static axm_status check_idle_rule(axm_checkpoint *checkpoint, const axm_weight_rule *rule,
                                  axm_error *error) {
    bool is_allowed = rule->drops || rule->partner != NULL || checkpoint->spec.allow_unmatched;
    axm_error words = {"it matches no tensor"};
    const char *remedy = "a glob must match a whole name, as axismap info lists them (for a lone "
                         "shard, give its folder, or --allow-unmatched)";
    if (rule->winner != NULL) {
        axm_error_set(&words, "it does nothing, as the earlier rule \"%.100s\" takes its tensors",
                      rule->winner->glob);
        remedy = "put it before that rule, or remove it";
        /* "*.w" matches the very text "*.fc.w", and so beats that rule in every checkpoint. */
        const axm_rule_glob *first = axm_rules_match(&checkpoint->rules, rule->glob, NULL, false);
        const bool is_covered =
            first != NULL && first->rule != rule && !first->rule->partner &&
            (strpbrk(first->text, "?[") == NULL || strpbrk(rule->glob, "*?[") == NULL ||
             strcmp(first->text, rule->glob) == 0);
        is_allowed = rule->is_overridden || (is_allowed && !is_covered);
    }
    axm_rule_add_context(rule, AXM_INVALID, &words);
    if (is_allowed) {
        axm_checkpoint_note(checkpoint, &words);
        return AXM_OK;
    }
    axm_error_set(error, "%s; %s", words.message, remedy);
    return AXM_INVALID;
}

axm_status axm_checkpoint_find_steps(axm_checkpoint *checkpoint, axm_error *error) {
    const axm_shards *shards = &checkpoint->shards;
    checkpoint->steps = AXM_NEW(&checkpoint->arena, axm_rule_step *, shards->tensor_count);
    if (checkpoint->steps == NULL) {
        return axm_out_of_memory(error);
    }
    for (size_t i = 0; i < shards->tensor_count; i++) {
        AXM_TRY(checkpoint->steps[i] == NULL ? find_step(checkpoint, &shards->tensors[i], error)
                                             : AXM_OK);
    }
    for (int i = 0; i < checkpoint->rules.list.count; i++) {
        const axm_weight_rule *rule = checkpoint->rules.list.items[i];
        AXM_TRY(rule->winner != rule ? check_idle_rule(checkpoint, rule, error) : AXM_OK);
    }
    return AXM_OK;
}
