/* Where a call comes from: which process, and which body, recording or layer on its thread. */
#include "scheduler.h"

#include <ceria/layer.h>

_Thread_local ceria__frame *ceria__innermost __attribute__((tls_model("initial-exec")));
_Thread_local ceria__scope *ceria__recording __attribute__((tls_model("initial-exec")));

unsigned ceria__forks;

static void count_fork(void) {
    ceria__forks++;
}

bool ceria__watch_for_forks(void) {
    static atomic_bool is_watching; /* two racing threads would only count each fork twice */
    if (!atomic_load(&is_watching) && pthread_atfork(NULL, NULL, count_fork) == 0)
        atomic_store(&is_watching, true);
    return atomic_load(&is_watching);
}

ceria_status ceria__explain_unusable(const ceria_scheduler *scheduler, ceria_error *error) {
    return ceria_set_error(
        error, CERIA_INVALID, "%s",
        scheduler ? "a scheduler cannot be used after a fork: open a new one in the child process"
                  : "there is no scheduler");
}

static _Thread_local const ceria_scheduler *entered;

ceria_layer *ceria_enter_layer(ceria_scheduler *scheduler) {
    if (!ceria__is_usable(scheduler) || !scheduler->layer || entered == scheduler ||
        ceria__frame_in(scheduler))
        return NULL;
    entered = scheduler;
    return scheduler->layer;
}

void ceria_leave_layer(void) {
    entered = NULL;
}
