#include "tools/checkpoint/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "support/context.h"
#include "tools/checkpoint/index.h"

#define COMMIT ".axismap-commit"

typedef struct renaming {
    const char *from;
    const char *to;
} renaming;

typedef AXM_LIST(renaming) renaming_list;

/* It follows no link, since a folder from elsewhere could lead the recovery to any files. */
static int open_inside(int parent, const char *name) {
    return openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Removes a folder of the commit. Its files go to `target`, index last, or for -1 are deleted. */
static bool dissolve(int commit, const char *name, int target) {
    const int source = open_inside(commit, name);
    DIR *files = source >= 0 ? fdopendir(source) : NULL;
    if (files == NULL) {
        return errno == ENOENT;
    }
    bool ok = true;
    for (int pass = 0; pass < 2; pass++, rewinddir(files)) {
        for (const struct dirent *file; ok && (file = readdir(files)) != NULL;) {
            const char *own = file->d_name;
            if (strcmp(own, ".") == 0 || strcmp(own, "..") == 0 ||
                (pass == 0 && strstr(own, ".json") != NULL)) {
                continue;
            }
            errno = EEXIST;
            ok = target < 0 ? unlinkat(source, own, 0) == 0
                            : faccessat(target, own, F_OK, 0) != 0 &&
                                  renameat(source, own, target, own) == 0;
        }
    }
    const int cause = errno;
    closedir(files);
    errno = cause;
    return ok && unlinkat(commit, name, AT_REMOVEDIR) == 0;
}

/* "ready" goes only after "old" has, or a kill in between would bring the old files back. */
static bool clear_commit(int folder) {
    const int commit = open_inside(folder, COMMIT);
    if (commit < 0) {
        return errno == ENOENT;
    }
    (void)fsync(commit);
    const bool is_ready = faccessat(commit, "ready", F_OK, 0) == 0;
    const bool ok = dissolve(commit, "old", is_ready ? -1 : folder) &&
                    dissolve(commit, "ready", folder) && dissolve(commit, "new", -1) &&
                    unlinkat(folder, COMMIT, AT_REMOVEDIR) == 0;
    close(commit);
    return ok;
}

/* Waits for a commit that is under way, as that holds the lock. -1 if this is no folder. */
static int open_locked(const char *path) {
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        (void)flock(folder, LOCK_EX);
    }
    return folder;
}

const char *axm_folder_aside(const char *path, axm_arena *arena) {
    const char *ready = axm_arena_print(arena, "%s/" COMMIT "/ready", path);
    const char *aside = ready != NULL && access(ready, F_OK) == 0
                            ? ready
                            : axm_arena_print(arena, "%s/" COMMIT "/old", path);
    return aside != NULL && access(aside, F_OK) == 0 ? aside : NULL;
}

const char *axm_folder_locate(const char *path, axm_arena *arena) {
    struct stat facts;
    if (lstat(path, &facts) == 0) {
        return path;
    }
    const char *slash = strrchr(path, '/');
    const char *name = slash != NULL ? slash + 1 : path;
    const char *folder = axm_arena_print(arena, "%.*s.", (int)(name - path), path);
    const char *aside = folder != NULL ? axm_folder_aside(folder, arena) : NULL;
    const char *moved = aside != NULL ? axm_arena_print(arena, "%s/%s", aside, name) : NULL;
    return moved != NULL ? moved : path;
}

static axm_status recover(const char *path, axm_error *error) {
    const int folder = open_locked(path);
    if (folder < 0) {
        return axm_cannot_write(error);
    }
    axm_status status = AXM_OK;
    if (!clear_commit(folder)) {
        status = AXM_FAIL(error, AXM_SYSTEM,
                          "a run was killed here, and its files in " COMMIT " cannot be put in "
                          "place: %s; allow writing, and move away any file of the same name",
                          strerror(errno));
    }
    close(folder);
    return status;
}

/* NULL if the arena fails, as it has if `parent` is NULL. */
static char *join(axm_folder *folder, const char *parent, const char *name) {
    return parent != NULL ? axm_arena_print(&folder->arena, "%s/%s", parent, name) : NULL;
}

