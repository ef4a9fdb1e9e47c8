/* Ceria runs jobs on CPU workers and devices. Each job says which memory it reads and writes, and the
 * result is the same as if the jobs had run one at a time, in the order in which they were spawned.
 *
 * In every struct, a member that is zero takes its default. Every `error` argument may be NULL.
 * docs/scheduler.md has the rules, and docs/glossary.md explains the terms. */
#ifndef CERIA_H
#define CERIA_H

#include <ceria/kernel.h>
#include <ceria/status.h>
#include <ceria/task.h>
#include <ceria/version.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Schedulers and devices ---- */

/* Any thread may use a scheduler, and so may bodies and callbacks, unless a call says otherwise. After
 * fork, the child process gets only errors from its parent's scheduler. */
typedef struct ceria_scheduler ceria_scheduler;

enum {
    CERIA_MAX_WORKERS = 1024,
    CERIA_MAX_PENDING = 1 << 21,
    CERIA_MAX_DEPTH = 100000,
    CERIA_MAX_PRIORITY = 7
};

typedef struct ceria_options {
    const ceria_task *const *tasks; /* the task_init table, ended by NULL: the tasks that jobs may name */
    unsigned workers;               /* how many threads run jobs at once; default: one for each core */
    const char *device;             /* the default for jobs: "cpu" (if NULL), "any", "opencl:1", ... */
    size_t max_pending;             /* unfinished jobs at which a spawn waits for room; default 4096 */
    bool no_fusion;                 /* never fuse jobs */

    /* A libuv loop on which to run the `done` callbacks. Open and close the scheduler on the loop's
     * thread, and run the loop once more after closing. The loop stays alive while callbacks are due for
     * jobs that were spawned on its thread, or while it was running. */
    struct uv_loop_s *loop;
    const struct ceria_backend *const *backends; /* your own kinds of device, ended by NULL */
    size_t device_memory;                        /* the most bytes to use on each device */

    /* Reports that ceria_close writes; see docs/observing.md. Each defaults to the environment variable
     * that is named here. A file name of "-" means standard output. */
    const char *trace;         /* CERIA_TRACE: a file for the timeline, which Perfetto opens */
    const char *dot;           /* CERIA_DOT: a file for the job graph, which Graphviz draws */
    bool stats;                /* CERIA_STATS: a summary, on standard error */
    size_t log_bytes;          /* CERIA_LOG_MIB: the size of the reports' log; default 16 MiB */
    ceria_error *report_error; /* filled if a report cannot be written; if NULL, that is printed */

    /* Pins the thread of worker i to `cores[i % core_count]`, numbered as Linux does. `workers` then defaults
     * to `core_count`. Your own threads are never pinned, even while one waits and so acts as worker 0. */
    const unsigned *cores;
    unsigned core_count;
} ceria_options;

/* Makes a scheduler. `options` may be NULL. Returns NULL on failure. */
CERIA_API ceria_scheduler *ceria_open(const ceria_options *options, ceria_error *error);

/* Cancels any pipelines, runs the pending jobs and their callbacks, and then frees the scheduler with all
 * its buffers, graphs and streams. Those callbacks cannot spawn more jobs. It returns no errors, so wait
 * first if you want to see them.
 *
 * This must be the last call on the scheduler. Do not call it from a task or a callback on a worker.
 * Accepts NULL. */
CERIA_API void ceria_close(ceria_scheduler *scheduler);

/* The number of workers. */
CERIA_API unsigned ceria_worker_count(const ceria_scheduler *scheduler);

typedef struct ceria_device_info {
    char name[32];         /* what a job may give as its device: "cpu", "opencl:0", ... */
    char description[128]; /* as the driver describes it */
    bool is_host;          /* true for the scheduler's own workers */
    bool is_gpu;
    bool shares_memory;   /* it can work on the host's memory without copying */
    bool lacks_double;    /* its kernels cannot use the type `double` */
    size_t compute_units; /* for the host, the number of workers */
    size_t memory_bytes, max_buffer_bytes, local_bytes, max_group_size;
} ceria_device_info;

/* Describes the device called `name`, or the scheduler's default device if `name` is NULL. For "any" it
 * describes the host. */
CERIA_API ceria_status ceria_find_device(ceria_scheduler *scheduler, const char *name,
                                         ceria_device_info *info, ceria_error *error);

/* If `problem` is not NULL, a backend or a folder of plug-ins could not be used, and `info` holds only its
 * name. */
typedef void ceria_device_visitor(const ceria_device_info *info, const ceria_error *problem, void *data);

