/* The public calls, and the shape of a device's launches. */
#include "common/plan.h"
#include "common/sizes.h"
#include "cpu/folds.h"
#include "distributed_reduction.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_GROUP = 256,
    SAFE_GROUP = 64, /* for a job by name, whose device is not known */
    USUAL_LOCAL_BYTES = 16 << 10,
    GROUP_INDICES = 16 << 10, /* the fewest that are worth another group, and with it a second launch */
    GROUPS_PER_UNIT = 8,
    MAX_GROUPS = 4096,
    NEAR_PARAMS = 512
};

void ceria_reduce_shape(const ceria_folding *folding, bool finishes, const void *params,
                        ceria_launch_shape *shape) {
    const ceria_reduce_range *const range = params;
    const size_t most = smaller(range->group_limit_ ? range->group_limit_ : SAFE_GROUP, MAX_GROUP);
    const size_t local_bytes =
        smaller(range->local_limit_ ? range->local_limit_ : USUAL_LOCAL_BYTES, USUAL_LOCAL_BYTES);
    size_t group = 1;
    while (2 * group <= most && 2 * group * (folding->value_bytes + 1) <= local_bytes)
        group *= 2;
    *shape =
        (ceria_launch_shape){.global = {finishes ? group : group * greatest(1, range->parts_), 1, 1},
                             .local = {group, 1, 1},
                             .constants = {{"CERIA_GROUP", (int64_t)group},
                                           {"CERIA_VALUE_BYTES", (int64_t)folding->value_bytes},
                                           {"CERIA_JOB_BYTES", (int64_t)folding->job_bytes},
                                           {"CERIA_HAS_PARAMS", folding->params_bytes > 0},
                                           {"CERIA_MAY_COMMUTE", (folding->flags & CERIA_COMMUTES) != 0},
                                           {"CERIA_SECTIONS", (folding->flags & CERIA_DEVICE_SECTIONS_) != 0},
                                           {"CERIA_WOVEN", (folding->flags & CERIA_DEVICE_SECTIONS_) &&
                                                               (folding->flags & CERIA_READY_MADE_)}}};
}

static ceria_status check_rank(const ceria_reduce_options *options, ceria_error *error) {
    if (options->rank > 3)
        return ceria_set_error(error, CERIA_INVALID, "a reduction's rank is %zu, but can be at most 3",
                               options->rank);
    for (size_t axis = options->rank; options->rank && axis < 3; axis++)
        if (options->extent[axis] > 1)
            return ceria_set_error(error, CERIA_INVALID,
                                   "a range of rank %zu cannot have %zu indices along %c", options->rank,
                                   options->extent[axis], "xyz"[axis]);
    return CERIA_OK;
}

static ceria_status lacks(const char *what, ceria_error *error) {
    ceria_set_error(error, CERIA_INVALID, "a reduction needs %s", what);
    return CERIA_INVALID;
}

static ceria_status read_options(const ceria_reduce_options *options, reducing *job, ceria_error *error) {
    if (!options || !options->reduction)
        return lacks("options that name it", error);
    if (options->reduction->folding->params_bytes && !options->params)
        return lacks("its params", error);
    const size_t *const extent = options->extent, *const origin = options->origin;
    if (check_rank(options, error) != CERIA_OK)
        return CERIA_INVALID;
    bool is_empty = false;
    for (size_t axis = 0; axis < 3; axis++)
        is_empty |= axis < options->rank && !extent[axis];
    job->folding = options->reduction->folding;
    job->range = (ceria_reduce_range){.extent = {is_empty ? 0 : extent[0], extent[1], extent[2]},
                                      .origin = {origin[0], origin[1], origin[2]},
                                      .width = options->width,
                                      .height = options->height,
                                      .has_initial = options->initial != NULL};
    job->params = options->params;
    job->initial = options->initial;
    return ceria__read_reduce_range(job, error);
}

static ceria_status run_nothing(const ceria_call *call) {
    (void)call;
    return CERIA_OK;
}

