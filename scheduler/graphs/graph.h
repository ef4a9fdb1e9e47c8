/* A graph is a scope with its own pool of jobs, its nodes. They are ordered once, and run again in every
 * round.
 *
 * A replay is a job of the root. It starts a round and releases its worker. The worker that ends the round
 * runs the replay job again. Each replay counts as writing the graph's first byte (its "token"), so
 * replays of one graph never overlap, and only the running one changes the graph. */
#ifndef CERIA_GRAPH_H
#define CERIA_GRAPH_H

#include "../core/buffer.h"
#include "../core/schedule.h"
#include "../core/spawn.h"

/* A buffer that the graph uses. */
typedef struct ceria__slot {
    ceria_buffer *recorded;
    size_t begin, end; /* of the bytes used */
    size_t alignment;
    bool is_written;
    size_t span; /* its place among the views of a replay */

    /* What the nodes point to now. */
    ceria_buffer *buffer;
    char *data;
} ceria__slot;

struct ceria_graph {
    ceria__scope scope;
    ceria__pool pool;
    LIST_ENTRY(ceria_graph) link; /* under the scheduler's buffers_mutex */

    ceria__slot *slots;
    size_t slot_count, slot_capacity, read_only_count;
    ceria__regions slot_numbers; /* one byte at the address of each ceria_buffer; value: its slot */
    uint32_t *view_slots;        /* for each view of each node */

    size_t node_count, source_count, sink_count;
    uint32_t *blockers; /* of each node at the start of a round */
    ceria__job **sources;
    bool has_device_jobs;
    bool is_plain;                           /* every node is one call on the CPU, with no priority */
    struct ceria__call_record *call_records; /* NULL unless it is plain */
    ceria__schedule *schedule;               /* NULL unless the graph is plain and has parallel nodes */

    ceria__lock requests_lock;
    struct ceria_replay_request *requests; /* spare requests, under `requests_lock` */

    /* The replay in progress, which is scope.parent. */
    ceria__job *replay;
    size_t rounds_run;
    ceria__way mode;
    bool was_revoked;     /* this round; written by the revoker, which keeps the round from ending */
    unsigned fp_mode;     /* of the nodes, plus 1; or 0 before the first replay */
    ceria__cursor cursor; /* of a round that runs in order: counts the nodes that have started */
    uint64_t round_start, previous_time;
    uint64_t last_time[CERIA__WAYS],
        time_since[CERIA__WAYS]; /* per mode: its last round's time, and the time run since */
    _Alignas(CERIA__LINE) atomic_size_t
        unfinished; /* of this round: sinks that run by edges, and 1 for a schedule or a run in order */
};

static inline ceria_graph *ceria__graph_of(const ceria__job *node) {
    return (ceria_graph *)node->scope;
}

/* Nodes are in the order recorded. The scope's join nodes come after them, and are not in `node_count`. */
static inline ceria__job *ceria__node_at(const ceria_graph *graph, size_t index) {
    return ceria__record_of(&graph->pool, index << CERIA__FLAG_BITS);
}

static inline size_t ceria__node_number(const ceria__job *node) {
    return ceria__index_of(ceria__job_id(node));
}

/* A round ends when these nodes have. The join nodes after an update may lead to no job. */
static inline bool ceria__is_sink(const ceria__job *node) {
    return !node->near_count || CERIA__RARELY(node->kind == CERIA__UPDATE_JOB);
}

static inline ceria_span ceria__graph_token(ceria_graph *graph) {
    return (ceria_span){graph, 1, 1, 0};
}

/* record.c */

/* Notes the buffers of a job that is about to be recorded. */
ceria_status ceria__admit_node(ceria__scope *scope, const ceria__descriptor *descriptor, ceria_error *error);

ceria__slot *ceria__find_slot(const ceria_graph *graph, const ceria_buffer *buffer);

/* Checks that the graph belongs to this scheduler, and that the caller is not a body. */
ceria_status ceria__check_graph_use(ceria_scheduler *scheduler, const ceria_graph *graph, ceria_error *error);

void ceria__destroy_graphs(ceria_scheduler *scheduler);

/* request.c */

/* What one replay was asked to do. Its block is also the replay job's payload. */
typedef struct ceria_replay_request {
    ceria_graph *graph;
    struct ceria_replay_request *next;
    size_t capacity; /* of the whole block */
    size_t rounds;
    bool (*until)(size_t rounds_run, void *data);
    void *until_data;
    bool is_running;
    size_t change_count;
    struct ceria__change {
        ceria__job *node;
        char *params;
    } * changes;
    struct ceria__binding {
        ceria_buffer *buffer;
        char *data;
    } * bindings; /* for each slot */
    _Alignas(16) unsigned char payload[];
} ceria_replay_request;

static inline ceria_replay_request *ceria__request_of(const ceria__job *replay) {
    return ceria__extras_of(replay)->kind_data;
}

/* Keeps a request ready for the first replay. */
bool ceria__preallocate_request(ceria_graph *graph);

/* Returns a request with room for that many waits, changes and bytes of parameters, or NULL without memory.
 */
ceria_replay_request *ceria__take_request(ceria_graph *graph, size_t wait_count, size_t change_count,
                                          size_t params_bytes);
void ceria__recycle_request(ceria_replay_request *request);
void ceria__release_replay(ceria__job *replay);

/* call_records.c */

/* Returns false when out of memory. The call records are one block, for free(). */
bool ceria__make_call_records(ceria_graph *graph);

/* Call after changing a node's parameters. */
void ceria__refresh_call_record(ceria_graph *graph, const ceria__job *node);

/* Returns the number of nodes that it ran: fewer than all if the cursor was revoked. */
size_t ceria__run_in_order(ceria__worker *worker, ceria_graph *graph);

/* rounds.c: those that return a job return the one to run next */

ceria__job_runner ceria__run_replay;

/* Ends a node for this round. The graph may have been freed by the time this returns. */
ceria__job *ceria__end_node(ceria__worker *worker, ceria__job *node, bool wants_next);

extern const ceria__schedule_ops ceria__round_ops;

#endif
