/* The matrix of matrix.c for a short line, with columns of one butterfly. They go from memory to the blocks
 * in one trip through the registers, and a unit is a whole line. */
#include "edges.h"
#include "steps.h"

/* Meanwhile fetches the line at `next`, if that is not NULL. */
INLINE void transform_columns(const cpu_axis *plan, const real *from, const real *next, point *blocks,
                              size_t outer, size_t inner) {
    const size_t rows = outer * inner, pitch = plan->second.group_points;
    const port side = plan->first.in;
    const uint32_t *const slot = plan->second.fft.sample_slot;
    const point *const twiddles = plan->fine_twiddles;
    real *const values = (real *)from;
    for (size_t group = 0, groups = plan->first.whole_groups; group < groups; group++) {
        for (size_t at = 0; next && at < rows * sizeof(point); at += CACHE_LINE)
            __builtin_prefetch((const char *)next + group * rows * sizeof(point) + at, 0, 2);
        point bins[MAX_FIXED_RADIX];
        butterfly((inputs){.weights = IN_MEMORY, .memory = rows_of(side, values + 2 * group * LANES, 0, 1)},
                  outer, inner, bins, 1);
        UNROLL for (size_t first = 0; first < rows; first += LANES) {
            reals re[LANES], im[LANES];
            void *re_places[LANES], *im_places[LANES];
            point *const tile = blocks + first / LANES * pitch + slot[group * LANES];
            UNROLL for (size_t i = 0; i < LANES; i++) {
                const point value =
                    first + i ? product(bins[first + i], twiddles[group * rows + first + i]) : bins[0];
                re[i] = value.re;
                im[i] = value.im;
                re_places[i] = &tile[i].re;
                im_places[i] = &tile[i].im;
            }
            store_transposed(re, re_places);
            store_transposed(im, im_places);
        }
    }
}

static void transform_line(const cpu_axis *plan, const real *from, real *to, const real *next,
                           point *blocks) {
    if (LANES <= 8 && plan->first.fft.length == 8)
        transform_columns(plan, from, next, blocks, 4, LANES <= 8 ? 2 : 4);
    else
        transform_columns(plan, from, next, blocks, 4, 4);

    const line_sweep *const rows = &plan->second;
    line_set bins;
    bins.start[0] = to;
    bins.distance = 2;
    bins.groups = rows->whole_groups;
    const region needed = {(const char *)to, plan->complex_length * 2 * sizeof(real), 0, 1};
    prefetcher ahead;
    ahead.now.runs = 0;
    if (next && rows->fft.stages.count > 1)
        ahead = prefetch_over(bins.groups * fft_points_visited(&rows->fft) / 2, &needed, 1);
    finish_lines(rows, false, blocks, bins.groups, &bins, &ahead);
}

void run_flat_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                   size_t end) {
    (void)kind;
    const axis_loop *const loops = plan->pass.loops;
    if (plan->steps_take_one_line) {
        transform_line(plan, memory->from, memory->to, memory->next, memory->scratch);
        return;
    }
    for (size_t line = begin; line < end; line++) {
        const axis_loop place = place_of_line(loops, 0, line);
        const real *const from = (const real *)memory->from + 2 * place.in;
        transform_line(plan, from, (real *)memory->to + 2 * place.out,
                       plan->first.prefetches ? from + 2 * loops[0].in : NULL, memory->scratch);
    }
}
