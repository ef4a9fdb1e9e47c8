/* The logs, put together: each job once, in the order spawned, with its times and dependencies. */
#ifndef CERIA_HISTORY_H
#define CERIA_HISTORY_H

#include "log.h"

#include <stdio.h>

/* A slice that has ended. */
typedef struct ceria__timed_slice {
    const ceria__entry *entry;
    const ceria__log *log;
    struct ceria__node *node; /* NULL for a copy or an internal job */
} ceria__timed_slice;

/* The jobs of one scope: the root's, one call's children, or one round of a graph. */
typedef struct ceria__sibling_group {
    struct ceria__node *first, *end;
    struct ceria__sibling_group *next; /* the parent's next group, by start time */
    uint64_t start;
    struct ceria__node *last_on_path; /* of its longest chain */
} ceria__sibling_group;

/* A job, or else a join node, through which many jobs follow many others without an edge for each pair. */
typedef struct ceria__node {
    const ceria__entry *entry; /* NULL for a join node */
    ceria__sibling_group *groups;
    const ceria__timed_slice *first, *last; /* NULL if it never ran */
    uint64_t ticks;                         /* its time on the track that spent most on it */
    ceria_status status;

    /* By dependencies.c. */
    size_t number;       /* from 1, with children after their parent */
    uint64_t path_ticks; /* of the longest chain that ends with it */
    struct ceria__node *before_on_path;
    bool is_critical;

    bool is_drawn; /* by dot.c */
} ceria__node;

typedef struct ceria__buffer_use {
    const ceria__entry *entry;
    const char *first_name; /* the first task argument that it was passed as */
    size_t base;            /* the start of an address range that only this buffer uses */
} ceria__buffer_use;

typedef struct ceria__edge {
    ceria__node *from, *to;
    const ceria__buffer_use *buffer; /* NULL for wait_for, and for the order of a graph's replays */
    bool is_explicit;
} ceria__edge;

typedef struct ceria__history {
    const ceria__tracer *tracer;
    double tick_nanoseconds;
    uint64_t end_ticks;
    bool is_cut; /* the logs ran out of memory */

    ceria__timed_slice *slices; /* by track, and then by their start */
    size_t slice_count;
    ceria__buffer_use *buffers; /* as they were made */
    size_t buffer_count;
    ceria__node *nodes;
    size_t node_count;
    ceria__node **by_key;
    size_t key_slots;
    ceria__sibling_group *groups, *roots;
    size_t sibling_group_count;

    /* By dependencies.c. */
    ceria__edge *edges;
    size_t edge_count, edge_capacity;
    ceria__node **join_nodes;
    size_t join_node_count, join_node_capacity;
    uint64_t path_ticks;
    size_t path_jobs;
} ceria__history;

/* history.c */

/* Returns false when out of memory. Either way the history is to be freed. */
bool ceria__read_history(ceria__history *history, const ceria__tracer *tracer);
void ceria__free_history(ceria__history *history);

ceria__node *ceria__find_node(const ceria__history *history, ceria__job_key key);

static inline uint64_t ceria__nanoseconds(const ceria__history *history, uint64_t ticks) {
    return (uint64_t)((double)ticks * history->tick_nanoseconds);
}

static inline bool ceria__has_run_jobs(const ceria__history *history) {
    return history->node_count > 0 || history->is_cut;
}

/* dependencies.c: returns false when out of memory */

bool ceria__find_dependencies(ceria__history *history);

/* timeline.c, dot.c and summary.c: these return false when out of memory */

typedef bool ceria__report_writer(const ceria__history *history, FILE *file);
ceria__report_writer ceria__write_timeline, ceria__write_dot, ceria__write_summary;

/* An existing file may be replaced if it begins with one of these. */
#define CERIA__TIMELINE_BEGINNING "{\"displayTimeUnit\""
#define CERIA__DOT_BEGINNING "digraph ceria {"

#endif
