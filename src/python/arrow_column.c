/* Other packages' columns, of tensors or of lists. Each call gives (type, arrays). */
#include "python/binding.h"

#include <axismap/arrow_abi.h>
#include <axismap/column.h>

/* The chunks of a stream. All are read first, as any of them may hold the first row. */
typedef struct chunk_list {
    struct ArrowArray *items;
    size_t count;
    size_t capacity;
} chunk_list;

static PyObject *import_chunks(const struct ArrowSchema *field, struct ArrowArray *chunks,
                               size_t count) {
    axm_tensor_type *type = NULL;
    axm_error error;
    axm_status status = axm_column_type(&type, field, chunks, count, &error);
    PyObject *wrapped = axm_py_wrap_type(status, type, &error);
    if (wrapped == NULL) {
        return NULL;
    }
    PyObject *arrays = PyList_New(0);
    int64_t first_row = 0;
    for (size_t i = 0; arrays != NULL && i < count; i++) {
        axm_tensor_array *array = NULL;
        status = axm_column_import(&array, type, field, &chunks[i], first_row, &error);
        first_row += status == AXM_OK ? axm_tensor_array_length(array) : 0;
        axm_py_append(&arrays, axm_py_wrap_array(status, array, &error));
    }
    return Py_BuildValue("NN", wrapped, arrays);
}

/* Takes the two capsules of __arrow_c_array__(). */
static PyObject *array_import(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *field_capsule = NULL;
    PyObject *array_capsule = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &field_capsule, &array_capsule)) {
        return NULL;
    }
    const struct ArrowSchema *field = PyCapsule_GetPointer(field_capsule, "arrow_schema");
    struct ArrowArray *chunk =
        field != NULL ? PyCapsule_GetPointer(array_capsule, "arrow_array") : NULL;
    return chunk != NULL ? import_chunks(field, chunk, 1) : NULL;
}

static PyObject *stream_failure(struct ArrowArrayStream *stream) {
    const char *cause = stream->get_last_error(stream);
    return PyErr_Format(PyExc_ValueError, "the Arrow stream failed: %s", cause ? cause : "?");
}

static bool read_chunks(struct ArrowArrayStream *stream, chunk_list *chunks) {
    for (;; chunks->count++) {
        if (chunks->count == chunks->capacity) {
            chunks->capacity = 2 * chunks->capacity + 1;
            void *items = PyMem_Realloc(chunks->items, chunks->capacity * sizeof *chunks->items);
            if (items == NULL) {
                PyErr_NoMemory();
                return false;
            }
            chunks->items = items;
        }
        struct ArrowArray *chunk = &chunks->items[chunks->count];
        chunk->release = NULL;
        if (stream->get_next(stream, chunk) != 0) {
            stream_failure(stream);
            return false;
        }
        if (chunk->release == NULL) {
            return true;
        }
    }
}

/* So that a stream of another type, such as a whole table, is refused before it is used up. */
static bool is_readable(const struct ArrowSchema *field) {
    axm_tensor_type *type = NULL;
    axm_error error;
    const axm_status status = axm_column_type(&type, field, NULL, 0, &error);
    axm_tensor_type_destroy(type);
    return axm_py_ok(status, &error);
}

/* The capsule's own destructor releases the stream. */
static PyObject *stream_import(PyObject *Py_UNUSED(module), PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_array_stream");
    struct ArrowSchema field;
    if (stream == NULL) {
        return NULL;
    }
    if (stream->release == NULL) {
        return PyErr_Format(PyExc_ValueError, "the Arrow stream is already released");
    }
    if (stream->get_schema(stream, &field) != 0) {
        return stream_failure(stream);
    }
    chunk_list chunks = {0};
    PyObject *result = is_readable(&field) && read_chunks(stream, &chunks)
                           ? import_chunks(&field, chunks.items, chunks.count)
                           : NULL;
    /* A release callback may run Python code, which must not see a pending exception. */
    PyObject *raised[3];
    PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    for (size_t i = 0; i < chunks.count; i++) {
        if (chunks.items[i].release != NULL) {
            chunks.items[i].release(&chunks.items[i]);
        }
    }
    field.release(&field);
    PyErr_Restore(raised[0], raised[1], raised[2]);
    PyMem_Free(chunks.items);
    return result;
}

PyMethodDef axm_py_arrow_column_functions[] = {
    {"array_import", array_import, METH_VARARGS, NULL},
    {"stream_import", stream_import, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
