/* The threads that hold workers: worker threads, calling threads, and the backup worker. See scheduler.h. */
#include "../base/fence.h"
#include "../base/thread.h"
#include "pinning.h"
#include "work.h"

#include <unistd.h>

enum {
    FIRST_TICK_NANOSECONDS = 250000, /* how long the backup worker waits for a spawner to take the slot */
    LAST_TICK_NANOSECONDS = 4000000,
};

static void *run_worker(void *argument) {
    ceria__worker *const worker = argument;
    worker->thread_id = gettid();
    ceria__work(worker, &(ceria__goal){.kind = CERIA__UNTIL_STOPPED, .scope = &worker->scheduler->root});
    return NULL;
}

ceria__worker *ceria__take_caller_slot(ceria_scheduler *scheduler) {
    ceria__worker *const worker = scheduler->workers;
    if (atomic_exchange(&scheduler->is_caller_slot_taken, true))
        return NULL;
    ceria__note_core(worker);
    if (CERIA__RARELY(ceria__load_relaxed(&scheduler->vain_wakes)))
        worker->until_sample = worker->unwatched_time = 0;
    return worker;
}

void ceria__return_caller_slot(ceria__worker *worker) {
    ceria_scheduler *const scheduler = worker->scheduler;
    ceria__flush_ended(worker);
    atomic_store(&scheduler->is_caller_slot_taken, false);
    if (atomic_load(&scheduler->waiting_callers))
        ceria__event_notify(&scheduler->waiters);
    /* A spawner that takes the lock after this look sees that the slot is free. */
    if ((atomic_load(&scheduler->root.lock.is_held) || ceria__pending_count(&scheduler->root)) &&
        !ceria__is_drained(&scheduler->root))
        ceria__request_watcher(&scheduler->root);
}

/* Work that a dozing scheduler has when the backup worker looks is probably no small call. */
static void check_dozing(ceria_scheduler *scheduler) {
    if (ceria__is_dozing(scheduler) && ceria__has_work(scheduler))
        ceria__stop_dozing(scheduler);
}

/* While calling threads keep taking the slot, the backup worker only polls, so that spawns need not wake it.
 */
static void *run_backup(void *argument) {
    ceria_scheduler *const scheduler = ((ceria__worker *)argument)->scheduler;
    uint64_t tick = FIRST_TICK_NANOSECONDS;
    for (bool is_unvisited = true;;) {
        const uint64_t key = ceria__event_prepare_wait(&scheduler->backup);
        if (atomic_load(&scheduler->is_stopping))
            return NULL;
        if (!is_unvisited && !atomic_load(&scheduler->passive_waiters)) {
            const unsigned caller_visits = ceria__load_relaxed(&scheduler->caller_visits);
            const bool is_dozing = ceria__is_dozing(scheduler);
            ceria__event_wait(&scheduler->backup, key,
                              ceria__now() + (is_dozing ? LAST_TICK_NANOSECONDS : tick));
            is_unvisited = !atomic_exchange(&scheduler->dozing_calls, 0) &&
                           caller_visits == ceria__load_relaxed(&scheduler->caller_visits);
            check_dozing(scheduler);
            tick = tick < LAST_TICK_NANOSECONDS ? 2 * tick : tick;
            continue;
        }
        atomic_store(&scheduler->backup_sleeps, true);
        check_dozing(scheduler);
        const bool is_needed = !atomic_load(&scheduler->is_caller_slot_taken) && ceria__has_work(scheduler);
        if (!is_needed)
            ceria__event_wait(&scheduler->backup, key, CERIA__NEVER);
        atomic_store(&scheduler->backup_sleeps, false);
        if (is_needed && !atomic_load(&scheduler->waiting_callers) && ceria__take_caller_slot(scheduler)) {
            atomic_store(&scheduler->backup_works, true);
            check_dozing(scheduler);
            ceria__work(scheduler->workers,
                        &(ceria__goal){.kind = CERIA__UNTIL_IDLE,
                                       .scope = &scheduler->root,
                                       .id = ceria__load_relaxed(&scheduler->root.spawned)});
            atomic_store(&scheduler->backup_works, false);
            ceria__return_caller_slot(scheduler->workers);
        } else if (is_needed) {
            sched_yield(); /* a calling thread is on its way */
        }
        is_unvisited = false;
        tick = FIRST_TICK_NANOSECONDS;
    }
}

bool ceria__start_threads(ceria_scheduler *scheduler) {
    if (scheduler->worker_count > 1)
        ceria__prepare_fences();
    ceria__note_core(scheduler->workers);
    for (; scheduler->thread_count < scheduler->worker_count; scheduler->thread_count++) {
        ceria__worker *const worker = &scheduler->workers[scheduler->thread_count];
        if (!ceria__start_body_thread(&worker->thread, worker->index ? run_worker : run_backup, worker))
            return false;
    }
    return true;
}

void ceria__stop_threads(ceria_scheduler *scheduler) {
    atomic_store(&scheduler->is_stopping, true);
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        ceria__event_notify(i ? &scheduler->workers[i].event : &scheduler->backup);
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        pthread_join(scheduler->workers[i].thread, NULL);
}

static void work_in(ceria__worker *worker, const ceria__goal *goal) {
    if (goal->kind == CERIA__WHILE_FINE_GRAINED)
        ceria__work_while_fine_grained(worker, goal);
    else
        ceria__work(worker, goal);
}

static bool work_in_caller_slot(ceria_scheduler *scheduler, const ceria__goal *goal) {
    ceria__worker *const worker = ceria__take_caller_slot(scheduler);
    if (worker) {
        ceria__store_relaxed(&scheduler->caller_visits, ceria__load_relaxed(&scheduler->caller_visits) + 1);
        work_in(worker, goal);
        ceria__return_caller_slot(worker);
    }
    return worker != NULL;
}

/* A thread with a deadline runs no job, because the job might outlast it. It wakes the backup worker instead.
 */
static void wait_for_slot_or_goal(ceria_scheduler *scheduler, const ceria__goal *goal) {
    atomic_uint *const count = goal->deadline ? &scheduler->passive_waiters : &scheduler->waiting_callers;
    const uint64_t key = ceria__event_prepare_wait(&scheduler->waiters);
    atomic_fetch_add(count, 1);
    if (goal->deadline || ceria__is_dozing(scheduler)) /* this thread cannot run its own jobs */
        ceria__stop_dozing(scheduler);
    if (goal->deadline)
        ceria__event_notify(&scheduler->backup);
    ceria__watch(goal);
    if (!ceria__is_reached(goal) && (goal->deadline || atomic_load(&scheduler->is_caller_slot_taken)))
        ceria__event_wait(&scheduler->waiters, key, goal->deadline ? goal->deadline : CERIA__NEVER);
    atomic_fetch_sub(count, 1);
}

bool ceria__work_or_wait(ceria__frame *frame, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = goal->scope->scheduler;
    if (frame) {
        work_in(frame->worker, goal);
        return !goal->deadline || ceria__is_reached(goal);
    }
    if (goal->kind == CERIA__WHILE_FINE_GRAINED)
        return work_in_caller_slot(scheduler, goal);
    while (!ceria__is_reached(goal)) {
        if (goal->deadline && ceria__now() >= goal->deadline)
            return false;
        if (!goal->deadline && work_in_caller_slot(scheduler, goal))
            break;
        wait_for_slot_or_goal(scheduler, goal);
    }
    return true;
}
