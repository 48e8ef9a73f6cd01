#include "tools/formats/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/error.h"

axm_status axm_cannot_open(axm_error *error) {
    return AXM_FAIL(error, AXM_SYSTEM, "cannot open: %s; check the path and its permissions",
                    strerror(errno));
}

static axm_status adopt(axm_input *input, int descriptor, axm_error *error) {
    struct stat facts;
    if (fstat(descriptor, &facts) != 0) {
        return axm_cannot_open(error);
    }
    if (S_ISDIR(facts.st_mode)) {
        return AXM_FAIL(error, AXM_INVALID, "this is a folder; name a file in it");
    }
    if (!S_ISREG(facts.st_mode)) {
        return AXM_FAIL(error, AXM_UNSUPPORTED,
                        "a pipe or a device cannot be read; save its data to a file first");
    }
    input->size = facts.st_size;
    input->file = fdopen(descriptor, "rb");
    return input->file != NULL ? AXM_OK : axm_cannot_open(error);
}

axm_status axm_input_open(axm_input *input, const char *path, axm_error *error) {
    *input = (axm_input){0};
    /* Otherwise a pipe would wait for its writer, only to be refused. */
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK);
    if (descriptor < 0) {
        return axm_cannot_open(error);
    }
    const axm_status status = adopt(input, descriptor, error);
    if (status != AXM_OK) {
        close(descriptor);
    }
    return status;
}

void axm_input_close(axm_input *input) {
    if (input->file != NULL) {
        fclose(input->file);
    }
    input->file = NULL;
}

axm_status axm_input_read(const axm_input *input, int64_t offset, void *bytes, size_t size,
                          axm_error *error) {
    if (offset < 0 || offset > input->size || size > (uint64_t)(input->size - offset)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the file is cut short, after %" PRId64 " bytes; copy it again",
                        input->size);
    }
    if (size == 0) {
        return AXM_OK;
    }
    if (fseeko(input->file, offset, SEEK_SET) == 0 && fread(bytes, 1, size, input->file) == size) {
        return AXM_OK;
    }
    return AXM_FAIL(error, AXM_SYSTEM, "cannot read: %s; try again",
                    feof(input->file) ? "the file has shrunk" : strerror(errno));
}
