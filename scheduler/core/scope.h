/* A scope is one sequence of jobs: the program's (the root), the children of one call of a body, or a
 * graph's.
 *
 * A spawn only appends to the scope's backlog. Running the backlog from its head, one "serial" job at a time,
 * is always right and needs no look at the views. Only when a second worker wants a share does it order some
 * jobs: it finds their predecessors, and they are then "in flight" until they end.
 *
 * Invariant: every serial or in-flight job was spawned before every job in the backlog, and there is a serial
 * job only while none is in flight. */
#ifndef CERIA_SCOPE_H
#define CERIA_SCOPE_H

#include "../base/regions.h"
#include "failures.h"
#include "queue.h"

struct ceria__schedule;
struct ceria__worker;

enum { CERIA__AWAITS_END = 1, CERIA__AWAITS_ROOM = 2, CERIA__FINE_GRAINED_TASKS = 8 };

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
    ceria__job_list backlog;
    _Atomic(ceria__job *) serial;
    atomic_size_t backlog_count;
    _Atomic uint64_t spawned;    /* the last job's sequence */
    _Atomic uint64_t started;    /* serial jobs, ever */
    _Atomic uint64_t drained_at; /* `spawned` when a serial job last left nothing behind */

    _Alignas(CERIA__LINE) atomic_size_t in_flight; /* workers subtract the root's jobs in batches */

    /* Read for every job, and seldom written. */
    _Alignas(CERIA__LINE) atomic_uint awaited; /* what sleepers wait for; cleared by whoever wakes them */
    atomic_bool is_fine_grained;               /* its jobs are too short to be worth another worker */
    atomic_bool is_worth_batches;              /* but long enough for a batch of them to be */
    atomic_bool has_poison;                    /* `failures` may skip a job */
    atomic_bool has_history;                   /* it may have something to tell a wait */
    atomic_uint typical_time;                  /* of its short jobs */
    _Atomic uint64_t next_batch;               /* not before so many have started */
    unsigned depth;                            /* 0 for the root and for graphs */
    ceria_scheduler *scheduler;
    ceria__pool *pool;            /* a graph has its own */
    struct ceria__worker *worker; /* the one whose body it belongs to; for the root, the calling threads' */
    const ceria__job *parent;     /* these two change only while the scope has no jobs */
    uint64_t owner;               /* as in its handles */
    uint64_t round;               /* of a graph, counting those of all its replays */
    _Atomic(const ceria_task *) fine_grained_tasks[CERIA__FINE_GRAINED_TASKS]; /* seen to be short lately */

    /* What idle workers saw at their last look. */
    _Alignas(CERIA__LINE) struct {
        _Atomic uint64_t start, end, progress;
        atomic_size_t in_flight;
        atomic_int verdict;
    } watch;

    _Alignas(CERIA__LINE) ceria__queue ready; /* ready jobs, unless they are in a worker's queue */

    _Alignas(CERIA__LINE) ceria__lock order_lock; /* taken before `lock` */
    ceria__regions regions; /* value: the id of the last writer; list: the readers since */
    size_t sweep_debt;      /* regions added, or visited in vain, since the last sweep */

    ceria__failures failures;
} ceria__scope;

/* A hint, which may be too low while jobs move. */
static inline size_t ceria__pending_count(const ceria__scope *scope) {
    return ceria__load_relaxed(&scope->backlog_count) + (ceria__load_relaxed(&scope->serial) != NULL) +
           atomic_load(&scope->in_flight);
}

/* Exact; when it is true, all that the jobs did is visible. */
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

/* For the owner of a scope of children: no more than a quick way to be sure of it. */
static inline bool ceria__was_left_drained(const ceria__scope *scope) {
    return atomic_load_explicit(&scope->drained_at, memory_order_acquire) ==
           ceria__load_relaxed(&scope->spawned);
}

/* Makes the head of the backlog the serial job if nothing else is running, or returns NULL. */
ceria__job *ceria__take_serial(ceria__scope *scope, bool only_fine_grained);

/* Orders up to `most` jobs of the backlog, and adds those that are ready to `ready`. The caller holds the
 * order lock. Returns how many were ordered: without memory the rest stay behind, and run serial in turn. */
size_t ceria__order_backlog(ceria__scope *scope, size_t most, ceria__job_list *ready);

/* Returns jobs that were put in flight, but not started, to the head of the backlog. */
void ceria__put_back(ceria__scope *scope, ceria__job_list *batch);

/* Ends a job, making its record free. Returns a job that this made ready, for the worker to run next. */
ceria__job *ceria__end_job(struct ceria__worker *worker, ceria__job *job, bool wants_next,
                           bool only_fine_grained);
ceria__job *ceria__end_in_flight(struct ceria__worker *worker, ceria__job *job, bool wants_next);

/* Steps of ending a job, for jobs that are not counted in flight: absorbed jobs, and the nodes of graphs. The
 * first includes the other two. */
ceria__job *ceria__end_ordered(struct ceria__worker *worker, ceria__job *job, bool wants_next);
ceria__job *ceria__release_successors(struct ceria__worker *worker, ceria__job *job, bool wants_next);
void ceria__release_payload(ceria__job *job);

/* Subtracts the root's jobs that the worker has ended from those in flight. */
void ceria__flush_ended(struct ceria__worker *worker);

/* Queues ready jobs and wakes workers for them. `worker` may be NULL. */
void ceria__offer_jobs(ceria__scope *scope, struct ceria__worker *worker, ceria__job_list *ready);

/* ordering.c: the caller holds the order lock */

/* Makes the job a successor of the pending jobs that it must follow, and counts them in `edges`.
 * After running out of memory it may be called again. */
bool ceria__order_job(ceria__scope *scope, ceria__job *job, unsigned *edges);

/* The same for a batch whose first job has that sequence, when no earlier job is pending: the edges are
 * planned. */
bool ceria__order_in_batch(ceria__scope *scope, ceria__job *job, struct ceria__schedule *schedule,
                           uint64_t first);

#endif
