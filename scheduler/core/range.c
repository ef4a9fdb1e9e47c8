/* Cuts a job's range into chunks, and runs them on all workers that join in. Nobody waits: the worker that
 * ends the last chunk ends the job. */
#include "../base/counts.h"
#include "accumulators.h"
#include "footprint.h"
#include "granularity.h"
#include "reservation.h"
#include "work.h"

enum {
    FEWEST_STEPS = 1024,  /* a range has fewer than twice this many chunks, so their numbers fit 16 bits */
    WORTH_SHARING = 2000, /* nanoseconds; a shorter range is slower when it is shared */
    CLAIM_NANOSECONDS = 10000, /* a claim takes at least half of this */
    SPREAD_TURNS = 4,          /* short ranges that a worker shares after a long one */
    BRIEF_WAIT_NANOSECONDS = 2000,
    TURNS_PER_CLOCK = 64,
};

static size_t divide_up(size_t a, size_t b) {
    return (a - 1) / b + 1;
}

/* The chunks of a claim that its worker has not started. */
typedef struct claim_run {
    ceria__reservation reservation;
    ceria__cursor cursor;
    size_t next, end;
    size_t taken; /* chunks that this worker has started or skipped, in all of its claims */
} claim_run;

static bool revoke_claim(ceria__reservation *reservation, uint64_t nanoseconds_per_step) {
    ceria__range_state *const state = reservation->data;
    if (!ceria__begin_revoking(reservation->cursor))
        return false;
    const uint64_t position = ceria__heavy_fence() ? ceria__read_final(reservation->cursor) : 0;
    const size_t next = ceria__next_step(position), end = ceria__end_step(position);
    if (next < end && state->estimate &&
        (float)nanoseconds_per_step > *state->estimate * state->chunk_indices)
        ceria__note_time(state->estimate, (float)nanoseconds_per_step / state->chunk_indices);
    const bool commits = next < end && ceria__return_chunks(state, (ceria__claim){next, end - next});
    ceria__end_revoking(reservation->cursor, commits);
    return commits;
}

/* The rest of the claim is gone. Returns true if the chunk at this position is still the worker's. */
static bool accept_revocation(claim_run *run, uint64_t position) {
    const bool keeps_chunk = run->cursor.final == position;
    run->next = run->end;
    ceria__store_relaxed(&run->cursor.position, 0);
    atomic_store(&run->cursor.state, CERIA__OWNED);
    return keeps_chunk;
}

/* Returns false at the end of the claim. Otherwise the worker must run or skip `chunk`. */
static CERIA__INLINE bool take_chunk(claim_run *run, size_t *chunk) {
    if (run->next == run->end)
        return false;
    *chunk = run->next++;
    const uint64_t position = ceria__position(run->next, run->end);
    if (!ceria__advance(&run->cursor, position) && !accept_revocation(run, position))
        return false;
    run->taken++;
    return true;
}

/* take_chunk for each part, with the claim in registers: a part may take only a few nanoseconds. */
static void run_parts(const ceria__parallel_loop loop, const ceria__job *job, claim_run *run) {
    const atomic_bool *const has_cancelled = &job->scope->scheduler->has_cancelled;
    const uint64_t first = ceria__position(run->next, run->end), last = ceria__position(run->end, run->end);
    uint64_t position = first;
    bool is_owned = true;
    for (size_t begin = run->next * loop.step; position < last && is_owned; begin += loop.step) {
        if (CERIA__RARELY(ceria__load_relaxed(has_cancelled)) && ceria__is_job_cancelled(job))
            break;
        is_owned = ceria__advance(&run->cursor, position + 1);
        if (CERIA__RARELY(!is_owned) && !accept_revocation(run, position + 1))
            break;
        position++;
        loop.body(begin, loop.count - begin < loop.step ? loop.count : begin + loop.step, loop.data);
    }
    run->taken += position - first;
    run->next = is_owned ? ceria__next_step(position) : run->end;
}

