/* The scheduler, its workers, and what a thread is doing.
 *
 * A thread runs jobs only while it holds a worker, and there are as many workers as workers. Worker 0 is for
 * calling threads: the program's own threads take it while they wait. The backup worker thread takes it when
 * jobs go unattended. */
#ifndef CERIA_SCHEDULER_H
#define CERIA_SCHEDULER_H

#include "../base/event_count.h"
#include "scope.h"

enum {
    CERIA__RANGE_STATES = 4,
    CERIA__GRAPH_OWNER = CERIA_MAX_WORKERS,    /* where other owners have their worker's index */
    CERIA__OWNER_STEP = 2 * CERIA_MAX_WORKERS, /* so that no two workers give out the same owner */
};

typedef enum ceria__sleep_state { CERIA__AWAKE, CERIA__TIMED_SLEEP, CERIA__DEEP_SLEEP } ceria__sleep_state;

/* What a worker keeps for a running job of each depth. Depth only grows along a thread's stack. */
typedef struct ceria__level {
    _Atomic(ceria__scope *) children;
    void *scratch;
    size_t scratch_bytes;
} ceria__level;

/* The last loop that a worker shared, from which it guesses how to run the next. */
typedef struct ceria__last_loop {
    void (*body)(size_t, size_t, void *);
    size_t count;
    uint64_t nanoseconds;
    unsigned calls_to_trial;
} ceria__last_loop;

typedef struct ceria__worker {
    /* For the holder alone. */
    _Alignas(CERIA__LINE) size_t unflushed; /* ended jobs that the root still counts as in flight */
    uint64_t last_owner;                    /* of the scopes that it opened */
    uint64_t seen_spawns;                   /* of the scope whose serial job it took */
    struct ceria__log *log;                 /* NULL unless the scheduler is observed */
    unsigned until_sample, fine_grained_votes, typical_time;
    ceria__last_loop last_loop;
    ceria__job_cache cache;

    /* Constant. */
    _Alignas(CERIA__LINE) ceria_scheduler *scheduler;
    unsigned index;
    ceria__level *levels;
    struct ceria__range_state *range_states[CERIA__RANGE_STATES];
    pthread_t thread;

    /* What other workers may take from it. */
    _Alignas(CERIA__LINE) atomic_uint open_levels; /* no deeper level has children */
    _Alignas(CERIA__LINE) atomic_uint open_ranges; /* a bit for each range state in use */
    _Alignas(CERIA__LINE) ceria__queue ready;      /* the root's jobs of priority 0 */

    _Alignas(CERIA__LINE) _Atomic ceria__sleep_state
        sleep_state;         /* whoever resets it takes it off the count */
    atomic_uint least_depth; /* of the jobs that it may be woken for */
    ceria__event_count event;
    pid_t thread_id; /* of a worker, which sets it before it first rests; 0 for the calling threads' worker */
    atomic_bool is_affinity_narrowed; /* a waker has narrowed the worker's affinity, and will put it back */
} ceria__worker;

struct ceria_scheduler {
    ceria__scope root;

    /* Constant, or nearly. */
    _Alignas(CERIA__LINE) ceria__worker *workers;
    unsigned worker_count, thread_count;
    unsigned forks; /* ceria__forks when it was opened */
    size_t max_pending, flush_batch;
    bool fuses, checks;
    atomic_bool is_closing, is_stopping;
    atomic_bool has_devices, has_cancelled; /* ever */
    _Atomic uint64_t last_cancelled;        /* the root's jobs up to this one in sequence */
    const struct ceria__features *features;
    struct ceria__device *default_device;
    struct ceria__devices *devices;
    struct ceria__loop *loop;
    struct ceria__tracer *tracer;
    struct ceria_layer *layer; /* NULL unless it spans several processes */
    const ceria_task **tasks;  /* sorted by name */
    size_t task_count;
    ceria__pool pool;

    _Alignas(CERIA__LINE) atomic_uint sleeper_counts[3]; /* workers, by ceria__sleep_state */
    atomic_bool backup_sleeps;                           /* with no deadline */

    _Alignas(CERIA__LINE) atomic_bool is_caller_slot_taken; /* worker 0 is held */
    atomic_uint caller_visits;   /* to worker 0, by threads that see to the pending jobs */
    atomic_uint waiting_callers; /* waiting threads that would take it */
    atomic_uint passive_waiters; /* waiting threads and event loops that never will */
    ceria__event_count waiters, backup;

    struct ceria__schedule
        *batch; /* these two are changed under the root's order lock, with nothing in flight */
    uint64_t batch_start;

    pthread_mutex_t buffers_mutex; /* for the rest */
    struct ceria_graph *graphs;
    struct ceria_pipeline *pipelines;
    atomic_uint
        running_pipelines; /* that may still call the program; the waiter queue is woken as it falls */
    bool refuses_pipelines;
    uint64_t last_graph_owner;
    struct ceria_buffer *buffers;
    uint64_t placed_count;
    ceria__regions claimed; /* their memory */
};

/* How many forks lie between the first process and this one. */
extern unsigned ceria__forks;

/* What the thread is inside of: a body or a callback, each within the one before. */
typedef struct ceria__frame {
    ceria_scheduler *scheduler;
    ceria__worker *worker;
    ceria__job *job;
    ceria__scope *scope; /* that its spawns go to; NULL until a body needs one */
    bool is_callback;
    ceria_status scope_error; /* why it could not have a scope */
    unsigned outer_levels;    /* the worker's open_levels before the scope was opened */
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

/* NULL in the program proper, and in the bodies of other schedulers. */
static inline ceria__frame *ceria__frame_in(const ceria_scheduler *scheduler) {
    ceria__frame *const frame = ceria__innermost;
    return frame && frame->scheduler == scheduler ? frame : NULL;
}

/* scheduler.c */

ceria_status ceria__explain_unusable(const ceria_scheduler *scheduler, ceria_error *error);

static inline bool ceria__is_usable(const ceria_scheduler *scheduler) {
    return scheduler && scheduler->forks == ceria__forks;
}

/* False without memory. */
bool ceria__watch_for_forks(void);

/* body.c */

/* Gives a body's frame its scope. On failure the body is doomed to fail with the same error. */
ceria__scope *ceria__open_scope(ceria__frame *frame, ceria_error *error);

/* Notes why it can have none, and returns NULL. */
ceria__scope *ceria__fail_to_open_scope(ceria__frame *frame, ceria_status status, ceria_error *error);

void ceria__destroy_scope(ceria__scope *scope);

/* The scope that the thread's spawns and waits refer to. */
static inline ceria__scope *ceria__scope_of(ceria_scheduler *scheduler, ceria__frame *frame,
                                            ceria_error *error) {
    if (!frame)
        return &scheduler->root;
    return frame->scope ? frame->scope : ceria__open_scope(frame, error);
}

/* The same, unless the thread is recording. */
static inline ceria__scope *ceria__scope_for_spawn(ceria_scheduler *scheduler, ceria__frame *frame,
                                                   ceria_error *error) {
    ceria__scope *const recording = ceria__recording;
    return CERIA__RARELY(recording) && !frame && recording->scheduler == scheduler
               ? recording
               : ceria__scope_of(scheduler, frame, error);
}

static inline bool ceria__is_graph_scope(const ceria__scope *scope) {
    return scope->owner & CERIA__GRAPH_OWNER;
}

/* Where a scope's ready jobs are queued and announced: a graph's count as the root's. */
static inline ceria__scope *ceria__lasting_scope(ceria__scope *scope) {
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

#endif
