/* How the core calls the features that are built on it, without knowing them.
 *
 * init.c fills in one constant ceria__features. To add a kind of job, add it to ceria__job_kind and give it a
 * row there. A plain job on an untraced scheduler without devices makes none of these calls. */
#ifndef CERIA_FEATURES_H
#define CERIA_FEATURES_H

#include "goal.h"

struct ceria__descriptor;
struct ceria__log;

/* Runs a ready job on a worker, and ends it unless something else will. `error` is scratch space with an
 * empty message. Returns the job that the worker should run next, or NULL. */
typedef ceria__job *ceria__job_runner(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                      ceria_error *error);

/* The operations of one kind of job. Only `run` is required. */
typedef struct ceria__job_ops {
    ceria__job_runner *run;

    /* Called under the scope's lock when the job leaves the backlog. It may take jobs from the front of the
     * backlog, which the job must then run and end. With `has_pending`, earlier jobs are in flight and the
     * order lock is held too, and no job may be taken that would then wait for one that it does not need, or
     * make the others do so. */
    void (*absorb)(ceria__job *job, ceria__job_list *backlog, bool has_pending);

    /* The absorbed jobs, counted from 1, and then NULL. The job is ordered by their views too. */
    const ceria__job *(*member)(const ceria__job *job, size_t number);

    /* Frees the job's `kind_data`. */
    void (*release)(ceria__job *job);
} ceria__job_ops;

/* A stretch of time on one track of the trace. Slices nest. The members belong to trace/log.c. */
typedef struct ceria__slice {
    struct ceria__entry *entry;
    struct ceria__stats *stats;
    uint64_t start, outer_ticks;
} ceria__slice;

typedef struct ceria__features {
    ceria__job_ops kinds[CERIA__JOB_KINDS];

    /* accumulators.h and updates.h. They call bodies, so the rest of the core calls them through here. */
    ceria_status (*open_copies)(ceria__job *job, ceria_error *error);
    ceria_status (*call_accumulating)(ceria__worker *worker, ceria__job *job, const ceria_call *call);
    ceria__job *(*finish_update)(ceria__worker *worker, ceria__job *job, ceria_status status,
                                 ceria_error *error, const ceria__goal *goal);
    void (*close_copies)(const ceria__job *job, bool has_succeeded);

    /* trace/log.h. Called only if the scheduler has a tracer. */
    void (*log_job)(struct ceria__log *log, const ceria__job *job);
    void (*log_outcome)(struct ceria__tracer *tracer, const ceria__job *job, ceria_status status);
    void (*log_buffer)(struct ceria__tracer *tracer, struct ceria_buffer *buffer);
    void (*open_slice)(struct ceria__log *log, ceria__slice *slice, const ceria__job *job);
    void (*close_slice)(struct ceria__log *log, const ceria__slice *slice);
    ceria_status (*call_traced)(ceria__worker *worker, ceria__job *job, ceria_call *call, bool is_logged);

    /* devices/: device_job.h, deferral.h, results.h and coherence.h */
    ceria_status (*choose_device)(ceria_scheduler *scheduler, struct ceria__descriptor *descriptor,
                                  ceria_error *error);
    bool (*try_device)(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                       ceria_error *error);
    bool (*defer_for_host)(ceria__job *job, ceria__job_runner *resume);
    ceria__job_runner *resume_deferred;
    ceria_status (*await_results)(ceria_scheduler *scheduler, uint64_t id, uint64_t deadline,
                                  ceria_error *error);
    ceria_status (*bring_to_host)(const ceria__job *job, ceria_error *error);
    ceria_status (*write_back)(ceria_scheduler *scheduler, bool hands_back, ceria_error *error);
    ceria_status (*hand_back)(struct ceria_buffer *buffer, ceria_error *error);
    void (*write_back_on_free)(ceria_scheduler *scheduler, struct ceria_buffer *buffer);
    void (*write_back_freed)(ceria_scheduler *scheduler);
    ceria_status (*drop_copies)(struct ceria_buffer *buffer, ceria_error *error);

    /* fusion/fusion.h */
    void (*mark_fusible)(const ceria__scope *scope, struct ceria__descriptor *descriptor);

    /* graphs/graph.h. Called for the jobs of a graph's scope, whatever their kind. */
    ceria_status (*admit_node)(ceria__scope *scope, const struct ceria__descriptor *descriptor,
                               ceria_error *error);
    ceria__job *(*end_node)(ceria__worker *worker, ceria__job *node, bool wants_next);
} ceria__features;

/* Not for a worklist's job, which has no scope. */
static inline const ceria__job_ops *ceria__ops_of(const ceria__job *job) {
    return &job->scope->scheduler->features->kinds[job->kind];
}

/* The worker that takes a job logs it, once. This and the next two do nothing unless the scheduler is traced.
 */
static inline void ceria__trace_job(const ceria__worker *worker, const ceria__job *job) {
    if (CERIA__RARELY(worker->log))
        worker->scheduler->features->log_job(worker->log, job);
}

/* Starts timing a job that has been logged, or a wait if `job` is NULL. The job may end before the slice
 * does. */
static inline void ceria__begin_slice(const ceria__worker *worker, ceria__slice *slice,
                                      const ceria__job *job) {
    if (CERIA__RARELY(worker->log))
        worker->scheduler->features->open_slice(worker->log, slice, job);
}

static inline void ceria__end_slice(const ceria__worker *worker, const ceria__slice *slice) {
    if (CERIA__RARELY(worker->log))
        worker->scheduler->features->close_slice(worker->log, slice);
}

#endif
