#include "fft/filtering.h"

#include "command/run.h"
#include "fft/by_channel.h"
#include "fft/classic.h"
#include "fft/halo.h"
#include "files/range.h"

#include <stdlib.h>

/* ---- Describing ---- */

static bool is_high_or_band_pass(const fft_settings *settings) {
    const bool has_band = settings->method == BY_FILTER_PLAN || settings->method == BY_CLASSIC_TASKS;
    return has_band && (settings->filter.band == CERIA_HIGH_PASS || settings->filter.band == CERIA_BAND_PASS);
}

/* Otherwise the channels are filtered one at a time, as planes of floats. */
static bool takes_all_channels(const fft_settings *settings, const picture *input) {
    return settings->method == BY_FILTER_PLAN && input->shape.channels <= CERIA_MAX_CHANNELS;
}

/* A convolution can take the samples as they are. With colours a large kernel would need too large windows.
 */
static bool may_convolve_samples(const filtering *work) {
    enum { MOST_COLOUR_TAPS = 128 };
    const ceria_picture *const shape = &work->input.shape;
    return work->settings->method == BY_KERNEL && !shape->alpha && shape->channels <= CERIA_MAX_CHANNELS &&
           (shape->channels == 1 ||
            (work->kernel->width <= MOST_COLOUR_TAPS && work->kernel->height <= MOST_COLOUR_TAPS));
}

filtering describe_filtering(const fft_settings *settings, const convolution_kernel *kernel,
                             const picture_format *format, const picture *page) {
    filtering work = {.settings = settings, .kernel = kernel, .format = format, .input = *page};
    if (settings->filter.edges == CERIA_EDGES_ZERO)
        work.input.offsets = NULL;
    work.result = work.input;
    work.result.shape.sample = settings->filter.stretch && !takes_all_channels(settings, page)
                                   ? CERIA_F32
                                   : result_sample(format, page);
    if (settings->method == BY_KERNEL)
        work.result.offset_gain *= kernel->sum;
    if (is_high_or_band_pass(settings))
        work.result.offsets = NULL;
    work.wants_magnitudes = is_high_or_band_pass(settings) && !output_is_signed(format, page);
    return work;
}

bool filters_in_place(const filtering *work) {
    return work->input.shape.sample == work->result.shape.sample && work->settings->run.repeats == 0 &&
           !may_convolve_samples(work);
}

static ceria_filter_options filter_options(const filtering *work) {
    ceria_filter_options options = work->settings->filter;
    options.picture = work->input.shape;
    options.output = work->result.shape.sample;
    options.maxval = options.output == CERIA_F32 ? 0 : work->result.maxval;
    return options;
}

/* For one colour as floats, with alpha beside it if the picture has alpha. */
static ceria_filter_options plane_options(const filtering *work) {
    ceria_filter_options options = filter_options(work);
    options.picture.channels = 1 + options.picture.alpha;
    options.picture.sample = options.output = CERIA_F32;
    options.maxval = 0;
    return options;
}

bool has_finite_reach(const filtering *work, size_t *margin) {
    const fft_settings *const settings = work->settings;
    if (settings->method == BY_KERNEL) {
        *margin = work->kernel->height / 2;
        return settings->filter.edges != CERIA_EDGES_WRAP;
    }
    const ceria_filter_options options = plane_options(work);
    *margin = settings->method == BY_FILTER_PLAN ? ceria_filter_reach(&options) : 0;
    return *margin > 0;
}

/* ---- The methods that take one channel at a time ---- */

struct filtering_plan {
    ceria_scheduler *scheduler;
    filtering work;
    plane_filter planes; /* unused if `filter` or `convolution` takes all channels */

    /* One of these three does the work. */
    ceria_filter *filter;
    ceria_convolution *convolution;
    classic_filter classic;

    halo halo; /* for a kernel on several ranks */
};

static ceria_view allocate_plane(const filtering_plan *plan, size_t floats_per_pixel) {
    const ceria_picture *const shape = &plan->work.input.shape;
    return ceria_alloc_spread(plan->scheduler, shape->height, shape->width * floats_per_pixel * sizeof(float),
                              0);
}

static ceria_status spawn_filter_on_plane(const void *context, ceria_error *error) {
    const filtering_plan *const plan = context;
    return ceria_filter_spawn(plan->filter, plan->planes.in, plan->planes.out, error);
}

