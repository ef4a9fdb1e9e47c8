/* Finding jobs, running them, and resting when there are none. */
#ifndef CERIA_WORK_H
#define CERIA_WORK_H

#include "wake.h"

/* What a thread works towards. */
typedef struct ceria__goal {
    enum {
        CERIA__UNTIL_STOPPED, /* a worker */
        CERIA__UNTIL_IDLE, /* the backup worker, which makes way for a calling thread or a spawner; it came at
                              spawn `id` */
        CERIA__UNTIL_ENDED,        /* job `id` of `scope` */
        CERIA__UNTIL_FEWER,        /* no more than `count` jobs of `scope` are pending */
        CERIA__WHILE_FINE_GRAINED, /* a spawner, which takes only the jobs that are known to be short */
    } kind;
    ceria__scope *scope; /* jobs of a lesser depth are left alone: they could be waiting for this stack */
    uint64_t id;
    const ceria__job *record; /* of that id */
    size_t count;
    uint64_t deadline; /* 0 for none */
} ceria__goal;

/* work.c */

bool ceria__is_reached(const ceria__goal *goal);

static inline bool ceria__has_ended(const ceria__goal *goal) {
    return !ceria__is_pending_state(atomic_load(&goal->record->state), goal->id);
}

static inline ceria__goal ceria__goal_of_job(ceria__scope *scope, uint64_t id) {
    return (ceria__goal){
        .kind = CERIA__UNTIL_ENDED, .scope = scope, .id = id, .record = ceria__record_of(scope->pool, id)};
}

/* For a worker that holds a job. A wait for all of the root cannot be over then. */
static inline bool ceria__should_leave(const ceria__goal *goal) {
    if (goal->kind == CERIA__UNTIL_STOPPED || goal->kind == CERIA__WHILE_FINE_GRAINED)
        return false;
    if (goal->kind == CERIA__UNTIL_FEWER && !goal->count)
        return goal->scope->depth && !ceria__pending_count(goal->scope);
    return (goal->record ? ceria__has_ended(goal) : ceria__is_reached(goal)) ||
           (goal->deadline && ceria__now() >= goal->deadline);
}

/* Asks that the gates of the goal's scope be woken once it is reached. */
void ceria__watch(const ceria__goal *goal);

/* Starts a batch or a serial job, if nothing else of the scope's is running. Returns the job to run, or NULL.
 */
ceria__job *ceria__take_backlog(ceria__worker *worker, ceria__scope *scope, bool only_fine_grained);

/* Runs jobs until the goal is reached or its deadline has passed. */
void ceria__work(ceria__worker *worker, const ceria__goal *goal);

/* Runs the short jobs at the head of the backlog, if nothing else of the scope's is running. */
void ceria__work_while_fine_grained(ceria__worker *worker, const ceria__goal *goal);

/* The check before sleeping: are there jobs of that depth or more, perhaps counting the backlogs? */
bool ceria__has_work(ceria_scheduler *scheduler, unsigned least_depth, bool counts_backlogs);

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

struct ceria__range_state *ceria__make_range_state(unsigned worker_count);

/* Runs a job that has chunks, with any workers that join. Whichever is last concludes it; the others, like a
 * worker that reaches its goal meanwhile, get NULL instead of a next job. */
ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal);

/* Helps with one of the ranges that `host` started. Returns false if there was nothing to do. */
bool ceria__join_range(ceria__worker *worker, ceria__worker *host, const ceria__goal *goal,
                       ceria__job **next);

bool ceria__has_chunks_left(ceria__worker *host, unsigned least_depth);

/* rest.c */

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
