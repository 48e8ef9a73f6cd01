/* Index code, and a conversion's steps as JSON. */
#include "python/binding.h"

#include "index/json/json.h"
#include "layout/element.h"

static PyObject *conversion_steps(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *from = NULL;
    const char *to = NULL;
    axm_extents extents;
    axm_steps *steps = NULL;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "ssO&", &from, &to, axm_py_to_extents, &extents) ||
        !axm_py_ok(axm_steps_create(&steps, from, to, AXM_NO_DTYPE, &extents, &error), &error)) {
        return NULL;
    }
    axm_text text = {0};
    const axm_status status = axm_steps_json(steps, "0", &text, &error);
    axm_steps_destroy(steps);
    return axm_py_from_text(status, &text, &error);
}

static PyObject *emit(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *language = NULL;
    axm_extents extents;
    PyObject *number = NULL;
    char pad[AXM_MAX_ELEMENT_SIZE] = {0};
    axm_emit_spec spec = {.size = sizeof spec, .extents = &extents, .pad = pad};
    axm_emitter *emitter = NULL;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "ssO&zsizO&O", &language, &spec.layout, axm_py_to_extents,
                          &extents, &spec.axes, &spec.name, &spec.index_bits, &spec.to,
                          axm_py_to_dtype, &spec.dtype, &number) ||
        (number != Py_None && spec.dtype != AXM_NO_DTYPE &&
         !axm_py_read_pad(number, spec.dtype, pad)) ||
        !axm_py_ok(axm_emitter_create(&emitter, &spec, &error), &error)) {
        return NULL;
    }
    axm_text text = {0};
    const axm_status status = axm_emitter_text(emitter, language, &text, &error);
    axm_emitter_destroy(emitter);
    return axm_py_from_text(status, &text, &error);
}

PyMethodDef axm_py_emit_functions[] = {
    {"emit", emit, METH_VARARGS, NULL},
    {"conversion_steps", conversion_steps, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
