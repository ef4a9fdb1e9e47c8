/* Tells short jobs from long ones. Handing a job to another core costs several cache misses, so short jobs
 * are left with whoever has them, for as long as they keep flowing. All of this is hints: no result depends
 * on it. */
#ifndef CERIA_GRANULARITY_H
#define CERIA_GRANULARITY_H

#include "scheduler.h"

/* Takes the time of one job in every few. */
void ceria__note_sample(ceria__worker *worker, const ceria__job *job, uint64_t nanoseconds);

/* True for a plain job of a task that was lately seen to be short. */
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

/* For a scope of short jobs. It reads the lines that the scope's own threads write only now and then. */
ceria__flow ceria__watch_flow(ceria__scope *scope);

/* Waits a moment for a chain of jobs that could be fused to grow. True if it did, or another worker took it.
 */
bool ceria__is_growing(const ceria__scope *scope);

#endif
