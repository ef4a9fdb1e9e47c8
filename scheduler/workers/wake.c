#include "wake.h"

#include <sched.h>

bool ceria__rouse(ceria__seat *seat, ceria__rest rest) {
    if (!atomic_compare_exchange_strong(&seat->rest, &rest, CERIA__AWAKE))
        return false;
    atomic_fetch_sub(&seat->scheduler->resting[rest], 1);
    return true;
}

/* In a virtual machine Linux often wakes a thread on its waker's core, rather than on one that has long been
 * idle, and takes about 10 ms to part them. So that core is shut out while the kernel chooses. */
static bool shut_out_this_core(pid_t thread, cpu_set_t *allowed) {
    if (sched_getaffinity(thread, sizeof *allowed, allowed) != 0)
        return false;
    cpu_set_t others = *allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    return sched_setaffinity(thread, sizeof others, &others) == 0;
}

/* False if the seat no longer rests so. The flag is up before it can know that it was woken. */
static bool wake_seat(ceria__seat *seat, ceria__rest rest) {
    cpu_set_t allowed;
    const bool steers = rest == CERIA__ASLEEP && seat->thread_id && !atomic_exchange(&seat->is_steered, true);
    const bool is_roused = ceria__rouse(seat, rest);
    const bool is_narrowed = steers && is_roused && shut_out_this_core(seat->thread_id, &allowed);
    if (is_narrowed) {
        ceria__gate_wake(&seat->gate);
        sched_setaffinity(seat->thread_id, sizeof allowed, &allowed);
    }
    if (steers)
        atomic_store(&seat->is_steered, false);
    if (is_roused && !is_narrowed)
        ceria__gate_wake(&seat->gate);
    return is_roused;
}

void ceria__wake_seats(ceria_scheduler *scheduler, unsigned depth, size_t count, ceria__rest lightest) {
    for (unsigned i = 0; i < scheduler->seat_count && count; i++) {
        ceria__seat *const seat = &scheduler->seats[i];
        const ceria__rest rest = atomic_load(&seat->rest);
        if (rest >= lightest && ceria__peek(&seat->least_depth) <= depth && wake_seat(seat, rest))
            count--;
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
