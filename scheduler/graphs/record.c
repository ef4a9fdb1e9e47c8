/* Recording and freeing graphs. */
#include "graph.h"

#include "../base/memory.h"
#include "../core/accumulators.h"

#include <stdlib.h>

enum { MAX_SLOTS = UINT16_MAX - 1 }; /* a replay has a view of each, and one of the graph */

static ceria_status no_memory(ceria_error *error) {
    return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a graph");
}

static void destroy(ceria_graph *graph) {
    ceria_scheduler *const scheduler = graph->scope.scheduler;
    pthread_mutex_lock(&scheduler->buffers_mutex);
    LIST_REMOVE(graph, link);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
    const size_t job_count = ceria__load_relaxed(&graph->scope.spawned) - CERIA__CHILD_SEQUENCE;
    for (size_t i = 0; i < job_count + graph->scope.join_count; i++) {
        ceria__job *const node = ceria__node_at(graph, i);
        if (ceria__has_far_successors(node))
            free(node->successors.far.jobs);
        if (i < job_count && node->flags & CERIA__ACCUMULATES)
            ceria__free_copies(ceria__extras_of(node)->private_copies);
        if (i < job_count)
            ceria__release_payload(node);
    }
    for (size_t i = 0; i < graph->slot_count; i++)
        ceria__release_buffer(graph->slots[i].recorded);
    for (ceria_replay_request *request = graph->requests, *next; request; request = next) {
        next = request->next;
        free(request);
    }
    ceria__free_schedule(graph->schedule);
    ceria__clear_regions(&graph->slot_numbers);
    ceria__destroy_scope(&graph->scope);
    ceria__pool_destroy(&graph->pool);
    free(graph->call_records);
    free(graph->slots);
    free(graph->view_slots);
    free(graph->blockers);
    free(graph->sources);
    ceria__free_zeros(graph, sizeof *graph);
}

void ceria__destroy_graphs(ceria_scheduler *scheduler) {
    if (ceria__recording && ceria__recording->scheduler == scheduler)
        ceria__recording = NULL;
    for (ceria_graph *graph = LIST_FIRST(&scheduler->graphs), *next; graph; graph = next) {
        next = LIST_NEXT(graph, link);
        destroy(graph);
    }
}

static ceria_graph *make_graph(ceria_scheduler *scheduler) {
    ceria_graph *const graph = ceria__zeros(sizeof *graph);
    if (!graph || !ceria__pool_init(&graph->pool)) {
        ceria__free_zeros(graph, sizeof *graph);
        return NULL;
    }
    graph->scope.scheduler = scheduler;
    graph->scope.pool = &graph->pool;
    atomic_init(&graph->scope.spawned, CERIA__CHILD_SEQUENCE);
    pthread_mutex_lock(&scheduler->buffers_mutex);
    graph->scope.owner = (scheduler->last_graph_owner += CERIA__OWNER_STEP) | CERIA__GRAPH_OWNER;
    LIST_INSERT_HEAD(&scheduler->graphs, graph, link);
    pthread_mutex_unlock(&scheduler->buffers_mutex);
    return graph;
}

ceria_status ceria_record(ceria_scheduler *scheduler, ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (ceria__frame_in(scheduler) || ceria__recording)
        return ceria_set_error(error, CERIA_INVALID, "%s",
                               ceria__recording ? "this thread is already recording a graph"
                                                : "a body or a callback may not record a graph");
    ceria_graph *const graph = make_graph(scheduler);
    if (!graph)
        return no_memory(error);
    ceria__recording = &graph->scope;
    return CERIA_OK;
}

ceria_graph *ceria_pause_recording(ceria_scheduler *scheduler) {
    ceria__scope *const recording = ceria__recording;
    if (!recording || recording->scheduler != scheduler)
        return NULL;
    ceria__recording = NULL;
    return (ceria_graph *)recording;
}

void ceria_resume_recording(ceria_graph *paused) {
    if (paused && ceria__recording)
        ceria_refuse(paused->scope.scheduler,
                     &(ceria_error){CERIA_INVALID, "this thread is already recording a graph"});
    else if (paused)
        ceria__recording = &paused->scope;
}

ceria__slot *ceria__find_slot(const ceria_graph *graph, const ceria_buffer *buffer) {
    const ceria_area key = ceria__run_area((uintptr_t)buffer, 1);
    const ceria__region *const number = ceria__find_region(&graph->slot_numbers, &key);
    return number ? &graph->slots[number->value] : NULL;
}

static ceria__slot *add_slot(ceria_graph *graph, ceria_buffer *buffer) {
    if (!CERIA_MAKE_ROOM(graph->slots, graph->slot_count, graph->slot_capacity))
        return NULL;
    const ceria_area key = ceria__run_area((uintptr_t)buffer, 1);
    ceria__region *const number = ceria__make_region(&graph->slot_numbers, &key);
    if (!number)
        return NULL;
    number->value = graph->slot_count++;
    atomic_fetch_add(&buffer->references, 1);
    graph->slots[number->value] = (ceria__slot){
        .recorded = buffer, .begin = buffer->bytes, .alignment = 1, .buffer = buffer, .data = buffer->data};
    return &graph->slots[number->value];
}

