#ifndef CERIA_THREAD_H
#define CERIA_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* Starts a thread that will run bodies. Unlike ceria_start_thread, it keeps its creator's signal mask,
 * because a process that a body starts inherits that mask. */
bool ceria__start_body_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
