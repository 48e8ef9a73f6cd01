/* Accesses, which travel as capsules, and pictures. */
#include "python/binding.h"

#include <axismap/access.h>

#include "index/picture.h"

static const char access_name[] = "axismap.access";

static void destroy_access(PyObject *capsule) {
    axm_access_destroy(PyCapsule_GetPointer(capsule, access_name));
}

static int to_access(PyObject *object, void *access) {
    *(axm_access **)access = PyCapsule_GetPointer(object, access_name);
    return *(axm_access **)access != NULL;
}

static PyObject *access_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *texts = NULL;
    axm_extents extents;
    axm_access_spec spec = {.size = sizeof spec, .extents = &extents};
    int solve = 0;
    if (!PyArg_ParseTuple(arguments, "O!sO&O&pzsi", &PyTuple_Type, &texts, &spec.tile,
                          axm_py_to_extents, &extents, axm_py_to_dtype, &spec.dtype, &solve,
                          &spec.axes, &spec.name, &spec.index_bits)) {
        return NULL;
    }
    spec.solve = solve != 0;
    spec.pattern_count = (size_t)PyTuple_Size(texts);
    const char **patterns = PyMem_Calloc(spec.pattern_count, sizeof *patterns);
    if (patterns == NULL) {
        return PyErr_NoMemory();
    }
    spec.patterns = patterns;
    bool is_read = true;
    for (size_t i = 0; is_read && i < spec.pattern_count; i++) {
        is_read = PyArg_Parse(PyTuple_GetItem(texts, (Py_ssize_t)i), "s", &patterns[i]);
    }
    axm_access *access = NULL;
    axm_error error;
    PyObject *capsule = is_read && axm_py_ok(axm_access_create(&access, &spec, &error), &error)
                            ? PyCapsule_New(access, access_name, destroy_access)
                            : NULL;
    axm_access_destroy(capsule == NULL ? access : NULL);
    PyMem_Free((void *)patterns);
    return capsule;
}

/* Gives (tile, bytes, a tuple for each pattern). */
static PyObject *access_describe(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const axm_access *access = NULL;
    if (!to_access(capsule, &access)) {
        return NULL;
    }
    PyObject *list = PyList_New(0);
    const axm_pattern_access *each = NULL;
    for (size_t i = 0; list != NULL && (each = axm_access_at(access, i)) != NULL; i++) {
        Py_ssize_t size = sizeof *each->offsets;
        for (int dimension = 0; dimension < each->rank; dimension++) {
            size *= (Py_ssize_t)each->shape[dimension];
        }
        axm_py_append(&list, Py_BuildValue("sLLLLzNy#", each->pattern, (long long)each->vector,
                                           (long long)each->ways, (long long)each->wavefronts,
                                           (long long)each->instructions, each->note,
                                           axm_py_from_list(each->shape, (size_t)each->rank),
                                           (const char *)each->offsets, size));
    }
    return Py_BuildValue("sLN", axm_access_tile(access), (long long)axm_access_bytes(access), list);
}

/* Code in the language `word`; or with `max_cells`, a picture in that colour. */
typedef struct access_text {
    const axm_access *access;
    const char *word;
    long long max_cells;
} access_text;

static axm_status write_access(const void *context, axm_text *text, axm_error *error) {
    const access_text *asked = context;
    return asked->max_cells < 0 ? axm_access_print(asked->access, asked->word, text->buffer,
                                                   text->size, &text->length, error)
                                : axm_access_draw(asked->access, asked->word, asked->max_cells,
                                                  text->buffer, text->size, &text->length, error);
}

static PyObject *access_print(PyObject *Py_UNUSED(module), PyObject *arguments) {
    access_text asked = {.max_cells = -1};
    return PyArg_ParseTuple(arguments, "O&s", to_access, &asked.access, &asked.word)
               ? axm_py_from_writer(write_access, &asked)
               : NULL;
}

static PyObject *access_draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    access_text asked = {0};
    return PyArg_ParseTuple(arguments, "O&zL", to_access, &asked.access, &asked.word,
                            &asked.max_cells)
               ? axm_py_from_writer(write_access, &asked)
               : NULL;
}

typedef struct layout_picture {
    const char *source;
    const char *target; /* or NULL, and then the extents don't count */
    axm_extents extents;
    long long max_cells;
} layout_picture;

static axm_status write_layouts(const void *context, axm_text *text, axm_error *error) {
    const layout_picture *asked = context;
    const bool is_pair = asked->target != NULL;
    axm_layout layouts[2];
    AXM_TRY(axm_layout_parse(&layouts[0], asked->source, error));
    AXM_TRY(axm_layout_parse(&layouts[1], is_pair ? asked->target : asked->source, error));
    return axm_draw_layouts(layouts, is_pair ? 2 : 1, is_pair ? &asked->extents : NULL,
                            asked->max_cells, text, error);
}

static PyObject *layouts_draw(PyObject *Py_UNUSED(module), PyObject *arguments) {
    layout_picture asked;
    return PyArg_ParseTuple(arguments, "szO&L", &asked.source, &asked.target, axm_py_to_extents,
                            &asked.extents, &asked.max_cells)
               ? axm_py_from_writer(write_layouts, &asked)
               : NULL;
}

PyMethodDef axm_py_access_functions[] = {
    {"access_create", access_create, METH_VARARGS, NULL},
    {"access_describe", access_describe, METH_O, NULL},
    {"access_print", access_print, METH_VARARGS, NULL},
    {"access_draw", access_draw, METH_VARARGS, NULL},
    {"layouts_draw", layouts_draw, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};
