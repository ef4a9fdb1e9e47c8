/* Sends the program's calls to the scheduler's layer, if it has one. */
#ifndef CERIA_CORE_LAYER_H
#define CERIA_CORE_LAYER_H

#include "scheduler.h"

#include <ceria/layer.h>

/* If this returns a layer, call the layer and then ceria_leave_layer. */
static inline ceria_layer *ceria__enter_layer(ceria_scheduler *scheduler) {
    return CERIA__RARELY(scheduler && scheduler->layer) ? ceria_enter_layer(scheduler) : NULL;
}

#endif
