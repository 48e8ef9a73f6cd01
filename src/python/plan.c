/* The base of axismap.Plan. A call on tensors that suit the plan stays in C. */
#include "python/binding.h"
#include "python/operand.h"

#include <stdlib.h>

#include <axismap/thread_pool.h>

#include "move/cuda/device.h"
#include "move/plan.h"
#include "support/arithmetic.h"

static const char pool_name[] = "axismap.pool";

typedef struct plan_object {
    PyObject ob_base;
    axm_plan *plan;
    PyObject *pool;     /* a capsule, or None */
    PyObject *allocate; /* makes a result; NULL if a call needs `out` */
    PyObject *strided;  /* NULL, or a plan for the other strides that a call last had */
    const axm_parallel *parallel;
} plan_object;

static int plan_init(PyObject *object, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    plan_object *self = (plan_object *)object;
    PyObject *spec = NULL;
    PyObject *pool = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &spec, &pool)) {
        return -1;
    }
    const axm_thread_pool *threads = pool != Py_None ? PyCapsule_GetPointer(pool, pool_name) : NULL;
    axm_plan *plan = PyErr_Occurred() ? NULL : axm_py_plan_from_spec(spec);
    if (plan == NULL) {
        return -1;
    }
    if (self->plan != NULL) {
        axm_plan_destroy(plan);
        PyErr_SetString(PyExc_TypeError, "a plan cannot be changed; make another");
        return -1;
    }
    self->plan = plan;
    self->pool = Py_NewRef(pool);
    self->parallel = axm_thread_pool_parallel(threads);
    return 0;
}

