/* The filter's public calls. */
#include "check.h"
#include "common/any_device.h"
#include "common/plan.h"
#include "steps.h"

#include <ceria/ranks.h>

struct ceria_filter {
    plan_base base;
    ceria_filter_options options;
    plan_port ports[2];

    /* On several ranks the program's own spawns are shared among them. All other uses are local. */
    filter_steps local, shared;
    plan_call local_call, shared_call;
};

static bool is_same_view(ceria_view a, ceria_view b) {
    return a.buffer == b.buffer && a.offset == b.offset && a.pitch == b.pitch && a.row_bytes == b.row_bytes;
}

static ceria_status spawn_filter(const plan_call *call, const ceria_view *views, ceria_view work,
                                 ceria_error *error) {
    const filter_steps *const steps = call->arguments;
    const ceria_picture *const picture = &steps->options->picture;
    ceria_view in = views[0], out = views[1];
    if (ceria__picture_matrix(picture, picture->sample, "filter's input", &in, error) != CERIA_OK ||
        ceria__picture_matrix(picture, steps->options->output, "filter's output", &out, error) != CERIA_OK)
        return CERIA_INVALID;
    if (in.buffer == out.buffer && in.offset == out.offset && !is_same_view(in, out))
        return ceria_set_error(error, CERIA_INVALID,
                               "to filter in place, the output needs the input's size of sample and pitch");
    ceria__spawn_steps(steps, in, out, work);
    return CERIA_OK;
}

static plan_port picture_port(const char *name, const ceria_picture *picture, ceria_sample sample) {
    const size_t size = ceria_sample_bytes(sample);
    return (plan_port){
        .name = name, .bytes = sample_count(picture) * size, .alignment = size, .takes_tiles = true};
}

static ceria_status plan_call_for(ceria_filter *filter, const filter_engine *engine, filter_steps *steps,
                                  plan_call *call, ceria_error *error) {
    *steps = (filter_steps){filter->base.scheduler, &filter->base.device, &filter->options, .engine = engine};
    const ceria_status status = ceria__plan_steps(steps, error);
    *call = (plan_call){.plan = &filter->base,
                        .ports = filter->ports,
                        .overlap = PORTS_APART_OR_IN_PLACE,
                        .spawn = spawn_filter,
                        .arguments = steps,
                        .work_bytes = steps->work_bytes,
                        .is_small = (engine == &ceria__filter_on_cpu || engine == &ceria__filter_when_thin) &&
                                    is_small_picture(&filter->options.picture)};
    return status;
}

static ceria_status build_filter(void *plan, const void *options, ceria_error *error) {
    ceria_filter *const filter = plan;
    const ceria_picture *const picture = &filter->options.picture;
    filter->options = *(const ceria_filter_options *)options;
    filter->options.device = filter->base.device.name;
    if (ceria__complete_filter_options(&filter->options, error) != CERIA_OK)
        return CERIA_INVALID;
    filter->ports[0] = picture_port("input", picture, picture->sample);
    filter->ports[1] = picture_port("output", picture, filter->options.output);

    /* Only the CPU's passes can be shared among ranks. */
    const bool has_ranks = ceria_rank_count(filter->base.scheduler) > 1;
    if (has_ranks && plan_call_for(filter, &ceria__filter_on_ranks, &filter->shared, &filter->shared_call,
                                   error) != CERIA_OK)
        return error->status;
    const filter_engine *const engine = !has_ranks && !filter->base.device.is_host ? &ceria__filter_on_device
                                        : !has_ranks && ceria__is_thin(picture)    ? &ceria__filter_when_thin
                                                                                   : &ceria__filter_on_cpu;
    return plan_call_for(filter, engine, &filter->local, &filter->local_call, error);
}

static void destroy_filter(void *plan) {
    const ceria_filter *const filter = plan;
    ceria__free_steps(&filter->local);
    ceria__free_steps(&filter->shared);
}

ceria_filter *ceria_filter_plan(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                ceria_error *error) {
    static const plan_family family = {"a filter", build_filter, destroy_filter};
    const ceria_picture picture = options ? options->picture : (ceria_picture){0};
    const double points = ceria__count_points((size_t[]){picture.width, picture.height}, 2, picture.channels);
    return ceria__make_plan_by_size(scheduler, &family, sizeof(ceria_filter), options,
                                    options ? options->device : NULL, points, error);
}

ceria_status ceria_filter_spawn(const ceria_filter *filter, ceria_view in, ceria_view out,
                                ceria_error *error) {
    const plan_call *call = filter ? &filter->local_call : NULL;
    if (filter && filter->shared.passes && ceria_get_context(filter->base.scheduler) == CERIA_IN_PROGRAM)
        call = &filter->shared_call;
    return ceria__spawn_plan(call, (const ceria_view[]){in, out}, 2, error);
}

ceria_status ceria_filter_run(const ceria_filter *filter, const void *in, void *out, ceria_error *error) {
    return ceria__check_and_run(filter ? &filter->local_call : NULL, NULL, (const void *[]){in, out}, 2,
                                error);
}

void ceria_filter_free(ceria_filter *filter) {
    ceria__free_plan(filter);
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
