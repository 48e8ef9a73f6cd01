/* Arrays of the fixed-shape tensor type, as capsules. */
#include "python/binding.h"
#include "python/operand.h"

#include <stdlib.h>

#include <axismap/c_data.h>

#include "arrow/dlpack_abi.h"
#include "arrow/tensor_objects.h"

static const char array_name[] = "axismap.tensor_array";
static const char storage_name[] = "arrow_array";
static const char dlpack_name[] = "dltensor_versioned";

static void destroy_array(PyObject *capsule) {
    axm_tensor_array_destroy(PyCapsule_GetPointer(capsule, array_name));
}

PyObject *axm_py_wrap_array(axm_status status, axm_tensor_array *array, const axm_error *error) {
    PyObject *capsule =
        axm_py_ok(status, error) ? PyCapsule_New(array, array_name, destroy_array) : NULL;
    if (capsule == NULL) {
        axm_tensor_array_destroy(array);
    }
    return capsule;
}

static int to_array(PyObject *object, void *array) {
    *(axm_tensor_array **)array = PyCapsule_GetPointer(object, array_name);
    return *(axm_tensor_array **)array != NULL;
}

/* A consumer may let go on any thread, even after the interpreter has ended. */
static void release_object(void *object) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF((PyObject *)object);
        PyGILState_Release(state);
    }
}

/* The reference that an owner releases is taken once the call that was given it has succeeded. */
static axm_status keep(axm_status status, PyObject *object) {
    if (status == AXM_OK) {
        Py_INCREF(object);
    }
    return status;
}

static PyObject *array_from_tensor(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_py_operand *operand = NULL;
    PyObject *names = NULL;
    int copy = 0;
    axm_tensor tensor;
    size_t name_count = 0;
    if (!PyArg_ParseTuple(arguments, "O&Op", axm_py_to_operand, &operand, &names, &copy) ||
        !axm_py_operand_tensor(operand, &tensor) ||
        !axm_py_read_names(names, tensor.names, &name_count)) {
        return NULL;
    }
    axm_tensor_array *array = NULL;
    axm_error error;
    if (copy == 0) {
        const axm_owner owner = {release_object, arguments};
        const axm_status status = axm_tensor_array_from_tensor(&array, &tensor, &owner, &error);
        return axm_py_wrap_array(keep(status, arguments), array, &error);
    }
    PyThreadState *thread = PyEval_SaveThread();
    const axm_status status = axm_tensor_array_copy_tensor(&array, &tensor, &error);
    PyEval_RestoreThread(thread);
    return axm_py_wrap_array(status, array, &error);
}

/* Takes a type, a length, the values, and the bytes of a bitmap, which are none without nulls. */
static PyObject *array_from_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_type *type = NULL;
    int64_t length = 0;
    const axm_py_operand *operand = NULL;
    const uint8_t *validity = NULL;
    Py_ssize_t validity_size = 0;
    axm_tensor values;
    if (!PyArg_ParseTuple(arguments, "O&O&O&y#", axm_py_to_type, &type, axm_py_to_integer, &length,
                          axm_py_to_operand, &operand, &validity, &validity_size) ||
        !axm_py_operand_tensor(operand, &values)) {
        return NULL;
    }
    if (validity_size > 0 && (length - 1) / 8 >= validity_size) {
        return PyErr_Format(PyExc_ValueError, "the bitmap is shorter than the rows");
    }
    axm_tensor_array *array = NULL;
    axm_error error;
    const axm_status status = axm_tensor_array_from_values(
        &array, type, length, values.buffer, values.buffer_size,
        validity_size > 0 ? validity : NULL, &(axm_owner){release_object, arguments}, &error);
    return axm_py_wrap_array(keep(status, arguments), array, &error);
}

static void destroy_storage(PyObject *capsule) {
    struct ArrowArray *storage = PyCapsule_GetPointer(capsule, storage_name);
    if (storage->release != NULL) {
        storage->release(storage);
    }
    free(storage);
}

