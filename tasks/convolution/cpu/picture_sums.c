/* Sums for kernels of several rows. */
#include "sums.h"

enum {
    /* AVX-512 has the registers for wider blocks. Its masks, which cost next to nothing and serve bytes too,
     * let narrow blocks reach over the sides of the input and of the output. */
    HAS_MASKS = VECTOR_BYTES == 64,
    BLOCK_VECTORS = HAS_MASKS ? MOST_BLOCK_VECTORS : 2,
    MASKED_VECTORS = 2,
    SQUARE_ROWS = 32, /* for each call of sum_square, where no ring limits them */
    BLOCK_COLUMNS = BLOCK_VECTORS * LANES,
    MASKED_COLUMNS = MASKED_VECTORS * LANES
};

/* ---- Blocks ---- */

/* Adds an input row to the rows of sums from `first` up to `end`. Each row takes over the weight that the one
 * above had, and the top row takes `tap`. */
INLINE void add_row(reals *sums, size_t width, reals weights[BLOCK_ROWS], const real *tap, size_t first,
                    size_t end, column_inputs in, size_t row) {
    UNROLL for (size_t i = BLOCK_ROWS - 1; i > 0; i--) {
        weights[i] = weights[i - 1];
    }
    if (first == 0)
        weights[0] = broadcast(*tap);
    UNROLL for (size_t v = 0; v < width; v++) {
        const reals values = load_input(in, row, v);
        UNROLL for (size_t i = first; i < end; i++) {
            sums[i * width + v] = add_product(sums[i * width + v], values, weights[i]);
        }
    }
}

/* As add_taps, for a number of taps that is not a constant, and at least BLOCK_ROWS - 1. */
INLINE void add_many_taps(reals *sums, size_t width, column_inputs in, const real *taps, size_t count) {
    reals weights[BLOCK_ROWS] = {0};
    UNROLL for (size_t i = 0; i + 1 < BLOCK_ROWS; i++) {
        add_row(sums, width, weights, taps + i, 0, i + 1, in, i);
    }
    for (size_t i = BLOCK_ROWS - 1; i < count; i++)
        add_row(sums, width, weights, taps + i, 0, BLOCK_ROWS, in, i);
    UNROLL for (size_t i = 1; i < BLOCK_ROWS; i++) {
        add_row(sums, width, weights, NULL, i, BLOCK_ROWS, in, count + i - 1);
    }
}

INLINE void store_block(const row_sums *work, const reals *sums, size_t width, size_t x, bool is_masked) {
    const lane_mask mask = lanes_between(0, smaller(work->end - x, MASKED_COLUMNS), 0);
    const size_t pitch = work->out_pitch;
#if REAL_BYTES == 4
    if (work->out_bytes == 1) {
        char *const out = work->out + x;
        const float maxval = work->maxval;
        UNROLL for (size_t row = 0; row < BLOCK_ROWS; row++) {
            const reals *const of = sums + row * width;
            const reals packed = narrowed((reals[]){of[0], of[1], of[width - 2], of[width - 1]}, maxval, 1);
            if (is_masked)
                store_byte_lanes(packed, out + row * pitch, mask);
            else
                memcpy(out + row * pitch, &packed, width * LANES);
        }
        return;
    }
#endif
    char *out = work->out + x * sizeof(real);
    UNROLL for (size_t i = 0; i < BLOCK_ROWS * width; i++) {
        out += i && i % width == 0 ? pitch : 0;
        __asm__("" : "+r"(out));
        real *const to = (real *)out + i % width * LANES;
        if (is_masked)
            store_lanes(sums[i], to, mask >> i % width * LANES);
        else
            store(sums[i], to);
    }
}

/* `known_rows` is the kernel's, or 0. */
INLINE void sum_block(const row_sums *work, tap_matrix taps, size_t known_rows, column_inputs in, size_t x) {
    const size_t width = in.is_masked ? MASKED_VECTORS : BLOCK_VECTORS,
                 bytes = in.has_bytes ? 1 : sizeof(real);
    size_t column = x;
    reals sums[BLOCK_ROWS * BLOCK_VECTORS] = {0};
    const real *const end = taps.weights + taps.columns * taps.rows;
    do {
        in.mask = lanes_between(work->first_input, work->end_input, column);
        __asm__("" : "+r"(in.offset)); /* one index for all rows, rather than a pointer for each */
        if (known_rows)
            add_taps(sums, BLOCK_ROWS, width, in, taps.weights, 1, known_rows);
        else
            add_many_taps(sums, width, in, taps.weights, taps.rows);
        column += taps.spacing;
        in.offset += taps.spacing * bytes;
        taps.weights += taps.rows;
    } while (taps.weights < end);
    store_block(work, sums, width, x, in.is_masked);
}

