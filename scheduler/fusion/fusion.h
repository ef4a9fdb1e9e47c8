/* Runs neighbouring jobs tile by tile, while each tile is in the cache, where their footprints allow it.
 *
 * A "line" is a row of the range, or an element if there is only one row. The first job leads: it is ordered
 * by the views of all, runs them all, and ends them before itself. */
#ifndef CERIA_FUSION_H
#define CERIA_FUSION_H

#include "../core/spawn.h"

enum { CERIA__MAX_STAGES = 64 };

typedef struct ceria__stage {
    ceria__job *job;
    size_t lag;     /* lines by which it keeps behind the first, so that the halos it needs are done */
    uint64_t needs; /* itself, and the stages whose failure skips it */
    ceria_status status;
    char *message; /* these two by whoever sets its bit in `stopped` */
} ceria__stage;

typedef struct ceria__fusion {
    size_t axis, lines, tile_lines, block_lines, block_count, longest_lag;
    bool is_boundary_phase;   /* the second phase, for the lines that lags left out between blocks */
    _Atomic uint64_t stopped; /* a bit for each stage that failed, or will be skipped */
    size_t count;
    ceria__stage stages[];
} ceria__fusion;

/* fusion.c */

bool ceria__may_fuse(const ceria__scope *scope, const ceria__descriptor *descriptor);

/* Takes the jobs that can be fused with `leader` off the front of a backlog. Without memory, takes none. */
void ceria__gather_followers(ceria__job *leader, ceria__job_list *backlog);

static inline ceria__job *ceria__shift_fused(ceria__job_list *backlog) {
    ceria__job *const job = ceria__shift_job(backlog);
    if (CERIA__RARELY(job->flags & CERIA__MAY_FUSE))
        ceria__gather_followers(job, backlog);
    return job;
}

/* tiles.c: those that return a job return the one to run next */

ceria__job *ceria__run_fused(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal);
void ceria__run_block(ceria__worker *worker, ceria__fusion *fusion, size_t block);
ceria__job *ceria__end_phase(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal);

#endif
