/* Plans the three passes for the CPU workers, and spawns them. */
#include "cpu_engine.h"
#include "filter/engine.h"
#include "filter/gain.h"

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

enum { PIXELS_TO_PREFETCH = 200000 };

static ceria_status design(cpu_plan *plan, const ceria_scheduler *scheduler,
                           const ceria_filter_options *options, ceria_error *error) {
    const size_t width = options->picture.width, height = options->picture.height;
    const size_t lines = divide_up(height, 2) < width / 2 + 1 ? divide_up(height, 2) : width / 2 + 1;
    *plan = (cpu_plan){
        .options = *options, .rank = ceria_rank(scheduler), .rank_count = ceria_rank_count(scheduler)};
    const ceria_status status = ceria__choose_instruction_set(lines, &plan->isa, error);
    if (status != CERIA_OK)
        return status;

    const size_t lanes = plan->isa.lanes;
    const size_t across = ceria__gain_reach(options, GAIN_ROWS),
                 down = ceria__gain_reach(options, GAIN_COLUMNS);
    /* A difference costs about a tenth more, which the blocks that it leaves out must pay for. */
    plan->by_difference = options->band == CERIA_HIGH_PASS && across < width * 4 / 10;
    const bool keeps_all = options->band == CERIA_HIGH_PASS && !plan->by_difference;
    ceria__fft_design(&plan->rows, (fft_needs){width, lanes, sizeof(float), .band = keeps_all ? 0 : across});
    ceria__fft_design(&plan->columns,
                      (fft_needs){height, lanes, sizeof(float), .band = keeps_all ? 0 : down});
    plan->batches = divide_up(ceria_even_share(height, plan->rank, plan->rank_count).count, 2 * lanes);
    plan->blocks = divide_up(keeps_all ? width / 2 + 1 : across, lanes);
    const size_t most_batches = divide_up(divide_up(height, plan->rank_count), 2 * lanes);
    /* The spare point keeps a share's blocks out of each other's cache sets, as slots do whole ones. */
    plan->block_points = spectrum_slot(plan, most_batches * 2 * lanes) + (plan->rank_count > 1);
    plan->prefetches = width * height >= PIXELS_TO_PREFETCH;
    /* The half is for pass 1, which leaves twice each row's spectrum. */
    plan->scale = (float)((plan->by_difference ? -0.5 : 0.5) / (double)width / (double)height);
    return CERIA_OK;
}

static size_t column_within_half(const cpu_plan *plan, size_t column) {
    return column < plan->rows.length / 2 ? column : plan->rows.length / 2;
}

static gain_terms tabulate_gain(const cpu_plan *plan, double cutoff, arena *memory) {
    const size_t columns = plan->blocks * plan->isa.lanes;
    float *const of_column = arena_take(memory, columns, sizeof *of_column);
    float *const of_slot = arena_take(memory, plan->columns.slots, sizeof *of_slot);
    for (size_t k = 0; of_column && k < columns; k++)
        of_column[k] =
            ceria__gain_line_term(&plan->options, cutoff, GAIN_COLUMNS, column_within_half(plan, k));
    for (size_t k = 0; of_slot && k < plan->columns.length; k++)
        of_slot[plan->columns.bin_slot[k]] = ceria__gain_bin_term(&plan->options, cutoff, GAIN_COLUMNS, k);
    return (gain_terms){of_column, of_slot};
}

static const bin_pair *tabulate_pairs(const cpu_plan *plan, arena *memory) {
    const size_t width = plan->rows.length, count = width / 2 + plan->isa.lanes;
    bin_pair *const pairs = arena_take(memory, count, sizeof *pairs);
    for (size_t column = 0; pairs && column < count; column++) {
        const size_t k = column_within_half(plan, column);
        pairs[column] = (bin_pair){plan->rows.bin_slot[k], plan->rows.bin_slot[k ? width - k : 0]};
    }
    return pairs;
}

static bool tabulate(void *opaque, arena *memory) {
    cpu_plan *const plan = opaque;
    if (!ceria__fft_tabulate(&plan->rows, memory) || !ceria__fft_tabulate(&plan->columns, memory))
        return false;
    plan->pairs = tabulate_pairs(plan, memory);
    plan->upper = plan->lower = tabulate_gain(plan, plan->options.cutoff, memory);
    if (plan->options.band == CERIA_BAND_PASS)
        plan->upper = tabulate_gain(plan, plan->options.upper_cutoff, memory);
    return true;
}

static void free_filter(void *opaque) {
    cpu_filter *const filter = opaque;
    ceria_free(filter->scheduler, filter->tables);
    ceria_free(filter->scheduler, filter->spectra);
    for (size_t i = 0; i < INBOXES; i++)
        ceria_free(filter->scheduler, filter->inboxes[i]);
    free(filter);
}

