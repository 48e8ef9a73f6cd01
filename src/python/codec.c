/* Domains and codecs. A codec travels as its domain and the list of its permutation. */
#include "python/codec.h"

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

/* All four calls of a codec take one number for each axis or dimension, and give as many. */
typedef struct codec_call {
    axm_py_domain domain;
    axm_encoder encoder;
    axm_decoder decoder;
    axm_shape shape;
    axm_index index; /* the same numbers */
    int64_t result[AXM_MAX_RANK];
    axm_error error;
} codec_call;

static bool begin(codec_call *call, PyObject *arguments) {
    if (!PyArg_ParseTuple(arguments, "O&O&O&", axm_py_to_domain, &call->domain,
                          axm_py_to_permutation, &call->encoder.permutation, axm_py_to_shape,
                          &call->shape)) {
        return false;
    }
    call->encoder.domain = &call->domain.domain;
    call->decoder = (axm_decoder){call->encoder.domain, call->encoder.permutation};
    call->index.rank = call->shape.rank;
    memcpy(call->index.coordinates, call->shape.extents, sizeof call->shape.extents);
    return true;
}

static PyObject *end(const codec_call *call, axm_status status, const int64_t *values) {
    return axm_py_ok(status, &call->error)
               ? axm_py_from_list(values, (size_t)call->domain.domain.rank)
               : NULL;
}

static PyObject *encode_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    codec_call c;
    return begin(&c, arguments)
               ? end(&c, axm_encode_shape(&c.encoder, &c.shape, c.result, &c.error), c.result)
               : NULL;
}

static PyObject *encode_index(PyObject *Py_UNUSED(module), PyObject *arguments) {
    codec_call c;
    return begin(&c, arguments)
               ? end(&c, axm_encode_index(&c.encoder, c.shape.extents, &c.index, &c.error),
                     c.index.coordinates)
               : NULL;
}

static PyObject *decode_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    codec_call c;
    return begin(&c, arguments)
               ? end(&c, axm_decode_shape(&c.decoder, c.index.coordinates, &c.shape, &c.error),
                     c.shape.extents)
               : NULL;
}

static PyObject *decode_index(PyObject *Py_UNUSED(module), PyObject *arguments) {
    codec_call c;
    return begin(&c, arguments)
               ? end(&c, axm_decode_index(&c.decoder, &c.index, c.result, &c.error), c.result)
               : NULL;
}

PyMethodDef axm_py_codec_functions[] = {
    {"domain_parse", domain_parse, METH_VARARGS, NULL},
    {"domain_print", domain_print, METH_VARARGS, NULL},
    {"encode_shape", encode_shape, METH_VARARGS, NULL},
    {"encode_index", encode_index, METH_VARARGS, NULL},
    {"decode_shape", decode_shape, METH_VARARGS, NULL},
    {"decode_index", decode_index, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
