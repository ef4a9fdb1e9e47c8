/* Plans the three passes for the CPU workers, and spawns them. */
#include "cpu_engine.h"

#include <stdlib.h>

/* ---- Tasks ---- */

DEFINE_PASS(rows_forward, rows_forward, "FILTER_ROWS_FORWARD", BYTES(CERIA_INPUT, "picture", 0),
            BYTES(CERIA_OUTPUT, "spectrum", 0), BYTES(CERIA_OUTPUT, "planes", 0));
DEFINE_PASS(columns, columns, "FILTER_COLUMNS", BYTES(CERIA_OUTPUT, "spectrum", 0));
DEFINE_PASS(rows_inverse, rows_inverse, "FILTER_ROWS_INVERSE", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE),
            BYTES(CERIA_OUTPUT, "result", CERIA_IN_PLACE | CERIA_OWN_SHARE),
            BYTES(CERIA_OUTPUT, "planes", 0));
DEFINE_PASS(row_peaks, row_peaks, "FILTER_ROW_PEAKS", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE), BYTES(CERIA_OUTPUT, "peaks", CERIA_OWN_SHARE));
DEFINE_PASS(rows_stretched, rows_stretched, "FILTER_ROWS_STRETCHED", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE), BYTES(CERIA_INPUT, "factor", 0),
            BYTES(CERIA_OUTPUT, "result", CERIA_IN_PLACE | CERIA_OWN_SHARE));
DEFINE_PASS(magnitudes, magnitudes, "SPECTRUM_MAGNITUDES", BYTES(CERIA_OUTPUT, "spectrum", 0),
            BYTES(CERIA_OUTPUT, "magnitudes", 0));

/* ---- Planning ---- */

static void free_filter(void *opaque) {
    cpu_filter *const filter = opaque;
    ceria_free(filter->scheduler, filter->tables);
    free(filter);
}

/* For the first `colours` channels, shared among `rank_count` ranks. */
static cpu_filter *plan_channels(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                 size_t colours, size_t rank_count, size_t *work_bytes, ceria_error *error) {
    cpu_filter *const filter = malloc(sizeof *filter);
    if (!filter) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a filter");
        return NULL;
    }
    cpu_plan plan;
    ceria__design_filter(&plan, options, colours, rank_count > 1 ? ceria_rank(scheduler) : 0, rank_count);
    const size_t together = plan.keeps_planes ? 1 : colours;
    const ceria_view planes =
        reserve_bytes(work_bytes, plan.keeps_planes ? most_batches(&plan) * plan.planes_bytes : 0);
    *filter = (cpu_filter){.scheduler = scheduler,
                           .spectra = reserve_bytes(work_bytes, together * plan.spectrum_bytes),
                           .planes = planes,
                           .spectrum_bytes = plan.spectrum_bytes,
                           .colours = colours,
                           .together = together,
                           .batches = plan.batches,
                           .blocks = plan.blocks,
                           .is_small = is_small_picture(&options->picture),
                           .rank_count = rank_count,
                           .block_bytes = block_bytes(&plan)};
    if (rank_count > 1)
        ceria__plan_rounds(filter, work_bytes);
    if (ceria__keep_plan(scheduler, &plan, sizeof plan, ceria__tabulate_filter, &filter->tables, error))
        return filter;
    free_filter(filter);
    return NULL;
}

static void *plan_on_cpu(ceria_scheduler *scheduler, const ceria_filter_options *options,
                         const ceria_device_info *device, size_t *work_bytes, ceria_error *error) {
    (void)device;
    return plan_channels(scheduler, options, options->picture.channels - options->picture.alpha, 1,
                         work_bytes, error);
}

static void *plan_on_ranks(ceria_scheduler *scheduler, const ceria_filter_options *options,
                           const ceria_device_info *device, size_t *work_bytes, ceria_error *error) {
    (void)device;
    return plan_channels(scheduler, options, options->picture.channels - options->picture.alpha,
                         ceria_rank_count(scheduler), work_bytes, error);
}

/* ---- Spawning ---- */

static void spawn_rows_forward(const cpu_filter *filter, ceria_view in, size_t channel) {
    spawn_pass(filter,
               (ceria_job){.task = task_for(filter, &rows_forward_tasks),
                           .in[1] = in,
                           .out = {filter->spectra, filter->planes},
                           .range = {filter->batches}},
               channel, 0);
}

