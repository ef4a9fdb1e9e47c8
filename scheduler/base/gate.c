#include "gate.h"

void ceria__gate_init(ceria__gate *gate) {
    *gate = (ceria__gate){0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_condattr_t attributes; /* none of these calls takes a resource, so none fails */
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&gate->opened, &attributes);
    pthread_condattr_destroy(&attributes);
}

void ceria__gate_destroy(ceria__gate *gate) {
    pthread_cond_destroy(&gate->opened);
    pthread_mutex_destroy(&gate->mutex);
}

void ceria__gate_sleep(ceria__gate *gate, uint64_t ticket, uint64_t deadline) {
    const struct timespec until = {(time_t)(deadline / 1000000000U), (long)(deadline % 1000000000U)};
    pthread_mutex_lock(&gate->mutex);
    for (int timed_out = 0; !timed_out && atomic_load(&gate->ticket) == ticket;)
        timed_out = deadline == CERIA__NEVER ? pthread_cond_wait(&gate->opened, &gate->mutex)
                                             : pthread_cond_timedwait(&gate->opened, &gate->mutex, &until);
    pthread_mutex_unlock(&gate->mutex);
}

void ceria__gate_wake(ceria__gate *gate) {
    uint64_t ticket = atomic_load(&gate->ticket);
    if (!(ticket & 1) || !atomic_compare_exchange_strong(&gate->ticket, &ticket, ticket + 1))
        return;
    /* A sleeper that saw the old ticket holds the mutex until it is in the condition's queue. */
    pthread_mutex_lock(&gate->mutex);
    pthread_mutex_unlock(&gate->mutex);
    pthread_cond_broadcast(&gate->opened);
}
