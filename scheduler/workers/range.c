/* Shares the chunks of one job among seats.
 *
 * Each seat has a part of the chunks, the same one for the same range, and takes them from the front. When
 * its own are gone it takes from the back of the others'. Nobody waits: whoever ends the last chunk ends the
 * job.
 *
 * Invariant: a crew stays with its job for as long as a claimed chunk has not been taken off `unfinished`. So
 * a seat may look at the parts of any crew, but at the rest only while it holds a claim. */
#include "../base/memory.h"
#include "../devices/part.h"
#include "../groups/fusion.h"
#include "../observe/log.h"

enum {
    FEWEST_STEPS = 1024, /* a range has under twice as many chunks, so they count in 16 bits */
    CLAIM_FRACTION = 8,
    LINGER_NANOSECONDS = 2000,
    TURNS_PER_CLOCK = 64,
};

/* Chunks are cut along one axis. They span the axes below it, and one index of those above. */
typedef struct cutting {
    size_t axis, step, per_line, count;
    size_t first[3], extent[3]; /* of the indices that run: the whole range, except for a strip */
} cutting;

typedef struct part {
    _Alignas(
        CERIA__LINE) _Atomic uint64_t word; /* the job's depth, the end and the front of the chunks left */
} part;

typedef struct ceria__crew {
    _Alignas(CERIA__LINE) ceria__job *job;
    cutting cuts;
    atomic_uint part_count;
    atomic_bool has_failed; /* whoever sets it owns `status` and `error` */
    ceria_status status;
    _Alignas(CERIA__LINE) atomic_size_t unfinished;
    ceria_error error;
    part parts[];
} crew;

typedef struct claim {
    size_t first, count;
} claim;

crew *ceria__make_crew(unsigned seat_count) {
    return ceria__zeros(sizeof(crew) + seat_count * sizeof(part));
}

static size_t divide_up(size_t a, size_t b) {
    return (a - 1) / b + 1;
}

static cutting cut(const ceria__job *job) {
    const ceria__fusion *const fusion = ceria__job_fusion(job);
    if (fusion)
        return (cutting){.count = fusion->block_count};
    const ceria__part lines = ceria__whole_part(job);
    cutting cuts = {.extent = {job->range[0], job->range[1], job->range[2]}};
    cuts.first[ceria__line_axis(job)] = lines.begin;
    cuts.extent[ceria__line_axis(job)] = lines.end - lines.begin;
    const size_t *const range = cuts.extent, grain = job->task->grain;
    const size_t total = range[0] * range[1] * range[2], unit = grain ? grain : 1;
    const size_t wanted = divide_up(divide_up(total, FEWEST_STEPS), unit) * unit;
    size_t axis = 0, below = 1;
    for (; axis < 2 && below * range[axis] <= wanted; axis++)
        below *= range[axis];
    cuts.axis = axis;
    cuts.step = axis ? divide_up(wanted, below) : wanted;
    cuts.per_line = divide_up(range[axis], cuts.step);
    cuts.count = cuts.per_line * (axis < 1 ? range[1] : 1) * (axis < 2 ? range[2] : 1);
    return cuts;
}

static void place(ceria_call *call, const cutting *cuts, size_t chunk) {
    size_t line = 0;
    if (chunk >= cuts->per_line) {
        line = chunk / cuts->per_line;
        chunk %= cuts->per_line;
    }
    const size_t axis = cuts->axis, begin = chunk * cuts->step, left = cuts->extent[axis] - begin;
    call->begin[axis] = cuts->first[axis] + begin;
    call->end[axis] = call->begin[axis] + (left < cuts->step ? left : cuts->step);
    for (size_t above = axis + 1; above < 3; above++) {
        const size_t extent = cuts->extent[above];
        call->begin[above] = cuts->first[above] + (line < extent ? line : line % extent);
        call->end[above] = call->begin[above] + 1;
        line = line < extent ? 0 : line / extent;
    }
}

