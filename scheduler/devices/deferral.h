/* Jobs that wait for a device without holding a worker.
 *
 * A worker that would have to wait hands the job to a thread of the device's own. That thread polls the first
 * queue, makes the job's copies, and then puts the job back among the ready ones. */
#ifndef CERIA_DEFERRAL_H
#define CERIA_DEFERRAL_H

#include "../core/features.h"
#include "device.h"

typedef struct ceria__deferral {
    ceria__device *device; /* whose thread has it */
    ceria__job *job;       /* NULL for a request of a wait */
    ceria__device *target; /* where the job runs; NULL for the host */

    /* Called on the device's thread once the job's data is ready there. To be called again, it sets `awaited`
     * and returns false. */
    bool (*step)(struct ceria__deferral *deferral);
    uint64_t awaited; /* a command of the first queue */
    uint64_t command; /* these two are for `step` */
    bool has_begun;

    ceria__job_runner *resume; /* called on a worker afterwards, with a copy of `error` */
    ceria_error error;
    TAILQ_ENTRY(ceria__deferral) link;
} ceria__deferral;

/* Returns a device that the job would have to wait for if it ran on `target` now, or NULL. */
ceria__device *ceria__find_obstacle(const ceria__job *job, ceria__device *target);

/* Hands a copy to the device's thread. Returns false if there is no memory or no thread for that. */
bool ceria__defer(const ceria__deferral *deferral);

/* For a job that is about to run on the CPU. Returns true if it has been deferred. */
bool ceria__defer_for_host(ceria__job *job, ceria__job_runner *resume);

/* For a ready job whose extras have a `deferral`. */
ceria__job_runner ceria__resume_deferred;

/* For a scheduler that has no jobs left. */
void ceria__stop_device_threads(ceria_scheduler *scheduler);

#endif
