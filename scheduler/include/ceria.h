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

typedef struct ceria_scheduler ceria_scheduler;

typedef struct ceria_options {
    const ceria_task *const *tasks; /* the task_init table, ending with NULL: tasks that jobs may name */
    unsigned workers;               /* threads that run jobs at once; default: what the machine allows */
    const char *device;             /* for jobs that name none: "cpu" (default), "opencl", "opencl:1", ... */
} ceria_options;

/* Returns NULL on failure. `options` may be NULL. */
CERIA_API ceria_scheduler *ceria_open(const ceria_options *options, ceria_error *error);

/* Ends all jobs, and frees the scheduler with its buffers. Accepts NULL. */
CERIA_API void ceria_close(ceria_scheduler *scheduler);

typedef struct ceria_device_info {
    char name[32];         /* what a job may give as its device: "cpu", "opencl:0", ... */
    char description[128]; /* the maker's words */
    bool is_host;          /* true for the scheduler's own workers */
    bool is_gpu;
    size_t compute_units; /* workers, on the host */
    size_t memory_bytes, max_buffer_bytes, local_bytes, max_group_size;
} ceria_device_info;

/* Describes the device of that name, or the scheduler's default for NULL. */
CERIA_API ceria_status ceria_find_device(ceria_scheduler *scheduler, const char *name,
                                         ceria_device_info *info, ceria_error *error);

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
 * until the next spawn that uses it. Returns NULL on failure. */
CERIA_API void *ceria_acquire(ceria_scheduler *scheduler, ceria_view view, ceria_error *error);

/* Frees the view's buffer after the jobs already spawned. Accepts a view with no buffer. */
CERIA_API void ceria_free(ceria_scheduler *scheduler, ceria_view view);

/* Bytes `offset` to `offset + bytes` of a byte range. */
CERIA_API ceria_view ceria_slice(ceria_view bytes_view, size_t offset, size_t bytes);

/* A byte range seen as whole rows of `row_bytes`. */
CERIA_API ceria_view ceria_matrix(ceria_view bytes_view, size_t row_bytes);

/* `rows` rows of a matrix or tile from `first_row` on, and `row_bytes` of each from `first_byte` on. */
CERIA_API ceria_view ceria_tile(ceria_view matrix, size_t first_byte, size_t first_row, size_t row_bytes,
                                size_t rows);

/* ---- Jobs ---- */

/* Names a job for as long as its scheduler lives. The id of a refused spawn is 0. */
typedef struct ceria_handle {
    uint64_t id;
} ceria_handle;

typedef struct ceria_job {
    const ceria_task *task; /* by address, */
    const char *name;       /* or by its name in the task_init table */
    ceria_view in[CERIA_MAX_INPUTS], out[CERIA_MAX_OUTPUTS];
    const void *params; /* copied by the spawn */

    /* x, y and z. Zeros after the last other number mean 1, and any other 0, such as an x of 0, makes the
     * range empty. A job with no range at all gets one CPU call, with no indices, if its task has no grain.
     */
    size_t range[3];
    const char *device;
} ceria_job;

/* Queues a job. A refused spawn also fails the next wait, which gives the reason. */
CERIA_API ceria_handle ceria_spawn(ceria_scheduler *scheduler, const ceria_job *job);

/* Waits for one job, and writes its wrapped outputs back. */
CERIA_API ceria_status ceria_wait(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error);

/* Waits for all jobs, hands all wrapped memory back, and reports the first failure since the last wait. */
CERIA_API ceria_status ceria_wait_all(ceria_scheduler *scheduler, ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
