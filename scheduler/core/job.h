/* The record of a pending job, and the pool that records come from.
 *
 * Invariant: a record's memory stays valid until its scheduler closes, and `state` holds the id of the job
 * that last used it. Ids are never reused, so any thread may look one up at any time: if the record has
 * another id, or CERIA__ENDED, that job has ended. A thread that does not know that the job is pending may
 * read only `state` and `sequence`. */
#ifndef CERIA_JOB_H
#define CERIA_JOB_H

#include "../base/fp_mode.h"
#include "../base/spin.h"

#include <ceria.h>

/* The low bits of `state`. The rest is the job's id: a generation, and then the record's index. */
enum {
    CERIA__ENDED = 1,
    CERIA__LINKING = 2,   /* the holder of the order lock is adding a successor, so the job may not end */
    CERIA__WATCHED = 4,   /* a thread sleeps until the job ends; set under its scope's lock */
    CERIA__CANCELLED = 8, /* set by ceria_cancel, on any thread */
    CERIA__FLAG_BITS = 4,
    CERIA__INDEX_BITS = 22,
    CERIA__SLAB_JOBS = 256,
};
#define CERIA__FLAGS (((uint64_t)1 << CERIA__FLAG_BITS) - 1)
#define CERIA__CHILD_SEQUENCE ((uint64_t)1 << 63) /* puts children after all of the root's jobs */
#define CERIA__GENERATION ((uint64_t)1 << (CERIA__FLAG_BITS + CERIA__INDEX_BITS))

enum {
    CERIA__UNORDERED = 1 << 30, /* in `blockers` until all of a job's predecessors are known */
    CERIA__NEAR_SUCCESSORS = 3,
    CERIA__JOB_BYTES = 240,
    CERIA__PREFETCH_JOBS = 6,
};

/* A plain job is run inline. Every other kind has a row of operations: see features.h. */
typedef enum ceria__job_kind {
    CERIA__PLAIN_JOB,
    CERIA__INTERNAL_JOB, /* the scheduler's own, such as freeing a buffer; never skipped or cancelled */
    CERIA__ASYNC_JOB,    /* its body may pause without holding a worker; never skipped or cancelled */
    CERIA__WORKLIST_JOB, /* stands for one worklist of a static schedule in the ready queues */
    CERIA__DEVICE_JOB,
    CERIA__FUSIBLE_JOB, /* may run together with the jobs that were spawned after it */
    CERIA__REPLAY_JOB,
    CERIA__DETACHABLE_JOB, /* its body may call ceria_detach */
    CERIA__UPDATE_JOB,     /* ordered as updates that commute allow: see updates.h */
    CERIA__BUNDLING_JOB,   /* may run together with short jobs after it: see bundles.h */
    CERIA__EARLY_START,    /* a join node that runs the body of such a job before it is passed */
    CERIA__JOIN,           /* not a job, and never run: see join.h */
    CERIA__JOB_KINDS
} ceria__job_kind;

/* Bits of `flags`: the shape of a job's range and of its payload, whatever its kind. */
enum {
    CERIA__IS_EMPTY = 1,     /* the range has no indices, so the body is not called */
    CERIA__HAS_CHUNKS = 2,   /* the body is called more than once */
    CERIA__IS_PARTITION = 4, /* only some lines of the range run on this rank */
    CERIA__OWNS_PAYLOAD = 8, /* the payload is in `heap`, which the record's next job takes over */
    CERIA__HAS_EXTRAS = 16,  /* the payload begins with a ceria__extras */
    CERIA__HAS_BUFFERS = 32, /* the extras name the buffer of each view */
    CERIA__ACCUMULATES = 64, /* some output has CERIA_ACCUMULATES */
    CERIA__ANY_ORDER = 128,  /* its outputs with CERIA_ANY_ORDER may be updated out of order */
    CERIA__UPDATES = CERIA__ACCUMULATES | CERIA__ANY_ORDER, /* a job with either has extras */
};

/* Members that few jobs need. */
typedef struct ceria__extras {
    _Alignas(16) ceria_callback *done;
    void *done_data;
    struct ceria__completion *completion; /* carries the callback to the loop, if there is one */
    void *kind_data; /* for the operations of its kind: its device, fused group or replay request */
    struct ceria__deferral *deferral; /* set while the job waits for a device: see devices/deferral.h */
    size_t first_line, end_line;      /* of a partition */
    atomic_uint arrivals;             /* see async_job.c */
    bool holds_buffers; /* of its empty views, which order nothing, and so hold a reference instead */
    struct ceria__private_copies *private_copies; /* see accumulators.h */
    struct ceria_buffer **buffers;                /* with CERIA__HAS_BUFFERS; they follow the parameters */
} ceria__extras;

