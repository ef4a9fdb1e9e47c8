/* Turns a pass's steps into jobs, or runs them directly. */
#include "engine.h"

#include "common/arguments.h"

#include <stdlib.h>

enum {
    SHARED_COST = 500000, /* from which a step is worth sharing among workers as a job, */
    LOOP_COST = 280000, /* or as a loop, which starts sooner but has only the stack for its scratch memory */
    LOOP_STACK_BYTES = 40 << 10,
    MOST_LOOP_COST = 28000000,    /* a job has more parts, for many workers */
    PRIVATE_WORK_BYTES = 4 << 20, /* up to which each worker may have a long line's working memory */
};

#define STEPS_ENTRY(isa, lanes) {ceria__run_step_##isa##_4, ceria__run_step_##isa##_8},

static step_function *steps_for(const cpu_axis *plan) {
    static step_function *const functions[][2] = {INSTRUCTION_SETS(STEPS_ENTRY)};
    return functions[plan->isa.index][plan->pass.precision];
}

typedef struct pass_memory {
    const char *in;
    char *out, *work;
    const void *factors, *next;
    struct prefetcher *ahead;
} pass_memory;

static pass_memory memory_of_line(const cpu_axis *plan, pass_memory memory, size_t line) {
    const axis_loop place = place_of_line(plan->pass.loops, 0, line);
    memory.in += place.in * in_width(&plan->pass) * real_bytes(plan->pass.precision);
    memory.out += place.out * out_width(&plan->pass) * real_bytes(plan->pass.precision);
    return memory;
}

static char *start_of(const cpu_axis *plan, const pass_memory *memory, area part) {
    return part == AREA_IN    ? (char *)memory->in
           : part == AREA_OUT ? memory->out
                              : memory->work + plan->area_at[part];
}

/* Takes as many units at once as lie along loops[0]. */
static void run_interleaved(const cpu_axis *plan, const step_memory *memory, size_t begin, size_t end) {
    const interleaved_plan *const own = &plan->interleaved;
    const axis_loop *const loops = plan->pass.loops;
    const bool is_columns = own->needs.is_columns;
    const size_t units_in_run = is_columns ? units_in_run_of_columns(plan) : loops[0].count,
                 lines_in_unit = is_columns ? vectors_in_unit(plan) * values_in_vector(&own->needs) : 1;
    const size_t in_bytes = in_width(&plan->pass) * own->needs.real_bytes,
                 out_bytes = out_width(&plan->pass) * own->needs.real_bytes;
    for (size_t run = begin ? begin / units_in_run : 0, unit = begin - run * units_in_run; begin < end;
         run++, unit = 0) {
        const size_t units = smaller(end - begin, units_in_run - unit), first = unit * lines_in_unit;
        const axis_loop place = place_of_line(loops, 1, run);
        ceria__interleaved_run(own, (const char *)memory->from + (place.in + first * loops[0].in) * in_bytes,
                               (char *)memory->to + (place.out + first * loops[0].out) * out_bytes,
                               unit + units == units_in_run ? loops[0].count - first : units * lines_in_unit,
                               memory->scratch, memory->ahead);
        begin += units;
    }
}

static void run_units(const cpu_axis *plan, const step *what, const pass_memory *memory, void *scratch,
                      size_t begin, size_t end) {
    const step_memory places = {start_of(plan, memory, what->from),
                                start_of(plan, memory, what->to),
                                scratch,
                                memory->factors,
                                memory->next,
                                memory->ahead};
    if (what->kind == STEP_INTERLEAVED)
        run_interleaved(plan, &places, begin, end);
    else
        steps_for(plan)(plan, what->kind, &places, begin, end);
}

