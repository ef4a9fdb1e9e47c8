/* Bytes that the scheduler tracks. */
#ifndef CERIA_BUFFER_H
#define CERIA_BUFFER_H

#include "scheduler.h"

typedef struct ceria_buffer {
    ceria_scheduler *scheduler;
    char *data;
    size_t bytes;
    uint64_t maker;                 /* the owner of the scope where it was made */
    size_t block_bytes, first_rank; /* as in ceria_placing */
    uint64_t placed_number;
    bool is_wrapped, is_const;
    bool starts_zero_on_devices; /* no job can have written it without telling coherence.c */
    atomic_bool is_freed;
    atomic_size_t holders;                  /* the program until it frees it, and each graph that uses it */
    _Atomic(struct ceria__copies *) copies; /* NULL until a device uses it */
    struct ceria_buffer *next, **link;      /* under the scheduler's buffers_mutex */
} ceria_buffer;

/* The first block of a placed buffer, from that byte's on, that this rank stores. It may be past the end. */
size_t ceria__own_block(const ceria_buffer *buffer, size_t offset);

/* The last holder to let go destroys it. */
void ceria__let_go(ceria_buffer *buffer);

/* Queues a job of the scheduler's own that writes these bytes, with their owner as its parameter. */
ceria_status ceria__spawn_chore(ceria_scheduler *scheduler, const ceria_task *task, void *owner,
                                ceria_span bytes, ceria_handle *handle, ceria_error *error);

/* For a scheduler that has no jobs left. */
void ceria__destroy_buffers(ceria_scheduler *scheduler);

static inline bool ceria__is_byte_range(const ceria_view *view) {
    return view->rows <= 1 || view->pitch == view->row_bytes;
}

/* The offset after a view's last byte, or SIZE_MAX for nonsense. */
static inline size_t ceria__view_end(const ceria_view *view) {
    size_t end = 0;
    if (view->rows != 1 && (view->rows == 0 || view->pitch < view->row_bytes ||
                            __builtin_mul_overflow(view->rows - 1, view->pitch, &end)))
        return view->rows ? SIZE_MAX : view->offset;
    const bool is_huge =
        __builtin_add_overflow(end, view->offset, &end) || __builtin_add_overflow(end, view->row_bytes, &end);
    return is_huge ? SIZE_MAX : end;
}

static inline bool ceria__is_view_of(const ceria_scheduler *scheduler, const ceria_view *view) {
    return view->buffer && view->buffer->scheduler == scheduler &&
           ceria__view_end(view) <= view->buffer->bytes;
}

#endif
