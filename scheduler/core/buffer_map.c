/* Which buffer has which memory, so that only read-only wraps overlap each other. */
#include "buffer.h"

static bool stop(ceria__region *region, void *context) {
    (void)region, (void)context;
    return false;
}

static ceria__regions *map_for(const ceria_buffer *buffer) {
    return buffer->is_const ? &buffer->scheduler->claimed_const : &buffer->scheduler->claimed;
}

ceria_status ceria__claim_memory(ceria_buffer *buffer, ceria_error *error) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria_area area = ceria__buffer_area(buffer);
    if (!area.width)
        return CERIA_OK;
    if (!ceria__visit_overlaps(&scheduler->claimed, &area, stop, NULL) ||
        (!buffer->is_const && !ceria__visit_overlaps(&scheduler->claimed_const, &area, stop, NULL)))
        return ceria_set_error(error, CERIA_INVALID, "the %zu bytes at %p overlap another buffer", area.width,
                               (void *)buffer->data);
    ceria__region *const claim = ceria__make_region(map_for(buffer), &area);
    if (!claim)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer");
    claim->value = buffer->is_const ? claim->value + 1 : (uintptr_t)buffer;
    return CERIA_OK;
}

static bool note_poisoned(ceria__region *claim, void *context) {
    (void)context; /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was one */
    atomic_store(&((ceria_buffer *)(uintptr_t)claim->value)->was_poisoned, true);
    return true;
}

void ceria__note_poisoned(ceria_scheduler *scheduler, const ceria_area *area) {
    pthread_mutex_lock(&scheduler->buffers_mutex);
    ceria__visit_overlaps(&scheduler->claimed, area, note_poisoned, NULL);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
}

void ceria__give_up_claim(ceria_buffer *buffer) {
    ceria_scheduler *const scheduler = buffer->scheduler;
    const ceria_area area = ceria__buffer_area(buffer);
    pthread_mutex_lock(&scheduler->buffers_mutex);
    ceria__region *const claim = area.width ? ceria__find_region(map_for(buffer), &area) : NULL;
    if (claim && (!buffer->is_const || --claim->value == 0))
        ceria__remove_region(map_for(buffer), claim);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
}
