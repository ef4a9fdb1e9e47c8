/* Waiting for jobs, and cancelling them. */
#include "immediate.h"
#include "spawn.h"

ceria__scope *ceria__scope_for_wait(ceria_scheduler *scheduler, ceria_error *error) {
    if (!ceria__is_usable(scheduler)) {
        ceria__explain_unusable(scheduler, error);
        return NULL;
    }
    ceria__frame *const frame = ceria__frame_in(scheduler);
    if (frame && frame->is_callback) {
        ceria_set_error(error, CERIA_INVALID, "a callback that runs on a worker may not wait");
        return NULL;
    }
    return ceria__scope_of(scheduler, frame, error);
}

static __attribute__((noinline)) ceria_status work_until_ended(ceria__scope *scope, ceria__frame *frame,
                                                               uint64_t id, uint64_t deadline,
                                                               ceria_error *error) {
    ceria__goal goal = ceria__goal_of_job(scope, id);
    goal.deadline = deadline;
    if (frame && frame->is_callback)
        return frame->job == goal.record
                   ? CERIA_OK
                   : ceria_set_error(error, CERIA_INVALID, "a callback that runs on a worker may not wait");
    return ceria__work_or_wait(frame, &goal)
               ? CERIA_OK
               : ceria_set_error(error, CERIA_TIMEOUT, "the job is still pending");
}

static CERIA__INLINE ceria_status await_job(ceria_scheduler *scheduler, ceria__scope *scope,
                                            ceria__frame *frame, uint64_t id, uint64_t deadline,
                                            ceria_error *error) {
    const ceria__job *const record = ceria__record_of(&scheduler->pool, id);
    if (frame && !frame->is_callback && !deadline && ceria__is_pending_state(atomic_load(&record->state), id))
        ceria__run_children(frame->worker, scope, id);
    if (ceria__is_pending_state(atomic_load(&record->state), id)) {
        const ceria_status status = work_until_ended(scope, frame, id, deadline, error);
        if (status != CERIA_OK)
            return status;
    }
    return CERIA__RARELY(atomic_load(&scope->has_history)) ? ceria__report_job(scope, id, error) : CERIA_OK;
}

ceria_status ceria__await_job(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_error *error) {
    return await_job(scope->scheduler, scope, ceria__frame_in(scope->scheduler), id, deadline, error);
}

/* Copies the results of job `id` back from devices, or those of all jobs if `id` is 0. It does so even after
 * a job has failed. That failure is then reported, and not a device's. */
static ceria_status write_back(ceria__scope *scope, uint64_t id, uint64_t deadline, ceria_status status,
                               ceria_error *error) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (scope->depth || !atomic_load(&scheduler->has_devices) || status == CERIA_TIMEOUT)
        return status;
    error = status ? NULL : error;
    const ceria_status written = id ? scheduler->features->await_results(scheduler, id, deadline, error)
                                    : scheduler->features->write_back(scheduler, true, error);
    return status ? status : written;
}

static CERIA__INLINE ceria_status wait_until(ceria_scheduler *scheduler, ceria_handle job, uint64_t deadline,
                                             ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    ceria__scope *const scope = ceria__scope_of(scheduler, frame, error);
    if (!scope)
        return ceria__why_no_scope(scheduler);
    if (!job.id) {
        if (ceria__immediate_of(frame))
            return ceria__report_immediate(ceria__immediate_of(frame), error);
        const ceria_status spawn_error = ceria__report_job(scope, 0, error);
        return spawn_error ? spawn_error
                           : ceria_set_error(error, CERIA_INVALID,
                                             "the handle is empty, because the job's spawn was refused");
    }
    if (job.owner != scope->owner || !ceria__was_spawned(&scheduler->pool, job.id))
        return ceria_set_error(
            error, CERIA_INVALID, "%s",
            scope->depth ? "a body may wait only for its own children"
                         : "the handle does not belong to a job that the program spawned on this scheduler");
    return write_back(scope, job.id, deadline, await_job(scheduler, scope, frame, job.id, deadline, error),
                      error);
}

/* Calls the layer, and then leaves it. */
static ceria_status wait_in_layer(ceria_layer *layer, const ceria_handle *job, double seconds,
                                  ceria_error *error) {
    const ceria_status status = layer->wait(layer, job, seconds, error);
    ceria_leave_layer();
    return status;
}

/* Takes the handle in two halves, or the compiler would put it in memory for every wait. */
static __attribute__((noinline)) ceria_status wait_for_one_in_layer(ceria_layer *layer, uint64_t id,
                                                                    uint64_t owner, ceria_error *error) {
    return wait_in_layer(layer, &(ceria_handle){id, owner}, -1, error);
}

ceria_status ceria_wait(ceria_scheduler *scheduler, ceria_handle job, ceria_error *error) {
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    return layer ? wait_for_one_in_layer(layer, job.id, job.owner, error)
                 : wait_until(scheduler, job, 0, error);
}

uint64_t ceria__deadline_after(double seconds) {
    const double century = 3.2e9;
    return ceria__now() + (uint64_t)(1e9 * (seconds < century ? seconds : century));
}

ceria_status ceria_wait_timeout(ceria_scheduler *scheduler, ceria_handle job, double seconds,
                                ceria_error *error) {
    if (!(seconds >= 0))
        return ceria_set_error(error, CERIA_INVALID, "a timeout must be 0 seconds or more");
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    return layer ? wait_in_layer(layer, &job, seconds, error)
                 : wait_until(scheduler, job, ceria__deadline_after(seconds), error);
}

ceria_status ceria_wait_all(ceria_scheduler *scheduler, ceria_error *error) {
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    if (layer)
        return wait_in_layer(layer, NULL, -1, error);
    ceria__frame *const frame = ceria__frame_in(scheduler);
    if (ceria__immediate_of(frame))
        return ceria__report_immediate(ceria__immediate_of(frame), error);
    ceria__scope *const scope = ceria__scope_for_wait(scheduler, error);
    if (!scope)
        return ceria__why_no_scope(scheduler);
    if (frame)
        ceria__run_children(frame->worker, scope, 0);
    if (!frame || !ceria__was_left_drained(scope) || atomic_load(&scope->in_flight))
        ceria__work_or_wait(frame, &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = scope});
    return write_back(scope, 0, 0, ceria__report_all(scope, error), error);
}

bool ceria_cancel(ceria_scheduler *scheduler, ceria_handle job) {
    if (!ceria__is_usable(scheduler) || job.owner & CERIA__GRAPH_OWNER ||
        !ceria__was_spawned(&scheduler->pool, job.id))
        return false;
    ceria_layer *const layer = ceria__enter_layer(scheduler);
    if (layer) {
        const bool was_pending = layer->cancel(layer, job);
        ceria_leave_layer();
        return was_pending;
    }
    atomic_store(&scheduler->has_cancelled, true);
    return ceria__flag_job(&scheduler->pool, job.id, CERIA__CANCELLED);
}

void ceria_cancel_all(ceria_scheduler *scheduler) {
    if (!ceria__is_usable(scheduler))
        return;
    atomic_store(&scheduler->has_cancelled, true);
    ceria__take_lock(&scheduler->root.lock); /* so that `last_cancelled` never decreases */
    atomic_store(&scheduler->last_cancelled, ceria__load_relaxed(&scheduler->root.spawned));
    ceria__unlock(&scheduler->root.lock);
}
