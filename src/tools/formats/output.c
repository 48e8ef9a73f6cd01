#include "tools/formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

enum { MAX_LINKS = 40, MAX_LINK_SIZE = 4096 };

/* Signals and progress wait for a write to end, so a large one goes in pieces. */
enum { PIECE_SIZE = 16 << 20 };

static void hold_nothing(bool hold) {
    (void)hold;
}

static void remove_nothing(const char *const *paths) {
    (void)paths;
}

const axm_output_host axm_no_output_host = {hold_nothing, remove_nothing};

static const char *remedy_for(int cause) {
    switch (cause) {
    case ENOSPC:
    case EDQUOT:
        return "free some space, or write to another disk";
    case EFBIG:
        return "raise the limit on file size, or write to another disk";
    case ENOENT:
    case ENOTDIR:
        return "make its folder first";
    case EISDIR:
        return "name a file";
    case EPIPE:
        return "its reader must take all of it";
    case ENOMEM:
        return "free some memory";
    default:
        return "check its permissions and its folder's, or write elsewhere";
    }
}

axm_status axm_cannot_write(axm_error *error) {
    const int cause = errno;
    return AXM_FAIL(error, cause == ENOMEM ? AXM_NO_MEMORY : AXM_SYSTEM, "cannot write: %s; %s",
                    strerror(cause), remedy_for(cause));
}

static axm_status cannot_write(axm_output *output, axm_error *error) {
    output->has_failed = true;
    return axm_cannot_write(error);
}

/* Where `name` leads from the folder of `path`. */
static char *path_beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    const size_t folder_length = slash == NULL || name[0] == '/' ? 0 : (size_t)(slash - path) + 1;
    const size_t size = folder_length + strlen(name) + 1;
    char *joined = malloc(size);
    if (joined != NULL) {
        snprintf(joined, size, "%.*s%s", (int)folder_length, path, name);
    }
    return joined;
}

/* Renaming over a link would replace the link. Unlike realpath(), this needs no file at its end. */
static char *follow_links(const char *path) {
    char *current = path_beside("", path);
    for (int depth = 0; current != NULL && depth < MAX_LINKS; depth++) {
        char link[MAX_LINK_SIZE];
        const ssize_t length = readlink(current, link, sizeof link - 1);
        if (length < 0) {
            break;
        }
        link[length] = '\0';
        char *next = path_beside(current, link);
        free(current);
        current = next;
    }
    return current;
}

/* Copies the earlier file's owner and mode as far as is allowed. A refusal fails nothing. */
static void set_access(int descriptor, const struct stat *earlier) {
    const bool keeps_group = fchown(descriptor, earlier->st_uid, earlier->st_gid) == 0 ||
                             fchown(descriptor, (uid_t)-1, earlier->st_gid) == 0;
    fchmod(descriptor, earlier->st_mode & (keeps_group ? 0777 : 0707));
}

/* mkstemp() gives a private file, so one that replaces none is made again, with the usual mode. */
static int create_temporary(char *name, const struct stat *earlier) {
    const int descriptor = mkstemp(name);
    if (descriptor >= 0 && earlier == NULL) {
        close(descriptor);
        unlink(name);
        return open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    if (descriptor >= 0) {
        set_access(descriptor, earlier);
    }
    return descriptor;
}

static axm_status open_temporary(axm_output *output, const struct stat *earlier, axm_error *error) {
    const axm_output_host *host = output->host;
    char *name = path_beside(output->path, AXM_TEMPORARY_NAME);
    if (name == NULL) {
        return cannot_write(output, error);
    }
    host->hold_signals(true);
    const int descriptor = create_temporary(name, earlier);
    if (descriptor >= 0) {
        output->temporary[0] = name;
        output->file = fdopen(descriptor, "wb");
    }
    const axm_status status = output->file != NULL ? AXM_OK : cannot_write(output, error);
    host->remove_on_signal(descriptor >= 0 ? (const char *const *)output->temporary : NULL);
    host->hold_signals(false);
    if (descriptor < 0) {
        free(name);
    } else if (output->file == NULL) {
        close(descriptor);
    }
    return status;
}

axm_status axm_output_open(axm_output *output, const char *path, const axm_output_host *host,
                           axm_error *error) {
    *output = (axm_output){.host = host};
    struct stat earlier;
    const bool exists = stat(path, &earlier) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT) {
        return cannot_write(output, error);
    }
    if (exists && !S_ISREG(earlier.st_mode)) {
        output->file = fopen(path, "wb");
        return output->file != NULL ? AXM_OK : cannot_write(output, error);
    }
    output->replaces = exists;
    output->path = follow_links(path);
    if (output->path == NULL) {
        return cannot_write(output, error);
    }
    return open_temporary(output, exists ? &earlier : NULL, error);
}

axm_status axm_output_create(axm_output *output, const char *path, const struct stat *earlier,
                             axm_error *error) {
    *output = (axm_output){.file = fopen(path, "wbx"), .replaces = earlier != NULL};
    if (output->file != NULL && earlier != NULL) {
        set_access(fileno(output->file), earlier);
    }
    return output->file != NULL ? AXM_OK : cannot_write(output, error);
}

axm_status axm_output_write(axm_output *output, const void *bytes, size_t size, axm_error *error) {
    for (size_t done = 0; done < size; done += PIECE_SIZE) {
        const size_t piece = size - done < PIECE_SIZE ? size - done : PIECE_SIZE;
        if (fwrite((const char *)bytes + done, 1, piece, output->file) != piece) {
            return cannot_write(output, error);
        }
        output->size += (int64_t)piece;
        if (output->on_write != NULL && !output->on_write(output->observer, output->size)) {
            output->has_failed = true;
            return AXM_FAIL(error, AXM_SYSTEM, "the caller stopped the writing");
        }
    }
    return AXM_OK;
}

axm_status axm_output_finish(axm_output *output, axm_error *error) {
    /* Wait for the disk only when replacing a file, as a power cut could then lose both. */
    if (fflush(output->file) != 0 ||
        (output->replaces && fsync(fileno(output->file)) != 0 && errno != EINVAL)) {
        return cannot_write(output, error);
    }
    const bool closed = fclose(output->file) == 0;
    output->file = NULL;
    return closed ? AXM_OK : cannot_write(output, error);
}

static void forget_temporary(axm_output *output) {
    if (output->temporary[0] != NULL) {
        output->host->remove_on_signal(NULL);
    }
    free(output->temporary[0]);
    output->temporary[0] = NULL;
}

axm_status axm_output_commit(axm_output *output, axm_error *error) {
    if (output->temporary[0] != NULL && rename(output->temporary[0], output->path) != 0) {
        return cannot_write(output, error);
    }
    forget_temporary(output);
    return AXM_OK;
}

void axm_output_close(axm_output *output) {
    if (output->file != NULL) {
        fclose(output->file);
    }
    if (output->temporary[0] != NULL) {
        unlink(output->temporary[0]);
    }
    forget_temporary(output);
    free(output->path);
    *output = (axm_output){0};
}
