/* Runs the root's fine-grained jobs in batches, each by a static schedule (schedule.h). The jobs are in
 * flight as usual, but the schedule orders them in place of edges. The batch itself counts as one more job in
 * flight until its last worklist ends.
 *
 * Spawning and planning a batch takes about as long as running it. So the worklist of the worker that planned
 * it ends early, and the other workers run the batch's "tail" while that one prepares the next. The next
 * batch starts when the tail has ended, so no edge leads from one batch to another.
 *
 * Invariant: a batch is planned and started only under the root's order lock, and after it has last ended. */
#include "../base/counts.h"
#include "granularity.h"
#include "schedule.h"

#include <stdlib.h>

enum {
    LONGEST_PAUSE = 32, /* batches to skip after a series of them that were slower than running in order */
    LONGEST_TAIL = CERIA__MAX_BATCH * 3 / 4,
    LONGEST_WAIT = 80000, /* nanoseconds, for the last batch's tail */
    TURNS_PER_CLOCK = 8,
};

typedef struct batch {
    ceria__schedule *schedule;
    uint64_t first_sequence;
    uint64_t planning, start; /* how long it took to plan, and when it started */
    bool is_followed;         /* probably, by a full batch */
    size_t tail;
    _Atomic uint64_t end; /* when it ended, or 0 while it is busy */
} batch;

typedef struct ceria__batches {
    batch both[2];
    unsigned latest;
    unsigned caller_visits; /* when the latest batch started */
    size_t tail;            /* for a batch that a full one will follow */
    atomic_uint pause;      /* batches that were last skipped; written by whoever ends a batch */
} ceria__batches;

void ceria__free_batches(ceria__batches *batches) {
    for (size_t i = 0; batches && i < 2; i++)
        ceria__free_schedule(batches->both[i].schedule);
    free(batches);
}

static batch *batch_of(const ceria__schedule *schedule) {
    batch *const both = schedule->scope->scheduler->batches->both;
    return &both[both[1].schedule == schedule];
}

static void pause_batches(ceria__scope *root, uint64_t jobs) {
    if (root->scheduler->forced_way == CERIA__WAYS)
        ceria__store_relaxed(&root->next_batch, ceria__load_relaxed(&root->started) + jobs);
}

/* True if the batch kept its planner for longer than running all the jobs would have. */
static bool was_slow(const batch *ended, uint64_t time, unsigned job_time) {
    const size_t jobs = ended->schedule->job_count, count = ended->schedule->count;
    const size_t shared = (jobs - ended->tail) * (count - 1); /* in proportion to the time before the tail */
    return count == 1 || ended->planning + time * shared / (shared + ended->tail * count) > jobs * job_time;
}

