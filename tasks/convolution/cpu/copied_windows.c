#include "copied_windows.h"

#include "common/planes.h"

#include <math.h>

/* The working memory has a window for each plane, and then room for one interleaved run. */
static real *spare_run(const tile_plan *plan, const tile_area *area) {
    return (real *)area->scratch + plan->planes * plan->plane_pitch;
}

/* Value number `at` of a window, which has a gap between its halves. */
static real *in_window(const tile_plan *plan, const tile_area *area, size_t plane, size_t at) {
    const size_t half = plan->transform.points * LANES;
    return (real *)area->scratch + plane * plan->plane_pitch +
           (at < half ? at : at - half + plan->transform.half);
}

/* Returns false if the results are not finite. */
static bool convolve_planes(const tile_plan *plan, const window_work *work) {
    bool is_finite = true;
    for (size_t i = 0; i < plan->planes; i++) {
        const window_place place = {work->memory + i * plan->plane_pitch, plan->transform.half};
        convolve_window(&(window_work){work->transform, place.values, work->ahead}, place, place);
        is_finite &= isfinite(*place.values) != 0;
    }
    return is_finite;
}

static void clear_non_finite(const tile_plan *plan, const tile_area *area) {
    const size_t half = plan->transform.points * LANES;
    for (size_t i = 0; i < 2 * plan->planes; i++) {
        real *const values = in_window(plan, area, i / 2, i % 2 * half);
        for (size_t at = 0; at < half; at++)
            values[at] = isfinite(values[at]) ? values[at] : 0;
    }
}

/* Along one line of a window, makes a NaN of each value from which `taps` reach one that is not finite. */
static void mark_reach(const tile_plan *plan, const tile_area *area, size_t plane, size_t first, size_t count,
                       size_t step, size_t taps) {
    for (size_t i = count, left = 0; i-- > 0; left -= left > 0) {
        real *const value = in_window(plan, area, plane, first + i * step);
        left = isfinite(*value) ? left : taps;
        *value = left ? (real)NAN : 0;
    }
}

/* ---- Reals ---- */

static void split_channels(const tile_plan *plan, const tile_area *area, tile_place tile) {
    const tile_problem *const problem = &plan->problem;
    const plane_shape shape = {plan->planes, 1, plan->planes, plan->plane_pitch};
    const size_t window = plan->cut[TILE_X].window, run = run_length(plan), width = run * plan->planes;
    const size_t rows = tile.rows + reach_of(problem->axis[TILE_Y]);
    const size_t columns = tile.columns + reach_of(problem->axis[TILE_X]);
    real *const spare = spare_run(plan, area);
    for (size_t left = 0; left < window; left += run) {
        const size_t before = left * plan->planes,
                     needed = smaller(width, columns - smaller(columns, before));
        const row_part part = part_of_rows(problem, area, tile.x + before, needed, width);
        const bool is_inside = problem->in_bytes == sizeof(real) && part.end - part.first == width;
        for (size_t i = 0; i < plan->cut[TILE_Y].window; i++) {
            const char *const row = i < rows ? input_row(problem, area, tile.y + i) : NULL;
            if (!row || !is_inside)
                load_row(&part, row, spare);
            split_planes(&shape, run, row && is_inside ? row + part.offset : (char *)spare,
                         in_window(plan, area, 0, i * window + left));
        }
    }
}

static void join_channels(const tile_plan *plan, const tile_area *area, tile_place tile) {
    const tile_problem *const problem = &plan->problem;
    const plane_shape shape = {plan->planes, 1, plan->planes, plan->plane_pitch};
    const size_t window = plan->cut[TILE_X].window, run = run_length(plan),
                 kept = tile.columns / plan->planes;
    const bool converts = problem->out_bytes != sizeof(real);
    real *const spare = spare_run(plan, area);
    for (size_t left = 0; left < kept; left += run) {
        const size_t count = smaller(run, kept - left);
        for (size_t i = 0; i < tile.rows; i++) {
            char *const out = output_at(problem, area, tile.y + i, tile.x + left * plan->planes);
            join_planes(&shape, count, in_window(plan, area, 0, i * window + left),
                        converts ? (char *)spare : out);
            if (converts)
                store_row(problem, spare, count * plan->planes, out);
        }
    }
}

bool filter_channels(const tile_plan *plan, const tile_area *area, const window_work *work, tile_place tile) {
    split_channels(plan, area, tile);
    const bool is_finite = convolve_planes(plan, work);
    join_channels(plan, area, tile);
    return is_finite;
}

