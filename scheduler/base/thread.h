#ifndef CERIA_THREAD_H
#define CERIA_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* For every thread that the library starts. */
bool ceria__start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
