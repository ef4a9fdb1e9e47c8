/* Makes buffers, and destroys them when nothing holds them any more. */
#include "buffer.h"

#include "../base/memory.h"
#include "body.h"
#include "features.h"
#include "immediate.h"

#include <stdlib.h>
#include <string.h>

static ceria_status track(ceria_buffer *buffer, ceria_error *error) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria__scope *const scope = ceria__scope_of(scheduler, ceria__frame_in(scheduler), error);
    if (!scope)
        return CERIA_FAILED; /* `error` has the cause */
    buffer->maker = scope->owner;
    atomic_init(&buffer->starts_zero_on_devices,
                !buffer->is_wrapped && !scope->depth && atomic_load(&scheduler->has_devices));
    const ceria_status status = ceria__list_buffer(buffer, error);
    if (status == CERIA_OK && scheduler->tracer)
        scheduler->features->log_buffer(scheduler->tracer, buffer);
    return status;
}

static void release(ceria_buffer *buffer) {
    if (buffer && buffer->block_bytes)
        ceria__free_reserved(buffer->data, buffer->bytes);
    else if (buffer && !buffer->is_wrapped)
        ceria__free_zeros(buffer->data, buffer->bytes);
    ceria__retire_buffer_record(buffer);
}

size_t ceria__own_block(const ceria_buffer *buffer, size_t offset) {
    const ceria_layer *const layer = buffer->scheduler->layer;
    const size_t block = offset / buffer->block_bytes, ranks = layer->rank_count;
    return block + (layer->rank + ranks - (buffer->first_rank + block) % ranks) % ranks;
}

/* Only the rank's own blocks get huge pages. Otherwise a halo would cost megabytes. */
static char *reserve_placed(const ceria_buffer *buffer) {
    char *const data = ceria__reserve(buffer->bytes);
    const size_t block = buffer->block_bytes;
    for (size_t at = ceria__own_block(buffer, 0) * block; data && at < buffer->bytes;
         at += block * buffer->scheduler->layer->rank_count)
        if (!ceria_prefer_huge_pages(data + at, block < buffer->bytes - at ? block : buffer->bytes - at))
            break;
    return data;
}

/* Returns a buffer that lies in the mode's own memory, or one with no buffer if there is no room. */
static ceria_view make_temporary(ceria__immediate *mode, const void *memory, size_t bytes,
                                 const ceria_buffer *form) {
    const bool has_memory = form->is_wrapped || (mode->size == CERIA_SMALL_JOBS &&
                                                 bytes <= sizeof mode->memory - mode->memory_used);
    if (mode->buffer_count == CERIA_MAX_IMMEDIATE_WRAPS || !has_memory)
        return (ceria_view){0};
    if (!form->is_wrapped) {
        memory = memset(mode->memory + mode->memory_used, 0, bytes);
        mode->memory_used += (bytes + CERIA__LINE - 1) / CERIA__LINE * CERIA__LINE;
    }
    ceria_buffer *const buffer = &mode->buffers[mode->buffer_count++];
    *buffer = (ceria_buffer){.scheduler = mode->frame.scheduler,
                             .data = (char *)memory,
                             .bytes = bytes,
                             .is_wrapped = form->is_wrapped,
                             .is_const = form->is_const,
                             .is_temporary = true};
    return ceria__whole_view(buffer);
}

static bool is_valid_memory(const void *memory, size_t bytes) {
    return !bytes || (memory && bytes <= PTRDIFF_MAX && bytes <= UINTPTR_MAX - (uintptr_t)memory);
}

ceria_view ceria__make_buffer(ceria_scheduler *scheduler, const void *memory, size_t bytes,
                              const ceria_buffer *form) {
    if (!ceria__is_usable(scheduler))
        return (ceria_view){0};
    const bool is_wrapped = form->is_wrapped;
    ceria_error error;
    static max_align_t nothing; /* so that no buffer's data is NULL */
    memory = memory || bytes ? memory : &nothing;
    ceria__immediate *const mode = ceria__immediate_of(ceria__frame_in(scheduler));
    if (mode && (!is_wrapped || is_valid_memory(memory, bytes))) {
        const ceria_view view = make_temporary(mode, memory, bytes, form);
        if (!view.buffer && is_wrapped)
            ceria_refuse(scheduler, &(ceria_error){CERIA_INVALID, "immediate mode has too many wraps"});
        if (view.buffer || is_wrapped)
            return view;
    }
    ceria_buffer *const buffer =
        ceria__take_buffer_record(&(ceria_buffer){.scheduler = scheduler,
                                                  .bytes = bytes,
                                                  .block_bytes = form->block_bytes,
                                                  .first_rank = form->first_rank,
                                                  .placed_number = form->placed_number,
                                                  .is_wrapped = is_wrapped,
                                                  .is_const = form->is_const,
                                                  .is_of_library = mode != NULL,
                                                  .references = 1});
    if (buffer) {
        buffer->data = is_wrapped          ? (char *)memory
                       : form->block_bytes ? reserve_placed(buffer)
                                           : ceria__zeros(bytes);
    }
    if (!buffer || (!is_wrapped && !buffer->data))
        ceria_set_error(&error, CERIA_NO_MEMORY, "no memory for a buffer of %zu bytes", bytes);
    else if (!is_valid_memory(buffer->data, bytes))
        ceria_set_error(&error, CERIA_INVALID,
                        "%zu bytes at %p cannot be wrapped: the address or the size is invalid", bytes,
                        memory);
    else if (track(buffer, &error) == CERIA_OK)
        return ceria__whole_view(buffer);
    release(buffer);
    ceria_refuse(scheduler, &error);
    return (ceria_view){0};
}

ceria_view ceria_wrap(ceria_scheduler *scheduler, void *memory, size_t bytes) {
    return ceria__make_buffer(scheduler, memory, bytes, &(ceria_buffer){.is_wrapped = true});
}

ceria_view ceria_wrap_const(ceria_scheduler *scheduler, const void *memory, size_t bytes) {
    return ceria__make_buffer(scheduler, memory, bytes,
                              &(ceria_buffer){.is_wrapped = true, .is_const = true});
}

ceria_view ceria_alloc(ceria_scheduler *scheduler, size_t bytes) {
    return ceria__make_buffer(scheduler, NULL, bytes, &(ceria_buffer){.is_wrapped = false});
}

static void destroy(ceria_buffer *buffer) {
    buffer->scheduler->features->drop_copies(buffer, NULL);
    ceria__unlist_buffer(buffer);
    release(buffer);
}

void ceria__release_buffer(ceria_buffer *buffer) {
    if (atomic_fetch_sub(&buffer->references, 1) == 1)
        destroy(buffer);
}

static void destroy_list(ceria_buffer *buffer) {
    for (ceria_buffer *next; buffer; buffer = next) {
        next = LIST_NEXT(buffer, link);
        destroy(buffer);
    }
}

void ceria__destroy_buffers(ceria_scheduler *scheduler) {
    ceria__buffer_shard *const shards = scheduler->buffer_shards;
    for (size_t i = 0; i < CERIA__BUFFER_SHARDS; i++) {
        destroy_list(LIST_FIRST(&shards[i].buffers));
        destroy_list(LIST_FIRST(&shards[i].unclaimed));
    }
    for (size_t i = 0; i < CERIA__BUFFER_SHARDS; i++) {
        ceria__clear_regions(&shards[i].claimed);
        ceria__clear_regions(&shards[i].claimed_const);
    }
    ceria__free_buffer_records(scheduler);
}
