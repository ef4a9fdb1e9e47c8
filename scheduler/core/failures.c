#include "failures.h"

#include "../base/memory.h"
#include "accumulators.h"
#include "buffer.h"
#include "features.h"
#include "footprint.h"

#include <ceria/layer.h>
#include <stdlib.h>
#include <string.h>

enum {
    FAILURES_PER_PRUNING = 512, /* at least; between prunings, jobs also search marks that no longer matter */
    LOOKS_PER_PRUNED = 8,       /* marks searched in vain that pay for pruning one failure or record */
    MAX_FAILURES = 1 << 20,
    KEPT_AFTER_REPORTING = 4096, /* for second waits, and for waits on the other jobs of a branch */
};

typedef struct ceria__failure {
    uint64_t id, sequence;
    uint64_t cause;         /* the job's own id, unless it was skipped */
    uint64_t last_affected; /* for a cause: the last spawn before a wait reported it, or CERIA__NEVER */
    ceria_status status;
    bool is_needed;
    bool is_propagated; /* it repeats another job's or rank's failure, so ceria_wait_all ignores it */
    char *text;         /* the message of a cause, or the name of a skipped task */
} failure;

static ceria__region *entry_of(const ceria__failures *log, uint64_t id) {
    const ceria_area key = ceria__run_area(id, 1);
    return ceria__find_region(&log->by_id, &key);
}

static failure *find(const ceria__failures *log, uint64_t id) {
    const ceria__region *const entry = entry_of(log, id);
    return entry ? &log->list[entry->value] : NULL;
}

/* Returns the failure that made job `id` fail or be skipped, if it still affects a job with this sequence
 * number. */
static failure *cause_for(const ceria__failures *log, uint64_t id, uint64_t sequence) {
    const failure *const found = find(log, id);
    failure *const cause = found ? find(log, found->cause) : NULL;
    return cause && sequence <= cause->last_affected ? cause : NULL;
}

static ceria_status describe(const ceria__failures *log, const failure *job, ceria_error *error) {
    if (job->cause == job->id)
        return ceria_set_error(error, job->status, "%s", job->text);
    const failure *const cause = find(log, job->cause);
    return ceria_set_error(error, CERIA_SKIPPED, "task \"%s\" was skipped because of %s", job->text,
                           cause ? cause->text : "an earlier failure");
}

static ceria_status describe_overflow(ceria_error *error) {
    return ceria_set_error(
        error, CERIA_SKIPPED,
        "too many jobs have failed, so all jobs are skipped until the next ceria_wait_all");
}

static void update_poison_flags(ceria__scope *scope) {
    atomic_store(&scope->has_history, true);
    atomic_store(&scope->has_poison, scope->failures.has_overflowed || scope->failures.has_marks);
}

static bool keep_needed_marks(ceria__region *region, void *log) {
    size_t kept = 0;
    for (size_t i = 0; i < region->list_count; i++) {
        const failure *const job = find(log, region->list[i]);
        if (job && job->is_needed)
            region->list[kept++] = job->id;
    }
    region->list_count = kept;
    return kept > 0;
}

static bool can_affect(const ceria__failures *log, const failure *job, const uint64_t *pending,
                       size_t count) {
    size_t first_later = 0;
    for (size_t end = count; first_later < end;) {
        const size_t middle = (first_later + end) / 2;
        if (pending[middle] <= job->sequence)
            first_later = middle + 1;
        else
            end = middle;
    }
    return cause_for(log, job->id, first_later < count ? pending[first_later] : CERIA__NEVER) != NULL;
}

static bool note_forgotten(ceria__failures *log, uint64_t id) {
    const size_t index = ceria__index_of(id);
    while (index >= log->forgotten_count) {
        const size_t count = log->forgotten_count;
        if (!CERIA_MAKE_ROOM(log->forgotten, count, log->forgotten_count))
            return false;
        memset(log->forgotten + count, 0, (log->forgotten_count - count) * sizeof *log->forgotten);
    }
    log->forgotten[index] = id > log->forgotten[index] ? id : log->forgotten[index];
    return true;
}

