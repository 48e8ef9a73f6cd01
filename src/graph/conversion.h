#ifndef AXM_GRAPH_CONVERSION_H
#define AXM_GRAPH_CONVERSION_H

#include <axismap/permutation.h>

#include "graph/order.h"

/*
 * Writes a step as a reshape to `shape` and a transpose. Where it can, it spares the reshape from
 * `source` before, or else the one to `target` after, unless that shape is above `max_rank`.
 */
void axm_write_step(axm_symbols *symbols, const axm_element_order *step, const axm_shape *source,
                    const axm_shape *target, int max_rank, axm_shape *shape,
                    axm_permutation *transpose);

#endif
