/* Finding jobs, running them, and resting when there are none. */
#ifndef CERIA_WORK_H
#define CERIA_WORK_H

#include "features.h"
#include "wake.h"

/* work.c */

/* Starts a batch or a serial job, if nothing else of the scope's is running. Returns the job to run, or NULL.
 */
ceria__job *ceria__take_backlog(ceria__worker *worker, ceria__scope *scope, bool only_fine_grained);

/* Runs jobs until the goal is reached or its deadline has passed. */
void ceria__work(ceria__worker *worker, const ceria__goal *goal);

/* Runs the short jobs at the head of the backlog, if nothing else of the scope's is running. */
void ceria__work_while_fine_grained(ceria__worker *worker, const ceria__goal *goal);

/* execute.c */

/* Runs a job, and then the jobs that it makes ready, for as long as the goal is not near. */
void ceria__run_jobs(ceria__worker *worker, ceria__job *job, const ceria__goal *goal);

/* Runs a plain job whose predecessors have run. It is not ended. */
void ceria__run_unended(ceria__worker *worker, ceria__job *job);

/* Notes a failure, whose message may be empty, under the task's name. */
void ceria__fail_job(const ceria__job *job, ceria_status status, ceria_error *error);

/* Reports a job's outcome and ends it. Returns the job to run next. */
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

/* Waits for a body's children, and returns the status that the call then has. */
ceria_status ceria__close_frame(ceria__frame *frame, ceria_status status, ceria_error *error);

static CERIA__INLINE void ceria__enter_frame(ceria__frame *frame, ceria__worker *worker) {
    *frame = (ceria__frame){.scheduler = worker->scheduler, .worker = worker, .outer = ceria__innermost};
    ceria__innermost = frame;
}

/* One call of a job's body, whose indices `call` has; it returns when the call's children have ended.
 * The frame may then serve another, which spares a run of short jobs most of their stores. */
static CERIA__INLINE ceria_status ceria__call_in(ceria__frame *frame, ceria__job *job,
                                                 ceria_status (*run)(const ceria_call *), ceria_call *call) {
    frame->job = job;
    call->error->message[0] = '\0';
    const ceria_status status = run(call);
    return frame->scope || CERIA__RARELY(frame->scope_error) ? ceria__close_frame(frame, status, call->error)
                                                             : status;
}

static CERIA__INLINE ceria_status ceria__call_body(ceria__worker *worker, ceria__job *job, ceria_call *call) {
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    const ceria_status status = ceria__call_in(&frame, job, job->task->run, call);
    ceria__innermost = frame.outer;
    return status;
}

/* Points a call that begins at 0 to all of a job. */
static CERIA__INLINE void ceria__point_call_at(ceria_call *call, const ceria__job *job) {
    for (size_t axis = 0; axis < 3; axis++)
        call->end[axis] = job->range[axis];
    call->range = job->range;
    call->in = job->spans;
    call->out = job->spans + job->in_count;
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

/* Runs all chunks of a job on this worker. */
ceria_status ceria__run_alone(ceria__worker *worker, ceria__job *job, ceria_error *error);

/* Runs a job that has chunks, with any workers that join. Whichever is last concludes it; the others, like a
 * worker that reaches its goal meanwhile, get NULL instead of a next job. */
ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal);

/* For a kind of job that cuts its own work into chunks. They do their own tracing. */
typedef struct ceria__chunk_ops {
    void (*run)(ceria__worker *worker, ceria__job *job, size_t chunk);
    ceria__job *(*finish)(ceria__worker *worker, ceria__job *job,
                          const ceria__goal *goal); /* after the last chunk */
} ceria__chunk_ops;

/* As ceria__run_range, for fewer than 65,536 such chunks. */
ceria__job *ceria__run_chunks(ceria__worker *worker, ceria__job *job, size_t count,
                              const ceria__chunk_ops *ops, const ceria__goal *goal);

/* Helps with one of the ranges that `host` started. Returns false if there was nothing to do. */
bool ceria__join_range(ceria__worker *worker, ceria__worker *host, const ceria__goal *goal,
                       ceria__job **next);

/* sleep.c */

/* The check before sleeping: are there jobs of that depth or more, perhaps counting the backlogs? */
bool ceria__has_work(ceria_scheduler *scheduler, unsigned least_depth, bool counts_backlogs);

/* Sleeps until there may be work or the goal may be reached. While there is a backlog it only naps. */
void ceria__sleep_until_work(ceria__worker *worker, const ceria__goal *goal);

/* threads.c */

bool ceria__start_threads(ceria_scheduler *scheduler);
void ceria__stop_threads(ceria_scheduler *scheduler);

/* Worker 0, if it is free. */
ceria__worker *ceria__take_caller_slot(ceria_scheduler *scheduler);
void ceria__return_caller_slot(ceria__worker *worker);

/* Works towards a goal in the frame's worker, or as a calling thread. Returns false at the deadline. */
bool ceria__work_or_wait(ceria__frame *frame, const ceria__goal *goal);

#endif
