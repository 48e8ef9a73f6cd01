/*
 * Chooses a layout for every operator of a graph, in any IR, so that a run takes the least time.
 *
 * Add the values and the operators, call axm_graph_assign(), and perform the edits. Each operator
 * has a rule, which ties its operands' dimensions to its results' as einsum does:
 *
 *     "NCHW, C11 -> NCHW"                 adds a bias, in any order of the axes
 *     "NCHW -> NC"                        reduces
 *     "NCHW, NCHW -> NCHW; whole C"       concatenates: C is not split, and its extents may differ
 *     "BMK, KN -> BMN; innermost KN"      B and M may stand in any order
 *     "NCHW, _ -> NCHW; in NHWC"          runs only so; "_" is a value that stays as written
 *     "NCHW -> NCHW; in NHWC; in NCHW8c costs 4096"
 *     "NCHW -> NCHW; innermost C costs 100"   runs in any order, and slower in those
 *     "matmul | matmul NKM; costs 9"      runs in either way: the second swaps its operands
 *     "N(GC)HW -> NGCHW"                  only renames, so it dissolves into the edges
 *
 * The usual rules also have names, which serve at any rank: "elementwise", "reshape",
 * "transpose 0,2,3,1", "reduce 2,3", "concat 1", "matmul", "channels-last", "fixed" and others.
 * docs/graphs.md lists them.
 *
 * A value that no operator produces is stored as written. To keep an output so, give it to an
 * operator with the rule "fixed" and no results.
 *
 * One thread may use a graph at a time. It copies all that it is given. A call that fails leaves
 * the values and operators as they were.
 */
#ifndef AXISMAP_GRAPH_H
#define AXISMAP_GRAPH_H

#include <axismap/dtype.h>
#include <axismap/permutation.h>
#include <axismap/shape.h>

AXM_BEGIN_DECLARATIONS

typedef struct axm_graph axm_graph;

/* On failure `*graph` is NULL. */
AXM_API axm_status axm_graph_create(axm_graph **graph, axm_error *error);

/* NULL is allowed. */
AXM_API void axm_graph_destroy(axm_graph *graph);

/*
 * In a graph's shapes, an extent below -1 stands for a symbol, or for a number times symbols. Equal
 * products are equal numbers. The answer holds at every size: `size` only weighs the bytes.
 */
AXM_API axm_status axm_graph_add_symbol(axm_graph *graph, const char *name, int64_t size,
                                        int64_t *extent, axm_error *error);

AXM_API axm_status axm_graph_multiply(axm_graph *graph, int64_t a, int64_t b, int64_t *product,
                                      axm_error *error);

/* Takes an extent apart. Returns the number of symbols, or -1 if the graph has no such extent. */
AXM_API int axm_graph_factor(const axm_graph *graph, int64_t extent, int64_t *number,
                             int64_t symbols[AXM_MAX_RANK]);

/* Values are numbered from 0, in the order that they are added. */
AXM_API axm_status axm_graph_add_value(axm_graph *graph, const axm_shape *shape, axm_dtype dtype,
                                       bool constant, int *value, axm_error *error);

/*
 * Operators are numbered in the same way, and may be added in any order. `values` lists the
 * operands, then the results. `name` is for error messages.
 */
AXM_API axm_status axm_graph_add_operator(axm_graph *graph, const char *name, const char *rule,
                                          const int *values, int operand_count, int result_count,
                                          axm_error *error);

/*
 * Pins an operator's operand or result to a codec: `codec` is an encoder's or a decoder's
 * permutation. `written` is that of the value as written, or NULL if that is in the domain's own
 * order. `port` counts the operands, then the results. An operator that ran in any order now runs
 * in this one.
 */
AXM_API axm_status axm_graph_pin(axm_graph *graph, int op, int port, const axm_permutation *written,
                                 const axm_permutation *codec, axm_error *error);

/*
 * What the estimate of time knows of a back end. Time is counted in bytes: 1 is what a transpose
 * takes for a byte, when its runs are long. A *run* is what an innermost loop covers.
 */
typedef struct axm_graph_target {
    size_t size;
    int64_t operator_cost; /* of each transpose, for being an operator at all */
    int64_t run_cost;      /* of starting a run. It falls evenly, to nothing at `long_run`. */
    int64_t long_run;      /* in elements */
    double margin; /* the estimate's error: a change must save this much more than it adds */
    int max_rank;  /* from 3. Pinned layouts and the ranks as written are exempt. */
} axm_graph_target;

/* Start from this. With the two costs and the margin at 0, only bytes count. */
#define AXM_GRAPH_DEFAULT_TARGET                                                                   \
    { sizeof(axm_graph_target), 1024, 64, 32, 0.25, 6 }

AXM_API axm_status axm_graph_set_target(axm_graph *graph, const axm_graph_target *target,
                                        axm_error *error);

/*
 * The structs below are constant and belong to the graph, until it is changed, assigned again or
 * destroyed. Later releases may add fields at their ends.
 */
