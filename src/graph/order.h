/*
 * An order says how a tensor's elements lie in memory: reshape it to some factors, and transpose.
 *
 * Factors of 1 are dropped and neighbours that stay neighbours are merged, so two orders that place
 * every element alike are the same pointer. NHWC of a [2,3,5,7] tensor is the factors [2,3,35] with
 * the transpose [0,2,1], and so is NLC of its reshape [2,3,35].
 *
 * An order is the packed form of a coalesced map of one axis (layout/map.h).
 *
 * A *step* is one reshape and transpose. Two steps do not always make one: after transposing 6
 * elements as [2,3], no factors describe transposing them as [2,3] again. Such an order has the
 * first as its parent.
 */
#ifndef AXM_GRAPH_ORDER_H
#define AXM_GRAPH_ORDER_H

#include "layout/map.h"

typedef struct axm_element_order {
    int64_t extents[AXM_MAX_RANK];
    int8_t transpose[AXM_MAX_RANK];
    int64_t count;                    /* 0 for row-major order, which has no parent */
    struct axm_element_order *parent; /* what the step above applies to */

    /*
     * Scratch for a loop over several orders. It takes a new number from `last_mark`, and writes
     * that to `mark` on each order that it has seen. `note` is its own to use on those.
     */
    int64_t mark;
    int note[2];
} axm_element_order;

/* A network repeats its blocks, and so asks the same few questions. Tables keep the answers. */
typedef struct axm_memo {
    void *answer; /* which may be NULL */
    bool is_known;
} axm_memo;

typedef struct axm_orders {
    axm_symbols symbols;
    axm_element_order row_major;
    axm_table table;
    axm_table memos; /* of axm_order_then() and axm_order_between() */
    int64_t last_mark;
} axm_orders;

/* Enough to refine any two orders. */
enum { AXM_MAX_SUBAXES = 2 * AXM_MAX_RANK };

/* The map of an order's own step, which is not row-major order. */
void axm_order_map(axm_symbols *symbols, const axm_element_order *order, axm_map *map);

/*
 * The order that stores these factors outermost first, where in row-major order they would stand by
 * ascending key. The key of a factor of 1 may be any number. NULL past AXM_MAX_RANK factors.
 *
 * Once the arena has failed, this and the calls below may give row-major order instead.
 */
axm_element_order *axm_order_make(axm_orders *orders, const int64_t *extents, const int *keys,
                                  int count);

/* The step that undoes an order's own. It has no parent, and is not in the table of orders. */
axm_element_order axm_order_inverse(const axm_element_order *order);

/* Takes a tensor in the order `first` as row-major, and applies `step`, which has no parent. */
axm_element_order *axm_order_then(axm_orders *orders, axm_element_order *first,
                                  axm_element_order *step);

/* The one step that takes `from` to `to`, or NULL if there is none. */
axm_element_order *axm_order_between(axm_orders *orders, axm_element_order *from,
                                     axm_element_order *to);

/* The order to convert to `wanted` from: `produced` if one step does that, and else the parent. */
axm_element_order *axm_order_source(axm_orders *orders, axm_element_order *produced,
                                    axm_element_order *wanted);

/*
 * Takes from the step `*rest` a first one of at most `max_rank` factors, which is 3 or more. That
 * is all of it, if it has no more. NULL once `*rest` is NULL or row-major order.
 */
axm_element_order *axm_order_next_step(axm_orders *orders, axm_element_order **rest, int max_rank);

/* Where some orders cut a tensor into factors. If all cuts nest, any two are one step apart. */
typedef struct axm_cuts {
    int count;
    int64_t sizes[AXM_MAX_RANK - 1]; /* of all that lies inside each cut */
} axm_cuts;

/* False if this order may be more than one step from one that was added before. */
bool axm_cuts_add(axm_orders *orders, axm_cuts *cuts, const axm_element_order *order);

#endif
