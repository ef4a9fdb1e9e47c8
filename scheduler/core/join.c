#include "join.h"

#include "scheduler.h"

#include <stdlib.h>
#include <string.h>

static bool make_room(ceria__job *job, size_t count) {
    const bool is_far = ceria__has_far_successors(job);
    if (count < (is_far ? job->successors.far.capacity : CERIA__NEAR_SUCCESSORS))
        return true;
    const size_t capacity = 2 * count + CERIA__NEAR_SUCCESSORS;
    ceria__job **const jobs = realloc(is_far ? job->successors.far.jobs : NULL, capacity * sizeof *jobs);
    if (!jobs)
        return false;
    if (!is_far)
        memcpy(jobs, job->successors.near, sizeof job->successors.near);
    job->near_count = CERIA__NEAR_SUCCESSORS + 1;
    job->successors.far.jobs = jobs;
    job->successors.far.capacity = capacity;
    return true;
}

static bool add_successor(ceria__job *job, ceria__job *later, unsigned *edges) {
    const size_t count = ceria__successor_count(job);
    if (count && ceria__successors(job)[count - 1] == later)
        return true;
    if (!make_room(job, count))
        return false;
    ceria__successors(job)[count] = later;
    if (ceria__has_far_successors(job))
        job->successors.far.count = count + 1;
    else
        job->near_count++;
    ++*edges;
    return true;
}

/* Only the holder of the order lock sets CERIA__LINKING. Other threads wait until it is clear. */
bool ceria__add_edge(const ceria__pool *pool, uint64_t id, ceria__job *later, unsigned *edges) {
    ceria__job *const earlier = ceria__record_of(pool, id);
    uint64_t state = atomic_load_explicit(&earlier->state, memory_order_acquire);
    do {
        if (!ceria__is_pending_state(state, id))
            return true;
    } while (!atomic_compare_exchange_weak(&earlier->state, &state, state | CERIA__LINKING));
    const bool is_added = add_successor(earlier, later, edges);
    atomic_store_explicit(&earlier->state, state, memory_order_release);
    return is_added;
}

static void mark_ended(ceria__job *join) {
    const uint64_t id = ceria__job_id(join);
    uint64_t state = id;
    for (unsigned turn = 0; !atomic_compare_exchange_weak(&join->state, &state, id | CERIA__ENDED);
         state = id)
        ceria__back_off(turn++);
}

static void release_successors(ceria__job *job, ceria__job_list *joins, ceria__job_list *ready) {
    ceria__job **const successors = ceria__successors(job);
    for (size_t i = 0, count = ceria__successor_count(job); i < count; i++) {
        ceria__job *const later = successors[i];
        if (atomic_fetch_sub(&later->blockers, 1) == 1)
            ceria__append_job(later->kind == CERIA__JOIN ? joins : ready, later);
    }
}

static void clear_successors(ceria__job *job) {
    if (ceria__has_far_successors(job))
        free(job->successors.far.jobs);
    job->near_count = 0;
}

void ceria__pass_joins(ceria__job_cache *cache, ceria__job_list *joins, ceria__job_list *ready) {
    for (ceria__job *join; (join = ceria__shift_job(joins));) {
        if (ceria__is_graph_scope(join->scope)) { /* it is passed again in the next round */
            ceria__store_relaxed(&join->blockers, (unsigned)join->range[CERIA__JOIN_EDGES]);
            release_successors(join, joins, ready);
        } else {
            mark_ended(join);
            atomic_fetch_sub(&join->scope->pending_joins, 1);
            release_successors(join, joins, ready);
            clear_successors(join);
            ceria__give_record(join->scope->pool, cache, join);
        }
    }
}

/* The lock of the pool's own cache of records. */
static ceria__lock *cache_lock(ceria__scope *scope) {
    return ceria__is_graph_scope(scope) ? &scope->lock : &scope->scheduler->root.lock;
}

static void discard(ceria__scope *scope, ceria__job_list *joins) {
    ceria__take_lock(cache_lock(scope));
    ceria__pass_joins(&scope->pool->cache, joins, &(ceria__job_list){0});
    ceria__unlock(cache_lock(scope));
}

ceria__job *ceria__begin_join(const ceria__job *job) {
    ceria__scope *const scope = job->scope;
    ceria__take_lock(cache_lock(scope));
    ceria__job *const join = ceria__take_record(scope->pool, &scope->pool->cache);
    ceria__unlock(cache_lock(scope));
    if (!join)
        return NULL;
    scope->join_count++;
    atomic_fetch_add(&scope->pending_joins, 1);
    join->kind = CERIA__JOIN;
    join->scope = scope;
    join->near_count = 0;
    ceria__store_relaxed(&join->blockers, CERIA__UNORDERED);
    atomic_store_explicit(&join->sequence, ceria__load_relaxed(&job->sequence), memory_order_release);
    atomic_store_explicit(&join->state, ceria__job_id(join) + CERIA__GENERATION, memory_order_release);
    return join;
}

bool ceria__count_join_edges(ceria__job *join, unsigned edges) {
    join->range[CERIA__JOIN_EDGES] = edges;
    return atomic_fetch_sub(&join->blockers, CERIA__UNORDERED - edges) == CERIA__UNORDERED - edges;
}

bool ceria__end_join(ceria__job *join, unsigned edges) {
    if (!ceria__count_join_edges(join, edges))
        return true;
    discard(join->scope, &(ceria__job_list){join, join, 1});
    return false;
}

bool ceria__make_join(const ceria__job *job, const uint64_t *earlier, size_t count, uint64_t *id) {
    ceria__job *const join = ceria__begin_join(job);
    if (!join)
        return false;
    *id = ceria__job_id(join);
    unsigned edges = 0;
    bool is_linked = true;
    for (size_t i = 0; i < count && is_linked; i++)
        is_linked = ceria__add_edge(job->scope->pool, earlier[i], join, &edges);
    if (!ceria__end_join(join, edges))
        *id = 0;
    return is_linked;
}

void ceria__drop_joins_after(ceria__job *job) {
    ceria__job_list joins = {0};
    release_successors(job, &joins, &joins);
    clear_successors(job);
    discard(job->scope, &joins);
}
