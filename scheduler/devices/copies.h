/* The copies of one buffer on devices, and the transfers that update stale ones.
 *
 * Invariant: a byte is valid in at least one place, and a device gives up a byte only when the host has it.
 * Only a job that writes a byte invalidates the host's copy, and ordering keeps that job apart from all
 * other users of the byte. So what a job has gathered, on the host or on its own device, is still in one of
 * the two when the job has locked that device. */
#ifndef CERIA_COPIES_H
#define CERIA_COPIES_H

#include "../core/footprint.h"
#include "device.h"
#include "validity.h"

/* A set of places is a bit mask: the host, then CERIA__ZEROS for bytes that nobody has written, then the
 * devices. */
enum { CERIA__HOST = 1, CERIA__ZEROS = 2, CERIA__FIRST_DEVICE_BIT = 2 };

typedef struct ceria__copies {
    ceria_buffer *buffer;
    pthread_mutex_t mutex; /* for the validity, and held while bytes are copied */
    ceria__validity validity;
    struct ceria__replica *replicas[CERIA__MAX_DEVICES]; /* each under its device's mutex */
    _Atomic uint32_t hosts, sharers; /* the places with a replica, and with a shared one; each device changes
                                        its bit under its mutex */
    _Atomic uint64_t
        last_write;      /* the last command that wrote it, times CERIA__MAX_DEVICES, plus its device */
    ceria__device *home; /* NULL, unless the buffer wraps that device's memory */
    LIST_ENTRY(ceria__copies) link; /* among those of wrapped buffers that may change */
} ceria__copies;

static inline uint32_t ceria__place_of(const ceria__device *device) {
    return device ? (uint32_t)1 << (device->number + CERIA__FIRST_DEVICE_BIT) : CERIA__HOST;
}

/* The first device of some places. */
static inline ceria__device *ceria__device_at(const ceria__copies *copies, uint32_t places) {
    return copies->buffer->scheduler->devices->open[__builtin_ctz(places) - CERIA__FIRST_DEVICE_BIT];
}

ceria_status ceria__no_memory_for_copies(ceria_error *error);

/* With the copies' mutex held: what is valid on `from` within the area is now valid on `to` as well. */
ceria_status ceria__mark_copied(ceria__copies *copies, const ceria_area *area, const ceria__device *from,
                                const ceria__device *to, ceria_error *error);

/* With the device's mutex held: waits for the queued jobs that use a shared replica's bytes in place. If they
 * fail, the device keeps the error for the next wait. */
void ceria__await_sharer(const ceria__copies *copies, ceria__device *device);

/* With the device's mutex held, if there is a device, and after gathering. */
ceria_status ceria__upload_stale(const ceria__use *use, ceria__device *device, ceria_error *error);
ceria_status ceria__mark_written(const ceria__use *use, const ceria__device *device, ceria_error *error);

/* The caller holds the device's mutex. Both download the bytes that this device has and the host lacks. The
 * second then marks its whole copy as invalid. */
ceria_status ceria__download_newer(ceria__copies *copies, const ceria_area *area, ceria__device *device,
                                   ceria_error *error);
ceria_status ceria__invalidate_replica(ceria__copies *copies, ceria__device *device, ceria_error *error);

/* The bytes that a use reads, and that the device lacks and cannot clear itself. */
size_t ceria__bytes_to_upload(const ceria__use *use, const ceria__device *device);

/* Makes `home` the only place where a buffer is valid, without copying. */
void ceria__keep_only_at_home(ceria__copies *copies);

/* The bytes that a use on `target` would move. */
typedef struct ceria__transfer_sizes {
    size_t down, up;
    size_t back;                 /* written bytes that will probably be copied back, as they were last time */
    const ceria__device *source; /* where the `down` bytes come from */
} ceria__transfer_sizes;

ceria__transfer_sizes ceria__transfer_sizes_of(const ceria__use *use, const ceria__device *target);

#endif