/* Describing the device would take longer than a short reduction does. */
static bool is_host(ceria_scheduler *scheduler, const char *device) {
    static const ceria_task for_cpu_alone = {.name = "nothing", .run = run_nothing};
    return ceria_has_body(scheduler, device, &for_cpu_alone);
}

static size_t packed_pitch(const reducing *job, const ceria_arg *input) {
    size_t pitch;
    return __builtin_mul_overflow(job->range.width, input->size, &pitch) ? SIZE_MAX : pitch;
}

static bool uses_double(const ceria_reduction *reduction) {
    for (const ceria_arg *arg = reduction->task.args; arg < reduction->task.args + reduction->task.arg_count;
         arg++)
        if (strcmp(arg->type, "double") == 0 || strcmp(arg->type, "ceria_moments") == 0)
            return true;
    return false;
}

static ceria_status fit_to_device(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                  reducing *job, ceria_device_info *device, ceria_error *error) {
    const ceria_status status = ceria_find_device(scheduler, options->device, device, error);
    if (status != CERIA_OK)
        return status;
    if (device->lacks_double && uses_double(options->reduction))
        return ceria_set_error(error, CERIA_INVALID, "%s has no double precision, which \"%s\" needs",
                               device->name, options->reduction->task.name);
    /* Every group must have an index, and so must every part if the CPU takes the job. */
    const size_t grain = job->folding->flags & CERIA_READY_MADE_ ? 0 : job->folding->grain;
    const size_t indices = grain ? greatest(smaller(grain, GROUP_INDICES), MAX_GROUP) : GROUP_INDICES;
    const size_t most = smaller(MAX_GROUPS, GROUPS_PER_UNIT * device->compute_units);
    job->range.parts_ = job->count ? (uint32_t)smaller(smaller(job->count / indices, job->blocks), most) : 0;
    job->range.group_limit_ = (uint32_t)smaller(device->max_group_size, MAX_GROUP);
    job->range.local_limit_ = (uint32_t)smaller(device->local_bytes, USUAL_LOCAL_BYTES);
    return CERIA_OK;
}

static ceria_status spawn_jobs(ceria_scheduler *scheduler, const ceria_reduction *reduction,
                               const reducing *job, ceria_job *first, ceria_error *error) {
    if (ceria__is_distributed_reduction(job, first->in))
        return ceria__spawn_distributed_reduction(scheduler, reduction, job, first, error);
    if (job->range.parts_ <= 1) {
        ceria_spawn(scheduler, first);
        return CERIA_OK;
    }
    const ceria_view result = first->out[0];
    const ceria_view partials = first->out[0] =
        ceria_alloc(scheduler, job->range.parts_ * job->folding->value_bytes);
    if (!partials.buffer)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a reduction's partial values");
    ceria_spawn(scheduler, first);
    ceria_spawn(scheduler, &(ceria_job){.task = &reduction->finish,
                                        .in = {partials},
                                        .out = {result},
                                        .params = first->params,
                                        .range = {1},
                                        .device = first->device});
    ceria_free(scheduler, partials);
    return CERIA_OK;
}

static ceria_status spawn_with_params(ceria_scheduler *scheduler, const ceria_reduction *reduction,
                                      const reducing *job, ceria_job *first, ceria_error *error) {
    const ceria_folding *const folding = job->folding;
    _Alignas(max_align_t) char near[NEAR_PARAMS];
    char *const params = folding->job_bytes <= sizeof near ? near : malloc(folding->job_bytes);
    if (!params)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a reduction's params");
    memset(params, 0, folding->job_bytes);
    memcpy(params, &job->range, sizeof job->range);
    if (job->initial)
        memcpy(params + folding->value_offset, job->initial, folding->value_bytes);
    if (folding->params_bytes)
        memcpy(params + folding->params_offset, job->params, folding->params_bytes);
    first->params = params;
    const ceria_status status = spawn_jobs(scheduler, reduction, job, first, error);
    first->params = NULL;
    if (params != near)
        free(params);
    return status;
}

