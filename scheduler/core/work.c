/* A worker's main loop, and the order in which it looks for jobs: nearest first. */
#include "granularity.h"
#include "schedule.h"

enum {
    SPIN_NANOSECONDS = 150000, /* before sleeping */
    YIELD_NANOSECONDS = 20000, /* before a worker offers its core to other threads */

    STEAL_BATCH = 32,
    POLLS_PER_CLOCK = 8,

};

typedef struct search {
    ceria__worker *worker;
    const ceria__goal *goal;
    ceria__job *job;   /* the job to run; it may be NULL even after a search that made progress */
    bool is_undecided; /* a backlog is being watched, so look again before sleeping */
} search;

static bool pop(search *look, ceria__queue *queue, int least_priority) {
    look->job = ceria__pop_job(queue, least_priority);
    return look->job != NULL;
}

static bool is_quiet(const ceria__scope *scope) {
    return !ceria__load_relaxed(&scope->serial) && !ceria__load_relaxed(&scope->in_flight);
}

/* Starts a batch or a serial job, if none of the scope's jobs is running. Returns the job to run, or NULL. */
static ceria__job *take_backlog(ceria__worker *worker, ceria__scope *scope, bool only_fine_grained) {
    ceria__job *const worklist = ceria__wants_batch(scope) ? ceria__start_batch(worker) : NULL;
    return worklist ? worklist : ceria__take_serial(scope, only_fine_grained);
}

