/* Lock-free sharing of one job's chunks among the workers.
 *
 * Each worker has a share of the chunks, and claims them from the front, an eighth of the rest at a time.
 * Equal ranges give equal shares. When its own share is empty, a worker claims from the back of the others'.
 * A claim is a reservation (reservation.h): if it stalls, its remaining chunks are returned to a share that
 * is empty.
 *
 * Invariant: a range state belongs to its job until every claimed chunk has been subtracted from
 * `unfinished`. So a worker may read the shares of any range state at any time, but the other members only
 * while it holds a claim. */
#ifndef CERIA_RANGE_STATE_H
#define CERIA_RANGE_STATE_H

#include "scheduler.h"

/* How a range is cut. Chunks are cut along one axis. Each spans the axes below that one, and one index of
 * those above. */
typedef struct ceria__chunking {
    size_t axis, step, per_line, count;
    size_t first[3], extent[3]; /* the indices that run: the whole range, unless the job is a partition */
    const struct ceria__chunk_ops *ops; /* NULL if each chunk is a call of the job's body */
} ceria__chunking;

/* How the chunks are shared, which depends on how long they are expected to take. All zeros suits any. */
typedef struct ceria__sharing {
    size_t lead; /* extra chunks for the worker that opens the range, which starts first; perhaps all */
    unsigned claim_log; /* a claim has at least 2 to this power chunks, if that many are left */
} ceria__sharing;

/* One word, changed by compare-and-swap. From the top: `claim_log` (8 bits), the job's depth (24 bits), and
 * the end and the front of the unclaimed chunks (16 bits each). */
typedef struct ceria__chunk_share {
    _Alignas(CERIA__LINE) _Atomic uint64_t word;
} ceria__chunk_share;

typedef struct ceria__range_state {
    /* Written by the worker that opens the range, before it publishes the shares. */
    _Alignas(CERIA__LINE) ceria__job *job;
    ceria__chunking layout;
    ceria__run_time *estimate; /* of one index; NULL if the range is not timed */
    size_t spread_indices;     /* the range's size if it is long enough to be worth sharing, or else 0 */
    float chunk_indices;
    bool is_brief;       /* a share is one claim */
    atomic_bool is_open; /* set after the shares */

    atomic_bool has_failed; /* the worker that sets it then writes `status` and `error` */
    ceria_status status;
    _Alignas(CERIA__LINE) atomic_size_t unfinished; /* each worker subtracts the chunks that it has run */
    atomic_bool is_taken; /* set by the worker that opens the range, and cleared by the one that ends it */
    ceria__worker *host;  /* constant, like the next */
    unsigned bit;         /* in the host's `open_ranges` */
    ceria_error error;
    ceria__chunk_share shares[];
} ceria__range_state;

typedef struct ceria__claim {
    size_t first, count;
} ceria__claim;

/* The caller frees it with free(). */
ceria__range_state *ceria__make_range_state(ceria__worker *host, unsigned number);

/* Returns NULL if all of the worker's range states are in use, and it can have no more. */
ceria__range_state *ceria__find_range_state(ceria__worker *worker);

/* Publishes a job's chunks in one of the worker's free range states, and wakes other workers. `held` is added
 * to `unfinished`. Returns the worker's first claim. */
ceria__claim ceria__open_range(ceria__range_state *state, ceria__job *job, const ceria__chunking *layout,
                               ceria__sharing sharing, size_t held);

void ceria__close_range(ceria__range_state *state);

/* The count is 0 if no chunks are left, or if the job is nested less deeply than `least_depth`. */
ceria__claim ceria__claim_chunks(ceria__range_state *state, const ceria__worker *worker,
                                 unsigned least_depth);

/* True if the worker's own share has chunks. */
bool ceria__has_own_chunks(const ceria__range_state *state, const ceria__worker *worker);

/* Gives back chunks of a claim, to be claimed one at a time. Fails if no share is empty. */
bool ceria__return_chunks(ceria__range_state *state, ceria__claim chunks);

/* The greatest depth of the host's ranges that have unclaimed chunks, or -1 if that is less than
 * `least_depth`. */
int ceria__depth_of_chunks(ceria__worker *host, unsigned least_depth);

#endif
