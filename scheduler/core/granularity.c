#include "granularity.h"

#include "../base/counts.h"
#include "wake.h"

#include <stdlib.h>
#include <string.h>

/* Times are in nanoseconds. */
enum {
    WORTH_A_BATCH = 130, /* shorter jobs gain nothing from a batch; includes the cost of timing */
    WORTH_EDGES = 2 * CERIA__HANDOVER, /* longer jobs of the root are handed out one by one */
    WORTH_EDGES_IN_BULK = 2000,        /* the same, for jobs that suit batches */
    SAMPLE_EVERY = 7,
    SAMPLE_FINE_GRAINED_EVERY = 61,
    WRONG_GUESS_PENALTY = 16, /* times as long as the guess held its thread up */

    WATCH = 1500,        /* how long a backlog is watched, plus the time of a few jobs */
    IN_FLIGHT_JOBS = 64, /* jobs in flight that may run before any is seen to end */
    FUSION_WAIT = 15000,
};

ceria_status ceria__read_forced_way(ceria_scheduler *scheduler, ceria_error *error) {
    static const char *const names[CERIA__WAYS] = {"edges", "order", "schedule"};
    const char *const name = getenv("CERIA_DISPATCH");
    ceria__way way = name && *name ? 0 : CERIA__WAYS;
    while (way < CERIA__WAYS && strcmp(name, names[way]) != 0)
        way++;
    scheduler->forced_way = way;
    if (way == CERIA__WAYS)
        return name && *name
                   ? ceria_set_error(error, CERIA_INVALID,
                                     "CERIA_DISPATCH is \"%s\", but must be edges, order or schedule", name)
                   : CERIA_OK;
    atomic_init(&scheduler->root.is_fine_grained, way != CERIA__BY_EDGES);
    atomic_init(&scheduler->root.is_worth_batches, way == CERIA__BY_SCHEDULE && scheduler->worker_count > 1);
    return CERIA_OK;
}

/* A slightly slow sample may be a cache miss or an interrupt, so it takes several to raise the mean much. */
static unsigned updated_mean(unsigned mean, uint64_t sample) {
    if (sample >= CERIA__SMALL_CALL / 2)
        return CERIA__COARSE;
    return sample < mean / 4 ? (mean + (unsigned)sample) / 2
                             : (3 * mean + (unsigned)ceria__smaller(sample, mean + WORTH_EDGES)) / 4;
}

/* A batch costs less than edges do, but it needs many jobs at once. With views, most of the cost is in
 * comparing them, and edges let the other workers run meanwhile. */
static unsigned fine_grained_limit(const ceria__job *job) {
    const ceria__scope *const scope = job->scope;
    if (scope->depth)
        return CERIA__HANDOVER;
    const bool suits_batches =
        scope == &scope->scheduler->root && !ceria__view_count(job) &&
        ceria__pending_count(scope) >= CERIA__MAX_BATCH / 2 &&
        ceria__load_relaxed(&scope->started) >= ceria__load_relaxed(&scope->next_batch);
    return suits_batches ? WORTH_EDGES_IN_BULK : WORTH_EDGES;
}

/* Every job reads these cache lines, so they are written only when the mean has really changed. */
static void note_mean(const ceria__job *job, unsigned mean) {
    ceria__scope *const scope = job->scope;
    const unsigned limit = fine_grained_limit(job);
    const bool was_fine_grained = ceria__load_relaxed(&scope->is_fine_grained);
    if (was_fine_grained ? mean > limit + limit / 4 : mean < limit)
        ceria__store_relaxed(&scope->is_fine_grained, !was_fine_grained);
    const unsigned known = ceria__load_relaxed(&scope->typical_time);
    if (scope == &scope->scheduler->root && mean < limit &&
        (mean > known + known / 2 || mean < known - known / 3)) {
        ceria__store_relaxed(&scope->typical_time, mean);
        ceria__store_relaxed(&scope->is_worth_batches,
                             mean >= WORTH_A_BATCH && scope->scheduler->worker_count > 1);
    }
}

