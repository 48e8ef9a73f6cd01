#ifndef AXM_PYTHON_ARROW_TYPE_H
#define AXM_PYTHON_ARROW_TYPE_H

#include "python/binding.h"

#include <axismap/tensor_type.h>

/* A capsule that owns the type which a call has just made, or the call's exception. */
PyObject *axm_py_wrap_type(axm_status status, axm_tensor_type *type, const axm_error *error);

/* An "O&" converter from that capsule to a borrowed pointer. */
int axm_py_to_type(PyObject *object, void *type);

#endif
