#include "finish.h"

/* clang-format off */
CERIA_HELPERS(sample_helpers,
    enum { BYTE_SAMPLES, WORD_SAMPLES, FLOAT_SAMPLES, FOLD = 16, PROBES = 256 };

    static inline float larger(float a, float b) {
        return a > b ? a : b;
    }

    static inline float sample_at(CERIA_GLOBAL const uint8_t *row, size_t index, int sample) {
        if (sample == FLOAT_SAMPLES)
            return ((CERIA_GLOBAL const float *)row)[index];
        return sample == WORD_SAMPLES ? (float)((CERIA_GLOBAL const uint16_t *)row)[index] : (float)row[index];
    }

    static inline int pixel_of(float value, float maxval) {
        const float rounded = larger(value + 0.5F, 0);
        return (int)(rounded < maxval ? rounded : maxval);
    }
);
/* clang-format on */

_Static_assert((int)WORD_SAMPLES == (int)CERIA_U16 && (int)FLOAT_SAMPLES == (int)CERIA_F32, "same numbering");

/* With a `sign` of -1 this finds the largest magnitude. Zeros are neutral, which lets buffers be padded. */
CERIA_KERNEL(fold_peaks, (IN(float, values), OUT(float, peaks), PARAM(float, sign), USES(sample_helpers)), {
    float peak = 0;
    for (size_t i = 0; i < FOLD; i++)
        peak = larger(larger(values[x + i * width], sign * values[x + i * width]), peak);
    peaks[x] = peak;
});

/* Rounding errors scale with the picture's contrast, which scattered probes estimate. A peak as small as they
 * are means that the filter left nothing, and stretching it would show noise. */
CERIA_KERNEL(choose_factor,
             (IN(float, peak), IN(uint8_t, picture), OUT(float, factor), PARAM(uint32_t, columns),
              PARAM(uint32_t, rows), PARAM(uint32_t, channels), PARAM(uint32_t, filtered),
              PARAM(int32_t, sample), PARAM(float, maxval), USES(sample_helpers)),
             {
                 float contrast = 0;
                 for (uint64_t i = 0; i < PROBES; i++) {
                     const size_t column = (i * 0xC13FA9A9U & 0xFFFFFFFFU) * columns >> 32;
                     const size_t row = (i * 0x91E10DA5U & 0xFFFFFFFFU) * rows >> 32, channel = i % filtered;
                     const float step =
                         sample_at(picture + row * picture_pitch, column * channels + channel, sample) -
                         sample_at(picture, channel, sample);
                     contrast = larger(larger(step, -step), contrast);
                 }
                 factor[0] = peak[0] > larger(1e-6F * contrast, 1e-30F) ? maxval / peak[0] : 0;
             });

/* Handles every `step`-th sample from `first` on. */
#define STRETCH_KERNEL(id, pixel)                                                                            \
    CERIA_KERNEL(id,                                                                                         \
                 (IN(float, results), IN(float, factor), OUT(pixel, pixels), PARAM(uint32_t, first),         \
                  PARAM(uint32_t, step), PARAM(float, sign), PARAM(float, maxval), USES(sample_helpers)),    \
                 {                                                                                           \
                     const float value = results[y * results_pitch + x * step + first] * factor[0];          \
                     pixels[y * pixels_pitch + x * step + first] =                                           \
                         (pixel)pixel_of(larger(value, sign * value), maxval);                               \
                 })
STRETCH_KERNEL(stretch_bytes, uint8_t);
STRETCH_KERNEL(stretch_words, uint16_t);

