/* The option `cores`, which pins the workers' threads. */
#ifndef CERIA_PINNING_H
#define CERIA_PINNING_H

#include "scheduler.h"

/* Call this after the threads have started, and before there are jobs. */
ceria_status ceria__pin_workers(const ceria_scheduler *scheduler, const ceria_options *options,
                                ceria_error *error);

#endif
