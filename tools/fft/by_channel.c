#include "fft/by_channel.h"

/* clang-format off */

CERIA_HELPERS(sample_access,
    static inline float load_sample(CERIA_GLOBAL const uint8_t *row, size_t index, unsigned bytes) {
        return bytes == 1   ? (float)row[index]
               : bytes == 2 ? (float)((CERIA_GLOBAL const uint16_t *)row)[index]
                            : ((CERIA_GLOBAL const float *)row)[index];
    }
);

/* A value is `parts` floats. With `uses_alpha`, alpha multiplies a single part, or is the second of two. */
CERIA_KERNEL(take_channel,
    (USES(sample_access), IN(uint8_t, samples, OWN_ROWS), OUT(float, values, OVERWRITES, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, bytes), PARAM(unsigned, parts),
     PARAM(int, uses_alpha)), {
    CERIA_GLOBAL const uint8_t *const row = samples + y * samples_pitch;
    const float value = load_sample(row, x * channels + channel, bytes);
    const float alpha = uses_alpha ? load_sample(row, x * channels + channels - 1, bytes) : 0;
    values[y * values_pitch + x * parts] = uses_alpha && parts == 1 ? value * alpha : value;
    if (parts == 2)
        values[y * values_pitch + 2 * x + 1] = alpha;
});

CERIA_KERNEL(put_floats,
    (IN(float, values, OWN_ROWS), OUT(float, samples, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, parts), PARAM(unsigned, part)), {
    samples[y * samples_pitch + x * channels + channel] = values[y * values_pitch + x * parts + part];
});

/* Rounds and clamps. `flip` is -1 to take magnitudes, and otherwise 1. */
CERIA_KERNEL(put_pixels,
    (IN(float, values, OWN_ROWS), OUT(uint8_t, samples, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, parts), PARAM(unsigned, part),
     PARAM(float, maxval), PARAM(float, flip)), {
    const float value = values[y * values_pitch + x * parts + part], flipped = flip * value;
    const float shade = (value > flipped ? value : flipped) + 0.5F;
    const float positive = shade > 0 ? shade : 0;
    const int pixel = (int)(positive < maxval ? positive : maxval);
    if (maxval > UINT8_MAX)
        ((CERIA_GLOBAL uint16_t *)(samples + y * samples_pitch))[x * channels + channel] = (uint16_t)pixel;
    else
        samples[y * samples_pitch + x * channels + channel] = (uint8_t)pixel;
});

CERIA_KERNEL(keep_alpha,
    (IN(float, values, OWN_ELEMENT), OUT(float, alpha, OVERWRITES, OWN_ELEMENT), PARAM(float, kernel_sum)), {
    alpha[y * alpha_pitch + x] = values[y * values_pitch + x] / kernel_sum;
});

/* Where alpha is below `least`, nothing is visible, and the colour becomes 0. */
CERIA_KERNEL(divide_by_alpha,
    (IN(float, alpha, OWN_ELEMENT), OUT(float, values, OWN_ELEMENT), PARAM(float, least)), {
    const float weight = alpha[y * alpha_pitch + x];
    values[y * values_pitch + x] = weight > least ? values[y * values_pitch + x] / weight : 0;
});

CERIA_KERNEL(add_channel,
    (USES(sample_access), IN(uint8_t, samples, OWN_ROWS), OUT(float, sums, OWN_ELEMENT),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, bytes), PARAM(float, weight)), {
    sums[y * sums_pitch + x] += weight * load_sample(samples + y * samples_pitch, x * channels + channel, bytes);
});

/* clang-format on */

typedef struct channel_jobs {
    ceria_scheduler *scheduler;
    const plane_filter *filter;
    const filtering *work;
    ceria_view in, out; /* matrices */
    unsigned parts;
} channel_jobs;

static void spawn_over_pixels(const channel_jobs *self, const ceria_task *task, ceria_view in, ceria_view out,
                              const void *params) {
    const ceria_picture *const shape = &self->work->input.shape;
    const ceria_job job = {
        .task = task, .in = {in}, .out = {out}, .params = params, .range = {shape->width, shape->height}};
    ceria_spawn(self->scheduler, &job);
}

