#include "buffer.h"

#include <stdlib.h>

static const uintptr_t GENERATION = (uintptr_t)1 << CERIA__ADDRESS_BITS;

static ceria_buffer *next_generation(const ceria_buffer *handle) {
    return (ceria_buffer *)((uintptr_t)handle + GENERATION); /* NOLINT(performance-no-int-to-ptr) */
}

static ceria__record_pool *pool_of_thread(ceria_scheduler *scheduler) {
    static atomic_uint thread_count;
    static _Thread_local unsigned number __attribute__((tls_model("initial-exec")));
    if (CERIA__RARELY(!number))
        number = atomic_fetch_add(&thread_count, 1) + 1;
    return &scheduler->record_pools[number % CERIA__RECORD_POOLS];
}

ceria_buffer *ceria__take_buffer_record(const ceria_buffer *contents) {
    ceria__record_pool *const pool = pool_of_thread(contents->scheduler);
    ceria__take_lock(&pool->lock);
    ceria_buffer *buffer = pool->spare;
    if (buffer)
        pool->spare = buffer->next_record;
    ceria__unlock(&pool->lock);
    ceria_buffer *const handle = buffer ? ceria__load_relaxed(&buffer->handle) : NULL;
    if (!buffer && !(buffer = malloc(sizeof *buffer)))
        return NULL;
    *buffer = *contents;
    ceria__store_relaxed(&buffer->handle, handle ? handle : next_generation(buffer));
    buffer->pool = pool;
    return buffer;
}

void ceria__retire_buffer_record(ceria_buffer *buffer) {
    if (!buffer)
        return;
    ceria_buffer *const handle = next_generation(ceria__load_relaxed(&buffer->handle));
    ceria__store_relaxed(&buffer->handle, handle);
    ceria__record_pool *const pool = buffer->pool;
    ceria_buffer **const list = (uintptr_t)handle < GENERATION ? &pool->worn_out : &pool->spare;
    ceria__take_lock(&pool->lock);
    buffer->next_record = *list;
    *list = buffer;
    ceria__unlock(&pool->lock);
}

static void free_list(ceria_buffer *buffer) {
    for (ceria_buffer *next; buffer; buffer = next) {
        next = buffer->next_record;
        free(buffer);
    }
}

void ceria__free_buffer_records(ceria_scheduler *scheduler) {
    for (size_t i = 0; i < CERIA__RECORD_POOLS; i++) {
        free_list(scheduler->record_pools[i].spare);
        free_list(scheduler->record_pools[i].worn_out);
    }
}
