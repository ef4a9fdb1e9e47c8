/* Plans of speech features. */
#include "binding.h"

#include <ceria/speech.h>
#include <stdlib.h>

/* The input is [clip][sample]. */
static ceria_status run_speech(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    const size_t clips = (size_t)in->shape[0];
    size_t *const lengths = calloc(clips + 1, sizeof *lengths);
    if (!lengths)
        return ceria_set_error(error, CERIA_NO_MEMORY, "there is no memory for a list of %zu clips", clips);
    for (size_t i = 0; i < clips; i++)
        lengths[i] = (size_t)in->shape[1];
    const ceria_status status = ceria_speech_run_batch(plan, in->buf, lengths, clips, out, error);
    free(lengths);
    return status;
}
DEFINE_PLAN_KIND(speech);

/* `settings` is a tuple of names and values, as text. */
static bool set_options(ceria_speech_options *options, PyObject *settings) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(settings); i++) {
        const char *name, *value;
        ceria_error error;
        if (!PyArg_ParseTuple(PyTuple_GetItem(settings, i), "ss", &name, &value))
            return false;
        const ceria_status status = ceria_speech_set(options, name, value, &error);
        if (status != CERIA_OK) {
            PyErr_Format(status == CERIA_NOT_FOUND ? PyExc_TypeError : PyExc_ValueError, "%s", error.message);
            return false;
        }
    }
    return true;
}

static PyObject *speech_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    const char *device;
    int feature, sample;
    PyObject *settings;
    if (!PyArg_ParseTuple(arguments, "O&ziiO!", to_object, &scheduler, &device, &feature, &sample,
                          &PyTuple_Type, &settings))
        return NULL;
    ceria_speech_options options = ceria_speech_preset((ceria_feature)feature);
    options.device = device;
    options.sample = (ceria_sound_sample)sample;
    if (!set_options(&options, settings))
        return NULL;
    ceria_error error;
    ceria_speech *plan;
    WITHOUT_GIL(plan = ceria_speech_plan(scheduler, &options, &error));
    return make_handle(plan, &speech_kind, owner_in(arguments), &error);
}

static PyObject *speech_shape(UNUSED_MODULE, PyObject *arguments) {
    const ceria_speech *plan;
    size_t samples;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_object, &plan, to_size, &samples))
        return NULL;
    return Py_BuildValue("nn", (Py_ssize_t)ceria_speech_frames(plan, samples),
                         (Py_ssize_t)ceria_speech_width(plan));
}

const module_part speech_part = {
    (PyMethodDef[]){FUNCTION(speech_plan), FUNCTION(speech_shape), {0}},
    (const constant[]){CONSTANT(STFT),
                       CONSTANT(LIBROSA_MELSPECTROGRAM),
                       CONSTANT(LIBROSA_MFCC),
                       CONSTANT(KALDI_FBANK),
                       CONSTANT(KALDI_MFCC),
                       CONSTANT(WHISPER_LOGMEL),
                       CONSTANT(SOUND_F32),
                       CONSTANT(SOUND_S16),
                       {0}},
};
