/* A backend adds a kind of device. It is one table of functions. docs/backends.md has an example.
 *
 * The scheduler decides what is allocated, copied and evicted, and when. It never makes two calls for one
 * open device at the same time, but the calls may come from different threads. `error` is never NULL.
 *
 * A device has CERIA_QUEUES queues. The commands in one queue must take effect in the order given, and
 * must start without any further call. Different queues may run at the same time, and the scheduler never
 * puts conflicting commands in them. So a backend may also ignore `queue`, or finish every command before
 * it returns.
 *
 * A call that returns an error must leave everything unchanged. If a command fails after it was queued,
 * `finish` returns the error. From then on the scheduler trusts nothing on the device. */
#ifndef CERIA_BACKEND_H
#define CERIA_BACKEND_H

#include <ceria.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library also accepts tables of version 1, which end after `pin`. */
enum { CERIA_BACKEND_VERSION = 2, CERIA_QUEUES = 3 };

/* Stores `code` and a message, formatted as by printf, in `error`. Its value is `code`. Unlike
 * ceria_set_error, it does not need the library, so plug-ins can use it. */
#define CERIA_FAIL(error, code, ...)                                                                         \
    (snprintf((error)->message, sizeof(error)->message, __VA_ARGS__), (error)->status = (code))

/* A copy of `rows` rows of `row_bytes` each. Their starts are `pitch` bytes apart, on the host and on the
 * device. It is never empty. `host` points to the first byte, and stays valid until the queue has
 * finished. */
typedef struct ceria_copy {
    void *memory;
    size_t offset;
    void *host;
    size_t row_bytes, rows, pitch;
} ceria_copy;

/* A job's view in device memory. If only some of its rows are on the device, `offset` says where the
 * view's first byte would be, and may be negative. `memory` is NULL if the view is empty. The other three
 * members are those of a ceria_span, so ceria_span_dimensions gives the shape of an argument with
 * CERIA_VOLUME. */
typedef struct ceria_device_view {
    void *memory;
    ptrdiff_t offset;
    size_t row_bytes, rows, pitch;
} ceria_device_view;

/* A request to run the indices of a job from `begin` up to, but not including, `end`. There is at least
 * one index. A task with an `entry` always gets its whole range. Of the pointers here, only `task` stays
 * valid after the call. */
typedef struct ceria_launch {
    const ceria_task *task;
    const void *own_body; /* from the backend's `bodies`, or NULL */
    const ceria_device_view *in, *out;
    size_t in_count, out_count;
    const void *params;
    size_t range[3], begin[3], end[3];
    bool is_first; /* accumulators with CERIA_OVERWRITES lose their old contents only in this launch */
} ceria_launch;

/* A backend's own implementation of the task called `task`. The scheduler only passes `body` back, so it
 * may point to anything. */
typedef struct ceria_own_body {
    const char *task;
    const void *body;
} ceria_own_body;

/* A host function that runs a job by putting commands in the device's own queue. See <ceria/native.h>. */
typedef ceria_status ceria_native_body(void *queue, const ceria_launch *job, ceria_error *error);

/* What the library does for backends. Any thread may call these at any time. */
typedef struct ceria_services {
    /* A cache on disk for built programs. The key must contain everything that the program depends on.
     * `load_program` returns a block that you must free(), or NULL. `store_program` may do nothing. */
    void *(*load_program)(const char *key, size_t *bytes);
    void (*store_program)(const char *key, const void *program, size_t bytes);
} ceria_services;

