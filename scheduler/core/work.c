/* A worker's main loop, and the order in which it looks for jobs: nearest first. */
#include "backlog.h"
#include "pinning.h"
#include "schedule.h"
#include "worker.h"

enum {
    SPIN_NANOSECONDS = 150000, /* before sleeping */
    STEAL_BATCH = 32,
    POLLS_PER_CLOCK = 8,
    FEWEST_SEARCHERS = 4, /* that may try to steal at once; and one more for every WORKERS_PER_SEARCHER */
    WORKERS_PER_SEARCHER = 8,
};

typedef struct search {
    ceria__worker *worker;
    const ceria__goal *goal;
    ceria__job *job;   /* the job to run; it may be NULL even after a search that made progress */
    bool is_undecided; /* a backlog is being watched, so look again before sleeping */
    bool is_thorough;  /* the next search tries to steal, however many other workers do */
    bool is_counted;   /* in `searchers` */
    bool has_slept;    /* and has not yet woken others in its turn; see sleep.c */
    uint64_t start;    /* when it found work, if that must be timed to tell a vain wake-up; or else 0 */
} search;

/* Call this before running what a search has found. */
static void end_search(search *look) {
    ceria_scheduler *const scheduler = look->worker->scheduler;
    if (CERIA__RARELY(look->is_counted))
        atomic_fetch_sub(&scheduler->searchers, 1);
    if (CERIA__RARELY(look->has_slept))
        ceria__wake_others(look->worker, true);
    look->is_counted = look->has_slept = false;
    if (CERIA__RARELY(ceria__load_relaxed(&scheduler->vain_wakes)) && !look->start)
        look->start = ceria__now();
}

static bool pop(search *look, ceria__queue *queue, int least_priority) {
    look->job = ceria__pop_job(queue, least_priority);
    return look->job != NULL;
}

static bool is_quiet(const ceria__scope *scope) {
    return !ceria__load_relaxed(&scope->serial) && !ceria__load_relaxed(&scope->in_flight);
}

/* Starts a batch or a serial job, if none of the scope's jobs is running. Returns the job to run, or NULL. */
static ceria__job *take_backlog(ceria__worker *worker, ceria__scope *scope, bool only_fine_grained) {
    ceria__job *const worklist =
        ceria__wants_batch(scope) ? ceria__start_batch(worker, only_fine_grained) : NULL;
    return worklist ? worklist : ceria__take_serial(scope, only_fine_grained);
}

static bool take_from_backlog(search *look, ceria__scope *scope) {
    ceria__worker *const worker = look->worker;
    const ceria__schedule *const batch = atomic_load(&scope->batch);
    if (batch) /* its worklists are watched instead */
        return batch == worker->planned_batch && ceria__wants_batch(scope) &&
               (look->job = ceria__start_batch(worker, false)) != NULL;
    const bool is_own_scope = worker == scope->worker && look->goal->kind != CERIA__UNTIL_IDLE;
    const bool is_watched = ceria__load_relaxed(&scope->is_fine_grained) &&
                            worker->scheduler->worker_count > 1 && !(is_own_scope && is_quiet(scope));
    if (is_watched) {
        const ceria__flow flow = ceria__watch_flow(scope);
        look->is_undecided |= flow == CERIA__UNDECIDED;
        if (flow != CERIA__STALLED)
            return false;
    }
    if (!ceria__load_relaxed(&scope->backlog_count) ||
        (!is_own_scope && ceria__load_relaxed(&scope->may_fuse_more) && ceria__is_growing(scope)))
        return false;
    if (is_quiet(scope)) {
        worker->seen_spawns = ceria__load_relaxed(&scope->spawned);
        look->job = take_backlog(worker, scope, false);
        return look->job != NULL;
    }
    if (!ceria__has_room_in_flight(scope) || !ceria__try_lock(&scope->order_lock))
        return false;
    if (is_watched && !scope->depth && (look->job = ceria__overtake(scope))) {
        ceria__unlock(&scope->order_lock);
        worker->seen_spawns = ceria__load_relaxed(&scope->spawned);
        return true;
    }
    if (is_watched) /* the job that stalled it is not fine-grained */
        ceria__store_relaxed(&scope->is_fine_grained, false);
    ceria__job_list ready = {0};
    const size_t ordered = ceria__order_backlog(scope, CERIA__ORDER_BATCH, &ready);
    ceria__unlock(&scope->order_lock);
    if (ready.count && ready.first->priority == 0)
        look->job = ceria__shift_job(&ready);
    ceria__offer_jobs(scope, worker, &ready);
    return ordered > 0;
}

static bool take_from_scope(search *look, ceria__scope *scope) {
    return pop(look, &scope->ready, 0) || take_from_backlog(look, scope) ||
           pop(look, &scope->ready, -CERIA_MAX_PRIORITY);
}