typedef struct axm_graph_answer {
    int64_t bytes; /* that the conversions move in one run */
    int64_t cost;  /* the estimate of all the time that depends on layouts */
    int conversion_count;
    bool proved; /* no choice among orders of whole axes has a lower `cost` */
    int edit_count;
} axm_graph_answer;

/*
 * The same graph always gives the same answer, and an operator changes only if that lowers the
 * cost. `effort` bounds the steps of the exact search and of its proof; 0 means 2^24. Each operator
 * brings 512 more for finding an answer. Past that a local search takes over, which is never worse
 * than converting around each operator that has listed layouts.
 */
AXM_API axm_status axm_graph_assign(axm_graph *graph, int64_t effort,
                                    const axm_graph_answer **answer, axm_error *error);

/* A value's elements are stored once by its producer, and once more by each conversion. */
#define AXM_GRAPH_PRODUCED (-1)
#define AXM_GRAPH_NOT_STORED (-2)

/* How an operator reads one operand, or writes one result. */
typedef struct axm_graph_port {
    /* Such as "NHWC", in the rule's letters. An axis that is split stands once for each factor. */
    const char *layout;
    const axm_shape *shape; /* as stored, in row-major order */
    int value;              /* the value whose elements these are, before any renaming */
    /*
     * The conversion to reshape to `shape`, or AXM_GRAPH_PRODUCED for what the producer wrote. Only
     * the ports of a dissolved operator can be AXM_GRAPH_NOT_STORED.
     */
    int conversion;
    bool changed; /* not as written; the factors of an axis may have moved within its dimension */
    /*
     * The written dimension of each stored one: [0,2,3,1] for NHWC, as remap.h takes it. A
     * dimension that is split stands more than once, and -1 is a new one of extent 1. Dimensions
     * that were merged or dropped to meet `max_rank` are missing, but for the first of those
     * merged.
     */
    const axm_permutation *transpose;
} axm_graph_port;

/*
 * The permutation of an encoder or a decoder for a port's tensor: (0,3,1,2) for NHWC. `written` is
 * as for axm_graph_pin(). Fails if the port splits or merges dimensions.
 */
AXM_API axm_status axm_graph_port_codec(const axm_graph_port *port, const axm_permutation *written,
                                        axm_permutation *codec, axm_error *error);

typedef struct axm_graph_choice {
    int port_count;
    const axm_graph_port *const *ports; /* the operands, then the results */
    int listed;                         /* which of the rule's "in" clauses, from 0, or -1 */
    bool changed;                       /* some port is not as written */
    bool dissolved;                     /* it only renames: leave it out */
    int alternative;                    /* which of the rules between "|", from 0 */
} axm_graph_choice;

/* Reshape the source to `shape`, and transpose that. Each reader reshapes the result. */
typedef struct axm_graph_conversion {
    int value;
    int source; /* an earlier conversion, or AXM_GRAPH_PRODUCED */
    const axm_shape *shape;
    axm_permutation transpose;
    int64_t bytes; /* 0 for a constant, which is converted when compiling */
    int producer;  /* the two operators that disagree; -1 if the value has no producer */
    int consumer;  /* the first one, if several share the conversion */
} axm_graph_conversion;

typedef enum axm_graph_edit_kind {
    /* These make the value `result` from `source`, before the operator `op`. */
    AXM_GRAPH_RESHAPE,       /* source.reshape(shape) */
    AXM_GRAPH_TRANSPOSE,     /* source.transpose(transpose) */
    AXM_GRAPH_MOVE_CONSTANT, /* source.reshape(factors).transpose(transpose).reshape(shape), now */

    AXM_GRAPH_REWIRE, /* `op` reads `operands`; its results and attributes follow its ports */
    AXM_GRAPH_REMOVE  /* `op` is a reshape or a transpose that nothing reads any more */
} axm_graph_edit_kind;

/*
 * The edits turn the graph into the answer. Each uses only values that exist by then, and what
 * they do not name stays as it is, reshapes and transposes included. An operator's results keep
 * their numbers. New values are numbered on from the graph's, in the order of their edits.
 */
typedef struct axm_graph_edit {
    axm_graph_edit_kind kind;
    int op;
    int source;
    int result;
    int replaces;           /* the removed operator whose name the new one may take, or -1 */
    const axm_shape *shape; /* of `result` */
    const axm_shape *factors;
    const axm_permutation *transpose;
    const int *operands;
} axm_graph_edit;

/* Each gives NULL if there is no answer, or the number is out of range. */
AXM_API const axm_graph_choice *axm_graph_get_choice(const axm_graph *graph, int op);
AXM_API const axm_graph_conversion *axm_graph_get_conversion(const axm_graph *graph,
                                                             int conversion);
AXM_API const axm_graph_edit *axm_graph_get_edit(const axm_graph *graph, int edit);

AXM_END_DECLARATIONS

#endif
