/* From a job's description to its record in a backlog, and waiting for it there. */
#ifndef CERIA_SPAWN_H
#define CERIA_SPAWN_H

#include "work.h"

enum { CERIA__MAX_VIEWS = CERIA_MAX_INPUTS + CERIA_MAX_OUTPUTS };

/* A job that has been checked. */
typedef struct ceria__draft {
    const ceria_task *task;
    const void *params;
    const ceria_handle *wait_for;
    unsigned wait_count, in_count, out_count, traits;
    int priority;
    size_t range[3];
    ceria_callback *done;
    void *done_data;
    struct ceria__device *device;
    void *payload; /* if given, it is big enough and already holds the spans and parameters */
    ceria_span spans[CERIA__MAX_VIEWS];
    struct ceria_buffer *buffers[CERIA__MAX_VIEWS];
} ceria__draft;

/* What is asked of a view's address. An element's alignment divides its size, and above 8 is seldom more. */
static inline size_t ceria__alignment_of(const ceria_arg *arg) {
    const size_t sizes = arg->size ? arg->size | 8 : 1;
    return sizes & -sizes;
}

/* draft.c */

/* Checks a job that is meant for `scope`. */
ceria_status ceria__draft_job(const ceria__scope *scope, const ceria_job *job, ceria__draft *draft,
                              ceria_error *error);

ceria_status ceria__check_waits(const ceria__scope *scope, const ceria__draft *draft, ceria_error *error);
ceria_status ceria__check_task(const ceria_task *task, ceria_error *error);

/* spawn.c */

/* Where things lie in a payload that has extras. */
static inline ceria_span *ceria__payload_spans(void *payload) {
    return (ceria_span *)((ceria__extras *)payload + 1);
}

static inline size_t ceria__bytes_before_params(size_t view_count, size_t wait_count) {
    return view_count * sizeof(ceria_span) + (wait_count + wait_count % 2) * sizeof(uint64_t);
}

/* Makes the thread help or block if its scope has too many pending jobs. */
void ceria__hold_back(ceria__scope *scope, ceria__frame *frame);

/* Queues a job in the thread's scope, without making the thread help. `handle` may be NULL. */
ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__draft *draft, ceria_handle *handle,
                                ceria_error *error);

/* wait.c */

/* The thread's scope, or NULL if it may not wait now. */
ceria__scope *ceria__scope_for_wait(ceria_scheduler *scheduler, ceria_error *error);

/* Waits for a job of the thread's scope, and reports on it. A deadline of 0 is none. */
ceria_status ceria__await_job(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_error *error);

#endif
