/* The filter on the CPU for a picture with a long side and a short one, where the three passes would leave
 * most lanes and workers idle. Its few lines are laid out along the long side and go through a general
 * transform in place, which cuts a long line up among lanes and workers. */
#include "common/sizes.h"
#include "fft/roots.h"
#include "filter/engine.h"
#include "filter/gain.h"
#include "filter/level.h"
#include "filter/mirror_order.h"
#include "filter/samples.h"

#include <ceria/fft.h>
#include <stdlib.h>

enum { MOST_LINES = 7, LEAST_RATIO = 512, SHARE = 4096 /* of a line, for one call */, BINS_AT_ONCE = 256 };

typedef struct thin_filter {
    ceria_scheduler *scheduler;
    ceria_filter_options options;
    size_t lines, length, bins;
    bool is_tall; /* the lines are the picture's columns */
    ceria_fft *forward, *inverse;
    ceria_view values;    /* a row for each line, with room for its bins */
    ceria_view level;     /* taken off every sample, as in the three passes */
    ceria_view terms;     /* of gain.h: a row for each cutoff, with those of the bins and then of the lines */
    ceria_view rotations; /* for mirrored edges: exp(-i pi k / 2n) for each bin, and then for each line */
} thin_filter;

/* ---- Tasks ---- */

/* One channel as lines: the bytes to the next sample of a line, and to the next line. */
typedef struct channel_layout {
    size_t along, across, channel;
    ceria_sample sample;
    bool is_mirrored;
} channel_layout;

/* Where a sample goes in its line, or a line among the lines. */
static inline size_t place_of(channel_layout layout, size_t index, size_t count) {
    return layout.is_mirrored ? mirror_order(index, count) : index;
}

CERIA_TASK(find_level,
           (IN(char, picture), OUT(float, level, OVERWRITES), PARAM(ceria_filter_options, options),
            PARAM(size_t, channel)),
           {
               const void *rows[LEVEL_GRID];
               for (size_t i = 0; i < LEVEL_GRID; i++)
                   rows[i] = picture + level_line(i, options.picture.height) * picture_pitch;
               *level = estimate_level(&options, rows, channel);
               return CERIA_OK;
           });

/* Over the length. Lines take turns within a call, so a tall picture's rows are read from memory once. */
CERIA_TASK(
    load_lines,
    (IN(uint8_t, picture), IN(float, level), OUT(float, values), PARAM(channel_layout, from), GRAIN(SHARE)), {
        const float offset = *level;
        const size_t length = call->range[0];
        for (size_t y = 0; y < call->out->rows; y++) {
            float *const line = values + place_of(from, y, call->out->rows) * values_pitch;
            for (size_t x = call->begin[0]; x < call->end[0]; x++)
                line[place_of(from, x, length)] =
                    sample_at(picture + y * from.across + x * from.along, from.channel, from.sample) - offset;
        }
        return CERIA_OK;
    });

CERIA_TASK(store_lines,
           (IN(float, values), IN(float, level), OUT(uint8_t, result), PARAM(channel_layout, to),
            PARAM(bool, keeps_mean), PARAM(float, maxval), GRAIN(SHARE)),
           {
               const float offset = keeps_mean ? *level : 0;
               const bool is_signed = keeps_mean || to.sample == CERIA_F32;
               const size_t begin = call->begin[0], end = call->end[0], length = call->range[0];
               for (size_t y = 0; y < call->in->rows; y++) {
                   const float *const line = values + place_of(to, y, call->in->rows) * values_pitch;
                   for (size_t x = begin; x < end; x++) {
                       const float value = line[place_of(to, x, length)] + offset;
                       put_sample(result + y * to.across + x * to.along, to.channel, to.sample,
                                  is_signed ? value : fabsf(value), maxval);
                   }
               }
               return CERIA_OK;
           });

static inline float low_pass(ceria_shape shape, float of_line, float of_bin) {
    const float sum = of_line + of_bin;
    return shape == CERIA_IDEAL      ? (float)(of_bin < of_line)
           : shape == CERIA_GAUSSIAN ? of_line * of_bin
                                     : 1 / (1 + sum * sum);
}

