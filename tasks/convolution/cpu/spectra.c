/* Larger kernels, by overlap-save. A window that lies inside an array of reals is read where it lies. */
#include "window_transform.h"

/* Where a row of a picture's window lies in the working memory. */
static real *window_row(const window_work *work, size_t row) {
    const size_t half_rows = work->rows / 2;
    return work->memory + (row < half_rows ? row * work->columns
                                           : (row - half_rows) * work->columns + work->transform->half);
}

/* What no output of the tile needs is left as zeros. */
static void copy_window(const tile_problem *problem, const tile_area *area, const window_work *work, size_t y,
                        size_t x, size_t kept_rows) {
    const size_t columns = smaller(work->columns, work->kept_columns + reach_of(problem->axis[TILE_X]));
    if (work->rows == 1) {
        const size_t half = work->columns / 2, first = smaller(columns, half);
        for (size_t i = 0; i < 2; i++) {
            const row_part part =
                part_of_rows(problem, area, x + i * half, i ? columns - first : first, half);
            load_row(&part, input_row(problem, area, y), work->memory + i * work->transform->half);
        }
        return;
    }
    const size_t rows = kept_rows + reach_of(problem->axis[TILE_Y]);
    const row_part part = part_of_rows(problem, area, x, columns, work->columns);
    for (size_t row = 0; row < work->rows; row++)
        load_row(&part, row < rows ? input_row(problem, area, y + row) : NULL, window_row(work, row));
}

static void copy_result(const tile_problem *problem, const tile_area *area, const window_work *work, size_t y,
                        size_t x, size_t kept_rows) {
    if (work->rows == 1) {
        const size_t first = smaller(work->kept_columns, work->columns / 2);
        store_row(problem, work->memory, first, output_at(problem, area, y, x));
        store_row(problem, work->memory + work->transform->half, work->kept_columns - first,
                  output_at(problem, area, y, x + first));
        return;
    }
    for (size_t row = 0; row < kept_rows; row++)
        store_row(problem, window_row(work, row), work->kept_columns, output_at(problem, area, y + row, x));
}

static void filter_tile(const tile_plan *plan, const tile_area *area, size_t y, size_t x) {
    const tile_problem *const problem = &plan->problem;
    const tile_axis *const along_y = &problem->axis[TILE_Y];
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    const size_t kept_rows = smaller(down.hop, area->bottom - y);
    const window_place memory = {area->scratch, across.window, plan->transform.half};
    prefetcher ahead = {0};
    window_work work = {.transform = &plan->transform,
                        .rows = down.window,
                        .columns = across.window,
                        .kept_columns = smaller(across.hop, area->right - x),
                        .from = memory,
                        .to = memory,
                        .memory = area->scratch,
                        .ahead = &ahead};

    if (problem->in_bytes == sizeof(real) && y >= along_y->lead &&
        y + down.window <= along_y->lead + along_y->in && x >= area->lead &&
        x + across.window <= area->lead + area->in_columns)
        work.from = (window_place){
            (real *)area->in + (y - along_y->lead) * area->in_columns + (x - area->lead), area->in_columns,
            work.rows > 1 ? work.rows / 2 * area->in_columns : across.window / 2};
    else
        copy_window(problem, area, &work, y, x, kept_rows);

    /* The end of a signal's window is wrong, but the area's next tiles write over it. */
    const bool writes_output =
        problem->out_bytes == sizeof(real) && work.rows == 1 && x + across.window <= area->right;
    if (writes_output)
        work.to = (window_place){(real *)output_at(problem, area, y, x), 0, across.window / 2};

    region next[2];
    if (plan->prefetches) {
        const bool is_last = x + across.hop >= area->right;
        next[0] = output_region(problem, area, y, down.hop, x, across.hop);
        next[1] = is_last ? input_region(problem, area, y + down.hop, down.window, area->left, across.window)
                          : input_region(problem, area, y, down.window, x + across.window, across.hop);
        ahead = prefetch_over(plan->transform.points, next, 2);
    }
    convolve_window(&work);
    if (!writes_output)
        copy_result(problem, area, &work, y, x, kept_rows);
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

static void filter_complex(const tile_plan *plan, const tile_area *area) {
    const size_t window = plan->cut[TILE_X].window / 2, half = plan->transform.half;
    const size_t reach = reach_of(plan->problem.axis[TILE_X]);
    const size_t hop = window - reach;
    real *const memory = area->scratch;
    const window_place place = {memory, 2 * window, half};
    prefetcher nothing = {0};
    for (size_t x = area->left; x < area->right; x += hop) {
        const size_t kept = smaller(hop, area->right - x), needed = kept + reach;
        const size_t old = area->lead - smaller(area->lead, x);
        if (old)
            move_complex((real *)area->history + 2 * x, old, memory, half, true);
        move_complex((real *)area->in + 2 * (x + old - area->lead), needed - old, memory + old, half, true);
        for (size_t i = 0; i < 2 && needed < window; i++)
            memset(memory + i * half + needed, 0, (window - needed) * sizeof *memory);
        convolve_window(
            &(window_work){&plan->transform, 1, 2 * window, 2 * window, place, place, memory, &nothing});
        move_complex((real *)area->out + 2 * x, kept, memory, half, false);
    }
}

void FOR_ISA(ceria__filter_tiles)(const tile_plan *plan, const tile_area *area) {
    if (plan->problem.is_complex) {
        filter_complex(plan, area);
        return;
    }
    for (size_t y = area->top; y < area->bottom; y += plan->cut[TILE_Y].hop)
        for (size_t x = area->left; x < area->right; x += plan->cut[TILE_X].hop)
            filter_tile(plan, area, y, x);
}
