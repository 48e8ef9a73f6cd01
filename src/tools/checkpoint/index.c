#include "tools/checkpoint/index.h"

#include <string.h>

#include "tools/formats/dense.h"
#include "tools/formats/reader.h"
#include "tools/formats/safetensors/safetensors.h"

enum { MAX_INDEX_SIZE = AXM_SAFETENSORS_MAX_HEADER_SIZE };

static const char own_files_key[] = "axismap.files";

const char *axm_unsharded_name(const char *name, axm_arena *arena) {
    const char *marker = strstr(name, ".safetensors.index.");
    const char *end = strrchr(name, '.');
    if (marker == NULL || strcmp(end, ".json") != 0) {
        return NULL;
    }
    const char *variant = marker + strlen(".safetensors.index");
    return axm_arena_print(arena, "%.*s%.*s.safetensors", (int)(marker - name), name,
                           (int)(end - variant), variant);
}

/* Only the path's text counts. A link may lead anywhere, as a hub's cache is made of links. */
static bool stays_inside(const char *path) {
    for (const char *part = path; part != NULL; part = strchr(part, '/')) {
        part += *part == '/' ? 1 : 0;
        if (strncmp(part, "..", 2) == 0 && (part[2] == '/' || part[2] == '\0')) {
            return false;
        }
    }
    return path[0] != '/';
}

static axm_status check_shard(const cJSON *item, axm_error *error) {
    const char *path = cJSON_GetStringValue(item);
    if (path == NULL || path[0] == '\0') {
        return AXM_FAIL(error, AXM_INVALID, "the shard of \"%.160s\" is not a file's name",
                        item->string);
    }
    if (!stays_inside(path)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the shard of \"%.160s\", \"%.160s\", lies outside the index's folder; "
                        "move it there, and correct the index",
                        item->string, path);
    }
    return AXM_OK;
}

static bool lists_own_files(const cJSON *files) {
    for (const cJSON *file = cJSON_IsObject(files) ? files->child : NULL; file; file = file->next) {
        if (strchr(file->string, '/') != NULL || !stays_inside(file->string)) {
            return false;
        }
    }
    return cJSON_IsObject(files);
}

axm_status axm_shard_index_parse(axm_shard_index *index, const char *text, size_t length,
                                 axm_error *error) {
    /* Some editors start a file with a byte order mark. */
    const size_t mark = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    const cJSON *metadata = NULL;
    *index = (axm_shard_index){0};
    const axm_status status =
        axm_json_parse(&index->root, text + mark, length - mark, MAX_INDEX_SIZE, error);
    if (status == AXM_INVALID) {
        axm_error_prefix(error, "an index must be strict JSON: ");
    }
    AXM_TRY(status);
    AXM_TRY(axm_json_member(index->root, "weight_map", &index->weight_map, error));
    AXM_TRY(axm_json_member(index->root, "metadata", &metadata, error));
    AXM_TRY(axm_json_member(index->root, own_files_key, &index->own_files, error));
    if (index->weight_map == NULL || !cJSON_IsObject(index->weight_map)) {
        return AXM_FAIL(
            error, AXM_INVALID,
            "it has no \"weight_map\" object, so it is no index of shards; name " AXM_INDEX_NAME
            ", or its folder");
    }
    for (const cJSON *item = index->weight_map->child; item != NULL; item = item->next) {
        AXM_TRY(check_shard(item, error));
    }
    index->own_files = lists_own_files(index->own_files) ? index->own_files : NULL;
    return AXM_OK;
}

axm_status axm_shard_index_read(axm_shard_index *index, const char *path, axm_error *error) {
    axm_reader file = {0};
    const char *text = NULL;
    *index = (axm_shard_index){0};
    AXM_TRY(axm_input_open(&file.input, path, error));
    axm_status status = AXM_LIMIT;
    if (file.input.size > MAX_INDEX_SIZE) {
        axm_error_set(error, "an index is past the limit of 100 MB");
    } else {
        status = axm_dense_header(&file, 0, file.input.size, &text, error);
    }
    if (status == AXM_OK) {
        status = axm_shard_index_parse(index, text, (size_t)file.input.size, error);
    }
    axm_reader_close(&file);
    return status;
}

void axm_shard_index_release(axm_shard_index *index) {
    cJSON_Delete(index->root);
    *index = (axm_shard_index){0};
}

/* The parser keeps the spelling of a number that a double may not hold. */
static void keep_spellings(cJSON *item) {
    for (; item != NULL; item = item->next) {
        if (cJSON_IsNumber(item) && item->valuestring != NULL) {
            item->type = cJSON_Raw;
        }
        keep_spellings(item->child);
    }
}

bool axm_set_member(cJSON *object, const char *key, cJSON *item) {
    cJSON *earlier = cJSON_GetObjectItemCaseSensitive(object, key);
    if (earlier == NULL || item == NULL) {
        return axm_json_add(object, key, item);
    }
    item->string = earlier->string;
    earlier->string = NULL;
    return cJSON_ReplaceItemViaPointer(object, earlier, item);
}

char *axm_shard_index_print(const axm_shard_index *earlier, axm_index_contents contents) {
    cJSON *root = earlier->root ? cJSON_Duplicate(earlier->root, true) : cJSON_CreateObject();
    keep_spellings(root);
    bool ok = cJSON_IsObject(cJSON_GetObjectItemCaseSensitive(root, "metadata")) ||
              axm_set_member(root, "metadata", cJSON_CreateObject());
    cJSON *metadata = cJSON_GetObjectItemCaseSensitive(root, "metadata");
    ok = ok && axm_set_member(metadata, "total_size", axm_json_create_integer(contents.total_size));
    if (ok && cJSON_GetObjectItemCaseSensitive(metadata, "total_parameters") != NULL) {
        ok = axm_set_member(metadata, "total_parameters",
                            axm_json_create_integer(contents.total_parameters));
    }
    ok = axm_set_member(root, "weight_map", contents.weight_map) && ok;
    ok = axm_set_member(root, own_files_key, contents.own_files) && ok;
    char *text = ok ? cJSON_Print(root) : NULL;
    cJSON_Delete(root);
    return text;
}
