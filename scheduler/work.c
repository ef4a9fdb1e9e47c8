/* Where a seat looks for jobs, nearest first. */
#include "work.h"

enum {
    SPIN_NANOSECONDS = 150000,  /* before resting */
    YIELD_NANOSECONDS = 20000,  /* before a worker offers its core to other threads */
    WATCH_NANOSECONDS = 1500,   /* for which a backlog of short jobs is watched */
    STALL_NANOSECONDS = 500,    /* from one job to the next, above which they no longer count as short */
    IGNORE_NANOSECONDS = 10000, /* before watching again, since each look costs the spawner a cache miss */
    LINGER_NANOSECONDS = 15000,
    ORDER_BATCH = 64,
    STEAL_BATCH = 32,
    POLLS_PER_CLOCK = 8,
};

bool ceria__is_reached(const ceria__goal *goal) {
    const ceria_scheduler *const scheduler = goal->scope->scheduler;
    switch (goal->kind) {
    case CERIA__UNTIL_ENDED:
        return !ceria__is_pending(&scheduler->pool, goal->id);
    case CERIA__UNTIL_FEWER:
        return ceria__pending_count(goal->scope) <= goal->count &&
               (goal->count || ceria__is_drained(goal->scope));
    case CERIA__UNTIL_IDLE:
        return atomic_load(&scheduler->guests_in_lobby) || atomic_load(&scheduler->is_stopping);
    default:
        return atomic_load(&scheduler->is_stopping);
    }
}

void ceria__watch(const ceria__goal *goal) {
    ceria__scope *const scope = goal->scope;
    ceria__take_lock(&scope->lock); /* a solo job ends under it */
    if (goal->kind == CERIA__UNTIL_ENDED)
        ceria__flag_job(&scope->scheduler->pool, goal->id, CERIA__WATCHED);
    else if (goal->kind == CERIA__UNTIL_FEWER)
        atomic_fetch_or(&scope->awaited, goal->count ? CERIA__AWAITS_ROOM : CERIA__AWAITS_END);
    ceria__unlock(&scope->lock);
}

static void spin_until(uint64_t time) {
    while (ceria__now() < time)
        ceria__pause();
}

static uint64_t progress_of(const ceria__scope *scope) {
    return ceria__peek(&scope->spawned) + ceria__peek(&scope->started);
}

/* True if short jobs are passing quickly through the scope without this seat. */
static bool is_flowing(const ceria__scope *scope) {
    const uint64_t start = ceria__now(), progress = progress_of(scope);
    const size_t in_flight = ceria__peek(&scope->in_flight);
    spin_until(start + WATCH_NANOSECONDS);
    return progress_of(scope) - progress > WATCH_NANOSECONDS / STALL_NANOSECONDS ||
           ceria__peek(&scope->in_flight) < in_flight;
}

/* True if a spawn, or another seat, comes within the time that a chain of jobs is given to be fused. */
static bool is_growing(const ceria__scope *scope) {
    const uint64_t end = ceria__now() + LINGER_NANOSECONDS, progress = progress_of(scope);
    while (progress_of(scope) == progress && ceria__now() < end)
        ceria__pause();
    return progress_of(scope) != progress;
}

typedef struct search {
    ceria__seat *seat;
    const ceria__goal *goal;
    ceria__job *job; /* the one to run; it may be NULL even though the search got something done */
    bool saw_flow;
} search;

static bool pop(search *look, ceria__queue *queue, int least_priority) {
    look->job = ceria__pop_job(queue, least_priority);
    return look->job != NULL;
}

static bool take_from_backlog(search *look, ceria__scope *scope) {
    if (!ceria__peek(&scope->backlog_count))
        return false;
    ceria__seat *const seat = look->seat;
    const bool is_quiet = !ceria__peek(&scope->solo) && !ceria__peek(&scope->in_flight);
    const bool is_at_home = seat == scope->seat && look->goal->kind != CERIA__UNTIL_IDLE;
    if (ceria__peek(&scope->is_brief) && !(is_quiet && is_at_home) && seat->scheduler->seat_count > 1) {
        look->saw_flow = look->saw_flow || is_flowing(scope);
        if (look->saw_flow)
            return false;
        if (!is_quiet)
            ceria__poke(&scope->is_brief, false);
    }
    if (!is_at_home && ceria__peek(&scope->may_fuse_more) && is_growing(scope))
        return false;
    if (is_quiet) {
        seat->seen_spawns = ceria__peek(&scope->spawned);
        look->job = ceria__take_solo(scope, false);
        return look->job != NULL;
    }
    if (!ceria__try_lock(&scope->order_lock))
        return false;
    ceria__job_list ready = {0};
    const size_t ordered = ceria__order_backlog(scope, ORDER_BATCH, &ready);
    ceria__unlock(&scope->order_lock);
    if (ready.count && ready.first->priority == 0)
        look->job = ceria__shift_job(&ready);
    ceria__offer_jobs(scope, seat, &ready);
    return ordered > 0;
}

static bool take_from_scope(search *look, ceria__scope *scope) {
    return pop(look, &scope->ready, 0) || take_from_backlog(look, scope) ||
           pop(look, &scope->ready, -CERIA_MAX_PRIORITY);
}

