/* Wakes resting workers and waiting threads. rest.c has the invariant. */
#ifndef CERIA_WAKE_H
#define CERIA_WAKE_H

#include "scheduler.h"

/* Takes a worker off the count of those that rest so. False if another thread was first. */
bool ceria__mark_awake(ceria__worker *worker, ceria__sleep_state sleep_state);

void ceria__wake_workers(ceria_scheduler *scheduler, unsigned depth, size_t count,
                         ceria__sleep_state lightest);
void ceria__wake_waiters(ceria__scope *scope);

/* Call after queueing `count` jobs. Nappers are woken only if they are the `lightest` kind asked for.
 * A graph's scope may be gone by then, so give the lasting one. */
static inline void ceria__announce_work(const ceria__scope *scope, size_t count,
                                        ceria__sleep_state lightest) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) ||
        atomic_load(&scheduler->sleeper_counts[lightest]) ||
        (atomic_load(&scheduler->backup_sleeps) && !atomic_load(&scheduler->is_caller_slot_taken)))
        ceria__wake_workers(scheduler, scope->depth, count, lightest);
}

#endif
