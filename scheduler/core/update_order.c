/* Gives a job with updates that commute its edges. updates.h describes them. */
#include "accumulators.h"
#include "footprint.h"
#include "join.h"
#include "updates.h"

#include <stdlib.h>

enum {
    FEWEST_SWEPT_LOCKS = 256,
    LARGE_ACCUMULATORS = 1024, /* bytes */
    LARGE_JOBS_PER_WORKER = 4, /* that may hold their copies at once */
};

/* ---- What the scope keeps ---- */

static size_t ring_length(const ceria__scope *scope) {
    return (size_t)LARGE_JOBS_PER_WORKER * scope->scheduler->worker_count;
}

static ceria__view_lock *lock_in(const ceria__region *region) {
    return (ceria__view_lock *)(uintptr_t)region->value; /* NOLINT(performance-no-int-to-ptr): it was one */
}

static bool keep_if_used(ceria__region *region, void *pool) {
    ceria__view_lock *const lock = lock_in(region);
    if (pool && lock && lock->after && ceria__is_pending(pool, lock->after))
        return true;
    free(lock);
    return false;
}

static bool prepare_scope(ceria__scope *scope) {
    if (!scope->updates)
        scope->updates = calloc(1, sizeof *scope->updates + ring_length(scope) * sizeof(uint64_t));
    ceria__updates *const updates = scope->updates;
    if (updates && updates->view_locks.count >= updates->sweep_count + FEWEST_SWEPT_LOCKS) {
        ceria__filter_regions(&updates->view_locks, keep_if_used, scope->pool);
        updates->sweep_count = 2 * updates->view_locks.count;
    }
    return updates != NULL;
}

void ceria__forget_updates(ceria__scope *scope) {
    if (!scope->updates)
        return;
    ceria__filter_regions(&scope->updates->view_locks, keep_if_used, NULL);
    ceria__clear_regions(&scope->updates->view_locks);
    free(scope->updates);
}

void ceria__free_update(ceria__job *job) {
    free(ceria__update_of(job));
}

/* ---- Finding what the job must follow ---- */

typedef struct orderer {
    ceria__scope *scope;
    ceria__job *job;
    ceria__update *update;
    size_t plain_changes; /* those of the conflicts' changes that come from views without updates */
    size_t first_late;    /* what was found from here on is for the accumulators */
    bool starts_early, is_large;
} orderer;

static ceria__view_lock *lock_of(ceria__updates *updates, const ceria_area *area) {
    ceria__region *const region = ceria__make_region(&updates->view_locks, area);
    if (region && !region->value)
        region->value = (uintptr_t)calloc(1, sizeof(ceria__view_lock));
    return region ? lock_in(region) : NULL;
}

/* The job continues a group if that group is all that it would have to follow. */
static bool find_group(const orderer *self, size_t view) {
    ceria__conflicts *const conflicts = &self->scope->conflicts;
    const ceria_span span = ceria__used_span(self->job, view);
    const ceria_area area = ceria_span_area(&span);
    if (!area.width)
        return true;
    ceria__view_lock *const lock = lock_of(self->scope->updates, &area);
    const size_t first = conflicts->found_count;
    if (!lock || !ceria__find_view_conflicts(self->job, view))
        return false;
    const size_t count = conflicts->found_count - first;
    const uint64_t head = count ? conflicts->found[first] : 0;
    const bool continues = count == 1 && head == lock->after;
    struct ceria__locked_view *const own = &self->update->views[self->update->view_count++];
    *own = (struct ceria__locked_view){lock, continues ? lock->before : head, continues ? head : 0,
                                       conflicts->change_count};
    conflicts->found_count = first;
    return count < 2 || ceria__make_join(self->job, conflicts->found + first, count, &own->before);
}

static bool find_all(orderer *self) {
    const ceria__conflicts *const conflicts = &self->scope->conflicts;
    ceria__job *const job = self->job;
    ceria__begin_ordering(job);
    for (size_t i = 0; i < ceria__view_count(job); i++)
        if (!ceria__update_flags(job, i) && !ceria__find_view_conflicts(job, i))
            return false;
    self->plain_changes = conflicts->change_count;
    for (size_t i = job->in_count; i < ceria__view_count(job); i++)
        if (ceria__update_flags(job, i) == CERIA_ANY_ORDER && !find_group(self, i))
            return false;
    self->first_late = conflicts->found_count;
    self->is_large = job->flags & CERIA__HAS_CHUNKS;
    for (size_t i = job->in_count; i < ceria__view_count(job); i++) {
        const size_t first = conflicts->found_count;
        if (ceria__update_flags(job, i) != CERIA_ACCUMULATES)
            continue;
        if (!ceria__find_view_conflicts(job, i))
            return false;
        self->starts_early |=
            conflicts->found_count > first && (ceria__reads_span(job, i) || job->flags & CERIA__IS_PARTITION);
        self->is_large |= job->spans[i].rows * job->spans[i].row_bytes > LARGE_ACCUMULATORS;
    }
    return true;
}

/* ---- Edges ---- */

