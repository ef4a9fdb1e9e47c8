/* Ceria: jobs over buffers, run on CPU workers and devices as if one by one in the order spawned.
 * In every struct, zero means the default. */
#ifndef CERIA_H
#define CERIA_H

#include <ceria/kernel.h>
#include <ceria/status.h>
#include <ceria/task.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Schedulers and devices ---- */

/* Any thread may use a scheduler, and so may bodies and callbacks. A forked child gets errors from it. */
typedef struct ceria_scheduler ceria_scheduler;

enum {
    CERIA_MAX_WORKERS = 1024,
    CERIA_MAX_PENDING = 1 << 21,
    CERIA_MAX_DEPTH = 1000,
    CERIA_MAX_PRIORITY = 7
};

typedef struct ceria_options {
    const ceria_task *const *tasks; /* the task_init table, ending with NULL: tasks that jobs may name */
    unsigned workers;               /* threads that run jobs at once; default: what the machine allows */
    const char *device;             /* for jobs that name none: "cpu" (default), "any", "opencl:1", ... */
    size_t max_pending;             /* jobs, after which a spawn helps or blocks; default 4096 */
    bool no_fusion;                 /* run every job by itself, whatever its footprints allow */

    /* A libuv loop that runs the `done` callbacks. It stays alive while any is due that was spawned on its
     * thread or while it ran. Open and close the scheduler on that thread, and run the loop once more after
     * closing. */
    struct uv_loop_s *loop;
    const struct ceria_backend *const *backends; /* more kinds of device, ending with NULL */
    size_t device_memory;                        /* the most bytes to use on each device; default: all */

    /* Reports that ceria_close writes. Each defaults to its environment variable. "-" is standard output. */
    const char *trace; /* CERIA_TRACE: a file for the timeline, which Perfetto opens */
    const char *dot;   /* CERIA_DOT: a file for the job graph, which Graphviz draws */
    bool stats;        /* CERIA_STATS: a summary, on standard error */
    size_t log_bytes;  /* CERIA_LOG_MIB: after which jobs are only counted and timed; default 16 MiB */
    ceria_error *report_error; /* filled if a report cannot be written; by default that is printed */
} ceria_options;

/* Returns NULL on failure. `options` may be NULL. */
CERIA_API ceria_scheduler *ceria_open(const ceria_options *options, ceria_error *error);

/* Runs the pending jobs and their callbacks, which may spawn no more, and frees the scheduler with its
 * buffers, graphs and streams, cancelling its pipelines. Must be the last call, and not from a worker.
 * Accepts NULL. */
CERIA_API void ceria_close(ceria_scheduler *scheduler);

typedef struct ceria_device_info {
    char name[32];         /* what a job may give as its device: "cpu", "opencl:0", ... */
    char description[128]; /* the maker's words */
    bool is_host;          /* true for the scheduler's own workers */
    bool is_gpu;
    bool shares_memory;   /* it can work on the host's bytes where they lie */
    bool lacks_double;    /* its kernels cannot use the type `double` */
    size_t compute_units; /* workers, on the host */
    size_t memory_bytes, max_buffer_bytes, local_bytes, max_group_size;
} ceria_device_info;

/* Describes the device of that name, or the scheduler's default for NULL. "any" gives the host. */
CERIA_API ceria_status ceria_find_device(ceria_scheduler *scheduler, const char *name,
                                         ceria_device_info *info, ceria_error *error);

/* With a `problem`, `info` has only the name of a backend or folder that was passed over. */
typedef void ceria_device_visitor(const ceria_device_info *info, const ceria_error *problem, void *data);

/* Visits the host, then the devices of the program's backends and of all plug-ins, which this loads. */
CERIA_API void ceria_list_devices(ceria_scheduler *scheduler, ceria_device_visitor *visit, void *data);

/* True if the task has a body for the device of that name. */
CERIA_API bool ceria_has_body(ceria_scheduler *scheduler, const char *device, const ceria_task *task);

/* ---- Buffers and views ---- */

/* Part of a buffer: `rows` runs of `row_bytes`, each `pitch` bytes after the last. A plain byte range is
 * one row with a pitch of 0. A call that fails gives a view with no buffer, and fails the next wait. */
typedef struct ceria_view {
    struct ceria_buffer *buffer;
    size_t offset, row_bytes, rows, pitch;
} ceria_view;

