#include "fft/to_pixels.h"

/* clang-format off */

/* `mirror` is -1 for magnitudes and 0 for signed values. `alpha_mask` is 0 without alpha, and otherwise
 * one less than the channels, which are then 2 or 4. Both keep branches out of the loops. */
CERIA_HELPERS(shades,
    static inline float larger(float a, float b) {
        return a > b ? a : b;
    }

    static inline int is_color(unsigned index, unsigned alpha_mask) {
        return (alpha_mask == 0) | ((index & alpha_mask) != alpha_mask);
    }
);

/* Over {1, rows}. */
CERIA_KERNEL(row_peak,
    (USES(shades), IN(float, values, OWN_ROWS), OUT(float, peaks, OVERWRITES, OWN_ELEMENT), GRAIN(8),
     PARAM(unsigned, length), PARAM(float, mirror), PARAM(unsigned, alpha_mask)), {
    float peak = 0;
    for (unsigned i = 0; i < length; i++) {
        const float value = values[y * values_pitch + i];
        peak = is_color(i, alpha_mask) ? larger(larger(value, mirror * value), peak) : peak;
    }
    peaks[y * peaks_pitch] = peak;
});

/* Over {samples in a row, rows}. A peak of 0 leaves the values at their own scale. Choices are
 * products, since a branch would keep the loop from being vectorised. */
CERIA_KERNEL(round_pixels,
    (USES(shades), IN(float, values, OWN_ELEMENT), IN(float, peak), OUT(uint8_t, pixels, OVERWRITES, OWN_ROWS),
     PARAM(float, maxval), PARAM(float, mirror), PARAM(unsigned, alpha_mask)), {
    const float value = values[y * values_pitch + x], scale = maxval / (*peak + (float)(*peak == 0) * maxval);
    const int color = is_color((unsigned)x, alpha_mask);
    const float shade = larger(value, mirror * value) * ((float)color * scale + (float)(1 - color));
    const float rounded = larger(shade + 0.5F, 0);
    const int pixel = (int)(rounded < maxval ? rounded : maxval);
    if (maxval > UINT8_MAX)
        ((CERIA_GLOBAL uint16_t *)(pixels + y * pixels_pitch))[x] = (uint16_t)pixel;
    else
        pixels[y * pixels_pitch + x] = (uint8_t)pixel;
});

/* clang-format on */

void spawn_to_pixels(ceria_scheduler *scheduler, ceria_view values, pixel_rule rule, const picture *form,
                     ceria_view pixels) {
    const unsigned length = form->shape.width * form->shape.channels, height = form->shape.height;
    const unsigned alpha_mask = form->shape.alpha ? form->shape.channels - 1 : 0;
    const float mirror = rule.magnitudes ? -1 : 0;
    const ceria_view peak = ceria_alloc(scheduler, sizeof(float));

    if (rule.stretch) {
        const ceria_view peaks = ceria_alloc(scheduler, height * sizeof(float));
        ceria_spawn(scheduler, &(ceria_job){.task = &row_peak,
                                            .in = {values},
                                            .out = {peaks},
                                            .params = &(row_peak_params){length, mirror, alpha_mask},
                                            .range = {1, height}});
        ceria_spawn(scheduler, &(ceria_job){.task = &row_peak,
                                            .in = {ceria_matrix(peaks, height * sizeof(float))},
                                            .out = {peak},
                                            .params = &(row_peak_params){.length = height},
                                            .range = {1, 1}});
        ceria_free(scheduler, peaks);
    }
    ceria_spawn(scheduler,
                &(ceria_job){.task = &round_pixels,
                             .in = {values, peak},
                             .out = {ceria_matrix(pixels, picture_bytes(form) / height)},
                             .params = &(round_pixels_params){(float)form->maxval, mirror, alpha_mask},
                             .range = {length, height}});
    ceria_free(scheduler, peak);
}
