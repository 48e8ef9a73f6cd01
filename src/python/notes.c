/* The library's notes, as lists of text. _notes.py raises them as warnings. */
#include "python/binding.h"

#include "layout/notes.h"

static PyObject *list_of(const axm_notes *notes) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list != NULL && i < notes->count; i++) {
        axm_py_append(&list, PyUnicode_FromString(notes->lines[i].message));
    }
    return list;
}

static PyObject *layout_notes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *text = NULL;
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_extents extents;
    axm_notes notes = {0};
    if (!PyArg_ParseTuple(arguments, "sO&O&", &text, axm_py_to_dtype, &dtype, axm_py_to_extents,
                          &extents)) {
        return NULL;
    }
    axm_note_layout(&notes, text, dtype, &extents);
    return list_of(&notes);
}

static PyObject *normalising_notes(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_dtype cast = AXM_NO_DTYPE;
    int has_zero_point = 0;
    axm_notes notes = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&p", axm_py_to_dtype, &dtype, axm_py_to_dtype, &cast,
                          &has_zero_point)) {
        return NULL;
    }
    axm_note_normalising(&notes, dtype, cast, has_zero_point != 0, "cast=\"f32\"");
    return list_of(&notes);
}

PyMethodDef axm_py_note_functions[] = {
    {"layout_notes", layout_notes, METH_VARARGS, NULL},
    {"normalising_notes", normalising_notes, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
