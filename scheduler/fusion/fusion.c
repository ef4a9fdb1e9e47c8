/* Decides which jobs are fused, and how far each lags. */
#include "fusion.h"

#include "../base/counts.h"

#include <stdlib.h>
#include <string.h>

enum {
    FOOTPRINTS = CERIA_OWN_ROWS | CERIA_OWN_ELEMENT,
    FEWEST_BYTES =
        128
        << 10, /* of the largest view, unless the job is recorded; smaller data stays in the cache anyway */
    TILE_BYTES = 16 << 10, /* of the widest view */
    TILE_ELEMENTS = 64,    /* a tile within one row is a multiple of this, to keep vectors whole */
    MOST_BLOCKS = 256,
    BLOCK_LAGS = 4,     /* a block is at least this many lags long, so that its two boundaries stay apart */
    FEWEST_BLOCKS = 16, /* fusion stops before the lags leave fewer blocks */
    MAX_UNRELATED = 3, /* jobs in a row that share no bytes with the others, as when chains are interleaved */
};
static const size_t UNBOUNDED = SIZE_MAX;

static size_t axis_of(const size_t range[3]) {
    return range[1] > 1;
}

static bool has_footprint(const ceria_arg *arg, size_t axis) {
    return arg->flags & (axis ? FOOTPRINTS : CERIA_OWN_ELEMENT);
}

/* Fusing moves the boundaries between calls, on which an output without a footprint might depend. */
static bool may_fuse(const ceria__scope *scope, const ceria__descriptor *descriptor) {
    if (!scope->scheduler->fuses || descriptor->range[2] > 1 || descriptor->source->wait_count ||
        descriptor->source->priority || descriptor->source->done || descriptor->kind != CERIA__PLAIN_JOB ||
        !descriptor->out_count)
        return false;
    for (size_t i = 0; i < descriptor->task->arg_count; i++)
        if (descriptor->task->args[i].role == CERIA_OUTPUT &&
            !has_footprint(&descriptor->task->args[i], axis_of(descriptor->range)))
            return false;
    size_t bytes = 0;
    for (size_t i = 0; i < descriptor->in_count + descriptor->out_count; i++)
        bytes = ceria__larger(bytes, descriptor->spans[i].rows * descriptor->spans[i].row_bytes);
    return bytes >= FEWEST_BYTES || ceria__is_graph_scope(scope);
}

void ceria__mark_fusible(const ceria__scope *scope, ceria__descriptor *descriptor) {
    if (may_fuse(scope, descriptor)) {
        descriptor->kind = CERIA__FUSIBLE_JOB;
        descriptor->flags |= CERIA__HAS_EXTRAS;
    }
}

/* What line 0 of a range touches in a view. A pitch of 0 means that any line may touch all of it. */
typedef struct line {
    size_t begin, bytes, pitch, halo;
} line;

static line first_line(const ceria__job *job, size_t index) {
    const ceria_span *const span = &job->spans[index];
    const ceria_arg *const arg = ceria__span_arg(job, index);
    const size_t axis = axis_of(job->range), begin = (uintptr_t)span->data;
    if (!has_footprint(arg, axis) || arg->halo > job->range[1] || (!axis && arg->halo))
        return (line){0};
    if (!axis)
        return (line){begin, arg->size, arg->size, 0};
    return (line){begin, span->row_bytes < span->pitch ? span->row_bytes : span->pitch, span->pitch,
                  arg->halo};
}

/* The greatest distance between a line of one view and a line of the other that touch the same byte. */
static size_t reach_between(line low, line high) {
    if (!low.pitch || low.pitch != high.pitch)
        return UNBOUNDED;
    if (low.begin > high.begin)
        return reach_between(high, low);
    return (high.begin - low.begin + high.bytes - 1) / low.pitch + low.halo + high.halo;
}

/* Works out the stage's lag and needs with respect to an earlier stage. Returns true if they share any bytes.
 */
