/* Plans and streams of filters and spectra, and the design of filters. Taps and windows come as the bytes
 * of doubles. */
#include "binding.h"

#include <ceria/signal.h>

/* The input is several signals, one after the other: [signal][sample]... */
static ceria_status run_signal(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    const size_t count = (size_t)in->shape[1], in_bytes = count * ceria_signal_input_bytes(plan);
    const size_t out_bytes = ceria_signal_length(plan, count) * ceria_signal_output_bytes(plan);
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < (size_t)in->shape[0] && status == CERIA_OK; i++)
        status =
            ceria_signal_run(plan, (char *)in->buf + i * in_bytes, count, (char *)out + i * out_bytes, error);
    return status;
}
DEFINE_PLAN_KIND(signal);

static int to_format(PyObject *tuple, void *result) {
    ceria_signal_format *const format = result;
    int is_complex = 0;
    const int is_read =
        PyArg_ParseTuple(tuple, "O&pi", to_size, &format->channels, &is_complex, &format->precision);
    format->is_complex = is_complex;
    return is_read;
}

static PyObject *fir_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_fir_options options = {0};
    Py_ssize_t bytes;
    int has_complex_taps, no_tail, resamples;
    if (!PyArg_ParseTuple(arguments, "O&zO&z#pO&O&pp", to_object, &scheduler, &options.device, to_format,
                          &options.format, &options.taps, &bytes, &has_complex_taps, to_size, &options.up,
                          to_size, &options.down, &no_tail, &resamples))
        return NULL;
    options.has_complex_taps = has_complex_taps;
    options.no_tail = no_tail;
    options.tap_count = (size_t)bytes / sizeof(double) / (has_complex_taps ? 2 : 1);
    ceria_error error;
    ceria_signal *plan;
    WITHOUT_GIL(plan = (resamples ? ceria_resample_plan : ceria_fir_plan)(scheduler, &options, &error));
    return make_handle(plan, &signal_kind, owner_in(arguments), &error);
}

static PyObject *biquad_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_biquad_options options = {0};
    const char *device; /* unused: biquads always run on the CPU */
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&zO&y#", to_object, &scheduler, &device, to_format, &options.format,
                          &options.sections, &bytes))
        return NULL;
    options.section_count = (size_t)bytes / sizeof(double[6]);
    ceria_error error;
    return make_handle(ceria_biquad_plan(scheduler, &options, &error), &signal_kind, owner_in(arguments),
                       &error);
}

enum { STFT, ISTFT, WELCH };

static PyObject *spectrum_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_spectrum_options options = {0};
    Py_ssize_t bytes;
    int kind, no_boundary, no_padding;
    if (!PyArg_ParseTuple(arguments, "O&zO&iy#O&O&diipp", to_object, &scheduler, &options.device, to_format,
                          &options.format, &kind, &options.window, &bytes, to_size, &options.hop, to_size,
                          &options.fft_length, &options.rate, &options.scaling, &options.detrend,
                          &no_boundary, &no_padding))
        return NULL;
    options.length = (size_t)bytes / sizeof(double);
    options.no_boundary = no_boundary;
    options.no_padding = no_padding;
    ceria_error error;
    ceria_signal *plan;
    WITHOUT_GIL(plan = (kind == STFT    ? ceria_stft_plan
                        : kind == ISTFT ? ceria_istft_plan
                                        : ceria_welch_plan)(scheduler, &options, &error));
    return make_handle(plan, &signal_kind, owner_in(arguments), &error);
}

static PyObject *count_outputs(PyObject *arguments, size_t (*outputs)(const ceria_signal *, size_t)) {
    const ceria_signal *plan;
    size_t count;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_object, &plan, to_size, &count))
        return NULL;
    return PyLong_FromSize_t(outputs(plan, count));
}

static PyObject *signal_length(UNUSED_MODULE, PyObject *arguments) {
    return count_outputs(arguments, ceria_signal_length);
}

static PyObject *signal_room(UNUSED_MODULE, PyObject *arguments) {
    return count_outputs(arguments, ceria_signal_room);
}

static void close_stream(void *state) {
    ceria_signal_close(state);
}

static PyObject *open_stream(UNUSED_MODULE, PyObject *arguments) {
    static const handle_kind kind = {.free = close_stream};
    const ceria_signal *plan;
    ceria_error error;
    if (!PyArg_ParseTuple(arguments, "O&", to_object, &plan))
        return NULL;
    return make_handle(ceria_signal_open(plan, &error), &kind, owner_in(arguments), &error);
}