static bool take_from_backlog(search *look, ceria__scope *scope) {
    ceria__worker *const worker = look->worker;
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
    if (is_watched)
        ceria__store_relaxed(&scope->is_fine_grained,
                             false); /* the job that stalled it is not fine-grained */
    if (!ceria__has_room_in_flight(scope))
        return false;
    if (!ceria__try_lock(&scope->order_lock))
        return false;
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

/* The shallowest children are likely to be the most work. */
static bool steal_children(search *look, ceria__worker *victim) {
    const unsigned open = atomic_load(&victim->open_levels);
    const unsigned least_depth = look->goal->scope->depth;
    for (unsigned level = least_depth ? least_depth - 1 : 0; level < open; level++) {
        ceria__scope *const scope = atomic_load(&victim->levels[level].children);
        if (scope && take_from_scope(look, scope))
            return true;
        if (look->is_undecided)
            break;
    }
    return false;
}

static ceria__worker *worker_after(const ceria__worker *worker, unsigned distance) {
    const unsigned index = worker->index + distance, count = worker->scheduler->worker_count;
    return &worker->scheduler->workers[index < count ? index : index - count];
}

static bool find_work(search *look) {
    ceria__worker *const worker = look->worker;
    ceria__scope *const home = look->goal->scope;
    const bool is_top = home->depth == 0;
    const unsigned worker_count = worker->scheduler->worker_count;
    if (is_top ? pop(look, &home->ready, 0) || pop(look, &worker->ready, 0) : take_from_scope(look, home))
        return true;
    if (CERIA__RARELY(look->goal->deadline)) /* an unrelated job might outlast the deadline */
        return ceria__join_range(worker, worker, look->goal, &look->job);
    if (is_top && worker->unflushed) {
        ceria__flush_ended(worker);
        return true; /* that may have been the goal */
    }
    for (unsigned i = 0; i < worker_count; i++) {
        ceria__worker *const victim = worker_after(worker, i);
        if (ceria__join_range(worker, victim, look->goal, &look->job))
            return true;
    }
    for (ceria__worker *extra = atomic_load(&worker->scheduler->extra_workers); extra;
         extra = extra->next_extra)
        if (ceria__join_range(worker, extra, look->goal, &look->job))
            return true;
    if (is_top && take_from_backlog(look, home))
        return true;
    for (unsigned i = 1; is_top && i < worker_count; i++)
        if (steal_ready(look, worker_after(worker, i)))
            return true;
    if (is_top && pop(look, &home->ready, -CERIA_MAX_PRIORITY))
        return true;
    for (unsigned i = 1; i < worker_count; i++)
        if (steal_children(look, worker_after(worker, i)))
            return true;
    return false;
}

void ceria__work(ceria__worker *worker, const ceria__goal *goal) {
    ceria_layer *const layer = worker->scheduler->layer;
    uint64_t idle_since = 0;
    bool has_slept = false;
    ceria__slice wait; /* so that waiting does not count as the body's time */
    ceria__begin_slice(worker, &wait, NULL);
    for (unsigned polls = 0; !ceria__is_reached(goal);) {
        search look = {worker, goal, NULL, false};
        if (find_work(&look)) {
            ceria__run_jobs(worker, look.job, goal);
            idle_since = polls = 0;
            if (CERIA__RARELY(goal->deadline) && ceria__now() >= goal->deadline)
                break;
            continue;
        }
        ceria__pause();
        if (CERIA__RARELY(layer))
            layer->idle(layer);
        if (++polls % POLLS_PER_CLOCK)
            continue;
        const uint64_t now = ceria__now();
        idle_since = idle_since ? idle_since : now;
        const bool should_sleep = now - idle_since >= SPIN_NANOSECONDS && !look.is_undecided &&
                                  (!CERIA__RARELY(layer) || layer->may_sleep(layer));
        if ((goal->deadline && now >= goal->deadline) || (should_sleep && goal->kind == CERIA__UNTIL_IDLE))
            break;
        if (should_sleep) {
            ceria__sleep_until_work(worker, goal);
            has_slept = true;
        } else if ((now - idle_since >= YIELD_NANOSECONDS && goal->kind == CERIA__UNTIL_STOPPED) ||
                   ceria__load_relaxed(&worker->scheduler->running_pipelines)) { /* their threads hold no
                                                                                    worker, but need a core */
            sched_yield();
        }
    }
    ceria__end_slice(worker, &wait);
    if (goal->scope->depth == 0)
        ceria__flush_ended(worker);
    /* This worker may have been woken for work that it now leaves, so wake others. */
    if (has_slept && ceria__has_work(worker->scheduler, goal->scope->depth, true))
        ceria__wake_workers(worker->scheduler, CERIA_MAX_DEPTH, worker->scheduler->worker_count,
                            CERIA__TIMED_SLEEP);
}

static CERIA__INLINE ceria_status close_scope(const ceria__frame *frame, ceria_status status,
                                              ceria_error *error) {
    ceria__scope *const scope = frame->scope;
    if (!ceria__was_left_drained(scope) || atomic_load(&scope->in_flight))
        ceria__work(frame->worker, &(ceria__goal){.kind = CERIA__UNTIL_FEWER, .scope = scope});
    if (CERIA__RARELY(ceria__load_relaxed(&scope->has_history))) {
        if (status == CERIA_OK)
            status = ceria__report_all(scope, error);
        ceria__forget_failures(scope);
    }
    atomic_store_explicit(&frame->worker->open_levels, frame->outer_levels, memory_order_release);
    return status;
}

ceria_status ceria__close_frame(ceria__frame *frame, ceria_status status, ceria_error *error) {
    if (frame->scope)
        status = close_scope(frame, status, error);
    if (CERIA__RARELY(frame->scope_error) && status == CERIA_OK)
        ceria__fail_to_open_scope(frame, status = frame->scope_error, error);
    frame->scope = NULL;
    frame->scope_error = CERIA_OK;
    return status;
}

void ceria__work_while_fine_grained(ceria__worker *worker, const ceria__goal *goal) {
    ceria__scope *const scope = goal->scope;
    ceria__job *job = is_quiet(scope) ? take_backlog(worker, scope, scope->depth == 0) : NULL;
    for (; job; job = scope->depth ? NULL : ceria__pop_worklist(&worker->ready))
        ceria__run_jobs(worker, job, goal);
}