ceria_status ceria__admit_node(ceria__scope *scope, const ceria__descriptor *descriptor, ceria_error *error) {
    ceria_graph *const graph = (ceria_graph *)scope;

    if (descriptor->source->done)
        return ceria_set_error(error, CERIA_INVALID,
                               "a recorded job cannot have a callback: give the callback to ceria_replay");
    if (scope->backlog.count >= CERIA_MAX_PENDING)
        return ceria_set_error(error, CERIA_INVALID, "a graph can have at most %d jobs", CERIA_MAX_PENDING);
    if (descriptor->listed && scope->scheduler->layer)
        return ceria__reject(descriptor->task, error,
                             "on several ranks, a job with a list cannot be recorded");
    ceria_buffer *const *const buffers = ceria__buffers_of(descriptor);
    for (size_t i = 0; i < descriptor->in_count + descriptor->out_count; i++) {
        if (ceria__find_slot(graph, buffers[i]))
            continue;
        if (buffers[i]->is_of_bank)
            return ceria_set_error(error, CERIA_INVALID,
                                   "a bank's view cannot be recorded, because the graph would outlive it: "
                                   "record on another buffer, and swap the view in");
        if (graph->slot_count == MAX_SLOTS)
            return ceria_set_error(error, CERIA_INVALID, "a graph can use at most %d buffers", MAX_SLOTS);
        if (!add_slot(graph, buffers[i]))
            return no_memory(error);
    }
    return CERIA_OK;
}

static void widen_slot(ceria__slot *slot, const ceria__job *node, size_t index) {
    const ceria_area area = ceria_span_area(&node->spans[index]);
    const size_t begin = area.begin - (uintptr_t)slot->data,
                 end = ceria_area_end(&area) - (uintptr_t)slot->data;
    const size_t alignment = ceria__alignment_of(ceria__span_arg(node, index));
    slot->begin = begin < slot->begin ? begin : slot->begin;
    slot->end = end > slot->end ? end : slot->end;
    slot->alignment = alignment > slot->alignment ? alignment : slot->alignment;
    slot->is_written |= index >= node->in_count;
}

static bool survey_views(ceria_graph *graph) {
    size_t view_count = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        view_count += ceria__view_count(ceria__node_at(graph, i));
    uint32_t *view_slot = graph->view_slots = malloc((view_count + 1) * sizeof *view_slot);
    for (size_t i = 0; view_slot && i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        for (size_t view = 0; view < ceria__view_count(node); view++) {
            ceria__slot *const slot = ceria__find_slot(graph, ceria__job_extras(node)->buffers[view]);
            widen_slot(slot, node, view);
            *view_slot++ = (uint32_t)(slot - graph->slots);
        }
    }
    for (size_t i = 0; i < graph->slot_count; i++)
        graph->read_only_count += !graph->slots[i].is_written;
    for (size_t i = 0, read = 0, written = graph->read_only_count + 1; i < graph->slot_count; i++) {
        ceria__slot *const slot = &graph->slots[i];
        slot->span = slot->is_written ? written++ : read++;
        slot->end = slot->end < slot->begin ? slot->begin : slot->end;
    }
    return view_slot != NULL;
}

static bool order_nodes(ceria_graph *graph) {
    ceria__job_list ready = {0};
    ceria__order_backlog(&graph->scope, SIZE_MAX, &ready);
    ceria__clear_conflicts(&graph->scope.conflicts);
    graph->blockers = malloc((graph->node_count + 1) * sizeof *graph->blockers);
    graph->sources = malloc((ready.count + 1) * sizeof *graph->sources);
    if (graph->scope.backlog.count || !graph->blockers || !graph->sources)
        return false;
    while (ready.count)
        graph->sources[graph->source_count++] = ceria__shift_job(&ready);
    graph->is_plain = !graph->scope.scheduler->checks;
    for (size_t i = 0; i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        graph->blockers[i] = ceria__load_relaxed(&node->blockers);
        const bool is_follower = graph->blockers[i] == CERIA__UNORDERED;
        graph->sink_count += !is_follower && ceria__is_sink(node);
        graph->has_device_jobs |= node->kind == CERIA__DEVICE_JOB;
        graph->is_plain &= !(node->flags & (CERIA__HAS_CHUNKS | CERIA__IS_EMPTY)) && !node->priority;
        graph->is_plain &= node->kind != CERIA__DETACHABLE_JOB && !(node->flags & CERIA__UPDATES);
    }
    return true;
}

/* Gives the schedule a node whose predecessors it has, and notes the node as a predecessor of its successors.
 */
