/* Small kernels, by the definition. A block of outputs stays in registers. Outputs that are a row apart share
 * the inputs of taps that are as far apart, so each vector that is loaded feeds several products. Along a
 * line, one vector counts as a row.
 *
 * An output's terms are added in the same order wherever it lies, so the cuts do not change the result. */
#include "rows.h"

enum {
    LINE_TAPS_AT_ONCE = 3,
    COLUMN_TAPS_AT_ONCE = 7,
    MOST_LINE_VECTORS = 10,
    BLOCK_SUMS = BLOCK_ROWS * BLOCK_VECTORS,
    BLOCK_COLUMNS = BLOCK_VECTORS * LANES,
    LEAST_LINE = LEAST_LINE_VECTORS * LANES,
    LEAST_UNCOPIED = 32 * LANES /* reading fewer inputs where they lie does not pay for the two ends */
};

/* A block fills most of AVX2's registers, and GCC spills some unless each sum keeps its own and the order
 * stays. */
INLINE reals add_product(reals sum, reals a, reals b) {
#if VECTOR_BYTES == 32 && REAL_BYTES == 4
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#elif VECTOR_BYTES == 32
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
#else
    sum += a * b;
#endif
    return sum;
}

/* Adds `count` taps of a column of the kernel to `height` rows of `width` vectors. */
INLINE void add_taps(reals *sums, size_t height, size_t width, const real *const *rows, size_t x,
                     const real *taps, size_t tap_pitch, size_t count) {
    reals weights[COLUMN_TAPS_AT_ONCE] = {0};
    UNROLL for (size_t i = 0; i < (height + count - 1) * width; i++) {
        if (i % width == 0 && i / width < count)
            weights[i / width] = broadcast(taps[i / width * tap_pitch]);
        const reals values = *(const volatile unaligned_reals *)(rows[i / width] + x + i % width * LANES);
        UNROLL for (size_t t = 0; t < count; t++) {
            if (i - t * width < height * width)
                sums[i - t * width] = add_product(sums[i - t * width], values, weights[t]);
        }
    }
}

/* A kernel, column after column. Its columns lie `spacing` inputs apart. */
typedef struct tap_matrix {
    const real *weights;
    size_t rows, columns, spacing;
} tap_matrix;

/* ---- Along a line ---- */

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
        const real *rows[MOST_LINE_VECTORS + LINE_TAPS_AT_ONCE];
        UNROLL for (size_t i = 0; i < vectors + count - 1; i++) {
            rows[i] = *in + i * LANES;
        }
        add_taps(sums, vectors, 1, rows, 0, taps->weights, taps->columns, count);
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

/* With no more taps than lanes, no two would share an input, and loads across cache lines would be the limit.
 * So the taps from `shift` on use the inputs of the first ones, and their sum moves into place afterwards. */
typedef struct two_sums {
    reals first, second;
} two_sums;

INLINE two_sums sum_both_parts(const real *in, const reals *weights, size_t count, size_t shift) {
    two_sums sums = {0};
    UNROLL for (size_t t = 0; t < shift; t++) {
        const reals values = load(in + t);
        sums.first = t ? sums.first + values * weights[t] : in_register(values * weights[t]);
        if (t + shift < count)
            sums.second =
                t ? sums.second + values * weights[t + shift] : in_register(values * weights[shift]);
    }
    return sums;
}

#define AFTER_HALF(i) ((i) + LANES / 2)
#define AFTER_QUARTER(i) ((i) + LANES / 4)

INLINE void sum_short_line(const real *taps, size_t count, const real *in, real *out, size_t length) {
    const size_t shift = 2 * count > LANES ? LANES / 2 : LANES / 4;
    reals weights[LANES] = {0};
    UNROLL for (size_t t = 0; t < count; t++) {
        weights[t] = broadcast(taps[t]);
    }
    /* A second trip makes the last vector, which overlaps the one before. */
    for (size_t x = 0;; x = length - LANES) {
        two_sums now = sum_both_parts(in + x, weights, count, shift);
        for (; x + LANES <= length; x += LANES) {
            const two_sums next = sum_both_parts(in + x + LANES, weights, count, shift);
            store(now.first + (2 * count > LANES ? SHUFFLE(now.second, next.second, AFTER_HALF)
                                                 : SHUFFLE(now.second, next.second, AFTER_QUARTER)),
                  out + x);
            now = next;
        }
        if (x == length)
            return;
    }
}