/* These two take the channels from `channel` on that the filter has spectra for. */
static void spawn_first_passes(const cpu_filter *filter, ceria_view in, size_t channel) {
    if (filter->rank_count > 1) {
        ceria__spawn_shared_filter(filter, in, channel);
        return;
    }
    spawn_rows_forward(filter, in, channel);
    spawn_pass(filter,
               (ceria_job){.task = task_for(filter, &columns_tasks),
                           .out = {filter->spectra},
                           .range = {filter->together * filter->blocks}},
               channel, 0);
}

/* `job` has the task, the output and any factor. */
static void spawn_last_pass(const cpu_filter *filter, ceria_job job, ceria_view in, size_t channel) {
    job.in[1] = filter->spectra;
    job.in[2] = in;
    job.range[0] = filter->batches;
    spawn_pass(filter, job, channel, 0);
}

/* A copy of the plan whose parts are views of `work`. */
static cpu_filter with_work(const cpu_filter *plan, ceria_view work) {
    cpu_filter filter = *plan;
    filter.spectra = in_work(filter.spectra, work);
    filter.planes = in_work(filter.planes, work);
    for (size_t i = 0; i < INBOXES; i++)
        filter.inboxes[i] = in_work(filter.inboxes[i], work);
    return filter;
}

static void spawn_colours(const void *plan, ceria_view in, ceria_view out, ceria_view work) {
    const cpu_filter filter = with_work(plan, work);
    for (size_t channel = 0; channel < filter.colours; channel += filter.together) {
        spawn_first_passes(&filter, in, channel);
        spawn_last_pass(
            &filter, (ceria_job){.task = task_for(&filter, &rows_inverse_tasks), .out = {out, filter.planes}},
            in, channel);
    }
}

static void find_peaks(const void *plan, ceria_view in, ceria_view peaks, ceria_view work) {
    const cpu_filter filter = with_work(plan, work);
    spawn_first_passes(&filter, in, 0);
    spawn_last_pass(&filter, (ceria_job){.task = task_for(&filter, &row_peaks_tasks), .out = {peaks}}, in, 0);
}

static void stretch(const void *plan, ceria_view in, ceria_view factor, ceria_view out, ceria_view work) {
    const cpu_filter filter = with_work(plan, work);
    spawn_last_pass(
        &filter, (ceria_job){.task = task_for(&filter, &rows_stretched_tasks), .in[3] = factor, .out = {out}},
        in, 0);
}

const filter_engine ceria__filter_on_cpu = {plan_on_cpu, spawn_colours, free_filter, find_peaks, stretch};
const filter_engine ceria__filter_on_ranks = {plan_on_ranks, spawn_colours, free_filter, find_peaks, stretch};

static void spawn_magnitudes(const cpu_filter *plan, ceria_view in, ceria_view magnitudes, size_t channel,
                             ceria_view work) {
    const cpu_filter filter = with_work(plan, work);
    if (filter.rank_count > 1) {
        ceria__spawn_shared_magnitudes(&filter, in, magnitudes, channel);
        return;
    }
    spawn_rows_forward(&filter, in, channel);
    spawn_pass(&filter,
               (ceria_job){.task = task_for(&filter, &magnitudes_tasks),
                           .out = {filter.spectra, magnitudes},
                           .range = {filter.blocks}},
               channel, 0);
}

ceria_status ceria__spawn_magnitudes(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                     ceria_view in, ceria_view magnitudes, ceria_error *error) {
    /* A Butterworth filter keeps every column. */
    const ceria_filter_options options = {.picture = *picture,
                                          .output = CERIA_F32,
                                          .shape = CERIA_BUTTERWORTH,
                                          .cutoff = 1,
                                          .edges = CERIA_EDGES_WRAP};
    size_t work_bytes = 0;
    cpu_filter *const filter =
        plan_channels(scheduler, &options, 1, ceria_rank_count(scheduler), &work_bytes, error);
    if (!filter)
        return error->status;
    const ceria_view work = ceria_alloc(scheduler, work_bytes);
    if (work.buffer)
        spawn_magnitudes(filter, in, magnitudes, channel, work);
    ceria_free(scheduler, work);
    free_filter(filter);
    return work.buffer ? CERIA_OK
                       : ceria_set_error(error, CERIA_NO_MEMORY,
                                         "no memory for the spectrum of a %zux%zu picture (%zu MiB)",
                                         picture->width, picture->height, work_bytes >> 20);
}
