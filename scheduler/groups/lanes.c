/* Runs lanes. None belongs to a seat: one that waits long is parked on the other, which queues it again, so a
 * single seat can get through them all.
 *
 * Invariant: before a lane that has got further parks or ends, it queues those that are parked on it. */
#include "lanes.h"

enum {
    SPIN_NANOSECONDS = 4000, /* before parking */
    SPINS_PER_CLOCK = 16,
    PREFETCH_STEPS = 6,
    STEPS_PER_ENDING = 32,
};

static void queue_lanes(ceria__seat *seat, ceria__lanes *lanes, uint64_t which) {
    ceria__job_list ready = {0};
    for (; which; which &= which - 1)
        ceria__append_job(&ready, &lanes->all[__builtin_ctzll(which)].job);
    if (ready.count)
        ceria__offer_jobs(&seat->scheduler->root, seat, &ready);
}

ceria__job *ceria__start_lanes(ceria__seat *seat, ceria__lanes *lanes) {
    const size_t own = seat->index % lanes->count; /* so that it finds its bytes in its cache */
    lanes->base = lanes->next_base;
    lanes->next_base += lanes->job_count;
    atomic_store(&lanes->unfinished, lanes->count);
    queue_lanes(seat, lanes, UINT64_MAX >> (CERIA__MAX_LANES - lanes->count) & ~((uint64_t)1 << own));
    return &lanes->all[own].job;
}

static bool comes_soon(const ceria__lane *other, uint64_t progress) {
    ceria__patience wait = {SPIN_NANOSECONDS, .turns_per_clock = SPINS_PER_CLOCK};
    while (atomic_load_explicit(&other->progress, memory_order_acquire) < progress)
        if (!ceria__spin(&wait))
            return false;
    return true;
}

/* Another seat may run the lane to its end at once, so the run is kept open meanwhile. */
static void park(ceria__seat *seat, const ceria__lane *self, ceria__lane *other, uint64_t progress) {
    ceria__lanes *const lanes = other->lanes;
    atomic_fetch_add(&lanes->unfinished, 1);
    atomic_fetch_or(&other->parked, (uint64_t)1 << (self - lanes->all));
    if (atomic_load(&other->progress) >= progress)
        queue_lanes(seat, lanes, atomic_exchange(&other->parked, 0));
}

/* Ending a job waits for the stores before it. In a run, the cache misses overlap. A graph's jobs do not end.
 */
static void end_jobs(ceria__seat *seat, const ceria__lanes *lanes, const ceria__step *from,
                     const ceria__step *to) {
    if (ceria__is_graph_scope(lanes->scope))
        return;
    for (const ceria__step *step = from; step < to; step++)
        if (step->job)
            step->job->next = NULL;
    for (const ceria__step *step = from; step < to; step++)
        if (step->job)
            ceria__end_in_flight(seat, step->job, false);
}

static CERIA__INLINE void run_step(ceria__frame *frame, ceria_call *call, ceria__job *job) {
    ceria__seat *const seat = frame->seat;
    if (CERIA__RARELY(!seat->until_sample || atomic_load(&job->scope->is_tainted) ||
                      ceria__is_job_cancelled(job))) {
        ceria__run_unended(seat, job);
        return;
    }
    seat->until_sample--;
    ceria__aim_call(call, job);
    const ceria_status status = ceria__call_in(frame, job, job->task->run, call);
    if (CERIA__RARELY(status != CERIA_OK))
        ceria__fail_job(job, status, call->error);
}

/* Returns the step where it must wait, or the end. */
static const ceria__step *run_steps(ceria__seat *seat, ceria__lane *self) {
    ceria__lanes *const lanes = self->lanes;
    const uint64_t base = lanes->base;
    const ceria__step *at = self->steps + self->cursor, *unended = at, *const end = self->steps + self->count;
    ceria_error error;
    ceria_call call = {.error = &error, .scheduler = seat->scheduler};
    ceria__frame frame;
    ceria__enter_frame(&frame, seat);
    for (; at < end && (at->job || comes_soon(&lanes->all[at->lane], base + at->progress)); at++) {
        if (end - at > PREFETCH_STEPS && at[PREFETCH_STEPS].job)
            ceria__prefetch_job(at[PREFETCH_STEPS].job);
        if (at - unended == STEPS_PER_ENDING) {
            end_jobs(seat, lanes, unended, at);
            unended = at;
        }
        if (!at->job)
            continue;
        run_step(&frame, &call, at->job);
        if (!at->progress)
            continue;
        atomic_store_explicit(&self->progress, base + at->progress, memory_order_release);
        if (CERIA__RARELY(ceria__peek(&self->parked)))
            queue_lanes(seat, lanes, atomic_exchange(&self->parked, 0));
    }
    ceria__innermost = frame.outer;
    end_jobs(seat, lanes, unended, at);
    return at;
}

ceria__job *ceria__run_lane(ceria__seat *seat, ceria__job *job) {
    ceria__lane *const self = (ceria__lane *)job;
    ceria__lanes *const lanes = self->lanes;
    const ceria__step *const at = run_steps(seat, self), *const end = self->steps + self->count;
    if (at > self->steps + self->cursor)
        queue_lanes(seat, lanes, atomic_exchange(&self->parked, 0));
    self->cursor = at < end ? (size_t)(at - self->steps) : 0;
    if (at < end)
        park(seat, self, &lanes->all[at->lane], lanes->base + at->progress);
    return atomic_fetch_sub(&lanes->unfinished, 1) == 1 ? lanes->end(seat, lanes->scope) : NULL;
}
