#include "device.h"

#include "backends/builtin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static size_t count_backends(const ceria_backend *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

ceria_status ceria__init_devices(ceria_scheduler *scheduler, const ceria_options *options,
                                 ceria_error *error) {
    const size_t given = count_backends(options->backends), builtin = count_backends(ceria__builtin_backends);
    ceria__devices *const devices = scheduler->devices = calloc(1, sizeof *devices);
    if (devices) {
        devices->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        devices->backends = calloc(given + builtin + 1, sizeof *devices->backends);
    }
    if (!devices || !devices->backends)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a scheduler");
    for (size_t i = 0; i < given + builtin; i++) {
        const ceria_backend *const backend =
            i < given ? options->backends[i] : ceria__builtin_backends[i - given];
        if (backend->version != CERIA_BACKEND_VERSION)
            return ceria_set_error(error, CERIA_INVALID,
                                   "a backend has version %u, but this library needs %d", backend->version,
                                   CERIA_BACKEND_VERSION);
        devices->backends[i] = backend;
    }
    if (!options->device)
        return CERIA_OK;
    return ceria__open_device(scheduler, options->device, &scheduler->default_device, error);
}

void ceria__close_devices(ceria_scheduler *scheduler) {
    ceria__devices *const devices = scheduler->devices;
    if (!devices)
        return;
    for (unsigned i = 0; i < devices->count; i++) {
        devices->open[i]->backend->close(devices->open[i]->handle);
        free(devices->open[i]);
    }
    pthread_mutex_destroy(&devices->mutex);
    free(devices->backends);
    free(devices);
}

/* "NAME" or "NAME:INDEX". */
static const ceria_backend *parse(const ceria__devices *devices, const char *name, size_t *index,
                                  ceria_error *error) {
    enum { MAX_DIGITS = 6 };
    const size_t length = strcspn(name, ":");
    const char *const number = name[length] ? name + length + 1 : "0";
    const size_t digits = strspn(number, "0123456789");
    *index = strtoul(number, NULL, 10);
    for (const ceria_backend **at = devices->backends;
         *at && digits && digits <= MAX_DIGITS && !number[digits]; at++)
        if (strlen((*at)->name) == length && strncmp((*at)->name, name, length) == 0)
            return *at;
    ceria_set_error(error, CERIA_NOT_FOUND, "there is no device \"%s\"%s", name,
                    devices->backends[0] ? "" : ": this build of Ceria has only \"cpu\"");
    return NULL;
}

static ceria_status add_device(ceria__devices *devices, const ceria_backend *backend, size_t index,
                               ceria_error *error) {
    if (devices->count == CERIA__MAX_DEVICES)
        return ceria_set_error(error, CERIA_INVALID, "a scheduler may use only %d devices",
                               CERIA__MAX_DEVICES);
    ceria__device *const device = malloc(sizeof *device);
    if (!device)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to open a device");
    *device = (ceria__device){.backend = backend, .index = index, .number = devices->count};
    const ceria_status status = backend->open(index, &device->handle, error);
    if (status != CERIA_OK) {
        free(device);
        return status;
    }
    devices->open[device->number] = device;
    atomic_store(&devices->count, device->number + 1);
    return CERIA_OK;
}

static ceria__device *find_open(ceria__devices *devices, const ceria_backend *backend, size_t index) {
    const unsigned count = atomic_load(&devices->count);
    for (unsigned i = 0; i < count; i++)
        if (devices->open[i]->backend == backend && devices->open[i]->index == index)
            return devices->open[i];
    return NULL;
}

ceria_status ceria__open_device(ceria_scheduler *scheduler, const char *name, ceria__device **device,
                                ceria_error *error) {
    *device = NULL;
    if (strcmp(name, "cpu") == 0)
        return CERIA_OK;
    ceria__devices *const devices = scheduler->devices;
    size_t index = 0;
    const ceria_backend *const backend = parse(devices, name, &index, error);
    if (!backend)
        return CERIA_NOT_FOUND;
    *device = find_open(devices, backend, index); /* without the mutex, which a long copy may hold */
    if (*device)
        return CERIA_OK;
    pthread_mutex_lock(&devices->mutex);
    atomic_store(&scheduler->has_devices, true);
    const ceria_status status =
        find_open(devices, backend, index) ? CERIA_OK : add_device(devices, backend, index, error);
    pthread_mutex_unlock(&devices->mutex);
    *device = find_open(devices, backend, index);
    return status;
}

static void describe_host(const ceria_scheduler *scheduler, ceria_device_info *info) {
    *info = (ceria_device_info){.name = "cpu",
                                .description = "the scheduler's workers",
                                .is_host = true,
                                .compute_units = scheduler->seat_count,
                                .memory_bytes = (size_t)uv_get_total_memory(),
                                .max_buffer_bytes = PTRDIFF_MAX};
}

ceria_status ceria_find_device(ceria_scheduler *scheduler, const char *name, ceria_device_info *info,
                               ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (!info)
        return ceria_set_error(error, CERIA_INVALID, "there is nowhere to describe the device");
    const ceria__device *const usual = scheduler->default_device;
    if (name ? strcmp(name, "cpu") == 0 : !usual) {
        describe_host(scheduler, info);
        return CERIA_OK;
    }
    size_t index = name ? 0 : usual->index;
    const ceria_backend *const backend =
        name ? parse(scheduler->devices, name, &index, error) : usual->backend;
    if (!backend)
        return CERIA_NOT_FOUND;
    *info = (ceria_device_info){0};
    pthread_mutex_lock(&scheduler->devices->mutex);
    const ceria_status status = backend->describe(index, info, error);
    pthread_mutex_unlock(&scheduler->devices->mutex);
    snprintf(info->name, sizeof info->name, "%s:%zu", backend->name, index);
    return status;
}
