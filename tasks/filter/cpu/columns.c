/* Pass 2: the transform down each block of columns, and what is done with the bins. */
#include "common/lane_limits.h"
#include "cosines.h"
#include "fft/cpu/line/gains.h"
#include "fft/cpu/line/transform.h"
#include "passes.h"

#include <math.h>
#include <string.h>

typedef struct block_gain {
    const cpu_plan *plan;
    const float *lower_of_slot, *upper_of_slot;
    reals lower, upper; /* the terms of the block's columns */
    size_t mean_slot;   /* where the first column has frequency zero, or SIZE_MAX */
} block_gain;

/* A gain as a fraction, so that several can share one division. */
typedef struct fraction {
    reals above, below;
} fraction;

/* Multiplies by one edge of the filter. The forms are those of gain.h. */
INLINE fraction with_edge(fraction gain, ceria_shape shape, bool is_high_pass, reals column, float bin) {
    if (shape == CERIA_IDEAL)
        return (fraction){select_where(is_high_pass ? bin >= column : bin < column, gain.above, broadcast(0)),
                          gain.below};
    if (shape == CERIA_GAUSSIAN)
        return (fraction){is_high_pass ? gain.above - column * gain.above * bin : column * gain.above * bin,
                          gain.below};
    const reals square = column + bin;
    return (fraction){is_high_pass ? gain.above * square * square : gain.above,
                      gain.below * (1 + square * square)};
}

INLINE fraction gain_of_slot(block_gain block, size_t slot, reals scale, ceria_shape shape, ceria_band band) {
    const fraction gain = with_edge((fraction){scale, broadcast(1)}, shape, band != CERIA_LOW_PASS,
                                    block.lower, block.lower_of_slot[slot]);
    return band == CERIA_BAND_PASS ? with_edge(gain, shape, false, block.upper, block.upper_of_slot[slot])
                                   : gain;
}

INLINE void gains_of_band(block_gain block, size_t first, size_t count, reals *gains, ceria_shape shape,
                          ceria_band band) {
    const reals scale = broadcast(block.plan->scale);
    size_t i = 0;
    for (; shape == CERIA_BUTTERWORTH && band != CERIA_BAND_PASS && i + 4 <= count; i += 4) {
        fraction gain[4];
        reals quotients[2];
        UNROLL for (size_t k = 0; k < 4; k++) {
            gain[k] = gain_of_slot(block, first + i + k, broadcast(1), shape, band);
        }
        UNROLL for (size_t k = 0; k < 2; k++) {
            quotients[k] = scale / (gain[2 * k].below * gain[2 * k + 1].below);
        }
        UNROLL for (size_t k = 0; k < 4; k++) {
            gains[i + k] = quotients[k / 2] * (gain[k].above * gain[k ^ 1].below);
        }
    }
    _Pragma("GCC unroll 4") for (; i < count; i++) {
        const fraction gain = gain_of_slot(block, first + i, scale, shape, band);
        gains[i] = shape == CERIA_BUTTERWORTH ? gain.above / gain.below : gain.above;
    }
}

INLINE void gains_of_shape(const block_gain *block, size_t first, size_t count, reals *gains,
                           ceria_shape shape) {
    if (block->plan->computed == CERIA_BAND_PASS)
        gains_of_band(*block, first, count, gains, shape, CERIA_BAND_PASS);
    else if (block->plan->computed == CERIA_LOW_PASS)
        gains_of_band(*block, first, count, gains, shape, CERIA_LOW_PASS);
    else
        gains_of_band(*block, first, count, gains, shape, CERIA_HIGH_PASS);
}

static void compute_gains(const void *context, size_t first, size_t count, reals *gains) {
    const block_gain *const block = context;
    if (block->plan->options.shape == CERIA_IDEAL)
        gains_of_shape(block, first, count, gains, CERIA_IDEAL);
    else if (block->plan->options.shape == CERIA_GAUSSIAN)
        gains_of_shape(block, first, count, gains, CERIA_GAUSSIAN);
    else
        gains_of_shape(block, first, count, gains, CERIA_BUTTERWORTH);
    const float offset = block->plan->offset;
    for (size_t i = 0; offset != 0 && i < count; i++)
        gains[i] += offset;
    if (block->mean_slot >= first && block->mean_slot < first + count)
        for (size_t lane = 0; lane < LANES && block_column(block->plan, 0, 0, lane) == 0; lane++)
            gains[block->mean_slot - first][lane] += block->plan->mean_gain;
}

/* For the columns whose terms are vector number `index` of the plan's. */
static block_gain gain_of_columns(const cpu_plan *plan, size_t index, size_t mean_slot) {
    return (block_gain){plan,
                        plan->lower.of_bin,
                        plan->upper.of_bin,
                        ((const reals *)plan->lower.of_column)[index],
                        ((const reals *)plan->upper.of_column)[index],
                        index == 0 ? mean_slot : SIZE_MAX};
}