static ceria__job *end_batch(ceria__worker *worker, ceria__schedule *schedule) {
    ceria__scope *const root = schedule->scope;
    ceria__batches *const batches = worker->scheduler->batches;
    batch *const ended = batch_of(schedule);
    const uint64_t now = ceria__now();
    const unsigned pause =
        was_slow(ended, now - ended->start, ceria__job_time(worker))
            ? (unsigned)ceria__smaller(2 * ceria__load_relaxed(&batches->pause) + 1, LONGEST_PAUSE)
            : 0;
    ceria__store_relaxed(&batches->pause, pause);
    if (pause > 1)
        pause_batches(root, (uint64_t)pause * schedule->job_count);
    atomic_compare_exchange_strong(&root->batch, &schedule, NULL); /* unless the next has started */
    atomic_store(&ended->end, now);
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
static void resume_batch(ceria__schedule *schedule, ceria__job_list running, ceria__job_list unstarted) {
    ceria__scope *const root = schedule->scope;
    const uint64_t first = batch_of(schedule)->first_sequence;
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
    batch_of(schedule)->is_followed = false; /* its end says nothing about its tail */
    atomic_store(&root->batch, NULL);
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
    for (; jobs.count < most; jobs.count++, jobs.last = job, job = job->next) {
        ceria__prefetch_job(job->successors.ahead);
        if (!ceria__is_short_job(root, job) ||
            ceria__load_relaxed(&job->sequence) != ceria__load_relaxed(&jobs.first->sequence) + jobs.count)
            break;
    }
    backlog->first = job;
    backlog->count -= jobs.count;
    return jobs;
}

/* While there is a batch, no other job of the backlog is running. */
static ceria__job_list detach(ceria__scope *root, bool follows_batch) {
    ceria__job_list jobs = {0};
    ceria__take_lock(&root->lock);
    if (!ceria__load_relaxed(&root->serial) && (follows_batch || !atomic_load(&root->in_flight))) {
        jobs = shift_fine_grained_jobs(root);
        atomic_fetch_add(&root->in_flight, jobs.count);
        ceria__store_relaxed(&root->backlog_count, root->backlog.count);
        if (jobs.count < CERIA__MIN_BATCH)
            pause_batches(root, CERIA__MIN_BATCH);
    }
    ceria__unlock(&root->lock);
    return jobs;
}

static bool plan(ceria__scope *root, batch *next, ceria__job_list jobs) {
    next->first_sequence = ceria__load_relaxed(&jobs.first->sequence);
    ceria__begin_plan(next->schedule);
    for (ceria__job *job; (job = ceria__shift_job(&jobs));) {
        if (!ceria__order_in_batch(root, job, next->schedule, next->first_sequence))
            return false;
        ceria__plan_job(next->schedule, job);
    }
    return ceria__assign_worklists(next->schedule, next->tail);
}

static ceria__batches *make_batches(ceria__scope *root) {
    ceria__batches *const batches = calloc(1, sizeof *batches);
    for (size_t i = 0; batches && i < 2; i++) {
        atomic_init(&batches->both[i].end, 1);
        if (!(batches->both[i].schedule = ceria__make_schedule(root, CERIA__MAX_BATCH, &batch_ops))) {
            ceria__free_batches(batches);
            return NULL;
        }
    }
    return batches;
}

/* Nobody can revoke the batch meanwhile, so the wait is short. */
static bool ends_soon(const batch *last) {
    ceria__spin_timer wait = {LONGEST_WAIT, .turns_per_clock = TURNS_PER_CLOCK};
    while (!atomic_load(&last->end))
        if (!ceria__spin(&wait))
            return false;
    return true;
}

/* Moves the tail's length halfway to where it would have ended just as the planner was ready. If the program
 * has waited for its jobs in between, the tail was of no use. */
static void fit_tail(ceria__batches *batches, const ceria__worker *planner, uint64_t start, uint64_t ready) {
    const batch *const last = &batches->both[batches->latest];
    const unsigned visits = ceria__load_relaxed(&planner->scheduler->caller_visits);
    const int64_t tail = (int64_t)batches->tail, gap = (int64_t)(ready - atomic_load(&last->end)),
                  most = (int64_t)(ready - start);
    const int64_t idle = gap < most ? gap : most; /* the program may have paused, so move in small steps */
    const int64_t fitted = visits - batches->caller_visits > 1
                               ? tail - tail / 4
                               : tail + idle * ((int64_t)last->schedule->count - 1) /
                                            (2 * (int64_t)ceria__job_time(planner) + 1);
    if (last->is_followed)
        batches->tail = fitted < 0 ? 0 : ceria__smaller((size_t)fitted, LONGEST_TAIL);
    batches->caller_visits = visits;
}

static bool has_only_its_tail_left(const ceria__schedule *schedule) {
    return ceria__step_at(atomic_load(&schedule->all[0].cursor.position)) == schedule->all[0].count;
}

/* The caller holds the order lock. */
static ceria__schedule *prepare_batch(ceria__worker *worker, ceria__batches *batches, bool is_spawner) {
    ceria__scope *const root = &worker->scheduler->root;
    batch *const last = &batches->both[batches->latest], *const next = &batches->both[!batches->latest];
    const bool follows_batch = atomic_load(&root->batch) != NULL;
    if (!atomic_load(&next->end) || (follows_batch && !has_only_its_tail_left(last->schedule)))
        return NULL;
    const uint64_t start = ceria__now();
    ceria__job_list jobs = detach(root, follows_batch);
    if (jobs.count < CERIA__MIN_BATCH) {
        ceria__put_back(root, &jobs);
        return NULL;
    }
    next->is_followed = jobs.count >= CERIA__MAX_BATCH - 1 &&
                        (is_spawner || ceria__load_relaxed(&root->backlog_count) >= CERIA__MAX_BATCH / 2);
    next->tail = next->is_followed ? batches->tail : 0;
    const bool is_planned = plan(root, next, jobs);
    const uint64_t ready = ceria__now();
    if (!is_planned || !ends_soon(last)) {
        ceria__undo_batch_order(root, jobs);
        ceria__put_back(root, &jobs);
        batches->tail /= 2;
        if (!is_planned)
            pause_batches(root, CERIA__MIN_BATCH);
        else if (atomic_load(&root->batch))
            ceria__revoke_schedule(last->schedule);
        return NULL;
    }
    fit_tail(batches, worker, start, ready);
    batches->latest = !batches->latest;
    next->planning = ready - start;
    next->start = ceria__now();
    ceria__store_relaxed(&next->end, 0);
    atomic_fetch_add(&root->in_flight, 1);
    ceria__rewind_schedule(next->schedule);
    atomic_store(&root->batch, next->schedule);
    return next->schedule;
}

ceria__job *ceria__start_batch(ceria__worker *worker, bool is_spawner) {
    ceria_scheduler *const scheduler = worker->scheduler;
    ceria__scope *const root = &scheduler->root;
    if (ceria__load_relaxed(&root->backlog_count) < CERIA__MIN_BATCH || !ceria__try_lock(&root->order_lock))
        return NULL;
    if (!scheduler->batches && !(scheduler->batches = make_batches(root)))
        pause_batches(root, CERIA__MIN_BATCH);
    ceria__schedule *const schedule =
        scheduler->batches ? prepare_batch(worker, scheduler->batches, is_spawner) : NULL;
    ceria__unlock(&root->order_lock);
    if (schedule)
        worker->planned_batch = schedule;
    return schedule ? ceria__start_schedule(worker, schedule, 0) : NULL;
}