static PyObject *array_export(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_array *array = NULL;
    if (!to_array(object, &array)) {
        return NULL;
    }
    struct ArrowArray *storage = calloc(1, sizeof *storage);
    PyObject *capsule =
        storage != NULL ? PyCapsule_New(storage, storage_name, destroy_storage) : PyErr_NoMemory();
    axm_error error;
    if (capsule == NULL) {
        free(storage);
    } else if (!axm_py_ok(axm_tensor_array_export(array, storage, &error), &error)) {
        Py_CLEAR(capsule);
    }
    return capsule;
}

/* Gives (type, length, null count). */
static PyObject *array_describe(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_array *array = NULL;
    if (!to_array(object, &array)) {
        return NULL;
    }
    axm_tensor_type *type = axm_tensor_type_retain(axm_tensor_array_type(array));
    return Py_BuildValue("NLL", axm_py_wrap_type(AXM_OK, type, NULL),
                         (long long)axm_tensor_array_length(array),
                         (long long)axm_tensor_array_null_count(array));
}

/* A byte for each row, which is 1 if the row is null. */
static PyObject *array_nulls(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_array *array = NULL;
    if (!to_array(object, &array)) {
        return NULL;
    }
    const int64_t length = axm_tensor_array_length(array);
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)length);
    char *nulls = bytes != NULL ? PyByteArray_AsString(bytes) : NULL;
    for (int64_t row = 0; nulls != NULL && row < length; row++) {
        nulls[row] = (char)axm_tensor_array_is_null(array, row);
    }
    return bytes;
}

static PyObject *array_slice(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_array *array = NULL;
    long long offset = 0;
    long long length = 0;
    if (!PyArg_ParseTuple(arguments, "O&LL", to_array, &array, &offset, &length)) {
        return NULL;
    }
    axm_tensor_array *slice = NULL;
    axm_error error;
    const axm_status status = axm_tensor_array_slice(&slice, array, offset, length, &error);
    return axm_py_wrap_array(status, slice, &error);
}

static PyObject *array_validate(PyObject *Py_UNUSED(module), PyObject *object) {
    const axm_tensor_array *array = NULL;
    axm_error error;
    return to_array(object, &array) && axm_py_ok(axm_tensor_array_validate(array, &error), &error)
               ? Py_NewRef(Py_None)
               : NULL;
}

/* A consumer that takes the tensor renames the capsule. */
static void destroy_dlpack(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, dlpack_name)) {
        struct DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, dlpack_name);
        managed->deleter(managed);
    }
}

/* The logical view as a read-only DLPack capsule. The flag shows what lies under null rows. */
static PyObject *array_view(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const axm_tensor_array *array = NULL;
    int past_null_rows = 0;
    axm_tensor view;
    struct DLManagedTensorVersioned *managed = NULL;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "O&p", to_array, &array, &past_null_rows)) {
        return NULL;
    }
    axm_status status = past_null_rows != 0 ? axm_tensor_array_view_all_rows(array, &view, &error)
                                            : axm_tensor_array_view(array, &view, &error);
    if (status == AXM_OK) {
        const axm_owner owner = {release_object, arguments};
        status = keep(axm_dlpack_export(&view, true, &owner, &managed, &error), arguments);
    }
    if (!axm_py_ok(status, &error) || managed == NULL) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(managed, dlpack_name, destroy_dlpack);
    if (capsule == NULL) {
        managed->deleter(managed);
    }
    return capsule;
}

PyMethodDef axm_py_arrow_array_functions[] = {
    {"array_from_tensor", array_from_tensor, METH_VARARGS, NULL},
    {"array_from_values", array_from_values, METH_VARARGS, NULL},
    {"array_export", array_export, METH_O, NULL},
    {"array_describe", array_describe, METH_O, NULL},
    {"array_nulls", array_nulls, METH_O, NULL},
    {"array_slice", array_slice, METH_VARARGS, NULL},
    {"array_validate", array_validate, METH_O, NULL},
    {"array_view", array_view, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