/* Multiplies the DCT of a block's columns by their gains, given and leaving their Fourier transforms. */
INLINE void scale_coefficients(const cpu_plan *plan, size_t index, point *line, bool has_high) {
    enum { PAIRS_AT_ONCE = 32 };
    const block_gain of_real = gain_of_columns(plan, 2 * index, 0),
                     of_imaginary = gain_of_columns(plan, 2 * index + 1, 0);
    const pair_table table = plan->column_pairs;
    const size_t each = has_high ? 2 : 1;
    for (size_t first = 0; first < plan->pairs_with_gain; first += PAIRS_AT_ONCE) {
        const size_t count = smaller(plan->pairs_with_gain - first, PAIRS_AT_ONCE);
        reals re[2 * PAIRS_AT_ONCE], im[2 * PAIRS_AT_ONCE];
        compute_gains(&of_real, each * first, each * count, re);
        compute_gains(&of_imaginary, each * first, each * count, im);
        for (size_t i = 0; i < count; i++) {
            const bin_pair pair = table.pairs[first + i];
            const rotation by = table.rotations[first + i];
            coefficients both = load_coefficients(line, pair, by);
            both.low = (point){both.low.re * re[each * i], both.low.im * im[each * i]};
            if (has_high)
                both.high = (point){both.high.re * re[2 * i + 1], both.high.im * im[2 * i + 1]};
            store_coefficients(both, has_high, line, pair, by);
        }
    }
    clear_pairs(&plan->columns, table.pairs, plan->pairs_with_gain, line);
}

/* The block as a line of slots: itself, or a copy when the transform needs more room or another order. */
static point *as_line(const ceria_call *call, const fft_plan *columns, point *block) {
    if (columns->method == FFT_DIRECT)
        return block;
    point *const line = ceria_scratch(call, columns->slots * sizeof *line);
    for (size_t row = 0; line && row < columns->length; row++)
        line[columns->sample_slot[row]] = block[row];
    return line;
}

/* `next` is what to fetch meanwhile. */
static void filter_block(const cpu_plan *plan, size_t index, point *line, const region *next,
                         size_t region_count) {
    prefetcher ahead =
        prefetch_over(2 * fft_points_visited(&plan->columns), next, plan->prefetches ? region_count : 0);
    if (!is_mirrored(plan)) {
        const block_gain gain = gain_of_columns(plan, index, plan->columns.bin_slot[0]);
        filter_line(&plan->columns, line, compute_gains, &gain, &ahead);
        return;
    }
    transform_samples_to_band(&plan->columns, line, &ahead);
    if (plan->has_high_gain)
        scale_coefficients(plan, index, line, true);
    else
        scale_coefficients(plan, index, line, false);
    transform_band_to_samples(&plan->columns, line, &ahead);
}

ceria_status filter_columns(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const fft_plan *const columns = &plan->columns;
    for (size_t number = call->begin[0]; number < call->end[0]; number++) {
        const size_t index = number % plan->blocks;
        point *const block =
            spectrum_block(plan, channel_spectrum(plan, call->out, number / plan->blocks), index);
        point *const line = as_line(call, columns, block);
        if (!line)
            return no_memory_for_line(call, columns);
        const region next = {(const char *)(block + plan->block_points), plan->block_points * sizeof *block,
                             0, index + 1 < plan->blocks};
        filter_block(plan, index, line, &next, 1);
        for (size_t row = 0; line != block && row < columns->length; row++)
            block[row] = line[columns->sample_slot[row]];
        /* Rows that only fill the last batch share a transform with real ones in pass 3. */
        for (size_t row = columns->length; row < plan->batches * BATCH_ROWS; row++)
            block[spectrum_slot(plan, row)] = (point){0};
    }
    return CERIA_OK;
}

/* Frequency zero goes to the middle. `k` may be as large as `n`. */
static size_t centred(size_t k, size_t n) {
    return k + n / 2 < n ? k + n / 2 : k + n / 2 - n;
}

static void transform_block(const cpu_plan *plan, size_t index, point *line, const spectrum_header *header) {
    transform_samples(&plan->columns, line, &(prefetcher){0});
    if (index == 0)
        line[plan->columns.bin_slot[0]].re[0] += header->level / plan->scale;
}

static float magnitude_of(const point *bins, size_t lane) {
    const double re = bins->re[lane], im = bins->im[lane];
    return (float)(sqrt(re * re + im * im) / 2);
}

