/* Checks a request for a replay, and spawns it as a job. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

/* The graph's token comes first among the outputs. A failed replay does not poison it for the next. */
static const ceria_arg token_arg = {
    .role = CERIA_OUTPUT, .flags = CERIA_OVERWRITES, .name = "graph", .size = 1};
static const ceria_task replay_task = {.name = "replay", .args = &token_arg, .arg_count = 1};

static ceria_status refuse_swap(size_t index, const char *reason, ceria_error *error) {
    return ceria_set_error(error, CERIA_INVALID, "swaps[%zu] of a replay: %s", index, reason);
}

static ceria_status bind(ceria_replay_request *request, const ceria_swap *swaps, size_t index,
                         ceria_error *error) {
    const ceria_graph *const graph = request->graph;
    const ceria_view *const recorded = &swaps[index].recorded, *const instead = &swaps[index].instead;
    const ceria__slot *const slot =
        ceria__is_destroyed(recorded) ? NULL : ceria__find_slot(graph, ceria__buffer_of(recorded));
    if (!slot)
        return refuse_swap(index, "the graph does not use the recorded buffer", error);
    if (recorded->rows * recorded->row_bytes != slot->recorded->bytes)
        return refuse_swap(index, "`recorded` must be a whole buffer", error);
    if (ceria__is_freed(instead))
        return refuse_swap(index, "`instead` is a view of a freed buffer", error);
    if (!ceria__is_view_of(graph->scope.scheduler, instead))
        return refuse_swap(index, "`instead` is not part of a buffer of this scheduler", error);
    if (instead->rows * instead->row_bytes != slot->recorded->bytes || !ceria__is_byte_range(instead))
        return refuse_swap(index, "`instead` must be a byte range of the same size as `recorded`", error);
    ceria_buffer *const buffer = ceria__buffer_of(instead);
    if (slot->is_written && buffer->is_const)
        return refuse_swap(index, "the graph would write read-only memory", error);
    char *const data = buffer->data + ceria__rebased(instead).offset;
    if (((uintptr_t)data - (uintptr_t)slot->recorded->data) % slot->alignment)
        return refuse_swap(index, "`instead` is not aligned to its elements", error);
    if (slot->end >
        slot->begin) /* an unused buffer is not bound: nothing would order its freeing after the replay */
        request->bindings[slot - graph->slots] = (struct ceria__binding){buffer, data};
    return CERIA_OK;
}

/* The order among the nodes was found for buffers that do not overlap. */
static ceria_status check_aliasing(const ceria_graph *graph, const ceria_span *spans, const ceria_swap *swaps,
                                   size_t index, ceria_error *error) {
    const ceria__slot *const slot = ceria__find_slot(graph, ceria__buffer_of(&swaps[index].recorded));
    const ceria_area area = ceria_span_area(&spans[slot->span]);
    for (const ceria__slot *other = graph->slots; other < graph->slots + graph->slot_count; other++) {
        const ceria_area other_area = ceria_span_area(&spans[other->span]);
        if (other != slot && (slot->is_written || other->is_written) &&
            ceria__areas_overlap(&area, &other_area))
            return refuse_swap(
                index, "`instead` overlaps another of the graph's buffers, and the graph writes one of them",
                error);
    }
    return CERIA_OK;
}

static ceria_status bind_all(ceria_replay_request *request, const ceria_replay_options *options,
                             ceria_error *error) {
    ceria_graph *const graph = request->graph;
    for (size_t i = 0; i < graph->slot_count; i++)
        request->bindings[i] =
            (struct ceria__binding){graph->slots[i].recorded, graph->slots[i].recorded->data};
    for (size_t i = 0; i < options->swap_count; i++)
        if (bind(request, options->swaps, i, error) != CERIA_OK)
            return CERIA_INVALID;
    ceria_span *const spans = ceria__payload_spans(request->payload);
    spans[graph->read_only_count] = ceria__graph_token(graph);
    for (size_t i = 0; i < graph->slot_count; i++) {
        const ceria__slot *const slot = &graph->slots[i];
        const struct ceria__binding *const bound = &request->bindings[i];
        if (slot->end > slot->begin && bound->buffer->is_wrapped && atomic_load(&bound->buffer->is_freed))
            return ceria_set_error(error, CERIA_INVALID,
                                   "a wrapped buffer that the graph uses was freed: swap another one in");
        spans[slot->span] = (ceria_span){bound->data + slot->begin, slot->end - slot->begin, 1, 0};
    }
    for (size_t i = 0; i < options->swap_count; i++)
        if (check_aliasing(graph, spans, options->swaps, i, error) != CERIA_OK)
            return CERIA_INVALID;
    return CERIA_OK;
}

