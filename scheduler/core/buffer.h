/* A buffer: memory that the scheduler tracks, and the views of it. */
#ifndef CERIA_BUFFER_H
#define CERIA_BUFFER_H

#include "scheduler.h"

typedef struct ceria_buffer {
    ceria_scheduler *scheduler;
    _Atomic(struct ceria_buffer *) handle; /* what its views have as their `buffer`: see buffer_records.h */
    ceria__record_pool *pool;
    struct ceria_buffer *next_record; /* in its pool, or among the views of a body */
    char *data;
    size_t bytes;
    /* The offset that views use for the buffer's first byte. It is 0 except in a bank, where each release
     * moves it on, so that older views fall outside the buffer. */
    atomic_size_t origin;
    uint64_t maker;                 /* the owner of the scope where it was made */
    size_t block_bytes, first_rank; /* as in ceria_distribution */
    uint64_t placed_number;
    bool is_wrapped, is_const, is_of_bank, wraps_device_memory;
    bool is_of_library;                 /* made in immediate mode, so any body may use or free it */
    bool is_private_copy;               /* of an accumulator, among the views of a body */
    bool is_temporary;                  /* part of a ceria__immediate, and in no list or map */
    bool is_unclaimed;                  /* see buffer_map.c; under the lock of its shard */
    atomic_bool starts_zero_on_devices; /* coherence.c has seen every write to it */
    atomic_bool is_for_devices;         /* a device job has been spawned on it; never cleared */
    atomic_bool is_freed;
    atomic_bool is_freed_wrap; /* it counts among the devices' `freed_wraps` */
    atomic_bool was_poisoned;  /* set when a root job poisons it, and cleared by a bank's fence */
    atomic_size_t references;  /* the program until it frees it, and each graph or empty view that uses it */
    _Atomic(struct ceria__copies *) copies; /* NULL until a device uses it */
    struct ceria__buffer_note *note;        /* NULL unless the scheduler is traced */
    LIST_ENTRY(ceria_buffer) link;          /* under the lock of its shard */
} ceria_buffer;

/* True if a CPU job must keep the buffer coherent with devices. If not, devices will miss its write, so they
 * may no longer assume zeros. */
static inline bool ceria__needs_coherence(ceria_buffer *buffer, bool is_written) {
    if (is_written && atomic_load(&buffer->starts_zero_on_devices) && !atomic_load(&buffer->is_for_devices))
        atomic_store(&buffer->starts_zero_on_devices, false);
    return atomic_load(&buffer->is_for_devices);
}

static inline void ceria__offer_to_devices(ceria_buffer *buffer) {
    if (!atomic_load(&buffer->is_for_devices))
        atomic_store(&buffer->is_for_devices, true);
}

/* Wraps `memory` or allocates, as the members of `form` say. On failure it records a spawn error and returns
 * an empty view. */
ceria_view ceria__make_buffer(ceria_scheduler *scheduler, const void *memory, size_t bytes,
                              const ceria_buffer *form);

/* Returns the first block of a placed buffer that this rank stores, at or after byte `offset`. It may lie
 * past the end. */
size_t ceria__own_block(const ceria_buffer *buffer, size_t offset);

/* Sets `was_poisoned` in the buffers that the area touches. */
void ceria__note_poisoned(ceria_scheduler *scheduler, const ceria_area *area);

/* Adds a buffer to the scheduler's list, and claims its memory. Fails if the memory overlaps another buffer,
 * unless both are read-only. */
ceria_status ceria__list_buffer(ceria_buffer *buffer, ceria_error *error);

/* A wrapped buffer gives up its memory when the program frees it. Others do when they leave the list. */
void ceria__give_up_claim(ceria_buffer *buffer);
void ceria__unlist_buffer(ceria_buffer *buffer);

/* Drops a reference. The last one destroys the buffer. */
void ceria__release_buffer(ceria_buffer *buffer);

/* Spawns an internal job that counts as writing `bytes`. Its parameter is the pointer `owner`. */
ceria_status ceria__spawn_internal_job(ceria_scheduler *scheduler, const ceria_task *task, void *owner,
                                       ceria_span bytes, ceria_handle *handle, ceria_error *error);

/* For a scheduler that has no jobs left. */
void ceria__destroy_buffers(ceria_scheduler *scheduler);

