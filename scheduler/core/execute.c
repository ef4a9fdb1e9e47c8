/* Takes one job from ready to ended. */
#include "../devices/coherence.h"
#include "../fusion/fusion.h"
#include "../graphs/graph.h"
#include "../trace/log.h"
#include "callback.h"
#include "granularity.h"
#include "layer.h"
#include "schedule.h"

static ceria_status call_body(ceria__worker *worker, ceria__job *job, ceria_call *call) {
    return ceria__call_body(worker, job, call);
}

static __attribute__((noinline)) ceria_status call_timed(ceria__worker *worker, ceria__job *job,
                                                         ceria_call *call, bool is_described) {
    if (worker->log)
        return ceria__call_traced(worker, job, call, is_described, call_body);
    worker->until_sample = UINT8_MAX; /* for its children */
    const uint64_t start = ceria__now();
    const ceria_status status = ceria__call_body(worker, job, call);
    ceria__note_sample(worker, job, ceria__now() - start);
    return status;
}

static CERIA__INLINE ceria_status call_once(ceria__worker *worker, ceria__job *job, bool is_described,
                                            ceria_error *error) {
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    return CERIA__RARELY(worker->until_sample-- == 0) ? call_timed(worker, job, &call, is_described)
                                                      : ceria__call_body(worker, job, &call);
}

/* Whether the worker should not commit itself to another job after this one. */
static bool is_goal_near(const ceria__goal *goal, const ceria__job *ending) {
    return goal->record == ending || ceria__should_leave(goal);
}

static CERIA__INLINE ceria__job *end(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    return ceria__end_job(worker, job, !is_goal_near(goal, job),
                          goal->kind == CERIA__WHILE_FINE_GRAINED && goal->scope->depth == 0);
}

static ceria__job *notify_and_end(ceria__worker *worker, ceria__job *job, const ceria_error *outcome,
                                  const ceria__goal *goal) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria__completion *const completion = extras ? extras->completion : NULL;
    if (completion)
        ceria__fill_completion(completion, job, outcome);
    else if (extras && extras->done)
        ceria__call_back(worker, job, outcome);
    ceria__job *const next = end(worker, job, goal);
    if (completion)
        ceria__post_completion(worker->scheduler->loop, completion);
    return next;
}

void ceria__fail_job(const ceria__job *job, ceria_status status, ceria_error *error) {
    ceria__name_failure(job->task, status, error);
    ceria__note_failure(job, error);
}

ceria__job *ceria__finish_job(ceria__worker *worker, ceria__job *job, ceria_status status, ceria_error *error,
                              const ceria__goal *goal) {
    static const ceria_error success = {CERIA_OK, ""};
    if (status == CERIA_OK)
        return notify_and_end(worker, job, &success, goal);
    ceria__fail_job(job, status, error);
    return notify_and_end(worker, job, error, goal);
}

static ceria__job *start_replay(ceria__worker *worker, ceria__job *job) {
    ceria__slice slice;
    ceria__begin_slice(worker->log, &slice, job);
    ceria__job *const next = ceria__start_replay(worker, job);
    ceria__end_slice(worker->log, &slice);
    return next;
}

static bool run_on_device(ceria__worker *worker, ceria__job *job, ceria_status *status, ceria_error *error) {
    ceria__slice slice;
    ceria__begin_slice(worker->log, &slice, job);
    const bool has_run = ceria__run_on_device(worker, job, status, error);
    ceria__end_slice(worker->log, &slice);
    return has_run;
}

static ceria_status call_checked(ceria__worker *worker, ceria__job *job, ceria_error *error) {
    ceria__slice slice;
    ceria__begin_slice(worker->log, &slice, job);
    const ceria_status status = ceria__call_checked(worker, job, error);
    ceria__end_slice(worker->log, &slice);
    return status;
}

static __attribute__((noinline)) ceria__job *run_special(ceria__worker *worker, ceria__job *job,
                                                         const ceria__goal *goal, ceria_error *error) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria_status status = CERIA_OK;
    ceria__describe_job(worker->log, job, ceria__kind_of(job));
    if (job->flags & CERIA__IS_REPLAY)
        return start_replay(worker, job);
    if (job->flags & CERIA__IS_EMPTY)
        return ceria__finish_job(worker, job, status, error, goal);
    if (extras && extras->device && run_on_device(worker, job, &status, error))
        return ceria__finish_job(worker, job, status, error, goal);
    if (extras && extras->has_buffers) {
        status = ceria__bring_to_host(job, error);
        if (status == CERIA_OK && worker->scheduler->checks && !(job->flags & CERIA__IS_PARTITION))
            return ceria__finish_job(worker, job, call_checked(worker, job, error), error, goal);
    }
    if (status == CERIA_OK && job->flags & CERIA__HAS_CHUNKS)
        return ceria__run_range(worker, job, goal);
    return ceria__finish_job(worker, job, status ? status : call_once(worker, job, true, error), error, goal);
}

static __attribute__((noinline)) ceria__job *run_async_job(ceria__worker *worker, ceria__job *job,
                                                           const ceria__goal *goal) {
    ceria_error outcome;
    return ceria__run_async_job(worker, job, &outcome.status, &outcome)
               ? notify_and_end(worker, job, &outcome, goal)
               : NULL;
}

static ceria__job *run_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    const unsigned flags = job->flags;
    if (CERIA__RARELY(flags & (CERIA__IS_WORKLIST | CERIA__IS_REPLAY | CERIA__MAY_FUSE | CERIA__IS_ASYNC))) {
        if (flags & CERIA__IS_ASYNC)
            return run_async_job(worker, job, goal);
        if (flags & CERIA__IS_WORKLIST)
            return ceria__run_worklist(worker, job);
        if (flags & CERIA__IS_REPLAY && ceria__is_replaying(job))
            return ceria__continue_replay(worker, job, goal);
        if (ceria__job_fusion(job))
            return ceria__run_fused(worker, job, goal);
    }
    ceria_error error;
    error.message[0] = '\0';
    if (CERIA__RARELY(atomic_load(&job->scope->has_poison)) && !(flags & CERIA__IS_INTERNAL) &&
        ceria__check_inputs(job, &error) != CERIA_OK)
        return notify_and_end(worker, job, &error, goal);
    if (CERIA__RARELY(ceria__is_job_cancelled(job)) && !(flags & CERIA__IS_INTERNAL))
        return ceria__finish_job(worker, job, CERIA_CANCELLED, &error, goal);
    if (flags & ~(unsigned)(CERIA__OWNS_PAYLOAD | CERIA__IS_NODE))
        return run_special(worker, job, goal, &error);
    const ceria_status status = call_once(worker, job, false, &error);
    return CERIA__RARELY(status) ? ceria__finish_job(worker, job, status, &error, goal)
                                 : end(worker, job, goal);
}

void ceria__run_unended(ceria__worker *worker, ceria__job *job) {
    ceria_error error;
    error.message[0] = '\0';
    if (!CERIA__RARELY(atomic_load(&job->scope->has_poison)) ||
        ceria__check_inputs(job, &error) == CERIA_OK) {
        const ceria_status status =
            ceria__is_job_cancelled(job) ? CERIA_CANCELLED : call_once(worker, job, false, &error);
        if (CERIA__RARELY(status != CERIA_OK))
            ceria__fail_job(job, status, &error);
    }
}

void ceria__run_jobs(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    while (job)
        job = run_job(worker, job, goal);
}
