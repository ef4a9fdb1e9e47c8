/* Short-time spectra. A few lines at a time are windowed and transformed while they are in the cache. */
#include "common/planes.h"
#include "scratch.h"

#include <string.h>

#if VECTOR_BYTES > 16
#include <immintrin.h>
#endif

/* Counts off the lines of a run of frames. */
typedef struct line_cursor {
    size_t frame, channel;
} line_cursor;

INLINE void next_line(const signal_tables *tables, line_cursor *at) {
    if (++at->channel == tables->channels)
        *at = (line_cursor){at->frame + 1, 0};
}

INLINE void transform(const frame_tables *frames, size_t lines, const real *in, real *out, char *scratch) {
    frames->transform.run(frames->transform.context, (const char *)in, (char *)out, lines, scratch);
}

/* ---- From samples to bins ---- */

#define PARITY(i) ((i) % 2)

/* The mean of each part, in alternate lanes if there are two. The first value is taken out beforehand, so
 * that an offset adds no rounding. */
static reals mean_of(const real *values, size_t parts, size_t length) {
    enum { AT_ONCE = 4 };
    const size_t count = length * parts;
    const reals pair = {values[0], values[parts - 1]}, offset = SHUFFLE(pair, pair, PARITY);
    reals sums[AT_ONCE] = {0};
    size_t at = 0;
    for (; at + (size_t)AT_ONCE * LANES <= count; at += (size_t)AT_ONCE * LANES) {
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
            sums[i] += load_reals(values + at + i * LANES) - offset;
        }
    }
    const reals sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    double totals[2] = {0};
    UNROLL for (size_t i = 0; i < LANES; i++) {
        totals[i % 2] += sum[i];
    }
    for (; at < count; at++)
        totals[at % 2] += values[at] - offset[at % 2];
    if (parts == 1)
        totals[0] = totals[1] = totals[0] + totals[1];
    const reals means = {(real)(pair[0] + totals[0] / (double)length),
                         (real)(pair[1] + totals[1] / (double)length)};
    return SHUFFLE(means, means, PARITY);
}

#define LOW_TWICE(i) ((i) / 2)
#define HIGH_TWICE(i) ((LANES + (i)) / 2)

INLINE void fill_line(const frame_tables *frames, size_t parts, const real *samples, real *line) {
    const real *const window = frames->window;
    const size_t count = frames->length * parts;
    const reals mean = frames->removes_mean ? mean_of(samples, parts, frames->length) : (reals){0};
    size_t at = 0;
    for (; at + 2 * (size_t)LANES <= count; at += 2 * (size_t)LANES) {
        const reals weights = load_reals(window + at / parts);
        const reals first = parts == 2 ? SHUFFLE(weights, weights, LOW_TWICE) : weights;
        const reals second =
            parts == 2 ? SHUFFLE(weights, weights, HIGH_TWICE) : load_reals(window + at + LANES);
        store_reals((load_reals(samples + at) - mean) * first, line + at);
        store_reals((load_reals(samples + at + LANES) - mean) * second, line + at + LANES);
    }
    for (; at < count; at++)
        line[at] = (samples[at] - mean[at % 2]) * window[at / parts];
    if (frames->fft_length > frames->length)
        memset(line + count, 0, (frames->fft_length * parts - count) * sizeof *line);
}

/* GCC would convert four values at a time. */
INLINE void add_as_doubles(reals values, double *sums) {
#if defined(__AVX512F__) && VECTOR_BYTES == 64 && REAL_BYTES == 4
    _mm512_storeu_pd(sums, _mm512_loadu_pd(sums) + _mm512_cvtps_pd(_mm512_castps512_ps256(values)));
    _mm512_storeu_pd(sums + 8,
                     _mm512_loadu_pd(sums + 8) + _mm512_cvtps_pd(_mm512_extractf32x8_ps(values, 1)));
#elif VECTOR_BYTES == 32 && REAL_BYTES == 4
    _mm256_storeu_pd(sums, _mm256_loadu_pd(sums) + _mm256_cvtps_pd(_mm256_castps256_ps128(values)));
    _mm256_storeu_pd(sums + 4, _mm256_loadu_pd(sums + 4) + _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1)));
#else
    UNROLL for (size_t i = 0; i < LANES; i++) {
        sums[i] += values[i];
    }
#endif
}

INLINE reals powers_of(const real *bins) {
    const point value = load_complex(bins);
    return value.re * value.re + value.im * value.im;
}