static bool steal_ready(search *look, ceria__worker *victim) {
    ceria__job_list jobs = ceria__pop_jobs(&victim->ready, 0, STEAL_BATCH);
    look->job = ceria__shift_job(&jobs);
    ceria__offer_jobs(&victim->scheduler->root, look->worker, &jobs);
    return look->job != NULL;
}

static bool steal_children(search *look, ceria__worker *victim) {
    for (ceria__scope *scope = ceria__find_listed_scope(victim, look->goal->scope->depth); scope;
         scope = ceria__find_listed_scope(victim, scope->depth + 1)) {
        if (take_from_scope(look, scope))
            return true;
        if (look->is_undecided)
            break;
        ceria__unlist_if_empty(scope);
    }
    return false;
}

/* Tries all other workers, from a random one on. */
static bool steal(search *look, bool (*from)(search *, ceria__worker *victim)) {
    ceria__worker *const worker = look->worker, *const workers = worker->scheduler->workers;
    worker->random = worker->random * 1664525U + 1013904223U;
    ceria__worker *const first = &workers[(uint64_t)worker->random * worker->scheduler->worker_count >> 32];
    ceria__worker *victim = first;
    do {
        if (victim != worker && from(look, victim))
            return true;
        victim = ceria__next_worker(victim);
        victim = victim ? victim : workers;
    } while (victim != first);
    return false;
}

static bool join_range(search *look, ceria__worker *host) {
    ceria__range_part part;
    if (!ceria__load_relaxed(&host->open_ranges) ||
        !ceria__claim_part(look->worker, host, look->goal->scope->depth, &part))
        return false;
    end_search(look);
    look->job = ceria__run_part(look->worker, &part, look->goal);
    return true;
}

/* Many thieves would only fight over the same locks. A worker that waits in a body is not counted, because it
 * cannot take every job. */
static bool may_steal(search *look) {
    ceria_scheduler *const scheduler = look->worker->scheduler;
    const unsigned most = FEWEST_SEARCHERS + scheduler->worker_count / WORKERS_PER_SEARCHER;
    if (scheduler->worker_count <= most || look->is_counted || look->is_thorough || look->goal->scope->depth)
        return true;
    if (ceria__load_relaxed(&scheduler->searchers) >= most)
        return false;
    atomic_fetch_add(&scheduler->searchers, 1);
    return look->is_counted = true;
}

static bool find_work(search *look) {
    ceria__worker *const worker = look->worker;
    ceria__scope *const home = look->goal->scope;
    const bool is_top = home->depth == 0;
    if (is_top ? pop(look, &home->ready, 0) || pop(look, &worker->ready, 0) : take_from_scope(look, home))
        return true;
    if (CERIA__RARELY(look->goal->deadline)) /* an unrelated job might outlast the deadline */
        return join_range(look, worker);
    if (is_top && worker->unflushed) {
        ceria__flush_ended(worker);
        return true; /* that may have been the goal */
    }
    if (join_range(look, worker) || steal(look, join_range))
        return true;
    if (!may_steal(look))
        return false;
    if (is_top && (take_from_backlog(look, home) || steal(look, steal_ready) ||
                   pop(look, &home->ready, -CERIA_MAX_PRIORITY)))
        return true;
    return steal(look, steal_children);
}

typedef struct idle_time {
    uint64_t since, next_look;
    unsigned polls;
    bool has_looked_twice; /* since it last slept */
    bool shares_core;      /* with another worker, at the last look */
} idle_time;

/* Returns true if the worker should stay awake. After a sleep, it stays for a second look at a new
 * reservation, since one look cannot show a stall. */
static bool watch_reservations(search *look, idle_time *idle, uint64_t now) {
    if (now < idle->next_look || look->goal->deadline)
        return !look->goal->deadline;
    const ceria__look news = ceria__look_for_stalls(look->worker->scheduler, look->goal->scope->depth, now);
    const bool looks_again = news == CERIA__LOOK_AGAIN && !idle->has_looked_twice;
    idle->has_looked_twice = looks_again;
    idle->next_look = now + CERIA__LOOK_INTERVAL;
    look->is_thorough = true;
    idle->shares_core = ceria__keep_apart(look->worker, now);
    return looks_again || news == CERIA__HAS_REVOKED;
}

