/*
 * From an order of subaxes to stored shapes.
 *
 * Where an axis of extent 1 stands moves no element, so the search ignores it. It does decide
 * whether a reshape is needed: between two channels-last convolutions, [1,1,1,C] should stay so.
 */
#ifndef AXM_GRAPH_FORM_H
#define AXM_GRAPH_FORM_H

#include "graph/arrangement.h"

/*
 * An operator's *dimensions* are its subaxes and its axes of extent 1. Of the latter, leading ones
 * still lead, trailing ones follow the last long axis, and the rest stay before the axis that they
 * were before.
 */
axm_subaxes axm_dimensions_of(axm_catalog *catalog, const axm_arrangement *arrangement);

/*
 * Drops axes of extent 1, and then merges alike neighbours, until no term has a rank above `limit`.
 * False if that is not enough.
 */
bool axm_dimensions_squeeze(axm_catalog *catalog, const axm_op_rule *rule, int limit,
                            axm_subaxes *dimensions);

/* Moves the axes of extent 1 so that a term has this shape. False, with no change, if none does. */
bool axm_dimensions_fit(axm_catalog *catalog, const axm_op_rule *rule, const axm_term *term,
                        const axm_shape *shape, axm_subaxes *dimensions);

/* How a term is stored. After squeezing, its letters no longer show whether it is as written. */
axm_form axm_form_of(axm_catalog *catalog, const axm_op_rule *rule, const axm_term *term,
                     const axm_subaxes *dimensions, bool is_squeezed);

#endif
