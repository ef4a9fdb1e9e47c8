#include "wavelet/channels.h"

/* clang-format off */
/* Each of these two moves one channel, which may be a weighted sum of three. */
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

/* Orthonormal, so its transpose is its inverse. */
static const float rotation[3][3] = {{0.57735027F, 0.57735027F, 0.57735027F},
                                     {0.70710678F, 0, -0.70710678F},
                                     {0.40824829F, -0.81649658F, 0.40824829F}};

static size_t pixel_count(const picture *form) {
    return form->shape.width * form->shape.height;
}

static bool is_own_plane(const channel_planes *channels) {
    return channels->planes.buffer == channels->samples.buffer;
}

/* Each plane starts on a cache line. */
static size_t plane_pitch(const picture *form) {
    return (pixel_count(form) * sizeof(float) + 63) / 64 * 64;
}

ceria_view plane_of(const channel_planes *channels, size_t channel) {
    return ceria_slice(channels->planes, channel * plane_pitch(channels->form),
                       pixel_count(channels->form) * sizeof(float));
}

channel_planes make_planes(ceria_scheduler *scheduler, const picture *form, bool is_rotated,
                           const channel_planes *shared) {
    channel_planes result = {scheduler, form, ceria_wrap(scheduler, form->samples, picture_bytes(form)),
                             .is_rotated = is_rotated && color_count(form) == 3};
    if (form->shape.channels == 1 && form->shape.sample == CERIA_F32)
        result.planes = result.samples;
    else if (shared && !is_own_plane(shared))
        result.planes = shared->planes;
    else
        result.planes = ceria_alloc(scheduler, form->shape.channels * plane_pitch(form));
    return result;
}

void free_planes(const channel_planes *channels, const channel_planes *shared) {
    if (!is_own_plane(channels) && (!shared || shared->planes.buffer != channels->planes.buffer))
        ceria_free(channels->scheduler, channels->planes);
}

ceria_status release_samples(const channel_planes *channels, ceria_status status, ceria_error *error) {
    if (!ceria_acquire(channels->scheduler, channels->samples, status == CERIA_OK ? error : NULL) &&
        status == CERIA_OK)
        status = error->status;
    ceria_free(channels->scheduler, channels->samples);
    return status;
}

void spawn_to_planes(const channel_planes *channels) {
    const ceria_picture *const shape = &channels->form->shape;
    for (unsigned channel = 0; channel < shape->channels && !is_own_plane(channels); channel++) {
        const float *const weights = rotation[channel % 3];
        const take_channel_params params = {(unsigned)ceria_sample_bytes(shape->sample),
                                            (unsigned)shape->channels,
                                            channel,
                                            channels->is_rotated && channel < 3,
                                            weights[0],
                                            weights[1],
                                            weights[2]};
        ceria_spawn(channels->scheduler, &(ceria_job){.task = &take_channel,
                                                      .in = {channels->samples},
                                                      .out = {plane_of(channels, channel)},
                                                      .params = &params,
                                                      .range = {pixel_count(channels->form)}});
    }
}

void spawn_from_planes(const channel_planes *channels) {
    const ceria_picture *const shape = &channels->form->shape;
    for (unsigned channel = 0; channel < shape->channels && !is_own_plane(channels); channel++) {
        const bool is_mixed = channels->is_rotated && channel < 3;
        const give_channel_params params = {(unsigned)ceria_sample_bytes(shape->sample),
                                            (unsigned)shape->channels,
                                            channel,
                                            (float)channels->form->maxval,
                                            is_mixed ? rotation[0][channel] : 1,
                                            is_mixed ? rotation[1][channel] : 0,
                                            is_mixed ? rotation[2][channel] : 0};
        ceria_spawn(channels->scheduler, &(ceria_job){.task = &give_channel,
                                                      .in = {plane_of(channels, is_mixed ? 0 : channel),
                                                             plane_of(channels, is_mixed ? 1 : channel),
                                                             plane_of(channels, is_mixed ? 2 : channel)},
                                                      .out = {channels->samples},
                                                      .params = &params,
                                                      .range = {pixel_count(channels->form)}});
    }
}
