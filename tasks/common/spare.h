/* A plan's working memory, which is lent to one use at a time. A use that finds none makes its own. */
#ifndef CERIA_SPARE_H
#define CERIA_SPARE_H

#include <ceria.h>
#include <stdatomic.h>

typedef struct spare_memory {
    _Atomic(struct ceria_buffer *) buffer;
    _Atomic(void *) block; /* for a use that waits, and needs no buffer */
} spare_memory;

static inline ceria_status no_working_memory(size_t bytes, ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no working memory for a transform (%zu MiB)",
                           bytes >> 20);
}

/* All uses must ask for the same `bytes`. If that is 0, the view has no buffer. */
static inline ceria_status borrow_buffer(spare_memory *spare, ceria_scheduler *scheduler, size_t bytes,
                                         ceria_view *work, ceria_error *error) {
    *work = (ceria_view){atomic_exchange(&spare->buffer, NULL), 0, bytes, 1, 0};
    if (bytes && !work->buffer && !(work->buffer = ceria_alloc(scheduler, bytes).buffer))
        return no_working_memory(bytes, error);
    return CERIA_OK;
}

/* Once the use's jobs are spawned. A view with no buffer frees the one that is kept. */
static inline void return_buffer(spare_memory *spare, ceria_scheduler *scheduler, ceria_view work) {
    work.buffer = atomic_exchange(&spare->buffer, work.buffer);
    ceria_free(scheduler, work);
}

#endif
