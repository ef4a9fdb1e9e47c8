/* The records of buffers, kept so that a view of a freed buffer can be recognised.
 *
 * Invariant: a record's memory stays valid until its scheduler closes. A view's `buffer` is a handle: the
 * record's address, with a generation in the top bits. The generation rises each time the record is retired,
 * so the handles of an earlier buffer never equal those of a later one. Generation 0 is for views that the
 * scheduler makes for itself, which are not checked. */
#ifndef CERIA_BUFFER_RECORDS_H
#define CERIA_BUFFER_RECORDS_H

#include "../base/spin.h"

#include <ceria.h>

enum { CERIA__ADDRESS_BITS = 48, CERIA__RECORD_POOLS = 16 };

_Static_assert(sizeof(uintptr_t) == 8, "a buffer's handle needs the spare bits of a 64-bit pointer");

/* A scheduler has several, so that threads seldom share a lock. */
typedef struct ceria__record_pool {
    _Alignas(CERIA__LINE) ceria__lock lock;
    struct ceria_buffer *spare;
    struct ceria_buffer *worn_out; /* their generations are used up */
} ceria__record_pool;

/* Returns a record that has the members of `contents` and a new handle, or NULL without memory. */
struct ceria_buffer *ceria__take_buffer_record(const struct ceria_buffer *contents);

/* From now on, the record's views are refused. Accepts NULL. */
void ceria__retire_buffer_record(struct ceria_buffer *buffer);

/* Call this after the last buffer has been destroyed. */
void ceria__free_buffer_records(ceria_scheduler *scheduler);

/* The record of a view's buffer, or NULL if it has none. Never dereference `view->buffer` itself. */
static inline struct ceria_buffer *ceria__buffer_of(const ceria_view *view) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was one */
    return (struct ceria_buffer *)((uintptr_t)view->buffer & (((uintptr_t)1 << CERIA__ADDRESS_BITS) - 1));
}

#endif
