/* Plans of transforms and convolutions. */
#include "binding.h"

#include <ceria/convolution.h>

static ceria_status run_fft(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    return ceria_fft_run(plan, in->buf, out, error);
}
DEFINE_PLAN_KIND(fft);

static PyObject *fft_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_fft_options options = {0};
    PyObject *shape, *in_strides, *out_strides, *axes;
    int in_place;
    size_t axis_list[CERIA_MAX_ARRAY_RANK] = {0};
    if (!PyArg_ParseTuple(arguments, "O&ziiiiOOOOp", to_object, &scheduler, &options.device, &options.kind,
                          &options.type, &options.precision, &options.scaling, &shape, &in_strides,
                          &out_strides, &axes, &in_place) ||
        !read_sizes(shape, options.array.shape, CERIA_MAX_ARRAY_RANK) ||
        !read_sizes(in_strides, options.array.in_stride, CERIA_MAX_ARRAY_RANK) ||
        !read_sizes(out_strides, options.array.out_stride, CERIA_MAX_ARRAY_RANK) ||
        !read_sizes(axes, axis_list, CERIA_MAX_ARRAY_RANK))
        return NULL;
    options.in_place = in_place;
    options.axis_count = (size_t)PyTuple_Size(axes);
    for (size_t i = 0; i < options.axis_count; i++)
        options.axes[i] = (int)axis_list[i];
    ceria_error error;
    ceria_fft *plan;
    WITHOUT_GIL(plan = ceria_fft_plan(scheduler, &options, &error));
    return make_handle(plan, &fft_kind, owner_in(arguments), &error);
}

static ceria_status run_convolution(void *plan, const Py_buffer *in, void *out, ceria_error *error) {
    return ceria_convolution_run(plan, in->buf, out, error);
}
DEFINE_PLAN_KIND(convolution);

static ceria_convolution *plan_with_kernel(ceria_scheduler *scheduler,
                                           const ceria_convolution_options *options, const char *values,
                                           size_t bytes, ceria_error *error) {
    const ceria_view kernel = ceria_wrap_const(scheduler, values, bytes);
    ceria_convolution *const plan = ceria_convolution_plan(scheduler, options, kernel, error);
    ceria_free(scheduler, kernel);
    return plan;
}

static PyObject *convolution_plan(UNUSED_MODULE, PyObject *arguments) {
    ceria_scheduler *scheduler;
    ceria_convolution_options options = {0};
    PyObject *shape, *kernel_shape;
    const char *kernel;
    Py_ssize_t bytes;
    if (!PyArg_ParseTuple(arguments, "O&ziiiOOy#", to_object, &scheduler, &options.device, &options.precision,
                          &options.extent, &options.edges, &shape, &kernel_shape, &kernel, &bytes) ||
        !read_sizes(shape, options.shape, CERIA_MAX_RANK) ||
        !read_sizes(kernel_shape, options.kernel_shape, CERIA_MAX_RANK))
        return NULL;
    ceria_error error;
    ceria_convolution *plan;
    WITHOUT_GIL(plan = plan_with_kernel(scheduler, &options, kernel, (size_t)bytes, &error));
    return make_handle(plan, &convolution_kind, owner_in(arguments), &error);
}

const module_part transform_part = {
    (PyMethodDef[]){FUNCTION(fft_plan), FUNCTION(convolution_plan), {0}},
    (const constant[]){
        CONSTANT(FORWARD),       CONSTANT(INVERSE),       CONSTANT(REAL_FORWARD), CONSTANT(REAL_INVERSE),
        CONSTANT(DCT),           CONSTANT(INVERSE_DCT),   CONSTANT(DST),          CONSTANT(INVERSE_DST),
        CONSTANT(SCALE_INVERSE), CONSTANT(SCALE_FORWARD), CONSTANT(SCALE_BOTH),   CONSTANT(FLOAT),
        CONSTANT(DOUBLE),        CONSTANT(SAME),          CONSTANT(FULL),         CONSTANT(VALID),
        CONSTANT(EDGES_MIRROR),  CONSTANT(EDGES_WRAP),    CONSTANT(EDGES_ZERO),   {0}},
};
