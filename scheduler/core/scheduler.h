/* The scheduler, its workers, and what the current thread is doing.
 *
 * A thread runs jobs only while it holds a ceria__worker. Workers 1 and up each have a thread of their
 * own. Worker 0 is the "caller slot": one of the program's threads takes it while it waits. If jobs are
 * pending and no such thread comes, the backup worker's thread takes the slot instead. */
#ifndef CERIA_SCHEDULER_H
#define CERIA_SCHEDULER_H

#include "../base/event_count.h"
#include "buffer_records.h"
#include "check.h"
#include "scope.h"

#include <ceria/layer.h>
#include <sys/queue.h>

enum {
    CERIA__RANGE_STATES = 32, /* of a worker, at most: the bits of `open_ranges` */
    CERIA__RUN_TIME_BITS = 10,
    CERIA__GRAPH_OWNER =
        CERIA_MAX_WORKERS, /* a scope's `owner` has this bit for a graph, or else a worker's index below it */
    CERIA__OWNER_STEP = 2 * CERIA_MAX_WORKERS, /* so that no two workers give out the same owner */
};

typedef enum ceria__sleep_state { CERIA__AWAKE, CERIA__TIMED_SLEEP, CERIA__DEEP_SLEEP } ceria__sleep_state;

/* The ways to dispatch a set of jobs, or the nodes of a graph. */
typedef enum ceria__way {
    CERIA__BY_EDGES,    /* each is handed out when it is ready */
    CERIA__IN_ORDER,    /* one thread runs them all */
    CERIA__BY_SCHEDULE, /* each worker has a fixed share */
    CERIA__WAYS
} ceria__way;

/* What a worker keeps for a running job of each depth. Depth only grows along a thread's stack. */
typedef struct ceria__level {
    _Atomic(ceria__scope *) children;
    void *scratch;
    size_t scratch_bytes;
} ceria__level;

/* Nanoseconds, or 0 if nothing has been timed: see run_time.h. */
typedef _Atomic float ceria__run_time;

typedef struct ceria__worker {
    /* Used only by the thread that holds the worker. */
    _Alignas(CERIA__LINE) size_t unflushed; /* ended jobs that the root still counts as in flight */
    uint64_t last_owner;                    /* the last `owner` that it gave to a scope */
    uint64_t seen_spawns;                   /* `spawned` of the scope whose serial job it took */
    struct ceria__log *log;                 /* NULL unless the scheduler is traced */
    unsigned until_sample, mean_time;       /* of its recent jobs; see granularity.c */
    uint64_t
        unwatched_time;   /* of the jobs that it has run since it woke or took the caller slot; see wake.h */
    uint64_t next_move;   /* its thread stays on its core until then; see pinning.c */
    uint32_t random;      /* chooses victims */
    bool is_watcher;      /* see sleep.c */
    bool is_stack_full;   /* and no other stack could be had, so its bodies can have no children */
    unsigned used_levels; /* no level from here on has scratch memory */
    void *loop_claim;     /* passes a claim to the task of ceria_for; see range.c */
    const struct ceria__schedule *planned_batch; /* the last that it planned; only for comparing */
    const ceria__job *last_joined; /* the last range that it helped with; only for prefetching */
    size_t spread_indices;         /* these two are of the last long range that it shared; see range.c */
    unsigned spread_turns;
    ceria__job_cache cache;
    atomic_bool is_lent; /* of an extra worker: some thread holds it */
    unsigned mixed_time; /* as `mean_time`, but over more jobs, and the longer ones count in full */

    /* Constant. */
    _Alignas(CERIA__LINE) ceria_scheduler *scheduler;
    unsigned index;
    ceria__level *levels;
    _Atomic uint64_t *listed_levels; /* see levels.h */
    bool is_extra;
    pthread_t thread;
    struct ceria__worker *next_extra;                             /* see worker.h */
    struct ceria__range_state *range_states[CERIA__RANGE_STATES]; /* each is set before its first use */

    /* Work that other workers may steal. */
    _Alignas(CERIA__LINE) atomic_uint deepest_level; /* that has ever had a scope; written by the holder */
    _Alignas(CERIA__LINE)
        atomic_uint open_ranges; /* a bit for each range that others may join; see range_state.c */
    _Alignas(CERIA__LINE) _Atomic(struct ceria__reservation *) reservations; /* see reservation.h */
    ceria__lock reservations_lock;
    _Alignas(CERIA__LINE) ceria__queue ready; /* ready root jobs of priority 0, under the queue's lock */

    _Alignas(CERIA__LINE) _Atomic ceria__sleep_state
        sleep_state;         /* set by the holder; whoever resets it lowers the count */
    atomic_uint least_depth; /* set by the holder: wake it only for jobs nested this deeply */
    ceria__event_count event;
    pid_t thread_id;                  /* set by the worker's thread when it starts; 0 for the caller slot */
    atomic_int core;                  /* where the holder last found itself, or -1 */
    atomic_bool is_affinity_narrowed; /* set and cleared by a waker; see wake.c */
} ceria__worker;

