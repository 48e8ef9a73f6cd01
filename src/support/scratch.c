#include "support/scratch.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/context.h"

axm_status axm_scratch_reserve(axm_scratch *scratch, int64_t size, axm_error *error) {
    if (scratch->bytes != NULL && (uint64_t)size <= scratch->capacity) {
        return AXM_OK;
    }
    axm_scratch_release(scratch);
    if ((uint64_t)size <= PTRDIFF_MAX) {
        scratch->bytes = malloc(size > 0 ? (size_t)size : 1);
    }
    if (scratch->bytes == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for %" PRId64 " bytes", size);
    }
    scratch->capacity = (size_t)size;
    return AXM_OK;
}

void axm_scratch_release(axm_scratch *scratch) {
    free(scratch->bytes);
    *scratch = (axm_scratch){0};
}

bool axm_text_make_room(axm_text *text, axm_status *status, axm_error *error) {
    if (*status != AXM_OK || text->buffer != NULL) {
        return false;
    }
    *text = (axm_text){calloc(text->length + 1, 1), text->length + 1, 0};
    *status = text->buffer != NULL ? AXM_OK : axm_out_of_memory(error);
    return *status == AXM_OK;
}
