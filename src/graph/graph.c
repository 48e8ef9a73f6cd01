/* The public calls. */
#include "graph/graph.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "graph/estimate.h"
#include "layout/checks.h"
#include "support/arithmetic.h"
#include "support/sized.h"

enum { DEFAULT_EFFORT = 1 << 24 };

axm_status axm_graph_create(axm_graph **graph, axm_error *error) {
    *graph = calloc(1, sizeof **graph);
    if (*graph == NULL) {
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a graph");
    }
    axm_symbols_init(&(*graph)->catalog.orders.symbols, &(*graph)->catalog.arena, AXM_MAX_RANK);
    (*graph)->target = (axm_graph_target)AXM_GRAPH_DEFAULT_TARGET;
    return AXM_OK;
}

void axm_graph_destroy(axm_graph *graph) {
    if (graph != NULL) {
        axm_arena_free(&graph->catalog.arena);
        axm_arena_free(&graph->answer_arena);
        free(graph);
    }
}

/* Ends a public call. What was worked out after a failed allocation means nothing. */
static axm_status finish(axm_graph *graph, axm_status status, axm_error *error) {
    if (graph->catalog.arena.failed || status == AXM_NO_MEMORY) {
        graph->catalog.arena.failed = false;
        return AXM_FAIL(error, AXM_NO_MEMORY, "out of memory for a graph of %d operators",
                        graph->operators.count);
    }
    return status;
}

static axm_status check_extent(const axm_graph *graph, int64_t extent, axm_error *error) {
    if (!axm_extent_is_valid(&graph->catalog.orders.symbols, extent)) {
        return AXM_FAIL(error, AXM_INVALID,
                        "%" PRId64 " is no extent of this graph; for an unknown one, add a symbol",
                        extent);
    }
    return AXM_OK;
}

axm_status axm_graph_add_symbol(axm_graph *graph, const char *name, int64_t size, int64_t *extent,
                                axm_error *error) {
    if (size < 0) {
        return AXM_FAIL(error, AXM_INVALID, "the size of \"%.200s\" is %" PRId64 "; give 0 or more",
                        name, size);
    }
    *extent = axm_extent_new_symbol(&graph->catalog.orders.symbols, name, size);
    return finish(graph, AXM_OK, error);
}

axm_status axm_graph_multiply(axm_graph *graph, int64_t a, int64_t b, int64_t *product,
                              axm_error *error) {
    AXM_TRY(check_extent(graph, a, error));
    AXM_TRY(check_extent(graph, b, error));
    if (!axm_extent_multiply(&graph->catalog.orders.symbols, a, b, product)) {
        return AXM_FAIL(error, AXM_LIMIT, "the product is past the limit of 2^63-1, or %d symbols",
                        AXM_MAX_RANK);
    }
    return finish(graph, AXM_OK, error);
}

int axm_graph_factor(const axm_graph *graph, int64_t extent, int64_t *number,
                     int64_t symbols[AXM_MAX_RANK]) {
    const axm_symbols *all = &graph->catalog.orders.symbols;
    if (!axm_extent_is_valid(all, extent)) {
        return -1;
    }
    const axm_product product = axm_extent_product(all, extent);
    *number = product.number;
    for (int i = 0; i < product.count; i++) {
        symbols[i] = all->symbols.items[product.symbols[i]].extent;
    }
    return product.count;
}

axm_status axm_graph_add_value(axm_graph *graph, const axm_shape *shape, axm_dtype dtype,
                               bool constant, int *value, axm_error *error) {
    axm_symbols *symbols = &graph->catalog.orders.symbols;
    AXM_TRY(axm_rank_check(shape->rank, error));
    AXM_TRY(axm_dtype_check(dtype, error));
    for (int d = 0; d < shape->rank; d++) {
        AXM_TRY(check_extent(graph, shape->extents[d], error));
    }
    /* An overflow is reported with the first operator that meets it, which has a name. */
    axm_value added = {axm_catalog_shape(&graph->catalog, shape), 0, -1, constant};
    int64_t count = 0;
    if (!axm_extent_count(symbols, shape, &count) || !axm_extent_weigh(symbols, count, &count) ||
        !axm_checked_multiply(count, (int64_t)axm_dtype_size(dtype), &added.bytes)) {
        added.bytes = -1;
    }
    *value = graph->values.count;
    if (!graph->catalog.arena.failed && AXM_APPEND(&graph->catalog.arena, graph->values, added)) {
        graph->choices = NULL;
    }
    return finish(graph, AXM_OK, error);
}

