/* The filter on a device: rows, columns with the gain, and rows again. Each pass is one kernel if its lines
 * fit a work-group, and otherwise a few around a long transform. */
#include "kernels.h"

#include "fft/device/fft_plan.h"
#include "filter/engine.h"
#include "filter/gain.h"

#include <stdlib.h>

enum {
    /* Two lines are four rows, which fill a 32-byte sector of each column of the spectrum. */
    LINES_OF_ROWS = 2,
};

typedef struct device_filter {
    ceria_scheduler *scheduler;
    const char *device;
    filter_pass pass;
    size_t in_bytes, out_bytes; /* of a sample */
    device_fft rows, columns;
    ceria_view spectrum, level, terms;
    ceria_view lines; /* for long rows only */
} device_filter;

static void free_filter(void *plan) {
    device_filter *const filter = plan;
    const ceria_view views[] = {filter->rows.tables, filter->columns.tables, filter->spectrum,
                                filter->level,       filter->terms,          filter->lines};
    for (size_t i = 0; i < sizeof views / sizeof *views; i++)
        ceria_free(filter->scheduler, views[i]);
    free(filter);
}

/* ---- Planning ---- */

/* The last kernel is built for the output's samples, and reads no others. */
static void choose_columns(filter_pass *pass, const ceria_filter_options *options) {
    const size_t all = pass->width / 2 + 1, reach = ceria__gain_reach(options, GAIN_ROWS);
    pass->subtracts = !pass->stops_high && reach < all && options->picture.sample == options->output;
    pass->columns = (uint32_t)(pass->stops_high || pass->subtracts ? reach : all);
}

static size_t line_count(const device_filter *filter) {
    return divide_up(filter->pass.height, 2);
}

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the filter's working buffers");
}

static ceria_status allocate_lines(const device_filter *filter, size_t count, const device_fft *fft,
                                   const ceria_device_info *device, ceria_view *lines, ceria_error *error) {
    const size_t pitch = ceria__device_fft_pitch(fft);
    if (count > device->max_buffer_bytes / pitch)
        return ceria_set_error(
            error, CERIA_NO_MEMORY, "a picture of %ux%u needs a buffer of %.0f MiB, and %s allows %zu MiB",
            filter->pass.width, filter->pass.height, (double)count * (double)pitch / (1 << 20), device->name,
            device->max_buffer_bytes >> 20);
    *lines = ceria_alloc(filter->scheduler, count * pitch);
    if (!lines->buffer)
        return no_memory(error);
    *lines = ceria_matrix(*lines, pitch);
    return CERIA_OK;
}

static bool tabulate_terms(device_filter *filter, const ceria_filter_options *options) {
    const size_t columns = filter->pass.columns, height = filter->pass.height;
    filter->terms = ceria_alloc(filter->scheduler, (columns + height) * sizeof(float[2]));
    float(*const terms)[2] =
        filter->terms.buffer ? ceria_acquire(filter->scheduler, filter->terms, NULL) : NULL;
    const double cutoffs[2] = {options->cutoff,
                               options->band == CERIA_BAND_PASS ? options->upper_cutoff : options->cutoff};
    for (size_t side = 0; terms && side < 2; side++) {
        for (size_t x = 0; x < columns; x++)
            terms[x][side] = ceria__gain_line_term(options, cutoffs[side], GAIN_COLUMNS, x);
        for (size_t bin = 0; bin < height; bin++)
            terms[columns + ceria__device_fft_place(&filter->columns, bin)][side] =
                ceria__gain_bin_term(options, cutoffs[side], GAIN_COLUMNS, bin);
    }
    return terms;
}

static ceria_status prepare(device_filter *filter, const ceria_filter_options *options,
                            const ceria_device_info *device, ceria_error *error) {
    device_fft *const rows = &filter->rows, *const columns = &filter->columns;
    ceria_status status = ceria__device_fft_design(
        rows, filter->pass.width, (device_wishes){sizeof(float), LINES_OF_ROWS, false}, device, error);
    if (status == CERIA_OK)
        status = ceria__device_fft_design(columns, filter->pass.height,
                                          (device_wishes){sizeof(float), 1, false}, device, error);
    if (status == CERIA_OK)
        status = allocate_lines(filter, filter->pass.columns, columns, device, &filter->spectrum, error);
    if (status == CERIA_OK && device_fft_is_long(rows))
        status = allocate_lines(filter, line_count(filter), rows, device, &filter->lines, error);
    if (status == CERIA_OK)
        status = ceria__device_fft_tabulate(rows, filter->scheduler, error);
    if (status == CERIA_OK)
        status = ceria__device_fft_tabulate(columns, filter->scheduler, error);
    if (status != CERIA_OK)
        return status;

    filter->level = ceria_alloc(filter->scheduler, sizeof(float));
    filter->pass.row_order = rows->order;
    return filter->level.buffer && tabulate_terms(filter, options) ? CERIA_OK : no_memory(error);
}