static bool feed_node(ceria_graph *graph, size_t index, size_t *ends, uint32_t *predecessors) {
    ceria__job *const node = ceria__node_at(graph, index);
    for (size_t edge = ends[index] - ceria__load_relaxed(&node->blockers); edge < ends[index]; edge++)
        if (!ceria__plan_edge(graph->schedule, predecessors[edge]))
            return false;
    size_t number = index;
    if (node->kind != CERIA__JOIN)
        ceria__plan_job(graph->schedule, node);
    else if (!ceria__plan_join(graph->schedule, &number))
        return false;
    for (size_t edge = 0; edge < ceria__successor_count(node); edge++)
        predecessors[ends[ceria__node_number(ceria__successors(node)[edge])]++] = (uint32_t)number;
    return true;
}

/* A schedule needs each node's predecessors, so the edges are reversed. A join node has the sequence number
 * of the job for which it was made. */
static bool feed_schedule(ceria_graph *graph) {
    const size_t count = graph->node_count + graph->scope.join_count;
    size_t *const ends = calloc(count, sizeof *ends), edge_count = 0;
    for (size_t i = 0; ends && i < count; i++) {
        ends[i] = edge_count;
        edge_count += ceria__load_relaxed(&ceria__node_at(graph, i)->blockers);
    }
    uint32_t *const predecessors = calloc(edge_count + 1, sizeof *predecessors);
    bool is_fed = ends && predecessors;
    for (size_t job = 0, join = graph->node_count; is_fed && job < graph->node_count;) {
        const bool is_join_next =
            join < count && ceria__load_relaxed(&ceria__node_at(graph, join)->sequence) ==
                                ceria__load_relaxed(&ceria__node_at(graph, job)->sequence);
        is_fed = feed_node(graph, is_join_next ? join++ : job++, ends, predecessors);
    }
    free(predecessors);
    free(ends);
    return is_fed;
}

static bool plan_schedule(ceria_graph *graph) {
    if (!graph->is_plain || graph->scope.scheduler->worker_count == 1 || graph->node_count < 2)
        return true;
    graph->schedule = ceria__make_schedule(&graph->scope, graph->node_count, &ceria__round_ops);
    const bool is_planned =
        graph->schedule && feed_schedule(graph) && ceria__assign_worklists(graph->schedule, 0);
    if (is_planned && graph->schedule->count > 1) {
        ceria__seal_plan(graph->schedule);
    } else {
        ceria__free_schedule(graph->schedule);
        graph->schedule = NULL;
    }
    return is_planned;
}

ceria_graph *ceria_end_recording(ceria_scheduler *scheduler, ceria_error *error) {
    if (!ceria__is_usable(scheduler) || !ceria__recording || ceria__recording->scheduler != scheduler ||
        ceria__frame_in(scheduler)) {
        ceria_set_error(error, CERIA_INVALID, "this thread is not recording on that scheduler");
        return NULL;
    }
    ceria_graph *const graph = (ceria_graph *)ceria__recording;
    ceria__recording = NULL;
    graph->node_count = graph->scope.backlog.count;
    ceria_status status = ceria__report_job(&graph->scope, 0, error);
    if (status == CERIA_OK &&
        !(survey_views(graph) && order_nodes(graph) && ceria__make_call_records(graph) &&
          plan_schedule(graph) && ceria__preallocate_request(graph)))
        status = no_memory(error);
    if (status == CERIA_OK)
        return graph;
    destroy(graph);
    return NULL;
}

ceria_status ceria__check_graph_use(ceria_scheduler *scheduler, const ceria_graph *graph,
                                    ceria_error *error) {
    if (!ceria__is_usable(scheduler))
        return ceria__explain_unusable(scheduler, error);
    if (!graph || graph->scope.scheduler != scheduler)
        return ceria_set_error(error, CERIA_INVALID,
                               "the graph is NULL, or is not a graph of this scheduler");
    const ceria__frame *const frame = ceria__frame_in(scheduler);
    if (frame && frame->scope != &scheduler->root)
        return ceria_set_error(error, CERIA_INVALID, "a body may not replay or free a graph");
    return CERIA_OK;
}

static ceria_status run_free(const ceria_call *call) {
    const ceria_area token = ceria_span_area(call->out);
    ceria__clear_poison(&call->scheduler->root, &token);
    destroy(*(ceria_graph *const *)call->params);
    return CERIA_OK;
}

void ceria_free_graph(ceria_scheduler *scheduler, ceria_graph *graph) {
    static const ceria_task task = {.name = "free graph", .params_size = sizeof(void *), .run = run_free};
    ceria_layer *const layer = graph ? ceria__enter_layer(scheduler) : NULL;
    if (layer) {
        layer->free_graph(layer, graph);
        ceria_leave_layer();
        return;
    }
    ceria_error error;
    if (graph && (ceria__check_graph_use(scheduler, graph, &error) != CERIA_OK ||
                  ceria__spawn_internal_job(scheduler, &task, graph, ceria__graph_token(graph), NULL,
                                            &error) != CERIA_OK))
        ceria_refuse(scheduler, &error);
}
