/* Runs a fused group.
 *
 * The workers share blocks of lines. Within a block, each stage follows the leader at its lag, and stays
 * that far from the block's edges, so that no two blocks touch the same bytes. A second phase runs the
 * lines that this leaves at the boundaries. The first and the last block are short, and together make one
 * chunk, so that both phases have the same number of chunks.
 *
 * Where the lines are planes, a block is passed once for each band of rows, and the stages lag along y too. A
 * stage then depends only on tiles that are no further on along either axis, and those have run. */
#include "../base/counts.h"
#include "../core/accumulators.h"
#include "../devices/coherence.h"
#include "../devices/deferral.h"
#include "../trace/log.h"
#include "fusion.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void stop(ceria__fusion *fusion, ceria__stage *stage, ceria_status status, const char *message) {
    const uint64_t bit = (uint64_t)1 << (stage - fusion->stages);
    if (atomic_fetch_or(&fusion->stopped, bit) & bit)
        return;
    stage->status = status;
    stage->message = *message ? strdup(message) : NULL;
}

typedef struct interval {
    size_t begin, end;
} interval;

static void run_tile(ceria__worker *worker, ceria__fusion *fusion, ceria__stage *stage, interval lines,
                     interval rows) {
    if (lines.begin >= lines.end || rows.begin >= rows.end || atomic_load(&fusion->stopped) & stage->needs)
        return;
    ceria_error error;
    error.message[0] = '\0';
    ceria_call call;
    ceria__make_call(&call, worker, stage->job, &error);
    call.begin[1] = rows.begin;
    call.end[1] = rows.end;
    call.begin[fusion->axis] = lines.begin;
    call.end[fusion->axis] = lines.end;
    ceria__slice slice;
    ceria__begin_slice(worker, &slice, stage->job);
    const ceria_status status =
        ceria__is_job_cancelled(stage->job) ? CERIA_CANCELLED : ceria__call_body(worker, stage->job, &call);
    ceria__end_slice(worker, &slice);
    if (status != CERIA_OK)
        stop(fusion, stage, status, error.message);
}

static size_t start_of(const ceria__fusion *fusion, size_t block) {
    const size_t start = block ? fusion->first_lines + (block - 1) * fusion->block_lines : 0;
    return ceria__smaller(start, fusion->lines);
}

/* The lines that a stage with this lag runs in a block, or at the boundary before it. */
static interval share_of(const ceria__fusion *fusion, size_t block, size_t lag) {
    const size_t begin = start_of(fusion, block), end = start_of(fusion, block + 1);
    if (fusion->is_boundary_phase)
        return (interval){begin - lag, ceria__smaller(begin + lag, fusion->lines)};
    return (interval){begin ? begin + lag : 0, end < fusion->lines ? end - lag : fusion->lines};
}

/* The part of `share` that a stage has in the tile which the leader begins at `front`. */
static interval behind(size_t front, size_t length, size_t lag, interval share) {
    return (interval){ceria__larger(front, share.begin + lag) - lag,
                      ceria__smaller(ceria__larger(front + length, lag) - lag, share.end)};
}

static void run_band(ceria__worker *worker, ceria__fusion *fusion, size_t block, size_t first_row) {
    const interval all_rows = {0, fusion->stages->job->range[1]};
    const size_t end = share_of(fusion, block, fusion->longest_lag).end + fusion->longest_lag;
    for (size_t front = start_of(fusion, block); front < end; front += fusion->tile_lines)
        for (ceria__stage *stage = fusion->stages; stage < fusion->stages + fusion->count; stage++)
            run_tile(worker, fusion, stage,
                     behind(front, fusion->tile_lines, stage->lag, share_of(fusion, block, stage->lag)),
                     fusion->tile_rows ? behind(first_row, fusion->tile_rows, stage->row_lag, all_rows)
                                       : all_rows);
}

