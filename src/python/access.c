/* Accesses, which are made anew for each call, and pictures. */
#include "python/binding.h"

#include <axismap/access.h>

#include "index/picture.h"

/* Makes the access that a tuple describes. NULL, with an exception, on failure. */
static axm_access *create(PyObject *arguments) {
    PyObject *texts = NULL;
    axm_extents extents;
    axm_access_spec spec = {.size = sizeof spec, .extents = &extents};
    int solve = 0;
    if (!PyArg_ParseTuple(arguments, "O!sO&O&pzsi", &PyTuple_Type, &texts, &spec.tile,
                          axm_py_to_extents, &extents, axm_py_to_dtype, &spec.dtype, &solve,
                          &spec.axes, &spec.name, &spec.index_bits)) {
        return NULL;
    }
    spec.solve = solve != 0;
    spec.pattern_count = (size_t)PyTuple_Size(texts);
    const char **patterns = PyMem_Calloc(spec.pattern_count, sizeof *patterns);
    if (patterns == NULL) {
        PyErr_NoMemory();
        return NULL;
    }
    spec.patterns = patterns;
    bool is_read = true;
    for (size_t i = 0; is_read && i < spec.pattern_count; i++) {
        is_read = PyArg_Parse(PyTuple_GetItem(texts, (Py_ssize_t)i), "s", &patterns[i]);
    }
    axm_access *access = NULL;
    axm_error error;
    is_read = is_read && axm_py_ok(axm_access_create(&access, &spec, &error), &error);
    PyMem_Free((void *)patterns);
    return is_read ? access : NULL;
}

/* Gives (tile, bytes, a tuple for each pattern). */
static PyObject *access_describe(PyObject *Py_UNUSED(module), PyObject *spec) {
    axm_access *access = create(spec);
    if (access == NULL) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    const axm_pattern_access *each = NULL;
    for (size_t i = 0; list != NULL && (each = axm_access_at(access, i)) != NULL; i++) {
        Py_ssize_t size = sizeof *each->offsets;
        for (int dimension = 0; dimension < each->rank; dimension++) {
            size *= (Py_ssize_t)each->shape[dimension];
        }
        axm_py_append(&list, Py_BuildValue("sLLLLzNy#", each->pattern, (long long)each->vector,
                                           (long long)each->ways, (long long)each->wavefronts,
                                           (long long)each->instructions, each->note,
                                           axm_py_from_list(each->shape, (size_t)each->rank),
                                           (const char *)each->offsets, size));
    }
    PyObject *result =
        Py_BuildValue("sLN", axm_access_tile(access), (long long)axm_access_bytes(access), list);
    axm_access_destroy(access);
    return result;
}

/* Code in the language `word`; or with `max_cells`, a picture in that colour. */
static PyObject *access_print(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *spec = NULL;
    const char *word = NULL;
    long long max_cells = -1;
    const char *format = PyTuple_Size(arguments) == 2 ? "Os" : "OzL";
    axm_access *access =
        PyArg_ParseTuple(arguments, format, &spec, &word, &max_cells) ? create(spec) : NULL;
    if (access == NULL) {
        return NULL;
    }
    axm_text text = {0};
    axm_error error;
    axm_status status = AXM_OK;
    do {
        status = max_cells < 0
                     ? axm_access_print(access, word, text.buffer, text.size, &text.length, &error)
                     : axm_access_draw(access, word, max_cells, text.buffer, text.size,
                                       &text.length, &error);
    } while (axm_text_make_room(&text, &status, &error));
    axm_access_destroy(access);
    return axm_py_from_text(status, &text, &error);
}

/* Without a target, the extents don't count. */
static PyObject *layouts_draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_layout layouts[2];
    PyObject *target = NULL;
    axm_extents extents;
    long long max_cells = 0;
    if (!PyArg_ParseTuple(arguments, "O&OO&L", axm_py_to_layout, layouts, &target,
                          axm_py_to_extents, &extents, &max_cells) ||
        (target != Py_None && !axm_py_to_layout(target, &layouts[1]))) {
        return NULL;
    }
    const bool is_pair = target != Py_None;
    axm_text text = {0};
    axm_error error;
    axm_status status = AXM_OK;
    do {
        status = axm_draw_layouts(layouts, is_pair ? 2 : 1, is_pair ? &extents : NULL, max_cells,
                                  &text, &error);
    } while (axm_text_make_room(&text, &status, &error));
    return axm_py_from_text(status, &text, &error);
}

PyMethodDef axm_py_access_functions[] = {
    {"access_describe", access_describe, METH_O, NULL},
    {"access_print", access_print, METH_VARARGS, NULL},
    {"layouts_draw", layouts_draw, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
