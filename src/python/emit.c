/* Index code, and a conversion's steps. A formula travels as an integer or as Python's text. */
#include "python/binding.h"

#include <string.h>

#include <axismap/emit.h>
#include <axismap/steps.h>

#include "index/expression.h"
#include "layout/element.h"
#include "python/plan_spec.h"

static const char emitter_name[] = "axismap.emitter";

static PyObject *from_formula(axm_formula formula) {
    return axm_is_number(formula) ? PyLong_FromLongLong(formula->number)
                                  : PyUnicode_FromString(axm_formula_spelling(formula).text);
}

static PyObject *from_formulas(const axm_formula *formulas, int count) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list != NULL && i < count; i++) {
        axm_py_append(&list, from_formula(formulas[i]));
    }
    return list;
}

/* Gives (kind, arguments, shape) for each step. */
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
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list != NULL && axm_steps_at(steps, i) != NULL; i++) {
        const axm_step *step = axm_steps_at(steps, i);
        axm_py_append(&list, Py_BuildValue("sNN", axm_step_kind_name(step->kind),
                                           from_formulas(step->arguments, step->argument_count),
                                           from_formulas(step->shape, step->rank)));
    }
    axm_steps_destroy(steps);
    return list;
}

static void destroy_emitter(PyObject *capsule) {
    axm_emitter_destroy(PyCapsule_GetPointer(capsule, emitter_name));
}

static int to_emitter(PyObject *object, void *emitter) {
    *(axm_emitter **)emitter = PyCapsule_GetPointer(object, emitter_name);
    return *(axm_emitter **)emitter != NULL;
}

static PyObject *emitter_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    axm_extents extents;
    PyObject *number = NULL;
    char pad[AXM_MAX_ELEMENT_SIZE] = {0};
    axm_emit_spec spec = {.size = sizeof spec, .extents = &extents, .pad = pad};
    axm_emitter *emitter = NULL;
    axm_error error;
    if (!PyArg_ParseTuple(arguments, "sO&zsizO&O", &spec.layout, axm_py_to_extents, &extents,
                          &spec.axes, &spec.name, &spec.index_bits, &spec.to, axm_py_to_dtype,
                          &spec.dtype, &number) ||
        (number != Py_None && spec.dtype != AXM_NO_DTYPE &&
         !axm_py_read_pad(number, spec.dtype, pad)) ||
        !axm_py_ok(axm_emitter_create(&emitter, &spec, &error), &error)) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(emitter, emitter_name, destroy_emitter);
    if (capsule == NULL) {
        axm_emitter_destroy(emitter);
    }
    return capsule;
}

typedef struct code {
    const axm_emitter *emitter;
    const char *language;
} code;

static axm_status write_code(const void *context, axm_text *text, axm_error *error) {
    const code *asked = context;
    return axm_emitter_print(asked->emitter, asked->language, text->buffer, text->size,
                             &text->length, error);
}

static PyObject *emitter_print(PyObject *Py_UNUSED(module), PyObject *arguments) {
    code asked;
    return PyArg_ParseTuple(arguments, "O&s", to_emitter, &asked.emitter, &asked.language)
               ? axm_py_from_writer(write_code, &asked)
               : NULL;
}

static PyObject *from_digits(const axm_index_formulas *formulas) {
    PyObject *list = PyList_New(0);
    for (int i = 0; list != NULL && i < formulas->digit_count; i++) {
        const axm_index_digit *digit = &formulas->digits[i];
        axm_py_append(&list,
                      Py_BuildValue("{sC sN sL sN sN}", "axis", digit->axis, "reversed",
                                    PyBool_FromLong(digit->reversed), "step",
                                    (long long)digit->step, "extent", from_formula(digit->extent),
                                    "stride", from_formula(digit->stride)));
    }
    return list;
}

/* Gives the object that `axismap emit --lang json` prints. */
static PyObject *emitter_formulas(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const axm_emitter *emitter = NULL;
    if (!to_emitter(capsule, &emitter)) {
        return NULL;
    }
    const axm_index_formulas *formulas = axm_emitter_formulas(emitter);
    const axm_swizzle swizzle = formulas->swizzle;
    return Py_BuildValue(
        "{ss ss sN sN sN sN sN}", "layout", formulas->layout, "axes", formulas->axes, "extents",
        from_formulas(formulas->extents, (int)strlen(formulas->axes)), "shape",
        from_formulas(formulas->shape, formulas->rank), "size", from_formula(formulas->size),
        "digits", from_digits(formulas), "swizzle",
        swizzle.bits != 0 ? Py_BuildValue("iii", swizzle.bits, swizzle.base, swizzle.shift)
                          : Py_NewRef(Py_None));
}

PyMethodDef axm_py_emit_functions[] = {
    {"emitter_create", emitter_create, METH_VARARGS, NULL},
    {"emitter_print", emitter_print, METH_VARARGS, NULL},
    {"emitter_formulas", emitter_formulas, METH_O, NULL},
    {"conversion_steps", conversion_steps, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