static ceria_status run_loop(const ceria_call *call) {
    const ceria__parallel_loop *const loop = call->params;
    const ceria__frame *const frame = ceria__innermost;
    claim_run whole;
    claim_run *const run = frame->job->flags & CERIA__HAS_CHUNKS ? frame->worker->loop_claim : &whole;
    if (run == &whole)
        whole = (claim_run){.end = 1};
    run_parts(*loop, frame->job, run);
    return run->next < run->end ? CERIA_CANCELLED : CERIA_OK;
}

const ceria_task ceria__loop_task = {
    .name = "ceria_for", .params_size = sizeof(ceria__parallel_loop), .run = run_loop};

ceria__chunking ceria__cut_range(const ceria__job *job, size_t least) {
    const ceria__part lines = ceria__whole_part(job);
    ceria__chunking layout = {.extent = {job->range[0], job->range[1], job->range[2]}};
    layout.first[ceria__line_axis(job)] = lines.begin;
    layout.extent[ceria__line_axis(job)] = lines.end - lines.begin;
    const size_t *const range = layout.extent, grain = job->task->grain;
    const size_t total = range[0] * range[1] * range[2], unit = grain ? grain : 1;
    const size_t wanted = divide_up(ceria__larger(divide_up(total, FEWEST_STEPS), least), unit) * unit;
    size_t axis = 0, below = 1;
    for (; axis < 2 && below * range[axis] <= wanted; axis++)
        below *= range[axis];
    layout.axis = axis;
    layout.step = axis ? divide_up(wanted, below) : wanted;
    layout.per_line = divide_up(range[axis], layout.step);
    layout.count = layout.per_line * (axis < 1 ? range[1] : 1) * (axis < 2 ? range[2] : 1);
    return layout;
}

