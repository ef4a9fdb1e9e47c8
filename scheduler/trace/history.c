#include "history.h"

#include <stdlib.h>

static const ceria__entry *entry_after(const ceria__entry *entry) {
    return entry->kind == CERIA__BUFFER
               ? (const ceria__entry *)(ceria__entry_buffer(entry) + 1)
               : (const ceria__entry *)(ceria__entry_areas(entry) + entry->in_count + entry->out_count);
}

/* Only counts while the arrays are NULL. */
static void take_entry(ceria__history *history, const ceria__entry *entry, const ceria__log *log) {
    if (entry->end && history->slices)
        history->slices[history->slice_count] = (ceria__timed_slice){entry, log, NULL};
    if (entry->kind == CERIA__BUFFER && history->buffers)
        history->buffers[history->buffer_count].entry = entry;
    if (entry->kind >= CERIA__JOB && history->nodes)
        history->nodes[history->node_count] = (ceria__node){.entry = entry, .status = entry->status};
    history->slice_count += entry->end != 0;
    history->buffer_count += entry->kind == CERIA__BUFFER;
    history->node_count += entry->kind >= CERIA__JOB;
}

static void take_entries(ceria__history *history) {
    const ceria__tracer *const tracer = history->tracer;
    history->slice_count = history->buffer_count = history->node_count = 0;
    for (size_t offset = 0; offset + sizeof(ceria__chunk) <= tracer->capacity;) {
        const ceria__chunk *const chunk = (const ceria__chunk *)(tracer->memory + offset);
        if (!chunk->bytes)
            break;
        offset += chunk->bytes;
        for (const ceria__entry *entry = (const ceria__entry *)(chunk + 1);
             (size_t)(tracer->memory + offset - (const char *)entry) >= sizeof *entry && entry->stats;
             entry = entry_after(entry))
            take_entry(history, entry, chunk->log);
    }
}

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* ---- Jobs ---- */

/* A job that failed is logged twice, and the first entry has more detail. */
static int compare_nodes(const void *left, const void *right) {
    const ceria__entry *const a = ((const ceria__node *)left)->entry, *const b =
                                                                          ((const ceria__node *)right)->entry;
    if (a->job.scope != b->job.scope)
        return compare(a->job.scope, b->job.scope);
    if (a->amount != b->amount)
        return compare(a->amount, b->amount);
    return a->job.id != b->job.id ? compare(a->job.id, b->job.id) : compare(a->status, b->status);
}

static bool has_key(const ceria__node *node, ceria__job_key key) {
    return node->entry->job.scope == key.scope && node->entry->job.id == key.id;
}

static ceria__node **slot_of(const ceria__history *history, ceria__job_key key) {
    size_t slot =
        (size_t)(((key.scope ^ key.id ^ key.id >> 29) * 0xbf58476d1ce4e5b9U) >> 32) % history->key_slots;
    while (history->by_key[slot] && !has_key(history->by_key[slot], key))
        slot = slot + 1 < history->key_slots ? slot + 1 : 0;
    return &history->by_key[slot];
}

ceria__node *ceria__find_node(const ceria__history *history, ceria__job_key key) {
    return *slot_of(history, key);
}

static void index_nodes(ceria__history *history) {
    ceria__node *const nodes = history->nodes;
    qsort(nodes, history->node_count, sizeof *nodes, compare_nodes);
    size_t kept = 0;
    for (size_t i = 0; i < history->node_count; i++) {
        if (kept && has_key(&nodes[kept - 1], nodes[i].entry->job)) {
            nodes[kept - 1].status = nodes[i].status;
            continue;
        }
        history->sibling_group_count +=
            !kept || nodes[kept - 1].entry->job.scope != nodes[i].entry->job.scope;
        nodes[kept] = nodes[i];
        *slot_of(history, nodes[kept].entry->job) = &nodes[kept];
        kept++;
    }
    history->node_count = kept;
}

static int compare_sibling_groups(const void *left, const void *right) {
    return compare(((const ceria__sibling_group *)left)->start, ((const ceria__sibling_group *)right)->start);
}

