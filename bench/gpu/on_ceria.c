/* Ceria's side of the jobs in job.h. */
#include "job.h"

#include "scheduler/measure.h"

#include <ceria/convolution.h>
#include <ceria/filter.h>
#include <ceria/reduce.h>
#include <ceria/reshape.h>
#include <ceria/wavelet.h>
#include <stdlib.h>
#include <string.h>

enum { NO_GPU = 3, WAVELET_LEVELS = 4 };

static ceria_scheduler *scheduler;
static ceria_error error;
static ceria_view in, out;

static struct plans {
    ceria_filter *filter;
    ceria_fft *transform;
    ceria_convolution *convolution;
    ceria_reshaper *permutation;
    ceria_wavelet *wavelet;
    ceria_reduce_options reduction;
} plans;

CERIA_KERNEL(noise_bytes, (OUT(uint8_t, to, OVERWRITES)), { to[x] = (uint8_t)NOISE(x); });
CERIA_KERNEL(noise_floats, (OUT(float, to, OVERWRITES)), { to[x] = (float)NOISE(x) - 127.5F; });
CERIA_KERNEL(sample_bytes, (IN(uint8_t, from), OUT(float, to, OVERWRITES), PARAM(size_t, count)),
             { to[x] = from[SAMPLED(x, count)]; });
CERIA_KERNEL(sample_floats, (IN(float, from), OUT(float, to, OVERWRITES), PARAM(size_t, count)),
             { to[x] = from[SAMPLED(x, count)]; });

static void *need(void *result) {
    if (!result)
        give_up(error.message);
    return result;
}

static void check(ceria_status status) {
    if (status != CERIA_OK)
        give_up(error.message);
}

static void open_device(void) {
    const char *const chosen = getenv("DEVICE");
    ceria_device_info device;
    scheduler = ceria_open(&(ceria_options){.device = chosen ? chosen : "opencl"}, &error);
    if (!chosen && !scheduler && error.status == CERIA_NOT_FOUND)
        exit(NO_GPU);
    check(ceria_find_device(need(scheduler), NULL, &device, &error));
    if (!chosen && !device.is_gpu)
        exit(NO_GPU);
}

static ceria_view make_noise(size_t count, bool is_of_bytes) {
    const ceria_view view = ceria_alloc(scheduler, count * (is_of_bytes ? 1 : sizeof(float)));
    ceria_spawn(
        scheduler,
        &(ceria_job){.task = is_of_bytes ? &noise_bytes : &noise_floats, .out = {view}, .range = {count}});
    return view;
}

void make_data(const gpu_job *job) {
    if (!scheduler)
        open_device();
    in = make_noise(job->in_count, job->is_of_bytes);
    out = make_noise(job->out_count, job->is_of_bytes);
    finish_runs();
}

static void plan_filter(const gpu_job *job) {
    const ceria_filter_options options = {
        .picture = {.width = job->shape[1], .height = job->shape[0]},
        .shape = strstr(job->detail, "butterworth") ? CERIA_BUTTERWORTH : CERIA_IDEAL,
        .edges = strstr(job->detail, "wrap") ? CERIA_EDGES_WRAP : CERIA_EDGES_MIRROR,
        .cutoff = CUTOFF};
    plans.filter = need(ceria_filter_plan(scheduler, &options, &error));
}

static void plan_transform(const gpu_job *job) {
    ceria_fft_options options = {.batch = job->numbers[0],
                                 .precision = job->is_double ? CERIA_DOUBLE : CERIA_FLOAT,
                                 .kind = job->kind == C2C   ? CERIA_FORWARD
                                         : job->kind == R2C ? CERIA_REAL_FORWARD
                                                            : CERIA_REAL_INVERSE};
    memcpy(options.shape, job->shape, sizeof options.shape);
    plans.transform = need(ceria_fft_plan(scheduler, &options, &error));
}

static void plan_convolution(const gpu_job *job) {
    ceria_convolution_options options = {0};
    memcpy(options.shape, job->shape, sizeof options.shape);
    memcpy(options.kernel_shape, job->numbers, sizeof options.kernel_shape);
    size_t taps = 1;
    for (size_t axis = 0; axis < job->rank; axis++)
        taps *= job->numbers[axis];
    const ceria_view kernel = make_noise(taps, false);
    plans.convolution = need(ceria_convolution_plan(scheduler, &options, kernel, &error));
    ceria_free(scheduler, kernel);
}

