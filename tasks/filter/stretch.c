#include "stretch.h"

#include "gain.h"
#include "samples.h"

/* Each index finds the largest of up to FOLD values, or with a `sign` of -1 the largest magnitude. Unless
 * `alpha_step` is 0, the last of every so many values is left out. */
CERIA_KERNEL(fold_peaks,
             (IN(float, values), OUT(float, peaks), PARAM(uint64_t, count), PARAM(uint32_t, alpha_step),
              PARAM(float, sign), USES(sample_helpers)),
             {
                 float peak = 0;
                 if (!alpha_step && x + (FOLD - 1) * width < count) {
                     for (size_t i = 0; i < FOLD; i++)
                         peak = larger(larger(values[x + i * width], sign * values[x + i * width]), peak);
                 } else {
                     for (size_t at = x; at < count; at += width)
                         if (!alpha_step || (at + 1) % alpha_step)
                             peak = larger(larger(values[at], sign * values[at]), peak);
                 }
                 peaks[x] = peak;
             });

/* Over {1, rows}, where the rows are. What it leaves is small enough for every rank to have. */
CERIA_KERNEL(probe_rows,
             (IN(uint8_t, picture, OWN_ROWS), OUT(float, probes, OWN_ROWS, OVERWRITES),
              PARAM(uint32_t, columns), PARAM(uint32_t, channels), PARAM(int32_t, sample),
              USES(sample_helpers)),
             {
                 for (size_t i = 0; i < channels; i++)
                     probes[y * probes_pitch + i] = sample_at(
                         picture + y * picture_pitch, scatter(y, ACROSS, columns) * channels + i, sample);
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
                     const size_t column = scatter(i, ACROSS, columns);
                     const size_t row = scatter(i, DOWN, rows), channel = i % filtered;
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
                 (IN(float, results, OWN_ROWS), IN(float, factor), OUT(pixel, pixels, OWN_ROWS),             \
                  PARAM(uint32_t, first), PARAM(uint32_t, step), PARAM(float, sign), PARAM(float, maxval),   \
                  USES(sample_helpers)),                                                                     \
                 {                                                                                           \
                     const float value = results[y * results_pitch + x * step + first] * factor[0];          \
                     pixels[y * pixels_pitch + x * step + first] =                                           \
                         (pixel)pixel_of(larger(value, sign * value), maxval);                               \
                 })
STRETCH_KERNEL(stretch_bytes, uint8_t);
STRETCH_KERNEL(stretch_words, uint16_t);

static size_t folded(size_t count) {
    return (count + FOLD - 1) / FOLD;
}

static ceria_view floats_of(ceria_view work, size_t first, size_t count) {
    return ceria_slice(work, first * sizeof(float), count * sizeof(float));
}

/* -1 if pixels are magnitudes. */
static float sign_of(const ceria_filter_options *options) {
    return gain_form_of(options).keeps_mean ? 1 : -1;
}

static size_t float_count(ceria_view view) {
    return view.rows * view.row_bytes / sizeof(float);
}

stretching ceria__plan_stretch(const ceria_picture *picture, bool keeps_results, bool is_on_ranks,
                               size_t *work_bytes) {
    const size_t pixel_bytes = picture->channels * sizeof(float);
    stretching stretch = {.values = reserve_matrix(work_bytes, picture->height,
                                                   (keeps_results ? picture->width : 1) * pixel_bytes)};
    size_t total = 1, count = float_count(stretch.values);
    do {
        count = folded(count);
        total += count;
    } while (count > 1);
    stretch.peaks = reserve_bytes(work_bytes, total * sizeof(float));
    if (is_on_ranks)
        stretch.probes = reserve_matrix(work_bytes, picture->height, pixel_bytes);
    return stretch;
}

/* Returns the view that will hold the largest of the values. */
static ceria_view spawn_peak(ceria_scheduler *scheduler, const ceria_filter_options *options,
                             const stretching *stretch, ceria_view work) {
    fold_peaks_params params = {float_count(stretch->values),
                                options->picture.alpha ? (uint32_t)options->picture.channels : 0,
                                sign_of(options)};
    ceria_view values = ceria_slice(work, stretch->values.offset, params.count * sizeof(float));
    size_t first = 0;
    do {
        const size_t count = folded(params.count);
        const ceria_view peaks = floats_of(in_work(stretch->peaks, work), first, count);
        ceria_spawn(scheduler, &(ceria_job){.task = &fold_peaks,
                                            .in = {values},
                                            .out = {peaks},
                                            .params = &params,
                                            .range = {count},
                                            .device = options->device});
        values = peaks;
        first += count;
        params.count = count;
        params.alpha_step = 0;
    } while (params.count > 1);
    return values;
}

ceria_view ceria__spawn_factor(ceria_scheduler *scheduler, const ceria_filter_options *options,
                               const stretching *stretch, ceria_view in, ceria_view work) {
    const ceria_picture *const picture = &options->picture;
    const uint32_t channels = (uint32_t)picture->channels;
    choose_factor_params probed = {
        (uint32_t)picture->width,  (uint32_t)picture->height, channels,
        channels - picture->alpha, (int32_t)picture->sample,  (float)options->maxval};
    if (stretch->probes.rows) {
        ceria_spawn(scheduler,
                    &(ceria_job){.task = &probe_rows,
                                 .in = {in},
                                 .out = {in_work(stretch->probes, work)},
                                 .params = &(probe_rows_params){probed.columns, channels, probed.sample},
                                 .range = {1, picture->height},
                                 .device = "cpu"});
        in = in_work(stretch->probes, work);
        probed.columns = 1;
        probed.sample = FLOAT_SAMPLES;
    }
    const ceria_view peak = spawn_peak(scheduler, options, stretch, work);
    const ceria_view factor = floats_of(in_work(stretch->peaks, work), float_count(stretch->peaks) - 1, 1);
    ceria_spawn(scheduler, &(ceria_job){.task = &choose_factor,
                                        .in = {peak, in},
                                        .out = {factor},
                                        .params = &probed,
                                        .range = {1},
                                        .device = options->device});
    return factor;
}

void ceria__spawn_scaling(ceria_scheduler *scheduler, const ceria_filter_options *options, ceria_view results,
                          ceria_view factor, ceria_view out) {
    const ceria_picture *const picture = &options->picture;
    const uint32_t channels = (uint32_t)picture->channels;
    /* Without alpha, one job takes all samples in a row, which vectorises. */
    const uint32_t step = picture->alpha ? channels : 1;
    for (uint32_t channel = 0; channel < step - picture->alpha; channel++)
        ceria_spawn(scheduler,
                    &(ceria_job){.task = options->output == CERIA_U8 ? &stretch_bytes : &stretch_words,
                                 .in = {results, factor},
                                 .out = {out},
                                 .params = &(stretch_bytes_params){channel, step, sign_of(options),
                                                                   (float)options->maxval},
                                 .range = {picture->width * channels / step, picture->height},
                                 .device = options->device});
}
