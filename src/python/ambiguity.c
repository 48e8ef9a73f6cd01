/* What layout/ambiguity.h knows of a layout as it was typed. */
#include "python/binding.h"

#include "layout/ambiguity.h"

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

PyMethodDef axm_py_ambiguity_functions[] = {
    {"check_layouts", check_layouts, METH_VARARGS, NULL},
    {"preset_dtype", preset_dtype, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
