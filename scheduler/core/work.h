/* Finding jobs, running them, and sleeping when there are none.
 *
 * The files declared here call each other in a cycle, because a body may spawn children and wait for them. */
#ifndef CERIA_WORK_H
#define CERIA_WORK_H

#include "body.h"
#include "features.h"
#include "range_state.h"
#include "wake.h"

/* work.c */

/* Runs jobs until the goal is reached or its deadline has passed. */
void ceria__work(ceria__worker *worker, const ceria__goal *goal);

/* Runs the fine-grained jobs at the front of the backlog, if none of the scope's jobs is running. */
void ceria__work_while_fine_grained(ceria__worker *worker, const ceria__goal *goal);

/* execute.c */

/* Runs a job, and then the jobs that it makes ready, for as long as the goal is not near. */
void ceria__run_jobs(ceria__worker *worker, ceria__job *job, const ceria__goal *goal);

/* The usual case of a wait in a body: runs its children in order, up to the id `last` unless that is 0, for
 * as long as no other worker has taken any and each is a single call. */
void ceria__run_children(ceria__worker *worker, ceria__scope *scope, uint64_t last);

/* Runs a single call whose predecessors have run, but does not end the job. Returns true if it succeeded. */
bool ceria__run_unended(ceria__worker *worker, ceria__job *job);

/* Records a failure under the task's name. The message in `error` may be empty. */
void ceria__fail_job(const ceria__job *job, ceria_status status, ceria_error *error);

/* Records a job's outcome, runs or posts its callback, and ends it. Returns the job to run next. */
ceria__job *ceria__finish_job(ceria__worker *worker, ceria__job *job, ceria_status status, ceria_error *error,
                              const ceria__goal *goal);

/* The second half of ceria__finish_job, for an outcome that has been recorded already. */
ceria__job *ceria__notify_and_end(ceria__worker *worker, ceria__job *job, const ceria_error *outcome,
                                  const ceria__goal *goal);

/* The slow half of ceria__may_start. */
bool ceria__skip_or_cancel(const ceria__job *job, ceria_error *error);

/* The check before a job starts. If the job depends on a failure or has been cancelled, this records that
 * outcome, fills `error` and returns false. */
static CERIA__INLINE bool ceria__may_start(const ceria__job *job, ceria_error *error) {
    return !CERIA__RARELY(atomic_load(&job->scope->has_poison) || ceria__is_job_cancelled(job)) ||
           !ceria__skip_or_cancel(job, error);
}

/* Ends the job if it may not start. Otherwise logs it and passes it to `run`. */
ceria__job *ceria__start_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                             ceria_error *error, ceria__job_runner *run);

/* Runs the body of a job that has started, whatever its flags, and finishes the job. */
ceria__job_runner ceria__run_on_cpu;

ceria__job_runner ceria__run_internal_job;

/* async_job.c */

ceria__job_runner ceria__run_async_job;

/* Calling a body */

/* Waits for a body's children, and returns the final status of the call. */
ceria_status ceria__close_frame(ceria__frame *frame, ceria_status status, ceria_error *error);

static CERIA__INLINE void ceria__enter_frame(ceria__frame *frame, ceria__worker *worker) {
    *frame = (ceria__frame){.scheduler = worker->scheduler, .worker = worker, .outer = ceria__innermost};
    ceria__innermost = frame;
}

/* Calls a job's body once, and waits for the call's children. The frame can be reused for the next job, which
 * saves fine-grained jobs most of their stores. The thread must be in the job's floating-point mode. */
static CERIA__INLINE ceria_status ceria__call_in(ceria__frame *frame, ceria__job *job,
                                                 ceria_status (*run)(const ceria_call *), ceria_call *call) {
    frame->job = job;
    call->error->message[0] = '\0';
    const ceria_status status = run(call);
    return frame->scope || CERIA__RARELY(frame->scope_error) ? ceria__close_frame(frame, status, call->error)
                                                             : status;
}

/* Calls the task's `run` with just the views that `call` has. */
static CERIA__INLINE ceria_status ceria__call_run(ceria__worker *worker, ceria__job *job, ceria_call *call) {
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    const unsigned own_mode = ceria__get_fp_mode(), job_mode = job->fp_mode;
    if (CERIA__RARELY(job_mode != own_mode))
        ceria__set_fp_mode(job_mode);
    const ceria_status status = ceria__call_in(&frame, job, job->task->run, call);
    if (CERIA__RARELY(job_mode != own_mode))
        ceria__set_fp_mode(own_mode);
    ceria__innermost = frame.outer;
    return status;
}

