/* Designs the CPU passes for one size and filter, and fills their tables. */
#include "fft/cosine/mirror_order.h"
#include "fft/roots.h"
#include "plan.h"

/* Decides which bins are computed, and sizes the transforms for them. */
static void choose_bins(cpu_plan *plan) {
    const size_t width = plan->options.picture.width, height = plan->options.picture.height,
                 lanes = plan->isa.lanes;
    size_t across = ceria__gain_reach(&plan->options, GAIN_ROWS),
           down = ceria__gain_reach(&plan->options, GAIN_COLUMNS);
    /* A difference costs about a tenth more, which the blocks that it leaves out must pay for. */
    plan->by_difference = plan->form.base != 0 && across < width * (is_mirrored(plan) ? 8 : 4) / 10;
    if (plan->form.base != 0 && !plan->by_difference) {
        across = width;
        down = height;
    }
    ceria__plan_fft(&plan->rows, (fft_needs){width, lanes, sizeof(float), .band = across});
    ceria__plan_fft(&plan->columns, (fft_needs){height, lanes, sizeof(float), .band = down});
    plan->blocks = divide_up(smaller(across, width / 2 + 1), lanes);
    if (!is_mirrored(plan))
        return;
    /* Where coefficient n - k has no gain, a block takes twice as many of the low ones instead. */
    plan->low_blocks = smaller(plan->blocks, (width - across + 1) / lanes) / 2;
    plan->blocks -= plan->low_blocks;
    plan->pairs_with_gain = smaller(down, height / 2 + 1);
    plan->has_high_gain = 2 * down > height;
}

static void choose_gain(cpu_plan *plan) {
    const gain_form form = plan->form;
    /* A row's transforms double it. With mirrored edges, so do a column's. */
    const double unit =
        (is_mirrored(plan) ? 0.25 : 0.5) / (double)plan->rows.length / (double)plan->columns.length;
    const bool has_base = form.base != 0 && !plan->by_difference;
    /* A high-pass is computed as such, since 1 minus the low-pass would lose its small values. */
    plan->computed = form.has_two_cutoffs ? CERIA_BAND_PASS : has_base ? CERIA_HIGH_PASS : CERIA_LOW_PASS;
    plan->scale = (float)(unit * (plan->computed == CERIA_HIGH_PASS ? -form.weight : form.weight));
    const bool flattens = plan->options.band == CERIA_FLATTEN;
    plan->offset = has_base && form.keeps_mean && !flattens ? (float)unit : 0;
    plan->mean_gain = flattens ? (float)unit : 0;
}

static void choose_planes(cpu_plan *plan, size_t colours) {
    const ceria_filter_options *const options = &plan->options;
    if (options->picture.channels == 1)
        return;
    const size_t rows = options->picture.channels * 2 * plan->isa.lanes;
    plan->output_planes =
        options->output == options->picture.sample ? 0 : rows * plane_pitch(plan, options->picture.sample);
    plan->planes_bytes = plan->output_planes + rows * plane_pitch(plan, options->output);
    /* Taking turns costs a little while the spectra fit the cache, and nothing beyond that. Several ranks are
     * used for pictures that are large. A stretch needs all spectra at once. */
    const bool is_large = plan->rank_count > 1 || colours * plan->spectrum_bytes > last_cache_bytes() / 2;
    plan->keeps_planes = is_large && !options->stretch &&
                         most_batches(plan) * plan->planes_bytes < (colours - 1) * plan->spectrum_bytes;
}

void ceria__design_filter(cpu_plan *plan, const ceria_filter_options *options, size_t colours, size_t rank,
                          size_t rank_count) {
    const size_t width = options->picture.width, height = options->picture.height;
    const size_t lines = divide_up(height, 2) < width / 2 + 1 ? divide_up(height, 2) : width / 2 + 1;
    *plan = (cpu_plan){.options = *options, .rank = rank, .rank_count = rank_count};
    plan->isa = choose_instruction_set(lines);
    plan->form = gain_form_of(options);
    choose_bins(plan);
    choose_gain(plan);
    const size_t batch_rows = 2 * plan->isa.lanes;
    plan->batches = divide_up(ceria_even_share(height, plan->rank, plan->rank_count).count, batch_rows);
    /* The spare point keeps a share's blocks out of each other's cache sets, as slots do whole ones. */
    plan->block_points = spectrum_slot(plan, most_batches(plan) * batch_rows) + (plan->rank_count > 1);
    plan->spectrum_bytes =
        sizeof(spectrum_header) +
        round_up(round_up(plan->blocks, plan->rank_count) * block_bytes(plan), sizeof(spectrum_header));
    choose_planes(plan, colours);
    plan->prefetches = plan->spectrum_bytes > ceria_get_machine()->l2_bytes / 2 * 3;
}