/* Makes blocks from `x` on, until one reaches `end`. */
INLINE void sum_blocks(const row_sums *work, size_t x, size_t end, size_t known_rows, bool has_bytes,
                       bool is_masked) {
    const tap_matrix taps = work->taps;
    const void *known[BLOCK_ROWS + MOST_TAPS_AT_ONCE - 1] = {0};
    UNROLL for (size_t i = 0; i < BLOCK_ROWS + known_rows - 1; i++) {
        known[i] = work->rows[i];
    }
    for (; x < end; x += is_masked ? MASKED_COLUMNS : BLOCK_COLUMNS) {
        const size_t bytes = has_bytes ? 1 : sizeof(real);
        if (!is_masked && work->next_rows) {
            UNROLL for (size_t i = 0; i < bytes * BLOCK_ROWS * BLOCK_COLUMNS; i += CACHE_LINE) {
                __builtin_prefetch(work->next_rows + BLOCK_ROWS * x * bytes + i);
            }
        }
        sum_block(
            work, taps, known_rows,
            (column_inputs){known_rows ? known : work->rows, x * bytes, has_bytes, .is_masked = is_masked},
            x);
    }
}

typedef void block_summer(const row_sums *work, size_t x, size_t end);

#define KNOWN_ROWS(X) X(0) X(2) X(3) X(5)
#define DEFINE_SUMMER(name, known, has_bytes, is_masked)                                                     \
    static void name(const row_sums *work, size_t x, size_t end) {                                           \
        if ((REAL_BYTES == 4 || !(has_bytes)) && (HAS_MASKS || !(is_masked)))                                \
            sum_blocks(work, x, end, known, has_bytes, is_masked);                                           \
    }
