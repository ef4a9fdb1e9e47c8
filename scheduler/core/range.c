/* Shares the chunks of one job among workers.
 *
 * Each worker has a part of the chunks, the same one for the same range, and takes them from the front. When
 * its own are gone it takes from the back of the others'. Nobody waits: whoever ends the last chunk ends the
 * job.
 *
 * Invariant: a range state stays with its job for as long as a claimed chunk has not been taken off
 * `unfinished`. So a worker may look at the parts of any range state, but at the rest only while it holds a
 * claim. */
#include "../base/memory.h"
#include "../fusion/fusion.h"
#include "../trace/log.h"
#include "footprint.h"

enum {
    FEWEST_STEPS = 1024, /* a range has under twice as many chunks, so they count in 16 bits */
    CLAIM_FRACTION = 8,
    LINGER_NANOSECONDS = 2000,
    TURNS_PER_CLOCK = 64,
};

/* Chunks are cut along one axis. They span the axes below it, and one index of those above. */
typedef struct chunking {
    size_t axis, step, per_line, count;
    size_t first[3], extent[3]; /* of the indices that run: the whole range, except for a partition */
} chunking;

typedef struct part {
    _Alignas(
        CERIA__LINE) _Atomic uint64_t word; /* the job's depth, the end and the front of the chunks left */
} part;

typedef struct ceria__range_state {
    _Alignas(CERIA__LINE) ceria__job *job;
    chunking layout;
    atomic_uint part_count;
    atomic_bool has_failed; /* whoever sets it owns `status` and `error` */
    ceria_status status;
    _Alignas(CERIA__LINE) atomic_size_t unfinished;
    ceria_error error;
    part parts[];
} range_state;

typedef struct claim {
    size_t first, count;
} claim;

range_state *ceria__make_range_state(unsigned worker_count) {
    return ceria__zeros(sizeof(range_state) + worker_count * sizeof(part));
}

static size_t divide_up(size_t a, size_t b) {
    return (a - 1) / b + 1;
}

