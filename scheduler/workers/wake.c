#include "wake.h"

bool ceria__rouse(ceria__seat *seat, ceria__rest rest) {
    if (!atomic_compare_exchange_strong(&seat->rest, &rest, CERIA__AWAKE))
        return false;
    atomic_fetch_sub(&seat->scheduler->resting[rest], 1);
    return true;
}

void ceria__wake_seats(ceria_scheduler *scheduler, unsigned depth, size_t count, ceria__rest lightest) {
    for (unsigned i = 0; i < scheduler->seat_count && count; i++) {
        ceria__seat *const seat = &scheduler->seats[i];
        const ceria__rest rest = atomic_load(&seat->rest);
        if (rest >= lightest && ceria__peek(&seat->least_depth) <= depth && ceria__rouse(seat, rest)) {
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
