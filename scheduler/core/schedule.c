/* Runs the worklists of a static schedule. Any worker may run any worklist. A worklist that waits long for
 * another is parked, and the other queues it again, so a single worker can finish them all.
 *
 * Invariants: a worklist that has made progress queues the worklists parked on it before it parks or ends.
 * It publishes a job as done only after its cursor has moved past that job, so a revoker never finds a job
 * started whose predecessor it takes for running. */
#include "schedule.h"

#include "backlog.h"

enum {
    SPIN_NANOSECONDS = 4000, /* before parking */
    SPINS_PER_CLOCK = 16,
    PREFETCH_STEPS = 6,
    STEPS_PER_ENDING = 32,
};

static uint64_t position_of(size_t step, bool is_running) {
    return ceria__position(2 * step + is_running, UINT32_MAX); /* other worklists may have jobs left */
}

void ceria__rewind_schedule(ceria__schedule *schedule) {
    schedule->base = schedule->next_base;
    schedule->next_base += schedule->job_count;
    for (size_t i = 0; i < schedule->count; i++) {
        ceria__store_relaxed(&schedule->all[i].cursor.position, position_of(0, false));
        ceria__store_relaxed(&schedule->all[i].cursor.state, CERIA__OWNED);
    }
    atomic_store(&schedule->unfinished, schedule->count);
}

ceria__job *ceria__start_schedule(ceria__worker *worker, ceria__schedule *schedule, size_t own_worklist) {
    ceria__queue_worklists(worker, schedule,
                           UINT64_MAX >> (CERIA__MAX_WORKLISTS - schedule->count) &
                               ~((uint64_t)1 << own_worklist));
    return &schedule->all[own_worklist].job;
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
static void park(ceria__worker *worker, const ceria__worklist *self, const ceria__step *wait) {
    ceria__schedule *const schedule = self->schedule;
    ceria__worklist *const other = &schedule->all[wait->worklist];
    atomic_fetch_add(&schedule->unfinished, 1);
    atomic_fetch_or(&other->parked, (uint64_t)1 << (self - schedule->all));
    if (atomic_load(&other->progress) >= schedule->base + wait->progress ||
        atomic_load(&other->cursor.state) == CERIA__REVOKED)
        ceria__queue_worklists(worker, schedule, atomic_exchange(&other->parked, 0));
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

static CERIA__INLINE void run_step(ceria__frame *frame, ceria_call *call, ceria__job *job, unsigned fp_mode) {
    ceria__worker *const worker = frame->worker;
    if (CERIA__RARELY(!worker->until_sample || job->fp_mode != fp_mode)) {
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

/* Runs steps from `at` until it must wait, or to the end, and returns that step. If the schedule is revoked,
 * it returns the first step that it has not run. It ends the jobs before `*unended`. */
static const ceria__step *run_steps(ceria__worker *worker, ceria__worklist *self, const ceria__step *at,
                                    const ceria__step **unended, ceria_error *error) {
    ceria__schedule *const schedule = self->schedule;
    const uint64_t base = schedule->base;
    const ceria__step *const first = self->steps, *const end = first + self->count;
    const unsigned fp_mode = ceria__get_fp_mode();
    ceria_call call = {.error = error, .scheduler = worker->scheduler};
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    for (uint32_t progress = 0;; at++) {
        const bool is_job = at < end && at->job;
        if (!ceria__advance(&self->cursor, position_of((size_t)(at - first), is_job)))
            break;
        if (progress) {
            atomic_store_explicit(&self->progress, base + progress, memory_order_release);
            if (CERIA__RARELY(ceria__load_relaxed(&self->parked)))
                ceria__queue_worklists(worker, schedule, atomic_exchange(&self->parked, 0));
        }
        if (!is_job && (at == end || !comes_soon(&schedule->all[at->worklist], base + at->progress)))
            break;
        if (end - at > PREFETCH_STEPS && at[PREFETCH_STEPS].job)
            ceria__prefetch_job(at[PREFETCH_STEPS].job);
        if (at - *unended == STEPS_PER_ENDING) {
            end_jobs(worker, schedule, *unended, at);
            *unended = at;
        }
        progress = is_job ? at->progress : 0;
        if (is_job)
            run_step(&frame, &call, at->job, fp_mode);
    }
    ceria__innermost = frame.outer;
    return at;
}

/* The revoker has made the job that it found running into an ordinary one. This worker ends it, and runs it
 * first if it has not done so yet. */
static void leave_revoked(ceria__worker *worker, const ceria__worklist *self, const ceria__step *unended,
                          const ceria__step *at) {
    const bool is_running = ceria__is_running_at(self->cursor.final);
    const ceria__step *const last = self->steps + ceria__step_at(self->cursor.final);
    end_jobs(worker, self->schedule, unended, is_running ? last : at);
    if (is_running && last == at)
        ceria__run_unended(worker, last->job);
    if (is_running)
        ceria__end_job(worker, last->job, false, false);
}

ceria__job *ceria__run_worklist(ceria__worker *worker, ceria__job *job, const ceria__goal *goal,
                                ceria_error *error) {
    (void)goal;
    ceria__worklist *const self = (ceria__worklist *)job;
    ceria__schedule *const schedule = self->schedule;
    if (ceria__is_still_owned(&self->cursor)) {
        const ceria__step *const from =
            self->steps + ceria__step_at(ceria__load_relaxed(&self->cursor.position));
        const ceria__step *unended = from;
        ceria__reservation reservation = {&self->cursor, ceria__revoke_worklist, .data = schedule};
        ceria__store_relaxed(&self->is_held, true);
        ceria__reserve_steps(worker, &reservation);
        ceria__request_watcher(&worker->scheduler->root);
        const ceria__step *const at = run_steps(worker, self, from, &unended, error);
        ceria__end_reservation(worker, &reservation);
        ceria__store_relaxed(&self->is_held, false);
        if (CERIA__RARELY(atomic_load(&self->cursor.state) == CERIA__REVOKED)) {
            leave_revoked(worker, self, unended, at);
        } else {
            end_jobs(worker, schedule, unended, at);
            if (at > from)
                ceria__queue_worklists(worker, schedule, atomic_exchange(&self->parked, 0));
            if (at < self->steps + self->count)
                park(worker, self, at);
        }
    }
    return atomic_fetch_sub(&schedule->unfinished, 1) == 1 ? schedule->ops->end(worker, schedule) : NULL;
}