static ceria_status run_chunks(ceria__seat *seat, ceria__job *job, const cutting *cuts, claim chunks,
                               const atomic_bool *has_failed, ceria_error *error) {
    ceria__fusion *const fusion = ceria__job_fusion(job);
    for (size_t i = 0; fusion && i < chunks.count; i++)
        ceria__run_block(seat, fusion, chunks.first + i);
    if (fusion)
        return CERIA_OK;
    ceria_call call;
    ceria__make_call(&call, seat, job, error);
    for (size_t axis = 0; axis < cuts->axis; axis++)
        call.end[axis] = (call.begin[axis] = cuts->first[axis]) + cuts->extent[axis];
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < chunks.count && status == CERIA_OK && !ceria__peek(has_failed); i++) {
        error->message[0] = '\0';
        place(&call, cuts, chunks.first + i);
        status = ceria__is_job_cancelled(job) ? CERIA_CANCELLED : ceria__call_body(seat, job, &call);
    }
    return status;
}

static size_t chunks_in(uint64_t word, unsigned least_depth) {
    return word >> 32 >= least_depth ? (size_t)((word >> 16 & 0xffff) - (word & 0xffff)) : 0;
}

static claim claim_from(part *source, bool is_own, unsigned least_depth) {
    uint64_t word = ceria__peek(&source->word);
    for (size_t left; (left = chunks_in(word, least_depth));) {
        const size_t count = divide_up(left, CLAIM_FRACTION), front = word & 0xffff;
        if (atomic_compare_exchange_weak(&source->word, &word, is_own ? word + count : word - (count << 16)))
            return (claim){is_own ? front : front + left - count, count};
    }
    return (claim){0, 0};
}

static claim claim_next(crew *team, const ceria__seat *seat, unsigned least_depth) {
    claim chunks = claim_from(&team->parts[seat->index], true, least_depth);
    for (unsigned i = 1, count = ceria__peek(&team->part_count); i <= count && !chunks.count; i++)
        chunks = claim_from(&team->parts[(seat->index + i) % count], false, least_depth);
    return chunks;
}

static ceria__job *conclude(ceria__seat *seat, ceria__job *job, ceria_status status, ceria_error *error,
                            const ceria__goal *goal) {
    return ceria__job_fusion(job) ? ceria__end_phase(seat, job, goal)
                                  : ceria__conclude(seat, job, status, error, goal);
}

/* Fused jobs make a slice of each strip instead. */
static ceria__log *log_for(const ceria__seat *seat, const ceria__job *job) {
    return CERIA__RARELY(seat->log) && !ceria__job_fusion(job) ? seat->log : NULL;
}

/* Runs chunks, starting with those claimed, until there are none or the seat must go. Returns their number.
 */
static size_t run_claims(ceria__seat *seat, crew *team, claim chunks, const ceria__goal *goal) {
    ceria_error error;
    size_t finished = 0;
    ceria__log *const log = log_for(seat, team->job);
    ceria__slice slice;
    ceria__begin_slice(log, &slice, team->job);
    for (; chunks.count; chunks = claim_next(team, seat, 0)) {
        const ceria_status status =
            run_chunks(seat, team->job, &team->cuts, chunks, &team->has_failed, &error);
        if (status != CERIA_OK && !atomic_exchange(&team->has_failed, true)) {
            team->status = status;
            team->error = error;
        }
        finished += chunks.count;
        if (ceria__should_leave(goal)) {
            ceria__announce_work(team->job->scope, 1, CERIA__NAPPING);
            break;
        }
    }
    ceria__end_slice(log, &slice);
    return finished;
}

/* A seat that will only wait for the job ends it more cheaply than another, as the record is in its cache. */
static void linger(const crew *team, size_t finished) {
    ceria__patience wait = {LINGER_NANOSECONDS, .turns_per_clock = TURNS_PER_CLOCK};
    while (ceria__peek(&team->unfinished) != finished)
        if (!ceria__spin(&wait))
            return;
}

