/* Lets a recursion go on when a thread's stack is running out. */
#ifndef CERIA_STACK_H
#define CERIA_STACK_H

#include "spin.h"

/* The address below which the thread's stack counts as low. It is UINTPTR_MAX until that is known. */
extern _Thread_local uintptr_t ceria__stack_limit __attribute__((tls_model("initial-exec")));

/* The slow half of ceria__is_stack_low. */
bool ceria__check_stack(uintptr_t here);

static CERIA__INLINE bool ceria__is_stack_low(void) {
    const uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return CERIA__RARELY(here < ceria__stack_limit) && ceria__check_stack(here);
}

/* Calls a function on a new thread, and waits for it. Returns false if the thread cannot be started. */
bool ceria__call_on_new_stack(void *(*function)(void *), void *argument);

/* Calls a function on this stack, or on a new one if this one is low. Returns false as above. */
static inline bool ceria__call_with_stack(void *(*function)(void *), void *argument) {
    if (ceria__is_stack_low())
        return ceria__call_on_new_stack(function, argument);
    function(argument);
    return true;
}

#endif
