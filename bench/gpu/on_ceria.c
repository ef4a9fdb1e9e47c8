#include "job.h"

#include "scheduler/measure.h"

#include <ceria/fft.h>
#include <ceria/filter.h>
#include <stdlib.h>

enum { NO_GPU = 3 };

static ceria_scheduler *scheduler;
static ceria_error error;
static ceria_view in, out;
static ceria_filter *filter;
static ceria_fft *transform;

static void *need(void *result) {
    if (!result)
        give_up(error.message);
    return result;
}

void start_device(const gpu_job *job, const void *input) {
    const char *const chosen = getenv("DEVICE");
    ceria_device_info device;
    scheduler = ceria_open(&(ceria_options){.device = chosen ? chosen : "opencl"}, &error);
    if (!chosen && !scheduler && error.status == CERIA_NOT_FOUND)
        exit(NO_GPU);
    if (ceria_find_device(need(scheduler), NULL, &device, &error) != CERIA_OK)
        give_up(error.message);
    if (!chosen && !device.is_gpu)
        exit(NO_GPU);
    in = ceria_wrap_const(scheduler, input, job->in_bytes);
    out = ceria_alloc(scheduler, job->out_bytes);
}

void plan_job(const gpu_job *job) {
    const ceria_filter_options high_pass = {.picture = {.width = job->width, .height = job->height},
                                            .cutoff = CUTOFF};
    const ceria_fft_options forward = {.shape = {job->height, job->width},
                                       .kind =
                                           job->kind == REAL_FORWARD ? CERIA_REAL_FORWARD : CERIA_FORWARD};
    if (job->kind == FILTER)
        filter = need(ceria_filter_plan(scheduler, &high_pass, &error));
    else
        transform = need(ceria_fft_plan(scheduler, &forward, &error));
}

void queue_run(const gpu_job *job) {
    if ((job->kind == FILTER ? ceria_filter_spawn(filter, in, out, &error)
                             : ceria_fft_spawn(transform, in, out, &error)) != CERIA_OK)
        give_up(error.message);
}

void finish_runs(void) {
    if (ceria_wait_all(scheduler, &error) != CERIA_OK)
        give_up(error.message);
}

const void *fetch_result(const gpu_job *job) {
    (void)job;
    return need(ceria_acquire(scheduler, out, &error));
}