typedef struct thin_gain {
    gain_form form;
    ceria_shape shape;
    size_t bin_terms; /* after which a row of terms has those of the lines */
} thin_gain;

/* The gains of `count` bins of one line, from `first` on. `terms` has a row for each cutoff. */
static void compute_gains(thin_gain gain, const ceria_span *terms, size_t line, size_t first, size_t count,
                          float *restrict gains) {
    const float *const lower = terms->data;
    const float *const upper = lower + (terms->rows - 1) * terms->pitch / sizeof *lower;
    const float of_lower = lower[gain.bin_terms + line], of_upper = upper[gain.bin_terms + line];
    for (size_t i = 0; i < count; i++) {
        const float core =
            low_pass(gain.shape, of_upper, upper[first + i]) *
            (gain.form.has_two_cutoffs ? 1 - low_pass(gain.shape, of_lower, lower[first + i]) : 1);
        gains[i] = gain.form.base + gain.form.weight * core;
    }
    if (line == 0 && first == 0)
        gains[0] = gain.form.keeps_mean;
}

/* These two run over the bins. */
CERIA_TASK(scale_bins, (IN(float, terms), OUT(float, values), PARAM(thin_gain, gain), GRAIN(SHARE / 2)), {
    for (size_t y = 0; y < call->out->rows; y++) {
        for (size_t x = call->begin[0]; x < call->end[0]; x += BINS_AT_ONCE) {
            const size_t count = smaller(call->end[0] - x, BINS_AT_ONCE);
            float gains[BINS_AT_ONCE];
            compute_gains(gain, call->in, y, x, count, gains);
            float *const bins = values + y * values_pitch + 2 * x;
            for (size_t i = 0; i < count; i++) {
                bins[2 * i] *= gains[i];
                bins[2 * i + 1] *= gains[i];
            }
        }
    }
    return CERIA_OK;
});

/* Scales the DCT of one real line, given bins `first` to `first + count` of its Fourier transform. Times its
 * rotation, bin k has coefficient k as its real part, and minus coefficient n - k as its imaginary part. */
static void scale_line(const ceria_call *call, thin_gain gain, size_t line, size_t first, size_t count,
                       float *restrict bins) {
    const float *const rotations = (const float *)call->in[1].data + 2 * first;
    float low[BINS_AT_ONCE], high[BINS_AT_ONCE];
    compute_gains(gain, call->in, line, first, count, low);
    compute_gains(gain, call->in, line, call->range[0] + first, count, high);
    for (size_t i = 0; i < count; i++) {
        const float c = rotations[2 * i], s = rotations[2 * i + 1];
        const float re = (bins[2 * i] * c - bins[2 * i + 1] * s) * low[i];
        const float im = (bins[2 * i] * s + bins[2 * i + 1] * c) * high[i];
        bins[2 * i] = re * c + im * s;
        bins[2 * i + 1] = im * c - re * s;
    }
}

/* Turns lines y and n - y of the Fourier transform across the lines into those of the DCT, or back. The
 * formula is that of cosines.h, scaled so that it keeps lengths. */
static void rotate_lines(float *restrict a, float *restrict b, size_t count, const float *rotation,
                         bool is_back) {
    const float c = rotation[0] * (float)M_SQRT1_2, s = -rotation[1] * (float)M_SQRT1_2;
    /* Forwards, a becomes (c - i s) a + (c + i s) b, and b becomes (s + i c) a + (s - i c) b. The way back is
     * the conjugate transpose of that. */
    const float aa[2] = {c, is_back ? s : -s}, ab[2] = {is_back ? s : c, is_back ? -c : s};
    const float ba[2] = {is_back ? c : s, is_back ? -s : c}, bb[2] = {s, is_back ? c : -c};
    for (size_t i = 0; i < 2 * count; i += 2) {
        const float a_re = a[i], a_im = a[i + 1], b_re = b[i], b_im = b[i + 1];
        a[i] = aa[0] * a_re - aa[1] * a_im + ab[0] * b_re - ab[1] * b_im;
        a[i + 1] = aa[0] * a_im + aa[1] * a_re + ab[0] * b_im + ab[1] * b_re;
        b[i] = ba[0] * a_re - ba[1] * a_im + bb[0] * b_re - bb[1] * b_im;
        b[i + 1] = ba[0] * a_im + ba[1] * a_re + bb[0] * b_im + bb[1] * b_re;
    }
}

