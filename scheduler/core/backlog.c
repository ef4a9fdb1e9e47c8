/* Takes jobs out of a scope's backlog, and ends them. scope.h describes the backlog.
 *
 * Invariant: a job's `blockers` includes CERIA__UNORDERED from its spawn until it has been ordered, and
 * for ever if it runs as the serial job. So exactly one thread brings it to 0, and that thread makes the
 * job ready. */
#include "buffer.h"
#include "granularity.h"
#include "join.h"
#include "levels.h"
#include "work.h"

#include <stdlib.h>

static CERIA__INLINE ceria__job *shift_backlog(ceria__job_list *backlog) {
    ceria__job *const job = ceria__shift_job(backlog);
    if (CERIA__RARELY(job->kind) && ceria__ops_of(job)->absorb)
        ceria__ops_of(job)->absorb(job, backlog);
    return job;
}

/* The caller holds the scope's lock, and no job is in flight. */
static CERIA__INLINE ceria__job *next_serial(ceria__scope *scope, bool only_fine_grained) {
    ceria__job *job = NULL;
    if (scope->backlog.count &&
        (!only_fine_grained || ceria__is_known_fine_grained(scope, scope->backlog.first))) {
        job = shift_backlog(&scope->backlog);
        ceria__store_relaxed(&scope->backlog_count, scope->backlog.count);
        ceria__store_relaxed(&scope->started, ceria__load_relaxed(&scope->started) + 1);
    }
    ceria__store_relaxed(&scope->serial, job);
    return job;
}

ceria__job *ceria__take_serial(ceria__scope *scope, bool only_fine_grained) {
    ceria__take_lock(&scope->lock);
    const bool is_quiet = !ceria__load_relaxed(&scope->serial) && !atomic_load(&scope->in_flight);
    ceria__job *const job = is_quiet ? next_serial(scope, only_fine_grained) : NULL;
    const bool has_more = job && scope->backlog.count;
    ceria__unlock(&scope->lock);
    if (has_more)
        ceria__announce_backlog(scope);
    return job;
}

static __attribute__((noinline)) void wake_if_due(ceria__scope *scope, unsigned awaited) {
    const size_t enough = awaited & CERIA__AWAITS_ROOM ? scope->scheduler->max_pending / 2 : 0;
    ceria__take_lock(&scope->lock);
    const bool is_due = ceria__pending_count(scope) <= enough;
    ceria__unlock(&scope->lock);
    if (is_due) {
        atomic_store(&scope->awaited, 0);
        ceria__wake_waiters(scope);
    }
}

static inline void wake_if_awaited(ceria__scope *scope) {
    const unsigned awaited = atomic_load(&scope->awaited);
    if (CERIA__RARELY(awaited))
        wake_if_due(scope, awaited);
}

/* Takes jobs from the backlog for ordering. A running serial job is put in flight first, under the lock, so
 * that it cannot end meanwhile. */
static ceria__job_list detach(ceria__scope *scope, size_t most) {
    ceria__job_list batch = {0};
    ceria__take_lock(&scope->lock);
    ceria__job *const serial = ceria__load_relaxed(&scope->serial);
    unsigned edges = 0;
    if (scope->backlog.count && (!serial || ceria__order_job(scope, serial, &edges))) {
        while (batch.count < most && scope->backlog.count)
            ceria__append_job(&batch, shift_backlog(&scope->backlog));
        atomic_fetch_add(&scope->in_flight, batch.count + (serial != NULL));
        ceria__store_relaxed(&scope->serial, NULL);
        ceria__store_relaxed(&scope->backlog_count, scope->backlog.count);
    }
    ceria__unlock(&scope->lock);
    return batch;
}

void ceria__put_back(ceria__scope *scope, ceria__job_list *batch) {
    ceria__take_lock(&scope->lock);
    atomic_fetch_sub(&scope->in_flight, batch->count);
    ceria__append_jobs(batch, &scope->backlog);
    scope->backlog = *batch;
    ceria__store_relaxed(&scope->backlog_count, batch->count);
    ceria__list_scope(scope);
    ceria__unlock(&scope->lock);
}

