/* Remapping an operator's attributes, and the algebra of transposes. */
#include "python/binding.h"

#include <axismap/remap.h>

#include "layout/layout.h"

/* Most calls take a transpose and a list, which some then rewrite in place. */
typedef struct remap_call {
    axm_permutation transpose;
    axm_py_list list;
    int flag;
    axm_error error;
} remap_call;

static bool begin(remap_call *call, PyObject *arguments) {
    return PyArg_ParseTuple(arguments, "O&O&|p", axm_py_to_permutation, &call->transpose,
                            axm_py_to_list, &call->list, &call->flag);
}

static PyObject *end_with_list(const remap_call *call, axm_status status) {
    return axm_py_ok(status, &call->error) ? axm_py_from_list(call->list.values, call->list.count)
                                           : NULL;
}

static PyObject *end_with_transpose(const remap_call *call, axm_status status) {
    return axm_py_ok(status, &call->error) ? axm_py_from_permutation(&call->transpose) : NULL;
}

static PyObject *remap_axes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    return begin(&c, arguments)
               ? end_with_list(&c, axm_remap_axes(&c.transpose, c.list.values, c.list.count,
                                                  c.list.values, &c.error))
               : NULL;
}

static PyObject *remap_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    return begin(&c, arguments)
               ? end_with_list(&c, axm_remap_values(&c.transpose, c.list.values, c.list.count,
                                                    c.list.values, &c.error))
               : NULL;
}

static PyObject *remap_pads(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c = {.flag = 0};
    if (!begin(&c, arguments)) {
        return NULL;
    }
    const axm_pads_order order = c.flag != 0 ? AXM_PADS_PAIRS : AXM_PADS_BEGINS_THEN_ENDS;
    return end_with_list(&c, axm_remap_pads(&c.transpose, order, c.list.values, c.list.count,
                                            c.list.values, &c.error));
}

static PyObject *remap_reduction(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    return begin(&c, arguments)
               ? end_with_transpose(&c, axm_remap_reduction(&c.transpose, c.list.values,
                                                            c.list.count, &c.transpose, &c.error))
               : NULL;
}

static PyObject *remap_unsqueeze(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    return begin(&c, arguments)
               ? end_with_transpose(&c, axm_remap_unsqueeze(&c.transpose, c.list.values,
                                                            c.list.count, &c.transpose, &c.error))
               : NULL;
}

static PyObject *remap_gather(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    int64_t axis = 0;
    int rank = 0;
    return PyArg_ParseTuple(arguments, "O&O&i", axm_py_to_permutation, &c.transpose,
                            axm_py_to_integer, &axis, &rank)
               ? end_with_transpose(
                     &c, axm_remap_gather(&c.transpose, axis, rank, &c.transpose, &c.error))
               : NULL;
}

/* Gives None if the transpose cannot cross. */
static PyObject *remap_reshape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_shape from;
    axm_shape to;
    bool crosses = false;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", axm_py_to_permutation, &c.transpose, axm_py_to_shape,
                          &from, axm_py_to_shape, &to) ||
        !axm_py_ok(axm_remap_reshape(&c.transpose, &from, &to, &crosses, &c.transpose, &c.error),
                   &c.error)) {
        return NULL;
    }
    return crosses ? axm_py_from_permutation(&c.transpose) : Py_NewRef(Py_None);
}

/* Gives (dimension, start, stop), or None. */
static PyObject *remap_interval(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    axm_layout layout;
    axm_extents extents;
    char axis = 0;
    axm_interval at = {0};
    bool crosses = false;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "sO&O&O&O&", &text, axm_py_to_extents, &extents,
                          axm_py_to_letter, &axis, axm_py_to_integer, &at.start, axm_py_to_integer,
                          &at.stop) ||
        !axm_py_ok(axm_layout_parse(&layout, text, &error), &error) ||
        !axm_py_ok(
            axm_remap_interval(&layout, &extents, axis, at.start, at.stop, &crosses, &at, &error),
            &error)) {
        return NULL;
    }
    return crosses ? Py_BuildValue("iLL", at.dimension, (long long)at.start, (long long)at.stop)
                   : Py_NewRef(Py_None);
}

static PyObject *remap_mask(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    int64_t given = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&", axm_py_to_permutation, &c.transpose, axm_py_to_integer,
                          &given)) {
        return NULL;
    }
    uint32_t mask = (uint32_t)given;
    if (mask != given) {
        return PyErr_Format(PyExc_ValueError, "the mask %lld has bits past the rank",
                            (long long)given);
    }
    return axm_py_ok(axm_remap_mask(&c.transpose, mask, &mask, &c.error), &c.error)
               ? PyLong_FromUnsignedLong(mask)
               : NULL;
}

static bool begin_with_shape(remap_call *call, axm_shape *shape, PyObject *arguments) {
    return PyArg_ParseTuple(arguments, "O&O&", axm_py_to_permutation, &call->transpose,
                            axm_py_to_shape, shape);
}

static PyObject *remap_broadcast(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_shape shape;
    if (!begin_with_shape(&c, &shape, arguments) ||
        !axm_py_ok(axm_remap_broadcast(&c.transpose, &shape, &c.transpose, &shape, &c.error),
                   &c.error)) {
        return NULL;
    }
    return Py_BuildValue("NN", axm_py_from_permutation(&c.transpose), axm_py_from_shape(&shape));
}

