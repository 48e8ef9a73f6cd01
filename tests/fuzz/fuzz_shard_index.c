/* An index of shards. No accepted path leaves its folder, and what we print of it reads back. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "tools/checkpoint/index.h"

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

/* Walks the path, as the system would without links. */
static void check_path(const char *path) {
    require(path[0] != '/');
    for (int depth = 0; *path != '\0'; path += strspn(path, "/")) {
        const size_t length = strcspn(path, "/");
        const bool is_dots = strspn(path, ".") == length;
        depth += is_dots && length == 2 ? -1 : is_dots && length == 1 ? 0 : 1;
        require(depth >= 0);
        path += length;
    }
}

static char *print_with_one_tensor(const axm_shard_index *index) {
    const axm_index_contents contents = {cJSON_CreateObject(), cJSON_CreateObject(), 24, 6};
    require(axm_json_add(contents.weight_map, "w", cJSON_CreateString("a.safetensors")));
    require(axm_json_add(contents.own_files, "a.safetensors", axm_json_create_integer(96)));
    char *text = axm_shard_index_print(index, contents);
    require(text != NULL);
    return text;
}

static void check_printing(const axm_shard_index *index) {
    char *text = print_with_one_tensor(index);
    axm_shard_index again;
    require(axm_shard_index_parse(&again, text, strlen(text), NULL) == AXM_OK);
    require(cJSON_GetArraySize(again.weight_map) == 1 && again.own_files != NULL);
    char *second = print_with_one_tensor(&again);
    require(strcmp(text, second) == 0);
    axm_shard_index_release(&again);
    cJSON_free(text);
    cJSON_free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    axm_shard_index index;
    axm_error error;
    if (axm_shard_index_parse(&index, size > 0 ? (const char *)data : "", size, &error) == AXM_OK) {
        for (const cJSON *item = index.weight_map->child; item != NULL; item = item->next) {
            check_path(item->valuestring);
        }
        for (const cJSON *item = index.own_files ? index.own_files->child : NULL; item != NULL;
             item = item->next) {
            require(strchr(item->string, '/') == NULL);
            check_path(item->string);
        }
        check_printing(&index);
    }
    axm_shard_index_release(&index);
    return 0;
}
