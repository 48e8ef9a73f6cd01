/*
 * One tensor on its way from a reader to a writer. Where both layouts start with the same axis it
 * goes in slabs along that axis, each with a plan of its own, so that memory stays small.
 */
#ifndef AXM_CLI_TRANSFER_H
#define AXM_CLI_TRANSFER_H

#include <axismap/thread_pool.h>

#include "cli/options.h"
#include "core/element.h"
#include "formats/format.h"

typedef struct axm_transfer {
    /* For as long as it lives. */
    axm_reader *reader;
    const axm_options *options; /* for padding and arithmetic */
    bool is_flat;               /* on both sides */
    axm_thread_pool *pool;
    axm_scratch converted;

    /* For the present tensor. */
    const axm_entry *entry;
    const axm_entry *source; /* `entry`, or `reshaped` if the layouts have lost their ones */
    axm_entry reshaped;
    axm_layout from;
    axm_layout to;
    axm_extents extents;
    axm_plan_spec spec; /* its type, padding and arithmetic */
    unsigned char pad[AXM_MAX_ELEMENT_SIZE];
    axm_shape shape; /* the target's */
    int64_t step;    /* positions of the first axis in a slab, or 0 if it goes whole */
} axm_transfer;

/* `format` is the output's. Whether this succeeds or not, call axm_transfer_close() in the end. */
axm_status axm_transfer_open(axm_transfer *transfer, axm_reader *reader, const axm_format *format,
                             const axm_options *options, axm_error *error);

void axm_transfer_close(axm_transfer *transfer);

/*
 * Turns to a tensor, whose every extent is known, and checks that it can be converted. Sets the
 * target's source, dtype and shape.
 */
axm_status axm_transfer_start(axm_transfer *transfer, const axm_entry *entry,
                              const axm_layout *from, const axm_layout *to,
                              const axm_extents *extents, axm_target *target, axm_error *error);

/* Whether each row of the source becomes the same row of the target. */
bool axm_transfer_keeps_rows(const axm_transfer *transfer);

/* An axm_job's `read` and `convert`, whose context is the transfer. */
axm_status axm_transfer_read(void *context, const axm_target *target, int64_t first_row,
                             axm_tensor *slab, axm_error *error);
axm_status axm_transfer_convert(void *context, int64_t first_row, const axm_tensor *source,
                                const axm_tensor *target, axm_error *error);

#endif