/* An input of None flushes the stream. Returns the number of outputs. */
static PyObject *push(UNUSED_MODULE, PyObject *arguments) {
    ceria_signal_state *state;
    Py_buffer in, out;
    size_t count, given = 0;
    if (!PyArg_ParseTuple(arguments, "O&z*O&w*", to_object, &state, &in, to_size, &count, &out))
        return NULL;
    ceria_error error;
    ceria_status status;
    WITHOUT_GIL(status = in.obj ? ceria_signal_push(state, in.buf, count, out.buf, &given, &error)
                                : ceria_signal_flush(state, out.buf, &given, &error));
    PyBuffer_Release(&in);
    PyBuffer_Release(&out);
    return status == CERIA_OK ? PyLong_FromSize_t(given) : raise_error(&error);
}

static PyObject *reset_stream(UNUSED_MODULE, PyObject *arguments) {
    ceria_signal_state *state;
    if (!PyArg_ParseTuple(arguments, "O&", to_object, &state))
        return NULL;
    ceria_signal_reset(state);
    Py_RETURN_NONE;
}

/* `taps` holds the window, and gets the filter. */
static PyObject *firwin(UNUSED_MODULE, PyObject *arguments) {
    ceria_passband band;
    Py_buffer taps;
    if (!PyArg_ParseTuple(arguments, "(iddd)w*", &band.response, &band.cutoff[0], &band.cutoff[1], &band.rate,
                          &taps))
        return NULL;
    ceria_error error;
    const ceria_status status =
        ceria_firwin(&band, (size_t)taps.len / sizeof(double), taps.buf, taps.buf, &error);
    PyBuffer_Release(&taps);
    return none_or_raise(status, &error);
}

static PyObject *butter(UNUSED_MODULE, PyObject *arguments) {
    ceria_passband band;
    size_t order;
    Py_buffer sections;
    if (!PyArg_ParseTuple(arguments, "(iddd)O&w*", &band.response, &band.cutoff[0], &band.cutoff[1],
                          &band.rate, to_size, &order, &sections))
        return NULL;
    ceria_error error;
    const ceria_status status = ceria_butter(&band, order, sections.buf, &error);
    PyBuffer_Release(&sections);
    return none_or_raise(status, &error);
}

enum { KAISER = -1 };

static PyObject *fill_window(UNUSED_MODULE, PyObject *arguments) {
    int window, is_periodic;
    double beta;
    Py_buffer values;
    if (!PyArg_ParseTuple(arguments, "idpw*", &window, &beta, &is_periodic, &values))
        return NULL;
    const size_t length = (size_t)values.len / sizeof(double);
    ceria_error error;
    const ceria_status status =
        window == KAISER ? ceria_kaiser_window(beta, length, is_periodic, values.buf, &error)
                         : ceria_get_window((ceria_window)window, length, is_periodic, values.buf, &error);
    PyBuffer_Release(&values);
    return none_or_raise(status, &error);
}

const module_part signal_part = {
    (PyMethodDef[]){FUNCTION(fir_plan),
                    FUNCTION(biquad_plan),
                    FUNCTION(spectrum_plan),
                    FUNCTION(signal_length),
                    FUNCTION(signal_room),
                    FUNCTION(open_stream),
                    FUNCTION(push),
                    FUNCTION(reset_stream),
                    FUNCTION(firwin),
                    FUNCTION(butter),
                    FUNCTION(fill_window),
                    {0}},
    (const constant[]){{"SIGNAL_STFT", STFT},
                       {"SIGNAL_ISTFT", ISTFT},
                       {"SIGNAL_WELCH", WELCH},
                       {"KAISER", KAISER},
                       CONSTANT(SPECTRUM_AMPLITUDE),
                       CONSTANT(SPECTRUM_DENSITY),
                       CONSTANT(DETREND_NONE),
                       CONSTANT(DETREND_MEAN),
                       CONSTANT(RESPONSE_LOWPASS),
                       CONSTANT(RESPONSE_HIGHPASS),
                       CONSTANT(RESPONSE_BANDPASS),
                       CONSTANT(RESPONSE_BANDSTOP),
                       CONSTANT(HANN),
                       CONSTANT(HAMMING),
                       CONSTANT(BLACKMAN),
                       CONSTANT(RECTANGULAR),
                       CONSTANT(MAX_BUTTER_ORDER),
                       CONSTANT(MAX_SIGNAL_CHANNELS),
                       {0}},
};
