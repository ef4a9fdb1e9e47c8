/* Infers a job's predecessors from its views: read after write, write after read, and write after write.
 *
 * If many jobs each follow the same large set of jobs, that would make an edge for every pair. So once
 * enough of them have done so to keep all workers busy, one acts as a join, and later ones follow only
 * that one. */
#include "footprint.h"
#include "schedule.h"

#include <stdlib.h>
#include <string.h>

enum {
    REGIONS_BETWEEN_SWEEPS = 8192,
    MANY_PREDECESSORS = 64,
    MIN_SUCCESSORS = 32,
    SUCCESSORS_PER_WORKER = 4
};

typedef struct linker {
    ceria__scope *scope;
    const ceria__pool *pool;
    ceria__job *job;
    uint64_t id;
    unsigned edges;
    ceria__schedule *schedule; /* in a batch, the edges go here */
    uint64_t first_sequence;
    const ceria__region *written; /* the region of the current view, or NULL if the view is only read */
    size_t writers;               /* writers that the current view has met */
} linker;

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

static bool add_successor(ceria__job *job, linker *link) {
    const size_t count = ceria__successor_count(job);
    if (count && ceria__successors(job)[count - 1] == link->job)
        return true;
    if (!make_room(job, count))
        return false;
    ceria__successors(job)[count] = link->job;
    if (ceria__has_far_successors(job))
        job->successors.far.count = count + 1;
    else
        job->near_count++;
    link->edges++;
    return true;
}

/* Only the holder of the order lock sets CERIA__LINKING. Other threads wait until it is clear. */
static CERIA__INLINE bool follow(linker *link, uint64_t id) {
    if (!id || id == link->id)
        return true;
    ceria__job *const earlier = ceria__record_of(link->pool, id);
    uint64_t state = atomic_load_explicit(&earlier->state, memory_order_acquire);
    if (link->schedule)
        return !ceria__is_pending_state(state, id) ||
               ceria__plan_edge(link->schedule,
                                ceria__load_relaxed(&earlier->sequence) - link->first_sequence);
    do {
        if (!ceria__is_pending_state(state, id))
            return true;
    } while (!atomic_compare_exchange_weak(&earlier->state, &state, state | CERIA__LINKING));
    const bool is_added = add_successor(earlier, link);
    atomic_store_explicit(&earlier->state, state, memory_order_release);
    return is_added;
}

static bool should_act_as_join(const linker *link, uint16_t *followers) {
    if (++*followers < MIN_SUCCESSORS + SUCCESSORS_PER_WORKER * link->scope->scheduler->worker_count)
        return false;
    *followers = 0;
    return true;
}

static bool follow_users(ceria__region *region, void *context) {
    linker *const link = context;
    if (!region->value && !region->list_count) {
        link->scope->sweep_debt += !region->is_alone;
        return true;
    }
    if (!follow(link, region->value))
        return false;
    link->writers += region->value != 0;
    if (!link->written)
        return true;
    region->wide_reads = 0;
    for (size_t i = 0; i < region->list_count; i++)
        if (!follow(link, region->list[i]))
            return false;
    /* A later user of these bytes will follow this job, and through it all of the earlier users. */
    if (region == link->written || ceria__area_covers(&link->written->area, &region->area))
        region->value = region->list_count = 0;
    if (CERIA__RARELY(region->list_count > MANY_PREDECESSORS) &&
        should_act_as_join(link, &region->wide_writes)) {
        region->list[0] = link->id;
        region->list_count = 1;
    }
    return true;
}

static bool forget_covered_writer(ceria__region *region, void *area) {
    if (ceria__area_covers(area, &region->area))
        region->value = 0;
    return true;
}

static bool drop_ended_users(ceria__region *region, void *pool) {
    size_t kept = 0;
    for (size_t i = 0; i < region->list_count; i++)
        if (ceria__is_pending(pool, region->list[i]))
            region->list[kept++] = region->list[i];
    region->list_count = kept;
    if (region->value && !ceria__is_pending(pool, region->value))
        region->value = 0;
    return kept || region->value;
}

static bool add_reader(ceria__scope *scope, ceria__region *region, uint64_t id) {
    if (region->list_count == region->list_capacity) {
        drop_ended_users(region, scope->pool);
        if (2 * region->list_count > region->list_capacity)
            region->list_capacity = region->list_count; /* grow now, so that dropping stays rare */
    }
    return ceria__append_to_region(region, id);
}

static bool order_view(linker *link, ceria_span span, bool is_written) {
    ceria__regions *const regions = &link->scope->regions;
    const ceria_area area = ceria_span_area(&span);
    if (!area.width)
        return true;
    const size_t count = regions->count;
    ceria__region *const region = ceria__make_region(regions, &area);
    if (!region)
        return false;
    link->scope->sweep_debt += regions->count - count;
    link->written = is_written ? region : NULL;
    link->writers = 0;
    if (!ceria__visit_around(regions, region, follow_users, link))
        return false;
    if (is_written) {
        region->value = link->id;
        return true;
    }
    if (CERIA__RARELY(link->writers > MANY_PREDECESSORS) && should_act_as_join(link, &region->wide_reads)) {
        ceria__visit_around(regions, region, forget_covered_writer, &region->area);
        region->value = link->id;
    }
    region->wide_writes = 0;
    return add_reader(link->scope, region, link->id);
}

/* Forgets the regions whose jobs have all ended, once there may be many. */
static void sweep(ceria__scope *scope) {
    if (scope->sweep_debt < REGIONS_BETWEEN_SWEEPS + scope->regions.count / 2)
        return;
    ceria__filter_regions(&scope->regions, drop_ended_users, scope->pool);
    scope->sweep_debt = 0;
}

static CERIA__INLINE bool order(linker *link) {
    const ceria__job *job = link->job;
    sweep(link->scope);
    for (size_t i = 0; i < job->wait_count; i++)
        if (!follow(link, ceria__job_waits(job)[i]))
            return false;
    for (size_t number = 1; job; number++) {
        for (size_t i = 0; i < ceria__view_count(job); i++)
            if (!order_view(link, ceria__used_span(job, i), i >= job->in_count))
                return false;
        const ceria__job_ops *const ops = CERIA__RARELY(job->kind) ? ceria__ops_of(link->job) : NULL;
        job = ops && ops->member ? ops->member(link->job, number) : NULL;
    }
    return true;
}

bool ceria__order_job(ceria__scope *scope, ceria__job *job, unsigned *edges) {
    linker link = {.scope = scope, .pool = scope->pool, .job = job, .id = ceria__job_id(job)};
    const bool is_ordered = order(&link);
    *edges = link.edges;
    return is_ordered;
}

bool ceria__order_in_batch(ceria__scope *scope, ceria__job *job, ceria__schedule *schedule, uint64_t first) {
    return order(&(linker){scope, scope->pool, job, ceria__job_id(job), 0, schedule, first, NULL, 0});
}
