/* Gives a job an edge from each pending job that it must follow, because of its views or its wait_for. */
#include "footprint.h"
#include "join.h"
#include "schedule.h"

typedef struct linker {
    ceria__pool *pool;
    ceria__job *job;
    unsigned edges;
    ceria__schedule *schedule; /* in a batch, the job's edges go here */
    uint64_t first_sequence;
} linker;

/* For a batch, the jobs before it count as ended. The sequence number is read first, because the record may
 * be used again at any moment. */
static inline bool is_pending(void *context, uint64_t id) {
    const linker *const link = context;
    const ceria__job *const job = ceria__record_of(link->pool, id);
    return (!link->schedule || atomic_load(&job->sequence) >= link->first_sequence) &&
           ceria__is_pending_state(atomic_load(&job->state), id);
}

static bool plan_edge(const linker *link, uint64_t id) {
    const ceria__job *const earlier = ceria__record_of(link->pool, id);
    return ceria__plan_edge(link->schedule,
                            earlier->kind == CERIA__JOIN
                                ? earlier->range[CERIA__JOIN_NUMBER]
                                : ceria__load_relaxed(&earlier->sequence) - link->first_sequence);
}

/* A batch's join nodes get real edges too, because jobs after the batch may follow them. */
static bool join(void *context, const uint64_t *earlier, size_t count, uint64_t *id) {
    const linker *const link = context;
    if (!ceria__make_join(link->job, earlier, count, id))
        return false;
    for (size_t i = 0; link->schedule && i < count; i++)
        if (!plan_edge(link, earlier[i]))
            return false;
    return !link->schedule ||
           ceria__plan_join(link->schedule, &ceria__record_of(link->pool, *id)->range[CERIA__JOIN_NUMBER]);
}

static const ceria__graph_ops graph_ops = {.max_direct = 4, .min_subtree = 8, is_pending, join};

static bool follow(linker *link, uint64_t id) {
    return link->schedule ? plan_edge(link, id) : ceria__add_edge(link->pool, id, link->job, &link->edges);
}

static CERIA__INLINE ceria_area used_area(const ceria__job *job, size_t view) {
    const ceria_span span = ceria__used_span(job, view);
    return ceria_span_area(&span);
}

static CERIA__INLINE bool may_conflict(const ceria__job *job, size_t view, const ceria__graph_ops *ops,
                                       void *context) {
    const ceria_area area = used_area(job, view);
    return ceria__may_conflict(&job->scope->conflicts, ops, context, &area, view >= job->in_count);
}

static CERIA__INLINE bool find_in_view(ceria__conflicts *conflicts, linker *link, const ceria__job *job,
                                       size_t view) {
    const ceria_area area = used_area(job, view);
    return ceria__find_conflicts(conflicts, &graph_ops, link, &area, view >= job->in_count);
}

void ceria__begin_ordering(ceria__job *job) {
    ceria__begin_conflicts(&job->scope->conflicts, &graph_ops,
                           &(linker){.pool = job->scope->pool, .job = job});
}

bool ceria__find_view_conflicts(ceria__job *job, size_t view) {
    return find_in_view(&job->scope->conflicts, &(linker){.pool = job->scope->pool, .job = job}, job, view);
}

static bool find_conflicts(ceria__conflicts *conflicts, linker *link) {
    const ceria__job_ops *const ops = CERIA__RARELY(link->job->kind) ? ceria__ops_of(link->job) : NULL;
    const ceria__job *job = link->job;
    for (size_t number = 1; job; number++) {
        for (size_t i = 0; i < ceria__view_count(job); i++)
            if (!find_in_view(conflicts, link, job, i))
                return false;
        job = ops && ops->member ? ops->member(link->job, number) : NULL;
    }
    return true;
}

static CERIA__INLINE bool follow_waits(linker *link) {
    const uint64_t *const waits = ceria__job_waits(link->job);
    for (size_t i = 0, count = link->job->wait_count; i < count; i++)
        if (waits[i] && is_pending(link, waits[i]) && !follow(link, waits[i]))
            return false;
    return true;
}