/* Tracks the caller's memory, which holds the results after a wait. */
CERIA_API ceria_view ceria_wrap(ceria_scheduler *scheduler, void *memory, size_t bytes);

/* Tracks memory that nobody changes while it is wrapped, so devices keep their copies. */
CERIA_API ceria_view ceria_wrap_const(ceria_scheduler *scheduler, const void *memory, size_t bytes);

/* A buffer of zeros, aligned to 64 bytes, that stays on a device until acquired. */
CERIA_API ceria_view ceria_alloc(ceria_scheduler *scheduler, size_t bytes);

/* Waits for the jobs that use the view's buffer, and returns the view's first byte to read or change
 * until the next spawn that uses it. Returns NULL on failure, for which it waits all the same. */
CERIA_API void *ceria_acquire(ceria_scheduler *scheduler, ceria_view view, ceria_error *error);

/* Frees the view's buffer after the jobs already spawned. Accepts a view with no buffer. */
CERIA_API void ceria_free(ceria_scheduler *scheduler, ceria_view view);

/* Gives the view's buffer a name for the job graph, of which 127 bytes are copied. Returns the view. */
CERIA_API ceria_view ceria_name_buffer(ceria_view view, const char *name);

/* NULL for a view with no buffer. */
CERIA_API ceria_scheduler *ceria_scheduler_of(ceria_view view);

/* Bytes `offset` to `offset + bytes` of a byte range. */
CERIA_API ceria_view ceria_slice(ceria_view bytes_view, size_t offset, size_t bytes);

/* A byte range seen as whole rows of `row_bytes`. */
CERIA_API ceria_view ceria_matrix(ceria_view bytes_view, size_t row_bytes);

/* `rows` rows of a matrix or tile from `first_row` on, and `row_bytes` of each from `first_byte` on. */
CERIA_API ceria_view ceria_tile(ceria_view matrix, size_t first_byte, size_t first_row, size_t row_bytes,
                                size_t rows);

/* ---- Jobs ---- */

/* Names a job, however long ago it ended. The id of a refused spawn is 0. Only those who spawned it may wait
 * for it or depend on it: one call of a body, one recording, or else the whole program. */
typedef struct ceria_handle {
    uint64_t id, owner;
} ceria_handle;

/* Called once for a job, with CERIA_OK in `outcome->status` or the reason why it failed, was skipped or was
 * cancelled. It may spawn, but wait only for jobs that have ended and its own. Without a loop it runs on a
 * worker, before the jobs that depend on its own. */
typedef void ceria_callback(ceria_handle job, const ceria_error *outcome, void *data);

typedef struct ceria_job {
    const ceria_task *task; /* by address, */
    const char *name;       /* or by its name in the task_init table */
    ceria_view in[CERIA_MAX_INPUTS], out[CERIA_MAX_OUTPUTS];
    const void *params; /* copied by the spawn */

    /* x, y and z. Zeros after the last other number mean 1, and any other 0, such as an x of 0, makes the
     * range empty. A job with no range at all gets one CPU call, with no indices, if its task has no grain.
     */
    size_t range[3];
    const char *device; /* a task with no body for it goes elsewhere */

    const ceria_handle *wait_for; /* jobs to follow, besides what the views imply; an id of 0 is ignored */
    unsigned wait_count;
    int priority; /* among ready jobs the highest starts first; at most CERIA_MAX_PRIORITY either way */
    ceria_callback *done;
    void *done_data;
} ceria_job;

/* Queues a job. A refused spawn also fails the thread's next wait, with the reason. The caller may be made to
 * run earlier jobs: when `max_pending` are pending, and when they are too short to be worth handing over.
 *
 * A job spawned by a body is its child. It takes the parent's place in the order, may use only the parent's
 * views and buffers that this call made, and ends before the parent, which fails if it does unnoticed. */
CERIA_API ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job);

/* A spawn that never blocks or runs a job, and answers CERIA_BUSY when `max_pending` are pending. A refusal
 * is reported here alone. `handle` may be NULL. */
CERIA_API ceria_status ceria_try_spawn(ceria_scheduler *scheduler, const ceria_job *job, ceria_handle *handle,
                                       ceria_error *error);

