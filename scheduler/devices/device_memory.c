#include "device_memory.h"

#include "copies.h"
#include "transfer.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHARED_FROM = 64 << 10, /* bytes; a smaller buffer is quicker to copy to a block from the pool */
    POOL_SHARE = 4,         /* the pool may hold this fraction of the device's memory */
    SLACK_SHARE = 8,        /* a pooled block may be larger than requested by this fraction */
    FEW_BLOCKS = 32,        /* beyond this many in the pool, a new block displaces the oldest */
};

static void release(ceria__device *device, const ceria__block *block) {
    ceria__await_command(device, block->last_use, NULL); /* the device keeps a failure for the next wait */
    device->backend->release(device->handle, block->memory);
    device->used -= block->bytes;
}

static ceria__block unpool(ceria__device *device, size_t index) {
    const ceria__block block = device->pool[index];
    device->pooled -= block.bytes;
    memmove(&device->pool[index], &device->pool[index + 1], (--device->pool_count - index) * sizeof block);
    return block;
}

static void release_oldest(ceria__device *device) {
    const ceria__block block = unpool(device, 0);
    release(device, &block);
}

void ceria__give_block(ceria__device *device, ceria__block block) {
    if (device->pool_count == CERIA__POOL_BLOCKS)
        release_oldest(device);
    device->pool[device->pool_count++] = block;
    device->pooled += block.bytes;
    while (device->pool_count > 1 && device->pooled > device->capacity / POOL_SHARE)
        release_oldest(device);
}

void ceria__empty_device(ceria__device *device) {
    ceria__finish_jobs(device, NULL);
    while (device->pool_count)
        release_oldest(device);
}

static void list_as_newest(ceria__device *device, ceria__replica *replica) {
    replica->turn = device->turn;
    TAILQ_INSERT_TAIL(&device->replicas, replica, link);
}

void ceria__keep_replica(ceria__device *device, ceria__replica *replica) {
    TAILQ_REMOVE(&device->replicas, replica, link);
    list_as_newest(device, replica);
}

void ceria__remove_replica(ceria__device *device, ceria__replica *replica) {
    ceria__copies *const copies = replica->copies;
    TAILQ_REMOVE(&device->replicas, replica, link);
    if (replica->is_shared || replica->is_adopted)
        release(device, &replica->block);
    else
        ceria__give_block(device, replica->block);
    free(replica);
    copies->replicas[device->number] = NULL;
    atomic_fetch_and(&copies->sharers, ~ceria__place_of(device));
    atomic_fetch_and(&copies->hosts, ~ceria__place_of(device)); /* last: the buffer may now be freed */
}

/* An evicted block goes to the pool, where it may be just what is wanted. */
ceria_status ceria__evict(ceria__device *device, ceria_error *error) {
    if (device->pool_count) {
        release_oldest(device);
        return CERIA_OK;
    }
    ceria__replica *victim = TAILQ_FIRST(&device->replicas);
    while (victim && victim->is_adopted)
        victim = TAILQ_NEXT(victim, link);
    if (!victim || victim->turn == device->turn)
        return CERIA_NO_MEMORY;
    const ceria_status status = ceria__invalidate_replica(victim->copies, device, error);
    if (status == CERIA_OK)
        ceria__remove_replica(device, victim);
    return status;
}

static bool reuse(ceria__device *device, size_t bytes, ceria__block *block) {
    for (size_t i = device->pool_count; i-- > 0;)
        if (device->pool[i].bytes >= bytes && device->pool[i].bytes - bytes <= bytes / SLACK_SHARE) {
            *block = unpool(device, i);
            return true;
        }
    return false;
}

static bool has_room(const ceria__device *device, size_t bytes) {
    return bytes <= device->capacity - device->used;
}

ceria_status ceria__take_block(ceria__device *device, size_t bytes, ceria__block *block, ceria_error *error) {
    while (!reuse(device, bytes, block)) {
        *block = (ceria__block){.bytes = bytes};
        if (device->pool_count >= FEW_BLOCKS)
            release_oldest(device);
        ceria_status status = has_room(device, bytes)
                                  ? device->backend->allocate(device->handle, bytes, &block->memory, error)
                                  : CERIA_NO_MEMORY;
        if (status == CERIA_OK) {
            device->used += bytes;
            break;
        }
        if (status == CERIA_NO_MEMORY)
            status = ceria__evict(device, error);
        if (status == CERIA_NO_MEMORY)
            return ceria_set_error(error, status, "%s has no room for another %zu bytes", device->info.name,
                                   bytes);
        if (status != CERIA_OK)
            return status;
    }
    return CERIA_OK;
}

static bool share(ceria__device *device, const ceria_buffer *buffer, ceria__block *block) {
    if (!device->info.shares_memory || !device->backend->share || buffer->bytes < SHARED_FROM)
        return false;
    ceria_error ignored;
    while (!has_room(device, buffer->bytes))
        if (ceria__evict(device, &ignored) != CERIA_OK)
            return false;
    if (device->backend->share(device->handle, buffer->data, buffer->bytes, buffer->is_const, &block->memory,
                               &ignored) != CERIA_OK)
        return false;
    device->used += block->bytes = buffer->bytes;
    return true;
}

static ceria_status attach(ceria__device *device, ceria__replica *replica, ceria_status status) {
    if (status != CERIA_OK) {
        free(replica);
        return status;
    }
    ceria__copies *const copies = replica->copies;
    list_as_newest(device, replica);
    copies->replicas[device->number] = replica;
    atomic_fetch_or(&copies->sharers, replica->is_shared ? ceria__place_of(device) : 0);
    atomic_fetch_or(&copies->hosts, ceria__place_of(device));
    return CERIA_OK;
}

ceria_status ceria__add_replica(ceria__device *device, ceria__copies *copies, ceria_error *error) {
    ceria__replica *const replica = calloc(1, sizeof *replica);
    if (!replica)
        return ceria__no_memory_for_copies(error);
    replica->copies = copies;
    replica->is_shared = share(device, copies->buffer, &replica->block);
    return attach(device, replica,
                  replica->is_shared
                      ? CERIA_OK
                      : ceria__take_block(device, copies->buffer->bytes, &replica->block, error));
}

ceria_status ceria__adopt_replica(ceria__device *device, ceria__copies *copies, void *handle,
                                  ceria_error *error) {
    ceria__replica *const replica = calloc(1, sizeof *replica);
    if (!replica)
        return ceria__no_memory_for_copies(error);
    replica->copies = copies;
    replica->is_adopted = true;
    return attach(device, replica,
                  device->backend->adopt_memory(device->handle, handle, copies->buffer->bytes,
                                                &replica->block.memory, error));
}
