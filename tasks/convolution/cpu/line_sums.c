/* Sums along a line: for signals, and for the rows of separable kernels. */
#include "sums.h"

enum { LINE_TAPS_AT_ONCE = 3, MOST_LINE_VECTORS = 10 };

/* ---- Any taps ---- */

/* The taps are read as a matrix whose rows span one vector, three rows at a time. The last row may be short.
 */
typedef struct line_taps {
    const real *weights;
    size_t count, columns, spacing;
    size_t runs[LINE_TAPS_AT_ONCE]; /* how many columns of 1, 2 and 3 taps that makes */
} line_taps;

INLINE line_taps taps_along(const tile_axis *axis, const real *weights) {
    /* The spacing divides the lanes if it is a power of two. */
    const size_t count = axis->taps, spacing = axis->spacing;
    if (spacing > LANES || spacing & (spacing - 1))
        return (line_taps){weights, count, count, spacing, {count}};
    const int bits = __builtin_ctzl(LANES) - __builtin_ctzl(spacing);
    const size_t columns = (size_t)1 << bits, rows = count >> bits, longer = count & (columns - 1);
    const size_t left = rows % 3, shorter = columns - longer;
    return (line_taps){weights,
                       count,
                       columns,
                       spacing,
                       {left == 0   ? longer
                        : left == 1 ? shorter
                                    : 0,
                        left == 1   ? longer
                        : left == 2 ? shorter
                                    : 0,
                        rows / 3 * columns + (left == 2 ? longer : 0)}};
}

/* Adds `run` columns of `count` taps, and moves on past them. */
INLINE void add_columns(reals *sums, size_t vectors, line_taps *taps, const real **in, size_t run,
                        size_t count) {
    for (const real *const end = taps->weights + run; taps->weights < end;
         taps->weights++, *in += taps->spacing) {
        const void *rows[MOST_LINE_VECTORS + LINE_TAPS_AT_ONCE];
        UNROLL for (size_t i = 0; i < vectors + count - 1; i++) {
            rows[i] = *in + i * LANES;
        }
        add_taps(sums, vectors, 1, (column_inputs){.rows = rows}, taps->weights, taps->columns, count);
    }
}

/* Makes `blocks` blocks of `vectors` vectors. */
INLINE void sum_blocks(line_taps all, const real *in, real *out, size_t blocks, size_t vectors) {
    for (; blocks > 0; blocks--, in += vectors * LANES, out += vectors * LANES) {
        reals sums[MOST_LINE_VECTORS] = {0};
        line_taps taps = all;
        const real *from = in;
        for (size_t left = taps.runs[2]; left > 0; left -= taps.columns) {
            add_columns(sums, vectors, &taps, &from, smaller(left, taps.columns), 3);
            if (left < taps.columns)
                break;
            taps.weights += 2 * taps.columns;
            from += 2 * (size_t)LANES;
        }
        add_columns(sums, vectors, &taps, &from, taps.runs[1], 2);
        add_columns(sums, vectors, &taps, &from, taps.runs[0], 1);
        UNROLL for (size_t i = 0; i < vectors; i++) {
            store(sums[i], out + i * LANES);
        }
    }
}

#define DEFINE_BLOCKS(name, vectors)                                                                         \
    __attribute__((noinline)) static void name(const line_taps *taps, const real *in, real *out,             \
                                               size_t blocks) {                                              \
        sum_blocks(*taps, in, out, blocks, vectors);                                                         \
    }
DEFINE_BLOCKS(sum_small_blocks, LEAST_LINE_VECTORS)
DEFINE_BLOCKS(sum_medium_blocks, 2 * (size_t)LEAST_LINE_VECTORS)
DEFINE_BLOCKS(sum_large_blocks, MOST_LINE_VECTORS)

