/* Estimates how long jobs take, and chooses how to dispatch them. Handing a job to another core costs several
 * cache misses, so fine-grained jobs stay on one thread as long as they keep moving. These are only guesses:
 * no result depends on them, and idle workers take over whatever stalls. */
#ifndef CERIA_GRANULARITY_H
#define CERIA_GRANULARITY_H

#include "run_time.h"

/* In nanoseconds. */
enum {
    CERIA__HANDOVER = 400,        /* about the cost of handing a job to another core */
    CERIA__COARSE = 5000,         /* longer jobs gain nothing from a static schedule */
    CERIA__SMALL_CALL = 20000,    /* about the cost of waking a worker; a job of this length is "long" */
    CERIA__LOOK_INTERVAL = 20000, /* between an idle worker's looks at reserved work */
};

/* Reads CERIA_DISPATCH, with which tests force a way of dispatching. */
ceria_status ceria__read_forced_way(ceria_scheduler *scheduler, ceria_error *error);

/* Records how long a job took. Workers time one job in every few. */
void ceria__note_sample(ceria__worker *worker, const ceria__job *job, uint64_t nanoseconds);

/* Of the worker's recent jobs. One mean follows a change sooner, and the other is right for a mix of lengths.
 */
static inline unsigned ceria__job_time(const ceria__worker *worker) {
    return worker->mean_time > worker->mixed_time ? worker->mean_time : worker->mixed_time;
}

/* Records that jobs which were taken for fine-grained have held up their thread for this long. */
void ceria__note_wrong_guess(ceria__scope *scope, uint64_t nanoseconds);

/* True if a spawner should run no jobs, because of a recent wrong guess. */
bool ceria__should_abstain(ceria__scope *scope);

/* True if calls of the task have been timed, and none was long lately. */
static inline bool ceria__is_short_task(ceria_scheduler *scheduler, const ceria_task *task) {
    const float time = ceria__load_relaxed(ceria__run_time_of(scheduler, (uintptr_t)task, 0));
    return time > 0 && time < CERIA__SMALL_CALL;
}

static inline bool ceria__has_short_task(const ceria__scope *scope, const ceria__job *job) {
    return ceria__is_short_task(scope->scheduler, job->task) || scope->scheduler->forced_way != CERIA__WAYS;
}

/* True for a job that may be part of a batch. */
static inline bool ceria__is_short_job(const ceria__scope *scope, const ceria__job *job) {
    return ceria__is_single_call(job) && ceria__has_short_task(scope, job);
}

/* A spawner may run those, and also free its buffers. Otherwise the jobs behind a free would pile up. */
static inline bool ceria__suits_spawner(const ceria__scope *scope, const ceria__job *job) {
    return (job->kind == CERIA__PLAIN_JOB || job->kind == CERIA__INTERNAL_JOB) &&
           !(job->flags & ~CERIA__OWNS_PAYLOAD) && ceria__has_short_task(scope, job);
}

typedef enum ceria__flow {
    CERIA__NO_BACKLOG,
    CERIA__FLOWING,   /* jobs pass quickly without this worker */
    CERIA__UNDECIDED, /* look again soon */
    CERIA__STALLED,
} ceria__flow;

/* Tells an idle worker whether a backlog of fine-grained jobs is moving without it. It seldom reads the cache
 * lines that the scope's own threads write. */
ceria__flow ceria__watch_flow(ceria__scope *scope);

/* Waits briefly for a chain of fusible jobs to grow. Returns true if it grew, or if another worker took it.
 */
bool ceria__is_growing(const ceria__scope *scope);

#endif
