/* FIR filters that keep the rate. Few taps, and more of them on a short block, are summed here. The rest is a
 * convolution. */
#include "common/planes.h"
#include "convolution/fir.h"
#include "scratch.h"

#include <string.h>

/* ---- Sums ----
 * Each vector of inputs is multiplied by a pair of weights, so that the loads keep up with the products. A
 * pair is the two parts of a complex tap, or a real tap and the next. */

enum { MOST_VECTORS = VECTOR_BYTES == 64 ? 8 : 4 };

typedef enum pair_use {
    NEXT_REAL, /* the second sum belongs to the next sample, which is so far away */
    NEXT_BUT_ONE,
    NEXT_SAMPLE,
    TURNED, /* it is multiplied by i */
    IMAGINARY_PART
} pair_use;

typedef struct pair_sums {
    const real *weights, *end;
    size_t width, step; /* reals from one sample to the next, and from one pair's input to the next */
} pair_sums;

INLINE void sum_pairs(pair_sums of, const real *in, size_t vectors, reals *first, reals *second) {
    UNROLL for (size_t i = 0; i < vectors; i++) {
        const reals values = in_register(load_reals(in + i * LANES));
        first[i] = values * of.weights[0];
        second[i] = values * of.weights[1];
    }
    for (const real *pair = of.weights + 2; pair < of.end; pair += 2) {
        in -= of.step;
        UNROLL for (size_t i = 0; i < vectors; i++) {
            const reals values = in_register(load_reals(in + i * LANES));
            first[i] += values * pair[0];
            second[i] += values * pair[1];
        }
    }
}

#define BACK_ONE(i) (LANES - 1 + (i))
#define BACK_TWO(i) (LANES - 2 + (i))
#define OTHER_PART(i) ((i) ^ 1)
#define SIGN_OF_TURN(i) ((i) % 2 ? 1 : -1)
#define LANE(i) (i)

INLINE reals delayed(reals before, reals now, pair_use use, size_t width) {
    if (use != NEXT_SAMPLE)
        return use == NEXT_REAL ? SHUFFLE(before, now, BACK_ONE) : SHUFFLE(before, now, BACK_TWO);
#if VECTOR_BYTES == 64 && !defined __clang__
    return __builtin_shuffle(before, now, (integers){EACH_LANE(LANE)} + (int)(LANES - width));
#else
    const reals both[2] = {before, now};
    return load_reals((const real *)both + LANES - width);
#endif
}

/* Returns the second sum of the last vector. It takes that of the vector before, or with NULL computes it. */
INLINE reals sum_vectors(pair_sums of, pair_use use, const reals *known, const real *in, real *out,
                         size_t vectors) {
    const size_t extra = !known && use < TURNED;
    reals firsts[MOST_VECTORS + 1], seconds[MOST_VECTORS + 1];
    sum_pairs(of, in - extra * LANES, vectors + extra, firsts, seconds);
    const reals *const first = firsts + extra, *const second = seconds + extra;
    reals before = known ? *known : seconds[0];
    UNROLL for (size_t i = 0; i < vectors; i++) {
        if (use == IMAGINARY_PART)
            store_complex((point){first[i], second[i]}, out + 2 * i * LANES);
        else if (use == TURNED)
            store_reals(first[i] +
                            SHUFFLE(second[i], second[i], OTHER_PART) * (reals){EACH_LANE(SIGN_OF_TURN)},
                        out + i * LANES);
        else
            store_reals(first[i] + delayed(before, second[i], use, of.width), out + i * LANES);
        before = second[i];
    }
    return before;
}

/* Reads up to two vectors before the oldest input that has a tap. The last vectors overlap those before. */
INLINE void sum_line(pair_sums of, pair_use use, const real *in, real *out, size_t count) {
    enum { MOST = MOST_VECTORS * LANES, HALF = MOST / 2 };
    const size_t parts = use == IMAGINARY_PART ? 2 : 1;
    size_t at = 0;
    if (count >= MOST) {
        reals before = sum_vectors(of, use, NULL, in, out, MOST_VECTORS);
        for (at = MOST; at + MOST <= count; at += MOST)
            before = sum_vectors(of, use, &before, in + at, out + at * parts, MOST_VECTORS);
    }
    while (count >= HALF && at + LANES < count) {
        at = smaller(at, count - HALF);
        sum_vectors(of, use, NULL, in + at, out + at * parts, MOST_VECTORS / 2);
        at += HALF;
    }
    real spare[2 * LANES];
    for (; at < count; at += LANES) {
        const size_t end = smaller(at + LANES, count);
        sum_vectors(of, use, NULL, in + end - LANES, count < LANES ? spare : out + (end - LANES) * parts, 1);
    }
    if (count < LANES)
        memcpy(out, spare + (LANES - count) * parts, count * parts * sizeof *out);
}

