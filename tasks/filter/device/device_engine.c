/* The filter on a device: rows, columns with the gain, and rows again. Each pass is one kernel if its lines
 * fit a work-group, and otherwise a few around a long transform. */
#include "kernels.h"

#include "fft/device/fft_plan.h"
#include "fft/roots.h"
#include "filter/engine.h"
#include "filter/gain.h"

#include <stdlib.h>

enum {
    /* Two lines are four rows, which fill a 32-byte sector of each column of the spectrum. */
    LINES_OF_ROWS = 2,
    WORTH_A_BUILD = 1 << 16, /* pixels, from which a GPU's kernels are specialized */
};

typedef struct device_filter {
    ceria_scheduler *scheduler;
    const char *device;
    pass_params params; /* for the first pass */
    size_t out_bytes;   /* of a sample */
    device_fft rows, columns;
    size_t colours;
    ceria_view terms, turns;
    ceria_view spectrum, level,
        lines; /* parts of the working memory; long rows, or the staged spectrum, are lines */
} device_filter;

static void free_filter(void *plan) {
    device_filter *const filter = plan;
    const ceria_view views[] = {filter->rows.tables, filter->columns.tables, filter->terms, filter->turns};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(filter->scheduler, views[i]);
    free(filter);
}

/* ---- Planning ---- */

/* The last kernel is built for the output's samples, so it can add the picture only if that has the same. */
static void choose_columns(device_filter *filter, const ceria_filter_options *options) {
    filter_pass *const pass = &filter->params.pass;
    const size_t all = pass->width / 2 + 1, reach = ceria__gain_reach(options, GAIN_ROWS);
    const bool has_base = gain_form_of(options).base != 0;
    if (has_base && options->picture.sample != options->output) {
        pass->columns = (uint32_t)all;
        return;
    }
    const size_t items = filter->rows.line.items;
    pass->is_narrow = filter->params.is_mirrored && reach < all && !device_fft_is_long(&filter->rows);
    pass->columns =
        (uint32_t)(pass->is_narrow ? reach / (2 * items) * items + smaller(reach % (2 * items), items)
                                   : smaller(reach, all));
    pass->adds_picture = has_base && reach < all;
}

static void choose_gains(pass_params *params, const ceria_filter_options *options) {
    filter_pass *const pass = &params->pass;
    const gain_form form = gain_form_of(options);
    const double scale = (params->is_mirrored ? 0.25 : 0.5) / pass->width / pass->height;
    pass->is_ideal = options->shape == CERIA_IDEAL;
    pass->is_gaussian = options->shape == CERIA_GAUSSIAN;
    pass->has_two_cutoffs = form.has_two_cutoffs;
    pass->keeps_mean = form.keeps_mean;
    pass->picture_gain = pass->adds_picture ? form.base : 0;
    pass->base = (float)(scale * (form.base - pass->picture_gain));
    pass->weight = (float)(scale * form.weight);
    pass->zero_gain = (float)(scale * ((double)form.keeps_mean - pass->picture_gain));
}

static size_t line_count(const device_filter *filter) {
    return divide_up(filter->params.pass.height, 2);
}

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the filter's tables");
}

static ceria_status reserve_lines(const device_filter *filter, size_t count, size_t pitch,
                                  const ceria_device_info *device, ceria_view *lines, size_t *work_bytes,
                                  ceria_error *error) {
    *lines = reserve_matrix(work_bytes, count, pitch);
    if (*work_bytes <= device->max_buffer_bytes)
        return CERIA_OK;
    return ceria_set_error(error, CERIA_NO_MEMORY,
                           "a picture of %ux%u needs a buffer of %zu MiB, and %s allows %zu MiB",
                           filter->params.pass.width, filter->params.pass.height, *work_bytes >> 20,
                           device->name, device->max_buffer_bytes >> 20);
}

static ceria_status reserve_work(device_filter *filter, const ceria_device_info *device, size_t *work_bytes,
                                 ceria_error *error) {
    const size_t columns = filter->params.pass.columns, staged = filter->params.staged_lines;
    filter->level = reserve_bytes(work_bytes, sizeof(float));
    ceria_status status = reserve_lines(filter, columns, ceria__device_fft_pitch(&filter->columns), device,
                                        &filter->spectrum, work_bytes, error);
    if (status == CERIA_OK && device_fft_is_long(&filter->rows))
        status = reserve_lines(filter, line_count(filter), ceria__device_fft_pitch(&filter->rows), device,
                               &filter->lines, work_bytes, error);
    /* An odd number of runs, for the reason that ceria__device_fft_pitch() gives. */
    if (status == CERIA_OK && staged)
        status = reserve_lines(filter, divide_up(line_count(filter), staged),
                               RUN_BYTES * (divide_up(staged * columns * sizeof(float[4]), RUN_BYTES) | 1),
                               device, &filter->lines, work_bytes, error);
    return status;
}

static float *new_table(const device_filter *filter, size_t floats, ceria_view *view) {
    *view = ceria_alloc(filter->scheduler, floats * sizeof(float));
    return view->buffer ? ceria_acquire(filter->scheduler, *view, NULL) : NULL;
}