/* Makes LEAST_LINE outputs or more. May read a vector beyond the inputs that it needs. */
static void sum_line(const line_taps *taps, const real *in, real *out, size_t length) {
    if (taps->count > SECTION && taps->count <= LANES && taps->spacing == 1) {
#define SUM_IF_LAST_TAP(i)                                                                                   \
    ((i) >= SECTION && taps->count == (i) + 1 ? sum_short_line(taps->weights, (i) + 1, in, out, length)      \
                                              : (void)0)
        EACH_LANE(SUM_IF_LAST_TAP);
        return;
    }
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

/* The same for any length and kind of output. `spare` has room for the length, rounded up to LEAST_LINE. */
INLINE void sum_to_output(const tile_problem *problem, const line_taps *taps, const real *in, size_t length,
                          real *spare, char *out) {
    const bool is_direct = problem->out_bytes == sizeof(real) && length >= LEAST_LINE;
    sum_line(taps, in, is_direct ? (real *)out : spare, is_direct ? length : round_up(length, LEAST_LINE));
    if (!is_direct)
        store_row(problem, spare, length, out);
}

/* ---- Signals ---- */

static void sum_copies(const tile_plan *plan, const tile_area *area, const line_taps *taps, size_t y,
                       size_t x, size_t end) {
    const tile_problem *const problem = &plan->problem;
    const size_t reach = reach_of(problem->axis[TILE_X]);
    real *const window = area->scratch;
    for (size_t length; x < end; x += length) {
        length = smaller(plan->cut[TILE_X].hop, end - x);
        const row_part part = part_of_rows(problem, area, x, length + reach,
                                           round_up(length, LEAST_LINE) + round_up(reach, LANES) + LANES);
        load_row(&part, input_row(problem, area, y), window);
        sum_to_output(problem, taps, window, length, window + plan->cut[TILE_X].window,
                      output_at(problem, area, y, x));
    }
}

void FOR_ISA(ceria__sum_signals)(const tile_plan *plan, const tile_area *area) {
    const tile_problem *const problem = &plan->problem;
    const line_taps taps = taps_along(&problem->axis[TILE_X], plan->weights);
    /* The outputs from `first` up to `end` read the input where it lies. */
    const size_t margin = reach_of(problem->axis[TILE_X]) + LANES, past = area->lead + area->in_columns;
    const size_t first = greatest(area->left, round_up(area->lead, LEAST_LINE));
    const size_t end = smaller(area->right, past > margin ? (past - margin) / LEAST_LINE * LEAST_LINE : 0);
    const bool has_middle = problem->in_bytes == sizeof(real) && problem->out_bytes == sizeof(real) &&
                            end >= first + LEAST_UNCOPIED;
    for (size_t y = area->top; y < area->bottom; y++) {
        sum_copies(plan, area, &taps, y, area->left, has_middle ? first : area->right);
        if (!has_middle)
            continue;
        sum_line(&taps, (const real *)area->in + y * area->in_columns + (first - area->lead),
                 (real *)output_at(problem, area, y, first), end - first);
        sum_copies(plan, area, &taps, y, end, area->right);
    }
}

/* ---- Pictures ---- */

/* The columns from `first` up to `end` of BLOCK_ROWS rows, which are whole blocks. */
typedef struct row_sums {
    real *values;
    size_t pitch, first, end;
} row_sums;

/* Adds `count` rows of the kernel to the sums, which start at zero if it `is_first`. */
INLINE void add_rows(tap_matrix taps, size_t count, bool is_first, const real *const *given_rows,
                     row_sums out) {
    const real *rows[BLOCK_ROWS + COLUMN_TAPS_AT_ONCE - 1] = {0};
    UNROLL for (size_t i = 0; i < BLOCK_ROWS + count - 1; i++) {
        rows[i] = given_rows[i];
    }
    for (size_t x = out.first; x < out.end; x += BLOCK_COLUMNS) {
        reals sums[BLOCK_SUMS] = {0};
        if (!is_first) {
            UNROLL for (size_t i = 0; i < BLOCK_SUMS; i++) {
                sums[i] = load(out.values + i / BLOCK_VECTORS * out.pitch + x + i % BLOCK_VECTORS * LANES);
            }
        }
        const real *weights = taps.weights;
        size_t at = x;
        do {
            __asm__("" : "+r"(at)); /* one index for all rows, rather than a pointer for each */
            add_taps(sums, BLOCK_ROWS, BLOCK_VECTORS, rows, at, weights, 1, count);
            at += taps.spacing;
            weights += taps.rows;
        } while (weights < taps.weights + taps.columns * taps.rows);
        UNROLL for (size_t i = 0; i < BLOCK_SUMS; i++) {
            store(sums[i], out.values + i / BLOCK_VECTORS * out.pitch + x + i % BLOCK_VECTORS * LANES);
        }
    }
}

typedef void row_adder(const tap_matrix *taps, bool is_first, const real *const *rows, const row_sums *out);

#define ROW_COUNTS(X) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE_ADDER(count)                                                                                  \
    static void add_##count##_rows(const tap_matrix *taps, bool is_first, const real *const *rows,           \
                                   const row_sums *out) {                                                    \
        add_rows(*taps, count, is_first, rows, *out);                                                        \
    }