/* True for a box that is not a tile, because it leaves out rows between its planes. */
static inline bool ceria__has_plane_gaps(const ceria_view *view) {
    const size_t plane_rows = ceria_plane_rows_(view->pitch);
    return plane_rows && view->rows > plane_rows && view->rows % plane_rows;
}

/* A ceria_list has this as its buffer, which is of no scheduler, so every other call refuses it. */
extern ceria_buffer ceria__list_marker;

static inline bool ceria__is_list(const ceria_view *view) {
    return view->buffer == &ceria__list_marker;
}

/* It has `rows` of them. */
static inline const ceria_view *ceria__listed_views(const ceria_view *list) {
    return (const ceria_view *)list->offset; /* NOLINT(performance-no-int-to-ptr): it was one */
}

static inline bool ceria__is_byte_range(const ceria_view *view) {
    return view->rows <= 1 || view->pitch == view->row_bytes ||
           (ceria_row_pitch_(view->pitch) == view->row_bytes && !ceria__has_plane_gaps(view));
}

/* Returns the offset after a view's last byte, or SIZE_MAX if the view is malformed. */
static inline size_t ceria__view_end(const ceria_view *view) {
    size_t end = 0;
    if (view->rows != 1 && (view->rows == 0 || ceria_row_pitch_(view->pitch) < view->row_bytes ||
                            __builtin_mul_overflow(view->rows - 1, ceria_row_pitch_(view->pitch), &end)))
        return view->rows ? SIZE_MAX : view->offset;
    const bool is_huge =
        __builtin_add_overflow(end, view->offset, &end) || __builtin_add_overflow(end, view->row_bytes, &end);
    return is_huge ? SIZE_MAX : end;
}

/* The view of a buffer, with an offset that counts from the buffer's data. */
static inline ceria_view ceria__rebased(const ceria_view *view) {
    return (ceria_view){view->buffer, view->offset - ceria__load_relaxed(&ceria__buffer_of(view)->origin),
                        view->row_bytes, view->rows, view->pitch};
}

static inline ceria_view ceria__whole_view(ceria_buffer *buffer) {
    return (ceria_view){buffer->is_temporary ? buffer : ceria__load_relaxed(&buffer->handle), 0,
                        buffer->bytes, 1, 0};
}

/* True if the view's buffer has been destroyed. Its record may belong to another buffer by now. */
static inline bool ceria__is_destroyed(const ceria_view *view) {
    const ceria_buffer *const buffer = ceria__buffer_of(view);
    return view->buffer != buffer && view->buffer != ceria__load_relaxed(&buffer->handle);
}

/* True if ceria_free has been called on the view's buffer. Jobs from before that may still be using it. */
static inline bool ceria__is_freed(const ceria_view *view) {
    const ceria_buffer *const buffer = ceria__buffer_of(view);
    return view->buffer != buffer &&
           (view->buffer != ceria__load_relaxed(&buffer->handle) || ceria__load_relaxed(&buffer->is_freed));
}

/* For a freed view: true in a body that may be one of the jobs that the buffer still waits for. */
static __attribute__((cold, noinline, unused)) bool ceria__is_still_lent(const ceria_view *view) {
    const ceria_buffer *const buffer = ceria__buffer_of(view);
    const ceria__frame *frame = ceria__frame_in(buffer->scheduler);
    const ceria__scope *const scope = frame ? frame->scope : NULL;
    return frame && !ceria__is_destroyed(view) && (!scope || (scope->depth && scope->owner != buffer->maker));
}

/* True if this thread may no longer use the view. */
static inline bool ceria__is_gone(const ceria_view *view) {
    return CERIA__RARELY(ceria__is_freed(view)) && !ceria__is_still_lent(view);
}

static inline ceria_area ceria__buffer_area(const ceria_buffer *buffer) {
    return ceria__run_area((uintptr_t)buffer->data, buffer->bytes);
}

static inline bool ceria__is_stale(const ceria_view *view) {
    return view->buffer && view->offset < ceria__load_relaxed(&ceria__buffer_of(view)->origin);
}

static inline bool ceria__is_view_of(const ceria_scheduler *scheduler, const ceria_view *view) {
    if (!view->buffer || ceria__buffer_of(view)->scheduler != scheduler)
        return false;
    const ceria_view rebased = ceria__rebased(view);
    return ceria__view_end(&rebased) <= ceria__buffer_of(view)->bytes;
}

#endif
