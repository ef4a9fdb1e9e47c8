/* DCTs of types 2 and 3 that are short enough to go from memory to memory through the registers. */
#include "fft/cpu/line/butterflies.h"
#include "mirror_order.h"
#include "steps.h"

enum { MAX_SHORT_LENGTH = 32 };

/* The map between the bins of m points and the 2m coefficients, with its terms in the order of tables.c. It
 * works in place on pairs of coefficients, of which the first is 0 and m, and the others are 2m - k and k. */
INLINE void map_bins(point *bins, size_t m, const real *weights) {
    UNROLL for (size_t k = 1; k < m / 2; k++, weights += PAIR_WEIGHTS) {
        const point low = bins[k], high = bins[m - k];
        bins[k] = paired(low, high, weights);
        bins[m - k] = paired(high, low, weights + PAIR_WEIGHTS / 2);
    }
    bins[0] = single(bins[0], weights);
    bins[m / 2] = single(bins[m / 2], weights + SINGLE_WEIGHTS);
}

/* Eight points, the blocks of picture codecs, have fewer operations and constants in real arithmetic. The
 * odd half is a symmetric matrix, so both types use it. c[k] is the scaled cosine of pi k / 16. */
INLINE void odd_half_of_8(const reals *d, const reals *c, reals *y) {
    const reals sum = d[1] + d[2], difference = d[1] - d[2];
    const real root = (real)M_SQRT1_2;
    const reals a = d[0] + sum * root, b = d[0] - sum * root, e = d[3] + difference * root,
                f = d[3] - difference * root;
    y[0] = a * c[1] + e * c[7];
    y[1] = b * c[3] - f * c[5];
    y[2] = b * c[5] + f * c[3];
    y[3] = a * c[7] - e * c[1];
}

INLINE void type_2_of_8(reals *x, const reals *c) {
    reals sums[4], differences[4], odd[4];
    UNROLL for (size_t j = 0; j < 4; j++) {
        sums[j] = x[j] + x[7 - j];
        differences[j] = x[j] - x[7 - j];
    }
    odd_half_of_8(differences, c, odd);
    const reals outer = sums[0] + sums[3], inner = sums[1] + sums[2], a = sums[0] - sums[3],
                b = sums[1] - sums[2];
    x[0] = (outer + inner) * c[0];
    x[2] = a * c[2] + b * c[6];
    x[4] = (outer - inner) * c[4];
    x[6] = a * c[6] - b * c[2];
    UNROLL for (size_t k = 0; k < 4; k++) {
        x[2 * k + 1] = odd[k];
    }
}

INLINE void type_3_of_8(reals *x, const reals *c) {
    reals odd[4];
    odd_half_of_8((const reals[]){x[1], x[3], x[5], x[7]}, c, odd);
    const reals first = x[0] * c[0], outer = first + x[4] * c[4], inner = first - x[4] * c[4];
    const reals a = x[2] * c[2] + x[6] * c[6], b = x[2] * c[6] - x[6] * c[2];
    const reals even[] = {outer + a, inner + b, inner - b, outer - a};
    UNROLL for (size_t j = 0; j < 4; j++) {
        x[j] = even[j] + odd[j];
        x[7 - j] = even[j] - odd[j];
    }
}

INLINE void transform_vectors(reals *x, size_t type, size_t outer, size_t inner, const real *weights) {
    const size_t m = outer * inner, n = 2 * m;
    if (n == 8) {
        reals cosines[8];
        UNROLL for (size_t k = 0; k < 8; k++) {
            cosines[k] = broadcast(weights[k]);
        }
        if (type == 2)
            type_2_of_8(x, cosines);
        else
            type_3_of_8(x, cosines);
        return;
    }
    point z[MAX_SHORT_LENGTH / 2];
    UNROLL for (size_t j = 0; j < m; j++) {
        z[j] = type == 2
                   ? (point){x[sample_in_mirror_order(2 * j, n)], x[sample_in_mirror_order(2 * j + 1, n)]}
                   : (point){x[j ? n - j : 0], x[j ? j : m]};
    }
    if (type == 3)
        map_bins(z, m, weights);
    butterfly((inputs){z, 1, .weights = IN_REGISTERS}, outer, inner, z, 1);
    if (type == 2)
        map_bins(z, m, weights);
    UNROLL for (size_t j = 0; j < m; j++) {
        const point value = z[type == 2 ? j : (m - j) % m];
        x[type == 3 ? sample_in_mirror_order(2 * j, n) : j ? n - j : 0] = value.re;
        x[type == 3 ? sample_in_mirror_order(2 * j + 1, n) : j ? j : m] = value.im;
    }
}

static const real *weights_of(const cpu_axis *plan) {
    if (plan->pass.length == 8)
        return plan->cosines.table;
    return plan->pass.cosine.type == 2 ? plan->cosines.after.weights : plan->cosines.before.weights;
}

INLINE void load_rows(const real *first, size_t distance, size_t length, reals *x) {
    const void *rows[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        rows[i] = first + i * distance;
    }
    UNROLL for (size_t at = 0; at < length; at += BAND) {
        load_band(rows, at, x + at);
    }
}

