/* Makes the tiles a pass, which is one job. */
#include "common/arguments.h"
#include "tile_plan.h"

#include <math.h>
#include <stdlib.h>

enum {
    WHOLE_PICTURE_COST = 56, /* for each vector of samples and doubling, in the units of fft/cpu/planner.c */
    WHOLE_SIGNAL_COST = 76,
    WHOLE_START_COST = 30000,
    INDEX_COST = 100000, /* what is worth a call of its own */
    SHARED_COST = 200000 /* from which a run is worth sharing among workers */
};

typedef struct tile_pass {
    ceria_scheduler *scheduler;
    ceria_view tables, factors;
    const tile_plan *plan; /* the contents of those two */
    void *factor_values;
    size_t indices;
    bool is_small;
} tile_pass;

static size_t tiles_in_index(const tile_plan *plan) {
    return (size_t)ceil(INDEX_COST * (double)tiles_of(plan) / plan->cost);
}

#define TILES_ENTRY(isa, lanes)                                                                              \
    {{ceria__sum_tiles_##isa##_4, ceria__sum_tiles_##isa##_8},                                               \
     {ceria__filter_tiles_##isa##_4, ceria__filter_tiles_##isa##_8}},

static tile_function *function_for(const tile_plan *plan) {
    static tile_function *const functions[][2][2] = {INSTRUCTION_SETS(TILES_ENTRY)};
    return functions[plan->isa.index][plan->method][plan->problem.precision];
}

static ceria_status run_tiles(const ceria_call *call, void *factors, void *out) {
    const tile_plan *const plan = call->in[0].data;
    const tile_memory memory = {call->in[1].data, out,
                                ceria_scratch(call, plan->scratch_bytes + plan->window_bytes), factors};
    if (!memory.scratch)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory for a tile of a convolution");
    const size_t tiles = tiles_in_index(plan);
    function_for(plan)(plan, &memory, call->begin[0] * tiles, smaller(call->end[0] * tiles, tiles_of(plan)));
    return CERIA_OK;
}

static ceria_status run_convolution(const ceria_call *call) {
    return run_tiles(call, call->in[2].data, call->out[0].data);
}

static ceria_status run_factors(const ceria_call *call) {
    return run_tiles(call, call->out[0].data, NULL);
}

static const ceria_arg convolution_args[] = {BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "in", 0),
                                             BYTES(CERIA_INPUT, "factors", 0),
                                             BYTES(CERIA_OUTPUT, "out", CERIA_OVERWRITES)};
static const ceria_arg factor_args[] = {BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "kernel", 0),
                                        BYTES(CERIA_OUTPUT, "factors", 0)};
static const ceria_task convolution_task = {
    .name = "CONVOLVE_TILES", .args = convolution_args, .arg_count = 4, .run = run_convolution};
static const ceria_task factor_task = {
    .name = "TILE_FACTORS", .args = factor_args, .arg_count = 3, .run = run_factors};

static void spawn_tiles(const void *opaque, ceria_view in, ceria_view out, ceria_view work) {
    (void)work;
    const tile_pass *const pass = opaque;
    ceria_spawn(pass->scheduler, &(ceria_job){&convolution_task, .in = {pass->tables, in, pass->factors},
                                              .out = {out}, .range = {pass->indices}, .device = "cpu"});
}

static void free_tiles(void *opaque) {
    tile_pass *const pass = opaque;
    ceria_free(pass->scheduler, pass->tables);
    ceria_free(pass->scheduler, pass->factors);
    free(pass);
}

static axis_run_needs describe_run(const void *opaque) {
    const tile_pass *const pass = opaque;
    return (axis_run_needs){pass->is_small, pass->is_small,
                            pass->plan->scratch_bytes + pass->plan->window_bytes};
}

static ceria_status run_inline(const void *opaque, const void *in, void *out, void *scratch,
                               ceria_error *error) {
    (void)error;
    const tile_pass *const pass = opaque;
    function_for(pass->plan)(pass->plan, &(tile_memory){in, out, scratch, pass->factor_values}, 0,
                             tiles_of(pass->plan));
    return CERIA_OK;
}

static const axis_engine tile_engine = {
    .spawn = spawn_tiles, .free = free_tiles, .describe_run = describe_run, .run = run_inline};

ceria_status ceria__try_tiles(pass_list *list, const tile_problem *problem, size_t period, ceria_view kernel,
                              ceria_error *error) {
    tile_plan plan;
    ceria__plan_tiles(&plan, problem);
    const double vectors = (double)(period * problem->batch) / (double)plan.isa.lanes;
    const double rate = problem->axis[TILE_Y].in > 1 ? WHOLE_PICTURE_COST : WHOLE_SIGNAL_COST;
    if (plan.cost > WHOLE_START_COST + vectors * rate * log2((double)period))
        return CERIA_OK;

    if (problem->edges != CERIA_EDGES_ZERO)
        plan.window_bytes =
            plan.cut[TILE_Y].window * plan.cut[TILE_X].window * real_bytes(problem->precision);
    tile_pass *const pass = calloc(1, sizeof *pass);
    if (!pass)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
    list->passes[list->count++] = (planned_pass){&tile_engine, pass, ARRAY_IN, ARRAY_OUT};
    *pass = (tile_pass){list->base.scheduler, .factors = ceria_alloc(list->base.scheduler, plan.factor_bytes),
                        .indices = divide_up(tiles_of(&plan), tiles_in_index(&plan)),
                        .is_small = plan.cost < SHARED_COST || list->base.device.compute_units == 1};
    list->run_bytes = plan.scratch_bytes + plan.window_bytes;
    pass->plan = ceria__keep_plan(list->base.scheduler, &plan, sizeof plan, ceria__tile_tabulate,
                                  &pass->tables, error);
    if (!pass->plan)
        return error->status;
    ceria_spawn(list->base.scheduler, &(ceria_job){&factor_task, .in = {pass->tables, kernel},
                                                   .out = {pass->factors}, .range = {1}, .device = "cpu"});
    pass->factor_values = ceria_acquire(list->base.scheduler, pass->factors, error);
    return pass->factor_values ? CERIA_OK : error->status;
}
