/* Plans a static schedule: assigns jobs to worklists, and inserts the waits between them. */
#include "../base/counts.h"
#include "../base/memory.h"
#include "schedule.h"

#include <stdlib.h>
#include <string.h>

typedef struct edge_range {
    size_t begin, end;
} edge_range;

typedef struct ceria__planned_job {
    ceria__job *job;
    uint32_t level, worklist;
    uint32_t rank, step; /* its place among its worklist's jobs, from 1, and among all its steps */
    uint32_t first_join; /* of the level that has this job's number, or 0 */
    edge_range edges;
} planned_job;

/* It belongs to the first level that may follow it. */
typedef struct ceria__planned_join {
    uint32_t level, next_join;
    edge_range edges;
} planned_join;

enum { FIRST_JOIN = 1 << 30 }; /* numbers below this are jobs */

ceria__schedule *ceria__make_schedule(ceria__scope *scope, size_t most_jobs, const ceria__schedule_ops *ops) {
    const size_t workers = scope->scheduler->worker_count,
                 count = workers < CERIA__MAX_WORKLISTS ? workers : CERIA__MAX_WORKLISTS;
    ceria__schedule *const schedule = ceria__zeros(sizeof *schedule + count * sizeof *schedule->all);
    if (!schedule)
        return NULL;
    schedule->scope = scope;
    schedule->ops = ops;
    schedule->capacity = count;
    for (size_t i = 0; i < count; i++) {
        schedule->all[i].job.kind = CERIA__WORKLIST_JOB;
        schedule->all[i].schedule = schedule;
    }
    /* One block holds the three arrays that have an item for each job. */
    if ((schedule->planned = malloc(most_jobs * (sizeof(planned_job) + 2 * sizeof(uint32_t))))) {
        schedule->by_level = (uint32_t *)(schedule->planned + most_jobs);
        schedule->level_ends = schedule->by_level + most_jobs;
        return schedule;
    }
    ceria__free_schedule(schedule);
    return NULL;
}

void ceria__seal_plan(ceria__schedule *schedule) {
    free(schedule->planned);
    free(schedule->edges);
    free(schedule->joins);
    schedule->joins = NULL;
    schedule->planned = NULL;
    schedule->edges = schedule->by_level = schedule->level_ends = NULL;
}

void ceria__free_schedule(ceria__schedule *schedule) {
    if (!schedule)
        return;
    ceria__seal_plan(schedule);
    for (size_t i = 0; i < schedule->capacity; i++)
        free(schedule->all[i].steps);
    ceria__free_zeros(schedule, sizeof *schedule + schedule->capacity * sizeof *schedule->all);
}

void ceria__begin_plan(ceria__schedule *schedule) {
    schedule->job_count = schedule->level_count = schedule->edge_count = 0;
    schedule->join_count = schedule->first_edge = 0;
}

ceria__job *ceria__planned_job_at(const ceria__schedule *schedule, size_t number) {
    return schedule->planned[number].job;
}

/* Takes the edges that were given since the last job or join node. Returns the first level after them. */
static uint32_t take_edges(ceria__schedule *schedule, edge_range *edges) {
    *edges = (edge_range){schedule->first_edge, schedule->edge_count};
    schedule->first_edge = schedule->edge_count;
    uint32_t level = 0;
    for (size_t edge = edges->begin; edge < edges->end; edge++) {
        const uint32_t number = schedule->edges[edge],
                       after = number < FIRST_JOIN ? schedule->planned[number].level + 1
                                                   : schedule->joins[number - FIRST_JOIN].level;
        level = after > level ? after : level;
    }
    return level;
}

bool ceria__plan_join(ceria__schedule *schedule, size_t *number) {
    planned_join join = {0};
    join.level = take_edges(schedule, &join.edges);
    *number = FIRST_JOIN + schedule->join_count;
    return CERIA_APPEND(schedule->joins, schedule->join_count, schedule->join_capacity, join);
}

/* Until the jobs are sorted, `level_ends` holds the number of jobs in each level. */
void ceria__plan_job(ceria__schedule *schedule, ceria__job *job) {
    planned_job *const planned = &schedule->planned[schedule->job_count++];
    *planned = (planned_job){.job = job};
    const uint32_t level = planned->level = take_edges(schedule, &planned->edges);
    if (level == schedule->level_count)
        schedule->level_ends[schedule->level_count++] = 0;
    schedule->level_ends[level]++;
}

/* Returns the width of the widest level. */
static size_t sort_by_level(ceria__schedule *schedule) {
    uint32_t widest = 0;
    for (uint32_t level = 0, begin = 0; level < schedule->level_count; level++) {
        const uint32_t width = schedule->level_ends[level];
        schedule->level_ends[level] = begin;
        begin += width;
        widest = width > widest ? width : widest;
    }
    for (uint32_t i = 0; i < schedule->job_count; i++)
        schedule->by_level[schedule->level_ends[schedule->planned[i].level]++] = i;
    for (size_t i = schedule->join_count; i-- > 0;) {
        uint32_t *const first = &schedule->planned[schedule->joins[i].level].first_join;
        schedule->joins[i].next_join = *first;
        *first = (uint32_t)(FIRST_JOIN + i);
    }
    return widest;
}

