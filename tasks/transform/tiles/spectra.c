/* Larger kernels, by transforms. Overlap-save drops what wraps round, so it may wrap with its sign changed. A
 * real polynomial modulo y^2n + 1 is a complex one modulo y^n - i, which a twist of each row makes cyclic. So
 * real data costs half, and nothing needs untangling.
 *
 * Adjacent columns are the lanes, so only the transforms across need a transposition. Bins are never sorted,
 * since the kernel's factors come from the same code. */
#include "fft/butterflies.h"
#include "fft/transform.h"
#include "fft/walk.h"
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

INLINE void load_square(const point *square, point *to) {
    UNROLL for (size_t part = 0; part < 2; part++) {
        const void *places[LANES];
        reals turned[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            places[i] = (const reals *)&square[i] + part;
        }
        load_transposed(places, turned);
        UNROLL for (size_t i = 0; i < LANES; i++) {
            *(part ? &to[i].im : &to[i].re) = turned[i];
        }
    }
}

static real scale_of(const tile_plan *plan) {
    return (real)(1 / ((double)plan->down.length * (double)plan->across.length));
}

INLINE void butterfly_of_lanes(point *points) {
    butterfly((inputs){points, 1, .weights = IN_REGISTERS}, LANES < 4 ? LANES : 4, LANES < 4 ? 1 : LANES / 4,
              points, 1);
}

/* For a signal, the transform across is one butterfly, so the block is finished while it is in the cache. */
static void filter_block(const stage_walk *walk, size_t block) {
    const workspace *const work = walk->context;
    const size_t count = walk->plan->stages.block;
    const point *twiddles = (const point *)work->plan->twiddles + block * count;
    point *factors = work->factors + block * count, *square = block_at(walk, block);
    for (const point *const end = square + count; square < end;
         square += LANES, twiddles += LANES, factors += LANES) {
        prefetch_some(walk->ahead, 2 * (size_t)LANES);
        point row[LANES];
        load_square(square, row);
        UNROLL for (size_t i = 1; i < LANES; i++) {
            row[i] = product(row[i], twiddles[i]);
        }
        butterfly_of_lanes(row);
        if (__builtin_expect(work->makes_factors, false)) {
            UNROLL for (size_t i = 0; i < LANES; i++) {
                factors[i] = scaled(row[i], scale_of(work->plan));
            }
            continue;
        }
        UNROLL for (size_t i = 0; i < LANES; i++) {
            row[i] = swapped(product(row[i], factors[i]));
        }
        butterfly_of_lanes(row);
        point back[LANES];
        back[0] = row[0];
        UNROLL for (size_t i = 1; i < LANES; i++) {
            back[i] = product(row[i], twiddles[i]);
        }
        load_square(back, square);
    }
}

/* Moves LANES rows, which start at `first`, to or from the line. */
static void transpose_rows(const workspace *work, point *first, bool is_back) {
    const tile_plan *const plan = work->plan;
    for (size_t group = 0; group < plan->groups; group++) {
        point *const square = first + group * plan->group_points, *const run =
                                                                      work->line +
                                                                      plan->across.sample_slot[group * LANES];
        load_square(is_back ? run : square, is_back ? square : run);
    }
}

static void filter_picture(const workspace *work) {
    const tile_plan *const plan = work->plan;
    for (size_t group = 0; group < plan->groups; group++)
        transform_samples(&plan->down, work->groups + group * plan->group_points, work->ahead);
    point *factors = work->factors;
    for (size_t row = 0; row < plan->down.length; row += LANES, factors += plan->across.slots) {
        point *const first = work->groups + plan->down.sample_slot[row];
        transpose_rows(work, first, false);
        if (work->makes_factors) {
            transform_samples(&plan->across, work->line, work->ahead);
            for (size_t k = 0; k < plan->across.length; k++)
                factors[plan->across.bin_slot[k]] =
                    scaled(work->line[plan->across.bin_slot[k]], scale_of(plan));
            continue;
        }
        transform_with_factors(&plan->across, work->line, factors, work->ahead);
        transpose_rows(work, first, true);
    }
    for (size_t group = 0; group < plan->groups && !work->makes_factors; group++)
        transform_bins(&plan->down, work->groups + group * plan->group_points, work->ahead);
}

static void filter_window(const workspace *work, const patch *window) {
    if (is_signal(&work->plan->problem)) {
        load_signal(work, window);
        walk_stages(&(stage_walk){&work->plan->down, work->groups, .down = true, .up = !work->makes_factors,
                                  .ahead = work->ahead, .turn = filter_block, .context = work});
    } else {
        load_picture(work, window);
        filter_picture(work);
    }
}

void FOR_ISA(ceria__filter_tiles)(const tile_plan *plan, const tile_memory *memory, size_t begin,
                                  size_t end) {
    prefetcher ahead = {0};
    point *const groups = memory->scratch, *const line = groups + plan->groups * plan->group_points;
    const workspace work = {plan, groups, line, memory->factors, (real *)line, !memory->out, &ahead};
    if (work.makes_factors) {
        const size_t columns = plan->problem.axis[TILE_X].taps;
        filter_window(&work,
                      &(patch){(real *)memory->in, columns, 0, 0, plan->problem.axis[TILE_Y].taps, columns});
        return;
    }
    const size_t visits = 2 * (plan->groups * fft_points_visited(&plan->down) +
                               plan->down.length / LANES * fft_points_visited(&plan->across));
    for (tile next = find_tile(plan, memory, begin); begin < end; begin++) {
        const tile now = next;
        next = begin + 1 < tiles_of(plan) ? find_tile(plan, memory, begin + 1) : (tile){0};
        const region needed[] = {region_of_patch(&now.out), region_of_patch(&next.in)};
        ahead = prefetch_over(visits, needed, tiles_of(plan) > 1 ? 2 : 0);
        filter_window(&work, &now.in);
        (is_signal(&plan->problem) ? store_signal : store_picture)(&work, &now.out);
    }
}
