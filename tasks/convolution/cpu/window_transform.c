/* A window, row after row, is a real polynomial modulo x^2n + 1. That is a complex one modulo x^n - i, with
 * the window's halves as its real and imaginary parts. So real data costs half, and nothing needs untangling.
 *
 * A stage splits a polynomial modulo x^m - w^r into its r remainders modulo x^(m/r) - w exp(-2 pi i k / r).
 * So a whole group has the same twiddles, the powers of w, and they stay in registers. Adjacent values fill
 * the lanes. Groups shorter than a vector are split in registers, by exchanging lanes among four vectors.
 * Bins are never sorted, since the kernel's factors come from the same code. */
#include "window_transform.h"

enum { LANE_STAGES = (LANES >= 4) + (LANES >= 16), HAS_PAIRS = LANES == 2 || LANES == 8 };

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

/* Has no registers to spare, so it loads each twiddle where it is needed. */
INLINE void large_butterfly(const real *from, real *to, const sweep *where, const real *twiddles,
                            size_t outer, size_t inner, bool splits) {
    point x[MOST_RADIX];
    __asm__("" : "+r"(twiddles));
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        const point value = load_point(from, where->from.half);
        x[j] = !splits ? swapped(value) : j ? product(value, spread(twiddles + 2 * j - 2)) : value;
        from += where->from.stride;
        if (!__builtin_constant_p(where->from.stride))
            __asm__("" : "+r"(from));
    }
    butterfly((inputs){x, 1, .weights = IN_REGISTERS}, outer, inner, x, 1);
    UNROLL for (size_t j = 0; j < outer * inner; j++) {
        store_point(splits ? x[j] : swapped(j ? product(x[j], spread(twiddles + 2 * j - 2)) : x[j]), to,
                    where->to.half);
        to += where->to.stride;
        if (!__builtin_constant_p(where->to.stride))
            __asm__("" : "+r"(to));
    }
}

