#include "event_count.h"

void ceria__event_init(ceria__event_count *event) {
    *event = (ceria__event_count){0, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_condattr_t attributes; /* none of these calls takes a resource, so none fails */
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&event->condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void ceria__event_destroy(ceria__event_count *event) {
    pthread_cond_destroy(&event->condition);
    pthread_mutex_destroy(&event->mutex);
}

void ceria__event_wait(ceria__event_count *event, uint64_t key, uint64_t deadline) {
    const struct timespec until = {(time_t)(deadline / 1000000000U), (long)(deadline % 1000000000U)};
    pthread_mutex_lock(&event->mutex);
    for (int timed_out = 0; !timed_out && atomic_load(&event->key) == key;)
        timed_out = deadline == CERIA__NEVER
                        ? pthread_cond_wait(&event->condition, &event->mutex)
                        : pthread_cond_timedwait(&event->condition, &event->mutex, &until);
    pthread_mutex_unlock(&event->mutex);
}

void ceria__event_notify(ceria__event_count *event) {
    uint64_t key = atomic_load(&event->key);
    if (!(key & 1) || !atomic_compare_exchange_strong(&event->key, &key, key + 1))
        return;
    /* A sleeper that saw the old key holds the mutex until it is in the condition's queue. */
    pthread_mutex_lock(&event->mutex);
    pthread_mutex_unlock(&event->mutex);
    pthread_cond_broadcast(&event->condition);
}