/* Calls `visit` for the host, for each device of the program's own backends, and for each device of every
 * plug-in. It loads all the plug-ins. */
CERIA_API void ceria_list_devices(ceria_scheduler *scheduler, ceria_device_visitor *visit, void *data);

/* True if that device can run the task. */
CERIA_API bool ceria_has_body(ceria_scheduler *scheduler, const char *device, const ceria_task *task);

/* ---- Buffers and views ---- */

/* Part of a buffer: `rows` rows of `row_bytes` each, whose starts are `pitch` bytes apart. A plain range
 * of bytes is one row with a pitch of 0. For a volume or a box, read the shape with ceria_view_dimensions. A
 * view owns nothing, so you can copy it freely.
 *
 * If a call that returns a view fails, the view's `buffer` is NULL, and the next wait returns the error. */
typedef struct ceria_view {
    struct ceria_buffer *buffer;
    size_t offset, row_bytes, rows, pitch;
} ceria_view;

/* Makes a buffer of your own memory, which must stay valid until the buffer is freed and its jobs have
 * finished. You may read a job's results there after waiting for that job. You may change the memory after
 * ceria_wait_all or ceria_acquire. */
CERIA_API ceria_view ceria_wrap(ceria_scheduler *scheduler, void *memory, size_t bytes);

/* Makes a read-only buffer of your own memory. Nobody may change that memory while it is wrapped, so
 * devices can keep their copies of it. Read-only buffers may overlap each other, but no other buffer. */
CERIA_API ceria_view ceria_wrap_const(ceria_scheduler *scheduler, const void *memory, size_t bytes);

/* Makes a buffer that the scheduler owns. It is filled with zeros and aligned to 64 bytes. What a device
 * writes to it stays on that device until it is needed elsewhere. */
CERIA_API ceria_view ceria_alloc(ceria_scheduler *scheduler, size_t bytes);

/* Waits for all jobs that use the view's buffer, and returns the address of the view's first byte. You may
 * read and change the bytes until you next spawn a job that uses the buffer. There is nothing to release.
 * On failure it still waits, and returns NULL. */
CERIA_API void *ceria_acquire(ceria_scheduler *scheduler, ceria_view view, ceria_error *error);

/* Frees the view's whole buffer, once the jobs that are already spawned on it have finished. It does not
 * wait for them. From then on every call refuses the buffer's views, except that those jobs may give them to
 * their children. Accepts a view whose `buffer` is NULL. */
CERIA_API void ceria_free(ceria_scheduler *scheduler, ceria_view view);

/* Names the view's buffer in the job graph, and returns the view. Up to 127 bytes of `name` are copied. */
CERIA_API ceria_view ceria_name_buffer(ceria_view view, const char *name);

/* The scheduler that the view's buffer belongs to, or NULL if it has no buffer. */
CERIA_API ceria_scheduler *ceria_scheduler_of(ceria_view view);

/* The `bytes` bytes that start at `offset` within a range of bytes. */
CERIA_API ceria_view ceria_slice(ceria_view bytes_view, size_t offset, size_t bytes);

/* A range of bytes, seen as a matrix with rows of `row_bytes`. It must hold a whole number of rows. */
CERIA_API ceria_view ceria_matrix(ceria_view bytes_view, size_t row_bytes);

/* A rectangle within a matrix or a tile: `rows` rows starting at `first_row`, and of each row the
 * `row_bytes` bytes starting at `first_byte`. */
CERIA_API ceria_view ceria_tile(ceria_view matrix, size_t first_byte, size_t first_row, size_t row_bytes,
                                size_t rows);

/* A range of bytes, seen as a volume whose planes have `rows` rows of `row_bytes`. It must hold a whole
 * number of planes. A row has less than 4 GiB, and a plane fewer than 2^31 rows.
 *
 * An argument with the flag VOLUME takes a volume or a box. Everywhere else one counts as the matrix or tile
 * of all its rows, plane after plane, and is refused if it has gaps between its planes. */
CERIA_API ceria_view ceria_volume(ceria_view bytes_view, size_t row_bytes, size_t rows);

/* A box within a volume or a box: `planes` planes starting at `first_plane`, and in each of them the
 * rectangle that the other arguments give, as for ceria_tile. */
CERIA_API ceria_view ceria_box(ceria_view volume, size_t first_byte, size_t first_row, size_t first_plane,
                               size_t row_bytes, size_t rows, size_t planes);

