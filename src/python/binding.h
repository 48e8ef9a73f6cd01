/* What the files of the extension share: errors, and values on their way in and out. */
#ifndef AXM_PYTHON_BINDING_H
#define AXM_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <axismap/plan.h>

#include "support/text.h"

/* Each file's functions, and the one class. */
extern PyMethodDef axm_py_access_functions[];
extern PyMethodDef axm_py_arrow_array_functions[];
extern PyMethodDef axm_py_arrow_column_functions[];
extern PyMethodDef axm_py_arrow_type_functions[];
extern PyMethodDef axm_py_checkpoint_functions[];
extern PyMethodDef axm_py_codec_functions[];
extern PyMethodDef axm_py_compare_functions[];
extern PyMethodDef axm_py_emit_functions[];
extern PyMethodDef axm_py_graph_functions[];
extern PyMethodDef axm_py_layout_functions[];
extern PyMethodDef axm_py_ambiguity_functions[];
extern PyMethodDef axm_py_operand_functions[];
extern PyMethodDef axm_py_plan_functions[];
extern PyMethodDef axm_py_remap_functions[];
extern PyType_Spec axm_py_plan_class;

/* True for AXM_OK. Else raises the message, as TypeError, MemoryError, OSError or ValueError. */
bool axm_py_ok(axm_status status, const axm_error *error);

/* Room for two numbers an axis. */
typedef struct axm_py_list {
    size_t count;
    int64_t values[2 * AXM_MAX_RANK];
} axm_py_list;

/* Converters for "O&" in PyArg_ParseTuple(), each named after the type that it writes. */
int axm_py_to_integer(PyObject *object, void *int64);
int axm_py_to_list(PyObject *object, void *list);
int axm_py_to_shape(PyObject *object, void *shape);
int axm_py_to_permutation(PyObject *object, void *permutation);
int axm_py_to_dtype(PyObject *object, void *dtype); /* None gives AXM_NO_DTYPE */
int axm_py_to_extents(PyObject *object, void *extents);
int axm_py_to_letter(PyObject *object, void *letter);

/* These two borrow the bytes of a float32 or an int32 array. */
int axm_py_to_floats(PyObject *object, void *floats);
int axm_py_to_integers(PyObject *object, void *integers);

/* Raises ValueError unless there is one of `what` for each of `count` dimensions. */
bool axm_py_has_count(const axm_py_list *list, int count, const char *what);

/* Borrows the texts of a tuple of at most AXM_MAX_RANK strings. */
bool axm_py_read_names(PyObject *tuple, const char **names, size_t *count);

/* New references, or NULL with an exception. Lists become tuples. */
PyObject *axm_py_from_list(const int64_t *values, size_t count);
PyObject *axm_py_from_shape(const axm_shape *shape);
PyObject *axm_py_from_permutation(const axm_permutation *permutation);
PyObject *axm_py_from_extents(const axm_extents *extents);

/* The text that `write` makes. It is called twice, first to measure. */
PyObject *axm_py_from_writer(axm_status (*write)(const void *, axm_text *, axm_error *),
                             const void *context);

/* Appends a new reference, which may be NULL. On failure drops `*list` and leaves it NULL. */
void axm_py_append(PyObject **list, PyObject *item);

#endif
