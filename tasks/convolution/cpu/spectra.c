/* Larger kernels, by transforms. Overlap-save drops what wraps round, so it may wrap with its sign changed. A
 * real polynomial modulo y^2n + 1 is a complex one modulo y^n - i, which a twist of each row makes cyclic. So
 * real data costs half, and nothing needs untangling.
 *
 * Adjacent columns are the lanes, so only the transforms across need a transposition. Bins are never sorted,
 * since the kernel's factors come from the same code. */
#include "fft/cpu/line/butterflies.h"
#include "fft/cpu/line/transform.h"
#include "fft/cpu/line/walk.h"
#include "windows.h"

typedef struct workspace {
    const tile_plan *plan;
    point *groups, *line, *factors;
    real *spare; /* for the two halves of a row of the window */
    bool makes_factors;
    prefetcher *ahead;
} workspace;

/* ---- Into and out of the lanes ---- */

/* Returns `count` values of a row from column `first` on: where they lie, or else in `spare`. */
INLINE const real *values_of(const patch *window, size_t row, size_t first, size_t count, real *spare) {
    const size_t left = greatest(first, window->left),
                 end = smaller(first + count, window->left + window->columns);
    if (row - window->top < window->rows && left + count == end)
        return window->values + (row - window->top) * window->pitch + (first - window->left);
    const patch part = {window->values + (left < end ? left - window->left : 0),
                        window->pitch,
                        window->top,
                        left - first,
                        left < end ? window->rows : 0,
                        end - left};
    copy_row(&part, row, count, spare);
    return spare;
}

INLINE point twisted(const real *upper, const real *lower, point twist) {
    return product(
        (point){in_register(*(const unaligned_reals *)upper), in_register(*(const unaligned_reals *)lower)},
        twist);
}

static void load_signal(const workspace *work, const patch *window) {
    const fft_stages *const stages = &work->plan->down.stages;
    const size_t half = stages->length * LANES, count = stages->block * LANES;
    const real *twist = work->plan->twists;
    point *block = work->groups;
    for (size_t first = 0; first < half; first += count, block += stages->block_pitch) {
        const real *const upper = values_of(window, 0, first, count, work->spare), *const lower = values_of(
                                                                                       window, 0,
                                                                                       half + first, count,
                                                                                       work->spare + count);
        for (size_t i = 0; i < count / LANES; i++, twist += 2)
            block[i] = twisted(upper + i * LANES, lower + i * LANES, spread(twist));
    }
}

static void load_picture(const workspace *work, const patch *window) {
    const tile_plan *const plan = work->plan;
    const size_t half = plan->down.length, count = plan->across.length, pitch = plan->group_points;
    for (size_t row = 0; row < half; row++) {
        const real *const upper = values_of(window, row, 0, count, work->spare), *const lower = values_of(
                                                                                     window, half + row, 0,
                                                                                     count,
                                                                                     work->spare + count);
        const point twist = spread((const real *)plan->twists + 2 * row);
        point *to = work->groups + plan->down.sample_slot[row];
        for (size_t x = 0; x < count; x += LANES, to += pitch)
            *to = twisted(upper + x, lower + x, twist);
    }
}

/* The way back leaves real and imaginary parts swapped, so the same twist undoes the first. */
INLINE reals untwisted(point value, point twist, bool is_lower) {
    return is_lower ? product(value, twist).re : product(value, twist).im;
}

/* Stores `count` values from points that are `step` apart. A signal's points each have their own twist. */
INLINE void store_run(const point *from, size_t step, const real *twists, bool is_one_row, bool is_lower,
                      real *to, size_t count) {
    const point common = spread(twists);
    for (; count >= LANES; count -= LANES, to += LANES, from += step, twists += is_one_row ? 0 : 2)
        *(unaligned_reals *)to = untwisted(*from, is_one_row ? common : spread(twists), is_lower);
    if (count) {
        const reals last = untwisted(*from, spread(twists), is_lower);
        memcpy(to, &last, count * sizeof *to);
    }
}

