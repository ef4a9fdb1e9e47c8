#include "byte_queue.h"

enum { LEAST_STORE = 32 << 10 };

CERIA_KERNEL(copy_pairs, (IN(uint16_t, from), OUT(uint16_t, to, OVERWRITES), GRAIN(65536)),
             { to[x] = from[x]; });

void ceria__copy_bytes(const step_site *site, ceria_view from, ceria_view to) {
    if (from.row_bytes || !from.buffer)
        ceria_spawn(site->scheduler,
                    &(ceria_job){&copy_pairs, .in = {from}, .out = {to}, .range = {from.row_bytes / 2},
                                 .device = site->device.name});
}

/* A full store changes places with the spare one, which jobs on earlier bytes have had time to leave. */
static bool move_to_spare(const step_site *site, byte_queue *queue, size_t bytes) {
    const size_t queued = queued_bytes(queue), least = 2 * queued + bytes;
    if (!queue->spare.buffer || queue->spare.row_bytes < least) {
        ceria_free(site->scheduler, queue->spare);
        queue->spare =
            ceria_alloc(site->scheduler, greatest(least + least / 4, greatest(queue->expected, LEAST_STORE)));
        if (!queue->spare.buffer)
            return false;
    }
    if (queued)
        ceria__copy_bytes(site, queue_view(queue), ceria_slice(queue->spare, 0, queued));
    const ceria_view former = queue->store;
    *queue = (byte_queue){queue->spare, former, 0, queued, queue->expected};
    if (former.row_bytes < least) {
        ceria_free(site->scheduler, former);
        queue->spare = (ceria_view){0};
    }
    return true;
}

ceria_view ceria__extend_queue(const step_site *site, byte_queue *queue, size_t bytes) {
    if ((!queue->store.buffer || bytes > queue->store.row_bytes - queue->end) &&
        !move_to_spare(site, queue, bytes))
        return (ceria_view){0};
    queue->end += bytes;
    return ceria_slice(queue->store, queue->end - bytes, bytes);
}

void ceria__free_queue(const step_site *site, byte_queue *queue) {
    ceria_free(site->scheduler, queue->store);
    ceria_free(site->scheduler, queue->spare);
    *queue = (byte_queue){.begin = 0};
}
