/* Wakes sleeping workers and waiting threads. sleep.c states the invariant. */
#ifndef CERIA_WAKE_H
#define CERIA_WAKE_H

#include "scheduler.h"

/* Marks a worker in this sleep state as awake. Returns false if another thread did so first. */
bool ceria__mark_awake(ceria__worker *worker, ceria__sleep_state sleep_state);

void ceria__wake_workers(ceria_scheduler *scheduler, unsigned depth, size_t count,
                         ceria__sleep_state lightest);
void ceria__wake_waiters(ceria__scope *scope);

/* Call this after queueing `count` jobs. Workers in a timed sleep are woken only if `lightest` is
 * CERIA__TIMED_SLEEP. A graph may have been freed by then, so pass ceria__queue_scope. */
static inline void ceria__announce_work(const ceria__scope *scope, size_t count,
                                        ceria__sleep_state lightest) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) ||
        atomic_load(&scheduler->sleeper_counts[lightest]) ||
        (atomic_load(&scheduler->backup_sleeps) && !atomic_load(&scheduler->is_caller_slot_taken)))
        ceria__wake_workers(scheduler, scope->depth, count, lightest);
}

#endif
