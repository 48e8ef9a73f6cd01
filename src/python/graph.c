/* <axismap/graph.h>, for axismap.graph. A graph is a capsule, which the GIL keeps to one thread. */
#include "python/binding.h"

#include <axismap/graph.h>

static const char graph_name[] = "axismap.graph";

static void destroy(PyObject *capsule) {
    axm_graph_destroy(PyCapsule_GetPointer(capsule, graph_name));
}

static int to_graph(PyObject *object, void *graph) {
    *(axm_graph **)graph = PyCapsule_GetPointer(object, graph_name);
    return *(axm_graph **)graph != NULL;
}

static PyObject *create(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    axm_graph *graph = NULL;
    axm_error error;
    if (!axm_py_ok(axm_graph_create(&graph, &error), &error)) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(graph, graph_name, destroy);
    if (capsule == NULL) {
        axm_graph_destroy(graph);
    }
    return capsule;
}

static PyObject *add_symbol(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    const char *name = NULL;
    int64_t size = 0;
    int64_t extent = 0;
    axm_error error;
    return PyArg_ParseTuple(arguments, "O&sO&", to_graph, &graph, &name, axm_py_to_integer,
                            &size) &&
                   axm_py_ok(axm_graph_add_symbol(graph, name, size, &extent, &error), &error)
               ? PyLong_FromLongLong(extent)
               : NULL;
}

static PyObject *multiply(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int64_t a = 0;
    int64_t b = 0;
    axm_error error;
    return PyArg_ParseTuple(arguments, "O&O&O&", to_graph, &graph, axm_py_to_integer, &a,
                            axm_py_to_integer, &b) &&
                   axm_py_ok(axm_graph_multiply(graph, a, b, &a, &error), &error)
               ? PyLong_FromLongLong(a)
               : NULL;
}

static PyObject *out_of_range(void) {
    PyErr_SetString(PyExc_IndexError, "the graph has nothing of that number");
    return NULL;
}

static PyObject *factor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int64_t extent = 0;
    int64_t symbols[AXM_MAX_RANK];
    if (!PyArg_ParseTuple(arguments, "O&O&", to_graph, &graph, axm_py_to_integer, &extent)) {
        return NULL;
    }
    const int count = axm_graph_factor(graph, extent, &extent, symbols);
    return count < 0
               ? out_of_range()
               : Py_BuildValue("LN", (long long)extent, axm_py_from_list(symbols, (size_t)count));
}

static PyObject *add_value(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    axm_shape shape;
    axm_dtype dtype = AXM_NO_DTYPE;
    int constant = 0;
    int value = 0;
    axm_error error;
    return PyArg_ParseTuple(arguments, "O&O&O&p", to_graph, &graph, axm_py_to_shape, &shape,
                            axm_py_to_dtype, &dtype, &constant) &&
                   axm_py_ok(axm_graph_add_value(graph, &shape, dtype, constant, &value, &error),
                             &error)
               ? PyLong_FromLong(value)
               : NULL;
}

static PyObject *add_operator(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    const char *name = NULL;
    const char *rule = NULL;
    PyObject *tuple = NULL;
    int operand_count = 0;
    if (!PyArg_ParseTuple(arguments, "O&ssO!i", to_graph, &graph, &name, &rule, &PyTuple_Type,
                          &tuple, &operand_count)) {
        return NULL;
    }
    const Py_ssize_t count = PyTuple_Size(tuple);
    int *values = count <= INT_MAX ? PyMem_Calloc((size_t)count, sizeof *values) : NULL;
    bool added = values != NULL || PyErr_NoMemory();
    for (Py_ssize_t i = 0; added && i < count; i++) {
        added = PyArg_Parse(PyTuple_GetItem(tuple, i), "i", &values[i]);
    }
    axm_error error;
    added = added && axm_py_ok(axm_graph_add_operator(graph, name, rule, values, operand_count,
                                                      (int)count - operand_count, &error),
                               &error);
    PyMem_Free(values);
    return added ? Py_NewRef(Py_None) : NULL;
}

