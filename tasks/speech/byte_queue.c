#include "byte_queue.h"

enum { LEAST_STORE = 32 << 10 };

CERIA_KERNEL(copy_pairs, (IN(uint16_t, from), OUT(uint16_t, to, OVERWRITES), GRAIN(65536)),
             { to[x] = from[x]; });

void ceria__copy_bytes(const step_target *target, ceria_view from, ceria_view to) {
    if (from.row_bytes || !from.buffer)
        ceria_spawn(target->scheduler,
                    &(ceria_job){&copy_pairs, .in = {from}, .out = {to}, .range = {from.row_bytes / 2},
                                 .device = target->device.name});
}

/* A full store changes places with the other one, which jobs on earlier bytes have had time to leave. */
static bool swap_stores(const step_target *target, byte_queue *queue, size_t bytes) {
    const size_t queued = queued_bytes(queue), least = 2 * queued + bytes;
    if (!queue->other_store.buffer || queue->other_store.row_bytes < least) {
        ceria_free(target->scheduler, queue->other_store);
        queue->other_store = ceria_alloc(target->scheduler,
                                         greatest(least + least / 4, greatest(queue->expected, LEAST_STORE)));
        if (!queue->other_store.buffer)
            return false;
    }
    if (queued)
        ceria__copy_bytes(target, queue_view(queue), ceria_slice(queue->other_store, 0, queued));
    const ceria_view former = queue->store;
    *queue = (byte_queue){queue->other_store, former, 0, queued, queue->expected};
    if (former.row_bytes < least) {
        ceria_free(target->scheduler, former);
        queue->other_store = (ceria_view){0};
    }
    return true;
}

ceria_view ceria__extend_queue(const step_target *target, byte_queue *queue, size_t bytes) {
    if ((!queue->store.buffer || bytes > queue->store.row_bytes - queue->end) &&
        !swap_stores(target, queue, bytes))
        return (ceria_view){0};
    queue->end += bytes;
    return ceria_slice(queue->store, queue->end - bytes, bytes);
}

void ceria__free_queue(const step_target *target, byte_queue *queue) {
    ceria_free(target->scheduler, queue->store);
    ceria_free(target->scheduler, queue->other_store);
    *queue = (byte_queue){.begin = 0};
}
