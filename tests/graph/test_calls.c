/* Errors, allocation failures, and a graph too long for recursion. */
#include <axismap/graph.h>

#include "support/check.h"
#include "support/error.h"
#include "support/failing_allocator.h"
#include "support/random.h"

static int add_value(axm_graph *graph, axm_shape shape) {
    int value = 0;
    assert_ok(axm_graph_add_value(graph, &shape, AXM_F32, false, &value, &error));
    return value;
}

static void refuses_rules_that_contradict_their_shapes(void **state) {
    static const struct {
        const char *rule;
        axm_shape result;
        const char *words;
    } cases[] = {
        {"NCHW -> NCHW", {4, {2, 6, 5, 8}}, "in \"NCHW\" of shape [2,6,5,8], W has two extents"},
        {"NCH -> NCH", {3, {2, 6, 5}}, "\"NCH\" has rank 3, but its value has rank 4"},
        {"NCHW -> NC11", {4, {2, 6, 1, 2}}, "W has two extents"},
        {"NCHW, C -> NC", {2, {2, 6}}, "the number of operands is 1, but the rule has 2"},
        {"N(GC)HW -> NGCHW", {5, {2, 4, 2, 5, 7}}, "G has two extents"},
        {"N(GC)HW -> NGHW", {4, {2, 4, 5, 7}}, "G does not divide dimension 1"},
        {"N(GC)HW -> N(CG)HW", {4, {2, 6, 5, 7}}, "give an extent, as in"},
        {"NCHW -> NCHW2c", {5, {2, 3, 5, 7, 2}}, "has a block"},
        {"NCHW -> NCH-W", {4, {2, 6, 5, 7}}, "reverses an axis"},
        {"NCHW -> NCHW; whole D", {4, {2, 6, 5, 7}}, "an axis of the rule"},
        {"NCHW -> NCHW; only NHWC", {4, {2, 6, 5, 7}}, "is no clause"},
        {"NCHW -> NCHW; in NHW", {4, {2, 6, 5, 7}}, "no operand or result has the axes"},
        {"NCHW -> NCHW; in NHWC, NCHW", {4, {2, 6, 5, 7}}, "have the same axes"},
        {"NCHW -> NCHW; in NCHW4c", {4, {2, 6, 5, 7}}, "a block must divide its axis"},
        {"NCHW -> NCHW; in NHWC costs -1", {4, {2, 6, 5, 7}}, "a whole number of bytes"},
        {"NCHW -> NCHW; in NHWC costs 4611686018427387904", {4, {2, 6, 5, 7}}, "past the limit"},
        {"reshape", {2, {2, 211}}, "the shapes [2,6,5,7] and [2,211] differ in size"},
        {"transpose 0,2,3,1", {4, {2, 7, 6, 5}}, "two extents"},
        {"transpose 0,2,3", {4, {2, 5, 7, 6}}, "lists each dimension once"},
        {"reduce 1,-3", {4, {2, 1, 5, 7}}, "dimension 1 is listed twice"},
        {"softmax 4", {4, {2, 6, 5, 7}}, "rank 4 has no dimension 4"},
        {"reduce 1", {2, {2, 5}}, "result 0 cannot have rank 2"},
        {"matmul", {4, {2, 6, 5, 7}}, "takes two operands"},
        {"reshape | fixed", {1, {420}}, "can have no alternative"},
        {"fixed | reduce 7", {1, {420}}, "rank 4 has no dimension 7"},
        {"fixed; pin 0: 0,1", {1, {420}}, "lists each of its value's 4 dimensions"},
        {"relu", {4, {2, 6, 5, 7}}, "is one of fixed, channels-last, reshape"},
        {"elementwise", {2, {INT64_MAX / 2, 3}}, "past the limit of 2^60 bytes"},
    };
    axm_graph *graph = NULL;
    (void)state;
    assert_ok(axm_graph_create(&graph, &error));
    int values[2] = {add_value(graph, (axm_shape){4, {2, 6, 5, 7}})};
    for (size_t i = 0; i < AXM_COUNT_OF(cases); i++) {
        values[1] = add_value(graph, cases[i].result);
        assert_fails(axm_graph_add_operator(graph, "it", cases[i].rule, values, 1, 1, &error),
                     cases[i].words);
        assert_fails(axm_graph_add_operator(graph, "it", cases[i].rule, values, 1, 1, &error),
                     "operator \"it\": ");
    }
    /* None of those was added. */
    const axm_graph_answer *answer = NULL;
    assert_ok(axm_graph_assign(graph, 0, &answer, &error));
    assert_null(axm_graph_get_choice(graph, 0));
    axm_graph_destroy(graph);
}

