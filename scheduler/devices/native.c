/* The calls of <ceria/native.h>. */
#include <ceria/native.h>

#include "../base/counts.h"
#include "../core/spawn.h"
#include "coherence.h"
#include "copies.h"
#include "device_memory.h"

#include <stdlib.h>
#include <string.h>

/* Returns NULL on failure. `error` is not NULL. */
static ceria__device *open_one(ceria_scheduler *scheduler, const char *name, ceria_error *error) {
    if (!ceria__is_usable(scheduler)) {
        ceria__explain_unusable(scheduler, error);
        return NULL;
    }
    ceria__device *device = scheduler->default_device;
    if (name && ceria__open_device(scheduler, name, &device, error) != CERIA_OK)
        return NULL;
    if (device && device->backend)
        return device;
    ceria_set_error(error, CERIA_INVALID, "this call needs one device of a backend, and not \"%s\"",
                    device ? "any" : "cpu");
    return NULL;
}

static ceria_status pass_on(const ceria_error *cause, ceria_error *error) {
    return ceria_set_error(error, cause->status, "%s", cause->message);
}

ceria_status ceria_set_native_body(ceria_scheduler *scheduler, const char *device, const ceria_task *task,
                                   ceria_native_body *body, ceria_error *error) {
    if (!task || !body)
        return ceria_set_error(error, CERIA_INVALID, "ceria_set_native_body needs a task and a body");
    ceria_error cause;
    ceria__device *const open = open_one(scheduler, device, &cause);
    if (!open)
        return pass_on(&cause, error);
    if (!open->backend->call_native)
        return ceria_set_error(error, CERIA_INVALID, "%s cannot run native bodies", open->info.name);
    if (ceria__native_body(open, task) == body)
        return CERIA_OK;
    ceria__native *const native = malloc(sizeof *native);
    if (!native)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a native body");
    *native = (ceria__native){task, body, atomic_load(&open->natives)};
    while (!atomic_compare_exchange_weak(&open->natives, &native->next, native))
        continue;
    return CERIA_OK;
}

ceria_status ceria_open_on_context(ceria_scheduler *scheduler, const char *device, void *context,
                                   ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (!device || !context)
        return ceria_set_error(error, CERIA_INVALID,
                               "ceria_open_on_context needs a device's name and a context");
    return ceria__adopt_context(scheduler, device, context, error);
}

static ceria_status adopt(ceria__device *device, ceria_buffer *buffer, void *memory, ceria_error *error) {
    ceria_status status = ceria__make_copies(buffer, error);
    if (status != CERIA_OK)
        return status;
    ceria__copies *const copies = atomic_load(&buffer->copies);
    pthread_mutex_lock(&device->mutex);
    status = ceria__adopt_replica(device, copies, memory, error);
    if (status == CERIA_OK) {
        copies->home = device;
        buffer->wraps_device_memory = true;
        ceria__keep_only_at_home(copies);
    }
    pthread_mutex_unlock(&device->mutex);
    return status;
}

/* The buffer has host memory too, whose pages are not touched until the CPU needs them. */
ceria_view ceria_wrap_device_memory(ceria_scheduler *scheduler, const char *device, void *memory,
                                    size_t bytes) {
    ceria_error error;
    ceria__device *const open = open_one(scheduler, device, &error);
    if (open && (!memory || !bytes))
        ceria_set_error(&error, CERIA_INVALID, "ceria_wrap_device_memory needs memory of at least one byte");
    else if (open && ceria__frame_in(scheduler))
        ceria_set_error(&error, CERIA_INVALID, "a task or a callback may not wrap device memory");
    else if (open && !open->backend->adopt_memory)
        ceria_set_error(&error, CERIA_INVALID, "%s cannot use a program's memory", open->info.name);
    else if (open) {
        const ceria_view view = ceria_alloc(scheduler, bytes);
        if (!view.buffer || (error.status = adopt(open, ceria__buffer_of(&view), memory, &error)) == CERIA_OK)
            return view;
        ceria_free(scheduler, view);
    }
    ceria_refuse(scheduler, &error);
    return (ceria_view){0};
}

