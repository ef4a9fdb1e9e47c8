/* Cuts a job's range into chunks, and runs them on all workers that join in. Nobody waits: the worker that
 * ends the last chunk ends the job. */
#include "footprint.h"
#include "range_state.h"
#include "work.h"

enum {
    FEWEST_STEPS = 1024, /* a range has fewer than twice this many chunks, so their numbers fit 16 bits */
    BRIEF_WAIT_NANOSECONDS = 2000,
    TURNS_PER_CLOCK = 64,
};

static size_t divide_up(size_t a, size_t b) {
    return (a - 1) / b + 1;
}

static ceria__chunking cut(const ceria__job *job) {

    const ceria__part lines = ceria__whole_part(job);
    ceria__chunking layout = {.extent = {job->range[0], job->range[1], job->range[2]}};
    layout.first[ceria__line_axis(job)] = lines.begin;
    layout.extent[ceria__line_axis(job)] = lines.end - lines.begin;
    const size_t *const range = layout.extent, grain = job->task->grain;
    const size_t total = range[0] * range[1] * range[2], unit = grain ? grain : 1;
    const size_t wanted = divide_up(divide_up(total, FEWEST_STEPS), unit) * unit;
    size_t axis = 0, below = 1;
    for (; axis < 2 && below * range[axis] <= wanted; axis++)
        below *= range[axis];
    layout.axis = axis;
    layout.step = axis ? divide_up(wanted, below) : wanted;
    layout.per_line = divide_up(range[axis], layout.step);
    layout.count = layout.per_line * (axis < 1 ? range[1] : 1) * (axis < 2 ? range[2] : 1);
    return layout;
}

static void place(ceria_call *call, const ceria__chunking *layout, size_t chunk) {
    size_t line = 0;
    if (chunk >= layout->per_line) {
        line = chunk / layout->per_line;
        chunk %= layout->per_line;
    }
    const size_t axis = layout->axis, begin = chunk * layout->step, left = layout->extent[axis] - begin;
    call->begin[axis] = layout->first[axis] + begin;
    call->end[axis] = call->begin[axis] + (left < layout->step ? left : layout->step);
    for (size_t above = axis + 1; above < 3; above++) {
        const size_t extent = layout->extent[above];
        call->begin[above] = layout->first[above] + (line < extent ? line : line % extent);
        call->end[above] = call->begin[above] + 1;
        line = line < extent ? 0 : line / extent;
    }
}

static ceria_status run_chunks(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                               ceria__claim chunks, const atomic_bool *has_failed, ceria_error *error) {
    if (layout->ops) {
        for (size_t i = 0; i < chunks.count; i++)
            layout->ops->run(worker, job, chunks.first + i);
        return CERIA_OK;
    }
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    for (size_t axis = 0; axis < layout->axis; axis++)
        call.end[axis] = (call.begin[axis] = layout->first[axis]) + layout->extent[axis];
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < chunks.count && status == CERIA_OK && !ceria__load_relaxed(has_failed); i++) {
        error->message[0] = '\0';
        place(&call, layout, chunks.first + i);
        status = ceria__is_job_cancelled(job) ? CERIA_CANCELLED : ceria__call_body(worker, job, &call);
    }
    return status;
}

static ceria__job *finish(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                          ceria_status status, ceria_error *error, const ceria__goal *goal) {
    return layout->ops ? layout->ops->finish(worker, job, goal)
                       : ceria__finish_job(worker, job, status, error, goal);
}

/* Runs chunks, starting with those claimed, until there are none or the worker must go. Returns their number.
 */
static size_t run_claims(ceria__worker *worker, ceria__range_state *state, ceria__claim chunks,
                         const ceria__goal *goal) {
    ceria_error error;
    size_t finished = 0;
    const bool is_timed = !state->layout.ops;
    ceria__slice slice;
    if (is_timed)
        ceria__begin_slice(worker, &slice, state->job);
    for (; chunks.count; chunks = ceria__claim_chunks(state, worker, 0)) {
        const ceria_status status =
            run_chunks(worker, state->job, &state->layout, chunks, &state->has_failed, &error);
        if (status != CERIA_OK && !atomic_exchange(&state->has_failed, true)) {
            state->status = status;
            state->error = error;
        }
        finished += chunks.count;
        if (ceria__should_leave(goal)) {
            ceria__announce_work(state->job->scope, 1, CERIA__TIMED_SLEEP);
            break;
        }
    }
    if (is_timed)
        ceria__end_slice(worker, &slice);
    return finished;
}