/* Any view that is not a volume or a box has one plane. */
static inline ceria_dimensions ceria_view_dimensions(ceria_view view) {
    const ceria_span span = {NULL, view.row_bytes, view.rows, view.pitch};
    return ceria_span_dimensions(&span);
}

/* Stands for `count` views, as the `in` or `out` of a job whose task has an IN_LIST or an OUT_LIST there. No
 * other call takes it. The spawn copies the views. */
CERIA_API ceria_view ceria_list(const ceria_view *views, size_t count);

/* For a body: its job's `in[index]` or `out[index]`, to give to its children, whole or in parts. In a replay
 * it is the view that was swapped in. It is valid until this call of the body and its children have finished.
 * Do not free it. Each view of a list counts as one index. For an accumulator it is this call's private copy.
 */
CERIA_API ceria_view ceria_input_view(const ceria_call *call, size_t index);
CERIA_API ceria_view ceria_output_view(const ceria_call *call, size_t index);

/* ---- Jobs ---- */

/* Names a job. A handle stays valid after its job has finished, and needs no freeing. A refused spawn
 * returns a handle whose id is 0.
 *
 * A handle can be used only where its job was spawned. A child's handle is for the call of the body that
 * spawned it, and a recorded job's handle is for that recording. Other handles are for the whole program,
 * outside bodies. */
typedef struct ceria_handle {
    uint64_t id, owner;
} ceria_handle;

/* Called exactly once, when a job has finished. `outcome->status` is CERIA_OK, or says why the job failed,
 * was skipped or was cancelled. Unless the scheduler has a `loop`, it runs on a worker, before any job
 * that depends on the finished one.
 *
 * A callback may spawn jobs. It may wait only for its own job, and for jobs that have already finished. */
typedef void ceria_callback(ceria_handle job, const ceria_error *outcome, void *data);

typedef struct ceria_job {
    const ceria_task *task; /* the task to run */
    const char *name;       /* or, instead, its name in the task_init table */

    /* One view for each IN and each OUT of the task, in their order. */
    ceria_view in[CERIA_MAX_INPUTS], out[CERIA_MAX_OUTPUTS];
    const void *params; /* the task's parameters, which the spawn copies */

    /* How many indices there are along x, y and z. Leave out the axes that you don't use:
     * {n} means {n, 1, 1}. Any other 0, as in {0} or {0, 5}, makes the range empty, and the body does not
     * run.
     *
     * A kernel whose outputs are all empty does not run either.
     *
     * There is one exception. If the range is all zeros and the task has no grain, as is usual for
     * CERIA_TASK, the body is called once: on the CPU, unless the device has its own body for the task. */
    size_t range[3];
    const char *device; /* where to run; if that device cannot run the task, another one does */

    /* Earlier jobs to wait for, besides those that the views imply. A handle of zeros is ignored. */
    const ceria_handle *wait_for;
    unsigned wait_count;

    /* Of the jobs that are ready, the highest priority starts first. From -7 to 7 (CERIA_MAX_PRIORITY). */
    int priority;
    ceria_callback *done; /* optional; called with `done_data` when the job has finished */
    void *done_data;
} ceria_job;

/* Queues a job and returns its handle. If the job is refused, the next wait on this thread returns the
 * error. The call may itself run earlier jobs: when `max_pending` jobs are pending, and when they are too
 * short to be worth handing to another thread.
 *
 * A job that a body spawns is a child of that body's job. A parent does not finish until its children
 * have. If a child fails and the parent never waits for it, the parent fails too. A child may use only the
 * parent's views, read-only wraps, and buffers that the same call of the body made. */
CERIA_API ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job);

/* Like ceria_spawn, but never blocks or runs a job. Returns CERIA_BUSY if `max_pending` jobs are pending.
 * It returns any error at once, and no wait repeats it. `handle` may be NULL. */
CERIA_API ceria_status ceria_try_spawn(ceria_scheduler *scheduler, const ceria_job *job, ceria_handle *handle,
                                       ceria_error *error);

/* For a library function that finds its arguments wrong and spawns nothing. Makes the next wait on this
 * thread return `reason`, as after a refused ceria_spawn. Does nothing if an argument is NULL or the
 * status is CERIA_OK. */
CERIA_API void ceria_refuse(ceria_scheduler *scheduler, const ceria_error *reason);

/* Waits for one job and returns its status. Afterwards, wrapped memory holds that job's outputs. While it
 * waits, the calling thread runs jobs, even unrelated ones.
 *
 * Jobs that read the outputs of a failed job, or have it in `wait_for`, are skipped. That stops once a
 * wait has returned the failure. */
