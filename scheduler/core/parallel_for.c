/* ceria_for: a range job without views, which the calling thread starts at once. */
#include "immediate.h"
#include "spawn.h"

enum {
    FEWEST_PARTS = 32,
    MOST_PARTS = 1024,
    PART_INDICES = 2048,      /* enough that even a simple vector loop takes far longer than the call */
    SHORT_NANOSECONDS = 3200, /* a shorter loop is slower when it is shared */
    FINE_GRAINED_NANOSECONDS = 50000, /* below this, balancing costs more in cache misses than it saves */
    HEAD_START_NANOSECONDS = 400, /* how long another worker takes to fetch the job, while the caller runs */
    TRIAL_SHARE = 8,
    CALLS_BETWEEN_TRIALS = 32,
};

typedef struct loop {
    void (*body)(size_t begin, size_t end, void *data);
    void *data;
    size_t count, step, part_count;
    size_t first_part, chunks; /* of the job */
    size_t lead;               /* extra parts in the first chunk, which the caller runs */
} loop;

static void run_parts(const loop *all, size_t first, size_t end) {
    for (size_t part = first; part < end; part++) {
        const size_t begin = part * all->step, left = all->count - begin;
        all->body(begin, begin + (left < all->step ? left : all->step), all->data);
    }
}

static size_t first_part_of(const loop *all, size_t chunk) {
    const size_t even = all->first_part + all->lead;
    return chunk ? even + (all->part_count - even) * chunk / all->chunks : all->first_part;
}

static ceria_status run_share(const ceria_call *call) {
    const loop *const all = call->params;
    run_parts(all, first_part_of(all, call->begin[0]), first_part_of(all, call->end[0]));
    return CERIA_OK;
}

static const ceria_task shared_task = {.name = "ceria_for", .params_size = sizeof(loop), .run = run_share};

/* Times the first parts of a loop that is probably short, and runs the rest too if it is. */
static ceria_status run_trial(const ceria_call *call) {
    loop *const all = *(loop *const *)call->params;
    if (call->scheduler->worker_count > 1) {
        const uint64_t start = ceria__now();
        all->first_part = (all->part_count - 1) / TRIAL_SHARE + 1;
        run_parts(all, 0, all->first_part);
        if ((ceria__now() - start) * all->part_count > SHORT_NANOSECONDS * all->first_part)
            return CERIA_OK;
    }
    run_parts(all, all->first_part, all->part_count);
    all->first_part = all->part_count;
    return CERIA_OK;
}

static const ceria_task trial_task = {.name = "ceria_for", .params_size = sizeof(void *), .run = run_trial};

static const ceria_job *with_params(ceria_job *source, const void *params) {
    source->params = params;
    source->wait_count = 0;
    source->priority = 0;
    source->done = NULL;
    return source;
}

/* Without a worker, the job goes through the backlog like any other. */
static ceria_status run_job(ceria__scope *scope, ceria__worker *worker, const ceria_task *task,
                            const void *params, size_t parts, ceria_handle *handle, ceria_error *error) {
    ceria_job source; /* not zeroed: these two are large, and few members are read */
    ceria__descriptor descriptor;
    descriptor.source = with_params(&source, params);
    descriptor.task = task;
    descriptor.in_count = descriptor.out_count = 0;
    descriptor.flags = parts > 1 ? CERIA__HAS_CHUNKS : 0;
    descriptor.range[0] = parts;
    descriptor.range[1] = descriptor.range[2] = 1;
    descriptor.kind = CERIA__PLAIN_JOB;
    descriptor.kind_data = descriptor.payload = NULL;
    if (!worker)
        return ceria__submit_here(scope->scheduler, &descriptor, handle, error);
    ceria__immediate *const mode = ceria__immediate_of(ceria__frame_in(scope->scheduler));
    if (mode)
        return ceria__run_now(mode, worker, &descriptor, error ? error : &(ceria_error){.status = CERIA_OK});
    ceria__job *const job = ceria__make_unordered_job(scope, worker, &descriptor);
    if (!job)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a loop");
    const ceria__goal goal = ceria__goal_of_job(scope, handle->id = ceria__job_id(job));
    ceria__run_jobs(worker, job, &goal);
    if (!ceria__has_ended(&goal))
        ceria__work(worker, &goal);
    return ceria__report_job(scope, handle->id, error);
}

static ceria_status run_in_worker(ceria__scope *scope, ceria__worker *worker, loop *all, ceria_error *error) {
    ceria_handle handle = {0, 0};
    ceria_status status = CERIA_OK;
    const size_t workers = scope->scheduler->worker_count;
    const ceria__last_loop last = worker->last_loop;
    const bool is_same = last.body == all->body;
    /* The time of a shared loop includes the cost of sharing, so only a trial shows that it is short. Trials
     * are rare. */
    const bool is_tried =
        workers == 1 || (is_same && last.nanoseconds < SHORT_NANOSECONDS * 3 / 2 && !last.calls_to_trial);
    if (is_tried)
        status = run_job(scope, worker, &trial_task, &all, 1, &handle, error);
    if (is_tried && (status || all->first_part == all->part_count))
        return status;
    const bool is_fine_grained =
        is_same && last.count == all->count && last.nanoseconds < FINE_GRAINED_NANOSECONDS;
    const size_t parts = all->part_count - all->first_part;
    all->chunks = is_fine_grained && workers < parts ? workers : parts;
    if (all->chunks < parts && worker->index == 0)
        all->lead = parts * HEAD_START_NANOSECONDS / (last.nanoseconds + HEAD_START_NANOSECONDS);
    const uint64_t start = ceria__now();
    status = run_job(scope, worker, &shared_task, all, all->chunks, &handle, error);
    const unsigned calls_to_trial = is_same && last.calls_to_trial ? last.calls_to_trial - 1 : 0;
    worker->last_loop = (ceria__last_loop){all->body, all->count, ceria__now() - start,
                                           is_tried ? CALLS_BETWEEN_TRIALS : calls_to_trial};
    return status;
}

ceria_status ceria_for(ceria_scheduler *scheduler, size_t count, void (*body)(size_t, size_t, void *),
                       void *data, ceria_error *error) {
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__immediate *const mode = ceria__immediate_of(frame);
    ceria__scope *const scope = mode ? frame->scope : ceria__scope_for_wait(scheduler, error);
    if (!scope)
        return ceria__why_no_scope(scheduler);
    if (!body || !count)
        return body ? CERIA_OK
                    : ceria_set_error(error, CERIA_INVALID, "ceria_for needs a body, but it is NULL");
    const size_t wanted = count / PART_INDICES;
    const size_t step = (count - 1) / (wanted < FEWEST_PARTS ? FEWEST_PARTS
                                       : wanted < MOST_PARTS ? wanted
                                                             : MOST_PARTS) +
                        1;
    const size_t parts = (count - 1) / step + 1;
    loop all = {
        .body = body, .data = data, .count = count, .step = step, .part_count = parts, .chunks = parts};

    ceria__worker *const worker = mode    ? ceria__borrow_worker(mode, true, error)
                                  : frame ? frame->worker
                                          : ceria__take_caller_slot(scheduler);
    if (!worker && mode)
        return CERIA_NO_MEMORY;
    if (!worker) {
        ceria_handle handle;
        const ceria_status status = run_job(scope, NULL, &shared_task, &all, parts, &handle, error);
        return status ? status : ceria__await_job(scope, handle.id, 0, error);
    }
    const ceria_status status = run_in_worker(scope, worker, &all, error);
    if (mode)
        ceria__return_worker(mode, worker);
    else if (!frame)
        ceria__return_caller_slot(worker);
    return status;
}