void ceria__note_sample(ceria__worker *worker, const ceria__job *job, uint64_t nanoseconds) {
    ceria_scheduler *const scheduler = worker->scheduler;
    worker->mean_time = updated_mean(worker->mean_time, nanoseconds);
    worker->mixed_time =
        (15 * worker->mixed_time + (unsigned)ceria__smaller(nanoseconds, CERIA__COARSE)) / 16;
    /* The mean of a mix scatters by about a quarter, which should not end the batches. */
    const unsigned mean =
        (unsigned)ceria__larger(worker->mean_time, job->scope->depth ? 0 : worker->mixed_time / 4 * 3);
    worker->until_sample = mean < WORTH_EDGES ? SAMPLE_FINE_GRAINED_EVERY : SAMPLE_EVERY;
    if (scheduler->forced_way != CERIA__WAYS)
        ceria__store_relaxed(&job->scope->is_fine_grained, scheduler->forced_way != CERIA__BY_EDGES);
    else if (nanoseconds >= CERIA__SMALL_CALL && job->scope == &scheduler->root &&
             ceria__is_short_job(job->scope, job))
        ceria__note_wrong_guess(job->scope, nanoseconds);
    else
        note_mean(job, mean);
    const bool may_doze = ceria__load_relaxed(&scheduler->vain_wakes);
    if (may_doze || job->scope == &scheduler->root)
        ceria__note_time(ceria__run_time_of(scheduler, (uintptr_t)job->task, 0), (float)(nanoseconds + 1));
    if (!CERIA__RARELY(may_doze))
        return;
    worker->unwatched_time += nanoseconds + WORTH_A_BATCH;
    if (worker->unwatched_time >= CERIA__SMALL_CALL)
        ceria__stop_dozing(scheduler);
    else
        worker->until_sample = 0;
}

void ceria__note_wrong_guess(ceria__scope *scope, uint64_t nanoseconds) {
    const uint64_t until = ceria__now() + WRONG_GUESS_PENALTY * nanoseconds;
    if (until > ceria__load_relaxed(&scope->abstain_until))
        ceria__store_relaxed(&scope->abstain_until, until);
    ceria__store_relaxed(&scope->is_fine_grained, false);
}

bool ceria__should_abstain(ceria__scope *scope) {
    const uint64_t until = ceria__load_relaxed(&scope->abstain_until);
    if (!until || ceria__now() < until)
        return until != 0;
    ceria__store_relaxed(&scope->abstain_until, 0);
    return false;
}

/* Spawns count only up to a batch, and only if the spawner may run the jobs. */
static uint64_t progress_of(const ceria__scope *scope) {
    const uint64_t started = ceria__load_relaxed(&scope->started);
    if (ceria__load_relaxed(&scope->abstain_until))
        return started;
    const size_t backlog = ceria__load_relaxed(&scope->backlog_count);
    return started + ceria__load_relaxed(&scope->spawned) -
           (backlog > CERIA__MAX_BATCH ? backlog - CERIA__MAX_BATCH : 0);
}

static ceria__flow start_watch(ceria__scope *scope, uint64_t now, uint64_t at_least, ceria__flow verdict) {
    const size_t in_flight = ceria__load_relaxed(&scope->in_flight);
    /* Jobs in flight are seen to end only in batches. */
    const bool is_in_order = !in_flight || ceria__load_relaxed(&scope->serial);
    const uint64_t time =
        WATCH + (is_in_order ? 4 : IN_FLIGHT_JOBS) * ceria__load_relaxed(&scope->typical_time);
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
    const uint64_t before = ceria__load_relaxed(&scope->watch.progress), after = progress_of(scope);
    const uint64_t progress = after > before ? (uint32_t)(after - before) : 0;
    const bool is_moving =
        ceria__load_relaxed(&scope->in_flight) != ceria__load_relaxed(&scope->watch.in_flight) ||
        ceria__load_relaxed(&scope->order_lock.is_held);
    if (is_moving ||
        progress * (CERIA__HANDOVER + 2 * ceria__load_relaxed(&scope->typical_time)) >= now - start)
        return start_watch(scope, now, scope->depth ? 0 : CERIA__LOOK_INTERVAL / 2, CERIA__FLOWING);
    if (progress && now - end > end - start && ceria__load_relaxed(&scope->backlog_count))
        return start_watch(scope, now, 0, CERIA__UNDECIDED); /* it was not watched for most of that time */
    ceria__store_relaxed(&scope->watch.end, 0);
    return ceria__load_relaxed(&scope->backlog_count) ? CERIA__STALLED : CERIA__NO_BACKLOG;
}

static uint64_t activity_of(const ceria__scope *scope) {
    return ceria__load_relaxed(&scope->spawned) + ceria__load_relaxed(&scope->started);
}

bool ceria__is_growing(const ceria__scope *scope) {
    const uint64_t end = ceria__now() + FUSION_WAIT, activity = activity_of(scope);
    while (activity_of(scope) == activity && ceria__now() < end)
        ceria__pause();
    return activity_of(scope) != activity;
}