INLINE void transform_rows(const cpu_axis *plan, const unit_lines *unit, size_t type, size_t outer,
                           size_t inner, prefetcher *ahead) {
    const size_t n = 2 * outer * inner, from = unit->in.distance, to = unit->out.distance;
    const real *const weights = weights_of(plan), *in = unit->in.start[0];
    real *out = unit->out.start[0];
    for (size_t left = unit->in.groups; left > 0; left--, in += LANES * from, out += LANES * to) {
        prefetch_some(ahead, n / 2);
        reals x[MAX_SHORT_LENGTH];
        load_rows(in, from, n, x);
        transform_vectors(x, type, outer, inner, weights);
        void *rows[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            rows[i] = out + i * to;
        }
        UNROLL for (size_t at = 0; at < n; at += BAND) {
            store_band(x + at, rows, at);
        }
    }
}

INLINE void transform_columns(const cpu_axis *plan, const unit_lines *unit, size_t type, size_t outer,
                              size_t inner, prefetcher *ahead) {
    const size_t n = 2 * outer * inner, from = plan->first.in.stride, to = plan->first.out.stride;
    const real *const weights = weights_of(plan), *in = unit->in.start[0];
    real *out = unit->out.start[0];
    for (size_t left = unit->in.groups; left > 0; left--, in += LANES, out += LANES) {
        prefetch_some(ahead, n / 2);
        reals x[MAX_SHORT_LENGTH];
        UNROLL for (size_t j = 0; j < n; j++) {
            x[j] = load_reals(in + j * from);
        }
        transform_vectors(x, type, outer, inner, weights);
        UNROLL for (size_t j = 0; j < n; j++) {
            store_reals(x[j], out + j * to);
        }
    }
}

typedef void short_function(const cpu_axis *plan, const unit_lines *unit, prefetcher *ahead);

#define DEFINE_TYPE(length, outer, inner, type)                                                              \
    static void rows_##length##_##type(const cpu_axis *plan, const unit_lines *unit, prefetcher *ahead) {    \
        if ((length) >= BAND)                                                                                \
            transform_rows(plan, unit, type, outer, inner, ahead);                                           \
    }                                                                                                        \
    static void columns_##length##_##type(const cpu_axis *plan, const unit_lines *unit, prefetcher *ahead) { \
        transform_columns(plan, unit, type, outer, inner, ahead);                                            \
    }
#define DEFINE_LENGTH(length, outer, inner)                                                                  \
    DEFINE_TYPE(length, outer, inner, 2) DEFINE_TYPE(length, outer, inner, 3)
SHORT_LENGTHS(DEFINE_LENGTH)
#define LENGTH_ENTRY(length, outer, inner)                                                                   \
    [(length) / 4] = {{rows_##length##_2, columns_##length##_2}, {rows_##length##_3, columns_##length##_3}},

bool run_short_cosines(const cpu_axis *plan, const unit_lines *unit, prefetcher *ahead) {
    static short_function *const functions[][2][2] = {SHORT_LENGTHS(LENGTH_ENTRY)};
    const size_t n = plan->pass.length;
    const bool has_columns = unit->in.distance == 1 && unit->out.distance == 1,
               has_rows = plan->first.in.stride == 1 && plan->first.out.stride == 1 && n >= BAND;
    /* A group that overlaps the one before could find that one's results in place of its samples. */
    if (!unit->in.distance || (unit->in.groups - 1) * LANES > unit->in.last || !(has_columns || has_rows))
        return false;
    functions[n / 4][plan->pass.cosine.type - 2][has_columns](plan, unit, ahead);
    return true;
}

/* ---- Squares ---- */

/* The distances of their rows, and from one to the next. */
typedef struct squares {
    real *start;
    size_t pitch, distance;
} squares;

INLINE void transform_and_transpose(squares from, squares to, size_t count, size_t type,
                                    const real *restrict weights) {
    for (size_t i = 0; i < count; i++) {
        reals x[LANES < 4 ? 4 : LANES];
        load_rows(from.start + i * from.distance, from.pitch, LANES, x);
        transform_vectors(x, type, LANES > 4 ? 4 : 2, LANES > 8 ? 2 : 1, weights);
        UNROLL for (size_t j = 0; j < LANES; j++) {
            store_reals(x[j], to.start + i * to.distance + j * to.pitch);
        }
    }
}

/* For squares of LANES by LANES. Both axes of one square would make a chain of dependent instructions that is
 * too long for the processor to overlap with the next. So a few squares take each axis together. */
INLINE void transform_squares(squares in, squares out, size_t left, size_t type, const real *weights) {
    enum { AT_ONCE = 2048 / (LANES * VECTOR_BYTES) };
    reals halfway[AT_ONCE * LANES];
    const squares between = {(real *)halfway, LANES, (size_t)LANES * LANES};
    for (size_t count; (count = smaller(AT_ONCE, left)); left -= count) {
        transform_and_transpose(in, between, count, type, weights);
        transform_and_transpose(between, out, count, type, weights);
        in.start += count * in.distance;
        out.start += count * out.distance;
    }
}

#if LANES == 16
#include <string.h>
#ifdef __AVX512DQ__
#include <immintrin.h>
#endif

INLINE reals load_halves(const real *low, const real *high) {
#ifdef __AVX512DQ__
    return _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps(low)), _mm256_loadu_ps(high), 1);
#else
    real both[LANES];
    memcpy(both, low, VECTOR_BYTES / 2);
    memcpy(both + LANES / 2, high, VECTOR_BYTES / 2);
    return load_reals(both);
#endif
}

