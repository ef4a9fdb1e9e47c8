/* Tells fine-grained jobs from coarse ones. Handing a job to another core costs several cache misses, so
 * fine-grained jobs stay on one thread as long as they keep moving. These are only estimates: no result
 * depends on them. */
#ifndef CERIA_GRANULARITY_H
#define CERIA_GRANULARITY_H

#include "scheduler.h"

/* Records how long a job took. Workers time one job in every few. */
void ceria__note_sample(ceria__worker *worker, const ceria__job *job, uint64_t nanoseconds);

/* True for a single call of a task that was recently measured as fine-grained. */
static inline bool ceria__is_known_fine_grained(const ceria__scope *scope, const ceria__job *job) {
    for (size_t i = 0; i < CERIA__FINE_GRAINED_TASKS; i++)
        if (ceria__load_relaxed(&scope->fine_grained_tasks[i]) == job->task)
            return ceria__is_single_call(job);
    return false;
}

typedef enum ceria__flow {
    CERIA__NO_BACKLOG,
    CERIA__FLOWING,   /* jobs pass quickly without this worker */
    CERIA__UNDECIDED, /* look again soon */
    CERIA__STALLED,
} ceria__flow;

/* Tells an idle worker whether a backlog of fine-grained jobs is moving without it. It seldom reads the cache
 * lines that the scope's own threads write. */
ceria__flow ceria__watch_flow(ceria__scope *scope);

/* Waits briefly for a chain of fusible jobs to grow. Returns true if it grew, or if another worker took it.
 */
bool ceria__is_growing(const ceria__scope *scope);

#endif
