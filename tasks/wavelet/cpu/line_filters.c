/* The line filters on the CPU. Every sample is a weighted sum of rows: of neighbouring lines where those lie
 * closer than a line's own samples, and otherwise of shifted copies of the one line. */
#include "common/arena.h"
#include "common/isa.h"
#include "common/sizes.h"
#include "tiles.h"
#include "wavelet/line_terms.h"

#include <string.h>

enum {
    WIDEST_VECTOR = 16,
    FEWEST_LANES = 8,
    SHORT_LINE = 64,
    MOST_LANES = 512,
    BLOCKS_ACROSS = 32,
    BLOCKS_ALONG = 1024,
    GATHERED_FLOATS = 1 << 16
};

typedef struct line_filter {
    const wavelet_code *code;
    size_t period, hop;
    line_terms terms[4];
    int64_t lowest; /* block i reads `window` samples from hop * i + lowest on */
    size_t window;

    line_axis along, near, far;
    bool is_across;
    size_t blocks, lanes; /* of one piece of work */

    float *weights, *gathered, *sums;
    const float **rows, **places;
} line_filter;

static bool continues(line_axis inner, line_axis outer) {
    return (uint64_t)outer.in_stride == (uint64_t)inner.in_stride * (uint64_t)inner.in_length &&
           (uint64_t)outer.out_stride == (uint64_t)inner.out_stride * (uint64_t)inner.in_length;
}

static void choose_pieces(line_filter *filter, const ceria_lines *lines) {
    line_axis axes[3];
    find_axes(*lines, (int64_t)filter->period, axes);
    const line_axis a = axes[(lines->axis + 1) % 3], b = axes[(lines->axis + 2) % 3];
    const bool is_a_near = b.in_length == 1 || (a.in_length > 1 && a.in_stride < b.in_stride);
    filter->along = axes[lines->axis];
    filter->near = is_a_near ? a : b;
    filter->far = is_a_near ? b : a;
    if (continues(filter->near, filter->far)) {
        filter->near.in_length *= filter->far.in_length;
        filter->far.in_length = 1;
    }
    filter->is_across =
        filter->near.in_length >= FEWEST_LANES &&
        (filter->near.in_stride < filter->along.in_stride || filter->along.in_length < SHORT_LINE);
    filter->blocks = filter->is_across ? BLOCKS_ACROSS : greatest(BLOCKS_ALONG, filter->window / 4);
    const size_t lanes = smaller(greatest(GATHERED_FLOATS / filter->window, WIDEST_VECTOR), MOST_LANES);
    filter->lanes = filter->is_across ? smaller(lanes, (size_t)filter->near.in_length) : 1;
}

static size_t gathered_pitch(const line_filter *filter) {
    return filter->is_across ? greatest(filter->lanes, WIDEST_VECTOR)
                             : filter->blocks + filter->window / filter->hop + WIDEST_VECTOR;
}

static size_t lay_out(line_filter *filter, char *memory) {
    arena space = {memory, 0};
    const size_t taps = (size_t)filter->terms[0].count,
                 samples = filter->hop * filter->blocks + filter->window;
    filter->weights = arena_take(&space, filter->period * taps, sizeof(float));
    filter->rows = arena_take(&space, taps, sizeof *filter->rows);
    filter->places = arena_take(&space, filter->is_across ? samples : 0, sizeof *filter->places);
    filter->gathered = arena_take(
        &space, (filter->is_across ? samples : filter->hop) * gathered_pitch(filter), sizeof(float));
    filter->sums = arena_take(&space, filter->period * gathered_pitch(filter), sizeof(float));
    return space.used;
}

/* Copies with constant counts, so that the compiler vectorises the usual strides of 1. */
static inline __attribute__((always_inline)) void copy_phases(float *restrict to, int64_t to_step,
                                                              int64_t to_phase, const float *restrict from,
                                                              int64_t from_step, int64_t from_phase,
                                                              int64_t phases, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        for (int64_t phase = 0; phase < phases; phase++)
            to[i * to_step + phase * to_phase] = from[i * from_step + phase * from_phase];
}

