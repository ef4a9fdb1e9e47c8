/* The filter on the CPU for a picture with a long side and a short one, where the three passes would leave
 * most lanes and workers idle. Its few lines are laid out along the long side and go through a general
 * transform in place, which cuts a long line up among lanes and workers. For mirrored edges it is a DCT. */
#include "common/sizes.h"
#include "filter/engine.h"
#include "filter/gain.h"
#include "filter/level.h"
#include "thin_gains.h"
#include "thin_lines.h"

#include <ceria/fft.h>
#include <stdlib.h>

enum {
    FEW_LINES = 12,
    LEAST_LENGTH = 256,
    MOST_LINES = 16,
    LEAST_RATIO = 512,
    SHARE = 4096 /* of a line, for one call */
};

typedef struct thin_filter {
    ceria_scheduler *scheduler;
    ceria_filter_options options;
    size_t lines, length, bins;
    bool is_tall;     /* the lines are the picture's columns */
    bool is_mirrored; /* the bins are real */
    ceria_fft *forward, *inverse;
    ceria_view values; /* a row for each line, with room for its bins */
    ceria_view level;  /* taken off every sample, as in the three passes */
    ceria_view terms;  /* of gain.h: a row for each cutoff, with those of the bins and then of the lines */
} thin_filter;

/* ---- Tasks ---- */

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

#define THIN_MOVES_ENTRY(isa, lanes) ceria__move_thin_lines_##isa##_4,

static void move_lines(const ceria_call *call, const ceria_span *lines, line_move move) {
    static thin_move_function *const functions[] = {INSTRUCTION_SETS(THIN_MOVES_ENTRY)};
    functions[move.layout.isa](call, lines, move);
}

/* These two run over the length. */
CERIA_TASK(load_lines,
           (IN(uint8_t, picture), IN(float, level), OUT(float, values), PARAM(channel_layout, from),
            GRAIN(SHARE)),
           {
               move_lines(call, call->out,
                          (line_move){.samples = (uint8_t *)picture, .layout = from, .offset = *level});
               return CERIA_OK;
           });

CERIA_TASK(store_lines,
           (IN(float, values), IN(float, level), OUT(uint8_t, result), PARAM(channel_layout, to),
            PARAM(bool, keeps_mean), PARAM(float, maxval), GRAIN(SHARE)),
           {
               move_lines(call, call->in,
                          (line_move){.samples = result,
                                      .layout = to,
                                      .offset = keeps_mean ? *level : 0,
                                      .maxval = maxval,
                                      .stores = true,
                                      .is_signed = keeps_mean || to.sample == CERIA_F32});
               return CERIA_OK;
           });

#define THIN_GAINS_ENTRY(isa, lanes) ceria__apply_thin_gain_##isa##_4,

/* Over the bins. */
CERIA_TASK(apply_gain, (IN(float, terms), OUT(float, values), PARAM(thin_gain, gain), GRAIN(SHARE / 2)), {
    static thin_gain_function *const functions[] = {INSTRUCTION_SETS(THIN_GAINS_ENTRY)};
    functions[gain.isa](call, gain);
    return CERIA_OK;
});

/* ---- Planning ---- */

bool ceria__is_thin(const ceria_picture *picture) {
    const size_t lines = smaller(picture->width, picture->height),
                 length = greatest(picture->width, picture->height);
    if (lines <= FEW_LINES) /* the three passes would leave lanes empty */
        return length >= LEAST_LENGTH;
    /* They would leave a pass to one worker. */
    return length >= lines * LEAST_RATIO &&
           (lines <= MOST_LINES || picture->height <= 2 * choose_instruction_set(lines).lanes);
}

static void free_thin(void *opaque) {
    thin_filter *const filter = opaque;
    ceria_fft_free(filter->forward);
    ceria_fft_free(filter->inverse);
    ceria_free(filter->scheduler, filter->terms);
    free(filter);
}

static ceria_fft *plan_transform(const thin_filter *filter, bool is_inverse, ceria_error *error) {
    static const ceria_fft_kind kinds[][2] = {{CERIA_REAL_FORWARD, CERIA_REAL_INVERSE},
                                              {CERIA_DCT, CERIA_INVERSE_DCT}};
    const ceria_fft_options options = {.shape = {filter->lines, filter->length},
                                       .kind = kinds[filter->is_mirrored][is_inverse],
                                       .in_place = true,
                                       .device = "cpu"};
    return ceria_fft_plan(filter->scheduler, &options, error);
}

static ceria_view alloc_floats(ceria_scheduler *scheduler, size_t rows, size_t columns) {
    return ceria_matrix(ceria_alloc(scheduler, rows * columns * sizeof(float)), columns * sizeof(float));
}

static bool make_tables(thin_filter *filter, ceria_error *error) {
    const ceria_filter_options *const options = &filter->options;
    const size_t cutoffs = gain_form_of(options).has_two_cutoffs ? 2 : 1;
    filter->terms = alloc_floats(filter->scheduler, cutoffs, filter->bins + filter->lines);
    float *term = ceria_acquire(filter->scheduler, filter->terms, error);
    const gain_lines lines = filter->is_tall ? GAIN_COLUMNS : GAIN_ROWS;
    for (size_t i = 0; term && i < cutoffs; i++) {
        const double cutoff = i ? options->upper_cutoff : options->cutoff;
        for (size_t k = 0; k < filter->bins; k++)
            *term++ = ceria__gain_bin_term(options, cutoff, lines, k);
        for (size_t line = 0; line < filter->lines; line++)
            *term++ = ceria__gain_line_term(options, cutoff, lines, line);
    }
    return term;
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
    const bool is_mirrored = options->edges == CERIA_EDGES_MIRROR;
    *filter = (thin_filter){.scheduler = scheduler,
                            .options = *options,
                            .lines = smaller(width, height),
                            .length = greatest(width, height),
                            .bins = is_mirrored ? greatest(width, height) : greatest(width, height) / 2 + 1,
                            .is_tall = height > width,
                            .is_mirrored = is_mirrored};
    filter->values =
        reserve_matrix(work_bytes, filter->lines, filter->bins * (is_mirrored ? 1 : 2) * sizeof(float));
    filter->level = reserve_bytes(work_bytes, sizeof(float));
    filter->forward = plan_transform(filter, false, error);
    filter->inverse = filter->forward ? plan_transform(filter, true, error) : NULL;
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
                            channel, sample, choose_instruction_set(filter->length).index};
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
    const thin_gain gain = {gain_form_of(options), options->shape, choose_instruction_set(filter->bins).index,
                            filter->is_mirrored};
    ceria_spawn(s, &(ceria_job){.task = &apply_gain,
                                .in = {filter->terms},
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
