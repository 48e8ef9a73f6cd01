/* Domains and codecs. A codec travels as its domain and the list of its permutation. */
#include "python/binding.h"

#include <string.h>

#include <axismap/codec.h>

#include "layout/checks.h"
#include "support/arithmetic.h"

int axm_py_to_domain(PyObject *object, void *domain) {
    axm_py_domain *result = domain;
    PyObject *axes = NULL;
    axm_error error;
    if (!PyArg_Parse(object, "(sO!)", &result->domain.name, &PyTuple_Type, &axes)) {
        return false;
    }
    result->domain.rank = (int)axm_min(PyTuple_Size(axes), INT_MAX);
    result->domain.axes = result->axes;
    bool read = axm_py_ok(axm_rank_check(result->domain.rank, &error), &error);
    for (int i = 0; read && i < result->domain.rank; i++) {
        const char *index_name = NULL;
        read = PyArg_ParseTuple(PyTuple_GetItem(axes, i), "O&ss", axm_py_to_letter,
                                &result->axes[i].letter, &result->axes[i].name, &index_name);
    }
    return read;
}

static PyObject *domain_parse(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_py_domain domain;
    const char *letters = NULL;
    axm_permutation permutation;
    axm_error error;
    const bool parsed =
        PyArg_ParseTuple(arguments, "O&s", axm_py_to_domain, &domain, &letters) &&
        axm_py_ok(axm_domain_parse(&domain.domain, letters, &permutation, &error), &error);
    return parsed ? axm_py_from_permutation(&permutation) : NULL;
}

static PyObject *domain_print(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_py_domain domain;
    axm_permutation permutation;
    char letters[AXM_MAX_RANK + 1];
    axm_error error;
    const bool printed =
        PyArg_ParseTuple(arguments, "O&O&", axm_py_to_domain, &domain, axm_py_to_permutation,
                         &permutation) &&
        axm_py_ok(axm_domain_print(&domain.domain, &permutation, letters, &error), &error);
    return printed ? PyUnicode_FromString(letters) : NULL;
}

/* Each of a codec's four calls takes one number for each axis or dimension, and gives as many. */
static PyObject *codec_apply(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_py_domain domain;
    axm_encoder encoder = {.domain = &domain.domain};
    axm_shape shape;
    int encodes = 0;
    int is_shape = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&O&pp", axm_py_to_domain, &domain, axm_py_to_permutation,
                          &encoder.permutation, axm_py_to_shape, &shape, &encodes, &is_shape)) {
        return NULL;
    }
    const axm_decoder decoder = {encoder.domain, encoder.permutation};
    axm_index index = {.rank = shape.rank};
    memcpy(index.coordinates, shape.extents, sizeof shape.extents);
    axm_error error;
    axm_status status = AXM_OK;
    if (encodes) {
        status = is_shape ? axm_encode_shape(&encoder, &shape, index.coordinates, &error)
                          : axm_encode_index(&encoder, shape.extents, &index, &error);
    } else {
        status = is_shape ? axm_decode_shape(&decoder, index.coordinates, &shape, &error)
                          : axm_decode_index(&decoder, &index, shape.extents, &error);
    }
    const int64_t *result = encodes ? index.coordinates : shape.extents;
    return axm_py_ok(status, &error) ? axm_py_from_list(result, (size_t)domain.domain.rank) : NULL;
}

PyMethodDef axm_py_codec_functions[] = {
    {"domain_parse", domain_parse, METH_VARARGS, NULL},
    {"domain_print", domain_print, METH_VARARGS, NULL},
    {"codec_apply", codec_apply, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
