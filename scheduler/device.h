/* Devices by name, opened when they are first asked for. */
#ifndef CERIA_DEVICE_H
#define CERIA_DEVICE_H

#include "scheduler.h"

#include <ceria/backend.h>

enum { CERIA__MAX_DEVICES = 31 };

typedef struct ceria__device {
    const ceria_backend *backend;
    size_t index;    /* within its backend */
    unsigned number; /* within the scheduler */
    void *handle;
    size_t queued;      /* launches since the last finish */
    ceria_error damage; /* once queued work has failed, nothing on the device is trusted */
} ceria__device;

typedef struct ceria__devices {
    pthread_mutex_t mutex; /* for all of this, every call of a backend, and the state of coherence.c */
    const ceria_backend **backends;
    ceria__device *open[CERIA__MAX_DEVICES];
    atomic_uint count;             /* `open` may be read up to it without the mutex */
    struct ceria__copies *wrapped; /* the copies of wrapped buffers */
} ceria__devices;

ceria_status ceria__init_devices(ceria_scheduler *scheduler, const ceria_options *options,
                                 ceria_error *error);
void ceria__close_devices(ceria_scheduler *scheduler);

/* Gives NULL for "cpu". */
ceria_status ceria__open_device(ceria_scheduler *scheduler, const char *name, ceria__device **device,
                                ceria_error *error);

#endif
