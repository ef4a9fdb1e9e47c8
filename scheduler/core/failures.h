/* What went wrong in a scope, and which later jobs must be skipped for it.
 *
 * A failed or cancelled job is the cause of a branch, which the jobs skipped on its account join. Once a wait
 * has told of any job in a branch, jobs spawned after that are no longer skipped for it. */
#ifndef CERIA_FAILURES_H
#define CERIA_FAILURES_H

#include "../base/regions.h"
#include "job.h"
#include "spawn_errors.h"

typedef struct ceria__failures {
    ceria__lock lock;
    struct ceria__failure *list;
    size_t count, capacity;
    size_t first_needed; /* those before it can skip no job any more */
    uint64_t *forgotten; /* for each record of the pool, the last id that was dropped from `list` */
    size_t forgotten_count;
    size_t prune_count;   /* `count` after the last tidying, plus what that had to keep or pass over */
    size_t open_branches; /* that no wait has told of */
    bool has_marks;       /* some failure may still cause a skip */
    ceria__regions by_id; /* one byte at each job's id; value: its place in `list` */
    ceria__regions marks; /* the jobs' outputs; list: their ids */
    bool has_overflowed;  /* a failure could not be kept, so all jobs are skipped until a wait for all */
    ceria__spawn_error spawn_errors;
    ceria_error unreported; /* a cause that has no open branch, for the next wait for all */
    uint64_t unreported_id;
} ceria__failures;

void ceria__note_spawn_error(struct ceria__scope *scope, const ceria_error *reason);
void ceria__note_failure(const ceria__job *job, const ceria_error *reason);

/* Returns CERIA_SKIPPED, and notes that, if the job depends on a failure. */
ceria_status ceria__check_inputs(const ceria__job *job, ceria_error *error);
bool ceria__will_be_skipped(const ceria__job *job);

/* What a wait says about an ended job, an area that no job is using, or a scope that has drained. */
ceria_status ceria__report_job(struct ceria__scope *scope, uint64_t id, ceria_error *error);
ceria_status ceria__report_area(struct ceria__scope *scope, const ceria_area *area, ceria_error *error);
ceria_status ceria__report_all(struct ceria__scope *scope, ceria_error *error);

/* For the memory of a buffer that is being freed. */
void ceria__clear_poison(struct ceria__scope *scope, const ceria_area *area);

/* For a scope that has drained. */
void ceria__forget_failures(struct ceria__scope *scope);

#endif
