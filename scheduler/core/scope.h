/* A scope is one sequence of jobs: those of the program (the root), the children of one call of a body, or
 * the nodes of a graph.
 *
 * A spawn only appends the job to the scope's backlog. Running the backlog from the front, one "serial
 * job" at a time, is always correct and needs no look at the views. Jobs are ordered only when a second
 * worker wants some: it finds their predecessors, and they are then "in flight" until they end.
 *
 * A few long jobs among many short ones are put in flight alone, and the serial jobs overtake them. That
 * takes only a look at the views, which is far cheaper than ordering.
 *
 * Invariant: every serial or in-flight job was spawned before every job in the backlog, and the serial job
 * follows no pending job. */
#ifndef CERIA_SCOPE_H
#define CERIA_SCOPE_H

#include "../base/conflicts.h"
#include "failures.h"
#include "queue.h"

struct ceria__schedule;
struct ceria__worker;

enum { CERIA__AWAITS_END = 1, CERIA__AWAITS_ROOM = 2 };

enum {
    CERIA__MIN_BATCH = 32,
    CERIA__MAX_BATCH = 512,
    CERIA__ORDER_BATCH = 64,      /* jobs that a worker orders at a time */
    CERIA__MAX_IN_FLIGHT = 16384, /* ordering stops there, since edges and regions take memory */
};

typedef struct ceria__scope {
    /* Written under `lock`. */
    _Alignas(CERIA__LINE) ceria__lock lock;
    atomic_bool may_fuse_more; /* the last spawn could be fused with the next */
    bool is_unlisted;          /* see levels.h; never true at depth 0 */
    ceria__job_list backlog;
    _Atomic(ceria__job *) serial;
    atomic_size_t backlog_count;
    _Atomic uint64_t spawned;    /* the last job's sequence */
    _Atomic uint64_t started;    /* the number of serial jobs so far */
    _Atomic uint64_t drained_at; /* the value of `spawned` when a serial job last left the scope empty */
    uint64_t last_stall;         /* the value of `started` when a job was last overtaken */

    _Alignas(CERIA__LINE)
        atomic_size_t in_flight; /* raised by whoever orders jobs; workers subtract the root's in batches */
    atomic_size_t bundled;       /* jobs that wait in the bundle of an earlier one: see bundles.h */
    atomic_size_t pending_joins; /* join nodes that have not been passed; a graph never lowers it */

    /* Read for every job, and seldom written. The estimates are written by any worker that has timed a job.
     */
    _Alignas(CERIA__LINE)
        atomic_uint awaited;      /* set by sleepers under `lock`, and cleared by whoever wakes them */
    atomic_bool is_fine_grained;  /* its jobs are too short to hand to another worker one by one */
    atomic_bool is_worth_batches; /* but long enough to share in batches */
    atomic_bool has_poison;       /* `failures` may make a job be skipped; written under its lock */
    atomic_bool has_history;      /* `failures` may have something to report; written under its lock */
    atomic_uint typical_time;     /* of its fine-grained jobs, in nanoseconds */
    _Atomic uint64_t next_batch;  /* no batch starts until `started` reaches this */
    unsigned depth;               /* 0 for the root and for graphs */
    ceria_scheduler *scheduler;
    ceria__pool *pool;            /* a graph has its own */
    struct ceria__worker *worker; /* the worker that runs the parent; for the root, the caller slot */
    const ceria__job *parent;     /* this and `owner` change only while the scope has no jobs */
    uint64_t owner;               /* identifies the scope in handles */
    uint64_t round;               /* for a graph, the rounds run in all replays, if traced */
    _Atomic uint64_t
        abstain_until; /* after a wrong guess, spawners run no jobs until then; they reset it to 0 */

    /* Written by idle workers: what they saw when they last looked at the backlog. */
    _Alignas(CERIA__LINE) struct {
        _Atomic uint64_t start, end, progress;
        atomic_size_t in_flight;
        atomic_int verdict;
    } watch;

    _Alignas(CERIA__LINE) ceria__queue ready; /* ready jobs, unless they are in a worker's queue */

    _Alignas(CERIA__LINE) ceria__lock order_lock; /* guards the next five; take it before `lock` */
    _Atomic(struct ceria__schedule *) batch; /* orders the jobs in flight, so revoke it before ordering more;
 its last worklist clears this without the lock */
    bool has_unordered_jobs; /* in flight, for lack of memory; ordering waits until they have ended */
    _Alignas(CERIA__LINE) ceria__conflicts conflicts; /* apart from what idle workers poll */
    size_t join_count;                                /* join nodes made so far */
    struct ceria__updates *updates;                   /* NULL until needed: see updates.h */

    ceria__failures failures;
    struct ceria_buffer *body_views; /* used only by the parent's body: see body_views.c */
} ceria__scope;