/* Spins or sleeps after a search that found nothing. Returns false if the worker should give up. */
static bool wait_for_work(search *look, idle_time *idle) {
    const ceria__goal *const goal = look->goal;
    ceria_scheduler *const scheduler = look->worker->scheduler;
    ceria_layer *const layer = scheduler->layer;
    ceria__pause();
    if (CERIA__RARELY(layer))
        layer->idle(layer);
    if (++idle->polls % POLLS_PER_CLOCK)
        return true;
    const uint64_t now = ceria__now();
    if (!idle->since)
        *idle = (idle_time){.since = now, .next_look = now + CERIA__LOOK_INTERVAL};
    const bool should_sleep = !watch_reservations(look, idle, now) && now - idle->since >= SPIN_NANOSECONDS &&
                              !look->is_undecided && (!CERIA__RARELY(layer) || layer->may_sleep(layer));
    if ((goal->deadline && now >= goal->deadline) || (should_sleep && goal->kind == CERIA__UNTIL_IDLE))
        return false;
    if (should_sleep) {
        if (look->is_counted)
            atomic_fetch_sub(&scheduler->searchers, 1);
        if (look->has_slept)
            ceria__wake_others(look->worker, false);
        ceria__sleep_until_work(look->worker, goal);
        ceria__keep_apart(look->worker, ceria__now());
        look->worker->unwatched_time = 0;
        look->is_counted = false;
        look->has_slept = look->is_thorough = true;
        idle->next_look = 0;
    } else if ((goal->kind == CERIA__UNTIL_STOPPED &&
                (idle->shares_core || (layer && now - idle->since >= CERIA__LOOK_INTERVAL))) ||
               ceria__load_relaxed(&scheduler->running_pipelines)) {
        /* Other ranks and a pipeline's threads need a core too. Any other program could keep it for
         * milliseconds. */
        sched_yield();
    }
    return true;
}

void ceria__work(ceria__worker *worker, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = worker->scheduler;
    search look = {.worker = worker, .goal = goal};
    idle_time idle = {0};
    ceria__slice wait; /* so that waiting does not count as the body's time */
    ceria__begin_slice(worker, &wait, NULL);
    while (!ceria__is_reached(goal)) {
        look.job = NULL;
        look.start = 0;
        look.is_undecided = false;
        const bool has_found = find_work(&look);
        look.is_thorough &= look.is_undecided;
        if (!has_found) {
            if (!wait_for_work(&look, &idle))
                break;
            continue;
        }
        end_search(&look);
        ceria__run_jobs(worker, look.job, goal);
        if (CERIA__RARELY(look.start) &&
            (worker->unwatched_time += ceria__now() - look.start) >= CERIA__SMALL_CALL)
            ceria__stop_dozing(scheduler);
        idle.since = idle.polls = 0;
        if (CERIA__RARELY(goal->deadline) && ceria__now() >= goal->deadline)
            break;
    }
    ceria__end_slice(worker, &wait);
    if (goal->scope->depth == 0)
        ceria__flush_ended(worker);
    end_search(&look);
}

static CERIA__INLINE ceria_status close_scope(const ceria__frame *frame, ceria_status status,
                                              ceria_error *error) {
    ceria__scope *const scope = frame->scope;
    if (!ceria__was_left_drained(scope))
        ceria__run_children(frame->worker, scope, 0);
    if (!ceria__was_left_drained(scope) || atomic_load(&scope->in_flight))
        ceria__work(frame->worker, &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = scope});
    if (CERIA__RARELY(ceria__load_relaxed(&scope->has_history))) {
        if (status == CERIA_OK)
            status = ceria__report_all(scope, error);
        ceria__forget_failures(scope);
    }
    return status;
}

static __attribute__((noinline)) ceria_status close_frame(ceria__frame *frame, ceria_status status,
                                                          ceria_error *error) {
    if (frame->scope)
        status = close_scope(frame, status, error);
    if (frame->scope && CERIA__RARELY(frame->scope->body_views))
        status = ceria__drop_body_views(frame->scope, status, error);
    if (CERIA__RARELY(frame->scope_error) && status == CERIA_OK)
        ceria__fail_to_open_scope(frame, status = frame->scope_error, error);
    frame->scope = NULL;
    frame->scope_error = CERIA_OK;
    return status;
}

ceria_status ceria__close_frame(ceria__frame *frame, ceria_status status, ceria_error *error) {
    const ceria__scope *const scope = frame->scope;
    if (frame->scope_error || !ceria__was_left_drained(scope) || atomic_load(&scope->in_flight) ||
        ceria__load_relaxed(&scope->has_history) || scope->body_views)
        return close_frame(frame, status, error);
    frame->scope = NULL; /* the body has waited for its children, as usual */
    return status;
}

/* A spawner that runs a long job stops spawning for that long, which the scope remembers. */
void ceria__work_while_fine_grained(ceria__worker *worker, const ceria__goal *goal) {
    ceria__scope *const scope = goal->scope;
    const uint64_t start = ceria__now();
    const size_t count = ceria__load_relaxed(&scope->backlog_count);
    ceria__job *job = is_quiet(scope)             ? take_backlog(worker, scope, scope->depth == 0)
                      : ceria__wants_batch(scope) ? ceria__start_batch(worker, true)
                                                  : NULL;
    for (; job; job = scope->depth ? NULL : ceria__pop_worklist(&worker->ready))
        ceria__run_jobs(worker, job, goal);
    const uint64_t time = ceria__now() - start;
    const uint64_t expected = count * (2 * ceria__load_relaxed(&scope->typical_time) + CERIA__HANDOVER);
    if (time > (uint64_t)2 * CERIA__SMALL_CALL + expected && worker->scheduler->worker_count > 1)
        ceria__note_wrong_guess(scope, time);
}
