/* Runs the shares of one job at once: each device's from a thread of its own, and the host's on the workers.
 */
#include "../core/spawn.h"
#include "coherence.h"
#include "dispatch.h"

static const ceria__part *part_of(const ceria_call *call) {
    return *(const ceria__part *const *)call->params;
}

/* A call for some of the part's indices, as the job's own body must see it. */
static ceria_status run_chunk(const ceria_call *call) {
    const ceria__part *const part = part_of(call);
    const size_t axis = ceria__line_axis(part->job);
    ceria_call own = *call;
    own.begin[axis] += part->begin;
    own.end[axis] += part->begin;
    own.range = part->job->range;
    own.params = ceria__job_params(part->job);
    return part->job->task->run(&own);
}

/* The part becomes a child, which the workers share as they would any range. */
static ceria_status run_as_parent(const ceria_call *call) {
    const ceria__part *const part = part_of(call);
    const ceria__job *const job = part->job;
    ceria__innermost->job = (ceria__job *)job; /* children see the real job as their parent */
    const ceria_task chunks = {
        .name = job->task->name, .params_size = sizeof part, .run = run_chunk, .grain = job->task->grain};
    ceria__descriptor descriptor = {.task = &chunks,
                                    .source = &(ceria_job){.params = &part},
                                    .in_count = job->in_count,
                                    .out_count = job->out_count,
                                    .flags = CERIA__HAS_CHUNKS,
                                    .range = {job->range[0], job->range[1], job->range[2]}};
    descriptor.range[ceria__line_axis(job)] = part->end - part->begin;
    for (size_t i = 0; i < ceria__view_count(job); i++) {
        descriptor.spans[i] = job->spans[i];
        descriptor.buffers[i] = ceria__job_extras(job)->buffers[i];
    }
    ceria_handle unused;
    const ceria_status status = ceria__submit_here(call->scheduler, &descriptor, &unused, call->error);
    return status ? status : ceria_wait_all(call->scheduler, call->error);
}

ceria_status ceria__run_on_workers(ceria__worker *worker, ceria__attempt *attempt) {
    static const ceria_task parent_task = {.name = "share", .run = run_as_parent};
    const ceria__part *const part = &attempt->part;
    const ceria__job *const job = part->job;
    const bool is_one_call = !part->is_cut && !(job->flags & CERIA__HAS_CHUNKS);
    ceria__job proxy = {.task = &parent_task, .scope = job->scope, .fp_mode = job->fp_mode};
    ceria_call call;
    ceria__make_call(&call, worker, job, attempt->error);
    if (!is_one_call)
        call.params = &part;

    attempt->has_begun = true;
    const uint64_t start = ceria__now();
    const ceria_status status = ceria__call_body(worker, is_one_call ? (ceria__job *)job : &proxy, &call);
    attempt->work = ceria__now() - start;
    return status;
}

static void *drive(void *argument) {
    ceria__share *const share = argument;
    const uint64_t start = ceria__now();
    share->status = ceria__try_device(&share->attempt);
    share->elapsed = ceria__now() - start;
    return NULL;
}

static void start_threads(ceria__share *shares, size_t count) {
    for (ceria__share *share = shares; share < shares + count; share++)
        share->has_thread = share->attempt.device && ceria_start_thread(&share->thread, drive, share);
}

static ceria_status conclude(ceria__worker *worker, const ceria__share *share, ceria_error *error) {
    ceria__attempt again = {.part = share->attempt.part, .error = error};
    if (share->status == CERIA_OK)
        return CERIA_OK;
    if (share->attempt.has_begun || !again.part.job->task->run)
        return ceria_set_error(error, share->status, "%s", share->error.message);
    const ceria_status status = ceria__prepare_part(&again.part, NULL, error);
    return status ? status : ceria__run_on_workers(worker, &again);
}

ceria_status ceria__run_shares(ceria__worker *worker, ceria__share *shares, size_t count,
                               ceria_error *error) {
    /* Prepare all shares first: one may need bytes from another's device, which is locked while it works. */
    ceria_status status = CERIA_OK;
    for (ceria__share *share = shares; share < shares + count && status == CERIA_OK; share++) {
        const ceria__attempt *const attempt = &share->attempt;
        const bool resides = attempt->device && ceria__can_reside(attempt->part.job, attempt->device);
        share->attempt.error = &share->error;
        status = ceria__prepare_part(&attempt->part, resides ? attempt->device : NULL, error);
    }
    if (status != CERIA_OK)
        return status;
    start_threads(shares, count);
    for (ceria__share *share = shares; share < shares + count; share++)
        if (!share->attempt.device) {
            share->status = ceria__run_on_workers(worker, &share->attempt);
            share->elapsed = share->attempt.work;
        } else if (!share->has_thread) {
            drive(share);
        }
    for (ceria__share *share = shares; share < shares + count; share++)
        if (share->has_thread)
            pthread_join(share->thread, NULL);
    for (size_t i = 0; i < count && status == CERIA_OK; i++)
        status = conclude(worker, &shares[i], error);
    return status;
}
