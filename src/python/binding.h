/* What the files of the extension share: errors, and values on their way in and out. */
#ifndef AXM_PYTHON_BINDING_H
#define AXM_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <axismap/plan.h>
#include <axismap/tensor_array.h>

#include "support/scratch.h"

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
int axm_py_to_layout(PyObject *object, void *layout);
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
PyObject *axm_py_from_names(const char *const *names, int most); /* up to a NULL; None for NULL */

/* The text that a call has written with axm_text_make_room(), or its exception. Frees the text. */
PyObject *axm_py_from_text(axm_status status, axm_text *text, const axm_error *error);

/* Appends a new reference, which may be NULL. On failure drops `*list` and leaves it NULL. */
void axm_py_append(PyObject **list, PyObject *item);

/* It points into itself, and borrows its texts from the tuple that it was read from. */
typedef struct axm_py_domain {
    axm_domain domain;
    axm_axis axes[AXM_MAX_RANK];
} axm_py_domain;

/* An "O&" converter from a Domain: a name, and a tuple of (letter, name, index name). */
int axm_py_to_domain(PyObject *object, void *domain);

/* Reads a number as one element of this type, or raises. */
bool axm_py_read_pad(PyObject *pad, axm_dtype dtype, char *element);

/* Makes the plan that a Spec of _spec.py describes. NULL, with an exception, on failure. */
axm_plan *axm_py_plan_from_spec(PyObject *tuple);

/* The bytes that such a plan takes, as a function of the module. */
PyObject *axm_py_plan_size(PyObject *module, PyObject *tuple);

/* A capsule that owns the type which a call has just made, or the call's exception. */
PyObject *axm_py_wrap_type(axm_status status, axm_tensor_type *type, const axm_error *error);

/* The same for an array, from arrow_array.c. */
PyObject *axm_py_wrap_array(axm_status status, axm_tensor_array *array, const axm_error *error);

/* An "O&" converter from a type's capsule to a borrowed pointer. */
int axm_py_to_type(PyObject *object, void *type);

#endif
