/* The long route's transform. Sample `r * columns + c` is in row r and column c. Columns are transformed,
 * twiddled and transposed into blocks, one for each LANES rows. Transforming a block gives, for row k, the
 * bins k + rows * j, which are again adjacent across the lanes. */
#include "edges.h"
#include "fft/cpu/line/butterflies.h"
#include "steps.h"

/* Takes LANES rows of one group of columns, from `first` on. Lanes past row `last` repeat it. */
INLINE void twiddle_tile(const cpu_axis *plan, const point *line, const point *fine, const real *coarse,
                         size_t first, size_t last, void *const places[LANES]) {
    const uint32_t *const slot = plan->first.fft.bin_slot;
    UNROLL for (size_t lane = 0; lane < LANES; lane += BAND) {
        point band[BAND];
        UNROLL for (size_t i = 0; i < BAND; i++) {
            const size_t k = first + smaller(lane + i, last - first);
            const point bin = line[slot[k]];
            band[i] = product((point){in_register(bin.re), in_register(bin.im)},
                              coarse ? product(fine[k], spread(coarse + 2 * k)) : fine[k]);
        }
        store_band_of_points(band, places, lane);
    }
}

static void store_group(const cpu_axis *plan, const point *line, size_t group, point *blocks) {
    const size_t rows = plan->first.fft.length, pitch = plan->second.group_points;
    const bool has_coarse = group >= plan->fine_groups;
    const point *const fine = (const point *)plan->fine_twiddles + (has_coarse ? 0 : group * rows);
    const real *const coarse =
        has_coarse ? (const real *)plan->coarse_twiddles + 2 * (group - 1) * rows : NULL;
    const uint32_t *const slot =
        plan->second.fft.sample_slot + start_of_group(group, LANES, plan->second.fft.length);
    for (size_t tile = 0; tile * LANES < rows; tile++, blocks += pitch) {
        void *places[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            places[i] = blocks + slot[i];
        }
        const size_t first = start_of_group(tile, LANES, rows);
        if (rows < LANES)
            twiddle_tile(plan, line, fine, coarse, 0, rows - 1, places);
        else if (has_coarse)
            twiddle_tile(plan, line, fine, coarse, first, first + LANES, places);
        else
            twiddle_tile(plan, line, fine, NULL, first, first + LANES, places);
    }
}

static void transform_columns(const cpu_axis *plan, const step_memory *memory, size_t index) {
    const line_sweep *const columns = &plan->first;
    unit_lines unit;
    find_lines(columns, memory, index, &unit);
    region needed[2];
    prefetcher own = {0};
    if (columns->prefetches && index + 1 < columns->units_in_run) {
        needed[0] =
            (region){(const char *)((point *)memory->to + plan->second.fft.sample_slot[unit.group * LANES]),
                     unit.in.groups * LANES * sizeof(point), plan->second.group_points * sizeof(point),
                     columns->fft.length / LANES};
        needed[1] = region_of(&columns->in, &unit.in, 1);
        own = prefetch_over(unit.in.groups * fft_points_visited(&columns->fft), needed, 2);
    }
    prefetcher *const ahead = own_or_given(&own, memory);
    const bool has_entered = enter_lines(columns, &unit.in, memory->scratch, ahead);
    for (size_t group = 0; group < unit.in.groups; group++) {
        point *const line = (point *)memory->scratch + group * columns->group_points;
        finish_lines(columns, has_entered, line, 1, NULL, ahead);
        store_group(plan, line, unit.group + group, memory->to);
    }
}

static void transform_rows(const cpu_axis *plan, const step_memory *memory, size_t index) {
    const line_sweep *const rows = &plan->second;
    unit_lines unit;
    find_lines(rows, memory, index, &unit);
    point *const blocks = (point *)memory->from + unit.group * rows->group_points;
    const size_t points = unit.out.groups * rows->group_points;
    region needed[2];
    prefetcher own = {0};
    if (rows->prefetches && index + 1 < rows->units_in_run) {
        needed[0] = (region){(const char *)(blocks + rows->group_points), points * sizeof(point), 0, 1};
        needed[1] = region_of(&rows->out, &unit.out, 0);
        own = prefetch_over(unit.out.groups * fft_points_visited(&rows->fft), needed, 2);
    }
    prefetcher *const ahead = own_or_given(&own, memory);
    finish_lines(rows, false, blocks, unit.out.groups, &unit.out, ahead);
}

void run_matrix_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                     size_t end) {
    for (size_t index = begin; index < end; index++)
        (kind == STEP_COLUMNS ? transform_columns : transform_rows)(plan, memory, index);
}
