/* Where threads sleep.
 *
 * Invariant: no wake-up is lost. A sleeper announces itself, checks its condition again, and only then
 * sleeps. A waker makes the condition true, and only then looks for an announcement. Each side's two steps
 * are sequentially consistent or go through one lock, so at least one side sees the other.
 * tests/scheduler/core/sleep.pml is the model. */
#ifndef CERIA_EVENT_COUNT_H
#define CERIA_EVENT_COUNT_H

#include "spin.h"

#include <pthread.h>

typedef struct ceria__event_count {
    _Atomic uint64_t key; /* odd while a sleeper is announced; a wake-up makes it the next even number */
    pthread_mutex_t mutex;
    pthread_cond_t condition;
} ceria__event_count;

void ceria__event_init(ceria__event_count *event);
void ceria__event_destroy(ceria__event_count *event);

/* Returns the key to sleep on. An announcement that is not used costs one needless wake-up. */
static inline uint64_t ceria__event_prepare_wait(ceria__event_count *event) {
    return atomic_fetch_or(&event->key, 1) | 1;
}

/* Returns after any wake-up since the announcement, or at the deadline. */
void ceria__event_wait(ceria__event_count *event, uint64_t key, uint64_t deadline);

/* Wakes all who have announced themselves. */
void ceria__event_notify(ceria__event_count *event);

#endif
