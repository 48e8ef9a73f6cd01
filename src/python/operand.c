#include "python/operand.h"

#include <string.h>

#include "arrow/dlpack_abi.h"
#include "layout/checks.h"
#include "layout/strides.h"

static const char capsule_name[] = "axismap.operand";

static axm_dtype integer_of_size(Py_ssize_t size, bool is_signed) {
    static const axm_dtype types[2][9] = {
        {[1] = AXM_U8, [2] = AXM_U16, [4] = AXM_U32, [8] = AXM_U64},
        {[1] = AXM_I8, [2] = AXM_I16, [4] = AXM_I32, [8] = AXM_I64}};
    return size > 0 && size <= 8 ? types[is_signed][size] : AXM_NO_DTYPE;
}

/* Reads a format of the struct module, with NumPy's Z for complex numbers. */
static axm_dtype dtype_of_format(const char *format, Py_ssize_t size) {
    const char own_order = PY_LITTLE_ENDIAN ? '<' : '>';
    if (*format == '@' || *format == '=' || *format == '^' || *format == own_order) {
        format++;
    }
    if (strcmp(format, "Zf") == 0 || strcmp(format, "Zd") == 0) {
        return format[1] == 'f' ? AXM_C64 : AXM_C128;
    }
    if (format[0] == '\0' || format[1] != '\0') {
        return AXM_NO_DTYPE;
    }
    switch (*format) {
    case '?':
        return AXM_BOOL;
    case 'e':
        return AXM_F16;
    case 'f':
        return AXM_F32;
    case 'd':
        return AXM_F64;
    default:
        return strchr("bhilqnBHILQN", *format) != NULL ? integer_of_size(size, *format >= 'a')
                                                       : AXM_NO_DTYPE;
    }
}

static bool describe_buffer(axm_py_operand *operand, const Py_buffer *buffer) {
    const char *format = buffer->format != NULL ? buffer->format : "B";
    axm_error error;
    operand->dtype = dtype_of_format(format, buffer->itemsize);
    if (operand->dtype == AXM_NO_DTYPE ||
        axm_dtype_size(operand->dtype) != (size_t)buffer->itemsize) {
        PyErr_Format(PyExc_TypeError, "no element type matches the buffer format \"%s\"", format);
        return false;
    }
    if (!axm_py_ok(axm_rank_check(buffer->ndim, &error), &error)) {
        return false;
    }
    operand->element_zero = buffer->buf;
    operand->read_only = buffer->readonly != 0;
    operand->shape.rank = buffer->ndim;
    for (int i = 0; i < buffer->ndim; i++) {
        operand->shape.extents[i] = buffer->shape[i];
        operand->strides[i] = buffer->strides != NULL ? buffer->strides[i] : 0;
    }
    return buffer->strides != NULL ||
           axm_py_ok(axm_contiguous_strides(operand->dtype, &operand->shape, AXM_ROW_MAJOR,
                                            operand->strides, &error),
                     &error);
}

bool axm_py_operand_open_buffer(axm_py_operand *operand, PyObject *object) {
    operand->dlpack_capsule = NULL;
    operand->on_gpu = false;
    if (PyObject_GetBuffer(object, &operand->buffer, PyBUF_RECORDS_RO) != 0) {
        return false;
    }
    if (!describe_buffer(operand, &operand->buffer)) {
        PyBuffer_Release(&operand->buffer);
        return false;
    }
    return true;
}

/* The capsule is held, not consumed, so its own destructor calls the deleter. */
static bool open_dlpack(axm_py_operand *operand, PyObject *capsule) {
    const axm_dl_tensor *described = NULL;
    axm_error error;
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const struct DLManagedTensorVersioned *managed =
            PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (!axm_py_ok(axm_dl_check_version(managed, &error), &error)) {
            return false;
        }
        /* What is written to a copy would be lost. */
        operand->read_only = (managed->flags & (AXM_DL_READ_ONLY | AXM_DL_IS_COPIED)) != 0;
        described = &managed->tensor;
    } else if (PyCapsule_IsValid(capsule, "dltensor")) {
        described = &((struct DLManagedTensor *)PyCapsule_GetPointer(capsule, "dltensor"))->tensor;
    } else {
        PyErr_SetString(PyExc_TypeError, "__dlpack__ gave no unused DLPack capsule");
        return false;
    }
    axm_tensor view;
    if ((!operand->on_gpu && !axm_py_ok(axm_dl_check_host(described, &error), &error)) ||
        !axm_py_ok(axm_dl_view(described, &view, &error), &error)) {
        return false;
    }
    operand->dtype = view.dtype;
    operand->shape = view.shape;
    memcpy(operand->strides, view.strides, sizeof view.strides);
    operand->element_zero = view.buffer != NULL ? (char *)view.buffer + view.offset : NULL;
    operand->gpu = described->device_id;
    operand->dlpack_capsule = Py_NewRef(capsule);
    return true;
}

bool axm_py_operand_open_dlpack(axm_py_operand *operand, PyObject *capsule) {
    operand->on_gpu = false;
    operand->read_only = false;
    return open_dlpack(operand, capsule);
}

