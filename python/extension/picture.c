/* Plans of the picture filter. */
#include "binding.h"

#include <ceria/filter.h>

static ceria_status run_filter(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    return ceria_filter_run(plan, in->buf, out, error);
}
DEFINE_PLAN_KIND(filter);

static PyObject *filter_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_filter_options options = {0};
    ceria_picture *const picture = &options.picture;
    int alpha, stretch;
    if (!PyArg_ParseTuple(arguments, "O&z(O&O&O&)piiiiiddddp", to_object, &scheduler, &options.device,
                          to_size, &picture->height, to_size, &picture->width, to_size, &picture->channels,
                          &alpha, &picture->sample, &options.output, &options.band, &options.shape,
                          &options.edges, &options.cutoff, &options.upper_cutoff, &options.sigma,
                          &options.amount, &stretch))
        return NULL;
    picture->alpha = alpha;
    options.stretch = stretch;
    ceria_error error;
    ceria_filter *plan;
    WITHOUT_GIL(plan = ceria_filter_plan(scheduler, &options, &error));
    return make_handle(plan, &filter_kind, owner_in(arguments), &error);
}

const module_part picture_part = {
    (PyMethodDef[]){FUNCTION(filter_plan), {0}},
    (const constant[]){CONSTANT(U8),
                       CONSTANT(U16),
                       CONSTANT(F32),
                       CONSTANT(HIGH_PASS),
                       CONSTANT(LOW_PASS),
                       CONSTANT(BAND_PASS),
                       CONSTANT(BAND_STOP),
                       CONSTANT(SHARPEN),
                       CONSTANT(FLATTEN),
                       CONSTANT(IDEAL),
                       CONSTANT(GAUSSIAN),
                       CONSTANT(BUTTERWORTH),
                       {0}},
};
