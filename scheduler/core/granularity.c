#include "granularity.h"

/* Times are in nanoseconds. */
enum {
    FINE_GRAINED = 2500,      /* limit for the root's jobs, which can be shared in batches */
    FINE_GRAINED_CHILD = 400, /* limit for children: about the cost of handing a job to another core */
    WORTH_A_BATCH = 130,      /* shorter jobs gain nothing from a batch; includes the cost of timing */
    SAMPLE_EVERY = 7,
    SAMPLE_FINE_GRAINED_EVERY = 61,
    VOTES_FOR_FINE_GRAINED = 4,

    WATCH = 1500, /* how long a backlog is watched, plus the time of a few jobs */
    STALL = 500,  /* a longer gap between jobs, plus a job's time, is a stall */
    LOOK_INTERVAL =
        8000, /* least time between looks at a flowing backlog; each costs the spawner a cache miss */
    IN_FLIGHT_JOBS = 64, /* jobs in flight that may run before any is seen to end */
    FUSION_WAIT = 15000,
};

static void note_fine_grained_task(ceria__scope *scope, const ceria_task *task) {
    for (size_t i = 0; i < CERIA__FINE_GRAINED_TASKS; i++)
        if (ceria__load_relaxed(&scope->fine_grained_tasks[i]) == task)
            return;
    for (size_t i = CERIA__FINE_GRAINED_TASKS - 1; i > 0; i--)
        ceria__store_relaxed(&scope->fine_grained_tasks[i],
                             ceria__load_relaxed(&scope->fine_grained_tasks[i - 1]));
    ceria__store_relaxed(&scope->fine_grained_tasks[0], task);
}

/* Every job reads these cache lines, so they are written only when the time has really changed. */
static void note_typical(ceria__worker *worker, ceria__scope *scope, unsigned sample) {
    worker->typical_time = sample < worker->typical_time ? (worker->typical_time + sample) / 2
                                                         : (7 * worker->typical_time + sample) / 8;
    const unsigned time = worker->typical_time, known = ceria__load_relaxed(&scope->typical_time);
    if (time > known + known / 2 || time < known - known / 3) {
        ceria__store_relaxed(&scope->typical_time, time);
        ceria__store_relaxed(&scope->is_worth_batches,
                             time >= WORTH_A_BATCH && worker->scheduler->worker_count > 1);
    }
}

/* One long sample may be a cache miss or an interrupt, so it takes several to change `is_fine_grained`. */
void ceria__note_sample(ceria__worker *worker, const ceria__job *job, uint64_t nanoseconds) {
    ceria__scope *const scope = job->scope;
    if (nanoseconds < (scope->depth ? FINE_GRAINED_CHILD : FINE_GRAINED)) {
        worker->fine_grained_votes += worker->fine_grained_votes < VOTES_FOR_FINE_GRAINED;
        if (scope == &worker->scheduler->root) {
            note_fine_grained_task(scope, job->task);
            note_typical(worker, scope, (unsigned)nanoseconds);
        }
    } else {
        worker->fine_grained_votes -= worker->fine_grained_votes < 2 ? worker->fine_grained_votes : 2;
    }
    const bool was_fine_grained = ceria__load_relaxed(&scope->is_fine_grained);
    if (worker->fine_grained_votes == (was_fine_grained ? 0 : VOTES_FOR_FINE_GRAINED))
        ceria__store_relaxed(&scope->is_fine_grained, !was_fine_grained);
    worker->until_sample =
        worker->fine_grained_votes == VOTES_FOR_FINE_GRAINED ? SAMPLE_FINE_GRAINED_EVERY : SAMPLE_EVERY;
}

static uint64_t progress_of(const ceria__scope *scope) {
    return ceria__load_relaxed(&scope->spawned) + ceria__load_relaxed(&scope->started);
}

static ceria__flow start_watch(ceria__scope *scope, uint64_t now, uint64_t at_least, ceria__flow verdict) {
    const size_t in_flight = ceria__load_relaxed(&scope->in_flight);
    /* Jobs in flight are seen to end only in batches. */
    const uint64_t time =
        WATCH + (in_flight ? IN_FLIGHT_JOBS : 4) * ceria__load_relaxed(&scope->typical_time);
    ceria__store_relaxed(&scope->watch.progress, progress_of(scope));
    ceria__store_relaxed(&scope->watch.in_flight, in_flight);
    ceria__store_relaxed(&scope->watch.start, now);
    ceria__store_relaxed(&scope->watch.end, now + (time > at_least ? time : at_least));
    ceria__store_relaxed(&scope->watch.verdict, verdict);
    return verdict;
}

ceria__flow ceria__watch_flow(ceria__scope *scope) {
    const uint64_t end = ceria__load_relaxed(&scope->watch.end);
    if (!end)
        return ceria__load_relaxed(&scope->backlog_count)
                   ? start_watch(scope, ceria__now(), 0, CERIA__UNDECIDED)
                   : CERIA__NO_BACKLOG;
    const uint64_t now = ceria__now(), start = ceria__load_relaxed(&scope->watch.start);
    if (now < end)
        return (ceria__flow)ceria__load_relaxed(&scope->watch.verdict);
    const uint64_t progress = progress_of(scope) - ceria__load_relaxed(&scope->watch.progress);
    const bool is_moving =
        ceria__load_relaxed(&scope->in_flight) != ceria__load_relaxed(&scope->watch.in_flight) ||
        ceria__load_relaxed(&scope->order_lock.is_held);
    if (is_moving || progress * (STALL + 2 * ceria__load_relaxed(&scope->typical_time)) >= now - start)
        return start_watch(scope, now, scope->depth ? 0 : LOOK_INTERVAL, CERIA__FLOWING);
    if (progress && now - end > end - start && ceria__load_relaxed(&scope->backlog_count))
        return start_watch(scope, now, 0, CERIA__UNDECIDED); /* it was not watched for most of that time */
    ceria__store_relaxed(&scope->watch.end, 0);
    return ceria__load_relaxed(&scope->backlog_count) ? CERIA__STALLED : CERIA__NO_BACKLOG;
}

bool ceria__is_growing(const ceria__scope *scope) {
    const uint64_t end = ceria__now() + FUSION_WAIT, progress = progress_of(scope);
    while (progress_of(scope) == progress && ceria__now() < end)
        ceria__pause();
    return progress_of(scope) != progress;
}
