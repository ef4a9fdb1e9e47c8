/* A descriptor that one thread reads or writes, and that any other can interrupt.
 *
 * It waits on a libuv loop of its own. File calls are made on the thread itself: libuv's pool is shared by
 * the whole process, and once it has been used, a forked child crashes in exit(). */
#ifndef CERIA_ENDPOINT_H
#define CERIA_ENDPOINT_H

#include <ceria/task.h>
#include <stdatomic.h>
#include <uv.h>

typedef struct ceria__endpoint {
    atomic_bool is_interrupted;
    bool has_loop; /* false for a regular file, which never blocks for long */
    bool is_ready;
    bool can_try; /* a single call can be non-blocking, so it need not be polled first */
    int descriptor;
    const char *name;
    uv_loop_t loop;
    uv_async_t interruption;
    uv_poll_t poll;
} ceria__endpoint;

/* An endpoint of all zeros may be interrupted and closed without this. */
ceria_status ceria__open_endpoint(ceria__endpoint *endpoint, int descriptor, const char *name, bool writes,
                                  ceria_error *error);

/* Once nobody can interrupt it any more. The descriptor stays open. */
void ceria__close_endpoint(ceria__endpoint *endpoint);

/* Safe in a signal handler. */
void ceria__interrupt_endpoint(ceria__endpoint *endpoint);

/* CERIA_CANCELLED once it has been interrupted, as for the two below. */
ceria_status ceria__check_endpoint(const ceria__endpoint *endpoint, ceria_error *error);

/* Gives what has come, and 0 bytes at the end. */
ceria_status ceria__read_some(ceria__endpoint *endpoint, void *bytes, size_t room, size_t *count,
                              ceria_error *error);
ceria_status ceria__write_all(ceria__endpoint *endpoint, const char *bytes, size_t count, ceria_error *error);

#endif
