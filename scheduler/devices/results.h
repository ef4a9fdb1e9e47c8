/* What a wait for one job needs from devices: that its commands have ended, and that wrapped memory holds
 * what they wrote. */
#ifndef CERIA_RESULTS_H
#define CERIA_RESULTS_H

#include "device.h"

/* For a job of the root that has ended. A deadline of 0 means none. The caller holds no lock. */
ceria_status ceria__await_results(ceria_scheduler *scheduler, uint64_t id, uint64_t deadline,
                                  ceria_error *error);

/* Waits for all that has been queued. Returns false at the deadline, which is not 0. */
bool ceria__await_devices(ceria_scheduler *scheduler, uint64_t deadline);

#endif
