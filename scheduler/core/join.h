/* Edges between jobs, and join nodes.
 *
 * A join node (see base/conflicts.h) is a job's record with no body. It is never queued, and is not counted
 * in flight: whoever ends its last predecessor passes on to its successors, before that job leaves the count.
 */
#ifndef CERIA_JOIN_H
#define CERIA_JOIN_H

#include "scope.h"

/* Adds an edge from job `id` to `later` if that job is pending, and counts it in `edges`. The caller holds
 * the order lock. Returns false without memory. */
bool ceria__add_edge(const ceria__pool *pool, uint64_t id, ceria__job *later, unsigned *edges);

/* Makes a join node after the jobs, for the job that is being ordered. `*id` is 0 if they have all ended.
 * Returns false without memory. */
bool ceria__make_join(const ceria__job *job, const uint64_t *earlier, size_t count, uint64_t *id);

/* The same in steps: begin, add edges to the node, and end it with their number. Ending returns false if the
 * node has no blockers left, and so was passed at once. ceria__count_join_edges returns true then instead,
 * and leaves the passing to its caller. */
ceria__job *ceria__begin_join(const ceria__job *job);
bool ceria__end_join(ceria__job *join, unsigned edges);
bool ceria__count_join_edges(ceria__job *join, unsigned edges);

/* Ends join nodes that have no blockers left, and adds the jobs that this makes ready to `ready`. */
void ceria__pass_joins(ceria__job_cache *cache, ceria__job_list *joins, ceria__job_list *ready);

/* Takes back the edges from a job that has not started, if they all lead to join nodes that no job follows.
 */
void ceria__drop_joins_after(ceria__job *job);

/* A join node has no range, so two numbers are kept there: its predecessors, and its number in a schedule. */
enum { CERIA__JOIN_EDGES, CERIA__JOIN_NUMBER };

#endif