size_t ceria__order_backlog(ceria__scope *scope, size_t most, ceria__job_list *ready) {
    if (CERIA__RARELY(scope->has_unordered_jobs))
        scope->has_unordered_jobs = atomic_load(&scope->in_flight) > 0;
    if (scope->has_unordered_jobs || ceria__load_relaxed(&scope->has_batch))
        return 0;
    ceria__job_list batch = detach(scope, most);
    size_t ordered = 0;
    for (; batch.count; ordered++) {
        ceria__job *const job = batch.first;
        unsigned edges = 0;
        if (CERIA__RARELY(!ceria__order_job(scope, job, &edges))) {
            atomic_fetch_add(&job->blockers, edges);
            ceria__put_back(scope, &batch);
            break;
        }
        ceria__shift_job(&batch);
        const unsigned surplus = CERIA__UNORDERED - edges;
        if (!edges && atomic_load(&job->blockers) == CERIA__UNORDERED) {
            ceria__store_relaxed(&job->blockers, 0);
            ceria__append_job(ready, job);
        } else if (atomic_fetch_sub(&job->blockers, surplus) == surplus) {
            ceria__append_job(ready, job);
        }
    }
    if (ceria__load_relaxed(&scope->backlog_count))
        ceria__announce_backlog(scope);
    return ordered;
}

void ceria__offer_jobs(ceria__scope *scope, ceria__worker *worker, ceria__job_list *ready) {
    scope = ceria__queue_scope(scope);
    const size_t count = ready->count;
    ceria__job_list usual = {0};
    for (ceria__job *job; (job = ceria__shift_job(ready));) {
        if (job->priority)
            ceria__push_jobs(&scope->ready, &(ceria__job_list){job, job, 1});
        else
            ceria__append_job(&usual, job);
    }
    if (usual.count)
        ceria__push_jobs(worker && scope->depth == 0 ? &worker->ready : &scope->ready, &usual);
    if (count && scope->depth) {
        ceria__take_lock(&scope->lock);
        ceria__list_scope(scope);
        ceria__unlock(&scope->lock);
    }
    if (count)
        ceria__announce_work(scope, count);
}

static void leave_flight(ceria__scope *scope, size_t count) {
    const size_t before = atomic_fetch_sub(&scope->in_flight, count);
    if (CERIA__RARELY(before >= CERIA__MAX_IN_FLIGHT) && before - count < CERIA__MAX_IN_FLIGHT)
        ceria__announce_backlog(scope); /* the backlog counts as work again */
    wake_if_awaited(scope);
}

void ceria__flush_ended(ceria__worker *worker) {
    if (worker->unflushed)
        leave_flight(&worker->scheduler->root, worker->unflushed);
    worker->unflushed = 0;
}

/* Once the last successor is released, a graph may end and be freed. */
static ceria__job *release_successors(ceria__worker *worker, ceria__job *job, bool wants_next) {
    ceria__scope *const scope = ceria__queue_scope(job->scope);
    ceria__job **const successors = ceria__successors(job), *next = NULL;
    ceria__job_list ready = {0}, joins = {0};
    for (size_t i = 0, count = ceria__successor_count(job); i < count; i++) {
        ceria__job *const later = successors[i];
        if (atomic_fetch_sub(&later->blockers, 1) != 1)
            continue;
        if (CERIA__RARELY(later->kind == CERIA__JOIN))
            ceria__append_job(&joins, later);
        else if (wants_next && !next && later->priority == 0 && !ceria__has_jobs(&scope->ready, 1))
            next = later;
        else
            ceria__append_job(&ready, later);
    }
    if (CERIA__RARELY(joins.count))
        ceria__pass_joins(&worker->cache, &joins, &ready);
    if (ready.count)
        ceria__offer_jobs(scope, worker, &ready);
    return next;
}

void ceria__release_payload(ceria__job *job) {
    ceria__extras *const extras = ceria__job_extras(job);
    for (unsigned held = extras ? extras->held_buffers : 0; held; held &= held - 1)
        ceria__release_buffer(extras->buffers[__builtin_ctz(held)]);
    if (ceria__ops_of(job)->release)
        ceria__ops_of(job)->release(job);
    if (job->flags & CERIA__OWNS_PAYLOAD)
        free(extras ? (void *)extras : job->spans);
}