static void store_signal(const workspace *work, const patch *out) {
    const fft_plan *const down = &work->plan->down;
    for (size_t done = 0, count = 0; done < out->columns; done += count) {
        const size_t vector = (out->left + done) / LANES, row = vector % down->length;
        const point *const from = work->groups + down->sample_slot[row];
        const real *const twists = (const real *)work->plan->twists + 2 * row;
        count = smaller((down->stages.block - row % down->stages.block) * LANES, out->columns - done);
        if (vector == row)
            store_run(from, 1, twists, false, false, out->values + done, count);
        else
            store_run(from, 1, twists, false, true, out->values + done, count);
    }
}

static void store_picture(const workspace *work, const patch *out) {
    const tile_plan *const plan = work->plan;
    const size_t half = plan->down.length, pitch = plan->group_points;
    for (size_t row = 0; row < half; row++) {
        const point *const from = work->groups + out->left / LANES * pitch + plan->down.sample_slot[row];
        const real *const twist = (const real *)plan->twists + 2 * row;
        const size_t upper = row - out->top, lower = upper + half;
        if (upper < out->rows)
            store_run(from, pitch, twist, true, false, out->values + upper * out->pitch, out->columns);
        if (lower < out->rows)
            store_run(from, pitch, twist, true, true, out->values + lower * out->pitch, out->columns);
    }
}

/* ---- Across the lanes ---- */

static real scale_of(const tile_plan *plan) {
    return (real)(1 / ((double)plan->down.length * (double)plan->across.length));
}

INLINE void butterfly_of_lanes(inputs in, point *bins) {
    butterfly(in, LANES < 4 ? LANES : 4, LANES < 4 ? 1 : LANES / 4, bins, 1);
}

/* The twiddles of the last stage down the columns, for the square that starts at `row`. */
static const real *last_twiddles(const tile_plan *plan, size_t row) {
    const fft_stages *const stages = &plan->down.stages;
    return (const real *)stages->stage[stages->count - 1].down_twiddles + row / LANES * 2 * (LANES - 1);
}

/* These two join that stage, or the first one back, with the transposition. */
INLINE void turn_into_row(const point *square, const real *twiddles, point *run) {
    point bins[LANES];
    butterfly_of_lanes((inputs){square, 1, BY_TWIDDLES, .twiddles = twiddles}, bins);
    void *places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        places[i] = run + i;
    }
    UNROLL for (size_t first = 0; first < LANES; first += BAND) {
        store_band_of_points(bins + first, places, first);
    }
}

INLINE void turn_into_columns(const point *run, point *square) {
    point bins[LANES];
    load_square(run, bins);
    butterfly_of_lanes((inputs){bins, 1, .weights = IN_REGISTERS}, square);
}

/* For a signal, the transform across is one butterfly, so the block is finished while it is in the cache. */
static void filter_block(const stage_walk *walk, size_t block) {
    const workspace *const work = walk->context;
    const size_t count = walk->plan->stages.block;
    const point *const twiddles = (const point *)work->plan->twiddles + block * count;
    point *const factors = work->factors + block * count, *const points = block_at(walk, block);
    for (size_t at = 0; at < count; at += LANES) {
        prefetch_some(walk->ahead, LANES);
        turn_into_row(points + at, last_twiddles(work->plan, block * count + at), points + at);
    }
    for (size_t at = 0; at < count; at += LANES) {
        prefetch_some(walk->ahead, 2 * (size_t)LANES);
        point row[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            const point value = {in_register(points[at + i].re), in_register(points[at + i].im)};
            row[i] = i ? product(value, twiddles[at + i]) : value;
        }
        butterfly_of_lanes((inputs){row, 1, .weights = IN_REGISTERS}, row);
        if (__builtin_expect(work->makes_factors, false)) {
            UNROLL for (size_t i = 0; i < LANES; i++) {
                factors[at + i] = scaled(row[i], scale_of(work->plan));
            }
            continue;
        }
        butterfly_of_lanes((inputs){row, 1, BY_FACTORS, .factors = factors + at}, row);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            points[at + i] = i ? product(row[i], twiddles[at + i]) : row[i];
        }
    }
    for (size_t at = 0; at < count; at += LANES) {
        prefetch_some(walk->ahead, LANES);
        turn_into_columns(points + at, points + at);
    }
}

