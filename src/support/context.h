/* Adding to the message of a failure on its way up. Each returns `status`, and ignores success. */
#ifndef AXM_SUPPORT_CONTEXT_H
#define AXM_SUPPORT_CONTEXT_H

#include "support/error.h"

/* Puts "place: " first. The place is a path or another short name; a long one loses its start. */
axm_status axm_add_context(const char *place, axm_status status, axm_error *error);

/* Puts "; remedy" last. */
axm_status axm_add_remedy(axm_status status, const char *remedy, axm_error *error);

static inline axm_status axm_out_of_memory(axm_error *error) {
    return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory");
}

#endif
