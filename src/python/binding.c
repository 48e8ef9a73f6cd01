#include "python/binding.h"

#include <stdlib.h>
#include <string.h>

#include "layout/checks.h"
#include "support/arithmetic.h"

static PyObject *exception_for(axm_status status) {
    switch (status) {
    case AXM_WRONG_TYPE:
        return PyExc_TypeError;
    case AXM_NO_MEMORY:
        return PyExc_MemoryError;
    case AXM_SYSTEM:
        return PyExc_OSError;
    default:
        return PyExc_ValueError;
    }
}

bool axm_py_ok(axm_status status, const axm_error *error) {
    if (status != AXM_OK) {
        PyErr_Format(exception_for(status), "%s", error->message);
    }
    return status == AXM_OK;
}

int axm_py_to_integer(PyObject *object, void *int64) {
    int overflow = 0;
    const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow != 0) {
        PyErr_Format(PyExc_ValueError, "%R does not fit in 64 bits", object);
    }
    *(int64_t *)int64 = value;
    return value != -1 || !PyErr_Occurred();
}

int axm_py_to_list(PyObject *object, void *list) {
    axm_py_list *numbers = list;
    PyObject *tuple = PySequence_Tuple(object);
    if (tuple == NULL) {
        return false;
    }
    numbers->count = (size_t)PyTuple_Size(tuple);
    bool read = numbers->count <= AXM_COUNT_OF(numbers->values);
    if (!read) {
        PyErr_Format(PyExc_ValueError, "a list of %zu numbers is past the limit of rank %d",
                     numbers->count, AXM_MAX_RANK);
    }
    for (size_t i = 0; read && i < numbers->count; i++) {
        read = axm_py_to_integer(PyTuple_GetItem(tuple, (Py_ssize_t)i), &numbers->values[i]);
    }
    Py_DECREF(tuple);
    return read;
}

int axm_py_to_shape(PyObject *object, void *shape) {
    axm_py_list list;
    axm_error error;
    if (!axm_py_to_list(object, &list) ||
        !axm_py_ok(axm_rank_check((int)list.count, &error), &error)) {
        return false;
    }
    axm_shape *result = shape;
    *result = (axm_shape){.rank = (int)list.count};
    memcpy(result->extents, list.values, list.count * sizeof list.values[0]);
    return true;
}

int axm_py_to_permutation(PyObject *object, void *permutation) {
    axm_shape list;
    int dimensions[AXM_MAX_RANK] = {0};
    if (!axm_py_to_shape(object, &list)) {
        return false;
    }
    for (int i = 0; i < list.rank; i++) {
        dimensions[i] = (int)axm_max(axm_min(list.extents[i], INT32_MAX), INT32_MIN);
    }
    axm_error error;
    return axm_py_ok(axm_permutation_from_list(permutation, dimensions, list.rank, &error), &error);
}

int axm_py_to_dtype(PyObject *object, void *dtype) {
    const char *name = NULL;
    axm_error error;
    *(axm_dtype *)dtype = AXM_NO_DTYPE;
    return PyArg_Parse(object, "z", &name) &&
           (name == NULL || axm_py_ok(axm_dtype_parse(dtype, name, &error), &error));
}

int axm_py_to_layout(PyObject *object, void *layout) {
    const char *text = NULL;
    axm_error error;
    return PyArg_Parse(object, "s", &text) &&
           axm_py_ok(axm_layout_parse(layout, text, &error), &error);
}

int axm_py_to_letter(PyObject *object, void *letter) {
    const char *text = NULL;
    if (!PyArg_Parse(object, "s", &text)) {
        return false;
    }
    if (strlen(text) != 1) {
        PyErr_Format(PyExc_ValueError, "%R is no axis; give one letter, such as 'C'", object);
        return false;
    }
    *(char *)letter = text[0];
    return true;
}

int axm_py_to_floats(PyObject *object, void *floats) {
    const Py_ssize_t size = PyBytes_Size(object);
    if (size > 0) {
        *(axm_floats *)floats = (axm_floats){(void *)PyBytes_AsString(object), (size_t)size / 4};
    }
    return size >= 0;
}