/* `job` has been read from the options. */
static ceria_status spawn_reduction(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                    reducing job, const ceria_view *in, ceria_view result,
                                    ceria_error *error) {
    if (job.folding->inputs->role && !in)
        return lacks("its inputs", error);
    const ceria_folding *const folding = job.folding;
    if (!result.buffer || !result.rows || result.row_bytes < folding->value_bytes)
        return ceria_set_error(error, CERIA_INVALID, "the result needs a view of %zu bytes",
                               folding->value_bytes);

    /* The job's range gives a plain byte range its pitch. */
    ceria_job first = {.task = &options->reduction->task,
                       .out = {{result.buffer, result.offset, folding->value_bytes, 1, 0}},
                       .range = {greatest(1, job.range.width)},
                       .device = "cpu"};
    ceria_span spans[CERIA_MAX_INPUTS];
    for (size_t i = 0; in && folding->inputs[i].role; i++) {
        if (!in[i].buffer)
            return ceria_set_error(error, CERIA_INVALID, "\"%s\" has no buffer", folding->inputs[i].name);
        first.in[i] = in[i];
        spans[i] = (ceria_span){NULL, in[i].row_bytes, in[i].rows,
                                in[i].pitch ? in[i].pitch : packed_pitch(&job, &folding->inputs[i])};
    }
    job.in = spans;
    ceria_status status = ceria__check_reduce_inputs(&job, error);
    ceria_device_info device;
    if (status == CERIA_OK && !is_host(scheduler, options->device) &&
        !ceria__is_distributed_reduction(&job, in)) {
        status = fit_to_device(scheduler, options, &job, &device, error);
        first.device = device.name;
    }
    return status == CERIA_OK ? spawn_with_params(scheduler, options->reduction, &job, &first, error)
                              : status;
}

ceria_status ceria_reduce_spawn(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                const ceria_view *in, ceria_view result, ceria_error *error) {
    ceria_error reason;
    reducing job;
    const ceria_status status = read_options(options, &job, &reason)
                                    ? CERIA_INVALID
                                    : spawn_reduction(scheduler, options, job, in, result, &reason);
    return ceria__report_spawn(status, &reason, scheduler, result, error);
}

/* ---- Plans ---- */

struct ceria_reducer {
    plan_base base;
    ceria_reduce_options options; /* these two point into `values` */
    reducing job;
    _Alignas(
        max_align_t) char values[]; /* the initial value and the params, where a job's params have them */
};

static ceria_status build_reducer(void *opaque, const void *options, ceria_error *error) {
    ceria_reducer *const plan = opaque;
    reducing *const job = &plan->job;
    if (read_options(options, job, error) != CERIA_OK)
        return CERIA_INVALID;
    plan->options = *(const ceria_reduce_options *)options;
    plan->options.device = plan->base.device.name;
    if (job->initial)
        job->initial =
            memcpy(plan->values + job->folding->value_offset, job->initial, job->folding->value_bytes);
    if (job->folding->params_bytes)
        job->params =
            memcpy(plan->values + job->folding->params_offset, job->params, job->folding->params_bytes);
    return CERIA_OK;
}

ceria_reducer *ceria_reducer_plan(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                                  ceria_error *error) {
    static const plan_family family = {"a reduction", build_reducer, NULL};
    const size_t bytes = options && options->reduction ? options->reduction->folding->job_bytes : 0;
    return ceria__make_plan(scheduler, &family, sizeof(ceria_reducer) + bytes, options,
                            options ? options->device : NULL, error);
}

void ceria_reducer_free(ceria_reducer *plan) {
    ceria__free_plan(plan);
}

ceria_status ceria_reducer_spawn(const ceria_reducer *plan, const ceria_view *in, ceria_view result,
                                 ceria_error *error) {
    ceria_error reason;
    ceria_scheduler *const scheduler = plan ? plan->base.scheduler : NULL;
    const ceria_status status =
        plan ? spawn_reduction(scheduler, &plan->options, plan->job, in, result, &reason)
             : ceria__no_plan(&reason);
    return ceria__report_spawn(status, &reason, scheduler, result, error);
}

/* ---- Running ---- */

