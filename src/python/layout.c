/* Layouts, presets and indexers. A layout travels as its notation, and an indexer as its bytes. */
#include "python/binding.h"

#include <string.h>

#include <axismap/preset.h>

#include "layout/ambiguity.h"
#include "layout/layout.h"

static int to_indexer(PyObject *object, void *indexer) {
    *(void **)indexer = PyBytes_AsString(object);
    return *(void **)indexer != NULL;
}

static PyObject *presets(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && axm_preset_at(i) != NULL; i++) {
        const axm_preset *preset = axm_preset_at(i);
        axm_py_append(&list, Py_BuildValue("ssiN", preset->name, preset->layout,
                                           preset->block_bytes, PyBool_FromLong(preset->was_run)));
    }
    return list;
}

static PyObject *layout_resolve(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_layout layout;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "sO&", &name, axm_py_to_dtype, &dtype) ||
        !axm_py_ok(axm_layout_resolve(&layout, name, dtype, &error), &error)) {
        return NULL;
    }
    char text[AXM_LAYOUT_TEXT_SIZE];
    char axes[AXM_MAX_AXES + 1];
    axm_layout_axes(&layout, axes);
    return Py_BuildValue("ssiN", axm_layout_print(&layout, text), axes, layout.rank,
                         PyBool_FromLong(axm_layout_is_plain(&layout)));
}

static PyObject *check_layouts(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *from = NULL;
    const char *to = NULL;
    axm_extents extents;
    axm_error error;
    return PyArg_ParseTuple(arguments, "szO&", &from, &to, axm_py_to_extents, &extents) &&
                   axm_py_ok(axm_check_layouts(from, to, &extents, &error), &error)
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *preset_dtype(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &text)) {
        return NULL;
    }
    const axm_dtype dtype = axm_preset_dtype(text);
    return Py_BuildValue("z", dtype != AXM_NO_DTYPE ? axm_dtype_name(dtype) : NULL);
}

static PyObject *layout_extents(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_layout layout;
    axm_shape shape;
    axm_extents given;
    axm_extents extents;
    axm_error error;
    const bool found =
        PyArg_ParseTuple(arguments, "O&O&O&", axm_py_to_layout, &layout, axm_py_to_shape, &shape,
                         axm_py_to_extents, &given) &&
        axm_py_ok(axm_layout_partial_extents(&layout, &shape, &given, &extents, &error), &error);
    return found ? axm_py_from_extents(&extents) : NULL;
}

static PyObject *layout_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_layout layout;
    axm_extents extents;
    axm_shape shape;
    axm_error error;
    const bool found =
        PyArg_ParseTuple(arguments, "O&O&", axm_py_to_layout, &layout, axm_py_to_extents,
                         &extents) &&
        axm_py_ok(axm_layout_partial_shape(&layout, &extents, &shape, &error), &error);
    return found ? axm_py_from_shape(&shape) : NULL;
}

/* Gives a character for each dimension: the axis whose extent it has, or a space. */
static PyObject *layout_whole_axes(PyObject *Py_UNUSED(module), PyObject *text) {
    axm_layout layout;
    if (!axm_py_to_layout(text, &layout)) {
        return NULL;
    }
    char axes[AXM_MAX_RANK] = {0};
    for (int i = 0; i < layout.factor_count; i++) {
        const axm_factor *factor = &layout.factors[i];
        const bool is_whole = axes[factor->dimension] == 0 && factor->axis != AXM_UNIT_AXIS &&
                              layout.pitches[factor->dimension] == 0 &&
                              axm_layout_block_product(&layout, factor->axis) == 1;
        axes[factor->dimension] = (char)(is_whole ? factor->axis : ' ');
    }
    return PyUnicode_FromStringAndSize(axes, layout.rank);
}

static PyObject *layout_transpose(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_layout from;
    axm_layout to;
    axm_permutation transpose;
    axm_error error;
    const bool found =
        PyArg_ParseTuple(arguments, "O&O&", axm_py_to_layout, &from, axm_py_to_layout, &to) &&
        axm_py_ok(axm_layout_transpose(&from, &to, &transpose, &error), &error);
    return found ? axm_py_from_permutation(&transpose) : NULL;
}

