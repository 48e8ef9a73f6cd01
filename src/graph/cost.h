/* What the search minimises: time first, and between equals the fewest changes to the graph. */
#ifndef AXM_GRAPH_COST_H
#define AXM_GRAPH_COST_H

#include <stdbool.h>
#include <stdint.h>

/* A graph is refused if its conversions could add up to this. */
#define AXM_FORBIDDEN (INT64_C(1) << 61)

typedef struct axm_cost {
    int64_t time; /* in bytes, as in axm_graph_target */
    int64_t changes;
} axm_cost;

static inline int64_t axm_time_add(int64_t a, int64_t b) {
    return a + b < AXM_FORBIDDEN ? a + b : AXM_FORBIDDEN;
}

static inline axm_cost axm_cost_add(axm_cost a, axm_cost b) {
    return (axm_cost){axm_time_add(a.time, b.time), a.changes + b.changes};
}

static inline bool axm_cost_less(axm_cost a, axm_cost b) {
    return a.time < b.time || (a.time == b.time && a.changes < b.changes);
}

#endif
