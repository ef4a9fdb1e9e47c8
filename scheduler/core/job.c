#include "job.h"

#include "../base/memory.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SLABS = (1 << CERIA__INDEX_BITS) / CERIA__SLAB_JOBS, MOST_KEPT_BYTES = 512 };
static const size_t SLAB_BYTES = CERIA__SLAB_JOBS * sizeof(ceria__job);
static const size_t SLAB_LIST_BYTES = CERIA__SLAB_JOBS * sizeof(ceria__job *);

bool ceria__pool_init(ceria__pool *pool) {
    pool->slabs = malloc(MAX_SLABS * sizeof *pool->slabs);
    return pool->slabs != NULL;
}

void *ceria__resize_payload(ceria__job *job, size_t bytes) {
    const bool has_heap = job->flags & CERIA__OWNS_PAYLOAD;
    if (!has_heap || job->heap.bytes < bytes || !bytes) {
        free(has_heap ? job->heap.memory : NULL);
        job->heap.memory = bytes ? malloc(bytes) : NULL;
        job->heap.bytes = bytes;
    }
    job->flags = job->heap.memory ? CERIA__OWNS_PAYLOAD : 0;
    return job->heap.memory;
}

void ceria__trim_payload(ceria__job *job) {
    if (job->heap.bytes <= MOST_KEPT_BYTES)
        return;
    free(job->heap.memory);
    job->heap.memory = NULL;
    job->heap.bytes = 0;
}

void ceria__pool_destroy(ceria__pool *pool) {
    for (size_t i = 0; i < ceria__load_relaxed(&pool->slab_count); i++) {
        for (ceria__job *job = pool->slabs[i]; job < pool->slabs[i] + CERIA__SLAB_JOBS; job++)
            ceria__resize_payload(job, 0);
        ceria__free_zeros(pool->slabs[i], SLAB_BYTES);
    }
    free(pool->slabs);
    free(pool->spare);
}

static bool add_slab(ceria__pool *pool) {
    const size_t number = ceria__load_relaxed(&pool->slab_count);
    const bool has_room =
        number < MAX_SLABS &&
        (number < pool->spare_slabs || ceria_grow_array(&pool->spare, &pool->spare_slabs, SLAB_LIST_BYTES));
    ceria__job *const slab = has_room ? ceria__zeros(SLAB_BYTES) : NULL;
    if (!slab)
        return false;
    for (size_t i = CERIA__SLAB_JOBS; i-- > 0;) { /* so that they are taken in order */
        atomic_init(&slab[i].state, (number * CERIA__SLAB_JOBS + i) << CERIA__FLAG_BITS | CERIA__ENDED);
        pool->spare[pool->spare_count++] = &slab[i];
    }
    pool->slabs[number] = slab;
    atomic_store_explicit(&pool->slab_count, number + 1, memory_order_release);
    return true;
}

bool ceria__refill_cache(ceria__pool *pool, ceria__job_cache *cache) {
    ceria__take_lock(&pool->lock);
    if (pool->spare_count || add_slab(pool)) {
        pool->spare_count -= cache->count = CERIA__SLAB_JOBS;
        memcpy(cache->jobs, pool->spare + pool->spare_count, SLAB_LIST_BYTES);
    }
    ceria__unlock(&pool->lock);
    /* Prefetch by writing. A run of stores fetches other cores' cache lines in parallel; later, between
     * locks, they would come one by one. */
    for (size_t i = 0; i < cache->count; i++) {
        ceria__job *const job = cache->jobs[i];
        job->next = NULL;
        job->task = NULL;
        job->spans = NULL;
        job->payload[CERIA__LINE / 2] = 0;
    }
    return cache->count > 0;
}

void ceria__trim_cache(ceria__pool *pool, ceria__job_cache *cache) {
    cache->count -= CERIA__SLAB_JOBS;
    ceria__take_lock(&pool->lock);
    memcpy(pool->spare + pool->spare_count, cache->jobs + cache->count, SLAB_LIST_BYTES);
    pool->spare_count += CERIA__SLAB_JOBS;
    ceria__unlock(&pool->lock);
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

uint64_t *ceria__pending_sequences(const ceria__pool *pool, size_t *count) {
    const size_t record_count = atomic_load(&pool->slab_count) * CERIA__SLAB_JOBS;
    uint64_t *const sequences = malloc((record_count + 1) * sizeof *sequences);
    *count = 0;
    for (size_t i = 0; sequences && i < record_count; i++) {
        const ceria__job *const job = ceria__record_of(pool, i << CERIA__FLAG_BITS);
        if (!(atomic_load(&job->state) & CERIA__ENDED))
            sequences[(*count)++] = ceria__load_relaxed(&job->sequence);
    }
    if (sequences)
        qsort(sequences, *count, sizeof *sequences, compare_numbers);
    return sequences;
}

bool ceria__flag_job(const ceria__pool *pool, uint64_t id, unsigned flag) {
    ceria__job *const job = ceria__record_of(pool, id);
    uint64_t state = atomic_load(&job->state);
    for (unsigned turn = 0; ceria__is_pending_state(state, id); turn++) {
        state &=
            ~(uint64_t)CERIA__LINKING; /* its holder restores the state with a plain store, so wait for it */
        if (atomic_compare_exchange_weak(&job->state, &state, state | flag))
            return true;
        ceria__back_off(turn);
    }
    return false;
}

const ceria_arg *ceria__span_arg(const ceria__job *job, size_t index) {
    const ceria_role role = index < job->in_count ? CERIA_INPUT : CERIA_OUTPUT;
    size_t span = role == CERIA_INPUT ? 0 : job->in_count;
    for (size_t i = 0; i < job->task->arg_count; i++)
        if (job->task->args[i].role == role && (span++ == index || job->task->args[i].flags & CERIA_LIST))
            return &job->task->args[i];
    return NULL;
}

bool ceria__reads_span(const ceria__job *job, size_t index) {
    const ceria_arg *const arg = index < job->in_count ? NULL : ceria__span_arg(job, index);
    return !arg || !(arg->flags & CERIA_OVERWRITES);
}
