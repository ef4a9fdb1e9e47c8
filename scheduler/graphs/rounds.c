/* Runs a replay round by round, each at the pace that has been quickest. */
#include "../devices/coherence.h"
#include "graph.h"

enum {
    LONG_NODE_NANOSECONDS = 8000, /* on average: edges then cost too little to try anything else */
    TRIAL_SHARE = 32,             /* a slower pace is tried again when that takes one part in so many */
};

static void rebind(ceria_graph *graph, const ceria__ticket *ticket) {
    bool has_moved = false;
    for (size_t i = 0; i < graph->slot_count; i++)
        has_moved |= graph->slots[i].buffer != ticket->bindings[i].buffer ||
                     graph->slots[i].data != ticket->bindings[i].data;
    if (!has_moved)
        return;
    const uint32_t *slot = graph->view_slots;
    for (size_t i = 0; i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        for (size_t view = 0; view < ceria__view_count(node); view++, slot++) {
            const size_t offset = (uintptr_t)node->spans[view].data - (uintptr_t)graph->slots[*slot].data;
            node->spans[view].data = ticket->bindings[*slot].data + offset;
            ceria__job_extras(node)->buffers[view] = ticket->bindings[*slot].buffer;
        }
    }
    for (size_t i = 0; i < graph->slot_count; i++) {
        graph->slots[i].buffer = ticket->bindings[i].buffer;
        graph->slots[i].data = ticket->bindings[i].data;
    }
}

/* A second exchange brings the recorded parameters back. */
static void exchange_params(const struct ceria__change *change) {
    char *const params = ceria__job_params(change->node);
    for (size_t i = 0; i < change->node->task->params_size; i++) {
        const char byte = params[i];
        params[i] = change->params[i];
        change->params[i] = byte;
    }
    ceria__refresh_cue(ceria__graph_of(change->node), change->node);
}

static ceria__pace choose_pace(const ceria_graph *graph) {
    const ceria_scheduler *const scheduler = graph->scope.scheduler;
    if (!graph->is_plain || atomic_load(&scheduler->has_devices))
        return CERIA__BY_EDGES;
    if (!graph->lanes)
        return CERIA__IN_ORDER; /* one seat, or one chain */
    ceria__pace best = CERIA__BY_EDGES;
    for (ceria__pace pace = best + 1; pace < CERIA__PACES; pace++)
        best = graph->last_time[pace] && graph->last_time[pace] < graph->last_time[best] ? pace : best;
    if (!graph->last_time[best] ||
        graph->last_time[best] * graph->lanes->count > graph->node_count * LONG_NODE_NANOSECONDS)
        return CERIA__BY_EDGES;
    for (ceria__pace pace = 0; pace < CERIA__PACES; pace++)
        if (graph->time_since[pace] >= TRIAL_SHARE * graph->last_time[pace])
            return pace;
    return best;
}

/* One slow round may be an interruption, so it takes two in a row to count against a pace. */
static void time_round(ceria_graph *graph) {
    const uint64_t time = ceria__now() - graph->round_start + 1;
    const bool is_repeat = graph->time_since[graph->pace] == 0 && graph->previous_time;
    for (size_t pace = 0; pace < CERIA__PACES; pace++)
        graph->time_since[pace] += time;
    graph->last_time[graph->pace] = is_repeat && graph->previous_time < time ? graph->previous_time : time;
    graph->time_since[graph->pace] = 0;
    graph->previous_time = time;
}

static ceria__job *start_sources(ceria__seat *seat, ceria_graph *graph) {
    /* Of several with priorities, the queue must pick. */
    const bool keeps_first = graph->is_plain || graph->source_count == 1;
    ceria__job *const next = keeps_first ? graph->sources[0] : NULL;
    ceria__job_list ready = {0};
    for (size_t i = keeps_first; i < graph->source_count; i++)
        ceria__append_job(&ready, graph->sources[i]);
    atomic_store(&graph->unfinished, graph->sink_count);
    ceria__offer_jobs(&graph->scope.scheduler->root, seat, &ready);
    return next;
}

/* Returns the replay itself if the round is already over. */
static ceria__job *start_round(ceria__seat *seat, ceria_graph *graph) {
    if (CERIA__RARELY(seat->log))
        graph->scope.round++;
    graph->pace = graph->node_count ? choose_pace(graph) : CERIA__IN_ORDER;
    graph->round_start = graph->lanes ? ceria__now() : 0;
    if (graph->pace == CERIA__BY_EDGES)
        return start_sources(seat, graph);
    if (graph->pace == CERIA__IN_LANES)
        return ceria__start_lanes(seat, graph->lanes);
    ceria__run_in_order(seat, graph);
    return graph->replay;
}

static ceria__job *keep_or_offer(ceria__seat *seat, ceria__job *job, bool wants_next) {
    if (!wants_next)
        ceria__offer_jobs(&seat->scheduler->root, seat, &(ceria__job_list){job, job, 1});
    return wants_next ? job : NULL;
}

ceria__job *ceria__end_part(ceria__seat *seat, ceria_graph *graph, bool wants_next) {
    return atomic_fetch_sub(&graph->unfinished, 1) == 1 ? keep_or_offer(seat, graph->replay, wants_next)
                                                        : NULL;
}

ceria__job *ceria__end_lanes_round(ceria__seat *seat, ceria__scope *scope) {
    (void)seat;
    return ((ceria_graph *)scope)->replay;
}

ceria__job *ceria__start_replay(ceria__seat *seat, ceria__job *replay) {
    ceria__ticket *const ticket = ceria__ticket_of(replay);
    ceria_graph *const graph = ticket->graph;
    ticket->is_running = true;
    graph->scope.parent = graph->replay = replay;
    graph->rounds_run = 0;
    rebind(graph, ticket);
    for (size_t i = 0; i < ticket->change_count; i++)
        exchange_params(&ticket->changes[i]);
    return start_round(seat, graph);
}

static bool asks_to_stop(ceria__seat *seat, ceria__job *replay, const ceria__ticket *ticket) {
    ceria__frame frame = ceria__callback_frame(seat, replay);
    ceria__innermost = &frame;
    const bool stops = ticket->until(ticket->graph->rounds_run, ticket->until_data);
    ceria__innermost = frame.outer;
    return stops;
}

ceria__job *ceria__continue_replay(ceria__seat *seat, ceria__job *replay, const ceria__goal *goal) {
    ceria__ticket *const ticket = ceria__ticket_of(replay);
    ceria_graph *const graph = ticket->graph;
    ceria_error error;
    error.message[0] = '\0';
    if (graph->lanes)
        time_round(graph);
    ceria_status status = ceria__report_all(&graph->scope, &error);
    if (status != CERIA_OK)
        ceria__forget_failures(&graph->scope);
    else if ((ticket->until || ceria__job_extras(replay)->done) && atomic_load(&seat->scheduler->has_devices))
        status = ceria__write_back(seat->scheduler, false, &error);
    graph->rounds_run++;
    if (status == CERIA_OK && !(ticket->until && asks_to_stop(seat, replay, ticket)) &&
        graph->rounds_run < ticket->rounds) {
        status = ceria__is_job_cancelled(replay) ? CERIA_CANCELLED : CERIA_OK;
        if (status == CERIA_OK) {
            const bool stays = !ceria__should_leave(goal);
            ceria__job *const next = start_round(seat, graph);
            return next ? keep_or_offer(seat, next, stays) : NULL;
        }
    }
    for (size_t i = ticket->change_count; i-- > 0;)
        exchange_params(&ticket->changes[i]);
    return ceria__conclude(seat, replay, status, &error, goal);
}
