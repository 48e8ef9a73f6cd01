/* What the two halves of a trace share: finding the anchor (anchor.c), and going on (trace.c). */
#ifndef AXM_TOOLS_COMPARE_TRACER_H
#define AXM_TOOLS_COMPARE_TRACER_H

#include "tools/compare/trace.h"
#include "tools/compare/value_index.h"

/* A golden element, and what is known or supposed of its place. */
typedef struct axm_sought_element {
    int64_t position;
    int64_t move; /* from the anchor's offset */
    axm_value_range range;
    float bits;
} axm_sought_element;

struct axm_tracer {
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
};

/* Valid until the next call. Its `move` means nothing. */
const axm_sought_element *axm_tracer_look_up(axm_tracer *tracer, int64_t position);

/* Starts the trace at a new anchor, with the neighbours that vouch for it. False if none do. */
bool axm_find_anchor(axm_tracer *tracer);

#endif
