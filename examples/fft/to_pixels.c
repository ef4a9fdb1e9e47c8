#include "fft/to_pixels.h"

#include <math.h>

/* clang-format off */

/* Over {1, rows}. */
CERIA_KERNEL(row_peak,
    (IN(float, values, OWN_ROWS), OUT(float, peaks, OVERWRITES, OWN_ELEMENT), GRAIN(8),
     PARAM(unsigned, length), PARAM(unsigned, channels), PARAM(unsigned, colors)), {
    float peak = 0;
    for (size_t pixel = 0; pixel < length; pixel++)
        for (size_t color = 0; color < colors; color++) {
            const float magnitude = fabsf(values[y * values_pitch + pixel * channels + color]);
            peak = magnitude > peak ? magnitude : peak;
        }
    peaks[y * peaks_pitch] = peak;
});

/* A peak of 0 leaves the values at their own scale. */
CERIA_KERNEL(round_pixels,
    (IN(float, values, OWN_ROWS), IN(float, peak), OUT(uint8_t, pixels, OVERWRITES, OWN_ROWS),
     PARAM(float, maxval), PARAM(unsigned, channels), PARAM(unsigned, colors)), {
    const float scale = *peak > 0 ? maxval / *peak : 1;
    for (size_t channel = 0, i = x * channels; channel < channels; channel++, i++) {
        const float value = values[y * values_pitch + i];
        const float scaled = channel < colors ? fabsf(value) * scale : value;
        const int pixel = (int)((scaled < 0 ? 0 : scaled < maxval ? scaled : maxval) + 0.5F);
        if (maxval > UINT8_MAX)
            ((CERIA_GLOBAL uint16_t *)(pixels + y * pixels_pitch))[i] = (uint16_t)pixel;
        else
            pixels[y * pixels_pitch + i] = (uint8_t)pixel;
    }
});

/* clang-format on */

void spawn_to_pixels(ceria_scheduler *scheduler, ceria_view values, bool stretch, const picture *form,
                     ceria_view pixels) {
    const unsigned width = form->shape.width, height = form->shape.height;
    const unsigned channels = form->shape.channels, colors = color_count(form);
    const ceria_view rows = ceria_matrix(values, sample_count(form) / height * sizeof(float));
    const ceria_view peak = ceria_alloc(scheduler, sizeof(float));

    if (stretch) {
        const ceria_view peaks = ceria_alloc(scheduler, height * sizeof(float));
        ceria_spawn(scheduler, &(ceria_job){.task = &row_peak,
                                            .in = {rows},
                                            .out = {peaks},
                                            .params = &(row_peak_params){width, channels, colors},
                                            .range = {1, height}});
        ceria_spawn(scheduler, &(ceria_job){.task = &row_peak,
                                            .in = {ceria_matrix(peaks, height * sizeof(float))},
                                            .out = {peak},
                                            .params = &(row_peak_params){height, 1, 1},
                                            .range = {1, 1}});
        ceria_free(scheduler, peaks);
    }
    ceria_spawn(scheduler,
                &(ceria_job){.task = &round_pixels,
                             .in = {rows, peak},
                             .out = {ceria_matrix(pixels, picture_bytes(form) / height)},
                             .params = &(round_pixels_params){(float)form->maxval, channels, colors},
                             .range = {width, height}});
    ceria_free(scheduler, peak);
}
