/* The matrix of matrix.c for a line that fits the second-level cache, with columns of one butterfly. They go
 * from memory to the blocks in one trip through the registers, and a unit is a whole line. */
#include "edges.h"
#include "steps.h"

INLINE void transform_columns(const cpu_axis *plan, const real *from, point *blocks, size_t outer,
                              size_t inner, prefetcher *ahead) {
    const size_t rows = outer * inner, pitch = plan->second.group_points;
    const port side = plan->first.in;
    const uint32_t *const slot = plan->second.fft.sample_slot;
    const point *const twiddles = plan->fine_twiddles;
    real *const values = (real *)from;
    for (size_t group = 0, columns = plan->second.fft.length; group * LANES < columns; group++) {
        const size_t column = start_of_group(group, LANES, columns);
        prefetch_some(ahead, rows);
        point bins[MAX_FIXED_RADIX];
        butterfly((inputs){.weights = IN_MEMORY, .memory = rows_of(side, values + 2 * column, 0, 1)}, outer,
                  inner, bins, 1);
        UNROLL for (size_t lane = 0; lane < round_up(rows, LANES); lane += BAND) {
            const size_t first = start_of_group(lane / LANES, LANES, rows) + lane % LANES;
            point *const tile = blocks + lane / LANES * pitch + slot[column], band[BAND];
            void *places[LANES];
            UNROLL for (size_t i = 0; i < LANES; i++) {
                places[i] = tile + i;
            }
            UNROLL for (size_t i = 0; i < BAND; i++) {
                band[i] = first + i ? product(bins[first + i], twiddles[group * rows + first + i]) : bins[0];
            }
            store_band_of_points(band, places, lane % LANES);
        }
    }
}

#define COLUMNS_CASE(radix, outer, inner)                                                                    \
    if ((radix) >= LANES && plan->first.fft.length == (radix))                                               \
        transform_columns(plan, from, blocks, outer, inner, ahead);

static void transform_line(const cpu_axis *plan, const real *from, real *to, point *blocks,
                           prefetcher *ahead) {
    FLAT_RADICES(COLUMNS_CASE)
    const line_sweep *const rows = &plan->second;
    line_set bins;
    bins.start[0] = to;
    bins.distance = 2;
    bins.groups = rows->whole_groups + rows->overlaps;
    bins.last = plan->first.fft.length - LANES;
    finish_lines(rows, false, blocks, bins.groups, &bins, ahead);
}

void run_flat_step(const cpu_axis *plan, step_kind kind, const step_memory *memory, size_t begin,
                   size_t end) {
    (void)kind;
    const axis_loop *const loops = plan->pass.loops;
    const size_t values = plan->first.fft.length * plan->second.fft.length, bytes = values * 2 * sizeof(real),
                 points = values / LANES * (1 + plan->second.fft.stages.count);
    region needed[2];
    prefetcher own;
    own.now.runs = 0;
    for (size_t line = begin; line < end; line++) {
        const axis_loop place = place_of_line(loops, 0, line);
        const real *const from = (const real *)memory->from + 2 * place.in;
        real *const to = (real *)memory->to + 2 * place.out;
        if (plan->first.prefetches) {
            const real *const next = plan->steps_take_one_line ? memory->next : from + 2 * loops[0].in;
            needed[0] = (region){(const char *)next, bytes, 0, next != NULL};
            needed[1] = (region){(const char *)(to + 2 * loops[0].out), bytes, 0,
                                 !plan->steps_take_one_line && from != to};
            own = prefetch_over(points, needed, 2);
        }
        transform_line(plan, from, to, memory->scratch, own_or_given(&own, memory));
    }
}