enum { CERIA__BUFFER_SHARDS = 31 }; /* prime, since arenas and stacks lie a power of 2 apart */

/* The buffers at some addresses: see buffer_map.c. */
typedef struct ceria__buffer_shard {
    _Alignas(CERIA__LINE) ceria__lock lock;
    LIST_HEAD(, ceria_buffer) buffers, unclaimed;
    ceria__regions claimed;       /* the memory of writable buffers; the value is the buffer */
    ceria__regions claimed_const; /* and of read-only wraps; the value counts them */
} ceria__buffer_shard;

struct ceria_scheduler {
    ceria__scope root;

    /* Set while opening, except for the atomics, which any thread may set but seldom does. */
    _Alignas(CERIA__LINE) ceria__worker *workers;
    _Atomic(ceria__worker *) extra_workers;
    unsigned worker_count, thread_count;
    unsigned forks; /* ceria__forks when it was opened */
    size_t max_pending, flush_batch;
    bool fuses, checks, is_pinned;
    ceria__way forced_way; /* CERIA__WAYS unless a test forces one */
    atomic_bool is_closing, is_stopping;
    atomic_bool has_devices, has_cancelled; /* never cleared */
    atomic_bool has_device_jobs;            /* never cleared: a wait races with other threads' spawns */
    _Atomic uint64_t last_cancelled;        /* root jobs up to this sequence number are cancelled */
    const struct ceria__features *features;
    struct ceria__device *default_device;
    struct ceria__devices *devices;
    struct ceria__loop *loop;
    struct ceria__tracer *tracer;
    struct ceria_layer *layer; /* NULL unless it spans several processes */
    const ceria_task **tasks;  /* sorted by name */
    size_t task_count;
    ceria__pool pool;
    ceria__record_pool record_pools[CERIA__RECORD_POOLS];
    ceria__checker checker;

    _Alignas(CERIA__LINE) atomic_uint sleeper_counts[3]; /* workers in each sleep state; see `sleep_state` */
    atomic_bool backup_sleeps; /* set by the backup worker before an untimed sleep; a waker clears it */
    atomic_bool backup_works;  /* it holds the caller slot, so it does not tick; written by that worker */
    atomic_bool has_watcher;   /* see sleep.c; taken by exchange, and cleared by the watcher */
    atomic_uint vain_wakes;    /* wake-ups of a watcher since any proved useful; see wake.h */

    _Alignas(CERIA__LINE)
        atomic_uint searchers; /* idle workers that are trying to steal; each counts itself */
    atomic_uint dozing_calls;  /* since the backup worker's last tick */

    _Alignas(CERIA__LINE) atomic_bool is_caller_slot_taken; /* taken by exchange, and cleared by the holder */
    atomic_uint caller_visits; /* how often a calling thread has worked in the slot; written by the holder */
    atomic_uint waiting_callers; /* threads that wait for the slot; each counts itself */
    atomic_uint passive_waiters; /* waiting threads, event loops and pipelines that never take the slot */
    ceria__event_count waiters, backup;