/* Makes one rule for each part of `wanted`'s text between "|", and links them. */
static axm_status make_rules(axm_graph *graph, axm_op_rule **link, axm_op_rule wanted,
                             const int *values, axm_error *error) {
    axm_arena *arena = &graph->catalog.arena;
    for (const char *text = wanted.text; text != NULL; wanted.alternative++) {
        const size_t length = strcspn(text, "|");
        wanted.text = axm_arena_text(arena, text, length);
        wanted.terms = AXM_NEW(arena, axm_term, wanted.term_count);
        axm_op_rule *rule = *link = axm_arena_copy(arena, &wanted, sizeof wanted);
        if (rule == NULL) {
            return AXM_NO_MEMORY;
        }
        for (int t = 0; t < rule->term_count; t++) {
            rule->terms[t].shape = graph->values.items[values[t]].shape;
        }
        AXM_TRY(axm_rule_bind(rule, &graph->catalog.orders, error));
        AXM_TRY(axm_rule_seed(&graph->catalog, rule, error));
        text = text[length] == '|' ? text + length + 1 : NULL;
        if (rule->kind == AXM_RULE_VIEW && (rule->alternative > 0 || text != NULL)) {
            return AXM_FAIL(error, AXM_INVALID, "a rule that only renames can have no alternative");
        }
        link = &rule->next;
    }
    return arena->failed ? AXM_NO_MEMORY : AXM_OK;
}

/* Operators with the same text and shapes share one rule, and all that is worked out from it. */
static axm_status find_rule(axm_graph *graph, axm_op_rule **rule, const char *text,
                            const int *values, int operand_count, int count, axm_error *error) {
    axm_arena *arena = &graph->catalog.arena;
    /* The key is the operands' shapes, the text, and the results' shapes. */
    graph->key.count = 0;
    for (int t = 0; t <= count; t++) {
        if (t == operand_count) {
            (void)AXM_APPEND(arena, graph->key, axm_catalog_text(&graph->catalog, text));
        }
        if (t < count) {
            (void)AXM_APPEND(arena, graph->key, graph->values.items[values[t]].shape);
        }
    }
    axm_op_rule **slot = axm_table_value(&graph->catalog.rules, arena, graph->key.items,
                                         (size_t)graph->key.count * sizeof(void *), sizeof(void *));
    if (slot == NULL) {
        return AXM_NO_MEMORY;
    }
    if (*slot == NULL) {
        const axm_op_rule wanted = {
            .text = text, .operand_count = operand_count, .term_count = count};
        const axm_status status = make_rules(graph, rule, wanted, values, error);
        if (status != AXM_OK && status != AXM_NO_MEMORY) {
            axm_error_prefix(error, "rule \"%.100s\": ", text);
        }
        AXM_TRY(status);
        *slot = *rule;
    }
    *rule = *slot;
    return AXM_OK;
}

static bool add_cost(int64_t *sum, int64_t cost) {
    return cost >= 0 && axm_checked_add(*sum, cost, sum) && *sum < AXM_FORBIDDEN;
}

static axm_status add_clause_costs(const axm_op_rule *rule, int64_t *sum, axm_error *error) {
    bool fits = true;
    for (; rule != NULL; rule = rule->next) {
        for (int i = 0; i < rule->listed.count; i++) {
            fits = fits && add_cost(sum, rule->listed.items[i].cost);
        }
        for (int i = 0; i < rule->priced.count; i++) {
            fits = fits && add_cost(sum, rule->priced.items[i].cost);
        }
    }
    return fits ? AXM_OK : AXM_FAIL(error, AXM_LIMIT, "its costs are past the limit of 2^60 bytes");
}