static void walk_columns(const workspace *work, size_t first_group, size_t end, bool is_down) {
    const tile_plan *const plan = work->plan;
    for (size_t group = first_group; group < end; group++)
        walk_stages(&(stage_walk){&plan->down, work->groups + group * plan->group_points, is_down, !is_down,
                                  work->ahead, .skips_innermost = true});
}

/* Only the groups of columns from `first_kept` up to `end_kept` come back. */
static void filter_picture(const workspace *work, size_t first_kept, size_t end_kept) {
    const tile_plan *const plan = work->plan;
    const size_t pitch = plan->group_points, groups = plan->groups;
    const uint32_t *const slot = plan->across.sample_slot;
    walk_columns(work, 0, groups, true);
    point *factors = work->factors, *const line = work->line;
    for (size_t row = 0; row < plan->down.length; row += LANES, factors += plan->across.slots) {
        point *const first = work->groups + plan->down.sample_slot[row];
        const real *const twiddles = last_twiddles(plan, row);
        for (size_t group = 0; group < groups; group++) {
            prefetch_some(work->ahead, LANES);
            turn_into_row(first + group * pitch, twiddles, line + slot[group * LANES]);
        }
        if (work->makes_factors) {
            transform_samples(&plan->across, line, work->ahead);
            for (size_t k = 0; k < plan->across.length; k++)
                factors[plan->across.bin_slot[k]] = scaled(line[plan->across.bin_slot[k]], scale_of(plan));
            continue;
        }
        transform_with_factors(&plan->across, line, factors, work->ahead);
        for (size_t group = first_kept; group < end_kept; group++) {
            prefetch_some(work->ahead, LANES);
            turn_into_columns(line + slot[group * LANES], first + group * pitch);
        }
    }
    walk_columns(work, first_kept, end_kept, false);
}

static void filter_window(const workspace *work, const tile *where) {
    if (is_signal(&work->plan->problem)) {
        load_signal(work, &where->in);
        walk_stages(&(stage_walk){&work->plan->down, work->groups, .down = true, .up = !work->makes_factors,
                                  .ahead = work->ahead, .turn = filter_block, .context = work,
                                  .skips_innermost = true});
    } else {
        load_picture(work, &where->in);
        filter_picture(work, where->out.left / LANES, divide_up(where->out.left + where->out.columns, LANES));
    }
}

void FOR_ISA(ceria__filter_tiles)(const tile_plan *plan, const tile_memory *memory, size_t begin,
                                  size_t end) {
    prefetcher ahead = {0};
    point *const groups = memory->scratch, *const line = groups + plan->groups * plan->group_points;
    const workspace work = {plan, groups, line, memory->factors, (real *)line, !memory->out, &ahead};
    if (work.makes_factors) {
        const size_t columns = plan->problem.axis[TILE_X].taps;
        filter_window(&work, &(tile){.in = {(real *)memory->in, columns, 0, 0,
                                            plan->problem.axis[TILE_Y].taps, columns}});
        return;
    }
    const size_t visits = 2 * (plan->groups * fft_points_visited(&plan->down) +
                               plan->down.length / LANES * fft_points_visited(&plan->across));
    for (tile next = find_tile(plan, memory, begin); begin < end; begin++) {
        tile now = next;
        extend_window(plan, memory, begin, &now.in);
        next = begin + 1 < tiles_of(plan) ? find_tile(plan, memory, begin + 1) : (tile){0};
        const region needed[] = {region_of_patch(&now.out), region_of_patch(&next.in)};
        ahead = prefetch_over(visits, needed, tiles_of(plan) > 1 ? 2 : 0);
        filter_window(&work, &now);
        (is_signal(&plan->problem) ? store_signal : store_picture)(&work, &now.out);
    }
}