static const float *tabulate_bin_terms(const cpu_plan *plan, double cutoff, arena *memory) {
    const size_t height = plan->columns.length, each = plan->has_high_gain ? 2 : 1;
    const size_t count = is_mirrored(plan) ? each * plan->pairs_with_gain : height;
    float *const terms = arena_take(memory, is_mirrored(plan) ? count : plan->columns.slots, sizeof *terms);
    for (size_t i = 0; terms && i < count; i++) {
        const size_t bin = i % each ? height - i / each : i / each;
        terms[is_mirrored(plan) ? i : plan->columns.bin_slot[i]] =
            ceria__gain_bin_term(&plan->options, cutoff, GAIN_COLUMNS, bin);
    }
    return terms;
}

static gain_terms tabulate_gain(const cpu_plan *plan, double cutoff, arena *memory) {
    const size_t lanes = plan->isa.lanes, parts = is_mirrored(plan) ? 2 : 1,
                 count = plan->blocks * parts * lanes;
    float *const of_column = arena_take(memory, count, sizeof *of_column);
    for (size_t i = 0; of_column && i < count; i++) {
        const size_t column = block_column(plan, i / lanes / parts, i / lanes % parts, i % lanes);
        of_column[i] = ceria__gain_line_term(&plan->options, cutoff, GAIN_COLUMNS, column);
    }
    return (gain_terms){of_column, tabulate_bin_terms(plan, cutoff, memory)};
}

static pair_table tabulate_pairs(const cpu_plan *plan, const fft_plan *line, arena *memory) {
    const size_t n = line->length, count = n / 2 + plan->isa.lanes;
    bin_pair *const pairs = arena_take(memory, count, sizeof *pairs);
    for (size_t i = 0; pairs && i < count; i++) {
        const size_t k = smaller(i, n / 2);
        pairs[i] = (bin_pair){line->bin_slot[k], line->bin_slot[k ? n - k : 0]};
    }
    rotation *const rotations = is_mirrored(plan) ? arena_take(memory, count, sizeof *rotations) : NULL;
    if (rotations) /* roots turn clockwise, so a step just short of a full turn goes the other way */
        ceria__put_roots((complex_table){rotations, sizeof(float), 1}, 0, 1,
                         (root_series){4 * n, 0, 4 * n - 1, n / 2 + 1});
    for (size_t i = n / 2 + 1; rotations && i < count; i++)
        rotations[i] = rotations[n / 2];
    return (pair_table){pairs, rotations};
}

/* Makes the line take and give its samples in the order that a DCT needs. */
static void reorder_samples(fft_plan *line, arena *memory) {
    uint32_t *const slots = arena_take(memory, line->length, sizeof *slots);
    for (size_t i = 0; slots && i < line->length; i++)
        slots[i] = line->sample_slot[mirror_order(i, line->length)];
    line->sample_slot = slots;
}

static const uint32_t *tabulate_row_slots(const cpu_plan *plan, arena *memory) {
    /* For the largest share, since every rank must allocate the same. */
    const size_t count = most_batches(plan) * 2 * plan->isa.lanes;
    uint32_t *const slots = arena_take(memory, count, sizeof *slots);
    for (size_t row = 0; slots && row < count; row++)
        slots[row] = block_is_line(plan) && row < plan->columns.length ? plan->columns.sample_slot[row]
                                                                       : (uint32_t)spectrum_slot(plan, row);
    return slots;
}

bool ceria__tabulate_filter(void *opaque, arena *memory) {
    cpu_plan *const plan = opaque;
    if (!ceria__fft_tabulate(&plan->rows, memory) || !ceria__fft_tabulate(&plan->columns, memory))
        return false;
    plan->row_pairs = tabulate_pairs(plan, &plan->rows, memory);
    plan->upper = plan->lower = tabulate_gain(plan, plan->options.cutoff, memory);
    if (plan->form.has_two_cutoffs)
        plan->upper = tabulate_gain(plan, plan->options.upper_cutoff, memory);
    if (is_mirrored(plan)) {
        reorder_samples(&plan->rows, memory);
        reorder_samples(&plan->columns, memory);
        plan->column_pairs = tabulate_pairs(plan, &plan->columns, memory);
        plan->row_slots = tabulate_row_slots(plan, memory);
    }
    return true;
}
