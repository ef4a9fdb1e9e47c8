/* What a kind of device gives the scheduler: one table of functions.
 *
 * The scheduler decides what is allocated, copied and evicted, and when. Calls for one open device never
 * overlap, though they may come from different threads. `error` is never NULL.
 *
 * A device has CERIA_QUEUES queues. Commands in one queue take effect in the order given, and must start
 * without a further call. Different queues may run at once, and the scheduler keeps them from conflicting.
 * So it is also right to ignore `queue`, or to carry out every command before returning.
 *
 * A call that returns an error has changed nothing. A command that fails later fails `finish`, after which
 * nothing on the device is trusted. */
#ifndef CERIA_BACKEND_H
#define CERIA_BACKEND_H

#include <ceria.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { CERIA_BACKEND_VERSION = 1, CERIA_QUEUES = 3 };

/* Fills `error` as printf would, and gives `code`. A plug-in needs no symbol of the library. */
#define CERIA_FAIL(error, code, ...)                                                                         \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code))

/* `rows` runs of `row_bytes`, `pitch` apart on both sides. It is never empty. `host` is the first byte on the
 * host, and stays in place until the queue is finished. */
typedef struct ceria_copy {
    void *memory;
    size_t offset;
    void *host;
    size_t row_bytes, rows, pitch;
} ceria_copy;

/* A job's view, as a CPU body would be given it. When only a strip is on the device, `offset` is where the
 * view's first byte would be, and may be negative. `memory` is NULL if the view is empty. */
typedef struct ceria_device_view {
    void *memory;
    ptrdiff_t offset;
    size_t row_bytes, rows, pitch;
} ceria_device_view;

/* The indices of a job from `begin` up to, but without, `end`: at least one, and all for a task's `entry`.
 * Only the task outlives the call. */
typedef struct ceria_launch {
    const ceria_task *task;
    const void *own_body; /* from the backend's `bodies`, or NULL */
    const ceria_device_view *in, *out;
    size_t in_count, out_count;
    const void *params;
    size_t range[3], begin[3], end[3];
} ceria_launch;

/* A backend's own way to run the task of that name. What `body` points to is the backend's affair. */
typedef struct ceria_own_body {
    const char *task;
    const void *body;
} ceria_own_body;

/* What the library does for backends. Any thread may call these at any time. */
typedef struct ceria_services {
    /* A cache on disk for built programs. The key must spell out all that went into one. Loading gives a
     * block to free(), or NULL; storing may do nothing. */
    void *(*load_program)(const char *key, size_t *bytes);
    void (*store_program)(const char *key, const void *program, size_t bytes);
} ceria_services;

typedef struct ceria_backend {
    unsigned version; /* CERIA_BACKEND_VERSION */
    const char *name; /* up to 24 letters, digits, - and _; its devices are NAME:0, NAME:1, ... */

    /* Describes device `index`, best first, in a zeroed `info`; CERIA_NOT_FOUND past the last. A size of 0
     * is no limit. Any thread may call these two at any time. */
    ceria_status (*describe)(size_t index, ceria_device_info *info, ceria_error *error);
    ceria_status (*open)(size_t index, const ceria_services *services, void **device, ceria_error *error);
    void (*close)(void *device); /* its queues are finished, and its memory is released */

    /* `bytes` is above 0, and the contents are unspecified. CERIA_NO_MEMORY makes the scheduler evict. */
    ceria_status (*allocate)(void *device, size_t bytes, void **memory, ceria_error *error);
    void (*release)(void *device, void *memory); /* no queued command uses it */

    ceria_status (*upload)(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error);
    ceria_status (*download)(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error);
    ceria_status (*launch)(void *device, unsigned queue, const ceria_launch *launch, ceria_error *error);

    /* Returns, even on failure, only when nothing in the queue is running. */
    ceria_status (*finish)(void *device, unsigned queue, ceria_error *error);

    /* Optional: which tasks it takes. By default, all that have a `body` or an `entry`. */
    bool (*can_run)(const ceria_task *task);

    /* Optional: bodies for tasks by name, ending with a NULL name. These tasks need no device body. */
    const ceria_own_body *bodies;

    /* Optional: queues the zeroing of some bytes, which saves an upload. */
    ceria_status (*clear)(void *device, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error);

    /* Optional, for a device that `shares_memory`: as `allocate`, but the memory is the host's own bytes.
     * Copies are still asked for, from those bytes to themselves. On failure the scheduler allocates. */
    ceria_status (*share)(void *device, void *host, size_t bytes, bool is_read_only, void **memory,
                          ceria_error *error);

    /* Optional: host memory that copies quickly, through which large copies pass. It is asked for once, and
     * `close` frees it. */
    ceria_status (*pin)(void *device, size_t bytes, void **host, ceria_error *error);
} ceria_backend;

/* The one function that a plug-in, NAME.so, exports. It is told the library's CERIA_BACKEND_VERSION. */
CERIA_API const ceria_backend *ceria_plugin(unsigned version);

/* For programs, not plug-ins. Loads the plug-in in a file, if `name` has a slash, or else finds NAME.so as a
 * scheduler would. It stays loaded. Returns NULL on failure. */
CERIA_API const ceria_backend *ceria_load_backend(const char *name, ceria_error *error);

/* What a scheduler gives to `open`, for programs that drive a table themselves. */
CERIA_API extern const ceria_services ceria_backend_services;

#ifdef __cplusplus
}
#endif
#endif
