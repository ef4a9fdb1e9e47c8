/* Fusion: runs consecutive jobs tile by tile, while each tile is in the cache, if their footprints allow
 * it.
 *
 * A tile is a run of lines, as core/footprint.h defines them. If the lines are planes, it has only some of
 * their rows. The first job of a group is its leader. It is ordered by the views of all the jobs, runs them
 * all, and ends the others before itself. */
#ifndef CERIA_FUSION_H
#define CERIA_FUSION_H

#include "../core/footprint.h"
#include "../core/spawn.h"

enum { CERIA__MAX_STAGES = 64 };

typedef struct ceria__stage {
    ceria__job *job;
    size_t lag;     /* lines that it stays behind the leader, so that its halos have been written */
    size_t row_lag; /* the same for the rows within a plane */
    uint64_t needs; /* itself, and the stages whose failure skips it */
    ceria_status status;
    char *message; /* this and `status` are written by whoever sets the stage's bit in `stopped` */
} ceria__stage;

typedef struct ceria__fusion {
    size_t axis, lines, tile_lines, block_lines, block_count, longest_lag;
    size_t first_lines;                /* of the first block */
    size_t tile_rows, longest_row_lag; /* of planes; `tile_rows` is 0 if a tile has whole lines */
    bool is_boundary_phase;            /* the second phase, for the lines that lags left out between blocks */
    _Atomic uint64_t stopped;          /* any worker sets the bit of a stage that failed or will be skipped */
    size_t count;
    ceria__stage stages[];
} ceria__fusion;

/* The group that a fusible job leads, or NULL. */
static inline ceria__fusion *ceria__job_fusion(const ceria__job *job) {
    return ceria__extras_of(job)->kind_data;
}

/* fusion.c */

/* Makes a job with chunks a CERIA__FUSIBLE_JOB if its footprints allow that. */
void ceria__mark_fusible(const ceria__scope *scope, ceria__descriptor *descriptor);

/* Takes the jobs that can be fused with `leader` off the front of a backlog. Without memory, takes none. */
void ceria__gather_followers(ceria__job *leader, ceria__job_list *backlog, bool has_pending);
const ceria__job *ceria__fused_member(const ceria__job *leader, size_t number);
void ceria__free_fusion(ceria__job *leader);

/* tiles.c */

ceria__job_runner ceria__run_fusible_job;

#endif
