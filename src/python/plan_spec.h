#ifndef AXM_PYTHON_PLAN_SPEC_H
#define AXM_PYTHON_PLAN_SPEC_H

#include "python/binding.h"

#include <axismap/plan.h>

/* Reads a number as one element of this type, or raises. */
bool axm_py_read_pad(PyObject *pad, axm_dtype dtype, char *element);

/* Makes the plan that a Spec of _spec.py describes. NULL, with an exception, on failure. */
axm_plan *axm_py_plan_from_spec(PyObject *tuple);

/* The bytes that such a plan takes, as a function of the module. */
PyObject *axm_py_plan_size(PyObject *module, PyObject *tuple);

#endif
