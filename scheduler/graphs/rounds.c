/* Runs a replay round by round, each in the way that has been fastest. If a round that runs in order or by a
 * schedule stalls, it is revoked, and goes on by edges. */
#include "../core/granularity.h"
#include "../core/join.h"
#include "../devices/coherence.h"
#include "graph.h"

#include <string.h>

enum { TRIAL_SHARE = 32 }; /* retrying a slower way may take this fraction of the time */

static void rebind(ceria_graph *graph, const ceria_replay_request *request) {
    bool has_moved = false;
    for (size_t i = 0; i < graph->slot_count; i++)
        has_moved |= graph->slots[i].buffer != request->bindings[i].buffer ||
                     graph->slots[i].data != request->bindings[i].data;
    if (!has_moved)
        return;
    const uint32_t *slot = graph->view_slots;
    for (size_t i = 0; i < graph->node_count; i++) {
        const ceria__job *const node = ceria__node_at(graph, i);
        for (size_t view = 0; view < ceria__view_count(node); view++, slot++) {
            const size_t offset = (uintptr_t)node->spans[view].data - (uintptr_t)graph->slots[*slot].data;
            node->spans[view].data = request->bindings[*slot].data + offset;
            ceria__job_extras(node)->buffers[view] = request->bindings[*slot].buffer;
        }
    }
    for (size_t i = 0; i < graph->slot_count; i++) {
        graph->slots[i].buffer = request->bindings[i].buffer;
        graph->slots[i].data = request->bindings[i].data;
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
    ceria__refresh_call_record(ceria__graph_of(change->node), change->node);
}

static bool needs_coherence(const ceria_graph *graph) {
    bool needs = false;
    for (size_t i = 0; i < graph->slot_count; i++)
        needs |= ceria__needs_coherence(graph->slots[i].buffer, true);
    return needs;
}

static ceria__way choose_mode(const ceria_graph *graph) {
    const ceria_scheduler *const scheduler = graph->scope.scheduler;
    if (!graph->is_plain || (atomic_load(&scheduler->has_devices) && needs_coherence(graph)))
        return CERIA__BY_EDGES;
    if (!graph->schedule)
        return CERIA__IN_ORDER; /* one worker, or one chain */
    if (scheduler->forced_way != CERIA__WAYS)
        return scheduler->forced_way;
    ceria__way best = CERIA__BY_EDGES;
    for (ceria__way mode = best + 1; mode < CERIA__WAYS; mode++)
        best = graph->last_time[mode] && graph->last_time[mode] < graph->last_time[best] ? mode : best;
    if (!graph->last_time[best] ||
        graph->last_time[best] * graph->schedule->count > graph->node_count * 2 * CERIA__COARSE)
        return CERIA__BY_EDGES;
    for (ceria__way mode = 0; mode < CERIA__WAYS; mode++)
        if (graph->time_since[mode] >= TRIAL_SHARE * graph->last_time[mode])
            return mode;
    return best;
}

/* One slow round may be an interruption, so it takes two in a row to count against a mode. After
 * a revocation, all times are measured anew, starting with edges. */
static void time_round(ceria_graph *graph) {
    if (graph->was_revoked) {
        memset(graph->last_time, 0, sizeof graph->last_time);
        graph->previous_time = 0;
        return;
    }
    const uint64_t time = ceria__now() - graph->round_start + 1;
    const bool is_repeat = graph->time_since[graph->mode] == 0 && graph->previous_time;
    for (size_t mode = 0; mode < CERIA__WAYS; mode++)
        graph->time_since[mode] += time;
    graph->last_time[graph->mode] = is_repeat && graph->previous_time < time ? graph->previous_time : time;
    graph->time_since[graph->mode] = 0;
    graph->previous_time = time;
}

static ceria__job *start_sources(ceria__worker *worker, ceria_graph *graph) {
    /* If several sources have priorities, the queue must choose among them. */
    const bool keeps_first = graph->is_plain || graph->source_count == 1;
    ceria__job *const next = keeps_first ? graph->sources[0] : NULL;
    ceria__job_list ready = {0};
    for (size_t i = keeps_first; i < graph->source_count; i++)
        ceria__append_job(&ready, graph->sources[i]);
    atomic_store(&graph->unfinished, graph->sink_count);
    ceria__offer_jobs(&graph->scope.scheduler->root, worker, &ready);
    return next;
}

/* Adds the edges from these nodes, and from the join nodes that they lead to, to their successors' counts. */
static void count_edges(ceria_graph *graph, ceria__job_list nodes) {
    ceria__job_list joins = {0};
    for (ceria__job *node; (node = ceria__shift_job(nodes.count ? &nodes : &joins));) {
        for (size_t i = 0; i < ceria__successor_count(node); i++) {
            ceria__job *const later = ceria__successors(node)[i];
            if (atomic_fetch_add(&later->blockers, 1) == 0 && later->kind == CERIA__JOIN)
                ceria__append_job(&joins, later);
        }
        if (!node->near_count && node->kind != CERIA__JOIN)
            atomic_fetch_add(&graph->unfinished, 1);
    }
}

/* Every successor of a running or unstarted node is unstarted, so their edges are all that still count. A
 * join node that none of them leads to has been passed, and is ready for the next round. */
static void resume_by_edges(ceria__schedule *schedule, ceria__job_list running, ceria__job_list unstarted) {
    ceria__scope *const scope = schedule->scope;
    ceria_graph *const graph = (ceria_graph *)scope;
    ceria__job_list ready = {0};
    for (ceria__job_list nodes = unstarted; nodes.count;)
        ceria__store_relaxed(&ceria__shift_job(&nodes)->blockers, 0);
    for (size_t i = 0; i < scope->join_count; i++)
        ceria__store_relaxed(&ceria__node_at(graph, graph->node_count + i)->blockers, 0);
    ceria__append_jobs(&running, &unstarted);
    count_edges(graph, running);
    for (size_t i = 0; i < scope->join_count; i++) {
        ceria__job *const join = ceria__node_at(graph, graph->node_count + i);
        if (!ceria__load_relaxed(&join->blockers))
            ceria__store_relaxed(&join->blockers, (unsigned)join->range[CERIA__JOIN_EDGES]);
    }
    for (ceria__job *node; (node = ceria__shift_job(&unstarted));)
        if (!ceria__load_relaxed(&node->blockers))
            ceria__append_job(&ready, node);
    graph->was_revoked = true;
    ceria__offer_jobs(&scope->scheduler->root, NULL, &ready);
}

static ceria__job *end_reserved_nodes(ceria__worker *worker, ceria__schedule *schedule) {
    (void)worker;
    ceria_graph *const graph = (ceria_graph *)schedule->scope;
    return atomic_fetch_sub(&graph->unfinished, 1) == 1 ? graph->replay : NULL;
}

const ceria__schedule_ops ceria__round_ops = {end_reserved_nodes, resume_by_edges};

static bool revoke_order(ceria__reservation *reservation, uint64_t nanoseconds_per_step) {
    (void)nanoseconds_per_step;
    ceria_graph *const graph = reservation->data;
    if (!ceria__begin_revoking(&graph->cursor))
        return false;
    const size_t next = ceria__heavy_fence() ? ceria__next_step(ceria__read_final(&graph->cursor)) : SIZE_MAX;
    if (next < graph->node_count) {
        ceria__job_list running = {0}, unstarted = {0};
        for (size_t i = next - 1; i < graph->node_count; i++)
            ceria__append_job(i < next ? &running : &unstarted, ceria__node_at(graph, i));
        resume_by_edges(graph->schedule, running, unstarted);
    }
    ceria__end_revoking(&graph->cursor, next < graph->node_count);
    return next < graph->node_count;
}

/* A graph without a schedule has nothing that another worker could do, so it needs no watching. */
static ceria__job *run_in_order(ceria__worker *worker, ceria_graph *graph) {
    ceria__store_relaxed(&graph->cursor.state, CERIA__OWNED);
    if (!graph->schedule) {
        ceria__run_in_order(worker, graph);
        return graph->replay;
    }
    ceria__reservation reservation = {&graph->cursor, revoke_order, .data = graph};
    ceria__store_relaxed(&graph->cursor.position, ceria__position(1, graph->node_count));
    ceria__reserve_steps(worker, &reservation);
    ceria__publish_cursor(&worker->scheduler->root, &graph->cursor);
    const size_t run_count = ceria__run_in_order(worker, graph);
    ceria__end_reservation(worker, &reservation);
    if (run_count == graph->node_count)
        return graph->replay;
    const size_t running = ceria__next_step(graph->cursor.final) - 1;
    if (running == run_count)
        ceria__run_unended(worker, ceria__node_at(graph, running));
    ceria__end_node(worker, ceria__node_at(graph, running), false);
    return end_reserved_nodes(worker, graph->schedule);
}

/* Returns the replay itself if the round is already over. */
static ceria__job *start_round(ceria__worker *worker, ceria_graph *graph) {
    if (CERIA__RARELY(worker->log))
        graph->scope.round++;
    graph->mode = graph->node_count ? choose_mode(graph) : CERIA__IN_ORDER;
    graph->round_start = graph->schedule ? ceria__now() : 0;
    graph->was_revoked = false;
    if (graph->mode == CERIA__BY_EDGES)
        return start_sources(worker, graph);
    ceria__store_relaxed(&graph->unfinished, 1);
    if (graph->mode == CERIA__IN_ORDER)
        return run_in_order(worker, graph);
    ceria__rewind_schedule(graph->schedule);
    /* The same worklist each time, for the sake of the cache. */
    return ceria__start_schedule(worker, graph->schedule, worker->index % graph->schedule->count);
}

static ceria__job *keep_or_offer(ceria__worker *worker, ceria__job *job, bool wants_next) {
    if (!wants_next)
        ceria__offer_jobs(&worker->scheduler->root, worker, &(ceria__job_list){job, job, 1});
    return wants_next ? job : NULL;
}

ceria__job *ceria__end_node(ceria__worker *worker, ceria__job *node, bool wants_next) {
    ceria_graph *const graph = ceria__graph_of(node);
    ceria__store_relaxed(&node->blockers, graph->blockers[ceria__node_number(node)]);
    if (!ceria__is_sink(node))
        return ceria__end_uncounted(worker, node, wants_next);
    ceria__job *const next = node->near_count ? ceria__end_uncounted(worker, node, wants_next) : NULL;
    return atomic_fetch_sub(&graph->unfinished, 1) == 1 ? keep_or_offer(worker, graph->replay, wants_next)
                                                        : next;
}

/* The nodes run in the floating-point mode of the thread that asked for the replay. */
static void pass_on_fp_mode(ceria_graph *graph, const ceria__job *replay) {
    for (size_t i = 0; graph->fp_mode != replay->fp_mode + 1U && i < graph->node_count; i++)
        ceria__node_at(graph, i)->fp_mode = replay->fp_mode;
    graph->fp_mode = replay->fp_mode + 1U;
}

static ceria__job *start_replay(ceria__worker *worker, ceria__job *replay, const ceria__goal *goal,
                                ceria_error *error) {
    (void)goal, (void)error;
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, replay);
    ceria_replay_request *const request = ceria__request_of(replay);
    ceria_graph *const graph = request->graph;
    request->is_running = true;
    graph->scope.parent = graph->replay = replay;
    graph->rounds_run = 0;
    rebind(graph, request);
    pass_on_fp_mode(graph, replay);
    for (size_t i = 0; i < request->change_count; i++)
        exchange_params(&request->changes[i]);
    ceria__job *const next = start_round(worker, graph);
    ceria__end_slice(worker, &slice);
    return next;
}

