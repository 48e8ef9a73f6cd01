#include "tools/checkpoint/metadata.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/arithmetic.h"
#include "support/json/utf8.h"
#include "support/text.h"
#include "tools/checkpoint/checkpoint.h"

/* The "format" that loaders expect, for each framework whose presets a rule may convert to. */
static const struct {
    const char *presets;
    const char *format;
} formats[] = {
    {"torch:", "pt"}, {"mlx:", "mlx"}, {"flax:", "flax"}, {"keras:", "tf"}, {"tensorflow:", "tf"}};

static axm_status out_of_memory(axm_error *error) {
    return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the metadata");
}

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
               : out_of_memory(error);
}

static axm_status add_target_format(cJSON *settings, const axm_rules *rules, axm_error *error) {
    const char *found = NULL;
    for (int i = 0; i < rules->list.count; i++) {
        const axm_weight_rule *rule = rules->list.items[i];
        for (size_t f = 0; rule->winner == rule && rule->to && f < AXM_COUNT_OF(formats); f++) {
            if (strncasecmp(rule->to, formats[f].presets, strlen(formats[f].presets)) != 0) {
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
               : out_of_memory(error);
}

static bool replace_text(char **text, const char *replacement) {
    char *copy = replacement != NULL ? cJSON_malloc(strlen(replacement) + 1) : NULL;
    if (copy != NULL) {
        memcpy(copy, replacement, strlen(replacement) + 1);
        cJSON_free(*text);
        *text = copy;
    }
    return copy != NULL;
}

/*
 * Tied weights are saved once, and the metadata says "lm_head.weight": "embed.weight". Where the
 * saved tensor is renamed, the value follows it, and the key takes the name that its own rule
 * gives.
 */
static bool follow_ties(axm_checkpoint *checkpoint, cJSON *metadata) {
    bool ok = true;
    for (cJSON *item = cJSON_IsObject(metadata) ? metadata->child : NULL; ok && item;
         item = item->next) {
        const axm_stored *saved =
            cJSON_IsString(item) ? axm_shards_find(&checkpoint->shards, item->valuestring) : NULL;
        axm_record_kind kind;
        if (saved == NULL || saved->new_name == NULL || strcmp(item->string, "format") == 0 ||
            axm_recorded_name(item->string, &kind) != NULL) {
            continue;
        }
        ok = replace_text(&item->valuestring, saved->new_name);
        const axm_rule_glob *glob = axm_rules_match(&checkpoint->rules, item->string, NULL, false);
        if (ok && glob != NULL && glob->rule->name != NULL && glob->rule->pieces == NULL) {
            ok = replace_text(&item->string,
                              axm_rule_name(glob, item->string, 0, &checkpoint->arena));
        }
    }
    return ok;
}

static axm_status apply_settings(axm_checkpoint *checkpoint, cJSON *settings, axm_error *error) {
    const axm_checkpoint_spec *spec = &checkpoint->spec;
    axm_shards *shards = &checkpoint->shards;
    for (size_t i = 0; i < spec->metadata_count; i++) {
        AXM_TRY(add_setting(settings, spec->metadata[i], &checkpoint->arena, error));
    }
    if (cJSON_GetObjectItemCaseSensitive(settings, "format") == NULL) {
        AXM_TRY(add_target_format(settings, &checkpoint->rules, error));
    }
    bool ok =
        follow_ties(checkpoint, cJSON_GetObjectItemCaseSensitive(shards->index.root, "metadata"));
    for (axm_shard *shard = shards->list; ok && shard < shards->list + shards->count; shard++) {
        if (shard->metadata == NULL) {
            shard->metadata = cJSON_CreateObject();
            ok = axm_set_member(shard->reader.state, AXM_SAFETENSORS_METADATA, shard->metadata);
        }
        ok = ok && follow_ties(checkpoint, shard->metadata);
        for (const cJSON *item = settings->child; ok && item != NULL; item = item->next) {
            ok = axm_set_member(shard->metadata, item->string,
                                cJSON_CreateString(item->valuestring));
        }
        ok = ok && axm_add_default_format(shard->metadata);
    }
    return ok ? AXM_OK : out_of_memory(error);
}

axm_status axm_metadata_plan(axm_checkpoint *checkpoint, axm_error *error) {
    cJSON *settings = cJSON_CreateObject();
    const axm_status status =
        settings != NULL ? apply_settings(checkpoint, settings, error) : out_of_memory(error);
    cJSON_Delete(settings);
    return status;
}

/* A record of no tensor is kept like any other key, unless a result would inherit it. */
static bool keeps_item(const axm_checkpoint *checkpoint, const cJSON *item) {
    axm_record_kind kind;
    const char *name = axm_recorded_name(item->string, &kind);
    return name == NULL || (axm_checkpoint_find_result(checkpoint, name) == NULL &&
                            axm_shards_find(&checkpoint->shards, name) == NULL);
}

cJSON *axm_metadata_create(const axm_checkpoint *checkpoint, const axm_shard *shard, int first,
                           int end) {
    cJSON *metadata = cJSON_CreateObject();
    const size_t count = (size_t)(end - first);
    const axm_result **sorted = (const axm_result **)calloc(count + 1, sizeof(axm_result *));
    bool ok = metadata != NULL && sorted != NULL;
    for (const cJSON *item = shard->metadata->child; ok && item != NULL; item = item->next) {
        ok = !keeps_item(checkpoint, item) ||
             axm_json_add(metadata, item->string, cJSON_CreateStringReference(item->valuestring));
    }
    if (ok && count > 0) {
        memcpy((void *)sorted, (void *)&checkpoint->results.items[first],
               count * sizeof(axm_result *));
        qsort((void *)sorted, count, sizeof(axm_result *), axm_results_by_name);
    }
    for (size_t i = 0; ok && i < count; i++) {
        for (axm_record_kind kind = 0; ok && kind < AXM_RECORD_KINDS; kind++) {
            const char *text = sorted[i]->records[kind];
            ok = text == NULL || axm_add_record(metadata, kind, sorted[i]->target.name, text);
        }
    }
    free((void *)sorted);
    if (!ok) {
        cJSON_Delete(metadata);
    }
    return ok ? metadata : NULL;
}
