/* A window, row after row, is a real polynomial modulo x^2n + 1. That is a complex one modulo x^n - i, with
 * the window's halves as its real and imaginary parts. So real data costs half, and nothing needs untangling.
 *
 * A stage splits a polynomial modulo x^m - w^r into its r remainders modulo x^(m/r) - w exp(-2 pi i k / r).
 * So a whole group has the same twiddles, the powers of w, and they stay in registers. Adjacent values fill
 * the lanes. Groups shorter than a vector are split in registers, by exchanging lanes among four vectors.
 * Bins are never sorted, since the kernel's factors come from the same code. */
#include "window_transform.h"

#include "fft/cpu/line/butterflies.h"

enum { MOST_RADIX = 6, LANE_STAGES = (LANES >= 4) + (LANES >= 16), HAS_PAIRS = LANES == 2 || LANES == 8 };

INLINE point load_point(const real *values, size_t half) {
    return (point){load(values), load(values + half)};
}

INLINE void store_point(point value, real *values, size_t half) {
    store(value.re, values);
    store(value.im, values + half);
}

/* Splits a group, or joins it again. Joining is the forward butterfly with real and imaginary parts swapped.
 */
INLINE void split_or_join(point *x, const point *twiddles, size_t outer, size_t inner, bool splits) {
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        x[j] = !splits ? swapped(x[j]) : j ? product(x[j], twiddles[j - 1]) : x[j];
    }
    butterfly((inputs){x, 1, .weights = IN_REGISTERS}, outer, inner, x, 1);
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        x[j] = splits ? x[j] : swapped(j ? product(x[j], twiddles[j - 1]) : x[j]);
    }
}

INLINE void spread_twiddles(const real *values, size_t radix, point *twiddles) {
    UNROLL for (size_t j = 0; j + 1 < radix; j++) {
        twiddles[j] = spread(values + 2 * j);
    }
}

/* ---- Stages across vectors ---- */

/* The points of a butterfly lie `stride` reals apart, and the runs of butterflies `pitch`. */
typedef struct run_place {
    real *values;
    size_t stride, half, pitch;
} run_place;

/* `runs` runs of butterflies, over `length` reals each. After a run, the twiddles move on by `twiddle_step`.
 */
typedef struct sweep {
    run_place from, to;
    size_t runs, length;
    const real *twiddles;
    size_t twiddle_step;
} sweep;

INLINE void run_sweep(sweep where, size_t outer, size_t inner, bool splits) {
    for (size_t run = 0; run < where.runs; run++) {
        point twiddles[MOST_RADIX - 1];
        spread_twiddles(where.twiddles + run * where.twiddle_step, outer * inner, twiddles);
        const real *from = where.from.values + run * where.from.pitch;
        real *to = where.to.values + run * where.to.pitch;
        for (const real *const end = from + where.length; from < end; from += LANES, to += LANES) {
            point x[MOST_RADIX];
            UNROLL for (size_t j = 0; j < outer * inner; j++) {
                x[j] = load_point(from + j * where.from.stride, where.from.half);
            }
            split_or_join(x, twiddles, outer, inner, splits);
            UNROLL for (size_t j = 0; j < outer * inner; j++) {
                store_point(x[j], to + j * where.to.stride, where.to.half);
            }
        }
    }
}

typedef void sweep_function(const sweep *where);

#define DEFINE_STAGE(name, outer, inner, splits)                                                             \
    static void name(const sweep *where) {                                                                   \
        run_sweep(*where, outer, inner, splits);                                                             \
    }
