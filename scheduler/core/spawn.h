/* Putting checked jobs in a backlog, and waiting for them. */
#ifndef CERIA_SPAWN_H
#define CERIA_SPAWN_H

#include "descriptor.h"
#include "work.h"

/* spawn.c */

/* The layout of a payload that has extras. */
static inline ceria_span *ceria__payload_spans(void *payload) {
    return (ceria_span *)((ceria__extras *)payload + 1);
}

static inline size_t ceria__bytes_before_params(size_t view_count, size_t wait_count) {
    return view_count * sizeof(ceria_span) + (wait_count + wait_count % 2) * sizeof(uint64_t);
}

/* Spawns a job that the scheduler made. It goes to the thread's scope, and is never recorded. */
ceria_status ceria__submit_here(ceria_scheduler *scheduler, const ceria__descriptor *descriptor,
                                ceria_handle *handle, ceria_error *error);

/* Spawns at the root, however many jobs are pending. */
ceria_status ceria__submit_at_once(ceria_scheduler *scheduler, const ceria__descriptor *descriptor,
                                   ceria_handle *handle, ceria_error *error);

/* Makes a record for a job that needs no place in the order, and counts it as in flight. */
ceria__job *ceria__make_unordered_job(ceria__scope *scope, ceria__worker *worker,
                                      const ceria__descriptor *descriptor);

/* wait.c */

uint64_t ceria__deadline_after(double seconds);

/* The thread's scope, or NULL if it may not wait now. */
ceria__scope *ceria__scope_for_wait(ceria_scheduler *scheduler, ceria_error *error);

/* The status of the error that left the thread without a scope. */
ceria_status ceria__why_no_scope(const ceria_scheduler *scheduler);

/* Waits for a job of the thread's scope, and reports its outcome. A deadline of 0 means none. */
ceria_status ceria__await_job(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_error *error);

#endif
