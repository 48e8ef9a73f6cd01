/* What the messages of the IPC code share. */
#ifndef AXM_ARROW_IPC_FAILURE_H
#define AXM_ARROW_IPC_FAILURE_H

#include <inttypes.h>

#include "support/context.h"

/* Ends a message about data that breaks the format. */
#define AXM_IPC_DAMAGED "; the data is damaged, so copy or write it again"

/* Names the column in the message of a failure. Returns `status`. */
static inline axm_status axm_ipc_add_context(const char *column, axm_status status,
                                             axm_error *error) {
    if (status != AXM_OK) {
        axm_error_prefix(error, "column \"%.160s\": ", column);
    }
    return status;
}

#endif