ROW_COUNTS(DEFINE_ADDER)
#define ADDER_ENTRY(count) [count] = add_##count##_rows,

static void sum_rows(tap_matrix taps, const real *const *rows, const row_sums *out) {
    static row_adder *const adders[] = {ROW_COUNTS(ADDER_ENTRY)};
    for (size_t row = 0, count; row < taps.rows; row += count, taps.weights += count) {
        const size_t left = taps.rows - row;
        count = left <= COLUMN_TAPS_AT_ONCE ? left : smaller(left / 2, COLUMN_TAPS_AT_ONCE);
        adders[count](&taps, row == 0, rows + row, out);
    }
}

/* A row of tiles. The working memory has a ring of input rows, and then BLOCK_ROWS + 1 spare ones. */
typedef struct band {
    const tile_plan *plan;
    const tile_area *area;
    size_t top, bottom, ring_rows, pitch;
    real *spare;
} band;

/* How many inputs of a row the sums read to make `length` outputs. */
static size_t columns_read(const tile_plan *plan, size_t length) {
    const size_t reach = reach_of(plan->problem.axis[TILE_X]);
    return plan->is_separable ? round_up(round_up(length, LEAST_LINE) + reach + LANES, BLOCK_COLUMNS)
                              : round_up(length, BLOCK_COLUMNS) + round_up(reach, LANES);
}