static PyObject *pin(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int op = 0;
    int port = 0;
    axm_permutation written;
    axm_permutation codec;
    axm_error error;
    return PyArg_ParseTuple(arguments, "O&iiO&O&", to_graph, &graph, &op, &port,
                            axm_py_to_permutation, &written, axm_py_to_permutation, &codec) &&
                   axm_py_ok(axm_graph_pin(graph, op, port, &written, &codec, &error), &error)
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *port_codec(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_permutation transpose;
    axm_permutation written;
    axm_permutation codec;
    axm_graph_port port = {.transpose = &transpose};
    axm_error error;
    return PyArg_ParseTuple(arguments, "sO&O&", &port.layout, axm_py_to_permutation, &transpose,
                            axm_py_to_permutation, &written) &&
                   axm_py_ok(axm_graph_port_codec(&port, &written, &codec, &error), &error)
               ? axm_py_from_permutation(&codec)
               : NULL;
}

static PyObject *default_target(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    const axm_graph_target target = AXM_GRAPH_DEFAULT_TARGET;
    return Py_BuildValue("LLLdi", (long long)target.operator_cost, (long long)target.run_cost,
                         (long long)target.long_run, target.margin, target.max_rank);
}

static PyObject *assign(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int64_t effort = 0;
    axm_graph_target target = AXM_GRAPH_DEFAULT_TARGET;
    const axm_graph_answer *answer = NULL;
    axm_error error;
    return PyArg_ParseTuple(arguments, "O&O&(O&O&O&di)", to_graph, &graph, axm_py_to_integer,
                            &effort, axm_py_to_integer, &target.operator_cost, axm_py_to_integer,
                            &target.run_cost, axm_py_to_integer, &target.long_run, &target.margin,
                            &target.max_rank) &&
                   axm_py_ok(axm_graph_set_target(graph, &target, &error), &error) &&
                   axm_py_ok(axm_graph_assign(graph, effort, &answer, &error), &error)
               ? Py_BuildValue("LLiiN", (long long)answer->bytes, (long long)answer->cost,
                               answer->conversion_count, answer->edit_count,
                               PyBool_FromLong(answer->proved))
               : NULL;
}

static PyObject *choice(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int number = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", to_graph, &graph, &number)) {
        return NULL;
    }
    const axm_graph_choice *found = axm_graph_get_choice(graph, number);
    if (found == NULL) {
        return out_of_range();
    }
    PyObject *ports = PyList_New(0);
    for (int i = 0; ports != NULL && i < found->port_count; i++) {
        const axm_graph_port *port = found->ports[i];
        axm_py_append(&ports,
                      Py_BuildValue("sNiiNN", port->layout, axm_py_from_shape(port->shape),
                                    port->value, port->conversion, PyBool_FromLong(port->changed),
                                    axm_py_from_permutation(port->transpose)));
    }
    return Py_BuildValue("NiNNi", ports, found->listed, PyBool_FromLong(found->changed),
                         PyBool_FromLong(found->dissolved), found->alternative);
}

static PyObject *conversion(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int number = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", to_graph, &graph, &number)) {
        return NULL;
    }
    const axm_graph_conversion *found = axm_graph_get_conversion(graph, number);
    return found == NULL ? out_of_range()
                         : Py_BuildValue("iiNNLii", found->value, found->source,
                                         axm_py_from_shape(found->shape),
                                         axm_py_from_permutation(&found->transpose),
                                         (long long)found->bytes, found->producer, found->consumer);
}

/* The last argument is how many operands each operator has. Fields that a kind lacks are empty. */
static PyObject *edit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_graph *graph = NULL;
    int number = 0;
    PyObject *counts = NULL;
    if (!PyArg_ParseTuple(arguments, "O&iO!", to_graph, &graph, &number, &PyList_Type, &counts)) {
        return NULL;
    }
    const axm_graph_edit *found = axm_graph_get_edit(graph, number);
    PyObject *count = found != NULL ? PyList_GetItem(counts, found->op) : out_of_range();
    if (count == NULL) {
        return NULL;
    }
    PyObject *operands = PyList_New(0);
    for (long i = 0; found->kind == AXM_GRAPH_REWIRE && i < PyLong_AsLong(count); i++) {
        axm_py_append(&operands, PyLong_FromLong(found->operands[i]));
    }
    static const axm_shape no_shape;
    static const axm_permutation no_transpose;
    return Py_BuildValue(
        "iiiiiNNNN", (int)found->kind, found->op, found->source, found->result, found->replaces,
        axm_py_from_shape(found->shape != NULL ? found->shape : &no_shape),
        axm_py_from_shape(found->factors != NULL ? found->factors : &no_shape),
        axm_py_from_permutation(found->transpose != NULL ? found->transpose : &no_transpose),
        operands);
}

PyMethodDef axm_py_graph_functions[] = {{"graph", create, METH_NOARGS, NULL},
                                        {"graph_add_symbol", add_symbol, METH_VARARGS, NULL},
                                        {"graph_multiply", multiply, METH_VARARGS, NULL},
                                        {"graph_factor", factor, METH_VARARGS, NULL},
                                        {"graph_add_value", add_value, METH_VARARGS, NULL},
                                        {"graph_add_operator", add_operator, METH_VARARGS, NULL},
                                        {"graph_pin", pin, METH_VARARGS, NULL},
                                        {"graph_port_codec", port_codec, METH_VARARGS, NULL},
                                        {"graph_default_target", default_target, METH_NOARGS, NULL},
                                        {"graph_assign", assign, METH_VARARGS, NULL},
                                        {"graph_choice", choice, METH_VARARGS, NULL},
                                        {"graph_conversion", conversion, METH_VARARGS, NULL},
                                        {"graph_edit", edit, METH_VARARGS, NULL},
                                        {NULL, NULL, 0, NULL}};
