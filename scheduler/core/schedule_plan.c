/* Plans a static schedule: assigns jobs to worklists, and inserts the waits between them. */
#include "../base/memory.h"
#include "schedule.h"

#include <stdlib.h>
#include <string.h>

typedef struct ceria__planned_job {
    ceria__job *job;
    uint32_t level, worklist;
    uint32_t rank, step; /* its place among its worklist's jobs, from 1, and among all its steps */
    size_t edge_end;     /* its predecessors come before this, and after those of the job before */
} planned_job;

ceria__schedule *ceria__make_schedule(ceria__scope *scope, size_t most_jobs, ceria__schedule_end *end) {
    const size_t workers = scope->scheduler->worker_count,
                 count = workers < CERIA__MAX_WORKLISTS ? workers : CERIA__MAX_WORKLISTS;
    ceria__schedule *const schedule = ceria__zeros(sizeof *schedule + count * sizeof *schedule->all);
    if (!schedule)
        return NULL;
    schedule->scope = scope;
    schedule->end = end;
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
}

bool ceria__plan_edge(ceria__schedule *schedule, size_t earlier) {
    return CERIA_APPEND(schedule->edges, schedule->edge_count, schedule->edge_capacity, (uint32_t)earlier);
}

static size_t first_edge(const ceria__schedule *schedule, size_t number) {
    return number ? schedule->planned[number - 1].edge_end : 0;
}

/* Until the jobs are sorted, `level_ends` holds the number of jobs in each level. */
void ceria__plan_job(ceria__schedule *schedule, ceria__job *job) {
    uint32_t level = 0;
    for (size_t edge = first_edge(schedule, schedule->job_count); edge < schedule->edge_count; edge++) {
        const uint32_t after = schedule->planned[schedule->edges[edge]].level + 1;
        level = after > level ? after : level;
    }
    schedule->planned[schedule->job_count++] =
        (planned_job){.job = job, .level = level, .edge_end = schedule->edge_count};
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
    return widest;
}

static bool add_step(ceria__worklist *worklist, ceria__step step) {
    return CERIA_APPEND(worklist->steps, worklist->count, worklist->capacity, step);
}

static bool add_job(ceria__schedule *schedule, size_t number, uint32_t worklist_number) {
    ceria__worklist *const worklist = &schedule->all[worklist_number];
    planned_job *const added = &schedule->planned[number];
    for (size_t edge = added->edge_end, first = first_edge(schedule, number); edge-- > first;) {
        const planned_job *const earlier = &schedule->planned[schedule->edges[edge]];
        if (earlier->rank <= worklist->seen[earlier->worklist])
            continue;
        worklist->seen[earlier->worklist] = schedule->all[earlier->worklist].steps[earlier->step].progress =
            earlier->rank;
        if (!add_step(worklist, (ceria__step){NULL, earlier->worklist, earlier->rank}))
            return false;
    }
    added->worklist = worklist_number;
    added->rank = ++worklist->seen[worklist_number];
    added->step = (uint32_t)worklist->count;
    return add_step(worklist, (ceria__step){added->job, 0, 0});
}

bool ceria__assign_worklists(ceria__schedule *schedule) {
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
        const size_t width = schedule->level_ends[level] - begin;
        for (uint32_t i = 0, worklist = 0; i < width; i++) {
            while (i * count >= (worklist + 1) * width)
                worklist++;
            if (!add_job(schedule, schedule->by_level[begin + i], worklist))
                return false;
        }
    }
    return true;
}
