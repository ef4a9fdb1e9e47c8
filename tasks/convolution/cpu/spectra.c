/* Larger kernels, by overlap-save. Reals are read and written where they lie, as far as that is possible. */
#include "copied_windows.h"
#include "masks.h"

#include <math.h>

/* The tile's output and the next tile's input. `regions` must outlive the result. */
static prefetcher prefetch_round(const tile_plan *plan, const tile_area *area, size_t y, size_t x,
                                 region regions[2]) {
    const tile_problem *const problem = &plan->problem;
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    const bool is_last = x + across.hop >= area->right;
    regions[0] = output_region(problem, area, y, down.hop, x, across.hop);
    const size_t width = across.window * plan->planes;
    regions[1] = is_last ? input_region(problem, area, y + down.hop, down.window, area->left, width)
                         : input_region(problem, area, y, down.window, x + width, across.hop);
    return prefetch_over(plan->transform.points * plan->planes, regions, 2);
}

/* ---- Pictures ---- */

/* The first stage has radix 4, so its butterflies join this many rows, evenly spaced through the window. Row
 * i has the real (i below 4) or imaginary parts of point i % 4. */
enum { JOINED_ROWS = 8 };

typedef struct row_places {
    real *of[JOINED_ROWS];
} row_places;

/* The rows of the working memory, from number `run` on. */
INLINE row_places memory_rows(const tile_plan *plan, real *memory, size_t run) {
    row_places rows;
    UNROLL for (size_t i = 0; i < JOINED_ROWS; i++) {
        rows.of[i] = memory + run * plan->cut[TILE_X].window +
                     i % 4 * plan->transform.stages[0].part * LANES + i / 4 * plan->transform.half;
    }
    return rows;
}

/* A mask applies to the side that may be an array: the loads of a split, or the stores of a join. */
INLINE void take_butterflies(const row_places *from, const row_places *to, size_t at, const point *twiddles,
                             bool splits, bool is_masked, lane_mask mask) {
    point x[4];
    __asm__("" : "+r"(at)); /* one index for all rows */
    UNROLL for (size_t i = 0; i < JOINED_ROWS; i++) {
        *(i < 4 ? &x[i].re : &x[i - 4].im) =
            splits && is_masked ? load_lanes(from->of[i] + at, mask) : load(from->of[i] + at);
    }
    split_or_join(x, twiddles, 4, 1, splits);
    UNROLL for (size_t i = 0; i < JOINED_ROWS; i++) {
        const reals values = i < 4 ? x[i].re : x[i - 4].im;
        if (!splits && is_masked)
            store_lanes(values, to->of[i] + at, mask);
        else
            store(values, to->of[i] + at);
    }
}

/* What no output of the tile needs counts as zeros. */
static void split_rows(const tile_plan *plan, const tile_area *area, tile_place tile) {
    const tile_problem *const problem = &plan->problem;
    const size_t width = plan->cut[TILE_X].window, runs = plan->cut[TILE_Y].window / JOINED_ROWS;
    const size_t rows = tile.rows + reach_of(problem->axis[TILE_Y]);
    const row_part part = part_of_rows(problem, area, tile.x,
                                       smaller(width, tile.columns + reach_of(problem->axis[TILE_X])), width);
    const bool copies = problem->in_bytes != sizeof(real) ||
                        (problem->edges != CERIA_EDGES_ZERO && part.end - part.first < part.count);
    const size_t first = copies ? 0 : part.first, end = copies ? width : part.end;
    point twiddles[3];
    spread_twiddles(plan->transform.stages[0].twiddles, 4, twiddles);
    for (size_t run = 0; run < runs; run++) {
        const row_places to = memory_rows(plan, area->scratch, run);
        row_places from = to;
        for (size_t i = 0; i < JOINED_ROWS; i++) {
            const char *const row =
                run + i * runs < rows ? input_row(problem, area, tile.y + run + i * runs) : NULL;
            if (copies || !row)
                load_row(&part, row, to.of[i]);
            else
                from.of[i] = (real *)(row + part.offset) - first;
        }
        for (size_t at = 0; at < width; at += LANES) {
            if (at >= first && at + LANES <= end)
                take_butterflies(&from, &to, at, twiddles, true, false, 0);
            else
                take_butterflies(&from, &to, at, twiddles, true, true, lanes_between(first, end, at));
        }
    }
}