static bool add_step(ceria__worklist *worklist, ceria__step step) {
    return CERIA_APPEND(worklist->steps, worklist->count, worklist->capacity, step);
}

/* The edges from jobs that an edge stands for. A join node must have been resolved. */
static edge_range resolved(const ceria__schedule *schedule, size_t edge) {
    const uint32_t number = schedule->edges[edge];
    return number < FIRST_JOIN ? (edge_range){edge, edge + 1} : schedule->joins[number - FIRST_JOIN].edges;
}

/* Replaces a join node's edges by one from each worklist: from the last of its jobs that the node follows. */
static bool resolve_join(ceria__schedule *schedule, planned_join *join) {
    const planned_job *last[CERIA__MAX_WORKLISTS];
    memset(last, 0, schedule->count * sizeof *last);
    for (size_t edge = join->edges.begin; edge < join->edges.end; edge++)
        for (edge_range from = resolved(schedule, edge); from.begin < from.end; from.begin++) {
            const planned_job *const earlier = &schedule->planned[schedule->edges[from.begin]];
            if (!last[earlier->worklist] || last[earlier->worklist]->rank < earlier->rank)
                last[earlier->worklist] = earlier;
        }
    join->edges.begin = schedule->edge_count;
    for (size_t i = 0; i < schedule->count; i++)
        if (last[i] && !ceria__plan_edge(schedule, (size_t)(last[i] - schedule->planned)))
            return false;
    join->edges.end = schedule->edge_count;
    return true;
}

static CERIA__INLINE bool add_wait(ceria__schedule *schedule, ceria__worklist *worklist,
                                   const planned_job *earlier) {
    if (earlier->rank <= worklist->seen[earlier->worklist])
        return true;
    worklist->seen[earlier->worklist] = schedule->all[earlier->worklist].steps[earlier->step].progress =
        earlier->rank;
    return add_step(worklist, (ceria__step){NULL, earlier->worklist, earlier->rank});
}

static bool add_waits_for_join(ceria__schedule *schedule, ceria__worklist *worklist, size_t edge) {
    for (edge_range from = resolved(schedule, edge); from.begin < from.end; from.begin++)
        if (!add_wait(schedule, worklist, &schedule->planned[schedule->edges[from.begin]]))
            return false;
    return true;
}

static CERIA__INLINE bool add_job(ceria__schedule *schedule, size_t number, uint32_t worklist_number) {
    ceria__worklist *const worklist = &schedule->all[worklist_number];
    planned_job *const planned = schedule->planned, *const added = &planned[number];
    const uint32_t *const edges = schedule->edges;
    for (size_t edge = added->edges.end, first = added->edges.begin; edge-- > first;)
        if (!(CERIA__RARELY(edges[edge] >= FIRST_JOIN) ? add_waits_for_join(schedule, worklist, edge)
                                                       : add_wait(schedule, worklist, &planned[edges[edge]])))
            return false;
    added->worklist = worklist_number;
    added->rank = ++worklist->seen[worklist_number];
    added->step = (uint32_t)worklist->count;
    return add_step(worklist, (ceria__step){added->job, 0, 0});
}

/* Worklist 0 gets an even share of the level's first `shared` jobs, and the others divide the rest. */
static bool add_level(ceria__schedule *schedule, size_t begin, size_t end, size_t shared) {
    const size_t count = schedule->count;
    size_t size = count == 1 ? end - begin : (shared + count - 1) / count;
    for (uint32_t worklist = 0; begin < end; worklist++) {
        size = worklist ? (end - begin - 1) / (count - worklist) + 1 : size;
        for (const size_t last = begin + size; begin < last; begin++)
            if (!add_job(schedule, schedule->by_level[begin], worklist))
                return false;
    }
    return true;
}

bool ceria__assign_worklists(ceria__schedule *schedule, size_t tail) {
    const size_t widest = sort_by_level(schedule),
                 count = widest < schedule->capacity ? widest : schedule->capacity;
    schedule->count = count;
    for (size_t i = 0; i < count; i++) {
        for (ceria__worklist *worklist = &schedule->all[i];
             worklist->count;) /* prefetches the cache lines from the core that ran it */
            worklist->steps[--worklist->count].job = NULL;
        memset(schedule->all[i].seen, 0, count * sizeof *schedule->all[i].seen);
    }
    for (size_t level = 0, begin = 0; level < schedule->level_count; begin = schedule->level_ends[level++]) {
        for (uint32_t join = schedule->planned[level].first_join; join;
             join = schedule->joins[join - FIRST_JOIN].next_join)
            if (!resolve_join(schedule, &schedule->joins[join - FIRST_JOIN]))
                return false;
        const size_t end = schedule->level_ends[level], head = schedule->job_count - tail;
        if (!add_level(schedule, begin, end, head > begin ? ceria__smaller(head, end) - begin : 0))
            return false;
    }
    return true;
}