typedef struct ceria__job {
    _Alignas(16) _Atomic uint64_t state;
    struct ceria__job *next; /* in a backlog or a ready queue */
    union {
        struct ceria__job *near[CERIA__NEAR_SUCCESSORS];
        struct {
            struct ceria__job **jobs;
            size_t count, capacity;
        } far;
        const struct ceria__job *ahead; /* in a backlog: probably a job soon after it, to prefetch */
    } successors;                       /* changed under CERIA__LINKING */
    atomic_uint blockers;               /* predecessors that have not ended; each subtracts 1 when it does */
    uint8_t near_count; /* successors in `near`; CERIA__NEAR_SUCCESSORS + 1 means that they are in `far` */

    /* The spawner writes the rest, which is constant while the job is pending. */
    int8_t priority;
    uint8_t kind, flags;
    const ceria_task *task;
    struct ceria__scope *scope;
    _Atomic uint64_t sequence; /* its place in its scope's order */
    size_t range[3];
    ceria_span *spans; /* in the payload: inputs, outputs, the ids to wait for, then the parameters */
    unsigned wait_count : 32 - CERIA__FP_MODE_BITS;
    unsigned fp_mode : CERIA__FP_MODE_BITS; /* of the thread that spawned it */
    uint16_t in_count, out_count;
    union {
        _Alignas(16) unsigned char payload[CERIA__JOB_BYTES - 112];
        struct {
            void *memory;
            size_t bytes;
        } heap;
    };
} ceria__job;

_Static_assert(CERIA_MAX_PENDING < 1 << (32 - CERIA__FP_MODE_BITS), "every wait_count must fit its field");
_Static_assert(sizeof(ceria__job) <= CERIA__JOB_BYTES, "a job's record must fit its size limit");

static inline uint64_t ceria__job_id(const ceria__job *job) {
    return ceria__load_relaxed(&job->state) & ~CERIA__FLAGS;
}

static inline bool ceria__has_far_successors(const ceria__job *job) {
    return job->near_count > CERIA__NEAR_SUCCESSORS;
}

static inline ceria__job **ceria__successors(ceria__job *job) {
    return ceria__has_far_successors(job) ? job->successors.far.jobs : job->successors.near;
}

static inline size_t ceria__successor_count(const ceria__job *job) {
    return ceria__has_far_successors(job) ? job->successors.far.count : job->near_count;
}

static inline size_t ceria__view_count(const ceria__job *job) {
    return (size_t)job->in_count + job->out_count;
}

/* For a job that is known to have extras. */
static inline ceria__extras *ceria__extras_of(const ceria__job *job) {
    return (ceria__extras *)job->spans - 1;
}

/* NULL if the job has none. */
static inline ceria__extras *ceria__job_extras(const ceria__job *job) {
    return job->flags & CERIA__HAS_EXTRAS ? ceria__extras_of(job) : NULL;
}

/* True if running the job is just one call of its body on the CPU. */
static inline bool ceria__is_single_call(const ceria__job *job) {
    return job->kind == CERIA__PLAIN_JOB && !(job->flags & ~CERIA__OWNS_PAYLOAD);
}

static inline uint64_t *ceria__job_waits(const ceria__job *job) {
    return (uint64_t *)(job->spans + job->in_count + job->out_count);
}

/* Aligned for any type. */
static inline void *ceria__job_params(const ceria__job *job) {
    return ceria__job_waits(job) + job->wait_count + job->wait_count % 2;
}

/* Gives a free record's next job this many bytes on the heap, or none. Sets the record's flags to
 * CERIA__OWNS_PAYLOAD or 0. Returns NULL for 0 bytes, and without memory. */
void *ceria__resize_payload(ceria__job *job, size_t bytes);

/* Frees the `heap` of a job that is ending, if it is large. A small one stays with the record, because memory
 * that one thread allocates and another frees costs more than a short job. */
void ceria__trim_payload(ceria__job *job);

/* The task's argument for a span, or NULL if the scheduler made the job. */
const ceria_arg *ceria__span_arg(const ceria__job *job, size_t index);

/* The pitch of the view that a span came from. A plain range of bytes had 0, and was given the range's width.
 */