static void *plan_filter(ceria_scheduler *scheduler, const ceria_filter_options *options,
                         const ceria_device_info *device, ceria_error *error) {
    device_filter *const filter = malloc(sizeof *filter);
    if (!filter) {
        no_memory(error);
        return NULL;
    }
    const ceria_picture *const picture = &options->picture;
    *filter = (device_filter){
        .scheduler = scheduler,
        .device = options->device,
        .pass = {.width = (uint32_t)picture->width,
                 .height = (uint32_t)picture->height,
                 .channels = (uint32_t)picture->channels,
                 .is_ideal = options->shape == CERIA_IDEAL,
                 .is_gaussian = options->shape == CERIA_GAUSSIAN,
                 .stops_low = options->band != CERIA_LOW_PASS,
                 .stops_high = options->band != CERIA_HIGH_PASS,
                 .scale = (float)(0.5 / (double)picture->width / (double)picture->height),
                 .maxval = (float)options->maxval},
        .in_bytes = ceria_sample_bytes(picture->sample),
        .out_bytes = ceria_sample_bytes(options->output),
    };
    choose_columns(&filter->pass, options);
    if (prepare(filter, options, device, error) == CERIA_OK)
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

static void spawn_rows_forward(const device_filter *filter, const pass_params *params, ceria_view in) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    const size_t lines = line_count(filter);
    if (!device_fft_is_long(&filter->rows)) {
        spawn(filter, params,
              &(ceria_job){.task = &kernels->rows_forward,
                           .in = {filter->rows.line_tables, in},
                           .out = {filter->spectrum, filter->level},
                           .range = {lines}});
        return;
    }
    spawn(filter, params,
          &(ceria_job){.task = &kernels->pack_rows,
                       .in = {in},
                       .out = {filter->lines, filter->level},
                       .range = {filter->pass.width, lines}});
    ceria__device_fft_spawn(&filter->rows, filter->scheduler, filter->device, filter->lines, false);
    spawn(filter, params,
          &(ceria_job){.task = &kernels->separate_rows,
                       .in = {filter->lines},
                       .out = {filter->spectrum},
                       .range = {filter->pass.columns, lines}});
}

static void spawn_columns(const device_filter *filter, const pass_params *params) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    if (!device_fft_is_long(&filter->columns)) {
        spawn(filter, params,
              &(ceria_job){.task = &kernels->columns,
                           .in = {filter->columns.line_tables, filter->terms},
                           .out = {filter->spectrum},
                           .range = {filter->pass.columns}});
        return;
    }
    ceria__device_fft_spawn(&filter->columns, filter->scheduler, filter->device, filter->spectrum, false);
    spawn(filter, params,
          &(ceria_job){.task = &kernels->gain,
                       .in = {filter->terms},
                       .out = {filter->spectrum},
                       .range = {filter->pass.height, filter->pass.columns}});
    ceria__device_fft_spawn(&filter->columns, filter->scheduler, filter->device, filter->spectrum, true);
}

static void spawn_rows_back(const device_filter *filter, const pass_params *params, ceria_view in,
                            ceria_view out) {
    const filter_kernels *const kernels = &ceria__filter_kernels;
    const size_t lines = line_count(filter);
    const bool is_grey = filter->pass.channels == 1;
    const ceria_view original = filter->pass.subtracts ? in : filter->level;
    if (!device_fft_is_long(&filter->rows)) {
        spawn(filter, params,
              &(ceria_job){.task = &kernels->rows_back[is_grey],
                           .in = {filter->rows.line_tables, filter->spectrum, filter->level, original},
                           .out = {out},
                           .range = {lines}});
        return;
    }
    spawn(filter, params,
          &(ceria_job){.task = &kernels->merge_rows,
                       .in = {filter->spectrum},
                       .out = {filter->lines},
                       .range = {filter->pass.width / 2 + 1, lines}});
    ceria__device_fft_spawn(&filter->rows, filter->scheduler, filter->device, filter->lines, true);
    spawn(filter, params,
          &(ceria_job){.task = &kernels->unpack_rows[is_grey],
                       .in = {filter->lines, filter->level, original},
                       .out = {out},
                       .range = {filter->pass.width, lines}});
}

static void spawn_passes(const void *plan, ceria_view in, ceria_view out, size_t channel) {
    const device_filter *const filter = plan;
    pass_params params = {filter->pass, filter->rows.line, filter->in_bytes};
    params.pass.channel = (uint32_t)channel;
    spawn_rows_forward(filter, &params, in);
    params.line = filter->columns.line;
    spawn_columns(filter, &params);
    params.line = filter->rows.line;
    params.sample_bytes = filter->out_bytes;
    spawn_rows_back(filter, &params, in, out);
}

const filter_engine ceria__filter_on_device = {
    .plan = plan_filter, .spawn = spawn_passes, .free = free_filter};