static void run_block(ceria__worker *worker, ceria__fusion *fusion, size_t block) {
    const size_t height = fusion->stages->job->range[1];
    if (start_of(fusion, block) == fusion->lines)
        return;
    size_t row = 0;
    do
        run_band(worker, fusion, block, row);
    while (fusion->tile_rows && (row += fusion->tile_rows) < height + fusion->longest_row_lag);
}

static void run_chunk(ceria__worker *worker, ceria__job *leader, size_t chunk) {
    ceria__fusion *const fusion = ceria__job_fusion(leader);
    run_block(worker, fusion, chunk + fusion->is_boundary_phase);
    if (chunk == 0 && !fusion->is_boundary_phase)
        run_block(worker, fusion, fusion->block_count);
}

/* Call this for the stages in order, so that each gets the outcome that it would have had without fusion. */
static void note_outcome(ceria__stage *stage) {
    ceria_error error;
    const bool has_started = ceria__check_inputs(stage->job, &error) == CERIA_OK;
    if (stage->job->flags & CERIA__ACCUMULATES)
        ceria__close_copies(stage->job, has_started && stage->status == CERIA_OK);
    if (has_started && stage->status != CERIA_OK) {
        snprintf(error.message, sizeof error.message, "%s", stage->message ? stage->message : "");
        ceria__fail_job(stage->job, stage->status, &error);
    }
    free(stage->message);
    stage->message = NULL;
}

static void end_followers(ceria__worker *worker, ceria__job *leader) {
    ceria__fusion *const fusion = ceria__job_fusion(leader);

    const size_t count = fusion->count;
    if (!ceria__is_graph_scope(leader->scope)) {
        ceria__take_lock(
            &leader->scope
                 ->lock); /* a serial leader is ordered under this lock, by its followers' views too */
        fusion->count = 1;
        ceria__unlock(&leader->scope->lock);
    }
    for (size_t i = 1; i < count; i++)
        ceria__end_uncounted(worker, fusion->stages[i].job, false);
}

static ceria__job *end_phase(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal);

static const ceria__chunk_ops block_ops = {run_chunk, end_phase};

static ceria__job *end_phase(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal) {
    ceria__fusion *const fusion = ceria__job_fusion(leader);
    if (fusion->longest_lag && !fusion->is_boundary_phase) {
        fusion->is_boundary_phase = true;
        return ceria__run_chunks(worker, leader, fusion->block_count, &block_ops, goal);
    }
    for (size_t i = 0; i < fusion->count; i++)
        note_outcome(&fusion->stages[i]);
    end_followers(worker, leader);
    return ceria__finish_job(worker, leader, CERIA_OK, NULL, goal);
}

static ceria__job *run_group(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal,
                             ceria_error *error) {
    ceria__fusion *const fusion = ceria__job_fusion(leader);
    fusion->is_boundary_phase = false;
    atomic_store(&fusion->stopped, 0);
    for (ceria__stage *stage = fusion->stages; stage < fusion->stages + fusion->count; stage++) {
        ceria__job *const job = stage->job;
        stage->status = CERIA_OK;
        if (worker->log)
            ceria__log_job_as(worker->log, job, job == leader ? CERIA__LEADER : CERIA__FOLLOWER);
        if (ceria__will_be_skipped(job))
            stop(fusion, stage, CERIA_SKIPPED, "");
        else if ((job->flags & CERIA__HAS_BUFFERS && ceria__bring_to_host(job, error) != CERIA_OK) ||
                 (job->flags & CERIA__ACCUMULATES && ceria__open_copies(job, error) != CERIA_OK))
            stop(fusion, stage, error->status, error->message);
    }
    return ceria__run_chunks(worker, leader, fusion->block_count, &block_ops, goal);
}

ceria__job *ceria__run_fusible_job(ceria__worker *worker, ceria__job *leader, const ceria__goal *goal,
                                   ceria_error *error) {
    if (!ceria__job_fusion(leader))
        return ceria__start_job(worker, leader, goal, error, ceria__run_on_cpu);
    return ceria__defer_for_host(leader, run_group) ? NULL : run_group(worker, leader, goal, error);
}
