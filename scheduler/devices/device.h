/* Devices by name, opened when they are first asked for.
 *
 * Locks are taken in this order: the list of wrapped copies, one device, one buffer's copies. */
#ifndef CERIA_DEVICE_H
#define CERIA_DEVICE_H

#include "../core/scheduler.h"

#include <ceria/backend.h>

enum { CERIA__MAX_DEVICES = 30, CERIA__POOL_BLOCKS = 32 };

/* Memory on a device, and the last commands of the first queue that used and wrote it. */
typedef struct ceria__block {
    void *memory;
    size_t bytes;
    uint64_t last_use, last_write;
} ceria__block;

typedef struct ceria__device {
    const ceria_backend *backend; /* NULL for "any" */
    size_t index;                 /* within its backend */
    unsigned number;              /* within the scheduler */
    void *handle;
    ceria_device_info info;
    size_t capacity, max_block; /* the bytes that the scheduler may use: in all, and in one piece */

    pthread_mutex_t mutex; /* for every call of the backend, and for what follows */

    struct ceria__log *log; /* NULL unless the scheduler is traced */

    /* transfer.c */
    uint64_t queued, finished; /* counts of the commands in the first queue */
    ceria_error failure;       /* once queued work has failed, nothing on the device is trusted */
    bool has_reported_failure, has_tried_pinning;
    char *staging;

    /* device_memory.c */
    size_t used, pooled;                   /* bytes; the first includes the second */
    uint64_t turn;                         /* counts the jobs that have taken memory */
    TAILQ_HEAD(, ceria__replica) replicas; /* the least recently used first */
    size_t pool_count;
    ceria__block pool[CERIA__POOL_BLOCKS]; /* the oldest first */

    /* Hints for placement.c, in nanoseconds, read without the mutex. */
    _Atomic double copy_latency, copy_per_byte, start_up;
    _Atomic uint64_t busy_until;
} ceria__device;

typedef struct ceria__devices {
    pthread_mutex_t mutex;       /* for opening */
    const ceria_backend **given; /* the backends in ceria_options */
    size_t memory_limit;
    struct ceria__tracer *tracer;
    ceria__device *open[CERIA__MAX_DEVICES];
    atomic_uint count;        /* `open` may be read up to it without the mutex */
    atomic_bool has_searched; /* all devices that "any" may use have been opened */
    ceria__device any;
    _Atomic(struct ceria__perf_model *) perf_model;

    pthread_mutex_t wrapped_mutex;
    LIST_HEAD(, ceria__copies) wrapped; /* the copies of wrapped buffers that may change */
} ceria__devices;

ceria_status ceria__init_devices(ceria_scheduler *scheduler, const ceria_options *options,
                                 ceria_error *error);
void ceria__close_devices(ceria_scheduler *scheduler);

/* Gives NULL for "cpu". */
ceria_status ceria__open_device(ceria_scheduler *scheduler, const char *name, ceria__device **device,
                                ceria_error *error);

/* Opens every device that it can: those of the program's backends, or of all plug-ins if the program gave
 * none. */
void ceria__open_all_devices(ceria__devices *devices);

const void *ceria__own_body(const ceria_backend *backend, const ceria_task *task);
bool ceria__backend_runs(const ceria_backend *backend, const ceria_task *task);

/* Returns where a job for `wanted` should go: that device, NULL for the CPU, or "any". */
ceria__device *ceria__device_for(ceria__devices *devices, ceria__device *wanted, const ceria_task *task);

#endif
