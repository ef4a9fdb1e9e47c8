/* Puts workers to sleep, by the protocol of gate.h.
 *
 * Invariant: while there is work that a resting worker could take, some worker that could take it is awake,
 * is napping, or is being woken. A worker naps when it leaves a backlog to others, so that it looks again
 * soon without costing them a wake-up. */
#include "work.h"

#include <limits.h>

enum { BACKLOG_SLEEP_NANOSECONDS = 250000, DEADLINE_SLEEP_NANOSECONDS = 4000000 };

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
                         goal->deadline ? UINT_MAX : depth); /* with one, it takes only its own */
    atomic_fetch_add(&scheduler->sleeper_counts[sleep_state], 1);
    atomic_store(&worker->sleep_state, sleep_state);
    ceria__watch(goal);
    if (!ceria__is_reached(goal) && (goal->deadline || !ceria__has_work(scheduler, depth, !is_timed)))
        ceria__event_wait(&worker->event, key, deadline);
    ceria__mark_awake(worker, sleep_state);
    /* A thread that a body starts would keep the narrowed affinity, and a body's own would be undone. */
    for (unsigned turn = 0; atomic_load(&worker->is_affinity_narrowed);)
        ceria__back_off(turn++);
    /* If other work is about to take a napper away, a sleeper must see to the backlog. */
    if (is_timed && atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) &&
        ceria__has_work(scheduler, depth, false))
        ceria__wake_workers(scheduler, CERIA_MAX_DEPTH, 1, CERIA__DEEP_SLEEP);
}
