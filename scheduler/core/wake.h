/* Wakes sleeping workers and waiting threads. sleep.c states the invariant.
 *
 * Waking a worker costs more than a small call does. So after a few wake-ups in vain the scheduler "dozes":
 * it leaves the workers asleep while one thread runs jobs that have been short. That thread times them, and
 * wakes a worker as soon as they prove long. The backup worker does so too at its next tick, in case a job
 * does not return. */
#ifndef CERIA_WAKE_H
#define CERIA_WAKE_H

#include "scheduler.h"

enum { CERIA__VAIN_WAKES_TO_DOZE = 3 };

/* Marks a worker in this sleep state as awake. Returns false if another thread did so first. */
bool ceria__mark_awake(ceria__worker *worker, ceria__sleep_state sleep_state);

/* Wakes workers that can take jobs of this depth. It wakes two at most, and those wake others. */
void ceria__wake_workers(ceria_scheduler *scheduler, unsigned depth, size_t count,
                         ceria__sleep_state lightest);
void ceria__wake_waiters(ceria__scope *scope);

static inline bool ceria__is_dozing(const ceria_scheduler *scheduler) {
    return atomic_load(&scheduler->vain_wakes) >= CERIA__VAIN_WAKES_TO_DOZE;
}

/* Also wakes a worker, if the scheduler was dozing. */
void ceria__stop_dozing(ceria_scheduler *scheduler);

static inline bool ceria__needs_backup(const ceria_scheduler *scheduler) {
    return atomic_load(&scheduler->backup_sleeps) && !atomic_load(&scheduler->is_caller_slot_taken);
}

/* Call this after queueing `count` ready jobs. A graph may have been freed by then, so pass
 * ceria__queue_scope. */
static inline void ceria__announce_work(const ceria__scope *scope, size_t count) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) ||
        atomic_load(&scheduler->sleeper_counts[CERIA__TIMED_SLEEP]) || ceria__needs_backup(scheduler))
        ceria__wake_workers(scheduler, scope->depth, count, CERIA__TIMED_SLEEP);
}

/* The slow half of ceria__request_watcher. */
void ceria__wake_watcher(const ceria__scope *scope);

/* Call this after making work that other workers should take only if it stalls: a backlog or a reservation.
 */
static inline void ceria__request_watcher(const ceria__scope *scope) {
    const ceria_scheduler *const scheduler = scope->scheduler;
    if ((atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) &&
         !atomic_load(&scheduler->has_watcher)) ||
        ceria__needs_backup(scheduler))
        ceria__wake_watcher(scope);
}

/* Coarse jobs in a backlog are as good as ready. */
static inline void ceria__announce_backlog(const ceria__scope *scope) {
    if (ceria__load_relaxed(&scope->is_fine_grained) ||
        !atomic_load(&scope->scheduler->sleeper_counts[CERIA__TIMED_SLEEP]))
        ceria__request_watcher(scope);
    else
        ceria__announce_work(scope, 1);
}

#endif
