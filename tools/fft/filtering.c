#include "fft/filtering.h"

#include "fft/bands.h"
#include "fft/by_channel.h"
#include "fft/classic.h"
#include "fft/strips.h"

#include <ceria/convolution.h>
#include <stdlib.h>

struct filtering_plan {
    ceria_scheduler *scheduler;
    ceria_filter *filter; /* or else `channels`, with one of the two after it */
    channel_filter channels;
    classic_filter classic;
    ceria_convolution *convolution;
    bands bands;   /* for that, on several ranks */
    strips strips; /* or on one */
};

/* ---- With the classic tasks ---- */

enum { MAX_CLASSIC_SIDE = 1 << 15 }; /* its square must fit HIGH_PASS_FILTER's parameter */

static ceria_status spawn_classic(void *filter, ceria_error *error) {
    (void)error;
    spawn_classic_filter(filter);
    return CERIA_OK;
}

static ceria_status plan_classic(filtering_plan *plan, const filtering *work, ceria_error *error) {
    const size_t n = work->options.picture.width, height = work->options.picture.height;
    if (n != height || (n & (n - 1)) != 0 || n > MAX_CLASSIC_SIDE)
        return ceria_set_error(
            error, CERIA_INVALID,
            "--classic needs a square picture whose side is a power of two up to %d, not %zux%zu",
            MAX_CLASSIC_SIDE, n, height);
    plan->classic = make_classic_filter(work->scheduler, n, work->options.cutoff);
    plan->channels = (channel_filter){.in = plan->classic.values,
                                      .out = plan->classic.values,
                                      .is_complex = true,
                                      .spawn = spawn_classic,
                                      .context = &plan->classic};
    return CERIA_OK;
}

/* ---- By convolution ---- */

static ceria_status spawn_convolution(void *context, ceria_error *error) {
    const filtering_plan *const plan = context;
    const size_t bytes = plan->channels.in.rows * plan->channels.in.row_bytes;
    if (!plan->bands.rows)
        return ceria_convolution_spawn(plan->convolution, ceria_slice(plan->channels.in, 0, bytes),
                                       ceria_slice(plan->channels.out, 0, bytes), error);
    spawn_to_band(&plan->bands, plan->channels.in);
    const ceria_status status =
        ceria_convolution_spawn(plan->convolution, plan->bands.in, plan->bands.out, error);
    spawn_from_band(&plan->bands, plan->channels.out);
    return status;
}

static ceria_status plan_convolution(filtering_plan *plan, const filtering *work, ceria_error *error) {
    ceria_scheduler *const s = work->scheduler;
    const picture *const kernel = work->kernel;
    const size_t height = work->options.picture.height,
                 row_bytes = work->options.picture.width * sizeof(float);
    plan->channels = (channel_filter){.in = ceria_alloc_spread(s, height, row_bytes, 0),
                                      .out = ceria_alloc_spread(s, height, row_bytes, 0),
                                      .is_low_pass = true,
                                      .spawn = spawn_convolution,
                                      .context = plan};
    if (ceria_is_placed(plan->channels.in))
        make_bands(&plan->bands, s, plan->channels.in, kernel->shape.height / 2);
    const ceria_convolution_options options = {
        .shape = {plan->bands.rows ? plan->bands.rows : height, work->options.picture.width},
        .kernel_shape = {kernel->shape.height, kernel->shape.width}};
    const ceria_view weights = ceria_wrap_const(s, kernel->samples, picture_bytes(kernel));
    plan->convolution = ceria_convolution_plan(s, &options, weights, error);
    ceria_free(s, weights);
    return plan->convolution ? CERIA_OK : error->status;
}

/* ---- Any of the three ---- */

filtering_plan *plan_filtering(const filtering *work, ceria_error *error) {
    filtering_plan *const plan = calloc(1, sizeof *plan);
    if (!plan) {
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
        return NULL;
    }
    plan->scheduler = work->scheduler;
    if (!work->is_classic && !work->kernel) {
        if ((plan->filter = ceria_filter_plan(work->scheduler, &work->options, error)))
            return plan;
    } else {
        const filtering part = work->is_classic ? *work : plan_strips(&plan->strips, work);
        if ((work->is_classic ? plan_classic : plan_convolution)(plan, &part, error) == CERIA_OK) {
            plan_channels(&part, &plan->channels);
            return plan;
        }
    }
    free_filtering(plan);
    return NULL;
}

ceria_status spawn_filtering(filtering_plan *plan, const filtering *work, ceria_error *error) {
    if (plan->strips.rows)
        return spawn_strips(&plan->strips, work, &plan->channels, error);
    return plan->filter ? ceria_filter_spawn(plan->filter, work->in, work->out, error)
                        : spawn_channels(work, &plan->channels, error);
}

void free_filtering(filtering_plan *plan) {
    if (!plan)
        return;
    ceria_filter_free(plan->filter);
    ceria_convolution_free(plan->convolution);
    free_bands(&plan->bands);
    free_strips(&plan->strips, plan->scheduler);
    ceria_free(plan->scheduler, plan->channels.floats);
    if (plan->classic.scheduler) {
        free_classic_filter(&plan->classic);
    } else {
        ceria_free(plan->scheduler, plan->channels.in);
        ceria_free(plan->scheduler, plan->channels.out);
    }
    free(plan);
}

typedef struct planned {
    const filtering *work;
    filtering_plan *plan;
} planned;

static ceria_status spawn_planned(void *context, ceria_error *error) {
    const planned *const self = context;
    return spawn_filtering(self->plan, self->work, error);
}

ceria_status filter_picture(const filtering *work, double *milliseconds, ceria_error *error) {
    planned self = {work, plan_filtering(work, error)};
    if (!self.plan)
        return error->status;
    /* A kernel's spectrum is part of the plan. */
    ceria_status status = work->kernel ? ceria_wait_all(work->scheduler, error) : CERIA_OK;
    if (status == CERIA_OK)
        status = run_computation(work->scheduler, work->run, spawn_planned, &self, milliseconds, error);
    free_filtering(self.plan);
    return status;
}