static void deal(float *rows, int64_t pitch, const float *line, int64_t stride, int64_t phases,
                 int64_t count) {
    if (stride == 1 && phases == 1)
        memcpy(rows, line, (size_t)count * sizeof(float));
    else if (stride == 1 && phases == 2)
        copy_phases(rows, 1, pitch, line, 2, 1, 2, count);
    else if (stride == 1)
        copy_phases(rows, 1, pitch, line, 4, 1, 4, count);
    else
        for (int64_t phase = 0; phase < phases; phase++)
            copy_phases(rows + phase * pitch, 1, 0, line + phase * stride, phases * stride, 0, 1, count);
}

static void collect(float *line, int64_t stride, const float *rows, int64_t pitch, int64_t phases,
                    int64_t count) {
    if (stride == 1 && phases == 1)
        memcpy(line, rows, (size_t)count * sizeof(float));
    else if (stride == 1 && phases == 2)
        copy_phases(line, 2, 1, rows, 1, pitch, 2, count);
    else if (stride == 1)
        copy_phases(line, 4, 1, rows, 1, pitch, 4, count);
    else
        for (int64_t phase = 0; phase < phases; phase++)
            copy_phases(line + phase * stride, phases * stride, 0, rows + phase * pitch, 1, 0, 1, count);
}

/* Where in a block's window term k of a sample lies. */
static size_t place_of(const line_filter *filter, size_t sample, size_t k) {
    return (size_t)(filter->terms[sample].last - filter->lowest - (int64_t)k * filter->terms[sample].step);
}

static void filter_along(const line_filter *filter, const float *in, float *out, int64_t first,
                         int64_t blocks) {
    const int64_t hop = (int64_t)filter->hop, pitch = (int64_t)gathered_pitch(filter),
                  start = hop * first + filter->lowest;
    const int64_t length = filter->along.in_length, stride = filter->along.in_stride;
    const int64_t count = blocks + ((int64_t)filter->window - 1) / hop;
    for (int64_t i = 0, at = start; i < count;) {
        const int64_t inside =
            at < 0 || at >= length ? 0 : (int64_t)smaller((size_t)((length - at) / hop), (size_t)(count - i));
        if (inside)
            deal(filter->gathered + i, pitch, in + at * stride, stride, hop, inside);
        for (int64_t phase = 0; phase < hop && !inside; phase++)
            filter->gathered[phase * pitch + i] = in[mirrored(at + phase, length) * stride];
        i += inside ? inside : 1;
        at = start + hop * i;
    }

    const size_t taps = (size_t)filter->terms[0].count;
    for (size_t sample = 0; sample < filter->period; sample++) {
        for (size_t k = 0; k < taps; k++) {
            const size_t place = place_of(filter, sample, k);
            filter->rows[k] =
                filter->gathered + (place & (filter->hop - 1)) * (size_t)pitch + (place >> filter->hop / 2);
        }
        filter->code->weigh_rows(filter->rows, filter->weights + sample * taps, taps,
                                 greatest((size_t)blocks, WIDEST_VECTOR),
                                 filter->sums + sample * (size_t)pitch);
    }
    const int64_t period = (int64_t)filter->period;
    collect(out + period * first * filter->along.out_stride, filter->along.out_stride, filter->sums, pitch,
            period, blocks);
}

static void filter_across(const line_filter *filter, const float *in, float *out, int64_t first,
                          int64_t blocks, size_t lanes) {
    const bool reads_in_place = filter->near.in_stride == 1 && lanes >= WIDEST_VECTOR;
    const bool writes_in_place = filter->near.out_stride == 1 && lanes >= WIDEST_VECTOR;
    for (size_t i = 0; i < filter->hop * (size_t)(blocks - 1) + filter->window; i++) {
        const int64_t at =
            mirrored((int64_t)filter->hop * first + filter->lowest + (int64_t)i, filter->along.in_length);
        float *const copy = filter->gathered + i * gathered_pitch(filter);
        filter->places[i] = reads_in_place ? in + at * filter->along.in_stride : copy;
        if (!reads_in_place)
            deal(copy, 0, in + at * filter->along.in_stride, filter->near.in_stride, 1, (int64_t)lanes);
    }
    const size_t taps = (size_t)filter->terms[0].count;
    out += (int64_t)filter->period * first * filter->along.out_stride;
    for (size_t block = 0; block < (size_t)blocks; block++)
        for (size_t sample = 0; sample < filter->period; sample++) {
            float *const row = out + (int64_t)(filter->period * block + sample) * filter->along.out_stride;
            for (size_t k = 0; k < taps; k++)
                filter->rows[k] = filter->places[filter->hop * block + place_of(filter, sample, k)];
            filter->code->weigh_rows(filter->rows, filter->weights + sample * taps, taps,
                                     greatest(lanes, WIDEST_VECTOR), writes_in_place ? row : filter->sums);
            if (!writes_in_place)
                collect(row, filter->near.out_stride, filter->sums, 0, 1, (int64_t)lanes);
        }
}

