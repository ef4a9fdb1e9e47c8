/* The memory of replay requests. A graph keeps that of past replays, so that a replay seldom allocates. */
#include "graph.h"

#include <stdlib.h>

void ceria__recycle_request(ceria_replay_request *request) {
    ceria_graph *const graph = request->graph;
    ceria__take_lock(&graph->requests_lock);
    request->next = graph->requests;
    graph->requests = request;
    ceria__unlock(&graph->requests_lock);
}

void ceria__release_replay(ceria__job *replay) {
    ceria__recycle_request(ceria__request_of(replay));
}

/* After the payload come the bindings, the changes, and their parameters. */
ceria_replay_request *ceria__take_request(ceria_graph *graph, size_t wait_count, size_t change_count,
                                          size_t params_bytes) {
    enum { SPARE_BYTES = 1024 }; /* so that a few waits and changes need no bigger block */
    const size_t payload_bytes =
        sizeof(ceria__extras) + ceria__bytes_before_params(graph->slot_count + 1, wait_count);
    const size_t bytes = sizeof(ceria_replay_request) + payload_bytes +
                         graph->slot_count * sizeof(struct ceria__binding) +
                         change_count * sizeof(struct ceria__change) + params_bytes;
    ceria__take_lock(&graph->requests_lock);
    ceria_replay_request *request = graph->requests;
    graph->requests = request ? request->next : NULL;
    ceria__unlock(&graph->requests_lock);
    size_t capacity = request ? request->capacity : 0;
    if (!request || capacity < bytes) {
        free(request);
        request = malloc(capacity = bytes + SPARE_BYTES);
    }
    if (!request)
        return NULL;
    *request = (ceria_replay_request){.graph = graph, .capacity = capacity, .change_count = change_count};
    request->bindings = (struct ceria__binding *)(request->payload + payload_bytes);
    request->changes = (struct ceria__change *)(request->bindings + graph->slot_count);
    return request;
}

bool ceria__preallocate_request(ceria_graph *graph) {
    ceria_replay_request *const request = ceria__take_request(graph, 0, 0, 0);
    if (request)
        ceria__recycle_request(request);
    return request != NULL;
}