static inline size_t ceria__view_pitch(const ceria__job *job, size_t index) {
    const ceria_span *const span = &job->spans[index];
    return span->rows == 1 && span->pitch == job->range[0] * ceria__span_arg(job, index)->size ? 0
                                                                                               : span->pitch;
}

/* A body may read its outputs too, unless it has declared that it overwrites them. */
bool ceria__reads_span(const ceria__job *job, size_t index);

/* `job` may be NULL, or stale. */
static inline void ceria__prefetch_job(const ceria__job *job) {
    for (size_t offset = 0; offset <= offsetof(ceria__job, payload) + CERIA__LINE; offset += CERIA__LINE)
        __builtin_prefetch((const void *)((uintptr_t)job + offset)); /* NOLINT(performance-no-int-to-ptr) */
}

static inline bool ceria__is_pending_state(uint64_t state, uint64_t id) {
    return (state & ~(CERIA__FLAGS & ~(uint64_t)CERIA__ENDED)) == id;
}

/* Free records that belong to one thread or one lock, so that taking them needs no atomics. */
typedef struct ceria__job_cache {
    size_t count;
    ceria__job *jobs[2 * CERIA__SLAB_JOBS];
} ceria__job_cache;

typedef struct ceria__pool {
    ceria__job **slabs;
    atomic_size_t slab_count; /* written under `lock`, with release order, once the slab is in place */

    _Alignas(CERIA__LINE) ceria__lock lock;
    ceria__job **spare; /* has room for all records */
    size_t spare_count, spare_slabs;

    _Alignas(CERIA__LINE) ceria__job_cache cache; /* under the lock of the root, or of the pool's graph */
} ceria__pool;

bool ceria__pool_init(ceria__pool *pool);
void ceria__pool_destroy(ceria__pool *pool);
bool ceria__refill_cache(ceria__pool *pool, ceria__job_cache *cache);
void ceria__trim_cache(ceria__pool *pool, ceria__job_cache *cache);

/* Returns the sorted sequence numbers of all pending jobs, and perhaps a few more. The caller frees them.
 * Returns NULL without memory. */
uint64_t *ceria__pending_sequences(const ceria__pool *pool, size_t *count);

static inline size_t ceria__index_of(uint64_t id) {
    return (size_t)(id % CERIA__GENERATION >> CERIA__FLAG_BITS);
}

/* The record of an id that a spawn gave out. */
static inline ceria__job *ceria__record_of(const ceria__pool *pool, uint64_t id) {
    return &pool->slabs[ceria__index_of(id) / CERIA__SLAB_JOBS][ceria__index_of(id) % CERIA__SLAB_JOBS];
}

static inline bool ceria__was_spawned(const ceria__pool *pool, uint64_t id) {
    return id >= CERIA__GENERATION && !(id & CERIA__FLAGS) &&
           ceria__index_of(id) / CERIA__SLAB_JOBS <
               atomic_load_explicit(&pool->slab_count, memory_order_acquire) &&
           id <= ceria__job_id(ceria__record_of(pool, id));
}

static inline bool ceria__is_pending(const ceria__pool *pool, uint64_t id) {
    return ceria__is_pending_state(atomic_load(&ceria__record_of(pool, id)->state), id);
}

/* Sets a flag if the job is pending, and says whether it was. */
bool ceria__flag_job(const ceria__pool *pool, uint64_t id, unsigned flag);

/* The record still has CERIA__ENDED, and the id of its last use. */
static inline ceria__job *ceria__take_record(ceria__pool *pool, ceria__job_cache *cache) {
    return CERIA__RARELY(!cache->count) && !ceria__refill_cache(pool, cache) ? NULL
                                                                             : cache->jobs[--cache->count];
}

/* The record that is likely to be taken a few spawns from now. */
static inline const ceria__job *ceria__record_ahead(const ceria__job_cache *cache) {
    return cache->jobs[cache->count > CERIA__PREFETCH_JOBS ? cache->count - CERIA__PREFETCH_JOBS : 0];
}

static inline void ceria__give_record(ceria__pool *pool, ceria__job_cache *cache, ceria__job *job) {
    if (CERIA__RARELY(ceria__load_relaxed(&job->state) >= -CERIA__GENERATION))
        return; /* its generations are used up, so the record is never reused */
    if (CERIA__RARELY(cache->count == (size_t)2 * CERIA__SLAB_JOBS))
        ceria__trim_cache(pool, cache);
    cache->jobs[cache->count++] = job;
}

#endif
