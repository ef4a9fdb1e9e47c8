#include "steps.h"

#include "alpha.h"
#include "finite.h"

#include <ceria/ranks.h>

static bool is_on_ranks(const filter_steps *steps) {
    return steps->engine == &ceria__filter_on_ranks;
}

/* True if a stretch scales a picture of floats, instead of running the last pass twice. */
static bool keeps_results(const filter_steps *steps) {
    return steps->options->stretch && (!steps->engine->find_peaks || weights_by_alpha(steps->options));
}

static size_t float_row_bytes(const ceria_picture *picture) {
    return picture->width * picture->channels * sizeof(float);
}

ceria_status ceria__plan_steps(filter_steps *steps, ceria_error *error) {
    ceria_filter_options options = *steps->options;
    const ceria_picture *const picture = &steps->options->picture;
    if (options.stretch)
        steps->stretch =
            ceria__plan_stretch(picture, keeps_results(steps), is_on_ranks(steps), &steps->work_bytes);
    if (steps->device->is_host)
        steps->flags = reserve_bytes(&steps->work_bytes, ceria__finite_check_bytes(&options, steps->device));
    if (weights_by_alpha(&options)) {
        if (!is_on_ranks(steps))
            steps->weighted = reserve_matrix(&steps->work_bytes, picture->height, float_row_bytes(picture));
        options = ceria__premultiplied_blur(&options);
    } else if (keeps_results(steps)) {
        options.output = CERIA_F32;
        options.stretch = false;
    }
    steps->passes = steps->engine->plan(steps->scheduler, &options, steps->device, &steps->work_bytes, error);
    return steps->passes ? CERIA_OK : error->status;
}

typedef struct pictures {
    ceria_view in, out, work, weighted;
} pictures;

static void spawn_colours(const filter_steps *steps, const pictures *use, ceria_view out) {
    if (!weights_by_alpha(steps->options)) {
        steps->engine->spawn(steps->passes, use->in, out, use->work);
        return;
    }
    ceria__spawn_premultiply(steps->scheduler, steps->options, use->in, use->weighted);
    steps->engine->spawn(steps->passes, use->weighted, use->weighted, use->work);
    ceria__spawn_unpremultiply(steps->scheduler, steps->options, use->weighted, use->in, out);
}

static void spawn_stretched(const filter_steps *steps, const pictures *use) {
    const ceria_view values = in_work(steps->stretch.values, use->work);
    if (keeps_results(steps))
        spawn_colours(steps, use, values);
    else
        steps->engine->find_peaks(steps->passes, use->in, values, use->work);
    const ceria_view factor =
        ceria__spawn_factor(steps->scheduler, steps->options, &steps->stretch, use->in, use->work);
    if (keeps_results(steps))
        ceria__spawn_scaling(steps->scheduler, steps->options, values, factor, use->out);
    else
        steps->engine->stretch(steps->passes, use->in, factor, use->out, use->work);
}

/* The CPU reads the flags, so on a device they get a small buffer of their own. */
static void spawn_finite_check(const filter_steps *steps, const pictures *use) {
    const size_t bytes = ceria__finite_check_bytes(steps->options, steps->device);
    if (!bytes)
        return;
    const bool is_host = steps->device->is_host;
    const ceria_view flags =
        is_host ? in_work(steps->flags, use->work) : ceria_alloc(steps->scheduler, bytes);
    ceria__spawn_finite_check(steps->scheduler, steps->options, steps->device, use->in, flags, use->out);
    if (!is_host)
        ceria_free(steps->scheduler, flags);
}

void ceria__spawn_steps(const filter_steps *steps, ceria_view in, ceria_view out, ceria_view work) {
    const ceria_filter_options *const options = steps->options;
    const ceria_picture *const picture = &options->picture;
    /* Every rank has all of `work`, but should have only its own rows of a picture. */
    const bool spreads = weights_by_alpha(options) && is_on_ranks(steps);
    const pictures use = {
        in, out, work,
        spreads ? ceria_alloc_spread(steps->scheduler, picture->height, float_row_bytes(picture), 0)
                : in_work(steps->weighted, work)};
    if (options->stretch)
        spawn_stretched(steps, &use);
    else
        spawn_colours(steps, &use, out);
    const bool blurs_alpha = options->band == CERIA_LOW_PASS;
    if (picture->alpha && (options->stretch || !weights_by_alpha(options)))
        ceria__spawn_alpha_copy(steps->scheduler, options, blurs_alpha ? use.weighted : in,
                                blurs_alpha ? CERIA_F32 : picture->sample, out);
    spawn_finite_check(steps, &use);
    if (spreads)
        ceria_free(steps->scheduler, use.weighted);
}

void ceria__free_steps(const filter_steps *steps) {
    if (steps->passes)
        steps->engine->free(steps->passes);
}