static void drop_old(ceria__failures *log) {
    size_t kept = 0;
    for (size_t i = 0; i < log->count; i++) {
        const failure job = log->list[i];
        ceria__region *const entry = entry_of(log, job.id);
        if (job.is_needed || log->count - i <= KEPT_AFTER_REPORTING || !note_forgotten(log, job.id)) {
            entry->value = kept;
            log->list[kept++] = job;
        } else {
            ceria__remove_region(&log->by_id, entry);
            free(job.text);
        }
    }
    log->count = kept;
    log->first_needed = 0;
}

/* Removes the marks that can affect no pending job and no future one. `pending` holds sorted sequence
 * numbers. */
static void prune(ceria__failures *log, const uint64_t *pending, size_t pending_count) {
    size_t needed = 0;
    for (size_t i = log->first_needed; i < log->count; i++)
        needed += log->list[i].is_needed = can_affect(log, &log->list[i], pending, pending_count);
    ceria__filter_regions(&log->marks, keep_needed_marks, log);
    if (log->count >= (size_t)2 * KEPT_AFTER_REPORTING)
        drop_old(log);
    while (log->first_needed < log->count && !log->list[log->first_needed].is_needed)
        log->first_needed++;
    log->prune_count = log->count + needed + pending_count;
    log->vain_looks = 0;
    log->has_marks = log->first_needed < log->count;
}

/* This may move `list`, so pointers into it become invalid. */
static void prune_if_due(ceria__scope *scope) {
    ceria__failures *const log = &scope->failures;
    const size_t cost = log->count + atomic_load(&scope->pool->slab_count) * CERIA__SLAB_JOBS;
    if (scope != &scope->scheduler->root ||
        (log->count < log->prune_count + FAILURES_PER_PRUNING && log->vain_looks < LOOKS_PER_PRUNED * cost))
        return;
    size_t count = 0;
    uint64_t *const pending = ceria__pending_sequences(scope->pool, &count);
    if (pending)
        prune(log, pending, count);
    free(pending);
}

static bool mark(ceria__failures *log, ceria_span span, uint64_t id) {
    const ceria_area area = ceria_span_area(&span);
    ceria__region *const region = area.width ? ceria__make_region(&log->marks, &area) : NULL;
    return !area.width || (region && ceria__append_to_region(region, id));
}

static bool keep(ceria__failures *log, const ceria__job *job, ceria_status status, uint64_t cause,
                 const char *text) {
    const uint64_t id = ceria__job_id(job);
    if (log->count >= MAX_FAILURES || !CERIA_MAKE_ROOM(log->list, log->count, log->capacity))
        return false;
    const ceria_area key = ceria__run_area(id, 1);
    char *const copy = strdup(text);
    ceria__region *const entry = copy ? ceria__make_region(&log->by_id, &key) : NULL;
    if (!entry) {
        free(copy);
        return false;
    }
    entry->value = log->count;
    const bool is_propagated = job->kind == CERIA__ASYNC_JOB;
    log->list[log->count++] = (failure){
        id, ceria__load_relaxed(&job->sequence), cause, CERIA__NEVER, status, true, is_propagated, copy};
    log->open_branches += cause == id;

    for (size_t i = job->in_count; i < ceria__view_count(job) && !is_propagated; i++)
        if (!mark(log, ceria__used_span(job, i), id))
            return false;
    return true;
}

/* Any thread's wait may report a failure and so clear its marks. A bank's owner must still learn of it, so
 * the buffers get a flag too. */
static void note_poisoned_buffers(const ceria__job *job) {
    ceria_scheduler *const scheduler = job->scope->scheduler;
    for (size_t i = job->in_count; job->scope == &scheduler->root && i < ceria__view_count(job); i++) {
        const ceria_area area = ceria_span_area(&job->spans[i]);
        if (area.width)
            ceria__note_poisoned(scheduler, &area);
    }
}

