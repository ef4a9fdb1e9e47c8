/* Runs a plain graph in order. The time goes into reading the nodes, so what their calls need is packed
 * apart. */
#include "../observe/log.h"
#include "graph.h"

#include <stdlib.h>
#include <string.h>

typedef struct ceria__cue {
    ceria_status (*run)(const ceria_call *call);
    const ceria_span *in, *out;
    void *params; /* a copy, after the cues */
    size_t range[3];
} cue;

/* Where parameters go, at `offset` or after. Their size is a multiple of their alignment. */
static size_t place_for(size_t offset, size_t bytes) {
    const size_t sizes = bytes | _Alignof(max_align_t), alignment = sizes & -sizes;
    return bytes ? (offset + alignment - 1) & -alignment : offset;
}

bool ceria__write_cues(ceria_graph *graph) {
    if (!graph->is_plain || !graph->node_count)
        return true;
    const size_t cue_bytes = graph->node_count * sizeof(cue);
    size_t end = cue_bytes;
    for (size_t i = 0; i < graph->node_count; i++) {
        const size_t bytes = ceria__node_at(graph, i)->task->params_size;
        end = place_for(end, bytes) + bytes;
    }
    graph->cues = malloc(end);
    end = cue_bytes;
    for (size_t i = 0; graph->cues && i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        end = place_for(end, node->task->params_size);
        graph->cues[i] = (cue){node->task->run,
                               node->spans,
                               node->spans + node->in_count,
                               (char *)graph->cues + end,
                               {node->range[0], node->range[1], node->range[2]}};
        end += node->task->params_size;
        ceria__refresh_cue(graph, node);
    }
    return graph->cues != NULL;
}

void ceria__refresh_cue(ceria_graph *graph, const ceria__job *node) {
    if (graph->cues)
        memcpy(graph->cues[ceria__node_number(node)].params, ceria__job_params(node),
               node->task->params_size);
}

void ceria__run_in_order(ceria__seat *seat, ceria_graph *graph) {
    ceria_error error;
    ceria_call call = {.error = &error, .scheduler = seat->scheduler};
    ceria__frame frame;
    ceria__enter_frame(&frame, seat);
    size_t i = 0;
    const size_t quick_count = seat->log ? 0 : graph->node_count;
    for (; i < quick_count && !ceria__is_job_cancelled(graph->replay); i++) {
        const cue *const next = &graph->cues[i];
        memcpy(call.end, next->range, sizeof call.end);
        call.range = next->range;
        call.in = next->in;
        call.out = next->out;
        call.params = next->params;
        const ceria_status status = ceria__call_in(&frame, ceria__node_at(graph, i), next->run, &call);
        if (CERIA__RARELY(status != CERIA_OK)) {
            ceria__fail_job(ceria__node_at(graph, i++), status, &error);
            break;
        }
    }
    ceria__innermost = frame.outer;
    ceria__slice rest; /* so that logging the nodes does not count as the time of their replay */
    ceria__begin_slice(seat->log, &rest, NULL);
    for (; i < graph->node_count; i++)
        ceria__run_unended(seat, ceria__node_at(graph, i));
    ceria__end_slice(seat->log, &rest);
}