static ceria_status check_pointers(const reducing *job, const void *const *in, const void *result,
                                   ceria_span *spans, ceria_error *error) {
    if (job->folding->inputs->role && !in)
        return lacks("its inputs", error);
    if (!result)
        return ceria_set_error(error, CERIA_INVALID, "the result is NULL");
    for (const ceria_arg *input = job->folding->inputs; input->role; input++, in++) {
        if (!*in && job->count)
            return ceria_set_error(error, CERIA_INVALID, "\"%s\" is NULL", input->name);
        *spans++ = (ceria_span){.data = (void *)*in, .pitch = packed_pitch(job, input)};
    }
    return CERIA_OK;
}

static ceria_status spawn_for_run(const plan_call *call, const ceria_view *views, ceria_view work,
                                  ceria_error *error) {
    (void)work;
    const ceria_reducer *const plan = (const ceria_reducer *)call->plan;
    return spawn_reduction(plan->base.scheduler, &plan->options, plan->job, views,
                           views[*(const size_t *)call->arguments], error);
}

/* The value goes by way of new memory, because `result` need not be aligned and may be part of an input. */
static ceria_status run_on_device(const ceria_reducer *plan, const void *const *in, void *result,
                                  ceria_error *error) {
    const reducing *const job = &plan->job;
    plan_port ports[MAX_PORTS];
    const void *pointers[MAX_PORTS];
    size_t count = 0;
    for (const ceria_arg *input = job->folding->inputs; input->role; input++, count++) {
        if (!(input->flags & CERIA_OWN_ELEMENT))
            return ceria_set_error(error, CERIA_INVALID,
                                   "the size of \"%s\" is unknown, so it cannot be copied to %s: mark it "
                                   "OWN_ELEMENT, or spawn the reduction with a view",
                                   input->name, plan->base.device.name);
        ports[count] =
            (plan_port){.name = "input", ceria__reach_of(job, input->size, packed_pitch(job, input)), 1};
        pointers[count] = in[count];
    }
    ports[count] = (plan_port){.name = "result", job->folding->value_bytes, 1};
    void *const value = calloc(1, job->folding->value_bytes);
    if (!value)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a reduction's value");
    pointers[count] = value;
    const plan_call call = {&plan->base, ports, PORTS_APART, spawn_for_run, .arguments = &count};
    const ceria_status status = ceria__check_and_run(&call, NULL, pointers, count + 1, error);
    if (status == CERIA_OK)
        memcpy(result, value, job->folding->value_bytes);
    free(value);
    return status;
}

ceria_status ceria_reducer_run(const ceria_reducer *plan, const void *const *in, void *result,
                               ceria_error *error) {
    ceria_span spans[CERIA_MAX_INPUTS];
    if (!plan)
        return ceria__no_plan(error);
    if (check_pointers(&plan->job, in, result, spans, error) != CERIA_OK)
        return CERIA_INVALID;
    reducing job = plan->job;
    job.in = spans;
    return plan->base.device.is_host ? ceria__reduce_on_cpu(plan->base.scheduler, &job, result, error)
                                     : run_on_device(plan, in, result, error);
}

/* On the CPU this makes no plan, which would take longer than a short reduction does. */
ceria_status ceria_reduce(ceria_scheduler *scheduler, const ceria_reduce_options *options,
                          const void *const *in, void *result, ceria_error *error) {
    reducing job;
    ceria_span spans[CERIA_MAX_INPUTS];
    if (read_options(options, &job, error) != CERIA_OK ||
        check_pointers(&job, in, result, spans, error) != CERIA_OK)
        return CERIA_INVALID;
    job.in = spans;
    if (is_host(scheduler, options->device))
        return ceria__reduce_on_cpu(scheduler, &job, result, error);
    ceria_error unread;
    error = error ? error : &unread;
    ceria_reducer *const plan = ceria_reducer_plan(scheduler, options, error);
    const ceria_status status = plan ? ceria_reducer_run(plan, in, result, error) : error->status;
    ceria_reducer_free(plan);
    return status;
}