/* This may move `list`, so pointers into it become invalid. */
static bool add(const ceria__job *job, ceria_status status, uint64_t cause, const char *text) {
    ceria__failures *const log = &job->scope->failures;
    prune_if_due(job->scope);
    if (job->scope->scheduler->tracer)
        job->scope->scheduler->features->log_outcome(job->scope->scheduler->tracer, job, status);
    log->has_marks = true;
    note_poisoned_buffers(job);
    const bool is_kept = keep(log, job, status, cause, text);
    log->has_overflowed |= !is_kept;
    return is_kept;
}

void ceria__note_spawn_error(ceria__scope *scope, const ceria_error *reason) {
    ceria__take_lock(&scope->failures.lock);
    ceria__add_spawn_error(&scope->failures.spawn_errors, reason);
    update_poison_flags(scope);
    ceria__unlock(&scope->failures.lock);
}

void ceria__note_failure(const ceria__job *job, const ceria_error *reason) {
    ceria__failures *const log = &job->scope->failures;
    ceria__take_lock(&log->lock);
    if (!add(job, reason->status, ceria__job_id(job), reason->message) && !log->unreported.status)
        log->unreported = *reason;
    update_poison_flags(job->scope);
    ceria__unlock(&log->lock);
}

typedef struct mark_search {
    ceria__failures *log;
    uint64_t sequence;
    failure *cause;
} mark_search;

static bool is_harmless(ceria__region *mark, void *context) {
    mark_search *const search = context;
    for (size_t i = mark->list_count; i-- > 0 && !search->cause;)
        search->cause = cause_for(search->log, mark->list[i], search->sequence);
    search->log->vain_looks += search->cause ? 0 : 1 + mark->list_count;
    return !search->cause;
}

static failure *cause_in(ceria__failures *log, const ceria_area *area, uint64_t sequence) {
    mark_search search = {log, sequence, NULL};
    ceria__visit_overlaps(&log->marks, area, is_harmless, &search);
    return search.cause;
}

static const failure *cause_to_skip(const ceria__job *job) {
    ceria__failures *const log = &job->scope->failures;
    const uint64_t sequence = ceria__load_relaxed(&job->sequence);
    const failure *cause = NULL;
    for (size_t i = 0; i < job->wait_count && !cause; i++)
        cause = cause_for(log, ceria__job_waits(job)[i], sequence);
    for (size_t i = 0; i < ceria__view_count(job) && !cause; i++) {
        const ceria_span span = ceria__used_span(job, i);
        const ceria_area area = ceria_span_area(&span);
        cause = ceria__reads_span(job, i) && !ceria__is_accumulator(job, i) ? cause_in(log, &area, sequence)
                                                                            : NULL;
    }
    return cause;
}

bool ceria__will_be_skipped(const ceria__job *job) {
    if (!atomic_load(&job->scope->has_poison))
        return false;
    ceria__take_lock(&job->scope->failures.lock);
    const bool is_skipped = job->scope->failures.has_overflowed || cause_to_skip(job);
    ceria__unlock(&job->scope->failures.lock);
    return is_skipped;
}

ceria_status ceria__check_inputs(const ceria__job *job, ceria_error *error) {
    if (!atomic_load(&job->scope->has_poison))
        return CERIA_OK;
    ceria__failures *const log = &job->scope->failures;
    ceria__take_lock(&log->lock);
    prune_if_due(job->scope);
    const failure *const cause = cause_to_skip(job);
    ceria_status status = CERIA_OK;
    if (cause && add(job, CERIA_SKIPPED, cause->id, job->task->name))
        status = describe(log, find(log, ceria__job_id(job)), error);
    else if (log->has_overflowed)
        status = describe_overflow(error);
    ceria__unlock(&log->lock);
    return status;
}

ceria_async_job *ceria_async_job_of(const ceria_call *call) {
    return (ceria_async_job *)ceria__frame_in(call->scheduler)->job;
}