CERIA_KERNEL(copy_alpha,
             (IN(uint8_t, from), OUT(uint8_t, to, IN_PLACE), PARAM(uint32_t, channels),
              PARAM(int32_t, from_sample), PARAM(int32_t, to_sample), PARAM(float, maxval),
              USES(sample_helpers)),
             {
                 const size_t index = x * channels + channels - 1;
                 const float alpha = sample_at(from + y * from_pitch, index, from_sample);
                 CERIA_GLOBAL uint8_t *const row = to + y * to_pitch;
                 if (to_sample == FLOAT_SAMPLES)
                     ((CERIA_GLOBAL float *)row)[index] = alpha;
                 else if (to_sample == WORD_SAMPLES)
                     ((CERIA_GLOBAL uint16_t *)row)[index] = (uint16_t)pixel_of(alpha, maxval);
                 else
                     row[index] = (uint8_t)pixel_of(alpha, maxval);
             });

static size_t folded(size_t count) {
    return (count + FOLD - 1) / FOLD;
}

static size_t samples_in(const ceria_picture *picture) {
    return picture->width * picture->height * picture->channels;
}

static ceria_view floats_of(ceria_view work, size_t first, size_t count) {
    return ceria_slice(work, first * sizeof(float), count * sizeof(float));
}

/* The working buffer holds the results, each round of peaks, the last peak and the factor. */
size_t ceria__stretch_bytes(const ceria_picture *picture) {
    size_t total = 2, count = samples_in(picture);
    do {
        count = folded(count);
        total += count * FOLD;
    } while (count > 1);
    return total * sizeof(float);
}

ceria_view ceria__stretch_results(const ceria_picture *picture, ceria_view work) {
    return ceria_matrix(floats_of(work, 0, samples_in(picture)),
                        picture->width * picture->channels * sizeof(float));
}

void ceria__spawn_stretch(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view work,
                          ceria_view in, ceria_view out) {
    const ceria_picture *const picture = &options->picture;
    const uint32_t channels = (uint32_t)picture->channels, filtered = channels - picture->alpha;
    const float sign = options->band == CERIA_LOW_PASS ? 1 : -1, maxval = (float)options->maxval;
    size_t first = 0, count = samples_in(picture);
    do {
        count = folded(count);
        ceria_spawn(scheduler, &(ceria_job){.task = &fold_peaks,
                                            .in = {floats_of(work, first, count * FOLD)},
                                            .out = {floats_of(work, first + count * FOLD, count)},
                                            .params = &(fold_peaks_params){sign},
                                            .range = {count},
                                            .device = options->device});
        first += count * FOLD;
    } while (count > 1);

    const ceria_view factor = floats_of(work, first + 1, 1);
    const choose_factor_params probed = {(uint32_t)picture->width,
                                         (uint32_t)picture->height,
                                         channels,
                                         filtered,
                                         (int32_t)picture->sample,
                                         maxval};
    ceria_spawn(scheduler, &(ceria_job){.task = &choose_factor,
                                        .in = {floats_of(work, first, 1), in},
                                        .out = {factor},
                                        .params = &probed,
                                        .range = {1},
                                        .device = options->device});

    /* Without alpha, one job takes all samples in a row, which vectorises. */
    const uint32_t step = picture->alpha ? channels : 1;
    for (uint32_t channel = 0; channel < step - picture->alpha; channel++)
        ceria_spawn(scheduler,
                    &(ceria_job){.task = options->output == CERIA_U8 ? &stretch_bytes : &stretch_words,
                                 .in = {ceria__stretch_results(picture, work), factor},
                                 .out = {out},
                                 .params = &(stretch_bytes_params){channel, step, sign, maxval},
                                 .range = {picture->width * channels / step, picture->height},
                                 .device = options->device});
}

void ceria__spawn_alpha_copy(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view in,
                             ceria_view out) {
    const ceria_picture *const picture = &options->picture;
    const copy_alpha_params params = {(uint32_t)picture->channels, (int32_t)picture->sample,
                                      (int32_t)options->output, (float)options->maxval};
    ceria_spawn(scheduler, &(ceria_job){.task = &copy_alpha,
                                        .in = {in},
                                        .out = {out},
                                        .params = &params,
                                        .range = {picture->width, picture->height},
                                        .device = options->device});
}