/* `own` is the scratch memory, followed by the working memory. */
static void run_whole_lines(const cpu_axis *plan, pass_memory memory, char *own, size_t begin, size_t end) {
    memory.work = own + plan->scratch_bytes;
    for (size_t line = begin; line < end; line++) {
        pass_memory of_line = line ? memory_of_line(plan, memory, line) : memory;
        if (plan->first.prefetches && line + 1 < lines_of(plan->pass.loops))
            of_line.next = of_line.in +
                           plan->pass.loops[0].in * in_width(&plan->pass) * real_bytes(plan->pass.precision);
        for (const step *what = plan->steps; what < plan->steps + plan->step_count; what++)
            run_units(plan, what, &of_line, own, 0, what->units);
    }
}

/* ---- Tasks ---- */

typedef struct step_params {
    const cpu_axis *plan;
    step what;
    bool takes_whole_lines;
    size_t line;
} step_params;

static ceria_status run_indices(const ceria_call *call, pass_memory memory) {
    const step_params *const params = call->params;
    const cpu_axis *const plan = params->plan;
    char *const own =
        ceria_scratch(call, plan->scratch_bytes + (params->takes_whole_lines ? plan->work_bytes : 0));
    if (!own)
        return ceria_set_error(call->error, CERIA_NO_MEMORY, "no memory to transform lines of %zu points",
                               plan->pass.length);
    if (params->takes_whole_lines) {
        run_whole_lines(plan, memory, own, call->begin[0], call->end[0]);
    } else {
        memory = memory_of_line(plan, memory, params->line);
        run_units(plan, &params->what, &memory, own, call->begin[0] * params->what.batch,
                  smaller(call->end[0] * params->what.batch, params->what.units));
    }
    return CERIA_OK;
}

static ceria_status run_on_views(const ceria_call *call) {
    return run_indices(call, (pass_memory){call->in[1].data, call->out[0].data, .factors = call->in[2].data});
}

static ceria_status run_with_work(const ceria_call *call) {
    return run_indices(call, (pass_memory){call->in[1].data, call->out[0].data, .work = call->out[1].data});
}

#define PASS_TASK(NAME, ARGS, RUN)                                                                           \
    {                                                                                                        \
        .name = (NAME), .args = (ARGS), .arg_count = sizeof(ARGS) / sizeof *(ARGS),                          \
        .params_size = sizeof(step_params), .run = (RUN)                                                     \
    }

/* The tables stand in for the factors of a pass that has none. */
static const ceria_arg view_args[] = {BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "in", 0),
                                      BYTES(CERIA_INPUT, "factors", 0),
                                      BYTES(CERIA_OUTPUT, "out", CERIA_IN_PLACE)};
static const ceria_arg work_args[] = {BYTES(CERIA_INPUT, "tables", 0), BYTES(CERIA_INPUT, "in", 0),
                                      BYTES(CERIA_OUTPUT, "out", CERIA_IN_PLACE),
                                      BYTES(CERIA_OUTPUT, "work", 0)};
static const ceria_task view_task = PASS_TASK("FFT_LINES", view_args, run_on_views);
static const ceria_task work_task = PASS_TASK("FFT_LONG_LINE", work_args, run_with_work);

/* ---- Spawning ---- */

static size_t jobs_of(const cpu_pass *pass) {
    return pass->shares_a_line ? lines_of(pass->plan->pass.loops) * pass->plan->step_count : 1;
}

static void describe_job(const cpu_pass *pass, size_t number, step_params *params, ceria_job *job) {
    const cpu_axis *const plan = pass->plan;
    params->plan = plan;
    params->what = plan->steps[number % plan->step_count];
    params->line = number / plan->step_count;
    params->takes_whole_lines = plan->steps_take_one_line && !pass->shares_a_line;
    if (!pass->is_shared)
        params->what.batch = params->what.units;
    job->params = params;
    job->range[0] = params->takes_whole_lines ? lines_of(plan->pass.loops)
                                              : divide_up(params->what.units, params->what.batch);
    job->device = "cpu";
}

