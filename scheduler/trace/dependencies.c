/* Finds the edges among the jobs of a history, and the longest chain of them.
 *
 * The scheduler itself links only jobs that are pending together, and often none. These are all the edges
 * that the views and wait_for imply, whatever the timing was. */
#include "history.h"

#include "../base/conflicts.h"
#include "../base/memory.h"
#include "../base/stack.h"

#include <stdlib.h>

/* Join nodes clutter a drawing, so there are fewer than when jobs are ordered. */
enum { MAX_DIRECT_EDGES = 32, MIN_SUBTREE = 128 };

typedef struct finder {
    ceria__history *history;
    ceria__regions memory; /* list: the buffers that were there, in turn */
    size_t last_number;
    ceria__edge *ends; /* from the current job to join nodes, to be added once its path is known */
    size_t end_count, end_capacity;
} finder;

/* What the jobs of one sibling group have done so far. */
typedef struct usage {
    ceria__conflicts conflicts;

    /* For each view that updates commute on. Value: the node that stands for their latest series. List: the
     * nodes that its members follow. */
    ceria__regions series;
} usage;

/* ---- Which buffer a view was of ---- */

static bool map_buffers(finder *self) {
    size_t base = 0;
    for (size_t i = 0; i < self->history->buffer_count; i++) {
        ceria__buffer_use *const buffer = &self->history->buffers[i];
        const ceria_area *const area = &ceria__entry_buffer(buffer->entry)->area;
        ceria__region *const region = ceria__make_region(&self->memory, area);
        if (!region || !ceria__append_to_region(region, i))
            return false;
        buffer->base = base;
        base += area->width;
    }
    return true;
}

typedef struct buffer_search {
    ceria__buffer_use *buffers, *found;
    const ceria__entry *job;
} buffer_search;

static bool take_latest(ceria__region *region, void *context) {
    buffer_search *const search = context;
    size_t count = 0; /* buffers made before the job was spawned and run */
    for (size_t end = region->list_count; count < end;) {
        const size_t middle = (count + end) / 2;
        const ceria__entry *const made = search->buffers[region->list[middle]].entry;
        if (made->start <= search->job->start && made->amount < search->job->amount)
            count = middle + 1;
        else
            end = middle;
    }
    if (count && (!search->found || search->buffers + region->list[count - 1] > search->found))
        search->found = search->buffers + region->list[count - 1];
    return true;
}

/* Moves the area to the buffer's own addresses, so that memory that was used again makes no edges. */
static ceria__buffer_use *find_buffer(const finder *self, const ceria__entry *job, ceria_area *area) {
    buffer_search search = {self->history->buffers, NULL, job};
    const ceria_area first_byte = ceria__run_area(area->begin, 1);
    ceria__visit_overlaps(&self->memory, &first_byte, take_latest, &search);
    if (search.found)
        area->begin += search.found->base - ceria__entry_buffer(search.found->entry)->area.begin;
    else
        area->begin |= ~(SIZE_MAX >> 1);
    return search.found;
}

/* ---- Edges ---- */

/* Regions refer to nodes by number: first the jobs, from 1, and then the join nodes. */
static ceria__node *node_at(const ceria__history *history, uint64_t place) {
    return place <= history->node_count ? &history->nodes[place - 1]
                                        : history->join_nodes[place - 1 - history->node_count];
}

/* The same edge comes again from a job with two views of one buffer. */
static bool is_known(const ceria__history *history, ceria__edge edge) {
    for (size_t i = history->edge_count, looks = 0;
         i-- > 0 && history->edges[i].to == edge.to && looks++ < (size_t)2 * MAX_DIRECT_EDGES;)
        if (history->edges[i].from == edge.from && history->edges[i].buffer == edge.buffer)
            return true;
    return false;
}

static bool add_edge(ceria__history *history, ceria__edge edge) {
    if (!edge.from || !edge.to || edge.from == edge.to || is_known(history, edge))
        return true;
    if (!CERIA_APPEND(history->edges, history->edge_count, history->edge_capacity, edge))
        return false;
    if (!edge.to->before_on_path || edge.from->path_ticks > edge.to->before_on_path->path_ticks)
        edge.to->before_on_path = edge.from;
    return true;
}

typedef struct linker {
    ceria__history *history;
    const ceria__buffer_use *buffer; /* of the current view */
} linker;

static bool follow(const linker *link, const uint64_t *places, size_t count, ceria__node *node) {
    for (size_t i = 0; i < count; i++)
        if (!add_edge(link->history,
                      (ceria__edge){node_at(link->history, places[i]), node, link->buffer, false}))
            return false;
    return true;
}