INLINE void store_halves(reals both, real *low, real *high) {
#ifdef __AVX512DQ__
    _mm256_storeu_ps(low, _mm512_castps512_ps256(both));
    _mm256_storeu_ps(high, _mm512_extractf32x8_ps(both, 1));
#else
    memcpy(low, &both, VECTOR_BYTES / 2);
    memcpy(high, (real *)&both + LANES / 2, VECTOR_BYTES / 2);
#endif
}

#define FIRST_SECTIONS(i) ((i) / SECTION % 2 * (LANES - SECTION) + (i))
#define SECOND_SECTIONS(i) (FIRST_SECTIONS(i) + SECTION)

/* Transposes the square in each half of eight vectors. */
INLINE void transpose_halves(reals *x) {
    UNROLL for (size_t first = 0; first < 8; first += SECTION) {
        zip(&x[first], &x[first + 2]);
        zip(&x[first + 1], &x[first + 3]);
        zip(&x[first], &x[first + 1]);
        zip(&x[first + 2], &x[first + 3]);
    }
    UNROLL for (size_t i = 0; i < SECTION; i++) {
        const reals a = x[i], b = x[i + SECTION];
        x[i] = SHUFFLE(a, b, FIRST_SECTIONS);
        x[i + SECTION] = SHUFFLE(a, b, SECOND_SECTIONS);
    }
}

/* The same for squares of 8 by 8, with one in each half of the vectors. An odd one out fills both halves. */
INLINE void transform_pairs_of_squares(squares in, squares out, size_t left, size_t type,
                                       const real *restrict weights) {
    enum { AT_ONCE = 8 };
    reals halfway[AT_ONCE / 2][8];
    for (size_t count; (count = smaller(AT_ONCE, left)); left -= count) {
        for (size_t i = 0; i < count; i += 2, in.start += 2 * in.distance) {
            const real *const second = in.start + (i + 1 < count ? in.distance : 0);
            reals x[8];
            UNROLL for (size_t j = 0; j < 8; j++) {
                x[j] = load_halves(in.start + j * in.pitch, second + j * in.pitch);
            }
            transpose_halves(x);
            transform_vectors(x, type, 4, 1, weights);
            UNROLL for (size_t j = 0; j < 8; j++) {
                halfway[i / 2][j] = x[j];
            }
        }
        for (size_t i = 0; i < count; i += 2, out.start += 2 * out.distance) {
            real *const second = out.start + (i + 1 < count ? out.distance : 0);
            reals x[8];
            UNROLL for (size_t j = 0; j < 8; j++) {
                x[j] = halfway[i / 2][j];
            }
            transpose_halves(x);
            transform_vectors(x, type, 4, 1, weights);
            UNROLL for (size_t j = 0; j < 8; j++) {
                store_halves(x[j], out.start + j * out.pitch, second + j * out.pitch);
            }
        }
    }
}
#endif

INLINE void transform_runs_of_squares(const cpu_axis *plan, const step_memory *memory, size_t begin,
                                      size_t end, size_t type) {
    const axis_loop along = plan->pass.loops[0], square = plan->pass.cosine.square;
    for (size_t count; begin < end; begin += count) {
        const axis_loop place = place_of_line(plan->pass.loops, 0, begin);
        const squares in = {(real *)memory->from + place.in, square.in, along.in},
                      out = {(real *)memory->to + place.out, square.out, along.out};
        count = smaller(end - begin, along.count - begin % along.count);
#if LANES == 16
        if (square.count == 8) {
            transform_pairs_of_squares(in, out, count, type, weights_of(plan));
            continue;
        }
#endif
        transform_squares(in, out, count, type, weights_of(plan));
    }
}

void run_cosines_of_squares(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
    if (LANES >= 4 && plan->pass.cosine.type == 2)
        transform_runs_of_squares(plan, memory, begin, end, 2);
    else if (LANES >= 4)
        transform_runs_of_squares(plan, memory, begin, end, 3);
}

void run_cosines_of_one_square(const cpu_axis *plan, real *in, real *out) {
    const squares from = {in, plan->pass.cosine.square.in, 0}, to = {out, plan->pass.cosine.square.out, 0};
    if (LANES >= 4 && plan->pass.cosine.type == 2)
        transform_squares(from, to, 1, 2, weights_of(plan));
    else if (LANES >= 4)
        transform_squares(from, to, 1, 3, weights_of(plan));
}
