#include "range_state.h"

#include "../base/counts.h"
#include "../base/memory.h"
#include "wake.h"

enum { SINGLE = 255, DEPTH_MASK = (1 << 24) - 1 }; /* the first stands in for a `claim_log` */

ceria__range_state *ceria__make_range_state(ceria__worker *host, unsigned number) {
    ceria__range_state *const state =
        ceria__zeros(sizeof *state + host->scheduler->worker_count * sizeof *state->shares);
    if (state) {
        state->host = host;
        state->bit = 1U << number;
    }
    return state;
}

ceria__range_state *ceria__find_range_state(ceria__worker *worker) {
    for (unsigned i = 0; i < CERIA__RANGE_STATES && worker->scheduler->worker_count > 1; i++) {
        if (CERIA__RARELY(!worker->range_states[i]))
            return worker->range_states[i] = ceria__make_range_state(worker, i);
        if (!atomic_load(&worker->range_states[i]->is_taken))
            return worker->range_states[i];
    }
    return NULL;
}

static uint64_t make_share(size_t front, size_t end, unsigned depth, unsigned claim_log) {
    return (uint64_t)claim_log << 56 | (uint64_t)depth << 32 | end << 16 | front;
}

static unsigned depth_in(uint64_t word) {
    return word >> 32 & DEPTH_MASK;
}

static size_t chunks_in(uint64_t word, unsigned least_depth) {
    return depth_in(word) >= least_depth ? (size_t)((word >> 16 & 0xffff) - (word & 0xffff)) : 0;
}

/* A share's own worker leaves no small rest, which would move to another cache for little gain. Another
 * worker takes half at most, in case the share's own worker is only late. */
static size_t claim_size(uint64_t word, size_t left, bool is_own) {
    const unsigned claim_log = (unsigned)(word >> 56);
    if (claim_log == SINGLE)
        return 1;
    const size_t size = ceria__larger((left + 7) / 8, (size_t)1 << claim_log);
    return !is_own ? ceria__smaller(size, (left + 1) / 2) : left < 2 * size ? left : size;
}

static ceria__claim claim_from(ceria__chunk_share *source, bool is_own, unsigned least_depth) {
    uint64_t word = ceria__load_relaxed(&source->word);
    for (size_t left; (left = chunks_in(word, least_depth));) {
        const size_t count = claim_size(word, left, is_own), front = word & 0xffff;
        if (atomic_compare_exchange_weak(&source->word, &word, is_own ? word + count : word - (count << 16)))
            return (ceria__claim){is_own ? front : front + left - count, count};
    }
    return (ceria__claim){0, 0};
}

bool ceria__has_own_chunks(const ceria__range_state *state, const ceria__worker *worker) {
    return chunks_in(ceria__load_relaxed(&state->shares[worker->index].word), 0) > 0;
}

/* While the range is being opened, the worker's own share may be yet to come. */
ceria__claim ceria__claim_chunks(ceria__range_state *state, const ceria__worker *worker,
                                 unsigned least_depth) {
    const unsigned count = worker->scheduler->worker_count, own = worker->index;
    ceria__claim chunks = claim_from(&state->shares[own], true, least_depth);
    for (unsigned i = 1; i < count && !chunks.count; i++) {
        ceria__chunk_share *const other = &state->shares[own + i < count ? own + i : own + i - count];
        if (!chunks_in(ceria__load_relaxed(&other->word), least_depth) || !atomic_load(&state->is_open))
            continue;
        chunks = claim_from(&state->shares[own], true, least_depth);
        chunks = chunks.count ? chunks : claim_from(other, false, least_depth);
    }
    return chunks;
}

static size_t share_begin(size_t chunks, size_t lead, size_t share, size_t shares, size_t own) {
    return (chunks - lead) * share / shares + (share > own ? lead : 0);
}

/* A program's loops use one range state again and again. It stays listed, so that idle workers poll their
 * shares in it directly, which saves each loop three cache misses. */
static bool stays_listed(const ceria__range_state *state) {
    return state == state->host->scheduler->workers->range_states[0];
}

ceria__claim ceria__open_range(ceria__range_state *state, ceria__job *job, const ceria__chunking *layout,
                               ceria__sharing sharing, size_t held) {
    ceria__worker *const worker = state->host;
    const ceria__scope *const scope = ceria__queue_scope(job->scope);
    const unsigned workers = worker->scheduler->worker_count, chunks = (unsigned)layout->count;
    const unsigned shares = chunks < workers ? chunks : workers, own = worker->index % shares;
    ceria__claim first = {0, chunks};
    ceria__store_relaxed(&state->is_taken, true);
    state->job = job;
    state->layout = *layout;
    state->is_brief = (size_t)2 * shares << sharing.claim_log > chunks && sharing.claim_log;
    state->status = CERIA_OK;
    ceria__store_relaxed(&state->has_failed, false);
    ceria__store_relaxed(&state->is_open, false);
    ceria__store_relaxed(&state->unfinished, chunks + held);
    for (unsigned i = 0; i < shares && sharing.lead < chunks; i++) {
        const size_t begin = share_begin(chunks, sharing.lead, i, shares, own),
                     end = share_begin(chunks, sharing.lead, i + 1, shares, own);
        uint64_t word = make_share(begin, end, scope->depth, sharing.claim_log);
        if (i == own) {
            first = (ceria__claim){begin, claim_size(word, end - begin, true)};
            word += first.count;
        }
        atomic_store_explicit(&state->shares[i].word, word, memory_order_release);
    }
    atomic_store(&state->is_open, true);
    if (first.count < chunks) {
        if (!(atomic_load(&worker->open_ranges) & state->bit))
            atomic_fetch_or(&worker->open_ranges, state->bit);
        ceria__announce_work(scope, shares - 1);
    }
    return first;
}

void ceria__close_range(ceria__range_state *state) {
    if (!stays_listed(state) && atomic_load(&state->host->open_ranges) & state->bit)
        atomic_fetch_and(&state->host->open_ranges, ~state->bit);
    atomic_store_explicit(&state->is_taken, false, memory_order_release);
}

bool ceria__return_chunks(ceria__range_state *state, ceria__claim chunks) {
    const ceria__scope *const scope = ceria__queue_scope(state->job->scope);
    const uint64_t returned = make_share(chunks.first, chunks.first + chunks.count, scope->depth, SINGLE);
    const unsigned shares = atomic_load(&state->is_open) ? scope->scheduler->worker_count : 0;
    for (unsigned i = 0; i < shares; i++) {
        uint64_t word = atomic_load(&state->shares[i].word);
        if (!chunks_in(word, 0) && atomic_compare_exchange_strong(&state->shares[i].word, &word, returned)) {
            atomic_fetch_or(&state->host->open_ranges, state->bit);
            ceria__announce_work(scope, chunks.count);
            return true;
        }
    }
    return false;
}

int ceria__depth_of_chunks(ceria__worker *host, unsigned least_depth) {
    int deepest = -1;
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1) {
        ceria__range_state *const state = host->range_states[__builtin_ctz(open)];
        const unsigned shares = atomic_load(&state->is_open) ? host->scheduler->worker_count : 0;
        for (unsigned i = 0; i < shares; i++) {
            const uint64_t word = atomic_load(&state->shares[i].word);
            if (chunks_in(word, least_depth) && (int)depth_in(word) > deepest)
                deepest = (int)depth_in(word);
        }
    }
    return deepest;
}
