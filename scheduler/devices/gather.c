#include "gather.h"

#include "device_memory.h"
#include "transfer.h"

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
        it.status = ceria__mark_copied(copies, &use->area, source, target, &ignored);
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
            ceria__await_sharer(copies, device);
        pthread_mutex_unlock(&device->mutex);
    }
    return status;
}