/* Makes LEAST_LINE outputs or more. */
static void sum_long_kernel(const tile_axis *axis, const real *weights, const real *in, real *out,
                            size_t length) {
    const line_taps all = taps_along(axis, weights), *const taps = &all;
    /* Smaller blocks finish the line, and the last one overlaps the one before. */
    enum { MEDIUM = 2 * LEAST_LINE, LARGE = MOST_LINE_VECTORS * LANES };
    size_t done = length / LARGE * LARGE;
    if (done)
        sum_large_blocks(taps, in, out, length / LARGE);
    while (done < length) {
        const size_t size = length - done > LEAST_LINE && length >= MEDIUM ? MEDIUM : LEAST_LINE;
        done = smaller(done, length - size);
        (size == MEDIUM ? sum_medium_blocks : sum_small_blocks)(taps, in + done, out + done, 1);
        done += size;
    }
}

/* ---- Few adjacent taps ---- */

/* Hardly any two of them share an input, and loads across cache lines would be the limit. So the taps form up
 * to three parts of `shift` taps, which all use the inputs of the first. The parts' sums move into place
 * afterwards. */
enum { MOST_SHORT_TAPS = LANES > SECTION ? SHORT_TAPS_FOR(LANES) : 0 };

typedef struct part_sums {
    reals of[3];
} part_sums;

INLINE size_t shift_of(size_t count) {
    return 2 * count > LANES ? LANES / 2 : LANES / 4;
}

INLINE part_sums sum_parts(const real *in, const reals *weights, size_t count, bool is_masked,
                           lane_mask mask) {
    const size_t shift = shift_of(count);
    part_sums sums = {0};
    UNROLL for (size_t t = 0; t < shift && t < count; t++) {
        const reals values = is_masked ? load_lanes(in + t, mask >> t) : load(in + t);
        UNROLL for (size_t part = 0; part < 3; part++) {
            const size_t tap = part * shift + t;
            if (tap < count)
                sums.of[part] =
                    t ? sums.of[part] + values * weights[tap] : in_register(values * weights[tap]);
        }
    }
    return sums;
}

#define AFTER_HALF(i) ((i) + LANES / 2)
#define AFTER_QUARTER(i) ((i) + LANES / 4)

INLINE reals join_parts(part_sums now, part_sums next, size_t count) {
    if (count <= shift_of(count))
        return now.of[0];
    const reals second = shift_of(count) == LANES / 2 ? SHUFFLE(now.of[1], next.of[1], AFTER_HALF)
                                                      : SHUFFLE(now.of[1], next.of[1], AFTER_QUARTER);
    return (count > LANES ? now.of[0] + next.of[2] : now.of[0]) + second;
}

/* Only the inputs from `first` up to `end` are read. The others count as zeros. */
INLINE void sum_short_kernel(const real *taps, size_t count, const real *in, real *out, size_t length,
                             size_t first, size_t end) {
    reals weights[SHORT_TAPS_FOR(LANES)] = {0};
    UNROLL for (size_t t = 0; t < count; t++) {
        weights[t] = broadcast(taps[t]);
    }
    /* The parts at `x` finish the vector before it. */
    const size_t span = LANES + shift_of(count);
    const size_t unmasked_end = smaller(length + 1, end > span ? end - span : 0);
    part_sums now = {0};
    for (size_t x = 0; x < length + LANES; x += LANES) {
        if (x >= first && x) {
            for (; x < unmasked_end; x += LANES) {
                const part_sums next = sum_parts(in + x, weights, count, false, 0);
                store(join_parts(now, next, count), out + x - LANES);
                now = next;
            }
            if (x >= length + LANES)
                return;
        }
        const part_sums next = sum_parts(in + x, weights, count, true, lanes_between(first, end, x));
        if (x > length)
            store_lanes(join_parts(now, next, count), out + x - LANES, lanes_between(0, length, x - LANES));
        else if (x)
            store(join_parts(now, next, count), out + x - LANES);
        now = next;
    }
}

typedef void short_summer(const real *taps, const real *in, real *out, size_t length, size_t first,
                          size_t end);

#define COUNTS_TO_14(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14)
#define SHORT_COUNTS(X) COUNTS_TO_14(X) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24)
#define DEFINE_SHORT(count)                                                                                  \
    static void sum_##count##_taps(const real *taps, const real *in, real *out, size_t length, size_t first, \
                                   size_t end) {                                                             \
        if ((count) <= MOST_SHORT_TAPS)                                                                      \
            sum_short_kernel(taps, count, in, out, length, first, end);                                      \
    }
