/* The interface for a layer: a library, such as libceria-mpi, that makes the schedulers of several
 * processes run one program. Programs need none of this.
 *
 * A scheduler with a layer passes the program's calls to the layer's functions. Inside those functions,
 * and in task bodies, the calls of ceria.h act on this rank alone. <ceria/layer_support.h> has more
 * helpers. */
#ifndef CERIA_LAYER_H
#define CERIA_LAYER_H

#include <ceria/ranks.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS };

/* A call of ceria_replay that has passed its checks. Read it with ceria_replay_job_at. */
typedef struct ceria_replay_request ceria_replay_request;

typedef struct ceria_layer ceria_layer;
struct ceria_layer {
    size_t rank, rank_count;
    unsigned
        neighbours; /* other ranks on the same cores; the default number of workers is divided among them */
    unsigned
        compute_units; /* what the device "cpu" reports on every rank, so that plans agree; 0 for its own */

    ceria_status (*spawn)(ceria_layer *layer, const ceria_job *job, bool may_block, ceria_handle *handle,
                          ceria_error *error);
    ceria_status (*replay)(ceria_layer *layer, const ceria_replay_request *request,
                           const ceria_replay_options *options, ceria_handle *handle, ceria_error *error);
    /* `job` is NULL for ceria_wait_all. A negative `seconds` means no time limit. */
    ceria_status (*wait)(ceria_layer *layer, const ceria_handle *job, double seconds, ceria_error *error);
    void *(*acquire)(ceria_layer *layer, ceria_view view, ceria_error *error);
    bool (*cancel)(ceria_layer *layer, ceria_handle job);
    void (*free_graph)(ceria_layer *layer, ceria_graph *graph);
    void (*close)(ceria_layer *layer);

    /* Called when a placed buffer has just been made, or is about to be freed. */
    void (*track_buffer)(ceria_layer *layer, ceria_view buffer, bool is_new);

    /* Called on workers that find no job: `idle` while they spin, and `may_sleep` before they sleep. */
    void (*idle)(ceria_layer *layer);
    bool (*may_sleep)(ceria_layer *layer);
};

/* Like ceria_open, with a layer. The layer must outlive the scheduler. */
CERIA_API ceria_scheduler *ceria_open_layered(const ceria_options *options, ceria_layer *layer,
                                              ceria_error *error);

/* For the layer's own public functions. Returns the layer, and makes this thread's calls act on this rank
 * alone until ceria_leave_layer. Returns NULL if they already do; do not call ceria_leave_layer then. */
CERIA_API ceria_layer *ceria_enter_layer(ceria_scheduler *scheduler);
CERIA_API void ceria_leave_layer(void);

/* Which ranks store a buffer. Each rank has addresses for all of it, but uses memory only where it touches
 * it. */
typedef struct ceria_distribution {
    char *data;
    size_t block_bytes; /* blocks go to the ranks in turn, from `first_rank`; 0 if every rank has the whole
                           buffer */
    size_t first_rank;
    uint64_t number; /* placed buffers are numbered from 1, in the order made */
} ceria_distribution;

CERIA_API ceria_distribution ceria_distribution_of(ceria_view view);

/* ---- Spawning ---- */

/* What a layer needs to know about a job. Its lines are the planes of its range, its rows, or its elements:
 * the slowest axis along which its footprints let it be cut. A partition is a run of lines. */
typedef struct ceria_job_info {
    const ceria_task *task;
    size_t lines;
    bool is_empty;               /* the range is empty, so the body is not called */
    bool can_cut;                /* the footprints allow partitions to run separately */
    size_t in_count, view_count; /* the inputs come first */
    struct ceria_view_info {
        ceria_view view;
        unsigned flags;
        size_t line_bytes, line_pitch, halo; /* a pitch of 0 means that any line may touch all */
    } views[CERIA_MAX_VIEWS];
} ceria_job_info;

/* Checks a job as ceria_spawn would, and fills `info`. Nothing is spawned. */
CERIA_API ceria_status ceria_describe_job(ceria_scheduler *scheduler, const ceria_job *job,
                                          ceria_job_info *info, ceria_error *error);

/* Returns the part of a view that lines `first` up to `end` touch. */
CERIA_API ceria_view ceria_partition_view(const ceria_job_info *info, size_t view, size_t first, size_t end);

typedef struct ceria_spawn_mode {
    size_t first_line,
        end_line; /* run only this partition, ordered by its footprints; both 0 for the whole job */
    bool is_async;
} ceria_spawn_mode;

/* Spawns a job on this rank. It never blocks.
 *
 * An asynchronous job has no range, and is never skipped or cancelled. Its body may return CERIA_BUSY to
 * pause, and is called again after one ceria_resume. To fail, the body must call ceria_poison. */
CERIA_API ceria_status ceria_spawn_here(ceria_scheduler *scheduler, const ceria_job *job,
                                        ceria_spawn_mode mode, ceria_handle *handle, ceria_error *error);

/* Returns the handle of a job that has already ended, for a job that this rank has no part in. The id is 0 if
 * memory ran out. */
CERIA_API ceria_handle ceria_ended_handle(ceria_scheduler *scheduler);

/* Fills `job` with job number `index` of a replay, with its swaps and changes applied. Returns false if there
 * is no such job. `waits` receives the numbers of the jobs that it waits for, and needs room for
 * `job->wait_count` of them. To learn that count, call first with NULL. */
CERIA_API bool ceria_replay_job_at(const ceria_replay_request *request, size_t index, ceria_job *job,
                                   size_t *waits);

/* ---- Waiting, with no report of failures. `seconds` is as in `wait`; false means that they ran out. ---- */

CERIA_API bool ceria_await_job(ceria_scheduler *scheduler, ceria_handle job, double seconds);

/* The first waits until all jobs have ended and wrapped outputs are written back. The second waits until at
 * most half of `max_pending` jobs are pending. */
CERIA_API bool ceria_await_all(ceria_scheduler *scheduler, double seconds);
CERIA_API void ceria_await_room(ceria_scheduler *scheduler);

/* ---- For the bodies of asynchronous jobs ---- */

typedef struct ceria_async_job ceria_async_job;

CERIA_API ceria_async_job *ceria_async_job_of(const ceria_call *call);

/* Continues a paused job. Any thread may call it, even before the body has returned CERIA_BUSY. */
CERIA_API void ceria_resume(ceria_async_job *async_job);

/* Returns the outcome of the jobs in this job's `wait_for`. A failure takes precedence over a skip. */
CERIA_API ceria_status ceria_awaited_outcome(const ceria_call *call, ceria_error *outcome);

/* Returns the failure for which an ordinary job would have been skipped, or CERIA_OK. Calls `visit`, unless
 * it is NULL, for each poisoned view that overlaps an input. */
CERIA_API ceria_status ceria_find_poisoned(const ceria_call *call, ceria_error *cause,
                                           void (*visit)(const ceria_span *poisoned, void *data), void *data);

/* Fails this job with `call->error`, and poisons only the given spans. The failure is taken to repeat one
 * from elsewhere, so ceria_wait_all does not report it. Return the result from the body. */
CERIA_API ceria_status ceria_poison(const ceria_call *call, const ceria_span *spans, size_t count);

#ifdef __cplusplus
}
#endif
#endif
