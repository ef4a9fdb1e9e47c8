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
    ceria_span spans[CERIA__MAX_VIEWS];
    struct ceria_buffer *buffers[CERIA__MAX_VIEWS];
} ceria__draft;

/* draft.c */

/* Checks a job that is meant for `scope`. */
ceria_status ceria__draft_job(const ceria__scope *scope, const ceria_job *job, ceria__draft *draft,
                              ceria_error *error);

ceria_status ceria__check_task(const ceria_task *task, ceria_error *error);

/* spawn.c */

/* Queues a job in the thread's scope, without making the thread help. `handle` may be NULL. */
ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__draft *draft, ceria_handle *handle,
                                ceria_error *error);

/* wait.c */

/* The thread's scope, or NULL if it may not wait now. */
ceria__scope *ceria__scope_for_wait(ceria_scheduler *scheduler, ceria_error *error);

/* Waits for a job of the thread's scope, and reports on it. A deadline of 0 is none. */
ceria_status ceria__await_job(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_error *error);

#endif