/* The turns of pixels.cl for an axis of `length` samples, `stride` complex values apart. */
static void put_turns(float *first, size_t stride, size_t length) {
    ceria__put_roots((complex_table){first, sizeof(float), 1}, 0, stride,
                     (root_series){4 * length, 0, 1, length / 2 + 1});
}

static bool tabulate_turns(device_filter *filter) {
    const size_t length = filter->params.is_mirrored ? filter->params.pass.width : 1;
    float *const turns = new_table(filter, 2 * (length / 2 + 1), &filter->turns);
    if (turns)
        put_turns(turns, 1, length);
    return turns;
}

/* The bin of the rows that the real parts of a column hold, or with `part` 1 its imaginary parts. */
static size_t bin_in_column(const device_filter *filter, size_t column, size_t part) {
    const size_t items = filter->rows.line.items, width = filter->params.pass.width;
    if (filter->params.pass.is_narrow)
        return smaller((column / items * 2 + part) * items + column % items, width);
    return filter->params.is_mirrored && part ? width - column : column;
}

/* columns.cl gives the layout. */
static bool tabulate_terms(device_filter *filter, const ceria_filter_options *options) {
    const size_t columns = filter->params.pass.columns, height = filter->params.pass.height;
    const size_t bin_floats = filter->params.is_mirrored ? 4 * (height / 2 + 1) : height;
    const size_t cutoffs = filter->params.pass.has_two_cutoffs ? 2 : 1;
    float *const terms = new_table(filter, 4 * columns + cutoffs * bin_floats, &filter->terms);
    for (size_t side = 0; terms && side < cutoffs; side++) {
        const double cutoff = side ? options->upper_cutoff : options->cutoff;
        for (size_t i = 0; i < 2 * columns; i++)
            terms[2 * i + side] =
                ceria__gain_line_term(options, cutoff, GAIN_COLUMNS, bin_in_column(filter, i / 2, i % 2));
        float *const bins = terms + 4 * columns + side * bin_floats;
        if (filter->params.is_mirrored) {
            for (size_t k = 0; k <= height / 2; k++) {
                bins[4 * k] = ceria__gain_bin_term(options, cutoff, GAIN_COLUMNS, k);
                bins[4 * k + 1] = ceria__gain_bin_term(options, cutoff, GAIN_COLUMNS, height - k);
            }
            put_turns(bins + 2, 2, height);
        } else {
            for (size_t k = 0; k < height; k++)
                bins[ceria__device_fft_place(&filter->columns, k)] =
                    ceria__gain_bin_term(options, cutoff, GAIN_COLUMNS, k);
        }
    }
    return terms;
}

static ceria_status design(device_filter *filter, const ceria_filter_options *options,
                           const ceria_device_info *device, ceria_error *error) {
    device_fft *const rows = &filter->rows, *const columns = &filter->columns;
    ceria_status status =
        ceria__plan_device_fft(rows, filter->params.pass.width,
                               (device_constraints){sizeof(float), .lines = LINES_OF_ROWS}, device, error);
    if (status == CERIA_OK)
        status = ceria__plan_device_fft(columns, filter->params.pass.height,
                                        (device_constraints){sizeof(float), .lines = 1}, device, error);
    if (status != CERIA_OK)
        return status;
    filter->params.line = rows->line;
    filter->params.pass.row_order = rows->order;
    filter->params.pass.column_order = columns->order;
    if (!device_fft_is_long(rows) && !device_fft_is_long(columns) && rows->line.lines < LINES_OF_ROWS)
        filter->params.staged_lines = rows->line.lines;
    choose_columns(filter, options);
    choose_gains(&filter->params, options);
    return CERIA_OK;
}

static ceria_status prepare(device_filter *filter, const ceria_filter_options *options,
                            const ceria_device_info *device, size_t *work_bytes, ceria_error *error) {
    ceria_status status = design(filter, options, device, error);
    if (status == CERIA_OK)
        status = reserve_work(filter, device, work_bytes, error);
    if (status == CERIA_OK)
        status = ceria__device_fft_tabulate(&filter->rows, filter->scheduler, error);
    if (status == CERIA_OK)
        status = ceria__device_fft_tabulate(&filter->columns, filter->scheduler, error);
    if (status != CERIA_OK)
        return status;
    return tabulate_turns(filter) && tabulate_terms(filter, options) ? CERIA_OK : no_memory(error);
}

static void *plan_filter(ceria_scheduler *scheduler, const ceria_filter_options *options,
                         const ceria_device_info *device, size_t *work_bytes, ceria_error *error) {
    device_filter *const filter = malloc(sizeof *filter);
    if (!filter) {
        no_memory(error);
        return NULL;
    }
    const ceria_picture *const picture = &options->picture;
    *filter = (device_filter){
        .scheduler = scheduler,
        .device = options->device,
        .colours = picture->channels - picture->alpha,
        .params = {.pass = {.width = (uint32_t)picture->width,
                            .height = (uint32_t)picture->height,
                            .channels = (uint32_t)picture->channels,
                            .maxval = (float)options->maxval},
                   .sample_bytes = ceria_sample_bytes(picture->sample),
                   .is_mirrored = options->edges == CERIA_EDGES_MIRROR,
                   .is_specialized = device->is_gpu && picture->width * picture->height >= WORTH_A_BUILD},
        .out_bytes = ceria_sample_bytes(options->output),
    };
    if (prepare(filter, options, device, work_bytes, error) == CERIA_OK)
        return filter;
    free_filter(filter);
    return NULL;
}