    struct ceria__batches *batches; /* made under the root's order lock; see batch.c */

    pthread_mutex_t buffers_mutex; /* guards the members up to the shards */
    LIST_HEAD(, ceria_graph) graphs;
    LIST_HEAD(, ceria_pipeline) pipelines;
    atomic_uint running_pipelines; /* pipelines that may still call the program; `waiters` is notified when it
                                      falls */
    bool refuses_pipelines;
    uint64_t last_graph_owner;
    uint64_t placed_count;

    ceria__buffer_shard buffer_shards[CERIA__BUFFER_SHARDS];
    ceria__run_time run_times[1 << CERIA__RUN_TIME_BITS];
};

/* The number of forks between the first process and this one. */
extern unsigned ceria__forks;

/* A body or callback that the thread is running. Frames nest like the thread's stack. */
typedef struct ceria__frame {
    ceria_scheduler *scheduler;
    ceria__worker *worker;
    ceria__job *job;
    ceria__scope *scope; /* where its spawns go; NULL until a body needs it */
    bool is_callback;
    bool is_immediate;        /* it begins a ceria__immediate, and has `is_callback` too */
    ceria_status scope_error; /* why the scope could not be opened */
    struct ceria__frame *outer;
} ceria__frame;

extern _Thread_local ceria__frame *ceria__innermost __attribute__((tls_model("initial-exec")));

/* The scope of the graph that the thread is recording. */
extern _Thread_local ceria__scope *ceria__recording __attribute__((tls_model("initial-exec")));

static inline ceria__frame ceria__callback_frame(ceria__worker *worker, ceria__job *job) {
    return (ceria__frame){.scheduler = worker->scheduler,
                          .worker = worker,
                          .job = job,
                          .scope = job->scope,
                          .is_callback = true,
                          .outer = ceria__innermost};
}

/* Returns NULL outside bodies and callbacks, and inside those of other schedulers. */
static inline ceria__frame *ceria__frame_in(const ceria_scheduler *scheduler) {
    ceria__frame *const frame = ceria__innermost;
    return frame && frame->scheduler == scheduler ? frame : NULL;
}

ceria_status ceria__explain_unusable(const ceria_scheduler *scheduler, ceria_error *error);

static inline bool ceria__is_usable(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->forks == ceria__forks;
}

/* False without memory. */
bool ceria__watch_for_forks(void);

static inline bool ceria__is_graph_scope(const ceria__scope *scope) {
    return scope->owner & CERIA__GRAPH_OWNER;
}

/* The scope in which ready jobs are queued and announced. For a graph, which may be freed meanwhile, that is
 * the root. */
static inline ceria__scope *ceria__queue_scope(ceria__scope *scope) {
    return scope->depth ? scope : &scope->scheduler->root;
}

/* True if the job or an ancestor is cancelled. Cancelling is rare, so ancestors are seldom looked at. */
static inline bool ceria__is_job_cancelled(const ceria__job *job) {
    if (!CERIA__RARELY(ceria__load_relaxed(&job->scope->scheduler->has_cancelled)))
        return false;
    const uint64_t last_cancelled = ceria__load_relaxed(&job->scope->scheduler->last_cancelled);
    while (job && !(ceria__load_relaxed(&job->state) & CERIA__CANCELLED) &&
           ceria__load_relaxed(&job->sequence) > last_cancelled)
        job = job->scope->parent;
    return job != NULL;
}

static inline bool ceria__is_handle_of(const ceria__scope *scope, ceria_handle job) {
    return job.owner == scope->owner && ceria__was_spawned(scope->pool, job.id);
}

/* If this returns a layer, call the layer and then ceria_leave_layer. */
static inline ceria_layer *ceria__enter_layer(ceria_scheduler *scheduler) {
    return CERIA__RARELY(scheduler && scheduler->layer) ? ceria_enter_layer(scheduler) : NULL;
}

#endif
