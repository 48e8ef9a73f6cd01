#ifndef AXM_PYTHON_CODEC_H
#define AXM_PYTHON_CODEC_H

#include "python/binding.h"

/* It points into itself, and borrows its texts from the tuple that it was read from. */
typedef struct axm_py_domain {
    axm_domain domain;
    axm_axis axes[AXM_MAX_RANK];
} axm_py_domain;

/* An "O&" converter from a Domain: a name, and a tuple of (letter, name, index name). */
int axm_py_to_domain(PyObject *object, void *domain);

#endif
