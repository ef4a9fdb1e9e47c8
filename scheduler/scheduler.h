/* The scheduler, its seats, and what a thread is doing.
 *
 * A thread runs jobs only while it holds a seat, and there are as many seats as workers. Seat 0 is for
 * guests: the program's own threads take it while they wait. The standby thread takes it when jobs go
 * unattended. */
#ifndef CERIA_SCHEDULER_H
#define CERIA_SCHEDULER_H

#include "base/gate.h"
#include "jobs/scope.h"

enum {
    CERIA__CREWS = 4,
    CERIA__GRAPH_OWNER = CERIA_MAX_WORKERS,    /* where other owners have their seat's index */
    CERIA__OWNER_STEP = 2 * CERIA_MAX_WORKERS, /* so that no two seats give out the same owner */
};

typedef enum ceria__rest { CERIA__AWAKE, CERIA__NAPPING, CERIA__ASLEEP } ceria__rest;

/* What a seat keeps for a running job of each depth. Depth only grows along a thread's stack. */
typedef struct ceria__level {
    _Atomic(ceria__scope *) children;
    void *scratch;
    size_t scratch_bytes;
} ceria__level;

/* The last loop that a seat shared, from which it guesses how to run the next. */
typedef struct ceria__last_loop {
    void (*body)(size_t, size_t, void *);
    size_t count;
    uint64_t nanoseconds;
    unsigned calls_to_trial;
} ceria__last_loop;

typedef struct ceria__seat {
    /* For the holder alone. */
    _Alignas(CERIA__LINE) size_t unsettled; /* ended jobs that the root still counts as in flight */
    uint64_t last_owner;                    /* of the scopes that it opened */
    uint64_t seen_spawns;                   /* of the scope whose solo job it took */
    struct ceria__log *log;                 /* NULL unless the scheduler is observed */
    unsigned until_sample, brief_votes, typical_time;
    ceria__last_loop last_loop;
    ceria__job_cache cache;

    /* Constant. */
    _Alignas(CERIA__LINE) ceria_scheduler *scheduler;
    unsigned index;
    ceria__level *levels;
    struct ceria__crew *crews[CERIA__CREWS];
    pthread_t thread;

    /* What other seats may take from it. */
    _Alignas(CERIA__LINE) atomic_uint open_levels; /* no deeper level has children */
    _Alignas(CERIA__LINE) atomic_uint open_crews;  /* a bit for each crew in use */
    _Alignas(CERIA__LINE) ceria__queue ready;      /* the root's jobs of priority 0 */

    _Alignas(CERIA__LINE) _Atomic ceria__rest rest; /* whoever resets it takes it off the count */
    atomic_uint least_depth;                        /* of the jobs that it may be woken for */
    ceria__gate gate;
    pid_t thread_id;        /* of a worker, which sets it before it first rests; 0 for the guests' seat */
    atomic_bool is_steered; /* a waker has narrowed the worker's affinity, and will put it back */
} ceria__seat;

struct ceria_scheduler {
    ceria__scope root;

    /* Constant, or nearly. */
    _Alignas(CERIA__LINE) ceria__seat *seats;
    unsigned seat_count, thread_count;
    unsigned forks; /* ceria__forks when it was opened */
    size_t max_pending, settle_batch;
    bool fuses, checks;
    atomic_bool is_closing, is_stopping;
    atomic_bool has_devices, has_cancelled; /* ever */
    _Atomic uint64_t last_cancelled;        /* the root's jobs up to this one in sequence */
    struct ceria__device *default_device;
    struct ceria__devices *devices;
    struct ceria__loop *loop;
    struct ceria__observer *observer;
    struct ceria_layer *layer; /* NULL unless it spans several processes */
    const ceria_task **tasks;  /* sorted by name */
    size_t task_count;
    ceria__pool pool;

    _Alignas(CERIA__LINE) atomic_uint resting[3]; /* seats, by ceria__rest */
    atomic_bool standby_sleeps;                   /* with no deadline */

    _Alignas(CERIA__LINE) atomic_bool has_guest; /* seat 0 is held */
    atomic_uint visits;                          /* to seat 0, by threads that see to the pending jobs */
    atomic_uint guests_in_lobby;                 /* waiting threads that would take it */
    atomic_uint absentees;                       /* waiting threads and event loops that never will */
    ceria__gate lobby, standby;

    struct ceria__lanes
        *batch; /* these two are changed under the root's order lock, with nothing in flight */
    uint64_t batch_start;

    pthread_mutex_t buffers_mutex; /* for the rest */
    struct ceria_graph *graphs;
    struct ceria_pipeline *pipelines;
    atomic_uint running_pipelines; /* that may still call the program; the lobby is woken as it falls */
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
    ceria__seat *seat;
    ceria__job *job;
    ceria__scope *scope; /* that its spawns go to; NULL until a body needs one */
    bool is_callback;
    ceria_status doom;     /* why it could not have a scope */
    unsigned outer_levels; /* the seat's open_levels before the scope was opened */
    struct ceria__frame *outer;
} ceria__frame;

extern _Thread_local ceria__frame *ceria__innermost __attribute__((tls_model("initial-exec")));

/* The scope of the graph that the thread is recording. */
extern _Thread_local ceria__scope *ceria__recording __attribute__((tls_model("initial-exec")));

static inline ceria__frame ceria__callback_frame(ceria__seat *seat, ceria__job *job) {
    return (ceria__frame){.scheduler = seat->scheduler,
                          .seat = seat,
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
ceria__scope *ceria__doom(ceria__frame *frame, ceria_status status, ceria_error *error);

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
    if (!CERIA__RARELY(ceria__peek(&job->scope->scheduler->has_cancelled)))
        return false;
    const uint64_t last_cancelled = ceria__peek(&job->scope->scheduler->last_cancelled);
    while (job && !(ceria__peek(&job->state) & CERIA__CANCELLED) &&
           ceria__peek(&job->sequence) > last_cancelled)
        job = job->scope->parent;
    return job != NULL;
}

static inline bool ceria__is_handle_of(const ceria__scope *scope, ceria_handle job) {
    return job.owner == scope->owner && ceria__was_spawned(scope->pool, job.id);
}

#endif
