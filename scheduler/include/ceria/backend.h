/* What a device backend gives the scheduler.
 *
 * The scheduler decides what is copied and when. Calls for one device never overlap, though they may come
 * from different threads, and they take effect in the order made. */
#ifndef CERIA_BACKEND_H
#define CERIA_BACKEND_H

#include <ceria.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_BACKEND_VERSION = 1 };

/* A ceria_view within memory that the backend allocated. `memory` is NULL for an empty buffer. */
typedef struct ceria_device_view {
    void *memory;
    size_t offset, row_bytes, rows, pitch;
} ceria_device_view;

/* One job with a range that is not empty. Nothing in it outlives the call. */
typedef struct ceria_launch {
    const ceria_task *task;
    const ceria_device_view *in, *out; /* with the pitches that a CPU body would be given */
    const void *params;
    size_t range[3];
} ceria_launch;

typedef struct ceria_backend {
    unsigned version; /* CERIA_BACKEND_VERSION */
    const char *name; /* its devices are called NAME:0, NAME:1, ...; NAME alone is the first */

    /* Describes device `index`, best first, in all but its name. CERIA_NOT_FOUND past the last. */
    ceria_status (*describe)(size_t index, ceria_device_info *info, ceria_error *error);
    ceria_status (*open)(size_t index, void **device, ceria_error *error);
    void (*close)(void *device);

    /* `bytes` is above 0. The memory starts as zeros. Releasing takes effect after queued work. */
    ceria_status (*allocate)(void *device, size_t bytes, void **memory, ceria_error *error);
    void (*release)(void *device, void *memory);

    /* Copies that have ended on return. `host` is the view's first byte, and has the view's pitch. */
    ceria_status (*upload)(void *device, const ceria_device_view *to, const void *host, ceria_error *error);
    ceria_status (*download)(void *device, const ceria_device_view *from, void *host, ceria_error *error);

    /* Queues a job; `finish` waits for all that is queued. */
    ceria_status (*launch)(void *device, const ceria_launch *launch, ceria_error *error);
    ceria_status (*finish)(void *device, ceria_error *error);
} ceria_backend;

#ifdef __cplusplus
}
#endif
#endif
