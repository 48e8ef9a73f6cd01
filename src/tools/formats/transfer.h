/*
 * One tensor on its way from a reader to a writer. Where both layouts start with the same axis it
 * goes in slabs along that axis, each with a plan of its own, so that memory stays small.
 */
#ifndef AXM_TOOLS_FORMATS_TRANSFER_H
#define AXM_TOOLS_FORMATS_TRANSFER_H

#include <axismap/plan.h>

#include "layout/element.h"
#include "layout/layout.h"
#include "tools/formats/format.h"

/* What happens to every tensor, whatever its layouts. Zeros move the elements on one thread. */
typedef struct axm_transfer_settings {
    axm_plan_spec arithmetic; /* only `cast`, `along_axes` and the lists of numbers count */
    const axm_parallel *parallel;

    /* Stores the value of padding as one element of the target's type. NULL for the default. */
    axm_status (*make_pad)(const void *context, axm_dtype dtype, void *element, axm_error *error);
    const void *pad_context;
} axm_transfer_settings;

typedef struct axm_transfer {
    /* For as long as it lives. */
    axm_reader *reader;
    axm_transfer_settings settings;
    bool is_dense;            /* on both sides */
    const axm_format *format; /* the output's */
    axm_dtype carrier;        /* the integers that a 4-bit target is stored in; u8 unless set */
    axm_scratch converted;
    axm_scratch lent;  /* the plans' scratch memory */
    axm_scratch lists; /* of means, scales and so on, cut down to a slab */

    /* For the present tensor. */
    const axm_entry *entry;
    const axm_entry *source; /* `entry`, or `reshaped` without its dimensions of size one */
    axm_entry reshaped;
    axm_layout from;
    axm_layout to;
    axm_extents extents;
    axm_plan_spec spec;           /* its type, padding and arithmetic */
    char along[AXM_MAX_AXES + 1]; /* the axes of its lists, less any that were dropped */
    unsigned char pad[AXM_MAX_ELEMENT_SIZE];
    axm_shape shape; /* the target's */
    axm_plan *whole; /* for all of it, from row-major order; kept only if that is one slab */
    int64_t step;    /* positions of the first axis in a slab, or 0 if it goes whole */
} axm_transfer;

/* `format` is the output's. What the settings point to must outlive the transfer. */
void axm_transfer_open(axm_transfer *transfer, axm_reader *reader, const axm_format *format,
                       const axm_transfer_settings *settings);

/* Does nothing to a transfer that is zero-initialised. */
void axm_transfer_close(axm_transfer *transfer);

/*
 * Turns to a tensor, whose every extent is known, and checks that it can be converted. Sets the
 * target's source, dtype and shape, as the file will hold them.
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
