/* Finds the earlier jobs that a job must follow: read after write, write after read, and write after write.
 * The scheduler uses this to order jobs, and the trace to draw their graph. A job is any number but 0.
 *
 * Where many jobs follow the same many others, an edge for each pair would take quadratic time. So a set of
 * jobs is replaced by a join node, which follows them all and does nothing, and is kept for the next job that
 * needs the set. A join node never makes a job wait for one that it does not conflict with, directly or
 * through others. */
#ifndef CERIA_CONFLICTS_H
#define CERIA_CONFLICTS_H

#include "regions.h"

/* All zeros is a sequence with no jobs. */
typedef struct ceria__conflicts {
    ceria__regions regions;            /* value: the last writer; list: the readers since */
    size_t sweep_debt;                 /* regions added, or visited in vain, since the last sweep */
    struct ceria__recent_list *recent; /* for each view; NULL until needed */
    struct ceria__series *series;      /* the same */
    unsigned open_series;              /* a bit for each that has members */

    /* Of the current job. */
    uint64_t *found; /* the pending jobs and join nodes that it must follow, perhaps with repeats */
    size_t found_count, found_capacity;
    struct ceria__region_change *changes;
    size_t change_count, change_capacity;
    size_t view_count;
    bool has_written;
} ceria__conflicts;

/* What the search needs of the graph that is being built. */
typedef struct ceria__graph_ops {
    size_t max_direct;  /* a longer list of jobs is worth a join node */
    size_t min_subtree; /* and so is a subtree of this many regions */

    /* A job that has ended needs no edge. */
    bool (*is_pending)(void *graph, uint64_t job);

    /* Makes a node that follows the jobs, and gives its number, or 0 if they have all ended meanwhile. */
    bool (*join)(void *graph, const uint64_t *jobs, size_t count, uint64_t *node);
} ceria__graph_ops;

/* For each job in turn: begin, find the conflicts of each view, add edges from all that is in `found`, and
 * commit. A job that runs out of memory before its commit may begin again. */
void ceria__begin_conflicts(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph);
bool ceria__find_conflicts(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                           const ceria_area *area, bool is_written);
/* Adds the jobs that it must follow whatever its views. Those that are 0 are left out. */
bool ceria__find_listed(ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                        const uint64_t *jobs, size_t count);

/* Commits the changes from `first` up to `end`. Each view adds some, so a job may leave different nodes as
 * the users of different views. */
void ceria__commit_changes(ceria__conflicts *conflicts, size_t first, size_t end, uint64_t job);

static inline void ceria__commit_conflicts(ceria__conflicts *conflicts, uint64_t job) {
    ceria__commit_changes(conflicts, 0, conflicts->change_count, job);
}

/* A quick look that changes nothing. False means that a job with this view need follow no pending job. */
bool ceria__may_conflict(const ceria__conflicts *conflicts, const ceria__graph_ops *ops, void *graph,
                         const ceria_area *area, bool is_written);

/* Forgets all jobs, and frees the memory. */
void ceria__clear_conflicts(ceria__conflicts *conflicts);

#endif
