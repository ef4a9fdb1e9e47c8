/* The copies of one buffer, and moving bytes to where they are stale.
 *
 * Invariant: a byte is valid on the host, and perhaps on devices too, or else on exactly one device. Only a
 * job that writes a byte takes it from the host, and ordering keeps that job apart from all others that use
 * the byte. So what a job has gathered on the host stays there until it has the lock of its own device. */
#ifndef CERIA_COPIES_H
#define CERIA_COPIES_H

#include "../core/footprint.h"
#include "device.h"
#include "validity.h"

/* Places. Beside the host, CERIA__ZEROS marks bytes that nobody has written. The devices follow. */
enum { CERIA__HOST = 1, CERIA__ZEROS = 2, CERIA__FIRST_DEVICE_BIT = 2 };

typedef struct ceria__copies {
    ceria_buffer *buffer;
    pthread_mutex_t mutex; /* for the validity, and held while bytes are copied */
    ceria__validity validity;
    struct ceria__replica *replicas[CERIA__MAX_DEVICES]; /* each under its device's mutex */
    _Atomic uint32_t hosts, sharers;    /* the places with a replica, and with a shared one */
    struct ceria__copies *next, **link; /* among those of wrapped buffers that may change */
} ceria__copies;

static inline uint32_t ceria__place_of(const ceria__device *device) {
    return device ? (uint32_t)1 << (device->number + CERIA__FIRST_DEVICE_BIT) : CERIA__HOST;
}

/* The first device of some places. */
static inline ceria__device *ceria__device_at(const ceria__copies *copies, uint32_t places) {
    return copies->buffer->scheduler->devices->open[__builtin_ctz(places) - CERIA__FIRST_DEVICE_BIT];
}

ceria_status ceria__no_memory_for_copies(ceria_error *error);

/* With no lock held. Brings to the host what a use on `target`, or on the host for NULL, reads and lacks.
 * Also waits for other devices that work on the very bytes that it will write. */
ceria_status ceria__gather(const ceria__use *use, const ceria__device *target, ceria_error *error);

/* With the device's mutex held, if there is a device, and after gathering. */
ceria_status ceria__upload_stale(const ceria__use *use, ceria__device *device, ceria_error *error);
ceria_status ceria__mark_written(const ceria__use *use, const ceria__device *device, ceria_error *error);

/* With the device's mutex held. Downloads what only it has; withdrawing then leaves it nothing valid. */
ceria_status ceria__download_newer(ceria__copies *copies, const ceria_area *area, ceria__device *device,
                                   ceria_error *error);
ceria_status ceria__invalidate_replica(ceria__copies *copies, ceria__device *device, ceria_error *error);

/* The bytes that a use on `target` would move. */
typedef struct ceria__transfer_sizes {
    size_t down, up;
    size_t back;                 /* written, of those that were wanted on the host last time */
    const ceria__device *source; /* of `down` */
} ceria__transfer_sizes;

ceria__transfer_sizes ceria__transfer_sizes_of(const ceria__use *use, const ceria__device *target);

#endif
