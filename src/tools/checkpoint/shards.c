#include "tools/checkpoint/shards.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "support/context.h"
#include "support/json/utf8.h"
#include "support/table.h"
#include "support/text.h"
#include "tools/checkpoint/folder.h"
#include "tools/formats/reader.h"
#include "tools/formats/registry.h"

typedef AXM_LIST(const char *) name_list;

static bool ends_with(const char *text, const char *ending) {
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static int by_tensor_name(const void *a, const void *b) {
    return strcmp((*(axm_stored *const *)a)->entry->name, (*(axm_stored *const *)b)->entry->name);
}

static int by_last_part(const void *a, const void *b) {
    return strcmp(last_part(*(const char *const *)a), last_part(*(const char *const *)b));
}

axm_stored *axm_shards_find(const axm_shards *shards, const char *name) {
    const axm_stored *key = &(axm_stored){.entry = &(axm_entry){.name = name}};
    axm_stored **found =
        (axm_stored **)bsearch((const void *)&key, (void *)shards->by_name, shards->tensor_count,
                               sizeof(axm_stored *), by_tensor_name);
    return found != NULL ? *found : NULL;
}

static axm_status open_shard(axm_shard *shard, const char *path, axm_error *error) {
    shard->path = path;
    shard->name = last_part(path);
    const axm_status status =
        axm_reader_open_as(&shard->reader, path, &axm_safetensors_format, error);
    if (status == AXM_WRONG_TYPE) {
        axm_add_remedy(status, "use convert for it", error);
    }
    AXM_TRY(axm_add_context(path, status, error));
    const cJSON *metadata =
        cJSON_GetObjectItemCaseSensitive(shard->reader.state, AXM_SAFETENSORS_METADATA);
    shard->metadata = cJSON_IsObject(metadata) ? metadata : NULL;
    return AXM_OK;
}

static void find_records(const axm_shards *shards, const axm_shard *shard) {
    for (const cJSON *item = shard->metadata ? shard->metadata->child : NULL; item != NULL;
         item = item->next) {
        axm_record_kind kind;
        const char *name = axm_recorded_name(item->string, &kind);
        axm_stored *tensor = name != NULL ? axm_shards_find(shards, name) : NULL;
        if (tensor != NULL && tensor->shard == shard) {
            tensor->records[kind] = item->valuestring;
        }
    }
}

static axm_status list_tensors(axm_shards *shards, size_t count, axm_error *error) {
    shards->tensors = AXM_NEW(&shards->arena, axm_stored, count);
    shards->by_name = AXM_NEW(&shards->arena, axm_stored *, count);
    if (shards->arena.failed) {
        return axm_out_of_memory(error);
    }
    for (axm_shard *shard = shards->list; shard < shards->list + shards->count; shard++) {
        for (size_t i = 0; i < shard->reader.entry_count; i++) {
            axm_stored *tensor = &shards->tensors[shards->tensor_count];
            *tensor = (axm_stored){.shard = shard, .entry = &shard->reader.entries[i]};
            shards->by_name[shards->tensor_count++] = tensor;
        }
    }
    qsort((void *)shards->by_name, count, sizeof(axm_stored *), by_tensor_name);
    for (size_t i = 1; i < count; i++) {
        const axm_stored *first = shards->by_name[i - 1];
        const axm_stored *second = shards->by_name[i];
        if (strcmp(first->entry->name, second->entry->name) == 0) {
            axm_error_set(error, "it is in %.160s too; keep one of the two", second->shard->name);
            axm_entry_add_context(first->entry, AXM_INVALID, error);
            return axm_add_context(first->shard->path, AXM_INVALID, error);
        }
    }
    for (size_t i = 0; i < shards->count; i++) {
        find_records(shards, &shards->list[i]);
    }
    return AXM_OK;
}

static axm_status open_shards(axm_shards *shards, name_list paths, axm_error *error) {
    shards->list = AXM_NEW(&shards->arena, axm_shard, paths.count);
    if (shards->arena.failed) {
        return axm_out_of_memory(error);
    }
    if (paths.count > 1) {
        qsort((void *)paths.items, (size_t)paths.count, sizeof *paths.items, by_last_part);
    }
    size_t tensor_count = 0;
    for (int i = 0; i < paths.count; i++) {
        /* The output has no folders inside it. */
        if (i > 0 && by_last_part((void *)&paths.items[i - 1], (void *)&paths.items[i]) == 0) {
            axm_error_set(error, "another shard, %.160s, has the same name; rename one",
                          paths.items[i - 1]);
            return axm_add_context(paths.items[i], AXM_INVALID, error);
        }
        const char *path = axm_folder_locate(paths.items[i], &shards->arena);
        AXM_TRY(open_shard(&shards->list[shards->count++], path, error));
        tensor_count += shards->list[i].reader.entry_count;
    }
    return list_tensors(shards, tensor_count, error);
}

static axm_status open_index(axm_shards *shards, const char *path, axm_error *error) {
    axm_arena *arena = &shards->arena;
    shards->index_name = last_part(path);
    const char *located = axm_folder_locate(path, arena);
    AXM_TRY(axm_add_context(path, axm_shard_index_read(&shards->index, located, error), error));
    const int folder_length = (int)(shards->index_name - path);
    name_list paths = {0};
    axm_table seen = {0};
    for (const cJSON *item = shards->index.weight_map->child; item != NULL; item = item->next) {
        const char *name = item->valuestring + (strncmp(item->valuestring, "./", 2) == 0 ? 2 : 0);
        const size_t count = seen.count;
        axm_table_intern(&seen, arena, name, strlen(name), strlen(name));
        if (seen.count > count) {
            const char *shard = axm_arena_print(arena, "%.*s%s", folder_length, path, name);
            (void)AXM_APPEND(arena, paths, shard);
        }
    }
    AXM_TRY(open_shards(shards, paths, error));
    for (const cJSON *item = shards->index.weight_map->child; item != NULL; item = item->next) {
        const axm_stored *tensor = axm_shards_find(shards, item->string);
        if (tensor == NULL || strcmp(tensor->shard->name, last_part(item->valuestring)) != 0) {
            axm_error_set(error,
                          "it puts \"%.160s\" in %.160s, which has no such tensor; copy the "
                          "checkpoint again",
                          item->string, item->valuestring);
            return axm_add_context(path, AXM_INVALID, error);
        }
    }
    return AXM_OK;
}

/* A folder's paths. Hidden files are left out, such as those that macOS adds to an archive. */
typedef struct folder_listing {
    name_list indexes;
    name_list variants; /* indexes such as model.safetensors.index.fp16.json */
    name_list files;
} folder_listing;

/* Adds the files in `place`, as files of the folder `path`. */
static axm_status list_folder(const char *path, const char *place, folder_listing *found,
                              axm_arena *arena, axm_error *error) {
    DIR *folder = opendir(place);
    if (folder == NULL) {
        return axm_cannot_open(error);
    }
    const struct dirent *file = NULL;
    while (errno = 0, (file = readdir(folder)) != NULL) {
        const char *name = file->d_name;
        name_list *list = ends_with(name, ".safetensors.index.json") ? &found->indexes
                          : axm_unsharded_name(name, arena) != NULL  ? &found->variants
                          : ends_with(name, ".safetensors")          ? &found->files
                                                                     : NULL;
        if (name[0] != '.' && list != NULL) {
            name = axm_arena_print(arena, "%s%s%s", path, ends_with(path, "/") ? "" : "/", name);
            (void)AXM_APPEND(arena, *list, name);
        }
    }
    const axm_status status = errno != 0 ? axm_cannot_open(error) : AXM_OK;
    closedir(folder);
    return arena->failed ? axm_out_of_memory(error) : status;
}

/* Loaders take model.safetensors before an index, so the folder would mean two checkpoints. */
static axm_status check_unlisted(axm_shards *shards, name_list files, axm_error *error) {
    const char *unsharded = axm_unsharded_name(shards->index_name, &shards->arena);
    for (int i = 0; i < files.count; i++) {
        const char *name = last_part(files.items[i]);
        bool is_rival = strcmp(name, "model.safetensors") == 0 ||
                        (unsharded != NULL && strcmp(name, unsharded) == 0);
        for (size_t shard = 0; is_rival && shard < shards->count; shard++) {
            is_rival = strcmp(shards->list[shard].name, name) != 0;
        }
        if (is_rival) {
            return AXM_FAIL(error, AXM_INVALID,
                            "this folder has %.120s and %.120s, which does not list it; name the "
                            "one to read",
                            name, shards->index_name);
        }
    }
    return shards->arena.failed ? axm_out_of_memory(error) : AXM_OK;
}

/* Without an index, only a name such as model-00002-of-00005 tells that a shard is missing. */
static axm_status check_files(name_list files, axm_error *error) {
    if (files.count == 0) {
        return AXM_FAIL(error, AXM_INVALID,
                        "this folder has no .safetensors file; save the checkpoint as safetensors");
    }
    for (int i = 0; i < files.count; i++) {
        const char *name = last_part(files.items[i]);
        const char *of = strstr(name, "-of-");
        const char *digits = of != NULL ? of + strlen("-of-") : "";
        int64_t count = 0;
        if (axm_scan_count(&digits, &count) && *digits == '.' && count > files.count) {
            return AXM_FAIL(error, AXM_INVALID,
                            "a shard is missing: %.160s is one of %" PRId64 ", but there are %d; "
                            "copy the checkpoint again",
                            name, count, files.count);
        }
        if (axm_utf8_valid_length(name, strlen(name)) != strlen(name)) {
            return AXM_FAIL(error, AXM_INVALID,
                            "an index cannot hold the name %.160s, which is not UTF-8; rename it",
                            name);
        }
    }
    return AXM_OK;
}

static axm_status open_folder(axm_shards *shards, const char *path, axm_error *error) {
    folder_listing found = {0};
    axm_arena *arena = &shards->arena;
    AXM_TRY(axm_add_context(path, list_folder(path, path, &found, arena, error), error));
    const char *aside = axm_folder_aside(path, arena);
    if (aside != NULL) {
        AXM_TRY(axm_add_context(aside, list_folder(path, aside, &found, arena, error), error));
    }
    const name_list indexes = found.indexes.count > 0 ? found.indexes : found.variants;
    if (indexes.count > 1) {
        axm_error_set(error, "this folder has %d indexes; name one, such as %.160s", indexes.count,
                      indexes.items[0]);
        return axm_add_context(path, AXM_INVALID, error);
    }
    if (indexes.count == 1) {
        AXM_TRY(open_index(shards, indexes.items[0], error));
        return axm_add_context(path, check_unlisted(shards, found.files, error), error);
    }
    shards->index_name = AXM_INDEX_NAME;
    AXM_TRY(axm_add_context(path, check_files(found.files, error), error));
    return open_shards(shards, found.files, error);
}

axm_status axm_shards_open(axm_shards *shards, const char *path, axm_error *error) {
    *shards = (axm_shards){0};
    path = axm_arena_copy_text(&shards->arena, path);
    if (path == NULL) {
        return axm_out_of_memory(error);
    }
    struct stat facts;
    if (stat(path, &facts) == 0 && S_ISDIR(facts.st_mode)) {
        return open_folder(shards, path, error);
    }
    return ends_with(path, ".json") ? open_index(shards, path, error)
                                    : open_shards(shards, (name_list){&path, 1, 1}, error);
}

void axm_shards_close(axm_shards *shards) {
    for (size_t i = 0; i < shards->count; i++) {
        axm_reader_close(&shards->list[i].reader);
        cJSON_Delete(shards->list[i].new_metadata);
    }
    axm_shard_index_release(&shards->index);
    axm_arena_free(&shards->arena);
    *shards = (axm_shards){0};
}
