#include "fft/filtering.h"

#include "fft/by_channel.h"
#include "fft/classic.h"

#include <ceria/convolution.h>

/* ---- With the library's plan ---- */

typedef struct planned {
    const filtering *work;
    ceria_filter *plan;
} planned;

static ceria_status spawn_planned(void *context, ceria_error *error) {
    const planned *const self = context;
    return ceria_filter_spawn(self->plan, self->work->in, self->work->out, error);
}

ceria_status filter_with_plan(const filtering *work, double *milliseconds, ceria_error *error) {
    planned self = {work, ceria_filter_plan(work->scheduler, &work->options, error)};
    if (!self.plan)
        return error->status;
    const ceria_status status =
        run_computation(work->scheduler, work->run, spawn_planned, &self, milliseconds, error);
    ceria_filter_free(self.plan);
    return status;
}

/* ---- With the classic tasks ---- */

enum { MAX_CLASSIC_SIDE = 1 << 15 }; /* its square must fit HIGH_PASS_FILTER's parameter */

static ceria_status spawn_classic(void *filter, ceria_error *error) {
    (void)error;
    spawn_classic_filter(filter);
    return CERIA_OK;
}

ceria_status filter_with_classic_tasks(const filtering *work, double *milliseconds, ceria_error *error) {
    const size_t n = work->options.picture.width, height = work->options.picture.height;
    if (n != height || (n & (n - 1)) != 0 || n > MAX_CLASSIC_SIDE)
        return ceria_set_error(
            error, CERIA_INVALID,
            "--classic needs a square picture whose side is a power of two up to %d, not %zux%zu",
            MAX_CLASSIC_SIDE, n, height);
    classic_filter classic = make_classic_filter(work->scheduler, n, work->options.cutoff);
    const channel_filter filter = {classic.values, classic.values, .is_complex = true, .spawn = spawn_classic,
                                   &classic};
    return filter_by_channel(work, &filter, milliseconds, error);
}

/* ---- By convolution ---- */

typedef struct convolving {
    ceria_convolution *plan;
    ceria_view in, out;
} convolving;

static ceria_status spawn_convolution(void *context, ceria_error *error) {
    const convolving *const self = context;
    return ceria_convolution_spawn(self->plan, self->in, self->out, error);
}

ceria_status filter_with_kernel(const filtering *work, const picture *kernel, double *milliseconds,
                                ceria_error *error) {
    ceria_scheduler *const s = work->scheduler;
    const size_t height = work->options.picture.height,
                 row_bytes = work->options.picture.width * sizeof(float);
    const ceria_convolution_options options = {.shape = {height, work->options.picture.width},
                                               .kernel_shape = {kernel->shape.height, kernel->shape.width}};
    const ceria_view weights = ceria_wrap_const(s, kernel->samples, picture_bytes(kernel));
    convolving self = {ceria_convolution_plan(s, &options, weights, error),
                       ceria_alloc(s, height * row_bytes), ceria_alloc(s, height * row_bytes)};
    if (!self.plan)
        return error->status;

    const channel_filter filter = {ceria_matrix(self.in, row_bytes), ceria_matrix(self.out, row_bytes),
                                   .is_low_pass = true, spawn_convolution, &self};
    ceria_status status = ceria_wait_all(s, error); /* the kernel's spectrum is part of the plan */
    if (status == CERIA_OK)
        status = filter_by_channel(work, &filter, milliseconds, error);
    ceria_convolution_free(self.plan);
    return status;
}
