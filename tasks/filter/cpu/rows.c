/* Passes 1 and 3: between batches of the picture's rows and the spectrum. */
#include "common/lane_limits.h"
#include "fft/cpu/line/gains.h"
#include "filter/level.h"
#include "passes.h"
#include "planes.h"
#include "spectrum.h"

#include <stdlib.h>

static float level_of(const cpu_plan *plan, const ceria_span *span, size_t channel) {
    const void *rows[LEVEL_GRID];
    for (size_t i = 0; i < LEVEL_GRID; i++)
        rows[i] = (const char *)span->data + level_line(i, span->rows) * span->pitch;
    return estimate_level(&plan->options, rows, channel);
}

/* ---- A batch of rows ---- */

/* A point's real and imaginary parts share a cache line, so the two halves of a batch take turns at this many
 * pixels. They stay in the first-level cache meanwhile. */
enum { SEGMENT = 256 };

/* Up to `count` rows from `row` on; the last row alone when there are none. */
static pixel_rows some_rows(pixel_rows all, size_t row, size_t count) {
    const size_t first = smaller(row, all.rows - 1);
    return (pixel_rows){all.top + first * all.pitch, smaller(all.rows - first, count), all.pitch, all.sample};
}

static pixel_rows batch_rows(const ceria_span *span, ceria_sample sample, size_t batch) {
    return some_rows((pixel_rows){span->data, span->rows, span->pitch, sample}, batch * BATCH_ROWS,
                     BATCH_ROWS);
}

/* The working memory for a batch's planes, unless the plan keeps them all. */
static size_t scratch_bytes(const cpu_plan *plan) {
    return plan->keeps_planes ? 0 : plan->planes_bytes;
}

/* Where a batch's planes are. `scratch` is the memory after the line. */
static char *planes_memory(const ceria_call *call, size_t batch, char *scratch) {
    const cpu_plan *const plan = call->in[0].data;
    return plan->keeps_planes ? (char *)call->out[1].data + batch * plan->planes_bytes : scratch;
}

/* The planes for `rows`, in `memory` unless the picture is grey. With `splits` they get the rows' samples. */
static planes planes_for(const cpu_plan *plan, pixel_rows rows, char *memory, bool splits) {
    planes all = {rows, plan->options.picture.channels, .width = plan->rows.length};
    if (all.count == 1)
        return all;
    all.first.top = memory;
    all.first.pitch = plane_pitch(plan, rows.sample);
    all.apart = BATCH_ROWS * all.first.pitch;
    if (splits)
        split_channels(&rows, &all);
    return all;
}

/* `count` planes from `first` on, of this batch or a `later` one, if they are kept. */
static region kept_planes(const cpu_plan *plan, const planes *all, size_t later, size_t first, size_t count) {
    if (!plan->keeps_planes)
        return (region){0};
    return (region){all->first.top + later * plan->planes_bytes + first * all->apart, count * all->apart, 0,
                    1};
}

/* The rows of one channel that are a line's real parts (half 0) or its imaginary parts. */
static pixel_rows half_of(const planes *all, size_t channel, size_t half) {
    return some_rows(plane_of(all, channel), half * LANES, LANES);
}

static region batch_of_picture(const ceria_span *span, size_t batch) {
    const size_t top = batch * BATCH_ROWS;
    if (top >= span->rows)
        return (region){0};
    return (region){.run = (const char *)span->data + top * span->pitch,
                    .run_bytes = span->row_bytes,
                    .pitch = span->pitch,
                    .runs = smaller(span->rows - top, BATCH_ROWS)};
}

/* With mirrored edges a batch's even and odd rows lie apart, so it takes two regions. */
static region batch_of_spectrum(const cpu_plan *plan, void *spectrum, size_t batch, bool is_second) {
    const size_t top = batch * BATCH_ROWS;
    const bool is_split = is_mirrored(plan) && block_is_line(plan);
    if (batch >= plan->batches || (is_second && !is_split))
        return (region){0};
    const size_t slot =
        is_split ? plan->row_slots[top + (is_second ? BATCH_ROWS - 1 : 0)] : spectrum_slot(plan, top);
    return (region){.run = (const char *)(spectrum_block(plan, spectrum, 0) + slot),
                    .run_bytes = (is_split ? LANES : BATCH_ROWS) * sizeof(point),
                    .pitch = plan->block_points * sizeof(point),
                    .runs = plan->blocks};
}

/* ---- Pass 1 ---- */

static void load_line(const cpu_plan *plan, const planes *source, size_t channel, float level, point *line) {
    const pixel_rows halves[] = {half_of(source, channel, 0), half_of(source, channel, 1)};
    for (size_t x = 0, width = plan->rows.length; x < width; x += SEGMENT)
        for (size_t half = 0; half < 2; half++)
            load_pixels(
                &halves[half], level,
                &(line_part){(reals *)line + half, plan->rows.sample_slot, x, smaller(x + SEGMENT, width)});
}