static bool is_pending(void *link, uint64_t place) {
    (void)link, (void)place;
    return true;
}

static bool lead_to_join(const linker *link, ceria__node *from, ceria__node *node) {
    if (from->last && (!node->last || from->last->entry->end > node->last->entry->end))
        node->first = node->last = from->last;
    const bool is_linked = add_edge(link->history, (ceria__edge){from, node, link->buffer, false});
    node->path_ticks = node->before_on_path ? node->before_on_path->path_ticks : 0;
    return is_linked;
}

static bool join(void *context, const uint64_t *places, size_t count, uint64_t *place) {
    const linker *const link = context;
    ceria__history *const history = link->history;
    ceria__node *const node = calloc(1, sizeof *node);
    if (!node ||
        !CERIA_APPEND(history->join_nodes, history->join_node_count, history->join_node_capacity, node)) {
        free(node);
        return false;
    }
    node->number = history->join_node_count - 1;
    *place = history->node_count + history->join_node_count;
    for (size_t i = 0; i < count; i++)
        if (!lead_to_join(link, node_at(history, places[i]), node))
            return false;
    return true;
}

static const ceria__graph_ops graph_ops = {MAX_DIRECT_EDGES, MIN_SUBTREE, is_pending, join};

static uint64_t place_of(const ceria__history *history, const ceria__node *job) {
    return (uint64_t)(job - history->nodes) + 1;
}

/* Also points `link` at the view's buffer. */
static ceria_area area_of(const finder *self, const ceria__entry *job, size_t view, linker *link) {
    ceria_area area = ceria__entry_areas(job)[view];
    area.begin &= ~CERIA__COMMUTES;
    const bool is_token = job->kind == CERIA__REPLAY && view == job->in_count;
    ceria__buffer_use *const buffer = is_token ? NULL : find_buffer(self, job, &area);
    area.begin |= is_token ? ~(SIZE_MAX >> 1) : 0;
    if (buffer && !buffer->first_name && job->kind != CERIA__REPLAY && view < CERIA__NOTED_VIEWS)
        buffer->first_name = job->stats->view_names[view];
    link->buffer = buffer;
    return area;
}

static bool commutes(const ceria__entry *job, size_t view) {
    return view >= job->in_count && job->kind != CERIA__REPLAY &&
           ceria__entry_areas(job)[view].begin & CERIA__COMMUTES;
}

/* The members of a series follow what its first member follows, and a join node follows them all. A job
 * continues a series if that is all that it would have to follow. */
static bool link_update(finder *self, usage *so_far, ceria__node *node, size_t view) {
    ceria__conflicts *const conflicts = &so_far->conflicts;
    linker link = {self->history, NULL};
    const ceria_area area = area_of(self, node->entry, view, &link);
    ceria__region *const series = ceria__make_region(&so_far->series, &area);
    ceria__begin_conflicts(conflicts, &graph_ops, &link);
    if (!series || !ceria__find_conflicts(conflicts, &graph_ops, &link, &area, true))
        return false;
    if (conflicts->found_count != 1 || conflicts->found[0] != series->value) {
        series->value = place_of(self->history, node);
        series->list_count = 0;
        for (size_t i = 0; i < conflicts->found_count; i++)
            if (!ceria__append_to_region(series, conflicts->found[i]))
                return false;
    } else if ((node_at(self->history, series->value)->entry &&
                !join(&link, conflicts->found, 1, &series->value)) ||
               !CERIA_APPEND(
                   self->ends, self->end_count, self->end_capacity,
                   (ceria__edge){node, node_at(self->history, series->value), link.buffer, false})) {
        return false;
    }
    ceria__commit_conflicts(conflicts, series->value);
    return follow(&link, series->list, series->list_count, node);
}

static bool link_job(finder *self, usage *so_far, ceria__node *node) {
    ceria__history *const history = self->history;
    ceria__conflicts *const conflicts = &so_far->conflicts;
    const ceria__entry *const job = node->entry;
    const size_t view_count = (size_t)job->in_count + job->out_count;
    for (size_t i = 0; i < job->wait_count; i++) {
        const ceria__job_key key = {job->job.scope, ceria__entry_waits(job)[i]};
        if (!add_edge(history, (ceria__edge){ceria__find_node(history, key), node, NULL, true}))
            return false;
    }
    linker link = {history, NULL};
    ceria__begin_conflicts(conflicts, &graph_ops, &link);
    for (size_t i = 0; i < view_count; i++) {
        if (!ceria__entry_areas(job)[i].width || commutes(job, i))
            continue;
        const ceria_area area = area_of(self, job, i, &link);
        const size_t first = conflicts->found_count;
        if (!ceria__find_conflicts(conflicts, &graph_ops, &link, &area, i >= job->in_count) ||
            (conflicts->found_count > first &&
             !follow(&link, conflicts->found + first, conflicts->found_count - first, node)))
            return false;
    }
    ceria__commit_conflicts(conflicts, place_of(history, node));
    for (size_t i = 0; i < view_count; i++)
        if (ceria__entry_areas(job)[i].width && commutes(job, i) && !link_update(self, so_far, node, i))
            return false;
    return true;
}