/* Makes up to BLOCK_ROWS rows of `length` outputs. */
static void sum_block_of_rows(const band *work, const real *const *rows, size_t y, size_t x, size_t length) {
    const tile_plan *const plan = work->plan;
    const tile_problem *const problem = &plan->problem;
    const tile_axis *const across = &problem->axis[TILE_X];
    const size_t height = smaller(BLOCK_ROWS, work->bottom - y), tap_rows = problem->axis[TILE_Y].taps;
    const size_t pitch = work->pitch, out_pitch = across->out * problem->out_bytes;
    char *const out = output_at(problem, work->area, y, x);
    if (plan->is_separable) {
        const line_taps taps = taps_along(across, (const real *)plan->weights + tap_rows);
        sum_rows((tap_matrix){plan->weights, tap_rows, 1, 1}, rows,
                 &(row_sums){work->spare, pitch, 0, columns_read(plan, length)});
        for (size_t i = 0; i < height; i++)
            sum_to_output(problem, &taps, work->spare + i * pitch, length, work->spare + BLOCK_ROWS * pitch,
                          out + i * out_pitch);
        return;
    }
    /* Whole blocks of reals go straight to the output. */
    const tap_matrix taps = {plan->weights, tap_rows, across->taps, across->spacing};
    const bool is_direct = problem->out_bytes == sizeof(real) && height == BLOCK_ROWS;
    const size_t direct = is_direct ? length / BLOCK_COLUMNS * BLOCK_COLUMNS : 0;
    if (direct)
        sum_rows(taps, rows, &(row_sums){(real *)out, across->out, 0, direct});
    if (direct == length)
        return;
    sum_rows(taps, rows, &(row_sums){work->spare, pitch, direct, length});
    for (size_t i = 0; i < height; i++)
        store_row(problem, work->spare + i * pitch + direct, length - direct,
                  out + i * out_pitch + direct * problem->out_bytes);
}

/* Each row of the window is either read where it lies, or copied once to the ring. */
static void sum_strip(const band *work, size_t x, size_t end, bool copies) {
    const tile_problem *const problem = &work->plan->problem;
    const size_t ring_rows = work->ring_rows;
    const row_part part = part_of_rows(problem, work->area, x, end - x + reach_of(problem->axis[TILE_X]),
                                       columns_read(work->plan, end - x));
    /* Each pointer is there twice, so that a block's rows follow each other. */
    const real *rows[2 * (MAX_SUMMED_TAPS + BLOCK_ROWS)];
    for (size_t y = work->top, loaded = y, slot = 0; y < work->bottom; y += BLOCK_ROWS) {
        for (; loaded < y + ring_rows; loaded++, slot = slot + 1 < ring_rows ? slot + 1 : 0) {
            const char *const row = input_row(problem, work->area, loaded);
            real *const copy = (real *)work->area->scratch + slot * work->pitch;
            if (copies || !row)
                load_row(&part, row, copy);
            rows[slot] = rows[slot + ring_rows] = copies || !row ? copy : (const real *)(row + part.offset);
        }
        sum_block_of_rows(work, rows + slot, y, x, end - x);
    }
}

static void sum_tile(const band *work, size_t left, size_t right) {
    const tile_plan *const plan = work->plan;
    /* The outputs from `first` up to `end` read nothing beyond the input's sides. */
    const size_t step = plan->is_separable ? LEAST_LINE : BLOCK_COLUMNS;
    const size_t margin = columns_read(plan, 0), past = work->area->lead + work->area->in_columns;
    const size_t first = greatest(left, round_up(work->area->lead, step));
    const size_t end = smaller(right, past > margin ? (past - margin) / step * step : 0);
    /* More than a few rows at a round distance crowd a cache set. */
    const bool is_crowded =
        work->area->in_columns * sizeof(real) % 2048 == 0 && plan->problem.axis[TILE_Y].taps > 3;
    if (plan->problem.in_bytes != sizeof(real) || is_crowded || end < first + LEAST_UNCOPIED) {
        sum_strip(work, left, right, true);
        return;
    }
    sum_strip(work, first, end, false);
    if (left < first)
        sum_strip(work, left, first, true);
    if (end < right)
        sum_strip(work, end, right, true);
}

void FOR_ISA(ceria__sum_picture)(const tile_plan *plan, const tile_area *area) {
    const size_t ring_rows = plan->problem.axis[TILE_Y].taps + BLOCK_ROWS - 1;
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    for (size_t y = area->top; y < area->bottom; y += down.hop) {
        const band work = {plan,
                           area,
                           y,
                           smaller(area->bottom, y + down.hop),
                           ring_rows,
                           across.window,
                           (real *)area->scratch + ring_rows * across.window};
        for (size_t x = area->left; x < area->right; x += across.hop)
            sum_tile(&work, x, smaller(area->right, x + across.hop));
    }
}
