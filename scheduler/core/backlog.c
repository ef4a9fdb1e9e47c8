/* Takes jobs out of a scope's backlog, and ends them. scope.h describes the backlog.
 *
 * Invariant: a job's `blockers` includes CERIA__UNORDERED from its spawn until it has been ordered, and
 * for ever if it runs as the serial job. So exactly one thread brings it to 0, and that thread makes the
 * job ready. */
#include "backlog.h"

#include "buffer.h"
#include "join.h"
#include "levels.h"
#include "updates.h"
#include "work.h"

#include <stdlib.h>

enum { PREFETCH_SUCCESSORS = 8 };
enum { FEWEST_BETWEEN_STALLS = 8 }; /* serial jobs; if long ones come more often, they need edges */

void ceria__wake_if_due(ceria__scope *scope, unsigned awaited) {
    const size_t enough = awaited & CERIA__AWAITS_ROOM ? scope->scheduler->max_pending / 2 : 0;
    ceria__take_lock(&scope->lock);
    const bool is_due = ceria__pending_count(scope) <= enough;
    ceria__unlock(&scope->lock);
    if (is_due) {
        atomic_store(&scope->awaited, 0);
        ceria__wake_waiters(scope);
    }
}

/* The caller holds both of the scope's locks, so the job cannot end meanwhile. It follows no pending job, so
 * it gets no edge. */
static bool put_serial_in_flight(ceria__scope *scope) {
    ceria__job *const serial = ceria__load_relaxed(&scope->serial);
    if (!serial)
        return true;
    if (!ceria__order_job(scope, serial, &(unsigned){0}))
        return false;
    atomic_fetch_add(&scope->in_flight, 1);
    ceria__store_relaxed(&scope->serial, NULL);
    return true;
}

/* The caller holds both of the scope's locks. A join node outlasts its predecessors by a moment, and a job
 * that ran out of memory while it was ordered has edges already. Either could give the serial job an edge. */
static bool is_head_free(ceria__scope *scope) {
    const ceria__job *const head = scope->backlog.first;
    return head->kind == CERIA__PLAIN_JOB && !scope->has_unordered_jobs && !atomic_load(&scope->batch) &&
           !atomic_load(&scope->pending_joins) && atomic_load(&head->blockers) == CERIA__UNORDERED &&
           !ceria__has_jobs(&scope->ready, 0) && ceria__follows_none(scope, head);
}

bool ceria__may_overtake(ceria__scope *scope) {
    if (!ceria__try_lock(&scope->order_lock))
        return false;
    const bool is_free = is_head_free(scope);
    ceria__unlock(&scope->order_lock);
    if (is_free)
        ceria__prefetch_job(scope->backlog.first->successors.ahead);
    return is_free;
}

ceria__job *ceria__overtake(ceria__scope *scope) {
    ceria__take_lock(&scope->lock);
    const uint64_t started = ceria__load_relaxed(&scope->started);
    const bool overtakes = started - scope->last_stall >= FEWEST_BETWEEN_STALLS && scope->backlog.count &&
                           put_serial_in_flight(scope) && is_head_free(scope);
    ceria__job *const job = overtakes ? ceria__start_head(scope) : NULL;
    if (job)
        scope->last_stall = started;
    ceria__unlock(&scope->lock);
    if (job && ceria__load_relaxed(&scope->backlog_count))
        ceria__announce_backlog(scope);
    return job;
}

/* Takes jobs from the backlog for ordering. A job that may absorb others comes first in its batch, because it
 * checks them against the earlier jobs, which must be ordered by then. */
static ceria__job_list detach(ceria__scope *scope, size_t most, bool *has_more) {
    ceria__job_list batch = {0};
    *has_more = false;
    ceria__take_lock(&scope->lock);
    if (scope->backlog.count && put_serial_in_flight(scope)) {
        const bool has_pending = atomic_load(&scope->in_flight);
        while (batch.count < most && scope->backlog.count &&
               (!batch.count || !ceria__may_absorb(scope->backlog.first))) {
            ceria__prefetch_job(scope->backlog.first->successors.ahead);
            ceria__append_job(&batch, ceria__shift_backlog(&scope->backlog, has_pending));
        }
        *has_more = scope->backlog.count;
        atomic_fetch_add(&scope->in_flight, batch.count);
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
    if (scope->has_unordered_jobs || atomic_load(&scope->batch))
        return 0;
    ceria__job_list batch = {0};
    size_t ordered = 0;
    for (bool has_more = true; ordered < most; ordered++) {
        if (!batch.count && has_more)
            batch = detach(scope, most - ordered, &has_more);
        if (!batch.count)
            break;
        ceria__job *const job = batch.first;
        unsigned edges = 0;
        const bool is_ordered = CERIA__RARELY(job->flags & CERIA__UPDATES)
                                    ? ceria__order_update(scope, job, &edges, ready)
                                    : ceria__order_job(scope, job, &edges);
        if (CERIA__RARELY(!is_ordered)) {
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
    ceria__wake_if_awaited(scope);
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
    const size_t count = ceria__successor_count(job);
    for (size_t i = 0; i < count; i++) {
        ceria__job *const later = successors[i];
        for (size_t ahead = i ? i + PREFETCH_SUCCESSORS : 1;
             ahead < count && ahead <= i + PREFETCH_SUCCESSORS; ahead++)
            ceria__prefetch_to_write(&successors[ahead]->blockers);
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
    for (size_t i = 0; extras && extras->holds_buffers && i < ceria__view_count(job); i++)
        if (!ceria_span_area(&job->spans[i]).width)
            ceria__release_buffer(extras->buffers[i]);
    if (ceria__ops_of(job)->release)
        ceria__ops_of(job)->release(job);
    if (job->flags & CERIA__OWNS_PAYLOAD)
        ceria__trim_payload(job);
}

static CERIA__INLINE ceria__job *end_ordered(ceria__worker *worker, ceria__job *job, bool wants_next) {
    if (CERIA__RARELY(job->flags & (CERIA__OWNS_PAYLOAD | CERIA__HAS_EXTRAS)))
        ceria__release_payload(
            job); /* first: a replay's graph may be freed as soon as the replay has ended */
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
