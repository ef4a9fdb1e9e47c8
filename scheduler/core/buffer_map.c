/* Which buffer has which memory, so that none is wrapped twice. */
#include "buffer.h"

static bool stop(ceria__region *region, void *context) {
    (void)region, (void)context;
    return false;
}

ceria_status ceria__claim_memory(ceria_buffer *buffer, ceria_error *error) {
    ceria__regions *const claimed = &buffer->scheduler->claimed;
    const ceria_area area = ceria__buffer_area(buffer);
    if (!area.width)
        return CERIA_OK;
    if (!ceria__visit_overlaps(claimed, &area, stop, NULL))
        return ceria_set_error(error, CERIA_INVALID, "the %zu bytes at %p overlap another buffer", area.width,
                               (void *)buffer->data);
    ceria__region *const claim = ceria__make_region(claimed, &area);
    if (!claim)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory to track a buffer");
    claim->value = (uintptr_t)buffer;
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
    ceria__region *const claim = area.width ? ceria__find_region(&scheduler->claimed, &area) : NULL;
    if (claim)
        ceria__remove_region(&scheduler->claimed, claim);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
}