ceria_status ceria_awaited_outcome(const ceria_call *call, ceria_error *outcome) {
    const ceria__job *const job = (const ceria__job *)ceria_async_job_of(call);
    ceria__failures *const log = &job->scope->failures;
    if (!atomic_load(&job->scope->has_poison))
        return CERIA_OK;
    ceria__take_lock(&log->lock);
    ceria_status status = CERIA_OK;
    for (size_t i = 0; i < job->wait_count && (!status || status == CERIA_SKIPPED); i++)
        if (cause_for(log, ceria__job_waits(job)[i], ceria__load_relaxed(&job->sequence)))
            status = describe(log, find(log, ceria__job_waits(job)[i]), outcome);
    ceria__unlock(&log->lock);
    return status;
}

typedef struct poisoned_search {
    mark_search marks;
    void (*visit)(const ceria_span *poisoned, void *data);
    void *data;
} poisoned_search;

static bool visit_if_poisoned(ceria__region *region, void *context) {
    poisoned_search *const search = context;
    const ceria_area *const area = &region->area;
    search->marks.cause = NULL;
    const size_t planes = is_harmless(region, &search->marks) ? 0 : ceria_area_planes(area);
    for (size_t z = 0; z < planes; z++) {
        const ceria_area plane = ceria_area_plane(area, z);
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was one */
        search->visit(&(ceria_span){(void *)plane.begin, plane.width, plane.rows, plane.pitch}, search->data);
    }
    return true;
}

ceria_status ceria_find_poisoned(const ceria_call *call, ceria_error *cause,
                                 void (*visit)(const ceria_span *, void *), void *data) {
    const ceria__job *const job = (const ceria__job *)ceria_async_job_of(call);
    ceria__failures *const log = &job->scope->failures;
    if (!atomic_load(&job->scope->has_poison))
        return CERIA_OK;
    ceria__take_lock(&log->lock);
    const failure *const found = cause_to_skip(job);
    const ceria_status status = found ? describe(log, found, cause) : CERIA_OK;
    poisoned_search search = {{log, ceria__load_relaxed(&job->sequence), NULL}, visit, data};
    for (size_t i = 0; visit && i < job->in_count; i++) {
        const ceria_area area = ceria_span_area(&job->spans[i]);
        ceria__visit_overlaps(&log->marks, &area, visit_if_poisoned, &search);
    }
    ceria__unlock(&log->lock);
    return status;
}

ceria_status ceria_poison(const ceria_call *call, const ceria_span *spans, size_t count) {
    const ceria__job *const job = (const ceria__job *)ceria_async_job_of(call);
    ceria__failures *const log = &job->scope->failures;
    ceria__take_lock(&log->lock);
    add(job, call->error->status, ceria__job_id(job), call->error->message);
    for (size_t i = 0; i < count && !log->has_overflowed; i++)
        log->has_overflowed = !mark(log, spans[i], ceria__job_id(job));
    update_poison_flags(job->scope);
    ceria__unlock(&log->lock);
    return call->error->status == CERIA_BUSY ? CERIA_FAILED : call->error->status;
}

static void close_branch(ceria__scope *scope, failure *cause) {
    if (cause->last_affected == CERIA__NEVER) {
        ceria__take_lock(&scope->lock);
        cause->last_affected = ceria__load_relaxed(&scope->spawned);
        ceria__unlock(&scope->lock);
        scope->failures.open_branches--;
    }
}

/* For a job that is not in the list, or for an id of 0. */
static ceria_status describe_absence(const ceria__failures *log, uint64_t id, ceria_error *error) {
    if (id && ceria__index_of(id) < log->forgotten_count && id <= log->forgotten[ceria__index_of(id)])
        return ceria_set_error(
            error, CERIA_NOT_FOUND,
            "the job's outcome is no longer known, because too many jobs have failed since it ended");
    return log->has_overflowed ? describe_overflow(error) : CERIA_OK;
}

