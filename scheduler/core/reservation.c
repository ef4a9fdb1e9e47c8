#include "reservation.h"

#include "granularity.h"
#include "wake.h"
#include "worker.h"

bool ceria__is_still_owned(ceria__cursor *cursor) {
    ceria__cursor_state state = atomic_load(&cursor->state);
    if (state == CERIA__UNWATCHED && ceria__now() >= cursor->wake_time &&
        atomic_compare_exchange_strong(&cursor->state, &state, CERIA__OWNED))
        ceria__stop_dozing(cursor->scheduler);
    for (unsigned turn = 0; state == CERIA__REVOKING; state = atomic_load(&cursor->state))
        ceria__back_off(turn++);
    return state != CERIA__REVOKED;
}

void ceria__publish_cursor(const ceria__scope *scope, ceria__cursor *cursor) {
    ceria_scheduler *const scheduler = scope->scheduler;
    ceria__request_watcher(scope);
    if (!CERIA__RARELY(ceria__is_dozing(scheduler)))
        return;
    cursor->scheduler = scheduler;
    cursor->wake_time = ceria__now() + CERIA__SMALL_CALL;
    atomic_compare_exchange_strong(&cursor->state, &(ceria__cursor_state){CERIA__OWNED}, CERIA__UNWATCHED);
}

static bool has_steps_left(const ceria__reservation *reservation) {
    const uint64_t position = atomic_load(&reservation->cursor->position);
    return ceria__next_step(position) < ceria__end_step(position) &&
           atomic_load(&reservation->cursor->state) != CERIA__REVOKED;
}

bool ceria__has_reserved_steps(ceria__worker *worker, unsigned least_depth) {
    if (!atomic_load(&worker->reservations))
        return false;
    ceria__take_lock(&worker->reservations_lock);
    const ceria__reservation *at = atomic_load(&worker->reservations);
    while (at && !(at->depth >= least_depth && has_steps_left(at)))
        at = at->outer;
    ceria__unlock(&worker->reservations_lock);
    return at != NULL;
}

static ceria__look look_at(ceria__reservation *reservation, uint64_t now) {
    const uint64_t since = reservation->seen_time, position = atomic_load(&reservation->cursor->position);
    if (since && now < since + CERIA__LOOK_INTERVAL / 2)
        return CERIA__NO_NEWS; /* another worker has just looked */
    if (since) {
        const size_t from = ceria__next_step(reservation->seen_position), to = ceria__next_step(position);
        const uint64_t step_time = (now - since) / (1 + (to > from ? to - from : from - to));
        if (step_time >= CERIA__HANDOVER && reservation->revoke(reservation, step_time))
            return CERIA__HAS_REVOKED;
    }
    reservation->seen_position = position;
    reservation->seen_time = now;
    return since ? CERIA__NO_NEWS : CERIA__LOOK_AGAIN;
}

ceria__look ceria__look_for_stalls(ceria_scheduler *scheduler, unsigned least_depth, uint64_t now) {
    ceria__look news = CERIA__NO_NEWS;
    for (ceria__worker *owner = scheduler->workers; owner && news != CERIA__HAS_REVOKED;
         owner = ceria__next_worker(owner)) {
        if (!ceria__load_relaxed(&owner->reservations) || !ceria__try_lock(&owner->reservations_lock))
            continue;
        for (ceria__reservation *at = atomic_load(&owner->reservations); at && news != CERIA__HAS_REVOKED;
             at = at->outer) {
            const ceria__look look =
                at->depth >= least_depth && has_steps_left(at) ? look_at(at, now) : CERIA__NO_NEWS;
            news = look > news ? look : news;
        }
        ceria__unlock(&owner->reservations_lock);
    }
    return news;
}
