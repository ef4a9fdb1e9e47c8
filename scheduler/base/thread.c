/* Threads and the clock, as <ceria/layer_support.h> offers them. */
#include "thread.h"

#include "spin.h"

#include <ceria/layer_support.h>

#include <signal.h>

enum { STACK_BYTES = 8 << 20 }; /* at least, whatever the C library's default */

bool ceria__start_body_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    size_t stack_bytes = 0;
    if (pthread_attr_getstacksize(&attributes, &stack_bytes) == 0 && stack_bytes < STACK_BYTES)
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
    const bool is_started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return is_started;
}

bool ceria_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    /* Leave the program's signals to its own threads, except for faults, which must reach its handlers. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    const bool is_started = ceria__start_body_thread(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return is_started;
}

uint64_t ceria_nanoseconds(void) {
    return ceria__now();
}
