/* Jobs of the kind CERIA__DEVICE_JOB: choosing a device at the spawn, and running the job there. */
#ifndef CERIA_DEVICE_JOB_H
#define CERIA_DEVICE_JOB_H

#include "../core/spawn.h"
#include "device.h"

/* NULL for a job that runs on the CPU. */
static inline ceria__device *ceria__job_device(const ceria__job *job) {
    return job->kind == CERIA__DEVICE_JOB ? ceria__job_extras(job)->kind_data : NULL;
}

/* Opens the device that a job names, or takes the default one. Makes the job a device job unless it belongs
 * on the CPU. */
ceria_status ceria__choose_device(ceria_scheduler *scheduler, ceria__descriptor *descriptor,
                                  ceria_error *error);

ceria__job_runner ceria__run_device_job;

/* For immediate mode: queues a job on its device, and does not end it. Returns false if it should run on the
 * CPU, as one for "any" device does. */
bool ceria__try_named_device(ceria__worker *worker, const ceria__job *job, ceria_status *status,
                             ceria_error *error);

#endif
