#include "endpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MAX_TRANSFER = 1 << 30 }; /* libuv returns a count as an int */

/* With the usual 64 KiB, both ends of a pipe sleep and wake for every item. */
enum { PIPE_BYTES = 1 << 20 };

static ceria_status report(const ceria__endpoint *endpoint, int code, ceria_error *error) {
    return ceria_set_error(error, CERIA_SYSTEM_ERROR, "%.500s: %s", endpoint->name, uv_strerror(code));
}

static void note_readiness(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events; /* after an error, the read or write will tell the cause */
    ((ceria__endpoint *)poll->data)->is_ready = true;
}

/* libuv aborts when it closes a descriptor of its own that has the number of a standard stream. */
static int start_loop(ceria__endpoint *endpoint) {
    int held[STDERR_FILENO + 1], count = 0, spare;
    while ((spare = fcntl(endpoint->descriptor, F_DUPFD_CLOEXEC, 0)) >= 0 && spare <= STDERR_FILENO &&
           count <= STDERR_FILENO)
        held[count++] = spare;
    int code = spare < 0 ? uv_translate_sys_error(errno) : close(spare);
    if (code == 0 && (code = uv_loop_init(&endpoint->loop)) == 0) {
        code = uv_async_init(&endpoint->loop, &endpoint->interruption, NULL);
        if (code != 0)
            uv_loop_close(&endpoint->loop);
    }
    while (count > 0)
        close(held[--count]);
    endpoint->has_loop = code == 0;
    return code;
}

ceria_status ceria__open_endpoint(ceria__endpoint *endpoint, int descriptor, const char *name, bool writes,
                                  ceria_error *error) {
    endpoint->descriptor = descriptor;
    endpoint->name = name;
    struct stat file;
    const int flags = fcntl(descriptor, F_GETFL);
    if (flags < 0 || fstat(descriptor, &file) != 0 || (flags & O_ACCMODE) == (writes ? O_RDONLY : O_WRONLY))
        return report(endpoint, UV_EBADF, error);
    if (S_ISREG(file.st_mode))
        return CERIA_OK;
    if (S_ISFIFO(file.st_mode) && fcntl(descriptor, F_GETPIPE_SZ) < PIPE_BYTES)
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES); /* which the system may refuse */
    int code = start_loop(endpoint);
    if (code == 0)
        code = uv_poll_init(&endpoint->loop, &endpoint->poll, descriptor);
    fcntl(descriptor, F_SETFL, flags); /* libuv has made it non-blocking, for all processes that share it */
    endpoint->poll.data = code == 0 ? endpoint : NULL;
    if (code == 0)
        code = uv_poll_start(&endpoint->poll, writes ? UV_WRITABLE : UV_READABLE, note_readiness);
    endpoint->can_try = code == 0;
    /* What cannot be polled, such as /dev/null, is always ready. */
    return code == 0 || code == UV_EPERM ? CERIA_OK : report(endpoint, code, error);
}

void ceria__close_endpoint(ceria__endpoint *endpoint) {
    if (!endpoint->has_loop)
        return;
    uv_close((uv_handle_t *)&endpoint->interruption, NULL);
    if (endpoint->poll.data)
        uv_close((uv_handle_t *)&endpoint->poll, NULL);
    uv_run(&endpoint->loop, UV_RUN_DEFAULT);
    uv_loop_close(&endpoint->loop);
}

void ceria__interrupt_endpoint(ceria__endpoint *endpoint) {
    if (!atomic_exchange(&endpoint->is_interrupted, true) && endpoint->has_loop)
        uv_async_send(&endpoint->interruption);
}

ceria_status ceria__check_endpoint(const ceria__endpoint *endpoint, ceria_error *error) {
    return atomic_load(&endpoint->is_interrupted)
               ? ceria_set_error(error, CERIA_CANCELLED, "the pipeline was cancelled")
               : CERIA_OK;
}