/* Returns false if there was no chunk to claim. */
static bool take_part(ceria__seat *seat, ceria__seat *host, unsigned number, const ceria__goal *goal,
                      ceria__job **next) {
    crew *const team = host->crews[number];
    __builtin_prefetch(team); /* so that these misses overlap the claim's */
    __builtin_prefetch((char *)team + CERIA__LINE);
    const claim chunks = claim_next(team, seat, goal->scope->depth);
    if (!chunks.count)
        return false;
    ceria__job *const job = team->job;
    ceria__prefetch_job(job);
    const size_t finished = run_claims(seat, team, chunks, goal);
    if (seat == host && goal->record == job)
        linger(team, finished);
    if (atomic_fetch_sub(&team->unfinished, finished) != finished)
        return true;
    *next = conclude(seat, job, team->status, &team->error, goal);
    atomic_fetch_xor(&host->open_crews, 1U << number);
    return true;
}

static void open_crew(ceria__seat *seat, unsigned number, ceria__job *job, const cutting *cuts) {
    crew *const team = seat->crews[number];
    ceria__scope *const scope =
        ceria__lasting_scope(job->scope); /* once a part is stored, others may end the job */
    const unsigned seats = seat->scheduler->seat_count, chunks = (unsigned)cuts->count;
    const unsigned parts = chunks < seats ? chunks : seats;
    team->job = job;
    team->cuts = *cuts;
    team->status = CERIA_OK;
    ceria__poke(&team->has_failed, false);
    ceria__poke(&team->unfinished, chunks);
    ceria__poke(&team->part_count, parts);
    for (unsigned i = 0; i < parts; i++)
        atomic_store_explicit(&team->parts[i].word,
                              (uint64_t)scope->depth << 32 | chunks * (i + 1) / parts << 16 |
                                  chunks * i / parts,
                              memory_order_release);
    atomic_fetch_xor(&seat->open_crews, 1U << number); /* the job may even have ended, and flipped it first */
    ceria__announce_work(scope, parts - 1, CERIA__NAPPING);
}

ceria_status ceria__run_alone(ceria__seat *seat, ceria__job *job, ceria_error *error) {
    static const atomic_bool never = false;
    const cutting cuts = cut(job);
    ceria__log *const log = log_for(seat, job);
    ceria__slice slice;
    ceria__begin_slice(log, &slice, job);
    const ceria_status status = run_chunks(seat, job, &cuts, (claim){0, cuts.count}, &never, error);
    ceria__end_slice(log, &slice);
    return status;
}

ceria__job *ceria__run_range(ceria__seat *seat, ceria__job *job, const ceria__goal *goal) {
    const unsigned number = (unsigned)__builtin_ctz(~atomic_load(&seat->open_crews));
    if (number >= CERIA__CREWS || seat->scheduler->seat_count == 1) {
        ceria_error error;
        return conclude(seat, job, ceria__run_alone(seat, job, &error), &error, goal);
    }
    const cutting cuts = cut(job);
    open_crew(seat, number, job, &cuts);
    ceria__job *next = NULL;
    take_part(seat, seat, number, goal, &next);
    return next;
}

bool ceria__join_range(ceria__seat *seat, ceria__seat *host, const ceria__goal *goal, ceria__job **next) {
    for (unsigned open = atomic_load(&host->open_crews); open; open &= open - 1)
        if (take_part(seat, host, (unsigned)__builtin_ctz(open), goal, next))
            return true;
    return false;
}

bool ceria__has_chunks_left(ceria__seat *host, unsigned least_depth) {
    for (unsigned open = atomic_load(&host->open_crews); open; open &= open - 1) {
        crew *const team = host->crews[__builtin_ctz(open)];
        for (unsigned i = 0; i < host->scheduler->seat_count; i++)
            if (chunks_in(atomic_load(&team->parts[i].word), least_depth))
                return true;
    }
    return false;
}
