/* Tells short jobs from long ones. Handing a job to another core costs several cache misses, so short jobs
 * are left with whoever has them, for as long as they keep flowing. All of this is hints: no result depends
 * on it. */
#ifndef CERIA_BREVITY_H
#define CERIA_BREVITY_H

#include "../scheduler.h"

/* Takes the time of one job in every few. */
void ceria__note_sample(ceria__seat *seat, const ceria__job *job, uint64_t nanoseconds);

/* True for a plain job of a task that was lately seen to be short. */
static inline bool ceria__is_known_brief(const ceria__scope *scope, const ceria__job *job) {
    for (size_t i = 0; i < CERIA__BRIEF_TASKS; i++)
        if (ceria__peek(&scope->brief_tasks[i]) == job->task)
            return !(job->traits & ~(unsigned)CERIA__OWNS_PAYLOAD);
    return false;
}

typedef enum ceria__flow {
    CERIA__NO_BACKLOG,
    CERIA__FLOWING,   /* jobs pass quickly without this seat */
    CERIA__UNDECIDED, /* look again soon */
    CERIA__STALLED,
} ceria__flow;

/* For a scope of short jobs. It reads the lines that the scope's own threads write only now and then. */
ceria__flow ceria__watch_flow(ceria__scope *scope);

/* Waits a moment for a chain of jobs that could be fused to grow. True if it did, or another seat took it. */
bool ceria__is_growing(const ceria__scope *scope);

#endif
