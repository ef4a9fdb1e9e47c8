/* Devices by name, opened when they are first asked for.
 *
 * Locks are taken in this order: the list of wrapped copies, devices by their numbers, one buffer's copies.
 */
#ifndef CERIA_DEVICE_H
#define CERIA_DEVICE_H

#include "../core/scheduler.h"

#include <ceria/backend.h>

enum {
    CERIA__MAX_DEVICES = 30,
    CERIA__POOL_BLOCKS = 2048, /* a temporary buffer for every other pending job */
    CERIA__MAX_MARKS = 128,
    CERIA__MAX_QUEUED = 1024, /* commands in the first queue */
};

/* Memory on a device, and the last commands of the first queue that used and wrote it. */
typedef struct ceria__block {
    void *memory;
    size_t bytes;
    uint64_t last_use, last_write;
} ceria__block;

typedef struct ceria__native {
    const ceria_task *task;
    ceria_native_body *body;
    struct ceria__native *next;
} ceria__native;

typedef struct ceria__device {
    const ceria_backend *backend; /* points to `table`, or is NULL for "any" */
    ceria_backend table;
    ceria_scheduler *scheduler;
    size_t index;    /* within its backend */
    unsigned number; /* within the scheduler */
    void *handle;
    ceria_device_info info;
    size_t capacity, max_block; /* the bytes that the scheduler may use: in all, and in one piece */

    _Atomic(ceria__native *) natives;              /* the newest first; the list only grows */
    _Atomic(struct ceria__device_thread *) thread; /* deferral.c; NULL until a job is deferred */

    pthread_mutex_t mutex; /* for every call of the backend, and for what follows */

    struct ceria__log *log; /* NULL unless the scheduler is traced */

    struct ceria__timestamps *timestamps; /* NULL unless it is traced, and its backend has them */

    /* queues.c. The atomics here and below may be read without the mutex. */
    uint64_t queued;           /* counts the commands in the first queue */
    _Atomic uint64_t finished; /* those that are known to have ended */
    size_t oldest_mark, mark_count;
    struct ceria__mark {
        void *handle;
        uint64_t command;
    } marks[CERIA__MAX_MARKS]; /* a ring */
    ceria_error failure;       /* once queued work has failed, nothing on the device is trusted */
    atomic_bool has_unreported_failure;
    const ceria__block *only_output; /* of the last job, if it has just one; only compared */

    /* results.c */
    _Atomic uint64_t last_job, job_ids[CERIA__MAX_QUEUED]; /* a command, and the job of each recent one */
    _Atomic uint64_t written;  /* wrapped memory has the results of the commands up to this one */
    _Atomic uint64_t consumed; /* the last command that a job elsewhere has depended on */
    _Atomic uint64_t written_consumed, requested;
    atomic_bool has_refused_write;
    ceria__event_count has_written;

    _Atomic uint32_t unconnected; /* copies.c: the places from which it cannot copy directly */

    /* staging.c */
    bool has_tried_pinning;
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
    ceria_scheduler *scheduler;
    ceria__device any;
    _Atomic(struct ceria__perf_model *) perf_model;

    pthread_mutex_t wrapped_mutex;
    LIST_HEAD(, ceria__copies) wrapped; /* the copies of wrapped buffers that may change */
    atomic_size_t freed_wraps; /* those that the program has freed, whether they have copies yet or not */
} ceria__devices;

ceria_status ceria__init_devices(ceria_scheduler *scheduler, const ceria_options *options,
                                 ceria_error *error);
void ceria__close_devices(ceria_scheduler *scheduler);

/* Gives NULL for "cpu". */
ceria_status ceria__open_device(ceria_scheduler *scheduler, const char *name, ceria__device **device,
                                ceria_error *error);

/* Opens a device that is not open yet, on a context of the program's. */
ceria_status ceria__adopt_context(ceria_scheduler *scheduler, const char *name, void *context,
                                  ceria_error *error);

/* Opens every device that it can: those of the program's backends, or of all plug-ins if the program gave
 * none. */
void ceria__open_all_devices(ceria__devices *devices);

const void *ceria__own_body(const ceria_backend *backend, const ceria_task *task);
ceria_native_body *ceria__native_body(const ceria__device *device, const ceria_task *task);
bool ceria__device_runs(const ceria__device *device, const ceria_task *task);

/* Returns where a job for `wanted` should go: that device, NULL for the CPU, or "any". Without a range, a
 * device needs a native body or one of its backend's own. */
ceria__device *ceria__device_for(ceria__devices *devices, ceria__device *wanted, const ceria_task *task,
                                 bool has_range);

#endif
