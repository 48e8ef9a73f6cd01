/*
 * An output folder that appears complete or not at all. Errors do not name it.
 *
 * The files are written in .axismap-XXXXXX/new. If the folder does not exist, that is renamed to
 * it. If it does, its other files must stay, so the temporary folder lies inside it, and a commit
 * is these renames. A failure undoes them.
 *
 *     1. .axismap-XXXXXX becomes .axismap-commit
 *     2. the earlier output goes into its "old", index first
 *     3. its "new" becomes "ready"
 *     4. the new files come out of "ready", index last
 *
 * So old and new shards never lie together, and an index lies only with all of its shards. After a
 * kill, the rest of the folder's files are in "ready" if that exists, and else in "old". Planning
 * reads them there, and the next run that writes the folder first brings them out.
 */
#ifndef AXM_TOOLS_CHECKPOINT_FOLDER_H
#define AXM_TOOLS_CHECKPOINT_FOLDER_H

#include "support/arena.h"
#include "tools/formats/output.h"

/* Zero-initialised, it has nothing to close. */
typedef struct axm_folder {
    axm_arena arena;
    const axm_output_host *host;
    const char *path;
    bool exists;
    const char *const *names; /* of the files to write, the index last */
    size_t count;
    AXM_LIST(const char *) earlier; /* the names of the files to replace, the index first */

    const char *temporary;
    const char **leftovers; /* the new files, then the folders to remove, then NULL */
} axm_folder;

/* Where a commit that was killed has left the rest of a folder's files; or NULL. */
const char *axm_folder_aside(const char *path, axm_arena *arena);

/* A file's own path, or the one that such a commit has left it at. */
const char *axm_folder_locate(const char *path, axm_arena *arena);

/*
 * Checks that the files can take their places, and changes nothing. The names and the host
 * are borrowed. Whether this succeeds or not, call axm_folder_close() in the end.
 */
axm_status axm_folder_plan(axm_folder *folder, const char *path, const char *const *names,
                           size_t count, const axm_output_host *host, axm_error *error);

axm_status axm_folder_create(axm_folder *folder, axm_error *error);

/* Opens one of the files, with the mode of the one it replaces. Finish it, but do not commit it. */
axm_status axm_folder_open_file(axm_folder *folder, size_t number, axm_output *output,
                                axm_error *error);

axm_status axm_folder_commit(axm_folder *folder, axm_error *error);

/* Removes what was not committed. */
void axm_folder_close(axm_folder *folder);

#endif
