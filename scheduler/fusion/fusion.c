/* Decides which jobs are fused, and how far each lags. */
#include "fusion.h"

#include "../base/counts.h"
#include "../core/accumulators.h"

#include <ceria/machine.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Of the largest view, unless the job is recorded. Smaller data stays in the cache anyway. */
    FEWEST_BYTES = 128 << 10,
    TILE_BYTES = 16 << 10, /* of the widest view */
    TILE_ELEMENTS = 64,    /* a tile within one row is a multiple of this, to keep vectors whole */
    TILE_PLANES = 4,
    CACHE_SHARE = 4, /* one view gets this fraction of a cache, which leaves room for the others */
    MOST_BLOCKS = 256,
    FEWEST_BLOCKS = 4, /* fusion stops before the lags leave fewer blocks than this, or than workers */
    BLOCK_LAGS = 4,    /* a block is at least this many lags long, so that its two boundaries stay apart */
    AMPLE_LAGS = 16,   /* with this many, few lines are left for the boundaries, which are loaded twice */
    MAX_UNRELATED = 3, /* jobs in a row that share no bytes with the others, as when chains are interleaved */
};
static const size_t UNBOUNDED = SIZE_MAX;

static bool has_footprint(const ceria_arg *arg, size_t axis) {
    const unsigned flags = arg->flags & CERIA_FOOTPRINTS;
    return axis == 0 ? flags == CERIA_OWN_ELEMENT : axis == 1 ? flags & ~CERIA_OWN_PLANES : flags;
}

/* Fusing moves the boundaries between calls, on which an output without a footprint might depend. An
 * accumulator needs none, because the body sees only a private copy. */