/* ---- The longest chain ---- */

static bool link_sibling_group(finder *self, ceria__sibling_group *group);

static uint64_t path_ticks_of(const ceria__sibling_group *group) {
    return group->last_on_path->path_ticks;
}

typedef struct group_linking {
    finder *self;
    ceria__sibling_group *group;
    bool is_linked;
} group_linking;

static void *link_deeper(void *argument) {
    group_linking *const work = argument;
    work->is_linked = link_sibling_group(work->self, work->group);
    return NULL;
}

/* The rounds of a replay run in turn, so their times add up. The calls of a range may run in parallel. */
static bool link_children(finder *self, ceria__node *node, uint64_t *ticks) {
    for (ceria__sibling_group *group = node->groups; group; group = group->next) {
        group_linking deeper = {self, group, false};
        if (!ceria__call_with_stack(link_deeper, &deeper) || !deeper.is_linked)
            return false;
        const uint64_t own = path_ticks_of(group);
        *ticks = node->entry->kind == CERIA__REPLAY ? *ticks + own : own > *ticks ? own : *ticks;
        for (const ceria__node *child = group->first; child < group->end; child++)
            if (child->last && node->last && child->last->entry->end > node->last->entry->end)
                node->last = child->last;
    }
    return true;
}

static bool link_sibling_group(finder *self, ceria__sibling_group *group) {
    usage so_far = {0};
    bool is_linked = true;
    for (ceria__node *node = group->first; node < group->end && is_linked; node++) {
        node->number = ++self->last_number;
        uint64_t children = 0;
        is_linked = link_children(self, node, &children) && link_job(self, &so_far, node);
        node->path_ticks =
            (node->before_on_path ? node->before_on_path->path_ticks : 0) + node->ticks + children;
        for (size_t i = 0; i < self->end_count && is_linked; i++)
            is_linked = lead_to_join(&(linker){self->history, self->ends[i].buffer}, node, self->ends[i].to);
        self->end_count = 0;
        if (!group->last_on_path || node->path_ticks > path_ticks_of(group))
            group->last_on_path = node;
    }
    ceria__clear_conflicts(&so_far.conflicts);
    ceria__clear_regions(&so_far.series);
    return is_linked;
}

typedef struct path_marking {
    ceria__history *history;
    const ceria__sibling_group *groups;
    bool are_in_turn, is_marked;
} path_marking;

static void *mark_path(void *argument) {
    path_marking *const work = argument;
    ceria__history *const history = work->history;
    const ceria__sibling_group *const groups = work->groups;
    const ceria__sibling_group *longest = groups;
    for (const ceria__sibling_group *group = groups; group; group = group->next)
        longest = path_ticks_of(group) > path_ticks_of(longest) ? group : longest;
    for (const ceria__sibling_group *group = groups; group; group = group->next)
        for (ceria__node *node = work->are_in_turn || group == longest ? group->last_on_path : NULL; node;
             node = node->before_on_path) {
            node->is_critical = true;
            if (!node->entry)
                continue;
            history->path_ticks += node->ticks;
            history->path_jobs++;
            (node->first ? node->first->entry : node->entry)->stats->critical_ticks += node->ticks;
            path_marking deeper = {history, node->groups, node->entry->kind == CERIA__REPLAY, false};
            if (!ceria__call_with_stack(mark_path, &deeper) || !deeper.is_marked)
                return NULL;
        }
    work->is_marked = true;
    return NULL;
}

bool ceria__find_dependencies(ceria__history *history) {
    finder self = {.history = history};
    bool is_linked = map_buffers(&self);
    for (ceria__sibling_group *group = history->roots; group && is_linked; group = group->next)
        is_linked = link_sibling_group(&self, group);
    ceria__clear_regions(&self.memory);
    free(self.ends);
    path_marking all = {history, history->roots, false, false};
    if (is_linked)
        mark_path(&all);
    return all.is_marked;
}
