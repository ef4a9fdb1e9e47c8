#include "coherence.h"

#include "../core/spawn.h"
#include "device_memory.h"
#include "gather.h"
#include "queues.h"
#include "transfer.h"

#include <stdlib.h>

static void free_copies(ceria__copies *copies) {
    pthread_mutex_destroy(&copies->mutex);
    free(copies->validity.intervals);
    free(copies);
}

ceria_status ceria__make_copies(ceria_buffer *buffer, ceria_error *error) {
    if (atomic_load(&buffer->copies))
        return CERIA_OK;
    ceria__offer_to_devices(buffer);
    ceria__copies *const copies = malloc(sizeof *copies), *none = NULL;
    if (!copies)
        return ceria__no_memory_for_copies(error);
    *copies = (ceria__copies){.buffer = buffer, .mutex = PTHREAD_MUTEX_INITIALIZER};
    const bool is_whole = ceria__init_validity(
        &copies->validity, buffer->bytes, CERIA__HOST | (buffer->starts_zero_on_devices ? CERIA__ZEROS : 0));
    ceria__devices *const devices = buffer->scheduler->devices;
    const bool is_listed = buffer->is_wrapped && !buffer->is_const;
    if (is_listed)
        pthread_mutex_lock(&devices->wrapped_mutex);
    const bool is_first = is_whole && atomic_compare_exchange_strong(&buffer->copies, &none, copies);
    if (is_listed && is_first)
        LIST_INSERT_HEAD(&devices->wrapped, copies, link);
    if (is_listed)
        pthread_mutex_unlock(&devices->wrapped_mutex);
    if (!is_first)
        free_copies(copies);
    return is_whole ? CERIA_OK : ceria__no_memory_for_copies(error);
}

/* On the host, most buffers need nothing. */
static bool is_tracked(ceria_buffer *buffer, bool is_output) {
    return ceria__needs_coherence(buffer, is_output) && (is_output || atomic_load(&buffer->copies));
}

static ceria_status fetch(const ceria__use *use, ceria__device *target, ceria_error *error) {
    const ceria_status status = ceria__make_copies(use->buffer, error);
    return status ? status : ceria__gather(use, target, error);
}

ceria_status ceria__prepare_part(const ceria__part *part, ceria__device *target, ceria_error *error) {
    const ceria__job *const job = part->job;
    ceria_buffer *const *const buffers = ceria__job_extras(job)->buffers;
    ceria_status status = CERIA_OK;
    bool has_fetched = false;
    for (size_t i = 0; i < ceria__view_count(job) && status == CERIA_OK; i++) {
        if (!target && !is_tracked(buffers[i], i >= job->in_count))
            continue;
        const ceria__use use = ceria__use_of(part, i);
        status = use.area.width ? fetch(&use, target, error) : CERIA_OK;
        has_fetched = true;
    }
    for (size_t i = job->in_count; has_fetched && !target && i < ceria__view_count(job) && !status; i++) {
        const ceria__use use = ceria__use_of(part, i);
        if (use.area.width && atomic_load(&use.buffer->copies))
            status = ceria__mark_written(&use, NULL, error);
    }
    return status;
}

ceria_status ceria__bring_to_host(const ceria__job *job, ceria_error *error) {
    if (job->kind == CERIA__INTERNAL_JOB)
        return CERIA_OK; /* its body does that, and must run even if it fails */
    const ceria__part whole = ceria__whole_part(job);
    const ceria_status status = ceria__prepare_part(&whole, NULL, error);
    return status ? (error->status = status) : CERIA_OK;
}

/* Keeps the first of several failures, for a caller whose `error` may be NULL. */
typedef struct first_error {
    ceria_status status;
    ceria_error *error;
    ceria_error cause; /* for each attempt to fill */
} first_error;

static void note(first_error *first, ceria_status status) {
    if (status && !first->status)
        first->status = ceria_set_error(first->error, status, "%s", first->cause.message);
}

static void copy_to_host(ceria__copies *copies, bool invalidates, first_error *first) {
    const ceria_area whole = ceria__run_area(0, copies->buffer->bytes);
    for (uint32_t left = atomic_load(&copies->hosts); left; left &= left - 1) {
        ceria__device *const device = ceria__device_at(copies, left);
        pthread_mutex_lock(&device->mutex);
        note(first, invalidates ? ceria__invalidate_replica(copies, device, &first->cause)
                                : ceria__download_newer(copies, &whole, device, &first->cause));
        pthread_mutex_unlock(&device->mutex);
    }
}

/* The downloads go first, so that a small one joins the queue and one wait serves both. */
ceria_status ceria__write_back(ceria_scheduler *scheduler, bool hands_back, ceria_error *error) {
    ceria__devices *const devices = scheduler->devices;
    const unsigned count = atomic_load(&devices->count);
    if (!count)
        return CERIA_OK;
    first_error first = {.error = error};
    uint64_t last_jobs[CERIA__MAX_DEVICES];
    for (unsigned i = 0; i < count; i++)
        last_jobs[i] = atomic_load(&devices->open[i]->last_job);
    pthread_mutex_lock(&devices->wrapped_mutex);
    for (ceria__copies *copies = LIST_FIRST(&devices->wrapped); copies; copies = LIST_NEXT(copies, link))
        copy_to_host(copies, hands_back, &first);
    pthread_mutex_unlock(&devices->wrapped_mutex);
    for (unsigned i = 0; i < count; i++) {
        ceria__device *const device = devices->open[i];
        pthread_mutex_lock(&device->mutex);
        ceria__finish_jobs(device, NULL);
        if (first.status == CERIA_OK && last_jobs[i] > device->written)
            device->written = last_jobs[i];
        first.cause.message[0] = '\0';
        note(&first, ceria__report_device_failure(device, error ? &first.cause : NULL));
        pthread_mutex_unlock(&device->mutex);
    }
    return first.status;
}

