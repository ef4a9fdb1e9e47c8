/* Runs a graph of short nodes with no queue and no count per node.
 *
 * The nodes of each level are dealt out to lanes in equal runs. A lane is a list of nodes and of waits for
 * another lane to get so far, which cost one cache line. No lane belongs to a seat: one that waits long is
 * parked on the other, which queues it again, so a single seat can get through them all.
 *
 * Invariant: before a lane that has got further parks or ends, it queues those that are parked on it. */
#include "graph.h"
#include "memory.h"

#include <stdlib.h>

enum { MAX_LANES = 64, SPINS_BEFORE_PARKING = 2048 };

/* A node to run, or else a wait. */
typedef struct step {
    ceria__job *node;
    uint32_t lane;
    uint32_t progress; /* to wait for; for a node, to announce afterwards unless it is 0 */
} step;

typedef struct lane {
    ceria__job job; /* stands for it in queues */
    step *steps;
    size_t count, capacity, cursor;
    _Alignas(CERIA__LINE) _Atomic uint64_t progress; /* the round's base plus the nodes run */
    _Alignas(CERIA__LINE) _Atomic uint64_t parked;   /* a bit for each lane that waits for this one */
} lane;

typedef struct ceria__lanes {
    size_t count;
    uint64_t base;
    lane all[];
} ceria__lanes;

size_t ceria__lane_count(const ceria__lanes *lanes) {
    return lanes->count;
}

void ceria__free_lanes(ceria__lanes *lanes) {
    for (size_t i = 0; lanes && i < lanes->count; i++)
        free(lanes->all[i].steps);
    free(lanes);
}

/* ---- Planning ---- */

typedef struct placing {
    uint32_t level, lane, rank;  /* rank: its place among its lane's nodes, from 1 */
    uint32_t step;               /* its place among all the lane's steps */
    size_t first_edge, end_edge; /* of its predecessors */
} placing;

typedef struct plan {
    ceria_graph *graph;
    placing *nodes;
    uint32_t *predecessors, *level_ends, *by_level;
} plan;

static uint32_t index_of(const ceria__job *node) {
    return (uint32_t)ceria__index_of(ceria__job_id(node));
}

/* Successors were recorded later, so one pass finds the levels. Returns the width of the widest. */
static size_t find_levels(const plan *p) {
    const size_t count = p->graph->node_count;
    size_t widest = 0;
    for (size_t i = 0, edges = 0; i < count; edges += p->graph->blockers[i++])
        p->nodes[i].first_edge = p->nodes[i].end_edge = edges;
    for (uint32_t i = 0; i < count; i++) {
        ceria__job *const node = ceria__node_at(p->graph, i);
        const uint32_t level = p->nodes[i].level;
        for (size_t edge = 0; edge < ceria__successor_count(node); edge++) {
            placing *const later = &p->nodes[index_of(ceria__successors(node)[edge])];
            later->level = later->level > level ? later->level : level + 1;
            p->predecessors[later->end_edge++] = i;
        }
        widest = ++p->level_ends[level] > widest ? p->level_ends[level] : widest;
    }
    for (uint32_t level = 0, begin = 0; begin < count; level++) {
        const uint32_t width = p->level_ends[level];
        p->level_ends[level] = begin;
        begin += width;
    }
    for (uint32_t i = 0; i < count; i++)
        p->by_level[p->level_ends[p->nodes[i].level]++] = i;
    return widest;
}

static bool add_step(lane *to, step added) {
    step *const steps = ceria__grow(to->steps, to->count, &to->capacity, sizeof *steps);
    if (steps) {
        to->steps = steps;
        steps[to->count++] = added;
    }
    return steps != NULL;
}

/* `seen` has, for each lane, how far this one knows it to be. */
static bool add_node(const plan *p, uint32_t index, uint32_t number, uint32_t seen[MAX_LANES]) {
    lane *const lanes = p->graph->lanes->all;
    placing *const node = &p->nodes[index];
    for (size_t edge = node->end_edge; edge-- > node->first_edge;) {
        const placing *const earlier = &p->nodes[p->predecessors[edge]];
        if (earlier->rank <= seen[earlier->lane])
            continue;
        seen[earlier->lane] = lanes[earlier->lane].steps[earlier->step].progress = earlier->rank;
        if (!add_step(&lanes[number], (step){NULL, earlier->lane, earlier->rank}))
            return false;
    }
    node->lane = number;
    node->rank = ++seen[number];
    node->step = (uint32_t)lanes[number].count;
    return add_step(&lanes[number], (step){ceria__node_at(p->graph, index), 0, 0});
}