static ceria_status plan_filter(filtering_plan *plan, ceria_error *error) {
    const filtering *const work = &plan->work;
    const bool takes_all = takes_all_channels(work->settings, &work->input);
    const ceria_filter_options options = takes_all ? filter_options(work) : plane_options(work);
    if (!takes_all) {
        const ceria_view plane = allocate_plane(plan, options.picture.channels);
        plan->planes = (plane_filter){.in = plane,
                                      .out = plane,
                                      .layout = options.picture.alpha ? PLANE_WITH_ALPHA : PLANE_REAL,
                                      .spawn = spawn_filter_on_plane};
    }
    plan->filter = ceria_filter_plan(plan->scheduler, &options, error);
    return plan->filter ? CERIA_OK : error->status;
}

static ceria_status spawn_classic(const void *context, ceria_error *error) {
    (void)error;
    spawn_classic_filter(&((const filtering_plan *)context)->classic);
    return CERIA_OK;
}

static ceria_status plan_classic(filtering_plan *plan, ceria_error *error) {
    enum { MAX_SIDE = 1 << 15 }; /* its square must fit HIGH_PASS_FILTER's parameter */
    const size_t n = plan->work.input.shape.width, height = plan->work.input.shape.height;
    if (n != height || (n & (n - 1)) != 0 || n > MAX_SIDE)
        return ceria_set_error(
            error, CERIA_INVALID,
            "--classic needs a square picture whose side is a power of two up to %d, not %zux%zu", MAX_SIDE,
            n, height);
    plan->classic = make_classic_filter(plan->scheduler, n, plan->work.settings->filter.cutoff);
    plan->planes = (plane_filter){.in = plan->classic.values,
                                  .out = plan->classic.values,
                                  .layout = PLANE_COMPLEX,
                                  .spawn = spawn_classic};
    return CERIA_OK;
}

static ceria_status spawn_convolution(const void *context, ceria_error *error) {
    const filtering_plan *const plan = context;
    const plane_filter *const planes = &plan->planes;
    const size_t bytes = planes->in.rows * planes->in.row_bytes;
    if (!plan->halo.rows)
        return ceria_convolution_spawn(plan->convolution, ceria_slice(planes->in, 0, bytes),
                                       ceria_slice(planes->out, 0, bytes), error);
    spawn_halo_fill(&plan->halo, planes->in);
    const ceria_status status =
        ceria_convolution_spawn(plan->convolution, plan->halo.in, plan->halo.out, error);
    spawn_halo_removal(&plan->halo, planes->out);
    return status;
}

static void allocate_convolution_planes(filtering_plan *plan) {
    plan->planes = (plane_filter){
        .in = allocate_plane(plan, 1), .out = allocate_plane(plan, 1), .spawn = spawn_convolution};
}

static ceria_status plan_convolution(filtering_plan *plan, ceria_convolution_options options,
                                     ceria_error *error) {
    const convolution_kernel *const kernel = plan->work.kernel;
    options.kernel_shape[0] = kernel->height;
    options.kernel_shape[1] = kernel->width;
    options.kernel_shape[2] = options.shape[2] ? 1 : 0;
    options.edges = plan->work.settings->filter.edges;
    const ceria_view weights =
        ceria_wrap_const(plan->scheduler, kernel->weights, kernel->width * kernel->height * sizeof(float));
    plan->convolution = ceria_convolution_plan(plan->scheduler, &options, weights, error);
    ceria_free(plan->scheduler, weights);
    return plan->convolution ? CERIA_OK : error->status;
}

static unsigned bits_of(ceria_sample sample) {
    return sample == CERIA_F32 ? 0 : 8 * (unsigned)ceria_sample_bytes(sample);
}

static ceria_status plan_kernel_on_samples(filtering_plan *plan, ceria_error *error) {
    const ceria_picture *const shape = &plan->work.input.shape;
    const picture *const result = &plan->work.result;
    const ceria_convolution_options options = {
        .shape = {shape->height, shape->width, shape->channels > 1 ? shape->channels : 0},
        .input_bits = bits_of(shape->sample),
        .output_bits = bits_of(result->shape.sample),
        .maxval = result->shape.sample == CERIA_F32 ? 0 : result->maxval};
    return plan_convolution(plan, options, error);
}

