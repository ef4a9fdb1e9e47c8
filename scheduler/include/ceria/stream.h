/* Endless input in bounded memory: banks of buffers that items take in turn, and pipelines that read, compute
 * and write them in overlap. Nothing here is for bodies. In every struct, zero means the default. */
#ifndef CERIA_STREAM_H
#define CERIA_STREAM_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Banks ---- */

/* Item i has bank i % banks, in its generation i / banks. Any thread may use a stream. */
typedef struct ceria_stream ceria_stream;

enum { CERIA_MAX_BANKS = 1024, CERIA_BANK_BUFFERS = 3 };

typedef struct ceria_stream_options {
    unsigned banks;                   /* default 4 */
    size_t bytes[CERIA_BANK_BUFFERS]; /* of each buffer of a bank */

    /* For a buffer that only jobs use: it is never copied back from a device, and has no `data`. */
    bool is_for_jobs[CERIA_BANK_BUFFERS];
    bool is_shared; /* other threads release items, so that a blocking take may wait for them */
} ceria_stream_options;

/* It holds what its last generation left, and zeros at first. */
typedef struct ceria_bank {
    uint64_t generation;
    ceria_view views[CERIA_BANK_BUFFERS]; /* a spawn refuses them once the item is released */
    void *data[CERIA_BANK_BUFFERS];       /* to read or change until the next spawn that uses the buffer */
} ceria_bank;

/* Returns NULL on failure. */
CERIA_API ceria_stream *ceria_open_stream(ceria_scheduler *scheduler, const ceria_stream_options *options,
                                          ceria_error *error);

/* Hands out an item's bank, once the item before it in that bank is released and its jobs have ended.
 *
 * CERIA_BUSY means "not yet". An item that has had its turn is stale: CERIA_INVALID. If a job spoiled the
 * bank, this returns that failure instead, as a wait would, and the next call hands the bank out. */
CERIA_API ceria_status ceria_try_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank,
                                           ceria_error *error);

/* The same, but waits, and may run any job meanwhile. Unless the stream `is_shared`, nobody else would
 * release the earlier item, so asking before that is CERIA_INVALID. */
CERIA_API ceria_status ceria_take_bank(ceria_stream *stream, uint64_t item, ceria_bank *bank,
                                       ceria_error *error);

/* Says that all of an item's jobs are spawned. It counts as a spawn. A stale item is refused. */
CERIA_API ceria_status ceria_release_bank(ceria_stream *stream, uint64_t item, ceria_error *error);

/* Frees a stream after the jobs already spawned, as ceria_close also does. Accepts NULL. */
CERIA_API void ceria_free_stream(ceria_stream *stream);

/* ---- Pipelines ---- */

/* One thread reads items and spawns their jobs, and another writes the results in order. Reading stops while
 * all banks are in use. Neither thread takes the program's signals, and a closed pipe is only an error. */
typedef struct ceria_pipeline ceria_pipeline;

enum { CERIA_NO_DESCRIPTOR = -1 };

typedef struct ceria_source {
    int descriptor; /* a file, pipe, socket or terminal, which stays open; or CERIA_NO_DESCRIPTOR */

    /* Or a function that gives from 1 to `room` bytes, and 0 at the end. Cancelling waits for it. */
    ceria_status (*read)(void *bytes, size_t room, size_t *count, void *data, ceria_error *error);
    size_t bytes;        /* of a full item; default 65536, cut to whole records */
    size_t record_bytes; /* items hold whole records, and input that ends within one fails; default 1 */
    bool is_live;        /* an item leaves as soon as it has a record, full or not */
    const char *name;    /* for messages */
} ceria_source;

typedef struct ceria_sink {
    int descriptor; /* as for a source */

    /* Or a function that takes each item's result, even an empty one. */
    ceria_status (*write)(const void *bytes, size_t count, void *data, ceria_error *error);
    size_t bytes; /* the most that an item gives; default: as the source's */
    const char *name;
} ceria_sink;

/* It keeps its address until it has been written, so its jobs may be given pointers into it. */
typedef struct ceria_item {
    uint64_t number;
    ceria_view in; /* what was read, or the whole buffer if there is no source */
    size_t in_bytes;
    void *in_data;        /* the same bytes, until a job uses them */
    ceria_view out, work; /* whole buffers */

    size_t out_bytes; /* how much of `out` to write: for `compute` to set, or a job that writes `out` */
    bool is_last;     /* the input has ended, so the item may be empty; `compute` may set it too */
} ceria_item;

typedef struct ceria_pipeline_options {
    ceria_source source;
    ceria_sink sink;

    /* Spawns an item's jobs. It is called in order, on the reading thread. A refused spawn fails the item. */
    ceria_status (*compute)(ceria_scheduler *scheduler, ceria_item *item, void *data, ceria_error *error);

    /* Optional. Called once, on the writing thread, when nothing is left to do. */
    void (*done)(const ceria_error *outcome, void *data);
    void *data;        /* for all four functions */
    size_t work_bytes; /* for what an item's jobs pass to each other */
    unsigned banks;    /* items under way at once; default: three more than there are workers */
} ceria_pipeline_options;

/* Returns NULL on failure. ceria_close cancels and frees the pipelines that were not finished. */
CERIA_API ceria_pipeline *ceria_start_pipeline(ceria_scheduler *scheduler,
                                               const ceria_pipeline_options *options, ceria_error *error);

/* Stops reading and writing, even where they wait on a pipe. The jobs already spawned still run.
 * For any thread or signal handler, until the pipeline is freed. */
CERIA_API void ceria_cancel_pipeline(ceria_pipeline *pipeline);

/* Waits until the pipeline and all jobs on its banks have ended, and frees it. Returns the failure of the
 * earliest item, before which all were written, or CERIA_CANCELLED. Not for the pipeline's own functions. */
CERIA_API ceria_status ceria_finish_pipeline(ceria_pipeline *pipeline, ceria_error *error);

/* Starts a pipeline and finishes it. */
CERIA_API ceria_status ceria_run_pipeline(ceria_scheduler *scheduler, const ceria_pipeline_options *options,
                                          ceria_error *error);

#ifdef __cplusplus
}
#endif
#endif