int axm_py_to_integers(PyObject *object, void *integers) {
    axm_floats words = {NULL, 0};
    const int read = axm_py_to_floats(object, &words);
    *(axm_integers *)integers = (axm_integers){(const void *)words.values, words.count};
    return read;
}

static bool add_extent(axm_extents *extents, PyObject *key, PyObject *value) {
    char axis = 0;
    int64_t extent = 0;
    axm_error error;
    if (!axm_py_to_letter(key, &axis) || !axm_py_to_integer(value, &extent)) {
        return false;
    }
    if (axm_extents_get(extents, axis) != AXM_UNKNOWN) {
        PyErr_Format(PyExc_ValueError, "the extent of %R is given twice, in both cases", key);
        return false;
    }
    return axm_py_ok(axm_extents_set(extents, axis, extent, &error), &error);
}

int axm_py_to_extents(PyObject *object, void *extents) {
    PyObject *items = PyMapping_Items(object);
    bool read = items != NULL;
    *(axm_extents *)extents = (axm_extents){0};
    for (Py_ssize_t i = 0; read && i < PyList_Size(items); i++) {
        PyObject *key = NULL;
        PyObject *value = NULL;
        read = PyArg_ParseTuple(PyList_GetItem(items, i), "OO", &key, &value) &&
               add_extent(extents, key, value);
    }
    Py_XDECREF(items);
    return read;
}

bool axm_py_has_count(const axm_py_list *list, int count, const char *what) {
    if (list->count != (size_t)count) {
        PyErr_Format(PyExc_ValueError, "expected %d %s, got %zu", count, what, list->count);
    }
    return list->count == (size_t)count;
}

bool axm_py_read_names(PyObject *tuple, const char **names, size_t *count) {
    const Py_ssize_t size = PyTuple_Size(tuple);
    axm_error error;
    bool read = size >= 0 && axm_py_ok(axm_rank_check((int)axm_min(size, INT_MAX), &error), &error);
    for (Py_ssize_t i = 0; read && i < size; i++) {
        read = PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &names[i]);
    }
    *count = (size_t)size;
    return read;
}

PyObject *axm_py_from_list(const int64_t *values, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple != NULL && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(values[i]);
        if (number == NULL || PyTuple_SetItem(tuple, (Py_ssize_t)i, number) != 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *axm_py_from_shape(const axm_shape *shape) {
    return axm_py_from_list(shape->extents, (size_t)shape->rank);
}

PyObject *axm_py_from_permutation(const axm_permutation *permutation) {
    axm_shape list = {.rank = axm_permutation_rank(permutation)};
    for (int i = 0; i < list.rank; i++) {
        list.extents[i] = axm_permutation_get(permutation, i);
    }
    return axm_py_from_shape(&list);
}

PyObject *axm_py_from_extents(const axm_extents *extents) {
    PyObject *dictionary = PyDict_New();
    for (char axis[2] = "A"; dictionary != NULL && axis[0] <= 'Z'; axis[0]++) {
        const int64_t extent = axm_extents_get(extents, axis[0]);
        if (extent == AXM_UNKNOWN) {
            continue;
        }
        PyObject *number = PyLong_FromLongLong(extent);
        if (number == NULL || PyDict_SetItemString(dictionary, axis, number) != 0) {
            Py_CLEAR(dictionary);
        }
        Py_XDECREF(number);
    }
    return dictionary;
}

void axm_py_append(PyObject **list, PyObject *item) {
    if (item == NULL || PyList_Append(*list, item) != 0) {
        Py_CLEAR(*list);
    }
    Py_XDECREF(item);
}

PyObject *axm_py_from_text(axm_status status, axm_text *text, const axm_error *error) {
    PyObject *made = axm_py_ok(status, error) ? PyUnicode_FromString(text->buffer) : NULL;
    free(text->buffer);
    return made;
}

PyObject *axm_py_from_names(const char *const *names, int most) {
    if (names == NULL) {
        Py_RETURN_NONE;
    }
    PyObject *list = PyList_New(0);
    for (int i = 0; list != NULL && i < most && names[i] != NULL; i++) {
        axm_py_append(&list, PyUnicode_FromString(names[i]));
    }
    PyObject *tuple = list != NULL ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}
