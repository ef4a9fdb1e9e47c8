/* Updates that commute: outputs with CERIA_ANY_ORDER, and accumulators.
 *
 * It is always correct to order such a job as if these were plain outputs. So a serial job, a fused group and
 * a device job need nothing more. A job on the CPU that is ordered by edges gets fewer of them, and becomes a
 * CERIA__UPDATE_JOB:
 *
 * - A group of jobs that update one view in any order all follow what the first of them follows, and hold
 *   that view's lock while their bodies run. Later jobs follow a chain of join nodes, which follows them all.
 * - Only the end of a job follows the earlier users of its accumulators. Its body runs from an "early start":
 *   a node that stands for the job in the order of its other views. The job itself then combines the copies.
 *
 * Invariant: a job takes all of its locks at once, and holds none while it waits for another job. All edges
 * lead from earlier jobs to later ones. So neither can deadlock. */
#ifndef CERIA_UPDATES_H
#define CERIA_UPDATES_H

#include "features.h"

/* For the jobs that update one area in any order. */
typedef struct ceria__view_lock {
    /* Under the scope's order lock. The nodes that the present group follows, and that follows it. */
    uint64_t before, after;

    /* Under the lock of the scope's updates. */
    bool is_held;
    ceria__job_list waiters; /* jobs, or their early starts */
} ceria__view_lock;

/* What a scope keeps. All but the lock is used under the scope's order lock. */
typedef struct ceria__updates {
    ceria__lock lock;
    ceria__regions view_locks; /* value: the ceria__view_lock */
    size_t sweep_count;        /* of `view_locks`, at which those that no job uses are freed */
    size_t large_count;        /* jobs with an early start and large copies, so far */
    uint64_t recent_large[];   /* a ring of the last few */
} ceria__updates;

/* The `kind_data` of a CERIA__UPDATE_JOB. */
typedef struct ceria__update {
    ceria__job *early_start; /* may be NULL */
    enum { CERIA__NOT_STARTED, CERIA__RUNNING_EARLY, CERIA__RAN_EARLY } stage;
    ceria_status status; /* these two are the outcome of a body that ran early */
    char *message;
    bool holds_locks;
    size_t view_count;
    struct ceria__locked_view {
        ceria__view_lock *lock;
        uint64_t before, after; /* these are used only while the job is ordered */
        size_t end_change;
    } views[];
} ceria__update;

static inline ceria__update *ceria__update_of(const ceria__job *job) {
    return ceria__extras_of(job)->kind_data;
}

/* CERIA_ACCUMULATES, CERIA_ANY_ORDER or 0. */
static inline unsigned ceria__update_flags(const ceria__job *job, size_t view) {
    const unsigned wanted = CERIA_ACCUMULATES | (job->flags & CERIA__ANY_ORDER ? CERIA_ANY_ORDER : 0);
    return view < job->in_count ? 0 : ceria__span_arg(job, view)->flags & wanted;
}

/* An early start has no views, so it keeps its job there. */
static inline ceria__job *ceria__job_started_by(const ceria__job *early_start) {
    return (ceria__job *)(void *)early_start->spans;
}

/* update_order.c */

/* As ceria__order_job, for a job that has not started and has CERIA__UPDATES. Its early start may be added to
 * `ready`. */
bool ceria__order_update(ceria__scope *scope, ceria__job *job, unsigned *edges, ceria__job_list *ready);

void ceria__free_update(ceria__job *job);

/* For a scope that has no pending jobs. */
void ceria__forget_updates(ceria__scope *scope);

/* update_jobs.c */

ceria__job_runner ceria__run_update_job, ceria__run_early_start;

/* ceria__finish_job for a job with CERIA__UPDATES, whatever its kind. */
ceria__job *ceria__finish_update(ceria__worker *worker, ceria__job *job, ceria_status status,
                                 ceria_error *error, const ceria__goal *goal);

#endif
