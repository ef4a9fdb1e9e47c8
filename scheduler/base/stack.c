/* The new stack is a thread's, because sanitizers, debuggers and every C library understand those. */
#include "stack.h"

#include "counts.h"
#include "thread.h"

enum { LEAST_RESERVE = 64 << 10 }; /* bytes left for a body, or a quarter of the stack if that is more */

/* The bytes that nested jobs may take of one stack. ThreadSanitizer keeps a copy of the whole call stack for
 * each allocation, so it needs short ones. */
#if defined(__SANITIZE_THREAD__)
#define MOST_USE (256 << 10)
#elif defined(__has_feature)
#define MOST_USE (__has_feature(thread_sanitizer) ? 256 << 10 : 64 << 20)
#else
#define MOST_USE (64 << 20)
#endif

_Thread_local uintptr_t ceria__stack_limit __attribute__((tls_model("initial-exec"))) = UINTPTR_MAX;
static _Thread_local uintptr_t stack_bottom;

static void find_limit(uintptr_t here) {
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &bytes);
        pthread_attr_destroy(&attributes);
    }
    if (!bytes) { /* the first thread, without /proc */
        ceria__stack_limit = here - LEAST_RESERVE;
        return;
    }
    const size_t reserve = ceria__larger(LEAST_RESERVE, bytes / 4);
    stack_bottom = (uintptr_t)bottom;
    ceria__stack_limit = stack_bottom + reserve;
    if (here - stack_bottom < bytes && here > ceria__stack_limit + MOST_USE)
        ceria__stack_limit = here - MOST_USE;
}

/* Nothing is known of a stack that the program has switched to, such as a coroutine's. */
bool ceria__check_stack(uintptr_t here) {
    if (ceria__stack_limit == UINTPTR_MAX)
        find_limit(here);
    return here < ceria__stack_limit && here >= stack_bottom;
}

bool ceria__call_on_new_stack(void *(*function)(void *), void *argument) {
    pthread_t thread;
    if (!ceria__start_body_thread(&thread, function, argument))
        return false;
    pthread_join(thread, NULL);
    return true;
}
