/* The fixed-shape tensor type, as a capsule. */

#include <stdlib.h>

#include <axismap/arrow_abi.h>
#include <axismap/c_data.h>

#include "python/binding.h"

static const char type_name[] = "axismap.tensor_type";
static const char schema_name[] = "arrow_schema";

static void destroy_type(PyObject *capsule) {
    axm_tensor_type_destroy(PyCapsule_GetPointer(capsule, type_name));
}

PyObject *axm_py_wrap_type(axm_status status, axm_tensor_type *type, const axm_error *error) {
    PyObject *capsule =
        axm_py_ok(status, error) ? PyCapsule_New(type, type_name, destroy_type) : NULL;
    if (capsule == NULL) {
        axm_tensor_type_destroy(type);
    }
    return capsule;
}

int axm_py_to_type(PyObject *object, void *type) {
    *(axm_tensor_type **)type = PyCapsule_GetPointer(object, type_name);
    return *(axm_tensor_type **)type != NULL;
}

static bool read_value_type(PyObject *values, axm_tensor_type_spec *spec) {
    if (!PyCapsule_CheckExact(values)) {
        return axm_py_to_dtype(values, &spec->dtype);
    }
    spec->value_type = PyCapsule_GetPointer(values, schema_name);
    if (spec->value_type != NULL && spec->value_type->release == NULL) {
        PyErr_SetString(PyExc_ValueError, "the ArrowSchema is already released");
    }
    return !PyErr_Occurred();
}

static PyObject *type_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_tensor_type_spec spec = {.size = sizeof spec};
    PyObject *values = NULL;
    PyObject *order = NULL;
    PyObject *texts = NULL;
    axm_permutation permutation;
    const char *names[AXM_MAX_RANK];
    if (!PyArg_ParseTuple(arguments, "OO&OO", &values, axm_py_to_shape, &spec.shape, &order,
                          &texts) ||
        !read_value_type(values, &spec) ||
        (order != Py_None && !axm_py_to_permutation(order, &permutation)) ||
        (texts != Py_None && !axm_py_read_names(texts, names, &spec.name_count))) {
        return NULL;
    }
    spec.permutation = order != Py_None ? &permutation : NULL;
    spec.names = texts != Py_None ? names : NULL;
    axm_tensor_type *type = NULL;
    axm_error error;
    const axm_status status = axm_tensor_type_create(&type, &spec, &error);
    return axm_py_wrap_type(status, type, &error);
}

static PyObject *type_from_encoder(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_py_domain domain;
    axm_encoder encoder = {.domain = &domain.domain};
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_shape shape;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", axm_py_to_domain, &domain, axm_py_to_permutation,
                          &encoder.permutation, axm_py_to_dtype, &dtype, axm_py_to_shape, &shape)) {
        return NULL;
    }
    axm_tensor_type *type = NULL;
    axm_error error;
    const axm_status status = axm_tensor_type_from_encoder(&type, &encoder, dtype, &shape, &error);
    return axm_py_wrap_type(status, type, &error);
}

static PyObject *type_encoder(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_type *type = NULL;
    axm_py_domain domain;
    axm_encoder encoder;
    axm_error error;
    const bool found =
        PyArg_ParseTuple(arguments, "O&O&", axm_py_to_type, &type, axm_py_to_domain, &domain) &&
        axm_py_ok(axm_tensor_type_encoder(type, &domain.domain, &encoder, &error), &error);
    return found ? axm_py_from_permutation(&encoder.permutation) : NULL;
}

static PyObject *type_import(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const struct ArrowSchema *field = PyCapsule_GetPointer(capsule, schema_name);
    if (field == NULL) {
        return NULL;
    }
    axm_tensor_type *type = NULL;
    axm_error error;
    const axm_status status = axm_tensor_type_import(&type, field, &error);
    return axm_py_wrap_type(status, type, &error);
}

static void destroy_schema(PyObject *capsule) {
    struct ArrowSchema *field = PyCapsule_GetPointer(capsule, schema_name);
    if (field->release != NULL) {
        field->release(field);
    }
    free(field);
}

static PyObject *type_export(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_type *type = NULL;
    if (!axm_py_to_type(object, &type)) {
        return NULL;
    }
    struct ArrowSchema *field = calloc(1, sizeof *field);
    PyObject *capsule =
        field != NULL ? PyCapsule_New(field, schema_name, destroy_schema) : PyErr_NoMemory();
    axm_error error;
    if (capsule == NULL) {
        free(field);
    } else if (!axm_py_ok(axm_tensor_type_export(type, NULL, field, &error), &error)) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

static PyObject *type_describe(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_type *type = NULL;
    if (!axm_py_to_type(object, &type)) {
        return NULL;
    }
    const axm_shape *stored = axm_tensor_type_stored_shape(type);
    return Py_BuildValue(
        "zsNNNNN", axm_dtype_name(axm_tensor_type_dtype(type)), axm_tensor_type_metadata(type),
        axm_py_from_permutation(axm_tensor_type_permutation(type)), axm_py_from_shape(stored),
        axm_py_from_shape(axm_tensor_type_logical_shape(type)),
        axm_py_from_names(axm_tensor_type_stored_names(type), stored->rank),
        axm_py_from_names(axm_tensor_type_logical_names(type), stored->rank));
}

static PyObject *type_strides(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_type *type = NULL;
    int packed = 0;
    int64_t strides[AXM_MAX_RANK];
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "O&p", axm_py_to_type, &type, &packed)) {
        return NULL;
    }
    const axm_status status = packed != 0 ? axm_tensor_type_packed_strides(type, strides, &error)
                                          : axm_tensor_type_view_strides(type, strides, &error);
    const size_t rank = (size_t)axm_tensor_type_stored_shape(type)->rank;
    return axm_py_ok(status, &error) ? axm_py_from_list(strides, rank) : NULL;
}

static PyObject *type_equal(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_type *a = NULL;
    const axm_tensor_type *b = NULL;
    return PyArg_ParseTuple(arguments, "O&O&", axm_py_to_type, &a, axm_py_to_type, &b)
               ? PyBool_FromLong(axm_tensor_type_equal(a, b))
               : NULL;
}

PyMethodDef axm_py_arrow_type_functions[] = {
    {"type_create", type_create, METH_VARARGS, NULL},
    {"type_from_encoder", type_from_encoder, METH_VARARGS, NULL},
    {"type_encoder", type_encoder, METH_VARARGS, NULL},
    {"type_import", type_import, METH_O, NULL},
    {"type_export", type_export, METH_O, NULL},
    {"type_describe", type_describe, METH_O, NULL},
    {"type_strides", type_strides, METH_VARARGS, NULL},
    {"type_equal", type_equal, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
