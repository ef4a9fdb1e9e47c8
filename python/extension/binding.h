/* What the parts of the module ceria._core share. The module is private: it fills the library's structs, and
 * trusts the package to give it arrays of the right types and sizes. */
#ifndef CERIA_BINDING_H
#define CERIA_BINDING_H

#define Py_LIMITED_API 0x030B0000 /* one build serves Python 3.11 and later */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <ceria.h>

/* How to run and free one kind of the library's objects. */
typedef struct handle_kind {
    void (*free)(void *object);
    ceria_status (*run)(void *object, const Py_buffer *in, void *out, ceria_error *error);
} handle_kind;

/* Defines the kind `family_kind`, for the library's `ceria_family_free` and a function `run_family`. */
#define DEFINE_PLAN_KIND(family)                                                                             \
    static void free_##family(void *plan) {                                                                  \
        ceria_##family##_free(plan);                                                                         \
    }                                                                                                        \
    static const handle_kind family##_kind = {.free = free_##family, .run = run_##family}

/* Lets other Python threads run during a statement. */
#define WITHOUT_GIL(statement)                                                                               \
    do {                                                                                                     \
        PyThreadState *const saved_thread = PyEval_SaveThread();                                             \
        statement;                                                                                           \
        PyEval_RestoreThread(saved_thread);                                                                  \
    } while (0)

/* Makes a Python object that owns `object`, and keeps `owner` alive. If `object` is NULL, raises `error`. */
PyObject *make_handle(void *object, const handle_kind *kind, PyObject *owner, const ceria_error *error);

/* Raises the exception that stands for `error`, and returns NULL. */
PyObject *raise_error(const ceria_error *error);

/* Returns None, or raises `error`. */
PyObject *none_or_raise(ceria_status status, const ceria_error *error);

/* Copies a tuple of at most `room` lengths. Returns false with an exception. */
bool read_sizes(PyObject *tuple, size_t *sizes, size_t room);

/* Converters for the format "O&", to a size_t, and to a pointer to a handle's object. */
int to_size(PyObject *number, void *size);
int to_object(PyObject *capsule, void *pointer);

/* A new object's first argument is its scheduler or plan, which it must keep alive. */
static inline PyObject *owner_in(PyObject *arguments) {
    return PyTuple_GetItem(arguments, 0);
}

typedef struct constant {
    const char *name; /* a list ends at NULL */
    long value;
} constant;

#define CONSTANT(name)                                                                                       \
    { #name, CERIA_##name }

/* One file's share of the module. */
typedef struct module_part {
    PyMethodDef *functions;
    const constant *constants;
} module_part;

#define FUNCTION(name)                                                                                       \
    { #name, name, METH_VARARGS, NULL }
#define UNUSED_MODULE __attribute__((unused)) PyObject *module

extern const module_part handle_part, scheduler_part, transform_part, picture_part, wavelet_part, speech_part,
    signal_part;

#endif
