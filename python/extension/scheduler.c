/* Schedulers and their devices. */
#include "binding.h"

static void close_scheduler(void *scheduler) {
    ceria_close(scheduler);
}

static PyObject *open_scheduler(UNUSED_MODULE, PyObject *arguments) {
    static const handle_kind kind = {.free = close_scheduler};
    ceria_options options = {0};
    ceria_error error;
    if (!PyArg_ParseTuple(arguments, "I", &options.workers))
        return NULL;
    return make_handle(ceria_open(&options, &error), &kind, NULL, &error);
}

static PyObject *worker_count(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    if (!PyArg_ParseTuple(arguments, "O&", to_object, &scheduler))
        return NULL;
    return PyLong_FromUnsignedLong(ceria_worker_count(scheduler));
}

static void add_device(const ceria_device_info *info, const ceria_error *problem, void *descriptions) {
    if (problem || PyErr_Occurred())
        return;
    PyObject *const description = PyUnicode_FromFormat("%s", info->description);
    if (description)
        PyDict_SetItemString(descriptions, info->name, description);
    Py_XDECREF(description);
}

static PyObject *list_devices(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    PyObject *descriptions = PyArg_ParseTuple(arguments, "O&", to_object, &scheduler) ? PyDict_New() : NULL;
    if (descriptions)
        ceria_list_devices(scheduler, add_device, descriptions);
    if (PyErr_Occurred())
        Py_CLEAR(descriptions);
    return descriptions;
}

static PyObject *version(UNUSED_MODULE, __attribute__((unused)) PyObject *arguments) {
    return PyUnicode_FromString(ceria_version_string());
}

const module_part scheduler_part = {
    (PyMethodDef[]){
        FUNCTION(open_scheduler), FUNCTION(worker_count), FUNCTION(list_devices), FUNCTION(version), {0}},
    (const constant[]){{0}},
};
