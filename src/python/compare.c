/* <axismap/compare.h>, for axismap.diff and axismap.detect. Results become nested tuples. */
#include "python/operand.h"

#include <string.h>

#include <axismap/compare.h>

/* A spec, and what it points to. */
typedef struct compare_arguments {
    axm_compare_spec spec;
    axm_tensor tensors[2];
    axm_extents extents;
} compare_arguments;

static bool read_arguments(PyObject *tuple, compare_arguments *read) {
    axm_compare_spec *spec = &read->spec;
    axm_py_operand *operands[2] = {NULL, NULL};
    int rounding = 0;
    int swap_bytes = 0;
    *spec = (axm_compare_spec){sizeof *spec, &read->tensors[0], &read->tensors[1],
                               .extents = &read->extents};
    if (!PyArg_ParseTuple(tuple, "O&O&szO&ddpO&O&zO&O&p", axm_py_to_operand, &operands[0],
                          axm_py_to_operand, &operands[1], &spec->a_layout, &spec->b_layout,
                          axm_py_to_extents, &read->extents, &spec->atol, &spec->rtol, &rounding,
                          axm_py_to_floats, &spec->scale, axm_py_to_integers, &spec->zero_point,
                          &spec->along_axes, axm_py_to_dtype, &spec->b_dtype, axm_py_to_integer,
                          &spec->b_offset, &swap_bytes)) {
        return false;
    }
    spec->rounding = rounding;
    spec->swap_bytes = swap_bytes;
    return axm_py_operand_tensor(operands[0], &read->tensors[0]) &&
           axm_py_operand_tensor(operands[1], &read->tensors[1]);
}

static PyObject *from_mismatch(const axm_mismatch *mismatch, size_t axis_count) {
    const axm_number *a = &mismatch->a;
    const axm_number *b = &mismatch->b;
    return Py_BuildValue("N(ddd)(ddd)d", axm_py_from_list(mismatch->coordinates, axis_count),
                         a->real, a->rest, a->imaginary, b->real, b->rest, b->imaginary,
                         mismatch->error);
}

/* The mismatches are the worst and then the first few; the counts are int64 arrays, as bytes. */
static PyObject *from_difference(const axm_difference *found) {
    const size_t axis_count = strlen(found->axes);
    PyObject *mismatches = PyList_New(0);
    PyObject *counts = PyList_New(0);
    if (found->worst != NULL && mismatches != NULL) {
        axm_py_append(&mismatches, from_mismatch(found->worst, axis_count));
        for (int i = 0; mismatches != NULL && found->first[i] != NULL; i++) {
            axm_py_append(&mismatches, from_mismatch(found->first[i], axis_count));
        }
    }
    for (size_t axis = 0; found->worst != NULL && counts != NULL && axis < axis_count; axis++) {
        const Py_ssize_t size = (Py_ssize_t)found->extents[axis] * (Py_ssize_t)sizeof(int64_t);
        axm_py_append(&counts,
                      PyBytes_FromStringAndSize((const char *)found->mismatches[axis], size));
    }
    return Py_BuildValue("sLLdddNN", found->axes, (long long)found->element_count,
                         (long long)found->mismatch_count, found->max_error, found->cosine,
                         found->snr_db, mismatches, counts);
}

static PyObject *from_detection(const axm_detection *found) {
    PyObject *fits = PyList_New(0);
    for (size_t i = 0; fits != NULL && i < found->fit_count; i++) {
        const axm_fit *fit = found->fits[i];
        axm_py_append(&fits,
                      Py_BuildValue("sLdLLNNN", fit->layout, (long long)fit->offset, fit->matched,
                                    (long long)fit->mismatch_count, (long long)fit->bytes_after,
                                    axm_py_from_shape(&fit->shape),
                                    axm_py_from_names(fit->presets, INT_MAX),
                                    axm_py_from_names(fit->spellings, INT_MAX)));
    }
    return Py_BuildValue("NNzs", fits,
                         found->difference != NULL ? from_difference(found->difference)
                                                   : Py_NewRef(Py_None),
                         found->hint, found->searched);
}

static PyObject *diff(PyObject *Py_UNUSED(module), PyObject *tuple) {
    compare_arguments read;
    if (!read_arguments(tuple, &read)) {
        return NULL;
    }
    axm_difference *found = NULL;
    axm_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const axm_status status = axm_diff(&found, &read.spec, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = axm_py_ok(status, &error) ? from_difference(found) : NULL;
    axm_difference_destroy(found);
    return result;
}

static PyObject *detect(PyObject *Py_UNUSED(module), PyObject *tuple) {
    compare_arguments read;
    if (!read_arguments(tuple, &read)) {
        return NULL;
    }
    axm_detection *found = NULL;
    axm_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const axm_status status = axm_detect(&found, &read.spec, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = axm_py_ok(status, &error) ? from_detection(found) : NULL;
    axm_detection_destroy(found);
    return result;
}

PyMethodDef axm_py_compare_functions[] = {
    {"detect", detect, METH_O, NULL}, {"diff", diff, METH_O, NULL}, {NULL, NULL, 0, NULL}};