static ceria_status transform_rows(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const pass_params *const params = call->params;
    const ceria_picture *const picture = &plan->options.picture;
    const ceria_span *const in = &call->in[1];
    const size_t line_bytes = round_up(plan->rows.slots * sizeof(point), CACHE_LINE);
    point *const line = ceria_scratch(call, line_bytes + scratch_bytes(plan));
    if (!line)
        return no_memory_for_line(call, &plan->rows);
    const bool has_levels = plan->rank_count > 1; /* from jobs that fetched the rows for them */
    const bool splits = !plan->keeps_planes || params->channel == 0;
    float levels[CERIA_MAX_CHANNELS];
    for (size_t i = 0; i < params->channel_count; i++) {
        spectrum_header *const spectrum = channel_spectrum(plan, call->out, i);
        levels[i] = has_levels ? spectrum->level : level_of(plan, in, params->channel + i);
        if (call->begin[0] == 0 && !has_levels)
            spectrum->level = levels[i];
    }

    for (size_t batch = call->begin[0]; batch < call->end[0]; batch++) {
        const planes source = planes_for(plan, batch_rows(in, picture->sample, batch),
                                         planes_memory(call, batch, (char *)line + line_bytes), splits);
        for (size_t i = 0; i < params->channel_count; i++) {
            load_line(plan, &source, params->channel + i, levels[i], line);
            void *const spectrum = channel_spectrum(plan, call->out, i);
            const region needed[] = {
                batch_of_spectrum(plan, spectrum, batch, false),
                batch_of_spectrum(plan, spectrum, batch, true),
                splits && i + 1 == params->channel_count ? batch_of_picture(in, batch + 1) : (region){0},
                kept_planes(plan, &source, batch + 1 < plan->batches, params->channel,
                            splits ? source.count : 1)};
            prefetcher ahead =
                prefetch_over(fft_points_visited(&plan->rows), needed, plan->prefetches ? 4 : 0);
            transform_samples_to_band(&plan->rows, line, &ahead);
            store_batch(plan, line, spectrum, batch * BATCH_ROWS);
        }
    }
    return CERIA_OK;
}

/* ---- Pass 3 ---- */

/* The inverse transforms of LANES rows of one channel. The rule says what must still be added to them. */
typedef struct row_results {
    line_part part;
    pixel_rule rule;
    pixel_rows out; /* not for peaks */
    size_t top, channel;
} row_results;

typedef void row_ending(const ceria_call *call, row_results *results);

static void store_rows(const ceria_call *call, row_results *results) {
    (void)call;
    store_pixels(&results->part, &results->rule, &results->out);
}

static void add_source(row_results *results) {
    if (results->rule.source)
        add_pixels(&results->rule, &results->part);
    results->rule.source = NULL;
}

static void store_peaks(const ceria_call *call, row_results *results) {
    add_source(results);
    const line_part *const part = &results->part;
    const int32_t kept_bits = results->rule.takes_magnitude ? INT32_MAX : -1;
    reals peaks = broadcast(-INFINITY);
    _Pragma("GCC unroll 4") for (size_t x = 0; x < part->end; x++) {
        peaks = greater((reals)((integers)part->values[2 * (size_t)part->slot[x]] & kept_bits), peaks);
    }
    const ceria_span *const out = &call->out[0];
    for (size_t row = 0; row < LANES && results->top + row < out->rows; row++) {
        float *const of_row = (float *)((char *)out->data + (results->top + row) * out->pitch);
        of_row[results->channel] = fmaxf(peaks[row] + results->rule.level, 0);
    }
}

static void store_stretched(const ceria_call *call, row_results *results) {
    add_source(results);
    const line_part part = results->part;
    const float factor = *(const float *)call->in[3].data, level = results->rule.level;
    _Pragma("GCC unroll 4") for (size_t x = part.begin; x < part.end; x++) {
        reals *const value = &part.values[2 * (size_t)part.slot[x]];
        *value = (*value + level) * factor;
    }
    results->rule.level = 0;
    store_rows(call, results);
}

/* True if the job is the one that writes the output's pixels. */
static bool has_last_colour(const ceria_call *call) {
    const ceria_picture *const picture = &((const cpu_plan *)call->in[0].data)->options.picture;
    const pass_params *const params = call->params;
    return params->channel + params->channel_count == picture->channels - picture->alpha;
}

