/* Runs a part of a job in one place. The caller holds no lock. */
#ifndef CERIA_DISPATCH_H
#define CERIA_DISPATCH_H

#include "../core/footprint.h"
#include "device.h"

typedef struct ceria__attempt {
    ceria__part part;
    ceria__device *device; /* NULL for the host */
    bool waits;            /* wait until the part has run, and time it */

    bool has_begun;   /* it may have written something, so it cannot be tried elsewhere */
    uint64_t command; /* its last in the first queue, if it has left its data on the device */
    uint64_t work;    /* nanoseconds, without the copies that leave data in place */
    ceria_error *error;
} ceria__attempt;

/* dispatch.c */

/* True if the job's buffers can be on the device, whole and together. */
bool ceria__can_reside(const ceria__job *job, const ceria__device *device);

/* Returns CERIA_NO_MEMORY if the part cannot fit the device, even when streamed. */
ceria_status ceria__try_device(ceria__attempt *attempt);

/* launch.c */

/* True if the device takes the job in parts. */
bool ceria__takes_parts(const ceria__device *device, const ceria__job *job);

/* With the device's mutex held. */
ceria_status ceria__launch_part(ceria__attempt *attempt, unsigned queue, const ceria__part *part,
                                const ceria_device_view *views);

/* streaming.c */

/* Passes the part from the host through the device and back, in bands if it can be cut. */
ceria_status ceria__run_streamed(ceria__attempt *attempt);

/* split.c */

/* Runs a part that has been prepared for the host on all workers, and waits for it. */
ceria_status ceria__run_on_workers(ceria__worker *worker, ceria__attempt *attempt);

/* One share of a split job. */
typedef struct ceria__share {
    ceria__attempt attempt;
    ceria_status status; /* the result on the share's own device */
    uint64_t elapsed;    /* nanoseconds, with its uploads */
    pthread_t thread;
    bool has_thread;
    ceria_error error;
} ceria__share;

/* Runs the shares at once. One that its device refuses is then run on the host. */
ceria_status ceria__run_shares(ceria__worker *worker, ceria__share *shares, size_t count, ceria_error *error);

#endif
