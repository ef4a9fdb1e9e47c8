#include "dispatch.h"

#include "../core/spawn.h"
#include "coherence.h"
#include "copies.h"
#include "device_memory.h"
#include "queues.h"

static bool is_at_home(const ceria_buffer *buffer, const ceria__device *device) {
    return buffer->wraps_device_memory && atomic_load(&buffer->copies)->home == device;
}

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
        const size_t bytes = first == i && !is_at_home(buffers[i], device) ? buffers[i]->bytes : 0;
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

/* A mark behind the last job would be useless if this one writes its only output again. Nobody waits for a
 * job of immediate mode by itself. */
static void mark_last_job(ceria__device *device, const ceria__job *job, const ceria__use *uses) {
    const ceria__block *output = NULL;
    bool is_useful = ceria__load_relaxed(&job->sequence) != CERIA__CHILD_SEQUENCE;
    for (size_t i = job->in_count; i < ceria__view_count(job); i++) {
        output = replica_for(&uses[i], device) ? &replica_for(&uses[i], device)->block : NULL;
        is_useful &= !output || output != device->only_output;
    }
    if (is_useful)
        ceria__mark_if_due(device);
    device->only_output = job->out_count == 1 ? output : NULL;
}

static ceria_status launch_on_replicas(ceria__attempt *attempt, const ceria__use *uses) {
    const ceria__job *const job = attempt->part.job;
    ceria__device *const device = attempt->device;
    const size_t count = ceria__view_count(job);
    ceria_device_view views[CERIA__MAX_VIEWS];
    mark_last_job(device, job, uses);
    attempt->command = ++device->queued;
    for (size_t i = 0; i < count; i++) {
        ceria__replica *const replica = replica_for(&uses[i], device);
        const ceria_span *const span = &job->spans[i];
        views[i] = (ceria_device_view){replica ? replica->block.memory : NULL,
                                       replica ? (ptrdiff_t)ceria__view_offset(job, i) : 0, span->row_bytes,
                                       span->rows, span->pitch};
        if (replica)
            replica->block.last_use = attempt->command;
    }
    ceria_status status = ceria__launch_part(attempt, 0, &attempt->part, views);
    for (size_t i = job->in_count; i < count && attempt->has_begun; i++) {
        ceria__replica *const replica = replica_for(&uses[i], device);
        if (!replica)
            continue;
        replica->block.last_write = attempt->command;
        replica->first_write = replica->first_write ? replica->first_write : attempt->command;
        replica->copies->last_write = attempt->command * CERIA__MAX_DEVICES + device->number;
        const ceria_status marked = ceria__mark_written(&uses[i], device, status ? NULL : attempt->error);
        status = status ? status : marked;
    }
    ceria__note_command(device, job);
    return status;
}

static ceria_status queue_resident(ceria__attempt *attempt) {
    ceria__device *const device = attempt->device;
    ceria_error *const error = attempt->error;
    const size_t count = ceria__view_count(attempt->part.job);
    ceria__use uses[CERIA__MAX_VIEWS];
    for (size_t i = 0; i < count; i++)
        uses[i] = ceria__use_of(&attempt->part, i);
    ceria_status status = ceria__check_health(device, error);
    if (status == CERIA_OK)
        status = take_replicas(device, uses, count, error);
    if (status == CERIA_OK && (attempt->waits || device->queued - device->finished >= CERIA__MAX_QUEUED))
        status = ceria__finish_jobs(device, error);
    const uint64_t start = attempt->waits ? ceria__now() : 0;
    if (status == CERIA_OK)
        status = launch_on_replicas(attempt, uses);
    if (status == CERIA_OK && attempt->waits) {
        status = ceria__finish_jobs(device, error);
        attempt->work = ceria__now() - start;
    }
    return status;
}

/* A driver that allocates at first use finds that it is full only at a copy or a launch. */
static ceria_status queue_with_eviction(ceria__attempt *attempt) {
    for (;;) {
        ceria_status status = queue_resident(attempt);
        if (status != CERIA_NO_MEMORY || attempt->has_begun ||
            (status = ceria__evict(attempt->device, attempt->error)) != CERIA_OK)
            return status;
    }
}

ceria_status ceria__try_device(ceria__attempt *attempt) {
    ceria__device *const device = attempt->device;
    if (!ceria__can_reside(attempt->part.job, device))
        return ceria__run_streamed(attempt);
    ceria_status status = ceria__prepare_part(&attempt->part, device, attempt->error);
    if (status != CERIA_OK)
        return status;
    pthread_mutex_lock(&device->mutex);
    status = queue_with_eviction(attempt);
    pthread_mutex_unlock(&device->mutex);
    return status == CERIA_NO_MEMORY && !attempt->has_begun ? ceria__run_streamed(attempt) : status;
}
