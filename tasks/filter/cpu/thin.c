/* The filter on the CPU for a picture with a long side and a short one, where the three passes would leave
 * most lanes and workers idle. Its few lines are laid out along the long side and go through a general
 * transform in place, which cuts a long line up among lanes and workers. */
#include "common/sizes.h"
#include "filter/engine.h"
#include "filter/gain.h"
#include "filter/level.h"
#include "filter/samples.h"

#include <ceria/fft.h>
#include <stdlib.h>

enum { MOST_LINES = 7, LEAST_RATIO = 512, SHARE = 4096 /* of a line, for one call */ };

typedef struct thin_filter {
    ceria_scheduler *scheduler;
    ceria_filter_options options;
    size_t lines, length, bins;
    bool is_tall; /* the lines are the picture's columns */
    ceria_fft *forward, *inverse;
    ceria_view values; /* a row for each line, with room for its bins */
    ceria_view level;  /* taken off every sample, as in the three passes */
    ceria_view terms;  /* of gain.h: a row for each cutoff, with those of the bins and then of the lines */
} thin_filter;

/* ---- Tasks ---- */

/* One channel as lines: the bytes to the next sample of a line, and to the next line. */
typedef struct channel_layout {
    size_t along, across, channel;
    ceria_sample sample;
} channel_layout;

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
        for (size_t y = 0; y < call->out->rows; y++)
            for (size_t x = call->begin[0]; x < call->end[0]; x++)
                values[y * values_pitch + x] =
                    sample_at(picture + y * from.across + x * from.along, from.channel, from.sample) - offset;
        return CERIA_OK;
    });

CERIA_TASK(store_lines,
           (IN(float, values), IN(float, level), OUT(uint8_t, result), PARAM(channel_layout, to),
            PARAM(bool, is_low_pass), PARAM(float, maxval), GRAIN(SHARE)),
           {
               const float offset = is_low_pass ? *level : 0;
               const bool is_signed = is_low_pass || to.sample == CERIA_F32;
               const size_t begin = call->begin[0], end = call->end[0];
               for (size_t y = 0; y < call->in->rows; y++)
                   for (size_t x = begin; x < end; x++) {
                       const float value = values[y * values_pitch + x] + offset;
                       put_sample(result + y * to.across + x * to.along, to.channel, to.sample,
                                  is_signed ? value : fabsf(value), maxval);
                   }
               return CERIA_OK;
           });

static inline float low_pass(ceria_shape shape, float of_line, float of_bin) {
    const float sum = of_line + of_bin;
    return shape == CERIA_IDEAL      ? (float)(of_bin < of_line)
           : shape == CERIA_GAUSSIAN ? of_line * of_bin
                                     : 1 / (1 + sum * sum);
}

/* Over the bins. A low-pass and a high-pass have one row of terms. */
CERIA_TASK(apply_gain,
           (IN(float, terms), OUT(float, values), PARAM(ceria_band, band), PARAM(ceria_shape, shape),
            GRAIN(SHARE / 2)),
           {
               const float *const upper = terms + (call->in->rows - 1) * terms_pitch;
               for (size_t y = 0; y < call->out->rows; y++) {
                   float *const line = values + y * values_pitch;
                   const float of_lower = terms[call->range[0] + y], of_upper = upper[call->range[0] + y];
                   for (size_t x = call->begin[0]; x < call->end[0]; x++) {
                       const float gain =
                           (band == CERIA_LOW_PASS ? 1 : 1 - low_pass(shape, of_lower, terms[x])) *
                           (band == CERIA_HIGH_PASS ? 1 : low_pass(shape, of_upper, upper[x]));
                       line[2 * x] *= gain;
                       line[2 * x + 1] *= gain;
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
    ceria_free(filter->scheduler, filter->values);
    ceria_free(filter->scheduler, filter->level);
    ceria_free(filter->scheduler, filter->terms);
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

static bool make_buffers(thin_filter *filter, ceria_error *error) {
    const ceria_filter_options *const options = &filter->options;
    const size_t cutoffs = options->band == CERIA_BAND_PASS ? 2 : 1;
    filter->values = alloc_floats(filter->scheduler, filter->lines, 2 * filter->bins);
    filter->level = ceria_alloc(filter->scheduler, sizeof(float));
    filter->terms = alloc_floats(filter->scheduler, cutoffs, filter->bins + filter->lines);
    float *term = ceria_acquire(filter->scheduler, filter->terms, error); /* tells of any of the three */
    const gain_lines lines = filter->is_tall ? GAIN_COLUMNS : GAIN_ROWS;
    for (size_t i = 0; term && i < cutoffs; i++) {
        const double cutoff = i ? options->upper_cutoff : options->cutoff;
        for (size_t bin = 0; bin < filter->bins; bin++)
            *term++ = ceria__gain_bin_term(options, cutoff, lines, bin);
        for (size_t line = 0; line < filter->lines; line++)
            *term++ = ceria__gain_line_term(options, cutoff, lines, line);
    }
    return term;
}

static void *plan_thin(ceria_scheduler *scheduler, const ceria_filter_options *options,
                       const ceria_device_info *device, ceria_error *error) {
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
    filter->forward = plan_transform(filter, CERIA_REAL_FORWARD, error);
    filter->inverse = filter->forward ? plan_transform(filter, CERIA_REAL_INVERSE, error) : NULL;
    if (filter->inverse && make_buffers(filter, error))
        return filter;
    free_thin(filter);
    return NULL;
}

/* ---- Spawning ---- */

static channel_layout layout_of(const thin_filter *filter, ceria_view picture, ceria_sample sample,
                                size_t channel) {
    const size_t pixel = filter->options.picture.channels * ceria_sample_bytes(sample);
    return (channel_layout){filter->is_tall ? picture.pitch : pixel, filter->is_tall ? pixel : picture.pitch,
                            channel, sample};
}

/* All that can be refused is working memory, which fails the next wait as well. */
static bool spawn_transform(const thin_filter *filter, const ceria_fft *plan) {
    const ceria_view all = {filter->values.buffer, .row_bytes = filter->lines * filter->values.row_bytes,
                            .rows = 1};
    return ceria_fft_spawn(plan, all, all, NULL) == CERIA_OK;
}

static void spawn_thin(const void *opaque, ceria_view in, ceria_view out, size_t channel) {
    const thin_filter *const filter = opaque;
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
    ceria_spawn(s, &(ceria_job){.task = &apply_gain,
                                .in = {filter->terms},
                                .out = {filter->values},
                                .params = &(apply_gain_params){options->band, options->shape},
                                .range = {filter->bins},
                                .device = "cpu"});
    if (!spawn_transform(filter, filter->inverse))
        return;
    const store_lines_params store = {layout_of(filter, out, options->output, channel),
                                      options->band == CERIA_LOW_PASS, (float)options->maxval};
    ceria_spawn(s, &(ceria_job){.task = &store_lines,
                                .in = {filter->values, filter->level},
                                .out = {out},
                                .params = &store,
                                .range = {filter->length},
                                .device = "cpu"});
}

const filter_engine ceria__filter_when_thin = {.plan = plan_thin, .spawn = spawn_thin, .free = free_thin};
