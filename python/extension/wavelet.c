/* Plans of the dual-tree wavelet transform, and where their levels lie. */
#include "binding.h"

#include <ceria/wavelet.h>
#include <string.h>

static ceria_status run_wavelet(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    return ceria_wavelet_forward(plan, in->buf, out, error);
}
DEFINE_PLAN_KIND(wavelet);

/* A set is a name, or a tuple with the floats of each filter as bytes. */
static bool read_set(PyObject *set, const char **name, ceria_taps *const *filters, size_t count) {
    if (PyUnicode_Check(set))
        return PyArg_Parse(set, "s", name);
    if (PyTuple_Size(set) != (Py_ssize_t)count) {
        PyErr_Format(PyExc_ValueError, "this set needs a name or %zu filters", count);
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        char *values;
        Py_ssize_t bytes;
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(set, (Py_ssize_t)i), &values, &bytes) != 0)
            return false;
        /* The plan refuses a count that is too large. */
        filters[i]->count = (size_t)bytes / sizeof(float);
        memcpy(filters[i]->values, values, Py_MIN((size_t)bytes, sizeof filters[i]->values));
    }
    return true;
}

static PyObject *wavelet_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_wavelet_options options = {0};
    ceria_biort b = {0};
    ceria_qshift q = {0};
    PyObject *shape, *biort, *qshift;
    /* The filters are in python-dtcwt's order. */
    if (!PyArg_ParseTuple(arguments, "O&zOiOOI", to_object, &scheduler, &options.device, &shape,
                          &options.levels, &biort, &qshift, &options.ext_mode) ||
        !read_sizes(shape, options.shape, CERIA_MAX_RANK) ||
        !read_set(biort, &options.biort, (ceria_taps *[]){&b.h0o, &b.g0o, &b.h1o, &b.g1o}, 4) ||
        !read_set(qshift, &options.qshift,
                  (ceria_taps *[]){&q.h0a, &q.h0b, &q.g0a, &q.g0b, &q.h1a, &q.h1b, &q.g1a, &q.g1b}, 8))
        return NULL;
    options.own_biort = options.biort ? NULL : &b;
    options.own_qshift = options.qshift ? NULL : &q;
    ceria_error error;
    ceria_wavelet *plan;
    WITHOUT_GIL(plan = ceria_wavelet_plan(scheduler, &options, &error));
    return make_handle(plan, &wavelet_kind, owner_in(arguments), &error);
}

static PyObject *pyramid_bytes(UNUSED_MODULE, PyObject *arguments) {
    const ceria_wavelet *plan;
    if (!PyArg_ParseTuple(arguments, "O&", to_object, &plan))
        return NULL;
    return PyLong_FromSize_t(ceria_pyramid_bytes(plan));
}

static PyObject *pyramid_level(UNUSED_MODULE, PyObject *arguments) {
    const ceria_wavelet *plan;
    size_t level;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_object, &plan, to_size, &level))
        return NULL;
    const ceria_pyramid_part part = ceria_pyramid_level(plan, level);
    return Py_BuildValue("n(nnn)n", (Py_ssize_t)part.offset, (Py_ssize_t)part.shape[0],
                         (Py_ssize_t)part.shape[1], (Py_ssize_t)part.shape[2], (Py_ssize_t)part.subbands);
}

static PyObject *wavelet_inverse(UNUSED_MODULE, PyObject *arguments) {
    const ceria_wavelet *plan;
    Py_buffer pyramid, gains, signal;
    if (!PyArg_ParseTuple(arguments, "O&y*z*w*", to_object, &plan, &pyramid, &gains, &signal))
        return NULL;
    ceria_error error;
    ceria_status status;
    WITHOUT_GIL(status = ceria_wavelet_inverse(plan, pyramid.buf, gains.buf, signal.buf, &error));
    PyBuffer_Release(&pyramid);
    PyBuffer_Release(&gains);
    PyBuffer_Release(&signal);
    return none_or_raise(status, &error);
}

const module_part wavelet_part = {
    (PyMethodDef[]){FUNCTION(wavelet_plan),
                    FUNCTION(pyramid_bytes),
                    FUNCTION(pyramid_level),
                    FUNCTION(wavelet_inverse),
                    {0}},
    (const constant[]){CONSTANT(NO_LEVELS), {0}},
};
