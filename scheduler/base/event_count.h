/* An event count: lets a thread sleep until a condition holds, without a lock around the condition.
 *
 * Invariant: no wake-up is lost. A waiter calls ceria__event_prepare_wait, checks its condition again, and
 * only then waits. A notifier makes the condition true, and only then looks for waiters. Each side's two
 * steps are sequentially consistent or go through one lock, so at least one side sees the other.
 * tests/scheduler/core/sleep.pml is the Spin model. */
#ifndef CERIA_EVENT_COUNT_H
#define CERIA_EVENT_COUNT_H

#include "spin.h"

#include <pthread.h>

typedef struct ceria__event_count {
    _Atomic uint64_t key; /* waiters make it odd; a notifier makes it the next even number */
    pthread_mutex_t mutex;
    pthread_cond_t condition;
} ceria__event_count;

void ceria__event_init(ceria__event_count *event);
void ceria__event_destroy(ceria__event_count *event);

/* Returns the key for ceria__event_wait. The caller may decide not to wait, which costs one needless wake-up.
 */
static inline uint64_t ceria__event_prepare_wait(ceria__event_count *event) {
    return atomic_fetch_or(&event->key, 1) | 1;
}

/* Returns once the event has been notified since the key was taken, or at the deadline. */
void ceria__event_wait(ceria__event_count *event, uint64_t key, uint64_t deadline);

/* Wakes every thread that has prepared to wait. */
void ceria__event_notify(ceria__event_count *event);

#endif