static bool is_polled(const ceria__endpoint *endpoint) {
    return endpoint->poll.data && uv_is_active((const uv_handle_t *)&endpoint->poll);
}

static void await_readiness(ceria__endpoint *endpoint) {
    endpoint->is_ready = false;
    while (is_polled(endpoint) && !endpoint->is_ready && !atomic_load(&endpoint->is_interrupted))
        uv_run(&endpoint->loop, UV_RUN_ONCE);
}

/* How many bytes a ready descriptor accepts without blocking. A blocked write could not be interrupted. */
static size_t room_in(const ceria__endpoint *endpoint) {
    if (!is_polled(endpoint))
        return MAX_TRANSFER;
    int queued = 0;
    const bool is_empty = ioctl(endpoint->descriptor, FIONREAD, &queued) == 0 && queued == 0;
    const int capacity = is_empty ? fcntl(endpoint->descriptor, F_GETPIPE_SZ) : 0;
    return capacity > PIPE_BUF ? (size_t)capacity : PIPE_BUF;
}

/* These two return a count, or an error of libuv's. */
static int move_when_ready(const ceria__endpoint *endpoint, bool writes, void *bytes, size_t most) {
    const size_t room = writes ? room_in(endpoint) : most;
    const uv_buf_t buffer = uv_buf_init(bytes, (unsigned)(most < room ? most : room));
    uv_fs_t request;
    const int result =
        (writes ? uv_fs_write : uv_fs_read)(NULL, &request, endpoint->descriptor, &buffer, 1, -1, NULL);
    uv_fs_req_cleanup(&request);
    return result;
}

/* Linux has this for sockets and, from 6.4 on, for unnamed pipes. */
static int try_to_move(ceria__endpoint *endpoint, bool writes, void *bytes, size_t most) {
#ifdef RWF_NOWAIT
    const ssize_t result =
        (writes ? pwritev2 : preadv2)(endpoint->descriptor, &(struct iovec){bytes, most}, 1, -1, RWF_NOWAIT);
    if (result >= 0 || (errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL && errno != EPERM))
        return result < 0 ? uv_translate_sys_error(errno) : (int)result;
#else
    (void)writes, (void)bytes, (void)most;
#endif
    endpoint->can_try = false;
    return UV_EAGAIN;
}

static ceria_status transfer(ceria__endpoint *endpoint, bool writes, void *bytes, size_t most, size_t *count,
                             ceria_error *error) {
    most = most < MAX_TRANSFER ? most : MAX_TRANSFER;
    for (bool is_first = true;; is_first = false) {
        const bool tries = endpoint->can_try && is_polled(endpoint);
        if (!(tries && is_first))
            await_readiness(endpoint);
        if (ceria__check_endpoint(endpoint, error) != CERIA_OK)
            return CERIA_CANCELLED;
        const int result = tries ? try_to_move(endpoint, writes, bytes, most)
                                 : move_when_ready(endpoint, writes, bytes, most);
        *count = result < 0 ? 0 : (size_t)result;
        if (result != UV_EINTR && !(result == UV_EAGAIN && (tries || is_polled(endpoint))))
            return result < 0 ? report(endpoint, result, error) : CERIA_OK;
    }
}

ceria_status ceria__read_some(ceria__endpoint *endpoint, void *bytes, size_t room, size_t *count,
                              ceria_error *error) {
    return transfer(endpoint, false, bytes, room, count, error);
}

ceria_status ceria__write_all(ceria__endpoint *endpoint, const char *bytes, size_t count,
                              ceria_error *error) {
    ceria_status status = CERIA_OK;
    for (size_t done = 0, more = 0; status == CERIA_OK && done < count; done += more) {
        status = transfer(endpoint, true, (char *)bytes + done, count - done, &more, error);
        if (status == CERIA_OK && more == 0)
            status = report(endpoint, UV_ENOSPC, error);
    }
    return status;
}
