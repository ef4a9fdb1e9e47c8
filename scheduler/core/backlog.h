/* Starts and ends serial jobs, which scope.h describes. A recursion does little else, so this is inline. */
#ifndef CERIA_BACKLOG_H
#define CERIA_BACKLOG_H

#include "features.h"
#include "granularity.h"
#include "wake.h"

/* The caller holds the scope's lock. True if the head of the backlog follows none of the jobs in flight. */
bool ceria__may_overtake(ceria__scope *scope);

/* The slow half of ceria__wake_if_awaited. */
void ceria__wake_if_due(ceria__scope *scope, unsigned awaited);

static inline void ceria__wake_if_awaited(ceria__scope *scope) {
    const unsigned awaited = atomic_load(&scope->awaited);
    if (CERIA__RARELY(awaited))
        ceria__wake_if_due(scope, awaited);
}

static CERIA__INLINE bool ceria__may_absorb(const ceria__job *job) {
    return CERIA__RARELY(job->kind) && ceria__ops_of(job)->absorb;
}

static CERIA__INLINE ceria__job *ceria__shift_backlog(ceria__job_list *backlog, bool has_pending) {
    ceria__job *const job = ceria__shift_job(backlog);
    if (ceria__may_absorb(job))
        ceria__ops_of(job)->absorb(job, backlog, has_pending);
    return job;
}

/* The caller holds the scope's lock, and knows that the head of the backlog follows no pending job. */
static CERIA__INLINE ceria__job *ceria__start_head(ceria__scope *scope) {
    ceria__job *const job = ceria__shift_backlog(&scope->backlog, false);
    ceria__store_relaxed(&scope->backlog_count, scope->backlog.count);
    ceria__store_relaxed(&scope->started, ceria__load_relaxed(&scope->started) + 1);
    ceria__store_relaxed(&scope->serial, job);
    return job;
}

static CERIA__INLINE bool ceria__has_head(const ceria__scope *scope, bool only_fine_grained) {
    return scope->backlog.count && (!only_fine_grained || ceria__suits_spawner(scope, scope->backlog.first));
}

/* Makes the head of the backlog the serial job if nothing else is running, or returns NULL. */
static CERIA__INLINE ceria__job *ceria__take_serial(ceria__scope *scope, bool only_fine_grained) {
    ceria__take_lock(&scope->lock);
    const bool is_quiet = !ceria__load_relaxed(&scope->serial) && !atomic_load(&scope->in_flight);
    ceria__job *const job =
        is_quiet && ceria__has_head(scope, only_fine_grained) ? ceria__start_head(scope) : NULL;
    const bool has_more = job && scope->backlog.count;
    ceria__unlock(&scope->lock);
    if (has_more)
        ceria__announce_backlog(scope);
    return job;
}

/* A worker that took over fine-grained jobs leaves them to their spawner if that is still spawning. */
static inline bool ceria__is_spawner_back(ceria__worker *worker, const ceria__scope *scope) {
    const uint64_t spawned = ceria__load_relaxed(&scope->spawned), seen = worker->seen_spawns;
    worker->seen_spawns = spawned;
    return spawned > seen && ceria__load_relaxed(&scope->is_fine_grained) &&
           !ceria__load_relaxed(&scope->abstain_until);
}

/* Ends a job that started as a serial job. `is_own_child` says that this worker runs the job's parent. */
static CERIA__INLINE ceria__job *ceria__end_serial(ceria__worker *worker, ceria__scope *scope,
                                                   ceria__job *job, bool wants_next, bool only_fine_grained,
                                                   bool is_own_child) {
    ceria__take_lock(&scope->lock);
    if (CERIA__RARELY(ceria__load_relaxed(&scope->serial) != job)) {
        ceria__unlock(&scope->lock);
        return ceria__end_in_flight(worker, job, wants_next && !only_fine_grained);
    }

    /* This may overwrite a cancellation, which is harmless: the job has already run. */
    const uint64_t state = ceria__load_relaxed(&job->state);
    atomic_store_explicit(&job->state, state | CERIA__ENDED, memory_order_release);
    if (CERIA__RARELY(job->flags & (CERIA__OWNS_PAYLOAD | CERIA__HAS_EXTRAS)))
        ceria__release_payload(job);
    ceria__give_record(scope->pool, is_own_child || scope->depth ? &worker->cache : &scope->pool->cache, job);
    ceria__job *next = NULL;
    const bool is_alone = !atomic_load(&scope->in_flight);
    if (!scope->backlog.count && is_alone)
        atomic_store_explicit(&scope->drained_at, ceria__load_relaxed(&scope->spawned), memory_order_release);
    else if (wants_next && ceria__has_head(scope, only_fine_grained) &&
             (is_own_child || worker == scope->worker || !ceria__is_spawner_back(worker, scope)) &&
             (is_alone ? is_own_child || !CERIA__RARELY(ceria__wants_batch(scope)) ||
                             scope->backlog.count < CERIA__MIN_BATCH
                       : ceria__may_overtake(scope)))
        next = ceria__start_head(scope);
    if (!next)
        ceria__store_relaxed(&scope->serial, NULL);
    ceria__unlock(&scope->lock);
    if (CERIA__RARELY(state & CERIA__WATCHED))
        ceria__wake_waiters(scope);
    ceria__wake_if_awaited(scope);
    return next;
}

/* Ends a job, making its record free. Returns a job that this made ready, for the worker to run next. */
static CERIA__INLINE ceria__job *ceria__end_job(ceria__worker *worker, ceria__job *job, bool wants_next,
                                                bool only_fine_grained) {
    ceria__scope *const scope = job->scope;
    if (CERIA__RARELY(ceria__is_graph_scope(scope)))
        return worker->scheduler->features->end_node(worker, job, wants_next);
    return ceria__load_relaxed(&job->blockers)
               ? ceria__end_serial(worker, scope, job, wants_next, only_fine_grained, false)
               : ceria__end_in_flight(worker, job, wants_next && !only_fine_grained);
}

#endif
