/* Passes 1 and 3: between batches of the picture and the transposed half spectrum. */
#include "common/lane_limits.h"
#include "common/shuffles.h"
#include "fft/cpu/line/gains.h"
#include "filter/level.h"
#include "passes.h"
#include "pixels.h"

#include <stdlib.h>

static float level_of(const cpu_plan *plan, const ceria_span *span, size_t channel) {
    const void *rows[LEVEL_GRID];
    for (size_t i = 0; i < LEVEL_GRID; i++)
        rows[i] = (const char *)span->data + level_line(i, span->rows) * span->pitch;
    return estimate_level(&plan->options, rows, channel);
}

/* Up to LANES rows from `row` on; the last row alone when there are none. */
static pixel_rows rows_from(const ceria_call *call, const ceria_span *span, ceria_sample sample, size_t row) {
    const cpu_plan *const plan = call->in[0].data;
    const size_t first = smaller(row, span->rows - 1);
    return (pixel_rows){.top = (char *)span->data + first * span->pitch,
                        .rows = smaller(span->rows - first, LANES),
                        .pitch = span->pitch,
                        .sample = sample,
                        .channels = plan->options.picture.channels,
                        .channel = ((const pass_params *)call->params)->channel};
}

/* In the next two, `upper` and `lower` are a block's points for the rows in the real and imaginary parts.
 * With z = a + i b for real rows a and b, twice A[k] is Z[k] + conj Z[-k] and twice B[k] is their difference
 * over i. Each of the four real planes is transposed alone, to stay within the registers. */
INLINE void separate_plane(const point *line, const bin_pair *pairs, size_t part, int sign, reals *plane) {
    reals tile[LANES];
    void *places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const reals bin = ((const reals *)&line[pairs[i].slot])[part];
        const reals mirror = ((const reals *)&line[pairs[i].mirror])[part];
        tile[i] = sign == 0 ? bin + mirror : sign > 0 ? bin - mirror : mirror - bin;
        places[i] = &plane[2 * i];
    }
    store_transposed(tile, places);
}

static void separate_rows(const point *line, const bin_pair *pairs, point *upper, point *lower) {
    separate_plane(line, pairs, 0, 0, &upper->re);
    separate_plane(line, pairs, 1, 1, &upper->im);
    separate_plane(line, pairs, 1, 0, &lower->re);
    separate_plane(line, pairs, 0, -1, &lower->im);
}

/* Pass 2 leaves real and imaginary parts swapped, and so does this, which makes the next transform an
 * inverse. */
INLINE void join_plane(const point *upper, const point *lower, bool is_mirror, size_t part,
                       const bin_pair *pairs, point *line) {
    reals tile[LANES];
    void *places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const point a = upper[i], b = lower[i];
        const point joined = is_mirror ? (point){b.im - a.re, a.im + b.re} : subtract_turned(a, b);
        tile[i] = part ? joined.im : joined.re;
        places[i] = (reals *)&line[is_mirror ? pairs[i].mirror : pairs[i].slot] + part;
    }
    store_transposed(tile, places);
}

