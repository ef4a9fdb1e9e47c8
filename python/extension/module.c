/* Puts the module together, and reads the kinds of argument that all its parts have. */
#include "binding.h"

int to_size(PyObject *number, void *size) {
    const Py_ssize_t value = PyNumber_AsSsize_t(number, PyExc_ValueError);
    if (value < 0 && !PyErr_Occurred())
        PyErr_Format(PyExc_ValueError, "a length or a count is negative: %zd", value);
    *(size_t *)size = (size_t)value;
    return value >= 0;
}

bool read_sizes(PyObject *tuple, size_t *sizes, size_t room) {
    const Py_ssize_t count = PyTuple_Size(tuple);
    if (count > (Py_ssize_t)room) {
        PyErr_Format(PyExc_ValueError, "the array has %zd axes, but the limit is %zu", count, room);
        return false;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (!to_size(PyTuple_GetItem(tuple, i), &sizes[i]))
            return false;
    return count >= 0;
}

static bool add_part(PyObject *module, const module_part *part) {
    for (const constant *each = part->constants; each->name; each++)
        if (PyModule_AddIntConstant(module, each->name, each->value) != 0)
            return false;
    return PyModule_AddFunctions(module, part->functions) == 0;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {.m_base = PyModuleDef_HEAD_INIT, .m_name = "ceria._core"};
    static const module_part *const parts[] = {&handle_part,  &scheduler_part, &transform_part, &picture_part,
                                               &wavelet_part, &speech_part,    &signal_part};
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < sizeof parts / sizeof *parts; i++)
        if (!add_part(module, parts[i]))
            Py_CLEAR(module);
    if (module && PyModule_AddObjectRef(module, "Handle", (PyObject *)&PyCapsule_Type) != 0)
        Py_CLEAR(module);
    return module;
}