CERIA_API ceria_status ceria_wait(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error);

/* Like ceria_wait, but returns CERIA_TIMEOUT after `seconds`. It runs no jobs, except that a body runs its
 * own children. */
CERIA_API ceria_status ceria_wait_timeout(ceria_scheduler *scheduler, ceria_handle job, double seconds,
                                          ceria_error *error);

/* Waits for all jobs. Afterwards you may read and change all wrapped memory. Returns the earliest error
 * that no wait has returned yet, on any thread. In a body, it waits only for the children of that call. */
CERIA_API ceria_status ceria_wait_all(ceria_scheduler *scheduler, ceria_error *error);

/* Cancels a job and its children. Parts of its range that have not started never will, and the job fails
 * with CERIA_CANCELLED. A body that is already running goes on, but can ask ceria_is_cancelled. Returns
 * false if the job had already finished. */
CERIA_API bool ceria_cancel(ceria_scheduler *scheduler, ceria_handle job);

/* Cancels every job that is pending. */
CERIA_API void ceria_cancel_all(ceria_scheduler *scheduler);

/* A parallel loop. Cuts the indices from 0 to `count - 1` into parts, calls `body` for each part on the
 * workers, and returns when all have finished. The cuts depend only on `count`. The loop is not ordered
 * with any job. */
CERIA_API ceria_status ceria_for(ceria_scheduler *scheduler, size_t count,
                                 void (*body)(size_t begin, size_t end, void *data), void *data,
                                 ceria_error *error);

/* ---- Graphs ---- */

/* A series of jobs that is checked, ordered and fused once, and can then be run many times. */
typedef struct ceria_graph ceria_graph;

/* Starts a recording. The jobs that this thread spawns now go into a graph and do not run. They must not
 * have a `done` callback. All other calls work as usual. Do not call this from a task or a callback. */
CERIA_API ceria_status ceria_record(ceria_scheduler *scheduler, ceria_error *error);

/* Ends the recording and returns the graph, or NULL if any call was refused since ceria_record. Buffers
 * from ceria_alloc that the graph uses stay alive until the graph is freed, and keep their contents from
 * one replay to the next. */
CERIA_API ceria_graph *ceria_end_recording(ceria_scheduler *scheduler, ceria_error *error);

/* For a function that returns with its result ready, and so must run its jobs even while its caller is
 * recording. Between these two calls the thread's spawns run as usual, and it must not start another
 * recording. Pass the result of the first to the second. It is NULL if the thread was not recording on
 * that scheduler. */
CERIA_API ceria_graph *ceria_pause_recording(ceria_scheduler *scheduler);
CERIA_API void ceria_resume_recording(ceria_graph *paused);

typedef struct ceria_swap {
    ceria_view recorded; /* a whole buffer that the graph uses */
    ceria_view instead;  /* a range of bytes of the same size */
} ceria_swap;

typedef struct ceria_change {
    ceria_handle job;   /* the handle that ceria_spawn returned during the recording */
    const void *params; /* copied by ceria_replay */
} ceria_change;

/* These apply to one replay, and leave the graph as it is. */
typedef struct ceria_replay_options {
    const ceria_swap *swaps;     /* buffers to use in place of recorded ones */
    const ceria_change *changes; /* parameters to use in place of recorded ones */
    unsigned swap_count, change_count;

    /* By default the graph runs once. If you set `rounds` or `until`, it repeats until it has run `rounds`
     * times, until `until` returns true, or until a job fails. `until` is called on a worker after each
     * round, and may read the wrapped memory that the graph has written. */
    size_t rounds;
    bool (*until)(size_t rounds_run, void *data);
    void *until_data;

    const ceria_handle *wait_for; /* this and the members below are as in ceria_job */
    unsigned wait_count;
    ceria_callback *done;
    void *done_data;
} ceria_replay_options;

/* Spawns the whole graph as one job, which is ordered with other jobs by the bytes that the graph uses.
 * Replays of one graph run one after another. `options` may be NULL. Do not call this from a task. */
CERIA_API ceria_handle ceria_replay(ceria_scheduler *scheduler, ceria_graph *graph,
                                    const ceria_replay_options *options);

/* Frees a graph, once the replays that are already spawned have finished. Accepts NULL. Do not call this
 * from a task. */
CERIA_API void ceria_free_graph(ceria_scheduler *scheduler, ceria_graph *graph);

#ifdef __cplusplus
}
#endif
#endif