static CERIA__INLINE ceria_status ceria__call_body(ceria__worker *worker, ceria__job *job, ceria_call *call) {
    return CERIA__RARELY(job->flags & CERIA__ACCUMULATES)
               ? worker->scheduler->features->call_accumulating(worker, job, call)
               : ceria__call_run(worker, job, call);
}

/* Makes `call` cover the whole job. Its `begin` must be 0 already. */
static CERIA__INLINE void ceria__point_call_at(ceria_call *call, const ceria__job *job) {
    for (size_t axis = 0; axis < 3; axis++)
        call->end[axis] = job->range[axis];
    call->range = job->range;
    call->in = job->spans;
    call->out = job->spans + job->in_count;
    call->in_count = job->in_count;
    call->out_count = job->out_count;
    call->params = ceria__job_params(job);
}

static CERIA__INLINE void ceria__make_call(ceria_call *call, const ceria__worker *worker,
                                           const ceria__job *job, ceria_error *error) {
    call->begin[0] = call->begin[1] = call->begin[2] = 0;
    call->error = error;
    call->scheduler = worker->scheduler;
    ceria__point_call_at(call, job);
}

/* check.c */

/* Runs all of a job, and fails it if it writes outside what it declared. */
ceria_status ceria__call_checked(ceria__worker *worker, ceria__job *job, ceria_error *error);

/* range.c */

/* Cuts a range into chunks of at least `least` indices. */
ceria__chunking ceria__cut_range(const ceria__job *job, size_t least);

/* Runs all chunks of a job on this worker. */
ceria_status ceria__run_alone(ceria__worker *worker, ceria__job *job, ceria_error *error);

/* Runs a job that has chunks, together with any workers that join. The worker that ends the last chunk
 * finishes the job, and gets the job to run next. The others get NULL. */
ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal);

/* The same, but returns only when all chunks have ended, and does not end the job. The worker runs nothing
 * else meanwhile. */
ceria_status ceria__run_whole_range(ceria__worker *worker, ceria__job *job, bool is_shared,
                                    ceria_error *error);

/* For a kind of job that cuts its own work into chunks. They do their own tracing. */
typedef struct ceria__chunk_ops {
    void (*run)(ceria__worker *worker, ceria__job *job, size_t chunk);
    ceria__job *(*finish)(ceria__worker *worker, ceria__job *job,
                          const ceria__goal *goal); /* after the last chunk */
} ceria__chunk_ops;

/* As ceria__run_range, for fewer than 65,536 such chunks. */
ceria__job *ceria__run_chunks(ceria__worker *worker, ceria__job *job, size_t count,
                              const ceria__chunk_ops *ops, const ceria__goal *goal);

/* A worker's first claim on a range that another worker may have opened. */
typedef struct ceria__range_part {
    ceria__range_state *state;
    ceria__claim chunks;
} ceria__range_part;

/* Claims chunks of one of the ranges that `host` opened. Returns false if there are none. */
bool ceria__claim_part(ceria__worker *worker, ceria__worker *host, unsigned least_depth,
                       ceria__range_part *part);

/* Runs that claim and further ones. Returns the job to run next. */
ceria__job *ceria__run_part(ceria__worker *worker, const ceria__range_part *part, const ceria__goal *goal);

/* The params of a ceria_for. Each of its parts is one chunk, and one call of its task runs a whole claim. */
typedef struct ceria__parallel_loop {
    void (*body)(size_t begin, size_t end, void *data);
    void *data;
    size_t count, step;
} ceria__parallel_loop;

extern const ceria_task ceria__loop_task;

/* sleep.c */

/* True if there are jobs that have not started, and that an idle worker might take. */
bool ceria__has_work(ceria_scheduler *scheduler);

/* Wakes more workers if there are ready jobs. A worker that `is_leaving` its search also stops watching. */
void ceria__wake_others(ceria__worker *worker, bool is_leaving);

/* Sleeps until there may be work or the goal may be reached. */
void ceria__sleep_until_work(ceria__worker *worker, const ceria__goal *goal);

/* threads.c */

bool ceria__start_threads(ceria_scheduler *scheduler);
void ceria__stop_threads(ceria_scheduler *scheduler);

/* Returns worker 0, or NULL if another thread holds it. */
ceria__worker *ceria__take_caller_slot(ceria_scheduler *scheduler);
void ceria__return_caller_slot(ceria__worker *worker);

/* Works or sleeps until the goal is reached, using the frame's worker or else the caller slot. Returns false
 * at the deadline. */
bool ceria__work_or_wait(ceria__frame *frame, const ceria__goal *goal);

#endif
