#include "brevity.h"

/* Times are in nanoseconds. */
enum {
    BRIEF = 2500,        /* for the root's jobs, which can be shared out in batches */
    BRIEF_CHILD = 400,   /* about what it costs to hand a job to another core */
    WORTH_A_BATCH = 130, /* with the clock's own time */
    SAMPLE_EVERY = 7,
    SAMPLE_BRIEF_EVERY = 61,
    VOTES_FOR_BRIEF = 4,

    WATCH = 1500,        /* plus some jobs' time, from a first look to a verdict */
    STALL = 500,         /* plus a job's time, from one job to the next */
    IGNORE = 8000,       /* at least, between looks at a flow: each costs the spawner a cache miss */
    IN_FLIGHT_JOBS = 64, /* that may run before any is seen to end */
    LINGER = 15000,
};

static void note_brief_task(ceria__scope *scope, const ceria_task *task) {
    for (size_t i = 0; i < CERIA__BRIEF_TASKS; i++)
        if (ceria__peek(&scope->brief_tasks[i]) == task)
            return;
    for (size_t i = CERIA__BRIEF_TASKS - 1; i > 0; i--)
        ceria__poke(&scope->brief_tasks[i], ceria__peek(&scope->brief_tasks[i - 1]));
    ceria__poke(&scope->brief_tasks[0], task);
}

/* Every job reads these lines, so they are written only for a real change. */
static void note_typical(ceria__seat *seat, ceria__scope *scope, unsigned sample) {
    seat->typical_time = sample < seat->typical_time ? (seat->typical_time + sample) / 2
                                                     : (7 * seat->typical_time + sample) / 8;
    const unsigned time = seat->typical_time, known = ceria__peek(&scope->typical_time);
    if (time > known + known / 2 || time < known - known / 3) {
        ceria__poke(&scope->typical_time, time);
        ceria__poke(&scope->is_worth_batches, time >= WORTH_A_BATCH && seat->scheduler->seat_count > 1);
    }
}

/* A single long sample may be a cache miss or an interrupt, so the verdict changes slowly. */
void ceria__note_sample(ceria__seat *seat, const ceria__job *job, uint64_t nanoseconds) {
    ceria__scope *const scope = job->scope;
    if (nanoseconds < (scope->depth ? BRIEF_CHILD : BRIEF)) {
        seat->brief_votes += seat->brief_votes < VOTES_FOR_BRIEF;
        if (scope == &seat->scheduler->root) {
            note_brief_task(scope, job->task);
            note_typical(seat, scope, (unsigned)nanoseconds);
        }
    } else {
        seat->brief_votes -= seat->brief_votes < 2 ? seat->brief_votes : 2;
    }
    const bool was_brief = ceria__peek(&scope->is_brief);
    if (seat->brief_votes == (was_brief ? 0 : VOTES_FOR_BRIEF))
        ceria__poke(&scope->is_brief, !was_brief);
    seat->until_sample = seat->brief_votes == VOTES_FOR_BRIEF ? SAMPLE_BRIEF_EVERY : SAMPLE_EVERY;
}

static uint64_t progress_of(const ceria__scope *scope) {
    return ceria__peek(&scope->spawned) + ceria__peek(&scope->started);
}

static ceria__flow start_watch(ceria__scope *scope, uint64_t now, uint64_t at_least, ceria__flow verdict) {
    const size_t in_flight = ceria__peek(&scope->in_flight);
    /* Jobs in flight are seen to end only in batches. */
    const uint64_t time = WATCH + (in_flight ? IN_FLIGHT_JOBS : 4) * ceria__peek(&scope->typical_time);
    ceria__poke(&scope->watch.progress, progress_of(scope));
    ceria__poke(&scope->watch.in_flight, in_flight);
    ceria__poke(&scope->watch.start, now);
    ceria__poke(&scope->watch.end, now + (time > at_least ? time : at_least));
    ceria__poke(&scope->watch.verdict, verdict);
    return verdict;
}

ceria__flow ceria__watch_flow(ceria__scope *scope) {
    const uint64_t end = ceria__peek(&scope->watch.end);
    if (!end)
        return ceria__peek(&scope->backlog_count) ? start_watch(scope, ceria__now(), 0, CERIA__UNDECIDED)
                                                  : CERIA__NO_BACKLOG;
    const uint64_t now = ceria__now(), start = ceria__peek(&scope->watch.start);
    if (now < end)
        return (ceria__flow)ceria__peek(&scope->watch.verdict);
    const uint64_t progress = progress_of(scope) - ceria__peek(&scope->watch.progress);
    const bool is_moving = ceria__peek(&scope->in_flight) != ceria__peek(&scope->watch.in_flight) ||
                           ceria__peek(&scope->order_lock.is_held);
    if (is_moving || progress * (STALL + 2 * ceria__peek(&scope->typical_time)) >= now - start)
        return start_watch(scope, now, scope->depth ? 0 : IGNORE, CERIA__FLOWING);
    if (progress && now - end > end - start && ceria__peek(&scope->backlog_count))
        return start_watch(scope, now, 0, CERIA__UNDECIDED); /* it was not watched for most of that time */
    ceria__poke(&scope->watch.end, 0);
    return ceria__peek(&scope->backlog_count) ? CERIA__STALLED : CERIA__NO_BACKLOG;
}

bool ceria__is_growing(const ceria__scope *scope) {
    const uint64_t end = ceria__now() + LINGER, progress = progress_of(scope);
    while (progress_of(scope) == progress && ceria__now() < end)
        ceria__pause();
    return progress_of(scope) != progress;
}
