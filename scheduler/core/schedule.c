/* Runs the worklists of a static schedule. Any worker may run any worklist. A worklist that waits long for
 * another is parked, and the other queues it again, so a single worker can finish them all.
 *
 * Invariant: a worklist that has made progress queues the worklists parked on it before it parks or ends. */
#include "schedule.h"

enum {
    SPIN_NANOSECONDS = 4000, /* before parking */
    SPINS_PER_CLOCK = 16,
    PREFETCH_STEPS = 6,
    STEPS_PER_ENDING = 32,
};

static void queue_worklists(ceria__worker *worker, ceria__schedule *schedule, uint64_t which) {
    ceria__job_list ready = {0};
    for (; which; which &= which - 1)
        ceria__append_job(&ready, &schedule->all[__builtin_ctzll(which)].job);
    if (ready.count)
        ceria__offer_jobs(&worker->scheduler->root, worker, &ready);
}

ceria__job *ceria__start_schedule(ceria__worker *worker, ceria__schedule *schedule) {
    const size_t own =
        worker->index % schedule->count; /* the same worklist each time, for the sake of the cache */
    schedule->base = schedule->next_base;
    schedule->next_base += schedule->job_count;
    atomic_store(&schedule->unfinished, schedule->count);
    queue_worklists(worker, schedule,
                    UINT64_MAX >> (CERIA__MAX_WORKLISTS - schedule->count) & ~((uint64_t)1 << own));
    return &schedule->all[own].job;
}

static bool comes_soon(const ceria__worklist *other, uint64_t progress) {
    ceria__spin_timer wait = {SPIN_NANOSECONDS, .turns_per_clock = SPINS_PER_CLOCK};
    while (atomic_load_explicit(&other->progress, memory_order_acquire) < progress)
        if (!ceria__spin(&wait))
            return false;
    return true;
}

/* Another worker may finish the parked worklist at once, so `unfinished` is raised until this call is over.
 */
static void park(ceria__worker *worker, const ceria__worklist *self, ceria__worklist *other,
                 uint64_t progress) {
    ceria__schedule *const schedule = other->schedule;
    atomic_fetch_add(&schedule->unfinished, 1);
    atomic_fetch_or(&other->parked, (uint64_t)1 << (self - schedule->all));
    if (atomic_load(&other->progress) >= progress)
        queue_worklists(worker, schedule, atomic_exchange(&other->parked, 0));
}

/* Ends several jobs together, so that their cache misses overlap. A graph's nodes are not ended. */
static void end_jobs(ceria__worker *worker, const ceria__schedule *schedule, const ceria__step *from,
                     const ceria__step *to) {
    if (ceria__is_graph_scope(schedule->scope))
        return;
    for (const ceria__step *step = from; step < to; step++)
        if (step->job)
            step->job->next = NULL;
    for (const ceria__step *step = from; step < to; step++)
        if (step->job)
            ceria__end_in_flight(worker, step->job, false);
}

static CERIA__INLINE void run_step(ceria__frame *frame, ceria_call *call, ceria__job *job) {
    ceria__worker *const worker = frame->worker;
    if (CERIA__RARELY(!worker->until_sample)) {
        ceria__run_unended(worker, job);
        return;
    }
    if (CERIA__RARELY(!ceria__may_start(job, call->error)))
        return;
    worker->until_sample--;
    ceria__point_call_at(call, job);
    const ceria_status status = ceria__call_in(frame, job, job->task->run, call);
    if (CERIA__RARELY(status != CERIA_OK))
        ceria__fail_job(job, status, call->error);
}

/* Returns the step where it must wait, or the end. */
static const ceria__step *run_steps(ceria__worker *worker, ceria__worklist *self, ceria_error *error) {
    ceria__schedule *const schedule = self->schedule;
    const uint64_t base = schedule->base;
    const ceria__step *at = self->steps + self->cursor, *unended = at, *const end = self->steps + self->count;
    ceria_call call = {.error = error, .scheduler = worker->scheduler};
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    for (; at < end && (at->job || comes_soon(&schedule->all[at->worklist], base + at->progress)); at++) {
        if (end - at > PREFETCH_STEPS && at[PREFETCH_STEPS].job)
            ceria__prefetch_job(at[PREFETCH_STEPS].job);
        if (at - unended == STEPS_PER_ENDING) {
            end_jobs(worker, schedule, unended, at);
            unended = at;
        }
        if (!at->job)
            continue;
        run_step(&frame, &call, at->job);
        if (!at->progress)
            continue;
        atomic_store_explicit(&self->progress, base + at->progress, memory_order_release);
        if (CERIA__RARELY(ceria__load_relaxed(&self->parked)))
            queue_worklists(worker, schedule, atomic_exchange(&self->parked, 0));
    }
    ceria__innermost = frame.outer;
    end_jobs(worker, schedule, unended, at);
    return at;
}

ceria__job *ceria__run_worklist(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                ceria_error *error) {
    (void)goal;
    ceria__worklist *const self = (ceria__worklist *)job;
    ceria__schedule *const schedule = self->schedule;
    const ceria__step *const at = run_steps(worker, self, error), *const end = self->steps + self->count;
    if (at > self->steps + self->cursor)
        queue_worklists(worker, schedule, atomic_exchange(&self->parked, 0));
    self->cursor = at < end ? (size_t)(at - self->steps) : 0;
    if (at < end)
        park(worker, self, &schedule->all[at->worklist], schedule->base + at->progress);
    return atomic_fetch_sub(&schedule->unfinished, 1) == 1 ? schedule->end(worker, schedule->scope) : NULL;
}