static void find_terms(line_filter *filter, int64_t taps, bool swaps) {
    int64_t highest = INT64_MIN;
    filter->lowest = INT64_MAX;
    for (size_t sample = 0; sample < filter->period; sample++) {
        const line_terms terms = filter->terms[sample] =
            terms_of((int64_t)filter->period, taps, swaps, (int64_t)sample);
        const int64_t first = terms.last - (terms.count - 1) * terms.step;
        filter->lowest = first < filter->lowest ? first : filter->lowest;
        highest = terms.last > highest ? terms.last : highest;
    }
    filter->window = (size_t)(highest - filter->lowest + 1);
}

static size_t share_of(size_t count, size_t part, size_t shares) {
    return part == shares ? count : (size_t)((double)part / (double)shares * (double)count);
}

ceria_status ceria__filter_lines_on_cpu(const ceria_call *call, int64_t period, line_share share) {
    const ceria_lines *const lines = call->params;
    const float *const taps[2] = {call->in[1].data, call->in[period > 1 ? 2 : 1].data};
    line_filter filter = {.period = (size_t)period, .hop = (size_t)hop_of(period)};
    find_terms(&filter, (int64_t)lines->taps, period > 1 && ceria__trees_swap(taps[0], taps[1], lines->taps));
    choose_pieces(&filter, lines);
    const size_t all_blocks = (size_t)(filter.along.out_length / period),
                 all_lanes = (size_t)filter.near.in_length;
    const size_t runs = divide_up(all_blocks, filter.blocks), groups = divide_up(all_lanes, filter.lanes);
    const size_t pieces = runs * groups * (size_t)filter.far.in_length;
    const size_t begin = share_of(pieces, share.begin, share.shares),
                 end = share_of(pieces, share.end, share.shares);
    if (begin == end)
        return CERIA_OK;

    filter.code = ceria__wavelet_code(choose_instruction_set(SIZE_MAX).index);
    char *const memory = ceria_scratch(call, lay_out(&filter, NULL));
    if (!memory)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory for a filter of %ju taps",
                               (uintmax_t)lines->taps);
    lay_out(&filter, memory);
    for (int64_t sample = 0; sample < period; sample++) {
        const line_terms terms = filter.terms[sample];
        for (int64_t k = 0; k < terms.count; k++)
            filter.weights[sample * terms.count + k] =
                taps[terms.is_hb][terms.first_tap + k * terms.tap_step];
    }

    /* Pieces follow each other in the order of memory. */
    const bool are_lines_first = filter.near.in_stride < filter.along.in_stride;
    for (size_t piece = begin; piece < end; piece++) {
        const size_t far = piece / (runs * groups), rest = piece % (runs * groups);
        const size_t lane = (are_lines_first ? rest % groups : rest / runs) * filter.lanes;
        const size_t first = (are_lines_first ? rest / groups : rest % runs) * filter.blocks;
        const float *const in = (const float *)call->in[0].data + far * (size_t)filter.far.in_stride +
                                lane * (size_t)filter.near.in_stride;
        float *const out = (float *)call->out[0].data + far * (size_t)filter.far.out_stride +
                           lane * (size_t)filter.near.out_stride;
        const int64_t blocks = (int64_t)smaller(filter.blocks, all_blocks - first);
        if (filter.is_across)
            filter_across(&filter, in, out, (int64_t)first, blocks, smaller(filter.lanes, all_lanes - lane));
        else
            filter_along(&filter, in, out, (int64_t)first, blocks);
    }
    return CERIA_OK;
}
