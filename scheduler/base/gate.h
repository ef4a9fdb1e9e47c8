/* Where threads sleep.
 *
 * Invariant: no wake-up is lost. A sleeper announces itself, checks its condition again, and only then
 * sleeps. A waker makes the condition true, and only then looks for an announcement. Each side's two steps
 * are sequentially consistent or go through one lock, so at least one side sees the other.
 * tests/scheduler/sleep.pml is the model. */
#ifndef CERIA_GATE_H
#define CERIA_GATE_H

#include "spin.h"

#include <pthread.h>

typedef struct ceria__gate {
    _Atomic uint64_t ticket; /* odd while a sleeper is announced; a wake-up makes it the next even number */
    pthread_mutex_t mutex;
    pthread_cond_t opened;
} ceria__gate;

void ceria__gate_init(ceria__gate *gate);
void ceria__gate_destroy(ceria__gate *gate);

/* Returns the ticket to sleep on. An announcement that is not used costs one needless wake-up. */
static inline uint64_t ceria__gate_announce(ceria__gate *gate) {
    return atomic_fetch_or(&gate->ticket, 1) | 1;
}

/* Returns after any wake-up since the announcement, or at the deadline. */
void ceria__gate_sleep(ceria__gate *gate, uint64_t ticket, uint64_t deadline);

/* Wakes all who have announced themselves. */
void ceria__gate_wake(ceria__gate *gate);

#endif
