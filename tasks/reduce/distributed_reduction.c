/* A reduction on several ranks: each folds its even share of the slowest axis, all gather those values, and
 * the reduction's own second task combines them in the order of the ranks. */
#include "distributed_reduction.h"

#include <ceria/ranks.h>
#include <string.h>

enum { MAX_JOB_BYTES = 512 };

typedef struct share_params {
    const ceria_folding *folding;
    ceria_span whole[CERIA_MAX_INPUTS];   /* without their addresses */
    size_t skipped[CERIA_MAX_INPUTS];     /* the bytes of each before the share */
    _Alignas(16) char job[MAX_JOB_BYTES]; /* the reduction's params, for the share */
} share_params;

/* The body counts its indices from the start of the whole views, for which every rank has addresses. */
static ceria_status fold_share(const ceria_call *call) {
    const share_params *const params = call->params;
    if (!call->in->rows)
        return CERIA_OK;
    ceria_span in[CERIA_MAX_INPUTS];
    for (size_t i = 0; params->folding->inputs[i].role; i++) {
        in[i] = params->whole[i];
        in[i].data = (char *)call->in[i].data - params->skipped[i];
    }
    ceria_call whole = *call;
    whole.in = in;
    whole.params = params->job;
    return ceria_reduce_body(params->folding, false, &whole);
}

#define SHARE(ROLE, NAME)                                                                                    \
    { .role = (ROLE), .name = (NAME), .size = 1, .flags = CERIA_OWN_SHARE }
#define TASK(inputs)                                                                                         \
    {                                                                                                        \
        .name = "fold_share", .args = args, .arg_count = 1 + (inputs), .params_size = sizeof(share_params),  \
        .run = fold_share                                                                                    \
    }

static const ceria_arg args[] = {SHARE(CERIA_OUTPUT, "partials"), SHARE(CERIA_INPUT, "a"),
                                 SHARE(CERIA_INPUT, "b"),         SHARE(CERIA_INPUT, "c"),
                                 SHARE(CERIA_INPUT, "d"),         SHARE(CERIA_INPUT, "e"),
                                 SHARE(CERIA_INPUT, "f")};
static const ceria_task tasks[CERIA_MAX_INPUTS] = {TASK(1), TASK(2), TASK(3), TASK(4), TASK(5), TASK(6)};

bool ceria__is_distributed_reduction(const reducing *job, const ceria_view *in) {
    bool is_placed = false;
    for (const ceria_arg *input = job->folding->inputs; input->role; input++, in++) {
        if (!(input->flags & CERIA_OWN_ELEMENT))
            return false;
        is_placed |= ceria_is_placed(*in);
    }
    return is_placed && job->count && job->folding->job_bytes <= MAX_JOB_BYTES;
}

/* What the range reads of an input, with one row for each step along the axis. */
static ceria_view rows_along(const reducing *job, size_t axis, size_t input, ceria_view view) {
    const ceria_reduce_range *const range = &job->range;
    const size_t element = job->folding->inputs[input].size, pitch = job->in[input].pitch;
    const size_t steps[] = {element, pitch, range->height * pitch};
    ceria_view rows = {view.buffer, view.offset, element, range->extent[axis], steps[axis]};
    for (size_t i = 0; i < 3; i++) {
        rows.offset += range->origin[i] * steps[i];
        rows.row_bytes += i < axis ? (range->extent[i] - 1) * steps[i] : 0;
    }
    return rows;
}

ceria_status ceria__spawn_distributed_reduction(ceria_scheduler *scheduler, const ceria_reduction *reduction,
                                                const reducing *job, const ceria_job *whole,
                                                ceria_error *error) {
    const ceria_folding *const folding = job->folding;
    const size_t axis = job->range.extent[2] > 1 ? 2 : job->range.extent[1] > 1,
                 extent = job->range.extent[axis];
    const size_t rank_count = ceria_rank_count(scheduler),
                 most = ceria_even_share(extent, 0, rank_count).count;
    const ceria_rows share = ceria_even_share(extent, ceria_rank(scheduler), rank_count);
    const ceria_view partials = ceria_alloc(scheduler, rank_count * folding->value_bytes);
    if (!partials.buffer)
        return ceria_set_error(error, CERIA_NO_MEMORY, "no memory for a reduction's partial values");

    share_params params = {.folding = folding};
    ceria_job first = {.out = {ceria_matrix(partials, folding->value_bytes)}, .params = &params};
    for (size_t i = 0; folding->inputs[i].role; i++) {
        first.task = &tasks[i];
        first.in[i] = rows_along(job, axis, i, whole->in[i]);
        params.whole[i] = job->in[i];
        params.skipped[i] = first.in[i].offset - whole->in[i].offset + share.first * first.in[i].pitch;
    }
    ceria_reduce_range range = job->range;
    range.origin[axis] += share.first;
    range.extent[axis] = share.count;
    range.has_initial = false;
    memcpy(memcpy(params.job, whole->params, folding->job_bytes), &range, sizeof range);
    ceria_spawn(scheduler, &first);

    range = job->range;
    range.parts_ = (uint32_t)((extent + most - 1) / most);
    ceria_spawn(scheduler, &(ceria_job){.task = &reduction->finish,
                                        .in = {partials},
                                        .out = {whole->out[0]},
                                        .params = memcpy(params.job, &range, sizeof range),
                                        .range = {1},
                                        .device = "cpu"});
    ceria_free(scheduler, partials);
    return CERIA_OK;
}
