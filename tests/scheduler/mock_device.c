#include "mock_device.h"

#include <stdlib.h>
#include <string.h>

mock_state mock;

static ceria_status count(mock_call call, ceria_error *error) {
    mock.calls[call]++;
    return mock.fails[call] ? ceria_set_error(error, CERIA_DEVICE_ERROR, "the mock broke") : CERIA_OK;
}

static ceria_status describe(size_t index, ceria_device_info *info, ceria_error *error) {
    *info = (ceria_device_info){.description = "a mock", .compute_units = 1};
    return index < 2 ? CERIA_OK : ceria_set_error(error, CERIA_NOT_FOUND, "there are only two mocks");
}

static ceria_status open_device(size_t index, const ceria_services *services, void **device,
                                ceria_error *error) {
    (void)services;
    *device = &mock;
    const ceria_status status = describe(index, &(ceria_device_info){0}, error);
    return status ? status : count(MOCK_OPEN, error);
}

static void close_device(void *device) {
    (void)device;
}

static ceria_status allocate(void *device, size_t bytes, void **memory, ceria_error *error) {
    (void)device;
    if (count(MOCK_ALLOCATE, error) != CERIA_OK)
        return CERIA_DEVICE_ERROR;
    *memory = malloc(bytes);
    if (*memory)
        memset(*memory, 0xa5, bytes);
    mock.live_buffers += *memory != NULL;
    return *memory ? CERIA_OK : ceria_set_error(error, CERIA_NO_MEMORY, "the mock is full");
}

static void release(void *device, void *memory) {
    (void)device;
    mock.live_buffers--;
    free(memory);
}

static char *start_of(const ceria_device_view *view) {
    return view->memory ? (char *)view->memory + view->offset : NULL;
}

static size_t copy_rows(char *to, const char *from, const ceria_copy *view) {
    for (size_t row = 0; row < view->rows; row++)
        memcpy(to + row * view->pitch, from + row * view->pitch, view->row_bytes);
    return view->rows * view->row_bytes;
}

static ceria_status upload(void *device, unsigned queue, const ceria_copy *to, ceria_error *error) {
    (void)device, (void)queue;
    const ceria_status status = count(MOCK_UPLOAD, error);
    mock.bytes_up += status ? 0 : copy_rows((char *)to->memory + to->offset, to->host, to);
    return status;
}

static ceria_status download(void *device, unsigned queue, const ceria_copy *from, ceria_error *error) {
    (void)device, (void)queue;
    const ceria_status status = count(MOCK_DOWNLOAD, error);
    mock.bytes_down += status ? 0 : copy_rows(from->host, (char *)from->memory + from->offset, from);
    return status;
}

static ceria_status launch(void *device, unsigned queue, const ceria_launch *job, ceria_error *error) {
    (void)device, (void)queue;
    ceria_span in[CERIA_MAX_INPUTS], out[CERIA_MAX_OUTPUTS];
    for (size_t i = 0, inputs = 0, outputs = 0; i < job->task->arg_count; i++) {
        const bool is_input = job->task->args[i].role == CERIA_INPUT;
        if (job->task->args[i].role == CERIA_PARAM)
            continue;
        const ceria_device_view *const view = is_input ? &job->in[inputs] : &job->out[outputs];
        *(is_input ? &in[inputs++] : &out[outputs++]) =
            (ceria_span){start_of(view), view->row_bytes, view->rows, view->pitch};
    }
    const ceria_call call = {.begin = {job->begin[0], job->begin[1], job->begin[2]},
                             .end = {job->end[0], job->end[1], job->end[2]},
                             .range = job->range,
                             .in = in,
                             .out = out,
                             .params = job->params,
                             .error = error};
    const ceria_status status = count(MOCK_LAUNCH, error);
    return status ? status : job->task->run(&call);
}

static ceria_status finish(void *device, unsigned queue, ceria_error *error) {
    (void)device, (void)queue;
    return count(MOCK_FINISH, error);
}

static ceria_status clear(void *device, unsigned queue, void *memory, size_t offset, size_t bytes,
                          ceria_error *error) {
    (void)device, (void)queue, (void)error;
    memset((char *)memory + offset, 0, bytes);
    return CERIA_OK;
}

static const ceria_backend backend = {.version = CERIA_BACKEND_VERSION,
                                      .name = "mock",
                                      .describe = describe,
                                      .open = open_device,
                                      .close = close_device,
                                      .allocate = allocate,
                                      .release = release,
                                      .upload = upload,
                                      .download = download,
                                      .launch = launch,
                                      .finish = finish,
                                      .clear = clear};

const ceria_backend *const mock_backends[] = {&backend, NULL};
