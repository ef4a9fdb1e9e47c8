/* For the authors of a layer, which makes the schedulers of several processes run one program, as
 * libceria-mpi does. Programs need none of this.
 *
 * The program's calls go to the layer's functions. Within those, and in bodies, the calls of ceria.h act on
 * this rank alone. */
#ifndef CERIA_LAYER_H
#define CERIA_LAYER_H

#include <ceria/ranks.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_MAX_VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS };

/* A checked request for a replay. */
typedef struct ceria_replay_request ceria_replay_request;

typedef struct ceria_layer ceria_layer;
struct ceria_layer {
    size_t rank, rank_count;
    unsigned neighbours; /* other ranks on the same cores, with which the default workers are shared */

    ceria_status (*spawn)(ceria_layer *layer, const ceria_job *job, bool may_block, ceria_handle *handle,
                          ceria_error *error);
    ceria_status (*replay)(ceria_layer *layer, const ceria_replay_request *request,
                           const ceria_replay_options *options, ceria_handle *handle, ceria_error *error);
    /* For all jobs if `job` is NULL, and with no limit if `seconds` is negative. */
    ceria_status (*wait)(ceria_layer *layer, const ceria_handle *job, double seconds, ceria_error *error);
    void *(*acquire)(ceria_layer *layer, ceria_view view, ceria_error *error);
    bool (*cancel)(ceria_layer *layer, ceria_handle job);
    void (*free_graph)(ceria_layer *layer, ceria_graph *graph);
    void (*close)(ceria_layer *layer);

    /* Told of a placed buffer that was just made, or is about to be freed. */
    void (*track_buffer)(ceria_layer *layer, ceria_view buffer, bool is_new);

    /* Called on workers that find no job: the first while they spin, and the second before they sleep. */
    void (*idle)(ceria_layer *layer);
    bool (*may_sleep)(ceria_layer *layer);
};

/* ceria_open with a layer, which must outlive the scheduler. */
CERIA_API ceria_scheduler *ceria_open_layered(const ceria_options *options, ceria_layer *layer,
                                              ceria_error *error);

/* The layer for a call of its own API, until ceria_leave_layer. NULL where calls act on this rank alone. */
CERIA_API ceria_layer *ceria_enter_layer(ceria_scheduler *scheduler);
CERIA_API void ceria_leave_layer(void);

/* Where a buffer's bytes live. Each rank has addresses for all, but memory only where it touches them. */
typedef struct ceria_distribution {
    char *data;
    size_t block_bytes; /* dealt in turn from `first_rank` on; 0 if every rank has the whole buffer */
    size_t first_rank;
    uint64_t number; /* counts the placed buffers */
} ceria_distribution;

CERIA_API ceria_distribution ceria_distribution_of(ceria_view view);

/* ---- Spawning ---- */

/* A checked job. Its lines are the rows of its range, or the elements if there is only one row. */
typedef struct ceria_job_info {
    const ceria_task *task;
    size_t lines;
    bool is_empty;               /* its body is not called */
    bool can_cut;                /* its footprints let partitions of lines run apart */
    size_t in_count, view_count; /* the inputs come first */
    struct ceria_view_info {
        ceria_view view;
        unsigned flags;
        size_t line_bytes, line_pitch, halo; /* a pitch of 0 means that any line may touch all */
    } views[CERIA_MAX_VIEWS];
} ceria_job_info;

/* Refuses what a spawn would. */
CERIA_API ceria_status ceria_describe_job(ceria_scheduler *scheduler, const ceria_job *job,
                                          ceria_job_info *info, ceria_error *error);

/* What lines `first` to `end` touch of one view. */
CERIA_API ceria_view ceria_partition_view(const ceria_job_info *info, size_t view, size_t first, size_t end);

typedef struct ceria_spawn_mode {
    size_t first_line, end_line; /* unless both are 0: only this partition runs, and only its views count */
    bool is_async;
} ceria_spawn_mode;

/* Spawns on this rank, and never blocks.
 *
 * An asynchronous job is a job with no range that is never skipped or cancelled. Its body may return
 * CERIA_BUSY, to be called again after one ceria_resume. Any other failure must come from ceria_poison. */
CERIA_API ceria_status ceria_spawn_here(ceria_scheduler *scheduler, const ceria_job *job,
                                        ceria_spawn_mode mode, ceria_handle *handle, ceria_error *error);

/* The handle of a job that needs no work here. Its id is 0 when there is no memory. */
CERIA_API ceria_handle ceria_ended_handle(ceria_scheduler *scheduler);

/* Job `index` of a replay, with its swaps and changes; false past the last. Its `wait_for` names recorded
 * jobs, and is kept in `waits`, which needs room for `wait_count` of them: ask with NULL first. */
CERIA_API bool ceria_replay_job_at(const ceria_replay_request *request, size_t index, ceria_job *job,
                                   size_t *waits);

/* ---- Waiting, with no report of failures. `seconds` is as in `wait`; false means that they ran out. ---- */

CERIA_API bool ceria_await_job(ceria_scheduler *scheduler, ceria_handle job, double seconds);

/* Until all jobs have ended and their wrapped outputs are written back, or only until there is room. */
CERIA_API bool ceria_await_all(ceria_scheduler *scheduler, double seconds);
CERIA_API void ceria_await_room(ceria_scheduler *scheduler);

/* ---- For the bodies of asynchronous jobs ---- */

typedef struct ceria_async_job ceria_async_job;

CERIA_API ceria_async_job *ceria_async_job_of(const ceria_call *call);

/* From any thread, even before the body has returned CERIA_BUSY. */
CERIA_API void ceria_resume(ceria_async_job *async_job);

/* Gives what a wait would for the jobs in `wait_for`: a failure rather than a skip, or else success. */
CERIA_API ceria_status ceria_awaited_outcome(const ceria_call *call, ceria_error *outcome);

/* Gives the failure for which a plain job would be skipped, if any, and visits the poisoned views that its
 * inputs overlap. */
CERIA_API ceria_status ceria_find_poisoned(const ceria_call *call, ceria_error *cause,
                                           void (*visit)(const ceria_span *poisoned, void *data), void *data);

/* Fails the asynchronous job with `call->error`, and poisons only these bytes. It echoes a failure elsewhere,
 * so a wait for all does not report it. Returns the status for the body to return. */
CERIA_API ceria_status ceria_poison(const ceria_call *call, const ceria_span *spans, size_t count);

#ifdef __cplusplus
}
#endif
#endif