static ceria_status plan_kernel_on_planes(filtering_plan *plan, ceria_error *error) {
    ceria_scheduler *const s = plan->scheduler;
    const convolution_kernel *const kernel = plan->work.kernel;
    const ceria_picture *const shape = &plan->work.input.shape;
    const ceria_edges edges = plan->work.settings->filter.edges;
    allocate_convolution_planes(plan);
    if (shape->alpha && kernel->is_blur) {
        plan->planes.blurred_alpha = allocate_plane(plan, 1);
        plan->planes.kernel_sum = (float)kernel->sum;
    }
    size_t margin;
    if (ceria_is_placed(plan->planes.in) && has_finite_reach(&plan->work, &margin))
        make_halo(&plan->halo, s, plan->planes.in, margin, edges == CERIA_EDGES_MIRROR);

    const ceria_convolution_options options = {
        .shape = {plan->halo.rows ? plan->halo.rows : shape->height, shape->width}};
    return plan_convolution(plan, options, error);
}

/* Ranks need halos, and a device is quicker with one colour at a time. */
static ceria_status plan_kernel(filtering_plan *plan, ceria_error *error) {
    ceria_device_info device;
    if (ceria_find_device(plan->scheduler, NULL, &device, error) != CERIA_OK)
        return error->status;
    const bool takes_samples = may_convolve_samples(&plan->work) && ceria_rank_count(plan->scheduler) == 1 &&
                               (device.is_host || plan->work.input.shape.channels == 1);
    return (takes_samples ? plan_kernel_on_samples : plan_kernel_on_planes)(plan, error);
}

static ceria_status plan_notch_mask(filtering_plan *plan, ceria_error *error) {
    const fft_settings *const settings = plan->work.settings;
    const ceria_picture *const shape = &plan->work.input.shape;
    allocate_convolution_planes(plan);
    plan->convolution = plan_notches(plan->scheduler, settings->notches, settings->notch_count, shape->width,
                                     shape->height, error);
    return plan->convolution ? CERIA_OK : error->status;
}

/* ---- Any method ---- */

filtering_plan *plan_filtering(ceria_scheduler *scheduler, const filtering *work, ceria_error *error) {
    static ceria_status (*const planners[])(filtering_plan *,
                                            ceria_error *) = {[BY_FILTER_PLAN] = plan_filter,
                                                              [BY_CLASSIC_TASKS] = plan_classic,
                                                              [BY_KERNEL] = plan_kernel,
                                                              [BY_NOTCHES] = plan_notch_mask};
    filtering_plan *const plan = malloc(sizeof *plan);
    if (!plan) {
        ceria_set_error(error, CERIA_NO_MEMORY, "not enough memory");
        return NULL;
    }
    *plan = (filtering_plan){.scheduler = scheduler, .work = *work};
    if (planners[work->settings->method](plan, error) != CERIA_OK) {
        free_filtering(plan);
        return NULL;
    }
    plan->planes.context = plan;
    return plan;
}

bool plan_fits(const filtering_plan *plan, const filtering *work) {
    const filtering *const own = &plan->work;
    const ceria_picture *const a = &own->input.shape, *const b = &work->input.shape;
    return a->width == b->width && a->height == b->height && a->channels == b->channels &&
           a->alpha == b->alpha && a->sample == b->sample &&
           own->result.shape.sample == work->result.shape.sample &&
           own->result.maxval == work->result.maxval && own->wants_magnitudes == work->wants_magnitudes;
}

ceria_status spawn_filtering(const filtering_plan *plan, ceria_view in, ceria_view out, ceria_error *error) {
    if (plan->planes.spawn)
        return spawn_by_channel(plan->scheduler, &plan->planes, &plan->work, in, out, error);
    if (plan->convolution)
        return ceria_convolution_spawn(plan->convolution, in, out, error);
    return ceria_filter_spawn(plan->filter, in, out, error);
}

typedef struct timed_filtering {
    const filtering_plan *plan;
    ceria_view in, out;
} timed_filtering;

static ceria_status spawn_timed(void *context, ceria_error *error) {
    const timed_filtering *const self = context;
    return spawn_filtering(self->plan, self->in, self->out, error);
}

ceria_status time_filtering(const filtering_plan *plan, ceria_view in, ceria_view out, double *milliseconds,
                            ceria_error *error) {
    double median = 0;
    ceria_status status = ceria_wait_all(plan->scheduler, error);
    if (status == CERIA_OK)
        status = run_computation(plan->scheduler, &plan->work.settings->run, spawn_timed,
                                 &(timed_filtering){plan, in, out}, &median, error);
    *milliseconds += median;
    return status;
}

void free_filtering(filtering_plan *plan) {
    if (!plan)
        return;
    ceria_filter_free(plan->filter);
    ceria_convolution_free(plan->convolution);
    free_halo(&plan->halo);
    if (plan->classic.scheduler)
        free_classic_filter(&plan->classic);
    else
        free_planes(plan->scheduler, &plan->planes);
    free(plan);
}