static bool may_fuse(const ceria__scope *scope, const ceria__descriptor *descriptor) {
    if (!scope->scheduler->fuses || descriptor->source->wait_count || descriptor->source->priority ||
        descriptor->source->done || descriptor->kind != CERIA__PLAIN_JOB || !descriptor->out_count)
        return false;
    const size_t axis = ceria__axis_of(descriptor->task, descriptor->range);
    if (axis < 2 && descriptor->range[2] > 1)
        return false;
    for (size_t i = 0; i < descriptor->task->arg_count; i++)
        if (descriptor->task->args[i].role == CERIA_OUTPUT &&
            !(descriptor->task->args[i].flags & CERIA_ACCUMULATES) &&
            !has_footprint(&descriptor->task->args[i], axis))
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

static ptrdiff_t divide_down(ptrdiff_t number, ptrdiff_t unit) {
    return number / unit - (number % unit < 0);
}

/* The greatest distance between a line of `a` and a line of `b` that touch the same byte. The view of `b`
 * begins `distance` bytes after that of `a`. */
static size_t reach_between(ceria__stride a, ceria__stride b, ptrdiff_t distance) {
    if (!a.pitch || a.pitch != b.pitch)
        return UNBOUNDED;
    const ptrdiff_t pitch = (ptrdiff_t)a.pitch, shift = (ptrdiff_t)b.inset - (ptrdiff_t)a.inset;
    const ptrdiff_t least = divide_down(distance - (ptrdiff_t)a.bytes, pitch) + 1 + shift;
    const ptrdiff_t most = divide_down(distance + (ptrdiff_t)b.bytes - 1, pitch) + shift;
    return ceria__larger((size_t)labs(least), (size_t)labs(most)) + a.halo + b.halo;
}

/* The same for the rows of two views whose planes have one pitch. There is no such distance if a plane of
 * one meets two planes of the other. */
static size_t row_reach_between(const ceria__job *a, size_t i, const ceria__job *b, size_t j,
                                ptrdiff_t distance) {
    const ceria__stride first = ceria__stride_of(a, i), second = ceria__stride_of(b, j);
    const ptrdiff_t pitch = (ptrdiff_t)first.pitch;
    const ptrdiff_t planes = divide_down(distance + (ptrdiff_t)second.bytes - 1, pitch);
    if (divide_down(distance - (ptrdiff_t)first.bytes, pitch) + 1 < planes)
        return UNBOUNDED;
    return reach_between(ceria__stride_along(a, i, 1), ceria__stride_along(b, j, 1),
                         distance - planes * pitch);
}

static void stay_behind(size_t *lag, size_t earlier_lag, size_t reach) {
    *lag =
        reach == UNBOUNDED || earlier_lag == UNBOUNDED ? UNBOUNDED : ceria__larger(*lag, earlier_lag + reach);
}

enum { SHARES_BYTES = 1, MUST_FOLLOW = 2 };

/* Works out the stage's lags and needs with respect to an earlier stage. Returns those flags. */
static unsigned relate(ceria__stage *stage, const ceria__stage *earlier, size_t axis) {
    const ceria__job *const a = earlier->job, *const b = stage->job;
    unsigned relation = 0;
    for (size_t i = 0; i < ceria__view_count(a); i++)
        for (size_t j = 0; j < ceria__view_count(b); j++) {
            const ceria_area first = ceria_span_area(&a->spans[i]), second = ceria_span_area(&b->spans[j]);
            if (!ceria__areas_overlap(&first, &second))
                continue;
            relation |= SHARES_BYTES;
            if (i < a->in_count && j < b->in_count)
                continue;
            relation |= MUST_FOLLOW;
            if (ceria__is_accumulator(b, j))
                continue; /* the view is touched only after the last tile, in the order of the stages */
            if (i >= a->in_count && ceria__reads_span(b, j))
                stage->needs |= earlier->needs;
            const ptrdiff_t distance = (ptrdiff_t)(second.begin - first.begin);
            const size_t reach = reach_between(ceria__stride_of(a, i), ceria__stride_of(b, j), distance);
            stay_behind(&stage->lag, earlier->lag, reach);
            if (axis == 2 && reach != UNBOUNDED)
                stay_behind(&stage->row_lag, earlier->row_lag, row_reach_between(a, i, b, j, distance));
        }
    return relation;
}

/* A sum of floats keeps its bits only if its job is cut at multiples of this. */
static size_t cut_multiple(const ceria__job *job, size_t axis) {
    return job->flags & CERIA__ACCUMULATES ? ceria__cut_multiple(job, axis) : 1;
}

/* Of all the stages. It is at least the range's length if there is no smaller one. */
static size_t common_multiple(const ceria__stage *stages, size_t count, size_t axis) {
    size_t common = 1;
    for (size_t i = 0; i < count; i++) {
        const size_t own = cut_multiple(stages[i].job, axis), step = common;
        while (common % own && common < stages->job->range[axis])
            common += step;
    }
    return common;
}

static void align_lag(size_t *lag, const ceria__job *job, size_t axis) {
    if (*lag != UNBOUNDED)
        *lag = ceria__round_up(*lag, cut_multiple(job, axis));
}

static size_t fewest_blocks(const ceria__job *leader) {
    return ceria__larger(FEWEST_BLOCKS, leader->scope->scheduler->worker_count);
}

static bool can_follow(const ceria__job *job, const ceria__job *leader, size_t axis) {
    return job->kind == CERIA__FUSIBLE_JOB && !ceria__job_fusion(job) && ceria__line_axis(job) == axis &&
           job->range[axis] == leader->range[axis] && job->range[1] == leader->range[1];
}

/* A group starts as one, so its jobs must wait for the same earlier ones, directly or through each other. */
static bool starts_with(const ceria__job *job, const ceria__job *leader, unsigned relation) {
    return ceria__waits_no_longer(job, ceria__view_count(job), leader) &&
           (relation & MUST_FOLLOW || ceria__waits_no_longer(leader, ceria__view_count(leader), job));
}

static size_t collect_stages(ceria__stage *stages, ceria__job *leader, const ceria__job_list *backlog,
                             bool has_pending) {
    const size_t axis = ceria__line_axis(leader), block_lines = leader->range[axis] / fewest_blocks(leader);
    stages[0] = (ceria__stage){.job = leader, .needs = 1};
    size_t useful = 1;
    ceria__job *job = backlog->first;
    for (size_t count = 1; count < CERIA__MAX_STAGES && count <= backlog->count &&
                           count <= useful + MAX_UNRELATED && block_lines && can_follow(job, leader, axis);
         count++, job = job->next) {
        stages[count] = (ceria__stage){.job = job, .needs = (uint64_t)1 << count};
        unsigned relation = 0;
        for (size_t i = 0; i < count; i++)
            relation |= relate(&stages[count], &stages[i], axis);
        if (has_pending && !starts_with(job, leader, relation))
            break;
        align_lag(&stages[count].lag, job, axis);
        align_lag(&stages[count].row_lag, job, 1);
        if (stages[count].lag > block_lines / BLOCK_LAGS ||
            common_multiple(stages, count + 1, axis) - 1 > block_lines / BLOCK_LAGS)
            break;
        useful = relation & SHARES_BYTES ? count + 1 : useful;
    }
    return useful;
}

/* A tile of a volume has a few planes, and as many of their rows as leave it in the second cache for the next
 * stage. The planes between the first stage and the last must fit this worker's part of the third. */
static void choose_planes(ceria__fusion *fusion, size_t row_bytes, size_t grain_rows) {
    const ceria_machine *const machine = ceria_get_machine();
    const ceria__job *const leader = fusion->stages->job;
    const size_t planes = ceria__smaller(TILE_PLANES, fusion->lines / fewest_blocks(leader) / BLOCK_LAGS);
    fusion->tile_lines = ceria__larger(fusion->tile_lines, planes);
    const size_t near = machine->l2_bytes / fusion->tile_lines;
    const size_t far = machine->l3_bytes / leader->scope->scheduler->worker_count /
                       (fusion->tile_lines + fusion->longest_lag);
    const size_t wanted = ceria__larger(ceria__smaller(near, far) / CACHE_SHARE / row_bytes,
                                        grain_rows / fusion->tile_lines + 1);
    const size_t rows = ceria__round_up(wanted, common_multiple(fusion->stages, fusion->count, 1));
    fusion->tile_rows = rows < leader->range[1] && fusion->longest_row_lag < leader->range[1] ? rows : 0;
}

/* A short range may still be slow, so it must give enough blocks for many workers. A few blocks must also
 * divide evenly among them. */
static void choose_blocks(ceria__fusion *fusion) {
    const ceria__job *const leader = fusion->stages->job;
    const size_t lines = fusion->lines, workers = leader->scope->scheduler->worker_count;
    const size_t ample = ceria__larger(AMPLE_LAGS * fusion->longest_lag, fusion->tile_lines);
    size_t count = ceria__larger(ceria__smaller(lines / ample, MOST_BLOCKS), fewest_blocks(leader));
    count -= count % workers;
    fusion->block_lines = ceria__round_up(ceria__round_up(lines, count) / count, fusion->tile_lines);
    fusion->block_count = ceria__round_up(lines, fusion->block_lines) / fusion->block_lines;
    fusion->first_lines = fusion->block_lines;
    if (fusion->longest_lag)
        fusion->first_lines = ceria__round_up(fusion->block_lines / 2, fusion->tile_lines);
}

static void choose_tiles(ceria__fusion *fusion) {
    size_t line_bytes = 1, row_bytes = 1, grain_rows = 1, grain_lines = 1;
    for (const ceria__stage *stage = fusion->stages; stage < fusion->stages + fusion->count; stage++) {
        const ceria__job *const job = stage->job;
        const size_t *const range = job->range;
        fusion->longest_lag = ceria__larger(fusion->longest_lag, stage->lag);
        fusion->longest_row_lag = ceria__larger(fusion->longest_row_lag, stage->row_lag);
        grain_rows = ceria__larger(grain_rows, job->task->grain / range[0]);
        grain_lines =
            ceria__larger(grain_lines, job->task->grain / (range[0] * range[1] * range[2] / fusion->lines));
        for (size_t i = 0; i < ceria__view_count(job); i++) {
            line_bytes = ceria__larger(line_bytes, ceria__stride_of(job, i).bytes);
            row_bytes = ceria__larger(row_bytes, ceria__stride_along(job, i, 1).bytes);
        }
    }
    const size_t fitting = ceria__smaller(TILE_BYTES / line_bytes, fusion->lines / MOST_BLOCKS);
    fusion->tile_lines =
        ceria__round_up(ceria__larger(fitting, grain_lines), fusion->axis ? 1 : TILE_ELEMENTS);
    if (fusion->axis == 2)
        choose_planes(fusion, row_bytes, grain_rows);
    fusion->tile_lines =
        ceria__round_up(fusion->tile_lines, common_multiple(fusion->stages, fusion->count, fusion->axis));
    choose_blocks(fusion);
}

void ceria__gather_followers(ceria__job *leader, ceria__job_list *backlog, bool has_pending) {
    ceria__stage stages[CERIA__MAX_STAGES];
    const size_t count = ceria__job_fusion(leader) ? 0 : collect_stages(stages, leader, backlog, has_pending);
    ceria__fusion *const fusion = count > 1 ? malloc(sizeof *fusion + count * sizeof *stages) : NULL;
    if (!fusion)
        return;
    const size_t axis = ceria__line_axis(leader);
    *fusion = (ceria__fusion){.axis = axis, .lines = leader->range[axis], .count = count};
    memcpy(fusion->stages, stages, count * sizeof *stages);
    choose_tiles(fusion);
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
