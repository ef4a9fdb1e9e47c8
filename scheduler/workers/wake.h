/* Wakes resting seats and waiting threads. rest.c has the invariant. */
#ifndef CERIA_WAKE_H
#define CERIA_WAKE_H

#include "../scheduler.h"

/* Takes a seat off the count of those that rest so. False if another thread was first. */
bool ceria__rouse(ceria__seat *seat, ceria__rest rest);

void ceria__wake_seats(ceria_scheduler *scheduler, unsigned depth, size_t count, ceria__rest lightest);
void ceria__wake_waiters(ceria__scope *scope);

/* Call after queueing `count` jobs. Nappers are woken only if they are the `lightest` kind asked for.
 * A graph's scope may be gone by then, so give the lasting one. */
static inline void ceria__announce_work(const ceria__scope *scope, size_t count, ceria__rest lightest) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (atomic_load(&scheduler->resting[CERIA__ASLEEP]) || atomic_load(&scheduler->resting[lightest]) ||
        (atomic_load(&scheduler->standby_sleeps) && !atomic_load(&scheduler->has_guest)))
        ceria__wake_seats(scheduler, scope->depth, count, lightest);
}

#endif