static void refuses_cycles_and_values_that_are_wrong(void **state) {
    axm_graph *graph = NULL;
    const axm_graph_answer *answer = NULL;
    int value = 0;
    (void)state;
    assert_ok(axm_graph_create(&graph, &error));
    assert_fails(axm_graph_add_value(graph, &(axm_shape){1, {-1}}, AXM_U8, false, &value, &error),
                 "add a symbol");
    assert_fails(axm_graph_add_value(graph, &(axm_shape){1, {-2}}, AXM_U8, false, &value, &error),
                 "no extent of this graph");
    const int a = add_value(graph, (axm_shape){1, {3}});
    const int b = add_value(graph, (axm_shape){1, {3}});
    assert_fails(axm_graph_add_operator(graph, "x", "fixed", (int[]){2}, 1, 0, &error),
                 "no value 2");
    assert_fails(axm_graph_add_operator(graph, "x", "fixed", (int[]){b, b}, 0, 2, &error),
                 "stands twice");
    assert_ok(axm_graph_add_operator(graph, "there", "A -> A", (int[]){a, b}, 1, 1, &error));
    assert_fails(axm_graph_add_operator(graph, "x", "fixed", &b, 0, 1, &error),
                 "already a result of \"there\"");
    assert_ok(axm_graph_assign(graph, 0, &answer, &error));
    assert_non_null(axm_graph_get_choice(graph, 0));
    assert_ok(axm_graph_add_operator(graph, "back", "A -> A", (int[]){b, a}, 1, 1, &error));
    assert_null(axm_graph_get_choice(graph, 0));
    assert_fails(axm_graph_assign(graph, 0, &answer, &error), "operator \"back\" is on a cycle");
    axm_graph_destroy(graph);
}

static void equal_products_are_equal_numbers(void **state) {
    axm_graph *graph = NULL;
    int64_t h = 0;
    int64_t w = 0;
    int64_t first = 0;
    int64_t second = 0;
    int64_t symbols[AXM_MAX_RANK];
    (void)state;
    assert_ok(axm_graph_create(&graph, &error));
    assert_ok(axm_graph_add_symbol(graph, "h", 5, &h, &error));
    assert_ok(axm_graph_add_symbol(graph, "w", 5, &w, &error));
    assert_ok(axm_graph_multiply(graph, h, 6, &first, &error));
    assert_ok(axm_graph_multiply(graph, first, w, &first, &error));
    assert_ok(axm_graph_multiply(graph, w, h, &second, &error));
    assert_ok(axm_graph_multiply(graph, 6, second, &second, &error));
    assert_true(first == second && h != w);
    assert_int_equal(axm_graph_factor(graph, first, &second, symbols), 2);
    assert_int_equal(second, 6);
    assert_list(symbols, h, w);
    assert_fails(axm_graph_multiply(graph, first, INT64_MAX / 2, &second, &error), "the limit");
    axm_graph_destroy(graph);
}

/* Operators come last first, so sorting them has to follow the whole chain. */
static void sorts_a_long_chain(void **state) {
    enum { LENGTH = 100000 };
    axm_graph *graph = NULL;
    const axm_graph_answer *answer = NULL;
    (void)state;
    assert_ok(axm_graph_create(&graph, &error));
    for (int i = 0; i <= LENGTH; i++) {
        add_value(graph, (axm_shape){4, {2, 3, 5, 7}});
    }
    for (int i = 0; i < LENGTH; i++) {
        const char *rule = i == 0 || i == LENGTH - 1 ? "channels-last" : "elementwise";
        assert_ok(axm_graph_add_operator(graph, "link", rule, (int[]){i + 1, i}, 1, 1, &error));
    }
    assert_ok(axm_graph_assign(graph, 0, &answer, &error));
    assert_true(answer->proved);
    assert_int_equal(answer->conversion_count, 1);
    assert_int_equal(axm_graph_get_conversion(graph, 0)->consumer, LENGTH - 1);
    assert_string_equal(axm_graph_get_choice(graph, LENGTH / 2)->ports[0]->layout, "ACDB");
    axm_graph_destroy(graph);
}

