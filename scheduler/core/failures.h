/* The failures of a scope, and the later jobs that must be skipped because of them.
 *
 * A job that fails or is cancelled is a "cause", and its outputs are marked as poisoned. The cause and the
 * jobs skipped because of it form a "branch". Once a wait has reported any job of a branch, jobs spawned
 * after that wait are no longer skipped for it. */
#ifndef CERIA_FAILURES_H
#define CERIA_FAILURES_H

#include "../base/regions.h"
#include "job.h"
#include "spawn_errors.h"

typedef struct ceria__failures {
    ceria__lock lock;
    struct ceria__failure *list;
    size_t count, capacity;
    size_t first_needed; /* earlier entries can no longer make a job be skipped */
    uint64_t *forgotten; /* for each record of the pool, the last id that was dropped from `list` */
    size_t forgotten_count;
    size_t prune_count;   /* `count` after the last pruning, plus the entries that it had to examine */
    size_t vain_looks;    /* marks that searches have passed over since */
    size_t open_branches; /* branches that no wait has reported */
    bool has_marks;       /* some failure may still cause a skip */
    ceria__regions by_id; /* one byte at each job's id; value: its place in `list` */
    ceria__regions marks; /* the poisoned outputs; list: the ids of their jobs */
    bool has_overflowed;  /* a failure could not be stored, so all jobs are skipped until ceria_wait_all */
    ceria__spawn_error spawn_errors;
    ceria_error unreported; /* a cause whose branch is closed, kept for the next ceria_wait_all */
    uint64_t unreported_id;
} ceria__failures;

void ceria__note_spawn_error(struct ceria__scope *scope, const ceria_error *reason);
void ceria__note_failure(const ceria__job *job, const ceria_error *reason);

/* If the job depends on a failure, records it as skipped and returns CERIA_SKIPPED. */
ceria_status ceria__check_inputs(const ceria__job *job, ceria_error *error);
bool ceria__will_be_skipped(const ceria__job *job);

/* The result of a wait for an ended job, for an area that no job is using, and for all jobs of a scope. */
ceria_status ceria__report_job(struct ceria__scope *scope, uint64_t id, ceria_error *error);
ceria_status ceria__report_area(struct ceria__scope *scope, const ceria_area *area, ceria_error *error);
ceria_status ceria__report_all(struct ceria__scope *scope, ceria_error *error);

/* For the memory of a buffer that is being freed. */
void ceria__clear_poison(struct ceria__scope *scope, const ceria_area *area);

/* The scope must have no pending jobs. */
void ceria__forget_failures(struct ceria__scope *scope);

#endif