static void join_rows(const point *upper, const point *lower, const bin_pair *pairs, point *line) {
    join_plane(upper, lower, true, 0, pairs, line);
    join_plane(upper, lower, false, 0, pairs, line);
    join_plane(upper, lower, true, 1, pairs, line);
    join_plane(upper, lower, false, 1, pairs, line);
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

static region batch_of_spectrum(const cpu_plan *plan, void *spectrum, size_t batch) {
    if (batch >= plan->batches)
        return (region){0};
    return (region){
        .run = (const char *)(spectrum_block(plan, spectrum, 0) + spectrum_slot(plan, batch * BATCH_ROWS)),
        .run_bytes = BATCH_ROWS * sizeof(point),
        .pitch = plan->block_points * sizeof(point),
        .runs = plan->blocks};
}

static ceria_status transform_rows(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const ceria_picture *const picture = &plan->options.picture;
    const ceria_span *const in = &call->in[1];
    spectrum_header *const spectrum = call->out[0].data;
    point *const line = ceria_scratch(call, plan->rows.slots * sizeof *line);
    if (!line)
        return no_memory_for_line(call, &plan->rows);
    const bool has_level = plan->rank_count > 1; /* from a job that fetched the rows for it */
    const float level =
        has_level ? spectrum->level : level_of(plan, in, ((const pass_params *)call->params)->channel);
    if (call->begin[0] == 0 && !has_level)
        spectrum->level = level;

    for (size_t batch = call->begin[0]; batch < call->end[0]; batch++) {
        const size_t top = batch * BATCH_ROWS;
        for (size_t half = 0; half < 2; half++) {
            const pixel_rows rows = rows_from(call, in, picture->sample, top + half * LANES);
            load_pixels(&rows, level,
                        &(line_part){(reals *)line + half, plan->rows.sample_slot, 0, picture->width});
        }
        const region needed[] = {batch_of_spectrum(plan, spectrum, batch), batch_of_picture(in, batch + 1)};
        prefetcher ahead = prefetch_over(fft_points_visited(&plan->rows), needed, plan->prefetches ? 2 : 0);
        transform_samples_to_band(&plan->rows, line, &ahead);
        const size_t upper = spectrum_slot(plan, top), lower = spectrum_slot(plan, top + LANES);
        for (size_t index = 0; index < plan->blocks; index++) {
            point *const block = spectrum_block(plan, spectrum, index);
            separate_rows(line, plan->pairs + index * LANES, block + upper, block + lower);
        }
    }
    return CERIA_OK;
}

/* What pass 3 does with the results for LANES rows from `top` on. */
typedef void row_ending(const ceria_call *call, const line_part *part, size_t top);

/* The part with `source`, if the rule has one, is the result less the rule's level. */
static pixel_rule rule_for(const ceria_call *call, size_t top, pixel_rows *source) {
    const cpu_plan *const plan = call->in[0].data;
    const ceria_filter_options *const options = &plan->options;
    const float level = ((const spectrum_header *)call->in[1].data)->level;
    const bool is_low_pass = options->band == CERIA_LOW_PASS;
    *source = rows_from(call, &call->in[2], options->picture.sample, top);
    return (pixel_rule){.source = plan->by_difference ? source : NULL,
                        .source_level = level,
                        .level = is_low_pass ? level : 0,
                        .takes_magnitude = !is_low_pass,
                        .maxval = (float)options->maxval};
}

static void store_by_rule(const ceria_call *call, const line_part *part, size_t top, const pixel_rule *rule) {
    const cpu_plan *const plan = call->in[0].data;
    const pixel_rows out = rows_from(call, &call->out[0], plan->options.output, top);
    store_pixels(part, rule, &out);
}

static void store_rows(const ceria_call *call, const line_part *part, size_t top) {
    pixel_rows source;
    const pixel_rule rule = rule_for(call, top, &source);
    store_by_rule(call, part, top, &rule);
}

/* Returns the rule that is left once the source has been added. */
static pixel_rule add_source(const ceria_call *call, const line_part *part, size_t top) {
    pixel_rows source;
    pixel_rule rule = rule_for(call, top, &source);
    if (rule.source)
        add_pixels(&source, rule.source_level, part);
    rule.source = NULL;
    return rule;
}

static void store_peaks(const ceria_call *call, const line_part *part, size_t top) {
    const pixel_rule rule = add_source(call, part, top);
    const int32_t kept_bits = rule.takes_magnitude ? INT32_MAX : -1;
    reals peaks = broadcast(-INFINITY);
    _Pragma("GCC unroll 4") for (size_t x = 0; x < part->end; x++) {
        peaks = greater((reals)((integers)part->values[2 * (size_t)part->slot[x]] & kept_bits), peaks);
    }
    const pixel_rows out = rows_from(call, &call->out[0], CERIA_F32, top);
    for (size_t row = 0; row < out.rows; row++)
        ((float *)(out.top + row * out.pitch))[out.channel] = fmaxf(peaks[row] + rule.level, 0);
}

static void store_stretched(const ceria_call *call, const line_part *part, size_t top) {
    pixel_rule rule = add_source(call, part, top);
    const float factor = *(const float *)call->in[3].data;
    _Pragma("GCC unroll 4") for (size_t x = 0; x < part->end; x++) {
        reals *const value = &part->values[2 * (size_t)part->slot[x]];
        *value = (*value + rule.level) * factor;
    }
    rule.level = 0;
    store_by_rule(call, part, top, &rule);
}

static ceria_status restore_rows(const ceria_call *call, row_ending *end) {
    const cpu_plan *const plan = call->in[0].data;
    void *const spectrum = call->in[1].data;
    point *const line = ceria_scratch(call, plan->rows.slots * sizeof *line);
    if (!line)
        return no_memory_for_line(call, &plan->rows);

    for (size_t batch = call->begin[0]; batch < call->end[0]; batch++) {
        const size_t top = batch * BATCH_ROWS;
        const size_t upper = spectrum_slot(plan, top), lower = spectrum_slot(plan, top + LANES);
        for (size_t index = 0; index < plan->blocks; index++) {
            const point *const block = spectrum_block(plan, spectrum, index);
            join_rows(block + upper, block + lower, plan->pairs + index * LANES, line);
        }
        for (size_t k = plan->blocks * LANES; k <= fft_reach(&plan->rows); k++)
            line[plan->pairs[k].slot] = line[plan->pairs[k].mirror] = (point){0};
        const region needed[] = {batch_of_picture(&call->out[0], batch),
                                 plan->by_difference ? batch_of_picture(&call->in[2], batch) : (region){0},
                                 batch_of_spectrum(plan, spectrum, batch + 1)};
        prefetcher ahead = prefetch_over(fft_points_visited(&plan->rows), needed, plan->prefetches ? 3 : 0);
        transform_band_to_samples(&plan->rows, line, &ahead);
        end(call, &(line_part){&line->im, plan->rows.sample_slot, 0, plan->rows.length}, top);
        if (top + LANES < call->out[0].rows)
            end(call, &(line_part){&line->re, plan->rows.sample_slot, 0, plan->rows.length}, top + LANES);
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