static CERIA__INLINE bool order(ceria__conflicts *conflicts, linker *link) {
    const ceria__job *const job = link->job;
    if (!job->kind && !ceria__view_count(job) && job->wait_count <= graph_ops.max_direct)
        return follow_waits(link);
    ceria__begin_conflicts(conflicts, &graph_ops, link);
    if (!find_conflicts(conflicts, link) ||
        (job->wait_count &&
         !ceria__find_listed(conflicts, &graph_ops, link, ceria__job_waits(job), job->wait_count)))
        return false;
    for (size_t i = 0; i < conflicts->found_count; i++)
        if (!follow(link, conflicts->found[i]))
            return false;
    ceria__commit_conflicts(conflicts, ceria__job_id(job));
    return true;
}

bool ceria__order_job(ceria__scope *scope, ceria__job *job, unsigned *edges) {
    linker link = {.pool = scope->pool, .job = job};
    const bool is_ordered = order(&scope->conflicts, &link);
    *edges = link.edges;
    return is_ordered;
}

bool ceria__follows_none(ceria__scope *scope, const ceria__job *job) {
    linker link = {.pool = scope->pool};
    for (size_t i = 0; i < job->wait_count; i++)
        if (ceria__job_waits(job)[i] && is_pending(&link, ceria__job_waits(job)[i]))
            return false;
    for (size_t i = 0; i < ceria__view_count(job); i++)
        if (may_conflict(job, i, &graph_ops, &link))
            return false;
    return true;
}

typedef struct comparison {
    const ceria__job *other;
    uint64_t sought, shared; /* `shared` is the last job that `other` was found to follow */
} comparison;

static bool is_sought(void *context, uint64_t id) {
    comparison *const self = context;
    self->shared = id == self->sought ? id : self->shared;
    return id == self->sought;
}

/* True if `other` follows job `id`. In a graph, whose edges last, that may also be through a few other jobs.
 */
static bool is_followed(comparison *self, uint64_t id, size_t *budget) {
    static const ceria__graph_ops ops = {.is_pending = is_sought};
    self->sought = id;
    for (size_t i = 0; self->shared != id && i < ceria__view_count(self->other); i++)
        may_conflict(self->other, i, &ops, self);
    if (self->shared == id)
        return true;
    ceria__job *const job = ceria__record_of(self->other->scope->pool, id);
    for (size_t i = 0; *budget && i < ceria__successor_count(job); i++) {
        --*budget;
        if (is_followed(self, ceria__job_id(ceria__successors(job)[i]), budget))
            return true;
    }
    return false;
}

/* True if job `id` is pending and `other` is not known to follow it. */
static bool is_pending_and_unshared(void *context, uint64_t id) {
    enum { MOST_SEARCHED = 64 };
    comparison *const self = context;
    size_t budget = ceria__is_graph_scope(self->other->scope) ? MOST_SEARCHED : 0;
    return is_pending(&(linker){.pool = self->other->scope->pool}, id) && !is_followed(self, id, &budget);
}

/* True if a view of `other` has all the conflicts of this one. */
static bool is_covered(const ceria__job *job, size_t view, const ceria__job *other) {
    const ceria_area area = used_area(job, view);
    for (size_t i = view < job->in_count ? 0 : other->in_count; i < ceria__view_count(other); i++) {
        const ceria_area other_area = used_area(other, i);
        if (ceria__area_covers(&other_area, &area))
            return true;
    }
    return false;
}

bool ceria__waits_no_longer(const ceria__job *job, size_t view_count, const ceria__job *other) {
    static const ceria__graph_ops ops = {.is_pending = is_pending_and_unshared};
    comparison self = {.other = other};
    for (size_t i = 0; i < view_count; i++)
        if (may_conflict(job, i, &ops, &self) && !is_covered(job, i, other))
            return false;
    return true;
}

bool ceria__order_in_batch(ceria__scope *scope, ceria__job *job, ceria__schedule *schedule, uint64_t first) {
    return order(&scope->conflicts, &(linker){scope->pool, job, 0, schedule, first});
}

void ceria__undo_batch_order(ceria__scope *scope, ceria__job_list jobs) {
    for (ceria__job *job; (job = ceria__shift_job(&jobs));)
        ceria__drop_joins_after(job);
    ceria__clear_conflicts(&scope->conflicts); /* no other job that they name is pending */
}
