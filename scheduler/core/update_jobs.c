/* Runs jobs with updates that commute. updates.h describes them. */
#include "accumulators.h"
#include "buffer.h"
#include "join.h"
#include "updates.h"
#include "work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Locks ---- */

static ceria__update *update_run_by(const ceria__job *runner) {
    return ceria__update_of(runner->kind == CERIA__EARLY_START ? ceria__job_started_by(runner) : runner);
}

/* Takes all of a job's locks, or else makes `runner` wait for one. */
static bool take_or_wait(ceria__job *runner) {
    ceria__update *const update = update_run_by(runner);
    for (size_t i = 0; i < update->view_count; i++)
        if (update->views[i].lock->is_held) {
            ceria__append_job(&update->views[i].lock->waiters, runner);
            return false;
        }
    for (size_t i = 0; i < update->view_count; i++)
        update->views[i].lock->is_held = true;
    return update->holds_locks = true;
}

/* If this returns false, `runner` is queued again once it has been given the locks. */
static bool lock_views(ceria__job *runner) {
    const ceria__update *const update = update_run_by(runner);
    if (!update->view_count || update->holds_locks)
        return true;
    ceria__updates *const updates = runner->scope->updates;
    ceria__take_lock(&updates->lock);
    const bool has_locks = take_or_wait(runner);
    ceria__unlock(&updates->lock);
    return has_locks;
}

static void unlock_views(ceria__worker *worker, const ceria__job *job) {
    ceria__update *const update = ceria__update_of(job);
    if (!update->holds_locks)
        return;
    update->holds_locks = false;
    ceria__job_list ready = {0};
    ceria__take_lock(&job->scope->updates->lock);
    for (size_t i = 0; i < update->view_count; i++)
        update->views[i].lock->is_held = false;
    for (size_t i = 0; i < update->view_count; i++) {
        ceria__view_lock *const lock = update->views[i].lock;
        for (ceria__job *waiter; !lock->is_held && (waiter = ceria__shift_job(&lock->waiters));)
            if (take_or_wait(waiter))
                ceria__append_job(&ready, waiter);
    }
    ceria__unlock(&job->scope->updates->lock);
    if (ready.count)
        ceria__offer_jobs(job->scope, worker, &ready);
}

/* ---- Early starts ---- */

/* Lets the jobs that follow the other views go on. */
static void pass_early_start(ceria__worker *worker, const ceria__job *job) {
    ceria__job *const start = ceria__update_of(job)->early_start;
    ceria__job_list ready = {0};
    ceria__pass_joins(&worker->cache, &(ceria__job_list){start, start, 1}, &ready);
    if (ready.count)
        ceria__offer_jobs(job->scope, worker, &ready);
}

/* Returns the job if its turn has come. */
static ceria__job *await_turn(ceria__worker *worker, ceria__job *job) {
    unlock_views(worker, job);
    return atomic_fetch_sub(&job->blockers, 1) == 1 ? job : NULL;
}

/* Bringing views back from a device would bring the accumulators too, while earlier jobs still use them. */
static bool involves_devices(const ceria__job *job) {
    if (!(job->flags & CERIA__HAS_BUFFERS) || !atomic_load(&job->scope->scheduler->has_devices))
        return false;
    bool involves = job->wait_count > 0;
    for (size_t i = 0; i < ceria__view_count(job); i++)
        involves |= ceria__needs_coherence(ceria__extras_of(job)->buffers[i], i >= job->in_count);
    return involves;
}

/* Failures are recorded only in a job's turn, or earlier users of its accumulators would see the poison.
 * Until then, its early start is not passed. */
ceria__job *ceria__run_early_start(ceria__worker *worker, ceria__job *start, const ceria__goal *goal,
                                   ceria_error *error) {
    ceria__job *const job = ceria__job_started_by(start);
    if (ceria__will_be_skipped(job) || ceria__is_job_cancelled(job) || involves_devices(job))
        return await_turn(worker, job);
    if (!lock_views(start))
        return NULL;
    ceria__update_of(job)->stage = CERIA__RUNNING_EARLY;
    ceria__trace_job(worker, job);
    return ceria__run_on_cpu(worker, job, goal, error);
}

static ceria__job *end_early_body(ceria__worker *worker, ceria__job *job, ceria_status status,
                                  const ceria_error *error) {
    ceria__update *const update = ceria__update_of(job);
    update->stage = CERIA__RAN_EARLY;
    update->status = status;
    update->message = status ? strdup(error->message) : NULL;
    unlock_views(worker, job);
    if (status == CERIA_OK) {
        pass_early_start(worker, job);
        ceria__merge_copies(job);
    }
    return await_turn(worker, job);
}

/* ---- The job itself ---- */

/* For an outcome that has been recorded. A graph's node runs again, so its stage is reset. */
static ceria__job *end_update(ceria__worker *worker, ceria__job *job, const ceria_error *outcome,
                              const ceria__goal *goal) {
    if (job->kind == CERIA__UPDATE_JOB) {
        ceria__update *const update = ceria__update_of(job);
        unlock_views(worker, job);
        if (update->early_start && (update->stage != CERIA__RAN_EARLY || update->status != CERIA_OK))
            pass_early_start(worker, job);
        update->stage = CERIA__NOT_STARTED;
    }
    return ceria__notify_and_end(worker, job, outcome, goal);
}

ceria__job *ceria__finish_update(ceria__worker *worker, ceria__job *job, ceria_status status,
                                 ceria_error *error, const ceria__goal *goal) {
    static const ceria_error success = {CERIA_OK, ""};
    if (job->kind == CERIA__UPDATE_JOB && ceria__update_of(job)->stage == CERIA__RUNNING_EARLY)
        return end_early_body(worker, job, status, error);
    ceria__close_copies(job, status == CERIA_OK);
    if (status != CERIA_OK)
        ceria__fail_job(job, status, error);
    return end_update(worker, job, status ? error : &success, goal);
}

ceria__job *ceria__run_update_job(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                  ceria_error *error) {
    ceria__update *const update = ceria__update_of(job);
    if (update->stage == CERIA__RAN_EARLY) {
        if (update->message)
            snprintf(error->message, sizeof error->message, "%s", update->message);
        free(update->message);
        return ceria__finish_update(worker, job, update->status, error, goal);
    }
    if (!lock_views(job))
        return NULL;
    if (!ceria__may_start(job, error))
        return end_update(worker, job, error, goal);
    ceria__trace_job(worker, job);
    return ceria__run_on_cpu(worker, job, goal, error);
}