static void plan_dealloc(PyObject *object) {
    plan_object *self = (plan_object *)object;
    PyTypeObject *type = Py_TYPE(object);
    axm_plan_destroy(self->plan);
    Py_XDECREF(self->pool);
    Py_XDECREF(self->allocate);
    Py_XDECREF(self->strided);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static const axm_plan *plan_of(PyObject *object) {
    const axm_plan *plan = ((plan_object *)object)->plan;
    if (plan == NULL) {
        PyErr_SetString(PyExc_TypeError, "the plan was never initialised");
    }
    return plan;
}

static bool suits(const axm_py_operand *operand, const axm_plan_side *side) {
    bool same = operand->dtype == side->dtype && operand->shape.rank == side->shape.rank;
    for (int i = 0; same && i < side->shape.rank; i++) {
        const int64_t extent = side->shape.extents[i];
        same = operand->shape.extents[i] == extent &&
               (operand->strides[i] == side->strides[i] || extent == 1 || side->buffer_size == 0);
    }
    return same;
}

typedef enum run_outcome { FAILED, UNSUITED, DONE } run_outcome;

static char *start_of(const axm_py_operand *operand, const axm_plan_side *side) {
    return side->offset > 0 ? operand->element_zero - side->offset : operand->element_zero;
}

#if !defined(AXM_WITH_CUDA)
axm_status axm_cuda_run_on(int device, const axm_plan *plan, const void *source, void *target,
                           struct CUstream_st *stream, axm_error *error) {
    (void)device, (void)plan, (void)source, (void)target, (void)stream;
    return AXM_FAIL(error, AXM_UNSUPPORTED,
                    "cannot run on a GPU: axismap was built without CUDA; install it again with "
                    "pip's option -C cmake.define.AXISMAP_CUDA=ON, or move the tensors to the CPU");
}
#endif

/* A run whose scratch cannot be had does without. */
static axm_status run_on_cpu(const plan_object *self, const char *source, char *target,
                             axm_error *error) {
    const axm_plan *plan = self->plan;
    const size_t size =
        axm_plan_scratch_size(plan, self->parallel != NULL ? self->parallel->threads : 1);
    void *scratch = size > 0 ? malloc(size) : NULL;
    const axm_status status = axm_plan_run_with_scratch(
        plan, source, axm_plan_source(plan)->buffer_size, target,
        axm_plan_target(plan)->buffer_size, self->parallel, scratch, size, error);
    free(scratch);
    return status;
}

static run_outcome run(const plan_object *self, const axm_py_operand *source,
                       const axm_py_operand *target, void *stream) {
    const axm_plan_side *from = axm_plan_source(self->plan);
    const axm_plan_side *to = axm_plan_target(self->plan);
    if (!suits(source, from) || !suits(target, to)) {
        return UNSUITED;
    }
    if (target->read_only) {
        PyErr_SetString(PyExc_ValueError, "out is read-only; give a writable tensor");
        return FAILED;
    }
    axm_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const char *reads = start_of(source, from);
    char *writes = start_of(target, to);
    const axm_status status =
        source->on_gpu ? axm_cuda_run_on(source->gpu, self->plan, reads, writes, stream, &error)
                       : run_on_cpu(self, reads, writes, &error);
    PyEval_RestoreThread(thread);
    return axm_py_ok(status, &error) ? DONE : FAILED;
}

static bool open_through_dlpack(const plan_object *self, axm_py_operand *operand,
                                PyObject *object) {
    PyObject *capsule = PyObject_CallMethod((PyObject *)self, "_capsule_of", "(O)", object);
    const bool opened = capsule != NULL && axm_py_operand_open_dlpack(operand, capsule);
    Py_XDECREF(capsule);
    return opened;
}

/* Whatever is wrong with an object that does not open, the general path says it better. */
static run_outcome try_to_open(const plan_object *self, axm_py_operand *operand, PyObject *object) {
    /* A masked array's buffer hides its mask. NumPy's own type is spared the look-up. */
    if ((PyType_GetFlags(Py_TYPE(object)) & Py_TPFLAGS_HEAPTYPE) != 0 &&
        PyObject_CheckBuffer(object) && PyObject_HasAttrString(object, "mask")) {
        return UNSUITED;
    }
    if (PyObject_CheckBuffer(object) ? axm_py_operand_open_buffer(operand, object)
                                     : open_through_dlpack(self, operand, object)) {
        return DONE;
    }
    if (!PyErr_ExceptionMatches(PyExc_Exception)) {
        return FAILED; /* an interrupt */
    }
    PyErr_Clear();
    return UNSUITED;
}

static run_outcome run_into(const plan_object *self, const axm_py_operand *source, PyObject *out) {
    axm_py_operand target;
    const run_outcome opened = try_to_open(self, &target, out);
    if (opened != DONE) {
        return opened;
    }
    run_outcome result = run(self, source, &target, NULL);
    if (result == UNSUITED && self->strided != NULL) {
        PyObject *strided = Py_NewRef(self->strided); /* another thread may replace it */
        result = run((plan_object *)strided, source, &target, NULL);
        Py_DECREF(strided);
    }
    if (result == DONE && target.dlpack_capsule != NULL) {
        PyObject *none = PyObject_CallMethod((PyObject *)self, "_mark_written", "(O)", out);
        result = none != NULL ? DONE : FAILED;
        Py_XDECREF(none);
    }
    axm_py_operand_close(&target);
    return result;
}

/* `out` may be None. Sets `*result` to a new reference if the run was done. */
static run_outcome run_directly(const plan_object *self, PyObject *x, PyObject *out,
                                PyObject **result) {
    axm_py_operand source;
    const run_outcome opened =
        out == Py_None && self->allocate == NULL ? UNSUITED : try_to_open(self, &source, x);
    if (opened != DONE) {
        return opened;
    }
    run_outcome ran = UNSUITED;
    if (suits(&source, axm_plan_source(self->plan)) ||
        (self->strided != NULL &&
         suits(&source, axm_plan_source(((plan_object *)self->strided)->plan)))) {
        *result = out != Py_None ? Py_NewRef(out) : PyObject_CallNoArgs(self->allocate);
        ran = *result != NULL ? run_into(self, &source, *result) : FAILED;
    }
    if (ran != DONE) {
        Py_CLEAR(*result);
    }
    axm_py_operand_close(&source);
    return ran;
}

/* Reads plan(x) and plan(x, out=y) without the general parser, which costs as much as the run. */
static bool read_call(PyObject *arguments, PyObject *keywords, PyObject **x, PyObject **out,
                      PyObject **stream) {
    static char *names[] = {"", "out", "stream", NULL};
    const Py_ssize_t keyword_count = keywords != NULL ? PyDict_Size(keywords) : 0;
    Py_ssize_t position = 0;
    PyObject *key = NULL;
    if (PyTuple_Size(arguments) == 1 &&
        (keyword_count == 0 ||
         (keyword_count == 1 && PyDict_Next(keywords, &position, &key, out) &&
          PyUnicode_Check(key) && PyUnicode_CompareWithASCIIString(key, "out") == 0))) {
        *x = PyTuple_GetItem(arguments, 0);
        return true;
    }
    return PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O$O:Plan", names, x, out, stream);
}

static PyObject *plan_call(PyObject *object, PyObject *arguments, PyObject *keywords) {
    PyObject *x = NULL;
    PyObject *out = Py_None;
    PyObject *stream = Py_None;
    PyObject *result = NULL;
    if (plan_of(object) == NULL || !read_call(arguments, keywords, &x, &out, &stream)) {
        return NULL;
    }
    if (stream != Py_None || run_directly((plan_object *)object, x, out, &result) == UNSUITED) {
        return PyObject_CallMethod(object, "_call_on_anything", "OOO", x, out, stream);
    }
    return result;
}

static PyObject *plan_run(PyObject *object, PyObject *arguments) {
    axm_py_operand *source = NULL;
    axm_py_operand *target = NULL;
    int64_t stream = 0;
    if (plan_of(object) == NULL ||
        !PyArg_ParseTuple(arguments, "O&O&O&", axm_py_to_operand, &source, axm_py_to_operand,
                          &target, axm_py_to_integer, &stream)) {
        return NULL;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its address. */
    const run_outcome ran = run((plan_object *)object, source, target, (void *)(intptr_t)stream);
    return ran != FAILED ? PyBool_FromLong(ran == DONE) : NULL;
}

/* On the CPU, between the addresses of two first elements. The caller vouches for their tensors. */
static PyObject *plan_run_at(PyObject *object, PyObject *arguments) {
    const axm_plan *plan = plan_of(object);
    unsigned long long addresses[2] = {0, 0};
    if (plan == NULL || !PyArg_ParseTuple(arguments, "KK", &addresses[0], &addresses[1])) {
        return NULL;
    }
    if (axm_plan_target(plan)->buffer_size == 0) {
        Py_RETURN_NONE;
    }
    if (addresses[0] == 0 || addresses[1] == 0) {
        return PyErr_Format(PyExc_ValueError, "the tensor has no memory");
    }
    /* NOLINTBEGIN(performance-no-int-to-ptr): Python knows memory by its address. */
    const char *source = (const char *)(uintptr_t)addresses[0] - axm_plan_source(plan)->offset;
    char *target = (char *)(uintptr_t)addresses[1] - axm_plan_target(plan)->offset;
    /* NOLINTEND(performance-no-int-to-ptr) */
    axm_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const axm_status status = run_on_cpu((plan_object *)object, source, target, &error);
    PyEval_RestoreThread(thread);
    return axm_py_ok(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *plan_allocate_with(PyObject *object, PyObject *allocate) {
    plan_object *self = (plan_object *)object;
    if (self->allocate == NULL) {
        self->allocate = Py_NewRef(allocate);
    }
    Py_RETURN_NONE;
}

static PyObject *plan_also_try(PyObject *object, PyObject *strided) {
    plan_object *self = (plan_object *)object;
    if (PyType_GetSlot(Py_TYPE(strided), Py_tp_call) != __extension__(void *) plan_call) {
        return PyErr_Format(PyExc_TypeError, "that is not a plan");
    }
    if (plan_of(strided) == NULL) {
        return NULL;
    }
    PyObject *last = self->strided;
    self->strided = Py_NewRef(strided);
    Py_XDECREF(last);
    Py_RETURN_NONE;
}

static PyObject *describe_side(const axm_layout *layout, const axm_plan_side *side) {
    return Py_BuildValue("ssNN", axm_layout_spelling(layout).text, axm_dtype_name(side->dtype),
                         axm_py_from_shape(&side->shape),
                         axm_py_from_list(side->strides, (size_t)side->shape.rank));
}

static PyObject *plan_describe(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    const axm_plan *plan = plan_of(object);
    if (plan == NULL) {
        return NULL;
    }
    return Py_BuildValue("NNNs", describe_side(&plan->problem.source.layout, axm_plan_source(plan)),
                         describe_side(&plan->problem.target.layout, axm_plan_target(plan)),
                         axm_py_from_extents(axm_plan_extents(plan)),
                         axm_plan_kind_name(axm_plan_get_kind(plan)));
}

static PyObject *plan_print(PyObject *object) {
    const axm_plan *plan = plan_of(object);
    if (plan == NULL) {
        return NULL;
    }
    axm_text text = {0};
    axm_error error;
    axm_status status = AXM_OK;
    do {
        text.length = axm_plan_print(plan, text.buffer, text.size);
    } while (axm_text_make_room(&text, &status, &error));
    return axm_py_from_text(status, &text, &error);
}

static PyMethodDef plan_methods[] = {
    {"_allocate_with", plan_allocate_with, METH_O, NULL},
    {"_also_try", plan_also_try, METH_O, NULL},
    {"_describe", plan_describe, METH_NOARGS, NULL},
    {"_run", plan_run, METH_VARARGS, NULL},
    {"_run_at", plan_run_at, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot plan_slots[] = {
    {Py_tp_init, __extension__(void *) plan_init},
    {Py_tp_dealloc, __extension__(void *) plan_dealloc},
    {Py_tp_call, __extension__(void *) plan_call},
    {Py_tp_str, __extension__(void *) plan_print},
    {Py_tp_methods, plan_methods},
    {0, NULL},
};

PyType_Spec axm_py_plan_class = {"axismap._core.Plan", sizeof(plan_object), 0,
                                 Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, plan_slots};

static void destroy_pool(PyObject *capsule) {
    axm_thread_pool_destroy(PyCapsule_GetPointer(capsule, pool_name));
}

static PyObject *thread_pool(PyObject *Py_UNUSED(module), PyObject *count) {
    int64_t threads = 0;
    axm_thread_pool *pool = NULL;
    axm_error error;
    if (!axm_py_to_integer(count, &threads)) {
        return NULL;
    }
    threads = axm_max(axm_min(threads, INT_MAX), INT_MIN);
    if (!axm_py_ok(axm_thread_pool_create(&pool, (int)threads, &error), &error)) {
        return NULL;
    }
    PyObject *capsule = PyCapsule_New(pool, pool_name, destroy_pool);
    if (capsule == NULL) {
        axm_thread_pool_destroy(pool);
    }
    return capsule;
}

PyMethodDef axm_py_plan_functions[] = {
    {"plan_size", axm_py_plan_size, METH_O, NULL},
    {"thread_pool", thread_pool, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};
