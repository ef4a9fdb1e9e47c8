#include "goal.h"

enum { SPAWNS_BEFORE_YIELDING = 256 };

/* Fine-grained jobs cost far less when their spawner runs them, but it cannot while the backup worker holds
 * the caller slot. */
static bool should_yield_to_spawner(const ceria__goal *goal) {
    const ceria__scope *const root = goal->scope;
    return ceria__load_relaxed(&root->is_fine_grained) && !ceria__load_relaxed(&root->abstain_until) &&
           ceria__load_relaxed(&root->spawned) - goal->id >= SPAWNS_BEFORE_YIELDING &&
           ceria__load_relaxed(&root->backlog_count) < CERIA__ORDER_BATCH &&
           !ceria__load_relaxed(&root->scheduler->passive_waiters);
}

bool ceria__is_reached(const ceria__goal *goal) {
    const ceria_scheduler *const scheduler = goal->scope->scheduler;
    switch (goal->kind) {
    case CERIA__UNTIL_ENDED:
        return ceria__has_ended(goal);
    case CERIA__UNTIL_FEWER:
        return ceria__pending_count(goal->scope) <= goal->count &&
               (goal->count || ceria__is_drained(goal->scope));
    case CERIA__UNTIL_IDLE:
        return atomic_load(&scheduler->waiting_callers) || atomic_load(&scheduler->is_stopping) ||
               should_yield_to_spawner(goal);
    default:
        return atomic_load(&scheduler->is_stopping);
    }
}

void ceria__watch(const ceria__goal *goal) {
    ceria__scope *const scope = goal->scope;
    ceria__take_lock(&scope->lock); /* a serial job ends under it */
    if (goal->kind == CERIA__UNTIL_ENDED)
        ceria__flag_job(&scope->scheduler->pool, goal->id, CERIA__WATCHED);
    else if (goal->kind == CERIA__UNTIL_FEWER)
        atomic_fetch_or(&scope->awaited, goal->count ? CERIA__AWAITS_ROOM : CERIA__AWAITS_END);
    ceria__unlock(&scope->lock);
}
