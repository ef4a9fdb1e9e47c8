/* Puts idle workers to sleep, by the protocol of base/event_count.h.
 *
 * Invariant: while there is work that a sleeping worker could take, some worker that could take it is
 * awake, is in a timed sleep, or is being woken. A worker that leaves a backlog to other threads uses a
 * timed sleep, so that it looks again soon and they need not wake it. */
#include "range_state.h"
#include "work.h"

#include <limits.h>

enum { BACKLOG_SLEEP_NANOSECONDS = 250000, DEADLINE_SLEEP_NANOSECONDS = 4000000 };

static bool has_jobs_locked(ceria__queue *queue) {
    ceria__take_lock(&queue->lock);
    const bool has_jobs = ceria__has_jobs(queue, -CERIA_MAX_PRIORITY);
    ceria__unlock(&queue->lock);
    return has_jobs;
}

static bool has_work_in(ceria__scope *scope, bool counts_backlog) {
    ceria__take_lock(&scope->lock);
    const bool has_backlog = scope->backlog.count > 0 && ceria__has_room_in_flight(scope);
    ceria__unlock(&scope->lock);
    return (counts_backlog && has_backlog) || has_jobs_locked(&scope->ready);
}

bool ceria__has_work(ceria_scheduler *scheduler, unsigned least_depth, bool counts_backlogs) {
    if (least_depth == 0 && has_work_in(&scheduler->root, counts_backlogs))
        return true;
    for (ceria__worker *extra = atomic_load(&scheduler->extra_workers); extra; extra = extra->next_extra)
        if (ceria__has_chunks_left(extra, least_depth))
            return true;
    for (ceria__worker *worker = scheduler->workers; worker < scheduler->workers + scheduler->worker_count;
         worker++) {
        if ((least_depth == 0 && has_jobs_locked(&worker->ready)) ||
            ceria__has_chunks_left(worker, least_depth))
            return true;
        const unsigned open = atomic_load(&worker->open_levels);
        for (unsigned level = least_depth ? least_depth - 1 : 0; level < open; level++) {
            ceria__scope *const scope = atomic_load(&worker->levels[level].children);
            if (scope && has_work_in(scope, counts_backlogs))
                return true;
        }
    }
    return false;
}

void ceria__sleep_until_work(ceria__worker *worker, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = worker->scheduler;
    const unsigned depth = goal->scope->depth;
    const bool is_timed = goal->deadline || ceria__has_work(scheduler, depth, true);
    const ceria__sleep_state sleep_state = is_timed ? CERIA__TIMED_SLEEP : CERIA__DEEP_SLEEP;
    uint64_t deadline =
        is_timed ? ceria__now() + (goal->deadline ? DEADLINE_SLEEP_NANOSECONDS : BACKLOG_SLEEP_NANOSECONDS)
                 : CERIA__NEVER;
    if (goal->deadline && goal->deadline < deadline)
        deadline = goal->deadline;

    const uint64_t key = ceria__event_prepare_wait(&worker->event);
    ceria__store_relaxed(&worker->least_depth,
                         goal->deadline ? UINT_MAX : depth); /* a wait with a deadline takes no other jobs */
    atomic_fetch_add(&scheduler->sleeper_counts[sleep_state], 1);
    atomic_store(&worker->sleep_state, sleep_state);
    ceria__watch(goal);
    if (!ceria__is_reached(goal) && (goal->deadline || !ceria__has_work(scheduler, depth, !is_timed)))
        ceria__event_wait(&worker->event, key, deadline);
    ceria__mark_awake(worker, sleep_state);
    /* Wait until the waker has restored the affinity. Otherwise a thread that a body starts would inherit the
     * narrow one, and a body's own setting would be undone. */
    for (unsigned turn = 0; atomic_load(&worker->is_affinity_narrowed);)
        ceria__back_off(turn++);
    /* If other work is about to occupy this worker, one in deep sleep must take over watching the backlog. */
    if (is_timed && atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) &&
        ceria__has_work(scheduler, depth, false))
        ceria__wake_workers(scheduler, CERIA_MAX_DEPTH, 1, CERIA__DEEP_SLEEP);
}
