/* A scope is one sequence of jobs: the program's (the root), the children of one call of a body, or a
 * graph's.
 *
 * A spawn only appends to the scope's backlog. Running the backlog from its head, one "solo" job at a time,
 * is always right and needs no look at the views. Only when a second worker wants a share does it order some
 * jobs: it finds their predecessors, and they are then "in flight" until they end.
 *
 * Invariant: every solo or in-flight job was spawned before every job in the backlog, and there is a solo job
 * only while none is in flight. */
#ifndef CERIA_SCOPE_H
#define CERIA_SCOPE_H

#include "failures.h"
#include "queue.h"
#include "regions.h"

struct ceria__seat;

enum { CERIA__AWAITS_END = 1, CERIA__AWAITS_ROOM = 2, CERIA__BRIEF_TASKS = 8 };

typedef struct ceria__scope {
    /* Written under `lock`. */
    _Alignas(CERIA__LINE) ceria__lock lock;
    ceria__job_list backlog;
    _Atomic(ceria__job *) solo;
    atomic_size_t backlog_count;
    atomic_bool may_fuse_more;         /* the last spawn could be fused with the next */
    _Atomic uint64_t spawned, started; /* ever, and as solo jobs */
    ceria__job_cache cache;            /* the root's; the others use the cache of the seat at hand */

    _Alignas(CERIA__LINE) atomic_size_t in_flight; /* seats subtract the root's jobs in batches */

    /* Read for every job, and seldom written. */
    _Alignas(CERIA__LINE) atomic_uint awaited; /* what sleepers wait for; cleared by whoever wakes them */
    atomic_bool is_brief;                      /* its jobs are too short to be worth another worker */
    atomic_bool is_tainted;                    /* `failures` has something to say */
    atomic_bool has_history;                   /* or once had */
    unsigned depth;                            /* 0 for the root and for graphs */
    ceria_scheduler *scheduler;
    ceria__pool *pool;        /* a graph has its own */
    struct ceria__seat *seat; /* the one whose body it belongs to; for the root, the guests' */
    const ceria__job *parent; /* these two change only while the scope has no jobs */
    uint64_t owner;           /* as in its handles */
    _Atomic(const ceria_task *) brief_tasks[CERIA__BRIEF_TASKS]; /* seen to be short lately */

    _Alignas(CERIA__LINE) ceria__queue ready; /* ready jobs, unless they are in a seat's queue */

    _Alignas(CERIA__LINE) ceria__lock order_lock; /* taken before `lock` */
    ceria__regions regions; /* value: the id of the last writer; list: the readers since */
    size_t sweep_debt;      /* regions added, or visited in vain, since the last sweep */

    ceria__failures failures;
} ceria__scope;

/* A hint, which may be too low while jobs move. */
static inline size_t ceria__pending_count(const ceria__scope *scope) {
    return ceria__peek(&scope->backlog_count) + (ceria__peek(&scope->solo) != NULL) +
           atomic_load(&scope->in_flight);
}

/* backlog.c */

/* Exact; when it is true, all that the jobs did is visible. */
bool ceria__is_drained(ceria__scope *scope);

/* Makes the head of the backlog the solo job if nothing else is running, or returns NULL. */
ceria__job *ceria__take_solo(ceria__scope *scope, bool only_brief);

/* Orders up to `most` jobs of the backlog, and adds those that are ready to `ready`. The caller holds the
 * order lock. Returns how many were ordered: without memory the rest stay behind, and run solo in turn. */
size_t ceria__order_backlog(ceria__scope *scope, size_t most, ceria__job_list *ready);

/* Ends a job, making its record free. Returns a job that this made ready, for the seat to run next. */
ceria__job *ceria__end_job(struct ceria__seat *seat, ceria__job *job, bool wants_next, bool only_brief);

/* Ends the jobs that were fused into this one, before it ends itself. */
void ceria__end_followers(struct ceria__seat *seat, ceria__job *leader);

void ceria__release_payload(ceria__job *job);

/* Subtracts the root's jobs that the seat has ended from those in flight. */
void ceria__settle(struct ceria__seat *seat);

/* Queues ready jobs and wakes workers for them. `seat` may be NULL. */
void ceria__offer_jobs(ceria__scope *scope, struct ceria__seat *seat, ceria__job_list *ready);

/* ordering.c: the caller holds the order lock */

/* Makes the job a successor of the pending jobs that it must follow, and counts them in `edges`.
 * After running out of memory it may be called again. */
bool ceria__order_job(ceria__scope *scope, ceria__job *job, unsigned *edges);

/* Forgets regions whose jobs have all ended, if there may be many. */
void ceria__sweep_regions(ceria__scope *scope);

#endif