typedef struct ceria_backend {
    unsigned version; /* CERIA_BACKEND_VERSION */
    const char *name; /* up to 24 letters, digits, - and _; its devices are NAME:0, NAME:1, ... */

    /* Describes device `index` in `info`, which starts as zeros. List the best device first, and return
     * CERIA_NOT_FOUND after the last. A size of 0 means no limit. Any thread may call `describe` and
     * `open` at any time. */
    ceria_status (*describe)(size_t index, ceria_device_info *info, ceria_error *error);
    ceria_status (*open)(size_t index, const ceria_services *services, void **device, ceria_error *error);
    void (*close)(void *device); /* its queues are finished, and its memory is released */

    /* `bytes` is above 0, and the contents are unspecified. CERIA_NO_MEMORY makes the scheduler evict, and
     * try again. If your driver allocates at first use, `upload`, `clear` and `launch` may return it too. */
    ceria_status (*allocate)(void *device, size_t bytes, void **memory, ceria_error *error);
    void (*release)(void *device, void *memory); /* no queued command uses it */

    ceria_status (*upload)(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error);
    ceria_status (*download)(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error);
    ceria_status (*launch)(void *device, unsigned queue, const ceria_launch *launch, ceria_error *error);

    /* Waits until nothing in the queue is running, even if a command has failed. Returns that command's
     * error. */
    ceria_status (*finish)(void *device, unsigned queue, ceria_error *error);

    /* Optional: true if the device can run the task. By default it runs all that have a `body` or an
     * `entry`. */
    bool (*can_run)(const ceria_task *task);

    /* Optional: your own implementations of tasks, ended by a NULL name. These tasks need no device body. */
    const ceria_own_body *bodies;

    /* Optional: queues the zeroing of some bytes, which saves an upload. */
    ceria_status (*clear)(void *device, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error);

    /* Optional, for a device that `shares_memory`. Like `allocate`, but the device works directly on the
     * bytes at `host`. The scheduler still asks for copies, from those bytes to themselves. If this fails,
     * it calls `allocate`. */
    ceria_status (*share)(void *device, void *host, size_t bytes, bool is_read_only, void **memory,
                          ceria_error *error);

    /* Optional: host memory that copies quickly, through which large copies pass. It is asked for once, and
     * `close` frees it. */
    ceria_status (*pin)(void *device, size_t bytes, void **host, ceria_error *error);

    /* Optional, both or neither. With them the scheduler can wait for one job, and not for a whole queue.
     *
     * `mark` makes a mark, which is reached when all commands that are in the queue now have ended. `poll`
     * returns CERIA_BUSY if the mark has not been reached, unless it `waits`. Any other result frees the
     * mark, and is CERIA_OK or the error of a command, as from `finish`. */
    ceria_status (*mark)(void *device, unsigned queue, void **mark, ceria_error *error);
    ceria_status (*poll)(void *device, void *mark, bool waits, uint64_t *timestamp, ceria_error *error);

    /* Optional, for traces. Called while all queues are empty. From then on, a `poll` that returns CERIA_OK
     * stores when its mark was reached, in nanoseconds on any steady clock. Return CERIA_NOT_FOUND if
     * this device has no such clock. */
    ceria_status (*start_timestamps)(void *device, ceria_error *error);

    /* Optional: like `upload`, but from `source_memory`, at the same offset, and not from the host. `source`
     * is this device or another of this backend, and gets no other call until the copy has ended. Return
     * CERIA_NOT_FOUND if the two are not connected, and the bytes will go through the host. */
    ceria_status (*copy_from_device)(void *device, unsigned queue, const ceria_copy *copy, void *source,
                                     void *source_memory, ceria_error *error);

    /* Optional, for <ceria/native.h>. `call_native` calls `body` with the driver's handle of the queue, and
     * starts what it has queued. `adopt_context` is `describe` and `open` for device `index` of a context
     * that the program made. `adopt_memory` is `allocate` for a program's memory of at least `bytes`, and
     * `release` then undoes only that call. */
    ceria_status (*call_native)(void *device, unsigned queue, ceria_native_body *body,
                                const ceria_launch *launch, ceria_error *error);
    ceria_status (*adopt_context)(void *context, size_t index, const ceria_services *services,
                                  ceria_device_info *info, void **device, ceria_error *error);
    ceria_status (*adopt_memory)(void *device, void *handle, size_t bytes, void **memory, ceria_error *error);

    /* True if `launch` takes tasks with accumulators. It must combine the results of its indices with each
     * such view, by the task's `operations`. Other backends get no such task, and no backend gets one with a
     * list. */
    bool accumulates;
} ceria_backend;

/* The only function that a plug-in, NAME.so, exports. `version` is the library's CERIA_BACKEND_VERSION.
 * If it returns NULL, it is asked again for each older version. */
CERIA_API const ceria_backend *ceria_plugin(unsigned version);

/* For programs, not for plug-ins. If `name` contains a slash, loads the plug-in in that file. Otherwise
 * finds NAME.so as a scheduler would. The plug-in is never unloaded. The table that you get is of
 * the present version, whichever the plug-in was built for. Returns NULL on failure. */
CERIA_API const ceria_backend *ceria_load_backend(const char *name, ceria_error *error);

/* What a scheduler passes to `open`. For programs that call a backend directly. */
CERIA_API extern const ceria_services ceria_backend_services;

#ifdef __cplusplus
}
#endif
#endif
