/*
 * Builds a graph from lines of text, and checks that the answer is consistent. A line is a value,
 * "v 2 3 n", or an operator with its operands and results, "0 1 > 2 : elementwise".
 */
#include <stdlib.h>
#include <string.h>

#include <axismap/graph.h>

#include "fuzz.h"

enum { MAX_PORTS = 6, MAX_LINES = 40 };

static void require(bool holds) {
    if (!holds) {
        abort();
    }
}

static void add_value(axm_graph *graph, const char *text, int64_t symbol) {
    axm_shape shape = {0};
    for (char *end = NULL; *text != '\0' && shape.rank < AXM_MAX_RANK; text = end) {
        const long long number = strtoll(text, &end, 10);
        shape.extents[shape.rank] = number;
        if (end == text) {
            end++;
            shape.extents[shape.rank] = symbol;
        }
        shape.rank += end - text > 1 || *text != ' ' ? 1 : 0;
    }
    int value = 0;
    axm_graph_add_value(graph, &shape, AXM_U8, false, &value, NULL);
}

static void add_operator(axm_graph *graph, const char *text) {
    int values[MAX_PORTS];
    int counts[2] = {0, 0};
    for (int side = 0; *text != '\0' && *text != ':'; text++) {
        side = side || *text == '>';
        if (*text >= '0' && *text <= '9' && counts[0] + counts[1] < MAX_PORTS) {
            values[counts[0] + counts[1]] = *text - '0';
            counts[side]++;
        }
    }
    axm_graph_add_operator(graph, "op", text + (*text == ':'), values, counts[0], counts[1], NULL);
}

static int64_t size_of(axm_graph *graph, const axm_shape *shape) {
    int64_t size = 1;
    for (int d = 0; d < shape->rank; d++) {
        require(axm_graph_multiply(graph, size, shape->extents[d], &size, NULL) == AXM_OK);
    }
    return size;
}

static void check_answer(axm_graph *graph, const axm_graph_answer *answer) {
    int64_t bytes = 0;
    for (int c = 0; c < answer->conversion_count; c++) {
        const axm_graph_conversion *conversion = axm_graph_get_conversion(graph, c);
        require(conversion->source >= AXM_GRAPH_PRODUCED && conversion->source < c);
        require(axm_permutation_check(&conversion->transpose, conversion->shape->rank, NULL) ==
                AXM_OK);
        bytes += conversion->bytes;
    }
    require(bytes == answer->bytes);
    const axm_graph_choice *choice = NULL;
    for (int op = 0; (choice = axm_graph_get_choice(graph, op)) != NULL; op++) {
        for (int p = 0; p < choice->port_count; p++) {
            const axm_graph_port *port = choice->ports[p];
            const axm_graph_conversion *read = axm_graph_get_conversion(graph, port->conversion);
            require(port->conversion != AXM_GRAPH_NOT_STORED || choice->dissolved);
            require(read == NULL || (read->value == port->value &&
                                     size_of(graph, read->shape) == size_of(graph, port->shape)));
        }
    }
}

/* Each new value comes from an earlier one, and has the next number. */
static void check_edits(const axm_graph *graph, const axm_graph_answer *answer) {
    for (int e = 0, next = -1; e < answer->edit_count; e++) {
        const axm_graph_edit *edit = axm_graph_get_edit(graph, e);
        require(axm_graph_get_choice(graph, edit->op)->dissolved ==
                (edit->kind == AXM_GRAPH_REMOVE));
        if (edit->shape != NULL) {
            require(edit->source >= 0 && edit->source < edit->result);
            require(next < 0 || edit->result == next);
            next = edit->result + 1;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = calloc(size + 1, 1);
    axm_graph *graph = NULL;
    int64_t symbol = 0;
    require(text != NULL && axm_graph_create(&graph, NULL) == AXM_OK);
    require(axm_graph_add_symbol(graph, "n", 3, &symbol, NULL) == AXM_OK);
    memcpy(text, data, size);
    char *rest = NULL;
    const char *line = strtok_r(text, "\n", &rest);
    for (int count = 0; line != NULL && count < MAX_LINES; count++) {
        if (line[0] == 'v') {
            add_value(graph, line + 1, symbol);
        } else {
            add_operator(graph, line);
        }
        line = strtok_r(NULL, "\n", &rest);
    }
    const axm_graph_answer *answer = NULL;
    if (axm_graph_assign(graph, 20000, &answer, NULL) == AXM_OK) {
        check_answer(graph, answer);
        check_edits(graph, answer);
    }
    axm_graph_destroy(graph);
    free(text);
    return 0;
}
