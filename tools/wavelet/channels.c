#include "wavelet/channels.h"

/* clang-format off */
CERIA_HELPERS(sample_access,
    static inline float sample_at(CERIA_GLOBAL const uint8_t *samples, size_t index, unsigned bytes) {
        if (bytes == 1)
            return samples[index];
        return bytes == 2 ? (float)((CERIA_GLOBAL const uint16_t *)samples)[index] : ((CERIA_GLOBAL const float *)samples)[index];
    }
);

/* Both take one channel, or with `is_mixed` weigh the three colours. */
CERIA_KERNEL(take_channel,
    (USES(sample_access), IN(uint8_t, samples), OUT(float, plane, OVERWRITES), GRAIN(8192), PARAM(unsigned, bytes), PARAM(unsigned, channels),
     PARAM(unsigned, channel), PARAM(unsigned, is_mixed), PARAM(float, a), PARAM(float, b), PARAM(float, c)), {
    const size_t at = x * channels;
    plane[x] = is_mixed ? a * sample_at(samples, at, bytes) + b * sample_at(samples, at + 1, bytes) + c * sample_at(samples, at + 2, bytes)
                        : sample_at(samples, at + channel, bytes);
});

CERIA_KERNEL(give_channel,
    (IN(float, first), IN(float, second), IN(float, third), OUT(uint8_t, samples), GRAIN(8192), PARAM(unsigned, bytes),
     PARAM(unsigned, channels), PARAM(unsigned, channel), PARAM(float, maxval), PARAM(float, a), PARAM(float, b), PARAM(float, c)), {
    const float value = a * first[x] + b * second[x] + c * third[x], raised = value > 0 ? value + 0.5F : 0;
    const int whole = (int)(raised < maxval ? raised : maxval);
    const size_t at = x * channels + channel;
    if (bytes == 1)
        samples[at] = (uint8_t)whole;
    else if (bytes == 2)
        ((CERIA_GLOBAL uint16_t *)samples)[at] = (uint16_t)whole;
    else
        ((CERIA_GLOBAL float *)samples)[at] = value;
});
/* clang-format on */

/* Orthonormal, so its transpose turns back. */
static const float turn[3][3] = {{0.57735027F, 0.57735027F, 0.57735027F},
                                 {0.70710678F, 0, -0.70710678F},
                                 {0.40824829F, -0.81649658F, 0.40824829F}};

static size_t pixel_count(const picture *form) {
    return form->shape.width * form->shape.height;
}

static bool is_own_plane(const channel_planes *channels) {
    return channels->planes[0].buffer == channels->samples.buffer;
}

channel_planes make_planes(ceria_scheduler *scheduler, const picture *form, bool is_turned,
                           const channel_planes *shared) {
    channel_planes result = {scheduler, form, ceria_wrap(scheduler, form->samples, picture_bytes(form)),
                             .is_turned = is_turned && color_count(form) == 3};
    for (size_t channel = 0; channel < form->shape.channels; channel++) {
        if (form->shape.channels == 1 && form->shape.sample == CERIA_F32)
            result.planes[0] = result.samples;
        else if (shared && !is_own_plane(shared))
            result.planes[channel] = shared->planes[channel];
        else
            result.planes[channel] = ceria_alloc(scheduler, pixel_count(form) * sizeof(float));
    }
    return result;
}

void free_planes(const channel_planes *channels, const channel_planes *shared) {
    for (size_t channel = 0; channel < CERIA_MAX_CHANNELS && !is_own_plane(channels); channel++)
        if (!shared || shared->planes[channel].buffer != channels->planes[channel].buffer)
            ceria_free(channels->scheduler, channels->planes[channel]);
}

void spawn_to_planes(const channel_planes *channels) {
    const ceria_picture *const shape = &channels->form->shape;
    for (unsigned channel = 0; channel < shape->channels && !is_own_plane(channels); channel++) {
        const float *const weights = turn[channel % 3];
        const take_channel_params params = {(unsigned)ceria_sample_bytes(shape->sample),
                                            (unsigned)shape->channels,
                                            channel,
                                            channels->is_turned && channel < 3,
                                            weights[0],
                                            weights[1],
                                            weights[2]};
        ceria_spawn(channels->scheduler, &(ceria_job){.task = &take_channel,
                                                      .in = {channels->samples},
                                                      .out = {channels->planes[channel]},
                                                      .params = &params,
                                                      .range = {pixel_count(channels->form)}});
    }
}

void spawn_from_planes(const channel_planes *channels) {
    const ceria_picture *const shape = &channels->form->shape;
    const ceria_view *const planes = channels->planes;
    for (unsigned channel = 0; channel < shape->channels && !is_own_plane(channels); channel++) {
        const bool is_mixed = channels->is_turned && channel < 3;
        const give_channel_params params = {(unsigned)ceria_sample_bytes(shape->sample),
                                            (unsigned)shape->channels,
                                            channel,
                                            (float)channels->form->maxval,
                                            is_mixed ? turn[0][channel] : 1,
                                            is_mixed ? turn[1][channel] : 0,
                                            is_mixed ? turn[2][channel] : 0};
        ceria_spawn(channels->scheduler,
                    &(ceria_job){.task = &give_channel,
                                 .in = {planes[is_mixed ? 0 : channel], planes[is_mixed ? 1 : channel],
                                        planes[is_mixed ? 2 : channel]},
                                 .out = {channels->samples},
                                 .params = &params,
                                 .range = {pixel_count(channels->form)}});
    }
}
