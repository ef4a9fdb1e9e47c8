/* Puts seats to sleep, by the protocol of gate.h.
 *
 * Invariant: while there is work that a resting seat could take, some seat that could take it is awake, is
 * napping, or is being woken. A seat naps when it leaves a backlog to others, so that it looks again soon
 * without costing them a wake-up. */
#include "work.h"

#include <limits.h>

enum { NAP_NANOSECONDS = 250000, TIMED_NAP_NANOSECONDS = 4000000 };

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
    ceria__rouse(seat, rest);
    /* A thread that a body starts would keep the narrowed affinity, and a body's own would be undone. */
    for (unsigned turn = 0; atomic_load(&seat->is_steered);)
        ceria__back_off(turn++);
    /* If other work is about to take a napper away, a sleeper must see to the backlog. */
    if (naps && atomic_load(&scheduler->resting[CERIA__ASLEEP]) && ceria__has_work(scheduler, depth, false))
        ceria__wake_seats(scheduler, CERIA_MAX_DEPTH, 1, CERIA__ASLEEP);
}
