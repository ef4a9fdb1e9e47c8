/* Finds the edges among the jobs of a history, and the longest chain of them.
 *
 * The scheduler itself links only jobs that are pending together, and often none. These are all the edges
 * that the views and wait_for imply, whatever the timing was. */
#include "history.h"

#include "../base/memory.h"
#include "../base/regions.h"

#include <stdlib.h>

enum { MAX_DIRECT_EDGES = 32 }; /* for one view; more go through a join node */

typedef struct finder {
    ceria__history *history;
    ceria__regions memory; /* list: the buffers that were there, in turn */
    size_t last_number;
} finder;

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
                                        : &history->join_nodes[place - 1 - history->node_count];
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
    uint64_t job, join_node; /* node numbers; `join_node` is 0 if there is none */
    const ceria__buffer_use *buffer;
    const ceria__region *own;
    bool is_written;
    size_t user_count;
} linker;

static bool count_users(ceria__region *region, void *context) {
    linker *const link = context;
    link->user_count += (region->value != 0) + (link->is_written ? region->list_count : 0);
    return true;
}

static bool follow(const linker *link, uint64_t place) {
    ceria__history *const history = link->history;
    ceria__node *const to = node_at(history, link->join_node ? link->join_node : link->job);
    if (!place || place == link->job)
        return true;
    ceria__node *const from = node_at(history, place);
    if (link->join_node && from->last && (!to->last || from->last->entry->end > to->last->entry->end))
        to->first = to->last = from->last;
    return add_edge(history, (ceria__edge){from, to, link->buffer, false});
}

/* A reader has followed the writer before it, so a writer after both needs only the edge from the reader. */
static bool follow_users(ceria__region *region, void *context) {
    const linker *const link = context;
    const bool has_readers = link->is_written && region->list_count && region->list[0] != link->job;
    bool is_linked = has_readers || follow(link, region->value);
    for (size_t i = 0; link->is_written && i < region->list_count && is_linked; i++)
        is_linked = follow(link, region->list[i]);
    const bool is_covered = ceria__area_covers(&link->own->area, &region->area);
    if (is_covered && (link->is_written || link->join_node))
        region->value = 0;
    if (link->is_written && is_covered) {
        region->list_count = 0;
    } else if (link->is_written && link->join_node && region->list_count > MAX_DIRECT_EDGES) {
        region->list[0] = link->join_node;
        region->list_count = 1;
    }
    return is_linked;
}

static bool is_in_use(ceria__region *region, void *context) {
    (void)context;
    return region->value || region->list_count;
}

static bool link_view(linker *link, ceria__regions *regions, const ceria_area *area) {
    ceria__history *const history = link->history;
    ceria__region *const own = ceria__make_region(regions, area);
    if (!own)
        return false;
    link->own = own;
    ceria__visit_around(regions, own, count_users, link);
    if (link->user_count > MAX_DIRECT_EDGES && history->join_node_count < history->node_count)
        link->join_node = history->node_count + ++history->join_node_count;
    if (!ceria__visit_around(regions, own, follow_users, link))
        return false;
    if (link->is_written || link->join_node)
        own->value = link->is_written ? link->job : link->join_node;
    if (!link->is_written && !ceria__append_to_region(own, link->job))
        return false;
    if (!link->join_node)
        return true;
    if (link->user_count > regions->count / 8)
        ceria__filter_regions(regions, is_in_use, NULL);
    ceria__node *const join_node = node_at(history, link->join_node);
    join_node->path_ticks = join_node->before_on_path ? join_node->before_on_path->path_ticks : 0;
    return add_edge(history, (ceria__edge){join_node, node_at(history, link->job), link->buffer, false});
}

static bool link_job(finder *self, ceria__regions *regions, ceria__node *node) {
    ceria__history *const history = self->history;
    const ceria__entry *const job = node->entry;
    for (size_t i = 0; i < job->wait_count; i++) {
        const ceria__job_key key = {job->job.scope, ceria__entry_waits(job)[i]};
        if (!add_edge(history, (ceria__edge){ceria__find_node(history, key), node, NULL, true}))
            return false;
    }
    for (size_t i = 0; i < (size_t)job->in_count + job->out_count; i++) {
        ceria_area area = ceria__entry_areas(job)[i];
        if (!area.width)
            continue;
        const bool is_token = job->kind == CERIA__REPLAY && i == job->in_count;
        ceria__buffer_use *const buffer = is_token ? NULL : find_buffer(self, job, &area);
        area.begin |= is_token ? ~(SIZE_MAX >> 1) : 0;
        if (buffer && !buffer->first_name && job->kind != CERIA__REPLAY)
            buffer->first_name = job->stats->view_names[i];
        linker link = {history, (uint64_t)(node - history->nodes) + 1, .buffer = buffer,
                       .is_written = i >= job->in_count};
        if (!link_view(&link, regions, &area))
            return false;
    }
    return true;
}

/* ---- The longest chain ---- */

static bool link_sibling_group(finder *self, ceria__sibling_group *group);

static uint64_t path_ticks_of(const ceria__sibling_group *group) {
    return group->last_on_path->path_ticks;
}

/* The rounds of a replay run in turn, so their times add up. The calls of a range may run in parallel. */
static bool link_children(finder *self, ceria__node *node, uint64_t *ticks) {
    for (ceria__sibling_group *group = node->groups; group; group = group->next) {
        if (!link_sibling_group(self, group))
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
    ceria__regions regions = {0};
    bool is_linked = true;
    for (ceria__node *node = group->first; node < group->end && is_linked; node++) {
        node->number = ++self->last_number;
        uint64_t children = 0;
        is_linked = link_job(self, &regions, node) && link_children(self, node, &children);
        node->path_ticks =
            (node->before_on_path ? node->before_on_path->path_ticks : 0) + node->ticks + children;
        if (!group->last_on_path || node->path_ticks > path_ticks_of(group))
            group->last_on_path = node;
    }
    ceria__clear_regions(&regions);
    return is_linked;
}

static void mark_path(ceria__history *history, const ceria__sibling_group *groups, bool are_in_turn) {
    const ceria__sibling_group *longest = groups;
    for (const ceria__sibling_group *group = groups; group; group = group->next)
        longest = path_ticks_of(group) > path_ticks_of(longest) ? group : longest;
    for (const ceria__sibling_group *group = groups; group; group = group->next)
        for (ceria__node *node = are_in_turn || group == longest ? group->last_on_path : NULL; node;
             node = node->before_on_path) {
            node->is_critical = true;
            if (!node->entry)
                continue;
            history->path_ticks += node->ticks;
            history->path_jobs++;
            (node->first ? node->first->entry : node->entry)->stats->critical_ticks += node->ticks;
            mark_path(history, node->groups, node->entry->kind == CERIA__REPLAY);
        }
}

bool ceria__find_dependencies(ceria__history *history) {
    finder self = {.history = history};
    history->join_nodes = calloc(history->node_count + 1, sizeof *history->join_nodes);
    bool is_linked = history->join_nodes && map_buffers(&self);
    for (ceria__sibling_group *group = history->roots; group && is_linked; group = group->next)
        is_linked = link_sibling_group(&self, group);
    ceria__clear_regions(&self.memory);
    if (is_linked)
        mark_path(history, history->roots, false);
    return is_linked;
}