static bool steal_ready(search *look, ceria__seat *victim) {
    ceria__job_list jobs = ceria__pop_jobs(&victim->ready, 0, STEAL_BATCH);
    look->job = ceria__shift_job(&jobs);
    ceria__offer_jobs(&victim->scheduler->root, look->seat, &jobs);
    return look->job != NULL;
}

/* The shallowest children are likely to be the most work. */
static bool steal_children(search *look, ceria__seat *victim) {
    const unsigned open = atomic_load(&victim->open_levels);
    const unsigned least_depth = look->goal->scope->depth;
    for (unsigned level = least_depth ? least_depth - 1 : 0; level < open; level++) {
        ceria__scope *const scope = atomic_load(&victim->levels[level].children);
        if (scope && take_from_scope(look, scope))
            return true;
    }
    return false;
}

static ceria__seat *seat_after(const ceria__seat *seat, unsigned distance) {
    const unsigned index = seat->index + distance, count = seat->scheduler->seat_count;
    return &seat->scheduler->seats[index < count ? index : index - count];
}

static bool find_work(search *look) {
    ceria__seat *const seat = look->seat;
    ceria__scope *const home = look->goal->scope;
    const bool is_top = home->depth == 0;
    const unsigned seat_count = seat->scheduler->seat_count;
    if (is_top ? pop(look, &home->ready, 0) || pop(look, &seat->ready, 0) : take_from_scope(look, home))
        return true;
    if (is_top && seat->unsettled) {
        ceria__settle(seat);
        return true; /* that may have been the goal */
    }
    for (unsigned i = 0; i < seat_count; i++) {
        ceria__seat *const victim = seat_after(seat, i);
        if (ceria__join_range(seat, victim, look->goal, &look->job) || (is_top && steal_ready(look, victim)))
            return true;
    }
    if (is_top && take_from_scope(look, home))
        return true;
    for (unsigned i = 1; i < seat_count; i++)
        if (steal_children(look, seat_after(seat, i)))
            return true;
    return false;
}

void ceria__work(ceria__seat *seat, const ceria__goal *goal) {
    uint64_t idle_since = 0;
    bool has_rested = false;
    for (unsigned polls = 0; !ceria__is_reached(goal);) {
        search look = {seat, goal, NULL, false};
        if (find_work(&look)) {
            ceria__run_jobs(seat, look.job, goal);
            idle_since = polls = 0;
            if (CERIA__RARELY(goal->deadline) && ceria__now() >= goal->deadline)
                break;
            continue;
        }
        ceria__pause();
        if (++polls % POLLS_PER_CLOCK && !look.saw_flow && !has_rested)
            continue;
        const uint64_t now = ceria__now();
        idle_since = idle_since ? idle_since : now;
        const bool is_tired = now - idle_since >= SPIN_NANOSECONDS;
        if ((goal->deadline && now >= goal->deadline) || (is_tired && goal->kind == CERIA__UNTIL_IDLE))
            break;
        if (is_tired) {
            ceria__rest_seat(seat, goal);
            has_rested = true;
        } else if (look.saw_flow) {
            spin_until(now + (goal->kind == CERIA__UNTIL_STOPPED ? IGNORE_NANOSECONDS : 0));
        } else if (now - idle_since >= YIELD_NANOSECONDS && goal->kind == CERIA__UNTIL_STOPPED) {
            sched_yield();
        }
    }
    if (goal->scope->depth == 0)
        ceria__settle(seat);
    /* It may have been woken for work that it now leaves. */
    if (has_rested && ceria__has_work(seat->scheduler, goal->scope->depth, true))
        ceria__wake_seats(seat->scheduler, CERIA_MAX_DEPTH, seat->scheduler->seat_count, CERIA__NAPPING);
}

static bool has_jobs_locked(ceria__queue *queue) {
    ceria__take_lock(&queue->lock);
    const bool has_jobs = ceria__has_jobs(queue, -CERIA_MAX_PRIORITY);
    ceria__unlock(&queue->lock);
    return has_jobs;
}

static bool has_work_in(ceria__scope *scope, bool counts_backlog) {
    ceria__take_lock(&scope->lock);
    const bool has_backlog = scope->backlog.count > 0;
    ceria__unlock(&scope->lock);
    return (counts_backlog && has_backlog) || has_jobs_locked(&scope->ready);
}

bool ceria__has_work(ceria_scheduler *scheduler, unsigned least_depth, bool counts_backlogs) {
    if (least_depth == 0 && has_work_in(&scheduler->root, counts_backlogs))
        return true;
    for (ceria__seat *seat = scheduler->seats; seat < scheduler->seats + scheduler->seat_count; seat++) {
        if ((least_depth == 0 && has_jobs_locked(&seat->ready)) || ceria__has_chunks_left(seat, least_depth))
            return true;
        const unsigned open = atomic_load(&seat->open_levels);
        for (unsigned level = least_depth ? least_depth - 1 : 0; level < open; level++) {
            ceria__scope *const scope = atomic_load(&seat->levels[level].children);
            if (scope && has_work_in(scope, counts_backlogs))
                return true;
        }
    }
    return false;
}
