/* Python objects that own the library's schedulers, plans and streams, and the call that runs a plan. */
#include "binding.h"

#include <string.h>
#include <unistd.h>

typedef struct handle {
    void *object;
    const handle_kind *kind;
    PyObject *owner;
    pid_t process;
} handle;

static const char capsule_name[] = "ceria";

PyObject *raise_error(const ceria_error *error) {
    PyObject *type = PyExc_RuntimeError;
    if (error->status == CERIA_INVALID || error->status == CERIA_NOT_FOUND)
        type = PyExc_ValueError;
    else if (error->status == CERIA_NO_MEMORY)
        type = PyExc_MemoryError;
    return PyErr_Format(type, "%s", error->message);
}

PyObject *none_or_raise(ceria_status status, const ceria_error *error) {
    return status == CERIA_OK ? Py_NewRef(Py_None) : raise_error(error);
}

static void destroy_handle(PyObject *capsule) {
    handle *const dead = PyCapsule_GetPointer(capsule, capsule_name);
    /* A forked child lacks the threads that may hold its parent's locks, so it frees nothing of theirs. */
    if (dead->process == getpid())
        dead->kind->free(dead->object);
    Py_XDECREF(dead->owner);
    PyMem_Free(dead);
}

PyObject *make_handle(void *object, const handle_kind *kind, PyObject *owner, const ceria_error *error) {
    if (!object)
        return raise_error(error);
    handle *const made = PyMem_Malloc(sizeof *made);
    PyObject *const capsule = made ? PyCapsule_New(made, capsule_name, destroy_handle) : PyErr_NoMemory();
    if (!made || !capsule) {
        kind->free(object);
        PyMem_Free(made);
        return NULL;
    }
    *made = (handle){.object = object, .kind = kind, .owner = Py_XNewRef(owner), .process = getpid()};
    return capsule;
}

int to_object(PyObject *capsule, void *pointer) {
    const handle *const held = PyCapsule_GetPointer(capsule, capsule_name);
    if (held)
        memcpy(pointer, &held->object, sizeof held->object);
    return held != NULL;
}

/* run(plan, in, out) */
static PyObject *run(UNUSED_MODULE, PyObject *const *arguments, Py_ssize_t count) {
    if (count != 3)
        return PyErr_Format(PyExc_TypeError, "run takes a plan, an input and an output");
    const handle *const plan = PyCapsule_GetPointer(arguments[0], capsule_name);
    Py_buffer in, out;
    if (!plan || PyObject_GetBuffer(arguments[1], &in, PyBUF_STRIDES) != 0)
        return NULL;
    PyObject *result = NULL;
    if (PyObject_GetBuffer(arguments[2], &out, PyBUF_STRIDES | PyBUF_WRITABLE) == 0) {
        ceria_error error;
        ceria_status status;
        WITHOUT_GIL(status = plan->kind->run(plan->object, &in, out.buf, &error));
        PyBuffer_Release(&out);
        result = none_or_raise(status, &error);
    }
    PyBuffer_Release(&in);
    return result;
}

const module_part handle_part = {
    (PyMethodDef[]){{"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL}, {0}},
    (const constant[]){{0}},
};
