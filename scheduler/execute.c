/* Takes one job from ready to ended. */
#include "callback.h"
#include "coherence.h"
#include "work.h"

enum {
    BRIEF_NANOSECONDS = 250, /* about what it costs to hand a job to another core */
    SAMPLE_EVERY = 8,
    SAMPLE_BRIEF_EVERY = 61,
    VOTES_FOR_BRIEF = 4,
};

static void note_brief_task(ceria__scope *scope, const ceria_task *task) {
    for (size_t i = 0; i < CERIA__BRIEF_TASKS; i++)
        if (ceria__peek(&scope->brief_tasks[i]) == task)
            return;
    for (size_t i = CERIA__BRIEF_TASKS - 1; i > 0; i--)
        ceria__poke(&scope->brief_tasks[i], ceria__peek(&scope->brief_tasks[i - 1]));
    ceria__poke(&scope->brief_tasks[0], task);
}

/* A single long sample may be a cache miss or an interrupt, so the verdict changes slowly. */
static void vote(ceria__seat *seat, const ceria__job *job, uint64_t nanoseconds) {
    ceria__scope *const scope = job->scope;
    if (nanoseconds < BRIEF_NANOSECONDS) {
        seat->brief_votes += seat->brief_votes < VOTES_FOR_BRIEF;
        note_brief_task(scope, job->task);
    } else {
        seat->brief_votes -= seat->brief_votes < 2 ? seat->brief_votes : 2;
    }
    const bool was_brief = ceria__peek(&scope->is_brief);
    if (seat->brief_votes == (was_brief ? 0 : VOTES_FOR_BRIEF))
        ceria__poke(&scope->is_brief, !was_brief);
    seat->until_sample = seat->brief_votes == VOTES_FOR_BRIEF ? SAMPLE_BRIEF_EVERY : SAMPLE_EVERY;
}

static ceria_status call_once(ceria__seat *seat, ceria__job *job, ceria_error *error) {
    ceria_call call = ceria__whole_call(seat, job, error);
    if (!CERIA__RARELY(seat->until_sample-- == 0))
        return ceria__call_body(seat, job, &call);
    seat->until_sample = SAMPLE_BRIEF_EVERY; /* for its children */
    const uint64_t start = ceria__now();
    const ceria_status status = ceria__call_body(seat, job, &call);
    vote(seat, job, ceria__now() - start);
    return status;
}

/* Whether the seat should not commit itself to another job. */
static bool is_goal_near(const ceria__goal *goal, const ceria__job *ending) {
    if (goal->kind == CERIA__UNTIL_STOPPED || goal->kind == CERIA__WHILE_BRIEF)
        return false;
    if (goal->kind == CERIA__UNTIL_FEWER && goal->count == 0 && goal->scope == ending->scope)
        return false;
    return goal->id == ceria__job_id(ending) || ceria__is_reached(goal) ||
           (goal->deadline && ceria__now() >= goal->deadline);
}

static ceria__job *end(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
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

ceria__job *ceria__conclude(ceria__seat *seat, ceria__job *job, ceria_status status, ceria_error *error,
                            const ceria__goal *goal) {
    static const ceria_error success = {CERIA_OK, ""};
    if (status == CERIA_OK)
        return tell_and_end(seat, job, &success, goal);
    ceria__name_failure(job->task, status, error);
    ceria__note_failure(job, error);
    return tell_and_end(seat, job, error, goal);
}

static ceria__job *run_job(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    ceria_error error;
    error.message[0] = '\0';
    if (CERIA__RARELY(atomic_load(&job->scope->is_tainted)) && !(job->traits & CERIA__IS_CHORE) &&
        ceria__check_inputs(job, &error) != CERIA_OK)
        return tell_and_end(seat, job, &error, goal);
    if (CERIA__RARELY(ceria__is_job_cancelled(job)) && !(job->traits & CERIA__IS_CHORE))
        return ceria__conclude(seat, job, CERIA_CANCELLED, &error, goal);

    ceria_status status = CERIA_OK;
    if (!(job->traits & CERIA__IS_EMPTY)) {
        const ceria__extras *const extras = ceria__job_extras(job);
        if (CERIA__RARELY(extras && extras->has_buffers))
            status = extras->device ? ceria__run_on_device(job, &error) : ceria__bring_to_host(job, &error);
        if (status == CERIA_OK && !(extras && extras->device)) {
            if (job->traits & CERIA__HAS_CHUNKS)
                return ceria__run_range(seat, job, goal);
            status = call_once(seat, job, &error);
        }
    }
    if (CERIA__RARELY(status != CERIA_OK || job->traits & CERIA__HAS_EXTRAS))
        return ceria__conclude(seat, job, status, &error, goal);
    return end(seat, job, goal);
}

void ceria__run_jobs(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    while (job)
        job = run_job(seat, job, goal);
}
