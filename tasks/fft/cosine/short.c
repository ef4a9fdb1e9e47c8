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

INLINE void transform_vectors(reals *x, size_t type, size_t outer, size_t inner, const real *weights) {
    const size_t m = outer * inner, n = 2 * m;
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

INLINE void transform_square(const real *in, size_t from, real *out, size_t to, size_t type,
                             const real *weights) {
    enum { OUTER = LANES > 4 ? 4 : 2, INNER = LANES > 8 ? 2 : 1 };
    reals across[LANES], down[LANES];
    load_rows(in, from, LANES, across);
    transform_vectors(across, type, OUTER, INNER, weights);
    load_rows((const real *)across, LANES, LANES, down);
    transform_vectors(down, type, OUTER, INNER, weights);
    UNROLL for (size_t j = 0; j < LANES; j++) {
        store_reals(down[j], out + j * to);
    }
}

INLINE void transform_squares(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end,
                              size_t type) {
    const axis_loop along = plan->pass.loops[0], square = plan->pass.cosine.square;
    const real *const weights = weights_of(plan);
    while (begin < end) {
        const axis_loop place = place_of_line(plan->pass.loops, 0, begin);
        const real *in = (const real *)memory->from + place.in;
        real *out = (real *)memory->to + place.out;
        const size_t count = smaller(end - begin, along.count - begin % along.count);
        for (size_t i = 0; i < count; i++)
            transform_square(in + i * along.in, square.in, out + i * along.out, square.out, type, weights);
        begin += count;
    }
}

void run_cosines_of_squares(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
#if LANES >= 4
    if (plan->pass.cosine.type == 2)
        transform_squares(plan, memory, begin, end, 2);
    else
        transform_squares(plan, memory, begin, end, 3);
#else
    (void)plan, (void)memory, (void)begin, (void)end;
#endif
}