static bool deal(const plan *p, size_t lane_count) {
    ceria__lanes *const lanes = p->graph->lanes = ceria__zeros(sizeof *lanes + lane_count * sizeof(lane));
    uint32_t(*const seen)[MAX_LANES] = lanes ? calloc(lane_count, sizeof *seen) : NULL;
    bool is_whole = seen != NULL;
    for (size_t i = 0; is_whole && i < lane_count; i++) {
        lanes->all[lanes->count++].job.traits = CERIA__IS_LANE;
        lanes->all[i].job.scope = &p->graph->scope;
    }
    for (size_t level = 0, begin = 0; is_whole && begin < p->graph->node_count;
         begin = p->level_ends[level++])
        for (size_t i = 0, width = p->level_ends[level] - begin; is_whole && i < width; i++) {
            const uint32_t number = (uint32_t)(i * lane_count / width);
            is_whole = add_node(p, p->by_level[begin + i], number, seen[number]);
        }
    free(seen);
    return is_whole;
}

bool ceria__plan_lanes(ceria_graph *graph) {
    const size_t count = graph->node_count, seats = graph->scope.scheduler->seat_count;
    if (!graph->is_plain || seats == 1 || count < 2)
        return true;
    size_t edges = 1;
    for (size_t i = 0; i < count; i++)
        edges += graph->blockers[i];
    const plan p = {graph, calloc(count, sizeof(placing)), calloc(edges, sizeof(uint32_t)),
                    calloc(count, sizeof(uint32_t)), calloc(count, sizeof(uint32_t))};
    bool is_whole = p.nodes && p.predecessors && p.level_ends && p.by_level;
    size_t lane_count = is_whole ? find_levels(&p) : 0;
    lane_count = lane_count < seats ? lane_count : seats;
    if (lane_count > 1)
        is_whole = deal(&p, lane_count < MAX_LANES ? lane_count : MAX_LANES);
    free(p.nodes);
    free(p.predecessors);
    free(p.level_ends);
    free(p.by_level);
    return is_whole;
}

/* ---- Running ---- */

static void queue_lanes(ceria__seat *seat, ceria__lanes *lanes, uint64_t which) {
    ceria__job_list ready = {0};
    for (; which; which &= which - 1)
        ceria__append_job(&ready, &lanes->all[__builtin_ctzll(which)].job);
    if (ready.count)
        ceria__offer_jobs(&seat->scheduler->root, seat, &ready);
}

ceria__job *ceria__start_lanes(ceria__seat *seat, ceria_graph *graph) {
    ceria__lanes *const lanes = graph->lanes;
    const size_t own = seat->index % lanes->count; /* so that it finds its bytes in its cache */
    lanes->base += graph->node_count;
    atomic_store(&graph->unfinished, lanes->count);
    queue_lanes(seat, lanes, UINT64_MAX >> (MAX_LANES - lanes->count) & ~((uint64_t)1 << own));
    return &lanes->all[own].job;
}

static bool comes_soon(const lane *other, uint64_t progress) {
    for (unsigned turn = 0; turn < SPINS_BEFORE_PARKING; turn++, ceria__pause())
        if (atomic_load_explicit(&other->progress, memory_order_acquire) >= progress)
            return true;
    return false;
}

/* Another seat may run the lane to its end at once, so the round is kept open meanwhile. */
static void park(ceria__seat *seat, ceria_graph *graph, const lane *self, lane *other, uint64_t progress) {
    atomic_fetch_add(&graph->unfinished, 1);
    atomic_fetch_or(&other->parked, (uint64_t)1 << (self - graph->lanes->all));
    if (atomic_load(&other->progress) >= progress)
        queue_lanes(seat, graph->lanes, atomic_exchange(&other->parked, 0));
}

ceria__job *ceria__run_lane(ceria__seat *seat, ceria__job *job) {
    lane *const self = (lane *)job;
    ceria_graph *const graph = ceria__graph_of(job);
    ceria__lanes *const lanes = graph->lanes;
    const uint64_t base = lanes->base;
    const step *at = self->steps + self->cursor, *const end = self->steps + self->count;
    for (; at < end && (at->node || comes_soon(&lanes->all[at->lane], base + at->progress)); at++) {
        if (at->node)
            ceria__run_node(seat, at->node);
        if (!at->node || !at->progress)
            continue;
        atomic_store_explicit(&self->progress, base + at->progress, memory_order_release);
        if (CERIA__RARELY(ceria__peek(&self->parked)))
            queue_lanes(seat, lanes, atomic_exchange(&self->parked, 0));
    }
    if (at > self->steps + self->cursor)
        queue_lanes(seat, lanes, atomic_exchange(&self->parked, 0));
    self->cursor = at < end ? (size_t)(at - self->steps) : 0;
    if (at < end)
        park(seat, graph, self, &lanes->all[at->lane], base + at->progress);
    return ceria__end_part(seat, graph, true);
}