/* Gives (bytes, size, origin, strides). The strides are None if the layout has none. */
static PyObject *indexer_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_layout layout;
    axm_extents extents;
    const char *axes = NULL;
    axm_indexer indexer;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&s", axm_py_to_layout, &layout, axm_py_to_extents,
                          &extents, &axes) ||
        !axm_py_ok(axm_layout_indexer(&layout, &extents, axes, &indexer, &error), &error)) {
        return NULL;
    }
    return Py_BuildValue("y#LLN", (const char *)&indexer, (Py_ssize_t)sizeof indexer,
                         (long long)indexer.size, (long long)indexer.origin,
                         indexer.blocked
                             ? Py_NewRef(Py_None)
                             : axm_py_from_list(indexer.strides, (size_t)indexer.axis_count));
}

/* Gives None for coordinates outside the extents. */
static PyObject *indexer_offset(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_indexer *indexer = NULL;
    axm_py_list at;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_indexer, &indexer, axm_py_to_list, &at) ||
        !axm_py_has_count(&at, indexer->axis_count, "coordinates")) {
        return NULL;
    }
    if (!axm_indexer_contains(indexer, indexer->axis_count, at.values)) {
        Py_RETURN_NONE;
    }
    return PyLong_FromLongLong(axm_indexer_offset(indexer, indexer->axis_count, at.values));
}

/* Gives None for padding. */
static PyObject *indexer_coordinates(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_indexer *indexer = NULL;
    int64_t offset = 0;
    int64_t coordinates[AXM_MAX_AXES] = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&", to_indexer, &indexer, axm_py_to_integer, &offset)) {
        return NULL;
    }
    if (offset < 0 || offset >= indexer->size) {
        return PyErr_Format(PyExc_ValueError, "offset %lld is outside the %lld stored elements",
                            (long long)offset, (long long)indexer->size);
    }
    if (!axm_indexer_coordinates(indexer, indexer->axis_count, offset, coordinates)) {
        Py_RETURN_NONE;
    }
    return axm_py_from_list(coordinates, (size_t)indexer->axis_count);
}

/*
 * Fills in the coordinates of offsets, or the reverse, with -1 for padding. Both are int64 arrays,
 * with a row of coordinates for each offset. The caller has checked their ranges.
 */
static PyObject *indexer_fill(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_indexer *indexer = NULL;
    Py_buffer offsets;
    Py_buffer rows;
    int inverts = 0;
    if (!PyArg_ParseTuple(arguments, "O&w*w*p", to_indexer, &indexer, &offsets, &rows, &inverts)) {
        return NULL;
    }
    const int count = indexer->axis_count;
    const bool fits = rows.len == offsets.len * count;
    int64_t *offset = offsets.buf;
    int64_t *row = rows.buf;
    for (Py_ssize_t i = 0; fits && i < offsets.len / 8; i++, row += count) {
        if (!inverts) {
            offset[i] = axm_indexer_offset(indexer, count, row);
        } else if (!axm_indexer_coordinates(indexer, count, offset[i], row)) {
            memset(row, 0xFF, (size_t)count * sizeof *row);
        }
    }
    PyBuffer_Release(&offsets);
    PyBuffer_Release(&rows);
    return fits ? Py_NewRef(Py_None) : PyErr_Format(PyExc_ValueError, "the arrays differ in size");
}

PyMethodDef axm_py_layout_functions[] = {
    {"presets", presets, METH_NOARGS, NULL},
    {"layout_resolve", layout_resolve, METH_VARARGS, NULL},
    {"check_layouts", check_layouts, METH_VARARGS, NULL},
    {"preset_dtype", preset_dtype, METH_VARARGS, NULL},
    {"layout_extents", layout_extents, METH_VARARGS, NULL},
    {"layout_shape", layout_shape, METH_VARARGS, NULL},
    {"layout_whole_axes", layout_whole_axes, METH_O, NULL},
    {"layout_transpose", layout_transpose, METH_VARARGS, NULL},
    {"indexer_create", indexer_create, METH_VARARGS, NULL},
    {"indexer_offset", indexer_offset, METH_VARARGS, NULL},
    {"indexer_coordinates", indexer_coordinates, METH_VARARGS, NULL},
    {"indexer_fill", indexer_fill, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
