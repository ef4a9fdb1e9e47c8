/* Runs a set of short jobs on several seats with no queue and no count per job.
 *
 * The jobs of each level of their graph are dealt out to lanes in equal runs. A lane is a list of jobs, and
 * of waits for another lane to get so far, which cost one cache line. */
#ifndef CERIA_LANES_H
#define CERIA_LANES_H

#include "../workers/work.h"

enum { CERIA__MAX_LANES = 64 };

/* A job to run, or else a wait. */
typedef struct ceria__step {
    ceria__job *job;
    uint32_t lane;
    uint32_t progress; /* to wait for; for a job, to announce afterwards unless it is 0 */
} ceria__step;

typedef struct ceria__lane {
    ceria__job job; /* stands for it in queues */
    struct ceria__lanes *lanes;
    ceria__step *steps;
    size_t count, capacity, cursor;
    uint32_t seen[CERIA__MAX_LANES];                 /* while planning: how far it knows each lane to be */
    _Alignas(CERIA__LINE) _Atomic uint64_t progress; /* the run's base plus the jobs that it has run */
    _Alignas(CERIA__LINE) _Atomic uint64_t parked;   /* a bit for each lane that waits for this one */
} ceria__lane;

/* Called when a run is over. Returns the job to run next. */
typedef ceria__job *ceria__lanes_end(ceria__seat *seat, ceria__scope *scope);

typedef struct ceria__lanes {
    ceria__scope *scope;
    ceria__lanes_end *end;
    size_t capacity, count; /* of lanes */
    size_t job_count, level_count;
    uint64_t base, next_base; /* jobs of earlier runs, so that progress never needs resetting */

    /* For planning. */
    struct ceria__placing *placings;
    uint32_t *edges, *by_level, *level_ends;
    size_t edge_count, edge_capacity;

    _Alignas(CERIA__LINE) atomic_size_t unfinished;
    ceria__lane all[];
} ceria__lanes;

/* lane_plan.c: those that return a bool return false when out of memory */

ceria__lanes *ceria__make_lanes(ceria__scope *scope, size_t most_jobs, ceria__lanes_end *end);
void ceria__free_lanes(ceria__lanes *lanes);

/* A plan is begun, and then given each job's predecessors, by their numbers, and after them the job itself.
 */
void ceria__begin_plan(ceria__lanes *lanes);
bool ceria__plan_edge(ceria__lanes *lanes, size_t earlier);
void ceria__plan_job(ceria__lanes *lanes, ceria__job *job);
bool ceria__deal_lanes(ceria__lanes *lanes);

/* For a plan that is kept. */
void ceria__seal_plan(ceria__lanes *lanes);

/* lanes.c: these return the job to run next */

ceria__job *ceria__start_lanes(ceria__seat *seat, ceria__lanes *lanes);
ceria__job *ceria__run_lane(ceria__seat *seat, ceria__job *job);

/* batch.c */

/* If nothing else of the root's is running, puts the short jobs at the head of its backlog in flight, in
 * lanes. Returns the lane to run, or NULL. */
ceria__job *ceria__start_batch(ceria__seat *seat);

#endif
