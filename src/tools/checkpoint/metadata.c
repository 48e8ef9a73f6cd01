/* The output's metadata: the input's, with the spec's settings, the format, ties and records. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/arithmetic.h"
#include "support/context.h"
#include "support/json/utf8.h"
#include "support/text.h"
#include "tools/checkpoint/checkpoint.h"

/* The "format" that loaders expect, for each framework whose presets a rule may convert to. */
static const struct {
    const char *framework;
    const char *format;
} formats[] = {
    {"torch", "pt"}, {"mlx", "mlx"}, {"flax", "flax"}, {"keras", "tf"}, {"tensorflow", "tf"}};

static axm_status add_setting(cJSON *settings, const char *text, axm_arena *arena,
                              axm_error *error) {
    const size_t length = strlen(text);
    const size_t key_length = strcspn(text, "=");
    if (key_length == 0 || key_length == length || axm_is_space(text[0]) ||
        axm_is_space(text[key_length - 1]) || axm_utf8_valid_length(text, length) != length) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the metadata \"%.100s\" is not KEY=VALUE in UTF-8, without spaces around "
                        "the key; write it as in format=pt",
                        text);
    }
    if (strncmp(text, "axismap.", strlen("axismap.")) == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "metadata keys that start with \"axismap.\" hold the records; choose "
                        "another key");
    }
    const char *key = axm_arena_text(arena, text, key_length);
    if (key != NULL && cJSON_GetObjectItemCaseSensitive(settings, key) != NULL) {
        return AXM_FAIL(error, AXM_INVALID, "the metadata key \"%.100s\" is given twice", key);
    }
    return key != NULL && cJSON_AddStringToObject(settings, key, text + key_length + 1) != NULL
               ? AXM_OK
               : axm_out_of_memory(error);
}

static axm_status add_target_format(cJSON *settings, const axm_rules *rules, axm_error *error) {
    const char *found = NULL;
    for (int i = 0; i < rules->list.count; i++) {
        const axm_weight_rule *rule = rules->list.items[i];
        for (size_t f = 0; rule->winner == rule && rule->to && f < AXM_COUNT_OF(formats); f++) {
            const size_t length = strlen(formats[f].framework);
            if (strncasecmp(rule->to, formats[f].framework, length) != 0 ||
                *axm_after_spaces(rule->to + length) != ':') {
                continue;
            }
            if (found != NULL && strcmp(found, formats[f].format) != 0) {
                return AXM_FAIL(error, AXM_INVALID,
                                "the rules' presets are for both %s and %s; name the target in the "
                                "metadata, as with --metadata format=%s",
                                found, formats[f].format, found);
            }
            found = formats[f].format;
        }
    }
    return found == NULL || cJSON_AddStringToObject(settings, "format", found) != NULL
               ? AXM_OK
               : axm_out_of_memory(error);
}

/* A record of no tensor is kept like any other key, unless a result would inherit it. */
static bool is_rewritten(const axm_checkpoint *checkpoint, const char *name) {
    const axm_result *key = &(axm_result){.target.name = name};
    return axm_shards_find(&checkpoint->shards, name) != NULL ||
           bsearch((const void *)&key, (void *)checkpoint->results_by_name,
                   (size_t)checkpoint->results.count, sizeof(axm_result *),
                   axm_results_by_name) != NULL;
}

/*
 * Copies an item, unless it is a tensor's record. Tied weights are saved once, and the metadata
 * says "head.weight": "embed.weight". If the saved tensor is renamed, the value follows it, and the
 * key takes the name that its own rule gives.
 */
static bool copy_item(axm_checkpoint *checkpoint, const cJSON *item, cJSON *copy) {
    const char *key = item->string;
    axm_record_kind kind;
    const char *owner = axm_recorded_name(key, &kind);
    if (owner != NULL && is_rewritten(checkpoint, owner)) {
        return true;
    }
    const bool may_tie = owner == NULL && cJSON_IsString(item) && strcmp(key, "format") != 0;
    const axm_stored *saved =
        may_tie ? axm_shards_find(&checkpoint->shards, item->valuestring) : NULL;
    if (saved == NULL || saved->new_name == NULL) {
        return axm_json_add(copy, key, cJSON_Duplicate(item, true));
    }
    const axm_rule_glob *glob = axm_rules_match(&checkpoint->rules, key, NULL, false);
    if (glob != NULL && glob->rule->name != NULL && glob->rule->pieces == NULL) {
        key = axm_rule_name(glob, key, 0, &checkpoint->arena);
    }
    return key != NULL && axm_json_add(copy, key, cJSON_CreateString(saved->new_name));
}

static bool copy_items(axm_checkpoint *checkpoint, const cJSON *metadata, cJSON *copy) {
    bool ok = copy != NULL;
    for (const cJSON *item = metadata ? metadata->child : NULL; ok && item; item = item->next) {
        ok = copy_item(checkpoint, item, copy);
    }
    return ok;
}

/* The records come last and by name, so that a second run writes the same bytes. */
static bool fill_shards(axm_checkpoint *checkpoint, const cJSON *settings) {
    const axm_shards *shards = &checkpoint->shards;
    bool ok = true;
    for (axm_shard *shard = shards->list; ok && shard < shards->list + shards->count; shard++) {
        cJSON *metadata = shard->new_metadata = cJSON_CreateObject();
        ok = copy_items(checkpoint, shard->metadata, metadata);
        for (const cJSON *item = settings->child; ok && item != NULL; item = item->next) {
            ok = axm_set_member(metadata, item->string, cJSON_CreateString(item->valuestring));
        }
        ok = ok && axm_add_default_format(metadata);
    }
    for (int i = 0; ok && i < checkpoint->results.count; i++) {
        const axm_result *result = checkpoint->results_by_name[i];
        cJSON *metadata = result->step->sources[0]->shard->new_metadata;
        for (axm_record_kind kind = 0; ok && kind < AXM_RECORD_KINDS; kind++) {
            const char *text = result->records[kind];
            ok = text == NULL || axm_add_record(metadata, kind, result->target.name, text);
        }
    }
    return ok;
}

static bool fill_index(axm_checkpoint *checkpoint) {
    cJSON *root = checkpoint->shards.index.root;
    const cJSON *earlier = cJSON_GetObjectItemCaseSensitive(root, "metadata");
    cJSON *metadata = cJSON_CreateObject();
    const bool ok = copy_items(checkpoint, cJSON_IsObject(earlier) ? earlier : NULL, metadata);
    return axm_set_member(root, "metadata", metadata) && ok;
}

axm_status axm_checkpoint_plan_metadata(axm_checkpoint *checkpoint, axm_error *error) {
    const axm_checkpoint_spec *spec = &checkpoint->spec;
    cJSON *settings = cJSON_CreateObject();
    axm_status status = settings != NULL ? AXM_OK : axm_out_of_memory(error);
    for (size_t i = 0; status == AXM_OK && i < spec->metadata_count; i++) {
        status = add_setting(settings, spec->metadata[i], &checkpoint->arena, error);
    }
    if (status == AXM_OK && cJSON_GetObjectItemCaseSensitive(settings, "format") == NULL) {
        status = add_target_format(settings, &checkpoint->rules, error);
    }
    if (status == AXM_OK && (!fill_shards(checkpoint, settings) ||
                             (checkpoint->shards.index.root != NULL && !fill_index(checkpoint)))) {
        status = axm_out_of_memory(error);
    }
    cJSON_Delete(settings);
    return status;
}