/* A worker that is waiting for this job lets the others finish first. It can end the job more cheaply,
 * because the record is in its cache. */
static void wait_briefly(const ceria__range_state *state, size_t finished) {
    ceria__spin_timer wait = {BRIEF_WAIT_NANOSECONDS, .turns_per_clock = TURNS_PER_CLOCK};
    while (ceria__load_relaxed(&state->unfinished) != finished)
        if (!ceria__spin(&wait))
            return;
}

/* Returns false if there was no chunk to claim. */
static bool take_part(ceria__worker *worker, ceria__worker *host, unsigned number, const ceria__goal *goal,
                      ceria__job **next) {
    ceria__range_state *const state = host->range_states[number];
    __builtin_prefetch(state); /* so that these misses overlap the claim's */
    __builtin_prefetch((char *)state + CERIA__LINE);
    const ceria__claim chunks = ceria__claim_chunks(state, worker, goal->scope->depth);
    if (!chunks.count)
        return false;
    ceria__job *const job = state->job;
    ceria__prefetch_job(job);
    const size_t finished = run_claims(worker, state, chunks, goal);
    if (worker == host && goal->record == job)
        wait_briefly(state, finished);
    if (atomic_fetch_sub(&state->unfinished, finished) != finished)
        return true;
    *next = finish(worker, job, &state->layout, state->status, &state->error, goal);
    atomic_fetch_xor(&host->open_ranges, 1U << number);
    return true;
}

static ceria_status run_alone(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                              ceria_error *error) {
    static const atomic_bool never = false;
    ceria__slice slice;
    if (!layout->ops)
        ceria__begin_slice(worker, &slice, job);
    const ceria_status status =
        run_chunks(worker, job, layout, (ceria__claim){0, layout->count}, &never, error);
    if (!layout->ops)
        ceria__end_slice(worker, &slice);
    return status;
}

ceria_status ceria__run_alone(ceria__worker *worker, ceria__job *job, ceria_error *error) {
    const ceria__chunking layout = cut(job);
    return run_alone(worker, job, &layout, error);
}

static ceria__job *share_chunks(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                                const ceria__goal *goal) {
    const unsigned number = (unsigned)__builtin_ctz(~atomic_load(&worker->open_ranges));
    if (number >= CERIA__RANGE_STATES || worker->scheduler->worker_count == 1) {
        ceria_error error;
        return finish(worker, job, layout, run_alone(worker, job, layout, &error), &error, goal);
    }
    ceria__open_range(worker, number, job, layout, 0);
    ceria__job *next = NULL;
    take_part(worker, worker, number, goal, &next);
    return next;
}

ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    const ceria__chunking layout = cut(job);
    return share_chunks(worker, job, &layout, goal);
}

/* The extra count in `unfinished` keeps the other workers from ending the job. */
ceria_status ceria__run_whole_range(ceria__worker *worker, ceria__job *job, bool is_shared,
                                    ceria_error *error) {
    const ceria__chunking layout = cut(job);
    const unsigned number = (unsigned)__builtin_ctz(~atomic_load(&worker->open_ranges));
    if (!is_shared || number >= CERIA__RANGE_STATES || worker->scheduler->worker_count == 1)
        return run_alone(worker, job, &layout, error);
    ceria__range_state *const state = worker->range_states[number];
    ceria__open_range(worker, number, job, &layout, 1);
    const ceria__goal goal = {.kind = CERIA__UNTIL_STOPPED};
    const size_t finished = run_claims(worker, state, ceria__claim_chunks(state, worker, 0), &goal);
    for (unsigned turn = 0; atomic_load(&state->unfinished) != finished + 1; turn += turn < UINT16_MAX)
        ceria__back_off(turn);
    const ceria_status status = state->status;
    if (status != CERIA_OK)
        *error = state->error;
    atomic_fetch_xor(&worker->open_ranges, 1U << number);
    return status;
}

ceria__job *ceria__run_chunks(ceria__worker *worker, ceria__job *job, size_t count,
                              const ceria__chunk_ops *ops, const ceria__goal *goal) {
    return share_chunks(worker, job, &(ceria__chunking){.count = count, .ops = ops}, goal);
}

bool ceria__join_range(ceria__worker *worker, ceria__worker *host, const ceria__goal *goal,
                       ceria__job **next) {
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1)
        if (take_part(worker, host, (unsigned)__builtin_ctz(open), goal, next))
            return true;
    return false;
}