static ceria_status measure_changes(const ceria_graph *graph, const ceria_replay_options *options,
                                    size_t *bytes, ceria_error *error) {
    if ((options->swap_count && !options->swaps) || (options->change_count && !options->changes))
        return ceria_set_error(
            error, CERIA_INVALID,
            "a replay has a swap_count or change_count, but its swaps or changes are NULL");
    for (size_t i = 0; i < options->change_count; i++) {
        const ceria_change *const change = &options->changes[i];
        if (!ceria__is_handle_of(&graph->scope, change->job) || !change->params)
            return ceria_set_error(
                error, CERIA_INVALID,
                "changes[%zu] of a replay needs params, and the handle of a job in that graph", i);
        const ceria__job *const node = ceria__record_of(&graph->pool, change->job.id);
        if (node->task->check && ceria__check_change(node, change->params, error) != CERIA_OK)
            return CERIA_INVALID;
        *bytes += node->task->params_size;
    }
    return CERIA_OK;
}

static void copy_changes(ceria_replay_request *request, const ceria_replay_options *options) {
    const ceria_change *const changes = options->changes;
    char *params = (char *)(request->changes + request->change_count);
    for (size_t i = 0; i < options->change_count; i++) {
        ceria__job *const node = ceria__record_of(&request->graph->pool, changes[i].job.id);
        request->changes[i] =
            (struct ceria__change){node, memcpy(params, changes[i].params, node->task->params_size)};
        params += node->task->params_size;
    }
}

/* The layer spawns the graph's jobs one by one. */
static ceria_status replay_in_layer(ceria_scheduler *scheduler, const ceria_replay_request *request,
                                    const ceria_replay_options *options, ceria_handle *handle,
                                    ceria_error *error) {
    ceria_layer *const layer = ceria_enter_layer(scheduler);
    if (!layer)
        return ceria_set_error(error, CERIA_INVALID, "on several ranks, a callback may not replay");
    const ceria_status status = layer->replay(layer, request, options, handle, error);
    ceria_leave_layer();
    return status;
}

static ceria_status spawn_replay(ceria_scheduler *scheduler, ceria_graph *graph,
                                 const ceria_replay_options *options, ceria_handle *handle,
                                 ceria_error *error) {
    if (ceria__check_graph_use(scheduler, graph, error) != CERIA_OK)
        return CERIA_INVALID;
    ceria__frame *const frame = ceria__frame_in(scheduler);
    if (ceria__scope_for_spawn(scheduler, frame, error) != &scheduler->root)
        return ceria_set_error(error, CERIA_INVALID, "a replay cannot be recorded");
    if (atomic_load(&scheduler->is_closing))
        return ceria_set_error(error, CERIA_CANCELLED, "the scheduler is closing");
    const ceria_job source = {.wait_for = options->wait_for,
                              .wait_count = options->wait_count,
                              .done = options->done,
                              .done_data = options->done_data};
    ceria__descriptor descriptor = {.source = &source,
                                    .task = &replay_task,
                                    .in_count = (unsigned)graph->read_only_count,
                                    .out_count = (unsigned)(graph->slot_count + 1 - graph->read_only_count),
                                    .kind = CERIA__REPLAY_JOB,
                                    .flags = CERIA__HAS_EXTRAS};
    size_t params_bytes = 0;
    if (ceria__check_waits(&scheduler->root, &descriptor, error) ||
        measure_changes(graph, options, &params_bytes, error))
        return CERIA_INVALID;
    ceria_replay_request *const request =
        ceria__take_request(graph, options->wait_count, options->change_count, params_bytes);
    if (!request)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a replay");
    request->rounds = options->rounds ? options->rounds : options->until ? SIZE_MAX : 1;
    request->until = options->until;
    request->until_data = options->until_data;
    copy_changes(request, options);
    descriptor.kind_data = request;
    descriptor.payload = (ceria__extras *)request->payload;
    ceria_status status = bind_all(request, options, error);
    for (size_t i = 0; status == CERIA_OK && graph->has_device_jobs && i < graph->slot_count; i++)
        ceria__offer_to_devices(request->bindings[i].buffer);
    if (graph->has_device_jobs)
        ceria__store_relaxed(&scheduler->has_device_jobs, true);
    if (status == CERIA_OK)
        status = scheduler->layer ? replay_in_layer(scheduler, request, options, handle, error)
                                  : ceria__submit_here(scheduler, &descriptor, handle, error);
    if (status != CERIA_OK || scheduler->layer)
        ceria__recycle_request(request);
    return status;
}

ceria_handle ceria_replay(ceria_scheduler *scheduler, ceria_graph *graph,
                          const ceria_replay_options *options) {
    static const ceria_replay_options defaults = {0};
    ceria_handle handle = {0, 0};
    ceria_error error;
    if (spawn_replay(scheduler, graph, options ? options : &defaults, &handle, &error) != CERIA_OK)
        ceria_refuse(scheduler, &error);
    return handle;
}
