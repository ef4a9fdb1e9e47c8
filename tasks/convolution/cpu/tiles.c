/* Makes the tiles a pass, which is one job. */
#include "common/arguments.h"
#include "convolution/conversion.h"
#include "tile_plan.h"

#include <math.h>
#include <stdlib.h>

enum {
    WHOLE_PICTURE_COST = 45, /* for each vector of samples and doubling, in tenths of a cycle */
    WHOLE_SIGNAL_COST = 60,
    WHOLE_START_COST = 30000,
    FEWEST_WHOLE_POINTS = 1 << 14, /* shorter passes cost far more for each sample */
    INDEX_COST = 100000,           /* what is worth a call of its own */
    SHARED_COST = 300000           /* from which a run is worth sharing among workers */
};

typedef struct tile_pass {
    ceria_scheduler *scheduler;
    ceria_view tables;
    const tile_plan *plan; /* their contents */
    size_t indices;
    bool is_small;
} tile_pass;

static size_t tiles_in_index(const tile_plan *plan) {
    return (size_t)ceil(INDEX_COST * (double)tiles_of(plan) / plan->cost);
}

static tile_area whole_array(const tile_problem *problem, const void *in, void *out, size_t item,
                             void *scratch) {
    const tile_axis *const y = &problem->axis[TILE_Y], *const x = &problem->axis[TILE_X];
    return (tile_area){.in = (const char *)in + item * y->in * x->in * problem->in_bytes,
                       .out = (char *)out + item * y->out * x->out * problem->out_bytes,
                       .scratch = scratch,
                       .bottom = y->out,
                       .right = x->out,
                       .in_columns = x->in,
                       .lead = x->lead};
}

static ceria_status run_tiles(const ceria_call *call) {
    const tile_plan *const plan = call->in[0].data;
    void *const scratch = ceria_scratch(call, plan->scratch_bytes);
    if (!scratch)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory for a tile of a convolution");
    const tile_cut down = plan->cut[TILE_Y], across = plan->cut[TILE_X];
    const size_t each = tiles_in_index(plan), end = smaller(call->end[0] * each, tiles_of(plan));
    /* Each area is a part of a row of tiles, or several whole rows. */
    for (size_t tile = call->begin[0] * each; tile < end;) {
        const size_t column = tile % across.tiles, row = tile / across.tiles % down.tiles;
        const size_t columns = smaller(across.tiles - column, end - tile);
        const size_t rows = columns < across.tiles ? 1 : smaller(down.tiles - row, (end - tile) / columns);
        tile_area area = whole_array(&plan->problem, call->in[1].data, call->out[0].data,
                                     tile / across.tiles / down.tiles, scratch);
        area.top = row * down.hop;
        area.bottom = smaller(area.bottom, (row + rows) * down.hop);
        area.left = column * across.hop;
        area.right = smaller(area.right, (column + columns) * across.hop);
        plan->run(plan, &area);
        tile += rows * columns;
    }
    return CERIA_OK;
}

static const ceria_arg convolution_args[] = {BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "in", 0),
                                             BYTES(CERIA_OUTPUT, "out", CERIA_OVERWRITES)};
static const ceria_task convolution_task = {
    .name = "CONVOLVE_TILES", .args = convolution_args, .arg_count = 3, .run = run_tiles};

static void spawn_tiles(const void *opaque, ceria_view in, ceria_view out, ceria_view work) {
    (void)work;
    const tile_pass *const pass = opaque;
    ceria_spawn(pass->scheduler, &(ceria_job){&convolution_task, .in = {pass->tables, in}, .out = {out},
                                              .range = {pass->indices}, .device = "cpu"});
}

static void free_tiles(void *opaque) {
    tile_pass *const pass = opaque;
    ceria_free(pass->scheduler, pass->tables);
    free(pass);
}

static axis_run_needs describe_run(const void *opaque) {
    const tile_pass *const pass = opaque;
    return (axis_run_needs){pass->is_small, pass->is_small, pass->plan->scratch_bytes};
}

static void run_arrays(const void *opaque, const char *in, char *out, size_t count, char *scratch) {
    const tile_plan *const plan = opaque;
    for (size_t item = 0; item < count; item++) {
        const tile_area area = whole_array(&plan->problem, in, out, item, scratch);
        plan->run(plan, &area);
    }
}

static void run_one_array(const void *opaque, const char *in, char *out, size_t count, char *scratch) {
    (void)count;
    run_arrays(opaque, in, out, 1, scratch);
}

static ceria_status run_inline(const void *opaque, const void *in, void *out, void *scratch,
                               ceria_error *error) {
    (void)error;
    const tile_plan *const plan = ((const tile_pass *)opaque)->plan;
    run_arrays(plan, in, out, plan->problem.batch, scratch);
    return CERIA_OK;
}

static const axis_engine tile_engine = {
    .spawn = spawn_tiles, .free = free_tiles, .describe_run = describe_run, .run = run_inline};

ceria_status ceria__try_tiles(pass_list *list, const tile_problem *problem, size_t period,
                              ceria_error *error) {
    tile_plan plan;
    ceria__plan_tiles(&plan, problem);
    const double vectors = (double)(period * problem->batch) / (double)plan.isa.lanes;
    /* Spectra can keep interleaved channels apart, but not all the columns of a wide array. */
    const bool mixes_columns =
        problem->separates_channels && plan.method == BY_SPECTRA && problem->axis[TILE_X].taps == 1;
    const double rate = problem->axis[TILE_Y].in > 1 ? WHOLE_PICTURE_COST : WHOLE_SIGNAL_COST;
    const double whole_cost = WHOLE_START_COST + vectors * rate * log2((double)period);
    if (mixes_columns || isinf(plan.cost) || (period >= FEWEST_WHOLE_POINTS && plan.cost > whole_cost))
        return CERIA_OK;

    tile_pass *const pass = calloc(1, sizeof *pass);
    if (!pass)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    list->passes[list->count++] = (planned_pass){&tile_engine, pass, ARRAY_IN, ARRAY_OUT};
    *pass = (tile_pass){list->base.scheduler, .indices = divide_up(tiles_of(&plan), tiles_in_index(&plan)),
                        .is_small = plan.cost < SHARED_COST || list->base.device.compute_units == 1};
    list->run_bytes = plan.scratch_bytes;
    pass->plan = ceria__keep_plan(list->base.scheduler, &plan, sizeof plan, ceria__tile_tabulate,
                                  &pass->tables, error);
    return pass->plan ? CERIA_OK : error->status;
}

void ceria__finish_tiles(pass_list *list) {
    const tile_pass *const pass = list->passes->plan;
    const tile_problem *const problem = &pass->plan->problem;
    ceria__finish_passes(list, PORTS_APART);
    for (size_t i = 0; i < 2; i++)
        list->ports[i] = port_of_values(list, i, i ? problem->out_bytes : problem->in_bytes);
    list->check = quick_check_of(&list->call);
    if (pass->is_small && list->run_bytes <= STACK_WORK_BYTES)
        list->shortcut =
            (axis_shortcut){problem->batch == 1 ? run_one_array : run_arrays, pass->plan, problem->batch};
}