/* Adds the powers of the lines that are `distance` reals apart, up to `end`. */
static void add_powers(const real *bins, size_t distance, size_t end, size_t count, double *sums) {
    enum { AT_ONCE = 4, STEP = AT_ONCE * LANES };
    size_t bin = 0;
    for (; bin + STEP <= count; bin += STEP) {
        reals powers[AT_ONCE];
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
            powers[i] = powers_of(bins + 2 * (bin + i * LANES));
        }
        for (size_t at = 2 * bin + distance; at < end; at += distance) {
            UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
                powers[i] += powers_of(bins + at + 2 * i * LANES);
            }
        }
        UNROLL for (size_t i = 0; i < AT_ONCE; i++) {
            add_as_doubles(powers[i], sums + bin + i * LANES);
        }
    }
    for (; bin + LANES <= count; bin += LANES)
        for (size_t at = 2 * bin; at < end; at += distance)
            add_as_doubles(powers_of(bins + at), sums + bin);
    for (; bin < count; bin++)
        for (size_t at = 2 * bin; at < end; at += distance)
            sums[bin] += bins[at] * bins[at] + bins[at + 1] * bins[at + 1];
}

/* Stores the bins of at most `part_frames` frames in `out`, or if that is NULL, adds their powers to `sums`.
 */
static void analyse(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                    size_t first, size_t count, real *out, double *sums) {
    const frame_tables *const frames = &tables->frames;
    const size_t parts = tables->parts, channels = tables->channels;
    const size_t span = (count - 1) * frames->hop + frames->length;
    const size_t line_reals = frames->fft_length * parts, bin_reals = 2 * frames->bins;
    const plane_shape shape = {channels, parts, channels * parts, span * parts};
    char *scratch = memory->scratch;
    /* A line on its own is transformed in place, which leaves more of the cache to the tables. */
    real *const lines = out && count * channels == 1 ? out : take_reals(&scratch, frames->batch * bin_reals);
    real *const bins = frames->batch == 1 ? lines : take_reals(&scratch, out ? 0 : frames->batch * bin_reals);
    const real *planes = gather_inputs(tables, block, memory, (int64_t)(first * frames->hop) - block->from.at,
                                       span, take_reals(&scratch, channels * shape.pitch));
    if (channels > 1) {
        real *const split = take_reals(&scratch, channels * shape.pitch);
        split_planes(&shape, span, planes, split);
        planes = split;
    }
    line_cursor at = {0};
    for (size_t done = 0, batch; done < count * channels; done += batch) {
        batch = smaller(frames->batch, count * channels - done);
        line_cursor summed = at;
        for (size_t i = 0; i < batch; i++, next_line(tables, &at)) {
            const real *const samples = planes + at.channel * shape.pitch + at.frame * frames->hop * parts;
            if (parts == 1)
                fill_line(frames, 1, samples, lines + i * line_reals);
            else
                fill_line(frames, 2, samples, lines + i * line_reals);
        }
        transform(frames, batch, lines, out ? out + done * bin_reals : bins, scratch);
        for (size_t i = 0; !out && i < smaller(batch, channels); i++, next_line(tables, &summed))
            add_powers(bins + i * bin_reals, channels * bin_reals, (batch - i) * bin_reals, frames->bins,
                       sums + summed.channel * frames->bins);
    }
}

void FOR_ISA(ceria__transform_block)(const signal_tables *tables, const signal_block *block,
                                     const signal_memory *memory, size_t begin, size_t end) {
    const size_t size = tables->frames.part_frames;
    for (size_t first = begin * size; first < smaller(end * size, block->frames); first += size)
        analyse(tables, block, memory, first, smaller(size, block->frames - first),
                (real *)(memory->out + first * tables->out_bytes), NULL);
}

/* ---- Welch's method ---- */

static void sum_frames(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                       size_t first, size_t end, double *sums) {
    for (const size_t size = tables->frames.part_frames; first < end; first += size)
        analyse(tables, block, memory, first, smaller(size, end - first), NULL, sums);
}

void FOR_ISA(ceria__sum_powers)(const signal_tables *tables, const signal_block *block,
                                const signal_memory *memory, size_t begin, size_t end) {
    const size_t size = tables->frames.part_frames, runs = divide_up(block->frames, size);
    for (size_t part = begin; part < end; part++)
        sum_frames(tables, block, memory, part * runs / block->parts * size,
                   smaller((part + 1) * runs / block->parts * size, block->frames),
                   memset((char *)memory->partials + part * tables->partial_bytes, 0, tables->partial_bytes));
}

/* The state has the number of frames, and then their sums. */
void FOR_ISA(ceria__average_powers)(const signal_tables *tables, const signal_block *block,
                                    const signal_memory *memory) {
    const frame_tables *const frames = &tables->frames;
    const size_t count = tables->channels * frames->bins;
    uint64_t *const summed = memory->own;
    double *const sums = (double *)((char *)memory->own + SCRATCH_ALIGNMENT);
    *summed += block->frames;
    if (!block->parts)
        sum_frames(tables, block, memory, 0, block->frames, sums);
    for (size_t part = 0; part < block->parts; part++) {
        const double *const partial =
            (const double *)((const char *)memory->partials + part * tables->partial_bytes);
        for (size_t i = 0; i < count; i++)
            sums[i] += partial[i];
    }
    for (size_t i = 0; block->outputs && i < count; i++) {
        const size_t bin = i % frames->bins;
        const bool has_mirror = tables->parts == 1 && bin > 0 && 2 * bin < frames->fft_length;
        ((real *)memory->out)[i] = (real)(sums[i] * (1 + has_mirror) / (double)greatest(*summed, 1));
    }
}

