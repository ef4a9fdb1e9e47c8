#include "range_state.h"

#include "../base/memory.h"
#include "wake.h"

enum { CLAIM_FRACTION = 8 }; /* a worker claims this fraction of the chunks that are left in a share */

ceria__range_state *ceria__make_range_state(unsigned worker_count) {
    return ceria__zeros(sizeof(ceria__range_state) + worker_count * sizeof(ceria__chunk_share));
}

static size_t chunks_in(uint64_t word, unsigned least_depth) {
    return word >> 32 >= least_depth ? (size_t)((word >> 16 & 0xffff) - (word & 0xffff)) : 0;
}

static ceria__claim claim_from(ceria__chunk_share *source, bool is_own, unsigned least_depth) {
    uint64_t word = ceria__load_relaxed(&source->word);
    for (size_t left; (left = chunks_in(word, least_depth));) {
        const size_t count = (left - 1) / CLAIM_FRACTION + 1, front = word & 0xffff;
        if (atomic_compare_exchange_weak(&source->word, &word, is_own ? word + count : word - (count << 16)))
            return (ceria__claim){is_own ? front : front + left - count, count};
    }
    return (ceria__claim){0, 0};
}

ceria__claim ceria__claim_chunks(ceria__range_state *state, const ceria__worker *worker,
                                 unsigned least_depth) {
    ceria__claim chunks = claim_from(&state->shares[worker->index], true, least_depth);
    for (unsigned i = 1, count = ceria__load_relaxed(&state->share_count); i <= count && !chunks.count; i++)
        chunks = claim_from(&state->shares[(worker->index + i) % count], false, least_depth);
    return chunks;
}

void ceria__open_range(ceria__worker *worker, unsigned number, ceria__job *job, const ceria__chunking *layout,
                       size_t held) {
    ceria__range_state *const state = worker->range_states[number];
    ceria__scope *const scope =
        ceria__queue_scope(job->scope); /* read first: once a share is stored, others may end the job */
    const unsigned workers = worker->scheduler->worker_count, chunks = (unsigned)layout->count;
    const unsigned shares = chunks < workers ? chunks : workers;
    state->job = job;
    state->layout = *layout;
    state->status = CERIA_OK;
    ceria__store_relaxed(&state->has_failed, false);
    ceria__store_relaxed(&state->unfinished, chunks + held);
    ceria__store_relaxed(&state->share_count, shares);
    for (unsigned i = 0; i < shares; i++)
        atomic_store_explicit(&state->shares[i].word,
                              (uint64_t)scope->depth << 32 | chunks * (i + 1) / shares << 16 |
                                  chunks * i / shares,
                              memory_order_release);
    atomic_fetch_xor(&worker->open_ranges,
                     1U << number); /* a toggle, because the job may have ended and toggled the bit already */
    ceria__announce_work(scope, shares - 1, CERIA__TIMED_SLEEP);
}

bool ceria__has_chunks_left(ceria__worker *host, unsigned least_depth) {
    for (unsigned open = atomic_load(&host->open_ranges); open; open &= open - 1) {
        ceria__range_state *const state = host->range_states[__builtin_ctz(open)];
        for (unsigned i = 0; i < host->scheduler->worker_count; i++)
            if (chunks_in(atomic_load(&state->shares[i].word), least_depth))
                return true;
    }
    return false;
}
