/* Shares out the root's short jobs a batch at a time. They are in flight like any others, but wait for each
 * other through lanes instead of edges. The batch counts as one more job, until its last lane has ended. */
#include "../workers/brevity.h"
#include "lanes.h"

enum {
    LONG_JOB_NANOSECONDS = 5000, /* on average; lanes cannot even out such a load */
    PAUSE_BATCHES = 16,          /* after one that was not worth it */
};

static void pause_batches(ceria__scope *root, uint64_t jobs) {
    ceria__poke(&root->next_batch, ceria__peek(&root->started) + jobs);
}

static ceria__job *end_batch(ceria__seat *seat, ceria__scope *root) {
    const ceria__lanes *const lanes = seat->scheduler->batch;
    const uint64_t time = ceria__now() - seat->scheduler->batch_start;
    if (2 * lanes->job_count < 3 * lanes->level_count ||
        time * lanes->count > lanes->job_count * LONG_JOB_NANOSECONDS)
        pause_batches(root, (uint64_t)PAUSE_BATCHES * lanes->job_count);
    seat->unsettled++;
    ceria__settle(seat);
    return NULL;
}

static ceria__job_list shift_brief_jobs(ceria__scope *root) {
    ceria__job_list *const backlog = &root->backlog, jobs = {.first = backlog->first};
    const size_t most = backlog->count < CERIA__MAX_BATCH ? backlog->count : CERIA__MAX_BATCH;
    ceria__job *job = jobs.first;
    for (; jobs.count < most; jobs.count++, jobs.last = job, job = job->next)
        if (!(jobs.last && job->task == jobs.last->task && job->traits == jobs.last->traits) &&
            !ceria__is_known_brief(root, job))
            break;
    backlog->first = job;
    backlog->count -= jobs.count;
    return jobs;
}

static ceria__job_list detach(ceria__scope *root) {
    ceria__job_list jobs = {0};
    ceria__take_lock(&root->lock);
    if (!ceria__peek(&root->solo) && !atomic_load(&root->in_flight)) {
        jobs = shift_brief_jobs(root);
        atomic_fetch_add(&root->in_flight, jobs.count);
        ceria__poke(&root->backlog_count, root->backlog.count);
    }
    ceria__unlock(&root->lock);
    return jobs;
}

static bool plan(ceria__scope *root, ceria__lanes *lanes, ceria__job_list jobs) {
    const uint64_t first = ceria__peek(&jobs.first->sequence);
    ceria__begin_plan(lanes);
    for (ceria__job *job; (job = ceria__shift_job(&jobs));) {
        if (!ceria__order_in_batch(root, job, lanes, first))
            return false;
        ceria__plan_job(lanes, job);
    }
    return ceria__deal_lanes(lanes);
}

ceria__job *ceria__start_batch(ceria__seat *seat) {
    ceria_scheduler *const scheduler = seat->scheduler;
    ceria__scope *const root = &scheduler->root;
    if (ceria__peek(&root->backlog_count) < CERIA__MIN_BATCH || !ceria__try_lock(&root->order_lock))
        return NULL;
    if (!scheduler->batch)
        scheduler->batch = ceria__make_lanes(root, CERIA__MAX_BATCH, end_batch);
    ceria__job_list jobs = scheduler->batch ? detach(root) : (ceria__job_list){0};
    const bool is_planned = jobs.count >= CERIA__MIN_BATCH && plan(root, scheduler->batch, jobs);
    if (is_planned) {
        atomic_fetch_add(&root->in_flight, 1);
        scheduler->batch_start = ceria__now();
    } else {
        if (jobs.count >= CERIA__MIN_BATCH)
            ceria__clear_regions(&root->regions); /* they name no other pending jobs, and these too early */
        ceria__put_back(root, &jobs);
        pause_batches(root, CERIA__MIN_BATCH);
    }
    ceria__unlock(&root->order_lock);
    if (is_planned && ceria__peek(&root->backlog_count))
        ceria__announce_work(root, 1, CERIA__ASLEEP); /* in case it stalls */
    return is_planned ? ceria__start_lanes(seat, scheduler->batch) : NULL;
}
