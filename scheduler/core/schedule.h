/* Runs a set of short jobs on several workers with no queue and no count per job.
 *
 * The jobs of each level of their graph are dealt out to worklists in equal runs. A worklist is a list of
 * jobs, and of waits for another worklist to get so far, which cost one cache line. */
#ifndef CERIA_SCHEDULE_H
#define CERIA_SCHEDULE_H

#include "work.h"

enum { CERIA__MAX_WORKLISTS = 64 };

/* A job to run, or else a wait. */
typedef struct ceria__step {
    ceria__job *job;
    uint32_t worklist;
    uint32_t progress; /* to wait for; for a job, to announce afterwards unless it is 0 */
} ceria__step;

typedef struct ceria__worklist {
    ceria__job job; /* stands for it in queues */
    struct ceria__schedule *schedule;
    ceria__step *steps;
    size_t count, capacity, cursor;
    uint32_t seen[CERIA__MAX_WORKLISTS]; /* while planning: how far it knows each worklist to be */
    _Alignas(CERIA__LINE) _Atomic uint64_t progress; /* the run's base plus the jobs that it has run */
    _Alignas(CERIA__LINE) _Atomic uint64_t parked;   /* a bit for each worklist that waits for this one */
} ceria__worklist;

/* Called when a run is over. Returns the job to run next. */
typedef ceria__job *ceria__schedule_end(ceria__worker *worker, ceria__scope *scope);

typedef struct ceria__schedule {
    ceria__scope *scope;
    ceria__schedule_end *end;
    size_t capacity, count; /* of worklists */
    size_t job_count, level_count;
    uint64_t base, next_base; /* jobs of earlier runs, so that progress never needs resetting */

    /* For planning. */
    struct ceria__planned_job *planned;
    uint32_t *edges, *by_level, *level_ends;
    size_t edge_count, edge_capacity;

    _Alignas(CERIA__LINE) atomic_size_t unfinished;
    ceria__worklist all[];
} ceria__schedule;

/* worklist_plan.c: those that return a bool return false when out of memory */

ceria__schedule *ceria__make_schedule(ceria__scope *scope, size_t most_jobs, ceria__schedule_end *end);
void ceria__free_schedule(ceria__schedule *schedule);

/* A plan is begun, and then given each job's predecessors, by their numbers, and after them the job itself.
 */
void ceria__begin_plan(ceria__schedule *schedule);
bool ceria__plan_edge(ceria__schedule *schedule, size_t earlier);
void ceria__plan_job(ceria__schedule *schedule, ceria__job *job);
bool ceria__assign_worklists(ceria__schedule *schedule);

/* For a plan that is kept. */
void ceria__seal_plan(ceria__schedule *schedule);

/* worklists.c: these return the job to run next */

ceria__job *ceria__start_schedule(ceria__worker *worker, ceria__schedule *schedule);
ceria__job_runner ceria__run_worklist;

/* batch.c */

/* If nothing else of the root's is running, puts the short jobs at the head of its backlog in flight, in
 * worklists. Returns the worklist to run, or NULL. */
ceria__job *ceria__start_batch(ceria__worker *worker);

#endif