/* A hint, which may be too low while jobs move. */
static inline size_t ceria__pending_count(const ceria__scope *scope) {
    return ceria__load_relaxed(&scope->backlog_count) + (ceria__load_relaxed(&scope->serial) != NULL) +
           atomic_load(&scope->in_flight) + ceria__load_relaxed(&scope->bundled);
}

/* True if no job is pending. This is exact, and the caller then sees all that the jobs wrote. */
static inline bool ceria__is_drained(ceria__scope *scope) {
    ceria__take_lock(&scope->lock);
    const bool is_drained = ceria__pending_count(scope) == 0;
    ceria__unlock(&scope->lock);
    return is_drained;
}

static inline bool ceria__has_room_in_flight(const ceria__scope *scope) {
    return atomic_load(&scope->in_flight) < CERIA__MAX_IN_FLIGHT;
}

static inline bool ceria__wants_batch(const ceria__scope *scope) {
    return ceria__load_relaxed(&scope->is_worth_batches) && ceria__load_relaxed(&scope->is_fine_grained) &&
           ceria__load_relaxed(&scope->started) >= ceria__load_relaxed(&scope->next_batch);
}

/* backlog.c */

/* A quick test for the parent: true means that the serial jobs are done, while false proves nothing. */
static inline bool ceria__was_left_drained(const ceria__scope *scope) {
    return atomic_load_explicit(&scope->drained_at, memory_order_acquire) ==
           ceria__load_relaxed(&scope->spawned);
}

/* For a backlog that has stalled: puts the serial job in flight, and makes the head of the backlog the serial
 * job in its place. Returns NULL if that must wait, or if stalls are frequent. The caller holds the order
 * lock.
 */
ceria__job *ceria__overtake(ceria__scope *scope);

/* Orders up to `most` jobs of the backlog, and adds the ready ones to `ready`. The caller holds the order
 * lock. Returns how many were ordered. If memory runs out, the rest stay in the backlog and run as serial
 * jobs. */
size_t ceria__order_backlog(ceria__scope *scope, size_t most, ceria__job_list *ready);

/* Returns jobs that were put in flight, but not started, to the head of the backlog. */
void ceria__put_back(ceria__scope *scope, ceria__job_list *batch);

/* Ends a job, making its record free. Returns a job that this made ready, for the worker to run next. */
ceria__job *ceria__end_in_flight(struct ceria__worker *worker, ceria__job *job, bool wants_next);

/* Ends a job that is not counted in flight: one that another job absorbed, or a node. A node only releases
 * its successors, because it will run again. */
ceria__job *ceria__end_uncounted(struct ceria__worker *worker, ceria__job *job, bool wants_next);

void ceria__release_payload(ceria__job *job);

/* Subtracts the root's jobs that the worker has ended from those in flight. */
void ceria__flush_ended(struct ceria__worker *worker);

/* Queues ready jobs and wakes workers for them. `worker` may be NULL. */
void ceria__offer_jobs(ceria__scope *scope, struct ceria__worker *worker, ceria__job_list *ready);

/* ordering.c: the caller holds the order lock */

/* Makes the job a successor of the pending jobs that it must follow, and counts them in `edges`.
 * After running out of memory it may be called again. */
bool ceria__order_job(ceria__scope *scope, ceria__job *job, unsigned *edges);

/* True if the job must follow no pending job. It may be false for views that overlap many others. */
bool ceria__follows_none(ceria__scope *scope, const ceria__job *job);

/* True if `other` also follows every pending job that `job` follows because of its first `view_count` views.
 * Neither has been ordered. This too may be false for views that overlap many others. */
bool ceria__waits_no_longer(const ceria__job *job, size_t view_count, const ceria__job *other);

/* Two steps of ceria__order_job, for update_order.c. They fill the scope's `conflicts`. */
void ceria__begin_ordering(ceria__job *job);
bool ceria__find_view_conflicts(ceria__job *job, size_t view);

/* As ceria__order_job for a job of a batch, whose edges go into the schedule. `first` is the sequence number
 * of the batch's first job. Earlier jobs get no edges, so they must end before the batch starts. */
bool ceria__order_in_batch(ceria__scope *scope, ceria__job *job, struct ceria__schedule *schedule,
                           uint64_t first);

/* For a batch that could not be planned or was revoked, before its jobs go back to the backlog. */
void ceria__undo_batch_order(ceria__scope *scope, ceria__job_list jobs);

#endif