static void spawn_pass(const void *opaque, ceria_view in, ceria_view out, ceria_view work) {
    const cpu_pass *const pass = opaque;
    step_params params = {0};
    ceria_job job = {&view_task,
                     .in = {pass->tables, in, pass->factors.buffer ? pass->factors : pass->tables},
                     .out = {out}};
    if (pass->shares_a_line)
        job = (ceria_job){&work_task, .in = {pass->tables, in}, .out = {out, work}};
    for (size_t number = 0; number < jobs_of(pass); number++) {
        describe_job(pass, number, &params, &job);
        ceria_spawn(pass->scheduler, &job);
    }
}

static size_t work_bytes(const void *opaque) {
    const cpu_pass *const pass = opaque;
    return pass->shares_a_line ? pass->plan->work_bytes : 0;
}

static axis_run_needs describe_run(const void *plan) {
    const cpu_pass *const pass = plan;
    const bool is_small = !pass->is_shared && !pass->runs_as_loop;
    return (axis_run_needs){is_small, !pass->factors.buffer && (is_small || pass->runs_as_loop),
                            is_small ? pass->plan->scratch_bytes + pass->plan->work_bytes : 0};
}

axis_shortcut ceria__axis_shortcut(const void *plan) {
    return ((const cpu_pass *)plan)->shortcut;
}

void ceria__axis_run_alone(const cpu_axis *plan, const void *in, void *out, void *memory,
                           struct prefetcher *ahead) {
    if (plan->steps_take_one_line)
        run_whole_lines(plan, (pass_memory){.in = in, .out = out, .ahead = ahead}, memory, 0,
                        lines_of(plan->pass.loops));
    else
        run_units(plan, plan->steps, &(pass_memory){.in = in, .out = out, .ahead = ahead}, memory, 0,
                  plan->steps[0].units);
}

typedef struct shared_loop {
    const cpu_axis *plan;
    pass_memory memory;
} shared_loop;

static void run_share(size_t begin, size_t end, void *data) {
    const shared_loop *const loop = data;
    _Alignas(64) char own[LOOP_STACK_BYTES];
    if (loop->plan->steps_take_one_line)
        run_whole_lines(loop->plan, loop->memory, own, begin, end);
    else
        run_units(loop->plan, loop->plan->steps, &loop->memory, own, begin, end);
}

static ceria_status run_pass(const void *opaque, const void *in, void *out, void *memory,
                             ceria_error *error) {
    const cpu_pass *const pass = opaque;
    const cpu_axis *const plan = pass->plan;
    if (pass->shortcut.run) {
        pass->shortcut.run(pass->shortcut.context, in, out, pass->shortcut.count, memory);
        return CERIA_OK;
    }
    if (pass->runs_as_loop)
        return ceria_for(pass->scheduler,
                         plan->steps_take_one_line ? lines_of(plan->pass.loops) : plan->steps[0].units,
                         run_share, &(shared_loop){plan, {.in = in, .out = out}}, error);
    ceria__axis_run_alone(plan, in, out, memory, NULL);
    return CERIA_OK;
}

/* ---- Planning ---- */

static bool transform_response(const cpu_axis *plan) {
    char *const own = aligned_alloc(64, divide_up(plan->scratch_bytes + plan->area_at[AREA_PADDED], 64) * 64);
    if (!own)
        return false;
    const pass_memory memory = {.out = plan->response, .work = own + plan->scratch_bytes};
    for (const step *what = plan->steps; what->kind != STEP_RESPONSE; what++) {
        const step moved = {what->kind, what->from == AREA_PADDED ? AREA_OUT : what->from,
                            what->to == AREA_PADDED ? AREA_OUT : what->to, what->units, 1};
        if (what->kind != STEP_PACK && what->kind != STEP_UNTANGLE && what->kind != STEP_CHIRP)
            run_units(plan, &moved, &memory, own, 0, what->units);
    }
    free(own);
    return true;
}

static bool tabulate(void *opaque, arena *memory) {
    cpu_axis *const plan = opaque;
    if (plan->pass.kind == AXIS_COSINE)
        return ceria__tabulate_cosines(plan, memory);
    return ceria__axis_tabulate(plan, memory) && (!plan->response || transform_response(plan));
}