static ceria__job *follow_devices(ceria__worker *worker, ceria__job *replay, const ceria__goal *goal,
                                  ceria_error *error) {
    if (replay->wait_count && worker->scheduler->features->defer_for_host(replay, start_replay))
        return NULL;
    return start_replay(worker, replay, goal, error);
}

static bool asks_to_stop(ceria__worker *worker, ceria__job *replay, const ceria_replay_request *request) {
    ceria__frame frame = ceria__callback_frame(worker, replay);
    ceria__innermost = &frame;
    const bool stops = request->until(request->graph->rounds_run, request->until_data);
    ceria__innermost = frame.outer;
    return stops;
}

static ceria__job *end_round(ceria__worker *worker, ceria__job *replay, const ceria__goal *goal,
                             ceria_error *error) {
    ceria_replay_request *const request = ceria__request_of(replay);
    ceria_graph *const graph = request->graph;

    if (graph->schedule)
        time_round(graph);
    ceria_status status = ceria__report_all(&graph->scope, error);
    if (status != CERIA_OK)
        ceria__forget_failures(&graph->scope);
    else if ((request->until || ceria__job_extras(replay)->done) &&
             atomic_load(&worker->scheduler->has_devices))
        status = ceria__write_back(worker->scheduler, false, error);
    graph->rounds_run++;
    if (status == CERIA_OK && !(request->until && asks_to_stop(worker, replay, request)) &&
        graph->rounds_run < request->rounds) {
        status = ceria__is_job_cancelled(replay) ? CERIA_CANCELLED : CERIA_OK;
        if (status == CERIA_OK) {
            const bool stays = !ceria__should_leave(goal);
            ceria__job *const next = start_round(worker, graph);
            return next ? keep_or_offer(worker, next, stays) : NULL;
        }
    }
    for (size_t i = request->change_count; i-- > 0;)
        exchange_params(&request->changes[i]);
    return ceria__finish_job(worker, replay, status, error, goal);
}

ceria__job *ceria__run_replay(ceria__worker *worker, ceria__job *replay, const ceria__goal *goal,
                              ceria_error *error) {
    return ceria__request_of(replay)->is_running
               ? end_round(worker, replay, goal, error)
               : ceria__start_job(worker, replay, goal, error, follow_devices);
}