/* Rows that are not kept, or that become integers, stay in the working memory. */
static void join_rows(const tile_plan *plan, const tile_area *area, tile_place tile) {
    const tile_problem *const problem = &plan->problem;
    const size_t runs = plan->cut[TILE_Y].window / JOINED_ROWS,
                 pitch = problem->axis[TILE_X].out * problem->out_bytes;
    const bool copies = problem->out_bytes != sizeof(real);
    char *const out = output_at(problem, area, tile.y, tile.x);
    point twiddles[3];
    spread_twiddles(plan->transform.stages[0].twiddles, 4, twiddles);
    for (size_t run = 0; run < smaller(runs, tile.rows); run++) {
        const row_places from = memory_rows(plan, area->scratch, run);
        row_places to;
        UNROLL for (size_t i = 0; i < JOINED_ROWS; i++) {
            to.of[i] =
                !copies && run + i * runs < tile.rows ? (real *)(out + (run + i * runs) * pitch) : from.of[i];
        }
        size_t at = 0;
        for (; at + LANES <= tile.columns; at += LANES)
            take_butterflies(&from, &to, at, twiddles, false, false, 0);
        if (at < tile.columns)
            take_butterflies(&from, &to, at, twiddles, false, true, lanes_between(0, tile.columns, at));
        for (size_t i = 0; copies && i < JOINED_ROWS && run + i * runs < tile.rows; i++)
            store_row(problem, from.of[i], tile.columns, out + (run + i * runs) * pitch);
    }
}

static bool filter_picture_tile(const tile_plan *plan, const tile_area *area, const window_work *work,
                                tile_place tile) {
    split_rows(plan, area, tile);
    convolve_parts(work);
    const bool is_finite = isfinite(*work->memory);
    join_rows(plan, area, tile);
    return is_finite;
}

/* ---- Real signals ---- */

static bool filter_signal_tile(const tile_plan *plan, const tile_area *area, const window_work *work,
                               tile_place tile) {
    const tile_problem *const problem = &plan->problem;
    const size_t window = plan->cut[TILE_X].window, half = window / 2;
    const size_t x = tile.x, kept = tile.columns;
    const window_place memory = {work->memory, plan->transform.half};
    const char *const row = input_row(problem, area, tile.y);
    const bool reads_input =
        problem->in_bytes == sizeof(real) && x >= area->lead && x + window <= area->lead + area->in_columns;
    /* What no output of the tile needs is left as zeros. */
    const size_t needed = smaller(window, kept + reach_of(problem->axis[TILE_X]));
    for (size_t i = 0; !reads_input && i < 2; i++) {
        const row_part part = part_of_rows(problem, area, x + i * half,
                                           i ? needed - smaller(needed, half) : smaller(needed, half), half);
        load_row(&part, row, memory.values + i * memory.half);
    }
    /* The end of the window is wrong, but the area's next tiles write over it. */
    const bool writes_output = problem->out_bytes == sizeof(real) && x + window <= area->right;
    char *const out = output_at(problem, area, tile.y, x);
    convolve_window(work, reads_input ? (window_place){(real *)row + (x - area->lead), half} : memory,
                    writes_output ? (window_place){(real *)out, half} : memory);
    if (writes_output)
        return isfinite(*(real *)out);
    store_row(problem, memory.values, smaller(kept, half), out);
    if (kept > half)
        store_row(problem, memory.values + memory.half, kept - half, out + half * problem->out_bytes);
    return isfinite(*memory.values);
}

/* ---- Any tile ---- */

/* One NaN or infinity in a window makes all of its results so. Returns false in that case. */
static bool filter_tile(const tile_plan *plan, const tile_area *area, const window_work *work,
                        tile_place tile) {
    if (plan->planes > 1)
        return filter_channels(plan, area, work, tile);
    return (is_signal(&plan->problem) ? filter_signal_tile : filter_picture_tile)(plan, area, work, tile);
}

void FOR_ISA(ceria__filter_tiles)(const tile_plan *plan, const tile_area *area) {
    if (plan->problem.is_complex) {
        filter_complex(plan, area);
        return;
    }
    prefetcher ahead = {0};
    region next[2];
    const window_work work = {&plan->transform, area->scratch, &ahead};
    const size_t down = plan->cut[TILE_Y].hop, across = plan->cut[TILE_X].hop;
    for (size_t y = area->top; y < area->bottom; y += down) {
        for (size_t x = area->left; x < area->right; x += across) {
            const tile_place tile = {y, x, smaller(down, area->bottom - y), smaller(across, area->right - x)};
            if (plan->prefetches)
                ahead = prefetch_round(plan, area, y, x, next);
            if (!filter_tile(plan, area, &work, tile))
                filter_around_non_finite(plan, area, &work, tile);
        }
    }
}
