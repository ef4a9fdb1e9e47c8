/* Runs the root's fine-grained jobs in batches, each by a static schedule (schedule.h). The jobs are in
 * flight as usual, but the schedule orders them in place of edges. The batch itself counts as one more job in
 * flight until its last worklist ends. */
#include "granularity.h"
#include "schedule.h"

enum {
    PAUSE_BATCHES = 16
}; /* batches to skip after one that was too narrow, too long, or not worth its planning */

static void pause_batches(ceria__scope *root, uint64_t jobs) {
    if (root->scheduler->forced_way == CERIA__WAYS)
        ceria__store_relaxed(&root->next_batch, ceria__load_relaxed(&root->started) + jobs);
}

static ceria__job *end_batch(ceria__worker *worker, ceria__scope *root) {
    const ceria__schedule *const schedule = worker->scheduler->batch;
    const uint64_t time = ceria__now() - worker->scheduler->batch_start;
    if (worker->scheduler->batch_planning > time * (schedule->count - 1) ||
        2 * schedule->job_count < 3 * schedule->level_count ||
        time * schedule->count > schedule->job_count * 2 * CERIA__COARSE)
        pause_batches(root, (uint64_t)PAUSE_BATCHES * schedule->job_count);
    ceria__take_lock(&root->order_lock);
    ceria__store_relaxed(&root->has_batch, false);
    ceria__unlock(&root->order_lock);
    worker->unflushed++;
    ceria__flush_ended(worker);
    return NULL;
}

/* A worklist ends its jobs in groups, so it may hold some that have run while it is stuck in a long one. They
 * have no successors but unused join nodes, so marking them is enough. The record may belong to a later job
 * by now. */
static void mark_ended(ceria__scope *root, ceria__job *job, uint64_t sequence) {
    const uint64_t state = atomic_load(&job->state);
    if (!(state & CERIA__ENDED) && ceria__load_relaxed(&job->sequence) == sequence)
        ceria__flag_job(root->pool, state & ~CERIA__FLAGS, CERIA__ENDED);
}

/* No running job depends on one that has not started, so those can go back to the backlog and follow it. */
static void resume_batch(ceria__scope *root, ceria__job_list running, ceria__job_list unstarted) {
    const ceria__schedule *const schedule = root->scheduler->batch;
    const uint64_t first = root->scheduler->batch_sequence;
    enum { HAS_RUN, IS_RUNNING, IS_UNSTARTED };
    uint8_t stages[CERIA__MAX_BATCH] = {HAS_RUN};
    for (const ceria__job *job; (job = ceria__shift_job(&running));)
        stages[ceria__load_relaxed(&job->sequence) - first] = IS_RUNNING;
    ceria__undo_batch_order(root, unstarted);
    for (const ceria__job *job; (job = ceria__shift_job(&unstarted));)
        stages[ceria__load_relaxed(&job->sequence) - first] = IS_UNSTARTED;
    for (size_t i = 0; i < schedule->job_count; i++) {
        ceria__job *const job = ceria__planned_job_at(schedule, i);
        if (stages[i] == HAS_RUN)
            mark_ended(root, job, first + i);
        else if (stages[i] == IS_UNSTARTED)
            ceria__append_job(&unstarted, job);
        else if (!ceria__order_job(root, job, &(unsigned){0}))
            root->has_unordered_jobs = true;
    }
    ceria__store_relaxed(&root->has_batch, false);
    ceria__note_wrong_guess(root, CERIA__LOOK_INTERVAL);
    ceria__put_back(root, &unstarted);
    ceria__announce_work(root, unstarted.count);
    ceria__wake_waiters(root);
}

static const ceria__schedule_ops batch_ops = {end_batch, resume_batch};

/* A batch numbers its jobs by their sequence, in which a revoked batch may have left gaps. */
static ceria__job_list shift_fine_grained_jobs(ceria__scope *root) {
    ceria__job_list *const backlog = &root->backlog, jobs = {.first = backlog->first};
    const size_t most = backlog->count < CERIA__MAX_BATCH ? backlog->count : CERIA__MAX_BATCH;
    ceria__job *job = jobs.first;
    for (; jobs.count < most; jobs.count++, jobs.last = job, job = job->next)
        if (!ceria__is_short_job(root, job) ||
            ceria__load_relaxed(&job->sequence) != ceria__load_relaxed(&jobs.first->sequence) + jobs.count)
            break;
    backlog->first = job;
    backlog->count -= jobs.count;
    return jobs;
}

static ceria__job_list detach(ceria__scope *root) {
    ceria__job_list jobs = {0};
    ceria__take_lock(&root->lock);
    if (!ceria__load_relaxed(&root->serial) && !atomic_load(&root->in_flight)) {
        jobs = shift_fine_grained_jobs(root);
        atomic_fetch_add(&root->in_flight, jobs.count);
        ceria__store_relaxed(&root->backlog_count, root->backlog.count);
    }
    ceria__unlock(&root->lock);
    return jobs;
}

static bool plan(ceria__scope *root, ceria__schedule *schedule, ceria__job_list jobs) {
    const uint64_t first = root->scheduler->batch_sequence = ceria__load_relaxed(&jobs.first->sequence);
    ceria__begin_plan(schedule);
    for (ceria__job *job; (job = ceria__shift_job(&jobs));) {
        if (!ceria__order_in_batch(root, job, schedule, first))
            return false;
        ceria__plan_job(schedule, job);
    }
    return ceria__assign_worklists(schedule);
}

ceria__job *ceria__start_batch(ceria__worker *worker) {
    ceria_scheduler *const scheduler = worker->scheduler;
    ceria__scope *const root = &scheduler->root;
    if (ceria__load_relaxed(&root->backlog_count) < CERIA__MIN_BATCH || !ceria__try_lock(&root->order_lock))
        return NULL;
    if (!scheduler->batch)
        scheduler->batch = ceria__make_schedule(root, CERIA__MAX_BATCH, &batch_ops);
    const uint64_t start = ceria__now();
    ceria__job_list jobs = scheduler->batch ? detach(root) : (ceria__job_list){0};
    const bool is_planned = jobs.count >= CERIA__MIN_BATCH && plan(root, scheduler->batch, jobs);
    if (is_planned) {
        atomic_fetch_add(&root->in_flight, 1);
        scheduler->batch_start = ceria__now();
        scheduler->batch_planning = scheduler->batch_start - start;
        ceria__rewind_schedule(scheduler->batch);
        ceria__store_relaxed(&root->has_batch, true);
    } else {
        if (jobs.count >= CERIA__MIN_BATCH)
            ceria__undo_batch_order(root, jobs);
        ceria__put_back(root, &jobs);
        pause_batches(root, CERIA__MIN_BATCH);
    }
    ceria__unlock(&root->order_lock);
    return is_planned ? ceria__start_schedule(worker, scheduler->batch) : NULL;
}
