/* Passes large copies through pinned memory, which a device reads and writes much faster than other memory.
 * The caller holds the device's mutex. */
#ifndef CERIA_STAGING_H
#define CERIA_STAGING_H

#include "device.h"

typedef enum ceria__direction { CERIA__UP, CERIA__DOWN } ceria__direction;

/* Only queues a copy, straight from or to its host memory. */
ceria_status ceria__start_copy(ceria__device *device, unsigned queue, const ceria_copy *copy,
                               ceria__direction direction, ceria_error *error);

/* Pins the memory at the first call. */
bool ceria__has_staging(ceria__device *device);

/* Copies one row, with the help of idle workers, and returns when it has arrived. */
ceria_status ceria__copy_staged(ceria__device *device, const ceria_copy *whole, ceria__direction direction,
                                ceria_error *error);

#endif
