/* Puts idle workers to sleep, by the protocol of base/event_count.h.
 *
 * Invariant: while there is work that a sleeping worker could take, some worker that could take it is
 * awake, is in a timed sleep, or is being woken; or the scheduler is dozing, and the backup worker ticks
 * (wake.h). One worker, the "watcher", uses a timed sleep while other threads have backlogs or reservations,
 * so that it looks again soon and they need not wake it. A worker that was woken, or was the watcher, hands
 * that duty on with ceria__wake_others before it does anything else. */
#include "range_state.h"
#include "reservation.h"
#include "work.h"
#include "worker.h"

#include <limits.h>

enum { WATCHER_SLEEP_NANOSECONDS = 50000, DEADLINE_SLEEP_NANOSECONDS = 4000000 };

/* The greatest depth of each sort of work, or -1 if there is none. */
typedef struct survey {
    int ready, watched;
} survey;

static void note(int *deepest, int depth) {
    *deepest = depth > *deepest ? depth : *deepest;
}

static bool has_jobs_locked(ceria__queue *queue) {
    ceria__take_lock(&queue->lock);
    const bool has_jobs = ceria__has_jobs(queue, -CERIA_MAX_PRIORITY);
    ceria__unlock(&queue->lock);
    return has_jobs;
}

static void survey_scope(survey *found, ceria__scope *scope) {
    ceria__take_lock(&scope->lock);
    const bool has_backlog = scope->backlog.count > 0 && ceria__has_room_in_flight(scope);
    ceria__unlock(&scope->lock);
    if (has_backlog)
        note(&found->watched, (int)scope->depth);
    if (has_jobs_locked(&scope->ready))
        note(&found->ready, (int)scope->depth);
}

/* Work moves from a backlog to a queue, and between a reservation and a range. Whoever moves it announces it
 * afterwards, so it does not matter if a survey misses it on the way. */
static survey survey_work(ceria_scheduler *scheduler, unsigned least_depth) {
    survey found = {-1, -1};
    if (least_depth == 0)
        survey_scope(&found, &scheduler->root);
    for (ceria__worker *worker = scheduler->workers; worker; worker = ceria__next_worker(worker)) {
        if (least_depth == 0 && has_jobs_locked(&worker->ready))
            note(&found.ready, 0);
        note(&found.ready, ceria__depth_of_chunks(worker, least_depth));
        if (ceria__has_reserved_steps(worker, least_depth))
            note(&found.watched, (int)least_depth);
        for (ceria__scope *scope = ceria__find_listed_scope(worker, least_depth); scope;
             scope = ceria__find_listed_scope(worker, scope->depth + 1))
            survey_scope(&found, scope);
    }
    return found;
}

bool ceria__has_work(ceria_scheduler *scheduler) {
    const survey found = survey_work(scheduler, 0);
    return found.ready >= 0 || found.watched >= 0;
}

void ceria__wake_others(ceria__worker *worker, bool is_leaving) {
    ceria_scheduler *const scheduler = worker->scheduler;
    if (is_leaving && worker->is_watcher) {
        worker->is_watcher = false;
        atomic_store(&scheduler->has_watcher, false);
    }
    if (!atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) &&
        !atomic_load(&scheduler->sleeper_counts[CERIA__TIMED_SLEEP]))
        return;
    const survey found = survey_work(scheduler, 0);
    if (found.ready >= 0)
        ceria__wake_workers(scheduler, (unsigned)found.ready, SIZE_MAX, CERIA__TIMED_SLEEP);
    else if (found.watched >= 0 && is_leaving)
        ceria__wake_workers(scheduler, (unsigned)found.watched, SIZE_MAX, CERIA__DEEP_SLEEP);
}

/* A worker that waits in a body cannot take all work, so it watches only for itself. */
static bool must_watch(ceria__worker *worker, unsigned depth) {
    ceria_scheduler *const scheduler = worker->scheduler;
    const bool has_watched_work = survey_work(scheduler, depth).watched >= 0;
    if (depth)
        return has_watched_work;
    if (worker->is_watcher && !has_watched_work)
        atomic_store(&scheduler->has_watcher, false);
    return worker->is_watcher =
               has_watched_work && (worker->is_watcher || !atomic_exchange(&scheduler->has_watcher, true));
}

void ceria__sleep_until_work(ceria__worker *worker, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = worker->scheduler;
    const unsigned depth = goal->scope->depth;
    const bool is_timed = goal->deadline || must_watch(worker, depth);
    const ceria__sleep_state sleep_state = is_timed ? CERIA__TIMED_SLEEP : CERIA__DEEP_SLEEP;
    uint64_t deadline =
        is_timed ? ceria__now() + (goal->deadline ? DEADLINE_SLEEP_NANOSECONDS : WATCHER_SLEEP_NANOSECONDS)
                 : CERIA__NEVER;
    if (goal->deadline && goal->deadline < deadline)
        deadline = goal->deadline;

    const uint64_t key = ceria__event_prepare_wait(&worker->event);
    ceria__store_relaxed(&worker->least_depth,
                         goal->deadline ? UINT_MAX : depth); /* a wait with a deadline takes no other jobs */
    atomic_fetch_add(&scheduler->sleeper_counts[sleep_state], 1);
    atomic_store(&worker->sleep_state, sleep_state);
    ceria__watch(goal);
    const survey found = goal->deadline ? (survey){-1, -1} : survey_work(scheduler, depth);
    if (!ceria__is_reached(goal) && found.ready < 0 &&
        (found.watched < 0 || is_timed || atomic_load(&scheduler->has_watcher)))
        ceria__event_wait(&worker->event, key, deadline);
    ceria__mark_awake(worker, sleep_state);
    /* Wait until the waker has restored the affinity. Otherwise a thread that a body starts would inherit the
     * narrow one, and a body's own setting would be undone. */
    for (unsigned turn = 0; atomic_load(&worker->is_affinity_narrowed);)
        ceria__back_off(turn++);
}
