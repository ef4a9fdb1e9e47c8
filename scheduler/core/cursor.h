/* A cursor says how far a worker has come in a series of steps that it has reserved: the jobs of a worklist,
 * the nodes of a graph, or the chunks of a range. Advancing costs the owner one store and one load. Another
 * worker can revoke the cursor, and so take the steps that have not started.
 *
 * Invariant: once a cursor is revoked, `final` is either the last position that its owner was allowed to
 * advance to, or the one for which ceria__advance returns false. Both sides read the same `final`, so they
 * agree on who runs each step. The owner stores its position and then loads `state`, and the revoker does
 * the opposite, with the fences of base/fence.h between. */
#ifndef CERIA_CURSOR_H
#define CERIA_CURSOR_H

#include "../base/fence.h"

typedef enum ceria__cursor_state {
    CERIA__OWNED,
    CERIA__UNWATCHED, /* owned, but the other workers were left asleep, so the owner watches the clock */
    CERIA__REVOKING,  /* the owner waits until the revoker has committed or cancelled */
    CERIA__REVOKED,
} ceria__cursor_state;

typedef struct ceria__cursor {
    _Atomic uint64_t position; /* written by the owner; see ceria__position */
    _Atomic ceria__cursor_state state;
    uint64_t final; /* written by the revoker, before it commits */

    /* Only while it is unwatched. */
    struct ceria_scheduler *scheduler;
    uint64_t wake_time;
} ceria__cursor;

/* The steps from `next` up to `end` have not started. */
static inline uint64_t ceria__position(size_t next, size_t end) {
    return (uint64_t)end << 32 | next;
}

static inline size_t ceria__next_step(uint64_t position) {
    return (uint32_t)position;
}

static inline size_t ceria__end_step(uint64_t position) {
    return (size_t)(position >> 32);
}

/* The slow half of ceria__advance. */
bool ceria__is_still_owned(ceria__cursor *cursor);

/* The owner calls this before each step. If it returns false, the cursor has been revoked, and the owner must
 * still run that step if `final` equals `position`. */
static CERIA__INLINE bool ceria__advance(ceria__cursor *cursor, uint64_t position) {
    ceria__store_then_fence(&cursor->position, position);
    return !CERIA__RARELY(atomic_load(&cursor->state) != CERIA__OWNED) || ceria__is_still_owned(cursor);
}

/* To revoke a cursor: begin, call ceria__heavy_fence, read its final position, take the steps after that,
 * and end. Beginning fails if another worker has begun. */
static inline bool ceria__begin_revoking(ceria__cursor *cursor) {
    ceria__cursor_state state = atomic_load(&cursor->state);
    return state < CERIA__REVOKING && atomic_compare_exchange_strong(&cursor->state, &state, CERIA__REVOKING);
}

static inline uint64_t ceria__read_final(ceria__cursor *cursor) {
    return cursor->final = atomic_load(&cursor->position);
}

static inline void ceria__end_revoking(ceria__cursor *cursor, bool commits) {
    atomic_store(&cursor->state, commits ? CERIA__REVOKED : CERIA__OWNED);
}

#endif