static void sum_samples(const signal_tables *tables, const real *in, real *out, size_t count) {
    const fir_tables *const fir = &tables->fir;
    const size_t width = fir->planes * fir->in_parts;
    const real *const weights = fir->weights;
    const pair_sums of = {weights, weights + fir->span, width, fir->has_complex_taps ? width : 2 * width};
    if (fir->in_parts == 2)
        sum_line(of, TURNED, in, out, count * width);
    else if (fir->has_complex_taps)
        sum_line(of, IMAGINARY_PART, in, out, count * width);
    else if (width == 1)
        sum_line(of, NEXT_REAL, in, out, count);
    else if (width == 2)
        sum_line(of, NEXT_BUT_ONE, in, out, count * width);
    else
        sum_line(of, NEXT_SAMPLE, in, out, count * width);
}

/* Only the outputs at the block's two ends read a copy. */
static void sum_part(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                     size_t first, size_t end) {
    const size_t kept = tables->history;
    const size_t cuts[] = {smaller(round_up(kept, MOST_LANES), end), smaller(block->count, end), end};
    for (const size_t *cut = cuts; first < end; cut++) {
        if (*cut <= first)
            continue;
        const char *const in = gather_inputs(tables, block, memory, (int64_t)first - (int64_t)kept,
                                             kept + *cut - first, memory->scratch);
        sum_samples(tables, (const real *)(in + kept * tables->in_bytes),
                    (real *)(memory->out + first * tables->out_bytes), *cut - first);
        first = *cut;
    }
}

/* ---- Convolutions ---- */

/* Each channel has transforms of its own, so that a quiet one does not get a loud one's rounding errors. */
static void convolve_channels(const signal_tables *tables, const fir_plan *const *plans, const real *history,
                              const real *in, real *out, size_t count, char *scratch) {
    const fir_tables *const fir = &tables->fir;
    const size_t parts = tables->parts, kept = fir->tap_count - 1,
                 plan_count = fir->out_parts / fir->in_parts;
    const size_t channels = tables->channels, results = channels * plan_count;
    const plane_shape from = {channels, parts, channels * parts, round_up((kept + count) * parts, LANES)};
    const plane_shape to = {results, parts, results * parts, round_up(count * parts, LANES)};
    real *const in_planes = take_reals(&scratch, from.planes * from.pitch);
    real *const out_planes = take_reals(&scratch, to.planes * to.pitch);
    split_planes(&from, kept, history, in_planes);
    split_planes(&from, count, in, in_planes + kept * parts);
    for (size_t i = 0; i < results; i++) {
        const real *const plane = in_planes + i / plan_count * from.pitch;
        ceria__fir_run(plans[i % plan_count], plane, plane + kept * parts, out_planes + i * to.pitch,
                       count * parts / fir->in_parts, scratch);
    }
    join_planes(&to, count, out_planes, out);
}

static void convolve_part(const signal_tables *tables, const signal_block *block, const signal_memory *memory,
                          size_t first, size_t count) {
    const fir_tables *const fir = &tables->fir;
    const size_t width = tables->channels * tables->parts, kept = fir->tap_count - 1,
                 reals_in = count * width;
    size_t size = CONVOLUTION_SIZES - 1;
    while (count < fir->sizes[size].least_outputs)
        size--;
    const fir_plan *const *const plans = fir->sizes[size].plans;
    char *scratch = memory->scratch;
    const real *const history = gather_inputs(tables, block, memory, (int64_t)first - (int64_t)kept, kept,
                                              take_reals(&scratch, kept * width));
    const real *const in =
        gather_inputs(tables, block, memory, (int64_t)first, count, take_reals(&scratch, reals_in));
    real *const out = (real *)(memory->out + first * tables->out_bytes);
    if (fir->sizes[size].is_by_channel) {
        convolve_channels(tables, plans, history, in, out, count, scratch);
        return;
    }
    if (fir->in_parts == fir->out_parts) {
        ceria__fir_run(plans[0], history, in, out, count * fir->planes, scratch);
        return;
    }
    /* A real signal and complex taps. */
    const plane_shape shape = {2, 1, 2, round_up(reals_in, LANES)};
    real *const parts = take_reals(&scratch, 2 * shape.pitch);
    for (size_t i = 0; i < 2; i++)
        ceria__fir_run(plans[i], history, in, parts + i * shape.pitch, reals_in, scratch);
    join_planes(&shape, reals_in, parts, out);
}

static __attribute__((noinline)) void filter_parts(const signal_tables *tables, const signal_block *block,
                                                   const signal_memory *memory, size_t begin, size_t end) {
    const fir_tables *const fir = &tables->fir;
    for (size_t first = begin * fir->part_outputs; begin < end; begin++, first += fir->part_outputs) {
        const size_t count = smaller(fir->part_outputs, block->outputs - first);
        if (count <= fir->most_summed)
            sum_part(tables, block, memory, first, first + count);
        else
            convolve_part(tables, block, memory, first, count);
    }
}

void FOR_ISA(ceria__convolve_block)(const signal_tables *tables, const signal_block *block,
                                    const signal_memory *memory, size_t begin, size_t end) {
    if (memory->is_joined && block->count <= tables->fir.most_summed)
        sum_samples(tables, (const real *)memory->in, (real *)memory->out, block->count);
    else
        filter_parts(tables, block, memory, begin, end);
}
