/* A FIR filter is a tile plan for one signal, whose length each run gives anew. */
#include "fir.h"

#include "cpu/tile_plan.h"

#include <math.h>

struct fir_plan {
    tile_plan tiles;
};

/* A window of reals is also one of half as many complex values, so those are planned at twice their size. */
static fir_plan design(const fir_needs *needs, const void *taps) {
    const size_t parts = needs->is_complex ? 2 : 1, reach = parts * (needs->taps - 1);
    const size_t channels = greatest(needs->channels, 1), count = parts * greatest(needs->block, 1);
    const size_t bytes = real_bytes(needs->precision);
    const tile_problem problem = {
        .axis = {{.in = 1, .out = 1, .taps = 1, .spacing = 1},
                 {.in = count + reach * channels, .out = count, .taps = reach + 1, .spacing = channels}},
        .batch = 1,
        .precision = needs->precision,
        .edges = CERIA_EDGES_ZERO,
        .in_bytes = parts * bytes,
        .out_bytes = parts * bytes,
        .kernel = taps,
        .is_complex = needs->is_complex};
    fir_plan plan;
    ceria__plan_tiles(&plan.tiles, &problem);
    plan.tiles.problem.axis[TILE_X].taps = needs->taps;
    return plan;
}

fir_sizes ceria__fir_sizes(const fir_needs *needs) {
    fir_plan plan = design(needs, NULL);
    if (isinf(plan.tiles.cost))
        return (fir_sizes){0};
    arena memory = {0};
    arena_take(&memory, 1, sizeof plan);
    ceria__tile_tabulate(&plan.tiles, &memory);
    return (fir_sizes){memory.used, plan.tiles.scratch_bytes, plan.tiles.method == BY_SPECTRA};
}

const fir_plan *ceria__fir_make(const fir_needs *needs, const void *taps, void *memory) {
    const fir_plan designed = design(needs, taps);
    if (isinf(designed.tiles.cost))
        return NULL;
    arena tables = {.base = memory};
    fir_plan *const plan = memory;
    arena_take(&tables, 1, sizeof *plan);
    *plan = designed;
    return ceria__tile_tabulate(&plan->tiles, &tables) ? plan : NULL;
}

void ceria__fir_run(const fir_plan *plan, const void *history, const void *in, void *out, size_t count,
                    void *scratch) {
    const size_t reach = reach_of(plan->tiles.problem.axis[TILE_X]);
    const bool is_joined = (uintptr_t)history + reach * plan->tiles.problem.in_bytes == (uintptr_t)in;
    const tile_area area = {.in = is_joined ? history : in,
                            .out = out,
                            .scratch = scratch,
                            .bottom = 1,
                            .right = count,
                            .in_columns = is_joined ? reach + count : count,
                            .lead = is_joined ? 0 : reach,
                            .history = history};
    plan->tiles.run(&plan->tiles, &area);
}
