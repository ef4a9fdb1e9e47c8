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

ceria_status ceria__mark_copied(ceria__copies *copies, const ceria_area *area, const ceria__device *from,
                                const ceria__device *to, ceria_error *error) {
    return change(copies, area,
                  (ceria__validity_change){ceria__place_of(from), EVERYWHERE, ceria__place_of(to)}, error);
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

void ceria__await_sharer(const ceria__copies *copies, ceria__device *device) {
    const ceria__replica *const replica = copies->replicas[device->number];
    if (replica && replica->is_shared)
        ceria__await_command(device, replica->block.last_use, NULL);
}

ceria_status ceria__invalidate_replica(ceria__copies *copies, ceria__device *device, ceria_error *error) {
    const ceria_area whole = ceria__run_area(0, copies->buffer->bytes);
    const uint32_t place = ceria__place_of(device);
    ceria__await_sharer(copies, device);
    pthread_mutex_lock(&copies->mutex);
    const ceria_status status = refresh(copies, &whole, device, CERIA__DOWN, error);
    if (status == CERIA_OK)
        ceria__change_all_validity(&copies->validity, (ceria__validity_change){place, ~place, 0});
    pthread_mutex_unlock(&copies->mutex);
    return status;
}

size_t ceria__bytes_to_upload(const ceria__use *use, const ceria__device *device) {
    ceria__copies *const copies = atomic_load(&use->buffer->copies);
    const uint32_t zeros = device->backend->clear ? CERIA__ZEROS : 0;
    if (!use->is_read || !use->area.width || (!copies && zeros && use->buffer->starts_zero_on_devices))
        return 0;
    if (!copies)
        return ceria__area_bytes(&use->area);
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
    const size_t bytes = ceria__area_bytes(&use->area);
    const size_t written = target && use->is_output ? bytes : 0;
    ceria__transfer_sizes sizes = {.up = target && use->is_read ? bytes : 0, .back = written};
    /* A long copy may hold the mutex, and a guess is better than a wait. */
    if (!copies || !bytes || pthread_mutex_trylock(&copies->mutex) != 0)
        return sizes;
    ceria__validity *const validity = &copies->validity;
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