/* A sibling group whose parent is not in the logs counts as a root. */
static void gather_sibling_groups(ceria__history *history) {
    size_t count = 0;
    for (ceria__node *node = history->nodes; node < history->nodes + history->node_count; node++) {
        if (!count || node[-1].entry->job.scope != node->entry->job.scope)
            history->groups[count++] = (ceria__sibling_group){.first = node, .start = node->entry->start};
        history->groups[count - 1].end = node + 1;
    }
    qsort(history->groups, count, sizeof *history->groups, compare_sibling_groups);
    while (count-- > 0) {
        ceria__sibling_group *const group = &history->groups[count];
        const ceria__entry *const entry = group->first->entry;
        ceria__node *const parent =
            entry->has_parent ? ceria__find_node(history, *ceria__entry_parent(entry)) : NULL;
        ceria__sibling_group **const list = parent ? &parent->groups : &history->roots;
        group->next = *list;
        *list = group;
    }
}

/* ---- Slices ---- */

static int compare_slices(const void *left, const void *right) {
    const ceria__timed_slice *const a = left, *const b = right;
    return a->log != b->log ? compare(a->log->track, b->log->track)
                            : compare(a->entry->start, b->entry->start);
}

/* A slice on a device takes precedence over that of the worker which launched it. */
static void widen(ceria__node *node, const ceria__timed_slice *slice) {
    if (!node->first || (slice->log->device[0] && !node->first->log->device[0]))
        node->first = node->last = slice;
    if (slice->entry->start < node->first->entry->start)
        node->first = slice;
    if (slice->entry->end > node->last->entry->end)
        node->last = slice;
}

/* While one track is processed, a node's `path_ticks` holds its time on that track, and `number` holds the
 * track. */
static void give_slices_to_jobs(ceria__history *history) {
    qsort(history->slices, history->slice_count, sizeof *history->slices, compare_slices);
    for (ceria__timed_slice *slice = history->slices; slice < history->slices + history->slice_count;
         slice++) {
        ceria__node *const node = slice->node = ceria__find_node(history, slice->entry->job);
        if (!node)
            continue;
        widen(node, slice);
        node->path_ticks =
            (node->number == slice->log->track ? node->path_ticks : 0) + slice->entry->own_ticks;
        node->number = slice->log->track;
        node->ticks = node->path_ticks > node->ticks ? node->path_ticks : node->ticks;
    }
}

bool ceria__read_history(ceria__history *history, const ceria__tracer *tracer) {
    *history = (ceria__history){.tracer = tracer,
                                .end_ticks = ceria__ticks(tracer),
                                .is_cut = atomic_load(&tracer->taken) > tracer->capacity};
    history->tick_nanoseconds = tracer->has_counter
                                    ? (double)(ceria__now() - tracer->start_time) /
                                          (double)(history->end_ticks - tracer->start_ticks + 1)
                                    : 1;
    take_entries(history);
    history->key_slots = 2 * history->node_count + 1;
    history->slices = calloc(history->slice_count + 1, sizeof *history->slices);
    history->buffers = calloc(history->buffer_count + 1, sizeof *history->buffers);
    history->nodes = calloc(history->node_count + 1, sizeof *history->nodes);
    history->by_key = calloc(history->key_slots, sizeof *history->by_key);
    if (!history->slices || !history->buffers || !history->nodes || !history->by_key)
        return false;
    take_entries(history);
    index_nodes(history);
    if (!(history->groups = calloc(history->sibling_group_count + 1, sizeof *history->groups)))
        return false;
    gather_sibling_groups(history);
    give_slices_to_jobs(history);
    return true;
}

void ceria__free_history(ceria__history *history) {
    free(history->slices);
    free(history->buffers);
    free(history->nodes);
    free(history->by_key);
    free(history->groups);
    free(history->edges);
    for (size_t i = 0; i < history->join_node_count; i++)
        free(history->join_nodes[i]);
    free(history->join_nodes);
}
