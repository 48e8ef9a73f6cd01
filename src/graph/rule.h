/* An operator's rule, bound to the shapes of its operands and results. */
#ifndef AXM_GRAPH_RULE_H
#define AXM_GRAPH_RULE_H

#include "graph/order.h"
#include "layout/layout.h"

enum { AXM_NO_AXIS = -1 };

/* How a term is stored: what axm_graph_port reports. */
typedef struct axm_form {
    const axm_shape *shape;
    const char *layout;
    const axm_permutation *transpose;
} axm_form;

/* One operand or result: its factors as written, outermost first. Axis 0 is the letter A. */
typedef struct axm_term {
    const axm_shape *shape;
    bool opaque; /* "_": it has no factors, and stays as written */
    int count;
    int8_t axes[AXM_MAX_RANK]; /* AXM_NO_AXIS for a 1 that stands for none */
    int8_t dimensions[AXM_MAX_RANK];
    int64_t extents[AXM_MAX_RANK];
    uint32_t axis_bits;
    uint32_t broadcast_bits; /* axes that it lacks, as NumPy's leading dimensions */
    const int8_t *pin;       /* the transpose that a "pin" clause stores it in, or NULL */
    uint32_t long_bits;      /* its *long* axes, whose extents here are not 1 */
    axm_form written;        /* set by seeds.c */
} axm_term;

/* An "in" clause. */
typedef struct axm_listed {
    axm_layout *layouts; /* each serves the terms that have its axes */
    int count;
    int64_t cost;
} axm_listed;

/* Any other clause that has a cost. It demands nothing: the orders that meet it pay. */
typedef struct axm_priced_clause {
    uint32_t whole_bits;
    int8_t innermost[AXM_MAX_AXES];
    int64_t cost;
} axm_priced_clause;

typedef enum axm_rule_kind {
    AXM_RULE_FREE,   /* it runs in any order of its axes that the clauses allow */
    AXM_RULE_LISTED, /* only in the listed layouts or, if there are none, as written */
    AXM_RULE_VIEW    /* it only renames */
} axm_rule_kind;

typedef struct axm_op_rule {
    axm_rule_kind kind;
    const char *text;
    bool is_named;            /* as "reduce 2,3" is; else the text has an arrow */
    struct axm_op_rule *next; /* the alternative after "|", which has the same values; or NULL */
    int alternative;          /* its place in that list */
    int operand_count;
    int term_count;
    axm_term *terms;
    axm_element_order *view; /* of a view: its result's order, over its operand */
    AXM_LIST(axm_listed) listed;
    AXM_LIST(axm_priced_clause) priced;
    int64_t extents[AXM_MAX_AXES]; /* if the terms differ, the first that is not 1 */
    uint32_t whole_bits;           /* these are never split */
    uint32_t named_bits;           /* the dimensions after a rule's name, as in "reduce 2,3" */
    uint32_t gathered_bits; /* along these, neighbours in a result were apart in the operand */
    int8_t innermost[AXM_MAX_AXES]; /* an axis's place among the innermost ones, from 1, or 0 */

    /* What seeds.c works out. */
    int axis_count;
    uint32_t long_bits; /* the axes that are long in some term */
    uint32_t innermost_bits;
    int rank;                      /* the highest among its terms as written */
    uint32_t alike[AXM_MAX_AXES];  /* by axis: those that one loop can cover along with it */
    int8_t sequence[AXM_MAX_AXES]; /* the axes in an order that suits the terms and the clauses */
    AXM_LIST(struct axm_arrangement *) seeds;        /* the listed ones, or the one as written */
    AXM_LIST(struct axm_arrangement *) permutations; /* on demand */
} axm_op_rule;

static inline uint32_t axm_axis_bit(int axis) {
    return axis == AXM_NO_AXIS ? 0 : 1U << axis;
}

static inline char axm_axis_letter(int axis) {
    return (char)(axis == AXM_NO_AXIS ? AXM_UNIT_AXIS : 'A' + axis);
}

/* The axes that have a place in a rule's or a clause's `innermost`. */
static inline uint32_t axm_innermost_bits(const int8_t places[AXM_MAX_AXES]) {
    uint32_t bits = 0;
    for (int axis = 0; axis < AXM_MAX_AXES; axis++) {
        bits |= places[axis] != 0 ? axm_axis_bit(axis) : 0;
    }
    return bits;
}

static inline bool axm_has_free_alternative(const axm_op_rule *rule) {
    while (rule != NULL && rule->kind != AXM_RULE_FREE) {
        rule = rule->next;
    }
    return rule != NULL;
}

/*
 * Fills in a rule that has its text, its counts and its terms' shapes, but for what seeds.c works
 * out. Every shape's size is known to fit.
 */
axm_status axm_rule_bind(axm_op_rule *rule, axm_orders *orders, axm_error *error);

/* A term as written, in the notation. */
axm_layout_text axm_term_spelling(const axm_term *term);

#endif
