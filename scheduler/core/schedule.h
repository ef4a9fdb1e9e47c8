/* A static schedule runs a set of fine-grained jobs on several workers, with no queue and no counter for
 * each job.
 *
 * The jobs are sorted into levels of their dependency graph, and each level is divided evenly among the
 * worklists. A worklist is a list of steps. A step either runs a job, or waits until another worklist has
 * made enough progress, which costs one cache line. */
#ifndef CERIA_SCHEDULE_H
#define CERIA_SCHEDULE_H

#include "work.h"

enum { CERIA__MAX_WORKLISTS = 64 };

/* A job to run, or else a wait. */
typedef struct ceria__step {
    ceria__job *job;
    uint32_t worklist;
    uint32_t progress; /* for a wait, the progress needed; for a job, the progress to publish, or 0 */
} ceria__step;

typedef struct ceria__worklist {
    ceria__job job; /* stands for the worklist in the ready queues */
    struct ceria__schedule *schedule;
    ceria__step *steps;
    size_t count, capacity, cursor;
    uint32_t seen[CERIA__MAX_WORKLISTS]; /* while planning: the progress of each worklist that this one has
                                            waited for */
    _Alignas(CERIA__LINE) _Atomic uint64_t
        progress; /* `base` plus the jobs run; written by the worker that runs this worklist */
    _Alignas(CERIA__LINE) _Atomic uint64_t
        parked; /* a bit for each parked worklist: set by that one, and cleared by whoever queues it */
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
    size_t first_edge; /* of the next job or join node */
    struct ceria__planned_join *joins;
    size_t join_count, join_capacity;

    _Alignas(CERIA__LINE) atomic_size_t unfinished;
    ceria__worklist all[];
} ceria__schedule;

/* schedule_plan.c: functions that return a bool return false without memory */

ceria__schedule *ceria__make_schedule(ceria__scope *scope, size_t most_jobs, ceria__schedule_end *end);
void ceria__free_schedule(ceria__schedule *schedule);

/* To plan a schedule, begin it, give each job's predecessors by number and then the job itself, and assign
 * the worklists. */
void ceria__begin_plan(ceria__schedule *schedule);
bool ceria__plan_edge(ceria__schedule *schedule, size_t earlier);
void ceria__plan_job(ceria__schedule *schedule, ceria__job *job);
/* Instead of a job: a join node, which runs nothing. It gets a number for the edges from it. */
bool ceria__plan_join(ceria__schedule *schedule, size_t *number);
bool ceria__assign_worklists(ceria__schedule *schedule);

/* Frees the memory for planning, once the schedule will not change again. */
void ceria__seal_plan(ceria__schedule *schedule);

/* schedule.c: these return the job to run next */

ceria__job *ceria__start_schedule(ceria__worker *worker, ceria__schedule *schedule);
ceria__job_runner ceria__run_worklist;

/* batch.c */

/* If none of the root's jobs is running, starts a batch of the fine-grained jobs at the front of its backlog.
 * Returns the worklist to run, or NULL. */
ceria__job *ceria__start_batch(ceria__worker *worker);

#endif