static ceria_status report(ceria__scope *scope, const failure *job, uint64_t id, ceria_error *error) {
    ceria__failures *const log = &scope->failures;
    const ceria_status spawn_error = ceria__take_spawn_error(&log->spawn_errors, false, error);
    if (spawn_error || !job)
        return spawn_error ? spawn_error : describe_absence(log, id, error);
    failure *const cause = cause_for(log, job->id, CERIA__NEVER);
    if (cause && cause != job && !cause->is_propagated && !log->unreported.status) {
        describe(log, cause, &log->unreported);
        log->unreported_id = cause->id;
    } else if (log->unreported_id == job->id) {
        log->unreported.status = CERIA_OK;
    }
    if (cause)
        close_branch(scope, cause);
    return describe(log, job, error);
}

static ceria_status finish_report(ceria__scope *scope, ceria_status status) {
    ceria__failures *const log = &scope->failures;
    if (log->has_marks && !log->open_branches && ceria__is_drained(scope))
        prune(log, NULL, 0);
    update_poison_flags(scope);
    ceria__unlock(&log->lock);
    return status;
}

ceria_status ceria__report_job(ceria__scope *scope, uint64_t id, ceria_error *error) {
    if (!atomic_load(&scope->has_history))
        return CERIA_OK;
    ceria__take_lock(&scope->failures.lock);
    return finish_report(scope, report(scope, find(&scope->failures, id), id, error));
}

ceria_status ceria__report_area(ceria__scope *scope, const ceria_area *area, ceria_error *error) {
    if (!atomic_load(&scope->has_poison))
        return CERIA_OK;
    ceria__take_lock(&scope->failures.lock);
    return finish_report(scope, report(scope, cause_in(&scope->failures, area, CERIA__NEVER), 0, error));
}

/* A real failure is reported before a cancellation, and an early one before a late one. */
static bool takes_precedence(const failure *a, const failure *b) {
    const bool is_cancelled = a->status == CERIA_CANCELLED;
    return is_cancelled == (b->status == CERIA_CANCELLED) ? a->sequence < b->sequence : !is_cancelled;
}

ceria_status ceria__report_all(ceria__scope *scope, ceria_error *error) {
    if (!atomic_load(&scope->has_history))
        return CERIA_OK;
    ceria__failures *const log = &scope->failures;
    ceria__take_lock(&log->lock);
    const failure *first = NULL;
    for (size_t i = log->first_needed; i < log->count; i++) {
        failure *const job = &log->list[i];
        if (job->cause == job->id && job->last_affected == CERIA__NEVER) {
            first = !job->is_propagated && (!first || takes_precedence(job, first)) ? job : first;
            close_branch(scope, job);
        }
    }
    ceria_status status = ceria__take_spawn_error(&log->spawn_errors, true, error);
    if (!status && log->unreported.status)
        status = ceria_set_error(error, log->unreported.status, "%s", log->unreported.message);
    else if (!status)
        status = first ? describe(log, first, error) : describe_absence(log, 0, error);
    log->unreported.status = CERIA_OK;
    log->unreported_id = 0;
    log->has_overflowed = false;
    return finish_report(scope, status);
}

static bool clear_mark(ceria__region *mark, void *context) {
    (void)context;
    mark->list_count = 0;
    return true;
}

void ceria__clear_poison(ceria__scope *scope, const ceria_area *area) {
    if (!atomic_load(&scope->has_poison))
        return;
    ceria__take_lock(&scope->failures.lock);
    ceria__visit_overlaps(&scope->failures.marks, area, clear_mark, NULL);
    ceria__unlock(&scope->failures.lock);
}

void ceria__forget_failures(ceria__scope *scope) {
    ceria__failures *const log = &scope->failures;
    for (size_t i = 0; i < log->count; i++)
        free(log->list[i].text);
    free(log->list);
    free(log->forgotten);
    ceria__free_spawn_errors(&log->spawn_errors);
    ceria__clear_regions(&log->by_id);
    ceria__clear_regions(&log->marks);
    memset(log, 0, sizeof *log);
    ceria__store_relaxed(&scope->has_poison, false);
    ceria__store_relaxed(&scope->has_history, false);
}
