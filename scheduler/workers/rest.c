/* Puts seats to sleep and wakes them, by the protocol of gate.h.
 *
 * Invariant: while there is work that a resting seat could take, some seat that could take it is awake, is
 * napping, or is being woken. A seat naps when it leaves a backlog to others, so that it looks again soon
 * without costing them a wake-up. */
#include "work.h"

#include <limits.h>

enum { NAP_NANOSECONDS = 250000, TIMED_NAP_NANOSECONDS = 4000000 };

static bool rouse(ceria__seat *seat, ceria__rest rest) {
    if (!atomic_compare_exchange_strong(&seat->rest, &rest, CERIA__AWAKE))
        return false;
    atomic_fetch_sub(&seat->scheduler->resting[rest], 1);
    return true;
}

void ceria__rest_seat(ceria__seat *seat, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = seat->scheduler;
    const unsigned depth = goal->scope->depth;
    const bool naps = goal->deadline || ceria__has_work(scheduler, depth, true);
    const ceria__rest rest = naps ? CERIA__NAPPING : CERIA__ASLEEP;
    uint64_t deadline =
        naps ? ceria__now() + (goal->deadline ? TIMED_NAP_NANOSECONDS : NAP_NANOSECONDS) : CERIA__NEVER;
    if (goal->deadline && goal->deadline < deadline)
        deadline = goal->deadline;

    const uint64_t ticket = ceria__gate_announce(&seat->gate);
    ceria__poke(&seat->least_depth, goal->deadline ? UINT_MAX : depth); /* with one, it takes only its own */
    atomic_fetch_add(&scheduler->resting[rest], 1);
    atomic_store(&seat->rest, rest);
    ceria__watch(goal);
    if (!ceria__is_reached(goal) && (goal->deadline || !ceria__has_work(scheduler, depth, !naps)))
        ceria__gate_sleep(&seat->gate, ticket, deadline);
    rouse(seat, rest);
    /* If other work is about to take a napper away, a sleeper must see to the backlog. */
    if (naps && atomic_load(&scheduler->resting[CERIA__ASLEEP]) && ceria__has_work(scheduler, depth, false))
        ceria__wake_seats(scheduler, CERIA_MAX_DEPTH, 1, CERIA__ASLEEP);
}

void ceria__wake_seats(ceria_scheduler *scheduler, unsigned depth, size_t count, ceria__rest lightest) {
    for (unsigned i = 0; i < scheduler->seat_count && count; i++) {
        ceria__seat *const seat = &scheduler->seats[i];
        const ceria__rest rest = atomic_load(&seat->rest);
        if (rest >= lightest && ceria__peek(&seat->least_depth) <= depth && rouse(seat, rest)) {
            ceria__gate_wake(&seat->gate);
            count--;
        }
    }
    if (!atomic_load(&scheduler->has_guest) && atomic_load(&scheduler->standby_sleeps) &&
        atomic_exchange(&scheduler->standby_sleeps, false))
        ceria__gate_wake(&scheduler->standby);
}

void ceria__wake_waiters(ceria__scope *scope) {
    ceria__gate_wake(&scope->seat->gate);
    if (scope->depth == 0)
        ceria__gate_wake(&scope->scheduler->lobby);
}
