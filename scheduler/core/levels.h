/* The scopes of children that a worker's running bodies have open, one for each depth. They form the worker's
 * deque: the worker spawns and waits at the deep end, and thieves take from the shallow end, where a job is
 * likely to be the most work.
 *
 * Invariant: a scope that has a backlog or ready jobs is "listed": its bit in the worker's `listed_levels` is
 * set. A bit changes only under its scope's lock, and only thieves clear it, so a worker that nobody steals
 * from writes no bits. Scopes stay allocated until the scheduler closes. */
#ifndef CERIA_LEVELS_H
#define CERIA_LEVELS_H

#include "scheduler.h"

static inline uint64_t ceria__level_bit(unsigned depth) {
    return (uint64_t)1 << depth % 64;
}

/* The caller holds the scope's lock, and has given it work. */
static inline void ceria__list_scope(ceria__scope *scope) {
    if (CERIA__RARELY(scope->is_unlisted)) {
        scope->is_unlisted = false;
        atomic_fetch_or(&scope->worker->listed_levels[scope->depth / 64], ceria__level_bit(scope->depth));
    }
}

static inline void ceria__unlist_if_empty(ceria__scope *scope) {
    if (ceria__load_relaxed(&scope->backlog_count) || !ceria__try_lock(&scope->lock))
        return;
    if (!scope->backlog.count && !ceria__has_jobs(&scope->ready, -CERIA_MAX_PRIORITY)) {
        scope->is_unlisted = true;
        atomic_fetch_and(&scope->worker->listed_levels[scope->depth / 64], ~ceria__level_bit(scope->depth));
    }
    ceria__unlock(&scope->lock);
}

/* The worker's shallowest listed scope of at least this depth, or NULL. */
static inline ceria__scope *ceria__find_listed_scope(ceria__worker *worker, unsigned least_depth) {
    const unsigned deepest = atomic_load(&worker->deepest_level);
    for (unsigned depth = least_depth; depth <= deepest; depth += 64 - depth % 64) {
        const uint64_t bits = atomic_load(&worker->listed_levels[depth / 64]) >> depth % 64;
        if (bits)
            return atomic_load(&worker->levels[depth + (unsigned)__builtin_ctzll(bits) - 1].children);
    }
    return NULL;
}

#endif