static axm_status check_values(const axm_graph *graph, const int *values, int operand_count,
                               int count, int64_t *worst_cost, axm_error *error) {
    for (int t = 0; t < count; t++) {
        if (values[t] < 0 || values[t] >= graph->values.count) {
            return AXM_FAIL(error, AXM_INVALID, "the graph has no value %d", values[t]);
        }
        const axm_value *value = &graph->values.items[values[t]];
        /* A port causes at most two conversions. */
        if (value->bytes >= AXM_FORBIDDEN || !add_cost(worst_cost, 2 * value->bytes)) {
            return AXM_FAIL(
                error, AXM_LIMIT,
                "with the shape %s, the graph is past the limit of 2^60 bytes, or a value past "
                "that of %d symbols",
                axm_extent_print_shape(&graph->catalog.orders.symbols, value->shape).text,
                AXM_MAX_RANK);
        }
        if (t >= operand_count && value->producer >= 0) {
            return AXM_FAIL(error, AXM_INVALID, "value %d is already a result of \"%.200s\"",
                            values[t], graph->operators.items[value->producer].name);
        }
    }
    return AXM_OK;
}

/* Takes the results, or gives them back. False if one stands twice. */
static bool set_producer(axm_graph *graph, const int *results, int count, int producer) {
    bool distinct = true;
    for (int i = 0; i < count; i++) {
        distinct = distinct && graph->values.items[results[i]].producer != producer;
        graph->values.items[results[i]].producer = producer;
    }
    return distinct;
}

static axm_status add_operator(axm_graph *graph, const char *name, const char *text,
                               const int *values, int operand_count, int result_count,
                               axm_error *error) {
    if (operand_count < 0 || result_count < 0 || operand_count > INT32_MAX / 2 - result_count) {
        return AXM_FAIL(error, AXM_INVALID, "it cannot have %d operands and %d results",
                        operand_count, result_count);
    }
    const int count = operand_count + result_count;
    int64_t worst_cost = graph->worst_cost;
    axm_operator added = {0};
    AXM_TRY(check_values(graph, values, operand_count, count, &worst_cost, error));
    AXM_TRY(find_rule(graph, &added.rule, text, values, operand_count, count, error));
    AXM_TRY(add_clause_costs(added.rule, &worst_cost, error));
    added.name = axm_arena_copy_text(&graph->catalog.arena, name);
    added.values = axm_arena_copy(&graph->catalog.arena, values, (size_t)count * sizeof *values);
    if (added.values == NULL) {
        return AXM_NO_MEMORY;
    }
    const int *results = added.values + operand_count;
    if (!set_producer(graph, results, result_count, graph->operators.count) ||
        !AXM_APPEND(&graph->catalog.arena, graph->operators, added)) {
        set_producer(graph, results, result_count, -1);
        return AXM_FAIL(error, AXM_INVALID, "a value stands twice among its results");
    }
    graph->worst_cost = worst_cost;
    graph->port_count += count;
    graph->choices = NULL;
    return AXM_OK;
}

axm_status axm_graph_add_operator(axm_graph *graph, const char *name, const char *rule,
                                  const int *values, int operand_count, int result_count,
                                  axm_error *error) {
    const axm_status status = finish(
        graph, add_operator(graph, name, rule, values, operand_count, result_count, error), error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "operator \"%.200s\": ", name);
    }
    return status;
}

static axm_status pin(axm_graph *graph, axm_operator *op, int port, const axm_permutation *written,
                      const axm_permutation *codec, axm_error *error) {
    if (op->rule->next != NULL) {
        return AXM_FAIL(error, AXM_INVALID,
                        "its rule has alternatives; write the layouts into each");
    }
    axm_permutation transpose;
    AXM_TRY(written != NULL ? axm_permutation_between(written, codec, &transpose, error)
                            : axm_permutation_invert(codec, &transpose, error));
    char list[4 * AXM_MAX_RANK] = "";
    axm_text text = {list, sizeof list, 0};
    for (int d = 0; d < axm_permutation_rank(&transpose); d++) {
        axm_text_append(&text, "%s%d", d > 0 ? "," : "", axm_permutation_get(&transpose, d));
    }
    axm_op_rule *rule = op->rule;
    const char *pinned =
        axm_arena_print(&graph->catalog.arena, "%s; pin %d: %s", rule->text, port, list);
    AXM_TRY(pinned != NULL ? find_rule(graph, &rule, pinned, op->values, rule->operand_count,
                                       rule->term_count, error)
                           : AXM_NO_MEMORY);
    op->rule = rule;
    graph->choices = NULL;
    return AXM_OK;
}

