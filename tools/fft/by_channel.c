#include "fft/by_channel.h"

#include "fft/to_pixels.h"

#include <ceria/ranks.h>

/* clang-format off */

/* A value is `parts` floats: 2 if it is complex. */
CERIA_KERNEL(take_channel,
    (IN(uint8_t, samples, OWN_ROWS), OUT(float, values, OVERWRITES, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, parts), PARAM(unsigned, bytes)), {
    CERIA_GLOBAL const uint8_t *const row = samples + y * samples_pitch;
    const size_t i = x * channels + channel;
    values[y * values_pitch + x * parts] = bytes == 1   ? (float)row[i]
                                           : bytes == 2 ? (float)((CERIA_GLOBAL const uint16_t *)row)[i]
                                                        : ((CERIA_GLOBAL const float *)row)[i];
    if (parts == 2)
        values[y * values_pitch + 2 * x + 1] = 0;
});

CERIA_KERNEL(put_channel,
    (IN(float, values, OWN_ROWS), OUT(float, samples, OWN_ROWS),
     PARAM(unsigned, channel), PARAM(unsigned, channels), PARAM(unsigned, parts)), {
    samples[y * samples_pitch + x * channels + channel] = values[y * values_pitch + x * parts];
});

/* clang-format on */

static size_t float_row_bytes(const filtering *work) {
    return work->options.picture.width * work->options.picture.channels * sizeof(float);
}

void plan_channels(const filtering *work, channel_filter *filter) {
    const ceria_picture *const shape = &work->options.picture;
    if (work->options.output != CERIA_F32 && (shape->channels > 1 || filter->is_complex))
        filter->floats = ceria_alloc_spread(work->scheduler, shape->height, float_row_bytes(work), 0);
}

ceria_status spawn_channels(const filtering *work, const channel_filter *filter, ceria_error *error) {
    const ceria_view floats = work->options.output == CERIA_F32
                                  ? ceria_matrix(work->out, float_row_bytes(work))
                              : filter->floats.buffer ? filter->floats
                                                      : filter->out;
    const size_t width = work->options.picture.width, height = work->options.picture.height;
    const unsigned channels = work->options.picture.channels, parts = filter->is_complex ? 2 : 1;
    const unsigned bytes = ceria_sample_bytes(work->options.picture.sample);

    for (unsigned channel = 0; channel < channels; channel++) {
        ceria_spawn(work->scheduler,
                    &(ceria_job){.task = &take_channel,
                                 .in = {ceria_matrix(work->in, width * channels * bytes)},
                                 .out = {filter->in},
                                 .params = &(take_channel_params){channel, channels, parts, bytes},
                                 .range = {width, height}});
        const bool is_alpha = channel == color_count(work->result);
        const ceria_status status = is_alpha ? CERIA_OK : filter->spawn(filter->context, error);
        if (status != CERIA_OK)
            return status;
        if (floats.buffer != filter->out.buffer)
            ceria_spawn(work->scheduler,
                        &(ceria_job){.task = &put_channel,
                                     .in = {is_alpha ? filter->in : filter->out},
                                     .out = {floats},
                                     .params = &(put_channel_params){channel, channels, parts},
                                     .range = {width, height}});
    }
    if (work->options.output != CERIA_F32)
        spawn_to_pixels(work->scheduler, floats,
                        (pixel_rule){.stretch = work->options.stretch, .magnitudes = !filter->is_low_pass},
                        work->result, work->out);
    return CERIA_OK;
}