/* ---- Spawning ---- */

static void spawn(const device_filter *filter, const pass_params *params, ceria_job *job) {
    job->params = params;
    job->device = filter->device;
    ceria_spawn(filter->scheduler, job);
}

static ceria_view after_rows(const device_filter *filter) {
    return filter->params.staged_lines ? filter->lines : filter->spectrum;
}

static void spawn_rows_forward(const device_filter *filter, const pass_params *params, ceria_view in) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    const size_t lines = line_count(filter);
    if (!device_fft_is_long(&filter->rows)) {
        spawn(filter, params,
              &(ceria_job){.task = &kernels->rows_forward,
                           .in = {filter->rows.line_tables, filter->turns, in},
                           .out = {after_rows(filter), filter->level},
                           .range = {lines}});
        return;
    }
    spawn(filter, params,
          &(ceria_job){.task = &kernels->pack_rows,
                       .in = {in},
                       .out = {filter->lines, filter->level},
                       .range = {filter->params.pass.width, lines}});
    ceria__device_fft_spawn(&filter->rows, filter->scheduler, filter->device, filter->lines, false);
    spawn(filter, params,
          &(ceria_job){.task = &kernels->separate_rows,
                       .in = {filter->turns, filter->lines},
                       .out = {filter->spectrum},
                       .range = {filter->params.pass.columns, lines}});
}

static void spawn_columns(const device_filter *filter, const pass_params *params) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    if (!device_fft_is_long(&filter->columns)) {
        spawn(filter, params,
              &(ceria_job){.task = &kernels->columns,
                           .in = {filter->columns.line_tables, filter->terms, after_rows(filter)},
                           .out = {filter->spectrum},
                           .range = {filter->params.pass.columns}});
        return;
    }
    ceria__device_fft_spawn(&filter->columns, filter->scheduler, filter->device, filter->spectrum, false);
    spawn(filter, params,
          &(ceria_job){
              .task = &kernels->gain,
              .in = {filter->terms},
              .out = {filter->spectrum},
              .range = {params->is_mirrored ? filter->params.pass.height / 2 + 1 : filter->params.pass.height,
                        filter->params.pass.columns}});
    ceria__device_fft_spawn(&filter->columns, filter->scheduler, filter->device, filter->spectrum, true);
}

static void spawn_rows_back(const device_filter *filter, const pass_params *params, ceria_view in,
                            ceria_view out) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    const size_t lines = line_count(filter);
    const bool is_grey = filter->params.pass.channels == 1;
    const ceria_view original = filter->params.pass.adds_picture ? in : filter->level;
    if (!device_fft_is_long(&filter->rows)) {
        spawn(filter, params,
              &(ceria_job){
                  .task = &kernels->rows_back[is_grey],
                  .in = {filter->rows.line_tables, filter->turns, filter->spectrum, filter->level, original},
                  .out = {out},
                  .range = {lines}});
        return;
    }
    spawn(filter, params,
          &(ceria_job){.task = &kernels->merge_rows,
                       .in = {filter->turns, filter->spectrum},
                       .out = {filter->lines},
                       .range = {filter->params.pass.width / 2 + 1, lines}});
    ceria__device_fft_spawn(&filter->rows, filter->scheduler, filter->device, filter->lines, true);
    spawn(filter, params,
          &(ceria_job){.task = &kernels->unpack_rows[is_grey],
                       .in = {filter->lines, filter->level, original},
                       .out = {out},
                       .range = {filter->params.pass.width, lines}});
}

static void spawn_channel(const device_filter *filter, ceria_view in, ceria_view out, size_t channel) {
    pass_params params = filter->params;
    params.pass.channel = (uint32_t)channel;
    spawn_rows_forward(filter, &params, in);
    params.line = filter->columns.line;
    spawn_columns(filter, &params);
    params.line = filter->rows.line;
    params.sample_bytes = filter->out_bytes;
    spawn_rows_back(filter, &params, in, out);
}

static void spawn_passes(const void *plan, ceria_view in, ceria_view out, ceria_view work) {
    device_filter filter = *(const device_filter *)plan;
    filter.spectrum = in_work(filter.spectrum, work);
    filter.level = in_work(filter.level, work);
    filter.lines = in_work(filter.lines, work);
    for (size_t channel = 0; channel < filter.colours; channel++)
        spawn_channel(&filter, in, out, channel);
}

const filter_engine ceria__filter_on_device = {
    .plan = plan_filter, .spawn = spawn_passes, .free = free_filter};