static bool open_on_gpu(axm_py_operand *operand, PyObject *capsule) {
    operand->on_gpu = true;
    return open_dlpack(operand, capsule);
}

void axm_py_operand_close(axm_py_operand *operand) {
    if (operand->dlpack_capsule != NULL) {
        Py_DECREF(operand->dlpack_capsule);
    } else {
        PyBuffer_Release(&operand->buffer);
    }
}

int axm_py_to_operand(PyObject *object, void *operand) {
    *(axm_py_operand **)operand = PyCapsule_GetPointer(object, capsule_name);
    return *(axm_py_operand **)operand != NULL;
}

bool axm_py_operand_tensor(const axm_py_operand *operand, axm_tensor *tensor) {
    axm_span span;
    axm_error error;
    const size_t size = axm_dtype_size(operand->dtype);
    if (!axm_py_ok(axm_strides_span(&operand->shape, operand->strides, size, &span, &error),
                   &error)) {
        return false;
    }
    *tensor = (axm_tensor){.dtype = operand->dtype,
                           .shape = operand->shape,
                           .buffer = span.end > 0 ? operand->element_zero + span.begin : NULL,
                           .buffer_size = (size_t)(span.end - span.begin),
                           .offset = (size_t)-span.begin};
    memcpy(tensor->strides, operand->strides, sizeof tensor->strides);
    return true;
}

static void destroy_capsule(PyObject *capsule) {
    axm_py_operand *operand = PyCapsule_GetPointer(capsule, capsule_name);
    axm_py_operand_close(operand);
    PyMem_Free(operand);
}

/* Gives (capsule, dtype, shape, strides), and takes over the reference to the capsule. */
static PyObject *describe_operand(PyObject *capsule, const axm_py_operand *operand) {
    return Py_BuildValue("NsNN", capsule, axm_dtype_name(operand->dtype),
                         axm_py_from_shape(&operand->shape),
                         axm_py_from_list(operand->strides, (size_t)operand->shape.rank));
}

/* `dtype`, if any, reinterprets elements of its size. */
static PyObject *make_operand(bool (*open)(axm_py_operand *, PyObject *), PyObject *object,
                              axm_dtype dtype) {
    axm_py_operand *operand = PyMem_Calloc(1, sizeof *operand);
    if (operand == NULL) {
        return PyErr_NoMemory();
    }
    if (!open(operand, object)) {
        PyMem_Free(operand);
        return NULL;
    }
    if (axm_dtype_size(dtype) == axm_dtype_size(operand->dtype)) {
        operand->dtype = dtype;
    }
    PyObject *capsule = PyCapsule_New(operand, capsule_name, destroy_capsule);
    if (capsule == NULL) {
        axm_py_operand_close(operand);
        PyMem_Free(operand);
        return NULL;
    }
    return describe_operand(capsule, operand);
}

static PyObject *buffer_operand(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *object = NULL;
    axm_dtype dtype = AXM_NO_DTYPE;
    if (!PyArg_ParseTuple(arguments, "OO&", &object, axm_py_to_dtype, &dtype)) {
        return NULL;
    }
    return make_operand(axm_py_operand_open_buffer, object, dtype);
}

static PyObject *dlpack_operand(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return make_operand(axm_py_operand_open_dlpack, capsule, AXM_NO_DTYPE);
}

static PyObject *cuda_operand(PyObject *Py_UNUSED(module), PyObject *capsule) {
    return make_operand(open_on_gpu, capsule, AXM_NO_DTYPE);
}

/* Makes row-major integers into 4-bit elements of this shape. Gives None for other strides. */
static PyObject *pack_operand(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_py_operand *operand = NULL;
    axm_dtype dtype = AXM_NO_DTYPE;
    axm_shape shape;
    axm_tensor view;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", axm_py_to_operand, &operand, axm_py_to_dtype, &dtype,
                          axm_py_to_shape, &shape) ||
        !axm_py_operand_tensor(operand, &view)) {
        return NULL;
    }
    if (!axm_tensor_has_order(&view, AXM_ROW_MAJOR)) {
        Py_RETURN_NONE;
    }
    if (!axm_py_ok(axm_contiguous_strides(AXM_U8, &shape, AXM_ROW_MAJOR, operand->strides, &error),
                   &error)) {
        return NULL;
    }
    operand->dtype = dtype;
    operand->shape = shape;
    return describe_operand(Py_NewRef(PyTuple_GetItem(arguments, 0)), operand);
}

static PyObject *dtype_name(PyObject *Py_UNUSED(module), PyObject *name) {
    axm_dtype dtype = AXM_NO_DTYPE;
    return axm_py_to_dtype(name, &dtype) ? Py_BuildValue("z", axm_dtype_name(dtype)) : NULL;
}

PyMethodDef axm_py_operand_functions[] = {
    {"buffer_operand", buffer_operand, METH_VARARGS, NULL},
    {"cuda_operand", cuda_operand, METH_O, NULL},
    {"dlpack_operand", dlpack_operand, METH_O, NULL},
    {"dtype_name", dtype_name, METH_O, NULL},
    {"pack_operand", pack_operand, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