/* Quadratic time would take minutes here. */
static void takes_an_operator_with_very_many_operands(void **state) {
    enum { COUNT = 100000 };
    static int values[COUNT + 1];
    axm_graph *graph = NULL;
    const axm_graph_answer *answer = NULL;
    (void)state;
    assert_ok(axm_graph_create(&graph, &error));
    for (int i = 0; i <= COUNT; i++) {
        values[i] = add_value(graph, (axm_shape){4, {2, 3, 5, 7}});
        assert_ok(axm_graph_add_operator(graph, "end",
                                         i < COUNT ? "-> NCHW; in NHWC" : "NCHW ->; in NHWC",
                                         &values[i], i == COUNT, i < COUNT, &error));
    }
    assert_ok(axm_graph_add_operator(graph, "sum", "elementwise", values, COUNT, 1, &error));
    assert_ok(axm_graph_assign(graph, 0, &answer, &error));
    assert_int_equal(answer->conversion_count, 0);
    assert_int_equal(answer->edit_count, COUNT + 2);
    assert_int_equal(axm_graph_get_edit(graph, COUNT)->operands[COUNT - 1], COUNT - 1);
    assert_null(axm_graph_get_edit(graph, COUNT + 2));
    axm_graph_destroy(graph);
}

typedef struct trial {
    int reach; /* how far back an operand may be, which sets the graph's width */
    int64_t bytes;
} trial;

static axm_status build_and_assign(axm_graph *graph, trial *t, axm_error *error) {
    static const char *const rules[] = {"elementwise",
                                        "channels-last",
                                        "transpose 0,2,3,1",
                                        "NCHW -> NCHW; in NCHW2c; in NHWC costs 9",
                                        "softmax 1 | channels-last",
                                        "N(AB)HW -> N(BA)HW; A=2"};
    random_state random = {1};
    axm_shape shape = {4, {0, 6, 6, 6}};
    AXM_TRY(axm_graph_add_symbol(graph, "n", 2, &shape.extents[0], error));
    for (int i = 0; i < 8 + 3 * t->reach; i++) {
        int values[4];
        const int rule = random_one_in(&random, 2) ? 0 : random_between(&random, 1, 5);
        const int count = rule == 0 ? 3 : 1;
        for (int k = 0; k < count; k++) {
            values[k] =
                random_between(&random, (int)axm_max(i - t->reach, 0), (int)axm_max(i - 1, 0));
        }
        AXM_TRY(axm_graph_add_value(graph, &shape, AXM_F16, false, &values[count], error));
        AXM_TRY(i > 0 ? axm_graph_add_operator(graph, "op", rules[rule], values, count, 1, error)
                      : AXM_OK);
    }
    axm_graph_target target = AXM_GRAPH_DEFAULT_TARGET;
    target.max_rank = 4;
    AXM_TRY(axm_graph_set_target(graph, &target, error));
    const axm_graph_answer *answer = NULL;
    AXM_TRY(axm_graph_assign(graph, 100000, &answer, error));
    t->bytes = answer->bytes;
    return AXM_OK;
}

static axm_status run_trial(void *context, axm_error *error) {
    axm_graph *graph = NULL;
    AXM_TRY(axm_graph_create(&graph, error));
    const axm_status status = build_and_assign(graph, context, error);
    axm_graph_destroy(graph);
    return status;
}

static void survives_each_failed_allocation(void **state) {
    (void)state;
    for (int reach = 1; reach <= 25; reach += 12) {
        trial t = {reach, 0};
        assert_true(fail_each_allocation(run_trial, &t) > 10);
        assert_true(t.bytes > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_rules_that_contradict_their_shapes),
        cmocka_unit_test(refuses_cycles_and_values_that_are_wrong),
        cmocka_unit_test(equal_products_are_equal_numbers),
        cmocka_unit_test(sorts_a_long_chain),
        cmocka_unit_test(takes_an_operator_with_very_many_operands),
        cmocka_unit_test(survives_each_failed_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
