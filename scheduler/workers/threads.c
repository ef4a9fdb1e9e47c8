/* The threads that hold the seats: workers, guests, and the standby that stands in for a guest. */
#include "../base/thread.h"
#include "work.h"

#include <unistd.h>

enum {
    FIRST_TICK_NANOSECONDS = 250000, /* that the standby gives a spawner to come and wait */
    LAST_TICK_NANOSECONDS = 4000000,
};

static void *run_worker(void *argument) {
    ceria__seat *const seat = argument;
    seat->thread_id = gettid();
    ceria__work(seat, &(ceria__goal){.kind = CERIA__UNTIL_STOPPED, .scope = &seat->scheduler->root});
    return NULL;
}

static bool take_guest_seat(ceria_scheduler *scheduler) {
    return !atomic_exchange(&scheduler->has_guest, true);
}

static void leave_guest_seat(ceria_scheduler *scheduler) {
    atomic_store(&scheduler->has_guest, false);
    if (atomic_load(&scheduler->guests_in_lobby))
        ceria__gate_wake(&scheduler->lobby);
    if (!ceria__is_drained(&scheduler->root))
        ceria__announce_work(&scheduler->root, 1, CERIA__ASLEEP);
}

/* While guests come and go it only ticks, so that they need not wake it for every spawn. */
static void *run_standby(void *argument) {
    ceria_scheduler *const scheduler = ((ceria__seat *)argument)->scheduler;
    uint64_t tick = FIRST_TICK_NANOSECONDS;
    for (bool is_unvisited = true;;) {
        const uint64_t ticket = ceria__gate_announce(&scheduler->standby);
        if (atomic_load(&scheduler->is_stopping))
            return NULL;
        if (!is_unvisited && !atomic_load(&scheduler->absentees)) {
            const unsigned visits = ceria__peek(&scheduler->visits);
            ceria__gate_sleep(&scheduler->standby, ticket, ceria__now() + tick);
            is_unvisited = visits == ceria__peek(&scheduler->visits);
            tick = tick < LAST_TICK_NANOSECONDS ? 2 * tick : tick;
            continue;
        }
        atomic_store(&scheduler->standby_sleeps, true);
        const bool is_needed = !atomic_load(&scheduler->has_guest) && ceria__has_work(scheduler, 0, true);
        if (!is_needed)
            ceria__gate_sleep(&scheduler->standby, ticket, CERIA__NEVER);
        atomic_store(&scheduler->standby_sleeps, false);
        if (is_needed && !atomic_load(&scheduler->guests_in_lobby) && take_guest_seat(scheduler)) {
            ceria__work(scheduler->seats, &(ceria__goal){.kind = CERIA__UNTIL_IDLE,
                                                         .scope = &scheduler->root,
                                                         .id = ceria__peek(&scheduler->root.spawned)});
            leave_guest_seat(scheduler);
        } else if (is_needed) {
            sched_yield(); /* a guest is on its way */
        }
        is_unvisited = false;
        tick = FIRST_TICK_NANOSECONDS;
    }
}

bool ceria__start_threads(ceria_scheduler *scheduler) {
    for (; scheduler->thread_count < scheduler->seat_count; scheduler->thread_count++) {
        ceria__seat *const seat = &scheduler->seats[scheduler->thread_count];
        if (!ceria__start_thread(&seat->thread, seat->index ? run_worker : run_standby, seat))
            return false;
    }
    return true;
}

void ceria__stop_threads(ceria_scheduler *scheduler) {
    atomic_store(&scheduler->is_stopping, true);
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        ceria__gate_wake(i ? &scheduler->seats[i].gate : &scheduler->standby);
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->seats[i].thread, NULL);
}

static void work_in(ceria__seat *seat, const ceria__goal *goal) {
    if (goal->kind == CERIA__WHILE_BRIEF)
        ceria__work_while_brief(seat, goal);
    else
        ceria__work(seat, goal);
}

ceria__seat *ceria__arrive_as_guest(ceria_scheduler *scheduler) {
    return take_guest_seat(scheduler) ? scheduler->seats : NULL;
}

void ceria__leave_as_guest(ceria__seat *seat) {
    ceria__settle(seat);
    leave_guest_seat(seat->scheduler);
}

static bool visit(ceria_scheduler *scheduler, const ceria__goal *goal) {
    ceria__seat *const seat = ceria__arrive_as_guest(scheduler);
    if (seat) {
        ceria__poke(&scheduler->visits, ceria__peek(&scheduler->visits) + 1);
        work_in(seat, goal);
        ceria__leave_as_guest(seat);
    }
    return seat != NULL;
}

/* A thread with a deadline runs no job, which might outlast it, and has the standby work in its stead. */
static void wait_in_lobby(ceria_scheduler *scheduler, const ceria__goal *goal) {
    atomic_uint *const count = goal->deadline ? &scheduler->absentees : &scheduler->guests_in_lobby;
    const uint64_t ticket = ceria__gate_announce(&scheduler->lobby);
    atomic_fetch_add(count, 1);
    if (goal->deadline)
        ceria__gate_wake(&scheduler->standby);
    ceria__watch(goal);
    if (!ceria__is_reached(goal) && (goal->deadline || atomic_load(&scheduler->has_guest)))
        ceria__gate_sleep(&scheduler->lobby, ticket, goal->deadline ? goal->deadline : CERIA__NEVER);
    atomic_fetch_sub(count, 1);
}

bool ceria__pursue(ceria__frame *frame, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = goal->scope->scheduler;
    if (frame) {
        work_in(frame->seat, goal);
        return !goal->deadline || ceria__is_reached(goal);
    }
    if (goal->kind == CERIA__WHILE_BRIEF)
        return visit(scheduler, goal);
    while (!ceria__is_reached(goal)) {
        if (goal->deadline && ceria__now() >= goal->deadline)
            return false;
        if (!goal->deadline && visit(scheduler, goal))
            break;
        wait_in_lobby(scheduler, goal);
    }
    return true;
}
