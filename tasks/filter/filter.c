/* The public filter calls: they check the arguments, and hand each channel to the device's engine. */
#include "alpha.h"
#include "check.h"
#include "common/plan.h"
#include "engine.h"
#include "finite.h"
#include "stretch.h"

#include <ceria/ranks.h>
#include <stdlib.h>

struct ceria_filter {
    ceria_scheduler *scheduler;
    ceria_device_info device;
    ceria_filter_options options;
    const filter_engine *engine;
    void *passes;
    size_t colours; /* the channels that the passes take */
    stretching stretch;
    ceria_view weighted, flags; /* the working buffers of alpha.h and finite.h, if they are needed */
};

static const filter_engine *choose_engine(const ceria_filter *filter) {
    if (ceria_rank_count(filter->scheduler) > 1) /* only the CPU's passes can be shared among ranks */
        return &ceria__filter_on_cpu;
    if (!filter->device.is_host)
        return &ceria__filter_on_device;
    return ceria__is_thin(&filter->options.picture) ? &ceria__filter_when_thin : &ceria__filter_on_cpu;
}

static bool keeps_results(const ceria_filter *filter) {
    return filter->options.stretch && (!filter->engine->find_peaks || weights_by_alpha(&filter->options));
}

static bool allocate_work(ceria_filter *filter, ceria_error *error) {
    ceria_scheduler *const s = filter->scheduler;
    const ceria_picture *const picture = &filter->options.picture;
    const size_t row_bytes = picture->width * picture->channels * sizeof(float);
    const size_t flag_bytes = ceria__finite_check_bytes(&filter->options, &filter->device);
    const bool weights = weights_by_alpha(&filter->options);
    if (weights)
        filter->weighted = ceria_rank_count(s) > 1
                               ? ceria_alloc_spread(s, picture->height, row_bytes, 0)
                               : ceria_matrix(ceria_alloc(s, picture->height * row_bytes), row_bytes);
    if (flag_bytes)
        filter->flags = ceria_alloc(s, flag_bytes);
    if ((filter->weighted.buffer || !weights) && (filter->flags.buffer || !flag_bytes))
        return true;
    ceria_set_error(error, CERIA_NO_MEMORY, "no working memory to filter a %zux%zu picture", picture->width,
                    picture->height);
    return false;
}

static bool plan_passes(ceria_filter *filter, ceria_error *error) {
    ceria_filter_options options = filter->options;
    filter->engine = choose_engine(filter);
    if (!allocate_work(filter, error) ||
        (options.stretch && ceria__plan_stretch(filter->scheduler, &options.picture, keeps_results(filter),
                                                &filter->stretch, error) != CERIA_OK))
        return false;
    if (weights_by_alpha(&options)) {
        options = ceria__premultiplied_blur(&options);
    } else if (keeps_results(filter)) {
        options.output = CERIA_F32;
        options.stretch = false;
    }
    filter->colours = options.picture.channels - options.picture.alpha;
    filter->passes = filter->engine->plan(filter->scheduler, &options, &filter->device, error);
    return filter->passes;
}

ceria_filter *ceria_filter_plan(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                ceria_error *error) {
    if (!scheduler || !options) {
        ceria_set_error(error, CERIA_INVALID, "a filter needs a scheduler and options");
        return NULL;
    }
    ceria_filter *const filter = malloc(sizeof *filter);
    if (!filter) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a filter");
        return NULL;
    }
    *filter = (ceria_filter){.scheduler = scheduler, .options = *options};
    filter->options.device = filter->device.name;
    if (ceria__complete_filter_options(&filter->options, error) == CERIA_OK &&
        ceria_find_device(scheduler, options->device, &filter->device, error) == CERIA_OK &&
        plan_passes(filter, error))
        return filter;
    ceria_filter_free(filter);
    return NULL;
}

static bool is_same_view(ceria_view a, ceria_view b) {
    return a.buffer == b.buffer && a.offset == b.offset && a.pitch == b.pitch && a.row_bytes == b.row_bytes;
}

static void spawn_passes(const ceria_filter *filter, ceria_view in, ceria_view out) {
    if (filter->engine->spawn_colours) {
        filter->engine->spawn_colours(filter->passes, in, out);
        return;
    }
    for (size_t channel = 0; channel < filter->colours; channel++)
        filter->engine->spawn(filter->passes, in, out, channel);
}