#define DEFINE_SUMMERS(known)                                                                                \
    DEFINE_SUMMER(sum_##known##_rows, known, false, false)                                                   \
    DEFINE_SUMMER(sum_##known##_masked_rows, known, false, true)                                             \
    DEFINE_SUMMER(sum_##known##_byte_rows, known, true, false)                                               \
    DEFINE_SUMMER(sum_##known##_masked_byte_rows, known, true, true)
KNOWN_ROWS(DEFINE_SUMMERS)
#define SUMMERS_ENTRY(known)                                                                                 \
    [known] = {{sum_##known##_rows, sum_##known##_masked_rows},                                              \
               {sum_##known##_byte_rows, sum_##known##_masked_byte_rows}},

INLINE void sum_rows(const row_sums *work, size_t first) {
    static block_summer *const summers[][2][2] = {KNOWN_ROWS(SUMMERS_ENTRY)};
    const size_t rows = work->taps.rows, known = rows <= MOST_TAPS_AT_ONCE && summers[rows][0][0] ? rows : 0;
    block_summer *const whole = summers[known][work->in_bytes == 1][0],
                        *const masked = summers[known][work->in_bytes == 1][1];
    /* Whole blocks fit between `start` and `inside`. */
    const size_t reach = (work->taps.columns - 1) * work->taps.spacing;
    const size_t inside = smaller(work->end, greatest(work->end_input, reach) - reach);
    const size_t start = greatest(first, round_up(work->first_input, MASKED_COLUMNS));
    const size_t stop = start + (greatest(inside, start) - start) / BLOCK_COLUMNS * BLOCK_COLUMNS;
    if (start < stop && first < start)
        masked(work, first, start);
    if (start < stop)
        whole(work, start, stop);
    if (HAS_MASKS)
        masked(work, start < stop ? stop : first, work->end);
    else if (stop < work->end) /* the last block overlaps the one before */
        whole(work, work->end - BLOCK_COLUMNS, work->end);
}

/* ---- Tiles ---- */

/* A row of tiles. The working memory has a ring of input rows, and then BLOCK_ROWS + 1 spare ones. */
typedef struct band {
    const tile_plan *plan;
    const tile_area *area;
    size_t top, bottom, pitch;
    real *spare;
} band;

/* How many inputs of a row the sums read to make `length` outputs. */
static size_t columns_read(const tile_plan *plan, size_t length) {
    return round_up(greatest(length, LEAST_LINE) + reach_of(plan->problem.axis[TILE_X]), LANES);
}

/* The sums down the columns go through spare rows, in pieces that stay in the first-level cache. */
static void sum_separately(const band *work, row_sums *down, size_t height, size_t length, char *out) {
    const tile_problem *const problem = &work->plan->problem;
    const size_t reach = reach_of(problem->axis[TILE_X]),
                 out_pitch = problem->axis[TILE_X].out * problem->out_bytes;
    for (size_t x = 0, piece; x < length; x += piece) {
        piece = length - x < work->plan->piece + LEAST_LINE ? length - x : work->plan->piece;
        down->end = x + greatest(piece, LEAST_LINE) + reach;
        down->out = (char *)(work->spare - x);
        sum_rows(down, x);
        for (size_t i = 0; i < height; i++)
            sum_to_output(problem, down->taps.weights + down->taps.rows, work->spare + i * work->pitch, piece,
                          work->spare + BLOCK_ROWS * work->pitch,
                          out + i * out_pitch + x * problem->out_bytes);
    }
}

/* Makes `height` rows of `length` outputs. Only sum_square takes more than BLOCK_ROWS. */
INLINE void sum_block_of_rows(const band *work, row_sums *sums, size_t height, size_t length, char *out) {
    const tile_problem *const problem = &work->plan->problem;
    const size_t out_pitch = problem->axis[TILE_X].out * problem->out_bytes;
    const bool is_square = HAS_MASKS && work->plan->is_square;
    const bool is_direct =
        problem->out_bytes != 2 && (is_square || (!work->plan->is_separable && height == BLOCK_ROWS &&
                                                  (HAS_MASKS || length >= BLOCK_COLUMNS)));
    sums->out = is_direct ? out : (char *)work->spare;
    sums->out_bytes = is_direct ? problem->out_bytes : sizeof(real);
    sums->out_pitch = is_direct ? out_pitch : work->pitch * sizeof(real);
    if (work->plan->is_separable && !is_square) {
        sum_separately(work, sums, height, length, out);
        return;
    }
    sums->end = is_direct ? length : greatest(length, BLOCK_COLUMNS);
#if VECTOR_BYTES == 64
    if (is_square)
        sum_square(sums, work->plan->is_separable, height);
    else
#endif
        sum_rows(sums, 0);
    for (size_t i = 0; !is_direct && i < height; i++)
        store_row(problem, work->spare + i * work->pitch, length, out + i * out_pitch);
}

/* Each row of the window is either read where it lies, or copied once to the ring. */
static void sum_strip(const band *work, size_t x, size_t end, bool copies) {
    const tile_plan *const plan = work->plan;
    const tile_problem *const problem = &plan->problem;
    const tile_axis *const across = &problem->axis[TILE_X];
    const size_t step = plan->is_square && !copies ? SQUARE_ROWS : BLOCK_ROWS;
    const size_t ring_rows = problem->axis[TILE_Y].taps + step - 1;
    const row_part part =
        part_of_rows(problem, work->area, x, end - x + reach_of(*across), columns_read(plan, end - x));
    /* Each pointer is there twice, so that a block's rows follow each other. */
    const void *rows[2 * (MAX_SUMMED_TAPS + BLOCK_ROWS)];
    row_sums sums = {.taps = {plan->weights, problem->axis[TILE_Y].taps,
                              plan->is_separable ? 1 : across->taps, across->spacing},
                     .first_input = copies ? 0 : part.first,
                     .end_input = copies ? part.width : part.end,
                     .in_bytes = copies ? sizeof(real) : problem->in_bytes,
                     .maxval = problem->maxval};
    real *const ring = work->area->scratch;
    const real *zeros = NULL;
    const bool prefetches = plan->prefetches && plan->cut[TILE_X].tiles == 1 && !copies;
    for (size_t y = work->top, loaded = y, slot = 0; y < work->bottom; y += step) {
        for (; loaded < y + ring_rows; loaded++, slot = slot + 1 < ring_rows ? slot + 1 : 0) {
            const char *const row = input_row(problem, work->area, loaded);
            if (copies) {
                load_row(&part, row, ring + slot * work->pitch);
                rows[slot] = ring + slot * work->pitch;
            } else if (row) {
                rows[slot] = row + part.offset - part.first * problem->in_bytes;
            } else {
                if (!zeros)
                    clear_vectors(ring, part.width);
                rows[slot] = zeros = ring;
            }
            rows[slot + ring_rows] = rows[slot];
        }
        sums.rows = rows + slot;
        sums.next_rows = prefetches ? input_row(problem, work->area, loaded) : NULL;
        sum_block_of_rows(work, &sums, smaller(step, work->bottom - y), end - x,
                          output_at(problem, work->area, y, x));
    }
}

static void sum_tile(const band *work, size_t left, size_t right) {
    const tile_plan *const plan = work->plan;
    if (HAS_MASKS && plan->reads_in_place && plan->problem.edges == CERIA_EDGES_ZERO) {
        sum_strip(work, left, right, false);
        return;
    }
    /* The outputs from `first` up to `end` read nothing beyond the input's sides. */
    const size_t step = plan->is_separable ? LEAST_LINE : MASKED_COLUMNS;
    const size_t reach = reach_of(plan->problem.axis[TILE_X]),
                 past = work->area->lead + work->area->in_columns;
    const size_t first = greatest(left, round_up(work->area->lead, step));
    const size_t end = smaller(right, past > reach ? (past - reach) / step * step : 0);
    if (!plan->reads_in_place || end < first + LEAST_UNCOPIED) {
        sum_strip(work, left, right, true);
        return;
    }
    sum_strip(work, first, end, false);
    if (left < first)
        sum_strip(work, left, first, true);
    if (end < right) /* whole blocks are quickest, even if they overlap */
        sum_strip(work, right - round_up(right - end, step), right, true);
}

void FOR_ISA(ceria__sum_picture)(const tile_plan *plan, const tile_area *area) {
    const size_t ring_rows = plan->problem.axis[TILE_Y].taps + BLOCK_ROWS - 1;
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    for (size_t y = area->top; y < area->bottom; y += down.hop) {
        const band work = {plan,
                           area,
                           y,
                           smaller(area->bottom, y + down.hop),
                           across.window,
                           (real *)area->scratch + ring_rows * across.window};
        for (size_t x = area->left; x < area->right; x += across.hop)
            sum_tile(&work, x, smaller(area->right, x + across.hop));
    }
}
