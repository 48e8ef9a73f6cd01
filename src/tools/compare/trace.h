/*
 * Following golden values into a dump, without any guess at its layout.
 *
 * In a layout without a swizzle, an element's offset is a sum of one term for each axis. So it is
 * enough to find one element, the *anchor*, and then how far a move along each axis takes it.
 *
 * The anchor is a rare golden value. Of the places where the dump has that value, the right one is
 * where its neighbours are golden neighbours too. The elements that are known so far form a
 * *patch*, which is rare even if no single value is. The patch is moved to each coordinate of an
 * axis in turn, and looked up in the dump. Each axis that is done makes the patch larger for the
 * others.
 *
 * Evidence is counted in bits: a value that one element in 256 matches gives 8. A patch is taken as
 * found when it has as many bits as it takes to name one offset of the dump.
 */
#ifndef AXM_TOOLS_COMPARE_TRACE_H
#define AXM_TOOLS_COMPARE_TRACE_H

#include "tools/compare/search.h"

/* Coordinates of a long axis are followed only around the anchor, across three largest blocks. */
#define AXM_TRACED_COORDINATES (3 * AXM_DETECT_MAX_BLOCK)
#define AXM_NOT_FOUND INT64_MIN

typedef struct axm_axis_trace {
    int64_t first; /* coordinate */
    int count;
    int64_t moves[AXM_TRACED_COORDINATES]; /* offsets from the anchor's, or AXM_NOT_FOUND */
} axm_axis_trace;

typedef struct axm_trace {
    int64_t position; /* of the anchor */
    int64_t offset;
    axm_axis_trace axes[AXM_DETECT_MAX_AXES];
} axm_trace;

typedef struct axm_tracer axm_tracer;

/* `*tracer` is NULL after a failure, or if there is nothing to follow or too much to index. */
axm_status axm_tracer_create(axm_tracer **tracer, const axm_search *search, axm_error *error);
void axm_tracer_destroy(axm_tracer *tracer);

/*
 * Traces from a new anchor. The result is valid until the next call. It is NULL if the anchor led
 * nowhere, or once the tracer has spent its effort, which is in proportion to the dump.
 */
const axm_trace *axm_tracer_next(axm_tracer *tracer);

/* Whether a placement matches more than chance explains, given that it was fitted to the dump. */
bool axm_tracer_supports(axm_tracer *tracer, const axm_map *placement);

/* False if no layout has such strides. The placement may reach outside the dump. */
bool axm_fit_digits(const axm_trace *trace, const axm_axes *axes, axm_map *placement);

#endif