static void spawn_colours(const ceria_filter *filter, ceria_view in, ceria_view out) {
    if (!weights_by_alpha(&filter->options)) {
        spawn_passes(filter, in, out);
        return;
    }
    ceria__spawn_premultiply(filter->scheduler, &filter->options, in, filter->weighted);
    spawn_passes(filter, filter->weighted, filter->weighted);
    ceria__spawn_unpremultiply(filter->scheduler, &filter->options, filter->weighted, in, out);
}

static void spawn_stretched(const ceria_filter *filter, ceria_view in, ceria_view out) {
    const ceria_filter_options *const options = &filter->options;
    if (keeps_results(filter))
        spawn_colours(filter, in, filter->stretch.values);
    else
        filter->engine->find_peaks(filter->passes, in, filter->stretch.values);
    const ceria_view factor = ceria__spawn_factor(filter->scheduler, options, &filter->stretch, in);
    if (keeps_results(filter))
        ceria__spawn_scaling(filter->scheduler, options, filter->stretch.values, factor, out);
    else
        filter->engine->stretch(filter->passes, in, factor, out);
}

static void spawn_jobs(const ceria_filter *filter, ceria_view in, ceria_view out) {
    const ceria_filter_options *const options = &filter->options;
    if (options->stretch)
        spawn_stretched(filter, in, out);
    else
        spawn_colours(filter, in, out);
    const bool blurs_alpha = options->band == CERIA_LOW_PASS;
    if (options->picture.alpha && (options->stretch || !weights_by_alpha(options)))
        ceria__spawn_alpha_copy(filter->scheduler, options, blurs_alpha ? filter->weighted : in,
                                blurs_alpha ? CERIA_F32 : options->picture.sample, out);
    if (filter->flags.buffer)
        ceria__spawn_finite_check(filter->scheduler, options, &filter->device, in, filter->flags, out);
}

static ceria_status spawn_filter(const ceria_filter *filter, ceria_view in, ceria_view out,
                                 ceria_error *error) {
    if (!filter)
        return ceria_set_error(error, CERIA_INVALID, "there is no filter: its plan failed");
    const ceria_filter_options *const options = &filter->options;
    const ceria_picture *const picture = &options->picture;
    if (ceria__picture_matrix(picture, picture->sample, "filter's input", &in, error) != CERIA_OK ||
        ceria__picture_matrix(picture, options->output, "filter's output", &out, error) != CERIA_OK)
        return CERIA_INVALID;
    if (in.buffer == out.buffer && in.offset == out.offset && !is_same_view(in, out))
        return ceria_set_error(error, CERIA_INVALID,
                               "a filter works in place only on samples and rows of the same size");
    spawn_jobs(filter, in, out);
    return CERIA_OK;
}

ceria_status ceria_filter_spawn(const ceria_filter *filter, ceria_view in, ceria_view out,
                                ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_filter(filter, in, out, &reason);
    return ceria__report_spawn(status, &reason, filter ? filter->scheduler : NULL, out, error);
}

void ceria_filter_free(ceria_filter *filter) {
    if (!filter)
        return;
    if (filter->passes)
        filter->engine->free(filter->passes);
    ceria__free_stretch(filter->scheduler, &filter->stretch);
    ceria_free(filter->scheduler, filter->weighted);
    ceria_free(filter->scheduler, filter->flags);
    free(filter);
}

static ceria_status spawn_spectrum(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                   ceria_view in, ceria_view magnitudes, ceria_error *error) {
    if (!scheduler || !picture)
        return ceria_set_error(error, CERIA_INVALID, "a spectrum needs a scheduler and a picture");
    ceria_picture source = *picture;
    const ceria_picture plane = {.width = source.width, .height = source.height, .channels = 1};
    if (ceria__complete_picture(&source, error) != CERIA_OK ||
        ceria__picture_matrix(&source, source.sample, "spectrum's input", &in, error) != CERIA_OK ||
        ceria__picture_matrix(&plane, CERIA_F32, "spectrum's output", &magnitudes, error) != CERIA_OK)
        return CERIA_INVALID;
    if (channel >= source.channels)
        return ceria_set_error(error, CERIA_INVALID, "there is no channel %zu in a picture with %zu", channel,
                               source.channels);
    return ceria__spawn_magnitudes(scheduler, &source, channel, in, magnitudes, error);
}

ceria_status ceria_spectrum_spawn(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                  ceria_view in, ceria_view magnitudes, ceria_error *error) {
    ceria_error reason;
    const ceria_status status = spawn_spectrum(scheduler, picture, channel, in, magnitudes, &reason);
    return ceria__report_spawn(status, &reason, scheduler, magnitudes, error);
}
