#include "dispatch.h"

#include "../core/spawn.h"
#include "coherence.h"
#include "copies.h"
#include "device_memory.h"
#include "transfer.h"

enum { MAX_QUEUED = 1024 };

bool ceria__can_reside(const ceria__job *job, const ceria__device *device) {
    /* A parent accesses its views directly, so its children may leave no data on a device. */
    if (job->scope->depth)
        return false;
    ceria_buffer *const *const buffers = ceria__extras_of(job)->buffers;
    size_t room = device->capacity;
    for (size_t i = 0; i < ceria__view_count(job); i++) {
        size_t first = 0;
        while (buffers[first] != buffers[i])
            first++;
        const size_t bytes = first == i ? buffers[i]->bytes : 0;
        /* Wrapped memory may start anywhere, but a replica starts aligned. */
        if (bytes > device->max_block || bytes > room ||
            ceria__view_offset(job, i) % ceria__alignment_of(ceria__span_arg(job, i)))
            return false;
        room -= bytes;
    }
    return true;
}

static ceria__replica *replica_for(const ceria__use *use, const ceria__device *device) {
    return use->area.width ? atomic_load(&use->buffer->copies)->replicas[device->number] : NULL;
}

/* The device stays locked until the launch, so a job has all its buffers or holds none. */
static ceria_status take_replicas(ceria__device *device, const ceria__use *uses, size_t count,
                                  ceria_error *error) {
    ceria__begin_turn(device);
    for (size_t i = 0; i < count; i++)
        if (replica_for(&uses[i], device))
            ceria__keep_replica(device, replica_for(&uses[i], device));
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < count && status == CERIA_OK; i++)
        if (uses[i].area.width && !replica_for(&uses[i], device))
            status = ceria__add_replica(device, atomic_load(&uses[i].buffer->copies), error);
    for (size_t i = 0; i < count && status == CERIA_OK; i++)
        if (uses[i].area.width && uses[i].is_read)
            status = ceria__upload_stale(&uses[i], device, error);
    return status;
}

static ceria_status queue_resident(ceria__attempt *attempt) {
    const ceria__job *const job = attempt->part.job;
    ceria__device *const device = attempt->device;
    ceria_error *const error = attempt->error;
    const size_t count = ceria__view_count(job);
    ceria__use uses[CERIA__MAX_VIEWS];
    ceria_device_view views[CERIA__MAX_VIEWS];
    for (size_t i = 0; i < count; i++)
        uses[i] = ceria__use_of(&attempt->part, i);
    ceria_status status = ceria__check_health(device, error);
    if (status == CERIA_OK)
        status = take_replicas(device, uses, count, error);
    if (status == CERIA_OK && (attempt->waits || device->queued - device->finished >= MAX_QUEUED))
        status = ceria__finish_jobs(device, error);
    if (status != CERIA_OK)
        return status;

    device->queued++;
    for (size_t i = 0; i < count && status == CERIA_OK; i++) {
        ceria__replica *const replica = replica_for(&uses[i], device);
        const ceria_span *const span = &job->spans[i];
        views[i] = (ceria_device_view){replica ? replica->block.memory : NULL,
                                       replica ? (ptrdiff_t)ceria__view_offset(job, i) : 0, span->row_bytes,
                                       span->rows, span->pitch};
        if (replica)
            replica->block.last_use = device->queued;
        if (replica && uses[i].is_output) {
            replica->block.last_write = device->queued;
            status = ceria__mark_written(&uses[i], device, error);
        }
    }
    const uint64_t start = attempt->waits ? ceria__now() : 0;
    if (status == CERIA_OK)
        status = ceria__launch_part(attempt, 0, &attempt->part, views);
    if (status == CERIA_OK && attempt->waits) {
        status = ceria__finish_jobs(device, error);
        attempt->work = ceria__now() - start;
    }
    return status;
}

ceria_status ceria__try_device(ceria__attempt *attempt) {
    ceria__device *const device = attempt->device;
    if (!ceria__can_reside(attempt->part.job, device))
        return ceria__run_streamed(attempt);
    ceria_status status = ceria__prepare_part(&attempt->part, device, attempt->error);
    if (status != CERIA_OK)
        return status;
    pthread_mutex_lock(&device->mutex);
    status = queue_resident(attempt);
    pthread_mutex_unlock(&device->mutex);
    return status == CERIA_NO_MEMORY && !attempt->has_begun ? ceria__run_streamed(attempt) : status;
}
