/* The long route's transform. Sample `r * columns + c` is in row r and column c. Columns are transformed,
 * twiddled and transposed into blocks, one for each LANES rows. Transforming a block gives, for row k, the
 * bins k + rows * j, which are again adjacent across the lanes. */
#include "edges.h"
#include "fft/butterflies.h"
#include "steps.h"

/* Takes rows `first` to `first + rows` of one group of columns. */
INLINE void twiddle_tile(const cpu_axis *plan, const point *line, const point *fine, const real *coarse,
                         size_t first, size_t rows, void *const places[LANES]) {
    const uint32_t *const slot = plan->first.fft.bin_slot;
    reals re[LANES], im[LANES];
    void *im_places[LANES];
    UNROLL for (size_t i = 0; i < LANES; i++) {
        const size_t k = first + smaller(i, rows - 1);
        const point value =
            product(line[slot[k]], coarse ? product(fine[k], spread(coarse + 2 * k)) : fine[k]);
        re[i] = value.re;
        im[i] = value.im;
        im_places[i] = (reals *)places[i] + 1;
    }
    store_transposed(re, places);
    store_transposed(im, im_places);
}

static void store_group(const cpu_axis *plan, const point *line, size_t group, size_t columns,
                        point *blocks) {
    const size_t rows = plan->first.fft.length, pitch = plan->second.group_points;
    const bool has_coarse = group >= plan->fine_groups;
    const point *const fine = (const point *)plan->fine_twiddles + (has_coarse ? 0 : group * rows);
    const real *const coarse =
        has_coarse ? (const real *)plan->coarse_twiddles + 2 * (group - 1) * rows : NULL;
    /* Lanes without a column go to the block's spare slot. */
    size_t slots[LANES];
    for (size_t i = 0; i < LANES; i++)
        slots[i] = i < columns ? plan->second.fft.sample_slot[group * LANES + i] : plan->second.fft.slots;
    for (size_t first = 0; first < rows; first += LANES, blocks += pitch) {
        void *places[LANES];
        UNROLL for (size_t i = 0; i < LANES; i++) {
            places[i] = blocks + slots[i];
        }
        if (first + LANES > rows)
            twiddle_tile(plan, line, fine, coarse, first, rows - first, places);
        else if (has_coarse)
            twiddle_tile(plan, line, fine, coarse, first, LANES, places);
        else
            twiddle_tile(plan, line, fine, NULL, first, LANES, places);
    }
}

static void transform_columns(const cpu_axis *plan, const step_memory *memory, size_t index) {
    const line_sweep *const columns = &plan->first;
    unit_lines unit;
    find_lines(columns, memory, index, &unit);
    region needed[2];
    prefetcher ahead = {0};
    if (columns->prefetches && index + 1 < columns->units_in_run) {
        needed[0] =
            (region){(const char *)((point *)memory->to + plan->second.fft.sample_slot[unit.group * LANES]),
                     unit.in.groups * LANES * sizeof(point), plan->second.group_points * sizeof(point),
                     columns->fft.length / LANES};
        needed[1] = region_of(&columns->in, &unit.in, 1);
        ahead = prefetch_over(unit.in.groups * fft_points_visited(&columns->fft), needed, 2);
    }
    const bool has_entered = enter_lines(columns, &unit.in, memory->scratch, &ahead);
    for (size_t group = 0; group < unit.in.groups; group++) {
        point *const line = (point *)memory->scratch + group * columns->group_points;
        finish_lines(columns, has_entered, line, 1, NULL, &ahead);
        store_group(plan, line, unit.group + group, unit.in.lines, memory->to);
    }
}

static void transform_rows(const cpu_axis *plan, const step_memory *memory, size_t index) {
    const line_sweep *const rows = &plan->second;
    unit_lines unit;
    find_lines(rows, memory, index, &unit);
    point *const blocks = (point *)memory->from + unit.group * rows->group_points;
    const size_t points = unit.out.groups * rows->group_points;
    region needed[2];
    prefetcher ahead = {0};
    if (rows->prefetches && index + 1 < rows->units_in_run) {
        needed[0] = (region){(const char *)(blocks + rows->group_points), points * sizeof(point), 0, 1};
        needed[1] = region_of(&rows->out, &unit.out, 0);
        ahead = prefetch_over(unit.out.groups * fft_points_visited(&rows->fft), needed, 2);
    }
    finish_lines(rows, false, blocks, unit.out.groups, &unit.out, &ahead);
}

void run_matrix_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                     size_t end) {
    for (size_t index = begin; index < end; index++)
        (kind == STEP_COLUMNS ? transform_columns : transform_rows)(plan, memory, index);
}