static const char *locate(axm_folder *folder, const char *name) {
    const char *path = join(folder, folder->path, name);
    return path != NULL ? axm_folder_locate(path, &folder->arena) : NULL;
}

static bool look_at(axm_folder *folder, const char *name, struct stat *facts) {
    const char *path = locate(folder, name);
    return path != NULL && lstat(path, facts) == 0;
}

/* Our own files are those that our index lists, at the size that it gives. */
static axm_status find_earlier(axm_folder *folder, axm_error *error) {
    const char *index_name = folder->names[folder->count - 1];
    const char *path = locate(folder, index_name);
    axm_shard_index index = {0};
    const axm_status status = path ? axm_shard_index_read(&index, path, NULL) : AXM_NO_MEMORY;
    if (status == AXM_OK && index.own_files != NULL) {
        (void)AXM_APPEND(&folder->arena, folder->earlier, index_name);
        for (const cJSON *file = index.own_files->child; file != NULL; file = file->next) {
            struct stat facts;
            int64_t size = 0;
            if (axm_json_count(file, &size, NULL) == AXM_OK &&
                look_at(folder, file->string, &facts) && S_ISREG(facts.st_mode) &&
                facts.st_size == size) {
                const char *name = axm_arena_copy_text(&folder->arena, file->string);
                (void)AXM_APPEND(&folder->arena, folder->earlier, name);
            }
        }
    }
    axm_shard_index_release(&index);
    return status == AXM_NO_MEMORY || folder->arena.failed ? axm_out_of_memory(error) : AXM_OK;
}

static axm_status check_free(axm_folder *folder, const char *name, const char *harm,
                             axm_error *error) {
    struct stat facts;
    if (!look_at(folder, name, &facts)) {
        return folder->arena.failed ? axm_out_of_memory(error) : AXM_OK;
    }
    for (int i = 0; i < folder->earlier.count; i++) {
        if (strcmp(folder->earlier.items[i], name) == 0) {
            return AXM_OK;
        }
    }
    return AXM_FAIL(error, AXM_INVALID,
                    "it holds %.160s, which axismap did not write and %s; name another folder, or "
                    "move that file away",
                    name, harm);
}

static axm_status check_place(axm_folder *folder, axm_error *error) {
    folder->earlier.count = 0;
    AXM_TRY(find_earlier(folder, error));
    for (size_t i = 0; i < folder->count; i++) {
        AXM_TRY(check_free(folder, folder->names[i], "will not replace", error));
    }
    /* Loaders take model.safetensors before model.safetensors.index.json. */
    const char *whole = axm_unsharded_name(folder->names[folder->count - 1], &folder->arena);
    return whole != NULL ? check_free(folder, whole, "a loader would read instead", error) : AXM_OK;
}

axm_status axm_folder_plan(axm_folder *folder, const char *path, const char *const *names,
                           size_t count, const axm_output_host *host, axm_error *error) {
    *folder = (axm_folder){.host = host, .names = names, .count = count};
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/') {
        length--;
    }
    folder->path = axm_arena_text(&folder->arena, path, length);
    if (folder->path == NULL) {
        return axm_out_of_memory(error);
    }
    struct stat facts;
    folder->exists = lstat(folder->path, &facts) == 0;
    if (length == 0 || (folder->exists && (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode)))) {
        return AXM_FAIL(error, AXM_INVALID, "this is not a folder; name a new or an existing one");
    }
    return folder->exists ? check_place(folder, error) : AXM_OK;
}