/* Leaves the batch's rows of the job's channel number `index` in the line. */
static void invert_batch(const ceria_call *call, size_t batch, size_t index, const planes *out, point *line) {
    const cpu_plan *const plan = call->in[0].data;
    const pass_params *const params = call->params;
    const bool is_last = index + 1 == params->channel_count, merges = is_last && has_last_colour(call);
    const bool is_grey = plan->options.picture.channels == 1;
    load_batch(plan, channel_spectrum(plan, &call->in[1], index), batch * BATCH_ROWS, line);
    void *const next = channel_spectrum(plan, &call->in[1], is_last ? 0 : index + 1);
    /* A colour picture's source was split before the first channel, so it is the next that is due. */
    const region needed[] = {kept_planes(plan, out, 0, merges ? 0 : params->channel, merges ? out->count : 1),
                             merges ? batch_of_picture(&call->out[0], batch) : (region){0},
                             is_last && plan->by_difference && !plan->keeps_planes
                                 ? batch_of_picture(&call->in[2], batch + !is_grey)
                                 : (region){0},
                             batch_of_spectrum(plan, next, batch + is_last, false),
                             batch_of_spectrum(plan, next, batch + is_last, true)};
    prefetcher ahead = prefetch_over(fft_points_visited(&plan->rows), needed, plan->prefetches ? 5 : 0);
    transform_band_to_samples(&plan->rows, line, &ahead);
}

/* Completes `results` for each half of the batch, and hands them to `end`. */
static void end_segment(const ceria_call *call, row_results results, point *line, const planes *source,
                        const planes *out, row_ending *end) {
    const cpu_plan *const plan = call->in[0].data;
    for (size_t half = 0; half * LANES < source->first.rows; half++, results.top += LANES) {
        const pixel_rows added = half_of(source, results.channel, half);
        row_results own = results;
        own.part.values = half ? &line->re : &line->im;
        own.rule.source = plan->by_difference ? &added : NULL;
        own.out = half_of(out, results.channel, half);
        end(call, &own);
    }
}

static void restore_batch(const ceria_call *call, size_t batch, point *line, const planes *source,
                          const planes *out, row_ending *end) {
    const cpu_plan *const plan = call->in[0].data;
    const pass_params *const params = call->params;
    const size_t width = plan->rows.length, step = end == store_peaks ? width : SEGMENT;
    for (size_t i = 0; i < params->channel_count; i++) {
        invert_batch(call, batch, i, out, line);
        const float level = channel_spectrum(plan, &call->in[1], i)->level;
        for (size_t x = 0; x < width; x += step) {
            const row_results results = {
                .part = {.slot = plan->rows.sample_slot, .begin = x, .end = smaller(x + step, width)},
                .rule = {.source_level = level,
                         .source_weight = plan->form.base,
                         .level = plan->form.keeps_mean ? level : 0,
                         .takes_magnitude = !plan->form.keeps_mean,
                         .maxval = (float)plan->options.maxval},
                .top = batch * BATCH_ROWS,
                .channel = params->channel + i};
            end_segment(call, results, line, source, out, end);
        }
    }
}

static ceria_status restore_rows(const ceria_call *call, row_ending *end) {
    const cpu_plan *const plan = call->in[0].data;
    const ceria_picture *const picture = &plan->options.picture;
    const ceria_sample output = plan->options.output;
    const bool writes_pixels = end != store_peaks;
    /* Alpha goes from the source's planes to the output, in case the two pictures are one. */
    const bool splits = !plan->keeps_planes &&
                        (plan->by_difference || (picture->alpha && writes_pixels && !plan->output_planes));
    const size_t line_bytes = round_up(plan->rows.slots * sizeof(point), CACHE_LINE);
    point *const line = ceria_scratch(call, line_bytes + scratch_bytes(plan));
    if (!line)
        return no_memory_for_line(call, &plan->rows);

    for (size_t batch = call->begin[0]; batch < call->end[0]; batch++) {
        char *const memory = planes_memory(call, batch, (char *)line + line_bytes);
        const planes source =
            planes_for(plan, batch_rows(&call->in[2], picture->sample, batch), memory, splits);
        const pixel_rows pixels = batch_rows(&call->out[0], output, batch);
        const planes out =
            writes_pixels ? planes_for(plan, pixels, memory + plan->output_planes, false) : source;
        restore_batch(call, batch, line, &source, &out, end);
        if (writes_pixels && out.count > 1 && has_last_colour(call))
            merge_channels(&out, &pixels);
    }
    return CERIA_OK;
}

static ceria_status invert_rows(const ceria_call *call) {
    return restore_rows(call, store_rows);
}

static ceria_status find_row_peaks(const ceria_call *call) {
    return restore_rows(call, store_peaks);
}

static ceria_status stretch_rows(const ceria_call *call) {
    return restore_rows(call, store_stretched);
}

const cpu_passes FOR_ISA(ceria__filter_passes) = {.rows_forward = transform_rows,
                                                  .columns = filter_columns,
                                                  .rows_inverse = invert_rows,
                                                  .magnitudes = measure_columns,
                                                  .row_peaks = find_row_peaks,
                                                  .rows_stretched = stretch_rows,
                                                  .shared_columns = filter_shared_columns,
                                                  .shared_magnitudes = measure_shared_columns,
                                                  .rows_of_magnitudes = draw_magnitudes};