static void release_payload(ceria__job *job) {
    if (CERIA__RARELY(job->flags & (CERIA__OWNS_PAYLOAD | CERIA__HAS_EXTRAS)))
        ceria__release_payload(job);
}

static CERIA__INLINE ceria__job *end_ordered(ceria__worker *worker, ceria__job *job, bool wants_next) {
    release_payload(job); /* first, because a replay's graph may be freed as soon as the replay has ended */
    uint64_t state = ceria__load_relaxed(&job->state);
    for (unsigned turn = 0;; turn++) {
        state &= ~(uint64_t)CERIA__LINKING;
        if (atomic_compare_exchange_weak(&job->state, &state, state | CERIA__ENDED))
            break;
        ceria__back_off(turn);
    }
    if (CERIA__RARELY(state & CERIA__WATCHED))
        ceria__wake_waiters(job->scope);
    ceria__job *const next = release_successors(worker, job, wants_next);
    if (ceria__has_far_successors(job))
        free(job->successors.far.jobs);
    ceria__give_record(job->scope->pool, &worker->cache, job);
    return next;
}

ceria__job *ceria__end_uncounted(ceria__worker *worker, ceria__job *job, bool wants_next) {
    return ceria__is_graph_scope(job->scope) ? release_successors(worker, job, wants_next)
                                             : end_ordered(worker, job, wants_next);
}

ceria__job *ceria__end_in_flight(ceria__worker *worker, ceria__job *job, bool wants_next) {
    ceria__scope *const scope = job->scope;
    ceria__job *const next = end_ordered(worker, job, wants_next);
    if (scope->depth > 0)
        leave_flight(scope, 1);
    else if (++worker->unflushed >= worker->scheduler->flush_batch)
        ceria__flush_ended(worker);
    return next;
}

/* A worker that took over fine-grained jobs leaves them to their spawner if that is still spawning. */
static bool is_spawner_back(ceria__worker *worker, const ceria__scope *scope) {
    const uint64_t spawned = ceria__load_relaxed(&scope->spawned), seen = worker->seen_spawns;
    worker->seen_spawns = spawned;
    return spawned > seen && ceria__load_relaxed(&scope->is_fine_grained) &&
           !ceria__load_relaxed(&scope->abstain_until);
}

ceria__job *ceria__end_job(ceria__worker *worker, ceria__job *job, bool wants_next, bool only_fine_grained) {
    ceria__scope *const scope = job->scope;
    if (CERIA__RARELY(ceria__is_graph_scope(scope)))
        return worker->scheduler->features->end_node(worker, job, wants_next);
    if (ceria__load_relaxed(&job->blockers) == 0)
        return ceria__end_in_flight(worker, job, wants_next && !only_fine_grained);
    ceria__take_lock(&scope->lock);
    if (CERIA__RARELY(ceria__load_relaxed(&scope->serial) != job)) {
        ceria__unlock(&scope->lock);
        return ceria__end_in_flight(worker, job, wants_next && !only_fine_grained);
    }

    /* This may overwrite a cancellation, which is harmless: the job has already run. */
    const uint64_t state = ceria__load_relaxed(&job->state);
    atomic_store_explicit(&job->state, state | CERIA__ENDED, memory_order_release);
    release_payload(job);
    ceria__give_record(scope->pool, scope->depth ? &worker->cache : &scope->pool->cache, job);
    ceria__job *next = NULL;
    if (!scope->backlog.count && !atomic_load(&scope->in_flight))
        atomic_store_explicit(&scope->drained_at, ceria__load_relaxed(&scope->spawned), memory_order_release);
    else if (wants_next && (worker == scope->worker || !is_spawner_back(worker, scope)) &&
             !(CERIA__RARELY(ceria__wants_batch(scope)) && scope->backlog.count >= CERIA__MIN_BATCH))
        next = next_serial(scope, only_fine_grained);
    if (!next)
        ceria__store_relaxed(&scope->serial, NULL);
    ceria__unlock(&scope->lock);
    if (CERIA__RARELY(state & CERIA__WATCHED))
        ceria__wake_waiters(scope);
    wake_if_awaited(scope);
    return next;
}