axm_status axm_graph_pin(axm_graph *graph, int op, int port, const axm_permutation *written,
                         const axm_permutation *codec, axm_error *error) {
    if (op < 0 || op >= graph->operators.count) {
        return AXM_FAIL(error, AXM_INVALID, "the graph has no operator %d", op);
    }
    axm_operator *pinned = &graph->operators.items[op];
    const axm_status status = finish(graph, pin(graph, pinned, port, written, codec, error), error);
    if (status != AXM_OK) {
        axm_error_prefix(error, "operator \"%.200s\": ", pinned->name);
    }
    return status;
}

axm_status axm_graph_port_codec(const axm_graph_port *port, const axm_permutation *written,
                                axm_permutation *codec, axm_error *error) {
    axm_permutation inverse;
    if (axm_permutation_invert(port->transpose, &inverse, NULL) != AXM_OK) {
        return AXM_FAIL(error, AXM_INVALID,
                        "the layout \"%s\" splits, merges or adds a dimension, so no codec reads "
                        "it; pin the port, or make its axes \"whole\"",
                        port->layout);
    }
    if (written != NULL) {
        return axm_permutation_compose(&inverse, written, codec, error);
    }
    *codec = inverse;
    return AXM_OK;
}

axm_status axm_graph_set_target(axm_graph *graph, const axm_graph_target *target,
                                axm_error *error) {
    axm_graph_target read;
    AXM_TRY(AXM_SIZED_READ(axm_graph_target, max_rank, &read, target, error));
    if (read.max_rank < 3) {
        return AXM_FAIL(error, AXM_INVALID,
                        "max_rank is %d; give 3 or more, since some conversions need that",
                        read.max_rank);
    }
    if (read.operator_cost < 0 || read.run_cost < 0 || read.long_run < 0 ||
        !(read.margin >= 0 && read.margin <= DBL_MAX)) {
        return AXM_FAIL(error, AXM_INVALID, "a target's weights are finite, and 0 or more");
    }
    graph->target = read;
    return AXM_OK;
}

axm_status axm_graph_assign(axm_graph *graph, int64_t effort, const axm_graph_answer **answer,
                            axm_error *error) {
    if (effort < 0) {
        return AXM_FAIL(error, AXM_INVALID, "the effort is %" PRId64 "; give 0 or more", effort);
    }
    graph->choices = NULL;
    axm_arena_free(&graph->answer_arena);
    memset(&graph->conversions, 0, sizeof graph->conversions);
    memset(&graph->edits, 0, sizeof graph->edits);
    graph->assignment_count++;
    graph->answer = (axm_graph_answer){0};

    axm_assignment a = {.graph = graph, .catalog = &graph->catalog};
    axm_status status = axm_estimate_start(&a) ? axm_find_tensors(&a, error) : AXM_NO_MEMORY;
    if (status == AXM_OK) {
        axm_find_candidates(&a);
        const bool proved = axm_solve(&a, effort > 0 ? effort : DEFAULT_EFFORT);
        graph->answer.proved = !axm_assignment_failed(&a) && axm_apply_margin(&a) && proved;
        axm_write_answer(&a);
        axm_list_edits(&a);
    }
    if (axm_assignment_failed(&a)) {
        status = AXM_NO_MEMORY;
        graph->choices = NULL;
    }
    axm_arena_free(&a.arena);
    *answer = &graph->answer;
    return finish(graph, status, error);
}

const axm_graph_choice *axm_graph_get_choice(const axm_graph *graph, int op) {
    const bool known = graph->choices != NULL && op >= 0 && op < graph->operators.count;
    return known ? &graph->choices[op] : NULL;
}

const axm_graph_conversion *axm_graph_get_conversion(const axm_graph *graph, int conversion) {
    const bool known =
        graph->choices != NULL && conversion >= 0 && conversion < graph->conversions.count;
    return known ? &graph->conversions.items[conversion] : NULL;
}

const axm_graph_edit *axm_graph_get_edit(const axm_graph *graph, int edit) {
    const bool known = graph->choices != NULL && edit >= 0 && edit < graph->edits.count;
    return known ? &graph->edits.items[edit] : NULL;
}