static void spawn_take(const channel_jobs *self, size_t channel, bool uses_alpha) {
    const ceria_picture *const shape = &self->work->input.shape;
    const take_channel_params params = {.channel = (unsigned)channel,
                                        .channels = (unsigned)shape->channels,
                                        .bytes = (unsigned)ceria_sample_bytes(shape->sample),
                                        .parts = self->parts,
                                        .uses_alpha = uses_alpha};
    spawn_over_pixels(self, &take_channel, self->in, self->filter->in, &params);
}

static void spawn_put(const channel_jobs *self, ceria_view plane, unsigned part, size_t channel) {
    const picture *const result = &self->work->result;
    const unsigned channels = (unsigned)result->shape.channels;
    const float flip = self->work->wants_magnitudes ? -1 : 1;
    if (result->shape.sample == CERIA_F32)
        spawn_over_pixels(self, &put_floats, plane, self->out,
                          &(put_floats_params){(unsigned)channel, channels, self->parts, part});
    else
        spawn_over_pixels(self, &put_pixels, plane, self->out,
                          &(put_pixels_params){(unsigned)channel, channels, self->parts, part,
                                               (float)result->maxval, flip});
}

ceria_status spawn_by_channel(ceria_scheduler *scheduler, const plane_filter *filter, const filtering *work,
                              ceria_view in, ceria_view out, ceria_error *error) {
    const channel_jobs jobs = {.scheduler = scheduler,
                               .filter = filter,
                               .work = work,
                               .in = ceria_matrix(in, picture_row_bytes(&work->input)),
                               .out = ceria_matrix(out, picture_row_bytes(&work->result)),
                               .parts = filter->layout == PLANE_REAL ? 1 : 2};
    const size_t colors = color_count(&work->input);
    const bool is_weighted = filter->blurred_alpha.buffer;
    const float least_alpha = work->input.shape.sample == CERIA_F32 ? 1e-4F : 0.25F; /* as in ceria_filter */
    if (is_weighted) {
        spawn_take(&jobs, colors, false);
        if (filter->spawn(filter->context, error) != CERIA_OK)
            return error->status;
        spawn_over_pixels(&jobs, &keep_alpha, filter->out, filter->blurred_alpha,
                          &(keep_alpha_params){filter->kernel_sum});
    }
    for (size_t color = 0; color < colors; color++) {
        spawn_take(&jobs, color, is_weighted || filter->layout == PLANE_WITH_ALPHA);
        if (filter->spawn(filter->context, error) != CERIA_OK)
            return error->status;
        if (is_weighted)
            spawn_over_pixels(&jobs, &divide_by_alpha, filter->blurred_alpha, filter->out,
                              &(divide_by_alpha_params){least_alpha});
        spawn_put(&jobs, filter->out, 0, color);
    }

    /* Alpha is written last, because `out` may be `in` and every colour needs the old alpha. */
    if (is_weighted) {
        spawn_put(&jobs, filter->blurred_alpha, 0, colors);
    } else if (filter->layout == PLANE_WITH_ALPHA) {
        spawn_put(&jobs, filter->out, 1, colors);
    } else if (work->input.shape.alpha) {
        spawn_take(&jobs, colors, false);
        spawn_put(&jobs, filter->in, 0, colors);
    }
    return CERIA_OK;
}

double gray_weight(const picture *page, size_t color) {
    static const double rec601[] = {0.299, 0.587, 0.114};
    return color_count(page) == 3 ? rec601[color] : 1 / (double)color_count(page);
}

void spawn_gray_mix(ceria_scheduler *scheduler, const picture *page, ceria_view samples, ceria_view gray) {
    for (size_t color = 0; color < color_count(page); color++) {
        const add_channel_params params = {.channel = (unsigned)color,
                                           .channels = (unsigned)page->shape.channels,
                                           .bytes = (unsigned)ceria_sample_bytes(page->shape.sample),
                                           .weight = (float)gray_weight(page, color)};
        ceria_spawn(scheduler, &(ceria_job){.task = &add_channel,
                                            .in = {ceria_matrix(samples, picture_row_bytes(page))},
                                            .out = {gray},
                                            .params = &params,
                                            .range = {page->shape.width, page->shape.height}});
    }
}

void free_planes(ceria_scheduler *scheduler, const plane_filter *filter) {
    ceria_free(scheduler, filter->in);
    if (filter->out.buffer != filter->in.buffer)
        ceria_free(scheduler, filter->out);
    ceria_free(scheduler, filter->blurred_alpha);
}