static void spawn_factor_copy(const cpu_pass *pass, ceria_view factors) {
    const cpu_axis *const plan = pass->plan;
    const step copy = {STEP_COPY_FACTORS, AREA_IN, AREA_OUT, plan->first.units, 1};
    ceria_spawn(pass->scheduler,
                &(ceria_job){&view_task, .in = {pass->tables, factors, pass->tables}, .out = {pass->factors},
                             .params = &(step_params){.plan = plan, .what = copy}, .range = {copy.units},
                             .device = "cpu"});
}

static void free_pass(void *opaque) {
    cpu_pass *const pass = opaque;
    ceria_free(pass->scheduler, pass->tables);
    ceria_free(pass->scheduler, pass->factors);
    free(pass);
}

/* How the work is shared changes no result. */
static void choose_sharing(cpu_pass *pass, const cpu_axis *plan, size_t workers) {
    const size_t lines = lines_of(plan->pass.loops);
    const double cost_of_step = plan->cost / (double)plan->step_count;
    const bool has_lines_for_all = lines >= 4 * workers || lines % workers == 0;
    /* A line that needs no working memory is one step, which cannot be shared. */
    const bool is_divisible = lines > 1 || plan->work_bytes > 0 || plan->cosines.parts > 1;
    pass->is_shared = workers > 1 && is_divisible && (lines > 1 ? plan->cost : cost_of_step) > SHARED_COST;
    pass->shares_a_line =
        plan->steps_take_one_line && plan->work_bytes > 0 &&
        (plan->work_bytes > PRIVATE_WORK_BYTES ||
         (pass->is_shared && !has_lines_for_all && cost_of_step > SHARED_COST * (double)lines));
    /* Between two axes most of the array passes from core to core, which a small one cannot pay for. */
    const double least = plan->pass.is_only_axis ? LOOP_COST : SHARED_COST;
    pass->runs_as_loop = workers > 1 && lines > 1 && plan->cost > least && plan->cost < MOST_LOOP_COST &&
                         !pass->shares_a_line && plan->scratch_bytes + plan->work_bytes <= LOOP_STACK_BYTES;
}

static void find_shortcut(cpu_pass *pass) {
    const cpu_axis *const plan = pass->plan;
    const size_t lines = plan->pass.loops[0].count;
    if (plan->route == ROUTE_INTERLEAVED && !plan->steps_take_one_line &&
        lines_of(plan->pass.loops) == lines && !pass->is_shared && !pass->runs_as_loop)
        pass->shortcut = (axis_shortcut){plan->interleaved.run, &plan->interleaved, lines};
    else if (plan->pass.kind == AXIS_COSINE)
        pass->shortcut = ceria__cosine_shortcut(plan);
}

static void *plan_pass(ceria_scheduler *scheduler, const axis_pass *axis, ceria_view factors,
                       const ceria_device_info *device, ceria_error *error) {
    cpu_axis plan;
    (axis->kind == AXIS_COSINE ? ceria__plan_cosines : ceria__plan_axis)(&plan, axis);
    cpu_pass *const pass = calloc(1, sizeof *pass);
    if (!pass) {
        ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a plan");
        return NULL;
    }
    pass->scheduler = scheduler;
    if (plan.factor_bytes)
        pass->factors = ceria_alloc(scheduler, plan.factor_bytes);
    pass->plan = ceria__keep_plan(scheduler, &plan, sizeof plan, tabulate, &pass->tables, error);
    if (!pass->plan) {
        free_pass(pass);
        return NULL;
    }
    choose_sharing(pass, &plan, device->compute_units);
    find_shortcut(pass);
    if (plan.factor_bytes)
        spawn_factor_copy(pass, factors);
    return pass;
}

const axis_engine ceria__axis_on_cpu = {plan_pass, work_bytes, spawn_pass, free_pass, describe_run, run_pass};