/* The windows hold the tile's input. */
static void store_nans(const tile_plan *plan, const tile_area *area, tile_place tile, size_t plane) {
    const tile_problem *const problem = &plan->problem;
    const tile_axis y = problem->axis[TILE_Y], x = problem->axis[TILE_X];
    const size_t height = plan->cut[TILE_Y].window, width = plan->cut[TILE_X].window;
    const size_t step = x.spacing / plan->planes, kept = tile.columns / plan->planes;
    for (size_t row = 0; row < height; row++)
        for (size_t start = 0; start < step; start++)
            mark_reach(plan, area, plane, row * width + start, divide_up(width - start, step), step, x.taps);
    for (size_t column = 0; y.taps > 1 && column < kept; column++)
        mark_reach(plan, area, plane, column, height, width, y.taps);

    const reals nans = broadcast((real)NAN);
    for (size_t row = 0; row < tile.rows; row++)
        for (size_t column = 0; column < kept; column++)
            if (isnan(*in_window(plan, area, plane, row * width + column)))
                store_row(problem, (const real *)&nans, 1,
                          output_at(problem, area, tile.y + row, tile.x + column * plan->planes + plane));
}

void filter_around_non_finite(const tile_plan *plan, const tile_area *area, const window_work *work,
                              tile_place tile) {
    split_channels(plan, area, tile);
    clear_non_finite(plan, area);
    convolve_planes(plan, work);
    join_channels(plan, area, tile);
    split_channels(plan, area, tile);
    for (size_t plane = 0; plane < plan->planes; plane++)
        store_nans(plan, area, tile, plane);
}

/* ---- Complex signals, whose parts are the two halves of a window ---- */

INLINE void move_complex(real *values, size_t count, real *parts, size_t half, bool splits) {
    for (size_t i = 0; count >= LANES && i < count; i += LANES) {
        const size_t at = smaller(i, count - LANES);
        if (splits) {
            const point value = load_complex(values + 2 * at);
            store(value.re, parts + at);
            store(value.im, parts + half + at);
        } else {
            store_complex((point){load(parts + at), load(parts + half + at)}, values + 2 * at);
        }
    }
    for (size_t i = 0; count < LANES && i < 2 * count; i++) {
        real *const part = parts + i % 2 * half + i / 2;
        *(splits ? part : values + i) = *(splits ? values + i : part);
    }
}

static void split_parts(const tile_plan *plan, const tile_area *area, size_t x, size_t needed) {
    const size_t window = plan->cut[TILE_X].window / 2, half = plan->transform.half;
    const size_t old = area->lead - smaller(area->lead, x);
    real *const memory = area->scratch;
    if (old)
        move_complex((real *)area->history + 2 * x, old, memory, half, true);
    move_complex((real *)area->in + 2 * (x + old - area->lead), needed - old, memory + old, half, true);
    for (size_t i = 0; i < 2 && needed < window; i++)
        memset(memory + i * half + needed, 0, (window - needed) * sizeof *memory);
}

/* The window holds the input of the `count` outputs at `out`. */
static void store_complex_nans(const tile_plan *plan, const tile_area *area, real *out, size_t count) {
    const tile_axis x = plan->problem.axis[TILE_X];
    const size_t window = plan->cut[TILE_X].window / 2;
    for (size_t start = 0; start < x.spacing; start++)
        for (size_t part = 0; part < 2; part++)
            mark_reach(plan, area, 0, part * window + start, divide_up(window - start, x.spacing), x.spacing,
                       x.taps);
    for (size_t i = 0; i < count; i++)
        if (isnan(*in_window(plan, area, 0, i) + *in_window(plan, area, 0, window + i)))
            out[2 * i] = out[2 * i + 1] = (real)NAN;
}

void filter_complex(const tile_plan *plan, const tile_area *area) {
    const size_t reach = reach_of(plan->problem.axis[TILE_X]), hop = plan->cut[TILE_X].window / 2 - reach;
    prefetcher nothing = {0};
    const window_work work = {&plan->transform, area->scratch, &nothing};
    for (size_t x = area->left; x < area->right; x += hop) {
        const size_t kept = smaller(hop, area->right - x);
        real *const out = (real *)area->out + 2 * x;
        split_parts(plan, area, x, kept + reach);
        const bool is_finite = convolve_planes(plan, &work);
        if (!is_finite) {
            split_parts(plan, area, x, kept + reach);
            clear_non_finite(plan, area);
            convolve_planes(plan, &work);
        }
        move_complex(out, kept, work.memory, plan->transform.half, false);
        if (!is_finite) {
            split_parts(plan, area, x, kept + reach);
            store_complex_nans(plan, area, out, kept);
        }
    }
}
