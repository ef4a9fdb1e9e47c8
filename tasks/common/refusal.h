/* A public call that spawns jobs tells of a refusal twice: to its caller, and to the next wait. */
#ifndef CERIA_REFUSAL_H
#define CERIA_REFUSAL_H

#include <ceria.h>

/* Returns `status`, for which `reason` has the words. A plan that failed has no scheduler, so there the
 * output names it. */
static inline ceria_status tell_of_refusal(ceria_status status, const ceria_error *reason,
                                           ceria_scheduler *scheduler, ceria_view out, ceria_error *error) {
    if (status == CERIA_OK)
        return CERIA_OK;
    ceria_refuse(scheduler ? scheduler : ceria_scheduler_of(out), reason);
    if (error)
        *error = *reason;
    return status;
}

#endif
