/* Runs a plain graph in order on one worker. Most of the time would go into reading the nodes, so what each
 * call needs is packed into a small call record. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

typedef struct ceria__call_record {
    ceria_status (*run)(const ceria_call *call);
    const ceria_span *in, *out;
    void *params; /* a copy, after the call records */
    size_t range[3];
    uint16_t in_count, out_count;
} call_record;

/* Where parameters go, at `offset` or after. Their size is a multiple of their alignment. */
static size_t place_for(size_t offset, size_t bytes) {
    const size_t sizes = bytes | _Alignof(max_align_t), alignment = sizes & -sizes;
    return bytes ? (offset + alignment - 1) & -alignment : offset;
}

bool ceria__make_call_records(ceria_graph *graph) {
    if (!graph->is_plain || !graph->node_count)
        return true;
    const size_t call_record_bytes = graph->node_count * sizeof(call_record);
    size_t end = call_record_bytes;
    for (size_t i = 0; i < graph->node_count; i++) {
        const size_t bytes = ceria__node_at(graph, i)->task->params_size;
        end = place_for(end, bytes) + bytes;
    }
    graph->call_records = malloc(end);
    end = call_record_bytes;
    for (size_t i = 0; graph->call_records && i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        end = place_for(end, node->task->params_size);
        graph->call_records[i] = (call_record){node->task->run,
                                               node->spans,
                                               node->spans + node->in_count,
                                               (char *)graph->call_records + end,
                                               {node->range[0], node->range[1], node->range[2]},
                                               node->in_count,
                                               node->out_count};
        end += node->task->params_size;
        ceria__refresh_call_record(graph, node);
    }
    return graph->call_records != NULL;
}

void ceria__refresh_call_record(ceria_graph *graph, const ceria__job *node) {
    if (graph->call_records)
        memcpy(graph->call_records[ceria__node_number(node)].params, ceria__job_params(node),
               node->task->params_size);
}

static CERIA__INLINE bool may_start_node(ceria_graph *graph, size_t number) {
    return ceria__advance(&graph->cursor, ceria__position(number + 1, graph->node_count));
}

size_t ceria__run_in_order(ceria__worker *worker, ceria_graph *graph) {
    ceria_error error;
    ceria_call call = {.error = &error, .scheduler = worker->scheduler};
    ceria__frame frame;
    ceria__enter_frame(&frame, worker);
    size_t i = 0;
    const size_t quick_count =
        worker->log || graph->replay->fp_mode != ceria__get_fp_mode() ? 0 : graph->node_count;
    for (; i < quick_count && !ceria__is_job_cancelled(graph->replay) && may_start_node(graph, i); i++) {
        const call_record *const next = &graph->call_records[i];
        memcpy(call.end, next->range, sizeof call.end);
        call.range = next->range;
        call.in = next->in;
        call.out = next->out;
        call.in_count = next->in_count;
        call.out_count = next->out_count;
        call.params = next->params;
        const ceria_status status = ceria__call_in(&frame, ceria__node_at(graph, i), next->run, &call);
        if (CERIA__RARELY(status != CERIA_OK)) {
            ceria__fail_job(ceria__node_at(graph, i++), status, &error);
            break;
        }
    }
    ceria__innermost = frame.outer;
    ceria__slice rest; /* so that logging the nodes does not count as the time of their replay */
    ceria__begin_slice(worker, &rest, NULL);
    for (; i < graph->node_count && may_start_node(graph, i); i++)
        ceria__run_unended(worker, ceria__node_at(graph, i));
    ceria__end_slice(worker, &rest);
    return i;
}
