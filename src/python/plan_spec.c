#include "python/binding.h"

#include "layout/cast.h"
#include "layout/element.h"
#include "layout/strides.h"
#include "move/problem.h"
#include "support/error.h"

static bool read_real_pad(PyObject *pad, axm_dtype dtype, void *element) {
    axm_error error;
    if (PyLong_Check(pad)) {
        int overflow = 0;
        const int64_t value = PyLong_AsLongLongAndOverflow(pad, &overflow);
        const bool negative = overflow == 0 && value < 0;
        const uint64_t magnitude = negative ? 0 - (uint64_t)value : PyLong_AsUnsignedLongLong(pad);
        if (!PyErr_Occurred()) {
            return axm_py_ok(axm_element_from_integer(dtype, negative, magnitude, element, &error),
                             &error);
        }
        PyErr_Clear();
    }
    const double value = PyFloat_AsDouble(pad);
    const bool is_integer_type = dtype == AXM_BOOL || axm_dtype_is_integer(dtype);
    if (PyLong_Check(pad) && (is_integer_type || PyErr_Occurred())) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%s cannot hold the pad %R", axm_dtype_name(dtype), pad);
    }
    return !PyErr_Occurred() &&
           axm_py_ok(axm_element_from_double(dtype, value, element, &error), &error);
}

bool axm_py_read_pad(PyObject *pad, axm_dtype dtype, char *element) {
    if (!PyComplex_Check(pad) || (dtype != AXM_C64 && dtype != AXM_C128)) {
        return read_real_pad(pad, dtype, element);
    }
    const axm_dtype part = dtype == AXM_C64 ? AXM_F32 : AXM_F64;
    char *imaginary = element + axm_dtype_size(part);
    axm_error error;
    axm_status status = axm_element_from_double(part, PyComplex_RealAsDouble(pad), element, &error);
    if (status == AXM_OK) {
        status = axm_element_from_double(part, PyComplex_ImagAsDouble(pad), imaginary, &error);
    }
    return axm_py_ok(status, &error);
}

/* Python points at element zero, so the buffer starts wherever negative strides reach. */
static axm_status find_offset(const axm_shape *shape, const int64_t *strides, axm_dtype dtype,
                              size_t *offset, axm_error *error) {
    int64_t count = 0;
    axm_span span;
    AXM_TRY(axm_shape_count(shape, &count, error));
    AXM_TRY(axm_strides_span(shape, strides, axm_dtype_size(dtype), &span, error));
    *offset = (size_t)-span.begin;
    return AXM_OK;
}

static bool read_strides(PyObject *object, const axm_shape *shape, axm_dtype dtype,
                         axm_py_list *strides, size_t *offset) {
    axm_error error;
    return axm_py_to_list(object, strides) && axm_py_has_count(strides, shape->rank, "strides") &&
           axm_py_ok(find_offset(shape, strides->values, dtype, offset, &error), &error);
}

static axm_plan *create(const axm_plan_spec *spec) {
    axm_plan *plan = NULL;
    axm_error error;
    return axm_py_ok(axm_plan_create(&plan, spec, &error), &error) ? plan : NULL;
}

/* The target's strides can only be read against its shape, which a first plan finds. */
static axm_plan *create_with_target(axm_plan_spec spec, PyObject *target_strides) {
    axm_plan *plan = create(&spec);
    if (plan == NULL || target_strides == Py_None) {
        return plan;
    }
    const axm_plan_side *target = axm_plan_target(plan);
    axm_py_list strides;
    const bool read =
        read_strides(target_strides, &target->shape, target->dtype, &strides, &spec.target_offset);
    axm_plan_destroy(plan);
    spec.target_strides = strides.values;
    return read ? create(&spec) : NULL;
}

static int to_doubles(PyObject *bytes, void *doubles) {
    axm_floats words = {NULL, 0};
    const int read = axm_py_to_floats(bytes, &words);
    *(axm_doubles *)doubles = (axm_doubles){(const void *)words.values, words.count / 2};
    return read;
}

/* A spec, and what it points to. */
typedef struct plan_arguments {
    axm_plan_spec spec;
    axm_extents extents;
    axm_py_list strides;
    char pad[AXM_MAX_ELEMENT_SIZE];
    PyObject *target_strides;
} plan_arguments;

static bool read_arguments(PyObject *tuple, plan_arguments *read) {
    axm_plan_spec *spec = &read->spec;
    PyObject *pad = NULL;
    PyObject *along = NULL;
    PyObject *strides = NULL;
    *spec = (axm_plan_spec){.size = sizeof *spec, .extents = &read->extents};
    if (!PyArg_ParseTuple(tuple, "ssO&O&O&OO&O&O&O&O&OOO", &spec->from, &spec->to, axm_py_to_shape,
                          &spec->shape, axm_py_to_dtype, &spec->dtype, axm_py_to_extents,
                          &read->extents, &pad, axm_py_to_dtype, &spec->cast, to_doubles,
                          &spec->mean_f64, to_doubles, &spec->std_f64, axm_py_to_floats,
                          &spec->scale, axm_py_to_integers, &spec->zero_point, &along, &strides,
                          &read->target_strides) ||
        !PyArg_Parse(along, "z", &spec->along_axes)) {
        return false;
    }
    if (pad != Py_None) {
        if (!axm_py_read_pad(pad, axm_spec_target_dtype(spec), read->pad)) {
            return false;
        }
        spec->pad = read->pad;
    }
    if (strides != Py_None) {
        if (!read_strides(strides, &spec->shape, spec->dtype, &read->strides,
                          &spec->source_offset)) {
            return false;
        }
        spec->source_strides = read->strides.values;
    }
    return true;
}

axm_plan *axm_py_plan_from_spec(PyObject *tuple) {
    plan_arguments read;
    return read_arguments(tuple, &read) ? create_with_target(read.spec, read.target_strides) : NULL;
}

PyObject *axm_py_plan_size(PyObject *Py_UNUSED(module), PyObject *tuple) {
    plan_arguments read;
    size_t size = 0;
    axm_error error;
    return read_arguments(tuple, &read) &&
                   axm_py_ok(axm_plan_size(&read.spec, &size, &error), &error)
               ? PyLong_FromSize_t(size)
               : NULL;
}