static ceria_status run_acquire(const ceria_call *call) {
    return ceria__bring_home(*(ceria_buffer *const *)call->params, call->error);
}

ceria_status ceria_acquire_device_memory(ceria_scheduler *scheduler, ceria_view view, ceria_error *error) {
    static const ceria_task task = {.name = "acquire", .params_size = sizeof(void *), .run = run_acquire};
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (ceria__frame_in(scheduler))
        return ceria_set_error(error, CERIA_INVALID, "a task or a callback may not acquire device memory");
    ceria__scope *const root = &scheduler->root;
    /* As in ceria_acquire, an earlier spawn error is returned only after the wait. */
    const ceria_status refused = ceria__report_job(root, 0, error);
    error = refused ? NULL : error;
    if (!ceria__is_view_of(scheduler, &view) || ceria__is_freed(&view) ||
        !ceria__buffer_of(&view)->wraps_device_memory)
        return refused
                   ? refused
                   : ceria_set_error(error, CERIA_INVALID, "the view is not from ceria_wrap_device_memory");
    ceria_buffer *const buffer = ceria__buffer_of(&view);
    const ceria_area area = ceria__buffer_area(buffer);
    ceria_handle handle;
    ceria_status status = ceria__spawn_internal_job(
        scheduler, &task, buffer, (ceria_span){buffer->data, area.width, 1, 0}, &handle, error);
    if (status == CERIA_OK)
        status = ceria__await_job(root, handle.id, 0, error);
    if (refused || status)
        return refused ? refused : status;
    return ceria__report_area(root, &area, error);
}

/* Allocates pieces that the device accepts, and holds each until all are there. */
static ceria_status try_allocating(ceria__device *device, size_t bytes, ceria_error *error) {
    const size_t count = (bytes - 1) / device->max_block + 1;
    void **const pieces = malloc(count * sizeof *pieces);
    if (!pieces)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to check a device's memory");
    ceria_status status = CERIA_OK;
    size_t held = 0;
    while (held < count && status == CERIA_OK) {
        const size_t piece = ceria__smaller(bytes - held * device->max_block, device->max_block);
        status = device->backend->allocate(device->handle, piece, &pieces[held], error);
        held += status == CERIA_OK;
    }
    while (held)
        device->backend->release(device->handle, pieces[--held]);
    free(pieces);
    return status;
}

ceria_status ceria_check_device_memory(ceria_scheduler *scheduler, const char *device, size_t bytes,
                                       ceria_error *error) {
    ceria_error cause = {CERIA_OK, ""};
    ceria__device *const open = open_one(scheduler, device, &cause);
    if (!open)
        return pass_on(&cause, error);
    if (bytes > open->capacity)
        return ceria_set_error(error, CERIA_NO_MEMORY, "%s has room for only %zu bytes", open->info.name,
                               open->capacity);
    pthread_mutex_lock(&open->mutex);
    cause.status = bytes ? try_allocating(open, bytes, &cause) : CERIA_OK;
    pthread_mutex_unlock(&open->mutex);
    return cause.status ? pass_on(&cause, error) : CERIA_OK;
}

bool ceria_find_any_gpu(ceria_scheduler *scheduler, const char *device, ceria_device_info *info) {
    if (!ceria__is_usable(scheduler) || !info)
        return false;
    ceria__devices *const devices = scheduler->devices;
    if (device ? strcmp(device, "any") != 0 : scheduler->default_device != &devices->any)
        return false;
    atomic_store(&scheduler->has_devices, true);
    ceria__open_all_devices(devices);
    for (unsigned i = 0; i < atomic_load(&devices->count); i++)
        if (devices->open[i]->info.is_gpu) {
            *info = devices->open[i]->info;
            return true;
        }
    return false;
}