/* ---- From bins to samples ---- */

/* `to` may lie before `sums` in one array. */
INLINE void add_line(const real *line, const real *window, const real *sums, size_t count, real *to) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES)
        store_reals(load_reals(sums + at) + load_reals(line + at) * load_reals(window + at), to + at);
    for (; at < count; at++)
        to[at] = sums[at] + line[at] * window[at];
}

/* Adds a line to the carried sums, and moves them along by a hop. What leaves them is finished. */
INLINE void overlap_line(const frame_tables *frames, size_t parts, const real *line, real *sums,
                         real *finished) {
    const real *const window = frames->window;
    const size_t lag = frames->lag * parts, hop = frames->hop * parts;
    if (lag)
        memcpy(finished, sums, lag * sizeof *sums);
    add_line(line, window, sums + lag, hop - lag, finished + lag);
    add_line(line + hop - lag, window + hop - lag, sums + hop, frames->carried * parts, sums);
}

/* Near the ends of the signal some frames are missing, so a sample has less weight than the window allows
 * for. `samples` are counted from the start of the first frame. */
static void correct_edge(const signal_tables *tables, size_t frame_count, sample_range samples, real *out) {
    const frame_tables *const frames = &tables->frames;
    const size_t width = tables->channels * tables->parts, hop = frames->hop;
    for (size_t at = samples.first; at < samples.end; at++, out += width) {
        double weight = 0;
        for (size_t frame = smaller(at / hop + 1, frame_count);
             frame-- > 0 && at - frame * hop < frames->length;)
            weight += frames->squares[at - frame * hop];
        const double factor = frames->full_weights[at % hop] / (weight > LEAST_WEIGHT ? weight : 1);
        for (size_t i = 0; i < width; i++)
            out[i] = (real)(out[i] * factor);
    }
}

/* Adds at most `part_frames` frames after `before` others, and returns the end of the samples that it stores.
 */
static real *synthesise(const signal_tables *tables, const signal_memory *memory, const real *in,
                        size_t before, size_t count, bool is_last, real *out) {
    const frame_tables *const frames = &tables->frames;
    const size_t parts = tables->parts, channels = tables->channels, width = channels * parts;
    const size_t line_reals = frames->fft_length * parts, pitch = (frames->carried + frames->hop) * parts;
    const sample_range finished = finished_samples(frames, before, count, is_last);
    const size_t given = finished.end - finished.first;
    const plane_shape shape = {channels, parts, width, is_last ? pitch : count * frames->hop * parts};
    const bool is_direct = channels == 1 && finished.first == 0 && !is_last;
    char *scratch = memory->scratch;
    real *const lines = take_reals(&scratch, frames->batch * line_reals), *const sums = memory->own;
    real *const planes = is_last ? sums : is_direct ? out : take_reals(&scratch, channels * shape.pitch);
    line_cursor at = {0};
    for (size_t done = 0, batch; done < count * channels; done += batch) {
        batch = smaller(frames->batch, count * channels - done);
        transform(frames, batch, in + done * 2 * frames->bins, lines, scratch);
        for (size_t i = 0; i < batch; i++, next_line(tables, &at))
            overlap_line(frames, parts, lines + i * line_reals, sums + at.channel * pitch,
                         planes + at.channel * shape.pitch + at.frame * frames->hop * parts);
    }
    if (!given)
        return out;
    if (!is_direct)
        join_planes(&shape, given, planes + finished.first * parts, out);
    const size_t first = before * frames->hop + finished.first - frames->lag, end = first + given;
    const size_t rise_end = smaller(greatest(frames->length - frames->hop, first), end);
    const size_t fall = greatest((before + count) * frames->hop, rise_end);
    if (first < rise_end)
        correct_edge(tables, before + count, (sample_range){first, rise_end}, out);
    if (fall < end)
        correct_edge(tables, before + count, (sample_range){fall, end}, out + (fall - first) * width);
    return out + given * width;
}

void FOR_ISA(ceria__overlap_frames)(const signal_tables *tables, const signal_block *block,
                                    const signal_memory *memory) {
    const size_t before = (size_t)block->from.at, size = tables->frames.part_frames;
    real *out = (real *)memory->out;
    for (size_t first = 0; first < block->count; first += size)
        out = synthesise(tables, memory, (const real *)(memory->in + first * tables->in_bytes),
                         before + first, smaller(size, block->count - first), false, out);
    if (block->is_last && block->outputs)
        synthesise(tables, memory, NULL, before + block->count, 0, true, out);
}