ceria_status measure_columns(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const size_t width = plan->rows.length, height = plan->columns.length;
    float *const magnitudes = call->out[1].data;
    const size_t pitch = call->out[1].pitch / sizeof *magnitudes;
    for (size_t index = call->begin[0]; index < call->end[0]; index++) {
        point *const line = as_line(call, &plan->columns, spectrum_block(plan, call->out[0].data, index));
        if (!line)
            return no_memory_for_line(call, &plan->columns);
        transform_block(plan, index, line, call->out[0].data);
        for (size_t ky = 0; ky < height; ky++) {
            const point *const bins = &line[plan->columns.bin_slot[ky]];
            float *const row = magnitudes + centred(ky, height) * pitch;
            float *const mirror_row = magnitudes + centred(height - ky, height) * pitch;
            for (size_t lane = 0, kx = index * LANES; lane < LANES && kx <= width / 2; lane++, kx++)
                row[centred(kx, width)] = mirror_row[centred(width - kx, width)] = magnitude_of(bins, lane);
        }
    }
    return CERIA_OK;
}

/* ---- On several ranks, where a block comes in one piece from each ---- */

/* The piece of a round's block `index` that has the rows of rank `source`. */
static point *piece_of(const ceria_call *call, size_t source, size_t index) {
    const cpu_plan *const plan = call->in[0].data;
    return (point *)call->out[source != plan->rank].data +
           (source * call->range[0] + index) * plan->block_points;
}

static ceria_rows rows_of(const cpu_plan *plan, size_t source) {
    return ceria_even_share(plan->columns.length, source, plan->rank_count);
}

static size_t block_number(const ceria_call *call, size_t index) {
    const cpu_plan *const plan = call->in[0].data;
    return ((const pass_params *)call->params)->first_block + plan->rank * call->range[0] + index;
}

static point *gather_line(const ceria_call *call, size_t index) {
    const cpu_plan *const plan = call->in[0].data;
    point *const line = ceria_scratch(call, plan->columns.slots * sizeof *line);
    for (size_t source = 0; line && source < plan->rank_count; source++) {
        const point *const piece = piece_of(call, source, index);
        const ceria_rows rows = rows_of(plan, source);
        const uint32_t *const slots = plan->columns.sample_slot + rows.first;
        for (size_t row = 0; row < rows.count; row++)
            line[slots[row]] = piece[row];
    }
    return line;
}

ceria_status filter_shared_columns(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    for (size_t index = call->begin[0]; index < call->end[0] && block_number(call, index) < plan->blocks;
         index++) {
        point *const line = gather_line(call, index);
        if (!line)
            return no_memory_for_line(call, &plan->columns);
        const size_t piece_bytes = plan->block_points * sizeof *line;
        const region next[] = {{(const char *)piece_of(call, plan->rank, index + 1), piece_bytes, 0, 1}};
        filter_block(plan, block_number(call, index), line, next, index + 1 < call->range[0]);
        for (size_t source = 0; source < plan->rank_count; source++) {
            point *const piece = piece_of(call, source, index);
            const ceria_rows rows = rows_of(plan, source);
            const uint32_t *const slots = plan->columns.sample_slot + rows.first;
            for (size_t row = 0; row < rows.count; row++)
                piece[row] = line[slots[row]];
            for (size_t row = rows.count; row % BATCH_ROWS; row++) /* as in filter_columns */
                piece[row] = (point){0};
        }
    }
    return CERIA_OK;
}

/* A row of the drawing has one row of bins on its right, and the mirror image of the opposite row on its
 * left. Their magnitudes go back in the real and the imaginary parts. */
ceria_status measure_shared_columns(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const size_t height = plan->columns.length;
    for (size_t index = call->begin[0]; index < call->end[0] && block_number(call, index) < plan->blocks;
         index++) {
        point *const line = gather_line(call, index);
        if (!line)
            return no_memory_for_line(call, &plan->columns);
        transform_block(plan, block_number(call, index), line, call->in[1].data);
        const size_t share = rows_of(plan, 0).count;
        for (size_t ky = 0; ky < height; ky++) {
            const size_t right = centred(ky, height), left = centred(height - ky, height);
            point *const own = piece_of(call, right / share, index) + right % share;
            point *const opposite = piece_of(call, left / share, index) + left % share;
            for (size_t lane = 0; lane < LANES; lane++)
                own->re[lane] = opposite->im[lane] = magnitude_of(&line[plan->columns.bin_slot[ky]], lane);
        }
    }
    return CERIA_OK;
}

ceria_status draw_magnitudes(const ceria_call *call) {
    const cpu_plan *const plan = call->in[0].data;
    const size_t width = plan->rows.length, end = smaller(call->end[0] * BATCH_ROWS, call->out[0].rows);
    for (size_t y = call->begin[0] * BATCH_ROWS; y < end; y++) {
        float *const row = (float *)((char *)call->out[0].data + y * call->out[0].pitch);
        for (size_t kx = 0; kx <= width / 2; kx++) {
            const point *const pair = spectrum_block(plan, call->in[1].data, kx / LANES) + y;
            row[centred(width - kx, width)] = pair->im[kx % LANES];
            row[centred(kx, width)] = pair->re[kx % LANES];
        }
    }
    return CERIA_OK;
}