static bool relate(ceria__stage *stage, const ceria__stage *earlier) {
    const ceria__job *const a = earlier->job, *const b = stage->job;
    bool shares = false;
    for (size_t i = 0; i < ceria__view_count(a); i++)
        for (size_t j = 0; j < ceria__view_count(b); j++) {
            const ceria_area first = ceria_span_area(&a->spans[i]), second = ceria_span_area(&b->spans[j]);
            if (!ceria__areas_overlap(&first, &second))
                continue;
            shares = true;
            if (i < a->in_count && j < b->in_count)
                continue;
            const size_t reach = reach_between(first_line(a, i), first_line(b, j));
            stage->lag = ceria__larger(stage->lag, reach == UNBOUNDED ? reach : earlier->lag + reach);
            if (i >= a->in_count && ceria__reads_span(b, j))
                stage->needs |= earlier->needs;
        }
    return shares;
}

static size_t collect_stages(ceria__stage *stages, ceria__job *leader, const ceria__job_list *backlog) {
    const size_t axis = axis_of(leader->range), lines = leader->range[axis];
    stages[0] = (ceria__stage){.job = leader, .needs = 1};
    size_t useful = 1;
    ceria__job *job = backlog->first;
    for (size_t count = 1;
         count < CERIA__MAX_STAGES && count <= backlog->count && count <= useful + MAX_UNRELATED;
         count++, job = job->next) {
        if (job->kind != CERIA__FUSIBLE_JOB || ceria__job_fusion(job) || axis_of(job->range) != axis ||
            job->range[axis] != lines)
            break;
        stages[count] = (ceria__stage){.job = job, .needs = (uint64_t)1 << count};
        bool shares = false;
        for (size_t i = 0; i < count; i++)
            shares |= relate(&stages[count], &stages[i]);
        if (stages[count].lag > lines / BLOCK_LAGS / FEWEST_BLOCKS)
            break;
        useful = shares ? count + 1 : useful;
    }
    return useful;
}

static void choose_tiles(ceria__fusion *fusion, const ceria__stage *stages) {
    size_t line_bytes = 1, grain_lines = 1;
    for (const ceria__stage *stage = stages; stage < stages + fusion->count; stage++) {
        const ceria__job *const job = stage->job;
        fusion->longest_lag = ceria__larger(fusion->longest_lag, stage->lag);
        grain_lines = ceria__larger(grain_lines, job->task->grain / (fusion->axis ? job->range[0] : 1));
        for (size_t i = 0; i < ceria__view_count(job); i++)
            line_bytes = ceria__larger(line_bytes, first_line(job, i).bytes);
    }
    /* A short range may still be slow, so it must give enough blocks for many workers. */
    const size_t fitting = TILE_BYTES / line_bytes, fair = fusion->lines / MOST_BLOCKS;
    fusion->tile_lines = ceria__round_up(ceria__larger(fitting < fair ? fitting : fair, grain_lines),
                                         fusion->axis ? 1 : TILE_ELEMENTS);
    fusion->block_lines = ceria__round_up(
        ceria__larger(ceria__larger(fair, 1), BLOCK_LAGS * fusion->longest_lag), fusion->tile_lines);
    fusion->block_count = ceria__round_up(fusion->lines, fusion->block_lines) / fusion->block_lines;
}

void ceria__gather_followers(ceria__job *leader, ceria__job_list *backlog) {
    ceria__stage stages[CERIA__MAX_STAGES];
    const size_t count = ceria__job_fusion(leader) ? 0 : collect_stages(stages, leader, backlog);
    ceria__fusion *const fusion = count > 1 ? malloc(sizeof *fusion + count * sizeof *stages) : NULL;
    if (!fusion)
        return;
    const size_t axis = axis_of(leader->range);
    *fusion = (ceria__fusion){.axis = axis, .lines = leader->range[axis], .count = count};
    memcpy(fusion->stages, stages, count * sizeof *stages);
    choose_tiles(fusion, stages);
    ceria__shift_jobs(backlog, count - 1);
    ceria__job_extras(leader)->kind_data = fusion;
}

const ceria__job *ceria__fused_member(const ceria__job *leader, size_t number) {
    const ceria__fusion *const fusion = ceria__job_fusion(leader);
    return fusion && number < fusion->count ? fusion->stages[number].job : NULL;
}

void ceria__free_fusion(ceria__job *leader) {
    free(ceria__job_fusion(leader));
}