/* A device's mutex may be held for as long as a kernel runs, so it is taken only for a copy that is due. The
 * job that frees the buffer tries a failed copy again, and reports it. */
static void download_finished(ceria__copies *copies) {
    ceria_buffer *const buffer = copies->buffer;
    const uint64_t last = copies->last_write;
    if (!last ||
        last / CERIA__MAX_DEVICES > buffer->scheduler->devices->open[last % CERIA__MAX_DEVICES]->finished)
        return;
    const ceria__use whole = {buffer, ceria__run_area(0, buffer->bytes), .is_read = true};
    for (uint32_t left = ceria__find_sources(&whole, NULL).places; left; left &= left - 1) {
        ceria__device *const device = ceria__device_at(copies, left);
        pthread_mutex_lock(&device->mutex);
        const ceria__replica *const replica = copies->replicas[device->number];
        if (replica && ceria__last_before_download(device, replica) <= device->finished)
            ceria__download_newer(copies, &whole.area, device, &(ceria_error){.status = CERIA_OK});
        pthread_mutex_unlock(&device->mutex);
    }
}

void ceria__write_back_on_free(ceria_scheduler *scheduler, ceria_buffer *buffer) {
    if (buffer->is_const || !atomic_load(&buffer->is_for_devices))
        return;
    atomic_store(&buffer->is_freed_wrap, true);
    atomic_fetch_add(&scheduler->devices->freed_wraps, 1);
    if (atomic_load(&buffer->copies))
        download_finished(atomic_load(&buffer->copies));
}

void ceria__write_back_freed(ceria_scheduler *scheduler) {
    ceria__devices *const devices = scheduler->devices;
    if (!atomic_load(&devices->freed_wraps)) /* another thread's wait may hold the mutex for long */
        return;
    pthread_mutex_lock(&devices->wrapped_mutex);
    for (ceria__copies *copies = LIST_FIRST(&devices->wrapped); copies; copies = LIST_NEXT(copies, link))
        if (atomic_load(&copies->buffer->is_freed))
            download_finished(copies);
    pthread_mutex_unlock(&devices->wrapped_mutex);
}

void ceria__await_users(ceria_buffer *buffer) {
    const ceria__copies *const copies = atomic_load(&buffer->copies);
    for (uint32_t left = copies ? atomic_load(&copies->hosts) : 0; left; left &= left - 1) {
        ceria__device *const device = ceria__device_at(copies, left);
        pthread_mutex_lock(&device->mutex);
        if (copies->replicas[device->number])
            ceria__await_command(device, copies->replicas[device->number]->block.last_use, NULL);
        pthread_mutex_unlock(&device->mutex);
    }
}

ceria_status ceria__hand_back(ceria_buffer *buffer, ceria_error *error) {
    ceria_status status = CERIA_OK;
    const ceria__use whole = {buffer, ceria__run_area(0, buffer->bytes), true, true};
    if (!buffer->is_const && buffer->bytes && is_tracked(buffer, true) &&
        (status = fetch(&whole, NULL, error)) == CERIA_OK)
        status = ceria__mark_written(&whole, NULL, error);
    ceria__await_users(buffer);
    return status;
}

ceria_status ceria__bring_home(ceria_buffer *buffer, ceria_error *error) {
    ceria__copies *const copies = atomic_load(&buffer->copies);
    ceria__device *const home = copies->home;
    const ceria__use whole = {buffer, ceria__run_area(0, buffer->bytes), true, true};
    ceria_status status = ceria__gather(&whole, home, error);
    pthread_mutex_lock(&home->mutex);
    if (status == CERIA_OK)
        status = ceria__upload_stale(&whole, home, error);
    ceria__await_command(home, copies->replicas[home->number]->block.last_use, NULL);
    if (status == CERIA_OK && (status = ceria__check_health(home, error)) == CERIA_OK)
        ceria__keep_only_at_home(copies);
    pthread_mutex_unlock(&home->mutex);
    return status;
}

static void drop(ceria_buffer *buffer, ceria__copies *copies, first_error *first) {
    if (copies->home)
        note(first, ceria__bring_home(buffer, &first->cause));
    if (buffer->is_wrapped && !buffer->is_const) {
        ceria__devices *const devices = buffer->scheduler->devices;
        copy_to_host(copies, false, first);
        pthread_mutex_lock(&devices->wrapped_mutex);
        LIST_REMOVE(copies, link);
        pthread_mutex_unlock(&devices->wrapped_mutex);
    }
    for (uint32_t left = atomic_load(&copies->hosts); left; left &= left - 1) {
        ceria__device *const device = ceria__device_at(copies, left);
        pthread_mutex_lock(&device->mutex);
        if (copies->replicas[device->number])
            ceria__remove_replica(device, copies->replicas[device->number]);
        pthread_mutex_unlock(&device->mutex);
    }
    atomic_store(&buffer->copies, NULL);
    free_copies(copies);
}

ceria_status ceria__drop_copies(ceria_buffer *buffer, ceria_error *error) {
    ceria__copies *const copies = atomic_load(&buffer->copies);
    first_error first = {.error = error};
    if (copies)
        drop(buffer, copies, &first);
    if (atomic_exchange(&buffer->is_freed_wrap, false))
        atomic_fetch_sub(&buffer->scheduler->devices->freed_wraps, 1);
    return first.status;
}