CERIA_TASK(scale_coefficients,
           (IN(float, terms), IN(float, rotations), OUT(float, values), PARAM(thin_gain, gain),
            GRAIN(SHARE / 2)),
           {
               const size_t lines = call->out->rows;
               for (size_t x = call->begin[0]; x < call->end[0]; x += BINS_AT_ONCE) {
                   const size_t count = smaller(call->end[0] - x, BINS_AT_ONCE);
                   for (size_t y = 0; y <= lines / 2; y++) {
                       float *const low = values + y * values_pitch + 2 * x;
                       float *const high = values + (lines - y) % lines * values_pitch + 2 * x;
                       const float *const rotation = rotations + 2 * (call->range[0] + y);
                       if (low != high) { /* a line that is its own partner is a line of the DCT already */
                           rotate_lines(low, high, count, rotation, false);
                           scale_line(call, gain, lines - y, x, count, high);
                       }
                       scale_line(call, gain, y, x, count, low);
                       if (low != high)
                           rotate_lines(low, high, count, rotation, true);
                   }
               }
               return CERIA_OK;
           });

/* ---- Planning ---- */

bool ceria__is_thin(const ceria_picture *picture) {
    const size_t lines = smaller(picture->width, picture->height);
    return lines <= MOST_LINES && greatest(picture->width, picture->height) >= lines * LEAST_RATIO;
}

static void free_thin(void *opaque) {
    thin_filter *const filter = opaque;
    ceria_fft_free(filter->forward);
    ceria_fft_free(filter->inverse);
    ceria_free(filter->scheduler, filter->terms);
    ceria_free(filter->scheduler, filter->rotations);
    free(filter);
}

static ceria_fft *plan_transform(const thin_filter *filter, ceria_fft_kind kind, ceria_error *error) {
    const ceria_fft_options options = {
        .shape = {filter->lines, filter->length}, .kind = kind, .in_place = true, .device = "cpu"};
    return ceria_fft_plan(filter->scheduler, &options, error);
}

static ceria_view alloc_floats(ceria_scheduler *scheduler, size_t rows, size_t columns) {
    return ceria_matrix(ceria_alloc(scheduler, rows * columns * sizeof(float)), columns * sizeof(float));
}

static bool is_mirrored(const thin_filter *filter) {
    return filter->options.edges == CERIA_EDGES_MIRROR;
}

/* With mirrored edges the terms of bins k are followed by those of bins n - k. */
static size_t bin_terms(const thin_filter *filter) {
    return is_mirrored(filter) ? 2 * filter->bins : filter->bins;
}

static bool tabulate_rotations(thin_filter *filter, ceria_error *error) {
    filter->rotations = ceria_alloc(filter->scheduler, (filter->bins + filter->lines) * sizeof(float[2]));
    const complex_table table = {ceria_acquire(filter->scheduler, filter->rotations, error), sizeof(float),
                                 1};
    if (!table.values)
        return false;
    ceria__put_roots(table, 0, 1, (root_series){4 * filter->length, 0, 1, filter->bins});
    ceria__put_roots(table, filter->bins, 1, (root_series){4 * filter->lines, 0, 1, filter->lines});
    return true;
}

static bool make_tables(thin_filter *filter, ceria_error *error) {
    const ceria_filter_options *const options = &filter->options;
    const size_t cutoffs = gain_form_of(options).has_two_cutoffs ? 2 : 1;
    filter->terms = alloc_floats(filter->scheduler, cutoffs, bin_terms(filter) + filter->lines);
    float *term = ceria_acquire(filter->scheduler, filter->terms, error);
    const gain_lines lines = filter->is_tall ? GAIN_COLUMNS : GAIN_ROWS;
    for (size_t i = 0; term && i < cutoffs; i++) {
        const double cutoff = i ? options->upper_cutoff : options->cutoff;
        for (size_t k = 0; k < bin_terms(filter); k++)
            *term++ = ceria__gain_bin_term(options, cutoff, lines,
                                           k < filter->bins ? k : filter->length - (k - filter->bins));
        for (size_t line = 0; line < filter->lines; line++)
            *term++ = ceria__gain_line_term(options, cutoff, lines, line);
    }
    return term && (!is_mirrored(filter) || tabulate_rotations(filter, error));
}

