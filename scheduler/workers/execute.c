/* Takes one job from ready to ended. */
#include "../devices/coherence.h"
#include "../graphs/graph.h"
#include "../groups/fusion.h"
#include "../groups/lanes.h"
#include "../jobs/callback.h"
#include "../layer/layered.h"
#include "../observe/log.h"
#include "brevity.h"

static ceria_status call_body(ceria__seat *seat, ceria__job *job, ceria_call *call) {
    return ceria__call_body(seat, job, call);
}

static __attribute__((noinline)) ceria_status call_timed(ceria__seat *seat, ceria__job *job, ceria_call *call,
                                                         bool is_described) {
    if (seat->log)
        return ceria__call_observed(seat, job, call, is_described, call_body);
    seat->until_sample = UINT8_MAX; /* for its children */
    const uint64_t start = ceria__now();
    const ceria_status status = ceria__call_body(seat, job, call);
    ceria__note_sample(seat, job, ceria__now() - start);
    return status;
}

static CERIA__INLINE ceria_status call_once(ceria__seat *seat, ceria__job *job, bool is_described,
                                            ceria_error *error) {
    ceria_call call;
    ceria__make_call(&call, seat, job, error);
    return CERIA__RARELY(seat->until_sample-- == 0) ? call_timed(seat, job, &call, is_described)
                                                    : ceria__call_body(seat, job, &call);
}

/* Whether the seat should not commit itself to another job after this one. */
static bool is_goal_near(const ceria__goal *goal, const ceria__job *ending) {
    return goal->record == ending || ceria__should_leave(goal);
}

static CERIA__INLINE ceria__job *end(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    return ceria__end_job(seat, job, !is_goal_near(goal, job),
                          goal->kind == CERIA__WHILE_BRIEF && goal->scope->depth == 0);
}

static ceria__job *tell_and_end(ceria__seat *seat, ceria__job *job, const ceria_error *outcome,
                                const ceria__goal *goal) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria__notice *const notice = extras ? extras->notice : NULL;
    if (notice)
        ceria__fill_notice(notice, job, outcome);
    else if (extras && extras->done)
        ceria__call_back(seat, job, outcome);
    ceria__job *const next = end(seat, job, goal);
    if (notice)
        ceria__post_notice(seat->scheduler->loop, notice);
    return next;
}

void ceria__fail_job(const ceria__job *job, ceria_status status, ceria_error *error) {
    ceria__name_failure(job->task, status, error);
    ceria__note_failure(job, error);
}

ceria__job *ceria__conclude(ceria__seat *seat, ceria__job *job, ceria_status status, ceria_error *error,
                            const ceria__goal *goal) {
    static const ceria_error success = {CERIA_OK, ""};
    if (status == CERIA_OK)
        return tell_and_end(seat, job, &success, goal);
    ceria__fail_job(job, status, error);
    return tell_and_end(seat, job, error, goal);
}

static ceria__job *start_replay(ceria__seat *seat, ceria__job *job) {
    ceria__slice slice;
    ceria__begin_slice(seat->log, &slice, job);
    ceria__job *const next = ceria__start_replay(seat, job);
    ceria__end_slice(seat->log, &slice);
    return next;
}

static bool run_on_device(ceria__seat *seat, ceria__job *job, ceria_status *status, ceria_error *error) {
    ceria__slice slice;
    ceria__begin_slice(seat->log, &slice, job);
    const bool has_run = ceria__run_on_device(seat, job, status, error);
    ceria__end_slice(seat->log, &slice);
    return has_run;
}

static ceria_status call_checked(ceria__seat *seat, ceria__job *job, ceria_error *error) {
    ceria__slice slice;
    ceria__begin_slice(seat->log, &slice, job);
    const ceria_status status = ceria__call_checked(seat, job, error);
    ceria__end_slice(seat->log, &slice);
    return status;
}

static __attribute__((noinline)) ceria__job *run_special(ceria__seat *seat, ceria__job *job,
                                                         const ceria__goal *goal, ceria_error *error) {
    const ceria__extras *const extras = ceria__job_extras(job);
    ceria_status status = CERIA_OK;
    ceria__describe_job(seat->log, job, ceria__kind_of(job));
    if (job->traits & CERIA__IS_REPLAY)
        return start_replay(seat, job);
    if (job->traits & CERIA__IS_EMPTY)
        return ceria__conclude(seat, job, status, error, goal);
    if (extras && extras->device && run_on_device(seat, job, &status, error))
        return ceria__conclude(seat, job, status, error, goal);
    if (extras && extras->has_buffers) {
        status = ceria__bring_to_host(job, error);
        if (status == CERIA_OK && seat->scheduler->checks && !(job->traits & CERIA__IS_STRIP))
            return ceria__conclude(seat, job, call_checked(seat, job, error), error, goal);
    }
    if (status == CERIA_OK && job->traits & CERIA__HAS_CHUNKS)
        return ceria__run_range(seat, job, goal);
    return ceria__conclude(seat, job, status ? status : call_once(seat, job, true, error), error, goal);
}

static __attribute__((noinline)) ceria__job *run_errand(ceria__seat *seat, ceria__job *job,
                                                        const ceria__goal *goal) {
    ceria_error outcome;
    return ceria__run_errand(seat, job, &outcome.status, &outcome) ? tell_and_end(seat, job, &outcome, goal)
                                                                   : NULL;
}

static ceria__job *run_job(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    const unsigned traits = job->traits;
    if (CERIA__RARELY(traits & (CERIA__IS_LANE | CERIA__IS_REPLAY | CERIA__MAY_FUSE | CERIA__IS_ERRAND))) {
        if (traits & CERIA__IS_ERRAND)
            return run_errand(seat, job, goal);
        if (traits & CERIA__IS_LANE)
            return ceria__run_lane(seat, job);
        if (traits & CERIA__IS_REPLAY && ceria__is_replaying(job))
            return ceria__continue_replay(seat, job, goal);
        if (ceria__job_fusion(job))
            return ceria__run_fused(seat, job, goal);
    }
    ceria_error error;
    error.message[0] = '\0';
    if (CERIA__RARELY(atomic_load(&job->scope->is_tainted)) && !(traits & CERIA__IS_CHORE) &&
        ceria__check_inputs(job, &error) != CERIA_OK)
        return tell_and_end(seat, job, &error, goal);
    if (CERIA__RARELY(ceria__is_job_cancelled(job)) && !(traits & CERIA__IS_CHORE))
        return ceria__conclude(seat, job, CERIA_CANCELLED, &error, goal);
    if (traits & ~(unsigned)(CERIA__OWNS_PAYLOAD | CERIA__IS_NODE))
        return run_special(seat, job, goal, &error);
    const ceria_status status = call_once(seat, job, false, &error);
    return CERIA__RARELY(status) ? ceria__conclude(seat, job, status, &error, goal) : end(seat, job, goal);
}

void ceria__run_unended(ceria__seat *seat, ceria__job *job) {
    ceria_error error;
    error.message[0] = '\0';
    if (!CERIA__RARELY(atomic_load(&job->scope->is_tainted)) ||
        ceria__check_inputs(job, &error) == CERIA_OK) {
        const ceria_status status =
            ceria__is_job_cancelled(job) ? CERIA_CANCELLED : call_once(seat, job, false, &error);
        if (CERIA__RARELY(status != CERIA_OK))
            ceria__fail_job(job, status, &error);
    }
}

void ceria__run_jobs(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    while (job)
        job = run_job(seat, job, goal);
}