static ceria__chunking cut(const ceria__job *job) {
    if (job->task == &ceria__loop_task)
        return (ceria__chunking){.count = job->range[0]};
    return job->flags & CERIA__ACCUMULATES ? ceria__extras_of(job)->private_copies->layout
                                           : ceria__cut_range(job, 0);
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

/* After a failure, the rest of the claim is skipped. */
static ceria_status run_chunks(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                               claim_run *run, const atomic_bool *has_failed, ceria_error *error) {
    size_t chunk = 0;
    if (layout->ops) {
        while (take_chunk(run, &chunk))
            layout->ops->run(worker, job, chunk);
        return CERIA_OK;
    }
    ceria_call call;
    ceria__make_call(&call, worker, job, error);
    for (size_t axis = 0; axis < layout->axis; axis++)
        call.end[axis] = (call.begin[axis] = layout->first[axis]) + layout->extent[axis];
    ceria_status status = CERIA_OK;
    if (job->task == &ceria__loop_task && !ceria__load_relaxed(has_failed)) {
        worker->loop_claim = run;
        status = ceria__call_body(worker, job, &call);
    }
    while (take_chunk(run, &chunk)) {
        if (status != CERIA_OK || ceria__load_relaxed(has_failed))
            continue;
        error->message[0] = '\0';
        place(&call, layout, chunk);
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
    const ceria__scope *const scope = ceria__queue_scope(state->job->scope);
    claim_run run = {.reservation = {&run.cursor, revoke_claim, .data = state, .depth = scope->depth}};
    const bool is_timed = !state->layout.ops;
    ceria__slice slice;
    if (is_timed)
        ceria__begin_slice(worker, &slice, state->job);
    if (state->spread_indices) {
        worker->spread_indices = state->spread_indices;
        worker->spread_turns = SPREAD_TURNS;
    }
    ceria__reserve_steps(worker, &run.reservation);
    for (; chunks.count; chunks = ceria__claim_chunks(state, worker, 0)) {
        run.next = chunks.first;
        run.end = chunks.first + chunks.count;
        /* The first chunk cannot be revoked. It keeps the range state from being reused meanwhile. */
        if (chunks.count > 1) {
            atomic_store(&run.cursor.position, ceria__position(run.next + 1, run.end));
            ceria__publish_cursor(scope, &run.cursor);
        }
        const ceria_status status =
            run_chunks(worker, state->job, &state->layout, &run, &state->has_failed, &error);
        if (status != CERIA_OK && !atomic_exchange(&state->has_failed, true)) {
            state->status = status;
            state->error = error;
        }
        if (ceria__should_leave(goal)) {
            ceria__announce_work(scope, 1);
            break;
        }
        if (state->is_brief && worker != state->host)
            break; /* report first, since the host is probably waiting */
    }
    ceria__end_reservation(worker, &run.reservation);
    if (is_timed)
        ceria__end_slice(worker, &slice);
    return run.taken;
}

/* A range that has not been timed counts as long. A short one runs alone, unless it soon follows a long one
 * of the same size: that has probably spread the same arrays over the workers' caches. */
static ceria__sharing plan_sharing(ceria__range_state *state, size_t indices, size_t chunks,
                                   float chunk_time) {
    ceria__worker *const host = state->host;
    const ceria_scheduler *const scheduler = host->scheduler;
    const float time = chunk_time * (float)chunks;
    state->spread_indices = 0;
    const unsigned workers = scheduler->worker_count;
    if (CERIA__RARELY(scheduler->forced_way != CERIA__WAYS))
        return (ceria__sharing){scheduler->forced_way == CERIA__IN_ORDER ? chunks : 0,
                                scheduler->forced_way == CERIA__BY_SCHEDULE ? 16 : 0};
    if (!(time > 0))
        return (ceria__sharing){0};
    const bool must_wake = atomic_load(&scheduler->sleeper_counts[CERIA__DEEP_SLEEP]) + 1 >= workers;
    if (time >= (float)(must_wake ? CERIA__SMALL_CALL : WORTH_SHARING))
        state->spread_indices = indices;
    else if (!must_wake && host->spread_indices == indices && host->spread_turns)
        host->spread_turns--;
    else
        return (ceria__sharing){.lead = chunks};
    return (ceria__sharing){
        .lead = chunks >= (size_t)2 * workers ? (size_t)(CERIA__HANDOVER / chunk_time) : 0,
        .claim_log = 63 - (unsigned)__builtin_clzll((uint64_t)(CLAIM_NANOSECONDS / chunk_time) | 1)};
}

/* Opens a range, runs chunks as run_claims does, and times them for the next range of the same code. */
static size_t open_and_run(ceria__range_state *state, ceria__job *job, const ceria__chunking *layout,
                           size_t held, const ceria__goal *goal) {
    ceria_scheduler *const scheduler = state->host->scheduler;
    const ceria__parallel_loop *const loop = job->task == &ceria__loop_task ? ceria__job_params(job) : NULL;
    const size_t indices = loop ? loop->count : layout->extent[0] * layout->extent[1] * layout->extent[2];
    ceria__run_time *const estimate = state->estimate =
        layout->ops
            ? NULL
            : ceria__run_time_of(scheduler, loop ? (uintptr_t)loop->body : (uintptr_t)job->task, indices);
    const float chunk_indices = state->chunk_indices = (float)indices / (float)layout->count;
    const ceria__sharing sharing = plan_sharing(
        state, indices, layout->count, layout->ops ? 0 : ceria__load_relaxed(estimate) * chunk_indices);
    const ceria__claim first = ceria__open_range(state, job, layout, sharing, held);
    const uint64_t start = ceria__now();
    const size_t finished = run_claims(state->host, state, first, goal);
    if (estimate)
        ceria__note_time(estimate, (float)(ceria__now() - start) / ((float)finished * chunk_indices));
    return finished;
}

/* A worker that is waiting for this job lets the others finish first. It can end the job more cheaply,
 * because the record is in its cache. Returns true if they have. */
static bool wait_briefly(const ceria__range_state *state, size_t finished) {
    ceria__spin_timer wait = {BRIEF_WAIT_NANOSECONDS, .turns_per_clock = TURNS_PER_CLOCK};
    while (atomic_load(&state->unfinished) != finished)
        if (!ceria__spin(&wait))
            return false;
    return true;
}

/* Reports the chunks that the worker has run, and ends the job if they were the last. */
static ceria__job *end_part(ceria__worker *worker, ceria__range_state *state, size_t finished,
                            const ceria__goal *goal) {
    ceria__job *const job = state->job;
    if (!(worker == state->host && goal->record == job && wait_briefly(state, finished)) &&
        atomic_fetch_sub(&state->unfinished, finished) != finished)
        return NULL;
    ceria__job *const next = finish(worker, job, &state->layout, state->status, &state->error, goal);
    ceria__close_range(state);
    return next;
}

ceria__job *ceria__run_part(ceria__worker *worker, const ceria__range_part *part, const ceria__goal *goal) {
    if (worker->last_joined != part->state->job)
        ceria__prefetch_job(worker->last_joined = part->state->job);
    return end_part(worker, part->state, run_claims(worker, part->state, part->chunks, goal), goal);
}

static ceria_status run_alone(ceria__worker *worker, ceria__job *job, const ceria__chunking *layout,
                              ceria_error *error) {
    static const atomic_bool never = false;
    ceria__slice slice;
    if (!layout->ops)
        ceria__begin_slice(worker, &slice, job);
    const ceria_status status =
        run_chunks(worker, job, layout, &(claim_run){.end = layout->count}, &never, error);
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
    ceria__range_state *const state = ceria__find_range_state(worker);
    if (!state) {
        ceria_error error;
        return finish(worker, job, layout, run_alone(worker, job, layout, &error), &error, goal);
    }
    return end_part(worker, state, open_and_run(state, job, layout, 0, goal), goal);
}

ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    const ceria__chunking layout = cut(job);
    return share_chunks(worker, job, &layout, goal);
}

/* The extra count in `unfinished` keeps the other workers from ending the job. */
ceria_status ceria__run_whole_range(ceria__worker *worker, ceria__job *job, bool is_shared,
                                    ceria_error *error) {
    const ceria__chunking layout = cut(job);
    ceria__range_state *const state = is_shared ? ceria__find_range_state(worker) : NULL;
    if (!state)
        return run_alone(worker, job, &layout, error);
    const ceria__goal goal = {.kind = CERIA__UNTIL_STOPPED};
    size_t finished = open_and_run(state, job, &layout, 1, &goal);
    uint64_t next_look = 0;
    for (unsigned turn = 1; atomic_load(&state->unfinished) != finished + 1; turn++) {
        ceria__back_off(turn);
        const uint64_t now = turn % TURNS_PER_CLOCK ? 0 : ceria__now();
        if (now <= next_look)
            continue;
        next_look = now + CERIA__LOOK_INTERVAL;
        ceria__look_for_stalls(worker->scheduler, job->scope->depth, now);
        const ceria__claim chunks = ceria__claim_chunks(state, worker, 0);
        finished += chunks.count ? run_claims(worker, state, chunks, &goal) : 0;
    }
    const ceria_status status = state->status;
    if (status != CERIA_OK)
        *error = state->error;
    ceria__close_range(state);
    return status;
}

ceria__job *ceria__run_chunks(ceria__worker *worker, ceria__job *job, size_t count,
                              const ceria__chunk_ops *ops, const ceria__goal *goal) {
    return share_chunks(worker, job, &(ceria__chunking){.count = count, .ops = ops}, goal);
}

bool ceria__claim_part(ceria__worker *worker, ceria__worker *host, unsigned least_depth,
                       ceria__range_part *part) {
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1) {
        ceria__range_state *const state = host->range_states[__builtin_ctz(open)];
        if (ceria__has_own_chunks(state, worker)) { /* so that these misses overlap the claim's */
            __builtin_prefetch(state);
            __builtin_prefetch((char *)state + CERIA__LINE);
            ceria__prefetch_job(worker->last_joined); /* a record is mostly used again at once */
        }
        *part = (ceria__range_part){state, ceria__claim_chunks(state, worker, least_depth)};
        if (part->chunks.count)
            return true;
    }
    return false;
}