static void *plan_thin(ceria_scheduler *scheduler, const ceria_filter_options *options,
                       const ceria_device_info *device, size_t *work_bytes, ceria_error *error) {
    (void)device;
    thin_filter *const filter = malloc(sizeof *filter);
    if (!filter) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a filter");
        return NULL;
    }
    const size_t width = options->picture.width, height = options->picture.height;
    *filter = (thin_filter){.scheduler = scheduler,
                            .options = *options,
                            .lines = smaller(width, height),
                            .length = greatest(width, height),
                            .bins = greatest(width, height) / 2 + 1,
                            .is_tall = height > width};
    filter->values = reserve_matrix(work_bytes, filter->lines, filter->bins * sizeof(float[2]));
    filter->level = reserve_bytes(work_bytes, sizeof(float));
    filter->forward = plan_transform(filter, CERIA_REAL_FORWARD, error);
    filter->inverse = filter->forward ? plan_transform(filter, CERIA_REAL_INVERSE, error) : NULL;
    if (filter->inverse && make_tables(filter, error))
        return filter;
    free_thin(filter);
    return NULL;
}

/* ---- Spawning ---- */

static channel_layout layout_of(const thin_filter *filter, ceria_view picture, ceria_sample sample,
                                size_t channel) {
    const size_t pixel = filter->options.picture.channels * ceria_sample_bytes(sample);
    return (channel_layout){filter->is_tall ? picture.pitch : pixel, filter->is_tall ? pixel : picture.pitch,
                            channel, sample, is_mirrored(filter)};
}

/* All that can be refused is working memory, which fails the next wait as well. */
static bool spawn_transform(const thin_filter *filter, const ceria_fft *plan) {
    const ceria_view all = {filter->values.buffer, filter->values.offset,
                            .row_bytes = filter->lines * filter->values.row_bytes, .rows = 1};
    return ceria_fft_spawn(plan, all, all, NULL) == CERIA_OK;
}

static void spawn_channel(const thin_filter *filter, ceria_view in, ceria_view out, size_t channel) {
    const ceria_filter_options *const options = &filter->options;
    ceria_scheduler *const s = filter->scheduler;
    ceria_spawn(s, &(ceria_job){.task = &find_level,
                                .in = {in},
                                .out = {filter->level},
                                .params = &(find_level_params){*options, channel},
                                .device = "cpu"});
    const load_lines_params load = {layout_of(filter, in, options->picture.sample, channel)};
    ceria_spawn(s, &(ceria_job){.task = &load_lines,
                                .in = {in, filter->level},
                                .out = {filter->values},
                                .params = &load,
                                .range = {filter->length},
                                .device = "cpu"});
    if (!spawn_transform(filter, filter->forward))
        return;
    const thin_gain gain = {gain_form_of(options), options->shape, bin_terms(filter)};
    ceria_spawn(s, &(ceria_job){.task = is_mirrored(filter) ? &scale_coefficients : &scale_bins,
                                .in = {filter->terms, filter->rotations},
                                .out = {filter->values},
                                .params = &gain,
                                .range = {filter->bins},
                                .device = "cpu"});
    if (!spawn_transform(filter, filter->inverse))
        return;
    const store_lines_params store = {layout_of(filter, out, options->output, channel), gain.form.keeps_mean,
                                      (float)options->maxval};
    ceria_spawn(s, &(ceria_job){.task = &store_lines,
                                .in = {filter->values, filter->level},
                                .out = {out},
                                .params = &store,
                                .range = {filter->length},
                                .device = "cpu"});
}

static void spawn_thin(const void *plan, ceria_view in, ceria_view out, ceria_view work) {
    thin_filter filter = *(const thin_filter *)plan;
    filter.values = in_work(filter.values, work);
    filter.level = in_work(filter.level, work);
    for (size_t channel = 0; channel < filter.options.picture.channels - filter.options.picture.alpha;
         channel++)
        spawn_channel(&filter, in, out, channel);
}

const filter_engine ceria__filter_when_thin = {.plan = plan_thin, .spawn = spawn_thin, .free = free_thin};
