/* Memory that is used again and again, and grows on demand. */
#ifndef AXM_SUPPORT_SCRATCH_H
#define AXM_SUPPORT_SCRATCH_H

#include "support/text.h"

/* Zero-initialised, it is empty. */
typedef struct axm_scratch {
    void *bytes;
    size_t capacity;
} axm_scratch;

/* Makes room for `size` bytes. What it held may be lost. On success `bytes` is not NULL. */
axm_status axm_scratch_reserve(axm_scratch *scratch, int64_t size, axm_error *error);

void axm_scratch_release(axm_scratch *scratch);

/*
 * For text of any length. Write into a zeroed axm_text, which only measures, and write again while
 * this returns true. It keeps a failure in `*status`. The caller frees the buffer.
 */
bool axm_text_make_room(axm_text *text, axm_status *status, axm_error *error);

#endif