/* mkdtemp() gives a private folder, so the one to keep is made inside it, with the usual mode. */
static axm_status create(axm_folder *folder, axm_error *error) {
    const char *slash = strrchr(folder->path, '/');
    const int parent_length = slash != NULL ? (int)(slash + 1 - folder->path) : 0;
    char *temporary = folder->exists ? join(folder, folder->path, AXM_TEMPORARY_NAME)
                                     : axm_arena_print(&folder->arena, "%.*s" AXM_TEMPORARY_NAME,
                                                       parent_length, folder->path);
    const char **paths = AXM_NEW(&folder->arena, const char *, folder->count + 4);
    if (paths == NULL) {
        return axm_out_of_memory(error);
    }
    if (mkdtemp(temporary) == NULL) {
        return axm_cannot_write(error);
    }
    const char *inner = join(folder, temporary, "new");
    for (size_t i = 0; i < folder->count; i++) {
        paths[i] = join(folder, inner, folder->names[i]);
    }
    const char *old = paths[folder->count + 1] = join(folder, temporary, "old");
    if (folder->arena.failed) {
        (void)remove(temporary);
        return axm_out_of_memory(error);
    }
    paths[folder->count] = inner;
    paths[folder->count + 2] = folder->temporary = temporary;
    folder->leftovers = paths;
    folder->host->remove_on_signal(paths);
    return mkdir(inner, 0777) == 0 && mkdir(old, 0700) == 0 ? AXM_OK : axm_cannot_write(error);
}

axm_status axm_folder_create(axm_folder *folder, axm_error *error) {
    AXM_TRY(folder->exists ? recover(folder->path, error) : AXM_OK);
    folder->host->hold_signals(true);
    const axm_status status = create(folder, error);
    folder->host->hold_signals(false);
    return status;
}

axm_status axm_folder_open_file(axm_folder *folder, size_t number, axm_output *output,
                                axm_error *error) {
    /* A shard that replaces none is as private as the earlier index. */
    struct stat earlier;
    const bool replaces =
        folder->earlier.count > 0 && (look_at(folder, folder->names[number], &earlier) ||
                                      look_at(folder, folder->earlier.items[0], &earlier));
    return axm_output_create(output, folder->leftovers[number], replaces ? &earlier : NULL, error);
}

/* All of them or none, unless even undoing fails, which leaves the rest to the recovery. */
static axm_status rename_all(renaming_list list, axm_error *error) {
    for (int done = 0; done < list.count; done++) {
        if (rename(list.items[done].from, list.items[done].to) != 0) {
            const axm_status status = axm_cannot_write(error);
            while (done > 0 && rename(list.items[done - 1].to, list.items[done - 1].from) == 0) {
                done--;
            }
            return status;
        }
    }
    return AXM_OK;
}

static void add_renaming(axm_folder *folder, renaming_list *list, const char *from,
                         const char *to) {
    (void)AXM_APPEND(&folder->arena, *list, ((renaming){from, to}));
}

static axm_status move_in(axm_folder *folder, axm_error *error) {
    /* Writing may have taken long enough for other files to arrive. */
    AXM_TRY(check_place(folder, error));
    const char *commit = join(folder, folder->path, COMMIT);
    const char *old = join(folder, commit, "old");
    const char *ready = join(folder, commit, "ready");
    renaming_list list = {0};
    add_renaming(folder, &list, folder->temporary, commit);
    for (int i = 0; i < folder->earlier.count; i++) {
        const char *name = folder->earlier.items[i];
        add_renaming(folder, &list, join(folder, folder->path, name), join(folder, old, name));
    }
    add_renaming(folder, &list, join(folder, commit, "new"), ready);
    for (size_t i = 0; i < folder->count; i++) {
        const char *name = folder->names[i];
        add_renaming(folder, &list, join(folder, ready, name), join(folder, folder->path, name));
    }
    return folder->arena.failed ? axm_out_of_memory(error) : rename_all(list, error);
}

axm_status axm_folder_commit(axm_folder *folder, axm_error *error) {
    if (!folder->exists) {
        return rename(folder->leftovers[folder->count], folder->path) == 0
                   ? AXM_OK
                   : axm_cannot_write(error);
    }
    const int locked = open_locked(folder->path);
    if (locked < 0) {
        return axm_cannot_write(error);
    }
    folder->host->hold_signals(true);
    const axm_status status = move_in(folder, error);
    if (status == AXM_OK) {
        (void)clear_commit(locked);
    }
    close(locked);
    folder->host->hold_signals(false);
    return status;
}

void axm_folder_close(axm_folder *folder) {
    if (folder->leftovers != NULL) {
        for (const char **path = folder->leftovers; *path != NULL; path++) {
            (void)remove(*path);
        }
        folder->host->remove_on_signal(NULL);
    }
    axm_arena_free(&folder->arena);
    *folder = (axm_folder){0};
}