INLINE void run_sweep(sweep where, size_t outer, size_t inner, bool splits) {
    if (outer * inner > MOST_SMALL_RADIX && VECTOR_BYTES < 64)
        return;
    for (size_t run = 0; run < where.runs; run++) {
        point twiddles[MOST_RADIX - 1];
        spread_twiddles(where.twiddles + run * where.twiddle_step, outer * inner, twiddles);
        const real *from = where.from.values + run * where.from.pitch;
        real *to = where.to.values + run * where.to.pitch;
        for (const real *const end = from + where.length; from < end; from += LANES, to += LANES) {
            if (outer * inner > MOST_SMALL_RADIX) {
                large_butterfly(from, to, &where, where.twiddles + run * where.twiddle_step, outer, inner,
                                splits);
                continue;
            }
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

INLINE sweep sweep_in_place(real *values, size_t half, size_t radix, size_t part, size_t groups,
                            const real *twiddles) {
    const run_place place = {values, part * LANES, half, radix * part * LANES};
    return (sweep){place, place, groups, part * LANES, twiddles, 2 * (radix - 1)};
}

/* Parts of four points have short runs, for which constant distances pay. */
typedef struct stage_code {
    void (*any)(const sweep *where);
    void (*of_fours)(real *values, size_t half, size_t groups, const real *twiddles);
} stage_code;

#define DEFINE_STAGE(name, outer, inner, splits)                                                             \
    static void name(const sweep *where) {                                                                   \
        run_sweep(*where, outer, inner, splits);                                                             \
    }                                                                                                        \
    static void name##_fours(real *values, size_t half, size_t groups, const real *twiddles) {               \
        run_sweep(sweep_in_place(values, half, (size_t)(outer) * (inner), 4, groups, twiddles), outer,       \
                  inner, splits);                                                                            \
    }
#define DEFINE_STAGES(radix, outer, inner, cost)                                                             \
    DEFINE_STAGE(split_by_##radix, outer, inner, true)                                                       \
    DEFINE_STAGE(join_by_##radix, outer, inner, false)
WINDOW_RADICES(DEFINE_STAGES)

#define STAGE_ENTRY(radix, outer, inner, cost)                                                               \
    [radix] = {{join_by_##radix, join_by_##radix##_fours}, {split_by_##radix, split_by_##radix##_fours}},
static const stage_code stage_codes[][2] = {WINDOW_RADICES(STAGE_ENTRY)};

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
    if (VECTOR_BYTES == 64) {
        const reals even[] = {SHUFFLE(*a, *b, EVEN_SECTIONS), SHUFFLE(*c, *d, EVEN_SECTIONS)};
        const reals odd[] = {SHUFFLE(*a, *b, ODD_SECTIONS), SHUFFLE(*c, *d, ODD_SECTIONS)};
        *a = SHUFFLE(even[0], even[1], EVEN_SECTIONS);
        *b = SHUFFLE(odd[0], odd[1], EVEN_SECTIONS);
        *c = SHUFFLE(even[0], even[1], ODD_SECTIONS);
        *d = SHUFFLE(odd[0], odd[1], ODD_SECTIONS);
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
    return add_product(own, other, by);
}

/* Steps go down to the turn, which is the last step down, the factors and that step up. Then they go up. */
enum { TURN = LANE_STAGES, STEPS = 2 * LANE_STAGES + 1, MOST_QUADS = 3 };

INLINE quad_tables skip_quads(quad_tables tables, size_t count) {
    return (quad_tables){tables.twiddles + 6 * count, tables.lane_twiddles + 3 * count * LANE_STAGES,
                         tables.factors + (4 * count << HAS_PAIRS)};
}

INLINE void take_step(point x[][4], size_t width, size_t step, quad_tables *tables) {
    const size_t stage = step <= TURN ? step : STEPS - 1 - step;
    UNROLL for (size_t i = 0; i < width; i++) {
        if (step <= TURN)
            split_or_join_quad(x[i], skip_quads(*tables, i), stage, true);
    }
    UNROLL for (size_t i = 0; i < width; i++) {
        if (step != TURN)
            transpose_points(x[i], stage);
        UNROLL for (size_t j = 0; j < 4; j++) {
            if (step == TURN)
                x[i][j] = times_factor(x[i][j], skip_quads(*tables, i).factors, j);
        }
    }
    /* Loading the twiddles again is cheaper than spilling them. */
    if (step == TURN)
        __asm__("" : "+r"(tables->twiddles), "+r"(tables->lane_twiddles));
    UNROLL for (size_t i = 0; i < width; i++) {
        if (step + 1 > TURN)
            split_or_join_quad(x[i], skip_quads(*tables, i), stage, false);
    }
}

/* `count` groups of four points, from number `first` on. */
typedef struct quad_run {
    const window_transform *transform;
    real *values;
    size_t first, count;
    prefetcher *ahead;
} quad_run;

/* Takes the steps from `begin` up to `end` in one trip through the registers, for `width` groups at once. */
INLINE void make_trip(quad_run run, size_t begin, size_t end, size_t width) {
    const size_t half = run.transform->half;
    quad_tables tables = tables_of(run.transform, run.first);
    for (size_t left = run.count; left >= width; left -= width, run.values += width * 4 * LANES) {
        point x[MOST_QUADS][4];
        if (begin <= TURN && TURN < end) {
            prefetch_some(run.ahead, 2 * width);
            prefetch_some(run.ahead, 2 * width);
        }
        UNROLL for (size_t j = 0; j < 4 * width; j++) {
            x[j / 4][j % 4] = load_point(run.values + j * LANES, half);
        }
        UNROLL for (size_t step = begin; step < end; step++) {
            take_step(x, width, step, &tables);
        }
        UNROLL for (size_t j = 0; j < 4 * width; j++) {
            store_point(x[j / 4][j % 4], run.values + j * LANES, half);
        }
        tables = skip_quads(tables, width);
    }
}

static void descend_quads(const window_transform *transform, real *values, size_t first, size_t count) {
    UNROLL for (size_t step = 0; step != TURN; step++) {
        make_trip((quad_run){transform, values, first, count, NULL}, step, step + 1, 1);
    }
}

static void convolve_quads(const window_transform *transform, real *values, size_t first, size_t count,
                           prefetcher *ahead) {
    const quad_run run = {transform, values, first, count, ahead};
    if (VECTOR_BYTES == 64) {
        /* Three groups at a time hide each other's latencies. Pairs take the rest. */
        const size_t in_pairs = 2 * count % 3 * 2, in_threes = count - in_pairs;
        make_trip((quad_run){transform, values, first, in_threes, ahead}, 0, STEPS, 3);
        make_trip((quad_run){transform, values + in_threes * 4 * LANES, first + in_threes, in_pairs, ahead},
                  0, STEPS, 2);
        return;
    }
    descend_quads(transform, values, first, count);
    UNROLL for (size_t step = TURN; step < STEPS; step++) {
        make_trip(run, step, step + 1, 1);
    }
}

/* ---- The whole window ---- */

/* Takes `groups` groups of a stage in place. The one at `values` is number `first`. */
INLINE void run_stage(const window_transform *transform, size_t level, real *values, size_t first,
                      size_t groups, bool splits) {
    const window_stage *const stage = &transform->stages[level];
    const stage_code *const code = &stage_codes[stage->radix][splits];
    const real *const twiddles = (const real *)stage->twiddles + 2 * (stage->radix - 1) * first;
    if (stage->part == 4) {
        code->of_fours(values, transform->half, groups, twiddles);
        return;
    }
    const sweep where = sweep_in_place(values, transform->half, stage->radix, stage->part, groups, twiddles);
    code->any(&where);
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

void convolve_parts(const window_work *work) {
    convolve_groups(work, 1, 0, work->transform->stages[0].radix);
}

void convolve_window(const window_work *work, window_place from, window_place to) {
    const window_stage *const stage = &work->transform->stages[0];
    const size_t part = stage->part * LANES;
    const run_place memory = {work->memory, part, work->transform->half, 0};
    stage_codes[stage->radix][true].any(
        &(sweep){{from.values, part, from.half, 0}, memory, 1, part, .twiddles = stage->twiddles});
    convolve_parts(work);
    stage_codes[stage->radix][false].any(
        &(sweep){memory, {to.values, part, to.half, 0}, 1, part, .twiddles = stage->twiddles});
}

/* With pairs (a, b) modulo x^2 - w, a value's own factor is a, and its neighbour's is w b or b. */
void FOR_ISA(ceria__make_factors)(const window_transform *transform, void *window, void *factors) {
    for (size_t level = 0, groups = 1; level + 1 < transform->stage_count;
         groups *= transform->stages[level++].radix)
        run_stage(transform, level, window, 0, groups, true);
    descend_quads(transform, window, 0, transform->points / 4);
    const size_t values = transform->points * LANES;
    const real scale = (real)((1 + HAS_PAIRS) / (double)values);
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
