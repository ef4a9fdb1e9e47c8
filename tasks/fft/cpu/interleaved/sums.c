/* Short lines of any length, by the sums of the definition. The lanes hold adjacent bins. Bins k and n - k
 * share their products: cosines meet the sums of mirrored samples, and sines their differences. */
#include "arithmetic.h"
#include "stages.h"

#define LAST_LANE_FIRST(i) (LANES - 1 - (i))
INLINE reals backwards(reals a) {
    return SHUFFLE(a, a, LAST_LANE_FIRST);
}

/* Each step adds the lanes that differ in one bit of their number. */
#define ACROSS_1(i) ((i) ^ 1)
#define ACROSS_2(i) (((i) ^ 2) % LANES)
#define ACROSS_4(i) (((i) ^ 4) % LANES)
#define ACROSS_8(i) (((i) ^ 8) % LANES)
INLINE real sum_of_lanes(reals a) {
    a = LANES > 8 ? a + SHUFFLE(a, a, ACROSS_8) : a;
    a = LANES > 4 ? a + SHUFFLE(a, a, ACROSS_4) : a;
    a = LANES > 2 ? a + SHUFFLE(a, a, ACROSS_2) : a;
    return (a + SHUFFLE(a, a, ACROSS_1))[0];
}

enum { MOST_PAIRS = INTERLEAVED_MAX_SUMMED_LENGTH / 2 };

/* Entry j - 1 comes from inputs j and n - j, for each of their parts. There are at least LANES such pairs,
 * and as many pairs of outputs. The last vector of either may overlap the one before. */
typedef struct folded_line {
    axis_kind kind;
    size_t length, pairs, parts;
    real scale, *first;
    real (*sums)[MOST_PAIRS], (*differences)[MOST_PAIRS];
} folded_line;

/* The sums as `re` and the differences as `im`. The table has the factor 2 that a half spectrum's lack. */
INLINE void fold_vector(folded_line line, const real *from, size_t low, point *folded) {
    const size_t high = line.length - low - (LANES - 1);
    if (line.kind == AXIS_FORWARD) {
        const point a = load_complex(from + 2 * low), b = load_complex_backwards(from + 2 * high);
        folded[0] = (point){a.re + b.re, a.re - b.re};
        folded[1] = (point){a.im + b.im, a.im - b.im};
    } else if (line.kind == AXIS_REAL_FORWARD) {
        const reals a = load((const char *)(from + low)), b = backwards(load((const char *)(from + high)));
        folded[0] = (point){a + b, a - b};
    } else {
        folded[0] = load_complex(from + 2 * low);
    }
}

/* Reads the whole input, and then stores output 0, which has `weights` for the sums. */
INLINE void fold_line(folded_line line, const real *from, const point *weights, real *to) {
    reals totals[2] = {{0}, {0}};
    for (size_t done = 0; done < line.pairs; done += LANES, weights++) {
        const size_t at = smaller(done, line.pairs - LANES);
        point folded[2];
        fold_vector(line, from, at + 1, folded);
        UNROLL for (size_t part = 0; part < line.parts; part++) {
            store((char *)&line.sums[part][at], folded[part].re);
            store((char *)&line.differences[part][at], folded[part].im);
            totals[part] += folded[part].re * weights->re;
        }
    }
    if (line.kind == AXIS_REAL_INVERSE && line.length % 2 == 0)
        line.differences[0][line.pairs - 1] = 0;
    UNROLL for (size_t part = 0; part < line.parts; part++) {
        line.first[part] = from[part] * line.scale;
        to[part] = line.first[part] + sum_of_lanes(totals[part]);
    }
    if (line.kind == AXIS_REAL_FORWARD)
        to[1] = 0;
}

/* For each part, `sums` has what the cosines gave as `re`, and the sines as `im`. */
INLINE void store_outputs(folded_line line, const point *sums, size_t low, real *to) {
    const size_t high = line.length - low - (LANES - 1);
    if (line.kind == AXIS_FORWARD) {
        const point even = {sums[0].re, sums[1].re}, odd = {sums[0].im, sums[1].im};
        store_complex(add_turned(even, odd), to + 2 * low);
        store_complex_backwards(subtract_turned(even, odd), to + 2 * high);
    } else if (line.kind == AXIS_REAL_FORWARD) {
        store_complex(sums[0], to + 2 * low);
    } else {
        store((char *)(to + low), sums[0].re - sums[0].im);
        store((char *)(to + high), backwards(sums[0].re + sums[0].im));
    }
}

/* Takes one or two vectors of outputs, after the first `done`. */
INLINE void sum_products(folded_line line, const point *factors, size_t done, size_t vectors, real *to) {
    point sums[2][2];
    UNROLL for (size_t i = 0; i < vectors * line.parts; i++) {
        sums[i % vectors][i / vectors] = (point){.re = broadcast(line.first[i / vectors])};
    }
    for (size_t j = 0; j < line.pairs; j++) {
        UNROLL for (size_t i = 0; i < vectors * line.parts; i++) {
            const size_t vector = i % vectors, part = i / vectors;
            sums[vector][part].re += factors[vector * line.pairs + j].re * line.sums[part][j];
            sums[vector][part].im += factors[vector * line.pairs + j].im * line.differences[part][j];
        }
    }
    UNROLL for (size_t vector = 0; vector < vectors; vector++) {
        store_outputs(line, sums[vector], 1 + smaller(done + vector * LANES, line.pairs - LANES), to);
    }
}

INLINE void transform_line(const interleaved_plan *plan, axis_kind kind, const real *from, real *to) {
    real first[2], sums[2][MOST_PAIRS], differences[2][MOST_PAIRS];
    const folded_line line = {kind,
                              plan->needs.length,
                              plan->needs.length / 2,
                              kind == AXIS_FORWARD ? 2 : 1,
                              (real)plan->needs.scale,
                              first,
                              sums,
                              differences};
    const point *factors = plan->stages->twiddles;
    fold_line(line, from, factors, to);
    factors += divide_up(line.pairs, LANES);
    size_t done = 0;
    for (; done + LANES < line.pairs; done += 2 * (size_t)LANES, factors += 2 * line.pairs)
        sum_products(line, factors, done, 2, to);
    if (done < line.pairs)
        sum_products(line, factors, done, 1, to);
}

INLINE void transform_lines(const interleaved_plan *plan, const char *from, char *to, size_t lines,
                            axis_kind kind) {
    for (size_t line = 0; line < lines; line++)
        transform_line(plan, kind, (const real *)(from + line * plan->needs.in_distance),
                       (real *)(to + line * plan->needs.out_distance));
}

/* The table gives a complex transform its direction. */
DEFINE_ROUTINE(sum_complex, transform_lines, AXIS_FORWARD)
DEFINE_ROUTINE(sum_real, transform_lines, AXIS_REAL_FORWARD)
DEFINE_ROUTINE(sum_real_inverse, transform_lines, AXIS_REAL_INVERSE)

axis_routine *find_sums(const interleaved_plan *plan) {
    const axis_kind kind = plan->needs.kind;
    return kind == AXIS_REAL_FORWARD ? sum_real : kind == AXIS_REAL_INVERSE ? sum_real_inverse : sum_complex;
}
