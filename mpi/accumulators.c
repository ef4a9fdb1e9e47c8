/* The accumulators of a job that several ranks share. Each rank adds into its own row of a temporary buffer.
 * All ranks then gather the rows, and a second job combines them in the order of the ranks. */
#include "group.h"

#include <stdlib.h>

/* The tasks that combine rows by one operation. They last as long as the group. */
typedef struct ceria__combiner {
    struct ceria__combiner *next;
    struct combining {
        const ceria_operation *operation;
        size_t element_bytes;
    } params;
    ceria_arg args[2][2];
    ceria_task tasks[2]; /* the second overwrites */
} combiner;

static ceria_status combine_rows(const ceria_call *call) {
    const struct combining *const params = call->params;
    for (size_t row = 0; row < call->in->rows; row++)
        params->operation->combine(call->out->data, (const char *)call->in->data + row * call->in->pitch,
                                   call->in->row_bytes / params->element_bytes);
    return CERIA_OK;
}

static const combiner *combiner_for(ceria__group *group, const ceria_operation *operation,
                                    size_t element_bytes) {
    combiner *self = group->combiners;
    while (self && (self->params.operation != operation || self->params.element_bytes != element_bytes))
        self = self->next;
    if (self || !(self = malloc(sizeof *self)))
        return self;
    *self = (combiner){.next = group->combiners, .params = {operation, element_bytes}};
    for (size_t overwrites = 0; overwrites < 2; overwrites++) {
        self->args[overwrites][0] = (ceria_arg){.role = CERIA_INPUT, .name = "ranks", .size = element_bytes};
        self->args[overwrites][1] =
            (ceria_arg){.role = CERIA_OUTPUT,
                        .name = "total",
                        .size = element_bytes,
                        .flags = CERIA_ACCUMULATES | (overwrites ? CERIA_OVERWRITES : 0)};
        self->tasks[overwrites] = (ceria_task){.name = "combine",
                                               .args = self->args[overwrites],
                                               .arg_count = 2,
                                               .params_size = sizeof self->params,
                                               .run = combine_rows,
                                               .operations = operation};
    }
    return group->combiners = self;
}

void ceria__free_combiners(ceria__group *group) {
    for (combiner *self; (self = group->combiners); free(self))
        group->combiners = self->next;
}

static ceria_job combining_job(const combiner *self, bool overwrites, ceria_view rows, ceria_view total) {
    return (ceria_job){.task = &self->tasks[overwrites],
                       .in = {rows},
                       .out = {total},
                       .params = &self->params,
                       .device = "cpu"};
}

/* Overwriting a row with no rows at all leaves the identity. */
static bool begin_result(ceria__group *group, struct ceria__partial_result *result, ceria_view *own) {
    const ceria_view total = result->total;
    const size_t bytes = total.rows * total.row_bytes;
    const ceria_view all = ceria_alloc(group->scheduler, group->layer.rank_count * bytes);
    if (!all.buffer)
        return false;
    result->rows = ceria_matrix(all, bytes);
    *own = ceria_slice(all, group->layer.rank * bytes, bytes);
    *own = total.pitch ? ceria_matrix(*own, total.row_bytes) : *own;
    const ceria_job fill = combining_job(result->combiner, true, ceria_slice(all, 0, 0), *own);
    return ceria_spawn_here(group->scheduler, &fill, (ceria_spawn_mode){0}, &(ceria_handle){0},
                            &group->divergence) == CERIA_OK;
}

bool ceria__begin_partial_results(ceria__group *group, const ceria_task *task, ceria_job *job,
                                  ceria__partial_results *results) {
    const ceria_operation *operation = task->operations;
    size_t output = 0;
    for (const ceria_arg *arg = task->args; arg < task->args + task->arg_count; arg++) {
        if (arg->flags & CERIA_ACCUMULATES && job->out[output].rows && job->out[output].row_bytes) {
            struct ceria__partial_result *const result = &results->list[results->count++];
            *result = (struct ceria__partial_result){.output = output,
                                                     .total = job->out[output],
                                                     .combiner = combiner_for(group, operation, arg->size),
                                                     .overwrites = arg->flags & CERIA_OVERWRITES};
            if (!result->combiner || !begin_result(group, result, &job->out[output]))
                return false;
        }
        operation += (arg->flags & CERIA_ACCUMULATES) != 0;
        output += arg->role == CERIA_OUTPUT;
    }
    return true;
}

bool ceria__gather_partial_result(ceria__group *group, const struct ceria__partial_result *result,
                                  ceria_handle writer, ceria_job *job) {
    *job = combining_job(result->combiner, result->overwrites, result->rows, result->total);
    group->partition_count = 0;
    for (size_t rank = 0; rank < group->layer.rank_count; rank++)
        if (!CERIA_APPEND(group->partitions, group->partition_count, group->partition_capacity,
                          (ceria__partition){rank, rank + 1, rank}))
            return false;
    return ceria__spawn_gather(group, writer, result->rows, result->rows.row_bytes, result->rows.pitch);
}