static void plan_reduction(const gpu_job *job) {
    static const struct {
        const char *name;
        const ceria_reduction *reduction;
    } known[] = {{"sum", &ceria_sum_f32},
                 {"dot", &ceria_dot_f32},
                 {"minimum", &ceria_minimum_f32},
                 {"index", &ceria_minimum_index_f32},
                 {"variance", &ceria_moments_f32}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcmp(job->detail, known[i].name) == 0)
            plans.reduction =
                (ceria_reduce_options){.reduction = known[i].reduction, .extent = {job->points}};
}

static void plan_permutation(const gpu_job *job) {
    ceria_permute_options options = {.source = {.rank = job->rank, .element_bytes = job->numbers[0]},
                                     .row_major = true};
    for (size_t axis = 0; axis < job->rank; axis++) {
        options.source.extent[axis] = (int64_t)job->shape[axis];
        options.axes[axis] = (int32_t)job->numbers[1 + axis];
    }
    plans.permutation = need(ceria_permute_plan(scheduler, &options, &error));
}

static void plan_wavelet(const gpu_job *job) {
    ceria_wavelet_options options = {.levels = WAVELET_LEVELS};
    memcpy(options.shape, job->shape, sizeof options.shape);
    plans.wavelet = need(ceria_wavelet_plan(scheduler, &options, &error));
}

void plan_job(const gpu_job *job) {
    static void (*const planners[JOB_KINDS])(const gpu_job *) = {
        [FILTER] = plan_filter,       [C2C] = plan_transform,        [R2C] = plan_transform,
        [C2R] = plan_transform,       [CONVOLVE] = plan_convolution, [REDUCE] = plan_reduction,
        [PERMUTE] = plan_permutation, [WAVELET] = plan_wavelet};
    planners[job->kind](job);
}

static void queue_reduction(const gpu_job *job) {
    const size_t bytes = job->points * sizeof(float);
    const ceria_view halves[] = {ceria_slice(in, 0, bytes), ceria_slice(in, in.row_bytes - bytes, bytes)};
    check(ceria_reduce_spawn(scheduler, &plans.reduction, halves, out, &error));
}

void queue_run(const gpu_job *job) {
    if (plans.filter)
        check(ceria_filter_spawn(plans.filter, in, out, &error));
    else if (plans.transform)
        check(ceria_fft_spawn(plans.transform, in, out, &error));
    else if (plans.convolution)
        check(ceria_convolution_spawn(plans.convolution, in, out, &error));
    else if (plans.permutation)
        check(ceria_reshape_spawn(plans.permutation, in, (ceria_view){0}, out, &error));
    else if (plans.wavelet && job->in_count < job->out_count)
        check(ceria_wavelet_spawn_forward(plans.wavelet, in, out, &error));
    else if (plans.wavelet)
        check(ceria_wavelet_spawn_inverse(plans.wavelet, in, NULL, out, &error));
    else
        queue_reduction(job);
}

void finish_runs(void) {
    check(ceria_wait_all(scheduler, &error));
}

void sample_result(const gpu_job *job, float samples[SAMPLES]) {
    const ceria_view taken = ceria_wrap(scheduler, samples, SAMPLES * sizeof *samples);
    ceria_spawn(scheduler, &(ceria_job){.task = job->is_of_bytes ? &sample_bytes : &sample_floats,
                                        .in = {out},
                                        .out = {taken},
                                        .params = &job->out_count,
                                        .range = {SAMPLES}});
    finish_runs();
    ceria_free(scheduler, taken);
}

void free_job(void) {
    ceria_filter_free(plans.filter);
    ceria_fft_free(plans.transform);
    ceria_convolution_free(plans.convolution);
    ceria_reshape_free(plans.permutation);
    ceria_wavelet_free(plans.wavelet);
    plans = (struct plans){0};
    ceria_free(scheduler, in);
    ceria_free(scheduler, out);
}