static PyObject *remap_broadcast_axes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    int rank = 0;
    if (!PyArg_ParseTuple(arguments, "O&i", axm_py_to_permutation, &c.transpose, &rank)) {
        return NULL;
    }
    c.list.count = (size_t)axm_permutation_rank(&c.transpose) - (size_t)rank;
    return end_with_list(&c, axm_remap_broadcast_axes(&c.transpose, rank, c.list.values, &c.error));
}

static PyObject *transpose_is_reshape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_shape shape;
    bool answer = false;
    const bool answered =
        begin_with_shape(&c, &shape, arguments) &&
        axm_py_ok(axm_transpose_is_reshape(&c.transpose, &shape, &answer, &c.error), &c.error);
    return answered ? PyBool_FromLong(answer) : NULL;
}

static PyObject *transpose_invert(PyObject *Py_UNUSED(module), PyObject *list) {
    remap_call c;
    return axm_py_to_permutation(list, &c.transpose)
               ? end_with_transpose(&c,
                                    axm_permutation_invert(&c.transpose, &c.transpose, &c.error))
               : NULL;
}

static PyObject *transpose_compose(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_permutation second;
    if (!PyArg_ParseTuple(arguments, "O&O&", axm_py_to_permutation, &c.transpose,
                          axm_py_to_permutation, &second)) {
        return NULL;
    }
    return end_with_transpose(
        &c, axm_permutation_compose(&c.transpose, &second, &c.transpose, &c.error));
}

/* Reads (dtype, shape, strides, something else). */
static bool read_strided(PyObject *arguments, axm_dtype *dtype, axm_shape *shape,
                         axm_py_list *strides, PyObject **rest) {
    return PyArg_ParseTuple(arguments, "O&O&O&O", axm_py_to_dtype, dtype, axm_py_to_shape, shape,
                            axm_py_to_list, strides, rest) &&
           axm_py_has_count(strides, shape->rank, "strides");
}

static PyObject *strides_fit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_shape shape;
    PyObject *order = NULL;
    bool fits = false;
    const bool answered =
        read_strided(arguments, &dtype, &shape, &c.list, &order) &&
        axm_py_to_permutation(order, &c.transpose) &&
        axm_py_ok(axm_strides_fit(dtype, &shape, c.list.values, &c.transpose, &fits, &c.error),
                  &c.error);
    return answered ? PyBool_FromLong(fits) : NULL;
}

static PyObject *strides_orders(PyObject *Py_UNUSED(module), PyObject *arguments) {
    remap_call c;
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_shape shape;
    PyObject *given_limit = NULL;
    int64_t limit = 0;
    uint64_t count = 0;
    if (!read_strided(arguments, &dtype, &shape, &c.list, &given_limit) ||
        !axm_py_to_integer(given_limit, &limit) ||
        !axm_py_ok(axm_strides_orders(dtype, &shape, c.list.values, NULL, 0, &count, &c.error),
                   &c.error)) {
        return NULL;
    }
    if ((int64_t)count > limit || count != (size_t)count) {
        return PyErr_Format(PyExc_ValueError,
                            "%llu orders fit, past the limit of %lld; ask about one with fits()",
                            (unsigned long long)count, (long long)limit);
    }
    axm_permutation *orders = PyMem_Calloc((size_t)count, sizeof *orders);
    if (orders == NULL) {
        return PyErr_NoMemory();
    }
    const axm_status status =
        axm_strides_orders(dtype, &shape, c.list.values, orders, (size_t)count, &count, &c.error);
    PyObject *list = axm_py_ok(status, &c.error) ? PyList_New(0) : NULL;
    for (size_t i = 0; list != NULL && i < count; i++) {
        axm_py_append(&list, axm_py_from_permutation(&orders[i]));
    }
    PyMem_Free(orders);
    return list;
}

PyMethodDef axm_py_remap_functions[] = {
    {"remap_axes", remap_axes, METH_VARARGS, NULL},
    {"remap_values", remap_values, METH_VARARGS, NULL},
    {"remap_pads", remap_pads, METH_VARARGS, NULL},
    {"remap_reduction", remap_reduction, METH_VARARGS, NULL},
    {"remap_unsqueeze", remap_unsqueeze, METH_VARARGS, NULL},
    {"remap_gather", remap_gather, METH_VARARGS, NULL},
    {"remap_reshape", remap_reshape, METH_VARARGS, NULL},
    {"remap_interval", remap_interval, METH_VARARGS, NULL},
    {"remap_mask", remap_mask, METH_VARARGS, NULL},
    {"remap_broadcast", remap_broadcast, METH_VARARGS, NULL},
    {"remap_broadcast_axes", remap_broadcast_axes, METH_VARARGS, NULL},
    {"transpose_is_reshape", transpose_is_reshape, METH_VARARGS, NULL},
    {"transpose_invert", transpose_invert, METH_O, NULL},
    {"transpose_compose", transpose_compose, METH_VARARGS, NULL},
    {"strides_fit", strides_fit, METH_VARARGS, NULL},
    {"strides_orders", strides_orders, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
