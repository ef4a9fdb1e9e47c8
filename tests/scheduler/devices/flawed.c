/* A plug-in, "flawed": the lazy mock, with the one fault that the variable FLAW names. */
#include "scheduler/mock_device.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool has(const char *flaw) {
    const char *const chosen = getenv("FLAW");
    return chosen && strcmp(chosen, flaw) == 0;
}

static ceria_status describe(size_t index, ceria_device_info *info, ceria_error *error) {
    return mock_backend.describe(has("endless") ? 0 : index, info, error);
}

static ceria_status allocate(void *device, size_t bytes, void **memory, ceria_error *error) {
    const ceria_status status = mock_backend.allocate(device, bytes, memory, error);
    return status && has("wrong-refusal") ? CERIA_DEVICE_ERROR : status;
}

static void release(void *device, void *memory) {
    static void *volatile kept[64]; /* so that no leak checker objects */
    static size_t count;
    if (has("leak") && count < 64)
        kept[count++] = memory;
    else if (kept[0] != memory)
        mock_backend.release(device, memory);
}

static ceria_copy distort(const ceria_copy *copy, const char *overrun) {
    ceria_copy wrong = *copy;
    wrong.row_bytes += has(overrun) && copy->row_bytes == 1 && copy->rows == 1;
    wrong.offset = has("offset") ? 0 : copy->offset;
    if (has("gaps"))
        wrong = (ceria_copy){
            copy->memory, copy->offset, copy->host, (copy->rows - 1) * copy->pitch + copy->row_bytes, 1, 0};
    return wrong;
}

static ceria_status upload(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    const ceria_copy wrong = distort(copy, "long-upload");
    return mock_backend.upload(device, queue, &wrong, error);
}

static ceria_status download(void *device, unsigned queue, const ceria_copy *copy, ceria_error *error) {
    const ceria_copy wrong = distort(copy, "long-download");
    return mock_backend.download(device, queue, &wrong, error);
}

static ceria_status launch(void *device, unsigned queue, const ceria_launch *job, ceria_error *error) {
    ceria_launch wrong = *job;
    wrong.end[0] += has("padded") && job->range[0] == 37;
    wrong.end[2] = has("flat") ? 1 : job->end[2];
    wrong.begin[0] = has("no-parts") ? 0 : job->begin[0];
    if (has("crash"))
        raise(SIGKILL);
    /* It overtakes the copies before it. */
    const unsigned used = has("disorder") ? (queue + 1) % CERIA_QUEUES : queue;
    const ceria_status status = mock_backend.launch(device, used, &wrong, error);
    return status || used == queue ? status : mock_backend.finish(device, used, error);
}

static ceria_status finish(void *device, unsigned queue, ceria_error *error) {
    if (has("hasty") && queue == 1)
        return CERIA_OK;
    if (has("hasty"))
        mock_backend.finish(device, 1, error);
    return mock_backend.finish(device, queue, error);
}

static ceria_status clear(void *device, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error) {
    return mock_backend.clear(device, queue, memory, offset, bytes - (has("short-clear") ? bytes % 4 : 0),
                              error);
}

static ceria_status poll_mark(void *device, void *mark, bool waits, uint64_t *timestamp, ceria_error *error) {
    if (has("early-mark") && !waits)
        return CERIA_OK;
    const ceria_status status = mock_with_marks().poll(device, mark, waits, timestamp, error);
    *timestamp /= has("microseconds") ? 1000 : 1;
    return status;
}

static ceria_status copy_from_device(void *device, unsigned queue, const ceria_copy *copy, void *source,
                                     void *source_memory, ceria_error *error) {
    ceria_copy wrong = *copy;
    wrong.rows = has("one-row") ? 1 : copy->rows;
    return mock_with_marks().copy_from_device(device, queue, &wrong, source, source_memory, error);
}

static ceria_status call_native(void *device, unsigned queue, ceria_native_body *body,
                                const ceria_launch *job, ceria_error *error) {
    (void)queue;
    const ceria_status status = body(device, job, error);
    return has("deaf") ? CERIA_OK : status;
}

/* A table of version 1 that ends where a page does, with no page after it. */
static const ceria_backend *as_version_1(const ceria_backend *backend) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = offsetof(ceria_backend, mark);
    char *const pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ceria_backend old = *backend;
    old.version = 1;
    mprotect(pages + page, page, PROT_NONE);
    return memcpy(pages + page - bytes, &old, bytes);
}

const ceria_backend *ceria_plugin(unsigned version) {
    static ceria_backend backend;
    mock.traits[0] = (mock_traits){
        .memory_bytes = 1 << 20, .is_lazy = true, .shares = true, .pins = true, .is_connected = true};
    backend = mock_with_marks();
    backend.version = version + has("version");
    backend.name = has("name") ? "other" : "flawed";
    backend.describe = describe;
    backend.allocate = allocate;
    backend.release = release;
    backend.upload = upload;
    backend.download = download;
    backend.launch = launch;
    backend.finish = has("incomplete") ? NULL : finish;
    backend.clear = clear;
    backend.poll = poll_mark;
    backend.copy_from_device = copy_from_device;
    backend.call_native = call_native;
    if (has("old"))
        return version == 1 ? as_version_1(&backend) : NULL;
    return has("no-table") ? NULL : &backend;
}