SHORT_COUNTS(DEFINE_SHORT)
#define SHORT_ENTRY(count) [count] = sum_##count##_taps,

/* NULL if the kernel is not short. */
INLINE short_summer *short_summer_of(const tile_axis *axis) {
    static short_summer *const summers[] = {SHORT_COUNTS(SHORT_ENTRY)};
    return axis->spacing == 1 && axis->taps <= MOST_SHORT_TAPS ? summers[axis->taps] : NULL;
}

/* ---- Lines ---- */

/* Makes LEAST_LINE outputs or more, unless the kernel is short. */
INLINE void sum_line(const tile_axis *axis, const real *weights, const real *in, real *out, size_t length) {
    short_summer *const summer = short_summer_of(axis);
    if (summer)
        summer(weights, in, out, length, 0, length + axis->taps - 1);
    else
        sum_long_kernel(axis, weights, in, out, length);
}

void sum_to_output(const tile_problem *problem, const real *weights, const real *in, size_t length,
                   real *spare, char *out) {
    const size_t least = short_summer_of(&problem->axis[TILE_X]) ? 1 : LEAST_LINE;
    const bool is_direct = problem->out_bytes == sizeof(real) && length >= least;
    sum_line(&problem->axis[TILE_X], weights, in, is_direct ? (real *)out : spare, greatest(length, least));
    if (!is_direct)
        store_row(problem, spare, length, out);
}

static void sum_copies(const tile_plan *plan, const tile_area *area, size_t y, size_t x, size_t end) {
    const tile_problem *const problem = &plan->problem;
    const size_t reach = reach_of(problem->axis[TILE_X]);
    real *const window = area->scratch;
    for (size_t length; x < end; x += length) {
        length = smaller(plan->cut[TILE_X].hop, end - x);
        const row_part part = part_of_rows(problem, area, x, length + reach,
                                           round_up(greatest(length, LEAST_LINE) + reach, LANES));
        load_row(&part, input_row(problem, area, y), window);
        sum_to_output(problem, plan->weights, window, length, window + plan->cut[TILE_X].window,
                      output_at(problem, area, y, x));
    }
}

/* The outputs from `first` up to `end` read the input where it lies, and the others a copy. */
__attribute__((noinline)) static void sum_with_copies(const tile_plan *plan, const tile_area *area) {
    const tile_problem *const problem = &plan->problem;
    const size_t reach = reach_of(problem->axis[TILE_X]), past = area->lead + area->in_columns;
    const size_t first = greatest(area->left, round_up(area->lead, LEAST_LINE));
    const size_t end = past >= area->right + reach ? area->right
                       : past > reach              ? (past - reach) / LEAST_LINE * LEAST_LINE
                                                   : 0;
    const bool has_ends = first > area->left || end < area->right;
    const bool has_middle =
        has_only_reals(problem) && end >= first + (has_ends ? LEAST_UNCOPIED : LEAST_LINE);
    for (size_t y = area->top; y < area->bottom; y++) {
        sum_copies(plan, area, y, area->left, has_middle ? first : area->right);
        if (!has_middle)
            continue;
        sum_line(&problem->axis[TILE_X], plan->weights,
                 (const real *)area->in + y * area->in_columns + (first - area->lead),
                 (real *)output_at(problem, area, y, first), end - first);
        sum_copies(plan, area, y, end, area->right);
    }
}

void FOR_ISA(ceria__sum_signals)(const tile_plan *plan, const tile_area *area) {
    const tile_problem *const problem = &plan->problem;
    short_summer *const summer = short_summer_of(&problem->axis[TILE_X]);
    if (!summer || !has_only_reals(problem) || problem->edges != CERIA_EDGES_ZERO ||
        (area->history && area->lead)) {
        sum_with_copies(plan, area);
        return;
    }
    const size_t left = area->left, lead = area->lead;
    for (size_t y = area->top; y < area->bottom; y++)
        summer(plan->weights, (const real *)area->in + y * area->in_columns + left - lead,
               (real *)area->out + y * problem->axis[TILE_X].out + left, area->right - left,
               lead - smaller(lead, left), greatest(lead + area->in_columns, left) - left);
}