/* For a library's call that refuses to spawn its jobs: fails the thread's next wait with `reason`, as a
 * refused ceria_spawn does. Nothing happens if an argument is NULL or the status is CERIA_OK. */
CERIA_API void ceria_refuse(ceria_scheduler *scheduler, const ceria_error *reason);

/* Waits for one job, and writes its wrapped outputs back. Meanwhile the caller is a worker, and may run any
 * job. A job that reads a failed job's outputs, or waits for it, is skipped until a wait has told of that. */
CERIA_API ceria_status ceria_wait(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error);

/* The same, but gives up with CERIA_TIMEOUT. It runs no jobs, except that a body runs its children. */
CERIA_API ceria_status ceria_wait_timeout(ceria_scheduler *scheduler, ceria_handle job, double seconds,
                                          ceria_error *error);

/* Waits for all jobs, hands all wrapped memory back, and reports the first failure that no wait on any thread
 * has. In a body it waits for that call's children. */
CERIA_API ceria_status ceria_wait_all(ceria_scheduler *scheduler, ceria_error *error);

/* Keeps a job, with its children, from starting or from starting more of its range; it then counts as failed
 * with CERIA_CANCELLED. A running body may ask ceria_is_cancelled. False if the job had ended. */
CERIA_API bool ceria_cancel(ceria_scheduler *scheduler, ceria_handle job);

/* Cancels every job that is pending. */
CERIA_API void ceria_cancel_all(ceria_scheduler *scheduler);

/* Calls `body` for parts of 0 to `count` on all workers, and returns when they have ended. It is not ordered
 * with other jobs. The parts depend on `count` alone. */
CERIA_API ceria_status ceria_for(ceria_scheduler *scheduler, size_t count,
                                 void (*body)(size_t begin, size_t end, void *data), void *data,
                                 ceria_error *error);

/* ---- Graphs ---- */

/* Jobs that are checked, ordered and fused once, and run many times. */
typedef struct ceria_graph ceria_graph;

/* From here on, this thread's spawns go into a graph instead of running; they may have no `done`. All other
 * calls work as usual. Not for bodies and callbacks. */
CERIA_API ceria_status ceria_record(ceria_scheduler *scheduler, ceria_error *error);

/* Returns the graph, or NULL if anything was refused since ceria_record. The graph keeps the allocated
 * buffers that it uses until it is freed itself, and finds in them what the last job left. */
CERIA_API ceria_graph *ceria_end_recording(ceria_scheduler *scheduler, ceria_error *error);

/* For a call that returns with its result, and so must run its jobs even if its caller is recording. Between
 * these two the thread's spawns run as usual, and it may start no other recording. The first returns what the
 * second takes, which is NULL if the thread is not recording on that scheduler. */
CERIA_API ceria_graph *ceria_pause_recording(ceria_scheduler *scheduler);
CERIA_API void ceria_resume_recording(ceria_graph *paused);

typedef struct ceria_swap {
    ceria_view recorded; /* a whole buffer, */
    ceria_view instead;  /* and a byte range of the same size */
} ceria_swap;

typedef struct ceria_change {
    ceria_handle job;   /* as its recorded spawn gave it */
    const void *params; /* copied by ceria_replay */
} ceria_change;

/* For one replay only. */
typedef struct ceria_replay_options {
    const ceria_swap *swaps;
    const ceria_change *changes;
    unsigned swap_count, change_count;

    /* The graph runs again until it fails, has run `rounds` times, or `until` returns true; with neither it
     * runs once. `until` is called after each round, on a worker, and may read the wrapped outputs. */
    size_t rounds;
    bool (*until)(size_t rounds_run, void *data);
    void *until_data;

    const ceria_handle *wait_for; /* these as in a job */
    unsigned wait_count;
    ceria_callback *done;
    void *done_data;
} ceria_replay_options;

/* Spawns one job whose children are the graph's, and whose views are the bytes that they use. Replays of one
 * graph run in turn. `options` may be NULL. Not for bodies. */
CERIA_API ceria_handle ceria_replay(ceria_scheduler *scheduler, ceria_graph *graph,
                                    const ceria_replay_options *options);

/* Frees a graph after the replays already spawned. Accepts NULL. Not for bodies. */
CERIA_API void ceria_free_graph(ceria_scheduler *scheduler, ceria_graph *graph);

#ifdef __cplusplus
}
#endif
#endif
