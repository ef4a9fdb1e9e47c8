/* Input of any length in a fixed amount of memory. The input is cut into items, which take turns in a few
 * sets of buffers called banks. A pipeline also reads the items and writes their results for you.
 *
 * Do not call these functions from a task. In every struct, a member that is zero takes its default.
 * docs/streams.md has examples. */
#ifndef CERIA_STREAM_H
#define CERIA_STREAM_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Banks ---- */

/* A ring of banks. Item i gets bank i % banks, and i / banks is its generation. Any thread may use a
 * stream. */
typedef struct ceria_stream ceria_stream;

enum { CERIA_MAX_BANKS = 1024, CERIA_BANK_BUFFERS = 3 };

typedef struct ceria_stream_options {
    unsigned banks;                   /* default 4 */
    size_t bytes[CERIA_BANK_BUFFERS]; /* of each buffer of a bank */

    /* Set this for a buffer that only jobs use. It is then never copied back from a device, and has no
     * `data`. */
    bool is_for_jobs[CERIA_BANK_BUFFERS];
    bool is_shared; /* other threads release items, so ceria_take_bank may wait for them */
} ceria_stream_options;

/* A bank's buffers are zeros at first. Later they hold what the previous item left in them. */
typedef struct ceria_bank {
    uint64_t generation;
    ceria_view views[CERIA_BANK_BUFFERS]; /* a spawn refuses them once the item is released */
    void *data[CERIA_BANK_BUFFERS];       /* yours to read or change until a job uses the buffer */
} ceria_bank;

/* Returns NULL on failure. */
CERIA_API ceria_stream *ceria_open_stream(ceria_scheduler *scheduler, const ceria_stream_options *options,
                                          ceria_error *error);

/* Gives you an item's bank, if the previous item in that bank has been released and its jobs have
 * finished. Otherwise returns CERIA_BUSY. Returns CERIA_INVALID for an item that was already taken.
 *
 * If a failed job has poisoned the bank, this returns that error, as a wait would. The next call then
 * succeeds. */
CERIA_API ceria_status ceria_try_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank,
                                           ceria_error *error);

/* Like ceria_try_take_bank, but waits for the bank, and may run any job meanwhile. If the previous item
 * has not been released and the stream is not `is_shared`, it would wait for ever, so it returns
 * CERIA_INVALID. */
CERIA_API ceria_status ceria_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank,
                                       ceria_error *error);

/* Says that you have spawned all of an item's jobs. Like a spawn, it may run jobs or wait for room. An
 * item that is not currently taken is refused. */
CERIA_API ceria_status ceria_release_bank(ceria_stream *stream, uint64_t item, ceria_error *error);

/* Frees a stream, once the jobs that are already spawned have finished. ceria_close does that too. Accepts
 * NULL. */
CERIA_API void ceria_free_stream(ceria_stream *stream);

/* ---- Pipelines ---- */

/* One thread reads items and spawns their jobs, and another writes the results in order. Reading stops
 * while all banks are in use. Both threads block all signals, so writing to a closed pipe gives an error
 * and does not end the process. */
typedef struct ceria_pipeline ceria_pipeline;

enum { CERIA_NO_DESCRIPTOR = -1 };

typedef struct ceria_source {
    int descriptor; /* a file, pipe, socket or terminal, which stays open; or CERIA_NO_DESCRIPTOR */

    /* Or, instead, a function that stores from 1 to `room` bytes and sets `count`, which is 0 at the end
     * of the input. Cancelling cannot interrupt it. */
    ceria_status (*read)(void *bytes, size_t room, size_t *count, void *data, ceria_error *error);
    size_t bytes;        /* the size of a full item; default 65536; rounded down to whole records */
    size_t record_bytes; /* no record is split between items; default 1 */
    bool is_live;        /* process an item as soon as it has a record, without filling it */
    const char *name;    /* for messages */
} ceria_source;

typedef struct ceria_sink {
    int descriptor; /* as for a source */

    /* Or, instead, a function that is called with each item's result, even an empty one. */
    ceria_status (*write)(const void *bytes, size_t count, void *data, ceria_error *error);
    size_t bytes; /* the largest result of one item; default: the source's `bytes` */
    const char *name;
} ceria_sink;

/* An item stays at the same address until its result has been written, so its jobs may hold pointers into
 * it. */
typedef struct ceria_item {
    uint64_t number;
    ceria_view in; /* what was read, or the whole buffer if there is no source */
    size_t in_bytes;
    void *in_data;        /* the address of `in`, valid until a job uses it */
    ceria_view out, work; /* whole buffers */

    size_t out_bytes; /* how much of `out` to write; set by `compute`, or by a job that writes `out` */
    bool is_last;     /* the input has ended, and this item may be empty; `compute` may also set it */
} ceria_item;

typedef struct ceria_pipeline_options {
    ceria_source source;
    ceria_sink sink;

    /* Spawns an item's jobs. It is called for each item in order, on the reading thread. If one of its
     * spawns is refused, the pipeline fails. */
    ceria_status (*compute)(ceria_scheduler *scheduler, ceria_item *item, void *data, ceria_error *error);

    /* Optional. Called once, on the writing thread, when nothing is left to do. */
    void (*done)(const ceria_error *outcome, void *data);
    void *data;        /* passed to `read`, `write`, `compute` and `done` */
    size_t work_bytes; /* the size of `work`, in which an item's jobs pass data to each other */
    unsigned banks;    /* how many items are in progress at once; default: the workers plus 3 */
} ceria_pipeline_options;

/* Returns NULL on failure. ceria_close cancels and frees the pipelines that were not finished. */
CERIA_API ceria_pipeline *ceria_start_pipeline(ceria_scheduler *scheduler,
                                               const ceria_pipeline_options *options, ceria_error *error);

/* Stops reading and writing, even if they are blocked on a pipe. Jobs that are already spawned still run.
 * Any thread or signal handler may call this, until the pipeline is freed. */
CERIA_API void ceria_cancel_pipeline(ceria_pipeline *pipeline);

/* Waits until the pipeline and all jobs on its banks have finished, and frees it. If items failed, returns
 * the error of the earliest, and all items before that one have been written. Returns CERIA_CANCELLED if
 * it was cancelled. Do not call this from the pipeline's own functions. */
CERIA_API ceria_status ceria_finish_pipeline(ceria_pipeline *pipeline, ceria_error *error);

/* Starts a pipeline and finishes it. */
CERIA_API ceria_status ceria_run_pipeline(ceria_scheduler *scheduler, const ceria_pipeline_options *options,
                                          ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
