/* Plans the three passes for the CPU workers, and spawns them. */
#include "cpu_engine.h"
#include "filter/engine.h"

#include <stdlib.h>

/* ---- Tasks ---- */

DEFINE_PASS(rows_forward, rows_forward, "FILTER_ROWS_FORWARD", BYTES(CERIA_INPUT, "picture", 0),
            BYTES(CERIA_OUTPUT, "spectrum", 0));
DEFINE_PASS(columns, columns, "FILTER_COLUMNS", BYTES(CERIA_OUTPUT, "spectrum", 0));
DEFINE_PASS(rows_inverse, rows_inverse, "FILTER_ROWS_INVERSE", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE),
            BYTES(CERIA_OUTPUT, "result", CERIA_IN_PLACE | CERIA_OWN_SHARE));
DEFINE_PASS(row_peaks, row_peaks, "FILTER_ROW_PEAKS", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE), BYTES(CERIA_OUTPUT, "peaks", CERIA_OWN_SHARE));
DEFINE_PASS(rows_stretched, rows_stretched, "FILTER_ROWS_STRETCHED", BYTES(CERIA_INPUT, "spectrum", 0),
            BYTES(CERIA_INPUT, "picture", CERIA_OWN_SHARE), BYTES(CERIA_INPUT, "factor", 0),
            BYTES(CERIA_OUTPUT, "result", CERIA_IN_PLACE | CERIA_OWN_SHARE));
DEFINE_PASS(magnitudes, magnitudes, "SPECTRUM_MAGNITUDES", BYTES(CERIA_OUTPUT, "spectrum", 0),
            BYTES(CERIA_OUTPUT, "magnitudes", 0));

/* ---- Planning ---- */

/* All colours go through each pass together, unless their spectra would take more than this. */
enum { MOST_SPECTRA_BYTES = 512 << 20 };

static void free_filter(void *opaque) {
    cpu_filter *const filter = opaque;
    ceria_free(filter->scheduler, filter->tables);
    ceria_free(filter->scheduler, filter->spectra);
    for (size_t i = 0; i < INBOXES; i++)
        ceria_free(filter->scheduler, filter->inboxes[i]);
    free(filter);
}

static cpu_filter *plan_channels(ceria_scheduler *scheduler, const ceria_filter_options *options,
                                 size_t colours, ceria_error *error) {
    cpu_plan plan;
    if (ceria__design_filter(&plan, scheduler, options, error) != CERIA_OK)
        return NULL;
    const size_t together =
        options->stretch || colours * plan.spectrum_bytes <= MOST_SPECTRA_BYTES ? colours : 1;
    const size_t bytes = together * plan.spectrum_bytes;

    cpu_filter *const filter = malloc(sizeof *filter);
    if (filter) {
        const ceria_view spectra =
            (plan.rank_count > 1 ? ceria__alloc_to_exchange : ceria_alloc)(scheduler, bytes);
        *filter = (cpu_filter){.scheduler = scheduler,
                               .spectra = spectra,
                               .spectrum_bytes = plan.spectrum_bytes,
                               .colours = colours,
                               .together = together,
                               .batches = plan.batches,
                               .blocks = plan.blocks,
                               .rank_count = plan.rank_count,
                               .block_bytes = block_bytes(&plan)};
        if (plan.rank_count > 1)
            ceria__plan_shares(filter);
        /* Its wait also tells of a buffer that was refused. */
        if (ceria__keep_plan(scheduler, &plan, sizeof plan, ceria__tabulate_filter, &filter->tables, error))
            return filter;
        free_filter(filter);
        if (spectra.buffer)
            return NULL;
    }
    ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the spectrum of a %zux%zu picture (%zu MiB)",
                    options->picture.width, options->picture.height, bytes >> 20);
    return NULL;
}

static void *plan_filter(ceria_scheduler *scheduler, const ceria_filter_options *options,
                         const ceria_device_info *device, ceria_error *error) {
    (void)device;
    return plan_channels(scheduler, options, options->picture.channels - options->picture.alpha, error);
}

/* ---- Spawning ---- */

static void spawn_rows_forward(const cpu_filter *filter, ceria_view in, size_t channel) {
    spawn_pass(
        filter,
        (ceria_job){
            .task = &rows_forward_task, .in[1] = in, .out = {filter->spectra}, .range = {filter->batches}},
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
               (ceria_job){.task = &columns_task,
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

static void spawn_colours(const void *opaque, ceria_view in, ceria_view out) {
    const cpu_filter *const filter = opaque;
    for (size_t channel = 0; channel < filter->colours; channel += filter->together) {
        spawn_first_passes(filter, in, channel);
        spawn_last_pass(filter, (ceria_job){.task = &rows_inverse_task, .out = {out}}, in, channel);
    }
}

static void find_peaks(const void *filter, ceria_view in, ceria_view peaks) {
    spawn_first_passes(filter, in, 0);
    spawn_last_pass(filter, (ceria_job){.task = &row_peaks_task, .out = {peaks}}, in, 0);
}

static void stretch(const void *filter, ceria_view in, ceria_view factor, ceria_view out) {
    spawn_last_pass(filter, (ceria_job){.task = &rows_stretched_task, .in[3] = factor, .out = {out}}, in, 0);
}

const filter_engine ceria__filter_on_cpu = {.plan = plan_filter,
                                            .spawn_colours = spawn_colours,
                                            .free = free_filter,
                                            .find_peaks = find_peaks,
                                            .stretch = stretch};

ceria_status ceria__spawn_magnitudes(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                     ceria_view in, ceria_view magnitudes, ceria_error *error) {
    /* A Butterworth filter keeps every column. */
    const ceria_filter_options options = {.picture = *picture,
                                          .output = CERIA_F32,
                                          .shape = CERIA_BUTTERWORTH,
                                          .cutoff = 1,
                                          .edges = CERIA_EDGES_WRAP};
    cpu_filter *const filter = plan_channels(scheduler, &options, 1, error);
    if (!filter)
        return error->status;
    if (filter->rank_count > 1) {
        ceria__spawn_shared_magnitudes(filter, in, magnitudes, channel);
    } else {
        spawn_rows_forward(filter, in, channel);
        spawn_pass(filter,
                   (ceria_job){.task = &magnitudes_task,
                               .out = {filter->spectra, magnitudes},
                               .range = {filter->blocks}},
                   channel, 0);
    }
    free_filter(filter);
    return CERIA_OK;
}
