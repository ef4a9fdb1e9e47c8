/* Deals jobs out to lanes. */
#include "../base/memory.h"
#include "lanes.h"

#include <stdlib.h>
#include <string.h>

typedef struct ceria__placing {
    ceria__job *job;
    uint32_t level, lane;
    uint32_t rank, step; /* its place among its lane's jobs, from 1, and among all its steps */
    size_t edge_end;     /* its predecessors come before this, and after those of the job before */
} placing;

ceria__lanes *ceria__make_lanes(ceria__scope *scope, size_t most_jobs, ceria__lanes_end *end) {
    const size_t seats = scope->scheduler->seat_count,
                 count = seats < CERIA__MAX_LANES ? seats : CERIA__MAX_LANES;
    ceria__lanes *const lanes = ceria__zeros(sizeof *lanes + count * sizeof *lanes->all);
    if (!lanes)
        return NULL;
    lanes->scope = scope;
    lanes->end = end;
    lanes->capacity = count;
    for (size_t i = 0; i < count; i++) {
        lanes->all[i].job.traits = CERIA__IS_LANE;
        lanes->all[i].lanes = lanes;
    }
    lanes->placings = malloc(most_jobs * sizeof *lanes->placings);
    lanes->by_level = malloc(most_jobs * sizeof *lanes->by_level);
    lanes->level_ends = malloc(most_jobs * sizeof *lanes->level_ends);
    if (lanes->placings && lanes->by_level && lanes->level_ends)
        return lanes;
    ceria__free_lanes(lanes);
    return NULL;
}

void ceria__seal_plan(ceria__lanes *lanes) {
    free(lanes->placings);
    free(lanes->edges);
    free(lanes->by_level);
    free(lanes->level_ends);
    lanes->placings = NULL;
    lanes->edges = lanes->by_level = lanes->level_ends = NULL;
}

void ceria__free_lanes(ceria__lanes *lanes) {
    if (!lanes)
        return;
    ceria__seal_plan(lanes);
    for (size_t i = 0; i < lanes->capacity; i++)
        free(lanes->all[i].steps);
    ceria__free_zeros(lanes, sizeof *lanes + lanes->capacity * sizeof *lanes->all);
}

void ceria__begin_plan(ceria__lanes *lanes) {
    lanes->job_count = lanes->level_count = lanes->edge_count = 0;
}

bool ceria__plan_edge(ceria__lanes *lanes, size_t earlier) {
    uint32_t *const edges =
        ceria__grow(lanes->edges, lanes->edge_count, &lanes->edge_capacity, sizeof *edges);
    if (CERIA__RARELY(!edges))
        return false;
    lanes->edges = edges;
    edges[lanes->edge_count++] = (uint32_t)earlier;
    return true;
}

static size_t first_edge(const ceria__lanes *lanes, size_t number) {
    return number ? lanes->placings[number - 1].edge_end : 0;
}

/* Until the jobs are dealt, `level_ends` has the width of each level. */
void ceria__plan_job(ceria__lanes *lanes, ceria__job *job) {
    uint32_t level = 0;
    for (size_t edge = first_edge(lanes, lanes->job_count); edge < lanes->edge_count; edge++) {
        const uint32_t after = lanes->placings[lanes->edges[edge]].level + 1;
        level = after > level ? after : level;
    }
    lanes->placings[lanes->job_count++] =
        (placing){.job = job, .level = level, .edge_end = lanes->edge_count};
    if (level == lanes->level_count)
        lanes->level_ends[lanes->level_count++] = 0;
    lanes->level_ends[level]++;
}

/* Returns the width of the widest level. */
static size_t sort_by_level(ceria__lanes *lanes) {
    uint32_t widest = 0;
    for (uint32_t level = 0, begin = 0; level < lanes->level_count; level++) {
        const uint32_t width = lanes->level_ends[level];
        lanes->level_ends[level] = begin;
        begin += width;
        widest = width > widest ? width : widest;
    }
    for (uint32_t i = 0; i < lanes->job_count; i++)
        lanes->by_level[lanes->level_ends[lanes->placings[i].level]++] = i;
    return widest;
}

static bool add_step(ceria__lane *lane, ceria__step step) {
    ceria__step *const steps = ceria__grow(lane->steps, lane->count, &lane->capacity, sizeof *steps);
    if (CERIA__RARELY(!steps))
        return false;
    lane->steps = steps;
    steps[lane->count++] = step;
    return true;
}

static bool add_job(ceria__lanes *lanes, size_t number, uint32_t lane_number) {
    ceria__lane *const lane = &lanes->all[lane_number];
    placing *const added = &lanes->placings[number];
    for (size_t edge = added->edge_end, first = first_edge(lanes, number); edge-- > first;) {
        const placing *const earlier = &lanes->placings[lanes->edges[edge]];
        if (earlier->rank <= lane->seen[earlier->lane])
            continue;
        lane->seen[earlier->lane] = lanes->all[earlier->lane].steps[earlier->step].progress = earlier->rank;
        if (!add_step(lane, (ceria__step){NULL, earlier->lane, earlier->rank}))
            return false;
    }
    added->lane = lane_number;
    added->rank = ++lane->seen[lane_number];
    added->step = (uint32_t)lane->count;
    return add_step(lane, (ceria__step){added->job, 0, 0});
}

bool ceria__deal_lanes(ceria__lanes *lanes) {
    const size_t widest = sort_by_level(lanes), count = widest < lanes->capacity ? widest : lanes->capacity;
    lanes->count = count;
    for (size_t i = 0; i < count; i++) {
        for (ceria__lane *lane = &lanes->all[i];
             lane->count;) /* fetches the lines from the core that ran it */
            lane->steps[--lane->count].job = NULL;
        memset(lanes->all[i].seen, 0, count * sizeof *lanes->all[i].seen);
    }
    for (size_t level = 0, begin = 0; level < lanes->level_count; begin = lanes->level_ends[level++]) {
        const size_t width = lanes->level_ends[level] - begin;
        for (uint32_t i = 0, lane = 0; i < width; i++) {
            while (i * count >= (lane + 1) * width)
                lane++;
            if (!add_job(lanes, lanes->by_level[begin + i], lane))
                return false;
        }
    }
    return true;
}
