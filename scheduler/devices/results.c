/* A wait writes back what the job's own commands and those before them wrote. It also writes back what jobs
 * elsewhere have depended on, unless newer commands write that buffer. So a wait for the last job of a chain
 * gives the results of the whole chain, and a wait for an unrelated job waits for no kernel. */
#include "results.h"

#include "copies.h"
#include "deferral.h"
#include "device_memory.h"
#include "queues.h"

static bool is_due(const ceria__replica *replica, uint64_t command, uint64_t consumed) {
    return replica->first_write && replica->copies->buffer->is_wrapped &&
           (replica->first_write <= command || replica->block.last_write <= consumed);
}

/* A buffer cannot be copied while a later command writes other parts of it. */
static uint64_t last_needed(ceria__device *device, uint64_t command) {
    uint64_t last = command;
    const ceria__replica *replica;
    pthread_mutex_lock(&device->mutex);
    TAILQ_FOREACH(replica, &device->replicas, link) {
        if (is_due(replica, command, device->consumed) && ceria__last_before_download(device, replica) > last)
            last = ceria__last_before_download(device, replica);
    }
    pthread_mutex_unlock(&device->mutex);
    return last;
}

static ceria_status write_results(ceria__device *device, uint64_t command, ceria_error *error) {
    ceria_status status = CERIA_OK;
    pthread_mutex_lock(&device->mutex);
    const uint64_t consumed = device->consumed;
    for (ceria__replica *replica = TAILQ_FIRST(&device->replicas); replica && status == CERIA_OK;
         replica = TAILQ_NEXT(replica, link)) {
        const ceria_area whole = ceria__run_area(0, replica->copies->buffer->bytes);
        if (is_due(replica, command, consumed))
            status = ceria__download_newer(replica->copies, &whole, device, error);
    }
    if (status == CERIA_OK && command > device->written)
        device->written = command;
    if (status == CERIA_OK)
        device->written_consumed = consumed;
    device->has_refused_write = status != CERIA_OK;
    pthread_mutex_unlock(&device->mutex);
    ceria__event_notify(&device->has_written);
    return status;
}

static bool is_written(const ceria__device *device, uint64_t command, uint64_t consumed) {
    return command <= device->written &&
           (consumed <= device->written_consumed || consumed <= device->written);
}

static bool write_for_waiter(ceria__deferral *request) {
    ceria__device *const device = request->device;
    if (!request->has_begun) {
        request->has_begun = true;
        request->awaited = last_needed(device, request->command);
        return false;
    }
    device->requested = 0;
    write_results(device, request->command, &request->error);
    return true;
}

/* A backend's calls may take any time, so a wait with a deadline leaves them to the device's thread. Returns
 * false at the deadline. If the results are not written otherwise, the caller must try that itself. */
static bool ask_device_thread(ceria__device *device, uint64_t command, uint64_t consumed, uint64_t deadline) {
    for (;;) {
        const uint64_t key = ceria__event_prepare_wait(&device->has_written);
        if (is_written(device, command, consumed) || device->has_refused_write)
            return true;
        if (atomic_exchange(&device->requested, command + 1) != command + 1 &&
            !ceria__defer(
                &(ceria__deferral){.device = device, .step = write_for_waiter, .command = command})) {
            device->requested = 0;
            return true;
        }
        if (ceria__now() >= deadline)
            return false;
        ceria__event_wait(&device->has_written, key, deadline);
    }
}

static ceria_status await_on(ceria__device *device, uint64_t id, uint64_t deadline, ceria_error *error) {
    const uint64_t command = ceria__command_of(device, id, device->written), consumed = device->consumed;
    if (deadline && !ask_device_thread(device, command, consumed, deadline))
        return ceria_set_error(error, CERIA_TIMEOUT, "the job is still pending on %s", device->info.name);
    if (is_written(device, command, consumed))
        return CERIA_OK;
    const uint64_t last = last_needed(device, command), start = ceria__now();
    while (!ceria__lock_and_poll(device, last))
        ceria__pause_polling(start, &device->has_written, ceria__event_prepare_wait(&device->has_written));
    return write_results(device, command, error);
}

ceria_status ceria__await_results(ceria_scheduler *scheduler, uint64_t id, uint64_t deadline,
                                  ceria_error *error) {
    ceria__devices *const devices = scheduler->devices;
    ceria_status first = CERIA_OK;
    for (unsigned i = 0; i < atomic_load(&devices->count) && first != CERIA_TIMEOUT; i++) {
        ceria__device *const device = devices->open[i];
        ceria_error cause;
        cause.message[0] = '\0';
        ceria_status status = await_on(device, id, deadline, &cause);
        if (status != CERIA_TIMEOUT && atomic_load(&device->has_unreported_failure)) {
            pthread_mutex_lock(&device->mutex);
            const ceria_status failure =
                ceria__report_device_failure(device, error && !first ? &cause : NULL);
            pthread_mutex_unlock(&device->mutex);
            status = failure ? failure : status;
        }
        if (status && !first)
            first = ceria_set_error(error, status, "%s", cause.message);
    }
    return first;
}

bool ceria__await_devices(ceria_scheduler *scheduler, uint64_t deadline) {
    const ceria__devices *const devices = scheduler->devices;
    for (unsigned i = 0; i < atomic_load(&devices->count); i++)
        if (!ask_device_thread(devices->open[i], devices->open[i]->last_job, 0, deadline))
            return false;
    return true;
}
