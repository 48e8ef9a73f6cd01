/* What the reading and the writing of Arrow tables share. */
#ifndef AXM_TOOLS_FORMATS_ARROW_ARROW_H
#define AXM_TOOLS_FORMATS_ARROW_ARROW_H

#include <axismap/ipc.h>

#include "tools/formats/registry.h"

/* The column of an entry. */
typedef struct axm_arrow_tensor {
    size_t column;
    axm_tensor_type *type;
    char layout[AXM_MAX_RANK + 1];
} axm_arrow_tensor;

typedef struct axm_arrow_state {
    axm_ipc_reader *table;
    const char **names;
    axm_arrow_tensor *tensors;

    /* One batch of the reader's `cached` entry. */
    axm_tensor_array *batch;
    axm_tensor view;
    int64_t first_row;
} axm_arrow_state;

static inline const axm_arrow_tensor *axm_arrow_tensor_of(const axm_reader *reader,
                                                          const axm_entry *entry) {
    return &((const axm_arrow_state *)reader->state)->tensors[entry - reader->entries];
}

axm_status axm_arrow_accepts(const axm_target *target, axm_error *error);
axm_status axm_arrow_write(const axm_format *format, const axm_job *job, axm_output *output,
                           axm_error *error);
axm_status axm_arrow_rewrite(const axm_format *format, const axm_job *job, axm_output *output,
                             axm_error *error);

#endif
