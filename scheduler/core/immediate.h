/* Immediate mode (ceria/library.h): a thread runs each job that it spawns at once, outside every scope's
 * order.
 *
 * Invariant: only the thread itself uses its ceria__immediate. A job's record lies on that thread's stack,
 * and other workers see it only while they hold a claim on chunks of its range. */
#ifndef CERIA_IMMEDIATE_H
#define CERIA_IMMEDIATE_H

#include "buffer.h"
#include "descriptor.h"

#include <ceria/library.h>

typedef struct ceria__immediate {
    ceria__frame frame; /* its `worker` is that of the body or callback around it, or NULL */
    ceria_job_size size;
    size_t buffer_count, memory_used;
    ceria_error failure; /* that has not been reported yet */
    ceria_buffer buffers[CERIA_MAX_IMMEDIATE_WRAPS];
    _Alignas(CERIA__LINE) char memory[CERIA_SMALL_JOB_BYTES];
} ceria__immediate;

/* NULL unless `frame` is that of immediate mode. */
static inline ceria__immediate *ceria__immediate_of(ceria__frame *frame) {
    return CERIA__RARELY(frame && frame->is_immediate) ? (ceria__immediate *)frame : NULL;
}

/* Returns the failure that has not been reported, and forgets it. */
static inline ceria_status ceria__report_immediate(ceria__immediate *mode, ceria_error *error) {
    const ceria_status status = mode->failure.status;
    if (status != CERIA_OK && error)
        *error = mode->failure;
    mode->failure.status = CERIA_OK;
    return status;
}

/* Finds a worker for a job of this mode without waiting for any other job. Returns NULL without memory. */
ceria__worker *ceria__borrow_worker(ceria__immediate *mode, bool shares_range, ceria_error *error);
void ceria__return_worker(ceria__immediate *mode, ceria__worker *worker);

/* Runs a checked job on a borrowed worker, and returns when it has ended. */
ceria_status ceria__run_now(ceria__immediate *mode, ceria__worker *worker,
                            const ceria__descriptor *descriptor, ceria_error *error);

/* A spawn in this mode. */
ceria_status ceria__spawn_now(ceria__immediate *mode, const ceria_job *job, ceria_error *error);

#endif
