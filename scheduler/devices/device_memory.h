/* A device's memory: a pool of free blocks, and replicas of buffers. The least recently used replicas are
 * evicted. The caller holds the device's mutex. */
#ifndef CERIA_DEVICE_MEMORY_H
#define CERIA_DEVICE_MEMORY_H

#include "device.h"

/* Room for all of one buffer on one device. */
typedef struct ceria__replica {
    ceria__block block;
    struct ceria__copies *copies;
    bool is_shared;       /* its memory is the buffer's own */
    bool is_adopted;      /* its memory is the program's, so it is never evicted, pooled or counted */
    uint64_t first_write; /* the first command that wrote it since it was last downloaded whole, or 0 */
    uint64_t turn;        /* the device's `turn` when this was last used */
    TAILQ_ENTRY(ceria__replica) link;
} ceria__replica;

/* OpenCL lets shared memory be read back only after the commands that read it have ended too. */
static inline uint64_t ceria__last_before_download(const ceria__device *device,
                                                   const ceria__replica *replica) {
    return device->info.shares_memory ? replica->block.last_use : replica->block.last_write;
}

/* Starts a job: the replicas kept from here on are not evicted until the next call. */
static inline void ceria__begin_turn(ceria__device *device) {
    device->turn++;
}

void ceria__keep_replica(ceria__device *device, ceria__replica *replica);

/* These evict as needed, and return CERIA_NO_MEMORY when nothing more can be evicted. */
ceria_status ceria__add_replica(ceria__device *device, struct ceria__copies *copies, ceria_error *error);
ceria_status ceria__take_block(ceria__device *device, size_t bytes, ceria__block *block, ceria_error *error);

/* Frees one pooled block, or moves one replica's block to the pool. Returns CERIA_NO_MEMORY, with no message,
 * if nothing is left to evict. */
ceria_status ceria__evict(ceria__device *device, ceria_error *error);

/* Makes a replica of memory that the program has allocated. */
ceria_status ceria__adopt_replica(ceria__device *device, struct ceria__copies *copies, void *handle,
                                  ceria_error *error);

/* Whatever only this replica held is lost. */
void ceria__remove_replica(ceria__device *device, ceria__replica *replica);
void ceria__give_block(ceria__device *device, ceria__block block);

/* Before closing a device that has no replicas. */
void ceria__empty_device(ceria__device *device);

#endif
