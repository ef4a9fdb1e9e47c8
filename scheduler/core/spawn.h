/* Putting checked jobs in a backlog, and waiting for them. */
#ifndef CERIA_SPAWN_H
#define CERIA_SPAWN_H

#include "descriptor.h"
#include "work.h"

static inline bool ceria__is_usual_task(const ceria_task *task) {
    return task->name && task->run && task->params_size <= CERIA__MAX_PARAMS_BYTES &&
           (task->args || !task->arg_count);
}

/* One call with no views. A descriptor is large, so the other members are left as they are. */
static CERIA__INLINE void ceria__begin_descriptor(ceria__descriptor *descriptor, const ceria_job *source,
                                                  const ceria_task *task) {
    descriptor->source = source;
    descriptor->task = task;
    descriptor->in_count = descriptor->out_count = 0;
    descriptor->kind = descriptor->flags = 0;
    descriptor->kind_data = descriptor->payload = NULL;
    descriptor->listed = NULL;
    descriptor->range[0] = 0;
    descriptor->range[1] = descriptor->range[2] = 1;
}

/* Checks a job that is meant for `scope`. After a success, call ceria__end_descriptor. */
static CERIA__INLINE ceria_status ceria__build_descriptor(const ceria__scope *scope, const ceria_job *job,
                                                          ceria__descriptor *descriptor, ceria_error *error) {
    if (CERIA__RARELY(!job)) {
        ceria_set_error(error, CERIA_INVALID, "there is no job to spawn");
        return CERIA_INVALID;
    }
    ceria__begin_descriptor(descriptor, job, job->task);
    ceria_status status = CERIA_OK;
    if (CERIA__RARELY(!job->task || job->name || job->device || job->priority ||
                      scope->scheduler->default_device || !ceria__is_usual_task(job->task)) &&
        (status = ceria__resolve_task_and_device(scope->scheduler, descriptor, error)) != CERIA_OK)
        return status;
    const ceria_task *const task = descriptor->task;
    if (CERIA__RARELY(!job->params && task->params_size)) {
        ceria__reject(task, error, "its params are missing");
        return CERIA_INVALID;
    }

    if (job->range[0] | job->range[1] | job->range[2]) {
        status = ceria__resolve_range(descriptor, error);
    } else {
        descriptor->flags |= task->grain ? CERIA__IS_EMPTY : 0;
    }
    if (status == CERIA_OK && (task->arg_count || job->in[0].buffer || job->out[0].buffer))
        status = ceria__resolve_views(scope, descriptor, error);
    if (CERIA__RARELY(task->check) && status == CERIA_OK)
        status = ceria__run_task_check(descriptor, error);
    if (status == CERIA_OK && job->wait_count)
        status = ceria__check_waits(scope, descriptor, error);
    if (CERIA__RARELY(status != CERIA_OK))
        ceria__end_descriptor(descriptor);
    return status;
}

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

/* Waits for a job of the thread's scope, and reports its outcome. A deadline of 0 means none. */
ceria_status ceria__await_job(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_error *error);

#endif
