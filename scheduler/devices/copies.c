#include "copies.h"

#include "device_memory.h"
#include "transfer.h"

static const uint32_t EVERYWHERE = UINT32_MAX;

ceria_status ceria__no_memory_for_copies(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer's copies on devices");
}

/* Under the mutex. */
static ceria_status change(ceria__copies *copies, const ceria_area *area,
                           ceria__validity_change validity_change, ceria_error *error) {
    if (area->width < copies->buffer->bytes)
        return ceria__change_validity(&copies->validity, area, validity_change)
                   ? CERIA_OK
                   : ceria__no_memory_for_copies(error);
    ceria__change_all_validity(&copies->validity, validity_change);
    return CERIA_OK;
}

typedef struct move {
    ceria__copies *copies;
    ceria__device *device;
    ceria__direction direction;
    ceria_error *error;
    ceria_status status;
    bool has_copied;
} move;

static bool copy_stale(const ceria_area *stale, uint32_t places, void *context) {
    move *const it = context;
    ceria__device *const device = it->device;
    if (it->direction == CERIA__DOWN && !(places & ceria__place_of(device)))
        return true;
    ceria__replica *const replica = it->copies->replicas[device->number];
    ceria__block *const block = &replica->block;
    it->has_copied = true;
    if (places & CERIA__ZEROS && stale->rows == 1 && device->backend->clear && !replica->is_shared) {
        block->last_use = block->last_write = ++device->queued;
        it->status =
            device->backend->clear(device->handle, 0, block->memory, stale->begin, stale->width, it->error);
    } else {
        it->status =
            ceria__transfer(device, block, it->copies->buffer->data, stale, it->direction, it->error);
    }
    return it->status == CERIA_OK;
}

/* Under the mutex. */
static ceria_status refresh(ceria__copies *copies, const ceria_area *area, ceria__device *device,
                            ceria__direction direction, ceria_error *error) {
    const uint32_t from = direction == CERIA__UP ? CERIA__HOST : ceria__place_of(device);
    const uint32_t to = direction == CERIA__UP ? ceria__place_of(device) : CERIA__HOST;
    move it = {copies, device, direction, error, CERIA_OK, false};
    ceria__visit_stale(&copies->validity, area, to, copy_stale, &it);
    ceria__replica *const replica = copies->replicas[device->number];
    if (replica && direction == CERIA__DOWN && !it.status && area->width == copies->buffer->bytes)
        replica->first_write = 0;
    return it.status || !it.has_copied
               ? it.status
               : change(copies, area, (ceria__validity_change){from, EVERYWHERE, to}, error);
}

ceria_status ceria__download_newer(ceria__copies *copies, const ceria_area *area, ceria__device *device,
                                   ceria_error *error) {
    pthread_mutex_lock(&copies->mutex);
    const ceria_status status = refresh(copies, area, device, CERIA__DOWN, error);
    pthread_mutex_unlock(&copies->mutex);
    return status;
}

/* A backend cannot clear a tile, so the first tile of a new buffer clears all of it. */
ceria_status ceria__upload_stale(const ceria__use *use, ceria__device *device, ceria_error *error) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    const ceria_area whole = ceria__run_area(0, use->buffer->bytes);
    pthread_mutex_lock(&copies->mutex);
    const bool clears_all = use->area.rows > 1 && device->backend->clear && copies->validity.count == 1 &&
                            copies->validity.intervals[0].places & CERIA__ZEROS &&
                            !copies->replicas[device->number]->is_shared;
    const ceria_status status = refresh(copies, clears_all ? &whole : &use->area, device, CERIA__UP, error);
    pthread_mutex_unlock(&copies->mutex);
    return status;
}

/* Queued jobs use a shared replica's bytes in place. If they fail, the device keeps the error for the next
 * wait. */
static void await_sharer(const ceria__copies *copies, ceria__device *device) {
    const ceria__replica *const replica = copies->replicas[device->number];
    if (replica && replica->is_shared)
        ceria__await_command(device, replica->block.last_use, NULL);
}

ceria_status ceria__invalidate_replica(ceria__copies *copies, ceria__device *device, ceria_error *error) {
    const ceria_area whole = ceria__run_area(0, copies->buffer->bytes);
    const uint32_t place = ceria__place_of(device);
    await_sharer(copies, device);
    pthread_mutex_lock(&copies->mutex);
    const ceria_status status = refresh(copies, &whole, device, CERIA__DOWN, error);
    if (status == CERIA_OK)
        ceria__change_all_validity(&copies->validity, (ceria__validity_change){place, ~place, 0});
    pthread_mutex_unlock(&copies->mutex);
    return status;
}

typedef struct direct_copy {
    ceria__copies *copies;
    ceria__device *target, *source;
    ceria_status status;
} direct_copy;

static bool copy_directly(const ceria_area *stale, uint32_t places, void *context) {
    direct_copy *const it = context;
    ceria_error ignored;
    if (places & ceria__place_of(it->source))
        it->status =
            ceria__transfer_between(it->target, &it->copies->replicas[it->target->number]->block, it->source,
                                    &it->copies->replicas[it->source->number]->block, stale, &ignored);
    return it->status == CERIA_OK;
}

static bool may_copy_directly(const ceria__copies *copies, const ceria__device *target,
                              const ceria__device *source) {
    return target && target->backend->copy_from_device &&
           target->backend->copy_from_device == source->backend->copy_from_device &&
           !(atomic_load(&target->unconnected) & ceria__place_of(source)) && !atomic_load(&copies->sharers);
}

