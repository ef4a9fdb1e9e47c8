/* Sends the program's calls to the scheduler's layer, if it has one. */
#ifndef CERIA_CORE_LAYER_H
#define CERIA_CORE_LAYER_H

#include "scheduler.h"

#include <ceria/layer.h>

/* After a call of the layer that this gives, call ceria_leave_layer. */
static inline ceria_layer *ceria__enter_layer(ceria_scheduler *scheduler) {
    return CERIA__RARELY(scheduler && scheduler->layer) ? ceria_enter_layer(scheduler) : NULL;
}

/* For a spawn at the root of a scheduler that has a layer. */
ceria_status ceria__spawn_in_layer(ceria_scheduler *scheduler, const ceria_job *job, bool may_block,
                                   ceria_handle *handle, ceria_error *error);

/* Runs an asynchronous job's body, and returns false if the asynchronous job must wait to be resumed. */
bool ceria__run_async_job(ceria__worker *worker, ceria__job *job, ceria_status *status, ceria_error *error);

#endif
