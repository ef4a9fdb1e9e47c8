/* Bytes that jobs add at one end and use up at the other, always in one unbroken range. */
#ifndef CERIA_SPEECH_BYTE_QUEUE_H
#define CERIA_SPEECH_BYTE_QUEUE_H

#include "row_steps.h"

/* All zeros is an empty one. */
typedef struct byte_queue {
    ceria_view store, other_store;
    size_t begin, end;
    size_t expected; /* room for so many bytes is taken at once */
} byte_queue;

/* Returns the new bytes at the end, for the caller to fill. Without memory the view has no buffer. */
ceria_view ceria__extend_queue(const step_target *target, byte_queue *queue, size_t bytes);

void ceria__free_queue(const step_target *target, byte_queue *queue);

static inline size_t queued_bytes(const byte_queue *queue) {
    return queue->end - queue->begin;
}

static inline ceria_view queue_view(const byte_queue *queue) {
    return ceria_slice(queue->store, queue->begin, queued_bytes(queue));
}

/* Drops all but the last `bytes`. */
static inline void keep_last(byte_queue *queue, size_t bytes) {
    queue->begin = queue->end - smaller(bytes, queued_bytes(queue));
}

/* Both are byte ranges of the same even size. */
void ceria__copy_bytes(const step_target *target, ceria_view from, ceria_view to);

#endif
