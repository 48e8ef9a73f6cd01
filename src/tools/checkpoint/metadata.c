#include "tools/checkpoint/metadata.h"

#include <stdlib.h>
#include <string.h>

#include "support/json/utf8.h"
#include "support/text.h"
#include "tools/checkpoint/checkpoint.h"

static int by_key(const void *a, const void *b) {
    return strcmp(((const axm_metadata_item *)a)->key, ((const axm_metadata_item *)b)->key);
}

static axm_status parse_setting(axm_metadata_item *item, const char *text, axm_arena *arena,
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
    char *copy = axm_arena_text(arena, text, length);
    if (copy == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the metadata");
    }
    copy[key_length] = '\0';
    *item = (axm_metadata_item){copy, copy + key_length + 1};
    return AXM_OK;
}

axm_status axm_metadata_settings_parse(axm_metadata_settings *settings, const char *const *texts,
                                       size_t count, axm_arena *arena, axm_error *error) {
    axm_metadata_item *items = AXM_NEW(arena, axm_metadata_item, count);
    if (items == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for the metadata");
    }
    for (size_t i = 0; i < count; i++) {
        AXM_TRY(parse_setting(&items[i], texts[i], arena, error));
    }
    qsort(items, count, sizeof *items, by_key);
    for (size_t i = 1; i < count; i++) {
        if (by_key(&items[i - 1], &items[i]) == 0) {
            return AXM_FAIL(error, AXM_INVALID, "the metadata key \"%.100s\" is given twice",
                            items[i].key);
        }
    }
    *settings = (axm_metadata_settings){items, count};
    return AXM_OK;
}

/* Whether a result has the name and this record of its source, which then stays where it is. */
static bool keeps_record(const axm_result *result, axm_record_kind kind) {
    return result->records[kind] == result->step->sources[0]->records[kind] &&
           strcmp(result->target.name, result->target.source->name) == 0;
}

/* A record of no tensor is kept like any other key, unless a result would inherit it. */
static bool keeps_item(const axm_checkpoint *checkpoint, const axm_shard *shard,
                       const cJSON *item) {
    axm_record_kind kind;
    const char *name = axm_recorded_name(item->string, &kind);
    if (name == NULL) {
        return true;
    }
    const axm_result *result = axm_checkpoint_find_result(checkpoint, name);
    return result != NULL ? result->step->sources[0]->shard == shard && keeps_record(result, kind)
                          : axm_shards_find(&checkpoint->shards, name) == NULL;
}

static bool add_item(cJSON *metadata, const char *key, const char *value) {
    return axm_json_add(metadata, key, cJSON_CreateStringReference(value));
}

static bool add_settings(cJSON *metadata, const axm_checkpoint *checkpoint,
                         const axm_shard *shard) {
    const axm_metadata_settings *settings = &checkpoint->metadata;
    bool *is_placed = calloc(settings->count + 1, sizeof *is_placed);
    bool ok = is_placed != NULL;
    for (const cJSON *item = shard->metadata ? shard->metadata->child : NULL; ok && item != NULL;
         item = item->next) {
        const axm_metadata_item key = {.key = item->string};
        const axm_metadata_item *setting =
            bsearch(&key, settings->items, settings->count, sizeof key, by_key);
        if (setting != NULL) {
            is_placed[setting - settings->items] = true;
        }
        ok = !keeps_item(checkpoint, shard, item) ||
             add_item(metadata, item->string, setting ? setting->value : item->valuestring);
    }
    for (size_t i = 0; ok && i < settings->count; i++) {
        ok = is_placed[i] || add_item(metadata, settings->items[i].key, settings->items[i].value);
    }
    free(is_placed);
    return ok;
}

static bool add_records(cJSON *metadata, const axm_result *result, axm_arena *keys) {
    bool ok = true;
    for (axm_record_kind kind = 0; ok && kind < AXM_RECORD_KINDS; kind++) {
        if (result->records[kind] != NULL && !keeps_record(result, kind)) {
            axm_arena_reset(keys);
            const char *key =
                axm_arena_print(keys, "%s%s", axm_record_prefixes[kind], result->target.name);
            ok = key != NULL && add_item(metadata, key, result->records[kind]);
        }
    }
    return ok;
}

cJSON *axm_metadata_create(const axm_checkpoint *checkpoint, const axm_shard *shard, int first,
                           int end) {
    cJSON *metadata = cJSON_CreateObject();
    axm_arena keys = {0};
    const size_t count = (size_t)(end - first);
    const axm_result **sorted = (const axm_result **)calloc(count + 1, sizeof(axm_result *));
    bool ok = metadata != NULL && sorted != NULL && add_settings(metadata, checkpoint, shard);
    if (ok && count > 0) {
        memcpy((void *)sorted, (void *)&checkpoint->results.items[first],
               count * sizeof(axm_result *));
        qsort((void *)sorted, count, sizeof(axm_result *), axm_results_by_name);
    }
    for (size_t i = 0; ok && i < count; i++) {
        ok = add_records(metadata, sorted[i], &keys);
    }
    free((void *)sorted);
    axm_arena_free(&keys);
    if (!ok) {
        cJSON_Delete(metadata);
    }
    return ok ? metadata : NULL;
}