static chunking cut(const ceria__job *job) {
    const ceria__fusion *const fusion = ceria__job_fusion(job);
    if (fusion)
        return (chunking){.count = fusion->block_count};
    const ceria__part lines = ceria__whole_part(job);
    chunking layout = {.extent = {job->range[0], job->range[1], job->range[2]}};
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

static void place(ceria_call *call, const chunking *layout, size_t chunk) {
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

static ceria_status run_chunks(ceria__worker *worker, ceria__job *job, const chunking *layout, claim chunks,
                               const atomic_bool *has_failed, ceria_error *error) {
    ceria__fusion *const fusion = ceria__job_fusion(job);
    for (size_t i = 0; fusion && i < chunks.count; i++)
        ceria__run_block(worker, fusion, chunks.first + i);
    if (fusion)
        return CERIA_OK;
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

static size_t chunks_in(uint64_t word, unsigned least_depth) {
    return word >> 32 >= least_depth ? (size_t)((word >> 16 & 0xffff) - (word & 0xffff)) : 0;
}

static claim claim_from(part *source, bool is_own, unsigned least_depth) {
    uint64_t word = ceria__load_relaxed(&source->word);
    for (size_t left; (left = chunks_in(word, least_depth));) {
        const size_t count = divide_up(left, CLAIM_FRACTION), front = word & 0xffff;
        if (atomic_compare_exchange_weak(&source->word, &word, is_own ? word + count : word - (count << 16)))
            return (claim){is_own ? front : front + left - count, count};
    }
    return (claim){0, 0};
}

static claim claim_next(range_state *state, const ceria__worker *worker, unsigned least_depth) {
    claim chunks = claim_from(&state->parts[worker->index], true, least_depth);
    for (unsigned i = 1, count = ceria__load_relaxed(&state->part_count); i <= count && !chunks.count; i++)
        chunks = claim_from(&state->parts[(worker->index + i) % count], false, least_depth);
    return chunks;
}

static ceria__job *conclude(ceria__worker *worker, ceria__job *job, ceria_status status, ceria_error *error,
                            const ceria__goal *goal) {
    return ceria__job_fusion(job) ? ceria__end_phase(worker, job, goal)
                                  : ceria__finish_job(worker, job, status, error, goal);
}

/* Fused jobs make a slice of each partition instead. */
static ceria__log *log_for(const ceria__worker *worker, const ceria__job *job) {
    return CERIA__RARELY(worker->log) && !ceria__job_fusion(job) ? worker->log : NULL;
}

/* Runs chunks, starting with those claimed, until there are none or the worker must go. Returns their number.
 */
static size_t run_claims(ceria__worker *worker, range_state *state, claim chunks, const ceria__goal *goal) {
    ceria_error error;
    size_t finished = 0;
    ceria__log *const log = log_for(worker, state->job);
    ceria__slice slice;
    ceria__begin_slice(log, &slice, state->job);
    for (; chunks.count; chunks = claim_next(state, worker, 0)) {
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
    ceria__end_slice(log, &slice);
    return finished;
}

/* A worker that will only wait for the job ends it more cheaply than another, as the record is in its cache.
 */
static void wait_briefly(const range_state *state, size_t finished) {
    ceria__spin_timer wait = {LINGER_NANOSECONDS, .turns_per_clock = TURNS_PER_CLOCK};
    while (ceria__load_relaxed(&state->unfinished) != finished)
        if (!ceria__spin(&wait))
            return;
}

/* Returns false if there was no chunk to claim. */
static bool take_part(ceria__worker *worker, ceria__worker *host, unsigned number, const ceria__goal *goal,
                      ceria__job **next) {
    range_state *const state = host->range_states[number];
    __builtin_prefetch(state); /* so that these misses overlap the claim's */
    __builtin_prefetch((char *)state + CERIA__LINE);
    const claim chunks = claim_next(state, worker, goal->scope->depth);
    if (!chunks.count)
        return false;
    ceria__job *const job = state->job;
    ceria__prefetch_job(job);
    const size_t finished = run_claims(worker, state, chunks, goal);
    if (worker == host && goal->record == job)
        wait_briefly(state, finished);
    if (atomic_fetch_sub(&state->unfinished, finished) != finished)
        return true;
    *next = conclude(worker, job, state->status, &state->error, goal);
    atomic_fetch_xor(&host->open_ranges, 1U << number);
    return true;
}

static void open_range(ceria__worker *worker, unsigned number, ceria__job *job, const chunking *layout) {
    range_state *const state = worker->range_states[number];
    ceria__scope *const scope =
        ceria__lasting_scope(job->scope); /* once a part is stored, others may end the job */
    const unsigned workers = worker->scheduler->worker_count, chunks = (unsigned)layout->count;
    const unsigned parts = chunks < workers ? chunks : workers;
    state->job = job;
    state->layout = *layout;
    state->status = CERIA_OK;
    ceria__store_relaxed(&state->has_failed, false);
    ceria__store_relaxed(&state->unfinished, chunks);
    ceria__store_relaxed(&state->part_count, parts);
    for (unsigned i = 0; i < parts; i++)
        atomic_store_explicit(&state->parts[i].word,
                              (uint64_t)scope->depth << 32 | chunks * (i + 1) / parts << 16 |
                                  chunks * i / parts,
                              memory_order_release);
    atomic_fetch_xor(&worker->open_ranges,
                     1U << number); /* the job may even have ended, and flipped it first */
    ceria__announce_work(scope, parts - 1, CERIA__TIMED_SLEEP);
}

ceria_status ceria__run_alone(ceria__worker *worker, ceria__job *job, ceria_error *error) {
    static const atomic_bool never = false;
    const chunking layout = cut(job);
    ceria__log *const log = log_for(worker, job);
    ceria__slice slice;
    ceria__begin_slice(log, &slice, job);
    const ceria_status status = run_chunks(worker, job, &layout, (claim){0, layout.count}, &never, error);
    ceria__end_slice(log, &slice);
    return status;
}

ceria__job *ceria__run_range(ceria__worker *worker, ceria__job *job, const ceria__goal *goal) {
    const unsigned number = (unsigned)__builtin_ctz(~atomic_load(&worker->open_ranges));
    if (number >= CERIA__RANGE_STATES || worker->scheduler->worker_count == 1) {
        ceria_error error;
        return conclude(worker, job, ceria__run_alone(worker, job, &error), &error, goal);
    }
    const chunking layout = cut(job);
    open_range(worker, number, job, &layout);
    ceria__job *next = NULL;
    take_part(worker, worker, number, goal, &next);
    return next;
}

bool ceria__join_range(ceria__worker *worker, ceria__worker *host, const ceria__goal *goal,
                       ceria__job **next) {
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1)
        if (take_part(worker, host, (unsigned)__builtin_ctz(open), goal, next))
            return true;
    return false;
}

bool ceria__has_chunks_left(ceria__worker *host, unsigned least_depth) {
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1) {
        range_state *const state = host->range_states[__builtin_ctz(open)];
        for (unsigned i = 0; i < host->scheduler->worker_count; i++)
            if (chunks_in(atomic_load(&state->parts[i].word), least_depth))
                return true;
    }
    return false;
}
