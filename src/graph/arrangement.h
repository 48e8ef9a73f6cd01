/*
 * An arrangement is one way for an operator to run. For a listed rule it is one "in" clause. For a
 * free rule it is an order of the axes, in which each term is stored.
 *
 * An axis may be split into *subaxes*, which stand apart. To read NCHW4c with C=12, an element-wise
 * operator runs as N, C's upper 3, H, W, C's lower 4.
 */
#ifndef AXM_GRAPH_ARRANGEMENT_H
#define AXM_GRAPH_ARRANGEMENT_H

#include "graph/cost.h"
#include "graph/rule.h"

/* All that a graph keeps one copy of. Once its arena has failed, calls may give NULL. */
typedef struct axm_catalog {
    axm_arena arena;
    axm_orders orders;
    axm_table shapes;
    axm_table texts;
    axm_table permutations;
    axm_table rules;
    axm_table arrangements;
    axm_table matches;
} axm_catalog;

const axm_shape *axm_catalog_shape(axm_catalog *catalog, const axm_shape *shape);
const axm_shape *axm_catalog_transposed(axm_catalog *catalog, const axm_shape *shape,
                                        const axm_permutation *transpose);
const char *axm_catalog_text(axm_catalog *catalog, const char *text);
const axm_permutation *axm_catalog_permutation(axm_catalog *catalog, const int *list, int rank);

/* An axis, or one factor of an axis that is split. */
typedef struct axm_subaxis {
    int64_t extent;
    int32_t axis;
    int32_t place; /* among that axis's subaxes, from 0 for the most significant */
} axm_subaxis;

typedef struct axm_subaxes {
    int64_t count;
    axm_subaxis items[AXM_MAX_SUBAXES]; /* outermost first */
} axm_subaxes;

typedef struct axm_arrangement {
    axm_op_rule *rule;
    axm_subaxes subaxes; /* but for axes of extent 1, which form.h places later */

    int listed;                 /* the "in" clause, or -1 */
    axm_element_order **orders; /* of each term, over its value as written */
    bool moves_nothing;         /* each of those is row-major order */
    axm_form *forms;            /* of each term; NULL if they follow from `subaxes` */
    axm_cost cost;

    /* These and the cost's time depend on the target, so each assignment works them out again. */
    int64_t assignment;      /* the number of the last one that did */
    bool fits;               /* its terms are within the target's rank */
    bool is_squeezed;        /* they are so only after dropping or merging dimensions */
    axm_subaxes *dimensions; /* as form.h places them by default */
    axm_form *default_forms; /* for those; NULL until needed */
} axm_arrangement;

/* Works out a bound rule's fields from `axis_count` on. There is at least one seed. */
axm_status axm_rule_seed(axm_catalog *catalog, axm_op_rule *rule, axm_error *error);

/* The arrangement of a free rule that has these subaxes, or NULL past the limit of rank. */
axm_arrangement *axm_arrange(axm_catalog *catalog, axm_op_rule *rule, const axm_subaxes *subaxes);

/*
 * The arrangement that stores a term in `order`, and is otherwise like `base`; or NULL. If the
 * clauses forbid an order that splits an axis, it is the nearest one that they allow.
 */
axm_arrangement *axm_arrangement_match(axm_catalog *catalog, axm_arrangement *base, int term,
                                       axm_element_order *order);

/* Lists every order of whole axes in `permutations`. False if there are over 720. */
bool axm_rule_permute(axm_catalog *catalog, axm_op_rule *rule);

/* Where an axis that the term has stands among its factors. */
int axm_term_position(const axm_term *term, int axis);

/* The axes above extent 1, whole and in the rule's sequence. */
axm_subaxes axm_rule_subaxes(const axm_op_rule *rule);

/* Moves the innermost axes to the end, and keeps the order of the rest. */
void axm_subaxes_sort(const axm_op_rule *rule, axm_subaxes *subaxes);

void axm_subaxes_insert(axm_subaxes *subaxes, int at, axm_subaxis subaxis);

/* A subaxis's extent in a term that has its axis. */
int64_t axm_subaxis_extent(const axm_op_rule *rule, const axm_term *term,
                           const axm_subaxis *subaxis);

#endif
