/* A device's queues, and synchronous copies. The caller holds the device's mutex.
 *
 * Jobs go to the first queue. A copy uses another queue, and so overlaps them, unless it must follow one
 * of them. */
#ifndef CERIA_TRANSFER_H
#define CERIA_TRANSFER_H

#include "../trace/log.h"
#include "device.h"

typedef enum ceria__direction { CERIA__UP, CERIA__DOWN } ceria__direction;

ceria_status ceria__check_health(const ceria__device *device, ceria_error *error);
ceria_status ceria__finish_queue(ceria__device *device, unsigned queue, ceria_error *error);

/* Waits until the first queue has passed that command. */
static inline ceria_status ceria__await_command(ceria__device *device, uint64_t command, ceria_error *error) {
    return command > device->finished ? ceria__finish_queue(device, 0, error) : CERIA_OK;
}

static inline ceria_status ceria__finish_jobs(ceria__device *device, ceria_error *error) {
    return ceria__await_command(device, device->queued, error);
}

/* Backends give no timestamps. So when the device is traced, this waits for the command and then ends its
 * slice. */
void ceria__end_command(ceria__device *device, unsigned queue, const ceria__slice *slice);

/* Only queues the copy. */
ceria_status ceria__start_copy(ceria__device *device, unsigned queue, const ceria_copy *copy,
                               ceria__direction direction, ceria_error *error);

/* The area counts from the start of both the block and `host`. */
ceria_status ceria__transfer(ceria__device *device, const ceria__block *block, char *host,
                             const ceria_area *area, ceria__direction direction, ceria_error *error);

/* Nanoseconds, from the copies so far. Needs no mutex. */
double ceria__copy_time(const ceria__device *device, size_t bytes);

/* Moves an estimate to a lower sample at once, and to a higher one slowly, since noise only adds time. */
static inline double ceria__blend(double estimate, double sample) {
    if (estimate == 0 || sample < estimate)
        return sample;
    return estimate + ((sample < 2 * estimate ? sample : 2 * estimate) - estimate) / 4;
}

#endif