/* Returns false if the bytes must go through the host after all, which also reports any lasting failure. */
static bool fetch_directly(const ceria__use *use, ceria__device *target, ceria__device *source) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    direct_copy it = {copies, target, source, CERIA_OK};
    ceria_error ignored;
    pthread_mutex_lock(&(target->number < source->number ? target : source)->mutex);
    pthread_mutex_lock(&(target->number < source->number ? source : target)->mutex);
    ceria__begin_turn(target);
    if (!copies->replicas[target->number])
        it.status = ceria__add_replica(target, copies, &ignored);
    const bool has_own_memory = it.status == CERIA_OK && !copies->replicas[target->number]->is_shared;
    pthread_mutex_lock(&copies->mutex);
    if (has_own_memory &&
        ceria__visit_stale(&copies->validity, &use->area, ceria__place_of(target), copy_directly, &it))
        it.status = change(
            copies, &use->area,
            (ceria__validity_change){ceria__place_of(source), EVERYWHERE, ceria__place_of(target)}, &ignored);
    pthread_mutex_unlock(&copies->mutex);
    if (it.status == CERIA_NOT_FOUND)
        atomic_fetch_or(&target->unconnected, ceria__place_of(source));
    pthread_mutex_unlock(&source->mutex);
    pthread_mutex_unlock(&target->mutex);
    return has_own_memory && it.status == CERIA_OK;
}

/* Gives the devices that work in place on bytes that the use writes. */
static ceria__lack find_missing(const ceria__use *use, const ceria__device *target, uint32_t *sharers) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    const uint32_t place = ceria__place_of(target);
    ceria__lack missing = {0, 0};
    *sharers = 0;
    if (!copies || !use->area.width || !(atomic_load(&copies->hosts) & ~place))
        return missing;
    *sharers = use->is_output ? atomic_load(&copies->sharers) & ~place : 0;
    pthread_mutex_lock(&copies->mutex);
    if (use->is_read)
        missing = ceria__find_lacking(&copies->validity, &use->area, CERIA__HOST | place);
    if (*sharers)
        *sharers &= ceria__find_lacking(&copies->validity, &use->area, 0).places;
    pthread_mutex_unlock(&copies->mutex);
    return missing;
}

ceria__lack ceria__find_sources(const ceria__use *use, const ceria__device *target) {
    uint32_t sharers = 0;
    const ceria__lack missing = find_missing(use, target, &sharers);
    return (ceria__lack){missing.bytes, missing.places | sharers};
}

ceria_status ceria__gather(const ceria__use *use, ceria__device *target, ceria_error *error) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    uint32_t sharers = 0;
    const uint32_t sources = find_missing(use, target, &sharers).places;
    ceria_status status = CERIA_OK;
    for (uint32_t left = sources | sharers; left && status == CERIA_OK; left &= left - 1) {
        ceria__device *const device = ceria__device_at(copies, left);
        if (may_copy_directly(copies, target, device) && fetch_directly(use, target, device))
            continue;
        pthread_mutex_lock(&device->mutex);
        if (sources & ceria__place_of(device))
            status = ceria__download_newer(copies, &use->area, device, error);
        if (use->is_output)
            await_sharer(copies, device);
        pthread_mutex_unlock(&device->mutex);
    }
    return status;
}

size_t ceria__bytes_to_upload(const ceria__use *use, const ceria__device *device) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    const uint32_t zeros = device->backend->clear ? CERIA__ZEROS : 0;
    if (!use->is_read || !use->area.width || (!copies && zeros && use->buffer->starts_zero_on_devices))
        return 0;
    if (!copies)
        return use->area.width * use->area.rows;
    pthread_mutex_lock(&copies->mutex);
    const size_t bytes =
        ceria__find_lacking(&copies->validity, &use->area, ceria__place_of(device) | zeros).bytes;
    pthread_mutex_unlock(&copies->mutex);
    return bytes;
}

void ceria__keep_only_at_home(ceria__copies *copies) {
    pthread_mutex_lock(&copies->mutex);
    ceria__change_all_validity(&copies->validity,
                               (ceria__validity_change){EVERYWHERE, 0, ceria__place_of(copies->home)});
    pthread_mutex_unlock(&copies->mutex);
}

ceria_status ceria__mark_written(const ceria__use *use, const ceria__device *device, ceria_error *error) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    pthread_mutex_lock(&copies->mutex);
    const ceria_status status =
        change(copies, &use->area, (ceria__validity_change){EVERYWHERE, 0, ceria__place_of(device)}, error);
    pthread_mutex_unlock(&copies->mutex);
    return status;
}

ceria__transfer_sizes ceria__transfer_sizes_of(const ceria__use *use, const ceria__device *target) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    const size_t bytes = use->area.width * use->area.rows;
    const size_t written = target && use->is_output ? bytes : 0;
    ceria__transfer_sizes sizes = {.up = target && use->is_read ? bytes : 0, .back = written};
    /* A long copy may hold the mutex, and a guess is better than a wait. */
    if (!copies || !bytes || pthread_mutex_trylock(&copies->mutex) != 0)
        return sizes;
    const ceria__validity *const validity = &copies->validity;
    const uint32_t place = ceria__place_of(target);
    if (use->is_read) {
        const ceria__lack lack = ceria__find_lacking(validity, &use->area, CERIA__HOST | place);
        sizes.down = lack.bytes;
        sizes.source = lack.bytes ? ceria__device_at(copies, lack.places) : NULL;
    }
    if (sizes.up)
        sizes.up = ceria__find_lacking(validity, &use->area, place | CERIA__ZEROS).bytes;
    if (written)
        sizes.back = ceria__find_lacking(validity, &use->area, CERIA__ZEROS).bytes -
                     ceria__find_lacking(validity, &use->area, CERIA__HOST).bytes;
    pthread_mutex_unlock(&copies->mutex);
    return sizes;
}