#define DEFINE_STAGES(radix, outer, inner, cost)                                                             \
    DEFINE_STAGE(split_by_##radix, outer, inner, true)                                                       \
    DEFINE_STAGE(join_by_##radix, outer, inner, false)
WINDOW_RADICES(DEFINE_STAGES)

#define STAGE_ENTRY(radix, outer, inner, cost) [radix] = {join_by_##radix, split_by_##radix},
static sweep_function *const sweep_functions[][2] = {WINDOW_RADICES(STAGE_ENTRY)};

/* ---- Four points in registers ---- */

#define LOW_OF(i, bit) ((i) & (bit) ? (i) - (bit) + LANES : (i))
#define HIGH_OF(i, bit) ((i) & (bit) ? (i) + LANES : (i) + (bit))
#define LOW_HALVES(i) LOW_OF(i, LANES / 2)
#define HIGH_HALVES(i) HIGH_OF(i, LANES / 2)
#define LOW_QUARTERS(i) LOW_OF(i, LANES / 4)
#define HIGH_QUARTERS(i) HIGH_OF(i, LANES / 4)

/* Transposes four vectors by quarters: those of a whole vector for the first stage, and of a section for the
 * second. */
INLINE void transpose_quarters(reals *a, reals *b, reals *c, reals *d, size_t stage) {
    if (stage == 1 || (LANES == 4 && SECTION == 4)) {
        zip(a, c);
        zip(b, d);
        zip(a, b);
        zip(c, d);
        return;
    }
    const reals low[] = {SHUFFLE(*a, *c, LOW_HALVES), SHUFFLE(*b, *d, LOW_HALVES)};
    const reals high[] = {SHUFFLE(*a, *c, HIGH_HALVES), SHUFFLE(*b, *d, HIGH_HALVES)};
    *a = SHUFFLE(low[0], low[1], LOW_QUARTERS);
    *b = SHUFFLE(low[0], low[1], HIGH_QUARTERS);
    *c = SHUFFLE(high[0], high[1], LOW_QUARTERS);
    *d = SHUFFLE(high[0], high[1], HIGH_QUARTERS);
}

INLINE void transpose_points(point x[4], size_t stage) {
    transpose_quarters(&x[0].re, &x[1].re, &x[2].re, &x[3].re, stage);
    transpose_quarters(&x[0].im, &x[1].im, &x[2].im, &x[3].im, stage);
}

/* The tables of one group of four points. */
typedef struct quad_tables {
    const real *twiddles;
    const point *lane_twiddles, *factors;
} quad_tables;

INLINE quad_tables tables_of(const window_transform *transform, size_t quad) {
    return (quad_tables){(const real *)transform->stages[transform->stage_count - 1].twiddles + 6 * quad,
                         (const point *)transform->lane_twiddles + quad * 3 * LANE_STAGES,
                         (const point *)transform->factors + (4 * quad << HAS_PAIRS)};
}

/* Step 0 is the last stage across vectors, and the others are those across the lanes. */
INLINE point quad_twiddle(quad_tables tables, size_t step, size_t j) {
    return step ? load_point((const real *)&tables.lane_twiddles[3 * (step - 1) + j], LANES)
                : spread(tables.twiddles + 2 * j);
}

INLINE void split_or_join_quad(point x[4], quad_tables tables, size_t step, bool splits) {
    const point twiddles[] = {quad_twiddle(tables, step, 0), quad_twiddle(tables, step, 1),
                              quad_twiddle(tables, step, 2)};
    split_or_join(x, twiddles, 4, 1, splits);
}

#define OTHER_OF_PAIR(i) ((i) ^ 1)
#define FIRST_OF_PAIR(i) ((i) & ~1)
#define ODD_FROM_SECOND(i) ((i) + (i) % 2 * LANES)

/* Where pairs are left, multiplying them modulo x^2 - w is cheaper than splitting them. */
INLINE point times_factor(point x, const point *factors, size_t j) {
    const point own = product(x, load_point((const real *)&factors[j << HAS_PAIRS], LANES));
    if (!HAS_PAIRS)
        return own;
    const point other = {SHUFFLE(x.re, x.re, OTHER_OF_PAIR), SHUFFLE(x.im, x.im, OTHER_OF_PAIR)};
    const point by = load_point((const real *)&factors[2 * j + 1], LANES);
    return (point){own.re + other.re * by.re - other.im * by.im,
                   own.im + other.im * by.re + other.re * by.im};
}

typedef enum trip { DOWN, TURN, UP } trip;

/* Takes `count` groups of four points through the registers. A turn is the last step down, the factors and
 * that step up. Several short loops overlap their latencies, which one long one does not. */
INLINE void make_trip(trip kind, size_t step, const window_transform *transform, real *values, size_t first,
                      size_t count, prefetcher *ahead) {
    const size_t half = transform->half;
    quad_tables tables = tables_of(transform, first);
    for (const real *const end = values + count * 4 * LANES; values < end; values += 4 * (size_t)LANES) {
        point x[4];
        if (kind == TURN) {
            prefetch_some(ahead, 2);
            prefetch_some(ahead, 2);
        }
        UNROLL for (size_t j = 0; j < 4; j++) {
            x[j] = load_point(values + j * LANES, half);
        }
        if (kind != UP)
            split_or_join_quad(x, tables, step, true);
        if (kind == TURN) {
            UNROLL for (size_t j = 0; j < 4; j++) {
                x[j] = times_factor(x[j], tables.factors, j);
            }
            /* Loading the twiddles again is cheaper than spilling them. */
            __asm__("" : "+r"(tables.twiddles), "+r"(tables.lane_twiddles));
        } else {
            transpose_points(x, step);
        }
        if (kind != DOWN)
            split_or_join_quad(x, tables, step, false);
        UNROLL for (size_t j = 0; j < 4; j++) {
            store_point(x[j], values + j * LANES, half);
        }
        tables = (quad_tables){tables.twiddles + 6, tables.lane_twiddles + 3 * (size_t)LANE_STAGES,
                               tables.factors + (4 << HAS_PAIRS)};
    }
}

static void descend_quads(const window_transform *transform, real *values, size_t first, size_t count) {
    UNROLL for (size_t step = 0; step != LANE_STAGES; step++) {
        make_trip(DOWN, step, transform, values, first, count, NULL);
    }
}

static void convolve_quads(const window_transform *transform, real *values, size_t first, size_t count,
                           prefetcher *ahead) {
    descend_quads(transform, values, first, count);
    make_trip(TURN, LANE_STAGES, transform, values, first, count, ahead);
    UNROLL for (size_t step = LANE_STAGES; step != 0; step--) {
        make_trip(UP, step - 1, transform, values, first, count, NULL);
    }
}

/* ---- The whole window ---- */

/* Takes `groups` groups of a stage in place. The one at `values` is number `first`. */
INLINE void run_stage(const window_transform *transform, size_t level, real *values, size_t first,
                      size_t groups, bool splits) {
    const window_stage *const stage = &transform->stages[level];
    const size_t part = stage->part * LANES, set = 2 * (stage->radix - 1);
    const run_place place = {values, part, transform->half, stage->radix * part};
    sweep_functions[stage->radix][splits](
        &(sweep){place, place, groups, part, (const real *)stage->twiddles + set * first, set});
}

/* Goes down from a stage and back. Large groups go one at a time, so that they are finished in the cache. */
static void convolve_groups(const window_work *work, size_t level, size_t first, size_t groups) {
    const window_transform *const transform = work->transform;
    const size_t radix = transform->stages[level].radix, points = radix * transform->stages[level].part;
    real *const values = work->memory + first * points * LANES;
    if (level + 1 == transform->stage_count) {
        convolve_quads(transform, values, first, groups, work->ahead);
    } else if (groups > 1 && groups * points > transform->block_points) {
        convolve_groups(work, level, first, groups / 2);
        convolve_groups(work, level, first + groups / 2, groups - groups / 2);
    } else {
        run_stage(transform, level, values, first, groups, true);
        convolve_groups(work, level + 1, first * radix, groups * radix);
        run_stage(transform, level, values, first, groups, false);
    }
}

void convolve_window(const window_work *work) {
    const window_transform *const transform = work->transform;
    const window_stage *const stage = &transform->stages[0];
    const size_t part = stage->part * LANES;
    const bool has_rows = work->rows > 1;
    const size_t runs = has_rows ? work->rows / (2 * stage->radix) : 1;
    const run_place memory = {work->memory, part, transform->half, work->columns};
    const run_place from = {work->from.values, has_rows ? runs * work->from.pitch : part, work->from.half,
                            work->from.pitch};
    const run_place to = {work->to.values, has_rows ? runs * work->to.pitch : part, work->to.half,
                          work->to.pitch};
    sweep_functions[stage->radix][true](
        &(sweep){from, memory, runs, has_rows ? work->columns : part, .twiddles = stage->twiddles});
    convolve_groups(work, 1, 0, stage->radix);
    sweep_functions[stage->radix][false](
        &(sweep){memory, to, runs, has_rows ? work->kept_columns : part, .twiddles = stage->twiddles});
}

/* With pairs (a, b) modulo x^2 - w, a value's own factor is a, and its neighbour's is w b or b. */
void FOR_ISA(ceria__make_factors)(const window_transform *transform, void *window, void *factors) {
    for (size_t level = 0, groups = 1; level + 1 < transform->stage_count;
         groups *= transform->stages[level++].radix)
        run_stage(transform, level, window, 0, groups, true);
    descend_quads(transform, window, 0, transform->points / 4);
    const real scale = (real)((1 + HAS_PAIRS) / ((double)transform->points * LANES));
    point *factor = factors;
    for (size_t quad = 0; quad < transform->points / 4; quad++) {
        const quad_tables tables = tables_of(transform, quad);
        point x[4];
        UNROLL for (size_t j = 0; j < 4; j++) {
            x[j] = load_point((const real *)window + (4 * quad + j) * LANES, transform->half);
        }
        split_or_join_quad(x, tables, LANE_STAGES, true);
        UNROLL for (size_t j = 0; j < 4; j++) {
            const point bin = scaled(x[j], scale);
            if (!HAS_PAIRS) {
                *factor++ = bin;
                continue;
            }
            const point root = rotated(quad_twiddle(tables, LANE_STAGES, 0), j, 4);
            const point turned = product(bin, root);
            const point moved = {SHUFFLE(turned.re, turned.re, OTHER_OF_PAIR),
                                 SHUFFLE(turned.im, turned.im, OTHER_OF_PAIR)};
            *factor++ =
                (point){SHUFFLE(bin.re, bin.re, FIRST_OF_PAIR), SHUFFLE(bin.im, bin.im, FIRST_OF_PAIR)};
            *factor++ = (point){SHUFFLE(moved.re, bin.re, ODD_FROM_SECOND),
                                SHUFFLE(moved.im, bin.im, ODD_FROM_SECOND)};
        }
    }
}
