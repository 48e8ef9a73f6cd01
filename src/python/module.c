/* axismap._core: the library's calls, nearly bare. The package around it gives them their form. */
#include "python/binding.h"

#include "support/arithmetic.h"

#if defined(AXM_WITH_CUDA)
enum { HAS_CUDA = 1 };
#else
enum { HAS_CUDA = 0 };
#endif

PyMODINIT_FUNC PyInit__core(void);

static int fill_module(PyObject *module) {
    PyMethodDef *const tables[] = {
        axm_py_access_functions,     axm_py_arrow_array_functions, axm_py_arrow_column_functions,
        axm_py_arrow_type_functions, axm_py_checkpoint_functions,  axm_py_codec_functions,
        axm_py_compare_functions,    axm_py_emit_functions,        axm_py_graph_functions,
        axm_py_layout_functions,     axm_py_operand_functions,     axm_py_plan_functions,
        axm_py_remap_functions};
    for (size_t i = 0; i < AXM_COUNT_OF(tables); i++) {
        if (PyModule_AddFunctions(module, tables[i]) != 0) {
            return -1;
        }
    }
    PyObject *plan_class = PyType_FromSpec(&axm_py_plan_class);
    const int outcome = PyModule_AddObjectRef(module, "Plan", plan_class);
    Py_XDECREF(plan_class);
    if (outcome != 0 || PyModule_AddIntConstant(module, "has_cuda", HAS_CUDA) != 0) {
        return -1;
    }
    return PyModule_AddStringConstant(module, "version", axm_version());
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, __extension__(void *) fill_module}, {0, NULL}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "axismap._core",
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