static void *plan_filter(ceria_scheduler *scheduler, const ceria_filter_options *options,
                         const ceria_device_info *device, ceria_error *error) {
    (void)device;
    cpu_plan plan;
    if (design(&plan, scheduler, options, error) != CERIA_OK)
        return NULL;
    const size_t block_bytes = plan.block_points * plan.isa.lanes * 2 * sizeof(float);
    const size_t spectrum_bytes =
        sizeof(spectrum_header) +
        round_up(round_up(plan.blocks, plan.rank_count) * block_bytes, sizeof(spectrum_header));
    const size_t bytes =
        (options->stretch ? options->picture.channels - options->picture.alpha : 1) * spectrum_bytes;

    cpu_filter *const filter = malloc(sizeof *filter);
    if (filter) {
        const ceria_view spectra =
            (plan.rank_count > 1 ? ceria__alloc_to_exchange : ceria_alloc)(scheduler, bytes);
        *filter = (cpu_filter){.scheduler = scheduler,
                               .spectra = spectra,
                               .spectrum = ceria_slice(spectra, 0, spectrum_bytes),
                               .batches = plan.batches,
                               .blocks = plan.blocks,
                               .rank_count = plan.rank_count,
                               .block_bytes = block_bytes};
        if (plan.rank_count > 1)
            ceria__plan_shares(filter);
        /* Its wait also tells of a buffer that was refused. */
        if (ceria__keep_plan(scheduler, &plan, sizeof plan, tabulate, &filter->tables, error))
            return filter;
        free_filter(filter);
        if (spectra.buffer)
            return NULL;
    }
    ceria_set_error(error, CERIA_NO_MEMORY, "no memory for the spectrum of a %zux%zu picture (%zu MiB)",
                    options->picture.width, options->picture.height, bytes >> 20);
    return NULL;
}

/* ---- Spawning ---- */

static void spawn_rows_forward(const cpu_filter *filter, ceria_view in, size_t channel) {
    spawn_pass(
        filter,
        (ceria_job){
            .task = &rows_forward_task, .in[1] = in, .out = {filter->spectrum}, .range = {filter->batches}},
        (pass_params){.channel = channel});
}

static void spawn_first_passes(const cpu_filter *filter, ceria_view in, size_t channel) {
    if (filter->rank_count > 1) {
        ceria__spawn_shared_filter(filter, in, channel);
        return;
    }
    spawn_rows_forward(filter, in, channel);
    spawn_pass(filter,
               (ceria_job){.task = &columns_task, .out = {filter->spectrum}, .range = {filter->blocks}},
               (pass_params){.channel = channel});
}

/* `job` has the task, the output and any factor. */
static void spawn_last_pass(const cpu_filter *filter, ceria_job job, ceria_view in, size_t channel) {
    job.in[1] = filter->spectrum;
    job.in[2] = in;
    job.range[0] = filter->batches;
    spawn_pass(filter, job, (pass_params){.channel = channel});
}

static void spawn_filter(const void *filter, ceria_view in, ceria_view out, size_t channel) {
    spawn_first_passes(filter, in, channel);
    spawn_last_pass(filter, (ceria_job){.task = &rows_inverse_task, .out = {out}}, in, channel);
}

static cpu_filter with_own_spectrum(const cpu_filter *filter, size_t channel) {
    cpu_filter own = *filter;
    own.spectrum.offset += channel * own.spectrum.row_bytes;
    return own;
}

static void find_peaks(const void *filter, ceria_view in, ceria_view peaks, size_t channel) {
    const cpu_filter own = with_own_spectrum(filter, channel);
    spawn_first_passes(&own, in, channel);
    spawn_last_pass(&own, (ceria_job){.task = &row_peaks_task, .out = {peaks}}, in, channel);
}

static void stretch(const void *filter, ceria_view in, ceria_view factor, ceria_view out, size_t channel) {
    const cpu_filter own = with_own_spectrum(filter, channel);
    spawn_last_pass(&own, (ceria_job){.task = &rows_stretched_task, .in[3] = factor, .out = {out}}, in,
                    channel);
}

const filter_engine ceria__filter_on_cpu = {.plan = plan_filter,
                                            .spawn = spawn_filter,
                                            .free = free_filter,
                                            .find_peaks = find_peaks,
                                            .stretch = stretch};

ceria_status ceria__spawn_magnitudes(ceria_scheduler *scheduler, const ceria_picture *picture, size_t channel,
                                     ceria_view in, ceria_view magnitudes, ceria_error *error) {
    /* Any smooth filter keeps every column. */
    const ceria_filter_options options = {.picture = *picture, .shape = CERIA_BUTTERWORTH, .cutoff = 1};
    cpu_filter *const filter = plan_filter(scheduler, &options, NULL, error);
    if (!filter)
        return error->status;
    if (filter->rank_count > 1) {
        ceria__spawn_shared_magnitudes(filter, in, magnitudes, channel);
    } else {
        spawn_rows_forward(filter, in, channel);
        spawn_pass(filter,
                   (ceria_job){.task = &magnitudes_task,
                               .out = {filter->spectrum, magnitudes},
                               .range = {filter->blocks}},
                   (pass_params){.channel = channel});
    }
    free_filter(filter);
    return CERIA_OK;
}
