/* The memory of a Python object, through the buffer protocol or DLPack, as a tensor. */
#ifndef AXM_PYTHON_OPERAND_H
#define AXM_PYTHON_OPERAND_H

#include "python/binding.h"

/* It must stay where it was opened, since a Py_buffer may point into itself. */
typedef struct axm_py_operand {
    axm_dtype dtype;
    axm_shape shape;
    int64_t strides[AXM_MAX_RANK];
    char *element_zero;
    bool read_only;
    bool on_gpu; /* only from cuda_operand() */
    int gpu;

    /* One of these keeps the memory alive. */
    Py_buffer buffer;
    PyObject *dlpack_capsule;
} axm_py_operand;

/* False, with an exception and nothing to close, unless the elements are native and known. */
bool axm_py_operand_open_buffer(axm_py_operand *operand, PyObject *object);
bool axm_py_operand_open_dlpack(axm_py_operand *operand, PyObject *capsule);
void axm_py_operand_close(axm_py_operand *operand);

/* An "O&" converter, from what buffer_operand() and dlpack_operand() made to a borrowed pointer. */
int axm_py_to_operand(PyObject *object, void *operand);

/* The bytes that the operand reaches, as a view. */
bool axm_py_operand_tensor(const axm_py_operand *operand, axm_tensor *tensor);

#endif