static bool follow(const orderer *self, uint64_t id, ceria__job *later, unsigned *edges) {
    return !id || ceria__add_edge(self->scope->pool, id, later, edges);
}

static uint64_t *oldest_large(const orderer *self) {
    ceria__updates *const updates = self->scope->updates;
    return &updates->recent_large[updates->large_count % ring_length(self->scope)];
}

/* A body that ran early holds its copies until its turn comes, so few with large ones may run ahead. */
static bool link_start(const orderer *self, ceria__job *start, unsigned *edges) {
    bool is_linked =
        !self->starts_early || !self->is_large || follow(self, *oldest_large(self), start, edges);
    for (size_t i = 0; i < self->first_late && is_linked; i++)
        is_linked = follow(self, self->scope->conflicts.found[i], start, edges);
    for (size_t i = 0; i < self->update->view_count && is_linked; i++)
        is_linked = follow(self, self->update->views[i].before, start, edges);
    for (size_t i = 0; i < self->job->wait_count && is_linked; i++)
        is_linked = follow(self, ceria__job_waits(self->job)[i], start, edges);
    return is_linked;
}

static bool link_end(const orderer *self, uint64_t user, unsigned *edges) {
    const ceria__conflicts *const conflicts = &self->scope->conflicts;
    bool is_linked = true;
    for (size_t i = self->first_late; i < conflicts->found_count && is_linked; i++)
        is_linked = follow(self, conflicts->found[i], self->job, edges);
    for (size_t i = 0; i < self->update->view_count && is_linked; i++) {
        uint64_t *const after = &self->update->views[i].after;
        if (*after)
            is_linked = ceria__make_join(self->job, (const uint64_t[]){*after, user}, 2, after);
        else
            *after = user;
    }
    return is_linked;
}

static void commit(const orderer *self, uint64_t user) {
    ceria__conflicts *const conflicts = &self->scope->conflicts;
    size_t change = self->plain_changes;
    ceria__commit_changes(conflicts, 0, change, user);
    for (size_t i = 0; i < self->update->view_count; i++) {
        const struct ceria__locked_view *const own = &self->update->views[i];
        own->lock->before = own->before;
        own->lock->after = own->after;
        ceria__commit_changes(conflicts, change, own->end_change, own->after);
        change = own->end_change;
    }
    ceria__commit_changes(conflicts, change, conflicts->change_count, ceria__job_id(self->job));
    if (self->starts_early && self->is_large) {
        *oldest_large(self) = ceria__job_id(self->job);
        self->scope->updates->large_count++;
    }
}

static void launch_early_start(const orderer *self, ceria__job *start, unsigned edges,
                               ceria__job_list *ready) {
    self->update->early_start = start;
    start->kind = CERIA__EARLY_START;
    start->flags &= CERIA__OWNS_PAYLOAD;
    start->priority = self->job->priority;
    start->spans = (ceria_span *)(void *)self->job;
    if (ceria__count_join_edges(start, edges))
        ceria__append_job(ready, start);
}

/* Returns false without memory. The job keeps `update` if it becomes a CERIA__UPDATE_JOB. */
static bool link_all(const orderer *self, unsigned *edges, ceria__job_list *ready) {
    ceria__job *const job = self->job, *const early = self->starts_early ? ceria__begin_join(job) : NULL;
    if (self->starts_early && !early)
        return false;
    ceria__extras *const extras = ceria__extras_of(job);
    /* A callback runs before any job that depends on its own. */
    const uint64_t user = ceria__job_id(early && !extras->done ? early : job);
    unsigned early_edges = 0;
    if (!link_start(self, early ? early : job, early ? &early_edges : edges) ||
        !link_end(self, user, edges)) {
        ceria__drop_joins_after(job);
        if (early)
            ceria__end_join(early, early_edges);
        return false;
    }
    commit(self, user);
    if (early || self->update->view_count) {
        job->kind = CERIA__UPDATE_JOB;
        extras->kind_data = self->update;
    }
    if (early) {
        ++*edges; /* which the early start takes away itself */
        launch_early_start(self, early, early_edges, ready);
    }
    return true;
}

bool ceria__order_update(ceria__scope *scope, ceria__job *job, unsigned *edges, ceria__job_list *ready) {
    const bool is_alone = (job->kind == CERIA__FUSIBLE_JOB || job->kind == CERIA__BUNDLING_JOB) &&
                          !ceria__extras_of(job)->kind_data;
    if ((job->kind != CERIA__PLAIN_JOB && !is_alone) || scope->scheduler->checks)
        return ceria__order_job(scope, job, edges);
    const size_t most_locks = job->flags & CERIA__ANY_ORDER ? job->out_count : 0;
    ceria__update *const update = malloc(sizeof *update + most_locks * sizeof *update->views);
    if (!update)
        return false;
    *update = (ceria__update){0};
    orderer self = {.scope = scope, .job = job, .update = update};
    const bool is_ordered = prepare_scope(scope) && find_all(&self) && link_all(&self, edges, ready);
    if (ceria__update_of(job) != update)
        free(update);
    return is_ordered;
}
