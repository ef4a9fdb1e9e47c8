/* Copies that return when the bytes have arrived. The caller holds the device's mutex. */
#ifndef CERIA_TRANSFER_H
#define CERIA_TRANSFER_H

#include "queues.h"
#include "staging.h"

/* The area counts from the start of both the block and `host`. */
ceria_status ceria__transfer(ceria__device *device, const ceria__block *block, char *host,
                             const ceria_area *area, ceria__direction direction, ceria_error *error);

/* Between two blocks that hold the same buffer. The caller holds both devices' mutexes. Returns
 * CERIA_NOT_FOUND if the devices are not connected. */
ceria_status ceria__transfer_between(ceria__device *device, const ceria__block *block, ceria__device *source,
                                     const ceria__block *source_block, const ceria_area *area,
                                     ceria_error *error);

/* Nanoseconds, from the copies so far. Needs no mutex. */
double ceria__copy_time(const ceria__device *device, size_t bytes);

/* Moves an estimate to a lower sample at once, and to a higher one slowly, since noise only adds time. */
static inline double ceria__blend(double estimate, double sample) {
    if (estimate == 0 || sample < estimate)
        return sample;
    return estimate + ((sample < 2 * estimate ? sample : 2 * estimate) - estimate) / 4;
}

#endif
