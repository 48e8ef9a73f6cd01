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
#include "tools/compare/value_index.h"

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

/* Gives axm_matches_try() the layouts that a few traces find. It calls the functions below. */
axm_status axm_trace_layouts(axm_search *search, axm_error *error);

/* A golden element, the offsets at which the dump has its value, and what a match is worth. */
typedef struct axm_sought_element {
    int64_t position;
    int64_t move; /* from the anchor's offset; set only within a patch */
    axm_value_range range;
    float bits;
} axm_sought_element;

typedef struct axm_tracer {
    const axm_search *search;
    const axm_axes *axes;
    axm_value_index index;
    float enough_bits; /* to name one offset */
    int64_t effort_left;
    int64_t draws;
    int anchor_count;

    axm_trace trace;
    int64_t anchor[AXM_DETECT_MAX_AXES]; /* its coordinates */
    float anchor_bits;
    bool is_seeded[AXM_DETECT_MAX_AXES]; /* the anchor came with neighbours along this axis */
    axm_sought_element cache[4096];
    axm_value_bounds last_values; /* in sparse data, most lookups repeat the last one */
    axm_sought_element last_element;
} axm_tracer;

/* Finds where the dump has a golden element's value. The result is valid until the next call. */
const axm_sought_element *axm_tracer_look_up(axm_tracer *tracer, int64_t position);

/* Starts the trace at a new anchor, with the neighbours that vouch for it. False if none do. */
bool axm_find_anchor(axm_tracer *tracer);

/* Extends the trace from the anchor's neighbours to every coordinate that it can find. */
void axm_trace_axes(axm_tracer *tracer);

/* False if no layout has such strides. The placement may reach outside the dump. */
bool axm_fit_digits(const axm_trace *trace, const axm_axes *axes, axm_map *placement);

#endif
