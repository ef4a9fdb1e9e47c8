/* A static schedule runs a set of fine-grained jobs on several workers, with no queue and no counter for
 * each job.
 *
 * The jobs are sorted into levels of their dependency graph, and each level is divided evenly among the
 * worklists. A worklist is a list of steps. A step either runs a job, or waits until another worklist has
 * made enough progress, which costs one cache line.
 *
 * A running worklist is a reservation (reservation.h). If one stalls, the whole schedule is revoked. */
#ifndef CERIA_SCHEDULE_H
#define CERIA_SCHEDULE_H

#include "reservation.h"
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
    size_t count, capacity;
    uint32_t seen[CERIA__MAX_WORKLISTS]; /* while planning: the progress of each worklist that this one has
                                            waited for */
    _Alignas(CERIA__LINE) ceria__cursor cursor; /* twice the current step, plus 1 if that is a job */
    atomic_bool is_held;                        /* a worker is running it; written by that worker */
    _Alignas(CERIA__LINE) _Atomic uint64_t
        progress; /* `base` plus the jobs run; written by the worker that runs this worklist */
    _Alignas(CERIA__LINE) _Atomic uint64_t
        parked; /* a bit for each parked worklist: set by that one, and cleared by whoever queues it */
} ceria__worklist;

static inline size_t ceria__step_at(uint64_t position) {
    return ceria__next_step(position) / 2;
}

static inline bool ceria__is_running_at(uint64_t position) {
    return ceria__next_step(position) % 2;
}

typedef struct ceria__schedule_ops {
    /* Called when all worklists have ended. Returns the job to run next. */
    ceria__job *(*end)(ceria__worker *worker, struct ceria__schedule *schedule);

    /* Called under the scope's order lock when the schedule is revoked. It makes the jobs ordinary ones. No
     * running job ends meanwhile. */
    void (*resume_by_edges)(struct ceria__schedule *schedule, ceria__job_list running,
                            ceria__job_list unstarted);
} ceria__schedule_ops;

typedef struct ceria__schedule {
    ceria__scope *scope;
    const ceria__schedule_ops *ops;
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

ceria__schedule *ceria__make_schedule(ceria__scope *scope, size_t most_jobs, const ceria__schedule_ops *ops);
void ceria__free_schedule(ceria__schedule *schedule);

/* To plan a schedule, begin it, give each job's predecessors by number and then the job itself, and assign
 * the worklists. */
void ceria__begin_plan(ceria__schedule *schedule);
static inline bool ceria__plan_edge(ceria__schedule *schedule, size_t earlier) {
    return CERIA_APPEND(schedule->edges, schedule->edge_count, schedule->edge_capacity, (uint32_t)earlier);
}
void ceria__plan_job(ceria__schedule *schedule, ceria__job *job);
/* Instead of a job: a join node, which runs nothing. It gets a number for the edges from it. */
bool ceria__plan_join(ceria__schedule *schedule, size_t *number);
/* Worklist 0 gets none of the last `tail` jobs, so it ends early. */
bool ceria__assign_worklists(ceria__schedule *schedule, size_t tail);

/* Frees the memory for planning, once the schedule will not change again. */
void ceria__seal_plan(ceria__schedule *schedule);

/* A job of the plan, unless that is sealed. */
ceria__job *ceria__planned_job_at(const ceria__schedule *schedule, size_t number);

/* revoke.c */

/* The caller holds the scope's order lock, and knows that the schedule has not been rewound or freed. */
bool ceria__revoke_schedule(ceria__schedule *schedule);
bool ceria__revoke_worklist(ceria__reservation *reservation, uint64_t nanoseconds_per_step);

/* Queues the worklists whose bits are set. `worker` may be NULL. */
void ceria__queue_worklists(ceria__worker *worker, ceria__schedule *schedule, uint64_t which);

/* schedule.c: rewind a schedule before each start. The other two return the job to run next. */

void ceria__rewind_schedule(ceria__schedule *schedule);
ceria__job *ceria__start_schedule(ceria__worker *worker, ceria__schedule *schedule, size_t own_worklist);
ceria__job_runner ceria__run_worklist;

/* batch.c */

/* Starts a batch of the fine-grained jobs at the front of the root's backlog, if no other job is running but
 * those of the last batch's tail. Returns the worklist to run, or NULL. */
ceria__job *ceria__start_batch(ceria__worker *worker, bool is_spawner);

void ceria__free_batches(struct ceria__batches *batches);

#endif
