#include "wake.h"

#include "worker.h"

#include <sched.h>

enum {
    MOST_WAKES = 2,
    MOST_DOZING_CALLS = 32
}; /* by one thread; and between two ticks of the backup worker */

bool ceria__mark_awake(ceria__worker *worker, ceria__sleep_state sleep_state) {
    if (!atomic_compare_exchange_strong(&worker->sleep_state, &sleep_state, CERIA__AWAKE))
        return false;
    atomic_fetch_sub(&worker->scheduler->sleeper_counts[sleep_state], 1);
    return true;
}

/* In a virtual machine, Linux often wakes a thread on its waker's core and not on an idle one, and takes
 * about 10 ms to separate them. So the waker's core is excluded while the kernel chooses. */
static bool exclude_this_core(pid_t thread, cpu_set_t *allowed) {
    if (sched_getaffinity(thread, sizeof *allowed, allowed) != 0)
        return false;
    cpu_set_t others = *allowed;
    CPU_CLR((size_t)sched_getcpu(), &others);
    return sched_setaffinity(thread, sizeof others, &others) == 0;
}

/* Returns false if the worker has left that sleep state. `is_affinity_narrowed` is set before the worker can
 * see that it was woken. */
static bool wake_worker(ceria__worker *worker, ceria__sleep_state sleep_state) {
    cpu_set_t allowed;
    const bool narrows = sleep_state == CERIA__DEEP_SLEEP && worker->thread_id &&
                         !atomic_exchange(&worker->is_affinity_narrowed, true);
    const bool is_marked = ceria__mark_awake(worker, sleep_state);
    const bool is_narrowed = narrows && is_marked && exclude_this_core(worker->thread_id, &allowed);
    if (is_narrowed) {
        ceria__event_notify(&worker->event);
        sched_setaffinity(worker->thread_id, sizeof allowed, &allowed);
    }
    if (narrows)
        atomic_store(&worker->is_affinity_narrowed, false);
    if (is_marked && !is_narrowed)
        ceria__event_notify(&worker->event);
    return is_marked;
}

static void wake_backup(ceria_scheduler *scheduler) {
    if (atomic_load(&scheduler->backup_sleeps) && atomic_exchange(&scheduler->backup_sleeps, false))
        ceria__event_notify(&scheduler->backup);
}

void ceria__wake_workers(ceria_scheduler *scheduler, unsigned depth, size_t count,
                         ceria__sleep_state lightest) {
    count = count < MOST_WAKES ? count : MOST_WAKES;
    for (ceria__worker *worker = scheduler->workers; worker && count; worker = ceria__next_worker(worker)) {
        const ceria__sleep_state sleep_state = atomic_load(&worker->sleep_state);
        if (sleep_state >= lightest && ceria__load_relaxed(&worker->least_depth) <= depth &&
            wake_worker(worker, sleep_state))
            count--;
    }
    if (!atomic_load(&scheduler->is_caller_slot_taken))
        wake_backup(scheduler);
}

void ceria__stop_dozing(ceria_scheduler *scheduler) {
    if (atomic_exchange(&scheduler->vain_wakes, 0) >= CERIA__VAIN_WAKES_TO_DOZE)
        ceria__wake_workers(scheduler, 0, 1, CERIA__DEEP_SLEEP);
}

/* A wake-up counts as vain until the calls prove long or frequent. */
void ceria__wake_watcher(const ceria__scope *scope) {
    ceria_scheduler *const scheduler = scope->scheduler;
    if (scope->depth || atomic_load(&scheduler->passive_waiters)) {
        ceria__stop_dozing(scheduler);
    } else if (!ceria__is_dozing(scheduler)) {
        atomic_fetch_add(&scheduler->vain_wakes, 1);
    } else {
        if (atomic_fetch_add(&scheduler->dozing_calls, 1) >= MOST_DOZING_CALLS ||
            atomic_load(&scheduler->backup_works))
            ceria__stop_dozing(scheduler);
        wake_backup(scheduler);
        return;
    }
    ceria__wake_workers(scheduler, scope->depth, 1, CERIA__DEEP_SLEEP);
}

void ceria__wake_waiters(ceria__scope *scope) {
    ceria__event_notify(&scope->worker->event);
    if (scope->depth == 0)
        ceria__event_notify(&scope->scheduler->waiters);
}
