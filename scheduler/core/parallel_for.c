/* ceria_for: a range job without views, which the calling thread starts at once. */
#include "../base/counts.h"
#include "immediate.h"
#include "spawn.h"

enum {
    FEWEST_PARTS = 128, /* roughly; up to twice as many indices are a part each */
    MOST_PARTS = 1024,
    PART_INDICES = 4096, /* enough that even a simple vector loop takes far longer than the call */
    VECTOR_INDICES = 16, /* long parts are multiples of this, so that vector loops have no remainder */
};

static size_t part_length(size_t count) {
    if (count <= (size_t)2 * FEWEST_PARTS)
        return 1;
    const size_t parts = ceria__larger(FEWEST_PARTS, ceria__smaller(count / PART_INDICES, MOST_PARTS));
    const size_t length = count / parts;
    return length >= (size_t)4 * VECTOR_INDICES
               ? (length + VECTOR_INDICES / 2) / VECTOR_INDICES * VECTOR_INDICES
               : length;
}

static size_t part_count(const ceria__parallel_loop *loop) {
    return (loop->count - 1) / loop->step + 1;
}

static const ceria_job *with_params(ceria_job *source, const void *params) {
    source->params = params;
    source->wait_count = 0;
    source->priority = 0;
    source->done = NULL;
    return source;
}

/* Without a worker, the job goes through the backlog like any other. */
static ceria_status run_job(ceria__scope *scope, ceria__worker *worker, ceria__immediate *mode,
                            const ceria__parallel_loop *loop, ceria_error *error) {
    ceria_job source; /* not zeroed: these two are large, and few members are read */
    ceria__descriptor descriptor;
    ceria__begin_descriptor(&descriptor, with_params(&source, loop), &ceria__loop_task);
    descriptor.range[0] = part_count(loop);
    descriptor.flags = descriptor.range[0] > 1 ? CERIA__HAS_CHUNKS : 0;
    if (!worker) {
        ceria_handle handle;
        const ceria_status status = ceria__submit_here(scope->scheduler, &descriptor, &handle, error);
        return status ? status : ceria__await_job(scope, handle.id, 0, error);
    }
    if (mode)
        return ceria__run_now(mode, worker, &descriptor, error ? error : &(ceria_error){.status = CERIA_OK});
    ceria__job *const job = ceria__make_unordered_job(scope, worker, &descriptor);
    if (!job)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a loop");
    const ceria__goal goal = ceria__goal_of_job(scope, ceria__job_id(job));
    ceria__run_jobs(worker, job, &goal);
    if (!ceria__has_ended(&goal))
        ceria__work(worker, &goal);
    return ceria__report_job(scope, goal.id, error);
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
    const ceria__parallel_loop loop = {
        .body = body, .data = data, .count = count, .step = part_length(count)};
    ceria__worker *const worker = mode    ? ceria__borrow_worker(mode, true, error)
                                  : frame ? frame->worker
                                          : ceria__take_caller_slot(scheduler);
    if (!worker && mode)
        return CERIA_NO_MEMORY;
    const ceria_status status = run_job(scope, worker, mode, &loop, error);
    if (mode)
        ceria__return_worker(mode, worker);
    else if (worker && !frame)
        ceria__return_caller_slot(worker);
    return status;
}
